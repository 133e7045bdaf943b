import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf

import auditlang
from tests.validation.plans import IN_PAIRS, amounts, clustered_amounts, comparison, criteria, paired_answers


def planned(body, rows, population="", **options):
    spec = f'audit "Pilot"\ndata rows = "rows"\npopulation {{\nfrom: rows\n{population}\n}}\n{body}'
    return auditlang.plan(spec, {"rows": rows}, **options)


def applicants():
    random = np.random.default_rng(1)
    group = np.repeat(["A", "B"], [900, 100])
    rows = pd.DataFrame({"g": group, "y": np.arange(1000) % 10 < 3, "good": random.random(1000) < 0.5})
    return rows.astype({"y": int, "good": int}).assign(x=random.normal(size=1000), site=np.arange(1000) % 25)


def test_a_pilot_gives_what_its_figures_would():
    assumed = auditlang.plan(rate="30%", shares="90%,10%", tolerance="ratio >= 80%", gap="60%")
    found = planned(criteria("ratio >= 80%"), applicants(), gap="60%")
    assert (found.people_to_pass, found.people_to_fail) == (assumed.people_to_pass, assumed.people_to_fail)


def test_uneven_weights_cost_people():
    rows = applicants().assign(w=np.where(np.arange(1000) // 10 % 2, 3, 1))
    plain, weighted = (planned(comparison(0.1, value="x"), rows, more).people_to_pass for more in ("", "weight: w"))
    spread = np.cov(rows.x, aweights=rows.w) / rows.x.var()
    assert weighted / plain == pytest.approx(1.25 * spread, rel=0.04)


ERROR_RATES = """protected g
outcome repaid = good == 1
policy chosen = y == 1 { effect: benefit }
criteria q {
  policy: chosen
  outcome: repaid
  by: g
  independence: ratio >= 80%, gap <= 10%
  separation: gap <= 10%
  sufficiency: gap <= 10%
}"""


@pytest.mark.parametrize(
    ("body", "population"),
    [(ERROR_RATES, ""), (comparison(0.2, value="x"), ""), (comparison(0.2, value="x + y"), "cluster: site")],
)
def test_a_plan_is_the_same_whichever_group_has_the_good_outcomes(body, population):
    fair = applicants()
    order = fair.sort_values(["site", "y", "x"]).index  # within each site, the smaller group gets the highest
    unfair = fair.copy()
    unfair.loc[order, "g"] = fair.sort_values(["site", "g"]).g.to_numpy()
    assert unfair.groupby("g").y.mean().diff().iloc[1] > 0.15
    first, second = (planned(body, rows, population, gap="gap 30%") for rows in (fair, unfair))
    assert first.people_to_pass
    assert (first.to_dict(), str(first)) == (second.to_dict(), str(second))


def test_a_plan_is_the_same_whichever_member_of_a_pair_won():
    rows = paired_answers(0.3, 0)(np.random.default_rng(2), 400, False)
    one_sided = rows.assign(
        y=np.where(rows.g == "A", *(rows.groupby("job").y.transform(end) for end in ("max", "min")))
    )
    first, second = (planned(comparison("10%", IN_PAIRS, "y == 1"), each) for each in (rows, one_sided))
    assert first.to_dict() == second.to_dict()
    differing = float((rows.groupby("job").y.sum() == 1).mean())
    assert first.to_dict()["pairs_to_pass"] == auditlang.plan(discordant=differing, tolerance=0.1).people_to_pass / 2


@pytest.mark.parametrize("control", ["x", "band"])
def test_a_control_counts_as_it_does_in_a_regression(control):
    rows = amounts([0.7, 0.3], 0, lean=1)(np.random.default_rng(3), 3000, False)
    rows["band"] = np.where(rows.x > 0, "high", "low")
    rows["y"] -= smf.ols(f"y ~ g + {control}", rows).fit().params["g[T.B]"] * (rows.g == "B")
    se = smf.ols(f"y ~ g + {control}", rows).fit().bse["g[T.B]"]
    plan = planned(comparison(0.1, f"design: cross_section\ncontrols: {control}"), rows)
    assert plan.people_to_pass == pytest.approx(3000 * (se * (1.96 + 1.2816) / 0.1) ** 2, rel=0.03)


def test_clusters_count_as_they_do_in_a_regression():
    rows = clustered_amounts(20, 0.2, 0)(np.random.default_rng(4), 4000, False)
    se = smf.ols("y ~ g", rows).fit(cov_type="cluster", cov_kwds={"groups": rows.site}).bse["g[T.B]"]
    plan = planned(comparison(0.1), rows, "cluster: site").to_dict()
    assert plan["clusters_to_pass"] == pytest.approx(200 * (se * (1.96 + 1.2816) / 0.1) ** 2, rel=0.04)


@pytest.mark.parametrize(
    ("body", "population", "reason"),
    [
        (comparison(0.2, "design: within\nfixed: site", "x"), "", "plans cover"),
        (comparison(0.2, value="x").replace("tolerance: 0.2", ""), "", "no tolerance"),
        (comparison(0.2, "design: cross_section\neach: good", "x"), "", "every segment"),
        (comparison(0.2, value="x"), "complete: true", "no more cases"),
        (comparison(0.2, value="x"), "cluster: site\nkeep: site < 3", "fewer than 5 clusters"),
        (comparison(0.2, value="x"), "keep: x > 2.5", "fewer than 20"),
        (comparison(0.2, value="x"), "keep: x > 200", "fewer than 20"),
        (comparison(0.2, value="x"), 'keep: g == "A"', "2 to 20 groups"),
        (criteria("gap <= 5%"), "keep: y == 0", "does not vary"),
    ],
)
def test_what_cannot_be_planned_says_why(body, population, reason):
    plan = planned(body, applicants(), population)
    assert plan.people_to_pass is None
    assert reason in plan.to_dict()["not_planned"][0]["reason"]
    assert reason in str(plan)


@pytest.mark.parametrize(
    ("options", "message"), [({"rate": "30%"}, "comes from the spec"), ({"gap": "90%"}, "within the tolerance")]
)
def test_options_that_do_not_suit_a_spec_are_refused(options, message):
    with pytest.raises(auditlang.AuditError, match=message):
        planned(criteria("ratio >= 80%"), applicants(), **options)


def test_a_plan_says_that_it_does_not_size_a_search():
    plan = planned(criteria("ratio >= 80%\nsearch: g, x"), applicants(), "").to_dict()
    assert plan["people_to_pass"] > 0
    assert "subgroup" in plan["not_planned"][0]["reason"]


def test_clusters_never_lower_the_pairs_needed_when_few_differ():
    options = {"discordant": "1%", "tolerance": "5%"}
    clustered = auditlang.plan(**options, cluster_size=10, correlation=0.05)
    assert clustered.people_to_pass >= auditlang.plan(**options).people_to_pass


@pytest.mark.parametrize(
    "body", [criteria("ratio >= 80%"), criteria("gap <= 5%"), comparison(0.2, value="x + y")], ids=range(3)
)
@pytest.mark.parametrize(("every", "is_planned"), [(7, False), (199, True)])
def test_blanks_that_would_bar_a_pass_get_no_size(body, every, is_planned):
    rows = applicants()
    plan = planned(body, rows.assign(y=rows.y.where(rows.index % every > 0)))
    assert bool(plan.people_to_pass) == is_planned
    assert ("blank results" in str(plan)) != is_planned


def test_groups_that_barely_overlap_get_no_size():
    rows = applicants()
    rows["apart"] = rows.x + 3.6 * (rows.g == "B")
    plan = planned(comparison(0.3, "design: cross_section\ncontrols: apart", "x + y"), rows)
    assert "barely overlap" in plan.not_planned.popitem()[1]


def test_a_plan_takes_the_rate_of_the_strata_in_which_groups_meet():
    random = np.random.default_rng(5)
    is_mixed = np.arange(4000) < 3000
    group = np.where(is_mixed & (random.random(4000) < 0.5), "B", "A")
    rows = pd.DataFrame({"g": group, "team": np.where(is_mixed, "P", "Q")})
    rows["y"] = (random.random(4000) < np.where(is_mixed, 0.08, 0.6)) * 1
    whole = planned(criteria("ratio >= 80%\nstrata: team"), rows)
    mixed = planned(criteria("ratio >= 80%"), rows[is_mixed])
    assert whole.people_to_pass == pytest.approx(4 / 3 * mixed.people_to_pass, rel=0.1)
