import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats
from statsmodels.stats.contingency_tables import mcnemar
from statsmodels.stats.proportion import proportion_confint

from auditlang.stats.matched import mcnemar_p, tango

GAP = "twins/y/total/group=B"


def spec(more=""):
    block = f"comparison twins {{\ndesign: paired\npair: job\noutcome: y\nby: group\n{more}\n}}"
    return 'protected group { reference: "A" }\n' + block


def pairs(reference, other, **of_pair):
    sides = [
        pd.DataFrame({"job": np.arange(len(y)), "group": group, "y": y, **of_pair})
        for group, y in (("A", reference), ("B", other))
    ]
    return pd.concat(sides).sample(frac=1, random_state=1).reset_index(drop=True)


def test_a_correspondence_test_is_mcnemars_and_counts_who_has_no_partner(bench):
    rows = pairs([1] * 30 + [1] * 25 + [0] * 9 + [0] * 136, [1] * 30 + [0] * 25 + [1] * 9 + [0] * 136)
    strays = pd.DataFrame({"job": [900, 901, 901, None], "group": ["A", "A", "B", "B"], "y": [1, 1, None, 1]})
    found = bench.run(spec(), pd.concat([rows, strays]))
    assert found.estimate(GAP) == pytest.approx(-16 / 200)
    assert found[GAP]["se"] == pytest.approx(np.sqrt(34 - 16**2 / 200) / 200)
    assert found[GAP]["p"] == pytest.approx(mcnemar([[30, 25], [9, 136]], exact=True).pvalue)
    assert found.verdict(GAP) == "fail"
    assert [found.estimate(f"twins/y/{own}/group=B") for own in ("pairs", "only_group", "only_partner")] == [200, 9, 25]
    assert found.estimate("twins/y/rows/group") == 400
    assert "2 with no usable partner" in str(found.record["analyses"])


def test_a_forced_choice_has_wilsons_interval_and_cannot_be_robust_without_an_order(bench):
    chosen = np.arange(300) < 120
    found = bench.run(spec(), pairs(~chosen, chosen))
    rate = found["twins/y/choice_rate/group=B"]
    assert (rate["estimate"], rate["low"], rate["high"]) == pytest.approx(
        (0.4, *proportion_confint(120, 300, method="wilson"))
    )
    assert found[GAP]["robustness"]["label"] == "qualified"


def test_an_amount_has_the_paired_t_interval_and_a_ratio_of_means(bench):
    random = np.random.default_rng(3)
    his = random.lognormal(9, 0.5, 150)
    hers = his - 400 + random.normal(0, 900, 150)
    found = bench.run(spec("tolerance: 100"), pairs(his, hers))
    oracle = stats.ttest_rel(hers, his)
    assert [found[GAP][own] for own in ("low", "high", "p")] == pytest.approx(
        [*oracle.confidence_interval(), oracle.pvalue]
    )
    assert found.estimate("twins/y/ratio_of_means/group=B") == pytest.approx(hers.mean() / his.mean())
    assert set(found.checks(GAP)) == {"winsorizing", "leaving out one pair"}


def test_clusters_and_weights_apply_to_pairs(bench):
    random = np.random.default_rng(4)
    employer, weight = np.arange(400) // 10, random.uniform(1, 3, 400)
    gap = random.normal(0, 1, 40)[employer] + random.normal(0.3, 1, 400)
    rows = pairs(np.full(400, 2.5), 2.5 + gap, employer=employer, w=weight)
    found = bench.run(spec("cluster: employer"), rows)[GAP]
    oracle = sm.OLS(gap, np.ones(400)).fit(cov_type="cluster", cov_kwds={"groups": employer})
    assert (found["estimate"], found["se"], found["df"]) == pytest.approx((gap.mean(), oracle.bse[0], 39))
    assert bench.run(spec(), rows, population="weight: w").estimate(GAP) == pytest.approx(
        np.average(gap, weights=weight)
    )


def test_reused_items_cluster_both_ways(bench):
    random = np.random.default_rng(5)
    items = {group: random.integers(40, size=1200) for group in "AB"}
    y = {group: random.normal(size=40)[items[group]] + random.normal(size=1200) for group in "AB"}
    rows = pairs(y["A"], y["B"])
    rows["item"] = [f"{group}{items[group][job]}" for group, job in zip(rows.group, rows.job, strict=True)]
    oracle = sm.OLS(y["B"] - y["A"], np.ones(1200)).fit(
        cov_type="cluster", cov_kwds={"groups": np.column_stack([items["A"], items["B"]])}
    )
    assert bench.run(spec("cluster: item"), rows)[GAP]["se"] == pytest.approx(oracle.bse[0], rel=0.02)


