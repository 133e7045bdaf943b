"""Who takes part in many pairs although the spec does not say so, as a tester or an employer may."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace

from auditlang.aggregates.subsets import FEWEST_CLUSTERS, Subset, cluster_keys
from auditlang.expressions import ONE, Expr, Type, all_known, row_columns
from auditlang.language.columns import Schema
from auditlang.language.model import Attribute, Cluster, Population
from auditlang.population.dependence import FEWEST_IDS, id_columns, named_keys, pooled_at_random
from auditlang.query.asking import Ask, ask, together
from auditlang.query.requests import Request, highest, lowest, pooled, total

_WHICH = " ?(id|name|code|no|number)"
_PARTY = (
    "(tester|auditor|shopper|caller|actor|employer|firm|company|landlord|recruiter|interviewer|first ?name)"
    f"({_WHICH})?|(person|applicant|candidate|tenant|borrower|customer|agent|lender){_WHICH}"
)
_LEAST_SHARE_REUSED = 0.05  # of the rows
_MOST_WAYS = 3
_MOST_ROWS, _POOLS = 200_000, 200  # each member of a pair brings a cluster, so the cells are the square of the pools


def _is_party(cluster: Cluster) -> bool:
    return cluster.is_personal or bool(re.fullmatch(_PARTY, cluster.label))


def parties(schema: Schema, unit: str) -> list[Cluster]:
    """The ids, and the columns that are named for someone who takes part in a test."""
    named = (Cluster(name.replace("_", " "), (key,), is_implied=True) for name, key in named_keys(schema).items())
    return list({cluster.keys: cluster for cluster in (*filter(_is_party, named), *id_columns(schema, unit))}.values())


@dataclass(frozen=True)
class Pairing:
    population: Population
    keys: tuple[Expr, ...]
    attribute: Attribute
    declared: Sequence[Cluster]
    parties: Sequence[Cluster]

    @property
    def suspects(self) -> list[Cluster]:
        read = set(row_columns(*self.attribute.values, *cluster_keys(self.declared)))
        return [each for each in self.parties if each.keys != self.keys and read.isdisjoint(row_columns(*each.keys))]

    @property
    def columns(self) -> list[Expr]:
        return [key.unfolded() for cluster in self.suspects for key in cluster.keys]

    def reused(self) -> Ask[tuple[Cluster, ...]]:
        """Those with the fewest values. Only totals over all of a column's values come back."""
        if not self.suspects:
            return ()
        kept = Subset.kept(self.population).within(all_known(self.keys), self.attribute.known)
        groups = yield from ask(kept.request([kept.people], self.attribute.keys))
        counts = yield from together(self._count(kept, cluster, groups.size) for cluster in self.suspects)
        found = sorted((entry for entry in zip(counts, self.suspects, strict=True) if entry[0]), key=lambda at: at[0])
        if groups.sum(kept.people) <= _MOST_ROWS:
            return tuple(cluster for _, cluster in found[:_MOST_WAYS])
        return tuple(pooled_at_random(cluster, _POOLS) if count > _POOLS else cluster for count, cluster in found[:1])

    def _count(self, kept: Subset, cluster: Cluster, groups: int) -> Ask[float]:
        """How many values it has, if they tie pairs together. Otherwise zero."""
        used = kept.within(all_known(cluster.keys)).where

        def varies(keys: Sequence[Expr]) -> Expr:
            code = Expr("hash", Type.WHOLE, tuple(keys)).as_number().only_if(used)
            return (pooled(lowest(code)) < pooled(highest(code))).as_number()

        size = pooled(total(ONE.only_if(used)))
        measures = tuple(map(total, (ONE, size, size * varies(self.keys), size * varies(self.attribute.keys))))
        by_value = replace(kept.rows, pooled_by=tuple(key.only_if(used) for key in cluster.keys))
        table = yield from ask(Request(by_value, measures, where=size.is_known()))
        values, rows, reused, in_both_groups = map(table.sum, measures)
        is_a_member = in_both_groups < rows / 2
        # A declared cluster is the spec's word on what whole pairs share.
        if not reused > _LEAST_SHARE_REUSED * rows or (self.declared and not is_a_member):
            return 0
        fewest = groups + 1 if is_a_member else FEWEST_CLUSTERS  # one value to a group only names it
        return values if values >= (fewest if _is_party(cluster) else max(fewest, FEWEST_IDS)) else 0
