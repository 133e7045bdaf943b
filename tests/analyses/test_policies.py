import numpy as np
import pandas as pd
import pytest

from tests import coupons
from tests.coupons import DEFINITIONS, RANKING, RESPONDERS, a_test, printed_rules

TREATMENT = 'treatment arm {\ncontrol: "none"\nassignment: randomized\n}\noutcome y { better: higher }\n'


def ranking(policies, *lines):
    return (
        f"comparison r {{\ndesign: policies\npolicies: {policies}\ntreatment: arm\noutcome: y\n"
        + "\n".join(lines)
        + "\n}\n"
    )


def learned(*lines, inputs="x, town"):
    return f"policy best {{\nlearn: y\ntreatment: arm\ninputs: {inputs}\neffect: benefit\n" + "\n".join(lines) + "\n}\n"


def trial(size=6000, arms=("none", "mail"), seed=0):
    """Mail gains 3 where x is 6 or more, except in town Z, and loses 1 elsewhere. A call gains 4 in town Z."""
    random = np.random.default_rng(seed)
    rows = pd.DataFrame(
        {"arm": random.choice(arms, size), "x": random.integers(0, 10, size), "town": random.choice(list("XYZ"), size)}
    )
    rows["sex"] = np.where(random.random(size) < 0.2 + 0.6 * (rows.town == "X"), "F", "M")
    mail, call = np.where((rows.x >= 6) & (rows.town != "Z"), 3, -1), np.where(rows.town == "Z", 4, -1)
    return rows.assign(
        y=(rows.x + (rows.arm == "mail") * mail + (rows.arm == "call") * call + random.normal(size=size)).round(1)
    )


def scores(rows, selected):
    """Each row's augmented inverse-probability score, with the rule's own cells as the model."""
    inside = rows[selected]
    treated, means = inside.arm == "mail", inside.groupby("arm").y.mean()
    correction = np.where(
        treated, (inside.y - means["mail"]) / treated.mean(), -(inside.y - means["none"]) / (1 - treated.mean())
    )
    return (means["mail"] - means["none"] + pd.Series(correction, inside.index)).reindex(rows.index, fill_value=0)


def test_gains_and_their_paired_difference_match_the_rows(bench):
    rows = trial()
    body = TREATMENT + "policy high = x >= 6\npolicy most = x >= 5\n" + ranking("high, most", "cost: 0.25")
    results = bench.run(body, rows)
    high, most = (scores(rows, rows.x >= cut) - 0.25 * (rows.x >= cut) for cut in (6, 5))
    for identity, expected in (("r/high/gain/y", high), ("r/most/against_best/y", most - high)):
        assert results.estimate(identity) == pytest.approx(expected.mean())
        assert results[identity]["se"] == pytest.approx(expected.sem(), rel=2e-3)


def test_a_projection_reweights_each_cells_effect(bench):
    rows, later = trial(), trial(2000, seed=1).query("town != 'X' or x < 8").drop(columns=["arm", "y"])
    populations = "population a { from: rows }\npopulation b { from: later }\nprotected sex\n"
    body = populations + TREATMENT + 'policy p = x >= 6 or town == "X"\n' + ranking("p", "deploy: b", "by: sex")
    results = bench.run(body, rows, later=later)

    def cell(frame):
        return (frame.x >= 6) * 2 + (frame.town == "X")

    effects = rows.groupby([cell(rows), "arm"]).y.mean().unstack().eval("mail - none")
    assert results.estimate("r/p/projected_gain/y") == pytest.approx(
        (cell(later).map(effects) * (cell(later) > 0)).mean()
    )
    reached = later[cell(later) > 0]
    assert results.estimate("r/p/selection_rate/sex=F") == pytest.approx(
        (reached.sex == "F").sum() / (later.sex == "F").sum()
    )
    assert results.estimate("r/p/share_of_selected/sex=F") == pytest.approx((reached.sex == "F").mean())
    assert results.estimate("r/share_of_population/sex=F") == pytest.approx((later.sex == "F").mean())


def test_the_true_rule_is_learned_and_judged_on_half(bench):
    results = bench.run(TREATMENT + learned() + ranking("best"), trial())
    assert set(printed_rules(results.record)[0].split(" and ")) == {"x >= 6", 'town != "Z"'}
    found, whole = results["r/best/gain/y"], scores(trial(), trial().eval("x >= 6 and town != 'Z'")).sem()
    assert found["low"] < 3 * 0.4 * 2 / 3 < found["high"]
    assert found["se"] == pytest.approx(whole * 2**0.5, rel=0.1)
    assert results.checks("r/best/gain/y")["learning on other halves"]["status"] == "held"


@pytest.mark.parametrize("arms", [("none", "mail"), ("none", "mail", "call")], ids=["two arms", "three arms"])
@pytest.mark.parametrize("depth", [1, 3])
def test_the_printed_rule_is_the_rule_that_was_judged(bench, arms, depth):
    rows = trial(arms=arms)
    rows.loc[::11, "x"] = rows.loc[::13, "town"] = None
    first = bench.run(
        TREATMENT + learned(f"depth: {depth}", inputs="x, town, x > 7") + ranking("best", "by: sex"), rows
    )
    pasted = bench.run(
        TREATMENT + f"policy best = {printed_rules(first.record)[0]}\n" + ranking("best", "by: sex"), rows
    )
    assert 0 < first.estimate("r/best/selection_rate/sex=F") == pasted.estimate("r/best/selection_rate/sex=F")
    assert first["r/best/gain/y"]["low"] < pasted.estimate("r/best/gain/y") < first["r/best/gain/y"]["high"]


