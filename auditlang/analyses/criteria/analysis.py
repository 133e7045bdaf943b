"""A `criteria` block to its section of the record."""

from collections.abc import Iterator
from itertools import product
from typing import TYPE_CHECKING

from auditlang import wording
from auditlang.analyses import judging
from auditlang.analyses.base import Conclusion
from auditlang.analyses.criteria import impossibility, methods, pages
from auditlang.analyses.criteria.assessment import Assessment
from auditlang.analyses.criteria.measures import tolerance_words
from auditlang.analyses.criteria.tally import take_tally
from auditlang.analyses.frames import Frame, clusters_for
from auditlang.analyses.limits import ABOUT_AREAS
from auditlang.analyses.usage import Usage, find_usage
from auditlang.language.declarations import AuditSettings
from auditlang.language.model import Attribute, Policy
from auditlang.query.asking import Ask, both, together
from auditlang.results import Method, Paragraph, Section, Topic, Verdict
from auditlang.wording import capitalized

if TYPE_CHECKING:
    from auditlang.analyses.criteria.settings import Criteria


def conclude(settings: "Criteria", audit: AuditSettings) -> Ask[Conclusion]:
    subjects = list(product(settings.policy, settings.by))
    tallies, usages = yield from both(
        together(
            take_tally(settings.population, policy, settings.outcome, attribute) for policy, attribute in subjects
        ),
        together(_usage(settings, policy, attribute) for policy, attribute in subjects),
    )
    policies = wording.listed((f"“{policy.label}”" for policy in settings.policy), 4)
    section = Section(settings.name, f"The decision{'s' * (len(settings.policy) > 1)} {policies}")
    section.framing.append(Paragraph(_framing(settings, policies)))
    for tally in tallies:
        assessment = Assessment(f"{settings.name}/{tally.policy.name}", tally, settings.declared, audit)
        conflict, forced = impossibility.conflict(assessment, explained=impossibility.METHOD in section.methods)
        title = f"“{tally.policy.label}” by " if len(settings.policy) > 1 else "by "
        section.topics.append(
            Topic(capitalized(title + tally.groups.attribute.label), [*pages.blocks(assessment), *conflict])
        )
        section.figures += [*assessment.figures(), *forced]
        section.methods += [*_methods(assessment), *([impossibility.METHOD] if conflict else [])]
        section.shows += _claims(assessment)
    section.does_not_show += _limits(settings)
    return Conclusion(section, [usage for found in usages for usage in found])


def _usage(settings: "Criteria", policy: Policy, attribute: Attribute) -> Ask[list[Usage]]:
    kept, prefix = Frame.kept(settings.population), f"{settings.name}/{policy.name}"
    needs = kept.sampling_needs(clusters_for(attribute, settings.population.clusters))
    needs.append(("no decision", policy.decision.is_known()))
    asks = [find_usage(f"{prefix}/rows/{attribute.name}", f"“{policy.label}”", attribute, kept, needs)]
    if settings.outcome:
        needs = [*needs, ("no outcome", settings.outcome.value.is_known())]
        title = f"“{policy.label}” against the outcome"
        asks.append(find_usage(f"{prefix}/rows_with_outcome/{attribute.name}", title, attribute, kept, needs))
    usages = yield from together(asks)
    return usages if usages[0].used != usages[-1].used else usages[:1]


def _framing(settings: "Criteria", policies: str) -> str:
    effects = "The spec declares " + wording.listed(
        f"“{policy.label}” a {'harm' if policy.is_harm else 'benefit'}" for policy in settings.policy
    )
    attributes = wording.listed(f"by {attribute.label}" for attribute in settings.by)
    text = (
        f"The audit counts how often {settings.population.unit.many} receive the decision {policies}, {attributes}. "
        f"{effects}."
    )
    if settings.outcome:
        text += f" Errors and predictive values are measured against the outcome “{settings.outcome.label}”."
    text += " Nothing else is held equal."
    for criterion, tolerances in settings.declared.items():
        text += f" {capitalized(criterion.name)} ({criterion.meaning}) tolerates {tolerance_words(tolerances)}."
    return text


def _claims(assessment: Assessment) -> Iterator[str]:
    subject = assessment.tally.say("by {attribute} in the decision “{decision}”")
    for verdict, claim in (
        (Verdict.FAIL, "A disparity {}, beyond"),
        (Verdict.PASS, "That any differences {} are within"),
    ):
        if names := [ruling.criterion.name for ruling in assessment.rulings if ruling.verdict is verdict]:
            yield f"{claim.format(subject)} the declared tolerance for {wording.listed(names)}."


def _limits(settings: "Criteria") -> Iterator[str]:
    yield (
        "Why any rates differ. The groups may differ in ways that these counts do not hold equal, so no cause is shown."
    )
    if settings.outcome:
        yield (
            f"Whether the outcome “{settings.outcome.label}” is recorded alike for all groups, or is itself changed by "
            "the decision. Error rates and predictive values inherit any such bias."
        )
    if any(attribute.areas for attribute in settings.by):
        yield ABOUT_AREAS


def _methods(assessment: Assessment) -> Iterator[Method]:
    tally = assessment.tally
    yield methods.RATES
    if tally.population.weight:
        yield methods.WEIGHTS
    if tally.clusters:
        yield methods.CLUSTERS
    if assessment.declared:
        yield from (methods.POWER_AND_CHECKS, judging.VERDICT_METHOD, judging.ROBUSTNESS_METHOD)
