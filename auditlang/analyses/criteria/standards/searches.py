"""The search for a less discriminatory alternative, which is a frontier for each attribute with known groups."""

from typing import TYPE_CHECKING

from auditlang.analyses.base import Analysis
from auditlang.language.losses import Loss

if TYPE_CHECKING:
    from auditlang.analyses.criteria.settings import Criteria


def searches(settings: "Criteria") -> list[Analysis]:
    outcome, grouped = settings.outcome, [attribute for attribute in settings.by if attribute.facets]
    if not (settings.inputs and outcome):
        return []
    # A benefit is right for those with the welcome outcome, and a harm for those without it.
    loss = Loss.of_errors(outcome, is_matched=settings.policy[0].is_harm == (outcome.better == "lower"))
    return [
        settings.delegate(
            "frontier",
            part=() if len(grouped) == 1 else (attribute.name,),
            outcome=outcome,
            by=attribute,
            inputs=settings.inputs,
            policies=settings.policy,
            loss=loss,
        )
        for attribute in grouped
    ]
