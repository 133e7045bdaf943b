import numpy as np
import pandas as pd
import pytest

import auditlang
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
