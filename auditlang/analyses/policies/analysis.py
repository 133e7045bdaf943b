"""A ranking of policies to its section of the record."""

from collections.abc import Sequence
from itertools import product
from typing import TYPE_CHECKING

from auditlang.aggregates.complete_cases import ROWS, CompleteCases, complete_cases
from auditlang.aggregates.groups import Groups
from auditlang.aggregates.subsets import Subset
from auditlang.analyses.base import Conclusion
from auditlang.analyses.policies import methods, pages, reach
from auditlang.analyses.policies.contenders import Contender, line_up
from auditlang.analyses.policies.evidence import gather, needs
from auditlang.analyses.policies.ranking import Ranking
from auditlang.analyses.study import Study
from auditlang.estimators import trials
from auditlang.estimators.rates.tally import take_tally, tally_needs
from auditlang.estimators.rule_learning.gains import (
    MOST_CONDITIONS,
    Deployed,
    arms_given,
    conditions_in,
    shares_given,
    value_of,
)
from auditlang.estimators.trials import examine
from auditlang.expressions import Expr
from auditlang.findings.rates.assessment import Assessment
from auditlang.findings.trials import design_topic
from auditlang.language.model import Policy
from auditlang.query.asking import Ask, ask, both, together
from auditlang.query.requests import Table, total
from auditlang.results.blocks import Paragraph, Section, Topic
from auditlang.results.keys import Key, Prefix
from auditlang.stats.multiplicity import Levels
from auditlang.text import wording
from auditlang.text.caveats import ABOUT_AREAS, about_a_trial
from auditlang.text.methods import RATES_METHOD, ROBUSTNESS_METHOD
from auditlang.text.trials import DESIGN_METHOD
from auditlang.text.wording import capitalized

if TYPE_CHECKING:
    from auditlang.analyses.policies.settings import Policies


def conclude(settings: "Policies", study: Study) -> Ask[Conclusion]:
    audience, audit = settings.audience, study.settings
    contenders = yield from line_up(settings, study)
    conditions, theirs = _shared_conditions(contenders) if settings.deploy else ([], [])
    covariates = [*settings.tested_by, *(own for policy in settings.policies for own in trials.covariates_of(policy))]
    reached = list(product(audience.by, contenders))
    (trial, evidence), ((tallies, counted), case_counts) = yield from both(
        both(
            examine(settings.treatment, settings.population, covariates),
            together(gather(settings, study, contenders, conditions, outcome) for outcome in settings.outcome),
        ),
        both(
            both(
                together(
                    take_tally(Subset.kept(audience.population), own.reaching, None, attribute)
                    for attribute, own in reached
                ),
                together(_count(settings, own.reaching, theirs) for own in contenders),
            ),
            _usages(settings, contenders),
        ),
    )
    counts = {
        own.tested.name: _deployed(own.reaching, table, theirs, trial.arms)
        for own, table in zip(contenders, counted, strict=True)
    }
    levels = Levels(audit.confidence, audit.power, len(contenders))
    rankings = [
        Ranking(
            settings,
            levels,
            found.with_losses(trial),
            outcome,
            contenders,
            found,
            conditions,
            counts if settings.deploy else {},
        )
        for outcome, found in zip(settings.outcome, evidence, strict=True)
    ]
    assessments = [Assessment(Prefix(settings.name) / tally.policy.name, tally, {}, audit) for tally in tallies]

    section = Section(settings.name, f"Rules for assigning {settings.treatment.arms.label}")
    section.framing.append(Paragraph(_framing(settings, trial.doubt)))
    section.figures += [*trial.figures(settings.name), *reach.overall_figures(settings.name, counts)]
    design = design_topic(trial, settings.population.unit)
    section.topics.append(Topic(design.title, [*design.blocks, *pages.learned_rules(rankings[0], counts)]))
    for own in rankings:
        section.figures += own.figures()
        section.topics.append(Topic(f"Gains in {own.outcome.label}", list(pages.gains(own))))
        section.shows += [
            own.changes.findings[index].statement for index in own.order[:1] if own.changes.is_established(index)
        ]
    for start in range(0, len(assessments), len(contenders)):
        alike = assessments[start : start + len(contenders)]
        section.figures += reach.figures(settings.name, alike)
        section.topics.append(
            Topic(
                capitalized(f"reach by {alike[0].tally.groups.attribute.label}"), list(reach.blocks(rankings[0], alike))
            )
        )
    section.does_not_show += [
        *dict.fromkeys(about_a_trial(own.trial.doubt) for own in rankings),
        *([ABOUT_AREAS] if any(own.areas for own in audience.by) else []),
    ]
    section.methods += [
        DESIGN_METHOD,
        methods.GAINS,
        *([RATES_METHOD] if audience.by else []),
        ROBUSTNESS_METHOD,
    ]
    if settings.deploy:
        section.does_not_show.append(
            "What the rules will in fact gain where they are deployed. A projection assumes that the tested effects "
            "carry over."
        )
        section.methods.append(methods.PROJECTION)
    if any(own.is_learned for own in contenders):
        section.methods.append(methods.LEARNING)
    return Conclusion(section, case_counts)


