import json
import re
from itertools import groupby
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf
from hypothesis import given
from hypothesis import strategies as st
from markupsafe import escape
from scipy import stats

from auditlang.aggregates.pairs import Pairs
from auditlang.analyses.polls import reading
from auditlang.analyses.polls.areas import Areas
from auditlang.analyses.polls.gaps import GroupMeans
from auditlang.analyses.polls.measures import SUPPLY_RESPONSE
from auditlang.analyses.polls.prevalence import Episodes, mean_multiplier, median_length, share_surging
from auditlang.analyses.polls.series import LONGEST_GAP
from auditlang.analyses.polls.supply import SupplyResponse
from auditlang.report.pages import render_html
from auditlang.results.stored import to_json
from auditlang.runner import open_audit
from auditlang.stats.survival import Lifetimes, find_runs
from tests import polls
from tests.polls import START, context_of, simulate


def spec(*lines):
    return "\n".join(["surge s {", "design: polls", "multiplier: multiplier", "time: polled_at", *lines, "}"])


FULL = spec("cell: point", "supply: drivers", "by: side", "tolerance: 0.2")


def series(**points):
    """A poll every five minutes at each point. None is a lost one."""
    return pd.DataFrame(
        {"point": name, "polled_at": START + pd.Timedelta(minutes=5 * poll), "multiplier": value}
        for name, values in points.items()
        for poll, value in enumerate(values)
        if value is not None
    )


def jackknife_variance(rows, clusters, statistic):
    left_out = np.array([statistic(rows[clusters != cluster]) for cluster in clusters.unique()])
    return ((left_out - statistic(rows)) ** 2).sum() * (len(left_out) - 1) / len(left_out)


def walk_episodes(rows, interval):
    """The lengths in minutes of those that ended and those that were cut short, and how many began unseen."""
    ended, censored, unseen = [], [], 0
    for _, own in rows.groupby("point"):
        began = before = None
        for time, multiplier in zip((own.polled_at - START).dt.total_seconds() / 60, own.multiplier, strict=True):
            is_unbroken = before is not None and time - before[0] <= 1.5 * interval
            if began is not None and not is_unbroken:
                censored.append(before[0] + interval / 2 - began)
                began = None
            if began is not None and multiplier <= 1:
                ended.append(time - began)
                began = None
            if multiplier > 1 and is_unbroken and before[1] <= 1:
                began = time
            unseen += multiplier > 1 and not is_unbroken
            before = time, multiplier
        censored += [] if began is None else [before[0] + interval / 2 - began]
    return ended, censored, unseen


def test_means_and_gaps_match_a_jackknife_of_the_rows(bench):
    rows = simulate(1, spread=0.5)
    found, day = bench.run(FULL, rows), rows.poll // 96

    def gap(own):
        return own[own.side == "East"].multiplier.mean() - own[own.side == "West"].multiplier.mean()

    for name, statistic in {
        "s/mean_multiplier": lambda own: own.multiplier.mean(),
        "s/share_surging": lambda own: (own.multiplier > 1).mean(),
    }.items():
        assert found.estimate(name) == pytest.approx(statistic(rows))
        assert found[name]["se"] ** 2 == pytest.approx(jackknife_variance(rows, day, statistic))
    smaller = rows.side.value_counts().idxmin()
    stored = found[f"s/gap/side={smaller}"]
    assert stored["estimate"] == pytest.approx(gap(rows) * (1 if smaller == "East" else -1))
    assert stored["se"] ** 2 == pytest.approx(sum(jackknife_variance(rows, way, gap) for way in (day, rows.area)))
    assert found.estimate("s/share_surging/side=East") == pytest.approx(
        rows[rows.side == "East"].multiplier.gt(1).mean()
    )
    assert found.estimate("s/areas/side=East") == 3


@pytest.mark.parametrize("jitter", [0, 100])
def test_episodes_match_a_walk_through_the_rows_and_scipys_curve(bench, jitter):
    rows = simulate(2, lost=0.1, jitter=jitter)
    found = bench.run(spec("cell: point"), rows.sample(frac=1, random_state=0))
    interval = rows.groupby("point").polled_at.diff().dt.total_seconds().median() / 60
    ended, censored, unseen = walk_episodes(rows, interval)
    curve = stats.ecdf(stats.CensoredData(np.round(ended, 8), right=censored)).sf
    assert found.estimate("s/episodes") == len(ended) + len(censored)
    assert (found.estimate("s/episodes_censored"), found.estimate("s/unseen_starts")) == (len(censored), unseen)
    assert found.estimate("s/median_minutes") == pytest.approx(curve.quantiles[curve.probabilities <= 0.5][0])
    assert found.estimate("s/surge_areas") == 6
    assert "gap threshold doubled" in found.checks("s/median_minutes")


