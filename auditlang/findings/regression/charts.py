"""A regression's charts."""

import re

import numpy as np

from auditlang.estimators.regression import measures
from auditlang.estimators.regression.design import OUTCOME
from auditlang.estimators.regression.robustness import subsets
from auditlang.findings.answers import MOST_CHART_ROWS, chart_key, chart_rows
from auditlang.findings.regression.findings import Reported
from auditlang.results.blocks import DotChart, Panel, PlaneChart, Series
from auditlang.stats.arrays import level_count, recode, sum_by
from auditlang.stats.intervals import Intervals
from auditlang.text.wording import capitalized, listed, percent

_MOST_AREA_POINTS = 400
_MOST_BINS = 20
_FEWEST_PER_POINT = 5  # so that no point is one person's row
_PLACES = "area|block|block group|city|county|district|neighbou?rhood|postcode|region|town|tract|ward|zip code|zone"


def _axis(reported: Reported, title: str) -> str:
    outcome = reported.estimation.model.outcome
    unit = "points" if outcome.is_binary else outcome.unit
    return f"{title} ({unit})" if unit else title


def _is_a_place(unit: str) -> bool:
    """A row that is alone in its area may be drawn only if the row is the area, and not someone who lives there."""
    return bool(re.search(rf"\b({_PLACES})$", unit.casefold()))


def _percent_factor(reported: Reported) -> float:
    return 100 if reported.estimation.model.outcome.is_binary else 1


def by_group(reported: Reported) -> DotChart:
    estimation, groups, band = reported.estimation, reported.estimation.groups, reported.estimation.band
    assert groups is not None
    shown, omitted = chart_rows(list(range(len(reported.pairs))), reported.nearness)
    unit = estimation.model.outcome.unit
    title = f"Total gap against {groups[reported.pairs.reference].name}"
    title += f" ({unit})" if unit and reported.scale == "number" else ""
    panel = Panel(
        title,
        [reported.gap_key(measures.TOTAL, index).id for index in shown],
        0.0,
        (band.low, band.high) if band.can_pass else None,
    )
    return DotChart(
        f"Gaps in {estimation.model.outcome.label} by {groups.attribute.label}",
        [reported.pairs.row_name(index, groups) for index in shown],
        [panel],
        chart_key(estimation.levels.confidence, band.can_pass) + omitted,
    )


