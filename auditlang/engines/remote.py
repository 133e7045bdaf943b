"""An engine whose scans run on a server. Files of this machine are read here as ever, and the server is given them."""

from collections.abc import Callable, Collection, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import mkdtemp

from auditlang.diagnostics import error
from auditlang.engines.duck import DuckEngine, columns_of
from auditlang.engines.readers.files import DataFile
from auditlang.engines.server import Server, ServerTable
from auditlang.engines.tables import SourceTable
from auditlang.expressions import TRUE, Expr
from auditlang.language.outline import Source
from auditlang.query import loading
from auditlang.query.dialects import DUCKDB

MOST_VALUES_SENT = 2_000_000


class RemoteEngine(DuckEngine):
    def __init__(self, server: Server, on_progress: Callable[[float], None]) -> None:
        super().__init__(on_progress)
        self.server = server
        self._opened.callback(server.close)
        self._scanner = server
        self.dialect = server.dialect
        self._sent: dict[str, list[Expr]] = {}

    def open(self, source: Source, origin: Path | object, mentioned: Collection[str] = ()) -> None:
        found = self.server.find(source, origin)
        files: list[DataFile]
        files = [ServerTable(source, found, self.server, mentioned)] if found else self._local_files(source, origin)
        reader = self.server if found or self.server.read_in_place(files) else self._connection
        self.tables[source.name] = SourceTable(source, files, reader)

    @contextmanager
    def hashing(self, names: Iterable[str]) -> Iterator[Callable[[], dict[DataFile, str]]]:
        names = list(names)
        tables = [file for name in names for file in self.tables[name].files if isinstance(file, ServerTable)]
        for table in tables:
            table.fingerprint()
        with super().hashing(names) as digests:

            def confirmed() -> dict[DataFile, str]:
                for table in () if self.server.has_snapshot else tables:
                    table.fingerprint()
                return digests()

            yield confirmed

    def load(self, name: str, columns: Collection[Expr]) -> bool:
        """If all the data is local, the first look at it is too, so that an id that proves unique is never sent."""
        if not super().load(name, columns):
            return False
        if any(table.connection is self.server for table in self.tables.values()):
            self._provide(name, columns)
        else:
            self._scanner, self.dialect = self._connection, DUCKDB
        return True

    def use_only(self, name: str, columns: Collection[Expr]) -> None:
        super().use_only(name, columns)
        self._scanner, self.dialect = self.server, self.server.dialect
        self._provide(name, columns)

    def _provide(self, name: str, columns: Collection[Expr]) -> None:
        wanted = columns_of(name, columns)
        if self.tables[name].connection is self._connection and self._sent.get(name) != wanted:
            self._send(name, wanted)
            self._sent[name] = wanted

    def _send(self, name: str, columns: list[Expr]) -> None:
        """Only the columns that the spec uses, already checked and typed."""
        outputs = {cell.detail: cell for cell in map(loading.stored, columns)} or {f"{name} row": TRUE}
        rows = loading.select(name, outputs)
        if self.server.shares_files:
            path = str(Path(mkdtemp(dir=self._scratch), "rows.parquet"))
            self._connection.fetch(loading.export(rows, path))
            self.server.known[name] = self.server.read_parquet(path)
            return
        most = MOST_VALUES_SENT // len(outputs)
        if self._connection.fetch(loading.count(name, most + 1))["rows"][0] > most:
            source = self.tables[name].source
            cause = (
                f"{source.path} is too large to send to {self.server.name}: it has over {most:,} rows, and the limit "
                f"is {MOST_VALUES_SENT:,} values in the columns that the spec uses"
            )
            fix = f'load it there and write `data {name} {{ table: "…" }}`, or drop `--engine`'
            raise error(cause, fix, source.span)
        self.server.known[name] = self.server.send(self._connection.fetch(rows))
