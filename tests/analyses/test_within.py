import numpy as np
import pytest
import statsmodels.formula.api as smf

from auditlang.estimators.regression import profile
from tests.trips import DECLARED, trips


def spec(*lines, by="share", design="within", outcome="fare"):
    return DECLARED + f"comparison c {{\ndesign: {design}\noutcome: {outcome}\nby: {by}\n" + "\n".join(lines) + "\n}"


def absorb_in_engine(monkeypatch):
    monkeypatch.setattr(profile, "MOST_ROWS_IN_CELLS", 0)
    monkeypatch.setattr(profile, "MOST_UNITS_IN_CELLS", 0)


def test_the_first_effect_is_the_cluster_and_its_identifying_units_are_counted(bench):
    rows = trips()
    results = bench.run(spec("fixed: rider, slot", "errors: cr1", by="tier"), rows)
    fitted = smf.ols("fare ~ tier + C(rider) + C(slot)", rows).fit(
        cov_type="cluster", cov_kwds={"groups": rows.rider, "use_correction": False}
    )
    riders, found = rows.rider.nunique(), results["c/fare/total/tier=Plus"]
    correction = riders / (riders - 1) * (len(rows) - 1) / (len(rows) - 8)
    assert found["estimate"] == pytest.approx(fitted.params["tier[T.Plus]"])
    assert found["se"] == pytest.approx(fitted.bse["tier[T.Plus]"] * correction**0.5)
    assert results.estimate("c/fare/units/tier") == riders
    assert results.estimate("c/fare/identifying_units/tier") == (rows.groupby("rider").tier.nunique() > 1).sum()


@pytest.mark.parametrize(
    ("by", "lines", "population"),
    [
        ("share", ["fixed: rider, slot", "controls: miles, tier", "errors: cr1"], ""),
        ("share", ["fixed: rider, slot, tier", "errors: cr1"], "weight: w"),
        ("tier", ["fixed: rider", "controls: miles", "errors: cr1"], ""),
        ("tier", ["fixed: rider, tract", "controls: miles", "errors: hc1"], ""),
        ("miles", ["fixed: rider, slot", "errors: cr1"], ""),
    ],
)
def test_effects_absorbed_in_the_engine_give_the_same_figures(bench, monkeypatch, by, lines, population):
    arguments = spec(*lines, by=by).replace("kind: area", "\nkind: area\nmediators: supply\n"), trips(), population
    in_cells = bench.run(*arguments)
    absorb_in_engine(monkeypatch)
    in_engine = bench.run(*arguments)
    assert in_engine.scans > in_cells.scans
    compared = [name for name in in_cells if name.split("/")[2:3] in (["total"], ["direct"], ["effect_size"])]
    assert compared
    for name in compared:
        for part in ("estimate", "se"):
            assert in_engine[name][part] == pytest.approx(in_cells[name][part], rel=1e-4), name


@pytest.mark.parametrize("in_engine", [False, True])
@pytest.mark.parametrize("fixed", ["rider, tract", "tract, rider"])
def test_an_attribute_that_the_effects_absorb_has_no_number(bench, monkeypatch, in_engine, fixed):
    if in_engine:
        absorb_in_engine(monkeypatch)
    found = bench.run(spec(f"fixed: {fixed}"), trips())["c/fare/total/share"]
    assert (found["estimate"], found["verdict"]) == (None, "not_estimable")


def test_a_gap_that_three_riders_identify_gets_no_verdict(bench):
    rows = trips()
    rows["tier"] = np.where((rows.rider < 3) & (rows.slot < 3) | (rows.rider > 100), "Plus", "Basic")
    rows["fare"] += 500 * (rows.tier == "Plus")
    assert bench.run(spec("fixed: rider", by="tier"), rows).verdict("c/fare/total/tier=Plus") == "inconclusive"


def test_within_needs_fixed_effects(bench):
    assert "lacks `fixed`" in bench.refusal(spec(), trips())


def test_both_averages_and_the_effect_size_match_the_rows(bench):
    rows = trips()
    results = bench.run("outcome rate = fare / miles\n" + spec(design="cross_section", outcome="rate"), rows)
    areas = rows.assign(rate=rows.fare / rows.miles).groupby("share").rate.mean()
    cut = np.median(areas.index)
    high, low = areas[areas.index > cut], areas[areas.index <= cut]
    pooled = ((len(high) - 1) * high.var() + (len(low) - 1) * low.var()) / (len(areas) - 2)
    assert results.estimate("c/rate/effect_size/share") == pytest.approx((high.mean() - low.mean()) / pooled**0.5)
    above = rows[rows.share > cut]
    assert results.estimate("c/rate/mean_of_ratios/share") == pytest.approx((above.fare / above.miles).mean())
    weighted = smf.wls("I(fare / miles) ~ I(share > cut)", rows, weights=rows.miles).fit()
    assert results.estimate("c/rate/ratio_of_sums_gap/share") == pytest.approx(weighted.params.iloc[1])


def test_the_ratio_of_sums_has_the_error_of_a_weighted_regression(bench):
    rows = trips()
    results = bench.run("outcome rate = fare / miles\n" + spec(design="cross_section", outcome="rate", by="tier"), rows)
    weighted = smf.wls("I(fare / miles) ~ tier", rows, weights=rows.miles).fit(cov_type="HC0")
    assert results["c/rate/ratio_of_sums_gap/tier=Pro"]["se"] == pytest.approx(weighted.bse["tier[T.Pro]"], rel=0.005)


def test_the_rows_with_a_hidden_attribute_are_shown_by_another(bench):
    rows = trips()
    rows.loc[(rows.tier == "Pro") & (rows.slot < 3) | (rows.slot == 0), "share"] = np.nan
    results = bench.run(spec(design="cross_section"), rows)
    for tier, lost in rows.share.isna().groupby(rows.tier).mean().items():
        assert results.estimate(f"c/fare/left_out/share/tier={tier}") == pytest.approx(lost)


def test_pickup_and_dropoff_attributes_share_a_model_and_alike_questions_are_told_apart(bench):
    rows = trips().assign(end=lambda rows: np.roll(rows.tract, 7))
    tracts = rows[["tract", "share"]].drop_duplicates().rename(columns={"tract": "id"})
    block = "comparison {} {{\ndesign: cross_section\noutcome: fare\nby: at_start\ncontrols: {}\n}}\n"
    body = "protected at_start = starts.share { kind: area }\nprotected at_end = ends.share { kind: area }\n"
    body += block.format("one", "at_end") + block.format("two", "miles")
    joins = "join: tract == starts.id\njoin: end == ends.id"
    results = bench.run(body, rows.drop(columns="share"), joins, starts=tracts, ends=tracts)
    fitted = smf.ols("fare ~ share + other", rows.assign(other=np.roll(rows.share, 7))).fit()
    assert results.estimate("one/fare/total/at_start") == pytest.approx(fitted.params["share"])
    assert len({section["title"] for section in results.record["analyses"]}) == 2


def test_a_flat_rate_does_not_fail_on_rounding(bench):
    rows = trips().assign(miles=lambda rows: (rows.miles + 40 * (rows.tier == "Pro")).round(1))
    body = "outcome rate = fare / miles\n" + spec(design="cross_section", outcome="rate", by="tier")
    assert (
        bench.run(body, rows.assign(fare=(1.1 * rows.miles).round(2))).verdict("c/rate/verdict/tier") == "not_estimable"
    )
