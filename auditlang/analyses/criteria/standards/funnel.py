"""Policies that are stages of one funnel: each among those who reached it, and the whole."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np

from auditlang.aggregates.complete_cases import NOT_REACHED, CompleteCases
from auditlang.aggregates.subsets import Subset
from auditlang.analyses.criteria.additions import Addition
from auditlang.analyses.criteria.profiles import FOUR_FIFTHS
from auditlang.analyses.criteria.standards import four_fifths, sentences
from auditlang.analyses.criteria.standards.ratios import under_standard
from auditlang.analyses.criteria.stratified import beside_the_crude
from auditlang.analyses.study import Study
from auditlang.estimators.rates.tally import NO_DECISION, Tally, take_tally
from auditlang.expressions import all_of
from auditlang.findings.rates.assessment import Assessment
from auditlang.language.model import Attribute, Policy, Variable
from auditlang.query.asking import Ask, ask, both, together
from auditlang.results.blocks import Paragraph
from auditlang.results.keys import STAGE, WHOLE_FUNNEL, Prefix
from auditlang.text import wording


@dataclass(frozen=True)
class Funnel:
    stages: Sequence[Tally]  # after the first, which everyone reaches
    whole: Tally


def _passes(policy: Policy) -> Policy:
    return replace(policy, decision=~policy.decision if policy.is_harm else policy.decision, is_harm=False)


def find_funnels(
    kept: Subset, policies: Sequence[Policy], by: Sequence[Attribute], strata: Sequence[Variable]
) -> Ask[list[Funnel] | str]:
    """Or why the policies are no funnel. They are one if nobody passes a stage after being stopped at the last."""
    if any(policy.share or policy.is_score_alone or policy.inputs for policy in policies):
        return sentences.NOT_STAGES
    passed = [_passes(policy).decision for policy in policies]
    whole = replace(_passes(policies[0]), name="funnel", label="every stage", decision=all_of(passed))
    whole = replace(whole, declared_says=sentences.EVERY_STAGE)

    def count(attribute: Attribute) -> Ask[Funnel]:
        reached = (kept.within(all_of(passed[:stage]).is_true()) for stage in range(1, len(policies)))
        stages = (
            take_tally(rows, policy, None, attribute, strata)
            for rows, policy in zip(reached, policies[1:], strict=True)
        )
        return Funnel(*(yield from both(together(stages), take_tally(kept, whole, None, attribute, strata))))

    # For a harm, those who never reached a stage were not harmed by it, and so seem to pass.
    jumps = ((later.decision & ~_passes(earlier).decision).is_true() for earlier, later in pairwise(policies))
    skipping = together(ask(kept.within(jump).request([kept.people])) for jump in jumps)
    funnels, jumped = yield from both(together(map(count, by)), skipping)
    for (earlier, later), table in zip(pairwise(policies), jumped, strict=True):
        if size := table.sum(kept.people):
            unit = kept.population.unit
            return sentences.skipped_stage(wording.counted(size, unit.one, unit.many), earlier, later)
    return funnels


def as_stage(tally: Tally, funnels: Sequence[Funnel]) -> Tally:
    """Where only those who reached a stage have its decision, the others' blanks are not missing values."""
    for stage in (stage for funnel in funnels for stage in funnel.stages):
        is_same = stage.policy is tally.policy and stage.groups.attribute is tally.groups.attribute
        if is_same and not (tally.outcome or tally.policy.score) and np.array_equal(stage.counts(), tally.counts()):
            return stage
    return tally


def cases_of_stage(cases: CompleteCases, whole: Tally, stage: Tally) -> CompleteCases:
    """With those who never reached the stage told apart from those whose decision is missing."""
    reached = stage.people @ (stage.group >= 0)
    absent = round(float(whole.people @ (whole.group >= 0) - reached), 6)
    lost = cases.lost | {NO_DECISION: round(cases.lost.get(NO_DECISION, 0) - absent, 6), NOT_REACHED: absent}
    return replace(cases, lost={reason: size for reason, size in lost.items() if size > 0})


def funnel_tables(name: str, funnel: Funnel, shown: Sequence[Tally], study: Study) -> Addition:
    found = Addition([Paragraph(sentences.ABOUT_A_FUNNEL)])
    parts = [
        ((stage.policy.name, STAGE), stage, f"{wording.capitalized(stage.policy.label)}, among those who reached it")
        for stage in funnel.stages
    ]
    for scope, tally, subject in (*parts, ((WHOLE_FUNNEL,), funnel.whole, "Getting through every stage")):
        plain = Assessment(Prefix(name, scope), tally, {}, study.settings, withheld_rates=study.withheld_rates)
        assessment = under_standard(plain, FOUR_FIFTHS)
        part = Addition(figures=[*assessment.figures()])
        part.add(four_fifths.tables(assessment, subject))
        part.add(beside_the_crude(assessment, subject, has_odds=True))
        found.add(Addition(figures=part.figures) if any(tally is other for other in shown) else part)
    return found
