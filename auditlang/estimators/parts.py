"""The parts of comparisons, gathered for the judge and named."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from auditlang.aggregates.groups import level_name
from auditlang.estimators.estimates import Estimates
from auditlang.estimators.evidence import Parts
from auditlang.expressions import Type
from auditlang.language.model import Variable
from auditlang.query.requests import Table
from auditlang.stats.arrays import Codes, Floats
from auditlang.text import wording


@dataclass(frozen=True)
class Names(Sequence[str]):
    """Worded only when read: the parts may be very many, and one at most is named."""

    codes: Codes
    name: Callable[[int], str]

    def __len__(self) -> int:
        return len(self.codes)

    def __getitem__(self, index: Any) -> Any:
        return self.name(int(self.codes[index]))


def where(table: Table, variables: Sequence[Variable], codes: Codes, code: int) -> str:
    """The level that has this code, among the codes of the table's cells."""
    cell, levels = int(np.argmax(codes == code)), []
    for facet in (facet for variable in variables for facet in variable.facets):
        is_text = facet.key.type is Type.TEXT
        (key,) = table.keys[facet.value if is_text and facet.value in table.keys else facet.key][[cell]].tolist()
        levels.append(f"{facet.label} “{key}”" if is_text else level_name(facet, key, str(key).removesuffix(".0")))
    return f"for {wording.listed(levels)}"


def parts_of(estimates: Estimates, names: Sequence[str], comparison: Codes) -> Parts:
    return Parts(names, comparison, estimates.estimate, estimates.interval)


def joined(each: Sequence[Parts]) -> list[Parts]:
    """Those of several comparisons, as one way to divide them all. Empty if there are none."""
    starts = np.cumsum([0, *(len(parts.estimate) for parts in each)])

    def name(index: int) -> str:
        holder = int(np.searchsorted(starts, index, side="right")) - 1
        return each[holder].names[index - int(starts[holder])]

    def interval(tail: float) -> tuple[Floats, Floats]:
        low, high = np.hstack([parts.interval(tail) for parts in each])
        return low, high

    if not starts[-1]:
        return []
    comparison = np.concatenate([parts.comparison for parts in each])
    estimate = np.concatenate([parts.estimate for parts in each])
    return [Parts(Names(np.arange(starts[-1]), name), comparison, estimate, interval)]
