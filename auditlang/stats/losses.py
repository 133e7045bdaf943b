"""How far lost rows would move each group's mean, and whether groups lose rows alike."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from auditlang.stats.arrays import Codes, Flags, Floats, ratio, sum_by
from auditlang.stats.distributions import two_sided_p


@dataclass(frozen=True)
class OutcomeSums:
    """One entry for each group."""

    people: Floats
    weight: Floats
    squared_weight: Floats
    first: Floats  # by weight, of the outcome
    second: Floats  # and of its square

    @classmethod
    def joined(cls, parts: Sequence["OutcomeSums"]) -> "OutcomeSums":
        return cls(*map(np.concatenate, zip(*(vars(part).values() for part in parts), strict=True)))

    @classmethod
    def of_counts(cls, people: Floats, rate: Floats | float = 0) -> "OutcomeSums":
        return cls(people, people, people, people * rate, people * rate)

    def __sub__(self, other: "OutcomeSums") -> "OutcomeSums":
        return OutcomeSums(*map(np.subtract, vars(self).values(), vars(other).values()))

    def by_group(self, group: Codes, groups: int, cells: Flags) -> "OutcomeSums":
        """Of the chosen entries, taken as cells. Those of group -1 are left out."""
        chosen = cells & (group >= 0)
        return OutcomeSums(*(sum_by(group[chosen], values[chosen], groups) for values in vars(self).values()))

    @property
    def mean(self) -> Floats:
        return ratio(self.first, self.weight)

    @property
    def variance(self) -> Floats:
        return np.maximum(ratio(self.second, self.weight) - self.mean**2, 0)

    @property
    def effective_size(self) -> Floats:
        return ratio(self.weight**2, self.squared_weight)


def shift_variance(used: OutcomeSums, everyone: OutcomeSums) -> Floats:
    """Of the change in a mean when rows are put back, if they were lost at random."""
    lost = everyone - used
    noise = ratio(1, lost.effective_size) + ratio(1, used.effective_size)
    variance = everyone.variance * ratio(lost.weight, everyone.weight) ** 2 * noise
    return np.where(lost.weight > 1e-9 * everyone.weight, np.nan_to_num(variance), 0)


def excess_move(
    mean: Floats, size: Floats | float, blank_mean: Floats, blanks: float, ordinary: Floats | float, spread: float
) -> Floats:
    """Of a group's mean, when it is joined by as few of the `blanks` as hold their excess over the `ordinary` mean.

    Each of those is taken to lie one `spread` from it or, if that is further, as far as they all do on average.
    """
    excess = blank_mean - ordinary
    joining = blanks * np.fmin(ratio(np.abs(excess), spread), 1)
    return ratio(blanks * excess + joining * (ordinary - mean), size + joining)


def equal_shares_p(lost: Floats, everyone: Floats, first: Codes, second: Codes) -> Floats:
    """For each pair of groups, by the chi-square test with Yates's correction. NaN where neither loses any."""
    share, inverse = ratio(lost, everyone), ratio(1, everyone[first]) + ratio(1, everyone[second])
    pooled = ratio(lost[first] + lost[second], everyone[first] + everyone[second])
    excess = np.maximum(np.abs(share[first] - share[second]) - inverse / 2, 0)
    return two_sided_p(ratio(excess, np.sqrt(pooled * (1 - pooled) * inverse)))
