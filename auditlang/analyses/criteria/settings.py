"""The `criteria` block."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import chain
from typing import Any, Self

from auditlang.analyses.base import Analysis, Demand, Privacy
from auditlang.analyses.criteria.clues import clues_by
from auditlang.analyses.criteria.profiles import FOUR_FIFTHS, LENDING, NYC_LL144, PROFILES, Profile
from auditlang.diagnostics import AuditError, Diagnostic
from auditlang.expressions import is_computed_from
from auditlang.findings.clues import Clue, Verdicts
from auditlang.findings.rates.criteria import CRITERIA, Criterion, tolerance_words
from auditlang.language import constants, policies, variables
from auditlang.language.losses import NO_LOSS, Loss
from auditlang.language.model import Attribute, Outcome, Policy, Population, Treatment, Variable
from auditlang.language.outline import Outline
from auditlang.language.probabilities import Probability
from auditlang.language.scope import Scope
from auditlang.language.settings import Described, setting
from auditlang.results.keys import STAGE, WHOLE_FUNNEL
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
    treatment: Treatment | None = setting(
        policies.treatment, "counts as qualified those who would respond to it", default=None
    )
    independence: tuple[Tolerance, ...] = setting(
        constants.tolerance, "tolerance for selection rates", default=(), most=2
    )
    separation: tuple[Tolerance, ...] = setting(constants.tolerance, "tolerance for error rates", default=(), most=2)
    sufficiency: tuple[Tolerance, ...] = setting(
        constants.tolerance, "tolerance for predictive values", default=(), most=2
    )
    calibration: Tolerance | None = setting(_gap, "tolerance for the outcome's rate at the same score", default=None)
    strata: tuple[Variable, ...] = setting(variables.named_groups, "what is held equal", default=(), most=6)
    search: tuple[Attribute, ...] = setting(
        variables.searched_attribute, "attributes to combine, in search of the worst-treated", default=(), most=10
    )
    cutoffs: tuple[float, ...] = setting(
        _cutoff, "other cutoffs to try; the score's deciles unless set", default=(), most=30
    )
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
    challengers: tuple[Policy, ...] = setting(
        policies.policy, "for fair_lending: declared rules to try as alternatives", default=(), most=30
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
        if any(set(attribute.keys) == {*sex.keys, *race.keys} for attribute in self.by):
            return self.by
        name, label, facets = f"{sex.name} & {race.name}", f"{sex.label} and {race.label}", sex.facets + race.facets
        return (
            sex,
            race,
            Attribute(
                name,
                label,
                race.span,
                facets=facets,
                areas=sex.areas + race.areas,
                joined_by=sex.joined_by + race.joined_by,
            ),
            *self.by[2:],
        )

    @property
    def splits(self) -> Sequence[tuple[Population, Attribute]]:
        return [(self.population, attribute) for attribute in self.attributes]

    @property
    def searched(self) -> Sequence[Attribute]:
        return self.search

    @property
    def searches(self) -> list[Analysis]:
        """For a less discriminatory alternative: a frontier for each attribute with known groups."""
        outcome, grouped = self.outcome, [attribute for attribute in self.by if attribute.facets]
        if not (self.challengers or (self.inputs and outcome)):
            return []
        # A benefit is right for those with the welcome outcome, and a harm for those without it.
        loss = Loss.of_errors(outcome, self.policy[0].is_harm == (outcome.better == "lower")) if outcome else NO_LOSS
        shared: dict[str, Any] = {"outcome": outcome, "policies": self.policy, "loss": loss, "fairness": "selection"}
        shared |= {"inputs": self.inputs, "challengers": self.challengers}
        return [self.delegate("frontier", part=(by.name,) if grouped[1:] else (), by=by, **shared) for by in grouped]

    def sources(self, outline: Outline) -> list[str]:
        """What the spec says of where its data came from."""
        tables = {self.population.table, *(join.table for join in self.population.joins)}
        named = (data for data in outline.declarations if data.kind.key == "data" and data.name)
        return [data.reason for data in named if data.name and data.name.key in tables and data.reason]

    def lacking_to_post(self, outline: Outline) -> dict[str, str]:
        """What New York City's rule asks for and the spec does not give, each with the way to give it."""
        asked = (
            (outline.settings.date, "the date of the audit", "give `date` in the `audit` block"),
            (self.distribution_date, "when the tool was first used", "give `distribution_date` in this block"),
            (self.sources(outline), "the source of the data", "give a `because` on the `data` line"),
            (
                self.data_used,
                "whether the data are historical",
                "give `data_used: historical`, or `data_used: test` with a `because`",
            ),
        )
        return {what: fix for given, what, fix in asked if not given}

    def advice(self, outline: Outline) -> Iterator[Diagnostic]:
        if self.standard is NYC_LL144:
            for what, fix in self.lacking_to_post(outline).items():
                yield Diagnostic(f"the summary cannot be posted until it states {what}", fix, self.span_of("standard"))
        if self.standard in LENDING and not self.searches and any(attribute.facets for attribute in self.by):
            fix = (
                "add `inputs`, listing what a rule may read, and the `outcome` that it should predict, or `challengers`"
            )
            yield Diagnostic("no search for a fairer rule will be made", fix, self.span_of("standard"))

    def holding_equal(self, segment: Variable) -> Self | None:
        if self.treatment:
            return None
        return replace(self, strata=(*(held for held in self.strata if held.name != segment.name), segment))

    def decides(self, policy: Policy) -> bool:
        """A score alone becomes a decision only under a standard."""
        return not policy.is_score_alone or self.standard is not None

    @property
    def declared(self) -> dict[Criterion, tuple[Tolerance, ...]]:
        return {criterion: tolerances for criterion in CRITERIA if (tolerances := getattr(self, criterion.name))}

    def selection_tolerances(self, policy: Policy) -> Sequence[Tolerance]:
        return self.independence if any(judged.name == policy.name for judged in self.policy) else ()

    def problems(self) -> Iterator[Diagnostic]:
        yield from self.repeats("policy", "by", "strata", "search")
        yield from chain(self._score_problems(), self._treatment_problems(), self._probability_problems())
        yield from chain(self._strata_problems(), self._standard_problems(), self._search_problems())
        yield from self._subgroup_problems()
        for criterion, tolerances in self.declared.items():
            span = self.span_of(criterion.name)
            if criterion.needs_outcome and not self._given("outcome"):
                fix = "add `outcome:`, naming the yes or no that the decision is meant to predict"
                yield Diagnostic(f"`{criterion.name}` needs an outcome", fix, span)
            if len({tolerance.on_ratio for tolerance in tolerances}) < len(tolerances):
                yield Diagnostic(f"`{criterion.name}` has two tolerances of one kind", "keep one of them", span)
        if self.treatment and not self._given("outcome"):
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
        overrides = self.standard in (FOUR_FIFTHS, NYC_LL144)
        return Privacy(scopes=(STAGE, WHOLE_FUNNEL), is_funnel=True, ranks_groups=True, overrides_reference=overrides)

    def clues(self, verdicts: Verdicts) -> Iterator[Clue]:
        for attribute in self.attributes:
            yield from clues_by(attribute, self.policy, verdicts)
        for search in self.searches:
            yield from search.clues(verdicts)

    def describe(self) -> list[str]:
        outcome = f" and the outcome “{self.outcome.label}”" if self.outcome else ""
        decisions = wording.listed(f"“{policy.label}”" for policy in self.policy)
        attributes = wording.listed(f"by {attribute.label}" for attribute in self.attributes)
        scored = wording.listed(f"“{policy.label}”" for policy in self.policy if policy.score and not self.treatment)
        combined = wording.listed(attribute.label for attribute in self.search)
        strata = wording.listed(stratum.label for stratum in self.strata)
        return [
            f"Count {self.population.unit.many} by the decision {decisions}{outcome}, separately {attributes}.",
            *([f"Estimate who would respond from the arms of {self.treatment.arms.label}."] if self.treatment else []),
            *(
                f"Judge {criterion.name} for every pair of groups, tolerating {tolerance_words(tolerances)}."
                for criterion, tolerances in self.declared.items()
            ),
            *([f"Compare the groups within each {strata}, and let that decide any verdict."] if strata else []),
            *([f"Search the subgroups by {combined}, and set each against everyone else."] if combined else []),
            *(
                f"Judge calibration in each bin of the score, tolerating {tolerance_words([tolerance])}."
                for tolerance in filter(None, [self.calibration])
            ),
            *([f"Try other cutoffs on the score of {scored}."] if scored else []),
            *([f"Add the tables of “{self.standard.name}”: {self.standard.measures}."] if self.standard else []),
            *(step for search in self.searches for step in search.describe()),
        ]

    def _given(self, *keys: str) -> list[str]:
        return [key for key in keys if self.declaration.setting(key)]

    def _score_problems(self) -> Iterator[Diagnostic]:
        needs_decision = self.declared or self.treatment or not self._given("calibration", "cutoffs")
        for policy in self.policy:
            if policy.is_score_alone and needs_decision and not self._given("standard"):
                yield policies.lacks_decision(policy)
            for key in self._given("calibration", "cutoffs") if policy.score is None else ():
                fix = f"add `score:` to the policy `{policy.name}`, naming the number behind its decision"
                yield Diagnostic(f"`{key}` needs a score, and `{policy.name}` has none", fix, self.span_of(key))
        if self.calibration:
            span = self.span_of("calibration")
            if self.calibration.on_ratio:
                yield Diagnostic("calibration is judged by a gap", "write `gap <= 5%`, with your own figure", span)
            if not self._given("outcome"):
                fix = "add `outcome:`, naming the yes or no that the score is meant to predict"
                yield Diagnostic("`calibration` needs an outcome", fix, span)

    def _treatment_problems(self) -> Iterator[Diagnostic]:
        fix = "move it to a `criteria` block of its own"
        for key in self._given("strata", "calibration", "cutoffs", "standard") if self.treatment else ():
            yield Diagnostic(f"`{key}` cannot be used with `treatment`", fix, self.span_of(key))

    def _probability_problems(self) -> Iterator[Diagnostic]:
        counts_people = self.standard and self.standard.counts_people
        for attribute in (by for by in self.by if isinstance(by, Probability)):
            for key in self._given("treatment", "calibration", *(["standard"] if counts_people else [])):
                what = f"standard: {self.standard.name}" if key == "standard" and self.standard else key
                cause = f"`{what}` needs known groups, and `{attribute.name}` is only a probability"
                yield Diagnostic(cause, f"move `{attribute.name}` to a `criteria` block without it", attribute.span)

    def _strata_problems(self) -> Iterator[Diagnostic]:
        for stratum in self.strata:
            name, span, fix = stratum.name, stratum.span, "remove it from `strata`"
            for by in self.by:
                if set(by.keys or by.values) <= set(stratum.keys) or name == by.name:
                    cause = f"within one `{name}` there is only one `{by.name}`, so nothing could be compared"
                    yield Diagnostic(cause, f"{fix} or from `by`", span)
                for mediator in (step for step in by.mediators if is_computed_from(stratum.values, step.values)):
                    cause = (
                        f"`{mediator.name}` is a declared mediator of `{by.name}`, so holding it equal would hide the "
                        "part of the gap that runs through it"
                    )
                    yield Diagnostic(cause, fix, span)
            for policy in (judged for judged in self.policy if stratum.keys == (judged.decision,)):
                yield Diagnostic(f"holding the decision `{policy.name}` equal would leave no gap to find", fix, span)

    def _standard_problems(self) -> Iterator[Diagnostic]:
        standard, span = self.standard, self.span_of("standard")
        if self._given("standard") and standard is None:
            return
        owners = {(NYC_LL144,): ("exclude_below", "distribution_date", "data_used"), LENDING: ("inputs", "challengers")}
        for (owner, *alike), keys in owners.items():
            for key in self._given(*keys) if standard not in (owner, *alike) else ():
                fix = f"add `standard: {owner.name}`, or remove it"
                yield Diagnostic(f"`{key}` is only for the standard `{owner.name}`", fix, self.span_of(key))
        if standard and standard.counts_people and self.population.weight:
            fix = "use a population without `weight`; if a row stands for several people, say so with `count`"
            yield Diagnostic(f"`{standard.name}` counts people, and this population has sampling weights", fix, span)
        if standard is NYC_LL144 and (len(self.by) < 2 or any(len(by.facets) > 1 for by in self.by[:2])):
            cause = "`nyc_ll144` needs sex and then race or ethnicity, and adds their intersection itself"
            yield Diagnostic(cause, "write `by: sex, race`, with your own names", self.span_of("by"))
        if (line := self.declaration.setting("exclude_below")) and not line.reason:
            fix = 'add `because "…"`, which the summary prints'
            yield Diagnostic("the rule requires a reason for leaving a category out", fix, line.span)
        if self.data_used == "test" and (line := self.declaration.setting("data_used")) and not line.reason:
            cause = (
                "the rule requires a statement of why historical data were not used, and how the test data were made"
            )
            yield Diagnostic(cause, 'add `because "…"`, which the summary prints', line.span)

    def _subgroup_problems(self) -> Iterator[Diagnostic]:
        if not self.search:
            return
        span, fix = self.span_of("search"), "move `search` to a `criteria` block without it"
        for key in self._given("strata", "treatment", "each"):
            yield Diagnostic(f"`search` compares plain rates, and cannot be used with `{key}`", fix, span)
        for by in (by for by in self.by if isinstance(by, Probability)):
            yield Diagnostic(f"a search needs known groups, and `{by.name}` is only a probability", fix, span)
        if not self._given(*(criterion.name for criterion in CRITERIA)):
            fix = "add `independence`, `separation` or `sufficiency`, as in `independence: ratio >= 80%`"
            yield Diagnostic("`search` needs a criterion, to know which rates to compare", fix, span)
        judged = [*(policy.decision for policy in self.policy), *([self.outcome.value] if self.outcome else [])]
        for attribute in (one for one in self.search if any(value in judged for value in one.values)):
            cause = f"`{attribute.name}` is the decision or its outcome, so its subgroups would differ by definition"
            yield Diagnostic(cause, "remove it from `search`", attribute.span)

    def _search_problems(self) -> Iterator[Diagnostic]:
        if not ((self.inputs or self.challengers) and self.standard in LENDING):
            return
        span, outcome = self.span_of("inputs" if self.inputs else "challengers"), self.outcome
        if outcome.better is None if outcome else self.inputs:
            fix = "add `outcome:`, and declare that outcome with `better: higher` (as for repaid) or `better: lower`"
            yield Diagnostic("the search for an alternative must know which decisions turned out right", fix, span)
        elif not self.searches:
            fix = "add an attribute with known groups to `by`, or remove this line"
            yield Diagnostic("the search for an alternative needs known groups, not a probability", fix, span)
        elif len({policy.is_harm for policy in self.policy}) > 1:
            yield Diagnostic(
                "one search cannot cover both a benefit and a harm", "give each policy its own block", span
            )
        else:
            yield from self.searches[0].problems()
