"""Powers of a large number, against the same model in the centered number."""

import json

import pytest
import statsmodels.formula.api as smf

from tests.analyses.test_comparison import B, X, oracle, pair, people, spec
from tests.analyses.test_interactions import along_x, marginal_effect

CUBIC = "y ~ group + t + I(t**2) + I(t**3)"
POWERS = "controls: year, year ^ 2, year ^ 3"


def careers(offset=2018, step=1):
    rows = people()
    rows["t"] = rows.month + 3 * (rows.group == "B") - 5
    return rows.assign(year=offset + rows.t * step, y=rows.y + rows.t**3 / 10)


@pytest.mark.parametrize(("offset", "step"), [(2018, 1), (20240115, 3000), (1.7e9, 86400 * 7), (19000, 7)])
def test_a_cubic_is_held_equal_whatever_its_offset(bench, offset, step):
    rows = careers(offset, step)
    found = bench.run(spec(POWERS), rows)
    assert pair(found[B]) == pytest.approx(oracle(smf.ols(CUBIC, rows).fit(cov_type="HC2")).expected, rel=1e-4)
    assert "Collinear with" not in json.dumps(found.record)


def test_powers_may_be_columns_in_any_order(bench):
    rows = careers().assign(square=lambda frame: frame.year**2, cube=lambda frame: frame.year**3)
    found = bench.run(spec("controls: cube, role, year, square, year ^ 4"), rows)
    assert found.estimate(B) == pytest.approx(
        smf.ols(CUBIC + " + I(t**4) + role", rows).fit().params["group[T.B]"], rel=1e-3
    )


def test_other_sets_of_controls_hold_the_powers_as_written(bench):
    rows = careers()
    found = bench.run(spec(POWERS), rows)
    # With the square, the cube spans what t^3 + 1.5 * 2018 * t^2 does.
    for held, formula in {
        "year ^ 3": "I((year / 2018) ** 3)",
        "year ^ 2, year ^ 3": "I(t**2 / 4036 + t) + I(t**3 / 3027 + t**2)",
    }.items():
        expected = smf.ols(f"y ~ group + {formula}", rows).fit().params["group[T.B]"]
        assert found.estimate(f"c/y/holding/group=B/{held}") == pytest.approx(expected, rel=1e-6)


@pytest.mark.parametrize("in_engine", [False, True])
def test_within_units(bench, monkeypatch, in_engine):
    if in_engine:
        monkeypatch.setattr("auditlang.estimators.regression.profile.MOST_ROWS_IN_CELLS", 0)
        monkeypatch.setattr("auditlang.estimators.regression.profile.MOST_UNITS_IN_CELLS", 0)
    rows = careers()
    found = bench.run(spec(POWERS, "fixed: site, role", "errors: hc1").replace("cross_section", "within"), rows)[B]
    expected = smf.ols(CUBIC + " + C(site) + role", rows).fit(cov_type="HC1")
    assert pair(found) == pytest.approx(oracle(expected).expected, rel=1e-4)


def test_a_logit(bench):
    rows = careers()
    found = bench.run(spec(POWERS, "model: logistic", outcome="yes"), rows)
    expected = smf.logit(CUBIC.replace("y ~", "yes ~"), rows).fit(disp=0).params["group[T.B]"]
    assert found.estimate("c/yes/log_odds/group=B") == pytest.approx(expected, rel=1e-5)


def test_the_year_may_be_the_attribute(bench):
    rows = careers().assign(x=lambda frame: frame.year)
    found = bench.run(spec("controls: x ^ 2, x ^ 3", by="x"), rows)[X]
    assert pair(found) == marginal_effect("x + I(x**2) + I(x**3)", rows.assign(x=rows.t), along_x)


def test_a_groups_own_curve_in_the_year(bench):
    rows = careers().assign(b=lambda frame: (frame.group == "B") * 1)
    found = bench.run(spec("controls: year, year ^ 2, b * year, b * year ^ 2"), rows)[B]
    formula = "group + t + I(t**2) + I((group == 'B') * t) + I((group == 'B') * t**2)"
    assert pair(found) == marginal_effect(formula, rows)


def test_a_power_that_the_others_span_is_dropped(bench):
    rows = careers().assign(t=lambda frame: frame.t % 3, year=lambda frame: 2018 + frame.t)
    found = bench.run(spec(POWERS), rows)
    assert pair(found[B]) == oracle(smf.ols("y ~ group + C(t)", rows).fit(cov_type="HC2"))
    assert "in whole or in part: year ^ 3." in json.dumps(found.record)


@pytest.mark.parametrize("offset", [1e6, 1e9, 1e12])
def test_a_power_whose_digits_are_lost_is_refused(bench, offset):
    assert "subtract a typical value" in bench.refusal(spec(POWERS), careers(offset))


def test_a_control_that_fixed_effects_nearly_span_is_not_said_to_be_held_equal(bench):
    rows = people().assign(serial=lambda frame: frame.site * 1e5 + frame.month)
    assert "varies too little within" in bench.refusal(spec("controls: serial", "fixed: site"), rows)
