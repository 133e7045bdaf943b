"""A `criteria` block to its section of the record."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from itertools import chain

from auditlang.aggregates.subsets import Subset
from auditlang.analyses.base import Columns, Conclusion, PublicWording
from auditlang.analyses.criteria import sentences, topics
from auditlang.analyses.criteria.additions import Addition
from auditlang.analyses.criteria.gathering import Gathered, gather
from auditlang.analyses.criteria.inferred.rates import Inferred
from auditlang.analyses.criteria.pools import expected_counts
from auditlang.analyses.criteria.profiles import FOUR_FIFTHS, LENDING, NYC_LL144, Profile
from auditlang.analyses.criteria.responders import sentences as responder_sentences
from auditlang.analyses.criteria.settings import Criteria
from auditlang.analyses.criteria.standards import four_fifths, ll144
from auditlang.analyses.criteria.standards import sentences as standard_sentences
from auditlang.analyses.criteria.standards.funnel import Funnel, as_stage, cases_of_stage, find_funnels, funnel_tables
from auditlang.analyses.criteria.subgroups import pages as subgroup_pages
from auditlang.analyses.criteria.subgroups import sentences as subgroup_sentences
from auditlang.analyses.criteria.subgroups.search import search_subgroups
from auditlang.analyses.study import Study
from auditlang.diagnostics import error
from auditlang.estimators import trials
from auditlang.estimators.rates.measures import SELECTION
from auditlang.estimators.rates.tally import Tally
from auditlang.expressions import TRUE
from auditlang.findings.trials import design_topic
from auditlang.language.model import Policy, Treatment
from auditlang.query.asking import Ask, both, together
from auditlang.results.blocks import Paragraph, Section, Topic
from auditlang.text.caveats import about_a_trial
from auditlang.text.trials import DESIGN_METHOD
from auditlang.text.wording import capitalized


def conclude(settings: Criteria, study: Study) -> Ask[Conclusion]:
    worded_policies = [sentences.worded_under(study.settled(one), settings.standard) for one in settings.policy]
    treatment, settled = settings.treatment, _told_apart(worded_policies)
    kept, may_be_funnel = Subset.kept(settings.population), settings.standard is FOUR_FIFTHS and len(settled) > 1
    asks = both(
        both(
            together([_examine(settings, treatment)] if treatment else []),
            together(gather(settings, study, policy) for policy in settled),
        ),
        both(
            together([find_funnels(kept, settled, settings.by, settings.strata)] if may_be_funnel else []),
            together(search.run(study) for search in settings.searches),
        ),
    )
    ((examined, by_policy), (funnels, searched)), subgroups = yield from both(
        asks, together(search_subgroups(settings, study, policy) for policy in settled if settings.search)
    )
    bars = {search.policy.name: search.bars for search in subgroups}
    gathered, section = list(chain(*by_policy)), Section(settings.name, sentences.title(settings))
    section.framing.append(Paragraph(sentences.framing(settings)))
    for trial in examined:
        if len(trial.arms) > 2:
            cause = (
                f"responding is defined for one treatment against a control, and `{trial.arms.attribute.name}` has "
                f"{len(trial.arms)} arms"
            )
            raise error(cause, "use a population that keeps the control and one arm", settings.span_of("treatment"))
        section.figures += trial.figures(settings.name)
        section.topics.append(design_topic(trial, settings.population.unit))
        section.methods += [DESIGN_METHOD, responder_sentences.METHOD]
        section.does_not_show.append(about_a_trial(trial.doubt))
    if standard := settings.standard:
        _add(section, standard.title, _standard(settings, standard, study, gathered), is_posted=standard is NYC_LL144)
    staged, shown = [funnel for found in funnels if not isinstance(found, str) for funnel in found], []
    whole = Addition()
    beside: dict[str, Columns] = {}
    for found in gathered:
        if isinstance(found.counted, Inferred):
            topic = topics.for_probability(settings, found, found.counted, study.settings)
        else:
            shown.append(as_stage(found.counted, staged))
            if shown[-1] is not found.counted:
                found.cases[:] = [cases_of_stage(cases, found.counted, shown[-1]) for cases in found.cases]
            assessment = topics.assessment_of(settings, shown[-1], study, bars.get(found.policy.name))
            explained = sentences.CONFLICT_METHOD in section.methods
            topic = topics.for_groups(settings, found, assessment, examined[0] if examined else None, explained)
            if settings.each and settings.standard is not NYC_LL144 and settings.decides(found.policy):
                beside |= expected_counts(assessment, topic)
        _add(section, sentences.topic_title(settings, found.policy, found.attribute), topic)
        whole.add(topic)
    for search in subgroups:
        _add(section, subgroup_sentences.title(settings, search.policy), subgroup_pages.topic(search))
        section.does_not_show.append(subgroup_sentences.LIMIT)
    for funnel in funnels:
        _add_funnels(section, study, funnel, shown)
    if settings.standard in LENDING:
        _add_searches(section, settings, searched)
    section.does_not_show += sentences.limits(settings)
    used = [found.cases for found in gathered] + [found.cases for found in searched]
    worded = PublicWording(
        required=standard_sentences.LL144_REQUIRES,
        phrases=standard_sentences.fixed_phrases(settings, study.outline) if settings.standard is NYC_LL144 else (),
        titles=_public_titles(settings),
        notes={four_fifths.RATIO: standard_sentences.ABOUT_THE_HIGHEST},
        statements=whole.statements,
        leading=set(whole.on_the_wronged),
    )
    return Conclusion(
        section, [cases for case_counts in used for cases in case_counts], public_wording=worded, beside=beside
    )


def _public_titles(settings: Criteria) -> dict[str, str]:
    name, *others = {sentences.worded_under(policy, settings.standard).rate_name for policy in settings.policy}
    titles = {} if settings.standard in LENDING else standard_sentences.HARM_TITLES
    return titles if others or name == SELECTION.title else titles | {SELECTION.name: capitalized(name)}


def _told_apart(policies: Sequence[Policy]) -> list[Policy]:
    """Two rules that both say "were approved" would otherwise ask the same question."""
    uses = Counter(policy.says for policy in policies)
    return [replace(one, declared_says=one.says.under(one.label)) if uses[one.says] > 1 else one for one in policies]


def _add(section: Section, title: str, topic: Addition, is_posted: bool = False) -> None:
    if topic.blocks:
        section.topics.append(Topic(title, topic.blocks, is_posted))
    # A figure that a table gave first may come again as a finding.
    section.figures += {figure.id: figure for figure in topic.figures}.values()
    section.methods += topic.methods
    section.shows += topic.shows


def _standard(settings: Criteria, profile: Profile, study: Study, gathered: Sequence[Gathered]) -> Addition:
    topic = Addition([Paragraph(sentences.about_standard(profile))])
    if profile is NYC_LL144:
        tallied = [(found.counted, found) for found in gathered if isinstance(found.counted, Tally)]
        labels = ll144.unsettled_labels(settings.by, ((tally.groups, found.left_out) for tally, found in tallied))
        topic.blocks += standard_sentences.statements(settings, study.outline, labels)
        for tally, found in tallied:
            topic.add(ll144.table(topics.assessment_of(settings, tally, study), found.median, found.left_out))
    return topic


def _add_funnels(section: Section, study: Study, funnels: list[Funnel] | str, shown: Sequence[Tally]) -> None:
    if isinstance(funnels, str):
        section.topics.append(Topic("Stages", [Paragraph(sentences.no_funnel(funnels))], is_in_appendix=True))
        return
    for funnel in funnels:
        title = f"Stage by stage, by {funnel.whole.groups.attribute.label}"
        _add(section, title, funnel_tables(section.name, funnel, shown, study))


def _add_searches(section: Section, settings: Criteria, searched: Sequence[Conclusion]) -> None:
    for search, found in zip(settings.searches, (conclusion.section for conclusion in searched), strict=True):
        section.framing += found.framing
        section.does_not_show += found.does_not_show
        # The first topic is the search. The others describe the frontier, for which there is a block of its own.
        topic = Addition([*found.topics[0].blocks], found.figures, found.methods, found.shows)
        _add(section, f"{sentences.SEARCH}, by {search.splits[0][1].label}", topic)


def _examine(settings: Criteria, treatment: Treatment) -> Ask[trials.Trial]:
    covariates = [*settings.by, *chain(*map(trials.covariates_of, settings.policy))]
    usable = settings.outcome.value.is_known() if settings.outcome else TRUE
    trial, with_losses = yield from both(
        trials.examine(treatment, settings.population, covariates),
        trials.examine_losses(treatment, settings.population, usable),
    )
    return with_losses(trial)
