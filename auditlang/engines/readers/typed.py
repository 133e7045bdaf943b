"""Data that stores each column as a type: Parquet, and tables in memory."""

import glob
from abc import abstractmethod
from base64 import b64decode
from collections.abc import Collection, Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from auditlang.engines.connection import Connection, UnreadableFile
from auditlang.engines.readers.conversion import Storage, trim, trimmed
from auditlang.engines.readers.files import SAMPLE_ROWS, DataFile, StoredColumn
from auditlang.expressions import Expr, Type, apply, choose
from auditlang.query.loading import FileReader, raw, select

if TYPE_CHECKING:
    from pyarrow import DataType

ROW_NUMBER = "file_row_number"
_INTEGERS = ("TINYINT", "SMALLINT", "INTEGER", "BIGINT", "UTINYINT", "USMALLINT", "UINTEGER")
_TICKS_IN_A_DAY = {"s": 86400, "ms": 86400e3, "us": 86400e6, "ns": 86400e9}


class TypedFile(DataFile):
    def __init__(self, path: Path, name: str, reader: FileReader | str, connection: Connection) -> None:
        super().__init__(path, name)
        self.reader, self._connection = reader, connection
        self._extremes_reader = reader
        self._extremes: dict[int, list[float | None]] = {}

    def lies_within(self, position: int, low: float, high: float) -> bool:
        cell = self.columns[position].cell
        if cell.op != "field":
            return False
        if position not in self._extremes:
            ends = {name: apply(name, cell) for name in ("min", "max")}
            found = self._connection.fetch(select(self._extremes_reader, ends))
            self._extremes[position] = [*found["min"].tolist(), *found["max"].tolist()]
        return all(value is None or low <= value <= high for value in self._extremes[position])

    def locate(self, position: int, values: Collection[str]) -> tuple[str, str] | None:
        if (numbered := self._numbered()) is None:
            return None
        text = trim(self.columns[position].cell.as_text())
        outputs = {"row": raw(ROW_NUMBER, Type.WHOLE), "value": text}
        found = self._connection.fetch(select(numbered, outputs, text.is_in(values), order=["row"], limit=1))
        return (f"{self.name}, row {found['row'][0] + 1}", found["value"][0]) if len(found["row"]) else None

    @abstractmethod
    def _numbered(self) -> FileReader | str | None:
        """The rows with a column that counts them from zero."""

    def _describe(self, types: dict[str, str], headers: Sequence[str], origins: Sequence["DataType | None"]) -> None:
        """`origins` are the columns' Arrow types, which know the time zones and units that the engine forgets."""
        stored = {name: stored_as(name, types[name], origin) for name, origin in zip(types, origins, strict=True)}
        texts = {name: text or cell.as_text() for name, (cell, _, text) in stored.items()}
        sample = self._connection.fetch_in_order(select(self.reader, texts, limit=SAMPLE_ROWS))
        self.columns = [
            StoredColumn(trimmed(header), cell, storage, [value or "" for value in sample[name].tolist()], text)
            for header, (name, (cell, storage, text)) in zip(headers, stored.items(), strict=True)
        ]
        for at, held in enumerate(self.columns):  # a column of so many values, such as names, is seldom a dictionary
            if held.storage is Storage.DICTIONARY and len(set(held.sample)) > SAMPLE_ROWS / 2:
                self.columns[at] = replace(held, storage=Storage.TEXT)


def stored_as(name: str, sql_type: str, origin: "DataType | None") -> tuple[Expr, Storage, Expr | None]:
    cell = raw(name, Type.NUMBER)
    text = Expr("cast", Type.TEXT, (cell,))
    if origin is not None and str(origin).startswith("duration"):
        return Expr("cast", Type.NUMBER, (cell,)) / _TICKS_IN_A_DAY[origin.unit], Storage.REAL, None
    if sql_type == "INTERVAL":
        return apply("epoch", cell) / _TICKS_IN_A_DAY["s"], Storage.REAL, None
    if sql_type in _INTEGERS:
        return cell, Storage.INTEGER, None
    if sql_type == "DOUBLE":
        return cell, Storage.REAL, None
    if sql_type == "FLOAT" or (sql_type.startswith("DECIMAL") and not sql_type.endswith(",0)")):
        # Through its shortest text, or a stored 0.7 would fail `>= 0.7`.
        return text.as_number(), Storage.REAL, None
    if sql_type == "BOOLEAN":
        return raw(name, Type.FLAG), Storage.BOOLEAN, None
    if sql_type.startswith(("DATE", "TIMESTAMP")) and not sql_type.endswith("]"):
        moment, zone = raw(name, Type.DATE), getattr(origin, "tz", None)
        return (moment, Storage.TIME, None) if zone in (None, "UTC") else _on_local_clock(moment, zone)
    return text, Storage.DICTIONARY, None


def _on_local_clock(moment: Expr, zone: str) -> tuple[Expr, Storage, Expr]:
    """As a text file would hold it: what the clock showed there, and then its offset."""
    local = Expr("timezone", Type.DATE, (f"GMT{zone}" if zone[0] in "+-" else zone, moment))
    offset = apply("round", apply("epoch", local) - apply("epoch", moment))
    size = Expr("strftime", Type.TEXT, (Expr("from epoch", Type.DATE, (apply("abs", offset),)), "%H:%M"))
    text = Expr("concat", Type.TEXT, (local, choose([(offset < 0, "-")], "+"), size))
    return local, Storage.TIME, text.only_if(moment.is_known())


class ParquetFile(TypedFile):
    def __init__(self, path: Path, name: str, connection: Connection, copy: Path | None = None) -> None:
        """`copy` holds the rows, where the file itself is in a format that the engine cannot read."""
        self._pattern = glob.escape(str(copy or path))
        super().__init__(path, name, self._reader(), connection)
        self._extremes_reader = self._reader(can_have_nan=False)
        types = connection.column_types(select(self.reader, limit=0))
        # The engine renames a column whose name differs from another's only in case, which would hide the clash.
        fields = FileReader("parquet_schema", self._pattern, {})
        schema = connection.fetch(select(fields, {"name": raw("name", Type.TEXT)}))
        headers = schema["name"][1:].tolist() if len(schema["name"]) == len(types) + 1 else list(types)
        may_hide = any(type_name == "BIGINT" or "TIME" in type_name for type_name in types.values())
        origins = self._arrow_types() if may_hide else []
        self._describe(types, headers, origins if len(origins) == len(types) else [None] * len(types))

    def _reader(self, **options: bool) -> FileReader:
        # A file's stored extremes leave NaN out, and the engine would answer comparisons from them.
        return FileReader("read_parquet", self._pattern, {"hive_partitioning": False, "can_have_nan": True, **options})

    def _numbered(self) -> FileReader | None:
        is_taken = any(column.header.lower() == ROW_NUMBER for column in self.columns)
        return None if is_taken else self._reader(file_row_number=True)

    def _arrow_types(self) -> list["DataType"]:
        """pandas, Polars and R leave these in the file's notes."""
        key, value = (Expr("cast", Type.TEXT, (raw(name, Type.NUMBER),)) for name in ("key", "value"))
        notes = FileReader("parquet_kv_metadata", self._pattern, {})
        found = self._connection.fetch(select(notes, {"schema": value}, key.equals("ARROW:schema")))["schema"]
        if not len(found):
            return []
        import pyarrow

        try:
            return list(pyarrow.ipc.read_schema(pyarrow.py_buffer(b64decode(found[0]))).types)
        except (ValueError, pyarrow.ArrowException) as problem:
            raise UnreadableFile("its description of the columns is damaged") from problem
