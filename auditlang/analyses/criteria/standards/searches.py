"""The search for a less discriminatory alternative, which is a frontier for each attribute with known groups."""

from typing import TYPE_CHECKING

from auditlang.analyses.frontier.losses import Loss
from auditlang.analyses.frontier.settings import Frontier
from auditlang.expressions import literal

if TYPE_CHECKING:
    from auditlang.analyses.criteria.settings import Criteria


def searches(settings: "Criteria") -> list[Frontier]:
    outcome, grouped = settings.outcome, [own for own in settings.by if own.facets]
    if not (settings.inputs and outcome):
        return []
    # A benefit is right for those with the welcome outcome, and a harm for those without it.
    is_matched = settings.policy[0].is_harm == (outcome.better == "lower")
    deserved = (outcome.value if is_matched else ~outcome.value).as_number()
    text = f"action {'!=' if is_matched else '=='} {outcome.name}"
    loss = Loss(deserved, literal(1) - deserved * 2, text, counts_errors=True, is_default=is_matched)
    return [
        Frontier(
            name=settings.name,
            part=() if len(grouped) == 1 else (attribute.name,),
            population=settings.population,
            declaration=settings.declaration,
            outcome=outcome,
            by=attribute,
            inputs=settings.inputs,
            policies=settings.policy,
            loss=loss,
        )
        for attribute in grouped
    ]
