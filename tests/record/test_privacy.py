"""No record or report holds a person's id, or a value that is one person's alone."""

import re

import numpy as np
import pandas as pd
import pytest

from auditlang.report.pages import render_html
from auditlang.results.stored import to_json

DECLARATIONS = """
protected group
protected age { kind: number }
outcome spent { better: higher }
outcome bought { better: higher }
treatment coupon {
  control: 0
  assignment: randomized
}
policy often = visits > 3 {
  effect: benefit
  score: spent
}
"""
LEARNED = "policy best {\nlearn: spent\ntreatment: coupon\ninputs: age, visits, balance\neffect: benefit\n}\n"
ANALYSES = {
    "criteria": "criteria c {\npolicy: often\noutcome: bought\nby: group\nindependence: ratio >= 80%\n}",
    "regression": "comparison c {\ndesign: cross_section\noutcome: spent\nby: group, age, balance\ncontrols: visits\n}",
    "within": "comparison c {\ndesign: within\noutcome: spent\nby: group, age\nfixed: household\n}",
    "paired": "comparison c {\ndesign: paired\npair: household\noutcome: spent\nby: group\n}",
    "equal_score": "comparison c {\ndesign: equal_score\npolicies: often\noutcome: spent\nby: group\n}",
    "scores": "criteria c {\npolicy: often\noutcome: bought\nby: group\ncalibration: gap <= 5%\n}",
    "counterfactual": "outcome formula = 2 * spent\n"
    "comparison c {\ndesign: counterfactual\noutcome: formula\nby: age\nchange: spent\nto: 2\n}",
    "experiment": "comparison c {\ndesign: experiment\ntreatment: coupon\noutcome: spent\nby: group\n}",
    "policies": LEARNED + "comparison c {\ndesign: policies\npolicies: best\ntreatment: coupon\noutcome: spent\n}",
    "proxies": "comparison c {\ndesign: proxies\ninputs: spent, balance\nby: group\n}",
    "caps": "surge c {\ndesign: caps\noutcome: spent\nmultiplier: 1 + visits / 10\nby: group\ncaps: 1.2\n}",
    "frontier": 'frontier c {\noutcome: bought\nby: group\ngroups: "A", "B"\ninputs: spent\npolicies: often\n}',
}
OUTLIER = {"spent": 87654.32, "age": 117.3219, "balance": 43219.87}


def people(size=400):
    random = np.random.default_rng(0)
    rows = pd.DataFrame(
        {
            "person": [f"PRIVATE-{number}" for number in range(size)],
            "household": [f"PRIVATE-HOME-{number // 2}" for number in range(size)],
            "group": ["A", "B"] * (size // 2),
            "age": random.uniform(18, 80, size).round(4),
            "visits": random.integers(0, 8, size),
            "spent": random.gamma(2, 20, size).round(2),
            "balance": np.where(random.random(size) < 0.05, random.gamma(2, 200, size), 0).round(2),
            "coupon": random.integers(0, 2, size),
            "bought": random.integers(0, 2, size),
        }
    )
    rows.loc[0, list(OUTLIER)] = list(OUTLIER.values())
    return rows


def test_no_id_and_no_extreme_value_is_stored_or_printed(bench):
    analyses = "\n".join(text.replace(" c {", f" on_{name} {{") for name, text in ANALYSES.items())
    rows = people()
    population = "join: person == survey.person\ncluster: household"
    survey = rows[["person", "group"]][:-5]
    record = bench.run(DECLARATIONS + analyses, rows.drop(columns="group"), population, survey=survey).record
    text = to_json(record) + render_html(record)
    assert "private-" not in text.casefold()
    numbers = np.array([float(own.replace(",", "")) for own in re.findall(r"[0-9][0-9,]*(?:\.[0-9]+)?", text)])
    assert not [name for name, value in OUTLIER.items() if np.isclose(numbers, value, rtol=1e-5).any()]


@pytest.mark.parametrize(("unit", "points"), [("rider", 3), ("census tract", 30)])
def test_a_row_is_drawn_only_if_it_is_a_place(bench, unit, points):
    body = "protected age { kind: area }\ncomparison c {\ndesign: cross_section\noutcome: spent\nby: age\n}"
    record = bench.run(body, people(30), f'unit: "{unit}"').record
    blocks = [block for topic in record["analyses"][0]["topics"] for block in topic["blocks"]]
    assert len(next(block for block in blocks if block["shape"] == "plane")["series"][0]["points"]) == points


def test_an_id_cannot_be_compared_by(bench):
    message = bench.refusal("comparison c {\ndesign: cross_section\noutcome: spent\nby: person\n}", people(40))
    assert "looks like an id" in message and "PRIVATE" not in message
