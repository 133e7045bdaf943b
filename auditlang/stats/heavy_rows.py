"""Weights that depend on the result, as when all the selected are sampled and few of the rest.

A small group may then have drawn none of the heavy rows, and its own weights say nothing of that.
"""

import numpy as np

from auditlang.stats.arrays import Codes, Flags, Floats, ratio, sum_by
from auditlang.stats.proportions import SMALL_CELL

_HEAVIER = 1.5  # one result's rows over the other's. Weights that ignore the result seldom reach it.


def sums_by_result(
    part: Codes, parts: int, hit: Flags, people: Floats, weight: Floats, squared_weight: Floats
) -> Floats:
    """Those three sums, by misses and hits, by part."""
    sums = [sum_by(hit * parts + part, values, 2 * parts) for values in (people, weight, squared_weight)]
    return np.reshape(sums, (3, 2, parts))


def split_by_result(
    people: Floats, weight: Floats, squared_weight: Floats, rate: Floats, squared_rate: Floats
) -> Floats:
    """The same for cells that hold both results, from their rates by weight and by its square."""
    weights, squares = (
        np.clip([1 - share, share], 0, 1).round(12) * sums
        for share, sums in ((rate, weight), (squared_rate, squared_weight))
    )
    sizes = np.nan_to_num(ratio(weights**2, squares), posinf=0)
    return np.array([people * np.nan_to_num(ratio(sizes, sizes.sum(axis=0))), weights, squares])


def most_size(sums: Floats) -> Floats:
    """The effective size of each part that has under five of the heavy rows, if they weigh what everyone's do.

    Infinite for the other parts. It takes `sums_by_result`.
    """
    (people, weight, squared), (all_people, all_weight, all_squared) = sums, sums.sum(axis=2, keepdims=True)
    typical = ratio(all_squared, all_weight)
    # A part may be oversampled as a whole, which its rows with the other result show.
    expected = typical * ratio(ratio(weight, people), ratio(all_weight, all_people))[::-1]
    is_thin = (typical > _HEAVIER * typical[::-1]) & (weight < SMALL_CELL * expected)
    each = np.maximum(np.nan_to_num(ratio(squared, weight)), np.where(is_thin, expected, 0))
    return np.where(is_thin.any(axis=0), ratio(weight.sum(axis=0) ** 2, (each * weight[::-1]).sum(axis=0)), np.inf)
