"""Who is the reference, the lowest or the one that decides must not tell a hidden group's count."""

import json

import numpy as np
import pandas as pd
import pytest

import auditlang
from auditlang.public import sentences
from auditlang.results.stored import answers, topics

HEAD = """audit "Synthetic decisions" { date: 2027-01-04 }
data rows = "rows.csv" because "Every office."
population everyone { from: rows }
protected race
protected sex
policy called { effect: benefit }
policy hired { effect: benefit }
policy refused = hired == 0 { effect: harm }
"""
WHITE, BLACK, ASIAN, FEW = "White", "Black or African American", "Asian", "Two or More Races"
QUESTIONS = {
    "ratio": "by: race\npolicy: hired\nindependence: ratio >= 80%",
    "harm": "by: race\npolicy: refused\nindependence: ratio >= 80%",
    "gap": "by: race\npolicy: hired\nindependence: gap <= 10%",
    "strata": "by: race\npolicy: hired\nstrata: sex\nindependence: ratio >= 80%",
    "funnel": "by: race\npolicy: called, hired\nstandard: four_fifths",
    "lending": "by: race\npolicy: hired\nstandard: fair_lending",
    "law": "by: sex, race\npolicy: hired\nstandard: nyc_ll144",
}


def applicants(size, hired, others=((WHITE, 100, 70), (BLACK, 100, 20), (ASIAN, 120, 48))):
    """Each of the other groups comes once for each sex."""
    groups = [(*group, sex) for group in others for sex in ("Female", "Male")] + [(FEW, size, hired, "Female")]
    return pd.concat(
        pd.DataFrame({"race": race, "sex": sex, "called": 1, "hired": 1 * (np.arange(people) < selected)})
        for race, people, selected, sex in groups
    )


def run(name, rows, public=True):
    return auditlang.run(f"{HEAD}criteria c {{\n{QUESTIONS[name]}\n}}", {"rows": rows}, public=public)


def differences(one, other, path=""):
    if isinstance(one, dict) and isinstance(other, dict) and one.keys() == other.keys():
        return [found for key in one for found in differences(one[key], other[key], f"{one.get('id', path)}.{key}")]
    if isinstance(one, list) and isinstance(other, list) and len(one) == len(other):
        return [found for pair in zip(one, other, strict=True) for found in differences(*pair, path)]
    return [] if one == other else [f"{path}: {json.dumps(one)[:200]} or {json.dumps(other)[:200]}"]


@pytest.mark.parametrize("name", QUESTIONS)
def test_the_record_is_the_same_whether_an_unnamed_group_is_highest_lowest_or_neither(name):
    size = 8 if name == "funnel" else 3  # the four-fifths rule passes over a group under 2%
    others = ((WHITE, 60, 42), (BLACK, 60, 12), (ASIAN, 70, 28))
    none, some, every = (run(name, applicants(size, hired, others)).record for hired in (0, size // 2, size))
    assert differences(none, some) == []
    assert differences(some, every) == []


@pytest.mark.parametrize(("size", "counts"), [(20, (12, 20)), (20, (0, 8))])
@pytest.mark.parametrize("name", ["ratio", "gap", "lending"])
def test_so_it_is_for_a_named_group_whose_range_overlaps_another_rate(name, size, counts):
    assert differences(*(run(name, applicants(size, hired)).record for hired in counts)) == []


def test_ratios_are_against_the_most_favored_group_that_is_shown_and_say_so():
    rows = applicants(3, 3)
    full, public = run("law", rows, public=False), run("law", rows)
    assert full[f"c/hired/impact_ratio/sex & race=Male & {BLACK}"].estimate == pytest.approx(0.2)
    assert public[f"c/hired/impact_ratio/sex & race=Male & {BLACK}"].estimate == pytest.approx(0.2 / 0.7)
    assert public[f"c/hired/impact_ratio/race={WHITE}"].estimate == 1
    (posted,) = (json.dumps(topic, ensure_ascii=False) for topic in topics(public.record) if topic["is_posted"])
    assert sentences.NOT_THE_RULES_RATIOS in posted
    assert sentences.ABOUT_THE_MOST_FAVORED in posted
    assert sentences.MAY_BE_WORSE in answers(public.record)[1]["summary"]


def test_a_group_whose_whole_range_is_highest_stays_the_reference():
    figure = run("ratio", applicants(500, 498))[f"c/hired/impact_ratio/race={WHITE}"]
    assert figure.reason.endswith("it lies from 0.65 to 0.77")  # 70% against 98% to 100%, and not 1.00


def test_one_whose_whole_range_is_lowest_stays_the_lowest():
    (answer,) = answers(run("lending", applicants(500, 2)).record)
    assert answer["findings"][0] == f"c/hired/impact_ratio/race={FEW}"


@pytest.mark.parametrize("hired", [0, 9])
def test_a_failure_of_the_hidden_group_alone_still_fails(hired):
    rate = 900 if hired == 0 else 100
    rows = applicants(9, hired, ((WHITE, 1000, rate), (BLACK, 1000, rate)))
    for public in (False, True):
        assert [answer["verdict"] for answer in answers(run("ratio", rows, public).record)] == ["fail"]


def test_a_chart_of_ratios_says_that_lines_must_clear_1():
    blocks = (block for topic in topics(run("lending", applicants(100, 50)).record) for block in topic["blocks"])
    (note,) = (block["note"] for block in blocks if block["shape"] == "dots")
    assert note.endswith("must clear 1 to count.")
