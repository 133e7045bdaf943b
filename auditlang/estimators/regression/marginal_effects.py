"""Average marginal effects: a design's columns as they would be if every row had another value of the attribute.

With an interaction each row has a gap of its own, so their mean would vary between samples even if the coefficients
were known. That part is uncorrelated with the coefficients' error if the model's mean is right, and so adds to it.
"""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from auditlang.aggregates.groups import Groups
from auditlang.aggregates.pairs import Pairs
from auditlang.diagnostics import error
from auditlang.estimators.regression.design import Design, Scenario
from auditlang.estimators.regression.formulas import ZERO
from auditlang.estimators.regression.interactions import Interactions
from auditlang.expressions import ONE, Expr, add_up, all_known, literal
from auditlang.query.asking import Ask, ask
from auditlang.query.requests import total
from auditlang.stats import sandwich
from auditlang.stats.arrays import Floats, sum_by


def with_scenarios(
    design: Design, interactions: Interactions, groups: Groups | None, centers: Mapping[Expr, float]
) -> Ask[Design]:
    """With slots whose differences are average marginal effects."""
    attribute, controls = design.model.attribute, design.model.interactions
    columns, slots = design.columns[attribute], design.slots
    scenarios = [{column: literal(slot[column]) for column in columns} for slot in slots.T]
    if not controls:
        return replace(design, scenarios=scenarios)
    if groups and interactions.groups:
        cells = {group: cell for cell, group in enumerate(groups.of_cells(interactions.groups).tolist())}
        for group, scenario in enumerate(scenarios):
            for control in controls:  # a group with no rows has no gap, so any cell will do for it
                value = interactions.in_group(control, cells.get(group, 0))
                scenario[design.columns[control][0]] = value - centers[control.values[0]]
        scenarios = [_with_remainders(design, scenario) for scenario in scenarios]
    else:
        slopes = {design.columns[control][0]: interactions.slope(control, attribute.values[0]) for control in controls}
        slopes = _with_remainders(design, {columns[0]: ONE, **slopes}, is_change=True)
        scenarios = [dict.fromkeys(slopes, ZERO), slopes]
    return replace(design, scenarios=scenarios, slots=(yield from column_means(design, scenarios)))


def at_values(
    design: Design, interactions: Interactions, values: Sequence[float], centers: Mapping[Expr, float]
) -> Sequence[Scenario]:
    """Of a numeric attribute."""
    attribute, scenarios = design.model.attribute, []
    for value in values:
        scenario = {design.columns[attribute][0]: literal(value - centers[attribute.values[0]])}
        for control in design.model.interactions:
            scenario[design.columns[control][0]] = interactions.at(control, value) - centers[control.values[0]]
        scenarios.append(_with_remainders(design, scenario))
    return scenarios


def column_means(design: Design, scenarios: Sequence[Scenario]) -> Ask[Floats]:
    """Columns by scenarios, with zero for a column that does not change."""
    subset = design.cells.subset
    sums = [{column: total(subset.mass * value) for column, value in scenario.items()} for scenario in scenarios]
    undefined = {
        control: total(subset.count.only_if(~all_known(each[design.columns[control][0]] for each in scenarios)))
        for control in design.model.interactions
    }
    measures = [total(subset.mass), *undefined.values(), *(measure for each in sums for measure in each.values())]
    table = yield from ask(subset.request(measures))
    for control, measure in undefined.items():
        if table.sum(measure):
            cause = f"`{control.name}` is undefined on some rows when `{design.model.attribute.name}` changes"
            raise error(cause, "use a formula that has a value and a slope throughout, such as a product", control.span)
    means = np.zeros((design.net.columns, len(scenarios)))
    for index, each in enumerate(sums):
        means[list(each), index] = [table.sum(measure) for measure in each.values()]
    return means / table.sum(total(subset.mass))


def _with_remainders(design: Design, scenario: dict[int, Expr], is_change: bool = False) -> dict[int, Expr]:
    if design.remainders is None:
        return scenario
    remainders = design.remainders.of(scenario if is_change else {**design.declared, **scenario}, is_change)
    return {column: remainders.get(column, value) for column, value in scenario.items()}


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
