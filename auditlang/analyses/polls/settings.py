"""The `surge` block with `design: polls`."""

from collections.abc import Iterator
from dataclasses import dataclass

from auditlang.analyses.base import Analysis
from auditlang.diagnostics import Diagnostic, error
from auditlang.expressions import Type, row_columns
from auditlang.language import constants, variables
from auditlang.language.model import Attribute, Outcome, Variable
from auditlang.language.scope import Scope
from auditlang.language.settings import Reader, setting
from auditlang.syntax.tree import Node

MAX_POLLS = 5_000_000
MAX_POINTS = 5_000


def _reading(wanted: Type) -> Reader:
    def read(node: Node, scope: Scope) -> Outcome:
        value = scope.value(node).instant() if wanted is Type.DATE else scope.value(node).to(wanted)
        if not row_columns(value):
            raise error("this is the same on every row", "name the column that holds it", node.span)
        return Outcome(*scope.words_for(node), node.span, value)

    return read


@dataclass(frozen=True, kw_only=True)
class Polls(Analysis):
    kind = "surge"
    design = "polls"
    purpose = "How often, how long and where do prices surge?"

    multiplier: Outcome = setting(_reading(Type.NUMBER), "the price multiplier, which is 1 without surge")
    time: Outcome = setting(_reading(Type.DATE), "the date and time of each poll")
    cell: Variable | None = setting(variables.named_groups, "the point that was polled", default=None)
    position: tuple[Outcome, ...] = setting(_reading(Type.NUMBER), "latitude and longitude", default=(), most=2)
    supply: Outcome | None = setting(_reading(Type.NUMBER), "the drivers seen at each poll", default=None)
    by: tuple[Attribute, ...] = setting(variables.attribute, "what describes each point", default=(), most=None)
    tolerance: float | None = setting(constants.amount, "the largest accepted gap in mean multiplier", default=None)

    def problems(self) -> Iterator[Diagnostic]:
        yield from self.repeats("by")
        if len(self.position) == 1:
            fix = "write `position: latitude, longitude`, with your own columns"
            yield Diagnostic("a position needs two values", fix, self.span_of("position"))
        if self.by and not (self.cell or self.position):
            fix = "add `cell` or `position`, to say where each poll was taken"
            yield Diagnostic("`by` compares polled points, and nothing tells them apart", fix, self.span_of("by"))
        if self.tolerance is not None and not self.by:
            fix = "add `by`, or remove the tolerance"
            yield Diagnostic("a tolerance is for gaps between groups of points", fix, self.span_of("tolerance"))
        if weight := self.population.weight:
            fix = f"give `{self.name}` a population without `weight`"
            yield Diagnostic("polls are a series in time, and cannot take sampling weights", fix, weight.span)

    @property
    def questions_without_tolerance(self) -> int:
        return len(self.by) if self.tolerance is None else 0

    def describe(self) -> list[str]:
        steps = [
            f"Put each point’s polls in order of time, up to {MAX_POLLS:,} in all, and count a repeated poll once.",
            f"Find the mean of “{self.multiplier.label}”, how often it exceeds 1, and for how long at a time.",
        ]
        if self.cell or self.position:
            steps.append("Find the points whose multipliers move together.")
        if self.supply:
            steps.append(f"Regress the next change in “{self.supply.label}” on the multiplier, with placebo leads.")
        return [*steps, *(f"Compare the points by {attribute.label}." for attribute in self.by)]
