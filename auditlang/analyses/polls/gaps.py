"""The gaps in surge between groups of points, as evidence."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial

import numpy as np

from auditlang.aggregates.pairs import Pairs
from auditlang.aggregates.subsets import FEWEST_CLUSTERS
from auditlang.analyses.polls import measures
from auditlang.analyses.polls.areas import Areas
from auditlang.analyses.polls.means import GroupMeans
from auditlang.analyses.polls.reading import Grouping
from auditlang.analyses.polls.series import Context, Series, variation
from auditlang.analyses.polls.timing import SameTimes, days_of_week, missed_poll_checks, times_of_day
from auditlang.estimators.estimates import Estimates
from auditlang.estimators.evidence import DecidingCheck, Parts, Variation
from auditlang.estimators.losses import unknown_checks, unknown_part, with_unknown_last
from auditlang.estimators.parts import BandedCells, joined, one_part, parts_of
from auditlang.findings.group_gaps import GroupGaps
from auditlang.language.model import Outcome
from auditlang.results.figures import Check, Figure, Objection
from auditlang.stats.arrays import Codes, Flags, Floats
from auditlang.stats.step_matching import SeriesGroups, connected_components
from auditlang.text.wording import is_defined


@dataclass(frozen=True, kw_only=True)
class SurgeGaps(GroupGaps):
    series: Series
    grouping: Grouping
    areas: Areas
    means: GroupMeans

    @classmethod
    def of(
        cls, context: Context, multiplier: Outcome, grouping: Grouping, areas: Areas, questions: int = 1
    ) -> "SurgeGaps":
        series, groups = context.series, grouping.groups
        pairs = Pairs.every(len(groups), groups.reference(list(grouping.cases.by_group.values())))
        group, area = grouping.of_point[series.point], _linked(grouping, [areas.sets, areas.nearly])[series.point]
        found = GroupMeans(series.multiplier, (group >= 0) * 1.0, group, len(groups), area, series.blocks)
        # A group that lies in one area can have no verdict, so it counts as a tiny one.
        sizes = np.where(pairs.fewer(found.areas_by_group * 1.0) > 1, np.inf, 0)
        return cls(
            key=context.key(measures.GAP),
            outcome=multiplier,
            groups=groups,
            pairs=pairs,
            levels=replace(context.levels, comparisons=len(pairs), questions=questions).among_sizable(sizes),
            estimates=found.gaps(pairs),
            series=series,
            grouping=grouping,
            areas=areas,
            means=found,
        )

    @property
    def is_clustered(self) -> bool:
        return True

    @property
    def objections(self) -> Mapping[Objection, Flags | bool]:
        areas = self.means.areas_by_group
        return {
            Objection.TOO_FEW_CLUSTERS: self.means.areas < FEWEST_CLUSTERS,
            Objection.GROUP_IN_ONE_CLUSTER: np.minimum(areas[self.pairs.first], areas[self.pairs.second]) < 2,
            Objection.PERIOD_TOO_SHORT: self.series.blocks.count == 1,
            Objection.UNKNOWN_LABEL: self.pairs.hold_unknown(self.groups),
            Objection.NO_NOISE: np.isnan(self.estimates.se),
            Objection.DIFFERENT_TIMES: np.isnan(self._same_times.gaps.estimate),
        }

    @cached_property
    def _same_times(self) -> SameTimes:
        return SameTimes.of(self.series, self.means, self.pairs)

    @cached_property
    def deciding_checks(self) -> Sequence[DecidingCheck]:
        same, name = self._same_times, "the same times for both groups"
        return [
            DecidingCheck(name, Objection.DIFFERENT_TIMES, same.gaps.intervals(self.levels), same.shift_se, True),
            *missed_poll_checks(self.series, self.means, self.pairs, self.intervals),
            *unknown_checks(self.intervals, self.pairs, self._unknown, self._points),
        ]

    @property
    def _points(self) -> Floats:
        points = self.groups.sums(self.grouping.of_point, np.ones(len(self.grouping.of_point)))
        return with_unknown_last(self.groups, points[:-1], float(points @ self.groups.say_unknown))

    @cached_property
    def _unknown(self) -> Estimates | None:
        """The points of unknown group against the reference."""
        usual, is_unknown = self.means, self.groups.say_unknown[self.means.group]
        if not is_unknown.any():
            return None
        sides = np.where(is_unknown, 0, np.where(usual.group == self.pairs.reference, 1, -1))
        return replace(usual, weight=(sides >= 0) * 1.0, group=sides, groups=2).combined([1, -1])

    def parts(self, passing: Codes) -> Iterator[Parts]:
        """An area is no part: areas are what was sampled, and differ by chance as people do."""
        usual, pairs = self.means, self.pairs
        if self._unknown:
            yield unknown_part(self._unknown, pairs, passing)
        for times in (times_of_day, days_of_week):
            yield from joined(
                [
                    parts_of(usual.only(polls).gaps(pairs.at(passing)), [name] * len(passing), passing)
                    for name, polls in times(self.series)
                    if polls.any()
                ]
            )
        for bands, of_point in self.grouping.bands:
            banded = BandedCells(bands, self.groups, of_point[self.series.point], usual.group, usual.weight)
            narrowed = banded.narrowed(pairs, passing)
            yield from joined([one_part(usual.only(polls).gaps(pairs), name, at, at) for name, at, polls in narrowed])

    def variations(self, chosen: Codes) -> Iterator[Variation]:
        usual, series = self.means, self.series
        wider = _linked(self.grouping, [self.areas.sets, *self.areas.others.values()])[series.point]
        for name, other in {
            "equal weight for each area": replace(usual, weight=usual.weight / np.bincount(usual.area)[usual.area]),
            "wider surge areas": replace(usual, area=wider),
            "blocks of time twice as long": replace(usual, blocks=series.blocks.doubled),
        }.items():
            yield variation(name, [other.gaps(self.pairs)], chosen, self.levels)
        yield variation("leaving out one area", usual.gaps_without_each_area(self.pairs), chosen, self.levels)

    def design_checks(self, _index: int) -> Sequence[Check]:
        return self.series.blocks.checks

    def by_group(self) -> Iterator[Figure]:
        """Each group by itself, and its gap to the reference in the share surging."""
        shares, levels = replace(self.means, values=self.series.surging.astype(float)), self.levels
        mean, share, gaps = self.means.levels(), shares.levels(), shares.gaps(self.pairs)
        for index in range(len(self.groups)):
            key = partial(self.groups.key_of, self.key.prefix, index=index)
            yield mean.figure(key(measures.MEAN_MULTIPLIER), index, levels, tests_zero=False)
            yield share.figure(key(measures.SHARE_SURGING), index, levels, tests_zero=False)
            yield Figure(key(measures.POINTS), estimate=int((self.grouping.of_point == index).sum()))
            yield Figure(key(measures.AREAS), estimate=int(self.means.areas_by_group[index]))
        for index in self.pairs.against_reference.tolist():
            gap = gaps.figure(self.key_of(index, measures.SHARE_SURGING_GAP), index, levels)
            if is_defined(gap.low) and is_defined(gap.high):
                gap = replace(gap, low=max(gap.low, -1.0), high=min(gap.high, 1.0))
            yield gap


def _linked(grouping: Grouping, drawn: Iterable[SeriesGroups]) -> Codes:
    """Each point's area. Points that could not be assigned may all be one area, so they count as one."""
    return connected_components([*(sets.told_apart for sets in drawn), *grouping.shared])
