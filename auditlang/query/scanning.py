"""A scan to one SQL statement."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import partial

from auditlang.expressions import ONE, TRUE, Expr, Type, walk, within_row
from auditlang.query.groupings import Grouping
from auditlang.query.merging import source_of
from auditlang.query.relations import Relation, Steps
from auditlang.query.requests import COPIES, Measure
from auditlang.query.rollups import RollUp
from auditlang.query.scans import Scan
from auditlang.query.statements import Query, Statement, grouped, select_from, union_all, with_steps
from auditlang.query.translation import Sql, aggregate, field, named


def scan_statement(scan: Scan, statistics: Mapping[Expr, float | None] | None, is_condensed: bool = False) -> Statement:
    """Without `statistics`, those of the population are left as placeholders."""
    return Statement(lambda dialect: _query(scan, Steps(statistics, dialect), is_condensed))


def _query(scan: Scan, steps: Steps, is_condensed: bool) -> Query:
    rows = Relation(steps, source_of(scan.rows, is_condensed))
    copies = COPIES if is_condensed and not scan.rows.merged_by else ONE
    for link in scan.rows.links:
        other = Relation(steps, link.table)
        right = other.compute(link.right)
        rows.join(other.name, list(zip(rows.compute(link.left), right, strict=True)))
    if scan.rows.pooled_by:
        rows, copies = _pool(rows, scan, copies), ONE

    aggregations = [_Aggregation.of(grouping, copies) for grouping in scan.groupings]
    values = iter(rows.compute([value for aggregation in aggregations for value in aggregation.inputs]))
    shared = rows.share() if len(aggregations) > 1 else None
    selects = [
        select
        for grouping, aggregation in zip(scan.groupings, aggregations, strict=True)
        for select in RollUp(scan, grouping, aggregation.over(rows, values, "grouped rows")).selects()
    ]
    return Query(with_steps(union_all(selects), steps.tables, shared), steps.lookups)


def _pool(rows: Relation, scan: Scan, copies: Expr) -> Relation:
    used = (value for request in scan.requests for value in request.expressions)
    nodes = [node for node in walk(used, within_row) if node.op == "pooled"]
    pooling = _Aggregation(TRUE, scan.rows.pooled_by, [Measure(node.detail, node.args[0]) for node in nodes], copies)
    pools = pooling.over(rows, iter(rows.compute(pooling.inputs)), "pooled rows")
    pools.ready = {node: partial(field, f"cell_{at}") for at, node in enumerate(nodes)}
    return pools


@dataclass(frozen=True)
class _Aggregation:
    where: Expr
    keys: Sequence[Expr]
    measures: Sequence[Measure]
    copies: Expr

    @classmethod
    def of(cls, grouping: Grouping, copies: Expr) -> "_Aggregation":
        measures = [
            Measure(measure.function, measure.of.as_number())
            if measure.of.type in (Type.FLAG, Type.MISSING)
            else measure
            for measure in grouping.measures
        ]
        return cls(grouping.where, grouping.row_keys, measures, copies)

    @property
    def inputs(self) -> list[Expr]:
        return [self.where, *self.keys, *map(self._measured, self.measures)]

    def over(self, rows: Relation, inputs: Iterator[Sql], title: str) -> Relation:
        """Takes the SQL for its own `inputs`, and leaves the rest."""
        where = next(inputs)
        outputs = [named(next(inputs), f"group_{index}") for index in range(len(self.keys))]
        outputs += [
            named(
                aggregate(measure.function, self._measured(measure), next(inputs), rows.steps.dialect), f"cell_{index}"
            )
            for index, measure in enumerate(self.measures)
        ]
        select = grouped(select_from(rows.name, outputs, None if self.where is TRUE else where), len(self.keys))
        cells = Relation(rows.steps, rows.steps.add(select, title))
        cells.ready = {key: partial(field, f"group_{index}") for index, key in enumerate(self.keys)}
        return cells

    def _measured(self, measure: Measure) -> Expr:
        return measure.of.as_number() * self.copies if measure.function == "sum" else measure.of
