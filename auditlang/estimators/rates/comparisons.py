"""One measure compared between pairs of groups: the estimates and their intervals."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np

from auditlang.aggregates.pairs import Pairs
from auditlang.aggregates.subsets import FEWEST_CLUSTERS
from auditlang.estimators.evidence import DecidingCheck, Evidence, Parts, Variation
from auditlang.estimators.losses import unknown_checks, unknown_part
from auditlang.estimators.parts import joined
from auditlang.estimators.rates.checks import RateChecks, StrataChecks
from auditlang.estimators.rates.measures import Metric
from auditlang.estimators.rates.strata import compares_too_little, each_stratum, typical_stratum
from auditlang.estimators.rates.tally import Tally
from auditlang.estimators.unknown_levels import as_blank, has_one_result
from auditlang.results.figures import Estimate, Objection
from auditlang.results.keys import Key, Measure, Prefix
from auditlang.stats.arrays import Codes, Flags, Floats, ratio, sum_by
from auditlang.stats.group_rates import GroupRates
from auditlang.stats.multiplicity import Levels
from auditlang.stats.proportions import Contrasts
from auditlang.stats.rate_power import RatePower
from auditlang.stats.strata import Standardized, Tables, standardized
from auditlang.text.losses import among_unknown
from auditlang.text.wording import is_defined

_SMALL_STRATUM = 30


@dataclass(frozen=True)
class PairComparison(Evidence):
    prefix: Prefix
    tally: Tally
    metric: Metric
    pairs: Pairs
    levels: Levels

    @property
    def figures(self) -> list[Estimate]:
        return [self.figure(index) for index in range(len(self.pairs))]

    @property
    def is_complete(self) -> bool:
        return self.tally.population.is_complete

    @cached_property
    def unknown(self) -> "RateComparison | None":
        """Those of unknown group against the reference."""
        return None

    def at(self, chosen: Codes) -> Self:
        return replace(self, pairs=self.pairs.at(chosen))

    def key(self, index: int, measure: Measure | None = None) -> Key:
        """Of the metric, or of another figure of the same pair."""
        return self.pairs.key_of(self.prefix, measure or self.metric.measure, index, self.tally.groups)


@dataclass(frozen=True)
class RateComparison(PairComparison):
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

    @cached_property
    def estimate(self) -> Floats:
        return self.contrasts.estimate

    def interval(self, tail: float) -> tuple[Floats, Floats]:
        return self.contrasts.interval(tail)

    @property
    def is_clustered(self) -> bool:
        return bool(self.rates.clusters)

    @property
    def objections(self) -> Mapping[Objection, Flags]:
        found = {Objection.TOO_FEW_CLUSTERS: self.has_too_few_clusters}
        found[Objection.UNKNOWN_LABEL] = self.pairs.hold_unknown(self.tally.groups)
        if self.tally.lacks_errors(self.metric.rate, is_public=self.levels.public_count is not None):
            found[Objection.NO_ERRORS] = np.ones(len(self.pairs), dtype=bool)
        if self.metric.is_adjusted:
            found[Objection.TOO_LITTLE_COMPARED] = compares_too_little(self.tally, self.metric, self.pairs)
        return found

    @cached_property
    def has_too_few_clusters(self) -> Flags:
        if not self.rates.clusters:
            return np.zeros(len(self.pairs), dtype=bool)
        replicated = self.rates.is_replicated & (self.rates.cluster_count >= FEWEST_CLUSTERS)
        withheld = ~(replicated[self.pairs.first] & replicated[self.pairs.second])
        if self.metric.is_adjusted:
            withheld |= np.array([tables.cluster_count for tables in self.tables]) < FEWEST_CLUSTERS
        return withheld

    @cached_property
    def deciding_checks(self) -> Sequence[DecidingCheck]:
        whole = replace(self, tally=self.tally.restored) if self.tally.restored else self
        on_losses = whole._checks(np.arange(len(self.pairs))).on_losses(self.tally)
        unknown = [*self._with_unknown(), *self._without_unknown_strata()]
        return [*self._in_narrower_strata(), *on_losses, *unknown, *self._without_copies()]

    def _without_unknown_strata(self) -> list[DecidingCheck]:
        tally, rate = self.tally, self.metric.rate
        if not (self.metric.is_adjusted and tally.unknown_strata):
            return []
        counted = tally.counts_toward(rate)
        if not (cells := counted & np.isin(tally.stratum, tally.unknown_strata())).any():
            return []
        hit, people = tally.holds(rate.event), float(tally.people @ cells)
        shares = (float(ratio(tally.people @ (hit & at), tally.people @ at)) for at in (cells, counted))
        is_alike = has_one_result(people, *shares)
        blanked = replace(self, tally=replace(tally, stratum=np.where(cells, -1, tally.stratum)))
        checks = blanked._checks(np.arange(len(self.pairs))).on_losses(blanked.tally)
        return [
            as_blank(one.intervals, one.shift_se, is_alike) for one in checks if one.objection is Objection.LOST_ROWS
        ]

    def _without_copies(self) -> Iterator[DecidingCheck]:
        """Clusters widen an interval, but an export that repeats only the hired also moves the estimate."""
        if once := self.tally.without_copies():
            refit = replace(self, tally=once)
            shift_se = np.sqrt(np.abs(self.contrasts.se**2 - refit.contrasts.se**2))
            yield DecidingCheck("each id counted once", Objection.COPIED_ROWS, refit.intervals, shift_se)

    def _with_unknown(self) -> list[DecidingCheck]:
        if self.unknown is None:
            return []
        rates = self.unknown.rates
        sizes = rates.total * ratio(rates.size, rates.total)[-1]
        return unknown_checks(self.intervals, self.pairs, self.unknown, sizes, self.metric.on_ratio)

    def _in_narrower_strata(self) -> Iterator[DecidingCheck]:
        if self.tally.refined and self.metric.is_adjusted:
            refit, se = replace(self, tally=self.tally.refined), self.contrasts.se
            # Hausman's error of the difference, with a floor since both errors are estimates.
            shift_se = np.sqrt(np.fmax(refit.contrasts.se**2 - se**2, se**2 / 16))
            name = "narrower bands in the strata"
            yield DecidingCheck(name, Objection.SHAPE_OF_CONTROLS, refit.intervals, shift_se, is_more_credible=True)

    def parts(self, passing: Codes) -> Iterator[Parts]:
        yield from self.unknown.as_unknown(self.pairs, passing) if self.unknown else ()
        narrowed = self.tally.narrowed(self.pairs, passing)
        yield from joined([self._among(name, tally, np.array([index])) for name, index, tally in narrowed])
        if self.metric.is_adjusted:
            yield from each_stratum(self.tally, self.metric, self.pairs, passing)
            # With the other variables still held equal, so that a finer one cannot break a level up.
            levels = (
                (name, self.tally.only(np.isin(self.tally.stratum, strata))) for name, strata in self.tally.margins()
            )
            yield from joined([self._among(name, tally, passing) for name, tally in levels])
            is_small = sum_by(self.tally.stratum + 1, self.tally.people)[self.tally.stratum + 1] < _SMALL_STRATUM
            if is_small.any() and not is_small.all():  # none could fail alone, and a large one would outweigh them
                yield self._among(f"in the strata of under {_SMALL_STRATUM} people", self.tally.only(is_small), passing)
            yield from typical_stratum(self.tally, self.metric, self.pairs, passing)

    def _among(self, name: str, tally: Tally, passing: Codes) -> Parts:
        part = replace(self.at(passing), tally=tally)
        estimate = np.where(part.has_too_few_clusters, np.nan, part.estimate)
        return Parts([name] * len(passing), passing, estimate, part.interval)

    @cached_property
    def unknown(self) -> "RateComparison | None":
        tally, last = self.tally.restored or self.tally, len(self.tally.groups)
        is_unknown = tally.groups.say_unknown
        if (
            is_unknown[self.pairs.reference]
            or not (tally.counts_toward(self.metric.rate) & is_unknown[tally.group]).any()
        ):
            return None
        pairs = Pairs(np.array([last]), np.array([self.pairs.reference]), self.pairs.reference)
        return replace(self, tally=tally.with_unknown_as_group(), pairs=pairs)

    def as_unknown(self, pairs: Pairs, passing: Codes) -> Iterator[Parts]:
        """Its one comparison, of those whose group is unknown, as a part of others."""
        if not self.has_too_few_clusters[0]:
            yield unknown_part(self, pairs, passing, among_unknown(float(self.contrasts.rate[0])))

    def variations(self, chosen: Codes) -> Iterator[Variation]:
        return self._checks(chosen).variations()

    def _checks(self, chosen: Codes) -> RateChecks:
        arguments = self.tally, self.metric.rate, self.pairs.at(chosen), self.contrasts.at(chosen), self.levels
        if self.metric.is_adjusted:
            return StrataChecks(*arguments, [self.tables[index] for index in chosen])
        return RateChecks(*arguments)

    def df(self, index: int) -> float:
        return float(self.contrasts.df[index])

    def has_power(self, index: int) -> bool:
        return not (np.isnan(self.estimate[index]) or self.has_too_few_clusters[index])

    def power_curves(self, chosen: Codes) -> RatePower:
        return RatePower(self.contrasts.at(chosen))

    def figure(self, index: int) -> Estimate:
        contrast, is_plain = self.contrasts.at(np.array([index])), self.rates.is_plain
        p = self.tables[index].equality_p if self.metric.is_adjusted and is_plain else contrast.equality_p(is_plain)[0]
        return Estimate(
            self.key(index),
            estimate=float(self.estimate[index]),
            se=float(contrast.se[0]),
            low=float(self.intervals.low[index]),
            high=float(self.intervals.high[index]),
            p=float(p),
            df=self.df(index),
            method=self.method(index),
            reason=None if is_defined(self.estimate[index]) else self._why_undefined(index),
        )

    def method(self, index: int) -> str:
        name = "exact" if self.contrasts.is_exact[index] else "Koopman" if self.metric.on_ratio else "Newcombe"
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
