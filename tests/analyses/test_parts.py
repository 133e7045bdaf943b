import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf
from scipy import stats

import auditlang
from auditlang.estimators.regression import evidence
from auditlang.estimators.regression.bands import attribute_bands
from auditlang.stats.each_stratum import lacks_counterparts, stratum_contrasts
from auditlang.stats.strata import Side

OPENING = 'audit "Parts"\ndata rows = "rows"\npopulation { from: rows }\n'


def test_each_stratum_has_the_ratio_of_its_own_rows():
    random = np.random.default_rng(0)
    rows = [(random.integers(0, 3, 600), random.random(600) < 0.4) for _ in range(2)]
    sides = [Side(stratum, hit, *[np.ones(600)] * 3, []) for stratum, hit in rows]
    first, second = (pd.Series(hit).groupby(stratum).mean() for stratum, hit in rows)
    assert stratum_contrasts(*sides, True)[1].estimate == pytest.approx((first / second).to_numpy())


def test_a_small_group_need_not_be_everywhere():
    assert lacks_counterparts(np.array([900.0, 100, 0]), np.array([0.0, 100, 900]))
    assert not lacks_counterparts(np.full(100, 10.0), 1.0 * (np.arange(100) < 20))


@pytest.mark.parametrize(("shift", "verdict"), [(0, "pass"), (30, "inconclusive")])
def test_a_flat_slope_does_not_pass_over_a_band(shift, verdict):
    random = np.random.default_rng(0)
    age = random.uniform(20, 60, 8000)
    rows = pd.DataFrame({"age": age, "price": random.normal(100, 5, 8000) + shift * (np.abs(age - 40) < 2)})
    spec = "protected age { kind: number }\ncomparison c {\ndesign: cross_section\noutcome: price\nby: age\n"
    assert (
        auditlang.run(OPENING + spec + "tolerance: 3\n}", data={"rows": rows})["c/price/verdict/age"].verdict == verdict
    )


@pytest.mark.parametrize(("mixed", "verdict"), [(18, "pass"), (4, "inconclusive")])
def test_no_pass_where_most_have_no_counterpart_in_their_fixed_effect(mixed, verdict):
    random = np.random.default_rng(0)
    team = random.integers(0, 20, 4000)
    sex = np.where(np.where(team < mixed, random.random(4000) < 0.5, team % 2), "F", "M")
    rows = pd.DataFrame({"team": team, "sex": sex, "pay": random.normal(100, 5, 4000)})
    spec = "protected sex\ncomparison c {\ndesign: cross_section\noutcome: pay\nby: sex\nfixed: team\ntolerance: 3\n}"
    assert auditlang.run(OPENING + spec, data={"rows": rows})["c/pay/verdict/sex"].verdict == verdict


def row_level(formula, rows, is_clustered):
    errors = {"cov_type": "cluster", "cov_kwds": {"groups": rows.site}} if is_clustered else {"cov_type": "HC1"}
    return smf.wls(formula, rows, weights=rows.w).fit(**errors)


@pytest.mark.parametrize(("is_weighted", "is_clustered"), [(True, False), (False, True), (True, True)])
def test_a_stratum_has_the_error_of_a_regression_on_its_own_rows(is_weighted, is_clustered):
    random = np.random.default_rng(1)
    site = random.integers(0, 120, 9000)
    rows = pd.DataFrame({"site": site, "first": site % 2, "stratum": random.integers(0, 3, 9000)})
    rows["hit"] = 1 * (random.random(9000) < 0.4 + is_clustered * random.uniform(-0.3, 0.3, 120)[site])
    rows["w"] = random.lognormal(0, 0.7 * is_weighted, 9000)
    sides = [
        Side(
            *(column.to_numpy() for column in (side.stratum, side.hit == 1, side.w * 0 + 1, side.w, side.w**2)),
            [side.site.to_numpy()] * is_clustered,
        )
        for side in (rows[rows["first"] == 1], rows[rows["first"] == 0])
    ]
    strata, found = stratum_contrasts(*sides, False)
    fits = [row_level("hit ~ first", rows[rows.stratum == stratum], is_clustered) for stratum in strata]
    low, high = found.interval(0.025)
    assert found.estimate == pytest.approx([fit.params["first"] for fit in fits])
    assert found.se == pytest.approx([fit.bse["first"] for fit in fits], rel=0.03)
    assert (high - low) / 2 == pytest.approx([1.96 * fit.bse["first"] for fit in fits], rel=0.06)


