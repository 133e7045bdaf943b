import json
import pickle
import re
from pathlib import Path

import pandas as pd
import pytest
from bs4 import BeautifulSoup

import auditlang
from tests.cli.commands import SMALL, python

RATIO = "screening/interview/impact_ratio/race=Black"
SPEC = """audit "Hiring"
data rows = "rows.csv"
population { from: rows }
protected team
policy hired { effect: benefit }
criteria c {
  policy: hired
  by: team
  independence: ratio >= 80%
}"""


@pytest.fixture(scope="module")
def hiring():
    return auditlang.run("specs/hiring.audit")


def test_results_agree_with_the_rows(hiring):
    rows = pd.read_csv("specs/data/synthetic_applicants.csv").merge(pd.read_csv("specs/data/synthetic_survey.csv"))
    rates = (rows.score >= 60)[rows.applied.str.startswith("2026")].groupby(rows.race).mean()
    assert hiring[RATIO].estimate == pytest.approx(rates["Black"] / rates["White"])
    assert hiring[RATIO].low < hiring[RATIO].estimate < hiring[RATIO].high
    assert (hiring[RATIO].verdict, hiring.passed) == ("fail", False)
    assert hiring.answers[0].findings[0] == hiring[RATIO]


def test_the_frame_has_every_result_and_undefined_is_not_zero(hiring):
    frame = hiring.to_frame().set_index("id")
    assert list(frame.index) == list(hiring)
    assert frame.estimate[RATIO] == hiring[RATIO].estimate
    assert frame.power[RATIO] == hiring[RATIO].power["summary"]
    assert pd.isna(frame.se["population/kept"])


def test_what_is_written_loads_again_and_cannot_be_changed_by_a_caller(hiring, tmp_path):
    hiring.record["figures"].clear()
    hiring[RATIO].power["summary"] = "changed"
    (path,) = hiring.write(tmp_path / "out", "json")
    assert "changed" not in {
        figure.get("power", {}).get("summary") for figure in json.loads(path.read_text())["figures"]
    }
    assert auditlang.load(path) == hiring == pickle.loads(pickle.dumps(hiring))
    assert auditlang.load(path).write(tmp_path, ["json"])[0].read_bytes() == path.read_bytes()


def test_an_unknown_id_gets_a_suggestion(hiring):
    with pytest.raises(KeyError, match=f"did you mean `{RATIO}`") as raised:
        hiring[RATIO.replace("ratio", "ratoi")]
    assert isinstance(raised.value, auditlang.AuditError)
    assert hiring.get("nothing") is None


def test_errors_carry_their_diagnostics(bench):
    with pytest.raises(auditlang.AuditError) as raised:
        auditlang.run(bench.write("protected regoin\noutcome piad", "region,paid\nEast,1\n"))
    assert [found.fix for found in raised.value.diagnostics] == ["did you mean `region`?", "did you mean `paid`?"]


def test_the_notebook_display_keeps_labels_as_text(tmp_path):
    (tmp_path / "rows.csv").write_text("team,hired\n" + "<img src=x>,0\nb,1\nb,1\n<img src=x>,1\nb,0\n" * 9)
    results = auditlang.run(SPEC, {"rows": tmp_path / "rows.csv"})
    page = BeautifulSoup(results._repr_html_(), "html.parser")
    assert page.find("img") is None
    assert "c/hired/impact_ratio/team=<img src=x>" in page.text
    assert results.answers[0].question in repr(results)


def test_importing_is_light_and_a_run_in_a_thread_leaves_the_process_alone(tmp_path):
    code = """
import gc, locale, os, signal, sys, warnings
from concurrent.futures import ThreadPoolExecutor
import auditlang
assert [name for name in sys.modules if name.startswith(("auditlang.", "numpy", "duckdb"))] == []
import numpy
def state():
    handlers = [signal.getsignal(number) for number in (signal.SIGINT, signal.SIGTERM)]
    settings = gc.get_threshold(), sys.getrecursionlimit(), numpy.geterr(), locale.setlocale(locale.LC_ALL)
    return handlers, settings, dict(os.environ), os.getcwd(), sys.stdout
before = state()
with ThreadPoolExecutor(2) as pool:
    first, second = pool.map(auditlang.run, [sys.argv[2]] * 2)
    assert first == second
    pool.submit(first.write, sys.argv[1], "json,html,xlsx").result()
assert state() == before
"""
    done = python(code, tmp_path, SMALL)
    assert (done.returncode, done.stdout, done.stderr) == (0, "", "")
    assert len(list(tmp_path.iterdir())) == 3


@pytest.mark.parametrize(
    ("arguments", "expected"),
    [
        ((pd.DataFrame(),), "not a DataFrame"),
        ((SPEC, pd.DataFrame({"team": ["a"]})), "which of the spec's data"),
        (("nowhere.audit",), "cannot be read"),
        (("a\0b",), "plain text"),
    ],
)
def test_bad_arguments_are_refused_clearly(arguments, expected):
    with pytest.raises(auditlang.AuditError, match=expected):
        auditlang.run(*arguments)


@pytest.mark.parametrize("path", [None, 3, b"out", "a\0b", "a" * 5000], ids=lambda path: repr(path)[:9])
def test_what_is_no_path_is_refused_clearly(hiring, path):
    for call in (auditlang.load, hiring.since, lambda folder: hiring.write(folder, "json")):
        with pytest.raises(auditlang.AuditError, match=r"path|too long"):
            call(path)


@pytest.mark.parametrize("options", [{"formats": None}, {"paper": 4}, {"brand": 4}], ids=str)
def test_bad_options_for_writing_are_refused_clearly(hiring, tmp_path, options):
    with pytest.raises(auditlang.AuditError, match=next(iter(options)).rstrip("s")):
        hiring.write(tmp_path, **options)


def test_a_tilde_that_names_no_user_is_part_of_the_name(hiring, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert hiring.write("~draft 1", "json") == [Path("~draft 1/results.json")]
    assert auditlang.load("~draft 1") == hiring


def test_the_manuals_examples_run(tmp_path, monkeypatch, capsys):
    examples = re.findall(r"```python\n(.*?)```", Path("docs/python.md").read_text(encoding="utf-8"), re.DOTALL)
    (tmp_path / "specs").symlink_to(Path("specs").absolute())
    monkeypatch.chdir(tmp_path)
    exec("".join(examples), {})
    first, second = capsys.readouterr().out.splitlines()
    assert f"# {first}\n" in examples[0]
    assert "no column `score`" in second
