"""Fixed effects taken out in the engine, for when their combinations are nearly as many as the rows.

The first effect is solved exactly, by its levels' means. The others are solved around it by conjugate gradients,
each step of which takes two passes. Memory grows with the number of levels, and not with the rows.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from auditlang.aggregates.subsets import Subset
from auditlang.expressions import ONE, Expr, add_up
from auditlang.language.model import Variable
from auditlang.query.asking import Ask, ask, both, together
from auditlang.query.requests import Table, total
from auditlang.stats.arrays import Floats, ratio
from auditlang.stats.moments import NoConvergence

_MOST_STEPS = 200
# What the effects could still explain of a value, as a share of what is left of it, and of all that it had.
_OF_WHAT_IS_LEFT, _OF_THE_WHOLE = 1e-9, 1e-14


@dataclass(frozen=True)
class Absorbed:
    values: list[Expr]  # net of the effects
    levels: list[int]  # of each effect
    spread: Floats  # each value's sum of squares with the effects still in


@dataclass(frozen=True)
class _Levels:
    table: Table  # with only its keys
    weight: Floats
    sums: Floats  # levels by values

    @property
    def means(self) -> Floats:
        return self.sums / self.weight[:, None]


def absorb(subset: Subset, values: Sequence[Expr], effects: Sequence[Variable]) -> Ask[Absorbed]:
    first, *others = effects

    def sums_by(effect: Variable, summed: Sequence[Expr]) -> Ask[_Levels]:
        mass, *measures = (total(subset.mass * value) for value in (ONE, *summed))
        request = replace(subset.request([mass, *measures], fine=effect.keys), is_large=effect is first)
        table = (yield from ask(request)).in_order()
        sums = np.column_stack([table[measure] for measure in measures])
        return _Levels(Table(table.size, table.keys, {}), table[mass], sums)

    def around_first(summed: Sequence[Expr]) -> Ask[tuple[_Levels, list[_Levels]]]:
        """The first effect's levels, and the others' sums of what its means leave."""
        units = yield from sums_by(first, summed)
        left = _less(summed, units.table.per_cell(units.means))
        return units, (yield from together(sums_by(effect, left) for effect in others))

    squares = [total(subset.mass * value * value) for value in values]
    (units, levels), whole = yield from both(around_first(values), ask(subset.request(squares)))
    spread = np.array([whole.sum(measure) for measure in squares])
    unit_effects = units.means
    if not others:
        return Absorbed(_less(values, units.table.per_cell(unit_effects)), [units.table.size], spread)

    def on_rows(stacked: Floats) -> list[Expr]:
        parts = np.split(stacked, np.cumsum([effect.table.size for effect in levels])[:-1])
        each = [effect.table.per_cell(part) for effect, part in zip(levels, parts, strict=True)]
        return [add_up(terms) for terms in zip(*each, strict=True)]

    weight = np.concatenate([effect.weight for effect in levels])[:, None]
    residual = np.vstack([effect.sums for effect in levels])
    solution, direction = np.zeros_like(residual), residual / weight
    left = (residual * direction).sum(axis=0)
    remaining = spread - (units.sums * unit_effects).sum(axis=0)
    for _ in range(_MOST_STEPS):
        enough = np.maximum(_OF_WHAT_IS_LEFT * remaining, _OF_THE_WHOLE * spread)
        if (left <= enough).all():
            net = _less(_less(values, units.table.per_cell(unit_effects)), on_rows(solution))
            return Absorbed(net, [units.table.size, *(effect.table.size for effect in levels)], spread)
        moved_units, moved = yield from around_first(on_rows(direction))
        image = np.vstack([effect.sums for effect in moved])
        step = np.where(left > enough, ratio(left, (direction * image).sum(axis=0)), 0)
        solution, residual = solution + direction * step, residual - image * step
        unit_effects, remaining = unit_effects - moved_units.means * step, remaining - left * step
        left, before = (residual**2 / weight).sum(axis=0), left
        direction = residual / weight + direction * np.where(before > enough, ratio(left, before), 0)
    raise NoConvergence


def _less(values: Sequence[Expr], parts: Sequence[Expr]) -> list[Expr]:
    return [value - part for value, part in zip(values, parts, strict=True)]
