"""The `comparison` block with `design: equal_score`."""

from collections.abc import Iterator
from dataclasses import dataclass

from auditlang.aggregates.subsets import clusters_for
from auditlang.analyses.base import Analysis
from auditlang.diagnostics import Diagnostic
from auditlang.expressions import row_columns
from auditlang.language import constants, variables
from auditlang.language import policies as readers
from auditlang.language.model import Attribute, Cluster, Outcome, Policy
from auditlang.language.settings import setting
from auditlang.text import wording


@dataclass(frozen=True, kw_only=True)
class EqualScore(Analysis):
    kind = "comparison"
    design = "equal_score"
    purpose = "At the same score, is one group needier?"

    policies: tuple[Policy, ...] = setting(readers.judged_policy_or_score, "the scores, the one in use first", most=8)
    outcome: tuple[Outcome, ...] = setting(variables.outcome, "what the score should measure, such as need", most=6)
    by: tuple[Attribute, ...] = setting(variables.group_attribute, "the attributes to compare by", most=None)
    tolerance: float | None = setting(constants.amount, "the largest gap in need that is accepted", default=None)
    cluster: tuple[Cluster, ...] = setting(variables.cluster, "what dependent rows share", default=(), most=2)

    def clusters(self, attribute: Attribute) -> list[Cluster]:
        return clusters_for(attribute, (*self.cluster, *self.population.clusters))

    def problems(self) -> Iterator[Diagnostic]:
        yield from self.repeats("policies", "outcome", "by")
        yield from self.oversized_tolerance(self.outcome, self.tolerance)
        for policy in self.policies:
            if policy.score is None or not row_columns(policy.score):
                cause = (
                    f"the policy `{policy.name}` has no `score` that varies, so nobody can be compared at the same one"
                )
                yield Diagnostic(cause, "add a line `score: COLUMN` to the policy", policy.span)

    @property
    def questions_without_tolerance(self) -> int:
        return len(self.policies) * len(self.outcome) * len(self.by) if self.tolerance is None else 0

    def describe(self) -> list[str]:
        scores = wording.listed(f"“{policy.label}”" for policy in self.policies)
        outcomes = wording.listed(f"“{outcome.label}”" for outcome in self.outcome)
        by = wording.listed(f"by {attribute.label}" for attribute in self.by)
        return [
            f"Compare {outcomes} {by}, within fine bins of the score of {scores}.",
            *(
                [f"Count who is selected, and who would be if the same places were filled by {outcomes}."]
                if not all(policy.is_score_alone for policy in self.policies)
                else []
            ),
        ]
