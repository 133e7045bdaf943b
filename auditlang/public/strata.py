"""The cells of what a model holds equal. It compares only people who share a stratum, however many the others are."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np
from scipy import sparse

from auditlang.aggregates.subsets import Subset
from auditlang.expressions import Expr, apply
from auditlang.language.model import Variable
from auditlang.public.crossing import Crossing
from auditlang.public.headcount import Headcount, cell_id, count_heads, positions
from auditlang.public.parts import Parts
from auditlang.query.asking import Ask, ask, together
from auditlang.query.requests import MAX_CELLS, Request, highest, lowest
from auditlang.stats.arrays import Codes, Flags, Floats

Side = Sequence[Floats]  # one of those compared, as a crossing's cells for each decision and outcome


@dataclass(frozen=True)
class Overlap:
    fewest: float = math.inf  # people of one side and result, in the strata that hold something to compare
    blurred_for: float = math.inf  # where a stratum has a small cell, the size of the comparison that it is lost in


@dataclass(frozen=True)
class Strata:
    """A crossing's cells, split by stratum."""

    cell: Codes  # of the crossing
    stratum: Codes
    heads: Headcount
    ranges: Mapping[str, tuple[Floats, Floats]]  # of each attribute that is a number

    def overlap(self, sides: Sequence[Side], names: Sequence[str], smallest: int) -> Overlap:
        """`names` are those of the figure, among which there may be such an attribute."""
        numbers = [self.ranges[name] for name in names if name in self.ranges]
        if len(sides) < 2 and not numbers:
            return Overlap()
        split = [[result[self.cell] for result in side] for side in sides]
        sizes = np.array([np.bincount(self.stratum, np.sum(side, axis=0) * self.heads.rows) for side in split])
        is_used = np.any([result > 0 for side in split for result in side], axis=0)
        varies = [self._varies(low, high, is_used) for low, high in numbers]
        is_shared = np.any(varies, axis=0) if numbers else (sizes > 0).sum(axis=0) > 1
        fewest = min(self.heads.within(result * is_shared[self.stratum]) for side in split for result in side)
        is_sparse = any(
            ((self._by_stratum(result) < smallest) & (size > 0)).any()
            for side, size in zip(split, sizes, strict=True)
            for result in side
        )
        matched = math.inf if numbers else np.minimum(sizes, sizes.sum(axis=0) - sizes).sum(axis=1).min()
        return Overlap(fewest, min(fewest, matched) if is_sparse else math.inf)

    def _by_stratum(self, cells: Floats) -> Floats:
        return self.heads.of(sparse.csr_array((cells, (self.stratum, np.arange(len(cells))))))

    def _varies(self, low: Floats, high: Floats, is_used: Flags) -> Flags:
        least, most = np.full((2, self.stratum.max() + 1), np.nan)
        np.fmin.at(least, self.stratum[is_used], low[is_used])
        np.fmax.at(most, self.stratum[is_used], high[is_used])
        return least < most


@dataclass(frozen=True)
class HeldEqual:
    always: list[Strata | None]  # None for strata that are too many to count
    mediators: list[Strata | None]  # only in a direct gap


def take_strata(crossing: Crossing, parts: Parts, smallest: int) -> Ask[HeldEqual]:
    mediators = [[mediator] for _, attribute in parts.question.splits for mediator in attribute.mediators]
    found = yield from together(
        _strata(crossing, parts, variables, smallest) for variables in (*parts.strata, *mediators)
    )
    always, direct = found[: len(parts.strata)], found[len(parts.strata) :]
    return HeldEqual([held for some in always for held in some], [held for some in direct for held in some])


def _strata(crossing: Crossing, parts: Parts, variables: Sequence[Variable], smallest: int) -> Ask[list[Strata | None]]:
    """A number has cells only if it is always 0 or 1."""
    kept = Subset.kept(parts.question.population)
    for number in (variable.number for variable in variables if variable.number is not None):
        other = highest(apply("abs", number * (number - 1)))
        if (yield from ask(kept.request([other])))[other][0] != 0:
            return []
    keys = tuple(value for variable in variables for value in variable.values)
    numbers: dict[str, Expr] = {
        attribute.name: attribute.number
        for population, attribute in parts.question.splits
        if attribute.number is not None and population is kept.population
    }
    ends = dict.fromkeys(end(number) for number in numbers.values() for end in (lowest, highest))
    finer = cell_id((crossing.cell_id, *keys))
    request = Request(crossing.rows, (kept.people, *ends), fine=(crossing.cell_id, *keys, finer), where=kept.where)
    table = yield from ask(replace(request, is_large=True))
    if not 0 < table.size < MAX_CELLS:
        return [None]
    heads = yield from count_heads(request, table, finer, kept, crossing.persons, smallest)
    ranges = {name: (table[lowest(number)], table[highest(number)]) for name, number in numbers.items()}
    return [Strata(positions(crossing.occupied, table, crossing.cell_id), table.codes(keys), heads, ranges)]
