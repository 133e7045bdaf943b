"""A policy's place: its errors, and those of the rule that was tried against it."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from auditlang.analyses.frontier.inquiry import Inquiry
from auditlang.analyses.frontier.rules import Rule
from auditlang.analyses.frontier.search import Attempt
from auditlang.analyses.frontier.trials import Trial
from auditlang.language.model import Policy
from auditlang.results.figures import Figure
from auditlang.results.keys import untyped
from auditlang.stats.arrays import Floats


@dataclass(frozen=True)
class Placed:
    """A policy with its errors and, where one was shown to be better, its alternative."""

    inquiry: Inquiry
    index: int
    policy: Policy
    measured: Trial | None  # None where the counts are exact
    attempts: Sequence[Attempt]
    alternative: Rule | None
    share_lost: float

    def id(self, *parts: str) -> str:
        return self.inquiry.id(self.policy.name, *parts)

    @property
    def errors(self) -> Floats:
        exact = self.inquiry.tally.whole.policy_errors(self.index)
        return exact if self.measured is None else self.measured.means[: len(exact)]

    @cached_property
    def compared(self) -> tuple[Floats, Floats]:
        """The policy's errors and the candidate's, on the rows that decide."""
        if self.attempts:
            old, change = np.split(self.attempts[0].trial.means, 2)
            return old, old + change
        if self.alternative:
            return self.errors, self.inquiry.tally.whole.errors(self.alternative.chances)
        return self.errors, self.errors

    def figures(self) -> Iterator[Figure]:
        inquiry, loss = self.inquiry, self.inquiry.settings.loss
        if self.measured is None:
            yield from inquiry.point(f"{self.policy.name}/error", self.errors)
            yield from (
                inquiry.point(f"{self.policy.name}/alternative_error", self.compared[1]) if self.alternative else ()
            )
        else:
            trial, unit = self.attempts[0].trial, np.eye(len(inquiry.groups))
            for name, found, scale in (
                ("error", self.measured.errors(), loss.scale),
                ("held_out_error", trial.errors(), loss.scale),
                ("alternative_error", trial.combined(unit, unit), loss.scale),
                ("error_change", trial.changes(), loss.gap_scale),
            ):
                for at, group in enumerate(inquiry.groups.members):
                    yield found.figure(
                        untyped(self.id(name, group.id), scale), at, inquiry.levels, tests_zero=name == "error_change"
                    )
