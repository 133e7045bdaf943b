"""A responders' rate compared between groups."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from auditlang.analyses.criteria.responders.rates import Responders
from auditlang.estimators.evidence import DecidingCheck, Parts, Variation, rows_left_out
from auditlang.estimators.losses import Losses, restoring_check, unknown_checks
from auditlang.estimators.parts import joined, one_part
from auditlang.estimators.rates.comparisons import PairComparison
from auditlang.estimators.rates.measures import FALSE_NEGATIVE, FALSE_POSITIVE
from auditlang.results.figures import Check, Estimate, Objection
from auditlang.stats.arrays import Codes, Flags, Floats, ratio
from auditlang.stats.intervals import Intervals
from auditlang.stats.losses import OutcomeSums
from auditlang.stats.proportions import Interval
from auditlang.stats.responders import FiellerPower, contrast
from auditlang.text.losses import AMONG_UNKNOWN, BLANK_ARMS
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
    def objections(self) -> dict[Objection, Flags | bool]:
        found: dict[Objection, Flags | bool] = {self.responders.objection: True} if self.responders.objection else {}
        return found | {Objection.UNKNOWN_LABEL: self.pairs.hold_unknown(self.tally.groups)}

    @cached_property
    def deciding_checks(self) -> Sequence[DecidingCheck]:
        return [*self._on_losses(), *self._with_unknown()]

    def _with_unknown(self) -> list[DecidingCheck]:
        if not (unknown := self.responders.unknown):
            return []
        sizes = [
            each.counted[: len(each.groups)] * each.quotients[self.metric.rate].bottom
            for each in (self.responders, unknown)
        ]
        against = self._of_unknown(unknown, self.pairs.against_reference)
        return unknown_checks(self.intervals, self.pairs, against, np.concatenate(sizes).clip(0), self.metric.on_ratio)

    def _of_unknown(self, unknown: Responders, chosen: Codes) -> Parts:
        pairs = self.pairs.at(chosen)
        against = replace(self, pairs=replace(pairs, first=np.zeros_like(pairs.first)))
        estimate, interval = against._across(unknown, self.responders)
        return Parts([AMONG_UNKNOWN] * len(chosen), chosen, estimate, interval, Objection.UNKNOWN_GROUP)

    def _on_losses(self) -> list[DecidingCheck]:
        used = self.responders
        whole = used.restored or used
        if not used.extremes:
            return []
        blank = np.maximum(used.extremes[0].counted - whole.counted, 0)
        # A responders' rate is no mean of the outcome, so only the counts say anything.
        losses = Losses(self.pairs, OutcomeSums.of_counts(used.counted), OutcomeSums.of_counts(whole.counted), blank)
        losses = replace(losses, p=0) if used.others.arm_follows_result else losses
        errors = np.array([self.figure(index).se or 0 for index in range(len(self.pairs))])
        shift_se = errors * np.sqrt(np.maximum(*losses.sides(losses.left_out)))
        best, worst = used.extremes
        lower, higher = (best, worst) if self.metric.rate in (FALSE_POSITIVE, FALSE_NEGATIVE) else (worst, best)
        checks = losses.filling(
            lambda *parts: [self._toward(whole, ends, parts) for ends in ((lower, higher), (higher, lower))],
            [self._between(lower, higher), self._between(higher, lower)],
        )
        checks = [replace(each, note=BLANK_ARMS) for each in checks] if used.others.arm_follows_result else checks
        return [restoring_check(self._between(whole, whole), shift_se), *checks] if used.restored else checks

    def parts(self, passing: Codes) -> Iterator[Parts]:
        if unknown := self.responders.unknown:
            yield self._of_unknown(unknown, np.intersect1d(passing, self.pairs.against_reference))
        narrowed = self.responders.narrowed(self.pairs, passing)
        yield from joined([one_part(replace(self, responders=part), name, at, at) for name, at, part in narrowed])

    def _across(self, first: Responders, second: Responders) -> tuple[Floats, Callable[[float], Interval]]:
        """The estimates and their intervals, with each side of a pair taken from its own rows."""
        rate = self.metric.rate

        def interval(tail: float) -> Interval:
            (low, high), (other_low, other_high) = (side.interval(rate, tail / 2) for side in (first, second))
            return self._contrast(low, other_high), self._contrast(high, other_low)

        return self._or_within(self._contrast(first.estimate(rate), second.estimate(rate)), interval), interval

    def _between(self, first: Responders, second: Responders) -> Intervals:
        return Intervals.from_method(*self._across(first, second), self.levels)

    def _toward(self, start: Responders, ends: Sequence[Responders], parts: Sequence[Floats]) -> Intervals:
        """With the rates on each side of a pair these parts of the way to their `ends`."""
        rate = self.metric.rate

        def sides(values: Callable[[Responders], Floats | Interval]) -> Iterator[Floats]:
            for end, part, group in zip(ends, parts, (self.pairs.first, self.pairs.second), strict=True):
                here, there = (np.asarray(values(each))[..., group] for each in (start, end))
                yield here + np.where(part > 0, part * (there - here), 0)

        def interval(tail: float) -> Interval:
            (low, high), (other_low, other_high) = sides(lambda each: each.interval(rate, tail / 2))
            return contrast(low, other_high, self.metric.on_ratio), contrast(high, other_low, self.metric.on_ratio)

        first, second = sides(lambda each: each.estimate(rate))
        estimate = self._or_within(contrast(first, second, self.metric.on_ratio), interval)
        return Intervals.from_method(estimate, interval, self.levels)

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
