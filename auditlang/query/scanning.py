"""A scan to one SQL statement."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial

from sqlglot import exp

from auditlang.expressions import ONE, TRUE, Expr, Type, walk, within_row
from auditlang.query.dialects import SPARK
from auditlang.query.merging import source_of
from auditlang.query.relations import Relation, Steps
from auditlang.query.requests import COPIES, Measure, Request
from auditlang.query.scans import Grouping, Scan, slots_of
from auditlang.query.statements import Query, Statement, each_number, grouped, select_from, union_all, with_steps
from auditlang.query.translation import Sql, aggregate, cast, field, named

_number = exp.Literal.number


def scan_statement(scan: Scan, statistics: Mapping[Expr, float | None] | None, is_condensed: bool = False) -> Statement:
    """Without `statistics`, those of the population are left as placeholders."""
    return Statement(lambda dialect: _query(scan, Steps(statistics, dialect), is_condensed))


def _query(scan: Scan, steps: Steps, is_condensed: bool) -> Query:
    source = source_of(scan.rows, is_condensed)
    if scan.rows.first:
        source = steps.add(select_from(source, [exp.Star()]).limit(scan.rows.first), "first rows")
    rows = Relation(steps, source)
    copies = COPIES if is_condensed and not scan.rows.merged_by else ONE
    rows.link(scan.rows.links)
    if scan.rows.pooled_by:
        rows, copies = _pool(rows, scan, copies), ONE

    aggregations = [_Aggregation.of(grouping, copies) for grouping in scan.groupings]
    values = iter(rows.compute([value for aggregation in aggregations for value in aggregation.inputs]))
    shared = rows.share() if len(aggregations) > 1 else None
    selects = [
        select
        for grouping, aggregation in zip(scan.groupings, aggregations, strict=True)
        for select in _RollUp(scan, grouping, aggregation.over(rows, values, "grouped rows")).selects()
    ]
    return Query(with_steps(union_all(selects), steps.tables, shared), steps.lookups)


def _pool(rows: Relation, scan: Scan, copies: Expr) -> Relation:
    used = (value for request in scan.requests for value in request.expressions)
    nodes = [node for node in walk(used, within_row) if node.op == "pooled"]
    pooling = _Aggregation(TRUE, scan.rows.pooled_by, [Measure(node.detail, node.args[0]) for node in nodes], copies)
    if scan.rows.pooled_where is not TRUE:
        rows.keep(scan.rows.pooled_where)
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
            replace(measure, of=measure.of.as_number()) if measure.of.type in (Type.FLAG, Type.MISSING) else measure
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
        for index, measure in enumerate(self.measures):
            value = aggregate(measure.function, self._measured(measure), next(inputs), rows.steps.dialect)
            outputs.append(named(value, f"cell_{index}"))
        select = grouped(select_from(rows.name, outputs, None if self.where is TRUE else where), len(self.keys))
        cells = Relation(rows.steps, rows.steps.add(select, title))
        cells.ready = {key: partial(field, f"group_{index}") for index, key in enumerate(self.keys)}
        return cells

    def _measured(self, measure: Measure) -> Expr:
        return measure.of.as_number() * self.copies if measure.function == "sum" else measure.of


class _RollUp:
    """A grouping's cells to those of each of its requests, in columns that all requests of the scan share."""

    def __init__(self, scan: Scan, grouping: Grouping, cells: Relation) -> None:
        self._scan, self._grouping, self._steps = scan, grouping, cells.steps
        self._keys = {key: f"key_{index}" for index, key in enumerate(grouping.keys)}
        self._measures = {measure: index for index, measure in enumerate(grouping.measures)}
        keys = map(named, cells.compute(grouping.keys), self._keys.values())
        self._cells = self._steps.add(select_from(cells.name, [exp.Star(), *keys]), "shared cells")

    def selects(self) -> list[exp.Select]:
        first, *others = requests = self._grouping.requests
        if not others and self._grouping.row_keys == self._grouping.keys:
            return [self._select(first, self._cell, self._having(first, self._cell))]
        return [self._all_together()] if self._steps.dialect is SPARK else list(map(self._rolled_up, requests))

    def _rolled_up(self, request: Request) -> exp.Select:
        select = self._select(request, self._rolled, self._filter(request))
        select.group_by(*map(self._key, request.keys), copy=False)
        return select.having(self._having(request, self._rolled), copy=False)

    def _select(self, request: Request, measured: Callable[[Measure], Sql], where: Sql | None) -> exp.Select:
        slots = slots_of(request)
        outputs = [named(_number(self._scan.requests.index(request)), "request")]
        for key_slot, slot_type in self._scan.key_slots.items():
            key = self._key(slots[key_slot]) if key_slot in slots else cast(exp.Null(), slot_type)
            outputs.append(named(key, key_slot))
        for slot in self._scan.measure_slots:
            value = measured(request.measures[slot]) if slot < len(request.measures) else exp.Null()
            outputs.append(named(cast(value, Type.NUMBER), f"measure_{slot}"))
        return select_from(self._cells, outputs, where).limit(request.limit + 1, copy=False)

    def _all_together(self) -> exp.Select:
        """Spark would scan the rows again for each mention of the cells, so each cell is copied for each request."""
        requests = self._scan.requests
        outputs = [field("request")]
        for key_slot in self._scan.key_slots:
            keys = (self._key(slots[key_slot]) if key_slot in slots else None for slots in map(slots_of, requests))
            outputs.append(named(_by_request(keys), key_slot))
        key_count = len(outputs)
        for slot in self._scan.measure_slots:
            values = (self._rolled(each.measures[slot]) if slot < len(each.measures) else None for each in requests)
            outputs.append(named(cast(_by_request(values), Type.NUMBER), f"measure_{slot}"))
        where = _by_request(map(self._filter, requests), exp.true())
        select = grouped(select_from(self._cells, outputs, where), key_count)
        select.set("joins", [each_number("request", len(requests))])
        havings = (self._having(request, self._rolled) for request in requests)
        select.set("having", exp.Having(this=_by_request(havings, exp.true())))
        order = exp.Order(expressions=[field("request")])
        place = named(exp.Window(this=exp.RowNumber(), partition_by=[field("request")], order=order), "place")
        numbered = self._steps.add(select_from(self._steps.add(select), [exp.Star(), place]))
        most = _by_request(_number(request.limit + 1) for request in requests)
        return select_from(numbered, [exp.Star()], exp.LTE(this=field("place"), expression=most))

    def _filter(self, request: Request) -> Sql | None:
        return None if request.where in (TRUE, self._grouping.where) else self._key(request.where)

    def _having(self, request: Request, measured: Callable[[Measure], Sql]) -> Sql | None:
        return exp.GT(this=measured(request.above_one), expression=_number(1)) if request.above_one else None

    def _key(self, key: Expr) -> Sql:
        return field(self._keys[key], self._cells)

    def _cell(self, measure: Measure) -> Sql:
        return field(f"cell_{self._measures[measure]}")

    def _rolled(self, measure: Measure) -> Sql:
        return aggregate(measure.function, Expr("field", Type.NUMBER), self._cell(measure), self._steps.dialect)


def _by_request(values: Iterable[Sql | None], otherwise: Sql | None = None) -> Sql:
    branches = [exp.If(this=_number(number), true=value) for number, value in enumerate(values) if value]
    return exp.Case(this=field("request"), ifs=branches, default=otherwise) if branches else otherwise or exp.Null()
