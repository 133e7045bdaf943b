"""Codes and gross values in numbers, which once failed fair systems and passed unfair ones."""

import numpy as np
import pandas as pd
import pytest

from tests.validation import broken_polls as polls

QUESTION = "c/y/verdict/g"
PAY = "comparison c { design: pay\nbase: y\nby: g\ncontrols: x\ntolerance: 5% }"


def comparison(controls="x"):
    return f"comparison c {{ design: cross_section\noutcome: y\nby: g\ncontrols: {controls}\ntolerance: 0.1 }}"


def people(gap=0.0, size=3000):
    random = np.random.default_rng(0)
    second = random.random(size) < 0.4
    x = random.normal(10 - 0.7 * second).round(3)
    y = x + gap * second + random.normal(0, 0.3, size)
    return pd.DataFrame({"g": np.where(second, "B", "A"), "x": x, "y": y})


def every(rows, step, column, value):
    return rows.assign(**{column: rows[column].mask(rows.index % step == 0, value)})


def objections(results):
    return {figure.get("objection") for figure in results.values()} - {None}


@pytest.mark.parametrize(("column", "code"), [("x", 999999), ("x", -666666666), ("y", -99)])
def test_a_code_far_from_the_other_values_is_refused(bench, column, code):
    assert f"`{column}` holds {code}," in bench.refusal(comparison(), every(people(), 100, column, code))


def test_a_code_is_found_behind_a_logarithm(bench):
    assert "`y` holds 999999," in bench.refusal(PAY, every(people(), 100, "y", 999999))


def test_a_code_that_is_in_range_or_dealt_with_is_a_number(bench):
    rows = every(people(), 100, "x", -99)
    assert bench.run(comparison("if x > 0 then x else missing"), rows).verdict(QUESTION) == "pass"
    assert bench.run(comparison("max(x, -99)"), rows).verdict(QUESTION) == "inconclusive"
    assert bench.run(comparison(), people().assign(x=(people().x * 8).clip(upper=99))).verdict(QUESTION) == "pass"


def test_a_code_is_no_multiplier(bench):
    rows = every(polls.city(np.random.default_rng(0)), 100, "multiplier", 999)
    assert "multiplier of 999" in bench.refusal(polls.BODY, rows)


def job_codes():
    random = np.random.default_rng(0)
    job = random.integers(0, 300, 3000)
    worth = random.normal(size=300)[job]
    return pd.DataFrame(
        {"g": np.where(random.logistic(worth) > 0, "A", "B"), "x": job, "y": worth + people().eval("y - x")}
    )


@pytest.mark.parametrize(
    "rows",
    [every(people(), 3, "x", 0), every(people(), 100, "x", people().x * 1e5), job_codes()],
    ids=["0", "huge", "jobs"],
)
def test_a_control_that_holds_nothing_equal_as_a_line_fails_nobody(bench, rows):
    assert objections(bench.run(comparison(), rows)) == {"shape_of_controls"}


def test_a_real_gap_survives_zeros_in_a_control(bench):
    assert bench.run(comparison(), every(people(-0.3), 3, "x", 0)).verdict(QUESTION) == "fail"


def test_groups_must_overlap_in_the_controls_together(bench):
    rows = people()
    apart = np.random.default_rng(1).uniform(0, 0.4, len(rows)) + 0.4 * (rows.g == "B")
    rows = rows.assign(z=rows.x + apart, y=rows.y + (apart > 0.4))
    assert objections(bench.run(comparison("x, z"), rows)) == {"no_overlap"}


@pytest.mark.parametrize(("gap", "group", "count"), [(0, "B", 150), (-0.7, "A", 75)])
def test_salaries_of_a_dollar_decide_nothing(bench, gap, group, count):
    rows = people(gap, 20_000).eval("y = 20000 * exp(y / 10)")
    rows.loc[rows.index[rows.g == group][:count], "y"] = 1
    assert objections(bench.run(PAY, rows)) == {"extreme_values"}


def test_a_bonus_for_a_few_of_one_group_still_fails(bench):
    rows = people()
    rows.loc[rows.index[rows.g == "A"][:25], "y"] += 100
    assert bench.run(comparison(), rows).verdict(QUESTION) == "fail"


def test_extremes_that_the_controls_explain_still_pass(bench):
    rows = people(size=10_000)
    miles = np.exp(10 - rows.x)
    assert bench.run(comparison(), rows.assign(x=miles, y=rows.y - rows.x + 2 * miles)).verdict(QUESTION) == "pass"


def test_a_year_of_birth_among_ages_does_not_flatten_the_slope(bench):
    random = np.random.default_rng(0)
    age = random.integers(20, 65, 3000)
    rows = every(pd.DataFrame({"g": age, "y": age / 180 + random.normal(0, 0.3, 3000)}), 1000, "g", 1985)
    body = "protected g { kind: number }\n" + comparison().replace("controls: x\n", "")
    assert objections(bench.run(body, rows)) == {"extreme_values"}
