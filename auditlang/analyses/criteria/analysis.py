"""A `criteria` block to its section of the record."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import product
from typing import TYPE_CHECKING

from auditlang import wording
from auditlang.analyses import judging, trials
from auditlang.analyses.base import Conclusion
from auditlang.analyses.criteria import impossibility, methods, pages, responder_pages
from auditlang.analyses.criteria.assessment import Assessment, Ruling
from auditlang.analyses.criteria.measures import tolerance_words
from auditlang.analyses.criteria.responders import Responders
from auditlang.analyses.criteria.tally import Tally, take_tally, tally_needs
from auditlang.analyses.frames import Frame, clusters_for
from auditlang.analyses.limits import ABOUT_AREAS, about_a_trial
from auditlang.analyses.samples import Drawn, Numbers, draw
from auditlang.analyses.study import Study
from auditlang.analyses.usage import Usage, find_usage
from auditlang.diagnostics import error
from auditlang.expressions import TRUE, all_of
from auditlang.language.declarations import AuditSettings
from auditlang.language.model import Attribute, Policy, Treatment, Variable
from auditlang.query.asking import Ask, both, together
from auditlang.results import Method, Paragraph, Section, Topic, Verdict
from auditlang.wording import capitalized

if TYPE_CHECKING:
    from auditlang.analyses.criteria.settings import Criteria

_ABOUT_OBSERVED = (
    "These rates take the truth to be the outcome as it was observed in the treated arm. That includes those who would "
    "have had it anyway, so they do not show whom the treatment moves, and no verdict rests on them."
)


def conclude(settings: "Criteria", study: Study) -> Ask[Conclusion]:
    kept, treatment = Frame.kept(settings.population), settings.treatment
    subjects = list(product(map(study.settled, settings.policy), settings.by))
    covariates = [*settings.by, *(own for policy in settings.policy for own in trials.covariates_of(policy))]
    examined, gathered = yield from both(
        together([_examine(settings, treatment, covariates)] if treatment else []),
        together(_gather(settings, study, kept, policy, attribute) for policy, attribute in subjects),
    )
    policies = wording.listed((f"“{policy.label}”" for policy in settings.policy), 4)
    section = Section(
        settings.name,
        f"The decision{'s' * (len(settings.policy) > 1)} {policies}{', among responders' * bool(treatment)}",
    )
    section.framing.append(Paragraph(_framing(settings, policies)))
    for trial in examined:
        if len(trial.arms) > 2:
            cause = (
                f"responding is defined for one treatment against a control, and `{trial.arms.attribute.name}` has "
                f"{len(trial.arms)} arms"
            )
            raise error(cause, "use a population that keeps the control and one arm", settings.span_of("treatment"))
        section.figures += trial.figures(f"{settings.name}/design")
        section.topics.append(Topic("The design", trial.blocks(settings.population.unit.many)))
        section.methods += [trials.METHOD, responder_pages.METHOD]
        section.does_not_show.append(about_a_trial(trial.doubt))
    for found in gathered:
        _add_topic(section, settings, study.settings, found, examined[0] if examined else None)
    section.does_not_show += _limits(settings)
    return Conclusion(section, [usage for found in gathered for usage in found.usage])


def _examine(settings: "Criteria", treatment: Treatment, covariates: list[Variable]) -> Ask[trials.Trial]:
    usable = settings.outcome.value.is_known() if settings.outcome else TRUE
    trial, with_losses = yield from both(
        trials.examine(treatment, settings.population, covariates),
        trials.examine_losses(treatment, settings.population, usable),
    )
    return with_losses(trial)


@dataclass(frozen=True)
class _Gathered:
    tally: Tally
    usage: list[Usage]
    arms: Drawn | None = None  # with a treatment: the outcome by arm
    observed: Tally | None = None  # and as it was observed among the treated


def _gather(settings: "Criteria", study: Study, kept: Frame, policy: Policy, attribute: Attribute) -> Ask[_Gathered]:
    outcome, treatment, prefix = settings.outcome, settings.treatment, f"{settings.name}/{policy.name}"
    unseen = study.unseen_by([policy], kept) if outcome else kept
    counted, needs = kept if treatment else unseen, tally_needs(kept, policy, attribute)
    usage = [find_usage(f"{prefix}/rows/{attribute.name}", f"“{policy.label}”", attribute, kept, needs, counted)]
    if outcome:
        needs = [
            *needs,
            ("no outcome", outcome.value.is_known()),
            *([(f"no {treatment.arms.label}", treatment.arms.known)] if treatment else []),
        ]
        title = f"“{policy.label}” against the outcome"
        usage.append(find_usage(f"{prefix}/rows_with_outcome/{attribute.name}", title, attribute, kept, needs, unseen))
    asks = both(take_tally(counted, policy, None if treatment else outcome, attribute), together(usage))
    if treatment is None or outcome is None:
        tally, usages = yield from asks
        return _Gathered(tally, usages if usages[0].used != usages[-1].used else usages[:1])
    numbers, keys = (
        Numbers((outcome.value.as_number(),), is_binary=True),
        (*attribute.keys, policy.decision, *treatment.arms.keys),
    )
    rows, clusters = unseen.within(attribute.known).having(needs), clusters_for(attribute, settings.population.clusters)
    (tally, usages), (drawn, arms) = yield from both(
        asks, both(draw(rows, numbers, keys, clusters), trials.find_arms(treatment, settings.population))
    )
    is_treated = ~all_of(key.equals(value) for key, value in zip(treatment.arms.keys, arms[0].key, strict=True))
    observed = yield from take_tally(unseen.within(is_treated), policy, outcome, attribute)
    return _Gathered(tally, usages, drawn, observed)


def _add_topic(
    section: Section, settings: "Criteria", audit: AuditSettings, found: _Gathered, trial: trials.Trial | None
) -> None:
    tally, explained = found.tally, impossibility.METHOD in section.methods
    among_responders = {
        criterion: limits for criterion, limits in settings.declared.items() if trial and criterion.needs_outcome
    }
    plain = {criterion: limits for criterion, limits in settings.declared.items() if criterion not in among_responders}
    assessment = Assessment(f"{settings.name}/{tally.policy.name}", tally, plain, audit)
    blocks, rulings = list(pages.blocks(assessment)), list(assessment.rulings)
    section.figures += assessment.figures()
    conflict, forced = impossibility.observed_conflict(assessment, explained)
    if trial and settings.outcome and found.observed:
        if found.arms is None:
            raise error(
                f"no row has all that the responders of `{tally.policy.name}` need",
                "check the outcome and the attribute for blanks",
                settings.outcome.span,
            )
        responders = Responders(found.arms, trial, tally.groups, tally.policy.decision, (1 - audit.confidence) / 2)
        responding = responder_pages.ResponderAssessment(assessment, responders, settings.outcome, among_responders)
        observed = Assessment(f"{assessment.prefix}/observed", found.observed, {}, audit)
        blocks += [
            *responding.blocks(),
            Paragraph(_ABOUT_OBSERVED, "By the outcome as observed, not by response"),
            pages.table(observed),
        ]
        section.figures += [*responding.figures(), *observed.figures()]
        rulings += responding.rulings
        conflict, forced = responding.conflict(explained)
    title = f"“{tally.policy.label}” by " if len(settings.policy) > 1 else "by "
    section.topics.append(Topic(capitalized(title + tally.groups.attribute.label), [*blocks, *conflict]))
    section.figures += forced
    section.methods += [*_methods(assessment, bool(settings.declared)), *([impossibility.METHOD] if conflict else [])]
    section.shows += _claims(tally, rulings)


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
        truth = f"whether {settings.treatment.arms.label} would bring about " if settings.treatment else ""
        text += f" Errors and predictive values are measured against {truth}the outcome “{settings.outcome.label}”."
    text += " Nothing else is held equal."
    for criterion, tolerances in settings.declared.items():
        text += f" {capitalized(criterion.name)} ({criterion.meaning}) tolerates {tolerance_words(tolerances)}."
    return text


def _claims(tally: Tally, rulings: Sequence[Ruling]) -> Iterator[str]:
    subject = tally.say("by {attribute} in the decision “{decision}”")
    for verdict, claim in (
        (Verdict.FAIL, "A disparity {}, beyond"),
        (Verdict.PASS, "That any differences {} are within"),
    ):
        if names := [ruling.criterion.name for ruling in rulings if ruling.verdict is verdict]:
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


def _methods(assessment: Assessment, is_judged: bool) -> Iterator[Method]:
    tally = assessment.tally
    yield methods.RATES
    if tally.population.weight:
        yield methods.WEIGHTS
    if tally.clusters:
        yield methods.CLUSTERS
    if is_judged:
        yield from (methods.POWER_AND_CHECKS, judging.VERDICT_METHOD, judging.ROBUSTNESS_METHOD)
