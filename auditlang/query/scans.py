"""Gathering requests into scans, and splitting a scan's result among them again."""

from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from auditlang.diagnostics import AuditError
from auditlang.expressions import TRUE, Expr, Type, combines_conditions, walk, within_row
from auditlang.query.requests import Measure, Request, Rows, Table

# Past this many keys the shared cells near the number of rows, and grouping twice is cheaper.
MAX_SHARED_KEYS = 24
# Past these, planning the statement and holding its sums cost more than reading the rows again.
MAX_SHARED_MEASURES = 200
MAX_SHARED_REQUESTS = 60
_MOST_GROUPINGS = 6


@dataclass
class Grouping:
    """Requests that one GROUP BY can serve: rows are grouped by all their keys, and the cells rolled up for each."""

    requests: list[Request] = field(default_factory=list)

    @property
    def where(self) -> Expr:
        """The filter on the rows. Filters that not all requests share become keys."""
        filters = {request.where for request in self.requests}
        return filters.pop() if len(filters) == 1 else TRUE

    @property
    def keys(self) -> list[Expr]:
        shared = (TRUE, self.where)
        filters = [request.where for request in self.requests if request.where not in shared]
        return list(dict.fromkeys([*(key for request in self.requests for key in request.keys), *filters]))

    @property
    def measures(self) -> list[Measure]:
        return list(dict.fromkeys(measure for request in self.requests for measure in request.measures))

    @property
    def row_keys(self) -> list[Expr]:
        """What the rows are grouped by. Keys that follow from these are worked out once for each cell, not each row."""
        keys = self.keys
        first, *others = self.requests
        # For one request, grouping twice pays only where it spares folding a text on every row.
        is_costly = first.is_large or len(first.measures) > MAX_SHARED_MEASURES
        if not others and (is_costly or first.above_one or all(key.unfolded() is key for key in keys)):
            return keys
        chosen: dict[Expr, None] = {}
        parts = (unwritten(node) for node in walk(keys, combines_conditions) if not combines_conditions(node))
        for part in sorted(parts, key=lambda node: node.depth):
            inputs = walk([part], lambda node: node not in chosen and within_row(node))
            if any(node.op in ("column", "field", "lookup", "pooled") and node not in chosen for node in inputs):
                chosen[part] = None
        return list(chosen) if len(chosen) <= MAX_SHARED_KEYS else keys

    def has_room_for(self, request: Request) -> bool:
        first, together = self.requests[0], [*self.requests, request]
        if first.rows != request.rows or set(first.fine) != set(request.fine) or len(together) > MAX_SHARED_REQUESTS:
            return False
        wider = Grouping(together)
        few_keys = len(wider.keys) <= MAX_SHARED_KEYS or len(wider.row_keys) <= MAX_SHARED_KEYS
        return few_keys and len(wider.measures) <= MAX_SHARED_MEASURES


def unwritten(key: Expr) -> Expr:
    """The column that a key only rewrites, if it is one: the folded form of a text, or the text of a whole number."""
    if key.op == "cast" and key.args[0].op == "column":
        return key.args[0]
    text = key.unfolded()
    columns = [node for node in walk([text], within_row) if node.op == "column"]
    if text.op == "case" and text.type is Type.TEXT and columns == [text.args[-1]]:
        return columns[0]  # some of its labels are gathered, and the rest stay
    return text if text.op == "column" else key


@dataclass(frozen=True)
class Scan:
    """One reading of the rows."""

    groupings: tuple[Grouping, ...]

    @cached_property
    def requests(self) -> list[Request]:
        return [request for grouping in self.groupings for request in grouping.requests]

    @property
    def rows(self) -> Rows:
        return self.requests[0].rows

    @cached_property
    def key_slots(self) -> dict[str, Type]:
        """The result's key columns, which the requests take turns to use."""
        return {slot: key.type for request in self.requests for slot, key in slots_of(request).items()}

    @cached_property
    def measure_slots(self) -> range:
        return range(max(len(request.measures) for request in self.requests))

    def has_room_for(self, grouping: Grouping) -> bool:
        together = [*self.groupings, grouping]
        return (
            self.rows == grouping.requests[0].rows
            and not any(request.is_large for member in together for request in member.requests)
            and len(together) <= _MOST_GROUPINGS
            and sum(len(member.requests) for member in together) <= MAX_SHARED_REQUESTS
            and sum(len(member.measures) for member in together) <= MAX_SHARED_MEASURES
        )

    def split(self, result: Mapping[str, NDArray[Any]]) -> dict[Request, Table]:
        tables = {}
        for number, request in enumerate(self.requests):
            cells = np.flatnonzero(result["request"] == number)
            if len(cells) > request.limit and request.too_many:
                raise AuditError(request.too_many)
            cells = cells[: request.limit]
            keys = {key: np.ma.asarray(result[slot][cells]) for slot, key in slots_of(request).items()}
            measures = {
                measure: np.ma.filled(result[f"measure_{slot}"][cells].astype(float, copy=False), measure.of_nothing)
                for slot, measure in enumerate(request.measures)
            }
            tables[request] = Table.of_cells(len(cells), keys, measures)
        return tables


def slots_of(request: Request) -> dict[str, Expr]:
    used: Counter[Type] = Counter()
    slots = {}
    for key in request.keys:
        used[key.type] += 1
        slots[f"{key.type.name.lower()}_{used[key.type]}"] = key
    return slots


def scans_for(requests: Iterable[Request], fans_out: bool = False) -> list[Scan]:
    """`fans_out` is whether the engine can stream one reading of the rows to several groupings."""
    groupings: list[Grouping] = []
    for request in dict.fromkeys(requests):
        grouping = next((other for other in groupings if other.has_room_for(request)), None)
        if grouping is None:
            groupings.append(grouping := Grouping())
        grouping.requests.append(request)
    scans: list[Scan] = []
    for grouping in groupings:
        at = next((at for at, scan in enumerate(scans) if fans_out and scan.has_room_for(grouping)), None)
        if at is None:
            scans.append(Scan((grouping,)))
        else:
            scans[at] = Scan((*scans[at].groupings, grouping))
    return scans
