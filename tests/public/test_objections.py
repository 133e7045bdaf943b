"""What takes a verdict away, and what adjusts it, may rest on a few people."""

import json

import pandas as pd

import auditlang

SPEC = """audit "Synthetic hiring" { date: 2027-01-04 }
data rows = "rows.csv"
population { from: rows }
protected race { reference: "Ash" }
policy hired { effect: benefit }
criteria c {
  policy: hired
  by: race
  independence: ratio >= 80%
}"""
STRATIFIED = SPEC.replace("  by: race", "  by: race\n  strata: team")
RATIO, ADJUSTED = "c/hired/impact_ratio/race=Beech", "c/hired/adjusted_impact_ratio/race=Beech"
ALIKE = [("Ash", "x", 2700, 300), ("Beech", "x", 2690, 310)]


def versions(spec, *cells):
    """Each cell is a race, a team, and how many were hired, were not, and have no decision."""
    rows = [
        (race, team, hired)
        for race, team, *sizes in cells
        for hired, size in zip((1, 0, None), sizes, strict=False)
        for _ in range(size)
    ]
    frame = pd.DataFrame(rows, columns=["race", "team", "hired"])
    return [auditlang.run(spec, {"rows": frame}, public=public) for public in (False, True)]


def stored(results, name):
    return next(figure for figure in results.record["figures"] if figure["id"] == name)


def test_the_number_of_comparisons_does_not_tell_a_tiny_groups_size():
    (full_one, one), (full_other, other) = (
        versions(SPEC, ("Ash", "x", 300, 700), ("Beech", "x", 250, 750), ("Quandong", "x", 0, size)) for size in (4, 1)
    )
    assert [stored(full, RATIO)["comparisons"] for full in (full_one, full_other)] == [3, 1]
    assert stored(one, RATIO) == stored(other, RATIO)
    assert stored(other, RATIO)["comparisons"] == 3
    assert other[RATIO].verdict == full_other[RATIO].verdict


def test_a_stratum_of_few_is_not_named_and_the_raw_ratio_is_not_quoted(tmp_path):
    full, public = versions(STRATIFIED, *ALIKE, ("Ash", "Quandong", 9, 0), ("Beech", "Quandong", 0, 9))
    assert "quandong" in stored(full, ADJUSTED)["interpretation"].lower()
    assert "With nothing held equal" in stored(full, ADJUSTED)["statement"]
    assert stored(public, ADJUSTED)["objection"] == "fails_in_part"
    public.write(tmp_path, formats=["html"])
    for text in (json.dumps(public.record), (tmp_path / "report.html").read_text()):
        assert "quandong" not in text.lower()
        assert "With nothing held equal" not in text


def test_a_few_of_unknown_group_are_not_singled_out():
    full, public = versions(SPEC, *ALIKE, (None, "x", 0, 7))
    assert stored(full, RATIO)["objection"] == "unknown_group"
    assert (stored(public, RATIO)["objection"], public[RATIO].verdict) == ("fails_in_part", "inconclusive")
    assert "group is unknown" not in json.dumps(public.record)


def test_the_share_of_blanks_is_not_given():
    full, public = versions(SPEC, ("Ash", "x", 2700, 300), ("Beech", "x", 2690, 310, 7))
    assert "the blanks are" in json.dumps(full.record)
    assert "the blanks are" not in json.dumps(public.record)


def test_a_withheld_finding_does_not_say_whether_it_differs():
    full, public = versions(SPEC, ("Ash", "x", 300, 700), ("Beech", "x", 2, 48))
    assert stored(full, RATIO)["differs"]
    assert public[RATIO].withheld
    assert not {"differs", "causal", "objection"} & set(stored(public, RATIO))
