"""Whether the multiplier differs between groups of points."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import combinations

import numpy as np

from auditlang import wording
from auditlang.analyses import judging
from auditlang.analyses.answers import Asked, chart_key
from auditlang.analyses.estimates import Estimates, power_of
from auditlang.analyses.polls import methods
from auditlang.analyses.polls.findings import Context, Part, with_interval
from auditlang.analyses.polls.gaps import GroupMeans
from auditlang.analyses.polls.grouping import Grouping
from auditlang.analyses.polls.series import TOO_SHORT
from auditlang.results import Block, Cell, DotChart, Figure, Finding, Grid, Judgment, Panel, Verdict, overall
from auditlang.stats.arrays import Codes, combine, recode
from auditlang.stats.lockstep import Sets, linked
from auditlang.stats.verdicts import Band, Levels
from auditlang.wording import Format, is_defined


@dataclass(frozen=True)
class Disparity:
    context: Context
    grouping: Grouping
    sets: Sets
    tolerance: float | None

    def part(self) -> Part:
        groups, label = self.grouping.groups, self.grouping.groups.attribute.label
        tolerated = (
            "no gap" if not self.tolerance else f"gaps of up to {wording.brief(self.tolerance)} in the multiplier"
        )
        asked = Asked("Surge by area", f"Does the mean multiplier differ by {label}?", tolerated)
        title, whole = f"Surge by {label}", f"{self.context.name}/gap/{groups.attribute.name}"
        if len(groups) < 2:
            return Part(title, [Judgment(id=whole, verdict=Verdict.NOT_ESTIMABLE)], [asked.without_groups(groups)])
        intervals = self._gaps.intervals(self._levels)
        results = judging.verdicts(intervals, self._band, self._means.areas < judging.FEWEST_CLUSTERS)
        variations = list(self._variations())
        found = [self._finding(index, result, variations) for index, result in enumerate(results)]
        lead = found[judging.leading(results, self._band.nearness_to_failing(intervals))]
        blocks: list[Block] = [
            *asked.blocks([lead], found, {own.subject: result for own, result in zip(found, results, strict=True)}),
            self._table(),
            *([self._chart(found)] if is_defined(lead.low) else []),
        ]
        figures: list[Figure | Judgment] = [*found, *self._figures(), Judgment(id=whole, verdict=overall(results))]
        used = [methods.DISPARITY, judging.VERDICT_METHOD, judging.ROBUSTNESS_METHOD]
        return Part(
            title, figures, blocks, used, [methods.NOT_WHY], [lead.statement] * (lead.verdict in judging.DECIDED)
        )

    @cached_property
    def _pairs(self) -> tuple[Codes, Codes]:
        """Each group against the reference, and then every other pair."""
        groups, declared = self.grouping.groups, self.grouping.groups.declared_reference
        reference = int(np.argmax(self._sizes)) if declared is None else declared
        others = [group for group in range(len(groups)) if group != reference]
        first, second = np.array([*((group, reference) for group in others), *combinations(others, 2)]).T
        return first, second

    @property
    def _sizes(self) -> list[float]:
        return list(self.grouping.usage.by_group.values())

    @property
    def _band(self) -> Band:
        return Band.of_gaps(self.tolerance or 0)

    @property
    def _levels(self) -> Levels:
        return replace(self.context.levels, comparisons=len(self._pairs[0]))

    @cached_property
    def _means(self) -> GroupMeans:
        series, grouping = self.context.series, self.grouping
        # Points that could not be assigned may all be one area, so they count as one.
        area = linked([recode(self.sets.member_of), *grouping.shared])[series.point]
        group = grouping.of_point[series.point]
        return GroupMeans(series.multiplier, (group >= 0) * 1.0, group, len(grouping.groups), area, series.blocks)

    @cached_property
    def _gaps(self) -> Estimates:
        return self._means.gaps(*self._pairs)

    def _variations(self) -> Iterator[judging.Variation]:
        means, series, levels = self._means, self.context.series, self._levels
        cell = combine(series.rounds, means.group + 1)
        per_cell = means.weight / np.bincount(cell)[cell]
        has_every_group = np.bincount(series.rounds, per_cell)[series.rounds] > means.groups - 0.5
        for name, other in {
            "the same times for every group": replace(means, weight=per_cell * has_every_group),
            "equal weight for each area": replace(means, weight=means.weight / np.bincount(means.area)[means.area]),
            "blocks of time twice as long": replace(means, blocks=series.blocks.doubled),
        }.items():
            yield judging.Variation(name, [other.gaps(*self._pairs).intervals(levels)])
        extremes = means.gaps_without_each_area(*self._pairs)
        yield judging.Variation("leaving out one area", [own.intervals(levels) for own in extremes])

    def _id(self, measure: str, index: int) -> str:
        groups, (first, second) = self.grouping.groups, self._pairs
        against = f"/against/{groups[second[index]].id}" * bool(second[index] != second[0])
        return f"{self.context.name}/{measure}/{groups[first[index]].id}{against}"

    def _finding(self, index: int, result: Verdict, variations: list[judging.Variation]) -> Finding:
        groups, levels, band = self.grouping.groups, self._levels, self._band
        first, second = (side[index] for side in self._pairs)
        figure = self._gaps.figure(self._id("gap", index), index, "number", levels)
        intervals, estimate = self._gaps.intervals(levels), float(self._gaps.estimate[index])
        number, withheld = Format.suited_to("number", estimate, figure.se), self._why_withheld(index)
        unsettled = result is Verdict.INCONCLUSIVE and not withheld
        return Finding(
            **vars(figure),
            verdict=result,
            subject=f"Gap in mean multiplier: {groups[first].name} against {groups[second].name}",
            statement=(
                f"The mean multiplier was {number.full(abs(estimate))} {'lower' if estimate < 0 else 'higher'} at "
                f"points in {groups.phrase(first)} than in {groups.phrase(second)}"
                f"{with_interval(figure, number).replace('(interval', '(interval for the gap:')}."
            ),
            precision=judging.precision(
                judging.error_words(figure, number), intervals, index, figure.method, levels, number
            ),
            robustness=judging.robustness(
                index, result, estimate, band, variations, number, figure.df or np.inf, self._means.blocks.checks
            ),
            power=power_of(figure, band, levels, number, "gap", unsettled, clustered=True),
            interpretation=f"No verdict is given: {withheld}. That is not a pass."
            if withheld
            else self._meaning(result),
            adjusted_low=float(intervals.adjusted_low[index]),
            adjusted_high=float(intervals.adjusted_high[index]),
            comparisons=levels.comparisons,
        )

    def _why_withheld(self, index: int) -> str | None:
        means = self._means
        if means.areas < judging.FEWEST_CLUSTERS:
            return f"points that surge together count as one, which leaves {means.areas} where five are needed"
        if min(means.areas_by_group[side[index]] for side in self._pairs) < 2:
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

    def _figures(self) -> Iterator[Figure]:
        name, groups, levels = self.context.name, self.grouping.groups, self.context.levels
        shares = replace(self._means, values=self.context.series.surging.astype(float))
        mean, share, gaps = self._means.levels(), shares.levels(), shares.gaps(*self._pairs)
        for index, group in enumerate(groups.members):
            yield mean.figure(f"{name}/mean_multiplier/{group.id}", index, "number", levels, tests_zero=False)
            yield share.figure(f"{name}/share_surging/{group.id}", index, "share", levels, tests_zero=False)
            yield Figure(id=f"{name}/points/{group.id}", estimate=int((self.grouping.of_point == index).sum()))
            yield Figure(id=f"{name}/areas/{group.id}", estimate=int(self._means.areas_by_group[index]))
        for index in range(len(groups) - 1):
            yield gaps.figure(self._id("share_surging_gap", index), index, "points", levels)

    def _table(self) -> Grid:
        groups, name = self.grouping.groups, self.context.name
        columns = {"points": "Points", "areas": "Areas", "share_surging": "Surging", "mean_multiplier": "Multiplier"}
        rows: list[list[str | Cell]] = [
            [group.name, *(Cell(f"{name}/{column}/{group.id}", "stacked") for column in columns)]
            for group in groups.members
        ]
        note = (
            f"With {wording.percent(self._levels.confidence)} intervals. Points that share a surge area or a "
            "neighborhood count as one area, and so do all points that could not be assigned."
        )
        return Grid(f"Surge by {groups.attribute.label}", ["Group", *columns.values()], rows, note)

    def _chart(self, found: list[Finding]) -> DotChart:
        groups, (first, second), band = self.grouping.groups, self._pairs, self._band
        shown = range(len(groups) - 1)
        title = f"Gap in mean multiplier against {groups[second[0]].name}"
        panel = Panel(title, [found[at].id for at in shown], 0.0, (band.low, band.high) if band.can_pass else None)
        names, note = [groups[first[at]].name for at in shown], chart_key(self._levels.confidence, band.can_pass)
        return DotChart(f"The multiplier by {groups.attribute.label}", names, [panel], note)
