"""Each kind of analysis has its own way of resting on a few people."""

import json

import numpy as np
import pandas as pd
import pytest

import auditlang

HEAD = """audit "Synthetic decisions"
data rows = "rows.csv"
population { from: rows }
"""
FUNNEL = """protected race
policy called { effect: benefit }
policy hired { effect: benefit }
criteria c {
  policy: called, hired
  by: race
  strata: team
  standard: four_fifths
}"""
PAIRED = """protected sex { reference: "Male" }
outcome won
comparison c {
  design: paired
  pair: couple
  outcome: won
  by: sex
}"""


def versions(body, rows):
    return [auditlang.run(HEAD + body, {"rows": rows}, public=public) for public in (False, True)]


def candidates(*cells):
    """Each cell is a race, a team, and how many were turned away, only called, and hired."""
    stages = [(0, 0), (1, 0), (1, 1)]
    rows = [(race, team, *stage) for race, team, *sizes in cells for stage in np.repeat(stages, sizes, axis=0)]
    return pd.DataFrame(rows, columns=["race", "team", "called", "hired"])


REVERSED = [
    ("Ash", "x", 20, 20, 360),
    ("Ash", "y", 60, 30, 10),
    ("Beech", "x", 10, 10, 280),
    ("Beech", "y", 500, 200, 300),
]


def test_the_four_fifths_rule_keeps_its_figures_and_says_what_the_strata_do():
    full, public = versions(FUNNEL, candidates(*REVERSED))
    for decision in ("hired", "hired/stage", "whole_funnel"):
        for measure in ("selected", "four_fifths_ratio", "fisher_p", "shortfall", "under_four_fifths"):
            exact, published = (own[f"c/{decision}/{measure}/race=Beech"] for own in (full, public))
            assert (published.estimate, published.value, published.withheld) == (exact.estimate, exact.value, False)
    adjusted = public["c/hired/adjusted_impact_ratio/race=Beech"].estimate
    assert public["c/hired/four_fifths_ratio/race=Beech"].estimate < 0.8 < 1 < adjusted
    assert any(f"held equal, the ratio is about {adjusted:.2f}" in own.summary for own in public.answers)


def test_nothing_is_set_against_a_small_group_that_has_the_highest_rate():
    rows = candidates(("Ash", "x", 50, 40, 60), ("Beech", "x", 50, 40, 40), ("Quandong", "x", 1, 0, 6))
    full, public = versions(FUNNEL, rows)
    assert full["c/hired/adjusted_impact_ratio/race=Quandong"].estimate == 1
    assert public["c/hired/adjusted_impact_ratio/race=Ash"].estimate == 1
    assert public["c/hired/four_fifths_ratio/race=Beech"].estimate == pytest.approx((40 / 130) / (60 / 150))
    assert "Quandong" not in json.dumps(public.record)


def test_the_few_who_are_stopped_at_a_stage_leave_no_trace():
    def published(stopped):
        rows = candidates(("Ash", "x", 205 - stopped, stopped, 200), ("Beech", "x", 100, 100, 100))
        results = auditlang.run(HEAD + FUNNEL, {"rows": rows}, public=True)
        return {name: (own.estimate, own.value) for name, own in results.items() if not own.rounded_to}

    assert published(2) == published(4)


def couples(both, her_only, his_only, neither, alone=0):
    results = np.repeat([(1, 1), (1, 0), (0, 1), (0, 0)], [both, her_only, his_only, neither], axis=0).ravel()
    won = np.concatenate([results, np.resize([1, 1, 0, 0], alone)])
    couple = [f"Id{at // 2 if at < len(results) else at}x" for at in range(len(won))]
    return pd.DataFrame({"couple": couple, "sex": np.resize(["Female", "Male"], len(won)), "won": won})


@pytest.mark.parametrize(
    ("rows", "withheld"),
    [
        (couples(50, 20, 40, 50), set()),
        (couples(50, 3, 40, 50), {"total"}),
        (couples(2, 1, 2, 1, alone=400), {"total", "mean"}),
    ],
)
def test_a_few_pairs_are_a_small_count(rows, withheld):
    public = auditlang.run(HEAD + PAIRED, {"rows": rows}, public=True)
    assert {measure for measure in ("total", "mean") if public[f"c/won/{measure}/sex=Female"].withheld} == withheld


@pytest.mark.parametrize(("members", "is_withheld"), [(6, True), (200, False)])
def test_a_few_members_by_probability_are_a_small_count(members, is_withheld):
    rows = pd.DataFrame({"p": 1.0 * (np.arange(600) < members), "hired": np.resize([1, 0, 0], 600)})
    body = """protected p { kind: probability }
policy hired { effect: benefit }
criteria c {
  policy: hired
  by: p
  independence: ratio >= 80%
}"""
    assert auditlang.run(HEAD + body, {"rows": rows}, public=True)["c/hired/impact_ratio/p"].withheld == is_withheld


def test_the_standard_error_of_a_model_does_not_give_away_a_hidden_size():
    body = """protected race { reference: "Ash" }
outcome pay
comparison c {
  design: cross_section
  outcome: pay
  by: race
  population: recent
}
population recent {
  from: rows
  keep: year > 2000
}"""

    def published(left_out):
        rows = pd.DataFrame({"race": np.repeat(["Beech", "Ash"], [126, 4000]), "pay": np.resize([40.0, 60], 4126)})
        rows["year"] = np.where(rows.index < left_out, 1999, 2020)
        more = "\ncomparison d {\ndesign: cross_section\noutcome: pay\nby: race\npopulation: everyone\n}"
        spec = HEAD.replace("population", "population everyone") + body + more
        results = auditlang.run(spec, {"rows": rows}, public=True)
        return {name: (results[f"{name}/pay/total/race=Beech"]) for name in "cd"}

    two, four = published(2), published(4)
    assert two["c"].rounded_to
    assert [(own.se, own.power) for own in two.values()] == [(own.se, own.power) for own in four.values()]


def test_a_ratio_between_the_halves_of_a_number_is_published():
    body = """protected share { kind: area }
outcome fare { better: lower }
surge c {
  design: caps
  outcome: fare
  multiplier: boost
  quantity: trips
  by: share
  caps: 1.5
}"""
    random = np.random.default_rng(0)
    share, boost = random.integers(1, 60, 3000) / 60, random.choice([1, 1.5, 2], 3000)
    rows = pd.DataFrame({"share": share, "boost": boost, "trips": 1, "fare": boost * random.uniform(2, 3, 3000)})
    full, public = (results["c/cap=1.5/price_ratio/share"] for results in versions(body, rows))
    assert public.estimate == pytest.approx(full.estimate, abs=public.rounded_to)
