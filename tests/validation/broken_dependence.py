"""Rows that depend on each other, and rows whose cluster is blank."""

from functools import partial

import numpy as np
import pandas as pd

from tests.validation.harness import BrokenDesign

GAP = "comparison c {{\ndesign: cross_section\noutcome: pay\nby: {}\n}}"
PAIRS = "protected group\ncomparison c {\ndesign: paired\npair: job\noutcome: y\nby: group\n}"
RATIO = "protected group\npolicy hired { effect: benefit }\n"
RATIO += "criteria c {\npolicy: hired\nby: group\nindependence: ratio >= 80%\n}"


def monthly_pay(random):
    person = np.repeat(np.arange(80), 12)
    pay = random.normal(size=80)[person] + random.normal(0, 0.3, len(person))
    return pd.DataFrame({"employee_id": person, "group": np.where(person % 2, "a", "b"), "pay": pay})


def known_by_name(random):
    rows = monthly_pay(random)
    return rows.assign(name="Person " + (rows.pop("employee_id") + 80 * random.integers(10**6)).astype(str))


def joined_share(random):
    tract = random.integers(0, 40, 800)
    rows = pd.DataFrame({"tract": tract, "pay": random.normal(size=40)[tract] + random.normal(size=800)})
    return {"rows": rows, "tracts": pd.DataFrame({"tract": range(40), "share": random.random(40)})}


def screened_out(random):
    """Half of one group never reach a recruiter, and the rest are treated like the others."""
    is_b = random.random(4000) < 0.5
    is_seen = ~is_b | (random.random(4000) < 0.5)
    recruiter = np.where(is_seen, random.integers(0, 40, 4000), np.nan)
    hired = is_seen & (random.random(4000) < 0.5)
    return pd.DataFrame({"group": np.where(is_b, "b", "a"), "recruiter": recruiter, "hired": hired})


def reused(random, column, count, spread=0.5, gap=0.0, pairs=600):
    """Each tester is of one group, and has a manner of their own. Each employer has a leaning of its own."""
    job, second = np.tile(np.arange(pairs), 2), np.repeat([0, 1], pairs)
    who = random.integers(count // 2, size=2 * pairs) * 2 + second if column == "tester" else job % count
    own = random.normal(0, spread, count)[who] * (1 if column == "tester" else second)
    y = random.normal(size=pairs)[job] + own + gap * second + random.normal(size=2 * pairs) > 0.5
    return pd.DataFrame({"job": job, "group": np.where(second, "b", "a"), column: who, "y": y})


SCENARIOS = [
    *(
        BrokenDesign(f"Pairs that share {count} {name}", PAIRS, None, fair=partial(reused, column=column, count=count))
        for name, column, count in (("testers", "tester", 16), ("employers", "employer_id", 20))
    ),
    BrokenDesign("Twelve rows for each employee", "protected group\n" + GAP.format("group"), None, fair=monthly_pay),
    BrokenDesign("Twelve rows for each name", "protected group\n" + GAP.format("group"), None, fair=known_by_name),
    BrokenDesign(
        "An attribute joined from tracts",
        "protected share { kind: number }\n" + GAP.format("share"),
        None,
        fair=joined_share,
        population="join: tract == tracts.tract",
    ),
    BrokenDesign("The rejected have no cluster", RATIO, None, unfair=screened_out, population="cluster: recruiter"),
]
