import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf
from hypothesis import given, settings
from hypothesis import strategies as st
from statsmodels.stats.proportion import confint_proportions_2indep

INDEPENDENCE = "independence: ratio >= 80%"


def spec(*lines, effect="benefit", reference="A", by="group"):
    declared = f'{{ reference: "{reference}" }}' if reference else ""
    return (
        f"protected group {declared}\npolicy d {{ effect: {effect} }}\ncriteria c {{\npolicy: d\nby: {by}\n"
        + "\n".join(lines)
        + "\n}"
    )


def selections(**groups):
    rows = [
        (name, made, count) for name, (hits, size) in groups.items() for made, count in ((1, hits), (0, size - hits))
    ]
    return {"rows": pd.DataFrame(rows, columns=["group", "d", "n"]), "population": "count: n"}


def people(size=3000, seed=0):
    random = np.random.default_rng(seed)
    group = random.choice(["A", "B", "C"], size, p=[0.5, 0.4, 0.1])
    y = random.random(size) < np.where(group == "B", 0.55, 0.35)
    d = random.random(size) < 0.2 + 0.45 * y + 0.15 * (group == "B")
    extras = {
        "old": random.integers(0, 2, size),
        "w": random.lognormal(0, 0.5, size),
        "site": random.integers(0, 25, size),
    }
    return pd.DataFrame({"group": group, "y": y.astype(float), "d": d.astype(float), **extras})


def test_every_rate_and_gap_matches_the_rows(bench):
    rows = people()
    rows.loc[::17, "y"] = rows.loc[::23, "d"] = np.nan
    rows.loc[::29, "group"] = None
    results = bench.run(spec("outcome: y", INDEPENDENCE, "separation: gap <= 5%", "sufficiency: gap <= 5%"), rows)
    definitions = {
        "selection_rate": rows.d,
        "base_rate": rows.y,
        "false_positive_rate": rows.d[rows.y == 0],
        "false_negative_rate": 1 - rows.d[rows.y == 1],
        "positive_predictive_value": rows.y[rows.d == 1],
        "negative_predictive_value": 1 - rows.y[rows.d == 0],
    }
    for name, values in definitions.items():
        counts = values.groupby(rows.group).agg(["sum", "count"])
        assert results.estimate(f"c/d/{name}/group=C") == pytest.approx(
            counts.loc["C", "sum"] / counts.loc["C", "count"]
        )
        gap = results[f"c/d/{name}_gap/group=B"]
        assert (gap["low"], gap["high"]) == pytest.approx(
            confint_proportions_2indep(*counts.loc["B"], *counts.loc["A"], method="newcomb")
        )
    assert results.estimate("c/d/share_of_selected/group=B") == pytest.approx(
        rows.d[rows.group == "B"].sum() / rows.d[rows.group.notna()].sum()
    )
    assert results.estimate("population/unknown/group") == rows.group.isna().sum()
    assert results.estimate("c/d/rows_with_outcome/group") == len(rows.dropna())


def test_intersections_and_ratio_tolerances_for_error_rates(bench):
    rows = people()
    results = bench.run(
        spec("outcome: y", "separation: ratio >= 80%", by="cross(group, old == 1)").replace("old == 1", "senior")
        + "\nlet senior = old == 1",
        rows,
    )
    rates = rows[rows.y == 0].groupby(["group", "old"]).d.mean()
    assert results.estimate("c/d/false_positive_rate/group & senior=B & true") == pytest.approx(rates["B", 1])
    ratios = [figure for identity, figure in results.items() if "false_positive_rate_ratio" in identity]
    assert {figure.get("comparisons", 30) for figure in ratios} == {30}


def test_a_weighted_gap_has_the_sandwich_error(bench):
    rows = people().query("group != 'C'")
    expected = smf.wls("d ~ group", rows, weights=rows.w).fit(cov_type="HC0")
    gap = bench.run(spec("independence: gap <= 5%"), rows, population="weight: w")["c/d/selection_rate_gap/group=B"]
    assert (gap["estimate"], gap["se"]) == pytest.approx((expected.params.iloc[1], expected.bse.iloc[1]), rel=1e-3)


@pytest.mark.parametrize(
    ("counts", "verdict"),
    [
        ((4900, 10000), "pass"),
        ((3000, 10000), "fail"),
        ((7000, 10000), "fail"),
        ((20, 50), "inconclusive"),
        ((1, 1), "inconclusive"),
    ],
)
def test_verdicts_hold_in_both_directions(bench, counts, verdict):
    results = bench.run(spec(INDEPENDENCE), **selections(A=(5000, 10000), B=counts))
    finding = results["c/d/impact_ratio/group=B"]
    assert results.verdict("c/d/independence/group") == finding["verdict"] == verdict
    assert (
        (finding["robustness"]["label"] is None)
        == (verdict == "inconclusive")
        == ("times" in finding["power"]["summary"])
    )


def test_a_pair_that_leaves_out_the_reference_can_decide(bench):
    results = bench.run(spec(INDEPENDENCE), **selections(A=(50000, 100000), B=(42000, 100000), C=(60000, 100000)))
    assert [results.verdict(f"c/d/independence/group{suffix}") for suffix in ("=B", "=C", "")] == [
        "pass",
        "pass",
        "fail",
    ]
    assert results.estimate("c/d/impact_ratio/group=B/against/group=C") == pytest.approx(0.7)


