"""Rows whose cluster is blank. Each person on them is a cluster of one.

Rows have no numbers, so their cells are told apart by the values that are summed. Those who are still alike then
get an equal share of their cell each.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from typing import Any

import numpy as np
from numpy.typing import NDArray

from auditlang.aggregates.subsets import Subset, cluster_keys, has_blank
from auditlang.expressions import Expr, Type, all_known, apply, choose, coalesce, literal, whole
from auditlang.language.model import Cluster
from auditlang.query.asking import Ask, ask
from auditlang.query.random_draws import uniform
from auditlang.query.requests import Measure, Request, Table
from auditlang.stats.arrays import Codes

MOST_ADDED_CLUSTERS = 200_000  # past this, several people share each, so that memory does not grow with the rows
_FILLERS = {Type.TEXT: literal(""), Type.WHOLE: whole(0), Type.FLAG: literal(False), Type.NUMBER: literal(0)}
_FILLERS[Type.DATE] = literal(datetime(1970, 1, 1))


@dataclass(frozen=True)
class _SplitTable(Table):
    first_copies: Codes

    def per_cell(self, values: NDArray[np.floating[Any]]) -> list[Expr]:
        """A blank key joins no row, so it is looked up as a filler and a flag."""
        keys: dict[Expr, np.ma.MaskedArray[Any, Any]] = {}
        for key, column in self.keys.items():
            held = column[self.first_copies]
            if (is_blank := np.ma.getmaskarray(held)).any():
                filled = held.data.copy()
                filled[is_blank] = _FILLERS[key.type].detail
                keys |= {coalesce(key, _FILLERS[key.type]): np.ma.asarray(filled)}
                keys |= {key.is_missing(): np.ma.asarray(is_blank)}
            else:
                keys[key] = held
        return Table(len(self.first_copies), keys, {}).per_cell(values[self.first_copies])


@dataclass(frozen=True)
class Unclustered:
    keys: tuple[Expr, ...]  # of the clusters
    content: tuple[Expr, ...]  # a further key, if rows of one cell can differ
    people: Measure
    per_cluster: float

    @classmethod
    def found_in(
        cls, table: Table, subset: Subset, clusters: Sequence[Cluster], summed: Sequence[Expr]
    ) -> "Unclustered | None":
        keys = tuple(cluster_keys(clusters))
        people = float(table[subset.people] @ has_blank(table, keys))
        if not people:
            return None
        are_many = people > MOST_ADDED_CLUSTERS
        values = [value for value in (*summed, subset.weight) if value.op != "literal"]
        drawn = apply("floor", uniform(values, 0) * (MOST_ADDED_CLUSTERS if are_many else 2**32))
        content = (choose([(all_known(keys), -1)], drawn),) if values else ()
        return cls(keys, content, subset.people, 2 * people / MOST_ADDED_CLUSTERS if are_many else 1)

    def ask(self, request: Request) -> Ask[Table]:
        """With a cell for each of these people, in one order."""
        table = (yield from ask(replace(request, fine=(*request.fine, *self.content)))).in_order()
        pieces = np.maximum(np.floor(table[self.people] / self.per_cluster), 1).astype(np.intp)
        copies = np.where(has_blank(table, self.keys), pieces, 1)
        source = np.repeat(np.arange(table.size), copies)
        measures = {
            measure: (values / copies if measure.function == "sum" else values)[source]
            for measure, values in table.measures.items()
        }
        keys = {key: values[source] for key, values in table.keys.items()}
        return _SplitTable(len(source), keys, measures, np.cumsum(copies) - copies)
