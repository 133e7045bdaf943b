"""The `frontier` block."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, Self

from auditlang.analyses.base import Analysis, Privacy
from auditlang.diagnostics import Diagnostic
from auditlang.expressions import is_computed_from, row_columns
from auditlang.findings import clue_words
from auditlang.findings.clues import Clue, Stage, Verdicts, Weight
from auditlang.language import constants, variables
from auditlang.language import policies as readers
from auditlang.language.losses import Loss, read_loss
from auditlang.language.model import Attribute, Outcome, Policy, Reference
from auditlang.language.scope import Scope
from auditlang.language.settings import Described, setting
from auditlang.results.figures import Verdict
from auditlang.text import wording

MAX_FRONTIER_GROUPS = 20
_margin = constants.number("a number from 0 up, in the loss's unit", "0.5%", lambda value: value >= 0)
_target = constants.one_of("fairest", "r", "b", "f", "utilitarian", "rawlsian")
_group = Described(lambda node, _: Reference((constants.label(node),), node.span), "a group, as the data spell it")


@dataclass(frozen=True, kw_only=True)
class Frontier(Analysis):
    kind = "frontier"
    purpose = "Could another rule be fairer at no cost in accuracy?"

    outcome: Outcome = setting(variables.outcome, "the truth that a decision tries to match")
    by: Attribute = setting(variables.group_attribute, "the attribute whose groups are compared")
    inputs: tuple[Attribute, ...] = setting(readers.rule_input, "what a rule may read", most=20)
    groups: tuple[Reference, ...] = setting(
        _group, "the groups to compare; of two, the first is r and the second b", default=(), most=MAX_FRONTIER_GROUPS
    )
    loss: Loss = setting(constants.unread, "what a decision costs, in terms of `action` and the outcome", default=None)
    policies: tuple[Policy, ...] = setting(
        readers.policy, "the rules to place, and to try to beat", default=(), most=10
    )
    drop: tuple[Attribute, ...] = setting(
        readers.rule_input, "inputs to try banning, one at a time", default=(), most=20
    )
    margin: float = setting(_margin, "how much an alternative may add to a group's error", default=0.0)
    target: str = setting(_target, "the point for which a garbling is printed", default="fairest")
    exact: bool = setting(constants.flag, "whether the counts are the distribution itself", default=False)
    part: tuple[str, ...] = ()  # which one it is, of several that another block asks for under its given name

    @classmethod
    def build(cls, scope: Scope, **values: Any) -> Self:
        return cls(**{**values, "loss": read_loss(values.get("loss"), values["outcome"], scope)})

    @property
    def accuracy_words(self) -> str:
        return "as accurate to within the declared margin" if self.margin else "no less accurate"

    def problems(self) -> Iterator[Diagnostic]:
        yield from self.repeats("inputs", "policies", "drop")
        truth = self.outcome.value
        for given in self.inputs:
            if is_computed_from(given.values, [truth]) or set(row_columns(truth)) <= set(row_columns(*given.values)):
                cause = f"the input `{given.name}` is, or is computed from, the outcome `{self.outcome.name}`"
                yield Diagnostic(cause, "remove it: a rule may read only what is known when it decides", given.span)
        for given in self.drop:
            if all(given.values != other.values for other in self.inputs):
                fix = "add it there, or remove it here"
                yield Diagnostic(f"`{given.name}` is not among the `inputs`", fix, given.span)
        if len(self.groups) == 1:
            yield Diagnostic("one group has nobody to be compared with", "list two or more", self.span_of("groups"))
        if self.loss.counts_errors and self.margin >= 1:
            yield Diagnostic("no error rate can rise by this much", "for 1 point, write `1%`", self.span_of("margin"))
        for policy in self.policies:
            if self.loss.is_default and policy.is_harm and self.outcome.better == "higher":
                cause = (
                    f"`{policy.name}` selects people for a harm, and by default selecting is right for those with the "
                    f"welcome outcome `{self.outcome.name}`"
                )
                yield Diagnostic(cause, f"add `loss: action == {self.outcome.name}`", policy.span)

    @property
    def privacy(self) -> Privacy:
        return Privacy(compares_every_group=False)

    def clues(self, verdicts: Verdicts) -> Iterator[Clue]:
        """Only an alternative that reads nothing new shows that the rule, and not what it is given, matters."""
        inputs = set(row_columns(*(value for given in self.inputs for value in given.values)))
        for policy in self.policies:
            weight = Weight.SHOWN if inputs <= set(row_columns(policy.decision)) else Weight.SUGGESTED
            weight = weight if verdicts.on((*self.part, policy.name), "alternative") is Verdict.FAIL else Weight.OPEN
            text = clue_words.alternative(policy.label, weight, self.accuracy_words)
            yield Clue(self.by.name, Stage.POLICY, weight, text)

    def describe(self) -> list[str]:
        inputs = wording.listed((given.label for given in self.inputs), 20)
        aim = f"for a rule that is fairer than {{}} and {self.accuracy_words} for every group."
        search = f"Search {aim}" if self.exact else f"Search a random half {aim} Test it on the other half."
        return [
            f"Find the {self.loss.noun}s, by {self.by.label}, that rules which read {inputs} can reach.",
            *(search.format(f"“{policy.label}”") for policy in self.policies),
            *(f"Find what banning {given.label} would cost." for given in self.drop),
        ]
