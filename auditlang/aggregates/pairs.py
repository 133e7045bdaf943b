"""Which groups are compared with which."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from auditlang.aggregates.groups import Groups
from auditlang.findings.judging import leading
from auditlang.results.figures import Verdict, overall
from auditlang.stats.arrays import Codes, Floats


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

    def at(self, chosen: Codes) -> "Pairs":
        return Pairs(self.first[chosen], self.second[chosen], self.reference)

    def against_lower(self, rank: Codes) -> "Pairs":
        """Each pair that lacks the reference, turned so that it is against the group of lower rank."""
        turned = (rank[self.second] > rank[self.first]) & (self.second != self.reference)
        return Pairs(
            np.where(turned, self.second, self.first), np.where(turned, self.first, self.second), self.reference
        )

    def worth_reporting(self, verdicts: Sequence[Verdict], nearness: Floats) -> Codes:
        """Those against the reference and, if another pair is what decides the question, that one too."""
        usual = self.against_reference
        # A pass is only as safe as the pair that comes nearest to failing.
        is_decided = overall(verdicts[index] for index in usual) is overall(verdicts) is not Verdict.PASS
        return usual if is_decided else np.union1d(usual, [leading(verdicts, nearness)])

    def id(self, index: int, groups: Groups) -> str:
        against = "" if self.second[index] == self.reference else f"/against/{groups[self.second[index]].id}"
        return groups[self.first[index]].id + against

    def row_name(self, index: int, groups: Groups) -> str:
        return groups[self.first[index]].name if self.second[index] == self.reference else self.subject(index, groups)

    def subject(self, index: int, groups: Groups) -> str:
        return f"{groups[self.first[index]].name} against {groups[self.second[index]].name}"
