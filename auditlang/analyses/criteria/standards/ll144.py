"""The tables that New York City requires an employer to post, and those whom a population's rules keep out of them."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

from auditlang.aggregates.groups import Groups, Level, find_groups
from auditlang.aggregates.subsets import Subset
from auditlang.aggregates.unknown_labels import LabelKind
from auditlang.analyses.criteria.additions import Addition
from auditlang.analyses.criteria.sentences import about_passed_over
from auditlang.analyses.criteria.standards import eeo, sentences
from auditlang.analyses.criteria.standards.ratios import ratio_table
from auditlang.estimators.rates.measures import TO_MOST_SELECTED, selection_ratios
from auditlang.expressions import Expr, all_of, row_columns, walk
from auditlang.findings.rates.assessment import Assessment
from auditlang.language.model import Attribute, Policy, Population
from auditlang.query.asking import Ask, both
from auditlang.results.figures import Figure
from auditlang.results.keys import Counts, Disclosure, Measure

UNKNOWN_LEFT_OUT = Measure("unknown_left_out", discloses=Disclosure(Counts.UNKNOWN_LEFT_OUT))


@dataclass(frozen=True)
class LeftOut:
    """Those whom a tool assessed."""

    for_group: Groups  # they meet every rule but those that read a compared attribute
    otherwise: Groups


def _unknown_among(groups: Groups) -> float:
    return groups.unknown + sum(group.size for group in groups.members if group.label_kind is LabelKind.UNKNOWN)


def _meets_other_rules(population: Population, by: Sequence[Attribute]) -> Expr:
    columns = set(row_columns(*(value for attribute in by for value in attribute.values)))
    parts = walk((keep.value for keep in population.keeps), lambda node: node.op == "and")
    return all_of(part for part in parts if part.op != "and" and columns.isdisjoint(row_columns(part))).is_true()


def find_left_out(
    population: Population, policy: Policy, attribute: Attribute, by: Sequence[Attribute]
) -> Ask[LeftOut]:
    is_kept, in_scope = all_of(keep.value for keep in population.keeps).is_true(), _meets_other_rules(population, by)
    assessed = policy.score if policy.score and (policy.is_score_alone or policy.budget) else policy.selection
    dropped = Subset.read(population).within(~is_kept, assessed.is_known())
    parts = yield from both(
        find_groups(attribute, dropped.within(in_scope)), find_groups(attribute, dropped.within(~in_scope))
    )
    return LeftOut(*parts)


def unsettled_labels(by: Sequence[Attribute], counted: Iterable[tuple[Groups, LeftOut | None]]) -> list[str]:
    levels: dict[str, dict[Level, None]] = {attribute.name: {} for attribute in by[:2]}
    for groups, left_out in counted:
        if groups.attribute.name in levels:
            seen = [*groups.members, *(left_out.for_group.members if left_out else ())]
            levels[groups.attribute.name] |= dict.fromkeys(group.levels[0] for group in seen)
    return list(dict.fromkeys(level.label for held in levels.values() for level in eeo.unsettled(held)))


def table(assessment: Assessment, median: float | None, left_out: LeftOut | None) -> Addition:
    tally, metrics = assessment.tally, selection_ratios(assessment.tally.policy)[:1]
    titles = ["Selected", "Selection rate"] if median is None else ["Above median", "Scoring rate"]
    ruled, added, unknown = assessment, Addition(), 0.0
    if tally.policy.is_harm:
        ruled = replace(assessment, tally=replace(tally, policy=replace(tally.policy, is_harm=False)))
        metrics = [TO_MOST_SELECTED, *metrics]
        if ruled.can_compare:
            added.figures += [*ruled.unjudged(TO_MOST_SELECTED).figures, *ruled.uncompared(TO_MOST_SELECTED)]
    titles += [sentences.HARM_TITLES[metric.name] for metric in metrics] if tally.policy.is_harm else ["Impact ratio"]
    notes = list(sentences.ll144_notes(assessment, about_passed_over(ruled), median))
    if left_out:
        unknown = _unknown_among(left_out.for_group)
        notes += sentences.about_left_out(left_out.for_group.total - unknown, _unknown_among(left_out.otherwise))
        added.figures += [Figure(assessment.key(UNKNOWN_LEFT_OUT), estimate=unknown)] if unknown else []
    caption = tally.say("Impact ratios for “{decision}”, by {attribute}")
    added.add(ratio_table(assessment, metrics, caption, titles, " ".join(notes), unknown))
    return added
