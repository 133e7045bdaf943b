"""Settings that are numbers on the scale of another setting: tolerances, costs, caps, cutoffs and margins."""

from collections.abc import Iterator
from itertools import product
from typing import Any

from auditlang.diagnostics import error
from auditlang.language import units, variables
from auditlang.language.scope import Scope
from auditlang.syntax.tree import Declaration, Node


def in_outcome_units(declaration: Declaration, scope: Scope) -> dict[str, Any]:
    """The tolerance and cost of an analysis. Refuses any of its numbers that is at odds with what it is set against."""
    outcomes = _nodes(declaration, "outcome") or _nodes(declaration, "multiplier")
    policies = [
        definition
        for node in _nodes(declaration, "policy") + _nodes(declaration, "policies")
        if (definition := scope.definition(node))
    ]
    scores = [(score, policy) for policy in policies for score in _nodes(policy.declaration, "score")]
    multipliers = [(multiplier, None) for multiplier in _nodes(declaration, "multiplier")]
    for key, measures in (("caps", multipliers), ("cutoffs", scores)):
        for number, measure in product(_numbers(declaration, key), measures):
            units.require_alike([scope.value(*measure).scale, number], number.span)
    for margin in _numbers(declaration, "margin") if outcomes and declaration.setting("loss") else ():
        units.amount(margin, scope.value(outcomes[0]).scale, None)
    for cost in (cost for policy in policies for cost in _numbers(policy.declaration, "cost")):
        if outcomes and (meant := _amount(cost, outcomes[:1], scope)) != cost.value:
            raise error("a policy's cost is in its outcome's unit", f"write `{meant:.12g}`, with no %", cost.span)
    return {
        key: _amount(number, judged, scope)
        for key, judged in (("tolerance", outcomes), ("cost", outcomes[:1]))
        for number in _numbers(declaration, key)
        if judged
    }


def _amount(number: units.Written, outcomes: list[Node], scope: Scope) -> float:
    amounts = {units.amount(number, scope.value(node).scale, variables.unit_of(node, scope)) for node in outcomes}
    if len(amounts) > 1:
        cause = "this is another amount for each outcome, since their units differ"
        raise error(cause, "give each outcome a block of its own", number.span)
    return amounts.pop()


def _nodes(declaration: Declaration, key: str) -> list[Node]:
    line = declaration.setting(key)
    return list(line.values) if line else []


def _numbers(declaration: Declaration, key: str) -> Iterator[units.Written]:
    return filter(None, map(units.of_literal, _nodes(declaration, key)))
