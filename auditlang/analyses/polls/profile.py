"""Each group of points by itself: how many there are, how often they surge, and their mean multiplier."""

from collections.abc import Iterator
from dataclasses import replace

from auditlang.aggregates.groups import Groups
from auditlang.aggregates.pairs import Pairs
from auditlang.analyses.polls.findings import Context
from auditlang.analyses.polls.gaps import GroupMeans
from auditlang.analyses.polls.grouping import Grouping
from auditlang.results.blocks import Cell, Grid
from auditlang.results.figures import Figure
from auditlang.results.keys import untyped
from auditlang.text import wording

_COLUMNS = {"points": "Points", "areas": "Areas", "share_surging": "Surging", "mean_multiplier": "Multiplier"}


def group_figures(context: Context, grouping: Grouping, means: GroupMeans, pairs: Pairs) -> Iterator[Figure]:
    name, groups, levels = context.name, grouping.groups, context.levels
    shares = replace(means, values=context.series.surging.astype(float))
    mean, share, gaps = means.levels(), shares.levels(), shares.gaps(pairs)
    for index, group in enumerate(groups.members):
        yield mean.figure(untyped(f"{name}/mean_multiplier/{group.id}", "number"), index, levels, tests_zero=False)
        yield share.figure(untyped(f"{name}/share_surging/{group.id}", "share"), index, levels, tests_zero=False)
        yield Figure(untyped(f"{name}/points/{group.id}"), estimate=int((grouping.of_point == index).sum()))
        yield Figure(untyped(f"{name}/areas/{group.id}"), estimate=int(means.areas_by_group[index]))
    for index in pairs.against_reference.tolist():
        gap = gaps.figure(untyped(f"{name}/share_surging_gap/{pairs.id(index, groups)}", "points"), index, levels)
        if wording.is_defined(gap.low) and wording.is_defined(gap.high):
            gap = replace(gap, low=max(gap.low, -1.0), high=min(gap.high, 1.0))
        yield gap


def group_table(context: Context, groups: Groups) -> Grid:
    rows: list[list[str | Cell]] = [
        [group.name, *(Cell(f"{context.name}/{column}/{group.id}", "stacked") for column in _COLUMNS)]
        for group in groups.members
    ]
    note = (
        f"With {wording.percent(context.levels.confidence)} intervals, where they can be measured. Points that share a "
        "surge area or a neighborhood count as one area, and so do all points that could not be assigned."
    )
    return Grid(f"Surge by {groups.attribute.label}", ["Group", *_COLUMNS.values()], rows, note)
