"""Inputs as a few levels each, so that a dozen of them do not become one cell for each person."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from auditlang.aggregates.groups import Groups, find_groups
from auditlang.aggregates.subsets import Subset
from auditlang.expressions import Expr, choose
from auditlang.language.model import Attribute
from auditlang.query.asking import Ask, ask, both, together
from auditlang.query.requests import Table, highest, lowest
from auditlang.stats.arrays import Codes

MOST_BINS = 16
MAX_INPUT_GROUPS = 50
_CELLS_AIMED_AT = 100_000
_SLACK = 0.01
_CUTS_IN_A_ROW = 7


@dataclass(frozen=True)
class Binned:
    """An input's levels are its groups or the ranges between its cuts, and last "missing"."""

    input: Attribute
    groups: Groups | None = None
    cuts: tuple[float, ...] = ()
    around_mode: tuple[float, ...] = ()  # cuts that are kept however coarse the others become
    is_whole: bool = False  # known to take only whole numbers

    @property
    def key(self) -> Expr:
        number = self.input.number
        if number is None:
            return self.input.keys[0]
        return bin_of(number, self.cuts).only_if(number.is_known())

    @property
    def missing(self) -> int:
        return len(self.cuts) + 1 if self.groups is None else len(self.groups)

    def levels(self, table: Table) -> Codes:
        if self.groups is None:
            return np.ma.filled(table.keys[self.key].astype(np.intp), self.missing)
        found = self.groups.of_cells(table)
        return np.where(found < 0, self.missing, found)


def bin_of(score: Expr, cuts: Sequence[float], start: int = 0) -> Expr:
    """A bin runs from its cut to under the next. Many cuts are bisected, so that each row meets only a few."""
    if len(cuts) <= _CUTS_IN_A_ROW:
        return choose(((score < cut, start + at) for at, cut in enumerate(cuts)), start + len(cuts))
    half = len(cuts) // 2
    lower, upper = bin_of(score, cuts[:half], start), bin_of(score, cuts[half + 1 :], start + half + 1)
    return choose([(score < cuts[half], lower)], upper)


def bin_inputs(inputs: Sequence[Attribute], subset: Subset) -> Ask[list[Binned]]:
    found = yield from together(
        _levels(attribute, subset, [level / MOST_BINS for level in range(MOST_BINS + 1)]) for attribute in inputs
    )
    numeric = [binned for binned in found if binned.groups is None]
    room = _CELLS_AIMED_AT / math.prod(max(len(binned.groups), 1) for binned in found if binned.groups is not None)
    step = next((step for step in (1, 2, 4) if (MOST_BINS / step) ** len(numeric) <= room), 4)
    return [binned if binned.groups is not None else Binned(binned.input, cuts=_cuts(binned, step)) for binned in found]


def find_cuts(number: Attribute, subset: Subset, levels: Sequence[float]) -> Ask[tuple[float, ...]]:
    """Near the quantiles at `levels`, which run from 0 to 1."""
    return _cuts((yield from _levels(number, subset, levels)), 1)


def _cuts(marked: Binned, step: int) -> tuple[float, ...]:
    return tuple(sorted({*marked.around_mode, *_distinct(marked.cuts, step)}))


def _levels(attribute: Attribute, subset: Subset, levels: Sequence[float]) -> Ask[Binned]:
    if attribute.number is None:
        return Binned(attribute, (yield from find_groups(attribute, subset, MAX_INPUT_GROUPS)))
    number = attribute.number
    marks = (yield from subset.values(number).quantiles(levels, _SLACK)) or []
    mode = max(marks, key=marks.count, default=0.0)
    if marks.count(mode) < len(levels) // 2:
        return Binned(attribute, cuts=tuple(marks))
    # Such as an amount that is mostly zero. Its quantiles would hide all the other values.
    neighbors = (highest(number.only_if(number < mode)), lowest(number.only_if(number > mode)))
    others, table = yield from both(
        subset.within(~number.equals(mode)).values(number).quantiles(levels, _SLACK), ask(subset.request(neighbors))
    )
    below, above = (float(table[measure][0]) for measure in neighbors)
    around = [_readable(low, high) for low, high in ((below, mode), (mode, above)) if low < high]
    return Binned(attribute, cuts=tuple(others or ()), around_mode=tuple(around))


def _readable(low: float, high: float) -> float:
    """The number with the fewest digits that is above `low` and not above `high`."""
    rounded = (round(high - half * 10.0**-decimals, decimals) for decimals in range(16) for half in (0, 0.5))
    return next((cut for cut in rounded if low < cut <= high), high)


def _distinct(marks: tuple[float, ...], step: int) -> tuple[float, ...]:
    """Cuts that a person can read, from quantiles that run from the lowest value to the highest."""
    if not marks or marks[0] == marks[-1]:
        return ()
    decimals = 1 - math.floor(math.log10(marks[-2] - marks[1] or marks[-1] - marks[0]))
    cuts = {round(mark, decimals + 1) for mark in marks[step:-1:step]}
    return tuple(sorted(cut for cut in cuts if cut > marks[0])) or ((marks[0] + marks[-1]) / 2,)
