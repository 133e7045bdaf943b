"""One decision and one attribute, as the parts of a topic."""

from collections.abc import Mapping
from dataclasses import replace

from auditlang.analyses.criteria import impossibility, pages, sentences
from auditlang.analyses.criteria.additions import Addition, in_appendix
from auditlang.analyses.criteria.gathering import Gathered
from auditlang.analyses.criteria.inferred import pages as inferred_pages
from auditlang.analyses.criteria.inferred.rates import Inferred
from auditlang.analyses.criteria.inferred.sentences import PROBABILITIES_METHOD
from auditlang.analyses.criteria.profiles import FOUR_FIFTHS, LENDING, NYC_LL144
from auditlang.analyses.criteria.responders import pages as responder_pages
from auditlang.analyses.criteria.responders.rates import Responders
from auditlang.analyses.criteria.scores import ranking, sweep
from auditlang.analyses.criteria.scores.calibration_pages import calibrate
from auditlang.analyses.criteria.scores.sentences import TOO_FINE
from auditlang.analyses.criteria.settings import Criteria
from auditlang.analyses.criteria.standards import four_fifths, lending, ratios
from auditlang.analyses.criteria.stratified import beside_the_crude
from auditlang.analyses.study import Study
from auditlang.diagnostics import error
from auditlang.estimators import trials
from auditlang.estimators.rates.tally import Tally
from auditlang.findings.rates.assessment import Assessment
from auditlang.findings.rates.criteria import Criterion
from auditlang.language.declarations import AuditSettings
from auditlang.results.blocks import Paragraph
from auditlang.results.figures import Objection
from auditlang.results.keys import Prefix
from auditlang.text.methods import RATES_METHOD, ROBUSTNESS_METHOD, VERDICT_METHOD
from auditlang.text.wording import capitalized


def assessment_of(
    settings: Criteria, tally: Tally, study: Study, bars: Mapping[Criterion, Objection] | None = None
) -> Assessment:
    declared = {of: limits for of, limits in settings.declared.items() if not (settings.treatment and of.needs_outcome)}
    prefix = Prefix(settings.name) / tally.policy.name
    assessment = Assessment(
        prefix,
        tally,
        declared,
        study.settings,
        exclude_below=settings.exclude_below,
        withheld_rates=study.withheld_rates,
        barred_by_subgroups=bars or {},
    )
    return ratios.under_standard(assessment, settings.standard)


def for_groups(
    settings: Criteria, found: Gathered, assessment: Assessment, trial: trials.Trial | None, explained: bool
) -> Addition:
    """Once the conflict between the criteria has been `explained` in a section, only its numbers are given."""
    tally, topic = assessment.tally, Addition(methods=[RATES_METHOD])
    topic.methods += [sentences.WEIGHTS_METHOD] if tally.population.weight else []
    topic.methods += [sentences.CLUSTERS_METHOD] if tally.clusters else []
    if settings.decides(tally.policy):
        topic.add(_decision(settings, found, assessment))
        topic.add(
            _responding(settings, found, assessment, trial, explained) if trial else _conflict(assessment, explained)
        )
    if settings.calibration:
        if not (settings.declared or settings.standard):  # the decision's rates then answer no question
            topic.blocks = in_appendix(topic.blocks)
        topic.add(calibrate(assessment, found.bands, settings.calibration))
    if found.bands and settings.outcome:
        topic.add(ranking.by_group(assessment, found.areas))
    if found.bands and found.attribute in settings.by:
        topic.add(
            sweep.sweep(assessment, found.banded, found.bands)
            if isinstance(found.banded, Tally)
            else Addition([Paragraph(TOO_FINE, is_in_appendix=True)])
        )
    if settings.declared or settings.calibration or settings.standard:
        topic.methods += [sentences.POWER_METHOD, VERDICT_METHOD, ROBUSTNESS_METHOD]
    return topic


