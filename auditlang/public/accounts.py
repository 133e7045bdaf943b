"""Which counts a figure would reveal. A figure with no account is not published."""

import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from auditlang.population.census import KEPT, ROWS, SIZE, UNKNOWN, Census
from auditlang.public.crossing import Crossing
from auditlang.public.members import About, Member
from auditlang.results.layout import Stored

Bounds = tuple[float, float]


@dataclass(frozen=True)
class Account:
    crossing: Crossing
    counts: Sequence[int]  # as the crossing numbers them
    about: About
    is_exact: bool = True  # it was recomputed from those counts, so it reveals them and no others
    members: Sequence[Member] = ()  # groups that it rests on, besides those in its id
    bounds: Callable[[Sequence[Bounds]], Bounds] | None = None  # of the figure, given those of its counts
    rates: Sequence[float] = ()  # that it compares
    defined_by: Sequence[int] = ()  # counts of which it tells only whether they are zero
    fewest: float = math.inf  # of the counts that it rests on and that are no sums of cells, such as of pairs
    blurred_for: float = math.inf  # the size of the comparison, if small strata must be lost in its rounding
    unit: str | None = None
    title: str | None = None  # for a column, if not the measure's name


def agrees(stored: float | None, recomputed: float) -> bool:
    if stored is None:
        return not math.isfinite(recomputed)
    return math.isclose(stored, recomputed, rel_tol=1e-8, abs_tol=1e-10)


def population_accounts(
    crossing: Crossing, census: Census, members: Sequence[Member], figures: Mapping[str, Stored]
) -> Iterator[tuple[str, Account]]:
    population, kept = census.population, crossing.kept(census.population)
    counted = [(About(census.key(KEPT)), kept)]
    if not population.count:
        counted.append((About(census.key(ROWS)), np.ones_like(kept)))
    for member in members:
        about = About(census.key(SIZE, member.groups.attribute, member.group), (member,))
        counted.append((about, kept & (crossing.group_of(member.groups) == member.index)))
    for attribute in census.unknown:
        counted.append((About(census.key(UNKNOWN, attribute)), kept & ~crossing.holds(attribute.known)))
    for about, cells in counted:
        count, figure = crossing.watch(cells), figures.get(about.key.id)
        if figure and agrees(figure["estimate"], crossing.count(cells)):
            yield figure["id"], Account(crossing, [count], about, bounds=lambda counts: counts[0])


def left_out_account(crossing: Crossing, members: Sequence[Member], figure: Stored, about: About) -> Account:
    """Of the unknown whom a population's rules leave out. The figure is withheld unless they are whole cells."""
    for member in (member for member in members if member.groups.attribute.name == about.key.attribute):
        cells = ~crossing.kept(member.census.population) & (crossing.group_of(member.groups) < 0)
        if agrees(figure["estimate"], crossing.count(cells)):
            return Account(crossing, [crossing.watch(cells)], about, bounds=lambda counts: counts[0])
    return Account(crossing, [], about, is_exact=False)
