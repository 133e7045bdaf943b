"""What auditlang 0.1.0 wrote still opens, and is told from what was altered."""

import json
import shutil
from pathlib import Path

import pytest
from pypdf.annotations import FreeText

import auditlang
from auditlang.diagnostics import error
from auditlang.report import templating
from auditlang.report.signatures import open_key, sign
from auditlang.results.stored import answers
from auditlang.runner import Run
from tests.filing import edited
from tests.keys import make_key
from tests.proofs import share_proofs

RELEASED = Path(__file__).with_name("release-0.1.0")  # never write it again
RATIO, GAP = "fair/hired/impact_ratio/sex=Female", "price/rate/total/group=B"
EARLIER = "made by an earlier release, auditlang 0.1.0"


@pytest.fixture
def old(office, monkeypatch):
    share_proofs(monkeypatch)
    return Path(shutil.copytree(RELEASED, "old"))


def recompute_with(monkeypatch, change):
    honest = Run.record

    def record(*arguments):
        fresh = honest(*arguments)
        change(fresh, {figure["id"]: figure for figure in fresh["figures"]})
        return fresh

    monkeypatch.setattr(Run, "record", record)


def assert_unsettled(result):
    assert result.exit_code == 1 and result.stdout.startswith("Differs from what this release"), result.output
    assert "\nINCOMPLETE" in result.stdout and EARLIER in result.stdout
    assert "altered" not in result.stdout and "Verified" not in result.stdout


def assert_altered(result, expected):
    assert result.exit_code == 1 and result.stdout.startswith("Changed\n"), result.output
    assert expected in result.stdout.partition("\n\n")[0] and "That was altered" in result.stdout


@pytest.mark.parametrize(
    ("name", "stored"),
    [("results.json", "results.json"), ("report.pdf", "results.json"), ("public", "public/results.json")],
)
def test_it_opens_whole_and_can_be_written_again(old, name, stored):
    results, record = auditlang.load(old / name), json.loads((old / stored).read_bytes())
    assert results.record == record and len(results.to_frame()) == len(record["figures"])
    assert results[RATIO].estimate == pytest.approx((100 / 500) / (240 / 500))
    assert len(results.write("again", "json,html,pdf,xlsx")) == 5
    assert auditlang.load("again/report.pdf").record == record
    page = Path("again/report.html").read_text(encoding="utf-8")
    assert all(answer.question in page for answer in results.answers)


@pytest.mark.parametrize("name", ["", "results.json", "report.pdf", "public"])
def test_untouched_it_is_never_called_altered(office, old, name):
    signed = sign((old / "report.pdf").read_bytes(), open_key(make_key(Path("key.p12")), None))
    (old / "report-signed.pdf").write_bytes(signed)
    result = office.command("verify", old / name)
    assert EARLIER in result.stdout and "altered" not in result.stdout
    assert not result.stdout.startswith("Changed") and "screen.audit has the recorded fingerprint" in result.stdout


def refuse(*_):
    raise error("a label is ambiguous", "settle it")


@pytest.mark.parametrize(
    ("later", "expected"),
    [
        (lambda record, _: record["shows"].append("Reworded."), "Sentences, tables or other fields"),
        (lambda record, _: record.update(added={"a": 1}), "Sentences, tables or other fields"),
        (lambda record, figures: record["figures"].append(figures[RATIO] | {"id": "a/new"}), "a/new"),
        (lambda _, figures: figures[RATIO].update(estimate=0.5, se=0.2, low=0.3, high=0.7), "and 0.5 recomputed"),
        (
            lambda _, figures: figures[RATIO].update(verdict="pass", interpretation="By a new rule."),
            "“pass” recomputed",
        ),
        (refuse, "could not be run again"),
    ],
)
def test_what_a_later_release_computes_differently_is_left_unsettled(office, old, monkeypatch, later, expected):
    recompute_with(monkeypatch, later)
    result = office.command("verify", old / "results.json")
    assert_unsettled(result)
    assert expected in result.stdout


def test_so_is_what_it_sets_differently(office, old, monkeypatch):
    templates = templating.standard_templates() | {"brand.css": "h1 { font-size: 9pt }"}
    monkeypatch.setattr(templating, "standard_templates", lambda: templates)
    result = office.command("verify", old)
    assert_unsettled(result)
    assert all(f"\n  {name}" in result.stdout.partition("\n\n")[0] for name in ("report.pdf", "summary.html"))


def test_an_edit_that_a_release_could_explain_is_not_verified(office, old):
    office.replace(old / "summary.html", "Summary of results", "All is well")
    result = office.command("verify", old)
    assert_unsettled(result)
    assert "summary.html has" in result.stdout


def test_what_no_release_explains_is_altered(office, old):
    def altered(name, content, expected, named=""):
        before = (old / name).read_bytes()
        (old / name).write_bytes(content(before))
        assert_altered(office.command("verify", old / named), expected)
        (old / name).write_bytes(before)

    def comment(writer):
        writer.add_annotation(0, FreeText(text="Pass", rect=(9, 9, 99, 99)))

    altered("screen.audit", lambda text: text.replace(b"80%", b"40%"), "screen.audit has changed", "results.json")
    altered("people.csv", lambda text: text.replace(b",60", b",61"), "people.csv has changed", "results.json")
    altered("results.json", lambda text: text.replace(b"A screening", b"A fair", 1), "is not the one in results.json")
    altered("report.pdf", lambda pdf: edited(pdf, comment, full=True), "Page 1 has a comment", "report.pdf")
    office.edit(old / "results.json", lambda _, figures: figures[RATIO].update(estimate=0.9))
    assert_altered(office.command("verify", old / "results.json"), f"{RATIO} is 0.9 in the record")


@pytest.mark.parametrize(
    "tamper",
    [
        lambda _, figures: figures[GAP].update(verdict="pass"),
        lambda record, _: answers(record)[0].update(verdict="pass"),
    ],
)
def test_claiming_an_earlier_release_excuses_no_verdict(office, tamper):
    office.edit(record := office.run(), tamper)
    office.edit(record, lambda stored, _: stored["versions"].update(auditlang="0.1.0"))
    assert_altered(office.command("verify", record), "is “pass” in the record and “fail” recomputed")


@pytest.mark.parametrize(("version", "words"), [("0.1.0", "an earlier"), ("10.0.0", "a later")])
def test_another_releases_record_verifies_if_all_agrees(office, version, words):
    office.edit(record := office.run(), lambda stored, _: stored["versions"].update(auditlang=version))
    result = office.command("verify", record)
    assert result.exit_code == 0 and f"made by {words} release, auditlang {version}" in result.stdout
