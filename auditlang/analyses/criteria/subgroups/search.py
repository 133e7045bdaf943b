"""Every subgroup against everyone else: which differ by more than chance explains, and which of those to list."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import chain, compress, islice, product

import numpy as np

from auditlang.aggregates.subsets import FEWEST_CLUSTERS, Subset
from auditlang.analyses.criteria.settings import Criteria
from auditlang.analyses.criteria.subgroups.comparison import SubgroupComparison
from auditlang.analyses.criteria.subgroups.counts import Counts, count
from auditlang.analyses.study import Study
from auditlang.estimators.evidence import Evidence
from auditlang.estimators.rates.measures import SELECTION, SPARING, Metric, Rate
from auditlang.findings.judge import Judged, band_of
from auditlang.findings.rates.criteria import Criterion
from auditlang.language.model import Policy
from auditlang.query.asking import Ask
from auditlang.results.figures import Objection, Verdict
from auditlang.results.keys import Prefix
from auditlang.results.tolerances import Tolerance
from auditlang.stats.arrays import Codes, Flags, Floats, ratio
from auditlang.stats.distributions import critical_value
from auditlang.stats.intervals import Band
from auditlang.stats.multiplicity import Levels
from auditlang.stats.subgroups import ANY, SearchedContrasts, members, roll_up

MOST_LISTED = 6
_MOST_CONSIDERED = 200  # for that list


def gravity(judged: Judged[Evidence]) -> int:
    return list(Verdict).index(judged.verdict)


@dataclass(frozen=True)
class Obscured:
    """A subgroup whose excess of blank decisions or outcomes could hide a gap beyond the tolerance."""

    subgroup: Codes
    blank_share: float
    others_blank_share: float


@dataclass(frozen=True)
class RateSearch:
    """Arrays have one entry for each subgroup."""

    prefix: Prefix
    counts: Counts
    rate: Rate
    tests: Sequence[tuple[Metric, Tolerance]]
    subgroups: Codes
    sums: Floats
    levels: Levels

    @cached_property
    def values(self) -> Floats:
        return self.counts.values(self.rate)

    @cached_property
    def critical(self) -> float:
        return float(critical_value(self.levels.adjusted_tail))

    def _compared(self, index: int, metric: Metric) -> SubgroupComparison:
        return SubgroupComparison.of(self.prefix, self.counts, self.subgroups[index], metric, self.levels)

    @cached_property
    def plain(self) -> SearchedContrasts:
        """Without design effects, which can only widen an interval."""
        return SearchedContrasts.of_sums(self.sums, self.values.sum(axis=0) - self.sums, on_ratio=False)

    def _differ(self, gaps: SearchedContrasts, among: Codes) -> Codes:
        return among[Band.of_gaps(0).excludes(*gaps.at(among).interval(self.levels.adjusted_tail))]

    @cached_property
    def _tested(self) -> tuple[Codes, SearchedContrasts, Codes]:
        # No exact test is passed from under half the critical value, and those tests are slow.
        found = self._differ(self.plain, np.flatnonzero(np.abs(self.plain.z) > self.critical / 2))
        tally = self.counts.tally
        if tally.rates(self.rate).is_plain and not tally.is_unknown(self.rate.given).any():
            return found, self.plain, found[:0]
        gaps, is_testable = self.plain.at(np.arange(len(self.subgroups))), np.ones(len(found), dtype=bool)
        for place, index in enumerate(found.tolist()):
            compared = self._compared(index, Metric.of(self.rate, on_ratio=False))
            is_testable[place] = not (np.isnan(compared.estimate[0]) or compared.has_too_few_clusters[0])
            own = compared.contrasts
            gaps.design_effect[index], gaps.df[index] = own.design_effect[0], own.df[0]
            if is_testable[place]:
                gaps.size[index], gaps.other_size[index] = own.size[0], own.other_size[0]
        differ = self._differ(gaps, found[is_testable])
        gaps.df[found[~is_testable]] = 0
        return differ, gaps, np.setdiff1d(found, differ)

    @property
    def found(self) -> Codes:
        return self._tested[0]

    @property
    def gaps(self) -> SearchedContrasts:
        """Of those found."""
        return self._tested[1].at(self.found)

    @property
    def untestable(self) -> int:
        """How many stand out, but lie in too few clusters to tell."""
        _, gaps, unproven = self._tested
        is_few = gaps.df[unproven] < FEWEST_CLUSTERS - 1
        return int((is_few | (unproven == self.suspect)).sum())

    @cached_property
    def suspect(self) -> int | None:
        """The clearest that its own clusters cannot convict, though its rows lie beyond the tolerance, and further
        from everyone else than the other clusters lie from one another.
        """
        unproven, tail = self._tested[2], self.levels.adjusted_tail
        if not (len(unproven) and self.counts.tally.clusters):
            return None
        gaps = self.plain.at(unproven)
        is_beyond = np.any(
            [band_of(limit).excludes(*self._limits(gaps, metric)) for metric, limit in self.tests], axis=0
        )
        for index in sorted(unproven[is_beyond].tolist(), key=lambda at: -abs(self.plain.z[at]))[:_MOST_CONSIDERED]:
            tally = self.counts.against_the_rest(self.subgroups[index])
            counted, hits = tally.counts_toward(self.rate), tally.holds(self.rate.event)
            inside, rest = (tally.side(counted & (tally.group == side), hits) for side in (0, 1))
            borrowed = self.plain.at(np.array([index])).clustered_as_the_rest(inside, rest)
            if Band.of_gaps(0).excludes(*borrowed.interval(tail))[0]:
                return int(index)
        return None

    def _limits(self, gaps: SearchedContrasts, metric: Metric) -> tuple[Floats, Floats]:
        if metric.rate is SPARING:
            gaps = replace(gaps, rate=1 - gaps.rate, other_rate=1 - gaps.other_rate)
        return replace(gaps, on_ratio=metric.on_ratio).interval(self.levels.adjusted_tail)

    @cached_property
    def obscured(self) -> Obscured | None:
        """The clearest one. Its excess is taken as all hits or as all misses, and its other rows as everyone's."""
        values = self.counts.blanks(self.rate)
        if not values[:, 2].any() or not self.values[:, 1].any():
            return None
        subgroups, sums = roll_up(self.counts.levels, values)
        blanks = SearchedContrasts.of_sums(sums, values.sum(axis=0) - sums, on_ratio=False)
        clear = np.flatnonzero(blanks.z > self.critical)
        excess = blanks.at(clear).interval(self.levels.adjusted_tail)[0].clip(0)
        everyone = self.values[:, 2].sum() / self.values[:, 1].sum()
        matters = np.zeros(len(clear), dtype=bool)
        for (metric, tolerance), filling in product(self.tests, (0, 1)):
            rate = 1 - everyone if metric.rate is SPARING else everyone
            filled = rate + excess * (filling - rate)
            gap = ratio(filled, rate) if metric.on_ratio else filled - rate
            matters |= band_of(tolerance).excludes(gap, gap)
        if not matters.any():
            return None
        index = clear[matters][blanks.z[clear[matters]].argmax()]
        return Obscured(subgroups[index], float(blanks.rate[index]), float(blanks.other_rate[index]))

    @cached_property
    def is_worse_off(self) -> Flags:
        return (self.plain.estimate > 0) == self.counts.tally.more_is_worse(self.rate)

    @cached_property
    def listed(self) -> list[Judged[SubgroupComparison]]:
        """By one measure: the one with the gravest verdict. The gravest subgroups come first."""
        lists = [self._listed(*test) for test in sorted(self.tests, key=lambda test: test[0].rate is SPARING)]
        return min(filter(None, lists), key=lambda listed: gravity(listed[0]), default=[])

    def _listed(self, metric: Metric, tolerance: Tolerance) -> list[Judged[SubgroupComparison]]:
        band, found = band_of(tolerance), self.found
        low, high = self._limits(self.gaps, metric)
        with np.errstate(divide="ignore"):
            least = np.maximum(np.log(low), -np.log(high)) if metric.on_ratio else np.maximum(low, -high)
        is_beyond = band.excludes(low, high)
        order = np.lexsort((-least, ~self.is_worse_off[found], ~is_beyond))
        ranked, beyond = found[order].tolist(), set(found[is_beyond].tolist())

        def judged(index: int) -> Judged[SubgroupComparison]:
            return Judged(self._compared(index, metric), tolerance)

        listed = list(map(judged, islice(self._distinct(ranked[:_MOST_CONSIDERED], beyond), MOST_LISTED)))
        # Lost rows can take a fail away, and one that the list passed over may then be the one that stands.
        each = chain(listed, map(judged, filter(beyond.__contains__, ranked)))
        failing = next((one for one in each if one.verdict is Verdict.FAIL), None)
        others = sorted((one for one in listed if one is not failing), key=gravity)
        return [*filter(None, [failing]), *others][:MOST_LISTED]

    def _distinct(self, ranked: Sequence[int], beyond: set[int]) -> Iterator[int]:
        """Those that say more than a wider subgroup does, and are more than the overlap with those before them."""
        shown: dict[int, Flags] = {}
        held, alone = self.subgroups[list(ranked)], float(critical_value(self.levels.tail))
        for place, index in enumerate(ranked):
            subgroup, sign = self.subgroups[index], np.sign(self.plain.estimate[index])
            holders = compress(ranked, ((held == subgroup) | (held == ANY)).all(axis=1))
            wider = [other for other in holders if other != index and sign * self.plain.estimate[other] > 0]
            as_grave = (other for other in wider if other in beyond or index not in beyond)
            # One that outranks the wider subgroup despite its size needs less to be named beside it.
            bars = {other: self.critical if other in ranked[:place] else alone for other in as_grave}
            if any(sign * _z(self.sums[index], self.sums[other]) <= bar for other, bar in bars.items()):
                continue
            inside, apart = members(self.counts.levels, subgroup), [shown[one] for one in shown if one not in wider]
            left = ~np.any([np.zeros_like(inside), *apart], axis=0)
            if not apart or sign * _z((inside & left) @ self.values, left @ self.values) > self.critical:
                shown[index] = inside
                yield index