@settings(max_examples=15)
@given(
    st.lists(st.integers(1, 400).flatmap(lambda n: st.tuples(st.integers(0, n), st.just(n))), min_size=3, max_size=3)
)
def test_the_reference_never_decides(bench, counts):
    data = selections(**dict(zip("ABC", counts, strict=True)))
    runs = [bench.run(spec(INDEPENDENCE, effect="harm", reference=reference), **data) for reference in ("A", "C", None)]
    assert len({results.verdict("c/d/independence/group") for results in runs}) == 1


def test_a_rare_harm_fails_though_the_impact_ratio_passes(bench):
    results = bench.run(spec(INDEPENDENCE, effect="harm"), **selections(A=(200, 10000), B=(1000, 10000)))
    assert [results.verdict(f"c/d/{name}/group=B") for name in ("impact_ratio", "harm_ratio", "independence")] == [
        "pass",
        "fail",
        "fail",
    ]


def test_undefined_is_never_zero_and_never_a_pass(bench):
    results = bench.run(spec(INDEPENDENCE), **selections(A=(0, 100), B=(0, 100)))
    assert (results.estimate("c/d/impact_ratio/group=B"), results.verdict("c/d/independence/group")) == (
        None,
        "not_estimable",
    )
    assert results["c/d/selection_rate/group=B"]["se"] is None
    infinite = bench.run(spec(INDEPENDENCE), **selections(A=(0, 100), B=(60, 100)))["c/d/impact_ratio/group=B"]
    assert (infinite["estimate"], infinite["high"], infinite["verdict"]) == (None, None, "fail")
    assert bench.run(spec(INDEPENDENCE), **selections(A=(5, 10))).verdict("c/d/independence/group") == "not_estimable"


def test_error_rates_cannot_pass_when_only_the_approved_have_outcomes(bench):
    rows = people(20000)
    results = bench.run(
        spec("outcome: y", "separation: gap <= 5%"), rows.assign(y=rows.y.where((rows.d == 1) | (rows.index < 20)))
    )
    assert results.verdict("c/d/separation/group") == "not_estimable"


def test_many_unknowns_bar_a_pass_unless_they_fare_alike(bench):
    data = selections(A=(5000, 10000), B=(5000, 10000), NA=(0, 9000))
    results = bench.run(spec(INDEPENDENCE), **data)
    assert results["c/d/impact_ratio/group=B"]["objection"] == "unknown_group"
    results = bench.run(spec(INDEPENDENCE), **selections(A=(5000, 10000), B=(5000, 10000), NA=(4100, 9000)))
    assert "0.96 to 1.04" in results.checks("c/d/impact_ratio/group=B")["unknown groups assigned both ways"]["detail"]


def test_leaving_out_a_cluster_matches_the_rows(bench):
    rows = people()
    gaps = [rows[rows.site != site].groupby("group").d.mean().diff()["B"] * 100 for site in range(25)]
    results = bench.run(spec("independence: gap <= 5%"), rows, population="cluster: site")
    detail = results.checks("c/d/selection_rate_gap/group=B")["leaving out one cluster"]["detail"]
    assert f"{min(gaps):.1f} to {max(gaps):.1f}" in detail


def test_too_few_clusters_give_no_verdict(bench):
    results = bench.run(spec("independence: gap <= 1%"), people(20000), population="cluster: bin(site, 7)")
    assert results.verdict("c/d/independence/group") == "inconclusive"


def test_equal_groups_rarely_fail_even_with_no_tolerance(bench):
    random, names = np.random.default_rng(1), [f"d{index}" for index in range(120)]
    rows = pd.DataFrame(random.random((800, 120)) < 0.3, columns=names).assign(group=list("ABCDEFGH") * 100)
    body = "".join(f"policy {name} {{ effect: benefit }}\n" for name in names)
    results = bench.run(
        body + f"criteria c {{\npolicy: {', '.join(names)}\nby: group\nindependence: gap <= 0%\n}}", rows
    )
    assert np.mean([results.verdict(f"c/{name}/independence/group") == "fail" for name in names]) <= 0.09


def test_the_forced_false_positive_rate_is_shown_only_where_base_rates_differ(bench):
    rows = people()
    own, base = rows[rows.group == "A"], rows[rows.group == "B"].y.mean()
    true_positives = base * own.d[own.y == 1].mean()
    false_positives = true_positives / own.y[own.d == 1].mean() - true_positives
    results = bench.run(spec("outcome: y"), rows)
    assert results.estimate("c/d/forced_false_positive_rate/group=B") == pytest.approx(false_positives / (1 - base))
    assert not any("forced" in identity for identity in bench.run(spec("outcome: y"), rows[rows.group != "B"]))


def test_a_gap_names_its_reference_in_its_key_and_a_zero_tolerance_is_written_out(bench):
    results = bench.run(spec("independence: gap <= 0%"), **selections(A=(500, 1000), B=(300, 1000)))
    gap = results["c/d/selection_rate_gap/group=B"]
    assert [gap["key"][part] for part in ("attribute", "group", "reference")] == ["group", "group=B", "group=A"]
    blocks = results.record["analyses"][0]["topics"][0]["blocks"]
    assert [block["tolerance"] for block in blocks if "tolerance" in block] == ["gaps of up to 0 points"]
    assert "(gaps of up to 0 points)" in gap["interpretation"]
