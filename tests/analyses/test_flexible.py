"""Bends and products in the controls: the refit that decides, and `curve`."""

from itertools import pairwise

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from scipy.special import expit

from auditlang.estimators.regression import fine_cells
from auditlang.runner import open_audit

TOTAL, FLEXIBLE = (f"c/y/{measure}/race=Black" for measure in ("total", "flexible_total"))
VERDICT = "c/y/verdict/race"


def spec(controls, more="", design="cross_section", tolerance="2%"):
    lines = f"design: {design}\noutcome: y\nby: race\ncontrols: {controls}\ntolerance: {tolerance}\n{more}"
    return f'protected race {{ reference: "White" }}\ncomparison c {{\n{lines}\n}}'


def applicants(size=6000, share=0.3):
    random = np.random.default_rng(4)
    black = random.random(size) < share
    columns = {
        "race": np.where(black, "Black", "White"),
        "black": 1.0 * black,
        "score": random.normal(700 - 70 * black, 50).round(),
        "debt": random.normal(35 + 6 * black, 8).round(1),
        "luck": random.random(size),
        "noise": random.normal(size=size),
        "branch": random.integers(size // 10, size=size),
    }
    return pd.DataFrame(columns)


def with_cutoff(rows):
    return rows.assign(y=rows.score >= 620)


def ramps(values, knots):
    return np.column_stack([np.interp(values, pair, [0, 1]) for pair in pairwise(knots)])


def fitted(rows, *columns, model=sm.OLS, **options):
    return model(1.0 * rows.y.to_numpy(), np.column_stack([rows.black, np.ones(len(rows)), *columns]), **options)


def spline(values, segments):
    return ramps(values, np.unique(np.quantile(values, np.linspace(0, 1, segments + 1), method="inverted_cdf")))


def at_each_score(rows, *columns):
    """With the mean at each score of what the columns leave of the attribute."""
    left = sm.OLS(rows.black, np.column_stack([np.ones(len(rows)), *columns])).fit().resid
    return fitted(rows, *columns, left.groupby(rows.score).transform("mean"))


def test_a_cutoff_is_no_gap(bench):
    rows = with_cutoff(applicants())
    results, oracle = bench.run(spec("score"), rows), at_each_score(rows, spline(rows.score, 22)).fit(cov_type="HC1")
    assert results.estimate(TOTAL) < -0.08
    assert results.estimate(FLEXIBLE) == pytest.approx(oracle.params[0], abs=1e-6)
    assert results[FLEXIBLE]["se"] == pytest.approx(oracle.bse[0], rel=0.01)
    assert (results.verdict(VERDICT), results[TOTAL]["objection"]) == ("inconclusive", "shape_of_controls")


def test_a_logit_is_checked_against_a_flexible_logit(bench):
    rows = applicants()
    rows["y"] = rows.luck < np.where(rows.score >= 620, 0.9, 0.1)
    results = bench.run(spec("score", "model: logistic"), rows)
    oracle = fitted(rows, spline(rows.score, 22), model=sm.Logit).fit(disp=0).get_margeff(dummy=True)
    assert results.estimate(FLEXIBLE) == pytest.approx(oracle.margeff[0], abs=1e-4)
    assert results[FLEXIBLE]["se"] == pytest.approx(oracle.margeff_se[0], rel=0.1)
    assert results.verdict(VERDICT) == "inconclusive"


def test_a_right_logit_is_not_faulted_by_a_linear_model(bench):
    rows = applicants(20_000)
    rows["y"] = rows.luck < expit((rows.score - 620) / 15)
    results = bench.run(spec("score", "model: logistic\ncluster: branch", tolerance="2.5%"), rows)
    assert results.verdict(VERDICT) == "pass"
    assert results[TOTAL]["robustness"]["label"] != "fragile"


def test_within_units(bench):
    rows = applicants(3000)
    rows["y"] = 1.0 * (rows.score >= 620) + rows.branch % 7 + rows.noise / 10
    results = bench.run(spec("score", "fixed: branch", "within", 0.02), rows)
    oracle = fitted(rows, spline(rows.score, 16), pd.get_dummies(rows.branch, drop_first=True, dtype=float)).fit()
    assert results.estimate(FLEXIBLE) == pytest.approx(oracle.params[0], abs=1e-6)
    assert results[TOTAL]["objection"] == "shape_of_controls"


@pytest.mark.parametrize(
    ("rule", "controls"),
    [
        ("score >= 700 or debt <= 33", "score, debt"),
        ("score >= 700 or debt <= 33", "noise, luck, debt, branch, score"),
        ("score >= 680 and debt <= 37", "score >= 680, debt <= 37"),
    ],
)
def test_controls_that_act_together(bench, rule, controls):
    rows = applicants()
    results = bench.run(spec(controls), rows.assign(y=rows.eval(rule)))
    assert abs(results.estimate(TOTAL)) > 0.03
    assert results.estimate(FLEXIBLE) == pytest.approx(0, abs=0.015)
    assert results.verdict(VERDICT) == "inconclusive"


def test_a_bend_that_hides_a_gap_bars_the_pass(bench):
    rows = with_cutoff(applicants(20_000))
    rows["y"] = rows.y - fitted(rows, rows.score).fit().params[0] * rows.black
    results = bench.run(spec("score", tolerance=0.03), rows)
    assert results.estimate(TOTAL) == pytest.approx(0, abs=1e-9)
    assert results[TOTAL]["objection"] == "shape_of_controls"


def test_noise_controls_add_no_terms(bench):
    rows = applicants(1200, share=0.5)
    noise = pd.DataFrame(np.random.default_rng(1).normal(size=(1200, 8)), columns=list("abdefghi"))
    results = bench.run(spec(", ".join(noise)), rows.assign(**noise, y=rows.luck < 0.6 - 0.15 * rows.black))
    assert results.estimate(FLEXIBLE) == results.estimate(TOTAL)
    assert results.verdict(VERDICT) == "fail"


@pytest.mark.parametrize("more", ["", "fixed: branch"])
def test_a_sample_measures_the_difference(bench, monkeypatch, more):
    rows = with_cutoff(applicants(30_000, share=0.02 if not more else 0.3))
    whole = bench.run(spec("score, debt", more), rows)[FLEXIBLE]
    monkeypatch.setattr(fine_cells, "SAMPLED_CELLS", 4000)
    sampled = bench.run(spec("score, debt", more), rows)[FLEXIBLE]
    assert "sample" in sampled["method"]
    assert "sample" not in whole["method"]
    assert whole["se"] < sampled["se"] < 0.015
    assert sampled["estimate"] == pytest.approx(whole["estimate"], abs=3 * sampled["se"])


def test_rows_that_repeat_are_all_used(bench, monkeypatch):
    rows = with_cutoff(applicants())
    whole = bench.run(spec("score"), rows)
    monkeypatch.setattr(fine_cells, "SAMPLED_CELLS", 3000)
    counted = rows.groupby(["race", "score", "y"], as_index=False).size()
    assert bench.run(spec("score"), counted, "count: size").estimate(FLEXIBLE) == pytest.approx(
        whole.estimate(FLEXIBLE)
    )


def test_a_numeric_attribute_with_an_interaction(bench):
    rows = with_cutoff(applicants()).assign(age=lambda rows: 40 + 10 * rows.black + rows.noise)
    body = "protected age { kind: number }\ncomparison c {\ndesign: cross_section\noutcome: y\nby: age\n"
    results = bench.run(body + "controls: score, age * luck, luck\ntolerance: 2%\n}", rows)
    assert results.estimate("c/y/total/age") < -0.007
    assert results.estimate("c/y/flexible_total/age") == pytest.approx(0, abs=0.001)


def test_a_declared_curve(bench):
    rows = with_cutoff(applicants())
    results = bench.run(spec("curve(score)"), rows)
    oracle = fitted(rows, ramps(rows.score, np.quantile(rows.score, np.linspace(0, 1, 21)))).fit(cov_type="HC2")
    assert (results.estimate(TOTAL), results[TOTAL]["se"]) == pytest.approx((oracle.params[0], oracle.bse[0]))
    assert results.verdict(VERDICT) == "pass"


def test_a_declared_curve_in_two_numbers(bench):
    rows = applicants()
    rows["y"] = rows.eval("score >= 700 or debt <= 33")
    knots = {name: np.quantile(rows[name], np.linspace(0, 1, 11)) for name in ("score", "debt")}
    fine, (one, other) = ([ramps(rows[name], knots[name][::step]) for name in knots] for step in (1, 2))
    oracle = fitted(rows, *fine, (one[:, :, None] * other[:, None, :]).reshape(len(rows), -1)).fit()
    assert bench.run(spec("curve(score, debt)"), rows).estimate(TOTAL) == pytest.approx(oracle.params[0])


@pytest.mark.parametrize(
    ("controls", "cause"),
    [
        ("curve(score) * 2", "has no value of its own"),
        ("curve(score > 600)", "a curve needs numbers"),
        ("curve(score, debt, luck)", "wrong number of values"),
        ('curve(if race == "Black" then score else 0)', "cannot be a curve"),
    ],
)
def test_a_misused_curve(bench, controls, cause):
    assert cause in str(bench.refusal(spec(controls), with_cutoff(applicants(200))))


def test_a_slope_for_each_group_is_no_straighter(bench):
    slopes = ", ".join(f'if race == "{race}" then score else 0' for race in ("Black", "White"))
    results = bench.run(spec(slopes), with_cutoff(applicants()))
    assert abs(results.estimate(TOTAL)) > 0.04
    assert results.estimate(FLEXIBLE) == pytest.approx(0, abs=0.01)
    assert results.verdict(VERDICT) == "inconclusive"


def test_a_number_that_is_not_held_equal_gets_no_bends(bench):
    results = bench.run(spec('if race == "Black" then score else 0'), with_cutoff(applicants()))
    assert results.estimate(FLEXIBLE) == results.estimate(TOTAL)


def test_a_control_that_counts_in_only_some_of_many_levels(bench):
    rows = applicants(20_000)
    rows["shop"] = rows.branch % 20 + 20 * (rows.luck < 0.2 + 0.6 * rows.black)
    rows["y"] = (rows.shop < 20) * (rows.score - 670) / 100 + rows.noise / 10
    results = bench.run(spec("score", "fixed: shop", tolerance=0.03), rows)
    assert abs(results.estimate(TOTAL)) > 0.1
    assert results.estimate(FLEXIBLE) == pytest.approx(0, abs=0.02)
    assert results.verdict(VERDICT) == "inconclusive"


def test_a_mediator_that_acts_by_a_cutoff(bench):
    rows = with_cutoff(applicants())
    results = bench.run(spec("debt").replace('"White"', '"White"\nmediators: score'), rows)
    oracle = at_each_score(rows, rows.debt, spline(rows.score, 22)).fit()
    assert results.estimate("c/y/direct/race=Black") < -0.08
    assert results.estimate("c/y/flexible_direct/race=Black") == pytest.approx(oracle.params[0], abs=1e-3)


@pytest.mark.parametrize("kind", ["probability", "area"])
def test_a_cutoff_is_no_slope_on_a_share(bench, kind):
    rows = applicants()
    rows["share"] = (rows.branch % 100 + 0.5) / 100
    rows["score"] = (800 - 200 * rows.share + 30 * rows.noise).round()
    body = f"protected share {{ kind: {kind} }}\ncomparison c {{\ndesign: cross_section\noutcome: y\nby: share\n"
    results = bench.run(body + "controls: score\ntolerance: 1%\n}", with_cutoff(rows))
    assert results.estimate("c/y/flexible_total/share") == pytest.approx(0, abs=0.03)
    assert abs(results.estimate("c/y/total/share")) > 0.05
    assert results.verdict("c/y/verdict/share") == "inconclusive"


def test_the_sample_needs_no_scan_of_its_own(bench, monkeypatch):
    monkeypatch.setattr(fine_cells, "SAMPLED_CELLS", 2000)
    rows, scans = with_cutoff(applicants()), []
    for controls in ("score, debt", "noise > 0"):
        with open_audit(bench.write(spec(controls, "cluster: branch"), rows)) as run:
            run.record()
            scans.append(run.scans)
    assert scans[0] == scans[1]
