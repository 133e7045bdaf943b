"""Designs in which a small side has drawn none of the rare rows that carry everyone's noise."""

import numpy as np
import pandas as pd

from tests.validation.experiments import TREATMENT
from tests.validation.harness import BrokenDesign

POLICY = "protected g\npolicy flagged = y == 1 { effect: harm }\n"
RATES = POLICY + "criteria c {\npolicy: flagged\nby: g\nindependence: ratio >= 80%%\n%s\n}"
EFFECT = TREATMENT + "comparison e {\ndesign: experiment\ntreatment: b\noutcome: y\ntolerance: %s\n}"


def cases_and_controls(random, size=40_000):
    """All who were flagged are sampled, and one in 100 of the rest."""
    group = random.choice(["A", "B", "C"], size, p=[0.7, 0.2975, 0.0025])
    rows = pd.DataFrame({"g": group, "y": (random.random(size) < 0.1) * 1, "site": random.choice(["P", "Q"], size)})
    rows = rows[(rows.y == 1) | (random.random(size) < 0.01)]
    return rows.assign(w=np.where(rows.y == 1, 1, 100))


def claims(rate, treated_rate):
    def draw(random):
        is_treated = np.arange(5060) < 60
        has_claim = random.random(5060) < np.where(is_treated, treated_rate, rate)
        return pd.DataFrame({"b": is_treated, "y": has_claim * random.gamma(4, 25, 5060)})

    return draw


SCENARIOS = [
    BrokenDesign("The flagged are oversampled", RATES % "", None, cases_and_controls, population="weight: w"),
    BrokenDesign(
        "The flagged are oversampled, in strata",
        RATES % "strata: site",
        None,
        cases_and_controls,
        population="weight: w",
    ),
    BrokenDesign("A rare amount in a small arm", EFFECT % 0.5, None, fair=claims(0.01, 0.01)),
    BrokenDesign("A rare amount that a small arm has more of", EFFECT % 1, None, unfair=claims(0.005, 0.02)),
]
