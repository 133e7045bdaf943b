import numpy as np
import pandas as pd
import pytest

ROWS = pd.DataFrame({"sex": ["F", "M"] * 10, "points": np.arange(20.0), "stars": np.arange(20) // 5})
COUNT = "criteria c {\npolicy: top\nby: sex\nindependence: ratio >= 80%\n}"


@pytest.mark.parametrize(("budget", "places"), [("35%", 7), ("39%", 7), ("1%", 0), ("100%", 20)])
def test_an_expression_sees_the_highest_whole_number_of_rows(bench, budget, places):
    body = f'policy top {{\nscore: points\nbudget: {budget}\n}}\nprotected chosen = if top then "in" else "out"'
    sizes = bench.run(body, ROWS)
    assert sizes.get("population/size/chosen=in", {"estimate": 0})["estimate"] == places


def test_an_expression_cannot_use_a_budget_that_splits_a_tie(bench):
    refusal = bench.refusal("policy top {\nscore: stars\nbudget: 30%\n}\nprotected chosen = not top", ROWS)
    assert "selected in part" in refusal and "score > 2" in refusal


@pytest.mark.parametrize(
    ("policy", "words"),
    [
        ("policy top {\nscore: points\neffect: benefit\n}", "has only a `score`"),
        ("policy top {\nbudget: 3%\neffect: benefit\n}", "needs a way to rank"),
        ("policy top = points > 3 {\nscore: points\nbudget: 3%\neffect: benefit\n}", "has no `budget`"),
        ("let again = top + 1\npolicy top {\nscore: again\nbudget: 3%\neffect: benefit\n}", "form a circle"),
    ],
)
def test_a_policy_that_decides_nothing_is_refused(bench, policy, words):
    assert words in bench.refusal(f"{policy}\n{COUNT}", ROWS)


def test_a_rule_that_treats_ties_in_part_gains_that_part_of_their_effect(bench):
    random = np.random.default_rng(1)
    rows = pd.DataFrame(
        {"stars": np.arange(2000) // 500, "coupon": np.arange(2000) % 2, "sex": random.choice(["F", "M"], 2000)}
    )
    rows["spent"] = rows.stars * rows.coupon + random.normal(size=2000)
    found = bench.run(
        "treatment coupon {\ncontrol: 0\nassignment: randomized\n}\noutcome spent { better: higher }\n"
        "policy top {\nscore: stars\nbudget: 30%\n}\npolicy narrow = stars > 2\npolicy wide = stars >= 2\n"
        "comparison p {\ndesign: policies\npolicies: top, narrow, wide\ntreatment: coupon\noutcome: spent\nby: sex\n}\n"
        "comparison q {\ndesign: proxies\ninputs: stars\nby: sex\n}",
        rows,
    )
    for measure in (
        "p/{}/gain/spent",
        "p/{}/selection_rate/sex=F",
        "q/{}/selection_rate_gap/"
        + min("sex=F", "sex=M", key=lambda group: found.estimate(f"population/size/{group}")),
    ):
        top, narrow, wide = (found.estimate(measure.format(name)) for name in ("top", "narrow", "wide"))
        assert top == pytest.approx(0.8 * narrow + 0.2 * wide)
