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
from auditlang.results.keys import Key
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

    @property
    def scope(self) -> tuple[str]:
        return (self.policy.name,)

    @property
    def key(self) -> Key:
        return self.inquiry.key("alternative", self.inquiry.settings.loss.gap_scale, self.scope)

    @property
    def rule_key(self) -> Key:
        return self.inquiry.key("alternative_rule", within=self.scope)

    def keys(self, name: str) -> list[Key]:
        return self.inquiry.group_keys(name, self.scope, is_change=name == "error_change")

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
        inquiry = self.inquiry
        if self.measured is None:
            yield from inquiry.point("error", self.errors, self.scope)
            yield from inquiry.point("alternative_error", self.compared[1], self.scope) if self.alternative else ()
            return
        trial, unit = self.attempts[0].trial, np.eye(len(inquiry.groups))
        for name, found in (
            ("error", self.measured.errors()),
            ("held_out_error", trial.errors()),
            ("alternative_error", trial.combined(unit, unit)),
            ("error_change", trial.changes()),
        ):
            for at, key in enumerate(self.keys(name)):
                yield found.figure(key, at, inquiry.levels, tests_zero=name == "error_change")
