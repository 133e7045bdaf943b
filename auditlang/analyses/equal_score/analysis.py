"""A comparison at equal scores to its section of the record."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import product

from auditlang.aggregates.complete_cases import ROWS, CompleteCases, complete_cases
from auditlang.aggregates.groups import Groups, find_groups
from auditlang.aggregates.inner_bands import banded_samples
from auditlang.aggregates.lost_rows import find_lost_rows
from auditlang.aggregates.pairs import Pairs
from auditlang.aggregates.samples import Summands, cell_sample, find_summands
from auditlang.aggregates.subsets import Subset
from auditlang.analyses.base import Conclusion
from auditlang.analyses.equal_score import sentences
from auditlang.analyses.equal_score.need import SELECTION_GAP, BinnedRegression, NeedGaps, need_gap
from auditlang.analyses.equal_score.rankings import Scored, look_at
from auditlang.analyses.equal_score.selection import Selection
from auditlang.analyses.equal_score.sentences import NeedNarrator
from auditlang.analyses.equal_score.settings import EqualScore
from auditlang.analyses.study import Study
from auditlang.estimators.evidence import shared_levels
from auditlang.estimators.losses import gap_checks, unknown_against, unknown_checks, with_unknown_last
from auditlang.expressions import row_columns
from auditlang.findings.clues import Clue
from auditlang.findings.judge import Judged, band_of
from auditlang.findings.tolerances import outcome_tolerance
from auditlang.language.declarations import AuditSettings
from auditlang.language.model import Attribute, Outcome, Policy, Variable
from auditlang.query.asking import Ask, both, together
from auditlang.results.figures import Verdict
from auditlang.results.keys import Key, Prefix

MAX_SCORED_GROUPS = 30


@dataclass(frozen=True)
class _Question:
    """One outcome at one policy's score, by one attribute."""

    policy: Policy
    outcome: Outcome
    attribute: Attribute
    rows: Subset
    numbers: Summands
    cases: CompleteCases


def conclude(settings: EqualScore, study: Study) -> Ask[Conclusion]:
    kept, audit = Subset.kept(settings.population), study.settings
    is_clustered = any(map(settings.clusters, settings.by))
    asked = [
        (policy, outcome) for policy in settings.policies for outcome in (*settings.outcome, *_decision_of(policy))
    ]
    (looks, found), questions = yield from both(
        both(
            together(look_at(policy, settings.outcome, kept, is_clustered) for policy in settings.policies),
            together(find_groups(attribute, kept, MAX_SCORED_GROUPS) for attribute in settings.by),
        ),
        together(_prepare(settings, *pair, attribute) for attribute, pair in product(settings.by, asked)),
    )
    scored, groups_of = dict(zip(settings.policies, looks, strict=True)), dict(zip(settings.by, found, strict=True))
    deciding = [look for look in looks if look.ranking]
    everything, selections = yield from both(
        together(_gaps(settings, each, scored[each.policy], groups_of[each.attribute], study) for each in questions),
        together(together(_selection(settings, look, deciding[0], by, audit) for look in deciding) for by in found),
    )
    section = sentences.opening(settings)
    conclusion = Conclusion(section, [question.cases for question in questions])
    for groups, selected in zip(found, selections, strict=True):
        alike = [gaps for gaps in everything if gaps.evidence.groups is groups]
        needs = [gaps for gaps in alike if gaps.evidence.outcome in settings.outcome]
        decisions = [gaps for gaps in alike if gaps.evidence.outcome not in settings.outcome]
        for gaps in needs:
            gaps.add_to(section)
        if selected:
            section.figures += [figure for selection in selected for figure in selection.figures()]
            section.figures += [gaps.evidence.figure(index) for gaps in decisions for index in gaps.reported]
            section.topics.append(sentences.who_is_selected(selected, settings.outcome, decisions))
        if len(groups) > 1:
            conclusion.clues += _target_clues(needs)
            conclusion.clues += [gaps.decision_clue() for gaps in decisions if gaps.is_in_use]
    return conclusion


def _target_clues(needs: Sequence[NeedNarrator]) -> Iterator[Clue]:
    in_use = [gaps for gaps in needs if gaps.is_in_use]
    for gaps in [gaps for gaps in in_use if gaps.judged.verdict is Verdict.FAIL] or in_use[:1]:
        index, evidence = gaps.judged.lead, gaps.evidence
        rivals = [
            rival.evidence
            for rival in needs
            if rival.evidence.outcome is evidence.outcome
            and rival.evidence.is_clearly_smaller(evidence, index)
            and not rival.judged.objection(index)
        ]
        yield gaps.target_clue(min(rivals, key=lambda rival: abs(rival.estimate[index]), default=None))


def _decision_of(policy: Policy) -> list[Outcome]:
    """As an outcome, if it may depend on more than the score. Then it too can differ at the same score."""
    assert policy.score is not None
    if set(row_columns(policy.decision)) <= set(row_columns(policy.score)):
        return []
    return [Outcome("selection", "being selected", policy.span, policy.decision, declared_says=policy.says)]


