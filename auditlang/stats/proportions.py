"""Intervals for rates, and for the gap and the ratio between two. Everything works on arrays.

Weights and clusters enter through a design effect, which shrinks the sizes that the formulas see.
"""

from dataclasses import dataclass, fields, replace
from functools import cached_property, partial
from typing import Self

import numpy as np

from auditlang.stats.arrays import Codes, Flags, Floats, ratio, standard_error
from auditlang.stats.distributions import beta_quantile, critical_value, fisher_p, least_fisher_p, two_sided_p
from auditlang.stats.melded import melded

SMALL_CELL = 5 - 1e-9  # counts come back from rates, so a 5 may fall a hair short
# An estimated design effect can be near zero by chance, and would then make any interval vanish.
LEAST_DESIGN_EFFECT = 0.25
_BOUNDLESS = 1e6  # times a ratio
_PROBES = 128  # in each round of a search. A call to numpy costs about the same for one number as for this many.
Interval = tuple[Floats, Floats]


def wilson(rate: Floats, size: Floats, z: Floats) -> Interval:
    pull = ratio(z**2, size)
    middle = rate + pull / 2
    half = np.sqrt(pull * rate * (1 - rate) + pull**2 / 4)
    return np.clip(ratio(middle - half, 1 + pull), 0, 1), np.clip(ratio(middle + half, 1 + pull), 0, 1)


def clopper_pearson(rate: Floats, size: Floats, tail: float) -> Interval:
    hits, misses = rate * size, (1 - rate) * size
    low = np.where(hits == 0, 0.0, beta_quantile(tail, hits, misses + 1))
    high = np.where(misses == 0, 1.0, beta_quantile(1 - tail, hits + 1, misses))
    return low, high


def _shrunk_for_df(size: Floats, df: Floats, tail: float) -> Floats:
    """The size at which a normal interval is as wide as the t interval (Korn and Graubard)."""
    return size * (critical_value(tail) / critical_value(tail, df)) ** 2


@dataclass(frozen=True)
class Rates:
    rate: Floats
    size: Floats
    design_effect: Floats
    df: Floats

    @property
    def se(self) -> Floats:
        """NaN at 0% and 100%, where the formula's zero would claim certainty."""
        return standard_error(ratio(self.rate * (1 - self.rate), self.size) * self.design_effect)

    @property
    def is_small(self) -> Flags:
        return np.asarray(
            np.minimum(self.rate, 1 - self.rate) * self.size / np.maximum(self.design_effect, 1) < SMALL_CELL
        )

    def interval(self, tail: float) -> Interval:
        small = self.is_small
        size = _shrunk_for_df(_effective(self.size, self.design_effect, small), self.df, tail)
        exact, score = clopper_pearson(self.rate, size, tail), wilson(self.rate, size, critical_value(tail))
        return np.where(small, exact[0], score[0]), np.where(small, exact[1], score[1])


