"""An amount, such as a credit limit, as each group's mean over the reference's."""

import numpy as np

from auditlang.analyses.comparison.ratio_of_sums import sample_of
from auditlang.analyses.comparison.sides import find_sides
from auditlang.estimators.estimates import Estimates
from auditlang.estimators.regression import measures
from auditlang.estimators.regression.design import Design
from auditlang.estimators.regression.estimation import Estimation
from auditlang.language.amounts import amount_of
from auditlang.results.blocks import Cell, Grid
from auditlang.results.figures import Figure
from auditlang.stats.influence import quotient
from auditlang.text.wording import percent

_UNDEFINED = "a group has fewer than two rows or clusters, or the reference’s mean is not above zero"


def has_ratio_of_means(estimation: Estimation, design: Design) -> bool:
    """A ratio means little if the outcome can be negative, or if only differences within units are asked for."""
    model, usual = estimation.model, estimation.profile.usual_range
    is_amount = (
        usual is not None
        and not model.fraction
        and amount_of(model.outcome.value, model.outcome.unit, usual[0]) is not None
    )
    return is_amount and estimation.groups is not None and not (model.is_within or design.absorbed)


def ratios_of_means(estimation: Estimation, design: Design) -> tuple[list[Figure], Grid]:
    model, sides = estimation.model, find_sides(estimation, design)
    assert sides is not None
    sample, side = sample_of(design, sides, model.unlogged or design.cells.varying[:1])
    center = 0 if model.unlogged else design.center
    means = [sample.mean(side == index, np.ones(1)).plus(center) for index in range(len(sides.ids))]
    ratios = [quotient(means[index], means[sides.reference]) for index in sides.others]
    found = Estimates.of(sample, ratios, side, "delta method", _UNDEFINED)
    figures = {
        sides.names[index]: found.figure(
            sides.contrast_key(measures.RATIO_OF_MEANS, index),
            place,
            estimation.levels,
            tests_zero=False,
        )
        for place, index in enumerate(sides.others)
    }
    before = ", before its logarithm is taken," if model.unlogged else ""
    return [*figures.values()], Grid(
        f"Mean {model.outcome.label}{before} over that of {sides.names[sides.reference]}, with "
        f"{percent(estimation.levels.confidence)} intervals",
        ["Group", "Ratio of means"],
        [[name, Cell(figure.id, "stacked")] for name, figure in figures.items()],
        "Nothing is held equal here, and the ratio takes no part in the verdict.",
    )
