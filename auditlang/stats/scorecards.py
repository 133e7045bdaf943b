"""Points for each level of each input, whose sum predicts a number."""

from collections.abc import Sequence
from itertools import combinations_with_replacement

import numpy as np

from auditlang.stats.arrays import Codes, Floats, sum_by

# In people: how hard a level's points are pulled toward zero, and toward those of the next range.
_TOWARD_ZERO, _TOWARD_NEIGHBOR = 5, 40


def fit_points(
    levels: Sequence[Codes], counts: Sequence[int], ordered: Sequence[int], weight: Floats, sums: Floats
) -> list[Floats]:
    """Ridge regression of each column of `sums` over `weight`. The first `ordered` levels of an input are ranges.

    For each input the result has levels by columns. The intercept is left out.
    """
    starts = np.cumsum([0, *counts])
    gram = np.zeros((starts[-1], starts[-1]))
    for one, other in combinations_with_replacement(range(len(levels)), 2):
        block = sum_by(levels[one] * counts[other] + levels[other], weight, counts[one] * counts[other])
        gram[starts[one] : starts[one + 1], starts[other] : starts[other + 1]] = block.reshape(counts[one], -1)
    gram += np.triu(gram, 1).T
    has_next = np.concatenate([np.arange(count) < ranges - 1 for count, ranges in zip(counts, ordered, strict=True)])
    differences = np.diff(np.eye(starts[-1]), axis=0)[has_next[:-1]]
    gram += _TOWARD_ZERO * np.eye(len(gram)) + _TOWARD_NEIGHBOR * differences.T @ differences
    centered = sums - np.outer(weight, sums.sum(axis=0) / weight.sum())
    by_level = np.vstack([sum_by(codes, centered, count) for codes, count in zip(levels, counts, strict=True)])
    return np.split(np.linalg.solve(gram, by_level), starts[1:-1])
