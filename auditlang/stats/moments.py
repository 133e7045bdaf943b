"""Weighted first and second moments by cell: all that least squares needs of the rows."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cache, cached_property
from math import isqrt

import numpy as np

from auditlang.stats.arrays import Codes, Flags, Floats, ratio, sum_by

_MOST_ITERATIONS = 20_000


class NoConvergence(ArithmeticError):
    pass


@dataclass(frozen=True)
class Moments:
    """A combination of the columns is written as a vector with one entry for each.

    Only the leading columns vary within a cell, so only they have a scatter matrix.
    """

    weight: Floats  # cells
    mean: Floats  # cells by columns
    within: Floats  # cells by the upper triangle of the scatter matrix, which is about the cell's mean
    is_counted: Flags | None = None  # each cell's scatter, if not all are

    @property
    def varying(self) -> int:
        return isqrt(2 * self.within.shape[1])

    @property
    def columns(self) -> int:
        return int(self.mean.shape[1])

    @cached_property
    def scatter(self) -> Floats:
        """Cells by varying columns by varying columns. It is twice the size of `within`, so large models do without."""
        return self.squared(self.within)

    def squared(self, triangles: Floats) -> Floats:
        """The symmetric matrices of which the last axis holds the upper triangles."""
        return np.take(triangles, _triangle(self.varying)[2], axis=-1)

    @cached_property
    def gram(self) -> Floats:
        """The weighted sum over rows of each product of two columns."""
        counted = np.ones(len(self.weight)) if self.is_counted is None else self.is_counted.astype(float)
        gram = self.mean.T @ (self.mean * self.weight[:, None])
        gram[: self.varying, : self.varying] += self.squared(counted @ self.within)
        return gram

    def products(self, left: Floats, right: Floats) -> Floats:
        """For each cell, the weighted sum over its rows of each combination in `left` times the one `right`."""
        between = (self.mean @ left) * (self.weight * (self.mean @ right))[:, None]
        is_wide = left.shape[1] > self.varying
        within = self.products_within(np.eye(self.varying) if is_wide else left, right[:, None])
        if is_wide:
            within = within @ left[: self.varying]
        return between + (within if self.is_counted is None else within * self.is_counted[:, None])

    def products_within(self, left: Floats, right: Floats) -> Floats:
        """The same about each cell's mean, for each combination in `left` and its fellow in `right`."""
        rows, columns, _ = _triangle(self.varying)
        factors = left[rows] * right[columns] + left[columns] * right[rows] * (rows != columns)[:, None]
        needed = np.flatnonzero(factors.any(axis=1))
        used = needed if len(needed) < len(factors) / 8 else slice(None)  # choosing some makes a copy
        return np.asarray(self.within[:, used] @ factors[used])

    def only(self, cells: Flags) -> "Moments":
        return Moments(self.weight[cells], self.mean[cells], self.within[cells])

    def counting(self, cells: Flags) -> "Moments":
        """The others stay, and count for nothing in `gram` and `products`, so that the scatter is not copied."""
        return replace(self, weight=self.weight * cells, is_counted=cells)

    def absorbing(self, effects: Sequence[Codes]) -> "Moments":
        """Net of fixed effects or, where there are none, of a constant."""
        return replace(self, mean=demean(self.mean, self.weight, effects))


@cache
def _triangle(size: int) -> tuple[Codes, Codes, Codes]:
    """The row and the column of each entry in an upper triangle, and the entry for each place in the matrix."""
    rows, columns = np.triu_indices(size)
    entry = np.zeros((size, size), dtype=np.intp)
    entry[rows, columns] = entry[columns, rows] = np.arange(len(rows))
    return rows, columns, entry


def demean(values: Floats, weight: Floats, effects: Sequence[Codes]) -> Floats:
    """Each column's residual from the fixed effects, by preconditioned conjugate gradients, or else from its mean."""
    if not effects:
        return values - weight @ values / (weight.sum() or 1)
    inverse_sizes = [np.nan_to_num(ratio(1, sum_by(codes, weight)), posinf=0) for codes in effects]

    def level_means(column: Floats) -> Floats:
        weighted = column * weight
        parts = (
            (np.bincount(codes, weighted) * inverse)[codes]
            for codes, inverse in zip(effects, inverse_sizes, strict=True)
        )
        return sum(parts, np.zeros_like(column))

    def residual(column: Floats) -> Floats:
        direction = level_means(column)
        if len(effects) == 1:
            return column - direction
        left = direction @ (column * weight)
        enough = 1e-22 * (column**2 @ weight)
        for _ in range(_MOST_ITERATIONS):
            if left <= enough:
                return column
            column = column - direction * (left / (direction**2 @ weight))
            means = level_means(column)
            left, before = means @ (column * weight), left
            direction = means + direction * (left / before)
        raise NoConvergence

    residuals = np.empty(values.shape, order="F")
    for index in range(values.shape[1]):
        residuals[:, index] = residual(np.ascontiguousarray(values[:, index]))
    return residuals
