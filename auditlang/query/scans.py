"""Gathering requests into scans, and splitting a scan's result among them again."""

from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from auditlang.diagnostics import AuditError
from auditlang.expressions import Expr, Type
from auditlang.query.groupings import MAX_SHARED_MEASURES, MAX_SHARED_REQUESTS, Grouping
from auditlang.query.requests import Request, Rows, Table

_MOST_CELLS_SORTED = 200_000
_MOST_GROUPINGS = 6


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
            if not len(cells) and not request.keys:  # a total of nothing is still one cell
                blanks = {
                    measure: np.array([0.0 if measure.function == "sum" else np.nan]) for measure in request.measures
                }
                tables[request] = Table(1, {}, blanks)
                continue
            if len(cells) > request.limit and request.too_many:
                raise AuditError(request.too_many)
            cells = cells[: request.limit]
            keys = {key: np.ma.asarray(result[slot][cells]) for slot, key in slots_of(request).items()}
            measures = {
                measure: _filled(result[f"measure_{slot}"][cells], 0.0 if measure.function == "sum" else np.nan)
                for slot, measure in enumerate(request.measures)
            }
            table = Table(len(cells), keys, measures)
            # Sums over cells differ in their last digits with the order, which the engine does not promise.
            tables[request] = table.in_order() if len(cells) <= _MOST_CELLS_SORTED else table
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


def _filled(values: NDArray[Any], blank: float) -> NDArray[np.float64]:
    return np.asarray(np.ma.filled(values.astype(np.float64, copy=False), blank))
