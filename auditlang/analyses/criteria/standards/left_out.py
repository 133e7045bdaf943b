"""Those whom a tool assessed, and whom the population's rules keep out of a standard's tables."""

from collections.abc import Sequence
from dataclasses import dataclass

from auditlang.aggregates.groups import Groups, find_groups
from auditlang.aggregates.subsets import Subset
from auditlang.aggregates.unknown_labels import Standing
from auditlang.expressions import Expr, all_of, row_columns, walk
from auditlang.language.model import Attribute, Policy, Population
from auditlang.query.asking import Ask, both


@dataclass(frozen=True)
class LeftOut:
    for_group: Groups  # they meet every rule but those that read a compared attribute
    otherwise: Groups


def unknown_among(groups: Groups) -> float:
    return groups.unknown + sum(group.size for group in groups.members if group.standing is Standing.UNKNOWN)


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
