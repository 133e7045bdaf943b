"""Designs in which the controls bend or act together, and the spec declares straight lines."""

import numpy as np
import pandas as pd

from tests.validation.harness import BrokenDesign
from tests.validation.regressions import comparison

QUESTION = "c/y/verdict/group"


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


def design(name, rule, controls, hidden):
    body = comparison(f"controls: {controls}", tolerance=0.04)
    return BrokenDesign(name, body, QUESTION, lender(rule), lender(rule, hidden))


SCENARIOS = [
    design("A cutoff in a control", "score >= 620", "score", 0.12),
    design("Two cutoffs that must both be met", "score >= 700 and debt <= 33", "score, debt", -0.085),
]