def _shared_conditions(contenders: Sequence[Contender]) -> tuple[list[Expr], list[Expr]]:
    """What divides the tested and the deployed population into the same cells."""
    tested, reaching = ([getattr(own, side) for own in contenders] for side in ("tested", "reaching"))
    ours, theirs = conditions_in(tested), conditions_in(reaching)
    if len(ours) <= MOST_CONDITIONS and [node.op for node in ours] == [node.op for node in theirs]:
        return ours, theirs
    return [policy.selection for policy in tested], [policy.selection for policy in reaching]


def _count(settings: "Policies", policy: Policy, conditions: Sequence[Expr]) -> Ask[Table]:
    kept = Subset.kept(settings.audience.population)
    subset = kept.within(value_of(policy).is_known()).having(kept.sampling_needs(()))
    return ask(subset.request([total(subset.mass)], (value_of(policy), *conditions)))


def _deployed(policy: Policy, table: Table, conditions: Sequence[Expr], arms: Groups) -> Deployed:
    (weight,) = table.measures.values()
    return Deployed(table.tuples(conditions), arms_given(policy, table, arms), weight, shares_given(policy, table))


def _usages(settings: "Policies", contenders: Sequence[Contender]) -> Ask[list[CompleteCases]]:
    arms, tested, audience = (
        settings.treatment.arms,
        Subset.kept(settings.population),
        Subset.kept(settings.audience.population),
    )
    gains = (
        complete_cases(
            Key(Prefix(settings.name) / own.name, ROWS, attribute=arms.name),
            f"gains in “{own.label}”",
            arms,
            tested,
            needs(settings, contenders, own),
        )
        for own in settings.outcome
    )
    reached = (
        complete_cases(
            Key(Prefix(settings.name) / own.tested.name, ROWS, attribute=attribute.name),
            f"“{own.tested.label}”",
            attribute,
            audience,
            tally_needs(audience, own.reaching, attribute),
        )
        for attribute, own in product(settings.audience.by, contenders)
    )
    return together([*gains, *reached])


def _framing(settings: "Policies", doubt: str | None) -> str:
    rules = wording.listed((f"“{policy.label}”" for policy in settings.policies), 20)
    outcomes = wording.listed(f"“{outcome.label}”" for outcome in settings.outcome)
    text = (
        f"The audit asks what {rules} would each gain in {outcomes} per {settings.population.unit.one}, against "
        "treating nobody."
    )
    if doubt:
        text += f" These data cannot answer that, because {doubt}: each “gain” is only a difference between the arms."
    if settings.audience.by:
        where = f" in the population “{settings.audience.population.name}”" if settings.deploy else ""
        text += (
            f" It also counts whom each would reach{where}, "
            f"{wording.listed(f'by {own.label}' for own in settings.audience.by)}."
        )
    return text
