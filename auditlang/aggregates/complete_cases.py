"""Which of the kept rows an analysis can use, and why it cannot use the others."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from auditlang.aggregates.groups import Groups
from auditlang.aggregates.restoring import restored
from auditlang.aggregates.subsets import Need, Subset
from auditlang.expressions import Expr, choose
from auditlang.language.model import Attribute, Unit
from auditlang.query.asking import Ask, ask, both
from auditlang.results.keys import Key, Measure
from auditlang.stats.arrays import Floats
from auditlang.text import wording

ROWS = Measure("rows")
_LEARNED_FROM = "a part in learning the rule"
NOT_REACHED = "no decision because they did not reach that stage"


@dataclass(frozen=True)
class CompleteCases:
    key: Key
    title: str
    population: str
    attribute: Attribute
    by_group: dict[tuple[Any, ...], float]
    lost: dict[str, float]  # each row counts under the first reason that applies
    kept: Subset
    needs: Sequence[Need]  # besides the attribute
    restored: Subset | None  # with the rows that a lost weight or an undecided `keep` leaves out, if there are any

    @property
    def everyone(self) -> Subset:
        return self.restored or self.kept

    @property
    def is_used(self) -> Expr:
        """Of a row among `everyone`. One whose weight had to be replaced is not."""
        declared, weight = self.kept.weight, self.everyone.weight
        conditions = [] if weight is declared else [weight.equals(declared)]
        return self.kept.within(self.attribute.known, *conditions).having(self.needs).where.is_true()

    @property
    def has_losses(self) -> bool:
        """Of rows whose group is known."""
        return self.restored is not None or any(reason in self.lost for reason, _ in self.needs)

    def has_unknown(self) -> Ask[bool]:
        """Whether anybody's group is not known, among the kept rows or the restored ones."""
        if self.restored is None:
            return _unknown(self.attribute) in self.lost
        people = self.restored.people
        return bool((yield from ask(self.restored.within(~self.attribute.known).request([people]))).sum(people))

    @property
    def used(self) -> float:
        return sum(self.by_group.values())

    def people_in(self, groups: Groups) -> Floats:
        """With room for a first group where there is none."""
        return np.array([self.by_group.get(group.key, 0) for group in groups.members] or [0], dtype=float)

    @property
    def share_lost(self) -> float:
        lost = sum(self.lacking.values())
        return lost / (lost + self.used) if lost else 0.0

    @property
    def lacking(self) -> dict[str, float]:
        """Those who were lost for want of a value that they should have."""
        return {reason: size for reason, size in self.lost.items() if reason != NOT_REACHED}

    def share_untested(self, are_unknown_compared: bool) -> float:
        share_unknown = self.lost.get(_unknown(self.attribute), 0) / (sum(self.lost.values()) + self.used or 1)
        return self.share_lost - share_unknown * are_unknown_compared

    def recounted(self, by_group: dict[tuple[object, ...], float], reason: str) -> "CompleteCases":
        """With fewer rows in use, the others being lost for that reason."""
        lost = self.used - sum(by_group.values())
        return replace(self, by_group=by_group, lost=self.lost | ({reason: lost} if lost else {}))

    def sentence(self, unit: Unit, subject: str = "It") -> str:
        used = wording.counted(self.used, unit.one, unit.many)
        if not self.lost:
            return f"{subject} uses all {used} in the population."
        reasons = wording.listed(f"{wording.count(size)} with {reason}" for reason, size in self.lost.items())
        return f"{subject} uses {used}, and leaves out {reasons}."


def _unknown(attribute: Attribute) -> str:
    """A row is lost to a crossing if any one of its parts is unknown."""
    parts = [facet.label for facet in attribute.facets]
    return f"unknown {wording.listed(parts, conjunction='or') if parts[1:] else attribute.label}"


def complete_cases(
    key: Key, title: str, attribute: Attribute, kept: Subset, needs: Sequence[Need], part: Subset | None = None
) -> Ask[CompleteCases]:
    """`part` is the holdout, if only that is analyzed."""
    kept = replace(kept, merged_by=part.merged_by) if part else kept
    needs = [(_unknown(attribute), attribute.known), *needs]
    lack, used = choose(((~condition, index) for index, (_, condition) in enumerate(needs)), -1), (part or kept).people
    request = kept.request([kept.people, used], (*attribute.keys, lack))
    table, widened = yield from both(ask(request), restored(kept, attribute))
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
        kept,
        needs[1:],
        widened,
    )
