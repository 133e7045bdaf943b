"""A responders' rate compared between groups."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from auditlang.analyses.criteria.responders.rates import Responders
from auditlang.estimators.evidence import Variation, rows_left_out
from auditlang.estimators.rates.comparisons import PairComparison
from auditlang.results.figures import Check, Estimate, Objection
from auditlang.stats.arrays import Codes, Floats, ratio
from auditlang.stats.intervals import Intervals
from auditlang.stats.proportions import Interval
from auditlang.stats.responders import FiellerPower, contrast
from auditlang.text.wording import percent

DETERRED_SHARES = (0.01, 0.02)


@dataclass(frozen=True)
class ResponderComparison(PairComparison):
    responders: Responders

    def _contrast(self, first: Floats, second: Floats) -> Floats:
        return contrast(first[self.pairs.first], second[self.pairs.second], self.metric.on_ratio)

    def _extremes(self, low: Floats, high: Floats) -> Interval:
        return self._contrast(low, high), self._contrast(high, low)

    def interval(self, tail: float) -> Interval:
        """Each group's range is at half the error rate."""
        return self._extremes(*self.responders.interval(self.metric.rate, tail / 2))

    @cached_property
    def _point_estimate(self) -> Floats:
        rates = self.responders.estimate(self.metric.rate)
        return self._contrast(rates, rates)

    def _or_within(self, estimate: Floats, interval: Callable[[float], Interval]) -> Floats:
        """Where there is no estimate, the point of the interval that is nearest to parity stands in."""
        nearest = np.clip(float(self.metric.on_ratio), *interval(self.levels.tail))
        return np.where(np.isfinite(estimate), estimate, nearest)

    @cached_property
    def estimate(self) -> Floats:
        return self._or_within(self._point_estimate, self.interval)

    @property
    def objections(self) -> dict[Objection, bool]:
        return {self.responders.objection: True} if self.responders.objection else {}

    def groups_of(self, index: int) -> list[int]:
        return [self.pairs.first[index], self.pairs.second[index]]

    def figure(self, index: int) -> Estimate:
        quotient, estimate = self.responders.quotients[self.metric.rate], float(self._point_estimate[index])
        errors = ratio(quotient.se, quotient.estimate) if self.metric.on_ratio else quotient.se
        se = float(np.hypot(*errors[self.groups_of(index)]))
        _, low, high = (float(values[index]) for values in self.intervals.plain)
        return self.responders.figure(self.key(index), estimate, se=se, low=low, high=high)

    def df(self, index: int) -> float:
        return float(self.responders.df[self.groups_of(index)].min())

    def variations(self, chosen: Codes) -> Iterator[Variation]:
        for share in () if self.responders.is_refuted else DETERRED_SHARES:
            bounds = Variation(f"up to {percent(share)} deterred", self._ends(share), "the two ends of the bounds")
            yield bounds.at(chosen)
        yield from rows_left_out(self.responders.trial.share_lost)

    def _ends(self, deterred: float) -> list[Intervals]:
        def interval(tail: float) -> Interval:
            return self._extremes(*self.responders.bounds(self.metric.rate, tail / 2, deterred))

        ends = self._extremes(*self.responders.bounds(self.metric.rate, None, deterred))
        return [Intervals.from_method(self._or_within(end, interval), interval, self.levels) for end in ends]

    def design_checks(self, index: int) -> Sequence[Check]:
        return self.responders.trial.checks

    def more_data_can_help(self, index: int) -> bool:
        return not (np.isnan(self.estimate[index]) or self.responders.objection or self.responders.is_refuted)

    def has_power(self, index: int) -> bool:
        rates = self.responders.quotients[self.metric.rate].at(np.array(self.groups_of(index)))
        return self.more_data_can_help(index) and bool(np.isfinite([rates.estimate, rates.se]).all())

    def power_curves(self, chosen: Codes) -> FiellerPower:
        quotient, df, pairs = self.responders.quotients[self.metric.rate], self.responders.df, self.pairs.at(chosen)
        sides = quotient.at(pairs.first), quotient.at(pairs.second)
        return FiellerPower(sides, (df[pairs.first], df[pairs.second]), self.metric.on_ratio)