@dataclass(frozen=True)
class Contrasts:
    """Pairs of rates, each compared by its gap (first minus second) or by its ratio."""

    rate: Floats
    size: Floats
    other_rate: Floats
    other_size: Floats
    design_effect: Floats
    df: Floats
    on_ratio: bool

    @property
    def estimate(self) -> Floats:
        return ratio(self.rate, self.other_rate) if self.on_ratio else self.rate - self.other_rate

    @property
    def variances(self) -> tuple[Floats, Floats]:
        """Each rate's part in the variance of the gap, or of the ratio's logarithm."""

        def part(rate: Floats, size: Floats) -> Floats:
            return (
                ratio(1 - rate, rate * size) if self.on_ratio else ratio(rate * (1 - rate), size)
            ) * self.design_effect

        return part(self.rate, self.size), part(self.other_rate, self.other_size)

    @property
    def se(self) -> Floats:
        return standard_error(np.add(*self.variances))

    @property
    def pooled_rate(self) -> Floats:
        return ratio(self.rate * self.size + self.other_rate * self.other_size, self.size + self.other_size)

    @cached_property
    def is_small(self) -> Flags:
        """Whether some cell of the two-by-two table has an expected count below 5."""
        rarer = np.minimum(self.pooled_rate, 1 - self.pooled_rate)
        return np.asarray(
            rarer * np.minimum(self.size, self.other_size) / np.maximum(self.design_effect, 1) < SMALL_CELL
        )

    @property
    def is_exact(self) -> Flags:
        return self.is_small

    def interval(self, tail: float, always_exact: bool = False) -> Interval:
        exact = self.is_exact | always_exact
        rate, other_rate, size, other_size = np.broadcast_arrays(
            self.rate,
            self.other_rate,
            _shrunk_for_df(_effective(self.size, self.design_effect, self.is_small), self.df, tail),
            _shrunk_for_df(_effective(self.other_size, self.design_effect, self.is_small), self.df, tail),
        )
        low, high = np.full(rate.shape, np.nan), np.full(rate.shape, np.nan)
        defined = ~np.isnan(self.estimate)
        score = _koopman if self.on_ratio else _newcombe
        for chosen, method in ((defined & ~exact, score), (defined & exact, partial(melded, on_ratio=self.on_ratio))):
            if chosen.any():
                low[chosen], high[chosen] = method(
                    rate[chosen], size[chosen], other_rate[chosen], other_size[chosen], tail
                )
        if self.on_ratio:  # a fraction of one effective event bounds nothing
            high[(other_rate * other_size < 1 - 1e-9) & (high > _BOUNDLESS * np.fmax(self.estimate, 1))] = np.inf
        return low, high

    def equality_p(self, counts_are_exact: bool) -> Floats:
        """Fisher's test in small cells of plain counts, and otherwise the score test."""
        pooled = self.pooled_rate
        spread = pooled * (1 - pooled) * (ratio(1, self.size) + ratio(1, self.other_size))
        variance = spread / _effective(np.ones_like(spread), self.design_effect, self.is_small)
        p = two_sided_p(ratio(self.rate - self.other_rate, np.sqrt(variance)), self.df)
        for index in np.flatnonzero(self.is_small):
            table = [self.rate[index] * self.size[index], self.size[index]]
            table += [self.other_rate[index] * self.other_size[index], self.other_size[index]]
            p[index] = fisher_p(*map(round, table)) if counts_are_exact else np.nan
        return p

    @property
    def least_p(self) -> Floats:
        """The clearest one-sided result that each pair's margins allow. Only small counts limit it."""
        size, other_size = (
            _effective(size, self.design_effect, self.is_small) for size in (self.size, self.other_size)
        )
        least = least_fisher_p(self.rate * size + self.other_rate * other_size, size, other_size)
        return np.where(np.isnan(self.estimate), 1.0, np.where(self.is_small, least, 0.0))

    def at(self, chosen: Codes) -> Self:
        arrays = {held.name: getattr(self, held.name)[chosen] for held in fields(self) if held.name != "on_ratio"}
        return type(self)(**arrays, on_ratio=self.on_ratio)

    def within(self, worst: Floats, other_worst: Floats) -> Self:
        """A rate of 0% or 100% borrows its design effect, but no more than the worst that its own clusters allow."""

        def size(rate: Floats, size: Floats, worst: Floats) -> Floats:
            return np.where(np.isin(rate, (0, 1)), size * np.fmax(ratio(self.design_effect, worst), 1), size)

        sizes = size(self.rate, self.size, worst), size(self.other_rate, self.other_size, other_worst)
        return replace(self, size=sizes[0], other_size=sizes[1])

    def against_grid(self) -> "Contrasts":
        """With a second axis, to broadcast over a grid of scenarios."""
        return self.at(np.arange(len(self.rate))[:, None])


def _effective(size: Floats, design_effect: Floats, small: Flags) -> Floats:
    return np.asarray(size / np.maximum(design_effect, np.where(small, 1.0, LEAST_DESIGN_EFFECT)))


def _newcombe(rate: Floats, size: Floats, other: Floats, other_size: Floats, tail: float) -> Interval:
    z = critical_value(tail)
    (low, high), (other_low, other_high) = wilson(rate, size, z), wilson(other, other_size, z)
    gap = rate - other
    return gap - np.hypot(rate - low, other_high - other), gap + np.hypot(high - rate, other - other_low)


def _koopman(rate: Floats, size: Floats, other: Floats, other_size: Floats, tail: float) -> Interval:
    """Both limits at once, by narrowing a range of the ratio's logarithm. For many pairs that is bisection."""
    signed_z = np.array([[1.0], [-1.0]]) * critical_value(tail)
    hits, other_hits = rate * size, other * other_size
    all_hits, probes = hits + other_hits, np.arange(1, max(_PROBES // len(rate), 1) + 1)[:, None, None]
    start, width = np.full((2, len(rate)), -40.0), 80.0
    while width > 2e-12:
        width /= len(probes) + 1
        trial = np.exp(start + width * probes)
        linear = (size + other_hits) * trial + (hits + other_size)
        discriminant = np.maximum(linear**2 - 4 * (size + other_size) * all_hits * trial, 0)
        fitted = 2 * all_hits / (linear + np.sqrt(discriminant))
        variance = trial * fitted * ((1 - trial * fitted) / size + trial * (1 - fitted) / other_size)
        start += width * (rate - trial * other > signed_z * np.sqrt(np.maximum(variance, 0))).sum(axis=0)
    low, high = np.exp(start + width / 2)
    return np.where(hits == 0, 0.0, low), np.where(other_hits == 0, np.inf, high)
