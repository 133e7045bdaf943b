import numpy as np
import pandas as pd
import pytest

SPEC = """
protected sex { reference: "M" }
treatment t {
  control: 0
  assignment: randomized
  share: 50%
}
policy d { effect: benefit }
criteria c {
  policy: d
  treatment: t
  outcome: y
  by: sex
  separation: gap <= 5%
  sufficiency: gap <= 5%
}
"""
# For each sex and decision: its share, and the outcome's rate without and with the treatment.
WORLD = {("M", 1): (0.4, 0.2, 0.3), ("M", 0): (0.6, 0.08, 0.1), ("F", 1): (0.1, 0.2, 0.3), ("F", 0): (0.9, 0.08, 0.12)}


def run(bench, size, world=WORLD, spec=SPEC):
    rows = [
        (sex, d, t, y, round(size * share * (rates[t] if y else 1 - rates[t])))
        for (sex, d), (share, *rates) in world.items()
        for t in (0, 1)
        for y in (0, 1)
    ]
    return bench.run(spec, pd.DataFrame(rows, columns=["sex", "d", "t", "y", "n"]), population="count: n")


def test_rates_follow_from_the_effects_and_observed_rates_stand_apart(bench):
    results = run(bench, 200_000)
    assert results.estimate("c/d/false_negative_rate/sex=F") == pytest.approx(0.9 * 0.04 / (0.1 * 0.1 + 0.9 * 0.04))
    assert results.estimate("c/d/false_positive_rate/sex=M") == pytest.approx(0.4 * 0.9 / (0.4 * 0.9 + 0.6 * 0.98))
    assert results.estimate("c/d/positive_predictive_value/sex=M") == pytest.approx(0.1)
    assert results.estimate("c/d/observed/positive_predictive_value/sex=M") == pytest.approx(0.3)
    assert [results.verdict(f"c/d/{name}/sex") for name in ("separation", "sufficiency")] == ["fail", "pass"]
    assert "up to 1% deterred" in results.checks("c/d/false_negative_rate_gap/sex=F")


def test_bounds_without_the_assumption_are_frechets(bench):
    found = run(bench, 10**10)["c/d/false_negative_rate_bounds/sex=F"]
    assert (found["low"], found["high"]) == pytest.approx((0.036 / (0.036 + 0.03), 0.108 / (0.108 + 0.01)), abs=1e-3)


def test_a_small_test_gives_a_range_and_the_size_that_would_settle_it(bench):
    results = run(bench, 200)
    found = results["c/d/false_negative_rate_gap/sex=F"]
    assert (found["estimate"], found["verdict"]) == (None, "inconclusive")
    assert found["low"] < 0 < found["high"]
    larger = run(bench, 200 * found["power"]["data_multiple"])
    assert larger.verdict("c/d/false_negative_rate_gap/sex=F") == "fail"
    assert run(bench, 60 * found["power"]["data_multiple"]).verdict("c/d/false_negative_rate_gap/sex=F") != "fail"


def test_a_clearly_negative_effect_leaves_only_bounds(bench):
    found = run(bench, 200_000, WORLD | {("M", 0): (0.6, 0.12, 0.08)})["c/d/positive_predictive_value/sex=F"]
    assert (found["estimate"], found["method"]) == (None, "bounds")
    assert (found["low"], found["high"]) == pytest.approx((0.1, 0.3), abs=0.02)


def test_without_random_assignment_there_is_no_verdict(bench):
    results = run(bench, 200_000, spec=SPEC.replace("randomized", "observed"))
    assert {results.verdict(f"c/d/{name}/sex") for name in ("separation", "sufficiency")} == {"inconclusive"}


def test_a_rule_that_selects_a_whole_group_leaves_one_rate_undefined(bench):
    results = run(bench, 20_000, {key: values for key, values in WORLD.items() if key != ("F", 0)})
    assert results.estimate("c/d/false_negative_rate/sex=F") == 0
    assert results.verdict("c/d/negative_predictive_value_gap/sex=F") == "not_estimable"
    assert np.isclose(results.estimate("c/d/false_positive_rate/sex=F"), 1)