def scatter(reported: Reported) -> PlaneChart:
    """The outcome net of the controls, for each area or in bins, with the least squares line."""
    estimation, model, checks = reported.estimation, reported.estimation.model, reported.checks
    assert checks is not None
    design, centers, attribute = checks.design, estimation.profile.centers, model.attribute
    (column,), weight = design.columns[attribute], design.raw.weight
    x, slope = design.raw.mean[:, column], checks.fit.coefficients @ design.slots[:, 1]
    level = np.average(design.raw.mean[:, OUTCOME], weights=weight) + centers[model.outcome.value.as_number()]
    y = (level + slope * x + design.net.mean @ checks.fit.residual) * _percent_factor(reported)

    keys = attribute.areas[0].keys if attribute.areas else filter(None, [estimation.profile.attribute_bin])
    points, people = design.table.codes(list(keys)), design.table[design.cells.subset.people]
    sizes = sum_by(points, people)
    are_areas = (
        bool(attribute.areas)
        and level_count(points) <= _MOST_AREA_POINTS
        and (sizes.min() >= _FEWEST_PER_POINT or (sizes.max() == 1 and _is_a_place(model.population.unit.one)))
    )
    if not are_areas:
        order = np.argsort(sum_by(points, x * weight) / sum_by(points, weight))
        before = np.empty(len(order))
        before[order] = (np.cumsum(sizes[order]) - sizes[order]) / sizes.sum()
        points = recode(
            (before * min(_MOST_BINS, max(1, sizes.sum() // (2 * _FEWEST_PER_POINT)))).astype(np.intp)[points]
        )
    means = sum_by(points, np.column_stack([x, y]) * weight[:, None]) / sum_by(points, weight)[:, None]
    means = means[are_areas | (sum_by(points, people) >= _FEWEST_PER_POINT)]
    center = centers[attribute.values[0]]
    ends = np.array([*means[:, 0], *(value - center for value in estimation.attribute_range or ())])
    line = [[end + center, (level + slope * end) * _percent_factor(reported)] for end in (ends.min(), ends.max())]
    dots = sorted([across + center, up] for across, up in means.tolist())
    each = "a neighborhood" if are_areas else f"the mean of {model.population.unit.many} with similar {attribute.label}"
    line_note = " The line is the least squares fit."
    if model.interactions:
        line_note = " The line has the average slope, and points lie off it by their residuals."
    unit = "%" if model.outcome.is_binary else model.outcome.unit
    return PlaneChart(
        f"{capitalized(model.outcome.label)} against {attribute.label}",
        capitalized(attribute.label) + (f" ({attribute.unit})" if attribute.unit else ""),
        capitalized(model.outcome.label) + (f" ({unit})" if unit and unit.split()[-1] != model.outcome.label else ""),
        [Series("dots", dots), *([] if model.is_logistic else [Series("line", line)])],
        f"Each point is {each}{', adjusted for the controls' if model.held_equal else ''}."
        + line_note * (not model.is_logistic),
    )


def parts(reported: Reported, lead: int) -> DotChart:
    estimation, mediation = reported.estimation, reported.estimation.mediation
    assert mediation is not None
    figures = [reported.gap_key(part, lead).id for part in (measures.TOTAL, measures.DIRECT)]
    figures += [reported.gap_key(measures.THROUGH, lead, mediator.name).id for mediator in mediation.through]
    title = (
        reported.pairs.subject(lead, estimation.groups)
        if estimation.groups
        else "Members against others, by the linear estimator"
        if estimation.model.is_inferred
        else f"Over the range of {estimation.model.attribute.label}"
    )
    return DotChart(
        f"The total gap in {estimation.model.outcome.label}, and its parts",
        ["Total", "Direct", *(f"Through {mediator.label}" for mediator in mediation.through)],
        [
            Panel(
                title if reported.scale == "points" else _axis(reported, title), figures, 0.0, factor=estimation.factor
            )
        ],
        f"Thick lines are {percent(estimation.levels.confidence)} intervals.",
    )


def specifications(reported: Reported, focus: int) -> DotChart | PlaneChart:
    """Each set of controls by name or, where there are too many, as a curve."""
    assert reported.checks is not None
    estimation, band = reported.estimation, reported.estimation.band
    caption = "The gap under other sets of controls"
    caption += f": {reported.pairs.subject(focus, estimation.groups)}" if estimation.groups else ""
    note = (
        f"Least squares on the same rows, with approximate {percent(estimation.levels.confidence)} intervals. "
        "These are not independent votes."
    )
    sets = list(subsets(estimation.model.controls))
    if len(sets) <= MOST_CHART_ROWS:
        names = [listed(control.label for control in held) or "no controls" for held in sets[:-1]]
        title = "Gap" if reported.scale == "points" else _axis(reported, "Gap")
        tolerated = (band.low, band.high) if band.can_pass else None
        panel = Panel(title, [key.id for key in reported.specification_keys(focus)], 0.0, tolerated, estimation.factor)
        return DotChart(caption, [*names, "all, as declared"], [panel], note)
    found = Intervals.joined([estimation.intervals_of(gaps).at([focus]) for gaps in reported.checks.specifications])
    values = np.column_stack([found.estimate, found.low, found.high]) * estimation.factor * _percent_factor(reported)
    order = [index for index in np.argsort(found.estimate, kind="stable") if np.isfinite(values[index]).all()]
    ranges = [[float(rank + 1), *values[index].tolist()] for rank, index in enumerate(order)]
    declared = [point[:2] for point, index in zip(ranges, order, strict=True) if index == len(values) - 1]
    series = [Series("ranges", ranges), Series("marked", declared, ["as declared"])]
    across = "Sets of controls, in order of their estimate"
    return PlaneChart(caption, across, _axis(reported, "Gap"), series, note, level=0.0, counts_along_x=True)
