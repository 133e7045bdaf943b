"""An outcome that is a ratio, such as fare per mile, averaged in both ways.

The mean of ratios weights rows, so a base fee makes short trips look dear. The ratio of sums weights miles.
"""

import numpy as np

from auditlang import wording
from auditlang.analyses.cells import Cells
from auditlang.analyses.comparison.design import OUTCOME, Design
from auditlang.analyses.comparison.sides import Sides
from auditlang.analyses.estimates import Estimates
from auditlang.results import Cell, Estimate, Figure, Grid
from auditlang.stats.arrays import ratio, sum_by
from auditlang.stats.influence import Sample, quotient
from auditlang.stats.moments import Moments
from auditlang.stats.verdicts import Levels
from auditlang.wording import Format, is_defined

_TOO_FEW = "a group has fewer than two rows or clusters, or its denominators do not add up to more than zero"


def both_averages(design: Design, sides: Sides, levels: Levels) -> tuple[list[Figure], Grid]:
    model, raw, frame = design.model, design.raw, design.cells.frame
    sample, top, bottom = _sample(design), *np.eye(2)
    ratios = [
        quotient(sample.mean(sides.of_cell == index, top), sample.mean(sides.of_cell == index, bottom))
        for index in range(len(sides.ids))
    ]
    gaps = [ratios[index] - ratios[sides.reference] for index in sides.others]
    found = Estimates.of(sample, gaps, sides.of_cell, "delta method", _TOO_FEW)
    figures: dict[int, Estimate] = {
        index: found.figure(f"{model.prefix}/ratio_of_sums_gap/{sides.ids[index]}", position, "number", levels)
        for position, index in enumerate(sides.others)
    }
    size = len(sides.ids)
    means = ratio(
        sum_by(sides.of_cell, raw.mean[:, OUTCOME] * raw.weight, size), sum_by(sides.of_cell, raw.weight, size)
    )
    averages = {"mean_of_ratios": means + design.center, "ratio_of_sums": np.array([own.estimate for own in ratios])}
    plain = [
        Figure(
            id=f"{model.prefix}/{measure}/{identity}",
            scale="number",
            estimate=float(value),
            reason=None if is_defined(value) else _TOO_FEW,
        )
        for measure, values in averages.items()
        for identity, value in zip(sides.ids, values, strict=True)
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
        f"The mean of ratios counts each {frame.population.unit.one} once, as the headline does. The ratio of sums "
        "weights each by its denominator. A fixed charge alone makes a gap in either, where one group’s denominators "
        "are smaller. Neither takes part in the verdict.",
    )


def _sample(design: Design) -> Sample:
    frame, table = design.cells.frame, design.table
    parts, nothing = Cells(frame, (), (), design.model.fraction), np.empty((table.size, 0))
    clusters = design.cluster_codes
    if clusters:  # their variance needs no products
        weight, *sums = (table[measure] for measure in parts.first_order(frame.mass))
        moments = Moments(weight, np.column_stack(sums) / weight[:, None], np.zeros((table.size, 2, 2)))
        return Sample(moments, moments, table[frame.people], clusters, False)
    moments, squared = (parts.moments(table, weight, nothing) for weight in (frame.mass, frame.mass * frame.weight))
    return Sample(moments, squared, table[frame.people], [], False)
