"""The `criteria` block."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any, Self

from auditlang.analyses.base import Analysis, Conclusion, Demand, Privacy
from auditlang.analyses.criteria.conflicts import conflicts
from auditlang.analyses.criteria.standards.profiles import NYC_LL144, PROFILES, Profile
from auditlang.analyses.criteria.standards.searches import searches
from auditlang.analyses.study import Study
from auditlang.diagnostics import AuditError, Diagnostic
from auditlang.findings.rates.criteria import CRITERIA, Criterion, tolerance_words
from auditlang.language import constants, policies, variables
from auditlang.language.model import Attribute, Outcome, Policy, Population, Treatment, Variable
from auditlang.language.scope import Scope
from auditlang.language.settings import Described, setting
from auditlang.query.asking import Ask
from auditlang.results.tolerances import Tolerance
from auditlang.text import wording

_cutoff = constants.number("a score", "0.5", math.isfinite)
_small = constants.number("a share above 0% and up to the rule's 2%", "2%", lambda share: 0 < share <= 0.02)
_gap = Described(constants.tolerance, "`gap <= …`", ("gap <= 5%",))
_standard = constants.one_of(*PROFILES)
_profile = Described(lambda node, scope: PROFILES[_standard(node, scope)], _standard.takes, _standard.choices)


@dataclass(frozen=True, kw_only=True)
class Criteria(Analysis):
    kind = "criteria"
    purpose = "Does a decision treat groups alike, by selection rates, error rates or predictive values?"

    policy: tuple[Policy, ...] = setting(policies.judged_policy_or_score, "the decisions to judge", most=None)
    by: tuple[Attribute, ...] = setting(variables.groups_or_probability, "the attributes to compare by", most=None)
    outcome: Outcome | None = setting(variables.binary_outcome, "what the decision predicts", default=None)
    treatment: Treatment | None = setting(policies.treatment, "makes the truth whether a person responds", default=None)
    independence: tuple[Tolerance, ...] = setting(
        constants.tolerance, "tolerance for selection rates", default=(), most=2
    )
    separation: tuple[Tolerance, ...] = setting(constants.tolerance, "tolerance for error rates", default=(), most=2)
    sufficiency: tuple[Tolerance, ...] = setting(
        constants.tolerance, "tolerance for predictive values", default=(), most=2
    )
    calibration: Tolerance | None = setting(_gap, "tolerance for the outcome's rate at the same score", default=None)
    strata: tuple[Variable, ...] = setting(variables.groups, "what is held equal", default=(), most=6)
    cutoffs: tuple[float, ...] = setting(_cutoff, "where the sweep cuts the score", default=(), most=30)
    standard: Profile | None = setting(_profile, "the rule or practice whose tables are added", default=None)
    exclude_below: float = setting(_small, "for nyc_ll144: the share under which a category has no ratio", default=0.0)
    distribution_date: str | None = setting(
        constants.moment, "for nyc_ll144: when the tool was first used", default=None
    )
    data_used: str | None = setting(
        constants.one_of("historical", "test"), "for nyc_ll144: the kind of data; test data need a reason", default=None
    )
    inputs: tuple[Attribute, ...] = setting(
        policies.rule_input, "for fair_lending: what an alternative rule may read", default=(), most=20
    )

    @classmethod
    def build(cls, scope: Scope, **values: Any) -> Self:
        if "treatment" in values and "outcome" in values:
            later = values["treatment"], [values["outcome"].value]
            if faults := [fault for policy in values["policy"] for fault in policies.hindsight(policy, *later, scope)]:
                raise AuditError(*faults)
        return cls(**values)

    @property
    def attributes(self) -> tuple[Attribute, ...]:
        """Those of `by`, and the intersection that New York City's rule adds."""
        if self.standard is not NYC_LL144 or len(self.by) < 2:
            return self.by
        sex, race = self.by[:2]
        if any(set(own.keys) == {*sex.keys, *race.keys} for own in self.by):
            return self.by
        name, label, facets = f"{sex.name} & {race.name}", f"{sex.label} and {race.label}", sex.facets + race.facets
        return (sex, race, Attribute(name, label, race.span, facets=facets, areas=sex.areas + race.areas), *self.by[2:])

    @property
    def splits(self) -> Sequence[tuple[Population, Attribute]]:
        return [(self.population, attribute) for attribute in self.attributes]

    @property
    def searches(self) -> list[Analysis]:
        return searches(self)

    def decides(self, policy: Policy) -> bool:
        """A score alone becomes a decision only under a standard."""
        return not policy.is_score_alone or self.standard is not None

    @property
    def declared(self) -> dict[Criterion, tuple[Tolerance, ...]]:
        return {criterion: tolerances for criterion in CRITERIA if (tolerances := getattr(self, criterion.name))}

    def selection_tolerances(self, policy: Policy) -> Sequence[Tolerance]:
        return self.independence if any(judged.name == policy.name for judged in self.policy) else ()

    def problems(self) -> Iterator[Diagnostic]:
        yield from self.repeats("policy", "by", "strata")
        yield from conflicts(self)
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

    def demands(self) -> Iterator[Demand]:
        is_harm = any(policy.is_harm for policy in self.policy)
        yield Demand("independence", self.independence, both_ratios=is_harm)
        # Error rates and predictive values each divide a group in two, and both parts must pass.
        yield Demand("separation", self.separation, parts=2)
        yield Demand("sufficiency", self.sufficiency, parts=2)

    @property
    def privacy(self) -> Privacy:
        return Privacy(is_funnel=True)

    def describe(self) -> list[str]:
        outcome = f" and the outcome “{self.outcome.label}”" if self.outcome else ""
        decisions = wording.listed(f"“{policy.label}”" for policy in self.policy)
        attributes = wording.listed(f"by {attribute.label}" for attribute in self.attributes)
        scored = wording.listed(f"“{policy.label}”" for policy in self.policy if policy.score and not self.treatment)
        strata = wording.listed(own.label for own in self.strata)
        return [
            f"Count {self.population.unit.many} by the decision {decisions}{outcome}, separately {attributes}.",
            *([f"Estimate who would respond from the arms of {self.treatment.arms.label}."] if self.treatment else []),
            *(
                f"Judge {criterion.name} for every pair of groups, tolerating {tolerance_words(tolerances)}."
                for criterion, tolerances in self.declared.items()
            ),
            *([f"Compare the groups within each {strata}, and let that decide."] if strata else []),
            *(
                f"Judge calibration in each bin of the score, tolerating {tolerance_words([tolerance])}."
                for tolerance in filter(None, [self.calibration])
            ),
            *([f"Try other cutoffs on the score of {scored}."] if scored else []),
            *([f"Add the tables of `{self.standard.name}`: {self.standard.measures}."] if self.standard else []),
            *(step for search in self.searches for step in search.describe()),
        ]

    def run(self, study: Study) -> Ask[Conclusion]:
        from auditlang.analyses.criteria.analysis import conclude  # slow to load, and `check` needs none of it

        return conclude(self, study)
