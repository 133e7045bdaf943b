"""Which polled points move together as one surge area, and how large those areas are."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from auditlang.analyses.polls import findings, measures, methods
from auditlang.analyses.polls.findings import Context, Part
from auditlang.analyses.polls.series import Series
from auditlang.findings import judging
from auditlang.results.blocks import Block, Card, Cell, Grid
from auditlang.results.figures import Check, Estimate, Figure, Finding, Power
from auditlang.results.keys import Key, Prefix
from auditlang.stats.arrays import Floats
from auditlang.stats.lockstep import FEWEST_TELLING, Sets, Steps
from auditlang.text import wording
from auditlang.text.wording import counted, is_defined, percent

AGREEMENT, OTHER_AGREEMENTS = 0.9, (0.8, 0.98)
NEARLY = 0.04  # under the usual steps of a multiplier, 0.05 and 0.1
EARTH_RADIUS_KM = 6371.0088
_MOST_ROWS = 20
_RARELY = f"surged never or in fewer than {FEWEST_TELLING} polls"


@dataclass(frozen=True)
class Areas:
    sets: Sets
    others: dict[str, Sets]  # by the name of the check that draws them in another way
    nearly: Sets  # taking nearly equal multipliers to match, so that noise does not split an area

    @classmethod
    def of(cls, series: Series) -> "Areas":
        steps = Steps(series.point, series.seconds, series.multiplier, series.follows(), series.surging)
        others = {f"requiring {percent(own)} agreement": steps.sets(own) for own in OTHER_AGREEMENTS}
        others["going by the timing of surge alone"] = replace(steps, value=series.surging * 1.0).sets(AGREEMENT)
        nearly = others[f"matching multipliers less than {NEARLY} apart"] = replace(steps, slack=NEARLY).sets(AGREEMENT)
        return cls(steps.sets(AGREEMENT), others, nearly)


def surge_areas(context: Context, areas: Areas, positions: Floats | None) -> Part:
    sets = areas.sets
    members = [np.flatnonzero(sets.member_of == area) for area in range(sets.count)]
    widths = [np.nan if positions is None else _km_across(positions[own]) for own in members]
    count = _finding(context, areas)
    figures: list[Figure] = [
        count,
        Figure(Key(Prefix(context.name), measures.UNASSIGNED_POINTS), estimate=_unassigned(sets)),
    ]
    rows: list[list[str | Cell]] = []
    for area, (own, width) in enumerate(zip(members, widths, strict=True), 1):
        sizes = list(_sizes(Prefix(context.name) / f"area={area}", len(own), None if positions is None else width))
        names = wording.listed((f"“{context.series.names[point]}”" for point in own.tolist()), 4)
        figures += sizes
        rows.append([f"Area {area}: {names}", *(Cell(size.id) for size in sizes)])
    question = "Which points surge together?"
    blocks: list[Block] = [findings.answer("Surge areas", question, [count], _size_words(sets, widths)), Card(count.id)]
    if rows:
        note = "An area may reach beyond its polled points, so these sizes are lower bounds."
        note += f" The first {_MOST_ROWS} are shown; results.json has the size of each." * (len(rows) > _MOST_ROWS)
        header = ["Area", "Points", *([] if positions is None else ["Kilometers across"])]
        blocks.append(Grid("The surge areas", header, rows[:_MOST_ROWS], note))
    return Part("Surge areas", figures, blocks, [methods.AREAS], [methods.NOT_BORDERS])


def _unassigned(sets: Sets) -> int:
    return int((sets.member_of < 0).sum())


def _sizes(prefix: Prefix, points: int, width: float | None) -> Iterator[Figure]:
    yield Figure(Key(prefix, measures.POINTS), estimate=points)
    if width is not None:
        reason = None if is_defined(width) else "the area has fewer than two points with a position"
        yield Figure(Key(prefix, measures.KM_ACROSS), estimate=width, reason=reason)


def _km_across(positions: Floats) -> float:
    """The great-circle distance between the two points that are farthest apart."""
    latitude, longitude = np.radians(positions[~np.isnan(positions).any(axis=1)]).T
    if len(latitude) < 2:
        return np.nan
    on_sphere = np.column_stack(
        [np.cos(latitude) * np.cos(longitude), np.cos(latitude) * np.sin(longitude), np.sin(latitude)]
    )
    chord = max(np.linalg.norm(on_sphere - one, axis=1).max() for one in on_sphere)
    return float(2 * EARTH_RADIUS_KM * np.arcsin(min(chord / 2, 1)))


def _size_words(sets: Sets, widths: list[float]) -> str:
    if not sets.count:
        return ""
    largest = counted(np.bincount(sets.member_of[sets.member_of >= 0]).max(), "point")
    widest = max(filter(is_defined, widths), default=0)
    across = f", and the widest is at least {wording.brief(np.floor(widest * 100) / 100)} km across" * (widest >= 0.01)
    return f"The largest area holds {largest}{across}."


def _finding(context: Context, areas: Areas) -> Finding:
    sets = areas.sets
    points, unassigned = len(sets.member_of), _unassigned(sets)
    figure = Estimate(
        Key(Prefix(context.name), measures.SURGE_AREAS),
        estimate=sets.count or None,
        reason=None if sets.count else f"every point {_RARELY}",
        se=None,
        low=None,
        high=None,
        method=f"agreement in {percent(AGREEMENT)} of surging polls",
    )
    statement = f"The number of surge areas is undefined: {figure.reason}."
    robustness = findings.NOT_LABELED
    if sets.count:
        robustness = judging.labeled(list(_checks(areas)))
        statement = (
            f"Grouped by whether their multipliers move together, {counted(points - unassigned, 'point')} "
            f"{'falls' if points - unassigned == 1 else 'fall'} into {counted(sets.count, 'surge area')}."
        )
        statement += f" {counted(unassigned, 'other point')} {_RARELY}, and cannot be assigned." * bool(unassigned)
        statement += f" There may be fewer areas: {_lack_of_overlap(sets)}." * bool(len(sets.uncompared))
        statement += " Not every check confirms this grouping." * (robustness.label != "robust")
    return findings.description(
        figure,
        "Number of surge areas",
        statement,
        "There is none: this is a count among the polled points, not an estimate for the whole city.",
        robustness,
        Power(
            f"Two areas are told apart only if they differ in more than {percent(1 - AGREEMENT)} of their surging "
            "polls. An area with no polled point is not seen."
        ),
        "Points in one area show the same multiplier at the same time. That is what one pricing zone would produce, "
        "and also what several zones with the same demand could.",
    )


def _checks(areas: Areas) -> Iterator[Check]:
    sets = areas.sets
    for name, other in areas.others.items():
        is_same = (other.member_of == sets.member_of).all()
        detail = "the same areas" if is_same else f"{counted(other.count, 'area')}, with other members"
        yield Check(name, "held" if is_same else "weakened", detail)
    if len(sets.uncompared):
        yield Check("overlap in time", "could not run", _lack_of_overlap(sets))


def _lack_of_overlap(sets: Sets) -> str:
    return f"{counted(len(sets.uncompared), 'area')} had too few polls alongside another to be told apart from it"
