"""A `criteria` block to its section of the record."""

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

from auditlang.aggregates.subsets import Subset
from auditlang.analyses.base import Conclusion, PublicWording
from auditlang.analyses.criteria import impossibility, topics
from auditlang.analyses.criteria.additions import Addition
from auditlang.analyses.criteria.gathering import Gathered, gather
from auditlang.analyses.criteria.inferred.rates import Inferred
from auditlang.analyses.criteria.responders import pages as responder_pages
from auditlang.analyses.criteria.standards import four_fifths, lending, ll144
from auditlang.analyses.criteria.standards.funnel import Funnel, as_stage, find_funnels, funnel_tables
from auditlang.analyses.criteria.standards.profiles import FAIR_LENDING, FOUR_FIFTHS, NYC_LL144, Profile
from auditlang.analyses.study import Study
from auditlang.diagnostics import error
from auditlang.estimators import trials
from auditlang.estimators.rates.tally import Tally, strata_words
from auditlang.expressions import TRUE
from auditlang.findings.probabilities import ABOUT_TRUE_GROUPS
from auditlang.findings.rates.criteria import tolerance_words
from auditlang.findings.trials import design_topic
from auditlang.language.model import Treatment, Variable
from auditlang.language.variables import Probability
from auditlang.query.asking import Ask, both, together
from auditlang.results.blocks import Paragraph, Section, Topic
from auditlang.text import wording
from auditlang.text.caveats import ABOUT_AREAS, about_a_trial
from auditlang.text.trials import DESIGN_METHOD
from auditlang.text.wording import capitalized

if TYPE_CHECKING:
    from auditlang.analyses.criteria.settings import Criteria


def conclude(settings: "Criteria", study: Study) -> Ask[Conclusion]:
    treatment, settled = settings.treatment, list(map(study.settled, settings.policy))
    covariates = [*settings.by, *(own for policy in settings.policy for own in trials.covariates_of(policy))]
    may_be_funnel = settings.standard is FOUR_FIFTHS and len(settled) > 1
    stages = (
        [find_funnels(Subset.kept(settings.population), settled, settings.by, settings.strata)] if may_be_funnel else []
    )
    (examined, by_policy), (funnels, searched) = yield from both(
        both(
            together([_examine(settings, treatment, covariates)] if treatment else []),
            together(gather(settings, study, policy) for policy in settled),
        ),
        both(together(stages), together(search.run(study) for search in settings.searches)),
    )
    gathered = [found for own in by_policy for found in own]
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
        section.figures += trial.figures(settings.name)
        section.topics.append(design_topic(trial, settings.population.unit))
        section.methods += [DESIGN_METHOD, responder_pages.METHOD]
        section.does_not_show.append(about_a_trial(trial.doubt))
    if settings.standard:
        _add(
            section,
            settings.standard.title,
            _standard(settings, settings.standard, study, gathered),
            settings.standard is NYC_LL144,
        )
    staged, shown = [funnel for own in funnels if not isinstance(own, str) for funnel in own], []
    for found in gathered:
        if isinstance(found.counted, Inferred):
            topic = topics.for_probability(settings, found, found.counted, study.settings)
        else:
            shown.append(as_stage(found.counted, staged))
            assessment = topics.assessment_of(settings, shown[-1], study.settings)
            explained = impossibility.METHOD in section.methods
            topic = topics.for_groups(settings, found, assessment, examined[0] if examined else None, explained)
        title = f"“{found.policy.label}” by " if len(settings.policy) > 1 else "by "
        _add(
            section,
            capitalized(title + "inferred " * isinstance(found.counted, Inferred) + found.attribute.label),
            topic,
        )
    for funnel in funnels:
        _add_funnels(section, study, funnel, shown)
    if settings.standard is FAIR_LENDING:
        _add_searches(section, settings, searched)
    section.does_not_show += _limits(settings)
    used = [found.cases for found in gathered] + [found.cases for found in searched]
    worded = PublicWording(
        phrases=ll144.fixed_phrases(settings, study.outline) if settings.standard is NYC_LL144 else (),
        titles=ll144.HARM_TITLES,
        notes={four_fifths.RATIO: four_fifths.ABOUT_THE_HIGHEST},
    )
    return Conclusion(section, [cases for case_counts in used for cases in case_counts], public_wording=worded)


