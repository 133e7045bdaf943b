"""A regression on the chance of belonging to a group.

Its slope is the linear estimator of the gap between members and others. The weighted one is a fixed part of it.
"""

from dataclasses import replace

import numpy as np

from auditlang.estimators.estimates import Estimates
from auditlang.estimators.regression.design import Design


def weighted_part(design: Design, center: float) -> float:
    """The probability's share in what the controls leave of the variation in true membership."""
    (column,), raw = design.columns[design.model.attribute], design.raw
    fit, weight = design.fit(design.model.controls), raw.weight.sum()
    mean = float(np.average(raw.mean[:, column], weights=raw.weight)) + center
    unseen = max(weight * mean * (1 - mean) - design.spread[column], 0)  # the sum of p(1 - p)
    return float(1 / (1 + unseen * fit.inverse[column, column]))


def scaled(linear: Estimates, part: float) -> Estimates:
    return replace(
        linear.conditional, estimate=linear.estimate * part, se=linear.se * part, cautious_se=linear.spread * part
    )
