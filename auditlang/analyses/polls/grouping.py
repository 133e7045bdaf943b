"""The group of each polled point under one attribute, and the neighborhoods that points share."""

from dataclasses import dataclass, replace

import numpy as np

from auditlang.aggregates.complete_cases import CompleteCases, complete_cases
from auditlang.aggregates.groups import Groups, find_groups
from auditlang.aggregates.median_split import above_median_place
from auditlang.aggregates.subsets import Subset, clusters_for, codes_of
from auditlang.analyses.polls.reading import Polled, counted_once
from auditlang.diagnostics import error, shown
from auditlang.expressions import Expr
from auditlang.language.model import Attribute
from auditlang.query.asking import Ask, ask, both, together
from auditlang.query.requests import Table
from auditlang.stats.arrays import Codes

MAX_GROUPS = 30


@dataclass(frozen=True)
class Grouping:
    groups: Groups
    of_point: Codes  # -1 where it is unknown
    shared: list[Codes]  # for each way of clustering that follows the points, each point's cluster
    cases: CompleteCases


def group_points(attribute: Attribute, polled: Polled) -> Ask[Grouping]:
    subset, points = polled.subset, polled.points

    def by_point(keys: tuple[Expr, ...]) -> Ask[Table]:
        return ask(subset.request([subset.people], points.attribute.keys, keys))

    if attribute.number is not None:
        values = yield from by_point(attribute.values)
        _require_one_each(attribute, points, values)
        attribute = above_median_place(attribute, values.keys[attribute.number].compressed())
    key = replace(polled.cases.key, attribute=attribute.name)
    clusters = clusters_for(attribute, subset.population.clusters)
    (groups, cases), (table, *ways) = yield from both(
        both(
            find_groups(attribute, subset, MAX_GROUPS),
            complete_cases(key, "surge", attribute, Subset.kept(subset.population), polled.needs),
        ),
        together(map(by_point, [attribute.keys, *(cluster.keys for cluster in clusters)])),
    )
    _require_one_each(attribute, points, table)
    of_point = groups.of_cells(table)[np.argsort(points.of_cells(table))]
    shared = [
        codes_of(way, cluster)[np.argsort(points.of_cells(way))]
        for cluster, way in zip(clusters, ways, strict=True)
        if way.size == len(points)
    ]
    polls = groups.sums(of_point, np.bincount(polled.series.point).astype(float)).tolist()
    cases = counted_once(cases, {group.key: size for group, size in zip(groups.members, polls, strict=False)})
    return Grouping(groups, of_point, shared, cases)


def _require_one_each(attribute: Attribute, points: Groups, table: Table) -> None:
    for point in np.flatnonzero(np.bincount(points.of_cells(table)) > 1)[:1]:
        cause = (
            f"`{attribute.name}` must describe a place, and it changes or is sometimes missing at the point "
            f"{shown(points[point].label)}"
        )
        raise error(cause, "compare by something that has one value for each polled point", attribute.span)
