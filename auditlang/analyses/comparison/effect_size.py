"""Cohen's d across areas: each area's mean counts once, however many rows it has."""

import numpy as np

from auditlang.analyses.comparison.sides import Sides
from auditlang.estimators.estimates import Estimates
from auditlang.estimators.regression import measures
from auditlang.estimators.regression.design import OUTCOME, Design
from auditlang.results.blocks import Cell, Grid
from auditlang.results.figures import Estimate
from auditlang.stats.arrays import Floats, combine, ratio, sum_by
from auditlang.stats.multiplicity import Levels
from auditlang.text import wording

_METHOD = "Cohen’s d across areas"


def across_areas(design: Design, sides: Sides, levels: Levels) -> tuple[list[Estimate], Grid]:
    model, raw = design.model, design.raw
    areas = combine(design.table.codes(model.attribute.areas[0].keys), sides.of_cell)
    means = sum_by(areas, raw.mean[:, OUTCOME] * raw.weight) / sum_by(areas, raw.weight)
    side = sides.of_cell[np.unique(areas, return_index=True)[1]]
    reference = means[side == sides.reference]
    d, se, df = np.array([_cohen(means[side == index], reference) for index in sides.others]).T
    found = Estimates(d, se, df, [None] * len(d), _METHOD).without(
        ~np.isfinite(d), "a side has fewer than two areas, or their means do not vary"
    )
    figures = [
        found.figure(sides.contrast_key(measures.EFFECT_SIZE, index), position, levels)
        for position, index in enumerate(sides.others)
    ]
    rows: list[list[str | Cell]] = [
        [sides.names[index], wording.count((side == index).sum()), Cell(figure.id), Cell(figure.id, "interval")]
        for index, figure in zip(sides.others, figures, strict=True)
    ]
    return figures, Grid(
        f"Effect size across neighborhoods, against the {wording.count(len(reference))} with "
        f"{sides.names[sides.reference]}",
        ["Group", "Neighborhoods", "Cohen’s d", f"{wording.percent(levels.confidence)} interval"],
        rows,
        "The difference between the neighborhoods’ means, in pooled standard deviations of those means. Each "
        "neighborhood counts once and nothing is held equal, so it can differ from the gap above, even in sign.",
    )


def _cohen(first: Floats, second: Floats) -> tuple[float, float, float]:
    """With its standard error, which allows for unequal variances, and its degrees of freedom."""
    if min(len(first), len(second)) < 2:
        return np.nan, np.nan, np.nan
    sizes, variances = np.array([len(first), len(second)]), np.array([first.var(ddof=1), second.var(ddof=1)])
    shares = (sizes - 1) / (sizes.sum() - 2)
    pooled, noise = shares @ variances, variances / sizes
    if not pooled > 1e-20 * (first.mean() - second.mean()) ** 2:
        return np.nan, np.nan, np.nan
    d = (first.mean() - second.mean()) / np.sqrt(pooled)
    variance = noise.sum() / pooled + d**2 * ((shares * variances) ** 2 / (sizes - 1)).sum() / (2 * pooled**2)
    return d, np.sqrt(variance), float(ratio(noise.sum() ** 2, (noise**2 / (sizes - 1)).sum()))