def _add(section: Section, title: str, topic: Addition, is_posted: bool = False) -> None:
    if topic.blocks:
        section.topics.append(Topic(title, topic.blocks, is_posted))
    # A figure that a table gave first may come again as a finding.
    section.figures += {figure.id: figure for figure in topic.figures}.values()
    section.methods += topic.methods
    section.shows += topic.shows


def _standard(settings: "Criteria", profile: Profile, study: Study, gathered: Sequence[Gathered]) -> Addition:
    text = (
        f"This audit gives {profile.measures}. It follows {profile.source}, in the text of {profile.date}. "
        f"{profile.status} Rules change, so check the current text. Nothing here is a finding of compliance."
    )
    topic = Addition([Paragraph(text)])
    if profile is NYC_LL144:
        topic.blocks += ll144.statements(settings, study.outline, gathered)
        for found in gathered:
            if isinstance(found.counted, Tally):
                assessment = topics.assessment_of(settings, found.counted, study.settings)
                topic.add(ll144.table(assessment, settings, found))
    return topic


def _add_funnels(section: Section, study: Study, funnels: list[Funnel] | str, shown: Sequence[Tally]) -> None:
    if isinstance(funnels, str):
        text = f"The decisions are not read as stages of one funnel, in the order listed, because {funnels}."
        section.topics.append(Topic("Stages", [Paragraph(text)]))
        return
    for funnel in funnels:
        title = f"Stage by stage, by {funnel.whole.groups.attribute.label}"
        _add(section, title, funnel_tables(section.name, funnel, shown, study.settings))


def _add_searches(section: Section, settings: "Criteria", searched: Sequence[Conclusion]) -> None:
    if not searched:
        note = lending.without_search(any(own.facets for own in settings.by))
        section.topics.append(Topic("The search for a fairer alternative", [note]))
    for search, found in zip(settings.searches, (own.section for own in searched), strict=True):
        section.framing += found.framing
        section.does_not_show += found.does_not_show
        # The first topic is the search. The others describe the frontier, for which there is a block of its own.
        topic = Addition([*found.topics[0].blocks], found.figures, found.methods, found.shows)
        _add(section, f"The search for a fairer alternative, by {search.splits[0][1].label}", topic)


def _examine(settings: "Criteria", treatment: Treatment, covariates: list[Variable]) -> Ask[trials.Trial]:
    usable = settings.outcome.value.is_known() if settings.outcome else TRUE
    trial, with_losses = yield from both(
        trials.examine(treatment, settings.population, covariates),
        trials.examine_losses(treatment, settings.population, usable),
    )
    return with_losses(trial)


def _framing(settings: "Criteria", policies: str) -> str:
    effects = "The spec declares " + wording.listed(
        f"“{policy.label}” a {'harm' if policy.is_harm else 'benefit'}" for policy in settings.policy
    )
    attributes = wording.listed(f"by {attribute.label}" for attribute in settings.attributes)
    text = (
        f"The audit counts how often {settings.population.unit.many} receive the decision {policies}, {attributes}. "
        f"{effects}."
    )
    if settings.outcome:
        truth = f"whether {settings.treatment.arms.label} would bring about " if settings.treatment else ""
        text += f" Errors and predictive values are measured against {truth}the outcome “{settings.outcome.label}”."
    for policy in (own for own in settings.policy if own.is_score_alone and settings.standard):
        text += f" For “{policy.label}”, which is a score, that means scoring strictly above the median."
    if settings.strata:
        text += f" Verdicts on rates hold {strata_words(settings.strata)} equal, and crude figures stand beside them."
    else:
        text += " Nothing else is held equal."
    for criterion, tolerances in settings.declared.items():
        text += f" {capitalized(criterion.name)} ({criterion.meaning}) tolerates {tolerance_words(tolerances)}."
    if settings.calibration:
        text += f" Calibration, which holds only the score equal, tolerates {tolerance_words([settings.calibration])}."
    return text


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
    if settings.strata:
        yield (
            f"Whether {strata_words(settings.strata)} is a fair thing to hold equal. Any gap that arises in who ends "
            "up where is left out of the adjusted figures."
        )
    if any(isinstance(attribute, Probability) for attribute in settings.by):
        yield ABOUT_TRUE_GROUPS
    if settings.standard:
        yield f"Compliance with any rule. {settings.standard.status}"
