"""Parquet files."""

import glob
from collections.abc import Collection
from pathlib import Path

from auditlang.engines.connection import Connection
from auditlang.engines.files import SAMPLE_ROWS, DataFile, StoredColumn
from auditlang.engines.readings import Storage, trim, trimmed
from auditlang.expressions import Expr, Type, apply
from auditlang.query.loading import FileReader, raw, select

_INTEGERS = ("TINYINT", "SMALLINT", "INTEGER", "BIGINT", "UTINYINT", "USMALLINT", "UINTEGER")


class ParquetFile(DataFile):
    def __init__(self, path: Path, name: str, connection: Connection) -> None:
        super().__init__(path, name)
        self._connection = connection
        self._extremes: dict[int, list[float | None]] = {}
        self.reader = FileReader("read_parquet", glob.escape(str(path)), {"hive_partitioning": False})
        types = connection.column_types(select(self.reader, limit=0))
        stored = {header: _stored(header, sql_type) for header, sql_type in types.items()}
        texts = {header: _text(cell) for header, (cell, _) in stored.items()}
        sample = connection.fetch(select(self.reader, texts, limit=SAMPLE_ROWS))
        # The engine renames a column whose name differs from another's only in case, which would hide the clash.
        schema = connection.fetch(
            select(FileReader("parquet_schema", self.reader.path, {}), {"name": raw("name", Type.TEXT)})
        )
        written = schema["name"][1:].tolist() if len(schema["name"]) == len(types) + 1 else list(types)
        self.columns = [
            StoredColumn(trimmed(header), *stored[name], [value or "" for value in sample[name].tolist()])
            for header, name in zip(written, types, strict=True)
        ]

    def lies_within(self, position: int, low: float, high: float) -> bool:
        cell = self.columns[position].cell
        if cell.op != "field":
            return False
        if position not in self._extremes:
            found = self._connection.fetch(select(self.reader, {name: apply(name, cell) for name in ("min", "max")}))
            self._extremes[position] = [*found["min"].tolist(), *found["max"].tolist()]
        return all(value is None or low <= value <= high for value in self._extremes[position])

    def locate(self, position: int, values: Collection[str]) -> tuple[str, str] | None:
        if any(column.header.lower() == "file_row_number" for column in self.columns):
            return None
        text = trim(_text(self.columns[position].cell))
        numbered = FileReader("read_parquet", self.reader.path, {**self.reader.options, "file_row_number": True})
        outputs = {"row": raw("file_row_number", Type.WHOLE), "value": text}
        found = self._connection.fetch(select(numbered, outputs, text.is_in(values), order=["row"], limit=1))
        return (f"{self.name}, row {found['row'][0] + 1}", found["value"][0]) if len(found["row"]) else None


def _text(cell: Expr) -> Expr:
    return Expr("cast", Type.TEXT, (cell,))


def _stored(header: str, sql_type: str) -> tuple[Expr, Storage]:
    cell = raw(header, Type.NUMBER)
    if sql_type in _INTEGERS:
        return cell, Storage.INTEGER
    if sql_type == "DOUBLE":
        return cell, Storage.REAL
    if sql_type == "FLOAT" or (sql_type.startswith("DECIMAL") and not sql_type.endswith(",0)")):
        # Through its shortest text, or a stored 0.7 would fail `>= 0.7`.
        return _text(cell).as_number(), Storage.REAL
    if sql_type == "BOOLEAN":
        return raw(header, Type.FLAG), Storage.BOOLEAN
    if sql_type.startswith(("DATE", "TIMESTAMP")) and not sql_type.endswith("]"):
        return raw(header, Type.DATE), Storage.TIME
    return _text(cell), Storage.DICTIONARY
