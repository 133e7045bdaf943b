"""One measure compared between pairs of groups: the estimates and their intervals."""

from abc import ABC, abstractmethod
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np

from auditlang.aggregates.pairs import Pairs
from auditlang.aggregates.subsets import FEWEST_CLUSTERS
from auditlang.estimators.rates.checks import RateChecks, StrataChecks
from auditlang.estimators.rates.measures import Metric
from auditlang.estimators.rates.tally import Tally
from auditlang.results.figures import Estimate
from auditlang.results.keys import Key, Measure, Prefix
from auditlang.stats.arrays import Codes, Flags
from auditlang.stats.group_rates import GroupRates
from auditlang.stats.intervals import Intervals
from auditlang.stats.multiplicity import Levels
from auditlang.stats.proportions import Contrasts
from auditlang.stats.strata import Standardized, Tables, standardized
from auditlang.text.wording import capitalized, is_defined


@dataclass(frozen=True)
class PairComparison(ABC):
    prefix: Prefix
    tally: Tally
    metric: Metric
    pairs: Pairs
    levels: Levels

    @property
    @abstractmethod
    def intervals(self) -> Intervals: ...

    @property
    @abstractmethod
    def withheld(self) -> Flags:
        """The pairs that can have no verdict, whatever their interval."""

    def at(self, chosen: Codes) -> Self:
        return replace(self, pairs=self.pairs.at(chosen))

    def key(self, index: int, measure: Measure | None = None) -> Key:
        """Of the metric, or of another figure of the same pair."""
        return self.pairs.key_of(self.prefix, measure or self.metric.measure, index, self.tally.groups)

    def subject(self, index: int) -> str:
        return f"{capitalized(self.metric.title)}: {self.pairs.subject(index, self.tally.groups)}"


@dataclass(frozen=True)
class Compared(PairComparison):
    """From counts of the decision and the observed outcome."""

    @property
    def rates(self) -> GroupRates:
        return self.tally.rates(self.metric.rate)

    @cached_property
    def tables(self) -> list[Tables]:
        """Of each pair: by stratum if the measure is adjusted, and otherwise as one."""
        tally, rate = self.tally, self.metric.rate
        if not self.metric.is_adjusted:
            tally = replace(tally, stratum=np.zeros_like(tally.stratum))
        counted, hit = tally.counts_toward(rate), tally.holds(rate.event)
        sides = [tally.side(counted & (tally.group == group), hit) for group in range(len(tally.groups))]
        pairs = zip(self.pairs.first, self.pairs.second, strict=True)
        return [Tables(sides[first], sides[second], self.rates.is_weighted) for first, second in pairs]

    @cached_property
    def contrasts(self) -> Contrasts:
        crude = self.rates.contrasts(self.pairs.first, self.pairs.second, self.metric.on_ratio)
        return standardized(self.tables, crude.df, crude.on_ratio) if self.metric.is_adjusted else crude

    @property
    def checks(self) -> RateChecks:
        arguments = self.tally, self.metric.rate, self.pairs, self.contrasts, self.levels
        return StrataChecks(*arguments, self.tables) if self.metric.is_adjusted else RateChecks(*arguments)

    @cached_property
    def intervals(self) -> Intervals:
        return Intervals.from_method(self.contrasts.estimate, self.contrasts.interval, self.levels)

    @cached_property
    def withheld(self) -> Flags:
        """Pairs whose clusters are too few for any verdict."""
        if not self.rates.clusters:
            return np.zeros(len(self.pairs), dtype=bool)
        replicated = self.rates.is_replicated & (self.rates.cluster_count >= FEWEST_CLUSTERS)
        withheld = ~(replicated[self.pairs.first] & replicated[self.pairs.second])
        if self.metric.is_adjusted:
            withheld |= np.array([own.cluster_count for own in self.tables]) < FEWEST_CLUSTERS
        return withheld

    @cached_property
    def figures(self) -> list[Estimate]:
        contrasts, intervals = self.contrasts, self.intervals
        errors = contrasts.se
        p_values = (
            np.array([own.equality_p for own in self.tables])
            if self.metric.is_adjusted and self.rates.is_plain
            else contrasts.equality_p(self.rates.is_plain)
        )
        return [
            Estimate(
                self.key(index),
                estimate=float(intervals.estimate[index]),
                se=float(errors[index]),
                low=float(intervals.low[index]),
                high=float(intervals.high[index]),
                p=float(p_values[index]),
                df=float(contrasts.df[index]),
                method=self.method(index),
                reason=None if is_defined(intervals.estimate[index]) else self._why_undefined(index),
            )
            for index in range(len(self.pairs))
        ]

    def method(self, index: int) -> str:
        name = "exact" if self.contrasts.is_small[index] else "Koopman" if self.metric.on_ratio else "Newcombe"
        if isinstance(self.contrasts, Standardized):
            name = "Mantel-Haenszel" + ("" if self.contrasts.is_normal[index] else f", {name} at the effective size")
        design = [
            word
            for word, applies in (("weighted", self.rates.is_weighted), ("clustered", self.rates.clusters))
            if applies
        ]
        return ", ".join([name, *design])

    def _why_undefined(self, index: int) -> str:
        first, second = int(self.pairs.first[index]), int(self.pairs.second[index])
        for group in (first, second):
            if np.isnan(self.rates.rate[group]):
                return self.tally.why_undefined(self.metric.rate, group)
        if self.metric.is_adjusted and not self.tables[index].strata:
            phrases = map(self.tally.groups.phrase, (first, second))
            return f"no {self.tally.say('{strata}')} holds both {' and '.join(phrases)}"
        where = "both groups" if self.contrasts.rate[index] == 0 else self.tally.groups.phrase(second)
        return f"the rate is zero in {where}"
