"""Linear splines: a ramp from 0 to 1 between each knot and the next."""

import numpy as np

from auditlang.stats.arrays import Floats

ROWS_PER_TERM = 20
_LEAST_MASS, _TIMES_A_NEIGHBOR = 0.05, 4  # of the weight, at a value that stands out


def segments_for(rows: float, factors: int = 1) -> int:
    """Of each spline in a product of this many. The product's terms grow with the square root of the rows."""
    terms = min(np.sqrt(rows) / (3.5 if factors == 1 else 2), 40 if factors == 1 else 64)
    return max(round(terms ** (1 / factors)), 2)


def knots_of(values: Floats, shares: Floats, segments: int) -> Floats:
    """From the lowest of the distinct values to the highest, with equal shares between neighbors as far as ties allow.

    A value that many share, as 0 is for arrears, may be treated apart. So it gets a step to each side, and leaves the
    other knots to the other values.
    """
    stands_out = shares >= _LEAST_MASS
    steps_up = np.flatnonzero(stands_out[:-1] & (shares[:-1] > _TIMES_A_NEIGHBOR * shares[1:]))
    steps_down = np.flatnonzero(stands_out[1:] & (shares[1:] > _TIMES_A_NEIGHBOR * shares[:-1]))
    rest = shares.copy()
    rest[steps_up], rest[steps_down + 1] = 0, 0
    inner = np.searchsorted(np.cumsum(rest), (np.arange(1, segments) / segments - 1e-9) * rest.sum())
    steps = np.concatenate([steps_up, steps_down])
    return np.unique(values[np.concatenate([[0, -1], inner, steps, steps + 1])])


def ramps(values: Floats, knots: Floats) -> Floats:
    """Each is contiguous in memory, which is how fixed effects are taken out of it."""
    return np.clip((values - knots[:-1, None]) / np.diff(knots)[:, None], 0, 1).T
