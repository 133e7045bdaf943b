"""A plan for each of a spec's questions, from its pilot data."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import product

from auditlang.aggregates.groups import find_groups
from auditlang.aggregates.samples import find_summands
from auditlang.aggregates.subsets import Subset, clusters_for
from auditlang.analyses.base import Analysis
from auditlang.analyses.comparison.settings import CrossSection, Within
from auditlang.analyses.criteria.settings import Criteria
from auditlang.analyses.paired.differences import GAP, OTHER
from auditlang.analyses.paired.matching import Matching
from auditlang.analyses.paired.settings import Paired
from auditlang.diagnostics import AuditError
from auditlang.estimators.rates.measures import FALSE_NEGATIVE, FALSE_POSITIVE, Event
from auditlang.estimators.rates.measures import Rate as RateOf
from auditlang.expressions import ONE, Expr, all_known, walk
from auditlang.findings.rates.criteria import Criterion
from auditlang.findings.tolerances import outcome_tolerance
from auditlang.language.checker import Audit
from auditlang.language.model import UNLEARNED, Attribute, Curve, Outcome, Policy
from auditlang.planning.blanks import find_blanks
from auditlang.planning.gaps import Gap, with_gap
from auditlang.planning.outcomes import Amount, Assumed, Discordance, Rate
from auditlang.planning.pilot import CannotPlan, Pooled, layout_of_pairs, pooled, require_rows
from auditlang.planning.plans import QuestionPlan, SamplePlan
from auditlang.query.asking import Ask, ask, both, together
from auditlang.query.requests import total
from auditlang.results.tolerances import Tolerance

_NO_TOLERANCE = "it has no tolerance, so there is no pass to plan for"
_OTHER_KIND = "plans cover `criteria`, and comparisons across people or in pairs"


@dataclass(frozen=True)
class _Question:
    title: str
    work: Ask[list[Assumed]] | str  # or why it cannot be planned
    percent: float = 1  # what 100% is, in the outcome's unit


def plan_questions(audit: Audit[Analysis], gap: Gap | None) -> Ask[SamplePlan]:
    questions = [question for analysis in audit.questions for question in _questions(analysis)]
    found = yield from together(map(_attempt, questions))
    settings, plans, not_planned, refusals = audit.outline.settings, [], {}, []
    for question, fair in zip(questions, found, strict=True):
        if isinstance(fair, str):
            not_planned[question.title] = fair
            continue
        unfair, notes = None, []
        try:
            if gap:
                unfair = with_gap(fair, replace(gap, size=gap.size * question.percent) if gap.is_percent else gap)
        except AuditError as problem:  # one gap need not suit every question
            refusals.append(problem)
            notes.append(f"No size to fail: {problem.diagnostics[0].cause}.")
        plans.append(QuestionPlan.of(question.title, fair, unfair, settings, notes))
    if refusals and len(refusals) == len(plans):
        raise refusals[0]
    return SamplePlan(settings.power, settings.confidence, plans, not_planned)


def _attempt(question: _Question) -> Ask[list[Assumed] | str]:
    try:
        return question.work if isinstance(question.work, str) else (yield from question.work)
    except CannotPlan as problem:
        return str(problem)


def _questions(analysis: Analysis) -> Iterator[_Question]:
    if reason := _obstacle(analysis):
        yield _Question(analysis.name, reason)
    elif isinstance(analysis, Criteria):
        for policy, by, criterion in product(analysis.policy, analysis.attributes, analysis.declared):
            title = f"{analysis.name}: {criterion.name} of {policy.name}, by {by.name}"
            yield _Question(title, _criterion(analysis, policy, by, criterion))
        if analysis.calibration:
            yield _Question(f"{analysis.name}: calibration", "its power depends on how each group's scores are spread")
        elif not analysis.declared:
            yield _Question(analysis.name, _NO_TOLERANCE)
        if analysis.search:
            yield _Question(f"{analysis.name}: search", "its power depends on the size of the subgroup that is sought")
    elif isinstance(analysis, CrossSection | Paired):
        for outcome, by in product(analysis.outcome, analysis.by):
            work = _paired(analysis, outcome, by) if isinstance(analysis, Paired) else _across(analysis, outcome, by)
            yield _Question(f"{analysis.name}: {outcome.name}, by {by.name}", work, 100 if outcome.is_in_points else 1)


def _obstacle(analysis: Analysis) -> str | None:
    if isinstance(analysis, Within) or not isinstance(analysis, Criteria | CrossSection | Paired):
        return _OTHER_KIND
    if analysis.population.is_complete:
        return "its population is complete, so there are no more cases to collect"
    if analysis.each:
        return "with `each`, every segment needs a sample of its own; plan the smallest, using `keep`"
    if isinstance(analysis, Criteria):
        return "who would respond to a treatment is estimated, and not counted" if analysis.treatment else None
    if analysis.tolerance is None:
        return _NO_TOLERANCE
    if isinstance(analysis, Paired):
        return "its noise depends on how many variants are asked about" if analysis.asking.varied else None
    if any(isinstance(control, Curve) for control in analysis.controls):
        return "a `curve` takes more terms as the sample grows; plan with the plain control"
    return None


def _require_groups(by: Attribute) -> None:
    if not by.facets or by.number is not None:
        raise CannotPlan(f"`{by.name}` is a number or a probability, and a plan needs known groups")


def _criterion(analysis: Criteria, policy: Policy, by: Attribute, criterion: Criterion) -> Ask[list[Assumed]]:
    _require_groups(by)
    if policy.is_score_alone or UNLEARNED in walk([policy.selection]):
        raise CannotPlan("its decision is not settled until the audit runs")
    kept, clusters = Subset.kept(analysis.population), clusters_for(by, analysis.population.clusters)
    tests = criterion.tests(policy, analysis.declared[criterion])
    if not criterion.needs_outcome:
        value = policy.selection.as_number()
        found, blanks = yield from both(
            pooled(kept, value, by, analysis.strata, clusters), find_blanks(kept, value.is_known(), by)
        )
        blanks.require_few(fair := _rate(found, [tolerance for _, tolerance in tests], policy.is_harm, policy.is_harm))
        return [fair]
    assert analysis.outcome is not None
    values = {"decision": policy.selection.as_number(), "outcome": analysis.outcome.value.as_number()}
    usable = kept.within(all_known(list(values.values())), by.known).having(kept.sampling_needs)

    def chance_of(event: Event | None) -> Expr:
        return ONE if event is None else values[event.of] if event.happened else ONE - values[event.of]

    def pooled_rate(rate: RateOf) -> Ask[Assumed]:
        """Among everyone, since the shares of the groups among those who count would give their outcomes."""
        counted = usable.mass * chance_of(rate.given)
        sums = [total(usable.mass), total(counted), total(counted * chance_of(rate.event))]
        everyone, among, hits = map((yield from ask(usable.request(sums))).sum, sums)
        if not 0 < hits < among:
            raise CannotPlan(f"the {rate.title} does not vary in the pilot")
        share, is_error = hits / among, rate in (FALSE_POSITIVE, FALSE_NEGATIVE)
        fair = Rate(layout, analysis.declared[criterion], share, share, False, is_error, among / everyone)
        blanks.require_few(fair, scale=max(0.5 / fair.among, 1))  # a blank row may be one of the few that count
        return fair

    if clusters or analysis.strata:
        raise CannotPlan("error rates and predictive values are planned only without clusters and strata")
    found, blanks = yield from both(
        pooled(usable, values["decision"], by, (), ()), find_blanks(kept, all_known(list(values.values())), by)
    )
    layout = found.layout
    return (yield from together(map(pooled_rate, criterion.rates)))


def _rate(found: Pooled, tolerances: Sequence[Tolerance], is_worse_higher: bool, is_harm: bool = False) -> Rate:
    found = found.as_compared(any(tolerance.on_ratio for tolerance in tolerances))
    if not 0 < found.mean < 1:
        raise CannotPlan("the outcome does not vary in the pilot’s strata that hold both of two groups")
    explained = min(found.sd**2 / (found.mean * (1 - found.mean)), 1)
    layout = replace(found.layout, design_effects=found.layout.design_effects * explained)
    return Rate(layout, tolerances, found.mean, found.mean, is_harm, is_worse_higher)


def _across(analysis: CrossSection, outcome: Outcome, by: Attribute) -> Ask[list[Assumed]]:
    _require_groups(by)
    model = next(model for model in analysis.models if model.outcome is outcome and model.attribute is by)
    kept, tolerance = Subset.kept(analysis.population), outcome_tolerance(outcome, analysis.tolerance)
    numbers = yield from find_summands(kept.within(outcome.value.is_known()), outcome)
    analysis.require_unit_tolerance(outcome, numbers.limits)
    found, blanks = yield from both(
        pooled(kept, outcome.value.as_number(), by, (*model.controls, *model.fixed), model.clusters),
        find_blanks(kept, outcome.value.is_known(), by),
    )
    if outcome.is_binary:
        blanks.require_few(rate := _rate(found, [tolerance], outcome.better == "lower"))
        return [rate]
    blanks.require_few(amount := Amount(found.layout, [tolerance], found.as_compared(False).sd), numbers.limits)
    return [amount]


def _paired(analysis: Paired, outcome: Outcome, by: Attribute) -> Ask[list[Assumed]]:
    kept = Subset.kept(analysis.population).within(~analysis.asking.is_retried)
    usable = kept.within(by.known, outcome.value.is_known(), all_known(analysis.pair_keys)).having(kept.sampling_needs)
    groups, blanks = yield from both(find_groups(by, kept), find_blanks(kept, outcome.value.is_known(), by))
    numbers = yield from find_summands(usable, outcome)
    analysis.require_unit_tolerance(outcome, numbers.limits)
    if len(groups) != 2:
        raise CannotPlan(f"pairs are planned for two groups, and the pilot has {len(groups):,}")
    found = yield from Matching(analysis, usable, outcome, numbers, groups, None).pairs_of(0, 1)
    require_rows(found.count if found else 0)
    assert found is not None
    sample, tolerances = found.sample, [outcome_tolerance(outcome, analysis.tolerance)]
    # About zero, and not about their mean, so that it is the same whichever member of a pair had which outcome.
    mean_square = float(sample.moments.gram[GAP, GAP] / sample.moments.weight.sum())
    if not mean_square > 0:
        raise CannotPlan("the outcome does not vary within the pilot's pairs")
    layout = layout_of_pairs(sample)
    # Members that are means of several rows differ by fractions.
    is_counted = outcome.is_binary and not found.mean(OTHER).estimate > mean_square + 1e-9
    fair = Discordance(layout, tolerances, mean_square) if is_counted else Amount(layout, tolerances, mean_square**0.5)
    blanks.require_few(fair, (0, 1) if outcome.is_binary else numbers.limits)
    return [fair]
