"""Tables in memory: pandas, Polars, Arrow, and whatever else offers an Arrow stream. The engine reads them in place."""

import hashlib
from collections.abc import Collection, Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path
from threading import Event
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from auditlang.diagnostics import error
from auditlang.engines.connection import Connection
from auditlang.engines.readers.conversion import Storage, tidied
from auditlang.engines.readers.files import SAMPLE_ROWS
from auditlang.engines.readers.notation import blanks_in
from auditlang.engines.readers.typed import ROW_NUMBER, TypedFile
from auditlang.expressions import Type
from auditlang.language.outline import Source
from auditlang.query.loading import raw, select

_SLICE_ROWS = 1 << 18
_MOST_TIDIED = 200_000


class MemoryFrame(TypedFile):
    def __init__(self, frame: object, source: Source, connection: Connection) -> None:
        super().__init__(Path(), source.path, f"frame {source.name}", connection)
        try:
            table = to_arrow(frame)
        except (TypeError, ValueError, pa.ArrowException) as problem:
            cause = f"the {type(frame).__name__} given for `{source.name}` cannot be read as a table: {problem}"
            raise error(cause, "pass a path, or a pandas, Polars or Arrow table", source.span) from None
        if not table.num_columns:
            raise error(f"the table given for `{source.name}` has no columns", "pass another", source.span)
        self._schema = table.schema
        with ThreadPoolExecutor(pa.cpu_count()) as workers:
            self._columns = columns = list(workers.map(_for_engine, table.columns))
        self._table = pa.table(columns, [f"column {at + 1}" for at in range(len(columns))])
        connection.register(str(self.reader), self._table)
        self._describe(connection.column_types(select(self.reader, limit=0)), table.column_names, table.schema.types)
        # The engine would tidy an Arrow dictionary's text anew on every row.
        for at, (column, stored) in enumerate(zip(columns, self.columns, strict=True)):
            blanks = blanks_in(source, stored.header, stored.sample)
            if pa.types.is_dictionary(column.type) and (text := _tidied(column, blanks)) is not None:
                self._table = self._table.append_column(f"text {at + 1}", text)
                self.columns[at] = replace(stored, text=raw(f"text {at + 1}", Type.TEXT))
            elif stored.storage is Storage.DICTIONARY:
                self.columns[at] = replace(stored, storage=Storage.TEXT)
        connection.register(str(self.reader), self._table)

    @property
    def size(self) -> int:
        return int(self._table.nbytes)

    def sha256(self, abandoned: Event) -> str:
        """Of the names and values in order, whichever library holds them and however it splits or encodes them."""
        digest = hashlib.sha256()
        for field, column in zip(self._schema, self._columns, strict=True):
            kind = _decoded(field.type)
            words = "text" if _is_text(kind) else "integer" if pa.types.is_integer(kind) else str(kind)
            digest.update(repr((field.name, len(column), words)).encode())
            for start in range(0, len(column), _SLICE_ROWS):
                if abandoned.is_set():
                    return ""
                for part in _contents(column.slice(start, _SLICE_ROWS).combine_chunks()):
                    digest.update(part)
        return digest.hexdigest()

    def _numbered(self) -> str:
        name = f"numbered {self.reader}"
        self._connection.register(name, self._table.append_column(ROW_NUMBER, [np.arange(len(self._table))]))
        return name


def to_arrow(frame: Any) -> pa.Table:
    if type(frame).__name__ == "LazyFrame":
        frame = frame.collect()
    if not any(kind.__module__.startswith("pandas") and kind.__name__ == "DataFrame" for kind in type(frame).__mro__):
        return pa.table(frame)
    levels = [(name, frame.index.get_level_values(at)) for at, name in enumerate(frame.index.names) if name is not None]
    series = [*(level for level in levels if level[0] not in frame.columns), *frame.items()]
    return pa.table([_from_pandas(values) for _, values in series], [str(name) for name, _ in series])


