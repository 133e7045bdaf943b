"""Gelbach's split of a gap into a direct part and one part for each mediator."""

from dataclasses import dataclass

import numpy as np

from auditlang.aggregates.pairs import Pairs
from auditlang.estimators.estimates import Estimates
from auditlang.estimators.regression.averaging import linear_averaging_variance
from auditlang.estimators.regression.design import Design
from auditlang.estimators.regression.gaps import linear_gaps, obstacle, screened
from auditlang.estimators.regression.logistic import logistic_gaps
from auditlang.estimators.regression.standard_errors import chosen_kind, clustered_variance, describe
from auditlang.language.model import Variable
from auditlang.query.asking import Ask, both, together
from auditlang.query.requests import total
from auditlang.stats.arrays import standard_error


@dataclass(frozen=True)
class Mediation:
    people: float  # who have every mediator too
    direct: Estimates
    through: dict[Variable, Estimates]


def mediate(design: Design | None, mediators: tuple[Variable, ...], pairs: Pairs) -> Ask[Mediation]:
    if design is None:
        nothing = Estimates.undefined(pairs, "no row has a value for every mediator")
        return Mediation(0, nothing, dict.fromkeys(mediators, nothing))
    direct, through = yield from both(
        _direct(design, pairs), together(_through(design, mediator, pairs) for mediator in mediators)
    )
    return Mediation(design.people, direct, dict(zip(mediators, through, strict=True)))


def _direct(design: Design, pairs: Pairs) -> Ask[Estimates]:
    held = (*design.model.controls, *design.model.attribute.mediators)
    if design.model.is_logistic:
        return (yield from logistic_gaps(design, held, pairs, [chosen_kind(design)]))[0].total
    return (yield from linear_gaps(design, held, pairs, chosen_kind(design)))


def _through(design: Design, mediator: Variable, pairs: Pairs) -> Ask[Estimates]:
    """The mediator's gap between the groups, times its effect in the full model.

    Both factors are estimates, so each row's influence has a term for each.
    """
    model, contrasts = design.model, design.contrasts(pairs)
    base, full = design.fit(model.controls), design.fit((*model.controls, *model.attribute.mediators))
    if reason := obstacle(design, full):
        return Estimates.undefined(pairs, reason)
    own = np.isin(np.arange(design.net.columns), design.columns[mediator])
    effect = np.where(own, full.coefficients, 0)
    mediator_gaps = own[:, None] * (base.gram @ base.inverse @ contrasts)
    lefts, rights = (
        (base.inverse @ contrasts, full.inverse @ mediator_gaps),
        (effect - base.fitted(effect), full.residual),
    )
    kind = "cr1" if chosen_kind(design).startswith("cr") else "hc1"
    if kind == "cr1":
        scores = np.add(*(design.net.products(left, right) for left, right in zip(lefts, rights, strict=True)))
        variance, df = clustered_variance(design, full, scores, np.eye(len(pairs)))
    else:
        subset, count = design.cells.subset, len(pairs)
        *factors, first, second = design.on_rows(np.column_stack([*lefts, *rights]))
        influences = [factors[index] * first + factors[count + index] * second for index in range(count)]
        squares = [total(subset.mass * subset.weight * influence * influence) for influence in influences]
        table = yield from design.cells.sums(squares)
        df = np.full(count, design.people - design.parameters(full))
        variance = np.array([table.sum(square) for square in squares]) * design.people / df
    gaps = Estimates(
        effect @ mediator_gaps,
        standard_error(variance),
        df,
        [None] * len(pairs),
        f"delta method, {describe(kind, design)}",
        averaging_variance=(yield from linear_averaging_variance(design, base.fitted(effect), pairs)),
    )
    tangled = ~full.identifies(mediator_gaps) & (np.abs(mediator_gaps).sum(axis=0) > 0)
    return screened(gaps, design, full, pairs, kind).without(
        tangled, "it is collinear with another mediator or a control"
    )
