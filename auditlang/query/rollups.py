"""A grouping's cells to those of each of its requests, in columns that all requests of the scan share."""

from collections.abc import Callable, Iterable
from functools import cached_property

from sqlglot import exp

from auditlang.expressions import TRUE, Expr, Type
from auditlang.query.dialects import SPARK
from auditlang.query.groupings import Grouping
from auditlang.query.relations import Relation
from auditlang.query.requests import Measure, Request
from auditlang.query.scans import Scan, slots_of
from auditlang.query.statements import each_number, grouped, select_from
from auditlang.query.translation import Sql, aggregate, cast, field, named

_number = exp.Literal.number


class RollUp:
    def __init__(self, scan: Scan, grouping: Grouping, cells: Relation) -> None:
        self._scan, self._grouping, self._steps = scan, grouping, cells.steps
        self._keys = {key: f"key_{index}" for index, key in enumerate(grouping.keys)}
        keys = [
            named(value, name) for name, value in zip(self._keys.values(), cells.compute(grouping.keys), strict=True)
        ]
        self._cells = self._steps.add(select_from(cells.name, [exp.Star(), *keys]), "shared cells")

    def selects(self) -> list[exp.Select]:
        first, *others = requests = self._grouping.requests
        if not others and self._grouping.row_keys == self._grouping.keys:
            return [self._select(first, self._cell, self._having(first, self._cell))]
        return [self._all_together()] if self._steps.dialect is SPARK else list(map(self._rolled_up, requests))

    def _rolled_up(self, request: Request) -> exp.Select:
        select = self._select(request, self._rolled, self._filter(request))
        if request.keys:
            select.set("group", exp.Group(expressions=[self._key(key) for key in request.keys]))
        if having := self._having(request, self._rolled):
            select.set("having", exp.Having(this=having))
        return select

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
            values = (
                self._rolled(request.measures[slot]) if slot < len(request.measures) else None for request in requests
            )
            outputs.append(named(cast(_by_request(values), Type.NUMBER), f"measure_{slot}"))
        select = grouped(
            select_from(self._cells, outputs, _by_request(map(self._filter, requests), exp.true())), key_count
        )
        select.set("joins", [each_number("request", len(requests))])
        havings = (self._having(request, self._rolled) for request in requests)
        select.set("having", exp.Having(this=_by_request(havings, exp.true())))
        order = exp.Order(expressions=[field("request")])
        place = named(exp.Window(this=exp.RowNumber(), partition_by=[field("request")], order=order), "place")
        numbered = self._steps.add(select_from(self._steps.add(select), [exp.Star(), place]))
        most = _by_request(_number(request.limit + 1) for request in requests)
        return select_from(numbered, [exp.Star()], exp.LTE(this=field("place"), expression=most))

    @cached_property
    def _measures(self) -> dict[Measure, int]:
        return {measure: index for index, measure in enumerate(self._grouping.measures)}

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
