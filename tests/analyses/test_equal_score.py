from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf
from scipy import stats

from auditlang.stats.influence import Sample
from auditlang.stats.moments import Moments
from auditlang.stats.same_score import SameScore

GAP = "care/tool/need_gap/need/group=B"


def spec(policy="{\nscore: risk\nbudget: 13%\neffect: benefit\n}", more=""):
    block = f"comparison care {{\ndesign: equal_score\npolicies: tool\noutcome: need\nby: group\n{more}\n}}"
    return f'protected group {{ reference: "A" }}\npolicy tool {policy}\n{block}'


def patients(size=3000, gap=0.5, seed=1):
    random = np.random.default_rng(seed)
    group = random.choice(list("ABC"), size, p=[0.6, 0.3, 0.1])
    risk = random.lognormal(0.5 * (group == "B"), 1)
    need = 2 * risk + gap * (group == "B") + random.normal(size=size) * (1 + (group == "B"))
    return pd.DataFrame({"group": group, "risk": risk, "need": need, "w": random.uniform(1, 3, size)})


def top(values, places):
    first, last = (stats.rankdata(-values, method) for method in ("min", "max"))
    return np.clip((places - first + 1) / (last - first + 1), 0, 1)


def test_with_few_scores_the_gap_is_least_squares_and_ties_share_the_last_places(bench):
    rows = patients().assign(risk=lambda own: np.minimum(own.risk.round(), 6), need=lambda own: own.need.round())
    found, oracle = bench.run(spec(), rows), smf.ols("need ~ group + C(risk)", rows).fit(cov_type="HC2")
    assert (found.estimate(GAP), found[GAP]["se"]) == pytest.approx(
        (oracle.params["group[T.B]"], oracle.bse["group[T.B]"])
    )
    now, then = top(rows.risk, 390), top(rows.need, 390)
    assert 0 < now[now < 1].max() < 1
    assert found.estimate("care/tool/share_of_selected/group=B") == pytest.approx(now[rows.group == "B"].sum() / 390)
    assert found.estimate("care/tool/share_by_outcome/need/group=B") == pytest.approx(
        then[rows.group == "B"].sum() / 390
    )
    assert found.estimate("care/tool/turnover/need/group") == pytest.approx(1 - now @ then / 390)
    weighted = smf.wls("need ~ group + C(risk)", rows, weights=rows.w).fit(cov_type="HC2")
    found = bench.run(spec(), rows, population="weight: w")[GAP]
    assert (found["estimate"], found["se"]) == pytest.approx(
        (weighted.params["group[T.B]"], weighted.bse["group[T.B]"]), rel=1e-3
    )


def test_clusters_widen_the_error_as_least_squares_does(bench):
    rows = patients().assign(risk=lambda own: np.minimum(own.risk.round(), 6), clinic=np.arange(3000) % 100)
    rows["need"] += 3 * np.random.default_rng(2).normal(size=100)[rows.clinic] * (rows.group == "B")
    oracle = smf.ols("need ~ group + C(risk)", rows).fit(cov_type="cluster", cov_kwds={"groups": rows.clinic})
    assert bench.run(spec(more="cluster: clinic"), rows)[GAP]["se"] == pytest.approx(oracle.bse["group[T.B]"], rel=0.02)


def test_a_skewed_score_that_is_right_for_everyone_shows_no_gap(bench):
    rows = patients(20_000).assign(need=lambda own: 50 * own.risk + np.random.default_rng(3).normal(size=20_000))
    found = bench.run(spec(more="tolerance: 0.1"), rows)
    assert found.verdict(GAP) == "pass"
    assert {"half the bins", "double the bins"} < set(found.checks(GAP))
    assert found.estimate("care/tool/share_of_selected/group=B") == pytest.approx(
        (rows.nlargest(2600, "risk").group == "B").mean()
    )


def test_gaps_that_cancel_along_the_score_do_not_pass(bench):
    rows = patients(20_000, gap=0).assign(risk=np.arange(20_000) / 20_000)
    rows["need"] = rows.risk + rows.w / 3 + (rows.group == "B") * np.sign(rows.risk - 0.5)
    found = bench.run(spec(more="tolerance: 0.2"), rows)
    assert abs(found.estimate(GAP)) < 0.1
    assert found.verdict(GAP) == "inconclusive"
    assert found.estimate("care/tool/top_tenth_need_gap/need/group=B") == pytest.approx(1, abs=0.05)


