"""Ratios and percent tolerances where the outcome is a logarithm, or has no true zero."""

import numpy as np
import pytest

from tests.analyses.test_comparison import people, spec

RATIO = "c/pay/ratio_of_means/group=B"


def earners():
    rows = people().assign(pair=np.arange(400) // 2, group=["A", "B"] * 200, day="2024-03-01")
    rows["wage"] = rows.w * np.where(rows.group == "B", 0.7, 1) * 50
    return rows.assign(log_wage=np.log(rows.wage))


def body(formula, design, *lines):
    text = spec("pair: pair" * (design == "paired"), *lines, outcome="pay").replace("cross_section", design)
    return f"let logged = log(wage)\noutcome pay = {formula}\n{text}"


@pytest.mark.parametrize("design", ["cross_section", "paired"])
@pytest.mark.parametrize(
    "formula", ["logged", "logged / log(10)", "100 * log(wage + 1)", "log(1 + wage) / 0.693", "log(wage / 1000)"]
)
def test_the_ratio_is_of_the_amounts(bench, formula, design):
    rows = earners()
    found, plain = (bench.run(body(each, design), rows)[RATIO] for each in (formula, "wage"))
    means = rows.groupby("group").wage.mean()
    assert found["estimate"] == pytest.approx(means.B / means.A)
    assert (found["low"], found["high"]) == pytest.approx((plain["low"], plain["high"]))


@pytest.mark.parametrize("design", ["cross_section", "paired"])
@pytest.mark.parametrize(
    "formula",
    ["min(logged, 4)", "logged / log(x + 2)", "log_wage", "wage - mean(wage) + 100", "ntile(wage, 4)", "z + 1"],
)
def test_there_is_no_ratio_where_it_would_mean_nothing(bench, formula, design):
    found = bench.run(body(formula, design), earners())
    assert found.estimate("c/pay/total/group=B") is not None
    assert not [identity for identity in found if "ratio" in identity]


@pytest.mark.parametrize(
    ("name", "has_ratio"),
    [("logfare", False), ("LogCost", False), ("SalaryLog", False), ("logins", True), ("sales_backlog", True)],
)
def test_a_column_that_is_named_as_a_logarithm_has_no_ratio(bench, name, has_ratio):
    rows = earners().rename(columns={"log_wage": name})
    assert (RATIO in list(bench.run(body(name, "cross_section"), rows))) == has_ratio


def test_a_percent_tolerance_is_in_natural_log_points(bench):
    rows = earners().assign(wage=lambda frame: frame.wage**4)
    assert bench.run(body("logged", "cross_section", "tolerance: 5%"), rows).verdict("c/pay/verdict/group") == "fail"


@pytest.mark.parametrize("design", ["cross_section", "paired"])
def test_a_percent_tolerance_is_refused_in_another_base(bench, design):
    assert "not a natural logarithm" in bench.refusal(body("logged / log(10)", design, "tolerance: 5%"), earners())


def test_a_cap_is_not_applied_to_a_logarithm(bench):
    caps = "protected group\nsurge s {\ndesign: caps\noutcome: log(wage)\nmultiplier: w\nby: group\ncaps: 1\n}"
    assert "a logarithm, not a price" in bench.refusal(caps, earners())
