"""Requests that one GROUP BY can serve: the rows are grouped by all their keys, and those cells rolled up for each."""

from dataclasses import dataclass, field

from auditlang.expressions import TRUE, Expr, Type, combines_conditions, walk, within_row
from auditlang.query.requests import Measure, Request

# Past this many keys the shared cells near the number of rows, and grouping twice is cheaper.
MAX_SHARED_KEYS = 24
# Past these, planning the statement and holding its sums cost more than reading the rows again.
MAX_SHARED_MEASURES = 200
MAX_SHARED_REQUESTS = 60


@dataclass
class Grouping:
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
        if not others and (first.is_large or first.above_one or all(key.unfolded() is key for key in keys)):
            return keys
        chosen: dict[Expr, None] = {}
        parts = (_unwritten(node) for node in walk(keys, combines_conditions) if not combines_conditions(node))
        for part in sorted(parts, key=lambda node: node.depth):
            inputs = walk([part], lambda node: node not in chosen and within_row(node))
            if any(node.op in ("column", "field", "lookup") and node not in chosen for node in inputs):
                chosen[part] = None
        return list(chosen) if len(chosen) <= MAX_SHARED_KEYS else keys

    def has_room_for(self, request: Request) -> bool:
        first, together = self.requests[0], [*self.requests, request]
        if first.rows != request.rows or set(first.fine) != set(request.fine) or len(together) > MAX_SHARED_REQUESTS:
            return False
        wider = Grouping(together)
        few_keys = len(wider.keys) <= MAX_SHARED_KEYS or len(wider.row_keys) <= MAX_SHARED_KEYS
        return few_keys and len(wider.measures) <= MAX_SHARED_MEASURES


def _unwritten(key: Expr) -> Expr:
    """The column that a key only rewrites, if it is one: the folded form of a text, or the text of a whole number."""
    if key.op == "cast" and key.args[0].op == "column":
        return key.args[0]
    text = key.unfolded()
    columns = [node for node in walk([text], within_row) if node.op == "column"]
    if text.op == "case" and text.type is Type.TEXT and columns == [text.args[-1]]:
        return columns[0]  # some of its labels are gathered, and the rest stay
    return text if text.op == "column" else key
