"""What a database or a cluster must offer to serve as the engine, and how a table there is read as a file is."""

import hashlib
import json
import zlib
from abc import ABC, abstractmethod
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from pathlib import Path
from threading import Event
from typing import Any

from numpy.typing import NDArray

from auditlang.diagnostics import error
from auditlang.engines.readers.conversion import trimmed
from auditlang.engines.readers.files import SAMPLE_ROWS, DataFile, StoredColumn
from auditlang.engines.readers.typed import stored_as
from auditlang.expressions import Expr, Type
from auditlang.language.outline import Source
from auditlang.query import loading
from auditlang.query.dialects import Dialect
from auditlang.query.statements import Statement, self_contained
from auditlang.syntax.tree import normal_name

Columns = Mapping[str, NDArray[Any]]
# The sample of a column that the spec does not mention, such as an id. With none, loading would fetch its values.
_STAND_IN = ("2",)
_CHECKSUM_PARTS = 4
_ROWS_THAT_SHOW_SIZE = 1_000_000
_BYTES_IN_A_ROW = 100


@dataclass(frozen=True)
class FoundTable:
    """A table on the server."""

    rows: Statement
    types: dict[str, str]  # under DuckDB's names


class Server(ABC):
    name: str
    dialect: Dialect
    has_snapshot = False  # whether every statement is sure to see the same rows

    def __init__(self) -> None:
        self.known: dict[str, Statement] = {}

    @property
    def shares_files(self) -> bool:
        """Whether it runs on this machine, and so can `read_parquet`."""
        return False

    @abstractmethod
    def close(self) -> None: ...

    @abstractmethod
    def find(self, source: Source, origin: object) -> FoundTable | None:
        """The table that a source names, or None if the source is on this machine."""

    @abstractmethod
    def send(self, columns: Columns) -> Statement:
        """Makes a small table readable there."""

    @abstractmethod
    def run(self, statement: Statement) -> dict[str, NDArray[Any]]: ...

    def read_in_place(self, files: list[DataFile]) -> bool:
        """Makes these files of this machine readable there, if it can."""
        return False

    def read_parquet(self, path: str) -> Statement:
        raise NotImplementedError

    def fetch(self, statement: Statement) -> dict[str, NDArray[Any]]:
        if statement.defines:
            self.known[statement.defines] = statement
            return {}
        return self.run(statement)

    def sql(self, statement: Statement, dialect: Dialect) -> str:
        query = statement.build(dialect)
        lookups = {name: self.send(lookup.columns) for name, lookup in query.lookups.items()}
        return self_contained(query.tree, self.known | lookups, dialect).sql(dialect=dialect.name, copy=False)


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
            StoredColumn(trimmed(name), cell, storage, samples.get(name, _STAND_IN), exact.get(name, text))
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
