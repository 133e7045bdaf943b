"""Linear splines: a ramp from 0 to 1 between each knot and the next."""

import numpy as np

from auditlang.stats.arrays import Floats

ROWS_PER_TERM = 20


def segments_for(rows: float, factors: int = 1) -> int:
    """Of each spline in a product of this many. The product's terms grow with the square root of the rows."""
    terms = min(np.sqrt(rows) / (3.5 if factors == 1 else 2), 40 if factors == 1 else 64)
    return max(round(terms ** (1 / factors)), 2)


def knots_of(values: Floats, weight: Floats, segments: int) -> Floats:
    """From the lowest value to the highest, with equal weight between neighbors as far as ties allow."""
    order = np.argsort(values, kind="stable")
    shares = np.cumsum(weight[order]) / weight.sum()
    inner = values[order][np.searchsorted(shares, np.arange(1, segments) / segments - 1e-9)]
    return np.unique([values.min(), *inner, values.max()])


def ramps(values: Floats, knots: Floats) -> Floats:
    return np.clip((values[:, None] - knots[:-1]) / np.diff(knots), 0, 1)
