"""One subgroup against everyone else, as evidence for the judge."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from auditlang.aggregates.pairs import Pairs
from auditlang.analyses.criteria.subgroups.counts import Counts
from auditlang.estimators.evidence import DecidingCheck, Variation
from auditlang.estimators.losses import unknown_checks
from auditlang.estimators.rates.checks import EXACT
from auditlang.estimators.rates.comparisons import RateComparison
from auditlang.estimators.rates.measures import Metric
from auditlang.results.figures import Objection
from auditlang.results.keys import Key, Measure, Prefix
from auditlang.stats.arrays import Codes, Flags
from auditlang.stats.intervals import Intervals
from auditlang.stats.multiplicity import Levels
from auditlang.stats.subgroups import ANY, SearchedContrasts


@dataclass(frozen=True)
class SubgroupComparison(RateComparison):
    counts: Counts
    subgroup: Codes
    states_data_needed = False  # more data would bring more subgroups

    @classmethod
    def of(
        cls, prefix: Prefix, counts: Counts, subgroup: Codes, metric: Metric, levels: Levels
    ) -> "SubgroupComparison":
        return cls(prefix, counts.against_the_rest(subgroup), metric, Pairs.every(2, 1), levels, counts, subgroup)

    @cached_property
    def contrasts(self) -> SearchedContrasts:
        return SearchedContrasts.of(self.rates.contrasts(self.pairs.first, self.pairs.second, self.metric.on_ratio))

    def intervals_at(self, levels: Levels) -> Intervals:
        """It was picked for its result, so an interval that ignored the search would mislead wherever it stood."""
        limits = self.interval(levels.adjusted_tail)
        return Intervals(self.estimate, *limits, *limits)

    def key(self, index: int, measure: Measure | None = None) -> Key:
        """Subgroups overlap, so their counts could be subtracted. No public version has their figures."""
        return replace(
            super().key(index, replace(measure or self.metric.measure, discloses=None)), names_reference=True
        )

    @property
    def objections(self) -> Mapping[Objection, Flags]:
        is_of_blanks = np.array([self.counts.is_blank(self.subgroup).any()])
        return {**super().objections, Objection.BLANK_ATTRIBUTE: is_of_blanks}

    @cached_property
    def deciding_checks(self) -> Sequence[DecidingCheck]:
        checks = list(super().deciding_checks)
        if tally := self.counts.against_the_recorded(self.subgroup):
            intervals = (recorded := replace(self, tally=tally)).intervals
            checks.append(
                DecidingCheck("only those whose attributes are recorded", Objection.BLANK_ATTRIBUTE, intervals)
            )
            checks += self._with_blanks(recorded)
        return checks

    def _with_blanks(self, recorded: "SubgroupComparison") -> list[DecidingCheck]:
        """Those who have a blank are counted among the rest, but may belong to the subgroup."""
        everyone, known = self.rates, recorded.rates
        weight, count = (everyone.total - known.total)[1:], (everyone.counted - known.counted)[1:]
        if not count[0] > 0:
            return []
        rate = np.clip((everyone.rate * everyone.total - known.rate * known.total)[1:] / weight, 0, 1).round(12)
        blank = replace(recorded.contrasts, rate=rate, size=count)
        sizes = np.append(known.total * count / weight, count)
        return unknown_checks(recorded.intervals, self.pairs, blank, sizes, self.metric.on_ratio)

    def variations(self, chosen: Codes) -> Iterator[Variation]:
        is_exact = self.contrasts.is_exact[0]
        yield from (check for check in super().variations(chosen) if not (is_exact and check.name == EXACT))
        others = np.flatnonzero(self.subgroup == ANY).tolist()
        tallies = (self.counts.against_the_rest(self.subgroup, held_equal) for held_equal in others)
        held = [RateComparison(self.prefix, tally, self.metric.adjusted, self.pairs, self.levels) for tally in tallies]
        if variants := [compared.intervals for compared in held if not np.isnan(compared.estimate[0])]:
            yield Variation("each other attribute held equal", variants)
