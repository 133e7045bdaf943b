"""Fair systems that once failed and unfair ones that once passed, in polls, caps and the frontier."""

import numpy as np
import pandas as pd
import pytest

from tests.validation import broken_polls as polls

FRONTIER = "policy d { effect: benefit }\nfrontier f { outcome: y\nby: g\ninputs: x, z\npolicies: d\nmargin: 1% }"


def objection(results, prefix):
    return next(
        figure["objection"] for name, figure in results.items() if name.startswith(prefix) and "power" in figure
    )


def unknown_points(random):
    rows = polls.city(random, 24)
    return polls.raised(random, rows, rows.point >= 18, 0.5).assign(east=rows.east.where(rows.point < 18))


def opposite_on_two_days(random):
    rows = polls.city(random, 16, 42)
    return polls.raised(random, rows, rows["at"].dt.day_of_week == np.where(rows.east, 6, 2), 0.2)


@pytest.mark.parametrize(
    ("draw", "why"),
    [
        (polls.city, None),
        (polls.east_polled_at_the_peak, "different_times"),
        (polls.east_unanswered_in_surge, "blank_outcomes"),
        (polls.east_dearer_for_an_hour, "fails_in_part"),
        (opposite_on_two_days, "fails_in_part"),
        (unknown_points, "unknown_group"),
    ],
)
def test_a_gap_in_polls_must_survive_its_times(bench, draw, why):
    results = bench.run(polls.BODY, draw(np.random.default_rng(0)))
    assert objection(results, "s/gap/") == why
    assert results.verdict("s/gap/east") == ("inconclusive" if why else "pass")


def test_the_same_times_have_the_gap_of_a_mean_over_shared_times(bench):
    rows = polls.east_polled_at_the_peak(np.random.default_rng(0))
    results = bench.run("protected east { reference: false }\n" + polls.BODY, rows)
    means = rows[rows.hour >= 14].groupby("east").multiplier.mean()
    (text,) = (figure["interpretation"].replace("−", "-") for figure in results.values() if figure.get("objection"))
    assert float(text.split(" is ")[2].split()[0]) == pytest.approx(means[True] - means[False], abs=1e-3)


def test_polls_do_not_pass_over_the_top_of_a_numeric_attribute(bench):
    random = np.random.default_rng(0)
    rows = polls.city(random, 200).assign(share=lambda rows: rows.point / 200)
    results = bench.run(
        polls.BODY.replace("by: east", "by: share"), polls.raised(random, rows, rows.share >= 0.95, 0.3)
    )
    assert objection(results, "s/gap/") == "fails_in_part"


def test_one_huge_price_establishes_no_difference(bench):
    fare = np.append(9e4, np.random.default_rng(0).lognormal(2, 0.3, 3999))
    rows = pd.DataFrame({"g": ["B", "A"] * 2000, "m": 1.0, "fare": fare})
    results = bench.run("surge s { design: caps\noutcome: fare\nmultiplier: m\nby: g\ncaps: 1 }", rows)
    assert objection(results, "s/cap=none/price_ratio") == "estimators_disagree"


def loans(is_best):
    """The score tells less about women. Selecting from 4 up is the best rule for everybody."""
    random = np.random.default_rng(0)
    is_woman, x = random.random(8000) < 0.5, random.integers(0, 8, 8000)
    repaid = random.random(8000) < np.where(is_woman, (x + 0.5) / 8, np.where(x >= 4, 0.9, 0.1))
    rows = pd.DataFrame({"g": np.where(is_woman, "F", "M"), "x": x, "z": random.integers(0, 2, 8000), "w": 1.0})
    return rows.assign(y=1.0 * repaid, d=1.0 * (x >= np.where(is_woman & (not is_best), 7, 4)))


@pytest.mark.parametrize("exact", ["", "exact: true\n"])
def test_a_margin_does_not_let_the_best_rule_be_beaten_by_a_worse_one(bench, exact):
    spec = FRONTIER.replace("margin", exact + "margin")
    assert bench.run(spec, loans(is_best=True)).verdict("f/d/alternative") == "inconclusive"


@pytest.mark.parametrize("column", ["y", "d", "g", "w"])
def test_an_alternative_must_survive_rows_lost_by_their_result(bench, column):
    fair, unfair = loans(is_best=True), loans(is_best=False)
    fair[column] = fair[column].mask((fair.g == "F") & (fair.d == 0) & (fair.y == 0))
    unfair[column] = unfair[column].mask(np.arange(8000) % 5 == 0)
    assert bench.run(FRONTIER, fair, "weight: w")["f/d/alternative"]["objection"] == "lost_rows"
    assert bench.run(FRONTIER, unfair, "weight: w").verdict("f/d/alternative") == "fail"


def test_a_tiny_group_hides_no_alternative(bench):
    rows = loans(is_best=False)
    rows.loc[:3, "g"] = "X"
    assert bench.run(FRONTIER, rows).verdict("f/d/alternative") == "fail"
