"""A regression as the report lays it out."""

from collections.abc import Iterator

import numpy as np

from auditlang.estimators.regression import measures
from auditlang.findings.answers import Asked
from auditlang.findings.judge import leading
from auditlang.findings.probabilities import ABOUT_ESTIMATORS
from auditlang.findings.regression import charts
from auditlang.findings.regression.findings import Reported
from auditlang.findings.tolerances import outcome_tolerance
from auditlang.results.blocks import Block, Cell, Grid, Paragraph
from auditlang.results.figures import Verdict
from auditlang.results.keys import Measure
from auditlang.text import wording
from auditlang.text.wording import Format, capitalized, is_defined, percent

_share = Format("share", 0).bare


def blocks(reported: Reported) -> Iterator[Block]:
    estimation, model = reported.estimation, reported.estimation.model
    alike = "similar" if estimation.band.can_pass else "the same"
    held = ", given the controls" if model.held_equal else ""
    held = f", for the same {model.fixed[0].label}" if model.is_within else held
    across = "across neighborhoods " if model.attribute.areas else ""
    question = f"Is the outcome “{model.outcome.label}” {alike} {across}regardless of {model.attribute.label}{held}?"
    asked = Asked("Total gap", question, [outcome_tolerance(model.outcome, model.tolerance)])
    if estimation.groups is not None and len(estimation.groups) < 2:
        yield asked.without_groups(estimation.groups)
        return
    lead = leading(reported.verdicts, reported.nearness)
    yield Paragraph(" ".join(_setting(reported)))
    comparisons = {
        reported.subject(estimation.pairs, index): verdict for index, verdict in enumerate(estimation.verdicts)
    }
    yield from asked.blocks([reported.findings[lead]], reported.findings, comparisons)
    if reported.checks is None:
        return
    if estimation.groups:
        yield charts.by_group(reported)
    elif model.attribute.areas or estimation.profile.attribute_bin:
        yield charts.scatter(reported)
    yield _table(reported)
    if (focus := reported.focus) is not None:
        yield from _mediation(reported, focus)
        yield from _sensitivity(reported, focus)
        if model.controls:
            yield charts.specifications(reported, focus)


def _setting(reported: Reported) -> Iterator[str]:
    estimation, model, design = reported.estimation, reported.estimation.model, reported.estimation.design
    yield (
        f"This is a {'logistic' if model.is_logistic else 'least squares'} regression, "
        f"{model.held_equal or 'with no controls'}."
    )
    yield estimation.cases.sentence(model.population.unit)
    if model.interactions:
        yield (
            f"Computed from {model.attribute.label}, and so changing with it: "
            f"{wording.listed((control.label for control in model.interactions), 20)}. The gap is averaged over all "
            f"the {model.population.unit.many} compared (the average marginal effect)."
        )
    if estimation.profile.units:
        yield estimation.profile.units.sentence(model)
    if groups := estimation.groups:
        why = "the largest known group" if groups.declared_reference is None else "the declared reference"
        yield f"Gaps are taken against {groups.phrase(reported.pairs.reference)}, {why}."
    elif model.is_inferred:
        yield ABOUT_ESTIMATORS
    elif estimation.attribute_range:
        change = "average slope, taken" if estimation.along_curve else "fitted change"
        yield (
            f"The gap is the {change} over the range of {model.attribute.label} from its 10th to its 90th "
            "percentile (or over its whole range, if those are equal)."
        )
    if model.is_logistic:
        yield "Each gap is the average change in the predicted chance, in percentage points."
    if design is None or reported.checks is None:
        return
    dropped = [
        control.label for control in model.controls if set(design.columns[control]) & set(reported.checks.fit.dropped)
    ]
    if dropped:
        yield f"Collinear with the other terms, and so left out in whole or in part: {wording.listed(dropped, 20)}."
    if reported.checks.fit.is_exact:
        yield "The model fits every row exactly, so the standard errors reflect only rounding."
    if estimation.kind in ("hc1", "cr1") and model.errors != estimation.kind and not model.is_logistic:
        why = (
            "rows are clustered in more than one way"
            if len(design.clusters) > 1 and estimation.kind == "cr1"
            else "the fixed effects have too many levels"
        )
        yield f"The errors are {estimation.kind.upper()}, not {estimation.kind[:2].upper()}2, because {why}."


