"""What a criteria block asks of the rows."""

from dataclasses import dataclass, field, replace
from functools import partial

from auditlang.aggregates.complete_cases import CompleteCases, complete_cases
from auditlang.aggregates.samples import CellSample
from auditlang.aggregates.score_bands import Bands, find_bands
from auditlang.aggregates.subsets import Subset, clusters_for
from auditlang.analyses.criteria.inferred.losses import with_losses
from auditlang.analyses.criteria.inferred.rates import Inferred, infer
from auditlang.analyses.criteria.profiles import LENDING, NYC_LL144
from auditlang.analyses.criteria.responders.losses import OtherRows, by_arm, by_band, other_rows
from auditlang.analyses.criteria.settings import Criteria
from auditlang.analyses.criteria.standards.lending import Scores, draw_scores
from auditlang.analyses.criteria.standards.ll144 import LeftOut, find_left_out
from auditlang.analyses.study import Study
from auditlang.diagnostics import error
from auditlang.estimators import trials
from auditlang.estimators.auc import MOST_GROUPS, Areas, find_areas
from auditlang.estimators.rates.tally import (
    Tally,
    strata_need,
    take_tally,
    tally_needs,
    with_inner_bands,
    with_narrower_strata,
)
from auditlang.expressions import all_of
from auditlang.language.model import Attribute, Outcome, Policy, Treatment
from auditlang.language.probabilities import Probability
from auditlang.query.asking import Ask, both, together
from auditlang.results.keys import Key, Measure, Prefix

MAX_STRATIFIED_GROUPS, MAX_PAIRED_CELLS = 50, 10_000_000
_MOST_CELLS_SWEPT = 20_000  # unless the spec asks: bands multiply the cells, and a sweep goes over them many times


@dataclass(frozen=True)
class Gathered:
    policy: Policy
    attribute: Attribute
    counted: Tally | Inferred
    banded: Tally | Inferred | None = None  # split by bands of the score as well
    bands: Bands | None = None
    median: float | None = None  # of a score alone
    cases: list[CompleteCases] = field(default_factory=list)
    arms: CellSample | None = None  # with a treatment: the outcome by arm
    other_arms: OtherRows = field(default_factory=OtherRows)
    observed: Tally | None = None  # and as it was observed among the treated
    scores: Scores | None = None  # for fair lending
    areas: Areas | None = None  # under each group's ROC curve
    left_out: LeftOut | None = None  # for New York City's rule


def gather(settings: Criteria, study: Study, policy: Policy) -> Ask[list[Gathered]]:
    kept, bands, median = Subset.kept(settings.population), None, None
    if policy.score and not settings.treatment:
        medians = [kept.values(policy.score).quantiles([0.5])] if policy.is_score_alone else []
        is_needed = settings.cutoffs or settings.calibration or settings.standard in LENDING
        banding = [find_bands(kept, policy.score, settings.cutoffs, bool(settings.calibration))]
        banded, found = yield from both(
            together(banding if is_needed or not study.settings.levels().is_one_of_many else []), together(medians)
        )
        bands = next(iter(banded), None)
        if found and found[0]:  # known from the same pass, so it need not be worked out again
            median = found[0][0]
            policy = replace(policy, decision=policy.score > median)
    gathered = yield from together(_gather(settings, study, policy, by, bands) for by in settings.attributes)
    return [replace(counts, median=median) for counts in gathered]


def _gather(
    settings: Criteria, study: Study, policy: Policy, attribute: Attribute, bands: Bands | None
) -> Ask[Gathered]:
    kept, outcome, treatment = Subset.kept(settings.population), settings.outcome, settings.treatment
    unseen = study.unseen_by([policy], kept) if outcome else kept
    counted = kept if treatment else unseen
    asks = both(
        _count(settings, counted, policy, attribute, bands),
        _complete_cases(settings, policy, attribute, counted, unseen),
    )
    if treatment is None or outcome is None:
        wanted = [draw_scores(counted, bands, attribute)] if bands and settings.standard in LENDING else []
        may_drop = settings.standard is NYC_LL144 and settings.population.keeps
        dropped = [find_left_out(settings.population, policy, attribute, settings.by)] if may_drop else []
        (found, case_counts), (scores, left_out) = yield from both(asks, both(together(wanted), together(dropped)))
        is_brief = settings.population.segment is not None and study.settings.levels().is_one_of_many
        if bands and outcome and isinstance(tally := found.counted, Tally) and not is_brief:
            ranking = [find_areas(counted, tally, bands, outcome.value)] if 0 < len(tally.groups) <= MOST_GROUPS else []
            found = replace(found, areas=next(iter((yield from together(ranking))), None))
        return replace(found, cases=case_counts, scores=next(iter(scores), None), left_out=next(iter(left_out), None))
    found, case_counts = yield from asks
    return (yield from _with_arms(replace(found, cases=case_counts), unseen, outcome, treatment))


