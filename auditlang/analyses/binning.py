"""Inputs as a few levels each, so that a dozen of them do not become one cell for each person."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from auditlang.analyses.frames import Frame
from auditlang.analyses.groups import Groups, find_groups
from auditlang.expressions import Expr, choose
from auditlang.language.model import Attribute
from auditlang.query.asking import Ask, together
from auditlang.query.requests import Table
from auditlang.stats.arrays import Codes

MOST_BINS = 16
MAX_INPUT_GROUPS = 50
_CELLS_AIMED_AT = 100_000
_SLACK = 0.01


@dataclass(frozen=True)
class Binned:
    """An input's levels are its groups or the ranges between its cuts, and last "missing"."""

    input: Attribute
    groups: Groups | None = None
    cuts: tuple[float, ...] = ()

    @property
    def key(self) -> Expr:
        number = self.input.number
        if number is None:
            return self.input.keys[0]
        return choose(
            [*((number < cut, level) for level, cut in enumerate(self.cuts)), (number.is_known(), len(self.cuts))]
        )

    @property
    def missing(self) -> int:
        return len(self.cuts) + 1 if self.groups is None else len(self.groups)

    def levels(self, table: Table) -> Codes:
        if self.groups is None:
            return np.ma.filled(table.keys[self.key].astype(np.intp), self.missing)
        found = self.groups.of_cells(table)
        return np.where(found < 0, self.missing, found)


def bin_inputs(inputs: Sequence[Attribute], frame: Frame) -> Ask[list[Binned]]:
    found = yield from together(_levels(own, frame) for own in inputs)
    numeric = [own for own in found if own.groups is None]
    room = _CELLS_AIMED_AT / math.prod(max(len(own.groups), 1) for own in found if own.groups is not None)
    step = next((step for step in (1, 2, 4) if (MOST_BINS / step) ** len(numeric) <= room), 4)
    return [own if own.groups is not None else Binned(own.input, cuts=_distinct(own.cuts, step)) for own in found]


def _levels(own: Attribute, frame: Frame) -> Ask[Binned]:
    if own.number is None:
        return Binned(own, (yield from find_groups(own, frame, MAX_INPUT_GROUPS)))
    values = frame.values(own.number)
    marks = yield from values.quantiles([level / MOST_BINS for level in range(MOST_BINS + 1)], _SLACK)
    return Binned(own, cuts=tuple(marks or ()))


def _distinct(marks: tuple[float, ...], step: int) -> tuple[float, ...]:
    """Cuts that a person can read, from quantiles that run from the lowest value to the highest."""
    if not marks or marks[0] == marks[-1]:
        return ()
    decimals = 1 - math.floor(math.log10(marks[-2] - marks[1] or marks[-1] - marks[0]))
    cuts = {round(mark, decimals + 1) for mark in marks[step:-1:step]}
    return tuple(sorted(cut for cut in cuts if cut > marks[0])) or ((marks[0] + marks[-1]) / 2,)
