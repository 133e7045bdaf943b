"""Robustness checks for comparisons of rates. Each keeps the finding's design effect."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from auditlang.analyses.criteria.measures import Rate
from auditlang.analyses.criteria.tally import Tally
from auditlang.analyses.judging import Variation
from auditlang.analyses.pairs import Pairs
from auditlang.stats.arrays import Flags, Floats, ratio
from auditlang.stats.proportions import Contrasts
from auditlang.stats.verdicts import Intervals, Levels


@dataclass(frozen=True)
class RateChecks:
    tally: Tally
    rate: Rate
    pairs: Pairs
    contrasts: Contrasts
    levels: Levels

    def variations(self) -> Iterator[Variation]:
        yield Variation("exact interval", [self._intervals(self.contrasts, always_exact=True)])
        yield from self._unknown_groups()
        yield from self._missing_values()
        if self.tally.rates(self.rate).clusters:
            yield self._without_one_cluster()

    def _intervals(self, contrasts: Contrasts, always_exact: bool = False) -> Intervals:
        return Intervals.from_method(
            contrasts.estimate, lambda tail: contrasts.interval(tail, always_exact), self.levels
        )

    def _weights(self, cells: Flags) -> Floats:
        return self.tally.groups.sums(self.tally.group, self.tally.weight * cells)

    def _adding(self, first: tuple[Floats, Floats], second: tuple[Floats, Floats]) -> Intervals:
        """With more hits and misses, by weight, in the first and in the second group of each pair."""
        totals, old = self.tally.rates(self.rate).total, self.contrasts

        def grown(rate: Floats, size: Floats, total: Floats, hits: Floats, misses: Floats) -> tuple[Floats, Floats]:
            larger = total + hits + misses
            return np.minimum(ratio(rate * total + hits, larger), 1), size * ratio(larger, total)

        rate, size = grown(old.rate, old.size, totals[self.pairs.first], *first)
        other_rate, other_size = grown(old.other_rate, old.other_size, totals[self.pairs.second], *second)
        return self._intervals(replace(old, rate=rate, size=size, other_rate=other_rate, other_size=other_size))

    def _unknown_groups(self) -> Iterator[Variation]:
        counted, hit = self.tally.counts_toward(self.rate), self.tally.holds(self.rate.event)
        unknown = self._weights(counted & hit)[-1:], self._weights(counted & ~hit)[-1:]
        if np.any(unknown):
            nobody = np.zeros(1), np.zeros(1)
            variants = [self._adding(unknown, nobody), self._adding(nobody, unknown)]
            yield Variation("unknown groups assigned both ways", variants)

    def _missing_values(self) -> Iterator[Variation]:
        tally, given, event = self.tally, self.rate.given, self.rate.event
        may_count = (tally.holds(given) | tally.is_unknown(given)) & (tally.is_unknown(given) | tally.is_unknown(event))
        hits = self._weights(may_count & (tally.holds(event) | tally.is_unknown(event)))
        misses = self._weights(may_count & ~tally.holds(event))
        first, second, none = self.pairs.first, self.pairs.second, np.zeros(1)
        applies = (hits + misses)[first] + (hits + misses)[second] > 0
        if applies.any():
            variants = [
                self._adding((hits[first], none), (none, misses[second])),
                self._adding((none, misses[first]), (hits[second], none)),
            ]
            yield Variation("missing values filled in at both extremes", variants, applies=applies.tolist())

    def _without_one_cluster(self) -> Variation:
        rates, old = self.tally.rates(self.rate), self.contrasts
        extremes = np.empty((2, 4, len(self.pairs)))
        for index, pair in enumerate(zip(self.pairs.first, self.pairs.second, strict=True)):
            (rate, left), (other_rate, other_left) = (rates.without_each_cluster(int(group)) for group in pair)
            estimates = ratio(rate, other_rate) if old.on_ratio else rate - other_rate
            # argmin and argmax pick a NaN first, so a cluster that the figure cannot do without shows.
            chosen = [estimates.argmin(), estimates.argmax()]
            extremes[:, :, index] = np.array([rate, left, other_rate, other_left])[:, chosen].T
        variants = [
            self._intervals(
                replace(old, rate=rate, size=old.size * left, other_rate=other, other_size=old.other_size * rest)
            )
            for rate, left, other, rest in extremes
        ]
        return Variation("leaving out one cluster", variants, "the two that move it furthest")