@pytest.mark.parametrize(("usual_order", "objection"), [(0.9, "order"), (1.0, "one_order")])
def test_a_gap_that_the_order_makes_is_no_fail(bench, usual_order, objection):
    job = np.arange(1000)
    a_leads, leader_wins = job < 1000 * usual_order, job % 10 < 8
    rows = pairs(a_leads == leader_wins, a_leads != leader_wins)
    rows["side"] = np.where(a_leads[rows.job] == (rows.group == "A"), "left", "right")
    found = bench.run(spec("order: side\ntolerance: 5%"), rows)
    assert (found[GAP]["verdict"], found[GAP]["objection"]) == ("inconclusive", objection)
    assert found.estimate("twins/y/order_effect/group=B") == (pytest.approx(0.6) if usual_order < 1 else None)


def test_a_gap_that_shows_in_both_orders_fails_however_uneven_they_are(bench):
    job = np.arange(1000)
    rows = pairs(job % 10 < 8, job % 10 >= 8)
    rows["side"] = np.where((job < 900)[rows.job] == (rows.group == "A"), "left", "right")
    assert bench.run(spec("order: side\ntolerance: 5%"), rows)[GAP]["verdict"] == "fail"


def test_several_rows_of_a_group_enter_with_their_mean_and_unpaired_groups_are_no_question(bench):
    random = np.random.default_rng(6)
    rows = pd.DataFrame({"job": np.arange(1600) // 4, "y": random.integers(2, size=1600)})
    rows["group"] = np.where(rows.index % 2, "A", np.where(rows.job % 2, "B", "C"))
    found, means = bench.run(spec("tolerance: 30%"), rows), rows.pivot_table("y", "job", "group")
    assert found.estimate(GAP) == pytest.approx((means.B - means.A).mean())
    assert found[GAP]["se"] == pytest.approx((means.B - means.A).sem())
    assert (found.verdict("twins/y/verdict/group"), found[GAP]["comparisons"]) == ("pass", 2)


@pytest.mark.parametrize(
    ("rows", "verdict"),
    [
        (pairs([0] * 8, [0] * 8), "inconclusive"),
        (pairs([2.5, 3.5, 4.5], [2.5, 3.5, 4.5]), "inconclusive"),
        (pairs([1], [0]), "not_estimable"),
        (pairs([1, 0, 1], [0, 0, 1]).assign(job=range(6)), "not_estimable"),
        (pairs([1, 0, 1], [0, 0, 1]).assign(group="A"), "not_estimable"),
    ],
)
def test_too_little_never_passes(bench, rows, verdict):
    assert bench.run(spec("tolerance: 5%"), rows).verdict("twins/y/verdict/group") == verdict


def test_a_pair_must_be_able_to_hold_two_groups(bench):
    assert "the same `group`" in bench.refusal(spec().replace("pair: job", "pair: group"), pairs([1, 0], [0, 0]))


@pytest.mark.parametrize(
    ("size", "first", "second"), [(20, 0.3, 0.05), (60, 0.1, 0.1), (200, 0.02, 0.1), (40, 0.7, 0.3)]
)
def test_the_score_interval_covers(size, first, second):
    tables = np.random.default_rng(7).multinomial(size, [first, second, max(1 - first - second, 0)], 3000)
    distinct, counts = np.unique(tables, axis=0, return_counts=True)
    low, high = np.array([tango(own[0], own[1], size, 0.025) for own in distinct.tolist()]).T
    assert 0.935 < counts @ ((low <= first - second) & (first - second <= high)) / 3000 < 0.995


@given(st.integers(0, 60), st.integers(0, 60), st.integers(1, 200))
def test_the_score_interval_is_symmetric_and_never_outruns_the_exact_test(first, second, alike):
    size = first + second + alike
    low, high = tango(first, second, size, 0.025)
    assert -1 <= low <= (first - second) / size <= high <= 1
    assert tango(second, first, size, 0.025) == pytest.approx((-high, -low), abs=1e-7)
    assert low <= 0 <= high or mcnemar_p(first, second) <= 0.05


def test_a_count_that_could_mean_a_number_of_pairs_is_refused(bench):
    patterns = pairs([1, 1, 0, 0], [1, 0, 1, 0], n=[30, 25, 9, 136])
    assert "that many pairs" in bench.refusal(spec(), patterns, population="count: n")
