"""The local engine: files, read by DuckDB."""

from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from pathlib import Path
from threading import Event
from typing import Self

import numpy as np

from auditlang.diagnostics import error
from auditlang.engines.connection import Connection, Fetcher, UnreadableFile
from auditlang.engines.readers.delimited import DelimitedFile
from auditlang.engines.readers.files import DataFile
from auditlang.engines.readers.headers import refuse_stored_labels
from auditlang.engines.scratch import refuse_if_out_of_room, scratch_folder
from auditlang.engines.sources import open_files
from auditlang.engines.tables import SourceTable
from auditlang.expressions import Expr
from auditlang.language.model import Column
from auditlang.language.outline import Source
from auditlang.query import loading, merging
from auditlang.query.dialects import DUCKDB
from auditlang.query.listing import Listing, listing_statement
from auditlang.query.requests import Request, Table
from auditlang.query.scanning import scan_statement
from auditlang.query.scans import Scan

FEWEST_ROWS = 1_000_000
ROWS_LOOKED_AT = 250_000
_MOST_ALONE = 0.05


class DuckEngine:
    def __init__(self, on_progress: Callable[[float], None]) -> None:
        with ExitStack() as opened:
            self._scratch = opened.enter_context(scratch_folder())
            self._connection = Connection(self._scratch, on_progress)
            opened.callback(self._connection.close)
            self._opened = opened.pop_all()
        self._scanner: Fetcher = self._connection
        self.dialect = DUCKDB
        self.tables: dict[str, SourceTable] = {}
        self._condensers: dict[str, Condenser] = {}
        self._merged: dict[str, tuple[Expr, ...]] = {}  # by table, the columns by which its rows were last merged

    def __enter__(self) -> Self:
        return self

    def __exit__(self, _kind: object, problem: BaseException | None, _trace: object) -> None:
        """A failure may only be the sign of a file that changed, or of a full disk."""
        self._opened.close()
        if isinstance(problem, Exception):
            self.confirm_unchanged(self.tables)
        if isinstance(problem, OSError):
            refuse_if_out_of_room(problem)

    def confirm_unchanged(self, names: Iterable[str]) -> None:
        for name in names:
            for file in self.tables[name].files:
                if file.version:
                    file.version.confirm()

    def open(self, source: Source, origin: Path | object, mentioned: Collection[str] = ()) -> None:
        """`origin` is the folder from which the source's path starts, or a table in memory.

        `mentioned` holds every name by which the spec may use a column.
        """
        self.tables[source.name] = SourceTable(source, self._local_files(source, origin), self._connection)

    def _local_files(self, source: Source, origin: Path | object) -> list[DataFile]:
        if source.table is not None:
            fix = f"add `--engine postgresql://…` or `--engine spark`, or give a file with `--data {source.name}=PATH`"
            raise error(f"`{source.name}` is a table, and no engine that holds tables is named", fix, source.span)
        if source.is_url or type(origin).__module__.startswith("pyspark."):
            fix = "name a file of this machine or, for data that a cluster holds, make Spark the engine"
            raise error(f"`{source.name}` is not on this machine", fix, source.span)
        files = open_files(source, origin, self._connection, self._scratch)
        for file in files:
            if not isinstance(file, DelimitedFile):
                refuse_stored_labels(file, source)
        return files

    @property
    def schemas(self) -> dict[str, list[Column]]:
        return {name: table.schema for name, table in self.tables.items()}

    @contextmanager
    def hashing(self, names: Iterable[str]) -> Iterator[Callable[[], dict[DataFile, str]]]:
        """Fingerprints the files of these tables while other work goes on, and offers the result."""
        files = [file for name in names for file in self.tables[name].files]
        abandoned = Event()
        with ThreadPoolExecutor(1) as worker:
            try:
                yield worker.submit(lambda: {file: file.sha256(abandoned) for file in files}).result
            finally:
                abandoned.set()

    def load(self, name: str, columns: Collection[Expr]) -> bool:
        """Makes a table ready for scans. False if its schema has changed."""
        wanted = columns_of(name, columns)
        self._start_afresh(name, wanted)
        return self.tables[name].load(wanted)

    def use_only(self, name: str, columns: Collection[Expr]) -> None:
        """Later scans read no other columns than these, which are loaded."""
        self._start_afresh(name, columns)

    def _start_afresh(self, name: str, columns: Collection[Expr]) -> None:
        self._condensers[name] = Condenser(self._connection, name, columns_of(name, columns))
        self._merged.pop(name, None)

    def loading_sql(self, name: str, columns: Iterable[Expr]) -> str:
        table = self.tables[name]
        dialect = DUCKDB if table.connection is self._connection else self.dialect
        return table.statement(columns_of(name, columns)).sql(True, dialect)

    def scan(self, scan: Scan, statistics: Mapping[Expr, float | None]) -> dict[Request, Table]:
        name, condenser = scan.rows.table, self._condensers[scan.rows.table]
        if any(request.is_large for request in scan.requests):
            self._connection.expect_many_cells()
        try:
            if self.dialect is DUCKDB and not scan.rows.first:
                condenser.prepare_for(scan)
            if scan.rows.merged_by and self._merged.get(name) != scan.rows.merged_by:
                self._scanner.fetch(merging.merge_alike(scan.rows, condenser.is_condensed))
                self._merged[name] = scan.rows.merged_by
            return scan.split(self._scanner.fetch(scan_statement(scan, statistics, condenser.is_condensed)))
        except UnreadableFile as problem:
            source = self.tables[name].source
            raise error(f"{source.path} cannot be read: {problem}", "copy or export it again", source.span) from None

    def listed(self, listing: Listing, statistics: Mapping[Expr, float | None]) -> Table:
        """With a cell for each row."""
        found = self._scanner.fetch(listing_statement(listing, statistics))
        values = {value: np.ma.asarray(found[name]) for value, name in listing.outputs.items()}
        return Table(len(values[listing.order]), values, {})


def columns_of(table: str, columns: Iterable[Expr]) -> list[Expr]:
    found = {column for column in columns if column.detail.table == table}
    return sorted(found, key=lambda column: (column.detail, column.type.name))


class Condenser:
    """Scans on this machine read each distinct row only once, where a large table repeats its rows often."""

    def __init__(self, connection: Connection, table: str, columns: Sequence[Expr]) -> None:
        self._connection, self._table, self._columns = connection, table, columns
        self._scans = 0
        self._has_looked = self.is_condensed = False

    def prepare_for(self, scan: Scan) -> None:
        """Condensing costs about as much as two scans, so it waits until the audit shows itself to need more."""
        self._scans += 1
        if not self._has_looked and (self._scans > 2 or len(scan.groupings) > 1):
            self._has_looked = True
            if self._is_repetitive():
                self.condense()

    def condense(self) -> None:
        self._connection.fetch(merging.condense(self._table, self._columns))
        self.is_condensed = True

    def _is_repetitive(self) -> bool:
        """The share of rows with no duplicate estimates the chance that a further row is new (Good and Turing)."""
        counting = loading.count(self._table, FEWEST_ROWS)
        if not self._columns or self._connection.fetch(counting)["rows"][0] < FEWEST_ROWS:
            return False
        alone = self._connection.fetch(merging.count_alone(self._table, self._columns, ROWS_LOOKED_AT))["alone"][0]
        return bool(alone <= _MOST_ALONE * ROWS_LOOKED_AT)
