"""Least squares from a matrix of cross-products, naming what is collinear."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from auditlang.stats.arrays import Flags, Floats

# A column is redundant if the others leave less than this share of its variation. Cross-products
# carry 16 digits, so a coefficient that clears it keeps about 6.
COLLINEAR = 1e-10
# A residual below this share of the outcome's variation is rounding error.
EXACT_FIT = 1e-13


@dataclass(frozen=True)
class Fit:
    """Vectors have an entry for every column of the cross-products, with zero for those outside the model."""

    gram: Floats
    spread: Floats  # each column's variation before any fixed effect was taken out
    outcome: int
    kept: list[int]
    dropped: list[int]
    whitening: Floats  # combinations of the kept columns that are orthonormal over the rows
    directions: Floats  # each regressor, as a combination of the columns

    @cached_property
    def inverse(self) -> Floats:
        return self.whitening @ self.whitening.T

    @cached_property
    def coefficients(self) -> Floats:
        return self.fitted(self.unit(self.outcome))

    @cached_property
    def residual(self) -> Floats:
        return self.unit(self.outcome) - self.coefficients

    @property
    def residual_sum(self) -> float:
        return max(float(self.residual @ self.gram @ self.residual), EXACT_FIT * float(self.spread[self.outcome]))

    @property
    def is_exact(self) -> bool:
        return bool(self.residual_sum <= EXACT_FIT * self.spread[self.outcome])

    def unit(self, column: int) -> Floats:
        return (np.arange(len(self.gram)) == column).astype(float)

    def fitted(self, combination: Floats) -> Floats:
        """The coefficients from regressing any combination of columns on the model's."""
        return self.whitening @ (self.whitening.T @ (self.gram @ combination))

    def unscaled_variance(self, contrasts: Floats) -> Floats:
        return np.asarray(((self.whitening.T @ contrasts) ** 2).sum(axis=0))

    def identifies(self, contrasts: Floats) -> Flags:
        """Whether each contrast of coefficients is the same whichever collinear column is dropped."""
        scale = np.sqrt(np.where(self.spread > 0, self.spread, 1))
        identified = np.ones(contrasts.shape[1], dtype=bool)
        for column in self.dropped:
            null_direction = (self.directions[:, column] - self.fitted(self.directions[:, column])) / scale[column]
            identified &= np.abs(null_direction @ contrasts) <= 1e-4 * (np.abs(contrasts).T @ (1 / scale))
        return identified


def fit(gram: Floats, spread: Floats, regressors: Sequence[int], outcome: int, directions: Floats | None = None) -> Fit:
    """Takes the regressors in order, and drops each one that those before it explain."""
    directions = np.eye(len(gram)) if directions is None else directions
    whitening = np.zeros((len(gram), len(regressors)))
    kept: list[int] = []
    dropped: list[int] = []
    for column in regressors:
        basis = whitening[:, : len(kept)]
        direction = directions[:, column]
        for _ in range(2):  # the second sweep restores lost digits
            direction = direction - basis @ (basis.T @ (gram @ direction))
        left = direction @ gram @ direction
        if spread[column] > 0 and left > COLLINEAR * spread[column]:
            whitening[:, len(kept)] = direction / np.sqrt(left)
            kept.append(column)
        else:
            dropped.append(column)
    return Fit(gram, spread, outcome, kept, dropped, whitening[:, : len(kept)], directions)


def robustness_value(t: Floats, df: float) -> Floats:
    """The share of remaining variance, in both regressor and outcome, that a confounder would need to erase a slope."""
    f_squared = t**2 / df
    return np.asarray(2 * np.sqrt(f_squared) / (np.sqrt(f_squared + 4) + np.sqrt(f_squared)))
