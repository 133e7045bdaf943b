"""The noise in an average marginal effect that comes from which rows were sampled.

With an interaction each row has a gap of its own, so their mean would vary between samples even if the coefficients
were known. That part is uncorrelated with the coefficients' error if the model's mean is right, and so adds to it.
"""

from collections.abc import Sequence

import numpy as np

from auditlang.aggregates.pairs import Pairs
from auditlang.estimators.regression.design import Design, Scenario
from auditlang.expressions import Expr, add_up, literal
from auditlang.query.asking import Ask
from auditlang.query.requests import total
from auditlang.stats import sandwich
from auditlang.stats.arrays import Floats, sum_by


def combined(scenario: Scenario, coefficients: Floats) -> Expr:
    constant = sum(value.detail * coefficients[column] for column, value in scenario.items() if value.op == "literal")
    varying = (value * float(coefficients[column]) for column, value in scenario.items() if value.op != "literal")
    return add_up([literal(float(constant)), *varying])


def linear_averaging_variance(design: Design, coefficients: Floats, pairs: Pairs) -> Ask[Floats]:
    """The attribute's dummies are left out, so that the groups that have no interaction share their sums."""
    columns = [design.columns[control][0] for control in design.model.interactions]
    values = [combined({column: each[column] for column in columns}, coefficients) for each in design.scenarios]
    return averaging_variance(design, values, coefficients[columns] @ design.slots[columns], pairs)


def averaging_variance(design: Design, values: Sequence[Expr], means: Floats, pairs: Pairs) -> Ask[Floats]:
    """Of the mean difference in each pair. `values` are a row's prediction in each scenario."""
    if not design.model.interactions or design.people < 2:
        return np.zeros(len(pairs))
    subset, everyone = design.cells.subset, float(design.raw.weight.sum())
    deviations = [value - float(mean) for value, mean in zip(values, means, strict=True)]
    if not design.shares_clusters:
        gaps = (deviations[first] - deviations[second] for first, second in zip(pairs.first, pairs.second, strict=True))
        squares = [total(subset.mass * subset.weight * gap * gap) for gap in gaps]
        table = yield from design.cells.sums(squares)
        return np.array([table.sum(square) for square in squares]) / everyone**2 * design.people / (design.people - 1)
    sums = [total(subset.mass * deviation) for deviation in deviations]
    table = yield from design.cells.sums(sums)
    scores, each = np.column_stack([table[measure] for measure in sums]) / everyone, np.eye(len(sums))
    contrasts = each[:, pairs.first] - each[:, pairs.second]
    variances = [sandwich.cr1(scores, contrasts, design.cluster_codes, rows=2, parameters=1)]
    for codes in design.cluster_codes:  # the jackknife, since CR2 covers too little where clusters are unequal
        shares = sum_by(codes, design.raw.weight) / everyone
        changes = sum_by(codes, scores) * sandwich.inflation(shares)[:, None] ** 2
        effective = (shares**2).sum() ** 2 / (shares**4).sum()  # clusters, which the gap's own df may overstate
        variances.append(sandwich.quadratic(changes.T @ changes, contrasts) * (1 + 1 / effective))
    return np.maximum(np.fmax.reduce(variances), 0)
