import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf

DECLARED = "protected p { kind: probability }\npolicy d { effect: benefit }\n"


def spec(*lines, by="p"):
    return DECLARED + f"criteria c {{\npolicy: d\nby: {by}\n" + "\n".join(lines) + "\n}"


def loans(size=20_000):
    random = np.random.default_rng(0)
    p = random.beta(0.5, 1.5, size).round(3)
    d = random.random(size) < 0.7 - 0.2 * (random.random(size) < p)
    return pd.DataFrame({"p": p, "d": d * 1, "y": random.integers(0, 2, size), "team": random.integers(0, 4, size)})


def test_both_estimators_match_the_rows(bench):
    rows = loans()
    results = bench.run(spec("outcome: y", "strata: team", "standard: fair_lending"), rows)
    fit = smf.ols("d ~ p", rows).fit(cov_type="HC1")
    gap = results["c/d/selection_rate_gap/p"]
    assert (gap["estimate"], gap["se"]) == pytest.approx((fit.params.p, fit.bse.p), rel=1e-4)
    within = smf.ols("d ~ p + C(team)", rows).fit().params.p
    assert results.estimate("c/d/adjusted_selection_rate_gap/p") == pytest.approx(within)
    assert results.estimate("c/d/marginal_effect/p") == pytest.approx(-within)
    assert results.estimate("c/d/impact_ratio/p") == pytest.approx(fit.params.sum() / fit.params.Intercept)
    for name, own in (("selection_rate", rows), ("false_positive_rate", rows[rows.y == 0])):
        weighted = np.average(own.d, weights=own.p) - np.average(own.d, weights=1 - own.p)
        assert results.estimate(f"c/d/weighted_{name}_gap/p") == pytest.approx(weighted)


@pytest.mark.parametrize(("limit", "verdict"), [(2, "fail"), (12, "inconclusive"), (30, "pass")])
def test_a_verdict_needs_both_estimators(bench, limit, verdict):
    results = bench.run(spec(f"independence: gap <= {limit}%"), loans())
    assert results.verdict("c/d/independence/p") == results.verdict("c/d/selection_rate_gap/p") == verdict


@pytest.mark.parametrize(("change", "verdict"), [({"p": 0.3}, "not_estimable"), ({"d": 1}, "inconclusive")])
def test_what_does_not_vary_does_not_pass(bench, change, verdict):
    results = bench.run(
        spec("independence: gap <= 5%, ratio >= 80%", "standard: fair_lending"), loans(30).assign(**change)
    )
    assert results.verdict("c/d/independence/p") == verdict


@pytest.mark.parametrize(
    ("body", "words"),
    [
        (spec(by="p > 0.8"), "cuts the probability"),
        (spec("standard: four_fifths"), "needs known groups"),
        (DECLARED + "comparison x {\ndesign: proxies\nby: p\ninputs: team\n}", "only a probability"),
        (spec().replace("protected p {", "protected p = p * 100 {"), "not a probability"),
    ],
)
def test_a_probability_is_never_cut_or_taken_for_a_group(bench, body, words):
    assert words in bench.refusal(body, loans(50))


def test_the_detectable_ratio_is_stated_as_a_ratio(bench):
    power = bench.run(spec("independence: ratio >= 80%"), loans(500))["c/d/weighted_impact_ratio/p"]["power"]
    assert power["detectable"] < 0.8
    assert f"a true ratio of about {power['detectable']:.3g} or lower" in power["summary"]