def _table(reported: Reported) -> Grid:
    estimation, model, groups = reported.estimation, reported.estimation.model, reported.estimation.groups
    unit = "points" if model.outcome.is_binary else model.outcome.unit
    caption = (
        f"Gaps in {model.outcome.label}{f' ({unit})' if unit else ''}, with {percent(estimation.levels.confidence)} "
        "intervals"
    )
    parts: list[tuple[str, Measure, str | None]] = [("Total gap", measures.TOTAL, None)]
    if model.is_inferred:
        parts = [("Total gap, linear", measures.TOTAL, None), ("Total gap, weighted", measures.WEIGHTED_TOTAL, None)]
    if estimation.mediation:
        parts += [
            ("Direct", measures.DIRECT, None),
            *((f"Through {part.label}", measures.THROUGH, part.name) for part in estimation.mediation.through),
        ]
    rows: list[list[str | Cell]] = []
    if groups is None or len(parts) > 4:
        for index in reported.pairs.against_reference.tolist():
            for title, measure, suffix in parts:
                identity, name = (
                    reported.gap_key(measure, index, suffix).id,
                    f"{groups[reported.pairs.first[index]].name}: " if groups else "",
                )
                slope = [] if groups or model.is_inferred else [Cell(identity), Cell(identity, "se")]
                rows.append(
                    [
                        name + title,
                        Cell(identity, factor=estimation.factor),
                        Cell(identity, "interval", estimation.factor),
                        *slope,
                    ]
                )
        slope_header = (
            [] if groups or model.is_inferred else [f"Slope per unit of {model.attribute.label}", "Its standard error"]
        )
        return Grid(caption, ["Part", "Gap", "Interval", *slope_header], rows)
    assert estimation.design is not None
    means, reference = estimation.group_means(estimation.design), reported.pairs.reference
    mean = (
        Format("share", 1)
        if model.outcome.is_binary
        else reported.number(int(np.argmin(np.nan_to_num(reported.total.se, nan=np.inf))))
    )
    parts += [("Log odds", measures.LOG_ODDS, None)] if model.is_logistic else []
    for position, group in enumerate(groups.members):
        index = position - (position > reference)
        cells: list[str | Cell] = (
            [Cell(reported.gap_key(measure, index, suffix).id, "stacked") for _, measure, suffix in parts]
            if position != reference
            else ["reference", *[""] * (len(parts) - 1)]
        )
        size = wording.count(estimation.cases.by_group.get(group.key, 0))
        verdict = Cell(reported.gap_key(measures.TOTAL, index).id, "verdict") if position != reference else ""
        rows.append(
            [
                group.name,
                size,
                mean.bare(means[position]) if is_defined(means[position]) else "undefined",
                *cells,
                verdict,
            ]
        )
    header = [
        "Group",
        capitalized(model.population.unit.many),
        "Unadjusted mean",
        *(title for title, _, _ in parts),
        "Verdict",
    ]
    return Grid(caption, header, rows)


def _mediation(reported: Reported, lead: int) -> Iterator[Block]:
    estimation, mediation = reported.estimation, reported.estimation.mediation
    if mediation is None:
        return
    heading, number = "The direct gap and the mediators", reported.number(lead)
    names = wording.listed(mediator.label for mediator in mediation.through)
    if reason := mediation.direct.reasons[lead]:
        yield Paragraph(f"The gap cannot be split by {names}: {reason}.", heading)
        return
    direct = estimation.intervals_of(mediation.direct)
    interval = (
        f" (interval {number.range(direct.low[lead], direct.high[lead])})" if is_defined(direct.low[lead]) else ""
    )
    parts = wording.listed(
        f"{number.full(gaps.estimate[lead])} goes with {mediator.label}"
        for mediator, gaps in mediation.through.items()
        if is_defined(gaps.estimate[lead])
    )
    between = f" ({reported.pairs.subject(lead, estimation.groups)})" if estimation.groups else ""
    sentences = [
        f"The spec declares that part of a gap may arise through {names}, so the headline does not hold that equal.",
        f"Of the total gap of {number.full(reported.total.estimate[lead])}{between}, {parts}." if parts else "",
        f"The direct gap, which remains when it is held equal, is {number.full(direct.estimate[lead])}{interval}.",
        "This is accounting, not a finding of cause, and a small direct gap does not lessen the total.",
    ]
    if mediation.people < estimation.cases.used:
        unit = estimation.model.population.unit
        sentences.append(
            f"The parts use only the {wording.count(mediation.people)} {unit.many} with every mediator known, so they "
            "need not add up to the total."
        )
    elif estimation.model.is_logistic:
        sentences.append("The mediators’ parts come from a linear model, so they need not add up exactly.")
    yield Paragraph(" ".join(filter(None, sentences)), heading)
    yield charts.parts(reported, lead)


def _sensitivity(reported: Reported, lead: int) -> Iterator[Block]:
    found, model = reported.sensitivity, reported.estimation.model
    if found is None or reported.verdicts[lead] is not Verdict.FAIL or not is_defined(found.value[lead]):
        return
    text = (
        f"To bring {'the same gap among the areas’ means' if model.attribute.areas else 'this estimate'} to zero, an "
        f"unmeasured factor would have to explain {_share(found.value[lead])} of the remaining variation in both "
        f"{model.attribute.label} and {model.outcome.label} "
        "(the robustness value). A weaker one could still make it inconclusive."
    )
    shares = {label: (max(first[lead], 0), max(second[lead], 0)) for label, (first, second) in found.benchmarks.items()}
    if shares := {label: pair for label, pair in shares.items() if np.isfinite(pair).all()}:
        label = max(shares, key=lambda label: np.prod(shares[label]))
        of_attribute, of_outcome = (_share(round(share, 4)) for share in shares[label])
        text += (
            f" For scale, the strongest declared control, {label}, explains {of_attribute} and {of_outcome} of them."
        )
    yield Paragraph(text, "Unmeasured factors")
