"""What the first release said only in sentences and ids."""

import json
import shutil
from pathlib import Path

import pytest

import auditlang
from auditlang.history.changes import Changes, digest
from auditlang.results import migration
from auditlang.results.stored import answers

RELEASED = Path(__file__).with_name("release-0.1.0")
RATIO = "fair/hired/impact_ratio/sex=Female"


@pytest.fixture
def old(office):
    return Path(shutil.copytree(RELEASED, "old"))


def run_again(old, *edits, public=False):
    spec = (old / "screen.audit").read_text(encoding="utf-8")
    for before, after in edits:
        assert before in spec
        spec = spec.replace(before, after)
    (old / "again.audit").write_text(spec, encoding="utf-8")
    return auditlang.run(old / "again.audit", public=public)


@pytest.mark.parametrize(
    ("words", "scale", "expected"),
    [
        (None, "ratio", []),
        ("no gap", "number", [("number", 0, None)]),
        ("gaps of up to 7 points and ratios from 0.8 to 1.25", "ratio", [("ratio", 0.8, None), ("points", 0.07, None)]),
        ("gaps of up to 1 point", "points", [("points", 0.01, None)]),
        ("gaps of up to 7 points", "number", [("number", 7, "points")]),
        ("changes of up to 1,200.5 dollars", "number", [("number", 1200.5, "dollars")]),
        ("gaps of up to 0.1 in the multiplier", "number", [("number", 0.1, None)]),
    ],
)
def test_tolerances_are_read_from_the_words(words, scale, expected):
    stored = {"questions": [{"tolerance": words, "findings": ["a"]}], "figures": {"a": {"scale": scale}}}
    (question,) = migration.with_tolerances(stored)["questions"]
    assert [tuple(tolerance.values()) for tolerance in question["tolerances"]] == expected
    assert "tolerances" not in stored["questions"][0]


def test_they_are_those_that_this_release_stores(old):
    then = migration.with_tolerances(digest(auditlang.load(old).record))["questions"]
    now = digest(run_again(old).record)["questions"]
    assert any(question["tolerances"] for question in then)
    assert [question["tolerances"] for question in then] == [question["tolerances"] for question in now]


@pytest.mark.parametrize(
    ("identity", "groups"),
    [
        ("population/kept", [(None, None, None)]),
        ("a/b/gap/race=Black & F", [(None, "race=Black & F", None)]),
        ("a/b/gap/race=A/B/against/race=C", [(None, "race=A/B", "race=C")]),
        ("a/b/effect/coupon=10/race=A/B", [("coupon=10", "race=A", None), ("coupon=10", "race=A/B", None)]),
    ],
)
def test_each_reading_of_an_id_gives_that_id(identity, groups):
    keys = migration.possible_keys(identity, {})
    assert [(key.arm, key.group, key.reference) for key in keys] == groups
    assert {key.id for key in keys} == {identity}


def test_it_compares_with_a_new_record_as_a_new_one_does(old):
    later = run_again(old, ("criteria fair", "criteria just"), ("80%", "40%")).record
    first, second = (
        Changes(digest(record, every_figure=True), digest(later, every_figure=True))
        for record in (auditlang.load(old).record, run_again(old).record)
    )
    for changes in (first, second):
        assert "tolerance was loosened" in changes.summary and "dropped" not in changes.summary
        (move,) = (move for move in changes.findings if move.id == "just/hired/impact_ratio/sex=Female")
        assert move.old["estimate"] == move.new["estimate"] and move.verdict_changed


@pytest.mark.parametrize("is_released", [True, False])
def test_a_figure_follows_its_renamed_group(old, is_released):
    earlier = auditlang.load(old) if is_released else run_again(old)
    later = run_again(old, ("protected sex\n", 'protected sex { group: "Females/girls", "Female" }\n'))
    assert "fair/hired/impact_ratio/sex=Females/girls" in later
    assert Changes(digest(earlier.record, every_figure=True), digest(later.record, every_figure=True)).figures == []


def test_new_fields_are_no_alteration_unless_this_release_made_the_record(office):
    path = office.run()
    path.write_text(json.dumps(migration.without_later_fields(json.loads(path.read_bytes()))))
    assert "NOT VERIFIED" in office.command("verify", path).stdout
    office.edit(path, lambda stored, _: stored["versions"].update(auditlang="0.1.0"))
    assert office.command("verify", path).exit_code == 0


def test_an_edited_tolerance_is_not_verified(office):
    office.edit(path := office.run(), lambda stored, _: answers(stored)[0]["tolerances"][0].update(limit=0.123))
    assert "limit is 0.123 in the record" in office.command("verify", path).stdout


def test_a_result_has_its_key_unless_the_record_has_none(old):
    key = run_again(old)[RATIO].key
    assert (key.analysis, key.scope, key.measure) == ("fair", ("hired",), "impact_ratio")
    assert (key.attribute, key.group, key.reference) == ("sex", "sex=Female", "sex=Male")
    assert auditlang.load(old)[RATIO].key is None
