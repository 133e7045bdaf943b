"""From rows to a series of polls, and the groups of its points.

Points are compared moment by moment, so one cell comes back for each poll.
"""

from dataclasses import dataclass, replace

import numpy as np

from auditlang.aggregates.complete_cases import ROWS, CompleteCases, complete_cases
from auditlang.aggregates.groups import Groups, find_groups
from auditlang.aggregates.inner_bands import InnerBands, find_inner_bands
from auditlang.aggregates.median_split import above_median_place
from auditlang.aggregates.subsets import Need, Subset, clusters_for, codes_of
from auditlang.analyses.polls.series import Series, moment
from auditlang.analyses.polls.settings import MAX_POINTS, MAX_POLLS, Polls
from auditlang.diagnostics import Diagnostic, error, shown
from auditlang.expressions import Expr, apply
from auditlang.language.model import Attribute, Facet
from auditlang.query.asking import Ask, ask, both, together
from auditlang.query.requests import Table, highest, lowest, total
from auditlang.results.keys import Key, Prefix
from auditlang.stats.arrays import Codes, Floats, ratio
from auditlang.text import wording

REPEATED = "the same point, time and multiplier as another"
_LARGEST_MULTIPLIER = 90  # above it lie codes such as 99 and 999
MAX_GROUPS = 30


@dataclass(frozen=True)
class Polled:
    subset: Subset
    needs: list[Need]
    points: Groups
    positions: Floats  # points by latitude and longitude, with NaN where they are unknown
    series: Series
    cases: CompleteCases


def read_polls(settings: Polls) -> Ask[Polled]:
    kept, place = Subset.kept(settings.population), _place(settings)
    needs = [
        (f"no {place.label}", place.known),
        *((f"no {column.label}", column.value.is_known()) for column in (settings.time, settings.multiplier)),
    ]
    subset = kept.having(needs)
    everywhere = Attribute("polls", "place and time", place.span)
    wanted = [function(column.value) for column in settings.position for function in (lowest, highest)]
    (points, cases), places = yield from both(
        both(
            find_groups(place, subset, MAX_POINTS),
            complete_cases(Key(Prefix(settings.name), ROWS), "polls", everywhere, kept, needs),
        ),
        ask(subset.request([subset.people, *wanted], place.keys)),
    )
    if not cases.used:
        nothing = np.empty(0)
        series = Series([], nothing.astype(np.intp), nothing, nothing, nothing)
        return Polled(subset, needs, points, np.empty((0, 2)), series, cases)
    series = yield from _read_series(settings, subset, points, places)
    cases = cases.recounted({(): len(series)}, REPEATED)
    return Polled(subset, needs, points, _positions(settings, points, places), series, cases)


def _place(settings: Polls) -> Attribute:
    if settings.cell:
        return Attribute(**vars(settings.cell))
    facets = tuple(Facet(column.name, column.label, column.value, column.value) for column in settings.position)
    return Attribute("position", "position", settings.span_of("position"), facets=facets)


def _positions(settings: Polls, points: Groups, places: Table) -> Floats:
    """A point whose position wanders is placed at the middle of its range."""
    positions = np.full((len(points), 2), np.nan)
    for axis, column in enumerate(settings.position):
        word, limit = ("longitude", 180) if axis else ("latitude", 90)
        ends = np.array([places[lowest(column.value)], places[highest(column.value)]])
        if (beyond := ends[np.abs(ends) > limit]).size:
            cause = f"a {word} lies from −{limit} to {limit} degrees, and this reaches {wording.brief(beyond.max())}"
            raise error(cause, "give `position: latitude, longitude` in degrees, in that order", column.span)
        positions[points.of_cells(places), axis] = ends.mean(axis=0)
    return positions


def _read_series(settings: Polls, subset: Subset, points: Groups, places: Table) -> Ask[Series]:
    number = places.per_cell(points.of_cells(places).astype(float)[:, None]) if places.keys else []
    seconds, multiplier = apply("epoch", settings.time.value), settings.multiplier.value
    drivers = [settings.supply.value] if settings.supply else []
    supply = [total(value) for seen in drivers for value in (seen, seen.is_known().as_number())]
    too_many = Diagnostic(
        f"there are more than {MAX_POLLS:,} polls, the most that this analysis holds in memory",
        "audit a shorter period or fewer points at a time, with `keep`",
        settings.declaration.span,
    )
    wanted = [lowest(multiplier), highest(multiplier), *supply]
    request = subset.request(wanted, (), (*number, seconds), MAX_POLLS, too_many)
    table = yield from ask(replace(request, is_large=True))
    time = np.asarray(table.keys[seconds])
    point = np.asarray(table.keys[number[0]] if number else np.zeros(table.size)).astype(np.intp)
    order = np.lexsort((time, point))
    series = Series(
        [group.label.replace(" & ", ", ") for group in points.members],
        point[order],
        time[order],
        table[lowest(multiplier)][order],
        ratio(table[supply[0]], table[supply[1]])[order] if supply else np.full(table.size, np.nan),
    )
    _check_multipliers(settings, series, table[highest(multiplier)][order])
    return series


def _check_multipliers(settings: Polls, series: Series, highest_seen: Floats) -> None:
    def where(poll: int) -> str:
        name = series.names[series.point[poll]]
        return f"{f'of {shown(name)} ' if name else ''}at {moment(series.seconds[poll])}"

    for poll in np.flatnonzero((series.multiplier <= 0) | (series.multiplier > _LARGEST_MULTIPLIER))[:1].tolist():
        cause = f"the poll {where(poll)} has a multiplier of {series.multiplier[poll]:g}, which cannot scale a price"
        fix = "if that marks a failed poll, list it in the data's `blanks` or leave such rows out with `keep`"
        raise error(cause, fix, settings.multiplier.span)
    for poll in np.flatnonzero(series.multiplier != highest_seen)[:1].tolist():
        cause = (
            f"duplicate polls {where(poll)} disagree: their multipliers are {series.multiplier[poll]:g} and "
            f"{highest_seen[poll]:g}"
        )
        fix = (
            "if they are of different places or products, tell them apart with `cell`, as in "
            "`cell: cross(point, product)`; if the clocks went back then, write the times with their offset; "
            "otherwise leave one out with `keep`"
        )
        raise error(cause, fix, settings.time.span)


@dataclass(frozen=True)
class Grouping:
    groups: Groups
    of_point: Codes  # -1 where it is unknown
    shared: list[Codes]  # for each way of clustering that follows the points, each point's cluster
    cases: CompleteCases
    bands: list[tuple[InnerBands, Codes]]  # of each number from which the groups were cut, with each point's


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
    cases = cases.recounted({group.key: size for group, size in zip(groups.members, polls, strict=False)}, REPEATED)
    inner = yield from find_inner_bands(attribute, subset, len(points))
    tables = yield from together(by_point((bands.key,)) for bands in inner)
    banded = [
        (bands, bands.of_cells(found)[np.argsort(points.of_cells(found))])
        for bands, found in zip(inner, tables, strict=True)
        if found.size == len(points)
    ]
    return Grouping(groups, of_point, shared, cases, banded)


def _require_one_each(attribute: Attribute, points: Groups, table: Table) -> None:
    for point in np.flatnonzero(np.bincount(points.of_cells(table)) > 1)[:1]:
        cause = (
            f"`{attribute.name}` must describe a place, and it changes or is sometimes missing at the point "
            f"{shown(points[point].label)}"
        )
        raise error(cause, "compare by something that has one value for each polled point", attribute.span)
