"""Ways in which a test's data could make a rule look better, or fairer, than it is."""

import numpy as np
import pandas as pd
import pytest

from tests.coupons import printed_rules

HEAD = """
protected sex
treatment t {
  control: 0
  assignment: randomized
  share: 50%
}
outcome y { better: higher }
policy written = x > 0 { effect: benefit }
policy best {
  learn: y
  treatment: t
  effect: benefit
  inputs: x
  BUDGET
}
"""


def spec(policy, *lines, budget=""):
    block = f"design: policies\ntreatment: t\noutcome: y\npolicies: {policy}\n" + "\n".join(lines)
    return HEAD.replace("BUDGET", budget) + f"comparison c {{\n{block}\n}}"


def a_test(size=4000):
    random = np.random.default_rng(1)
    rows = pd.DataFrame(
        {"x": random.normal(size=size), "t": random.integers(0, 2, size), "sex": random.choice(["F", "M"], size)}
    )
    return rows.assign(y=random.normal(size=size) + 2 * rows.t * (rows.x > 0))


def test_outcomes_lost_from_one_arm_remove_causal_wording(bench):
    rows = a_test()
    rows.loc[(rows.t == 1) & (rows.y < 0), "y"] = np.nan
    gain = bench.run(spec("written"), rows)["c/written/gain/y"]
    assert gain["robustness"]["label"] == "fragile"
    assert "would raise" not in gain["statement"]


def test_many_outcomes_lost_from_both_arms_qualify_a_gain(bench):
    rows = a_test()
    rows.loc[:999, "y"] = np.nan
    assert bench.run(spec("written"), rows)["c/written/gain/y"]["robustness"]["label"] == "qualified"


def test_a_budget_counts_those_who_have_no_outcome(bench):
    rows = a_test()
    rows.loc[(rows.x > 0) & (rows.index % 2 == 0), "y"] = np.nan
    assert bench.run(spec("best", budget="budget: 25%"), rows).estimate("c/best/selection_rate") <= 0.25


def test_an_input_that_is_mostly_zero_can_be_learned(bench):
    rows = a_test()
    rows["x"] = np.where(rows.x > 1.6, rows.x**6, 0)
    rows["y"] += 20 * rows.t * (rows.x > 0) - 3 * rows.t
    results = bench.run(spec("best"), rows)
    assert results.estimate("c/best/selection_rate") == pytest.approx((rows.x > 0).mean()), printed_rules(
        results.record
    )


def test_an_input_that_only_the_deployed_rows_lack_drops_none_of_them(bench):
    rows = a_test().assign(y=lambda rows: rows.y - rows.t)
    populations = "population tested { from: rows }\npopulation later { from: others }\n"
    results = bench.run(
        populations + spec("best", "deploy: later"), rows, others=rows.assign(x=rows.x.where(rows.t == 1))
    )
    assert results.estimate("c/best/selection_rate") == pytest.approx(0.25, abs=0.03)


def test_a_second_name_for_the_training_file_is_refused(bench):
    populations = 'data again = "rows.csv"\npopulation tested { from: rows }\npopulation other { from: again }\n'
    assert "name the same file" in bench.refusal(populations + spec("best", "population: other"), a_test())


def test_one_row_of_a_rare_group_does_not_fail_the_balance_check(bench):
    rows = a_test().assign(t=lambda rows: (rows.index % 30 == 0).astype(int))
    rows.loc[0, "sex"] = "X"
    assert bench.run(spec("written", "by: sex"), rows)["c/design/balance"]["p"] > 0.01
