"""A counterfactual to its section of the record."""

from collections.abc import Iterator
from dataclasses import replace

from auditlang.analyses.base import Conclusion
from auditlang.analyses.counterfactual.gaps import Gaps, gaps_around
from auditlang.analyses.counterfactual.means import Means, mean_changes
from auditlang.analyses.counterfactual.settings import Counterfactual
from auditlang.expressions import Expr, apply, choose
from auditlang.findings.answers import MOST_CHART_ROWS, chart_key
from auditlang.findings.regression import methods
from auditlang.language.declarations import AuditSettings
from auditlang.language.model import Outcome
from auditlang.query.asking import Ask, both, together
from auditlang.results.blocks import Block, Card, DotChart, Method, Paragraph, Section, Topic
from auditlang.results.figures import Verdict, overall
from auditlang.text import wording
from auditlang.text.caveats import ABOUT_AREAS
from auditlang.text.methods import ROBUSTNESS_METHOD, VERDICT_METHOD

_ROUNDING = 1e-13
METHOD = Method(
    "Counterfactual",
    "The outcome’s formula is worked out twice for each row, once as it stands and once with one input changed, and "
    "the differences are averaged. Their standard error allows for any clusters, with residuals inflated as in CR2. "
    "Means and quantiles of the population, in the formula or in the new value, keep their actual values and are "
    "treated as known. The gaps are least squares fits of the two values and of their difference, on the same rows. "
    "The checks are winsorizing the differences, and leaving out the two clusters that move a figure furthest.",
)


def conclude(settings: Counterfactual, audit: AuditSettings) -> Ask[Conclusion]:
    found = yield from together(
        _examine(settings, outcome, changed, audit)
        for outcome, changed in zip(settings.outcome, settings.changed, strict=True)
    )
    section = Section(settings.name, f"If {settings.change.label} were different")
    conclusion = Conclusion(section)
    for outcome, (means, gaps) in zip(settings.outcome, found, strict=True):
        section.figures += [finding for own in means for finding in own.changes.findings]
        section.figures += [figure for own in gaps for figure in own.figures()]
        conclusion.cases += [own.cases for own in means]
        section.framing.append(
            Paragraph(
                f"The audit works out “{outcome.label}” again for each {settings.population.unit.one}, with "
                f"{settings.change.label} set to {settings.to} and every other input as it was."
            )
        )
        title = f"{wording.capitalized(outcome.label)} with {settings.change.label} changed"
        section.topics.append(Topic(title, list(_blocks(settings, outcome, means, gaps))))
        if means[0].changes.results[0] is not Verdict.NOT_ESTIMABLE:
            section.shows.append(
                f"What the declared formula for “{outcome.label}” gives when only {settings.change.label} changes."
            )
        section.methods += [methods.ERRORS[kind] for own in gaps if (kind := own.moved.estimation.kind)]
    section.does_not_show += [
        "What would happen if the input were really changed. The formula is taken from the spec and is not checked "
        "against the system, and no other input, and nobody’s behavior, is allowed to respond.",
        *([ABOUT_AREAS] if any(attribute.areas for attribute in settings.by) else []),
    ]
    section.methods += [
        METHOD,
        *([VERDICT_METHOD] * (settings.tolerance is not None)),
        ROBUSTNESS_METHOD,
    ]
    return conclusion


def _examine(
    settings: Counterfactual, outcome: Outcome, changed: Expr, audit: AuditSettings
) -> Ask[tuple[list[Means], list[Gaps]]]:
    old, new = outcome.value.as_number(), changed.as_number()
    value = choose([(apply("abs", new - old) <= apply("abs", old) * _ROUNDING, 0)], new - old)
    difference = replace(outcome, label=f"change in {outcome.label}", value=value, better=None)
    means, gaps = yield from both(
        together(mean_changes(settings, outcome, difference, by, audit) for by in (None, *settings.by)),
        together(gaps_around(settings, outcome, changed, difference, by, audit) for by in settings.by),
    )
    for own in gaps:
        settings.require_unit_tolerance(outcome, own.actual.estimation.profile.usual_range)
    return means, gaps


def _blocks(settings: Counterfactual, outcome: Outcome, means: list[Means], gaps: list[Gaps]) -> Iterator[Block]:
    whole, *parts = means
    yield Paragraph(whole.cases.sentence(settings.population.unit))
    judged = [(own.changes, index) for own in means for index in range(len(own.changes.changes))]
    verdict = overall(changes.results[index] for changes, index in judged)
    # Against a tolerance, changes that cancel out overall must not pass.
    changes, lead = next(
        (own, index) for own, index in judged if settings.tolerance is None or own.results[index] is verdict
    )
    summary = " ".join(filter(None, [changes.findings[lead].statement, *(own.summary() for own in gaps[:1])]))
    question = f"What would the formula for “{outcome.label}” give if {settings.change.label} were {settings.to}?"
    if whole.undefined:
        unit = settings.population.unit
        lost = wording.counted(whole.undefined, unit.one, unit.many)
        summary += f" That leaves out {lost} for which the formula would have no value."
    answer = changes.answer("Counterfactual", question, summary, [lead], changes.headline(lead))
    unchecked = wording.listed(own.cases.attribute.label for own in parts if not own.groups)
    if unchecked and answer.verdict not in (None, Verdict.FAIL):
        answer = replace(answer, verdict=Verdict.NOT_ESTIMABLE, summary=f"No row’s {unchecked} is known. {summary}")
    yield answer
    yield from map(Card, dict.fromkeys([changes.changes[lead].id, whole.changes.changes[0].id]))
    for own in parts:
        if own.groups:
            shown = sorted(own.changes.by_interest()[:MOST_CHART_ROWS])
            yield DotChart(
                f"Change in {outcome.label} by {own.groups.attribute.label}",
                [own.groups[index].name for index in shown],
                [own.changes.panel("New value less actual", shown)],
                chart_key(own.changes.levels.confidence, own.changes.band.can_pass),
            )
    for around in gaps:
        yield from around.blocks()
