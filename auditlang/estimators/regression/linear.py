"""The gaps between pairs of groups, or an attribute's slope, by least squares."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import combinations_with_replacement

import numpy as np

from auditlang.aggregates.inferred_groups import TOO_VAGUE
from auditlang.aggregates.pairs import Pairs
from auditlang.estimators.estimates import Estimates
from auditlang.estimators.regression.design import Design
from auditlang.estimators.regression.marginal_effects import linear_averaging_variance
from auditlang.estimators.regression.model import Model
from auditlang.estimators.regression.standard_errors import CLUSTERED, describe, linear_errors
from auditlang.expressions import ONE
from auditlang.language.model import Variable
from auditlang.query.asking import Ask, ask, both
from auditlang.query.requests import total
from auditlang.stats.arrays import Floats, ratio, spans_clusters, standard_error, sum_by
from auditlang.stats.least_squares import Fit
from auditlang.stats.membership import FEWEST_TO_ESTIMATE


def from_variance(estimate: Floats, variance: Floats, df: Floats, averaging: Floats, method: str) -> Estimates:
    return Estimates(estimate, standard_error(variance), df, [None] * len(df), method, averaging_variance=averaging)


def obstacle(design: Design, fit: Fit) -> str | None:
    """Why nothing can be estimated, if that is so."""
    if design.is_constant:
        return "the outcome is the same on every row"
    if design.people <= design.parameters(fit):
        return "the model has as many terms as there are rows"
    return None


def screened(gaps: Estimates, design: Design, fit: Fit, pairs: Pairs, kind: str) -> Estimates:
    """Without the estimates that the data do not determine, and the errors that they cannot show."""
    attribute = design.model.attribute
    if attribute.facets:
        sizes = sum_by(design.group, design.cell_people, design.slots.shape[1])
        gaps = gaps.without(
            (sizes[pairs.first] == 0) | (sizes[pairs.second] == 0), "one of the groups has no usable rows"
        )
        reason = (
            "the controls and fixed effects leave no comparable rows in the two groups, so the gap is not identified"
        )
    elif design.model.inferred_groups:
        reason = TOO_VAGUE
        gaps = gaps.without(information(design, fit, pairs) < FEWEST_TO_ESTIMATE, reason)
    elif design.spread[design.columns[attribute][0]] == 0:
        reason = f"{attribute.label} is the same on every row"
    else:
        reason = (
            f"the controls and fixed effects account for all variation in {attribute.label}, so the gap is not "
            "identified"
        )
    gaps = gaps.without(~fit.identifies(design.contrasts(pairs)), reason)
    if attribute.facets and kind != "classical":
        # A robust variance reads a group's noise from its residuals, which for one person or one cluster are zero.
        replicated = (sizes > 1) & spans_clusters(
            design.group, len(sizes), design.cluster_codes if kind in CLUSTERED else []
        )
        se = np.where(replicated[pairs.first] & replicated[pairs.second], gaps.se, np.nan)
        return replace(gaps, se=se)
    return gaps


def linear_gaps(design: Design, held: Sequence[Variable], pairs: Pairs, kind: str) -> Ask[Estimates]:
    fit = design.declared_fit if held is design.model.controls else design.fit(held)
    contrasts = design.contrasts(pairs)
    if reason := obstacle(design, fit):
        return Estimates.undefined(pairs, reason)
    (variance, df), averaging = yield from both(
        linear_errors(design, fit, contrasts, kind), linear_averaging_variance(design, fit.coefficients, pairs)
    )
    gaps = from_variance(fit.coefficients @ contrasts, variance, df, averaging, describe(kind, design))
    return screened(gaps, design, fit, pairs, kind)


def information(design: Design, fit: Fit, pairs: Pairs) -> Floats:
    """Behind each gap, in people. With known groups and no controls, it is near the size of the smaller."""
    contrasts = design.contrasts(pairs)
    people = ratio(design.people / design.raw.weight.sum(), fit.unscaled_variance(contrasts))
    return np.where(fit.identifies(contrasts), np.nan_to_num(people), 0)


def weighted_slots(design: Design, unseen: Floats) -> Floats:
    """For the chances of several groups: the weighted estimator's gaps, as combinations of the linear one's."""
    columns, slots = design.columns[design.model.attribute], design.slots.copy()
    inverse = design.declared_fit.inverse[np.ix_(columns, columns)]
    slots[columns, 1:] = np.linalg.inv(np.eye(len(columns)) + inverse @ unseen).T
    return slots


def unseen_variation(model: Model) -> Ask[Floats]:
    """The sums of squares and products of true membership about its chances."""
    subset, chances = model.subset, model.attribute.values
    pairs = list(combinations_with_replacement(range(len(chances)), 2))
    sums = [total(subset.mass * chances[one] * (ONE * int(one == other) - chances[other])) for one, other in pairs]
    table, found = (yield from ask(subset.request(sums))), np.zeros((len(chances), len(chances)))
    for (one, other), measure in zip(pairs, sums, strict=True):
        found[one, other] = found[other, one] = table.sum(measure)
    return found


def weighted_part(design: Design, center: float) -> float:
    """For the chance of belonging to a group, whose slope is the linear estimator: the weighted estimator over that.

    It is the probability's share in what the controls leave of the variation in true membership.
    """
    (column,), raw = design.columns[design.model.attribute], design.raw
    fit, weight = design.declared_fit, raw.weight.sum()
    mean = float(np.average(raw.mean[:, column], weights=raw.weight)) + center
    unseen = max(weight * mean * (1 - mean) - design.spread[column], 0)  # the sum of p(1 - p)
    return float(1 / (1 + unseen * fit.inverse[column, column]))


def scaled(linear: Estimates, part: float) -> Estimates:
    return replace(
        linear.conditional, estimate=linear.estimate * part, se=linear.se * part, cautious_se=linear.spread * part
    )
