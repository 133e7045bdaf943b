"""A small side that has drawn none of the heavy rows, or none of a rare amount."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import auditlang
from auditlang.stats.heavy_rows import most_size, sums_by_result
from tests.validation.broken_rarities import EFFECT, RATES, cases_and_controls, claims


def audited(body, rows, population=""):
    spec = f'audit "Rare"\ndata rows = "rows"\npopulation {{\nfrom: rows\n{population}\n}}\n{body}'
    return auditlang.run(spec, data={"rows": rows})


def oversampled(unflagged=0):
    rows = cases_and_controls(np.random.default_rng(1)).query("g != 'C'")
    y = np.repeat([1, 0], [26, unflagged])
    small = pd.DataFrame({"g": "C", "y": y, "site": np.resize(["P", "Q"], len(y)), "w": np.where(y, 1, 100)})
    rows = pd.concat([rows, small], ignore_index=True)
    return rows.assign(b=rows.g == "C", office=rows.index % 200)


COMPARISON = (
    "protected g\noutcome v = y == 1\ncomparison c {\ndesign: cross_section\noutcome: v\nby: g\ntolerance: 5%\n}"
)


@pytest.mark.parametrize("population", ["weight: w", "weight: w\ncluster: office"])
@pytest.mark.parametrize(
    "body",
    [
        RATES % "",
        RATES % "strata: site",
        RATES % "search: g, site",
        COMPARISON,
        (EFFECT % "5%").replace("outcome y", "outcome v = y == 1").replace("outcome: y", "outcome: v"),
    ],
    ids=["rates", "strata", "search", "regression", "experiment"],
)
def test_a_group_with_only_light_rows_does_not_fail(body, population):
    verdicts = [answer.verdict for answer in audited(body, oversampled(), population).answers]
    assert verdicts[0] == "inconclusive"
    assert "fail" not in verdicts


def test_a_group_that_is_oversampled_as_a_whole_keeps_its_size():
    group, hit = np.array([0, 0, 1]), np.array([True, False, False])
    people, weight = np.array([300.0, 700, 200]), np.array([50, 50, 1])
    assert np.isinf(most_size(sums_by_result(group, 2, hit, people, people * weight, people * weight**2))).all()


@pytest.mark.parametrize("amount", [0, 5])
def test_an_arm_with_none_of_a_rare_amount_could_have_had_two(amount):
    rows = claims(0.01, 0)(np.random.default_rng(2))
    rows.loc[0, "y"] = amount
    effect = audited(EFFECT % 0.5, rows)["e/y/effect/b=true"]
    assert effect.high > 2 * 100 / 60 - 1


def test_an_ordinary_amount_keeps_welchs_interval():
    rows = pd.DataFrame({"b": np.arange(1020) < 20, "y": np.random.default_rng(3).gamma(3, 1, 1020)})
    rows.loc[rows.b, "y"] /= 3
    effect = audited(EFFECT % 0.5, rows)["e/y/effect/b=true"]
    welch = stats.ttest_ind(rows.y[rows.b], rows.y[~rows.b], equal_var=False).confidence_interval()
    assert (effect.low, effect.high) == pytest.approx(welch)
