"""The first look at a model's rows: what the cross-products need to know before they are summed."""

from dataclasses import dataclass

import numpy as np

from auditlang.analyses.comparison.model import Model
from auditlang.analyses.quantiles import Values
from auditlang.diagnostics import error
from auditlang.expressions import Expr, apply
from auditlang.query.asking import Ask, ask, both, together
from auditlang.query.requests import highest, lowest, total

WINSOR_SHARE = 0.01
_WINSOR_SLACK = 0.0025
_LARGEST_VALUE = 1e100  # its square must still be a number
_BINS = 16


@dataclass(frozen=True)
class Profile:
    centers: dict[Expr, float]  # subtracted inside the query, or a timestamp's variance would vanish in rounding
    winsorized: Expr | None
    attribute_range: list[float] | None  # the 10th and 90th percentiles, unless the cells will tell them
    attribute_bin: Expr | None


def take_profile(model: Model) -> Ask[Profile]:
    outcome, number = model.outcome.value.as_number(), None if model.attribute.areas else model.attribute.number
    frame = model.frame
    wanted = {}
    if not model.outcome.is_binary:
        wanted[outcome] = Values(frame.rows, outcome, frame.where, frame.count).quantiles(
            [WINSOR_SHARE, 1 - WINSOR_SHARE], _WINSOR_SLACK
        )
    if number is not None:
        wanted[number] = Values(frame.rows, number, frame.where, frame.count).quantiles([0, 0.1, 0.9, 1])
    centers, quantiles = yield from both(_centers(model), together(wanted.values()))
    found = dict(zip(wanted, quantiles, strict=True))
    winsorized = attribute_range = attribute_bin = None
    if (cuts := found.get(outcome)) and cuts[0] < cuts[1]:
        winsorized = _clamped(outcome, *cuts)
        centers[winsorized] = min(max(centers[outcome], cuts[0]), cuts[1])
    if number is not None and (marks := found[number]):
        attribute_range = low, high = quoted_range(marks)
        attribute_bin = _clamped(apply("floor", (number - low) / ((high - low) / _BINS or 1)), -4, _BINS + 4)
    return Profile(centers, winsorized, attribute_range, attribute_bin)


def quoted_range(marks: list[float]) -> list[float]:
    """Of the lowest, 10th, 90th and highest: the middle two, unless most rows share one value."""
    return marks[1:3] if marks[1] < marks[2] else [marks[0], marks[3]]


def _clamped(value: Expr, low: float, high: float) -> Expr:
    return apply("least", apply("greatest", value, low), high)


def _centers(model: Model) -> Ask[dict[Expr, float]]:
    frame = model.frame
    variables = (model.attribute, *model.controls, *model.attribute.mediators)
    spans = {model.outcome.value.as_number(): model.outcome.span}
    spans |= {variable.number: variable.span for variable in variables if variable.number is not None}
    measures = {
        value: (total(frame.mass * value), total(frame.mass.only_if(value.is_known())), lowest(value), highest(value))
        for value in spans
    }
    table = yield from ask(frame.request(measure for own in measures.values() for measure in own))
    centers = {}
    for value, own in measures.items():
        amount, mass, low, high = (float(table[measure][0]) for measure in own)
        if mass > 0 and not max(-low, high) < _LARGEST_VALUE:
            raise error(f"this reaches {max(low, high, key=abs):g}, too large to analyze", "rescale it", spans[value])
        centers[value] = float(np.clip(amount / mass, low, high)) if mass > 0 else 0.0
    return centers
