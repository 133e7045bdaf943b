"""The output file: one line for each request in the journal."""

import csv
import io
import re
from collections.abc import Callable, Iterable, Iterator
from itertools import chain, count
from pathlib import Path

from auditlang.diagnostics import printable
from auditlang.probing.clock import timestamp
from auditlang.probing.fields import MAX_FIELDS, Redactor
from auditlang.probing.queries import Queries
from auditlang.probing.schedule import Request

_REQUEST_COLUMNS = ["polled_at", "round", "round_at", "query", "attempt", "status", "error"]
_PAIR_COLUMNS = ["match", "pair_order", "pair_lag"]
_LONGEST_NAME = 100


class Table:
    def __init__(self, path: Path, queries: Queries, chosen: Iterable[str], redactor: Redactor) -> None:
        self._path, self._queries, self._chosen = path.resolve(), queries, list(chosen)
        self._query_cells = [[printable(redactor.clean(cell)) for cell in row.values()] for row in queries.rows]
        self._fields = self._chosen

    def is_start_of(self, requests: Callable[[], Iterable[Request]]) -> bool:
        """Whether each whole line of the file is what these requests give."""
        expected = self._lines(requests(), self._fields_of(requests()))
        with self._path.open("rb") as stream:
            return all(line == next(expected, None) for line in stream if line.endswith(b"\n"))

    def rewrite(self, requests: Callable[[], Iterable[Request]]) -> None:
        self._fields = self._fields_of(requests())
        staging = self._path.with_name(f".{self._path.name}.new")
        try:
            with staging.open("wb") as stream:
                stream.writelines(self._lines(requests(), self._fields))
            staging.replace(self._path)
        finally:
            staging.unlink(missing_ok=True)

    def has_columns_for(self, request: Request) -> bool:
        return request.cells.keys() <= set(self._fields)

    def has_room_for(self, fields: Iterable[str]) -> bool:
        return bool(self._chosen) or len({*self._fields, *fields}) <= MAX_FIELDS

    def append(self, request: Request) -> None:
        with self._path.open("ab") as stream:
            stream.write(_line(self._row(request, self._fields)))

    def _fields_of(self, requests: Iterable[Request]) -> list[str]:
        return list(dict.fromkeys(chain(self._chosen, (name for request in requests for name in request.cells))))

    def _lines(self, requests: Iterable[Request], fields: list[str]) -> Iterator[bytes]:
        yield _line(self._header(fields))
        for request in requests:
            yield _line(self._row(request, fields))

    def _header(self, fields: list[str]) -> list[str]:
        header = _REQUEST_COLUMNS + (_PAIR_COLUMNS if self._queries.pair_column else [])
        taken = set(header)
        wanted = [(printable(column), "query") for column in self._queries.columns]
        for name, origin in wanted + [(_identifier(field) or "value", "response") for field in fields]:
            candidates = chain([name, f"{origin}_{name}"], (f"{origin}_{name}_{number}" for number in count(2)))
            header.append(next(free for free in candidates if _identifier(free).lower() not in taken))
            taken.add(_identifier(header[-1]).lower())
        return header

    def _row(self, request: Request, fields: list[str]) -> list[object]:
        row: list[object] = [timestamp(request.sent_at), request.round, timestamp(request.round_at)]
        row += [request.query + 1, request.attempt, request.status, request.failure]
        if self._queries.pair_column:
            match = f"r{request.round}p{request.batch + 1}"
            row += [match, request.turn + 1, f"{request.sent_at - request.batch_at:.4f}"]
        return [*row, *self._query_cells[request.query], *map(request.cells.get, fields)]


def _identifier(name: str) -> str:
    return re.sub(r"[\W_]+", "_", name).strip("_")[:_LONGEST_NAME]


def _line(cells: Iterable[object]) -> bytes:
    text = io.StringIO()
    csv.writer(text, lineterminator="\n").writerow(cells)
    return text.getvalue().encode()
