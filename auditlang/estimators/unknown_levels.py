"""A level such as "Unknown" in a stratum or a control, which holds nothing equal and may follow from the result."""

from collections.abc import Iterable

import numpy as np

from auditlang.aggregates.unknown_labels import LabelKind, label_kinds
from auditlang.estimators.evidence import DecidingCheck
from auditlang.expressions import Expr, Type, walk
from auditlang.language.model import Variable
from auditlang.lookalikes import comparable
from auditlang.query.requests import Table
from auditlang.results.figures import Objection
from auditlang.results.layout import SMALLEST_CELL
from auditlang.stats.arrays import Flags, Floats
from auditlang.stats.intervals import Intervals
from auditlang.text.losses import UNKNOWN_LEVEL

_MOST_LEVELS = 500
_OFTEN_REAL = ("0", "u", "not applicable")
_NEARLY_NONE = 0.1  # of the share that a result has among everyone


def unknown_levels(table: Table, variables: Iterable[Variable]) -> dict[Expr, list[str]]:
    """By key. A level that the spec itself names, with `group` or `coalesce`, is taken at its word."""
    found = {}
    for facet in (facet for variable in variables for facet in variable.facets):
        is_filled = any(node.op == "coalesce" for node in walk([facet.key]))
        if facet.key.type is not Type.TEXT or facet.key not in table.keys or is_filled:
            continue
        if len(labels := set(table.keys[facet.key].compressed().tolist())) <= _MOST_LEVELS:
            listed, real = sorted(labels), {*_OFTEN_REAL, *(comparable(names[0]) for names in facet.groups)}
            kinds = zip(listed, label_kinds(listed), strict=True)
            found[facet.key] = [label for label, kind in kinds if kind >= LabelKind.CODE and label not in real]
    return {key: labels for key, labels in found.items() if labels}


def cells_at(table: Table, levels: dict[Expr, list[str]]) -> Flags:
    held = [np.isin(np.ma.filled(table.keys[key], ""), labels) for key, labels in levels.items()]
    return np.any([np.zeros(table.size, dtype=bool), *held], axis=0)


def has_one_result(people: float, rate: float, usual_rate: float) -> bool:
    """Only then can the level hide a gap, which otherwise shows within it. A few count as none, as in public."""
    sides = ((rate, usual_rate), (1 - rate, 1 - usual_rate))
    return any(people * share < max(SMALLEST_CELL, _NEARLY_NONE * people * usual) for share, usual in sides)


def as_blank(restored: Intervals | None, shift_se: Floats | None, may_hide_a_gap: bool) -> DecidingCheck:
    """`restored` are the comparisons with that level made blank, and its rows then put back as lost ones are."""
    return DecidingCheck(UNKNOWN_LEVEL, Objection.BLANK_ATTRIBUTE, restored, shift_se, spares_a_pass=not may_hide_a_gap)