def test_a_budget_a_cost_and_a_tolerance_bind(bench):
    def run(*lines, judged=""):
        return bench.run(TREATMENT + learned(*lines) + ranking("best", "by: sex") + judged, trial())

    assert 0.1 < run("budget: 15%").estimate("r/best/selection_rate") <= 0.15
    assert printed_rules(run("cost: 4").record) == ["false"]
    results = run(judged="criteria c {\npolicy: best\nby: sex\nindependence: ratio >= 90%\n}")
    assert (
        results.estimate("r/best/lowest_to_highest/sex")
        < 0.9
        <= results.estimate("r/best_within_tolerance/lowest_to_highest/sex")
    )
    assert results["r/best_within_tolerance/against_unconstrained/y"]["estimate"] < 0
    assert results.estimate("c/best/selection_rate/sex=F") == results.estimate("r/best/selection_rate/sex=F")


def test_the_holdout_follows_content_and_splits_identical_rows(bench):
    rows = trial().assign(y=lambda frame: (frame.y > 6).astype(int))
    body = TREATMENT + learned() + ranking("best") + "criteria c {\npolicy: best\nby: town\noutcome: y\n}"
    first, shuffled = (bench.run(body, frame) for frame in (rows, rows.sample(frac=1, random_state=1)))
    assert first["r/best/gain/y"]["estimate"] == pytest.approx(shuffled["r/best/gain/y"]["estimate"])
    counted = bench.run(body, rows.value_counts().reset_index(), population="count: count")
    for results in (first, counted):
        assert results.estimate("c/best/rows/town") == pytest.approx(3000, abs=4 * 6000**0.5 / 2)
        assert results["r/best/gain/y"]["low"] > 0
    retyped = bench.run(body, rows.assign(town=rows.town.where(rows.index % 5 > 0, rows.town.str.lower())))
    assert retyped["r/best/gain/y"] == first["r/best/gain/y"]


def test_the_holdout_is_the_same_however_a_yes_or_no_is_spelled(bench):
    rows = trial().assign(y=lambda frame: (frame.y > 6).astype(int), arm=lambda frame: frame.arm == "mail")
    body = TREATMENT.replace('"none"', "false") + learned() + ranking("best")
    spelled = np.where(rows.arm, np.resize(["yes", "y", "true"], len(rows)), np.resize(["no", "0"], len(rows)))
    clean, mixed = (bench.run(body, own)["r/best/gain/y"] for own in (rows, rows.assign(arm=spelled)))
    assert (mixed["estimate"], mixed["se"]) == (clean["estimate"], clean["se"])


def test_whole_clusters_are_held_out(bench):
    rows = trial().assign(site=np.arange(6000) // 100)
    body = TREATMENT + learned() + "criteria c {\npolicy: best\nby: town\noutcome: y > 6\n}"
    held = bench.run(body, rows, population="cluster: site").estimate("c/best/rows/town")
    assert held % 100 == 0 < held < 6000


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        ("policy p = y > 3\n" + ranking("p"), "reads the outcome `y`"),
        ('policy p = arm == "mail"\n' + ranking("p"), "reads the treatment"),
        ('policy p = if x > 3 then "post" else "none"\n' + ranking("p"), '"post", an arm with no rows'),
        (learned(inputs="x, y * 2") + ranking("best"), "reads the outcome"),
        (learned() + "let a = not best", "learned when the audit runs"),
        (learned() + ranking("best", "cost: 1"), "as if treating were free"),
        ("policy p = x > 3 { budget: 5% }", "remove the budget"),
        (
            "policy p = x > 3 { effect: benefit }\ncriteria c {\npolicy: p\ntreatment: arm\noutcome: y\nby: sex\n}",
            "not a yes or no",
        ),
    ],
    ids=lambda value: value[-25:],
)
def test_a_faulty_rule_is_refused(bench, body, expected):
    assert expected in bench.refusal(TREATMENT + body, trial(300))


def test_in_a_large_test_gains_and_responders_rates_are_the_generators(bench):
    results = bench.run(DEFINITIONS + RANKING + RESPONDERS, a_test(1_000_000, 1), file="rows.parquet")
    assert results.estimate("rank/planned/gain/revenue") == pytest.approx(
        coupons.true_gain('cart and channel != "Search"'), abs=0.08
    )
    assert results.estimate("rank/learned/gain/revenue") == pytest.approx(
        coupons.true_gain(printed_rules(results.record)[0]), abs=0.1
    )
    for rate, truth in coupons.true_rates("Female").items():
        found = results[f"c/planned/{rate}/sex=Female"]
        assert found["estimate"] == pytest.approx(truth, abs=4 * found["se"])
        assert found["high"] - found["low"] < 0.15


def test_responders_are_inconclusive_at_5000_customers(bench):
    runs = [bench.run(DEFINITIONS + RESPONDERS, a_test(5000, seed)) for seed in range(1, 6)]
    assert {results.verdict("c/planned/separation/sex") for results in runs} == {"inconclusive"}
