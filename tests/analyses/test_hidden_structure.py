"""Structure that the spec leaves unsaid, and that must neither make a verdict nor hide one."""

import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf

from auditlang.population import reuse
from auditlang.stats.stimuli import VariantNoise
from tests.segments.test_verdicts import QUESTION, RATES, fair, teams
from tests.validation import broken_dependence, broken_parts, broken_segments, broken_shapes


def seeded(seed=0):
    return np.random.default_rng(seed)


def only(results, measure):
    return next(figure for name, figure in results.items() if f"/{measure}/" in name)


@pytest.mark.parametrize(("column", "count"), [("tester", 16), ("employer_id", 20), ("branch_no", 40)])
def test_pairs_are_clustered_by_whoever_recurs_as_if_that_were_declared(bench, column, count):
    rows, spec = broken_dependence.reused(seeded(), column, count), broken_dependence.PAIRS
    found = only(bench.run(spec, rows), "total")
    declared = only(bench.run(spec.replace("by:", f"cluster: {column}\nby:"), rows), "total")
    assert (found["low"], found["high"]) == pytest.approx((declared["low"], declared["high"]))
    assert column.replace("_", " ") in found["method"]


def test_ids_that_only_name_a_group_a_pair_or_a_row_cluster_no_pairs(bench):
    rows = broken_dependence.reused(seeded(), "tester", 2)
    rows = rows.assign(employer=rows.job, application_id=range(len(rows)))
    assert "McNemar" in only(bench.run(broken_dependence.PAIRS, rows), "total")["method"]


def test_calibration_holds_strata_equal(bench):
    rows = broken_parts.scores_by_site(seeded(), mix=0.3)
    results = bench.run(broken_parts.CALIBRATION, rows)
    fit = smf.ols("y ~ g + C(s) * site", rows.assign(y=rows.y * 1)).fit()
    found = results["c/d/calibration_gap/g=B"]
    assert (found["estimate"], found["se"]) == pytest.approx((fit.params["g[T.B]"], fit.bse["g[T.B]"]), abs=1e-3)
    assert "with site held equal" in found["statement"]


def test_opposite_errors_in_two_strata_bar_a_pass_of_calibration(bench):
    results = bench.run(broken_parts.CALIBRATION, broken_parts.scores_by_site(seeded(), tilt=0.12))
    assert results["c/d/calibration_gap/g=B"]["objection"] == "fails_in_part"


@pytest.mark.parametrize(
    ("draw", "objection"), [(broken_shapes.arrears, "shape_of_controls"), (broken_shapes.apart, "no_overlap")]
)
def test_a_step_in_a_control_is_no_gap(bench, draw, objection):
    assert only(bench.run(broken_shapes.ONE_CONTROL, draw(seeded())), "total")["objection"] == objection


def test_a_dip_in_a_few_areas_bars_a_pass(bench):
    dipping, flat = (bench.run(broken_parts.SLOPE, broken_parts.areas(seeded(1), dip)) for dip in (1, 0))
    assert (only(dipping, "total")["objection"], only(flat, "total")["verdict"]) == ("fails_in_part", "pass")


@pytest.mark.parametrize(("ratio", "verdict"), [(1, "inconclusive"), (2, "fail")])
def test_a_segment_without_its_own_benchmark_has_no_verdict_and_rescues_nothing(bench, ratio, verdict):
    tables = broken_segments.unlike_pools(seeded(), ratio)
    spec = "population picked {\nfrom: rows\ncount: n\n}\n" + broken_segments.BENCHMARK
    results = bench.run(spec.replace("against:", "population: picked\nagainst:"), tables["rows"], pool=tables["pool"])
    assert results.verdict("c/independence/g") == verdict
    assert results.verdict("c/district=x/independence/g") == "inconclusive"


@pytest.mark.parametrize(("size", "verdict"), [(15, "pass"), (150, "inconclusive")])
def test_a_segment_that_is_shown_to_be_unlike_the_whole_bars_a_pass(bench, size, verdict):
    rows = pd.concat(
        [teams(*fair(8, 1000)), teams(("Sales", "F", size, size * 4 // 15), ("Sales", "M", size, size // 2))]
    )
    results = bench.run(RATES, rows)
    assert (results.verdict(QUESTION), results.verdict("c/team=Sales/hired/independence/sex")) == (
        verdict,
        "inconclusive",
    )


def test_names_near_a_rate_of_zero_are_given_the_noise_of_the_other_groups_rate():
    rates = np.array([0.01, 0.02, 0.06])
    noise = VariantNoise.of(np.arange(3), np.ones(3), rates)
    assert noise.at_rate(0.5).variance == pytest.approx(rates.var(ddof=1) / 3 * 0.25 / (0.03 * 0.97))
    assert noise.at_rate(0.01) == noise


def test_a_dip_too_noisy_to_be_shown_beyond_the_tolerance_still_bars_a_pass(bench):
    found = [only(bench.run(broken_parts.SLOPE, broken_parts.areas(seeded(at), 0.85)), "total") for at in range(6)]
    assert "unlike_the_whole" in {each["objection"] for each in found}
    assert "pass" not in {each["verdict"] for each in found}


def test_in_large_data_whoever_recurs_in_pairs_is_pooled(bench, monkeypatch):
    monkeypatch.setattr(reuse, "_MOST_ROWS", 100)
    monkeypatch.setattr(reuse, "_POOLS", 40)
    rows, spec = broken_dependence.reused(seeded(), "employer_id", 60), broken_dependence.PAIRS
    found = only(bench.run(spec, rows), "total")
    declared = only(bench.run(spec.replace("by:", "cluster: employer_id\nby:"), rows), "total")
    assert "pooled at random" in found["method"]
    assert found["se"] == pytest.approx(declared["se"], rel=0.25)
