"""Which counts a figure would reveal. A figure with no account is not published."""

import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from auditlang.population.census import Census
from auditlang.public.crossing import Crossing
from auditlang.public.identities import Identity, Member
from auditlang.results.layout import Stored
from auditlang.stats.arrays import Flags

Bounds = tuple[float, float]


@dataclass(frozen=True)
class Account:
    crossing: Crossing
    counts: Sequence[int]  # as the crossing numbers them
    identity: Identity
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
    counted: list[tuple[str, Identity, Flags]] = [("kept", Identity((), "kept", ()), kept)]
    if not population.count:
        counted.append(("rows", Identity((), "rows", ()), np.ones_like(kept)))
    for member in members:
        cells = kept & (crossing.group_of(member.groups) == member.index)
        counted.append((f"size/{member.group.id}", Identity((), "size", (member,)), cells))
    for attribute in census.unknown:
        cells = kept & ~crossing.holds(attribute.known)
        counted.append((f"unknown/{attribute.name}", Identity((attribute.name,), "unknown", ()), cells))
    for ending, identity, cells in counted:
        count, figure = crossing.watch(cells), figures.get(f"{population.name}/{ending}")
        if figure and agrees(figure["estimate"], crossing.count(cells)):
            yield figure["id"], Account(crossing, [count], identity, bounds=lambda counts: counts[0])
