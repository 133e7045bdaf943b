"""Whether the multiplier differs between groups of points."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from auditlang.aggregates.pairs import Pairs
from auditlang.aggregates.subsets import FEWEST_CLUSTERS
from auditlang.analyses.polls import measures, methods
from auditlang.analyses.polls.areas import Areas
from auditlang.analyses.polls.findings import Context, Part, variation, with_interval
from auditlang.analyses.polls.gaps import GroupMeans
from auditlang.analyses.polls.grouping import Grouping
from auditlang.analyses.polls.profile import group_figures, group_table
from auditlang.analyses.polls.series import TOO_SHORT
from auditlang.estimators.estimates import Estimates, power_of
from auditlang.estimators.evidence import Variation
from auditlang.findings import judging
from auditlang.findings.answers import Asked, chart_key
from auditlang.findings.judge import leading, worth_reporting
from auditlang.results.blocks import Block, DotChart, Panel
from auditlang.results.figures import DECIDED, Estimate, Figure, Finding, Judgment, Verdict, overall
from auditlang.results.keys import Key, Prefix
from auditlang.results.tolerances import Tolerance
from auditlang.stats.arrays import Codes, combine
from auditlang.stats.intervals import Band
from auditlang.stats.lockstep import Sets, linked
from auditlang.stats.multiplicity import Levels
from auditlang.text import wording
from auditlang.text.methods import ROBUSTNESS_METHOD, VERDICT_METHOD
from auditlang.text.wording import Format, is_defined


@dataclass(frozen=True)
class Disparity:
    context: Context
    grouping: Grouping
    areas: Areas
    tolerance: float | None

    def part(self) -> Part:
        groups, label = self.grouping.groups, self.grouping.groups.attribute.label
        tolerated = (
            "no gap" if not self.tolerance else f"gaps of up to {wording.brief(self.tolerance)} in the multiplier"
        )
        asked = Asked(
            "Surge by area",
            f"Does the mean multiplier differ by {label}?",
            [Tolerance("number", self.tolerance or 0)],
            tolerated,
        )
        title, whole = (
            f"Surge by {label}",
            Key(Prefix(self.context.name), measures.GAP, attribute=groups.attribute.name),
        )
        if len(groups) < 2:
            return Part(title, [Judgment(whole, verdict=Verdict.NOT_ESTIMABLE)], [asked.without_groups(groups)])
        intervals = self._gaps.intervals(self._levels)
        results = judging.verdicts(intervals, self._band, self._means.areas < FEWEST_CLUSTERS)
        variations = list(self._variations())
        found = [self._finding(index, result, variations) for index, result in enumerate(results)]
        nearness = self._band.nearness_to_failing(intervals)
        lead = found[leading(results, nearness)]
        blocks: list[Block] = [
            *asked.blocks([lead], found, {own.subject: result for own, result in zip(found, results, strict=True)}),
            group_table(self.context, groups),
        ]
        if is_defined(lead.low):
            blocks.append(self._chart(found, worth_reporting(self._pairs, results, nearness)))
        figures: list[Figure | Judgment] = [
            *found,
            *group_figures(self.context, self.grouping, self._means, self._pairs),
            Judgment(whole, verdict=overall(results)),
        ]
        used = [methods.DISPARITY, VERDICT_METHOD, ROBUSTNESS_METHOD]
        return Part(title, figures, blocks, used, [methods.NOT_WHY], [lead.statement] * (lead.verdict in DECIDED))

    @cached_property
    def _pairs(self) -> Pairs:
        groups, sizes = self.grouping.groups, list(self.grouping.cases.by_group.values())
        return Pairs.every(len(groups), groups.reference(sizes))

    @property
    def _band(self) -> Band:
        return Band.of_gaps(self.tolerance or 0)

    @property
    def _levels(self) -> Levels:
        return replace(self.context.levels, comparisons=len(self._pairs))

    @cached_property
    def _means(self) -> GroupMeans:
        series, groups = self.context.series, len(self.grouping.groups)
        group, area = self.grouping.of_point[series.point], self._area_of_poll([self.areas.sets, self.areas.nearly])
        return GroupMeans(series.multiplier, (group >= 0) * 1.0, group, groups, area, series.blocks)

    def _area_of_poll(self, drawn: Iterable[Sets]) -> Codes:
        """Points that could not be assigned may all be one area, so they count as one."""
        ways = [*(sets.told_apart for sets in drawn), *self.grouping.shared]
        return linked(ways)[self.context.series.point]

    @cached_property
    def _gaps(self) -> Estimates:
        return self._means.gaps(self._pairs)

    def _variations(self) -> Iterator[Variation]:
        means, series, levels = self._means, self.context.series, self._levels
        cell = combine(series.rounds, means.group + 1)
        per_cell = means.weight / np.bincount(cell)[cell]
        has_every_group = np.bincount(series.rounds, per_cell)[series.rounds] > means.groups - 0.5
        for name, other in {
            "the same times for every group": replace(means, weight=per_cell * has_every_group),
            "equal weight for each area": replace(means, weight=means.weight / np.bincount(means.area)[means.area]),
            "wider surge areas": replace(
                means, area=self._area_of_poll([self.areas.sets, *self.areas.others.values()])
            ),
            "blocks of time twice as long": replace(means, blocks=series.blocks.doubled),
        }.items():
            yield variation(name, [other.gaps(self._pairs)], levels)
        extremes = means.gaps_without_each_area(self._pairs)
        yield variation("leaving out one area", extremes, levels)

    def _finding(self, index: int, result: Verdict, variations: list[Variation]) -> Finding:
        groups, levels, band = self.grouping.groups, self._levels, self._band
        figure = self._gaps.figure(
            self._pairs.key_of(Prefix(self.context.name), measures.GAP, index, groups), index, levels
        )
        intervals, estimate = self._gaps.intervals(levels), float(self._gaps.estimate[index])
        number, withheld = Format.suited_to("number", estimate, figure.se), self._why_withheld(index)
        unsettled = result is Verdict.INCONCLUSIVE and not withheld
        return judging.finding(
            figure,
            intervals.at([index]),
            levels,
            number,
            verdict=result,
            subject=f"Gap in mean multiplier: {self._pairs.subject(index, groups)}",
            statement=self._statement(index, figure, number),
            robustness=judging.robustness(
                index, result, estimate, band, variations, number, figure.df or np.inf, self._means.blocks.checks
            ),
            power=power_of(figure, band, levels, number, "gap", unsettled, clustered=True),
            interpretation=f"No verdict is given: {withheld}. That is not a pass."
            if withheld
            else self._meaning(result),
        )

    def _statement(self, index: int, figure: Estimate, number: Format) -> str:
        """The dearer group is named first, so that the gap and its interval have one sign."""
        first, second = (self.grouping.groups.phrase(side[index]) for side in (self._pairs.first, self._pairs.second))
        gap = figure.estimate or 0
        if gap < 0:
            first, second = second, first
            figure = replace(figure, low=-(figure.high or 0), high=-(figure.low or 0))
        size = f"{number.full(abs(gap))} higher in {first} than" if gap else f"the same in {first} as"
        return f"The mean multiplier was {size} in {second}{with_interval(figure, number)}."

    def _why_withheld(self, index: int) -> str | None:
        means = self._means
        if means.areas < FEWEST_CLUSTERS:
            return f"the points lie in {wording.counted(means.areas, 'independent area')}, and it takes five"
        if means.areas_by_group[[self._pairs.first[index], self._pairs.second[index]]].min() < 2:
            return "one of the groups lies within a single area"
        if means.blocks.count == 1:
            return TOO_SHORT
        return None if is_defined(self._gaps.se[index]) else "the noise in the gap cannot be measured"

    def _meaning(self, result: Verdict) -> str:
        limit = f"the declared tolerance of {wording.brief(self.tolerance)}" if self.tolerance else "chance explains"
        return {
            Verdict.FAIL: f"The gap is larger than {limit}. It is between places, and does not show why they differ.",
            Verdict.PASS: f"The whole interval lies within {limit}, for places like these in the period polled.",
        }.get(result, f"The gap may or may not be larger than {limit}. That is not a pass.")

    def _chart(self, found: list[Finding], shown: list[int]) -> DotChart:
        groups, pairs, band = self.grouping.groups, self._pairs, self._band
        title = f"Gap in mean multiplier against {groups[pairs.reference].name}"
        panel = Panel(title, [found[at].id for at in shown], 0.0, (band.low, band.high) if band.can_pass else None)
        names, note = [pairs.row_name(at, groups) for at in shown], chart_key(self._levels.confidence, band.can_pass)
        return DotChart(f"The multiplier by {groups.attribute.label}", names, [panel], note)