def test_an_outcome_that_falls_with_the_score_is_ranked_from_its_low_end(bench):
    rows = patients().assign(need=lambda own: -own.need)
    found = bench.run(spec(), rows)
    assert found.estimate("care/tool/share_by_outcome/need/group=B") == pytest.approx(
        (rows.nsmallest(390, "need").group == "B").mean()
    )
    assert "in group B too low" in found[GAP]["interpretation"]


def test_a_logged_decision_is_compared_at_the_same_score_too(bench):
    rows = patients(gap=0).assign(tool=lambda own: own.risk * own.w > np.where(own.group == "B", 8, 3))
    found = bench.run(spec("{\nscore: risk\neffect: benefit\n}"), rows)
    assert found["care/tool/selection_gap/group=B"]["high"] < -0.2
    assert found.estimate("care/tool/share_of_selected/group=B") == pytest.approx((rows[rows.tool].group == "B").mean())


@pytest.mark.parametrize(
    ("rows", "verdict"),
    [
        (patients(600).assign(risk=lambda own: own.group.map({"A": 1, "B": 2, "C": 1})), "not_estimable"),
        (patients(600).assign(need=2.5), "inconclusive"),
        (patients(600).assign(group=["B", *["A"] * 599]), "inconclusive"),
        (patients(600).assign(need=lambda own: own.need.where(own.group != "B")), "not_estimable"),
    ],
)
def test_what_cannot_be_compared_never_passes(bench, rows, verdict):
    assert bench.run(spec("{\nscore: risk\neffect: harm\n}", "tolerance: 99"), rows).verdict(GAP) == verdict


def test_groups_that_meet_in_one_bin_do_not_pass(bench):
    rows = patients(2000, gap=0).assign(risk=np.arange(2000), group=["B"] * 524 + ["A"] * 1476)
    rows.loc[[515, 530], "group"] = ["A", "B"]
    found = bench.run(spec(more="tolerance: 99"), rows)[GAP]
    assert found["verdict"] == "inconclusive"
    assert "nobody of the other" in found["interpretation"]


def test_noise_in_other_bins_does_not_make_a_constant_gap_certain(bench):
    rows = patients(600).assign(risk=np.arange(600), group=["B"] * 3 + ["A"] * 597)
    rows["need"] = np.where(rows.risk < 100, 0.1 + 2.3 * (rows.group == "A"), rows.need)
    found = bench.run(spec(), rows)[GAP]
    assert (found["verdict"], found["se"]) == ("inconclusive", None)


def test_a_policy_without_a_score_is_refused(bench):
    assert "has no `score`" in bench.refusal(spec("= risk > 2 { effect: benefit }"), patients(50))


def test_the_gaps_interval_covers_when_the_groups_scores_differ():
    covered = 0
    for seed in range(250):
        rows = patients(500, seed=seed)
        group, bins = pd.factorize(rows.group, sort=True)[0], pd.qcut(rows.risk, 10, labels=False).to_numpy()
        moments = Moments(np.ones(500), rows[["need", "risk"]].to_numpy(), np.zeros((500, 3)))
        fit = SameScore(Sample(moments, replace(moments), np.ones(500), [], False), group, 3, bins, group >= 0)
        gap = fit.gap(1, 0)
        covered += abs(gap.influence.estimate - 0.5) < stats.t.ppf(0.975, gap.df) * gap.variance**0.5
    assert 0.92 < covered / 250 < 0.98


def test_a_shares_error_allows_for_the_cutoff(bench):
    def drawn(seed):
        random = np.random.default_rng(seed)
        member = random.random(4000) < 0.1
        return member, random.normal(3 * member)

    shares = [member[np.argsort(-risk)[:520]].mean() for member, risk in map(drawn, range(600))]
    member, risk = drawn(0)
    rows = pd.DataFrame({"group": np.where(member, "B", "A"), "risk": risk, "need": risk.round()})
    assert bench.run(spec(), rows)["care/tool/share_of_selected/group=B"]["se"] == pytest.approx(
        np.std(shares), rel=0.12
    )


def test_a_group_with_no_scores_has_no_share_and_not_one_of_zero(bench):
    rows = patients(600).assign(risk=lambda own: own.risk.where(own.group != "B"))
    assert bench.run(spec(), rows).estimate("care/tool/share_of_selected/group=B") is None
