"""Array types, and sums by group."""

from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

Floats: TypeAlias = NDArray[np.floating[Any]]
Codes: TypeAlias = NDArray[np.intp]
Flags: TypeAlias = NDArray[np.bool_]


def level_count(codes: Codes) -> int:
    return int(codes.max(initial=-1)) + 1


def sum_by(codes: Codes, values: Floats, size: int | None = None) -> Floats:
    """Sums of a vector, or of each column of a matrix, for each code."""
    size = level_count(codes) if size is None else size
    if values.ndim == 1:
        return np.bincount(codes, values, size).astype(float, copy=False)
    sums = np.empty((size, values.shape[1]))
    for index in range(values.shape[1]):
        sums[:, index] = np.bincount(codes, values[:, index], size)
    return sums


def recode(values: Codes | Floats) -> Codes:
    """The distinct values numbered in order, from 0 with no gaps."""
    if values.dtype == np.intp and len(values) and values.min() >= 0 and values.max() < 8 * len(values):
        is_used = np.zeros(int(values.max()) + 1, dtype=bool)  # several times as fast as sorting
        codes = np.asarray(values, dtype=np.intp)
        is_used[codes] = True
        return np.asarray((np.cumsum(is_used) - 1)[codes])
    return np.unique(values, return_inverse=True)[1]


def middle_ranks(sizes: Floats) -> Floats:
    """For bins in order: the share of the whole that lies below the middle of each."""
    return ratio(np.cumsum(sizes) - sizes / 2, sizes.sum())


def dummies(codes: Codes) -> Floats:
    """One column for each level but the first."""
    return np.asarray(codes[:, None] == np.arange(1, level_count(codes)), dtype=float)


def combine(*codes: Codes) -> Codes:
    combined = codes[0]
    for other in codes[1:]:
        combined = recode(combined * level_count(other) + other)
    return combined


def is_nested(inner: Codes, outer: Codes) -> bool:
    """Whether each level of `inner` lies within one level of `outer`."""
    parent = np.zeros(level_count(inner), dtype=np.intp)
    parent[inner] = outer
    return bool((parent[inner] == outer).all())


def outermost(dimensions: list[Codes]) -> list[int]:
    """The ways of clustering that lie within no other, fewest clusters first. The others add nothing."""
    chosen: list[int] = []
    for index in sorted(range(len(dimensions)), key=lambda index: level_count(dimensions[index])):
        if not any(is_nested(dimensions[index], dimensions[other]) for other in chosen):
            chosen.append(index)
    return chosen


def spans_clusters(group: Codes, groups: int, dimensions: list[Codes]) -> Flags:
    """Whether each group lies in more than one cluster, in every way of clustering."""
    spans = np.ones(groups, dtype=bool)
    for clusters in dimensions:
        any_cluster = np.zeros(groups, dtype=np.intp)
        any_cluster[group] = clusters
        spans &= np.bincount(group, clusters != any_cluster[group], groups) > 0
    return spans


def ratio(top: Floats | float, bottom: Floats | float) -> Floats:
    """NaN for 0/0 and infinite for x/0, without a warning."""
    with np.errstate(divide="ignore", invalid="ignore", over="ignore"):
        return np.asarray(np.divide(top, bottom))


def standard_error(variance: Floats) -> Floats:
    """NaN where the variance is zero or infinite: neither is a measure of precision."""
    return np.sqrt(np.where((variance > 0) & np.isfinite(variance), variance, np.nan))
