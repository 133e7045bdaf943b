"""Which groups are compared with which."""

from dataclasses import dataclass, replace

import numpy as np

from auditlang.aggregates.groups import Groups
from auditlang.results.keys import Key, Measure, Prefix
from auditlang.stats.arrays import Codes, Flags, Floats


@dataclass(frozen=True)
class Pairs:
    first: Codes
    second: Codes
    reference: int

    @classmethod
    def every(cls, groups: int, reference: int) -> "Pairs":
        """Each group against the reference, and then all the other pairs."""
        others = np.delete(np.arange(groups), reference)
        first, second = np.triu_indices(len(others), 1)
        against = np.full(len(others), reference)
        return cls(np.concatenate([others, others[first]]), np.concatenate([against, others[second]]), reference)

    def __len__(self) -> int:
        return len(self.first)

    @property
    def against_reference(self) -> Codes:
        return np.flatnonzero(self.second == self.reference)

    def fewer(self, people: Floats) -> Floats:
        """Of each pair's two groups, from the people in each group."""
        return np.minimum(people[self.first], people[self.second])

    def hold_unknown(self, groups: Groups) -> Flags:
        """Whether either side's label only says that the group is not known."""
        is_unknown = groups.say_unknown
        return np.asarray(is_unknown[self.first] | is_unknown[self.second])

    def at(self, chosen: Codes) -> "Pairs":
        return Pairs(self.first[chosen], self.second[chosen], self.reference)

    def against_lower(self, rank: Codes) -> "Pairs":
        """Each pair that lacks the reference, turned so that it is against the group of lower rank."""
        turned = (rank[self.second] > rank[self.first]) & (self.second != self.reference)
        return Pairs(
            np.where(turned, self.second, self.first), np.where(turned, self.first, self.second), self.reference
        )

    def id(self, index: int, groups: Groups) -> str:
        against = "" if self.second[index] == self.reference else f"/against/{groups[self.second[index]].id}"
        return groups[self.first[index]].id + against

    def key_of(self, prefix: Prefix, measure: Measure, index: int, groups: Groups) -> Key:
        first, second = groups.key_of(prefix, measure, self.first[index]), int(self.second[index])
        return replace(first, reference=groups[second].id, names_reference=second != self.reference)

    def row_name(self, index: int, groups: Groups) -> str:
        return groups[self.first[index]].name if self.second[index] == self.reference else self.subject(index, groups)

    def subject(self, index: int, groups: Groups) -> str:
        return f"{groups[self.first[index]].name} against {groups[self.second[index]].name}"
