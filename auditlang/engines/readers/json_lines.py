"""JSON Lines, and JSON arrays of objects, plain or gzipped. The engine streams them, and reads each value as text."""

import glob
import json
import re
from collections.abc import Collection, Iterator
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import Any

from auditlang.diagnostics import error
from auditlang.engines.connection import Connection, UnreadableFile
from auditlang.engines.readers.conversion import Storage, trimmed
from auditlang.engines.readers.files import MAX_COLUMNS, SAMPLE_ROWS, DataFile, StoredColumn, refuse_too_wide
from auditlang.engines.readers.text import Text, bounded_lines
from auditlang.expressions import Expr, Type, coalesce
from auditlang.query.loading import FileReader, raw, select

Keys = tuple[str, ...]  # from the row's object down to a value
_ROW = raw("json", Type.TEXT)
_DEEPEST = 5
_KEYS_TO_A_PARSE = 24


def is_json(text: Text) -> bool:
    return bool(re.match(r'\s*(?:\[\s*)?\{\s*(?:"(?:[^"\\]|\\.)*"\s*:|\}\s*[,\n])', text.head[:10_000]))


class JsonFile(DataFile):
    is_text = True

    def __init__(self, path: Path, name: str, text: Text, connection: Connection, scratch: Path) -> None:
        super().__init__(path, name)
        self._text, self._connection, self._copy = text, connection, scratch / "rows.json"
        self._is_array, self._is_copied = text.head.lstrip().startswith("["), False
        if self._is_array and text.summary.last_byte != b"]":  # the engine would take a comma for its end
            cause = "the JSON array does not end with `]`, so the file may have been cut short"
            raise error(cause, "copy or export it again", place=name)
        self.reader = self._reader(path, text.is_gzipped)
        try:
            paths = self._paths()
        except UnreadableFile:
            self.repair()
            vars(self).pop("_first_texts", None)
            paths = self._paths()
        # One column for keys that differ only in case or outer spaces, unless a row has both.
        self._spellings: dict[str, list[Keys]] = {}
        rows = self._first_rows
        order = {key: at for at, key in enumerate(rows[0])}
        for keys in sorted(paths, key=lambda keys: order.get(keys[0], len(order))):
            header = ".".join(map(trimmed, keys))
            alike = self._spellings.get(header.lower(), [])
            clash = any(_value(row, keys) and _value(row, other) for other in alike for row in rows)
            self._spellings.setdefault(f"{header} {len(self._spellings)}" if clash else header.lower(), []).append(keys)
        ordered = [keys for spellings in self._spellings.values() for keys in spellings]
        cells = {}
        for start in range(0, len(ordered), _KEYS_TO_A_PARSE):
            batch = ordered[start : start + _KEYS_TO_A_PARSE]
            values = Expr("json_extract_string", Type.TEXT, (_ROW, Expr("list_value", Type.TEXT, map(_path, batch))))
            for at, keys in enumerate(batch, 1):
                cells[keys] = Expr("list_extract", Type.TEXT, (values, Expr("cast", Type.WHOLE, (at,))))
        self.columns = [
            StoredColumn(
                ".".join(map(trimmed, spellings[0])),
                coalesce(*(cells[keys] for keys in spellings)),
                Storage.TEXT,
                [_value(row, keys) for row in rows for keys in spellings],
            )
            for spellings in self._spellings.values()
        ]
        # The engine would take a repeated key's first value. As two unlike columns, it is refused if the spec uses it.
        repeated = {trimmed(key) for text in self._first_texts for key in _keys_with_two_values(text)}
        self.columns += [replace(column, sample=[]) for column in self.columns if column.header in repeated]

    def locate(self, position: int, values: Collection[str]) -> tuple[str, str] | None:
        spellings = list(self._spellings.values())[position]
        found = ((line, trimmed(_value(row, keys))) for line, row in self._rows() for keys in spellings)
        return next(((f"{self.name}:{line}", value) for line, value in found if value in values), None)

    def repair(self) -> bool:
        if self._is_copied:
            return False
        for _ in self._rows():
            pass
        with self._text.open() as stream, self._copy.open("w", encoding="utf-8", errors="replace") as copy:
            copy.writelines(chunk.replace("\r", "\n") for chunk in iter(lambda: stream.read(1 << 20), ""))
        self.reader, self._is_copied = self._reader(self._copy, gzipped=False), True
        return True

    def _reader(self, path: Path, gzipped: bool) -> FileReader:
        options = {
            "format": "array" if self._is_array else "newline_delimited",
            "compression": "gzip" if gzipped else "uncompressed",
            "hive_partitioning": False,
        }
        return FileReader("read_json_objects", glob.escape(str(path)), options)

    def _paths(self) -> list[Keys]:
        """Every key of every row: one that first appears late is a column too. Each level of nesting takes a pass."""
        leaves: list[Keys] = []
        parents: list[Keys] = [()]
        while parents:
            parent = parents.pop()
            inside = Expr("json_extract", Type.TEXT, (_ROW, _path(parent))) if parent else _ROW
            key = Expr("unnest", Type.TEXT, (Expr("json_keys", Type.TEXT, (inside,)),))
            found = self._connection.fetch(select(self.reader, {"key": key}, limit=MAX_COLUMNS + 1, distinct=True))
            paths = [(*parent, key) for key in sorted(found["key"].tolist())]
            refuse_too_wide(len(leaves) + len(parents) + len(paths), self.name)
            holders = [holder for row in self._first_rows if isinstance(holder := _at(row, parent), dict)]
            inner = {key for holder in holders for key, value in holder.items() if isinstance(value, dict)}
            nested = {(*parent, key) for key in inner} if len(parent) < _DEEPEST else set()
            parents += [keys for keys in paths if keys in nested]
            leaves += [keys for keys in paths if keys not in nested]
        if not leaves:
            raise error("no row has a value", "export the data again", place=self.name)
        return leaves

    @cached_property
    def _first_texts(self) -> list[str]:
        return list(self._connection.fetch_in_order(select(self.reader, limit=SAMPLE_ROWS))["json"])

    @cached_property
    def _first_rows(self) -> list[Any]:
        try:
            return list(map(json.loads, self._first_texts))
        except (ValueError, RecursionError):
            raise UnreadableFile("one of its first rows is not valid JSON") from None

    def _rows(self) -> Iterator[tuple[int, Any]]:
        """With their lines. An array's rows need not keep to lines, so it has none."""
        with self._text.open() as stream:
            for number, line in enumerate(() if self._is_array else bounded_lines(stream, self.name), 1):
                try:
                    yield number, json.loads(line) if line.strip() else None
                except (ValueError, RecursionError) as problem:
                    cause = f"this line is not one JSON object ({getattr(problem, 'msg', 'it is too long or deep')})"
                    fix = "write each row on a line of its own; if it is the last, the file may have been cut short"
                    raise error(cause, fix, place=f"{self.name}:{number}") from None


def _keys_with_two_values(text: str) -> set[str]:
    pairs = json.loads(text, object_pairs_hook=tuple)
    last = dict(pairs) if isinstance(pairs, tuple) else {}
    return {key for key, value in pairs if value is not last[key] and value != last[key]} if last else set()


def _path(keys: Keys) -> str:
    return "".join("/" + key.replace("~", "~0").replace("/", "~1") for key in keys)


def _at(row: Any, keys: Keys) -> Any:
    for key in keys:
        row = row.get(key) if isinstance(row, dict) else None
    return row


def _value(row: Any, keys: Keys) -> str:
    value = _at(row, keys)
    return "" if value is None else value if isinstance(value, str) else json.dumps(value, separators=(",", ":"))
