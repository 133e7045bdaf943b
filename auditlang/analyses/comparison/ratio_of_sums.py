"""An outcome that is a ratio, such as fare per mile, averaged in both ways.

The mean of ratios weights rows, so a base fee makes short trips look dear. The ratio of sums weights miles.
"""

from dataclasses import replace

import numpy as np

from auditlang.aggregates.cell_moments import Cells
from auditlang.analyses.comparison.sides import Sides
from auditlang.estimators.estimates import Estimates
from auditlang.estimators.regression import measures
from auditlang.estimators.regression.design import OUTCOME, Design
from auditlang.expressions import Expr
from auditlang.query.requests import Table
from auditlang.results.blocks import Cell, Grid
from auditlang.results.figures import Estimate, Figure
from auditlang.stats.arrays import Codes, combine, ratio, sum_by
from auditlang.stats.influence import Sample, quotient
from auditlang.stats.multiplicity import Levels
from auditlang.text import wording
from auditlang.text.wording import Format, is_defined

_TOO_FEW = "a group has fewer than two rows or clusters, or its denominators do not add up to more than zero"


def both_averages(design: Design, sides: Sides, levels: Levels) -> tuple[list[Figure], Grid]:
    model, raw, subset = design.model, design.raw, design.cells.subset
    (sample, side), (top, bottom) = sample_of(design, sides, model.fraction), np.eye(2)
    ratios = [
        quotient(sample.mean(side == index, top), sample.mean(side == index, bottom)) for index in range(len(sides.ids))
    ]
    gaps = [ratios[index] - ratios[sides.reference] for index in sides.others]
    found = Estimates.of(sample, gaps, side, "delta method", _TOO_FEW)
    figures: dict[int, Estimate] = {
        index: found.figure(sides.contrast_key(measures.RATIO_OF_SUMS_GAP, index), position, levels)
        for position, index in enumerate(sides.others)
    }
    size = len(sides.ids)
    means = ratio(
        sum_by(sides.of_cell, raw.mean[:, OUTCOME] * raw.weight, size), sum_by(sides.of_cell, raw.weight, size)
    )
    averages = {
        measures.MEAN_OF_RATIOS: means + design.center,
        measures.RATIO_OF_SUMS: np.array([own.estimate for own in ratios]),
    }
    plain = [
        Figure.of(sides.key(measure, index), value, _TOO_FEW)
        for measure, values in averages.items()
        for index, value in enumerate(values)
    ]
    number = Format.suited_to("number", found.estimate[0], float(np.fmin.reduce(found.se)))
    rows: list[list[str | Cell]] = [
        [
            name,
            *(number.bare(values[index]) if is_defined(values[index]) else "undefined" for values in averages.values()),
            Cell(figures[index].id, "stacked") if index in figures else "reference",
        ]
        for index, name in enumerate(sides.names)
    ]
    return [*plain, *figures.values()], Grid(
        f"{wording.capitalized(model.outcome.label)}, averaged in two ways with nothing held equal",
        ["Group", "Mean of ratios", "Ratio of sums", "Gap in the ratio of sums"],
        rows,
        f"The mean of ratios counts each {subset.population.unit.one} once, as the headline does. The ratio of sums "
        "weights each by its denominator. A fixed charge alone makes a gap in either, where one group’s denominators "
        "are smaller. Neither takes part in the verdict.",
    )


def sample_of(design: Design, sides: Sides, values: tuple[Expr, ...]) -> tuple[Sample, Codes]:
    """With one cell for each side of each cluster, and each cell's side."""
    subset, merged = design.cells.subset, combine(sides.of_cell, *design.cluster_codes)
    first = np.unique(merged, return_index=True)[1]
    parts, nothing = Cells(subset, (), (), values), np.empty((len(first), 0))
    weights = (subset.mass, subset.mass * subset.weight)
    wanted = [subset.people, *(own for by in weights for own in (*parts.first_order(by), *parts.second_order(by)))]
    # Clustered variances need no products, so the design has not asked for them.
    sums = {own: sum_by(merged, design.table.measures.get(own, np.zeros(len(merged)))) for own in wanted}
    table = Table(len(first), {}, {own: values.astype(np.float64) for own, values in sums.items()})
    moments, squared = (parts.moments(table, weight, nothing) for weight in weights)
    clusters = [codes[first] for codes in design.cluster_codes]
    if clusters:
        moments = squared = replace(moments, scatter=np.zeros_like(moments.scatter))
    return Sample(moments, squared, table[subset.people], clusters, False), sides.of_cell[first]
