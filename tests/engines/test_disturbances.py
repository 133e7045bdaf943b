"""What can happen to a run from outside: its files change, the disk fills, or it is killed."""

import os
import signal
import subprocess
import sys
import tempfile
from contextlib import contextmanager

import pandas as pd
import pytest

import auditlang
from auditlang.engines.scratch import scratch_folder
from auditlang.runner import Progress, open_audit
from tests.cli.commands import SMALL, invoke, python

ROWS = pd.DataFrame({"sex": ["F", "M"] * 20, "n": range(40)})
WRITERS = {
    "csv": lambda rows, path: rows.to_csv(path, index=False),
    "parquet": pd.DataFrame.to_parquet,
    "xlsx": lambda rows, path: rows.to_excel(path, index=False),
    "dta": pd.DataFrame.to_stata,
    "json": lambda rows, path: rows.to_json(path, orient="records"),
}
COMMAND = "import auditlang.cli.main as cli; cli.main()"
PROGRAM = "import auditlang, sys; auditlang.run(sys.argv[2])"
PAUSED = (
    "import auditlang.planner as p; f = p.Plan.work;"
    "p.Plan.work = lambda *x, **y: print(flush=True) or input() or f(*x, **y);"
)


class Meddler(Progress):
    def __init__(self, moment, act):
        self.moment, self.act = moment, act

    def begin(self, activity):
        if activity.startswith(self.moment):
            self.act()


@pytest.mark.parametrize("kind", WRITERS)
@pytest.mark.parametrize("moment", ["Reading", "Fingerprinting"])
def test_a_file_replaced_during_a_run_is_refused(bench, kind, moment):
    path, other = bench.folder / f"rows.{kind}", bench.folder / f"other.{kind}"
    WRITERS[kind](ROWS, path)
    WRITERS[kind](ROWS[:30], other)
    with pytest.raises(auditlang.AuditError, match=f"rows.{kind} was changed during the audit"):
        auditlang.run(
            bench.write("protected sex", None, file=path.name), progress=Meddler(moment, lambda: other.replace(path))
        )


def test_an_edit_to_one_file_of_a_pattern_is_seen_though_size_and_date_stay(bench):
    for name in ("part1.csv", "part2.csv"):
        (path := bench.folder / name).write_text("sex,n\nF,1\n")
    before = path.stat()

    def edit():
        path.write_text("sex,n\nM,1\n")
        os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))

    with pytest.raises(auditlang.AuditError, match=r"part2\.csv was changed"):
        auditlang.run(bench.write("protected sex", None, file="part*.csv"), progress=Meddler("Fingerprinting", edit))


@pytest.mark.parametrize("file", ["rows.csv", "rows.parquet"])
def test_a_deleted_input_is_named(bench, file):
    spec = bench.write("protected sex", ROWS, file=file)
    with pytest.raises(auditlang.AuditError, match=f"{file} was removed"), open_audit(spec) as audit:
        (bench.folder / file).unlink()
        audit.record()


@pytest.fixture
def temporary(tmp_path, monkeypatch):
    (folder := tmp_path / "temporary").mkdir()
    monkeypatch.setenv("TMPDIR", str(folder))
    monkeypatch.setattr(tempfile, "tempdir", str(folder))
    return folder


@contextmanager
def paused_run(bench, code, hangup="SIG_DFL"):
    spec = bench.write("protected sex", "Applicants\n" + ROWS.to_csv(index=False))
    code = f"import signal; signal.signal(signal.SIGHUP, signal.{hangup}); {PAUSED} {code}"
    command = [sys.executable, "-c", code, "run", spec, "--format", "json", "--out", bench.folder / "out"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
        process.stdout.readline()
        yield process


@pytest.mark.parametrize("number", [signal.SIGHUP, signal.SIGTERM])
@pytest.mark.parametrize("code", [COMMAND, PROGRAM], ids=["command", "program"])
def test_a_signal_leaves_no_rows(bench, temporary, code, number):
    with paused_run(bench, code) as process:
        assert list(temporary.rglob("rows.csv"))
        process.send_signal(number)
        assert process.wait() == (130 if code is COMMAND else -number)
    assert not list(temporary.iterdir())


def test_a_run_under_nohup_goes_on(bench, temporary):
    with paused_run(bench, COMMAND, "SIG_IGN") as process:
        process.send_signal(signal.SIGHUP)
        process.communicate(b"\n" * 20)
    assert process.returncode == 0


def test_a_later_run_removes_only_what_this_users_killed_runs_left(bench, temporary, monkeypatch):
    def copies_after_a_run():
        with scratch_folder():
            return len(list(temporary.rglob("rows.csv")))

    (temporary / "auditlang-rows-of-mine" / "rows").mkdir(parents=True)
    with paused_run(bench, COMMAND) as process:
        assert copies_after_a_run() == 1
        process.kill()
    with monkeypatch.context() as patch:
        patch.setattr(os, "getuid", lambda: temporary.stat().st_uid + 1)
        assert copies_after_a_run() == 1
    assert copies_after_a_run() == 0
    assert [path.name for path in temporary.iterdir()] == ["auditlang-rows-of-mine"]


@pytest.mark.parametrize(
    ("kind", "room"), [("csv", 100), ("csv", 20_000), ("titled", 20_000), ("xlsx", 20_000), ("dta", 20_000)]
)
def test_a_full_disk_is_an_error_and_no_verdict(bench, temporary, kind, room):
    rows = pd.DataFrame({"sex": "F", "n": range(300_000 if kind == "csv" else 9000)})
    path = bench.folder / f"rows.{kind}"
    WRITERS.get(kind, lambda rows, path: path.write_text("Title\n" + rows.to_csv(index=False)))(rows, path)
    spec = bench.write("protected sex", None, file=path.name, population="keep: n > 3")
    limit = f"import resource; resource.setrlimit(resource.RLIMIT_FSIZE, ({room}, {room}));"
    result = python(limit + COMMAND, "run", spec, "--format", "json", "--out", bench.folder / "out")
    assert (result.returncode, "set TMPDIR" in result.stderr, list(temporary.iterdir())) == (2, True, []), result.stderr


@pytest.mark.parametrize("command", ["schema", "--help"])
def test_output_that_cannot_be_written_is_no_verdict(command):
    reading, writing = os.pipe()
    os.close(reading)
    with open(writing, "w") as closed, open(os.devnull) as unwritable:  # noqa: PTH123
        for output, code in ((closed, 141), (unwritable, 2)):
            result = subprocess.run([sys.executable, "-c", COMMAND, command], stdout=output, stderr=subprocess.PIPE)
            assert (result.returncode, b"Traceback" in result.stderr) == (code, False)


def test_an_unexpected_failure_has_a_code_of_its_own(monkeypatch):
    monkeypatch.setattr("auditlang.runner.Run._compile", lambda _: 1 / 0)
    result = invoke("check", SMALL)
    assert (result.exit_code, "ZeroDivisionError" in result.stderr, "Traceback" in result.stderr) == (4, True, False)
    monkeypatch.setenv("AUDITLANG_TRACEBACK", "1")
    assert "Traceback" in invoke("check", SMALL).stderr
