"""Which of the kept rows an analysis can use, and why it cannot use the others."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from auditlang import wording
from auditlang.analyses.frames import Frame, Need
from auditlang.expressions import choose
from auditlang.language.model import Attribute, Unit
from auditlang.query.asking import Ask, ask


@dataclass(frozen=True)
class Usage:
    id: str
    title: str
    attribute: Attribute
    by_group: dict[tuple[Any, ...], float]
    lost: dict[str, float]  # each row counts under the first reason that applies

    @property
    def used(self) -> float:
        return sum(self.by_group.values())

    @property
    def share_lost(self) -> float:
        lost = sum(self.lost.values())
        return lost / (lost + self.used) if lost else 0.0

    def sentence(self, unit: Unit) -> str:
        used = wording.counted(self.used, unit.one, unit.many)
        if not self.lost:
            return f"It uses all {used} in the population."
        reasons = wording.listed(f"{wording.count(size)} with {reason}" for reason, size in self.lost.items())
        return f"It uses {used}, and leaves out {reasons}."


def find_usage(identity: str, title: str, attribute: Attribute, kept: Frame, needs: Sequence[Need]) -> Ask[Usage]:
    needs = [(f"unknown {attribute.label}", attribute.known), *needs]
    lack = choose(((~condition, index) for index, (_, condition) in enumerate(needs)), -1)
    table = yield from ask(kept.request([kept.people], (*attribute.keys, lack)))
    by_group: dict[tuple[Any, ...], float] = {}
    lost = [0.0] * len(needs)
    for (*key, lacking), size in zip(table.tuples((*attribute.keys, lack)), table[kept.people].tolist(), strict=True):
        if lacking < 0:
            by_group[tuple(key)] = size
        else:
            lost[int(lacking)] += size
    reasons: dict[str, float] = {}
    for (reason, _), size in zip(needs, lost, strict=True):
        if size:
            reasons[reason] = reasons.get(reason, 0) + size
    return Usage(identity, title, attribute, by_group, reasons)
