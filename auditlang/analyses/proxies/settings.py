"""The `comparison` block with `design: proxies`."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, Self

from auditlang.analyses.base import Analysis, Privacy
from auditlang.diagnostics import AuditError, Diagnostic
from auditlang.language import policies as readers
from auditlang.language import variables
from auditlang.language.model import Attribute, Policy
from auditlang.language.scope import Scope
from auditlang.language.settings import setting
from auditlang.text import wording


@dataclass(frozen=True, kw_only=True)
class Proxies(Analysis):
    kind = "comparison"
    design = "proxies"
    implies_a_system = True
    purpose = "Which inputs reveal a protected attribute?"

    inputs: tuple[Attribute, ...] = setting(readers.rule_input, "what a system can see", most=12)
    by: tuple[Attribute, ...] = setting(variables.group_attribute, "the attributes that they may reveal", most=None)
    policies: tuple[Policy, ...] = setting(readers.policy, "the rules whose gaps to trace", default=(), most=20)

    @classmethod
    def build(cls, scope: Scope, **values: Any) -> Self:
        """Without `policies`, every policy that makes sense in the population is traced."""
        found = []
        for definition in scope.outline.definitions.values() if "policies" not in values else ():
            with suppress(AuditError):
                if definition.kind == "policy":
                    found.append(readers.policy(definition.name, scope.apart()))
        return cls(**{"policies": tuple(found), **values})

    def problems(self) -> Iterator[Diagnostic]:
        yield from self.repeats("inputs", "by", "policies")
        for given in self.inputs:
            if given.name == "all":
                fix = "give this input another name with `let`"
                yield Diagnostic("`all` names the inputs together in the results", fix, given.span)
            if any(given.values == attribute.values for attribute in self.by):
                yield Diagnostic(f"`{given.name}` is the attribute itself", "remove it from `inputs`", given.span)

    @property
    def privacy(self) -> Privacy:
        return Privacy(scopes=("all",))

    def describe(self) -> list[str]:
        inputs, by = (wording.listed((each.label for each in listed), 12) for listed in (self.inputs, self.by))
        steps = [
            f"Learn on a random half how {inputs} go with {by}, alone and together, and score that on the other half."
        ]
        if self.policies:
            steps.append("For each policy that reads an input, find how much of its gap goes with that input.")
        return steps