def _prepare(settings: EqualScore, policy: Policy, outcome: Outcome, attribute: Attribute) -> Ask[_Question]:
    kept, score = Subset.kept(settings.population), Variable("score", "score", policy.span, number=policy.score)
    needs = [("no score", score.known), (f"no {outcome.label}", outcome.value.is_known())]
    needs += kept.sampling_needs
    key = Key(Prefix(settings.name) / policy.name, ROWS, of=outcome.name, attribute=attribute.name)
    numbers, cases = yield from both(
        find_summands(kept.within(score.known), outcome, [score]),
        complete_cases(key, f"“{outcome.label}” at the same “{policy.label}” score", attribute, kept, needs),
    )
    if outcome in settings.outcome:
        settings.require_unit_tolerance(outcome, numbers.limits)
    return _Question(policy, outcome, attribute, kept.within(attribute.known).having(needs), numbers, cases)


def _gaps(settings: EqualScore, asked: _Question, scored: Scored, groups: Groups, study: Study) -> Ask[NeedNarrator]:
    audit = study.settings
    policy, outcome, clusters = asked.policy, asked.outcome, settings.clusters(asked.attribute)
    ranking = scored.ranking if outcome in settings.outcome else None
    keys = (*asked.attribute.keys, *([ranking.zone] if ranking else []))
    drawn = yield from cell_sample(asked.rows, asked.numbers, keys, clusters, [scored.bin])
    reference = groups.reference([asked.cases.by_group.get(group.key, 0) for group in groups.members])
    pairs, is_need = Pairs.every(max(len(groups), 1), reference), outcome in settings.outcome
    prefix, tolerance = asked.cases.key.prefix, outcome_tolerance(outcome, settings.tolerance if is_need else None)
    regression = BinnedRegression(
        groups=groups, pairs=pairs, drawn=drawn, numbers=asked.numbers, bin_key=scored.bin, cases=asked.cases
    )
    gaps = NeedGaps(
        key=Key(prefix, need_gap(tolerance.scale), of=outcome.name) if is_need else Key(prefix, SELECTION_GAP),
        outcome=outcome,
        groups=groups,
        pairs=pairs,
        levels=shared_levels(
            audit, pairs.fewer(asked.cases.people_in(groups)), study.sharing_error_rate(settings) if is_need else 1
        ),
        estimates=regression.gaps(regression.fit),
        samples=[drawn],
        policy=policy,
        direction=scored.directions[settings.outcome.index(outcome)] if is_need else 1,
        regression=regression,
        ranking=ranking,
        band=band_of(tolerance),
    )
    if drawn and gaps.band.passes(gaps.intervals).any():
        banded = yield from banded_samples(
            asked.attribute,
            asked.rows,
            drawn.table.size,
            lambda key: cell_sample(asked.rows, asked.numbers, (*asked.attribute.keys, key), clusters, [scored.bin]),
        )
        gaps = replace(gaps, banded=banded)
    return NeedNarrator(Judged((yield from _with_losses(settings, asked, scored, gaps)), tolerance), settings)


def _with_losses(settings: EqualScore, asked: _Question, scored: Scored, gaps: NeedGaps) -> Ask[NeedGaps]:
    cases, groups = asked.cases, gaps.groups
    lost = yield from find_lost_rows(cases, asked.outcome, asked.numbers.limits, asked.attribute.keys)
    gaps = replace(gaps, loss_checks=gap_checks(lost, groups, gaps.pairs, gaps.intervals))
    is_decided = gaps.band.passes(gaps.intervals) | gaps.band.at_parity.fails(gaps.intervals)
    if not (is_decided.any() and (groups.labeled_unknown or (yield from cases.has_unknown()))):
        return gaps
    attribute = unknown_against(asked.attribute, groups[gaps.pairs.reference], groups.labeled_unknown)
    rows = cases.everyone.within(attribute.known).having(cases.needs)
    two, drawn = yield from both(
        find_groups(attribute, rows),
        cell_sample(rows, asked.numbers, attribute.keys, settings.clusters(asked.attribute), [scored.bin]),
    )
    if len(two) < 2:
        return gaps
    regression = replace(gaps.regression, groups=two, pairs=Pairs.every(2, 0), drawn=drawn)
    unknown, sizes = regression.gaps(regression.fit), with_unknown_last(groups, cases.people_in(groups), two[1].size)
    checks = unknown_checks(gaps.intervals, gaps.pairs, unknown, sizes)
    return replace(gaps, unknown=unknown, loss_checks=[*gaps.loss_checks, *checks])


def _selection(
    settings: EqualScore, scored: Scored, first: Scored, groups: Groups, audit: AuditSettings
) -> Ask[Selection]:
    assert scored.ranking is not None
    attribute, kept = groups.attribute, Subset.kept(settings.population)
    hindsight = {
        outcome.name: replace(found, zone=found.zone.only_if(scored.score.is_known()))
        for outcome, found in zip(settings.outcome, scored.hindsight, strict=True)
        if found
    }
    other = None if scored is first else first.ranking
    keys = [ranking.zone for ranking in (scored.ranking, *hindsight.values(), *filter(None, [other]))]
    rows = kept.within(attribute.known).having(kept.sampling_needs)
    # The bins are not needed here, but with them this shares the scan that finds the gaps.
    drawn = yield from cell_sample(
        rows, Summands(()), (*attribute.keys, *keys), settings.clusters(attribute), [scored.bin]
    )
    return Selection(
        prefix=Prefix(settings.name) / scored.policy.name,
        policy=scored.policy,
        groups=groups,
        drawn=drawn,
        levels=audit.levels(max(len(groups) - 1, 1)),
        ranking=scored.ranking,
        hindsight=hindsight,
        first=other,
    )
