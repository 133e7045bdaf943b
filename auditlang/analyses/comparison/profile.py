"""The first look at a model's rows: what the cross-products need to know before they are summed."""

from dataclasses import dataclass

from auditlang.analyses.cells import clamped, find_centers, usual_range
from auditlang.analyses.comparison.model import Model
from auditlang.expressions import Expr, apply
from auditlang.query.asking import Ask, both, together

_BINS = 16


@dataclass(frozen=True)
class Profile:
    centers: dict[Expr, float]
    usual_range: tuple[float, float] | None
    winsorized: Expr | None
    attribute_range: list[float] | None  # the 10th and 90th percentiles, unless the cells will tell them
    attribute_bin: Expr | None


def take_profile(model: Model) -> Ask[Profile]:
    frame, outcome = model.frame, model.outcome.value.as_number()
    number = None if model.attribute.areas else model.attribute.number
    variables = (model.attribute, *model.controls, *model.attribute.mediators)
    spans = {outcome: model.outcome.span} | {own.number: own.span for own in variables if own.number is not None}
    marking = [frame.values(number).quantiles([0, 0.1, 0.9, 1])] if number else []
    (centers, cuts), marks = yield from both(
        both(find_centers(frame, spans), usual_range(frame, model.outcome)), together(marking)
    )
    winsorized = attribute_range = attribute_bin = None
    if cuts:
        winsorized = clamped(outcome, *cuts)
        centers[winsorized] = min(max(centers[outcome], cuts[0]), cuts[1])
    if number and marks[0]:
        attribute_range = low, high = quoted_range(marks[0])
        attribute_bin = clamped(apply("floor", (number - low) / ((high - low) / _BINS or 1)), -4, _BINS + 4)
    return Profile(centers, cuts, winsorized, attribute_range, attribute_bin)


def quoted_range(marks: list[float]) -> list[float]:
    """Of the lowest, 10th, 90th and highest: the middle two, unless most rows share one value."""
    return marks[1:3] if marks[1] < marks[2] else [marks[0], marks[3]]
