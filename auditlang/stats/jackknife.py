"""Standard errors from leaving out one cluster at a time, for any function of sums."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from auditlang.stats.arrays import Floats, ratio

_ROUNDING = 1e-10  # a standard error below this share of its estimate is noise in the last digits


@dataclass(frozen=True)
class Jackknife:
    estimate: Floats
    left_out: Floats  # clusters by estimates

    @classmethod
    def of(cls, statistic: Callable[[Floats], Floats], sums: Floats) -> "Jackknife":
        """`sums` has one entry for each cluster. `statistic` maps a stack of totals to a row of estimates for each."""
        whole = sums.sum(axis=0, keepdims=True)
        return cls(statistic(whole)[0], statistic(whole - sums))

    @property
    def variance(self) -> Floats:
        """NaN for an estimate that needs some one cluster, and exactly zero where no cluster moves it."""
        clusters = len(self.left_out)
        variance = ((self.left_out - self.estimate) ** 2).sum(axis=0) * (clusters - 1) / clusters
        return np.where(variance <= (_ROUNDING * np.fmax(np.abs(self.estimate), 1e-3)) ** 2, 0.0, variance)


def effective_count(sizes: Floats) -> Floats:
    """For each column, the number of equal clusters that would carry as much information (Kish)."""
    return ratio(sizes.sum(axis=0) ** 2, (sizes**2).sum(axis=0))


def means(totals: Floats) -> Floats:
    """From totals whose last axis holds a weight and a weighted sum."""
    return ratio(totals[..., 1], np.where(totals[..., 0] > 1e-9, totals[..., 0], np.nan))
