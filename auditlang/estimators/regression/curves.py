"""A declared `curve`: its knots, from the rows, and its terms."""

from dataclasses import replace
from itertools import pairwise, product

import numpy as np

from auditlang.aggregates.cell_moments import clamped
from auditlang.aggregates.subsets import Subset
from auditlang.estimators.regression.model import Model
from auditlang.expressions import Expr
from auditlang.language.model import Curve, Variable
from auditlang.query.asking import Ask, ask, together
from auditlang.stats.splines import segments_for

MOST_SEGMENTS = 20
_MOST_IN_PRODUCT = 5  # segments of each number, which alone has twice as many
_MOST_IN_PRODUCT_WITHIN = 3  # since effects that the engine absorbs leave room for few terms


def with_knots(model: Model) -> Ask[Model]:
    if not any(isinstance(control, Curve) for control in model.controls):
        return model
    subset = model.subset
    rows = (yield from ask(subset.request([subset.people]))).sum(subset.people)

    def placed(control: Variable) -> Ask[Variable]:
        if not isinstance(control, Curve):
            return control
        if len(control.inputs) == 1:
            segments = min(segments_for(rows), MOST_SEGMENTS)
        else:
            segments = 2 * min(segments_for(rows, 2), _MOST_IN_PRODUCT_WITHIN if model.is_within else _MOST_IN_PRODUCT)
        return replace(control, knots=tuple((yield from together(_knots(subset, x, segments) for x in control.inputs))))

    return replace(model, controls=tuple((yield from together(map(placed, model.controls)))))


def _knots(subset: Subset, number: Expr, segments: int) -> Ask[tuple[float, ...]]:
    return tuple((yield from subset.values(number).quantiles(np.linspace(0, 1, segments + 1).tolist())) or ())


def terms_of(curve: Curve) -> list[Expr]:
    """A spline in each number and, for two, the products of splines with every second knot."""
    pairs = list(zip(curve.inputs, curve.knots, strict=True))
    terms = [ramp for number, knots in pairs for ramp in _ramps(number, knots)]
    if len(pairs) == 2:
        terms += [one * other for one, other in product(*(_ramps(number, knots[::2]) for number, knots in pairs))]
    return terms or [curve.inputs[0] * 0]


def _ramps(number: Expr, knots: tuple[float, ...]) -> list[Expr]:
    return [clamped((number - low) / (high - low), 0, 1) for low, high in pairwise(knots) if low < high]
