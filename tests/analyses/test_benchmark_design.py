import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from scipy import stats
from statsmodels.stats.contingency_tables import StratifiedTable, Table2x2

import auditlang
from auditlang.authoring.review.design import review_spec
from auditlang.report.pages import render_html
from auditlang.results.stored import answers
from auditlang.runner import open_audit
from auditlang.text.verdicts import as_judged, verdict_name

RATIO, VERDICT = "c/selection_ratio/g=B", "c/independence/g"


def spec(lines="", picked="count: n", pool="count: n"):
    return f"""population picked {{\nfrom: rows\n{picked}\n}}\npopulation everyone {{\nfrom: pool\n{pool}\n}}
    protected g {{ reference: "A" }}
    comparison c {{\ndesign: benchmark\nagainst: everyone\nby: g\neffect: benefit
    independence: ratio >= 80%\n{lines}\n}}"""


def counts(**sizes):
    return pd.DataFrame({"g": [None if name == "unknown" else name for name in sizes], "n": sizes.values()})


def by_team(**teams):
    return pd.concat(counts(A=a, B=b).assign(team=None if team == "blank" else team) for team, (a, b) in teams.items())


def limits(figure):
    return figure["low"], figure["high"]


def test_a_sample_matches_the_odds_ratio(bench):
    results = bench.run(spec(), counts(A=300, B=100), pool=counts(a=500, b=400))
    oracle = Table2x2([[100, 300], [400, 500]])
    assert results.estimate(RATIO) == pytest.approx(oracle.oddsratio)
    assert limits(results[RATIO]) == pytest.approx(oracle.oddsratio_confint())
    assert (results.verdict(RATIO), results[RATIO]["worse_off"]) == ("fail", "B")
    figures = [results.estimate(f"c/{name}/g=B") for name in ("share", "benchmark_share", "shortfall")]
    assert figures == pytest.approx([0.25, 4 / 9, 400 * 4 / 9 - 100])
    assert "25.0% of those picked and 44.4% of the benchmark" in results[RATIO]["statement"]


@pytest.mark.parametrize(("pool", "sizes"), [("count: n", (7000, 3000)), ("weight: n", (0.7, 0.3))])
@pytest.mark.parametrize("picked", [0, 3])
def test_a_census_in_counts_or_shares_gives_the_exact_binomial_interval(bench, pool, sizes, picked):
    rows = counts(A=60, B=picked).query("n > 0")
    results = bench.run(spec("census: true", pool=pool), rows, pool=counts(A=sizes[0], B=sizes[1]))
    shares = np.array(stats.binomtest(picked, 60 + picked).proportion_ci())
    assert limits(results[RATIO]) == pytest.approx(shares / (1 - shares) * 7 / 3)
    assert results.verdict(RATIO) == "fail"


@pytest.mark.parametrize("picked", range(6))
def test_small_counts_agree_with_fishers_test(bench, picked):
    found = bench.run(spec(), counts(A=25, B=picked), pool=counts(A=60, B=30))[RATIO]
    assert (found["high"] < 1) == (stats.fisher_exact([[picked, 25], [30, 60]], "less").pvalue < 0.025)


def test_none_picked_of_the_largest_group_fails(bench):
    results = bench.run(spec().replace('{ reference: "A" }', ""), counts(B=50), pool=counts(A=60, B=30))
    assert results.verdict(VERDICT) == "fail"
    assert results.estimate("c/selection_ratio/g=A") == 0


def test_labels_that_differ_are_never_zero(bench):
    results = bench.run(spec(), counts(A=500, Bee=300), pool=counts(A=500, B=300))
    assert results.verdict(VERDICT) == "not_estimable"
    assert [results.estimate(name) for name in (RATIO, "c/share/g=B", "c/benchmark_share/g=Bee")] == [None] * 3
    assert results.estimate("c/picked/g=Bee") == 300


def test_strata_match_mantel_haenszel(bench):
    rows, pool = by_team(x=(200, 40), y=(30, 70)), by_team(X=(300, 100), y=(150, 500), z=(9, 9))
    found = bench.run(spec("strata: team"), rows, pool=pool)[RATIO]
    oracle = StratifiedTable([[[40, 200], [100, 300]], [[70, 30], [500, 150]]])
    assert [found["estimate"], *limits(found)] == pytest.approx(
        [oracle.oddsratio_pooled, *oracle.oddsratio_pooled_confint()]
    )


@pytest.mark.parametrize(
    ("rows", "pool", "objection"),
    [
        (by_team(x=(3000, 1000), y=(1000, 3000)), by_team(x=(4000, 4000), y=(4000, 4000)), "fails_in_part"),
        (by_team(x=(2000, 2000), y=(9000, 10)), by_team(x=(4000, 4000)), "too_little_compared"),
        (by_team(x=(2000, 2000), blank=(2000, 0)), by_team(x=(4000, 4000)), "lost_rows"),
        (counts(A=2000, B=2000, unknown=2000).assign(team="x"), by_team(x=(4000, 4000)), "lost_rows"),
        (by_team(x=(9000, 9000)), counts(A=9000, B=9000, unknown=500).assign(team="x"), "unknown_group"),
        (by_team(x=(2000, 2000), y=(900, 900)), by_team(x=(4000, 4000), y=(900, 900)), None),
    ],
)
def test_what_takes_a_pass_away(bench, rows, pool, objection):
    found = bench.run(spec("strata: team"), rows, pool=pool)[RATIO]
    assert found["estimate"] == pytest.approx(1)
    assert (found["verdict"], found["objection"]) == ("inconclusive" if objection else "pass", objection)