@pytest.mark.filterwarnings("ignore:The design matrix is rank-deficient")  # the first rounds have no usable poll
@pytest.mark.parametrize(("areas", "period"), [(3, "poll"), (1, "hour")])
def test_the_supply_response_and_its_placebos_match_statsmodels(bench, areas, period):
    rows = simulate(3, areas=areas, polls=120, jitter=150)
    found = bench.run(spec("cell: point", "supply: drivers"), rows)
    rows = rows.assign(hour=rows.polled_at.dt.hour).set_index(["point", "poll"])

    def shifted(column, offset):
        return rows[column].reindex([(point, poll + offset) for point, poll in rows.index]).to_numpy()

    around = {name: shifted("multiplier", at) for name, at in {"lag1": -1, "lag2": -2, "lead1": 1, "lead2": 2}.items()}
    rows = rows.assign(change=shifted("drivers", 1) - rows.drivers, **around).reset_index()
    formula = f"change ~ multiplier + lag1 + lag2 + C(point) + C({period})"
    main, placebo = (smf.ols(text, rows).fit() for text in (formula, formula + " + lead1 + lead2"))
    assert found.estimate("s/supply_response") == pytest.approx(main.params["multiplier"])
    assert found.estimate("s/supply_changes") == main.nobs
    assert found.estimate("s/supply_placebo/lead=2") == pytest.approx(placebo.params["lead2"])
    assert "association, not an effect" in found["s/supply_response"]["statement"]


def test_a_shortage_that_sets_off_surge_fails_the_placebo(bench):
    rows = simulate(4)
    rows["drivers"] = np.random.default_rng(0).normal(20, 1, len(rows)) - 4 * rows.multiplier
    found = bench.run(spec("cell: point", "supply: drivers"), rows)
    assert found.checks("s/supply_response")["placebo leads"]["status"] == "failed"
    assert "A placebo test fails" in render_html(found.record)


@pytest.mark.parametrize("polled", [576, 192], ids=["six days", "two days"])
def test_intervals_cover_the_truth(polled):
    truths = [polls.TRUE_SHARE, polls.TRUE_MEAN, polls.TRUE_MEDIAN_POLLS * 15, polls.TRUE_RESPONSE]
    covered = []
    for seed in range(100):
        context = context_of(simulate(seed, areas=3, polls=polled))
        median = median_length(context, Episodes.of(context.series, LONGEST_GAP))
        supply = SupplyResponse(context.key(SUPPLY_RESPONSE), context.series, context.levels, is_by_round=True)
        figures = [share_surging(context).figure, mean_multiplier(context).figure, median.figure, supply.figure(0)]
        covered.append([own.low <= truth <= own.high for own, truth in zip(figures, truths, strict=True)])
    assert np.mean(covered, axis=0).min() >= 0.89


def test_many_points_in_few_unlike_areas_do_not_invent_a_gap():
    covered = []
    for seed in range(100):
        rows = simulate(seed, points=4, polls=240, minutes=30, spread=0.8)
        context = context_of(rows)
        area = Areas.of(context.series).sets.member_of[rows.point]
        side, values = (rows.area % 2).to_numpy(), context.series.multiplier
        means = GroupMeans(values, np.ones(len(rows)), side, 2, area, context.series.blocks)
        gap = means.gaps(Pairs.every(2, 0)).intervals(context.levels)
        covered.append(gap.low[0] <= 0 <= gap.high[0])
    assert np.mean(covered) >= 0.93


@given(st.lists(st.tuples(st.booleans(), st.booleans()), min_size=1, max_size=40))
def test_every_run_is_an_episode_or_is_counted_as_unseen(observations):
    active, follows = np.array(observations).T
    follows[0] = False
    runs = find_runs(active, follows)
    stretches = [key for key, _ in groupby(zip(np.cumsum(~follows), active, strict=True)) if key[1]]
    assert len(runs.first) + runs.unseen_starts == len(stretches)
    assert all(active[first : last + 1].all() for first, last in zip(runs.first, runs.last, strict=True))
    assert not active[runs.first - 1].any()
    assert not active[runs.last[runs.ended] + 1].any()


@given(st.lists(st.tuples(st.integers(1, 8), st.booleans(), st.integers(0, 3)), min_size=1, max_size=30))
def test_the_survival_curve_is_scipys(observations):
    length, ended, cluster = np.array(observations).T
    ours = Lifetimes.of(length.astype(float), ended == 1, cluster)
    theirs = stats.ecdf(stats.CensoredData.right_censored(length, ended == 0)).sf
    assert ours.survival == pytest.approx(theirs.evaluate(ours.lengths))


