"""The noise that comes of letting a few variants, such as names, stand for a group."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from auditlang.stats.arrays import Codes, Floats, ratio, sum_by

_ROUNDING = 1e-24
_CAUTION = 1.4  # set by simulation, so that three unlike variants against ten alike miss 5% of the time


@dataclass(frozen=True)
class VariantNoise:
    variance: float  # of the group's mean. Zero where one variant is all that there is
    count: float  # of equal variants that would be worth as much
    distinct: int
    mean: float

    @classmethod
    def of(cls, variant: Codes, weight: Floats, total: Floats) -> "VariantNoise":
        """From cells, each with its weight and its weighted sum of the outcome."""
        weights = sum_by(variant, weight)
        means, shares = ratio(sum_by(variant, total), weights)[weights > 0], weights[weights > 0] / weights.sum()
        if len(shares) < 2:
            return cls(0.0, 1.0, len(shares), float(shares @ means))
        variance = float((shares**2 / (1 - shares)) @ (means - shares @ means) ** 2)
        variance = variance if variance > _ROUNDING * (means**2).max() else 0.0
        return cls(variance, float(1 / (shares @ shares)), len(shares), float(shares @ means))

    def times(self, factor: float) -> "VariantNoise":
        return replace(self, variance=self.variance * factor**2)

    def at_rate(self, rate: float) -> "VariantNoise":
        """Of a yes or no. Rates near 0 or 1 are pressed together, and would be further apart at this one."""
        growth = float(ratio(rate * (1 - rate), self.mean * (1 - self.mean)))
        return self.times(growth**0.5) if 1 < growth < np.inf else self


def with_variants(variance: float, df: float, noises: Sequence[VariantNoise]) -> tuple[float, float]:
    """The variances by case and by variant, added, and their degrees of freedom, as in Clark's min F′."""
    added = sum(noise.variance for noise in noises)
    if not added > 0:
        return variance, df
    fewest = min(noise.count for noise in noises if noise.count > 1)
    # Welch's degrees of freedom would be too many where variants are few or their effects are not normal.
    # They also rise just when a few unlike variants happen to agree, so the largest part counts for more than it seems.
    least, of_cases = max(fewest - 1, 1), np.nan_to_num(variance**2 / df)
    usual, cautious = (
        (variance + added) ** 2 / (of_cases + part**2 / least)
        for part in (added, _CAUTION * max(noise.variance for noise in noises))
    )
    return variance + added, float(min(usual, max(cautious, least)))
