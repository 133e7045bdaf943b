"""All that the report says of a comparison, apart from its findings."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from auditlang.estimators.regression.coefficients import Coefficients
from auditlang.estimators.regression.decomposition import Decomposition
from auditlang.estimators.regression.evidence import RegressionEvidence
from auditlang.estimators.regression.model import Model
from auditlang.findings.outcomes import words_for
from auditlang.findings.regression.sentences import RegressionNarrator, with_unit
from auditlang.findings.tolerances import gap_scale
from auditlang.language.model import Curve, Outcome, Variable
from auditlang.results.blocks import Method
from auditlang.results.figures import Objection
from auditlang.stats.arrays import level_count
from auditlang.stats.multiplicity import Levels
from auditlang.text import catalog, sources
from auditlang.text.caveats import ABOUT_AREAS, ABOUT_ESTIMATORS, ABOUT_TRUE_GROUPS
from auditlang.text.methods import ERROR_METHODS, ROBUSTNESS_METHOD, VERDICT_METHOD
from auditlang.text.outcomes import IN_PERCENT
from auditlang.text.wording import Format, capitalized, count, counted, is_defined, listed, percent

MEDIATORS, UNMEASURED = "What the gap goes with", "Could something unmeasured explain it?"
SHARE_LOST_TO_SHOW, _SHARE_LOST_TO_WARN = 0.01, 0.05
NOT_AMONG_AREAS = "the areas’ own means do not show this gap"
_FIT = Format("number", 3)
CONTROL_SETS_AXIS = "Sets of controls, in order of their estimate"


def title(outcomes: Sequence[Outcome]) -> str:
    return f"Gaps in {listed(dict.fromkeys(words_for(outcome).label for outcome in outcomes), 4)}"


def framing(models: Sequence[Model], has_tolerance: bool) -> str:
    """One sentence for all the models that hold the same things equal."""
    said = []
    for held in dict.fromkeys(model.held_equal for model in models):
        alike = [model for model in models if model.held_equal == held]
        outcomes = listed(dict.fromkeys(words_for(model.outcome).level for model in alike), 20)
        by = (f"by {'the neighborhood’s ' * bool(model.attribute.areas)}{model.attribute.label}" for model in alike)
        said.append(
            f"The audit compares {outcomes} {listed(dict.fromkeys(by), 20)}, {held or 'holding nothing else equal'}."
        )
    if names := listed(dict.fromkeys(each.label for model in models for each in model.attribute.mediators)):
        said.append(f"It does not hold {names} equal, because the gap may arise that way.")
    said += [IN_PERCENT] if any(words_for(model.outcome).is_logarithm for model in models) else []
    return " ".join(said if has_tolerance else [*said, "No tolerance is set, so it asks only whether any gap exists."])


def limits(model: Model) -> Iterator[str]:
    yield ("What causes a gap. Differences that were not held equal may lie behind it.")
    if model.held_equal:
        yield (
            "Whether the groups are treated alike in what was held equal. Holding it equal removes any disparity that "
            "works through it, justified or not."
        )
    if model.is_inferred:
        yield ABOUT_TRUE_GROUPS
    elif model.attribute.number is not None:
        yield (
            f"Whether the relation with {model.attribute.label} bends. A single slope can miss a gap confined to part "
            "of the range."
        )
    if model.is_within:
        yield (
            f"Any gap between one {model.fixed[0].label} and another. Only differences for the same "
            f"{model.fixed[0].label} are compared, and those that show such differences may not be typical."
        )
    if model.attribute.areas:
        yield ABOUT_AREAS


def cautions(evidence: RegressionEvidence) -> Iterator[str]:
    """What a reader of the finding must know of the model and its rows."""
    model, unit = evidence.model, evidence.model.population.unit
    if evidence.cases.share_lost >= SHARE_LOST_TO_SHOW:
        yield evidence.cases.sentence(unit, "The comparison")
    if units := evidence.profile.units:
        people = counted(units.identifying_people, unit.one, unit.many)
        yield f"The gap can be measured only where {model.attribute.label} varies for the same {model.fixed[0].label}."
        yield f"That holds for {count(units.identifying)} of the {count(units.count)}, with {people}."
    if model.is_inferred:
        yield ABOUT_ESTIMATORS
    if evidence.design and evidence.refits and evidence.design.declared_fit.is_exact:
        yield "The model fits every row exactly, so the standard errors reflect only rounding."


def caveat(evidence: RegressionEvidence) -> str | None:
    if evidence.cases.share_lost < _SHARE_LOST_TO_WARN:
        return None
    share, unit = Format("share", 0).bare(evidence.cases.share_lost), evidence.model.population.unit
    return (
        f"The comparison leaves out {share} of the {unit.many} for a missing value, and they may differ from the rest."
    )


def setting(narrator: RegressionNarrator) -> Iterator[str]:
    """For the appendix."""
    evidence, model = narrator.evidence, narrator.evidence.model
    if evidence.cases.lost and evidence.cases.share_lost < SHARE_LOST_TO_SHOW:
        yield evidence.cases.sentence(model.population.unit, "The comparison")
    if names := listed((control.label for control in model.interactions), 20):
        yield f"Computed from {model.attribute.label}, and so changing with it: {names}."
        yield f"The gap is averaged over all the {model.population.unit.many} compared (the average marginal effect)."
    if groups := evidence.groups:
        if groups.declared_reference is None:
            yield f"Gaps are taken against {groups.phrase(evidence.pairs.reference)}, the largest known group."
    elif evidence.attribute_range and not model.is_inferred:
        change = "average slope, taken" if evidence.along_curve else "fitted change"
        yield (
            f"The gap is the {change} over the range of {model.attribute.label} from its 10th to its 90th "
            "percentile (or over its whole range, if those are equal)."
        )
    objections = {finding.objection for finding in narrator.findings.values()}
    if Objection.SHAPE_OF_CONTROLS in objections:
        yield "The result depends on the shape of the controls. Declaring it, with curve or cross, may settle that."
    if Objection.CURVE_DISAGREES in objections:
        yield f"To settle the question, compare bands of {model.attribute.label} instead."


def in_units(text: str, model: Model) -> str:
    units = {"points": "points", "log": "%"}
    return with_unit(text, units.get(gap_scale(model.outcome), model.outcome.unit))


def cell(value: float, number: Format) -> str:
    return number.bare(value) if is_defined(value) else "undefined"


def table_caption(narrator: RegressionNarrator) -> str:
    return narrator.words.table_caption(narrator.judged.tolerance.unit, narrator.evidence.levels.confidence)


def mean_header(model: Model) -> str:
    mean = {"points": "rate", "log": "geometric mean"}.get(gap_scale(model.outcome), "mean")
    return f"Unadjusted {mean}" if model.held_equal else capitalized(mean)


def _between(narrator: RegressionNarrator, index: int) -> str:
    return f" ({narrator.subject(index).sides})" if narrator.evidence.named else ""


def decomposition(narrator: RegressionNarrator, found: Decomposition, index: int) -> str:
    evidence, number = narrator.evidence, narrator.number(index)
    names = listed(mediator.label for mediator in found.through)
    if reason := found.direct.reasons[index]:
        return f"The gap cannot be split by {names}: {reason}."
    direct, low, high = (values[index] for values in evidence.intervals_of(found.direct).plain)
    interval = f" (interval {number.range(low, high)})" if is_defined(low) else ""
    parts = listed(
        f"{number.full(gaps.estimate[index])} goes with {mediator.label}"
        for mediator, gaps in found.through.items()
        if is_defined(gaps.estimate[index])
    )
    text = (
        parts and f"Of the total gap of {number.full(evidence.estimate[index])}{_between(narrator, index)}, {parts}. "
    )
    text += f"The direct gap, which remains with {names} held equal, is {number.full(direct)}{interval}."
    if found.flexible and found.flexible.shift_se[index] > 0:
        bent, low, high = (values[index] for values in evidence.intervals_of(found.flexible.gaps).plain)
        if is_defined(low):
            text += f" With bends and products allowed, it is {number.full(bent)} (interval {number.range(low, high)})."
    text += " This is accounting, not a finding of cause, and a small direct gap does not lessen the total."
    if found.people < evidence.cases.used:
        people = f"{count(found.people)} {evidence.model.population.unit.many}"
        text += f" The parts use only the {people} with every mediator known, so they need not add up to the total."
    elif evidence.model.is_logistic:
        text += " The mediators’ parts come from a linear model, so they need not add up exactly."
    elif number.scale == "log":
        text += " Percentages compound, so the parts need not add up exactly."
    return text


def about_parts(narrator: RegressionNarrator) -> tuple[str, str, str]:
    """A chart's caption, its panel's title and its note."""
    evidence, model = narrator.evidence, narrator.evidence.model
    sides = f"Over the range of {model.attribute.label}"
    sides = "Members against others, by the linear estimator" if model.is_inferred else sides
    caption = f"The total gap in {narrator.words.outcome.label}, and its parts"
    note = f"Thick lines are {percent(evidence.levels.confidence)} intervals."
    return caption, with_unit(sides, evidence.tolerance.unit), note


def clue(narrator: RegressionNarrator, index: int, mediator: Variable, part: float) -> str:
    evidence, number = narrator.evidence, narrator.number(index)
    whole = f"{number.full(evidence.estimate[index])} in {narrator.words.outcome.label}{_between(narrator, index)}"
    return f"Of the gap of {whole}, {number.full(part)} goes with {mediator.label}."


def sensitivity(model: Model, value: float, strongest: tuple[str, float, float] | None) -> str:
    share = Format("share", 0).bare
    text = (
        f"To bring {'the same gap among the areas’ means' if model.attribute.areas else 'this estimate'} to zero, an "
        f"unmeasured factor would have to explain {share(value)} of the remaining variation in both "
        f"{model.attribute.label} and {model.outcome.label} (the robustness value). A weaker one could still make it "
        "inconclusive."
    )
    if strongest:
        shares = listed(share(round(explained, 4)) for explained in strongest[1:])
        text += f" For scale, the strongest control, {strongest[0]}, explains {shares} of them."
    return text


def about_specifications(narrator: RegressionNarrator, index: int) -> tuple[str, str]:
    """A caption and a note."""
    level = percent(narrator.evidence.levels.confidence)
    note = f"Least squares on the same rows, with approximate {level} intervals. These are not independent votes."
    return str(catalog.Subject("The gap under other sets of controls", narrator.subject(index).sides)), note


def control_set_names(sets: Sequence[Sequence[Variable]]) -> list[str]:
    return [*(listed(control.label for control in held) or "no controls" for held in sets[:-1]), "all, as declared"]


class TableWords(NamedTuple):
    caption: str
    header: Sequence[str]
    note: str


def ratios_of_means(model: Model, reference: str, levels: Levels) -> TableWords:
    mean = f"Mean {model.outcome.label}{', before its logarithm is taken,' if model.unlogged else ''}"
    caption = f"{mean} over that of {reference}, with {percent(levels.confidence)} intervals"
    note = "Nothing is held equal here, and the ratio takes no part in the verdict."
    return TableWords(caption, ["Group", "Ratio of means"], note)


def ratios_of_sums(model: Model) -> TableWords:
    return TableWords(
        f"{capitalized(model.outcome.label)}, averaged in two ways with nothing held equal",
        ["Group", "Mean of ratios", "Ratio of sums", "Gap in the ratio of sums"],
        f"The mean of ratios counts each {model.population.unit.one} once, as the headline does. The ratio of sums "
        "weights each by its denominator. A fixed charge alone makes a gap in either, where one group’s denominators "
        "are smaller. Neither takes part in the verdict.",
    )


def effect_sizes(areas: int, reference: str, levels: Levels) -> TableWords:
    return TableWords(
        f"Effect size across neighborhoods, against the {count(areas)} with {reference}",
        ["Group", "Neighborhoods", "Cohen’s d", f"{percent(levels.confidence)} interval"],
        "The difference between the neighborhoods’ means, in pooled standard deviations of those means. Each "
        "neighborhood counts once and nothing is held equal, so it can differ from the finding, even in sign.",
    )


def left_out(omitted: int) -> TableWords:
    note = "Where these shares differ, the rows that remain may not speak for the rest."
    note += f" The record holds {count(omitted)} more groups." if omitted else ""
    return TableWords("Who is left out of this comparison", ["Group", "In the population", "Left out", "Share"], note)


def regression_caption(evidence: RegressionEvidence) -> str:
    model = evidence.model
    method = "Logistic regression" if model.is_logistic else "Least squares regression"
    return f"{method} of {model.outcome.label} on {model.attribute.label}"


def regression_header(evidence: RegressionEvidence) -> list[str]:
    header = ["Term", "Coefficient", "Standard error", f"{percent(evidence.levels.confidence)} interval"]
    return [*header, "Odds ratio"] if evidence.model.is_logistic else header


def regression_note(
    evidence: RegressionEvidence, found: Coefficients, unlisted: Sequence[tuple[Variable, bool]]
) -> str:
    """`unlisted` are the controls that have no rows in the table, each with whether the record has its terms."""
    return " ".join([*_about_the_fit(evidence, found), *_about_the_terms(evidence, found, unlisted)])


def _about_the_fit(evidence: RegressionEvidence, found: Coefficients) -> Iterator[str]:
    model, design, unit = evidence.model, evidence.design, evidence.model.population.unit
    assert design is not None
    fit = f"{'McFadden’s pseudo-R²' if model.is_logistic else 'R²'} is {cell(found.r_squared, _FIT)}"
    if found.within_r_squared is not None:
        fit += f", or {cell(found.within_r_squared, _FIT)} within the fixed effects"
    weighted = ", weighted" if model.population.weight else ""
    yield f"{counted(design.people, unit.one, unit.many)}{weighted}; {found.estimates.method}. {fit}."
    if evidence.kind in ("hc1", "cr1") and model.errors != evidence.kind and not model.is_logistic:
        is_multiway = len(design.clusters) > 1 and evidence.is_clustered
        why = "rows are clustered in more than one way" if is_multiway else "the fixed effects have too many levels"
        yield f"The errors are {'CR1, not CR2' if evidence.is_clustered else 'HC1, not HC2'}, because {why}."
    if model.is_logistic:
        yield "Coefficients are in log odds, and each odds ratio is against the base level, a no, or one unit less."
    elif model.outcome.is_binary:
        yield "Coefficients are changes in a probability, from 0 to 1."
    if any("widened" in evidence.figure(index).method for index in evidence.reported):
        yield "The finding’s interval is wider than the one here, because few observations carry the gap."


def _about_the_terms(
    evidence: RegressionEvidence, found: Coefficients, unlisted: Sequence[tuple[Variable, bool]]
) -> Iterator[str]:
    model, design = evidence.model, evidence.design
    assert design is not None
    if model.fixed:
        levels = design.absorbed.levels if design.absorbed else map(level_count, design.effects)
        effects = (f"{each.label} ({counted(size, 'level')})" for each, size in zip(model.fixed, levels, strict=True))
        yield f"Fixed effects for {listed(effects, 10)} take the place of the intercept, and are not listed."
    elif any(isinstance(control, Curve) for control in model.controls):
        yield "The intercept is at the lowest value of each curve."
    for control, is_recorded in unlisted:
        if not design.columns[control]:
            yield f"{capitalized(control.label)} is the same on every row, and so has no term."
            continue
        size = counted(len(design.columns[control]), "term")
        yield f"The model also has {size} for {control.label}{', given in the record' if is_recorded else ''}."
    if names := listed((control.label for control in design.dropped_controls), 20):
        yield f"Collinear with the other terms, and so left out in whole or in part: {names}."
    if model.interactions:
        yield f"Other terms change with {model.attribute.label}, so its own coefficient is not the gap."
    if (np.isfinite(found.estimates.estimate) & np.isnan(found.estimates.se)).any():
        yield "No error is given where one row or one cluster determines a coefficient."
    if model.controls:
        yield "The controls’ coefficients are not findings."


def methods(evidence: RegressionEvidence) -> Iterator[Method]:
    yield _LEAST_SQUARES
    if evidence.model.is_logistic:
        yield _LOGISTIC
    if evidence.flexible:
        yield _FLEXIBLE
    if evidence.model.interactions:
        yield _INTERACTIONS
    if evidence.kind:
        yield ERROR_METHODS[evidence.kind]
    if evidence.decomposition:
        yield _MEDIATION
    yield from (_SENSITIVITY, _CHECKS, VERDICT_METHOD, ROBUSTNESS_METHOD)


_LEAST_SQUARES = Method(
    "Least squares",
    "The outcome is regressed on the attribute, the controls and any fixed effects, from centered cross-products. "
    "Collinear controls are dropped and named; a gap that would depend on which is dropped is reported as not "
    "identified. The detectable gap is the standard error times the sum of the adjusted critical value and the "
    "quantile for the declared power. Where a yes-or-no outcome has fewer than five events or non-events in a group, "
    "the interval is widened to at least the width of that for the raw rates.",
)
_LOGISTIC = Method(
    "Logistic regression",
    "The model is fitted by Newton’s method. The gap is the average marginal effect: for a group, the mean change in "
    "predicted probability when every row is moved from the reference to that group. Its standard error is by the "
    "delta method. Odds ratios are given too, but they shift with the controls even without confounding. The "
    "robustness value, mediators’ parts, other sets of controls and how far a cluster moves the gap come from the "
    "linear probability model.",
)
_FLEXIBLE = Method(
    "Shape of the controls",
    "A control can bend, as a cutoff does, and two can act together. So the model is refitted with linear splines in "
    "the numeric controls and with products of two or three controls. Each block of terms enters if a score test "
    "shows that it predicts the outcome or the attribute, up to one term for 20 rows and 400 in all. On large data, "
    "the refit’s difference from the declared model is measured on a seeded sample. A pass or a fail is withheld if "
    "the refit does not give it and differs by more than chance. A declared curve is a linear spline with knots at "
    "quantiles; for two numbers, it adds the products of coarser ones.",
    [sources.BELLONI_2014],
)
_INTERACTIONS = Method(
    "Interactions and powers of the attribute",
    "A control that is computed from the attribute cannot stay the same while the attribute changes. The gap is then "
    "the average marginal effect: the mean change in the prediction when every row is moved from one group to the "
    "other, with such controls worked out again. For a numeric attribute it is the mean of the rows’ slopes. Its "
    "standard error takes the rows’ other values as given. Unless a kind of error is declared, its interval adds the "
    "variance of a mean of the rows’ own gaps, which another sample would change. A verdict always allows for that.",
)
_MEDIATION = Method(
    "Direct and mediated parts",
    "A mediator’s part is its own gap, from the headline’s regression, times its coefficient in the regression that "
    "includes every mediator. On the same rows, the parts and the direct gap add up to the total exactly. A part’s "
    "standard error allows for the noise in both factors.",
    [sources.GELBACH_2016],
)
_SENSITIVITY = Method(
    "Robustness value",
    "Computed from the classical t statistic, on the areas’ means for an area attribute. It describes the estimate, "
    "and takes no part in the verdict or its label.",
    [sources.CINELLI_2020],
)
_CHECKS = Method(
    "Checks for regressions",
    "Where each applies: another kind of standard error; every subset of the controls (beyond six: none, each alone, "
    "and all but each); the outcome winsorized near its 1st and 99th percentiles; a refit without each of the two "
    "clusters that move it furthest; and the wild cluster bootstrap under the null, with Webb’s weights. A refit’s "
    "standard error is classical, or CR1 with clusters, times the ratio of the headline’s error to the same for the "
    "headline. If more than 5% of the population lack a needed value, the verdict is at best qualified. Those "
    "who lack the attribute do not count toward that share where they can be compared with the rest.",
    [sources.ROODMAN_2019],
)
