"""A comparison at equal scores to its section of the record."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import product

from auditlang.aggregates.complete_cases import CompleteCases, complete_cases
from auditlang.aggregates.groups import Groups, find_groups
from auditlang.aggregates.pairs import Pairs
from auditlang.aggregates.samples import Numbers, draw, find_numbers
from auditlang.aggregates.subsets import Need, Subset
from auditlang.analyses.base import Conclusion
from auditlang.analyses.equal_score import clues, pages
from auditlang.analyses.equal_score.need import NeedGaps
from auditlang.analyses.equal_score.rankings import Scored, look_at
from auditlang.analyses.equal_score.selection import Selection
from auditlang.analyses.equal_score.settings import EqualScore
from auditlang.expressions import row_columns
from auditlang.language.declarations import AuditSettings
from auditlang.language.model import Attribute, Outcome, Policy, Variable
from auditlang.query.asking import Ask, both, together
from auditlang.results.blocks import Method, Paragraph, Section, Topic
from auditlang.results.figures import Judgment
from auditlang.results.keys import untyped
from auditlang.stats.multiplicity import Levels
from auditlang.text import wording
from auditlang.text.caveats import ABOUT_AREAS
from auditlang.text.methods import ROBUSTNESS_METHOD, VERDICT_METHOD
from auditlang.text.wording import capitalized

MAX_SCORED_GROUPS = 30
METHOD = Method(
    "Need at the same score",
    "The outcome is regressed on the group, with a fixed effect for each of 10 to 100 bins of the score, one for about "
    "every 50 rows. The slope on the score within each bin is taken out first, so that differences in score inside a "
    "bin do not pass for a gap. Errors are robust, with residuals inflated for leverage, and allow for any weights and "
    "clusters; for a small group the interval is at least that for equal variances. A gap cannot pass if it fails in "
    "the lowest 50%, the next 40% or the highest 10% of scores, or if most of each group lie in bins that lack the "
    "other. The checks are half and double the bins, winsorizing, and leaving out one cluster. A budget selects the "
    "highest scores, rounded down to whole rows, and those tied at the cutoff share the last places. The variance of a "
    "group’s share allows for the cutoff’s own noise.",
    [
        "Obermeyer, Z., Powers, B., Vogeli, C. and Mullainathan, S. (2019). Dissecting racial bias in an algorithm "
        "used to manage the health of populations. Science 366, 447–453."
    ],
)
_LIMITS = (
    "Why a score means different things in different groups. A label that records need unequally does that, but so "
    "does any imperfect score where the groups’ average need differs.",
    "That the recorded outcome is true need. If it too is recorded unequally, or is changed by being selected, the gap "
    "is misstated.",
)


@dataclass(frozen=True)
class _Question:
    """One outcome at one policy's score, by one attribute."""

    policy: Policy
    outcome: Outcome
    attribute: Attribute
    rows: Subset
    numbers: Numbers
    cases: CompleteCases


def conclude(settings: EqualScore, audit: AuditSettings) -> Ask[Conclusion]:
    kept = Subset.kept(settings.population)
    is_clustered = any(map(settings.clusters, settings.by))
    asked = [(own, outcome) for own in settings.policies for outcome in (*settings.outcome, *_decision_of(own))]
    (looks, found), questions = yield from both(
        both(
            together(look_at(policy, settings.outcome, kept, is_clustered) for policy in settings.policies),
            together(find_groups(attribute, kept, MAX_SCORED_GROUPS) for attribute in settings.by),
        ),
        together(_prepare(settings, *own, attribute) for attribute, own in product(settings.by, asked)),
    )
    scored, groups_of = dict(zip(settings.policies, looks, strict=True)), dict(zip(settings.by, found, strict=True))
    deciding = [own for own in looks if own.ranking]
    everything, selections = yield from both(
        together(_gaps(settings, own, scored[own.policy], groups_of[own.attribute], audit) for own in questions),
        together(together(_selection(settings, own, deciding[0], by, audit) for own in deciding) for by in found),
    )
    scores = wording.listed(f"“{policy.label}”" for policy in settings.policies)
    outcomes = wording.listed(f"“{outcome.label}”" for outcome in settings.outcome)
    section = Section(settings.name, f"Gaps in {outcomes} at the same score")
    section.framing.append(
        Paragraph(
            f"The audit compares {outcomes} among {settings.population.unit.many} with the same score under {scores}, "
            f"{wording.listed(f'by {attribute.label}' for attribute in settings.by)}."
        )
    )
    conclusion = Conclusion(section, [own.cases for own in questions])
    for groups, selected in zip(found, selections, strict=True):
        alike = [own for own in everything if own.groups is groups]
        needs, decisions = (
            [own for own in alike if (own.outcome in settings.outcome) is side] for side in (True, False)
        )
        _add_needs(section, settings, needs)
        _add_selections(section, settings, [own.policy for own in deciding], selected, decisions)
        conclusion.clues += clues.found_in(needs, decisions)
    section.does_not_show += [*_LIMITS, *([ABOUT_AREAS] if any(attribute.areas for attribute in settings.by) else [])]
    section.methods += [METHOD, VERDICT_METHOD, ROBUSTNESS_METHOD]
    return conclusion


