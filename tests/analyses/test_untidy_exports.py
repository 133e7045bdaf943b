"""Faults of real exports, none of which may decide a verdict."""

import numpy as np
import pandas as pd
import pytest

import auditlang

RATIO = "independence: ratio >= 80%"
HEAD = 'audit "t"\ndata rows = "rows"\npopulation { from: rows }\n'


def applicants(size=4000, women=0.5):
    random = np.random.default_rng(0)
    is_woman = random.random(size) < 0.5
    hired = random.random(size) < np.where(is_woman, women, 0.5)
    return random, pd.DataFrame({"sex": np.where(is_woman, "Women", "Men"), "hired": hired * 1})


def verdicts(rows, lines=RATIO, protected="protected sex"):
    body = f"{protected}\npolicy hired {{ effect: benefit }}\ncriteria c {{\npolicy: hired\nby: sex\n{lines}\n}}"
    return [answer.verdict for answer in auditlang.run(HEAD + body, {"rows": rows}).answers]


def repeated(rows, times):
    return rows.loc[rows.index.repeat(times)].reset_index(drop=True)


@pytest.mark.parametrize(
    ("name", "at", "people", "placeholders"),
    [("emplid", 2, 60, 0), ("matricule", 0, 60, 0), ("employee_id", 2, 60, 0.4), ("employee_id", 2, 24, 0)],
)
def test_repeated_people_are_found(name, at, people, placeholders):
    random, rows = applicants(people)
    rows.insert(at, name, 1001 + rows.index)
    rows = repeated(rows, 40)
    rows[name] = rows[name].mask(random.random(len(rows)) < placeholders, 0)
    assert verdicts(rows, "independence: gap <= 1%") == ["inconclusive"]


@pytest.mark.parametrize(("women", "verdict"), [(0.5, "pass"), (0.3, "fail")])
@pytest.mark.parametrize("copies", [1, 2])
def test_a_placeholder_id_and_copies_at_random_change_no_verdict(women, verdict, copies):
    random, rows = applicants(women=women)
    rows["applicant_id"] = np.where(random.random(len(rows)) < 0.15, 0, rows.index + 1)
    assert verdicts(repeated(rows, np.where(random.random(len(rows)) < 0.1, copies, 1))) == [verdict]


@pytest.mark.parametrize(("women", "copied"), [(0.5, "Men"), (0.33, "Women")])
def test_copies_of_one_groups_hires_decide_nothing(women, copied):
    _, rows = applicants(women=women)
    rows = repeated(rows.assign(applicant_id=rows.index), 1 + rows.hired * (rows.sex == copied))
    assert verdicts(rows) == ["inconclusive"]


@pytest.mark.parametrize(("women", "verdict"), [(0.5, "inconclusive"), (0.2, "fail")])
@pytest.mark.parametrize("lines", [RATIO, RATIO + "\nsearch: sex, site"])
def test_a_label_for_the_unknown_is_judged_like_a_blank(women, verdict, lines):
    random, rows = applicants(women=women)
    rows["sex"] = rows.sex.mask((rows.hired == 0) & (random.random(len(rows)) < 0.1), "Not specified")
    found = verdicts(rows.assign(site=rows.index % 2), lines)
    assert ("fail" if "fail" in found else found[0]) == verdict


def test_the_picked_who_are_labeled_unknown_make_no_fail():
    random, pool = applicants()
    picked = pool.assign(sex=pool.sex.mask((pool.sex == "Women") & (random.random(len(pool)) < 0.45), "Unknown"))
    spec = HEAD + 'data pool = "pool"\npopulation everyone { from: pool }\nprotected sex\n'
    spec += f"comparison c {{\ndesign: benchmark\nagainst: everyone\nby: sex\neffect: harm\n{RATIO}\n}}"
    assert auditlang.run(spec, {"rows": picked, "pool": pool}).answers[0].verdict != "fail"


def test_two_names_for_one_group_must_be_settled():
    _, rows = applicants()
    rows["sex"] = rows.sex.mask((rows.sex == "Women") & (rows.hired == 1) & (rows.index % 2 == 0), "F")
    with pytest.raises(auditlang.AuditError, match="seem to be one group"):
        verdicts(rows)
    assert verdicts(rows, protected='protected sex { group: "Women", "F" }') == ["pass"]
    assert verdicts(rows, protected='protected sex {\ngroup: "Women"\ngroup: "F"\n}') == ["fail"]


@pytest.mark.parametrize("code", [0, -1, 999])
def test_a_code_among_ages_must_be_settled(code):
    random, rows = applicants()
    rows = rows.drop(columns="sex").assign(age=np.where(rows.index % 9, random.integers(20, 62, len(rows)), code))
    with pytest.raises(auditlang.AuditError, match="code for unknown"):
        verdicts(rows, protected="protected sex = age >= 40")
    settled = f"let known_age = age {{ unknown: {code} }}\nprotected sex = known_age >= 40"
    assert verdicts(rows, protected=settled) == ["pass"]


def test_an_outcome_that_is_filled_in_for_the_refused_cannot_pass():
    random, rows = applicants(women=0.4)
    rows["good"] = rows.hired * (random.random(len(rows)) < 0.8)
    assert verdicts(rows, "outcome: good\nseparation: gap <= 15%") == ["inconclusive"]


@pytest.mark.parametrize(("penalty", "fails"), [(1, False), (0.3, True)])
def test_rows_with_no_segment_do_not_fail_for_being_a_mix(penalty, fails):
    random, rows = applicants(12_000)
    is_woman, is_blank = rows.sex == "Women", random.random(len(rows)) < 0.3
    is_care = random.random(len(rows)) < np.where(is_woman, 0.8, 0.2)
    chance = np.where(is_care, 0.2, 0.7) * np.where(is_woman & is_blank, penalty, 1)
    rows = rows.assign(hired=random.random(len(rows)) < chance, team=np.where(is_care, "Care", "Sales"))
    assert (verdicts(rows.assign(team=rows.team.mask(is_blank)), RATIO + "\neach: team") == ["fail"]) == fails


@pytest.mark.parametrize(("women", "verdict"), [(0.5, "pass"), (0.15, "inconclusive")])
def test_a_large_stratum_does_not_hide_many_small_ones(women, verdict):
    random, small = applicants(1500, women)
    rows = pd.concat([applicants(8000)[1].assign(team=0), small.assign(team=random.integers(1, 190, len(small)))])
    assert verdicts(rows, RATIO + "\nstrata: team") == [verdict]


def test_a_rule_that_selects_nobody_is_not_taken_for_a_filled_outcome():
    random, rows = applicants(women=0.4)
    rows = rows.assign(hired=0, good=1 * (random.random(len(rows)) < 0.5))
    assert verdicts(rows, "outcome: good\nseparation: gap <= 15%") == ["pass"]
