import json
import signal
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest

import auditlang
from auditlang.cli import progress
from tests.cli.commands import HIRING, SMALL, invoke, python


def test_run_writes_three_files_and_knows_its_own_pdf(tmp_path, monkeypatch):
    assert invoke("run", SMALL, "--out", tmp_path / "new").exit_code == 0
    monkeypatch.chdir(tmp_path / "new")
    assert sorted(path.name for path in Path().iterdir()) == ["report.html", "report.pdf", "results.json"]
    assert auditlang.load("report.pdf") == auditlang.load(".")
    assert "report.pdf is from an earlier run" in invoke("run", SMALL, "--format", "json").stderr

    monkeypatch.setattr("auditlang.report.pdf.render_pdf", lambda *_: b"%PDF of nobody's audit")
    assert [invoke("run", spec, "--format", "pdf").exit_code for spec in (HIRING, SMALL, SMALL)] == [2, 0, 2]


def test_strict_reports_a_fail(tmp_path):
    assert invoke("run", SMALL, "--out", tmp_path, "--format", "json", "--strict").exit_code == 1


def test_data_can_be_replaced_and_only_its_name_is_recorded(tmp_path):
    (tmp_path / "few.csv").write_text("team,hired,people\na,1,4\nb,0,6\n")
    invoke("run", SMALL, "--out", tmp_path, "--format", "json", "--data", f"rows={tmp_path / 'few.csv'}")
    record = json.loads((tmp_path / "results.json").read_text(encoding="utf-8"))
    assert (record["populations"][0]["kept"], record["data"][0]["file"]) == (10, "few.csv")


@pytest.mark.parametrize(
    ("arguments", "expected"),
    [
        (["nowhere.audit"], "cannot be read"),
        ([SMALL, "--data", "town=x.csv"], "no data named `town`"),
        ([SMALL, "--data", "rows=x.csv"], "x.csv"),
    ],
)
def test_an_error_exits_2_and_leaves_earlier_outputs(tmp_path, arguments, expected):
    (tmp_path / "results.json").write_text("earlier")
    result = invoke("run", *arguments, "--out", tmp_path)
    assert (result.exit_code, result.stdout) == (2, "")
    assert expected in result.stderr
    assert [path.read_text() for path in tmp_path.iterdir()] == ["earlier"]


def test_check_and_explain():
    assert "no errors" in invoke("check", SMALL).stdout
    plan, with_sql = invoke("explain", HIRING).stdout, invoke("explain", SMALL, "--sql").stdout
    assert "Keep rows where year(applied) == 2026." in plan
    assert "SELECT" not in plan
    assert "GROUP BY" in with_sql


def test_a_long_run_shows_progress(tmp_path, monkeypatch):
    monkeypatch.setattr(progress, "_QUIET_SECONDS", 0)
    assert "Reading rows" in invoke("run", SMALL, "--out", tmp_path, "--format", "json").stderr


def test_ctrl_c_leaves_earlier_outputs(tmp_path, monkeypatch):
    (tmp_path / "results.json").write_text("earlier")
    monkeypatch.setattr("auditlang.report.pdf.render_pdf", lambda *_: signal.raise_signal(signal.SIGINT))
    handler = signal.signal(signal.SIGINT, signal.default_int_handler)  # a job in the background ignores it
    try:
        assert invoke("run", SMALL, "--out", tmp_path).exit_code == 130
    finally:
        signal.signal(signal.SIGINT, handler)
    assert [path.read_text() for path in tmp_path.iterdir()] == ["earlier"]


def test_without_pango_the_json_and_html_are_still_written(tmp_path, tmp_path_factory):
    site = tmp_path_factory.mktemp("site")
    (site / "weasyprint.py").write_text("raise OSError('cannot load library')")
    code = f"import sys, auditlang.cli.main as cli; sys.path.insert(0, {str(site)!r}); cli.main()"
    result = python(code, "run", SMALL, "--out", tmp_path)
    assert result.returncode == 3
    assert sorted(path.name for path in tmp_path.iterdir()) == ["report.html", "results.json"]
    assert "Install it: " in result.stderr.splitlines()[-1]


def test_a_built_wheel_renders_a_pdf_away_from_the_checkout(tmp_path):
    build = [sys.executable, "-m", "build", "--no-isolation", "--outdir", tmp_path / "dist"]
    subprocess.run(build, check=True, capture_output=True)
    zipfile.ZipFile(next((tmp_path / "dist").glob("*.whl"))).extractall(tmp_path / "site")
    code = "import auditlang.cli.main as cli; print(cli.__file__); cli.main()"
    result = python(code, "run", SMALL, "--out", tmp_path, cwd=tmp_path / "site")
    assert result.stdout.startswith(str(tmp_path / "site"))
    assert (tmp_path / "report.pdf").read_bytes().startswith(b"%PDF")
