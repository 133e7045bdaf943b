"""Parquet files."""

import glob
from base64 import b64decode
from pathlib import Path
from typing import TYPE_CHECKING

from auditlang.engines.connection import Connection, UnreadableFile
from auditlang.engines.readers.typed import ROW_NUMBER, TypedFile
from auditlang.expressions import Expr, Type
from auditlang.query.loading import FileReader, raw, select

if TYPE_CHECKING:
    from pyarrow import DataType


class ParquetFile(TypedFile):
    def __init__(self, path: Path, name: str, connection: Connection, copy: Path | None = None) -> None:
        """`copy` holds the rows, where the file itself is in a format that the engine cannot read."""
        self._pattern = glob.escape(str(copy or path))
        super().__init__(path, name, self._reader(), connection)
        types = connection.column_types(select(self.reader, limit=0))
        # The engine renames a column whose name differs from another's only in case, which would hide the clash.
        schema = connection.fetch(
            select(FileReader("parquet_schema", self._pattern, {}), {"name": raw("name", Type.TEXT)})
        )
        headers = schema["name"][1:].tolist() if len(schema["name"]) == len(types) + 1 else list(types)
        may_hide = any(type_name == "BIGINT" or "TIME" in type_name for type_name in types.values())
        origins = self._arrow_types() if may_hide else []
        self._describe(types, headers, origins if len(origins) == len(types) else [None] * len(types))

    def _reader(self, **options: bool) -> FileReader:
        # A file's stored extremes leave NaN out, and the engine would answer comparisons from them.
        return FileReader("read_parquet", self._pattern, {"hive_partitioning": False, "can_have_nan": True, **options})

    @property
    def _extremes_reader(self) -> FileReader:
        return self._reader(can_have_nan=False)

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