def test_order_and_repeats_change_nothing_and_no_row_goes_uncounted(bench):
    rows = simulate(5, jitter=30)
    blank = rows.head(7).assign(multiplier=np.nan)
    messy = pd.concat([rows, rows.sample(40, random_state=0), blank]).sample(frac=1, random_state=1)
    clean, found = bench.run(FULL, rows), bench.run(FULL, messy)
    assert all(found[name] == figure for name, figure in clean.items() if name.startswith("s/"))
    assert "7 with no multiplier and 40 with the same point, time and multiplier" in render_html(found.record)


def test_areas_are_found_from_positions_alone_and_measured(bench):
    wave = [1, 1.5, 1.5, 2, 1, 1, 1, 1] * 4
    rows = series(a=wave, b=wave, late=[1, *wave[:-1]], calm=[1] * 32)
    rows = rows.assign(
        lat=rows.point.map({"a": 60, "b": 60, "late": 60.001, "calm": 61}), lon=(rows.point == "b") * 0.1
    )
    found = bench.run(spec("position: lat, lon"), rows)
    assert [found.estimate(f"s/{name}") for name in ("surge_areas", "unassigned_points", "area=1/points")] == [2, 1, 2]
    assert found.estimate("s/area=1/km_across") == pytest.approx(111.195 * 0.1 / 2, rel=1e-4)
    assert found.estimate("s/area=2/km_across") is None
    assert "cannot be assigned" in found["s/surge_areas"]["statement"]


