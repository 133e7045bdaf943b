"""A table on a server, which is read as a file is."""

import hashlib
import json
import zlib
from collections.abc import Collection
from pathlib import Path
from threading import Event

from auditlang.diagnostics import error
from auditlang.engines.readers.conversion import trimmed
from auditlang.engines.readers.files import SAMPLE_ROWS, DataFile, StoredColumn
from auditlang.engines.readers.typed import stored_as
from auditlang.engines.server import FoundTable, Server
from auditlang.expressions import Expr, Type
from auditlang.language.outline import Source
from auditlang.query import loading
from auditlang.syntax.tree import normal_name

_CHECKSUM_PARTS = 4
_ROWS_THAT_SHOW_SIZE = 1_000_000
_BYTES_IN_A_ROW = 100


class ServerTable(DataFile):
    reader: str
    rows: int  # known once it has been fingerprinted

    def __init__(self, source: Source, found: FoundTable, server: Server, mentioned: Collection[str]) -> None:
        """No value of a column leaves the server unless the spec mentions that column."""
        super().__init__(Path(), source.path)
        if not found.types:
            raise error(f"{source.path} has no columns", "name another table", source.span)
        self._server, self.reader = server, f"table {source.name}"
        server.known[self.reader] = found.rows
        self._texts = {name: Expr("cast", Type.TEXT, (loading.raw(name, Type.NUMBER),)) for name in found.types}
        stored = {name: stored_as(name, sql_type, None) for name, sql_type in found.types.items()}
        texts = {name: text or cell.as_text() for name, (cell, _, text) in stored.items()}
        # A decimal may be a code with more digits than a number holds.
        exact = {name: self._texts[name] for name, sql_type in found.types.items() if sql_type == "DECIMAL"}
        samples = self._sample({name: cell for name, cell in (texts | exact).items() if normal_name(name) in mentioned})
        self.columns = [
            StoredColumn(trimmed(name), cell, storage, samples.get(name, []), exact.get(name, text))
            for name, (cell, storage, text) in stored.items()
        ]
        self._digest = ""

    @property
    def size(self) -> int:
        """A guess, which only has to tell small from large."""
        return int(self._server.fetch(loading.count(self.reader, _ROWS_THAT_SHOW_SIZE))["rows"][0]) * _BYTES_IN_A_ROW

    def locate(self, position: int, values: Collection[str]) -> None:
        """A table's rows have no place."""

    def fingerprint(self) -> None:
        """Of every column's name and every row, in any order. Refuses a table that has changed since the last time."""
        found = self._server.fetch(loading.checksum(self.reader, list(self._texts.values()), _CHECKSUM_PARTS))
        rows, *sums = (int(column.tolist()[0] or 0) for column in found.values())
        digest = hashlib.sha256(json.dumps([list(self._texts), rows, sums]).encode()).hexdigest()
        if self._digest not in ("", digest):
            cause = f"{self.name} changed during the audit, so its figures may not describe the same rows"
            raise error(cause, "audit a copy of it, or a view of one version, that nothing writes to")
        self.rows, self._digest = rows, digest

    def sha256(self, abandoned: Event) -> str:
        return self._digest

    def _sample(self, texts: dict[str, Expr]) -> dict[str, list[str]]:
        samples: dict[str, list[str]] = {name: [] for name in texts}
        if texts:
            found = self._server.fetch(loading.distinct_values(self.reader, list(texts.values()), SAMPLE_ROWS))
            columns = list(samples.values())
            for position, value in zip(found["position"].tolist(), found["value"].tolist(), strict=True):
                columns[position].append(value or "")
        # In an order that is the same on every server, and favors no range of values.
        return {name: sorted(values, key=lambda value: zlib.crc32(value.encode())) for name, values in samples.items()}
