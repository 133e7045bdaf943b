"""Means by group of points and the gaps between them, allowing for both shared areas and shared times."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial

import numpy as np

from auditlang.aggregates.pairs import Pairs
from auditlang.aggregates.subsets import FEWEST_CLUSTERS
from auditlang.analyses.polls import measures
from auditlang.analyses.polls.areas import Areas
from auditlang.analyses.polls.reading import Grouping
from auditlang.analyses.polls.series import Blocks, Context, Series, variation
from auditlang.estimators.estimates import Estimates
from auditlang.estimators.evidence import Variation
from auditlang.findings.group_gaps import GroupGaps
from auditlang.language.model import Outcome
from auditlang.results.figures import Check, Figure, Objection
from auditlang.stats.arrays import Codes, Flags, Floats, combine, level_count, ratio, recode, standard_error, sum_by
from auditlang.stats.jackknife import Jackknife, effective_count, means
from auditlang.stats.step_matching import SeriesGroups, connected_components
from auditlang.text import wording
from auditlang.text.wording import is_defined

_NO_POLLS = "a group has no usable poll"


@dataclass(frozen=True)
class GroupMeans:
    """Everything is given for each poll. One that is in no group has a weight of zero."""

    values: Floats
    weight: Floats
    group: Codes
    groups: int
    area: Codes
    blocks: Blocks

    @cached_property
    def _sums(self) -> list[Floats]:
        """For areas and then blocks: clusters by groups by weight and weighted sum."""
        used = self.weight > 0
        columns, sums = np.column_stack([self.weight, self.weight * self.values])[used], []
        for clusters in (recode(self.area[used]), recode(self.blocks.of_poll[used])):
            count = max(level_count(clusters), 1)
            cells = sum_by(clusters * self.groups + self.group[used], columns, count * self.groups)
            sums.append(cells.reshape(count, self.groups, 2))
        return sums

    @property
    def areas(self) -> int:
        return len(self._sums[0])

    @property
    def areas_by_group(self) -> Codes:
        return (self._sums[0][..., 0] > 0).sum(axis=0)

    def levels(self) -> Estimates:
        every = np.arange(self.groups)
        return self._estimates(means, every, every)

    def gaps(self, pairs: Pairs) -> Estimates:
        return self._estimates(_difference(pairs), pairs.first, pairs.second)

    def gaps_without_each_area(self, pairs: Pairs) -> list[Estimates]:
        """The lowest and the highest, each with the standard error of the whole."""
        left_out, whole = Jackknife.of(_difference(pairs), self._sums[0]).left_out, self.gaps(pairs)
        return [replace(whole, estimate=extreme) for extreme in (left_out.min(axis=0), left_out.max(axis=0))]

    def _estimates(self, statistic: Callable[[Floats], Floats], first: Codes, second: Codes) -> Estimates:
        """The two variances are added, which counts the noise that they share twice and so errs on the wide side."""
        found = [Jackknife.of(statistic, sums) for sums in self._sums]
        variances = np.array([way.variance for way in found])
        counts = np.array([effective_count(sums[..., 0]) for sums in self._sums])
        dfs = np.fmax(np.minimum(counts[:, first], counts[:, second]) - 1, 1)
        variance = variances.sum(axis=0)
        df = np.minimum(ratio(variance**2, (variances**2 / dfs).sum(axis=0)), dfs[0])
        method = f"jackknife over {wording.counted(self.areas, 'area')} and {self.blocks.words}"
        estimates = Estimates(found[0].estimate, standard_error(variance), df, [None] * len(first), method)
        return estimates.without(np.isnan(estimates.estimate), _NO_POLLS)


def _difference(pairs: Pairs) -> Callable[[Floats], Floats]:
    return lambda totals: means(totals)[:, pairs.first] - means(totals)[:, pairs.second]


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
        return cls(
            key=context.key(measures.GAP),
            outcome=multiplier,
            groups=groups,
            pairs=pairs,
            levels=replace(context.levels, comparisons=len(pairs), questions=questions),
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
            Objection.NO_NOISE: np.isnan(self.estimates.se),
        }

    def variations(self, chosen: Codes) -> Iterator[Variation]:
        usual, series = self.means, self.series
        cell = combine(series.rounds, usual.group + 1)
        per_cell = usual.weight / np.bincount(cell)[cell]
        has_every_group = np.bincount(series.rounds, per_cell)[series.rounds] > usual.groups - 0.5
        wider = _linked(self.grouping, [self.areas.sets, *self.areas.others.values()])[series.point]
        for name, other in {
            "the same times for every group": replace(usual, weight=per_cell * has_every_group),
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
