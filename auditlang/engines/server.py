"""What a database or a cluster must offer to serve as the engine."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from numpy.typing import NDArray

from auditlang.engines.readers.files import DataFile
from auditlang.language.outline import Source
from auditlang.query.catalog import self_contained
from auditlang.query.dialects import Dialect
from auditlang.query.statements import Statement

Columns = Mapping[str, NDArray[Any]]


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