def test_points_polled_in_turn_still_share_their_area():
    rows = simulate(6, points=4, lost=0.05)
    rows["polled_at"] += pd.to_timedelta(rows.point % 4 * 225, "s")
    truth = rows.groupby(["area", "poll"]).multiplier.first()
    late = truth.reindex(list(zip(rows.area, rows.poll + (rows.point % 4 >= 2), strict=True))).to_numpy()
    rows = rows.assign(multiplier=late).dropna()
    found = Areas.of(context_of(rows).series).sets.member_of
    assert len(set(found)) == len(set(zip(found, np.arange(24) // 4, strict=True))) == 6


def test_points_never_polled_together_are_not_claimed_to_differ(bench):
    wave = [1, 2, 2, 1] * 5
    found = bench.run(spec("cell: point"), series(a=wave, b=[None] * 40 + wave))
    assert found.checks("s/surge_areas")["overlap in time"]["status"] == "could not run"


@pytest.mark.parametrize(
    ("values", "share", "started", "reason"),
    [
        ([1] * 100, 0, 0, "no poll shows surge"),
        ([1.5] * 100, 1, 0, "no episode was seen to start"),
        ([1, 2, 2, None, 1, 1, 2, 2, None, 1, 2, 1, 1, 2], 0.5, 4, "too few episodes were seen to end"),
        ([2], 1, 0, "no episode was seen to start"),
    ],
)
def test_a_median_that_is_not_reached_is_undefined(bench, values, share, started, reason):
    rows = series(a=values, b=values).assign(drivers=3, side=lambda rows: rows.point)
    found = bench.run(FULL, rows)
    assert (found.estimate("s/share_surging"), found.estimate("s/episodes")) == (share, 2 * started)
    assert found.estimate("s/median_minutes") is None
    assert reason in found["s/median_minutes"]["reason"]
    assert found.estimate("s/supply_response") is None
    assert found.verdict("s/gap/side") == "inconclusive"
    assert not re.search(r"\bnan\b|\binf\b", render_html(json.loads(to_json(found.record))))


def test_no_surge_is_not_certainty_and_no_polls_is_not_zero(bench):
    never = bench.run(spec("cell: point"), series(a=[1] * 100, b=[1] * 100))
    assert never["s/share_surging"]["high"] > 0.3
    assert never.estimate("s/surge_areas") is None
    nothing = bench.run(spec("cell: point"), series(a=[1, 2]), population="keep: multiplier > 5")
    assert nothing.estimate("s/episodes") is None


def test_a_numeric_attribute_is_split_at_its_median_over_points(bench):
    rows = simulate(7).assign(poverty=lambda rows: rows.area.where(rows.area < 5) / 10)
    found = bench.run(spec("cell: point", "by: poverty"), rows)
    assert found.estimate("s/mean_multiplier/poverty=true") == pytest.approx(rows[rows.poverty > 0.2].multiplier.mean())
    assert found.estimate("s/rows/poverty") == rows.poverty.count()


def test_users_names_stay_text_in_the_heat_map(bench):
    html = render_html(bench.run(spec("cell: point"), series(**{"<script>": [1, 2, 1], "{b}": [1, 1, 2]})).record)
    assert str(escape("<script>")) in html
    assert "<script" not in html


@pytest.mark.parametrize(
    ("lines", "population", "words"),
    [
        ([], "", "at 2026-05-04 00:05:00 disagree"),
        (["cell: point"], "weight: lat", "sampling weights"),
        (["position: lat"], "", "needs two values"),
        (["cell: point", "position: lat, lat"], "", "from −90 to 90"),
        (["by: point"], "", "nothing tells them apart"),
        (["cell: point", "by: multiplier > 1"], "", "must describe a place"),
        (["cell: point", "tolerance: 0.1"], "", "add `by`"),
        (["cell: point", "supply: point"], "", "a number is needed"),
    ],
)
def test_bad_input_is_refused(bench, lines, population, words):
    rows = series(north=[1, 2, 1], south=[1, 1, 1]).assign(lat=100)
    assert words in bench.refusal(spec(*lines), rows, population=population)


def test_an_impossible_multiplier_and_too_many_polls_are_refused(bench, monkeypatch):
    assert "cannot scale a price" in bench.refusal(spec(), series(a=[1, -1, 2]))
    monkeypatch.setattr(reading, "MAX_POLLS", 2)
    assert "more than 2 polls" in bench.refusal(spec(), series(a=[1, 1, 2]))


def test_the_example_recovers_what_its_generator_planted():
    with open_audit(Path("specs/polling.audit")) as audit:
        found = {figure["id"]: figure for figure in audit.record()["figures"]}
    assert (found["city/surge_areas"]["estimate"], found["city/unassigned_points"]["estimate"]) == (8, 1)
    assert found["city/supply_response"]["low"] < 2 < found["city/supply_response"]["high"]
    assert found["city/gap/income"]["verdict"] == "fail"


def test_a_sign_that_depends_on_the_lags_is_not_blamed_on_the_placebo(bench):
    rows = simulate(8, lost=0)
    change = 20 * rows.groupby("point").multiplier.shift(fill_value=1) - 4 * rows.multiplier - 10
    rows["drivers"] += change.groupby(rows.point).cumsum() - change
    found = bench.run(spec("cell: point", "supply: drivers"), rows)
    checks = found.checks("s/supply_response")
    assert checks["no lags"]["status"] == "reversed"
    assert checks["placebo leads"]["status"] != "failed"
    assert "A placebo test fails" not in render_html(found.record)


def test_noise_in_the_multiplier_does_not_make_points_independent(bench):
    rows = simulate(9, areas=2, points=6, spread=0.8)
    rows["multiplier"] += np.random.default_rng(0).normal(0, 0.002, len(rows))
    found = bench.run(spec("cell: point", "by: side"), rows)
    assert found.estimate("s/areas/side=East") == 1
    assert found.verdict("s/gap/side") == "inconclusive"
    assert found.checks("s/surge_areas")["matching multipliers less than 0.04 apart"]["status"] == "weakened"


def test_surge_that_may_be_rounding_error_is_flagged(bench):
    rows = simulate(10, areas=2)
    rows["multiplier"] += np.random.default_rng(0).normal(0, 0.002, len(rows))
    found = bench.run(spec("cell: point"), rows)
    assert found.checks("s/share_surging")["surge only from 1.01"]["status"] == "weakened"
    assert "If that is rounding error" in render_html(found.record)


def test_polls_with_offsets_run_on_through_a_change_of_clocks(bench):
    times = ["01:20:00-04:00", "01:50:00-04:00", "01:20:00-05:00", "01:50:00-0500", "12:50:00+05:30"]
    rows = series(a=[1, 2, 2, 2, 1]).assign(polled_at=[f"2026-11-01 {time}" for time in times])
    found = bench.run(spec(), rows)
    assert (found.estimate("s/gaps"), found.estimate("s/median_minutes")) == (0, 90)


def test_a_number_whose_median_is_its_highest_value_still_splits(bench):
    rows = simulate(11).assign(served=lambda rows: (rows.area > 1) * 5 + 2)
    found = bench.run(spec("cell: point", "by: served"), rows)
    assert found.estimate("s/mean_multiplier/served=true") == pytest.approx(rows[rows.area > 1].multiplier.mean())
    assert found.estimate("s/points/served=false") == 4


def test_intervals_are_possible_and_not_shown_with_equal_ends(bench):
    rows = simulate(12, jitter=3)
    rows.loc[rows.area.isin([2, 4]), "multiplier"] = 1
    gap = bench.run(FULL, rows.assign(side=rows.side.where(rows.point != 0)))["s/share_surging_gap/side=West"]
    assert -1 == gap["low"] < gap["high"] <= 1
    steady = series(a=[1, 1, 2, 2] * 100)
    steady["polled_at"] = START + pd.to_timedelta(
        steady.index * 900 + np.random.default_rng(0).integers(0, 20, 400), "s"
    )
    median = bench.run(spec(), steady)["s/median_minutes"]
    assert median["low"] < median["high"]
    assert "30 minutes, from" in median["statement"]