@pytest.mark.parametrize("design", ["", "fixed: team", "cluster: site", "weight: w"])
def test_a_band_has_the_gap_and_error_of_a_regression_on_its_rows(design, monkeypatch):
    random = np.random.default_rng(2)
    site, age = random.integers(0, 200, 6000), random.integers(4, 13, 6000) * 5
    rows = pd.DataFrame({"site": site, "age": age, "band": 1 * (age == 40), "team": random.integers(0, 6, 6000)})
    rows["x"] = random.normal(age / 20 + rows.band, 1)
    rows["w"] = random.lognormal(0, 0.7 * (design == "weight: w"), 6000)
    shared = random.normal(0, 4 * (design == "cluster: site"), 200)[site]
    rows["price"] = random.normal(2 * rows.x + rows.team + rows.band * (9 + shared), 4 + 3 * rows.band)
    found = []

    def watched(*arguments):
        found.append((attribute_bands(*arguments)[0], arguments[-1]))
        return [found[-1][0]]

    monkeypatch.setattr(evidence, "attribute_bands", watched)
    of_population, of_model = (design, "") if design == "weight: w" else ("", design)
    spec = (
        OPENING.replace("{ from: rows }", f"{{\nfrom: rows\n{of_population}\n}}") + "protected age { kind: number }\n"
    )
    spec += (
        f"comparison c {{\ndesign: cross_section\noutcome: price\nby: age\ncontrols: x\n{of_model}\ntolerance: 5\n}}"
    )
    assert auditlang.run(spec, data={"rows": rows})["c/price/total/age"].verdict == "inconclusive"
    fit = row_level("price ~ band + x" + " + C(team)" * (design == "fixed: team"), rows, design == "cluster: site")
    parts, factor = found[0]
    at, (low, high) = np.argmax(parts.estimate), parts.interval(0.025)
    assert parts.names[at] == "for age from 40 to under 45 against everyone else"
    assert parts.estimate[at] * factor == pytest.approx(fit.params["band"])
    assert (high - low)[at] / 2 * factor == pytest.approx(stats.norm.isf(0.025) * fit.bse["band"], rel=0.06)


def verdict_of(spec, rows):
    return auditlang.run(OPENING + spec, data={"rows": rows}).answers[0].verdict


@pytest.mark.parametrize(
    ("slope", "at_the_top", "verdict"), [(0.85, 0, "pass"), (0, -4, "inconclusive"), (0.3, 3, "inconclusive")]
)
def test_a_straight_line_may_run_on_into_a_long_tail(slope, at_the_top, verdict):
    random = np.random.default_rng(0)
    income = random.lognormal(0, 1, 20_000)
    line = slope * income / np.ptp(np.quantile(income, [0.1, 0.9]))
    rows = pd.DataFrame({"income": income, "price": random.normal(line + at_the_top * (income > 14), 1)})
    spec = "protected income { kind: number }\ncomparison c {\ndesign: cross_section\noutcome: price\nby: income\n"
    assert verdict_of(spec + "tolerance: 1\n}", rows) == verdict


@pytest.mark.parametrize(("shift", "verdict"), [(0, "pass"), (12, "inconclusive")])
def test_a_flat_slope_does_not_pass_over_a_band_of_areas(shift, verdict):
    random = np.random.default_rng(0)
    share, tract = random.random(300), random.integers(0, 300, 6000)
    level = random.normal(100 + shift * (np.abs(share - 0.5) < 0.06), 2)
    rows = pd.DataFrame({"share": share[tract], "price": random.normal(level[tract], 5)})
    spec = "protected share { kind: area }\ncomparison c {\ndesign: cross_section\noutcome: price\nby: share\n"
    assert verdict_of(spec + "tolerance: 3\n}", rows) == verdict


@pytest.mark.parametrize("design", ["counterfactual\nchange: extra\nto: 0", "paired\npair: pair"])
@pytest.mark.parametrize(
    ("share", "size", "verdict"), [(1, 2, "pass"), (0.03, 60, "inconclusive"), (0.004, 300, "inconclusive")]
)
def test_a_few_large_changes_are_not_averaged_away(design, share, size, verdict):
    random, is_woman = np.random.default_rng(0), np.arange(20_000) % 2 == 1
    rows = pd.DataFrame({"pair": np.arange(20_000) // 2, "woman": is_woman, "base": random.normal(500, 5, 20_000)})
    rows["extra"] = size * is_woman * (random.random(20_000) < share)
    spec = (
        f"outcome price = base + extra\ncomparison c {{\ndesign: {design}\noutcome: price\nby: woman\ntolerance: 3\n}}"
    )
    assert verdict_of(spec, rows) == verdict


def test_a_level_is_named_as_the_rows_write_it():
    random = np.random.default_rng(0)
    rows = pd.DataFrame({"team": random.choice(["R&D", "New York"], 2000), "woman": random.random(2000) < 0.5})
    rows["pay"] = random.normal(100 + rows.woman * np.where(rows.team == "R&D", 10, -10), 5)
    spec = "comparison c {\ndesign: cross_section\noutcome: pay\nby: woman\ncontrols: team\ntolerance: 3\n}"
    text = auditlang.run(OPENING + spec, data={"rows": rows}).answers[0].summary
    assert "team “R&D”" in text or "team “New York”" in text
