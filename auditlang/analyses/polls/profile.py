"""Each group of points by itself: how many there are, how often they surge, and their mean multiplier."""

from collections.abc import Iterator
from dataclasses import replace

from auditlang.aggregates.groups import Groups
from auditlang.aggregates.pairs import Pairs
from auditlang.analyses.polls import measures
from auditlang.analyses.polls.findings import Context
from auditlang.analyses.polls.gaps import GroupMeans
from auditlang.analyses.polls.grouping import Grouping
from auditlang.results.blocks import Cell, Grid
from auditlang.results.figures import Figure
from auditlang.results.keys import Prefix
from auditlang.text import wording

_COLUMNS = {
    measures.POINTS: "Points",
    measures.AREAS: "Areas",
    measures.SHARE_SURGING: "Surging",
    measures.MEAN_MULTIPLIER: "Multiplier",
}


def group_figures(context: Context, grouping: Grouping, means: GroupMeans, pairs: Pairs) -> Iterator[Figure]:
    name, groups, levels = context.name, grouping.groups, context.levels
    shares = replace(means, values=context.series.surging.astype(float))
    mean, share, gaps = means.levels(), shares.levels(), shares.gaps(pairs)
    for index in range(len(groups)):
        yield mean.figure(groups.key_of(Prefix(name), measures.MEAN_MULTIPLIER, index), index, levels, tests_zero=False)
        yield share.figure(groups.key_of(Prefix(name), measures.SHARE_SURGING, index), index, levels, tests_zero=False)
        yield Figure(
            groups.key_of(Prefix(name), measures.POINTS, index), estimate=int((grouping.of_point == index).sum())
        )
        yield Figure(groups.key_of(Prefix(name), measures.AREAS, index), estimate=int(means.areas_by_group[index]))
    for index in pairs.against_reference.tolist():
        gap = gaps.figure(pairs.key_of(Prefix(name), measures.SHARE_SURGING_GAP, index, groups), index, levels)
        if wording.is_defined(gap.low) and wording.is_defined(gap.high):
            gap = replace(gap, low=max(gap.low, -1.0), high=min(gap.high, 1.0))
        yield gap


def group_table(context: Context, groups: Groups) -> Grid:
    rows: list[list[str | Cell]] = [
        [group.name, *(Cell(groups.key_of(Prefix(context.name), column, index).id, "stacked") for column in _COLUMNS)]
        for index, group in enumerate(groups.members)
    ]
    note = (
        f"With {wording.percent(context.levels.confidence)} intervals, where they can be measured. Points that share a "
        "surge area or a neighborhood count as one area, and so do all points that could not be assigned."
    )
    return Grid(f"Surge by {groups.attribute.label}", ["Group", *_COLUMNS.values()], rows, note)
