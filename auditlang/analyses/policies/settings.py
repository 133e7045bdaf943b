"""The `comparison` block with `design: policies`."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import chain
from typing import Any, Self

from auditlang.analyses.base import Analysis
from auditlang.diagnostics import AuditError, Diagnostic
from auditlang.language import constants, variables
from auditlang.language import policies as readers
from auditlang.language.model import Attribute, Outcome, Policy, Population, Treatment
from auditlang.language.populations import population_named
from auditlang.language.scope import Scope
from auditlang.language.settings import each, setting
from auditlang.results.tolerances import Tolerance
from auditlang.syntax.tree import Node
from auditlang.text import wording


@dataclass(frozen=True)
class Audience:
    """The population whom the rules would reach, with the rules and the attributes as they read there."""

    population: Population
    policies: tuple[Policy, ...]
    by: tuple[Attribute, ...]


@dataclass(frozen=True, kw_only=True)
class Policies(Analysis):
    kind = "comparison"
    design = "policies"
    purpose = "Which targeting rule earns most, and whom does it reach?"
    population_keys = ("population", "deploy")

    policies: tuple[Policy, ...] = setting(readers.policy, "the rules to rank", most=20)
    treatment: Treatment = setting(readers.treatment, "what the rules assign")
    outcome: tuple[Outcome, ...] = setting(variables.outcome, "what they should improve", most=None)
    by: tuple[Node, ...] = setting(
        constants.unread, "the attributes by which to show their reach", default=(), most=None
    )
    deploy: Node | None = setting(constants.unread, "the population that they would be applied to", default=None)
    cost: float | None = setting(constants.amount, "what treating one costs, in the first outcome's unit", default=None)
    tolerance: float | None = setting(constants.amount, "the largest gain that does not matter", default=None)
    independence: tuple[Tolerance, ...] = setting(
        constants.tolerance, "what a fairer learned rule must meet", default=(), most=2
    )
    audience: Audience
    tested_by: tuple[Attribute, ...]  # those of the attributes that the tested population has too

    @classmethod
    def build(cls, scope: Scope, **values: Any) -> Self:
        population, there = values["population"], scope
        if "deploy" in values:
            population, there = population_named(values["deploy"], scope)
        listed = values["declaration"].setting("policies").values
        rules = each(listed, lambda node: readers.policy(node, there))
        by = each(values.get("by", ()), lambda node: variables.group_attribute(node, there))
        tested_by = []
        for node in values.get("by", ()):
            with suppress(AuditError):
                tested_by.append(variables.group_attribute(node, scope))
        outcomes = [outcome.value for outcome in values["outcome"]]
        found = (readers.hindsight(rule, values["treatment"], outcomes, scope) for rule in values["policies"])
        if faults := list(chain(*found)):
            raise AuditError(*faults)
        return cls(**values, audience=Audience(population, rules, by), tested_by=tuple(tested_by))

    @property
    def splits(self) -> Sequence[tuple[Population, Attribute]]:
        return [(self.population, self.treatment.arms), *((self.audience.population, by) for by in self.audience.by)]

    def problems(self) -> Iterator[Diagnostic]:
        yield from self.repeats("policies", "outcome")
        yield from self.oversized_tolerance(self.outcome, self.tolerance)
        for policy in self.policies:
            if policy.inputs and policy.cost is None and self.cost is not None:
                cause = f"`{policy.name}` would be learned as if treating were free, and then charged this cost"
                yield Diagnostic(cause, f"give the policy its own line `cost: {self.cost:g}`", self.span_of("cost"))
        if self.independence and not (self.by and any(policy.inputs for policy in self.policies)):
            fix = "add those, or judge the rules in a `criteria` block"
            cause = "`independence` here guides a learned policy, and needs one and `by`"
            yield Diagnostic(cause, fix, self.span_of("independence"))

    def describe(self) -> list[str]:
        rules = wording.listed((f"“{policy.label}”" for policy in self.policies), 20)
        outcomes = wording.listed(f"“{outcome.label}”" for outcome in self.outcome)
        gain = f"the gain in {outcomes} from {rules} over treating nobody"
        steps = [f"Estimate {gain}, and compare the rules on the same rows."]
        if self.deploy:
            steps.append(f"Project each gain onto “{self.audience.population.name}”.")
        return [*steps, *(f"Count whom each rule reaches, by {attribute.label}." for attribute in self.audience.by)]
