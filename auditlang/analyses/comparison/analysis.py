"""A `comparison` block to its section of the record."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from auditlang.analyses.base import Conclusion
from auditlang.analyses.comparison import pages
from auditlang.analyses.comparison.effect_size import across_areas
from auditlang.analyses.comparison.left_out import who_is_left_out
from auditlang.analyses.comparison.ratio_of_means import has_ratio_of_means, ratios_of_means
from auditlang.analyses.comparison.ratio_of_sums import both_averages
from auditlang.analyses.comparison.sides import find_sides
from auditlang.estimators.regression.estimation import Estimation, estimate
from auditlang.estimators.regression.model import Model
from auditlang.expressions import row_columns
from auditlang.findings.clues import Clue, Stage, Weight
from auditlang.findings.probabilities import ABOUT_TRUE_GROUPS
from auditlang.findings.regression import methods
from auditlang.findings.regression.findings import Reported
from auditlang.language.declarations import AuditSettings
from auditlang.language.model import Attribute, Question
from auditlang.query.asking import Ask, both, together
from auditlang.results.blocks import Grid, Method, Paragraph, Section, Topic
from auditlang.results.figures import Figure, Verdict, overall
from auditlang.text import wording
from auditlang.text.caveats import ABOUT_AREAS
from auditlang.text.methods import ROBUSTNESS_METHOD, VERDICT_METHOD
from auditlang.text.wording import capitalized


def conclude(
    question: Question, models: Sequence[Model], protected: Sequence[Attribute], audit: AuditSettings
) -> Ask[Conclusion]:
    estimations, losses = yield from both(
        together(estimate(model, audit) for model in models),
        together(who_is_left_out(model, protected) for model in models),
    )
    outcomes = wording.listed(dict.fromkeys(f"“{model.outcome.label}”" for model in models), 4)
    section = Section(question.name, f"Gaps in {outcomes}")
    clues: list[Clue] = []
    for estimation, (shares_lost, loss_tables) in zip(estimations, losses, strict=True):
        reported, model = Reported(estimation, audit.seed), estimation.model
        question.require_unit_tolerance(model.outcome, estimation.profile.usual_range)
        views = list(_views(reported))
        section.figures += [*reported.figures(), *shares_lost, *(figure for figures, _ in views for figure in figures)]
        blocks = [*pages.blocks(reported), *(table for _, table in views), *loss_tables]
        section.framing.append(Paragraph(_framing(model)))
        section.topics.append(Topic(f"{capitalized(model.outcome.label)} by {model.attribute.label}", blocks))
        section.methods += _methods(estimation)
        section.shows += _claims(estimation)
        clues += _clues(reported)
        section.does_not_show += _limits(model)
    return Conclusion(section, [estimation.cases for estimation in estimations], clues)


def _views(reported: Reported) -> Iterator[tuple[Sequence[Figure], Grid]]:
    """Other ways to measure the gap. They ask other questions, so they take no part in the verdict."""
    estimation, design = reported.estimation, reported.estimation.design
    if design is None or design.is_constant or design.model.is_inferred:
        return
    if has_ratio_of_means(estimation, design):
        yield ratios_of_means(estimation, design)
    if not (design.model.fraction or design.model.attribute.areas):
        return
    sides = find_sides(estimation, design)
    if sides and design.model.fraction:
        yield both_averages(design, sides, estimation.levels)
    if sides and design.model.attribute.areas:
        yield across_areas(design, sides, estimation.levels)


def _framing(model: Model) -> str:
    outcome, attribute = model.outcome, model.attribute
    unit = f", in {outcome.unit}," if outcome.unit and not outcome.is_binary else ""
    whose = "the neighborhood’s " if attribute.areas else ""
    text = f"The audit compares “{outcome.label}”{unit} per {model.population.unit.one}, by {whose}{attribute.label}, "
    text += f"{model.held_equal or 'holding nothing else equal'}."
    if attribute.mediators:
        text += (
            f" It does not hold {wording.listed(mediator.label for mediator in attribute.mediators)} equal, because "
            "the gap may arise that way."
        )
    if model.tolerance:
        limit = wording.Format("points" if outcome.is_binary else "number", 0, outcome.unit).declared(model.tolerance)
        return f"{text} Gaps of up to {limit} are tolerated."
    return f"{text} No tolerance is declared, so the question is whether any gap exists: it can fail, but never pass."


def _claims(estimation: Estimation) -> Iterator[str]:
    model, verdict = estimation.model, overall(estimation.verdicts)
    subject = f"between “{model.outcome.label}” and {model.attribute.label}" + (
        f", {model.held_equal}," if model.held_equal else ""
    )
    if verdict is Verdict.FAIL:
        yield (
            f"An association {subject} that is "
            f"{'beyond the declared tolerance' if model.tolerance else 'more than chance explains'}."
        )
    if verdict is Verdict.PASS:
        yield f"That any association {subject} is within the declared tolerance."


def _clues(reported: Reported) -> Iterator[Clue]:
    """The mediators with which part of a failing gap is shown to go."""
    estimation, index = reported.estimation, reported.focus
    if estimation.mediation is None or index is None or reported.verdicts[index] is not Verdict.FAIL:
        return
    model, number, whole = estimation.model, reported.number(index), reported.total.estimate[index]
    levels = replace(estimation.levels, comparisons=estimation.levels.comparisons * len(estimation.mediation.through))
    between = f" ({reported.pairs.subject(index, estimation.groups)})" if estimation.groups else ""
    for mediator, gaps in estimation.mediation.through.items():
        part = gaps.intervals(levels)
        if part.adjusted_low[index] * whole > 0 and part.adjusted_high[index] * whole > 0:
            text = (
                f"Of the gap of {number.full(whole)} in “{model.outcome.label}”{between}, "
                f"{number.full(gaps.estimate[index])} goes with {mediator.label}."
            )
            columns = frozenset(row_columns(*mediator.values))
            yield Clue(model.attribute.name, Stage.DATA, Weight.SUGGESTED, text, carrying=columns)


def _limits(model: Model) -> Iterator[str]:
    yield (
        "What causes a gap. The design is observational, and differences that the model does not hold equal may lie "
        "behind it."
    )
    if model.held_equal:
        yield (
            "Any disparity that works through the controls. Holding them equal removes it, whether or not it is "
            "justified."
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


def _methods(estimation: Estimation) -> Iterator[Method]:
    yield methods.LEAST_SQUARES
    if estimation.model.is_logistic:
        yield methods.LOGISTIC
    if estimation.model.interactions:
        yield methods.INTERACTIONS
    if estimation.kind:
        yield methods.ERRORS[estimation.kind]
    if estimation.mediation:
        yield methods.MEDIATION
    yield from (methods.SENSITIVITY, methods.CHECKS, VERDICT_METHOD, ROBUSTNESS_METHOD)