def _decision(settings: Criteria, found: Gathered, assessment: Assessment) -> Addition:
    tally, standard, subject = assessment.tally, settings.standard, capitalized(assessment.tally.policy.label)
    topic = Addition(figures=[*assessment.figures()])
    headline, lowest = (assessment, assessment.impact_ratio), Addition()
    if standard and not settings.independence:
        lowest = ratios.lowest_ratio(
            *(four_fifths.against_highest(assessment) if standard is FOUR_FIFTHS else headline)
        )
    topic.blocks += [*lowest.blocks, *pages.answers(assessment, assessment.judged)]
    if tally.outcome or standard not in (NYC_LL144, FOUR_FIFTHS):
        topic.blocks += pages.rates(assessment)
    if standard is FOUR_FIFTHS:
        topic.add(four_fifths.tables(assessment, subject))
    if standard in LENDING:
        topic.add(lending.for_groups(assessment))
    if found.scores:
        topic.add(found.scores.for_groups(assessment, assessment.audit.levels()))
    topic.add(beside_the_crude(assessment, subject, has_odds=standard not in LENDING))
    topic.figures += lowest.figures
    topic.statements |= lowest.statements
    for narrator in (narrator for result in assessment.judged for narrator in result.narrators):
        topic.statements |= narrator.plain_statements
        topic.on_the_wronged += [found.id for found in narrator.findings.values() if narrator.concerns_the_wronged]
    verdicts = {result.criterion.worded_for(tally.policy): result.verdict for result in assessment.judged}
    topic.shows += sentences.claims(tally.say, verdicts, sentences.HELD_EQUAL if tally.strata else "")
    return topic


def _conflict(assessment: Assessment, explained: bool) -> Addition:
    blocks, forced = impossibility.observed_conflict(assessment, explained)
    return Addition(blocks, [*forced], [sentences.CONFLICT_METHOD] if blocks else [])


def _responding(
    settings: Criteria, found: Gathered, assessment: Assessment, trial: trials.Trial, explained: bool
) -> Addition:
    tally, outcome = assessment.tally, settings.outcome
    if found.arms is None or found.observed is None or outcome is None:
        cause = f"no row has all that the responders of `{tally.policy.name}` need"
        raise error(cause, "check the outcome and the attribute for blanks", settings.span_of("outcome"))
    declared = {criterion: limits for criterion, limits in settings.declared.items() if criterion.needs_outcome}
    tail = (1 - assessment.audit.confidence) / 2
    responders = Responders(found.arms, trial, tally.groups, tally.policy.decision, tail, found.other_arms)
    responding = responder_pages.ResponderAssessment(assessment, responders, outcome, declared)
    observed = Assessment(assessment.prefix / "observed", found.observed, {}, assessment.audit)
    conflict, forced = responding.conflict(explained)
    return Addition(
        [
            *responding.blocks(),
            sentences.ABOUT_OBSERVED,
            replace(pages.table(observed), is_in_appendix=True),
            *conflict,
        ],
        [*responding.figures(), *observed.figures(), *forced],
        [sentences.CONFLICT_METHOD] if conflict else [],
        list(
            sentences.claims(
                tally.say, {result.criterion.worded_for(tally.policy): result.verdict for result in responding.judged}
            )
        ),
    )


def for_probability(settings: Criteria, found: Gathered, inferred: Inferred, audit: AuditSettings) -> Addition:
    levels, share_lost = audit.levels(), max(cases.share_untested(True) for cases in found.cases)
    topic = Addition(methods=[PROBABILITIES_METHOD])
    if settings.decides(inferred.policy):
        topic.add(inferred_pages.assess(inferred, settings.declared, levels, share_lost))
    if settings.standard:
        topic.add(lending.for_probability(inferred, levels))
    if found.scores:
        topic.add(found.scores.for_probability(inferred, levels))
    if settings.standard and not settings.independence:
        topic.add(ratios.inferred_ratio(inferred, levels, share_lost))
    if found.bands and settings.outcome:
        topic.blocks.append(Paragraph(ranking.NEEDS_KNOWN_GROUPS, is_in_appendix=True))
    if found.bands and isinstance(found.banded, Inferred):
        topic.add(inferred_pages.sweep_cutoffs(found.banded, found.bands, settings.declared, levels))
    elif found.bands:
        topic.blocks.append(Paragraph(TOO_FINE, is_in_appendix=True))
    topic.methods += [VERDICT_METHOD, ROBUSTNESS_METHOD] if settings.declared or settings.standard else []
    return topic
