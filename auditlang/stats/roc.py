"""ROC curves and their areas, from each group's weight at each rank of a score, with and without the outcome."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from auditlang.stats.arrays import Codes, Flags, Floats, level_count, ratio, sum_by
from auditlang.stats.distributions import critical_value
from auditlang.stats.influence import Influence, Sample
from auditlang.stats.moments import Moments
from auditlang.stats.proportions import SMALL_CELL, wilson


@dataclass(frozen=True)
class Ranking:
    """Each array has an entry for each cell."""

    groups: int
    group: Codes
    is_positive: Flags
    rank: Codes
    weight: Floats

    @cached_property
    def side(self) -> Codes:
        return 2 * self.group + self.is_positive

    @cached_property
    def shares(self) -> Floats:
        """Groups, by the outcome's no and yes, by ranks."""
        ranks = level_count(self.rank)
        sums = sum_by(self.side * ranks + self.rank, self.weight, 2 * self.groups * ranks).reshape(self.groups, 2, -1)
        return np.nan_to_num(ratio(sums, sums.sum(axis=2, keepdims=True)))

    @cached_property
    def placements(self) -> Floats:
        """The share of the group's other side that each cell is rightly ordered against. A tie counts as half."""
        below = (self.shares.cumsum(axis=2) - self.shares / 2)[self.group, 1 - self.is_positive, self.rank]
        return np.where(self.is_positive, below, 1 - below)

    def doubts(self, is_mixed: Flags) -> Floats:
        """Groups by ranks: the most that an area can be off, for taking a rank's unequal scores as tied."""
        return np.asarray(self.shares.prod(axis=1) * is_mixed / 2)

    def curve(self, group: int) -> Floats:
        """False and true positive rates, as the cutoff falls."""
        return np.vstack([[0, 0], self.shares[group, :, ::-1].cumsum(axis=1).T])

    def sample(self, people: Floats, squared_weight: Floats) -> Sample:
        """Of independent people's placements, with a cell for each side."""
        sides = 2 * self.groups

        def moments(weight: Floats) -> Moments:
            mass = sum_by(self.side, weight, sides)
            mean = np.nan_to_num(ratio(sum_by(self.side, weight * self.placements, sides), mass))
            scatter = sum_by(self.side, weight * (self.placements - mean[self.side]) ** 2, sides)
            return Moments(mass, mean[:, None], scatter[:, None])

        return Sample(moments(self.weight), moments(squared_weight), sum_by(self.side, people, sides), [], False)


@dataclass(frozen=True)
class Area:
    influence: Influence
    variance: float  # DeLong's
    df: float
    fewest: float  # the effective number of people with the rarer outcome
    doubt: float = 0

    @classmethod
    def of(cls, placements: Sample, side: Codes, group: int, doubt: float = 0) -> "Area":
        """`side` is as in `Ranking`, for the sample's cells."""
        sides = [side == 2 * group + is_positive for is_positive in (0, 1)]
        negative, positive = (placements.mean(cells, np.ones(1)) for cells in sides)
        influence = (positive + negative).plus(-negative.estimate)
        if not influence.is_defined:
            return cls(influence, np.nan, np.nan, 0)
        sizes = ((placements.moments.weight @ cells) ** 2 / (placements.squared.weight @ cells) for cells in sides)
        with np.errstate(invalid="ignore"):
            df = placements.df(influence, side)
        return cls(influence, placements.variance(influence), df, float(min(sizes)), doubt)

    @property
    def estimate(self) -> float:
        return float(np.clip(round(self.influence.estimate, 14), 0, 1))

    def interval(self, tail: float) -> tuple[float, float]:
        """Wilson's, for as many trials as give that variance."""
        area = self.estimate
        size = area * (1 - area) / self.variance if self.variance > 1e-20 and 0 < area < 1 else self.fewest
        if self.fewest * min(area, 1 - area) < SMALL_CELL:
            # So few are out of order that the variance may be far too small. This limit was set by simulation.
            size = min(size, 4 * self.fewest)
        low, high = wilson(np.array(area), np.array(size), np.asarray(critical_value(tail, self.df)))
        return max(float(low) - self.doubt, 0), min(float(high) + self.doubt, 1)


def gap_interval(one: Area, other: Area, variance: float, tail: float) -> tuple[float, float]:
    """From the two areas' own limits, as Newcombe's. `variance` is the gap's, which clusters may change."""
    product = np.sqrt(one.variance * other.variance)
    correlation = np.clip((one.variance + other.variance - variance) / (2 * product), -1, 1) if product > 1e-20 else 0
    mine, theirs = (np.abs(np.array(area.interval(tail)) - area.estimate) for area in (one, other))
    down, up = np.sqrt((mine**2 + theirs[::-1] ** 2 - 2 * correlation * mine * theirs[::-1]).clip(0))
    gap = one.estimate - other.estimate
    return float(gap - down), float(gap + up)