def _from_pandas(values: Any) -> Any:
    """What has no plain type, such as the intervals of `cut` or a mixed column, is the text that a CSV would hold."""
    try:
        array = pa.array(values, from_pandas=True)
        if not isinstance(_decoded(array.type), pa.BaseExtensionType):
            return array
    except (pa.ArrowException, TypeError, OverflowError):
        pass
    return pa.array(values.astype(object).map(str, na_action="ignore"), pa.large_string(), from_pandas=True)


def _decoded(kind: pa.DataType) -> pa.DataType:
    return kind.value_type if pa.types.is_dictionary(kind) else kind


def _is_text(kind: pa.DataType) -> bool:
    return _decoded(kind) in (pa.string(), pa.large_string(), pa.string_view(), pa.null())


def _for_engine(column: pa.ChunkedArray) -> pa.ChunkedArray:
    kind = _decoded(column.type)
    if not _is_text(kind):
        column = column.cast(kind)
        if pa.types.is_duration(kind):
            return column.cast(pa.int64())
        return column.cast(pa.float32()) if pa.types.is_float16(kind) else column
    if pa.types.is_null(kind):
        return column.cast(pa.large_string())
    if not pa.types.is_dictionary(column.type) and len(column.slice(0, SAMPLE_ROWS).unique()) < SAMPLE_ROWS / 2:
        column = column.dictionary_encode()
    if pa.types.is_dictionary(column.type):
        return column.cast(pa.dictionary(column.type.index_type, pa.large_string()))
    return column.cast(pa.large_string()) if kind == pa.string_view() else column


def _tidied(column: pa.ChunkedArray, blanks: Collection[str]) -> pa.ChunkedArray | None:
    """The same codes with a tidy dictionary, unless that is very long."""
    has_nulls = any(chunk.dictionary.null_count for chunk in column.chunks)
    chunks = [] if has_nulls else column.unify_dictionaries().chunks
    if not chunks or len(chunks[0].dictionary) > _MOST_TIDIED:
        return None
    texts = pa.array([tidied(text, blanks) for text in chunks[0].dictionary.to_pylist()], pa.large_string())
    return pa.chunked_array([pa.DictionaryArray.from_arrays(chunk.indices, texts, safe=False) for chunk in chunks])


def _contents(values: pa.Array) -> Iterator[Any]:
    """Bytes that depend on the values alone, and not on what lies under a missing one or on a dictionary's order."""
    if _is_text(values.type):
        coded = values if pa.types.is_dictionary(values.type) else values.dictionary_encode()
        by_appearance = coded.indices.dictionary_encode()
        texts = coded.dictionary.take(by_appearance.dictionary).cast(pa.large_string())
        yield from _contents(pc.binary_length(texts))
        listed = pa.LargeListArray.from_arrays([0, len(texts)], texts.fill_null(""))
        yield pc.binary_join(listed, pa.scalar("", texts.type))[0].as_buffer()
        values = by_appearance.indices
    elif pa.types.is_temporal(values.type) and not pa.types.is_interval(values.type):
        values = values.view(pa.int64() if values.type.bit_width == 64 else pa.int32())
    elif pa.types.is_boolean(values.type):
        values = values.cast(pa.int8())
    elif not pa.types.is_floating(values.type) and not pa.types.is_integer(values.type):
        yield repr(values.to_pylist()).encode()
        return
    missing = values.is_null(nan_is_null=True)
    if missing.true_count:
        yield np.packbits(missing.to_numpy(zero_copy_only=False))
        values = values.filter(pc.invert(missing))
    numbers = values.to_numpy()
    if numbers.dtype.kind in "iu":
        numbers = numbers.astype("i1" if numbers.min(initial=0) >= 0 and numbers.max(initial=0) < 128 else "<i8")
    yield f"{numbers.dtype} {len(numbers)}".encode()
    yield numbers
