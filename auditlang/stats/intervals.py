"""Intervals against a tolerance."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from auditlang.stats.arrays import Codes, Flags, Floats, ratio
from auditlang.stats.distributions import critical_value
from auditlang.stats.multiplicity import Levels

MULTIPLES = np.geomspace(1, 1e4, 190)  # of the data, among which the least that settles a question is sought


@dataclass(frozen=True)
class Intervals:
    """Estimates with their intervals, before and after adjusting for the number of comparisons."""

    estimate: Floats
    low: Floats
    high: Floats
    adjusted_low: Floats
    adjusted_high: Floats

    @classmethod
    def from_method(
        cls, estimate: Floats, interval: Callable[[float], tuple[Floats, Floats]], levels: Levels
    ) -> "Intervals":
        plain = interval(levels.tail)
        return cls(estimate, *plain, *(interval(levels.adjusted_tail) if levels.is_adjusted else plain))

    @classmethod
    def from_errors(cls, estimate: Floats, se: Floats, df: Floats | float, levels: Levels) -> "Intervals":
        def interval(tail: float) -> tuple[Floats, Floats]:
            half = critical_value(tail, df) * se
            return estimate - half, estimate + half

        return cls.from_method(estimate, interval, levels)

    @classmethod
    def joined(cls, parts: Sequence["Intervals"]) -> "Intervals":
        return cls(*map(np.concatenate, zip(*(vars(part).values() for part in parts), strict=True)))

    @property
    def plain(self) -> tuple[Floats, Floats, Floats]:
        return self.estimate, self.low, self.high

    @property
    def unadjusted(self) -> "Intervals":
        return Intervals(*self.plain, self.low, self.high)

    def mapped(self, function: Callable[[Floats], Floats]) -> "Intervals":
        return Intervals(*map(function, vars(self).values()))

    def at(self, chosen: Codes | list[int]) -> "Intervals":
        return self.mapped(lambda values: values[chosen])

    def equals(self, other: "Intervals") -> bool:
        return np.allclose(list(vars(self).values()), list(vars(other).values()), rtol=1e-9, atol=0, equal_nan=True)

    def clipped(self, most: Floats) -> "Intervals":
        return self.mapped(lambda values: np.clip(values, -most, most))

    def widened_to(self, other: "Intervals", where: Flags) -> "Intervals":
        def low(mine: Floats, theirs: Floats) -> Floats:
            return np.where(where, np.minimum(mine, theirs), mine)

        def high(mine: Floats, theirs: Floats) -> Floats:
            return np.where(where, np.maximum(mine, theirs), mine)

        return Intervals(
            self.estimate,
            low(self.low, other.low),
            high(self.high, other.high),
            low(self.adjusted_low, other.adjusted_low),
            high(self.adjusted_high, other.adjusted_high),
        )


@dataclass(frozen=True)
class Band:
    """What is tolerated, in both directions from parity."""

    low: float
    parity: float
    high: float

    @classmethod
    def of_gaps(cls, limit: float) -> "Band":
        return cls(-limit, 0.0, limit)

    @classmethod
    def of_ratios(cls, limit: float) -> "Band":
        return cls(limit, 1.0, 1 / limit)

    @property
    def can_pass(self) -> bool:
        return self.low < self.high

    @property
    def at_parity(self) -> "Band":
        return Band(self.parity, self.parity, self.parity)

    def widened(self, times: float) -> "Band":
        """For ratios, on the scale of their logarithms."""
        return Band.of_ratios(self.low**times) if self.parity else Band.of_gaps(self.high * times)

    def excludes(self, low: Floats, high: Floats) -> Flags:
        return (high < self.low) | (low > self.high)

    def contains(self, low: Floats, high: Floats) -> Flags:
        return (low >= self.low) & (high <= self.high) & self.can_pass

    def fails(self, intervals: Intervals) -> Flags:
        return self.excludes(intervals.adjusted_low, intervals.adjusted_high) & ~np.isnan(intervals.estimate)

    def passes(self, intervals: Intervals) -> Flags:
        return self.contains(intervals.low, intervals.high) & ~np.isnan(intervals.estimate)

    def side(self, value: float) -> int:
        """-1 below the band, 0 within it and 1 above."""
        return int(value > self.high) - int(value < self.low)

    def nearness_to_failing(self, intervals: Intervals) -> Floats:
        """How far each estimate lies beyond the band, in lengths of its adjusted interval's inner arm. Over 1 fails."""
        upward = intervals.estimate > self.parity
        edge = np.where(upward, self.high, self.low)
        inner = np.where(upward, intervals.adjusted_low, intervals.adjusted_high)
        with np.errstate(invalid="ignore"):
            nearness = ratio(intervals.estimate - edge, intervals.estimate - inner)
        return np.nan_to_num(np.where(np.isinf(intervals.estimate), ratio(inner, edge), nearness), nan=-np.inf)