def _z(part: Floats, whole: Floats) -> float:
    """Of a part against the rest of the whole."""
    if min(part[0], whole[0] - part[0]) < 0.5:
        return 0
    return float(SearchedContrasts.of_sums(part[None], (whole - part)[None], on_ratio=False).z[0])


@dataclass(frozen=True)
class Search:
    prefix: Prefix
    counts: Counts
    declared: Mapping[Criterion, tuple[Tolerance, ...]]
    by_criterion: Mapping[Criterion, Sequence[RateSearch]]

    @property
    def policy(self) -> Policy:
        return self.counts.tally.policy

    @property
    def failed(self) -> list[Criterion]:
        return [
            criterion
            for criterion, searches in self.by_criterion.items()
            if any(judged.verdict is Verdict.FAIL for search in searches for judged in search.listed)
        ]

    @property
    def bars(self) -> dict[Criterion, Objection]:
        """To a pass by any attribute."""
        doubted = (of for of, searches in self.by_criterion.items() if any(one.suspect is not None for one in searches))
        return dict.fromkeys(doubted, Objection.SUBGROUP_IN_DOUBT) | dict.fromkeys(
            self.failed, Objection.FAILS_IN_SUBGROUP
        )


def search_subgroups(settings: Criteria, study: Study, policy: Policy) -> Ask[Search]:
    """All of a decision's subgroups, rates and measures share one error rate."""
    kept, prefix = Subset.kept(settings.population), Prefix(settings.name) / policy.name
    outcome = settings.outcome if any(criterion.needs_outcome for criterion in settings.declared) else None
    rows = study.unseen_by([policy], kept) if settings.outcome else kept
    counts = yield from count(rows, policy, outcome, settings.by[0], settings.search)
    tests: dict[Rate, list[tuple[Metric, Tolerance]]] = {}
    for criterion, tolerances in settings.declared.items():
        for metric, tolerance in criterion.tests(policy, tolerances):
            tests.setdefault(SELECTION if metric.rate is SPARING else metric.rate, []).append((metric, tolerance))
    rolled = {rate: roll_up(counts.levels, counts.values(rate)) for rate in tests}
    levels = study.settings.levels(max(sum(len(rolled[rate][0]) * len(tests[rate]) for rate in tests), 1))
    by_criterion = {
        criterion: [RateSearch(prefix, counts, rate, tests[rate], *rolled[rate], levels) for rate in criterion.rates]
        for criterion in settings.declared
    }
    return Search(prefix, counts, settings.declared, by_criterion)