def _add_needs(section: Section, settings: EqualScore, needs: Sequence[NeedGaps]) -> None:
    for gaps in needs:
        policy, outcome, attribute = gaps.policy, gaps.outcome, gaps.groups.attribute
        verdict = Judgment(
            untyped(f"{settings.name}/{policy.name}/verdict/{outcome.name}/{attribute.name}"), verdict=gaps.verdict
        )
        section.figures += [*gaps.findings.values(), *gaps.part_figures(), verdict]
        blocks = pages.need_blocks(gaps, settings.population.unit, policy is settings.policies[0])
        title = f"{capitalized(outcome.label)} by {attribute.label}, at the same “{policy.label}” score"
        section.topics.append(Topic(title, list(blocks)))
        subject = f"gap in “{outcome.label}” by {attribute.label} at the same “{policy.label}” score"
        section.shows += gaps.claims(subject)


def _add_selections(
    section: Section,
    settings: EqualScore,
    policies: Sequence[Policy],
    selections: Sequence[Selection],
    decisions: Sequence[NeedGaps],
) -> None:
    if not selections:
        return
    section.figures += [figure for own in selections for figure in own.figures()]
    section.figures += [gaps.figure(index) for gaps in decisions for index in gaps.reported]
    blocks = list(pages.selection_blocks(list(zip(policies, selections, strict=True)), settings.outcome))
    blocks += [pages.decision_table(gaps) for gaps in decisions if len(gaps.pairs)]
    section.topics.append(Topic(f"Who is selected, by {selections[0].groups.attribute.label}", blocks))


def _decision_of(policy: Policy) -> list[Outcome]:
    """As an outcome, if it may depend on more than the score. Then it too can differ at the same score."""
    assert policy.score is not None
    if set(row_columns(policy.decision)) <= set(row_columns(policy.score)):
        return []
    return [Outcome("selection", "being selected", policy.span, policy.decision)]


def _needs(settings: EqualScore, attribute: Attribute) -> list[Need]:
    return Subset.kept(settings.population).sampling_needs(settings.clusters(attribute))


def _prepare(settings: EqualScore, policy: Policy, outcome: Outcome, attribute: Attribute) -> Ask[_Question]:
    kept, score = Subset.kept(settings.population), Variable("score", "score", policy.span, number=policy.score)
    needs = [("no score", score.known), (f"no {outcome.label}", outcome.value.is_known()), *_needs(settings, attribute)]
    identity = f"{settings.name}/{policy.name}/rows/{outcome.name}/{attribute.name}"
    numbers, cases = yield from both(
        find_numbers(kept.within(score.known), outcome, [score]),
        complete_cases(
            untyped(identity), f"“{outcome.label}” at the same “{policy.label}” score", attribute, kept, needs
        ),
    )
    if outcome in settings.outcome:
        settings.require_unit_tolerance(outcome, numbers.limits)
    return _Question(policy, outcome, attribute, kept.within(attribute.known).having(needs), numbers, cases)


def _gaps(
    settings: EqualScore, asked: _Question, scored: Scored, groups: Groups, audit: AuditSettings
) -> Ask[NeedGaps]:
    policy, outcome, clusters = asked.policy, asked.outcome, settings.clusters(asked.attribute)
    drawn = yield from draw(asked.rows, asked.numbers, asked.attribute.keys, clusters, [scored.bin])
    reference = groups.reference([asked.cases.by_group.get(group.key, 0) for group in groups.members])
    pairs, is_need = Pairs.every(max(len(groups), 1), reference), outcome in settings.outcome
    return NeedGaps(
        f"{settings.name}/{policy.name}/" + (f"need_gap/{outcome.name}" if is_need else "selection_gap"),
        f"Gap in {outcome.label} at the same score",
        outcome,
        groups,
        pairs,
        Levels(audit.confidence, audit.power, max(len(pairs), 1)),
        settings.tolerance if is_need else None,
        policy,
        scored.directions[settings.outcome.index(outcome)] if is_need else 1,
        drawn,
        asked.numbers,
        scored.bin,
        asked.cases,
    )


def _selection(
    settings: EqualScore, own: Scored, first: Scored, groups: Groups, audit: AuditSettings
) -> Ask[Selection]:
    assert own.ranking is not None
    attribute, kept = groups.attribute, Subset.kept(settings.population)
    hindsight = {
        outcome.name: replace(found, zone=found.zone.only_if(own.score.is_known()))
        for outcome, found in zip(settings.outcome, own.hindsight, strict=True)
        if found
    }
    other = None if own is first else first.ranking
    keys = [ranking.zone for ranking in (own.ranking, *hindsight.values(), *filter(None, [other]))]
    rows = kept.within(attribute.known).having(_needs(settings, attribute))
    # The bins are not needed here, but with them this shares the scan that finds the gaps.
    drawn = yield from draw(rows, Numbers(()), (*attribute.keys, *keys), settings.clusters(attribute), [own.bin])
    levels = Levels(audit.confidence, audit.power, max(len(groups) - 1, 1))
    return Selection(f"{settings.name}/{own.policy.name}", groups, drawn, levels, own.ranking, hindsight, other)
