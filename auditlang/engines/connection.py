"""A DuckDB connection with bounded memory, no extensions, progress and interruption."""

import os
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor, wait
from pathlib import Path
from typing import Any, Protocol, TypeVar

import duckdb
from numpy.typing import NDArray

from auditlang.diagnostics import error
from auditlang.engines.scratch import refuse_if_out_of_room
from auditlang.query.statements import Statement

T = TypeVar("T")
MEMORY_VARIABLE = "AUDITLANG_MEMORY"
_MEGABYTES_PER_THREAD = 160
_MULTIPLES = (1, 3, 9)
_POLL_SECONDS = 0.2
_MANY_CELLS = 500_000
_READING_FAULTS = (
    duckdb.InvalidInputException,
    duckdb.IOException,
    duckdb.ConversionException,
    duckdb.NotImplementedException,
)


class UnreadableFile(Exception):
    """The engine could not read a file. The file's own class knows better words for why."""


class Fetcher(Protocol):
    def fetch(self, statement: Statement) -> dict[str, NDArray[Any]]: ...


class Connection:
    def __init__(self, scratch: Path, on_progress: Callable[[float], None]) -> None:
        self._on_progress = on_progress
        self._worker = ThreadPoolExecutor(1)
        self._duck = _connect(scratch)
        (threads,) = self._duck.execute("SELECT current_setting('threads')").fetchall()[0]
        least = max(2, threads) * _MEGABYTES_PER_THREAD
        # What does not fit goes to disk. Only a statement that cannot run at all, such as a very wide one, gets more.
        self._allowances = [f"{least * multiple}MB" for multiple in _MULTIPLES]
        if declared := os.environ.get(MEMORY_VARIABLE):
            self._allowances = [declared]
        try:
            self._allow_memory()
        except duckdb.Error:
            raise error(f"{MEMORY_VARIABLE} is not an amount of memory", "set it to, for example, 2GB") from None
        self._duck.execute(
            "SET TimeZone = 'UTC'; SET Calendar = 'gregorian'; SET python_enable_replacements = false;"
            "SET enable_progress_bar = true; SET enable_progress_bar_print = false; SET progress_bar_time = 0;"
            "PRAGMA disable_checkpoint_on_shutdown"  # the file is about to be deleted
        )

    def close(self) -> None:
        self._worker.shutdown()
        self._duck.close()

    def register(self, name: str, table: object) -> None:
        """Lets statements read an Arrow table in place."""
        self._run(lambda: self._duck.register(name, table))

    def fetch(self, statement: Statement) -> dict[str, NDArray[Any]]:
        sql, lookups = statement.local
        for name, lookup in lookups.items():
            self._duck.register(name, lookup.columns)
        result: dict[str, Any] = self._run(lambda: self._duck.execute(sql).fetchnumpy())
        for name in lookups:
            self._duck.unregister(name)
        if any(len(column) > _MANY_CELLS for column in result.values()):  # later passes will have as many
            self.expect_many_cells()
        return result

    def fetch_in_order(self, statement: Statement) -> dict[str, NDArray[Any]]:
        """Otherwise the first rows of a large file are those of whichever thread is quickest."""
        self._duck.execute("SET preserve_insertion_order = true")
        try:
            return self.fetch(statement)
        finally:
            self._duck.execute("SET preserve_insertion_order = false")

    def column_types(self, statement: Statement) -> dict[str, str]:
        description = self._run(lambda: self._duck.execute(statement.sql()).description)
        return {name: str(sql_type) for name, sql_type, *_ in description}

    def expect_many_cells(self) -> None:
        """In the first allowance, they would spill to disk."""
        if len(self._allowances) == len(_MULTIPLES) - 1:
            self._allow_memory()

    def _allow_memory(self) -> None:
        self._duck.execute("SET memory_limit = ?", [self._allowances.pop(0)])

    def _run(self, work: Callable[[], T]) -> T:
        """In another thread, so that this one can report progress and hear Ctrl-C."""
        running = self._worker.submit(work)
        try:
            while not wait([running], _POLL_SECONDS).done:
                self._on_progress(max(0.0, self._duck.query_progress()) / 100)
            return running.result()
        except duckdb.OutOfMemoryException:
            if self._allowances:
                self._allow_memory()
                return self._run(work)
            fix = f"free some temporary disk space, or allow more memory with, for example, {MEMORY_VARIABLE}=4GB"
            raise error("this audit needs more room than the engine has", fix) from None
        except duckdb.Error as problem:
            said = str(problem).partition("\n")[0]
            if isinstance(problem, duckdb.OperationalError | duckdb.FatalException):
                refuse_if_out_of_room(said)
            if isinstance(problem, _READING_FAULTS):
                raise UnreadableFile(said) from problem
            raise
        finally:
            while not running.done():
                self._duck.interrupt()
                wait([running], _POLL_SECONDS)


def _connect(scratch: Path) -> duckdb.DuckDBPyConnection:
    try:
        return duckdb.connect(
            scratch / "rows.duckdb",  # a table on disk is compressed, and scans faster than one in memory
            config={
                "autoinstall_known_extensions": False,
                "autoload_known_extensions": False,
                "temp_directory": str(scratch / "spill"),
                "preserve_insertion_order": False,
                "enable_external_file_cache": False,
                "fsync_mode": "none",
                # This one writes a shared value out again at each use, which can double a plan at every step.
                "disabled_optimizers": "partial_aggregate_pushdown",
            },
        )
    except duckdb.Error as problem:
        refuse_if_out_of_room(problem)
        raise