def test_clusters_and_weights_match_a_sandwich(bench):
    random = np.random.default_rng(1)
    site = np.repeat(np.arange(200), 10)
    is_b = random.random(2000) < random.beta(2, 2, 200)[site]
    rows = pd.DataFrame({"g": np.where(is_b, "B", "A"), "site": site, "w": random.choice([1, 4], 2000)})
    found = bench.run(spec("census: true", "cluster: site\nweight: w"), rows, pool=counts(A=50, B=50))[RATIO]
    share = sm.WLS(is_b * 1.0, np.ones(2000), rows.w).fit(cov_type="cluster", cov_kwds={"groups": site})
    (p,), (se,) = share.params, share.bse
    assert [found["estimate"], found["se"]] == pytest.approx([p / (1 - p), se / p / (1 - p)], rel=0.01)


def test_each_segment_has_its_own_benchmark_if_that_records_it(bench):
    rows, pool = by_team(x=(200, 40), y=(30, 70)), by_team(x=(300, 100), y=(150, 500))
    results = bench.run(spec("each: team"), rows, pool=pool)
    assert results.estimate("c/team=x/selection_ratio/g=B") == pytest.approx(0.6)
    assert results.estimate("c/team=x/benchmark_share/g=B") == pytest.approx(0.25)
    assert 0.6 < results.estimate(RATIO) < 0.7
    assert "does not record team" not in str(results.record["analyses"])
    results = bench.run(spec("each: team"), rows, pool=counts(A=100, B=50))
    assert results.estimate("c/team=x/selection_ratio/g=B") == pytest.approx(0.4)
    assert answers(results.record)[0]["caveat"].startswith("The benchmark does not record team")


def test_a_ratio_above_one_is_not_said_to_exceed_the_lower_limit(bench):
    results = bench.run(spec(), counts(A=500, B=1000), pool=counts(A=5000, B=5000))
    assert results[RATIO]["interpretation"].startswith(
        "The ratio lies outside the declared tolerance (ratios from 0.8 to 1.25)"
    )


def test_a_benchmark_that_holds_the_picked_gives_the_ratio_of_rates(bench):
    rows = pd.concat([counts(A=60, B=20).assign(hired=True), counts(A=40, B=80).assign(hired=False)])
    results = bench.run(spec(picked="count: n\nkeep: hired").replace("from: pool", "from: rows"), rows)
    assert results.estimate(RATIO) == pytest.approx(0.2 / 0.6)
    assert "includes people who were picked" in str(results.record["analyses"][0]["framing"])


@pytest.mark.parametrize(("picked", "pool", "is_published"), [(150, 200, True), (150, 3, False), (3, 200, False)])
def test_a_public_ratio_needs_both_sides_counts(bench, picked, pool, is_published):
    path = bench.write(spec(), counts(A=300, B=100, C=picked), pool=counts(A=500, B=400, C=pool))
    figures = {figure["id"]: figure for figure in auditlang.run(path, public=True).record["figures"]}
    assert (figures.get("c/selection_ratio/g=C", {}).get("estimate") is not None) == is_published
    assert not any("share" in name or "shortfall" in name for name in figures)


def test_a_public_version_names_no_small_group_that_one_side_lacks(bench):
    path = bench.write(spec(), counts(A=300, B=100, Quince=2), pool=counts(A=500, B=400, Rowan=3))
    assert "Quince" in str(auditlang.run(path).record)
    public = str(auditlang.run(path, public=True).record)
    assert "Quince" not in public
    assert "Rowan" not in public


def test_refusals_name_the_cause(bench):
    rows = counts(A=5, B=5).assign(team="x")
    assert "in the benchmark `everyone`" in bench.refusal(spec("strata: team"), rows, pool=counts(A=5, B=5))
    assert "cut at other points" in bench.refusal(spec("strata: ntile(n, 2)"), rows, pool=rows)
    assert "compared with itself" in bench.refusal(spec("population: everyone"), rows, pool=rows)


@pytest.mark.parametrize(("other", "warnings"), [("Random", 1), ("Passed over", 0)])
def test_check_notices_a_random_sample_taken_for_the_rest(bench, other, warnings):
    body = 'protected g\npolicy p = how == "Model" { effect: harm }\n'
    body += "criteria c {\npolicy: p\nby: g\nindependence: gap <= 5%\n}"
    with open_audit(bench.write(body, pd.DataFrame({"g": list("ABAB"), "how": ["Model", other] * 2}))) as audit:
        assert sum("design: benchmark" in remark.fix for remark in review_spec(audit.plan)) == warnings
        assert ("needs the benchmark design" in str(audit.record())) == bool(warnings)


def test_without_a_tolerance_a_gap_is_found_and_power_is_a_ratio(bench):
    results = bench.run(spec().replace("independence: ratio >= 80%", ""), counts(A=300, B=100), pool=counts(A=50, B=40))
    found, [answer] = results[RATIO], answers(results.record)
    assert verdict_name(as_judged(answer, {RATIO: found})) == "gap found"
    assert "1 to 1" not in str(results.record) and "clear zero" not in str(results.record)
    page = render_html(results.record)
    assert "Tolerated" not in page and "tolerances are the auditor" not in page
    size = found["power"]["detectable"]
    assert f"ratio of about {1 / size:.2f} or lower, or {size:.2f} or higher," in found["power"]["summary"]
