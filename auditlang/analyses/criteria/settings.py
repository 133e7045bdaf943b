"""The `criteria` block."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any, Self

from auditlang import wording
from auditlang.analyses.base import Analysis, Conclusion
from auditlang.analyses.criteria.measures import CRITERIA, Criterion, tolerance_words
from auditlang.analyses.study import Study
from auditlang.diagnostics import AuditError, Diagnostic
from auditlang.language import constants, policies, variables
from auditlang.language.model import Attribute, Outcome, Policy, Population, Tolerance, Treatment
from auditlang.language.scope import Scope
from auditlang.language.settings import setting
from auditlang.query.asking import Ask


@dataclass(frozen=True, kw_only=True)
class Criteria(Analysis):
    kind = "criteria"

    policy: tuple[Policy, ...] = setting(policies.judged_policy, "the decisions to judge", most=None)
    by: tuple[Attribute, ...] = setting(variables.group_attribute, "the attributes to compare by", most=None)
    outcome: Outcome | None = setting(variables.binary_outcome, "what the decision predicts", default=None)
    treatment: Treatment | None = setting(policies.treatment, "makes the truth whether a person responds", default=None)
    independence: tuple[Tolerance, ...] = setting(
        constants.tolerance, "tolerance for selection rates", default=(), most=2
    )
    separation: tuple[Tolerance, ...] = setting(constants.tolerance, "tolerance for error rates", default=(), most=2)
    sufficiency: tuple[Tolerance, ...] = setting(
        constants.tolerance, "tolerance for predictive values", default=(), most=2
    )

    @classmethod
    def build(cls, scope: Scope, **values: Any) -> Self:
        if "treatment" in values and "outcome" in values:
            later = values["treatment"], [values["outcome"].value]
            if faults := [fault for policy in values["policy"] for fault in policies.hindsight(policy, *later, scope)]:
                raise AuditError(*faults)
        return cls(**values)

    @property
    def splits(self) -> Sequence[tuple[Population, Attribute]]:
        return [(self.population, attribute) for attribute in self.by]

    @property
    def declared(self) -> dict[Criterion, tuple[Tolerance, ...]]:
        return {criterion: tolerances for criterion in CRITERIA if (tolerances := getattr(self, criterion.name))}

    def problems(self) -> Iterator[Diagnostic]:
        yield from self.repeats("policy", "by")
        for criterion, tolerances in self.declared.items():
            span = self.span_of(criterion.name)
            if criterion.needs_outcome and not self.declaration.setting("outcome"):
                fix = "add `outcome:`, naming the yes or no that the decision is meant to predict"
                yield Diagnostic(f"`{criterion.name}` needs an outcome", fix, span)
            if len({tolerance.on_ratio for tolerance in tolerances}) < len(tolerances):
                yield Diagnostic(f"`{criterion.name}` has two tolerances of one kind", "keep one of them", span)
        if self.treatment and not self.declaration.setting("outcome"):
            fix = "add `outcome:`, naming the yes or no that the treatment is meant to bring about"
            yield Diagnostic("responding to a treatment needs an outcome", fix, self.span_of("treatment"))
        if self.outcome and any(policy.decision is self.outcome.value for policy in self.policy):
            fix = "name what happened afterward, which the decision was meant to predict"
            yield Diagnostic("the outcome is the decision itself", fix, self.outcome.span)

    def describe(self) -> list[str]:
        outcome = f" and the outcome “{self.outcome.label}”" if self.outcome else ""
        decisions = wording.listed(f"“{policy.label}”" for policy in self.policy)
        attributes = wording.listed(f"by {attribute.label}" for attribute in self.by)
        return [
            f"Count {self.population.unit.many} by the decision {decisions}{outcome}, separately {attributes}.",
            *([f"Estimate who would respond from the arms of {self.treatment.arms.label}."] if self.treatment else []),
            *(
                f"Judge {criterion.name} for every pair of groups, tolerating {tolerance_words(tolerances)}."
                for criterion, tolerances in self.declared.items()
            ),
        ]

    def run(self, study: Study) -> Ask[Conclusion]:
        from auditlang.analyses.criteria.analysis import conclude  # slow to load, and `check` needs none of it

        return conclude(self, study)
