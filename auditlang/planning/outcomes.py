"""The kinds of outcome that can be planned for. Each hands samples to the estimator that an audit would use."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import ClassVar

import numpy as np

from auditlang.estimators.estimates import Estimates
from auditlang.planning.draws import Draws, binomial, normal
from auditlang.planning.layout import Layout
from auditlang.results.tolerances import Tolerance
from auditlang.stats.arrays import Floats
from auditlang.stats.matched import tango
from auditlang.stats.power import PowerCurves, StudentPower
from auditlang.stats.proportions import SMALL_CELL, Contrasts, Interval
from auditlang.stats.rate_power import RatePower

Limits = Callable[[float], Interval]  # as `Evidence.interval`, for each comparison of each sample in turn


@dataclass(frozen=True)
class Assumed(ABC):
    """One outcome in a fair system, or in one with a gap."""

    most_samples: ClassVar[int] = 2000  # at each size that is tried

    layout: Layout
    tolerances: Sequence[Tolerance]  # one for each way in which it is judged

    @abstractmethod
    def intervals(self, size: float, draws: Draws) -> Iterator[Limits]:
        """For each tolerance."""

    @abstractmethod
    def power_curves(self, size: float) -> PowerCurves:
        """For the first tolerance."""


@dataclass(frozen=True)
class Rate(Assumed):
    rate: float
    worse_rate: float
    is_harm: bool = False  # then a ratio's tolerance is listed twice, and the first is of the rate of being spared
    is_worse_higher: bool = False
    among: float = 1  # the share of the people who count toward it

    def intervals(self, size: float, draws: Draws) -> Iterator[Limits]:
        layout, size = self.layout, size * self.among
        trials = np.maximum(1 / layout.variances(size), 1).round()
        each = zip(draws.of_means.T, trials.tolist(), self._rates.tolist(), strict=True)
        rates = np.column_stack([binomial(*group) for group in each]) / trials
        noise = layout.misjudged_noise(size, draws) if layout.clustering else np.ones(1)
        for index, tolerance in enumerate(self.tolerances):
            judged = 1 - rates if self.is_of_absence(index) else rates
            yield partial(_distinct, self._contrasts(size, judged, noise, tolerance))

    def is_of_absence(self, index: int) -> bool:
        tolerance = self.tolerances[index]
        return self.is_harm and tolerance.on_ratio and index == self.tolerances.index(tolerance)

    def power_curves(self, size: float) -> PowerCurves:
        return RatePower(self._contrasts(size * self.among, self._rates, np.ones(1), self.tolerances[0]))

    @property
    def _rates(self) -> Floats:
        return np.where(self.layout.is_worse_off, self.worse_rate, self.rate)

    def _contrasts(self, size: float, rates: Floats, noise: Floats, tolerance: Tolerance) -> Contrasts:
        layout, people = self.layout, size * self.layout.shares
        first, second = layout.pairs.first, layout.pairs.second
        design_effect = layout.sums(layout.variances(size)) / layout.sums(1 / people) * noise
        df = layout.df(size) if layout.clustering else np.full(1, np.inf)
        arrays = np.broadcast_arrays(
            rates[..., first], people[first], rates[..., second], people[second], design_effect, df
        )
        rate, counted, other_rate, other_counted, design_effect, df = (values.ravel() for values in arrays)
        return Contrasts(rate, counted, other_rate, other_counted, design_effect, df, tolerance.on_ratio)


def _distinct(contrasts: Contrasts, tail: float) -> Interval:
    """Small samples repeat, and their exact intervals are slow."""
    if not contrasts.is_small.any():
        return contrasts.interval(tail)
    contrasts = replace(contrasts, design_effect=np.exp(np.log(contrasts.design_effect).round(1)))
    tables = [contrasts.rate, contrasts.size, contrasts.other_rate, contrasts.other_size, contrasts.design_effect]
    _, chosen, places = np.unique(np.column_stack(tables), axis=0, return_index=True, return_inverse=True)
    low, high = contrasts.at(chosen).interval(tail)
    return low[places.ravel()], high[places.ravel()]


@dataclass(frozen=True)
class Amount(Assumed):
    sd: float
    gap: float = 0

    def intervals(self, size: float, draws: Draws) -> Iterator[Limits]:
        layout, variances = self.layout, self.layout.variances(size) * self.sd**2
        gaps = layout.gaps(self.gap * layout.is_worse_off + np.sqrt(variances) * normal(draws.of_means))
        se = np.sqrt(layout.sums(variances) * layout.misjudged_noise(size, draws))
        yield Estimates(gaps, se, layout.df(size), (), "t").interval

    def power_curves(self, size: float) -> PowerCurves:
        layout = self.layout
        se = self.sd * np.sqrt(layout.sums(layout.variances(size)))
        return StudentPower(layout.gaps(self.gap * layout.is_worse_off), se, layout.df(size))


def _tango(counts: Floats, pairs: float, tail: float) -> Interval:
    tables, places = np.unique(counts, axis=0, return_inverse=True)
    found = np.reshape([tango(first, second, pairs, tail) for first, second in tables.tolist()], (-1, 2))
    low, high = found[places.ravel()].T
    return low, high


@dataclass(frozen=True)
class Discordance(Assumed):
    """A yes or no in pairs."""

    most_samples = 800  # since Tango's intervals come one at a time

    share: float  # of the pairs, whose members differ
    gap: float = 0

    def intervals(self, size: float, draws: Draws) -> Iterator[Limits]:
        layout, clustering = self.layout, self.layout.clustering
        if not clustering and layout.design_effects[0] == 1:
            yield partial(_tango, self._counts(size, draws), size)
            return
        # As in an audit: the t interval, widened to Tango's while one kind of discordant pair is rare.
        likeness = 1 + (clustering.size - 1) * clustering.correlation if clustering else 1
        independent, pairs = (max(round(size * each / layout.design_effects[0]), 2) for each in (1, likeness))
        shares, counts = self._counts(independent, draws) / independent, self._counts(pairs, draws)
        gap, is_sparse = shares[:, 0] - shares[:, 1], counts.min(axis=1) < 2 * SMALL_CELL
        noise = layout.misjudged_noise(size, Draws.spread(len(gap), 1, 1))[:, 0]
        usual = Estimates(gap, np.sqrt((shares.sum(axis=1) - gap**2) / independent * noise), layout.df(size), (), "t")

        def limits(tail: float) -> Interval:
            (low, high), (lower, higher) = usual.interval(tail), _tango(counts[is_sparse], pairs, tail)
            low[is_sparse], high[is_sparse] = np.minimum(low[is_sparse], lower), np.maximum(high[is_sparse], higher)
            return low, high

        yield limits

    def _counts(self, pairs: float, draws: Draws) -> Floats:
        """In each sample, of the pairs with a yes for the first alone, and for the second alone."""
        discordant = binomial(draws.of_variances[:, 0], pairs, self.share)
        first_only = np.zeros(len(discordant))
        for differing in np.unique(discordant).tolist():
            chosen = discordant == differing
            first_only[chosen] = binomial(draws.of_means[chosen, 0], differing, (1 + self.gap / self.share) / 2)
        return np.column_stack([first_only, discordant - first_only])

    def power_curves(self, size: float) -> PowerCurves:
        return self._as_amount.power_curves(size)

    @property
    def _as_amount(self) -> Amount:
        return Amount(self.layout, self.tolerances, (self.share - self.gap**2) ** 0.5, self.gap)