def _count(
    settings: Criteria, rows: Subset, policy: Policy, attribute: Attribute, bands: Bands | None
) -> Ask[Gathered]:
    outcome = None if settings.treatment else settings.outcome

    def take(split: Bands | None) -> Ask[Tally | Inferred]:
        if not isinstance(attribute, Probability):
            tally = yield from take_tally(rows, policy, outcome, attribute, settings.strata, split)
            if settings.strata or settings.calibration:
                _refuse_too_many_pairs(tally)
            return tally
        prefix = Prefix(settings.name) / policy.name
        inferring = partial(infer, prefix, policy, outcome, attribute, settings.strata, split)
        if found := (yield from with_losses(inferring, rows, attribute, policy, outcome, settings.strata)):
            return found
        cause = f"no {rows.population.unit.one} in the population has a value of `{attribute.name}`"
        raise error(cause, "check the column and the population's `keep` rules", attribute.span)

    is_fine = settings.strata or clusters_for(attribute, rows.population.clusters)
    if bands is None or not is_fine or settings.calibration or settings.cutoffs:
        counted = yield from take(bands)
        banded = counted if bands else None
    else:
        counted = yield from take(None)
        banded = (yield from take(bands)) if len(counted.stratum) <= _MOST_CELLS_SWEPT else None
    if isinstance(counted, Tally) and (settings.declared or settings.calibration):
        counted = yield from with_inner_bands(counted, rows, bands if settings.calibration else None)
        counted = yield from with_narrower_strata(counted, rows)
    return Gathered(policy, attribute, counted, banded, bands)


def _refuse_too_many_pairs(tally: Tally) -> None:
    """Each pair of groups has tables of its own."""
    groups, attribute = len(tally.groups), tally.groups.attribute
    if groups > MAX_STRATIFIED_GROUPS:
        cause = (
            f"`{attribute.name}` has {groups} groups, and strata and calibration take at most {MAX_STRATIFIED_GROUPS}"
        )
        raise error(cause, "merge some of them with `if`", attribute.span)
    if (groups - 1) * len(tally.group) > MAX_PAIRED_CELLS:
        cause = f"the {groups} groups of `{attribute.name}` make {len(tally.group):,} cells, too many to compare"
        raise error(cause, "use fewer groups, or coarser strata or clusters", attribute.span)


def _complete_cases(
    settings: Criteria, policy: Policy, attribute: Attribute, counted: Subset, unseen: Subset
) -> Ask[list[CompleteCases]]:
    """Of the decision, and of whatever else needs values that some rows lack."""
    kept, outcome, treatment = Subset.kept(settings.population), settings.outcome, settings.treatment
    needs, label = tally_needs(kept, policy), f"“{policy.label}”"
    uses = [("rows", label, needs, counted)]
    if settings.strata:
        uses.append(("rows_with_strata", f"{label} within strata", [*needs, strata_need(settings.strata)], counted))
    if outcome:
        known = ("no outcome", outcome.value.is_known())
        arm = [(f"no {treatment.arms.label}", treatment.arms.known)] if treatment else []
        uses.append(("rows_with_outcome", f"{label} against the outcome", [*needs, known, *arm], unseen))
        if policy.score and not treatment:
            scored = [*needs[:-1], known, ("no score", policy.score.is_known())]
            scored += [strata_need(settings.strata)] if settings.strata and settings.calibration else []
            uses.append(("rows_with_score", f"the score for {label}", scored, unseen))
    prefix = Prefix(settings.name) / policy.name
    first, *others = yield from together(
        complete_cases(Key(prefix, Measure(name), attribute=attribute.name), title, attribute, kept, needed, rows)
        for name, title, needed, rows in uses
    )
    return [first, *(cases for cases in others if treatment or cases.used != first.used)]


def _with_arms(found: Gathered, unseen: Subset, outcome: Outcome, treatment: Treatment) -> Ask[Gathered]:
    policy, attribute = found.policy, found.attribute
    cells, arms = yield from both(
        by_arm(unseen, attribute, treatment, policy.decision, outcome.value),
        trials.find_arms(treatment, unseen.population),
    )
    is_treated = ~all_of(key.equals(value) for key, value in zip(treatment.arms.keys, arms[0].key, strict=True))
    observed, others = yield from both(
        take_tally(unseen.within(is_treated), policy, outcome, attribute),
        other_rows(unseen, found.cases[-1], treatment, is_treated, policy.decision, outcome.value),
    )
    if isinstance(found.counted, Tally):
        finer = [tally.banded_cells.bands for tally in found.counted.finer if tally.banded_cells]
        others = replace(
            others, banded=(yield from by_band(unseen, attribute, treatment, policy.decision, outcome.value, finer))
        )
    return replace(found, arms=cells.drawn if cells else None, other_arms=others, observed=observed)
