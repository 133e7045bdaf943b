"""Designs in which the controls bend or act together, and the spec declares straight lines."""

from functools import partial

import numpy as np
import pandas as pd

from tests.validation.harness import BrokenDesign
from tests.validation.regressions import comparison

QUESTION = "c/y/verdict/group"
ONE_CONTROL = comparison("controls: x", tolerance=0.04)


def lender(rule, advantage=0.0):
    """The rule reads no group. `advantage` is the true gap, for the group with the lower scores."""

    def draw(random, size=4000):
        second = random.random(size) < 0.3
        rows = pd.DataFrame(
            {
                "group": np.where(second, "G1", "G0"),
                "score": random.normal(700 - 70 * second, 50).round(),
                "debt": random.normal(35 + 6 * second, 8).round(1),
            }
        )
        return rows.assign(y=rows.eval(rule) + advantage * second + random.normal(0, 0.1, size))

    return draw


def arrears(random, gap=0.0, size=4000):
    """Most have none, and the rule asks only whether there are any."""
    second = random.random(size) < 0.2
    owed = (random.random(size) < np.where(second, 0.16, 0.01)) * random.lognormal(5, 1.5, size)
    y = 1.0 * (owed > 0) + gap * second + random.normal(0, 0.1, size)
    return pd.DataFrame({"group": np.where(second, "G1", "G0"), "x": owed, "y": y})


def apart(random, gap=0.0, size=2000, overlap=0.0):
    """The rule is a step in the control, just where one group ends and the other begins."""
    second = random.random(size) < 0.4
    x = random.uniform(0, 1 + overlap, size) + second * (1 - overlap)
    y = 1.0 * (x > 1) + gap * second + random.normal(0, 0.3, size)
    return pd.DataFrame({"group": np.where(second, "G1", "G0"), "x": x, "y": y})


def design(name, rule, controls, hidden):
    body = comparison(f"controls: {controls}", tolerance=0.04)
    return BrokenDesign(name, body, QUESTION, lender(rule), lender(rule, hidden))


SCENARIOS = [
    design("A cutoff in a control", "score >= 620", "score", 0.12),
    design("Two cutoffs that must both be met", "score >= 700 and debt <= 33", "score, debt", -0.085),
    BrokenDesign("A step at a value that most share", ONE_CONTROL, QUESTION, arrears, partial(arrears, gap=-0.12)),
    BrokenDesign("No overlap in a control", ONE_CONTROL, QUESTION, apart, partial(apart, gap=-1)),
]
