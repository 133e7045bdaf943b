"""Designs whose rows are less independent than they look."""

from collections import Counter

from auditlang.aggregates.groups import find_groups
from auditlang.aggregates.subsets import FEWEST_CLUSTERS, Subset, clusters_for
from auditlang.analyses.base import Analysis
from auditlang.diagnostics import Diagnostic
from auditlang.expressions import Expr, all_known
from auditlang.language.model import Attribute, Cluster, Population
from auditlang.query.asking import Ask, ask, together
from auditlang.query.requests import Request, Table
from auditlang.text import wording

AMPLE_CLUSTERS = 20
_MOST_COUNTED = 100_000


def clustering(question: Analysis, population: Population, attribute: Attribute) -> Ask[list[Diagnostic]]:
    declared = (*question.declared_clusters, *population.clusters)
    kept = Subset.kept(population).within(attribute.known)
    if clusters := clusters_for(attribute, declared):
        found = yield from together(_too_few(attribute, cluster, kept) for cluster in clusters)
        return list(filter(None, found))[:1]  # two ways of clustering are often one
    return []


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
