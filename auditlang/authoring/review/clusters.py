"""Designs whose rows are less independent than they look."""

from collections import Counter

from auditlang.aggregates.groups import find_groups
from auditlang.aggregates.subsets import FEWEST_CLUSTERS, Subset, clusters_for
from auditlang.analyses.base import Analysis
from auditlang.diagnostics import Diagnostic
from auditlang.expressions import Expr, all_known, row_columns
from auditlang.language.model import Attribute, Cluster, Population
from auditlang.query.asking import Ask, ask, together
from auditlang.query.requests import Request, Table
from auditlang.text import wording

AMPLE_CLUSTERS = 20
_MOST_COUNTED = 100_000
_SHARED_BY = 1.5  # rows to a join key, on average


def clustering(question: Analysis, population: Population, attribute: Attribute) -> Ask[list[Diagnostic]]:
    declared = (*question.declared_clusters, *population.clusters)
    kept = Subset.kept(population).within(attribute.known)
    if clusters := clusters_for(attribute, declared):
        found = yield from together(_too_few(attribute, cluster, kept) for cluster in clusters)
        return list(filter(None, found))[:1]  # two ways of clustering are often one
    return [] if question.clusters_by_default else (yield from _shared_keys(attribute, kept))


def _cells(kept: Subset, keys: tuple[Expr, ...], groups: tuple[Expr, ...] = ()) -> Ask[Table]:
    where = kept.within(all_known(keys)).where
    return ask(Request(kept.rows, (kept.people,), groups, keys, where=where, limit=_MOST_COUNTED))


def _too_few(attribute: Attribute, cluster: Cluster, kept: Subset) -> Ask[Diagnostic | None]:
    table = yield from _cells(kept, cluster.keys, attribute.keys)
    if table.size >= _MOST_COUNTED:
        return None
    count = len(set(table.tuples(cluster.keys)))
    is_area = cluster in attribute.areas
    subject = f"the area attribute `{attribute.name}`" if is_area else f"`{attribute.name}`"
    places = "areas" if is_area else "clusters"
    fix = f"add data from more {places}; more rows from the same {places} will not help"
    if count < AMPLE_CLUSTERS:
        result = (
            f"With fewer than {FEWEST_CLUSTERS}, no verdict is given"
            if count < FEWEST_CLUSTERS
            else f"With fewer than {AMPLE_CLUSTERS}, intervals are wide and only a large gap can be found"
        )
        cause = f"{subject} rests on only {wording.counted(count, 'cluster')}, by {cluster.label}. {result}"
        return Diagnostic(cause, fix, attribute.span)
    alone = {key for key, cells in Counter(table.tuples(attribute.keys)).items() if cells == 1}
    if not (attribute.facets and alone):
        return None
    groups = yield from find_groups(attribute, kept)
    names = wording.listed(f"“{group.name}”" for group in groups.members if group.key in alone)
    cause = f"{subject} has all of {names} within a single cluster by {cluster.label}, which can support no verdict"
    return Diagnostic(cause, f"merge groups, or {fix}", attribute.span)


def _shared_keys(attribute: Attribute, kept: Subset) -> Ask[list[Diagnostic]]:
    """An attribute that a join gives to several rows at once describes a place or a repeat customer."""
    tables = {identity.table for identity in row_columns(*attribute.values)}
    for join in (join for join in kept.population.joins if join.table in tables):
        table = yield from _cells(kept, join.left)
        if 0 < table.size < _MOST_COUNTED and table.sum(kept.people) >= _SHARED_BY * table.size:
            cause = (
                f"`{attribute.name}` comes from `{join.table}`, each of whose rows describes several "
                f"{kept.population.unit.many}, and there are no clusters. Intervals will be too narrow"
            )
            fix = "add `kind: area` if it describes a place; otherwise give the population the join's key as `cluster`"
            return [Diagnostic(cause, fix, attribute.span)]
    return []
