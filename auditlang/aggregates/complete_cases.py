"""Which of the kept rows an analysis can use, and why it cannot use the others."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

from auditlang.aggregates.subsets import Need, Subset
from auditlang.expressions import choose
from auditlang.language.model import Attribute, Unit
from auditlang.query.asking import Ask, ask
from auditlang.results.keys import Key, Measure
from auditlang.text import wording

ROWS = Measure("rows")
_LEARNED_FROM = "a part in learning the rule"


@dataclass(frozen=True)
class CompleteCases:
    key: Key
    title: str
    population: str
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

    def recounted(self, by_group: dict[tuple[object, ...], float], reason: str) -> "CompleteCases":
        """With fewer rows in use, the others being lost for that reason."""
        lost = self.used - sum(by_group.values())
        return replace(self, by_group=by_group, lost=self.lost | ({reason: lost} if lost else {}))

    def sentence(self, unit: Unit) -> str:
        used = wording.counted(self.used, unit.one, unit.many)
        if not self.lost:
            return f"It uses all {used} in the population."
        reasons = wording.listed(f"{wording.count(size)} with {reason}" for reason, size in self.lost.items())
        return f"It uses {used}, and leaves out {reasons}."


def complete_cases(
    key: Key, title: str, attribute: Attribute, kept: Subset, needs: Sequence[Need], part: Subset | None = None
) -> Ask[CompleteCases]:
    """`part` is the holdout, if only that is analyzed."""
    kept = replace(kept, merged_by=part.merged_by) if part else kept
    needs = [(f"unknown {attribute.label}", attribute.known), *needs]
    lack, used = choose(((~condition, index) for index, (_, condition) in enumerate(needs)), -1), (part or kept).people
    table = yield from ask(kept.request([kept.people, used], (*attribute.keys, lack)))
    by_group: dict[tuple[Any, ...], float] = {}
    lost = dict.fromkeys([*(reason for reason, _ in needs), _LEARNED_FROM], 0.0)
    for (*group, lacking), size, usable in zip(
        table.tuples((*attribute.keys, lack)), table[kept.people].tolist(), table[used].tolist(), strict=True
    ):
        if lacking < 0:
            by_group[tuple(group)] = usable
        lost[_LEARNED_FROM if lacking < 0 else needs[int(lacking)][0]] += size - usable if lacking < 0 else size
    return CompleteCases(
        key,
        title,
        kept.population.name,
        attribute,
        by_group,
        {reason: size for reason, size in lost.items() if size},
    )
