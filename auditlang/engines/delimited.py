"""CSV and its relatives, plain or gzipped.

The engine streams the file. Python reads only its head, unless the file must be rewritten
(another encoding, mixed line ends) or a fault must be traced to its line.
"""

import codecs
import csv
import glob
import gzip
import io
import zlib
from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager, suppress
from itertools import islice
from pathlib import Path
from typing import BinaryIO, cast

from auditlang.decoding import decode
from auditlang.diagnostics import AuditError, error, shown
from auditlang.engines import layout
from auditlang.engines.files import SAMPLE_ROWS, DataFile, StoredColumn
from auditlang.engines.readings import Storage, trimmed
from auditlang.expressions import Type
from auditlang.language.outline import Source
from auditlang.query.loading import FileReader, raw

HEAD_BYTES = 1 << 20
MAX_ROW_BYTES = 2_000_000
Record = tuple[int, list[str]]  # the line on which a row starts, and its cells

csv.field_size_limit(MAX_ROW_BYTES)


class DelimitedFile(DataFile):
    is_text = True
    _encoding: str

    def __init__(self, path: Path, name: str, source: Source, scratch: Path) -> None:
        super().__init__(path, name)
        self._source, self._scratch, self._rewritten = source, scratch, False
        with path.open("rb") as stream:
            self._gzipped = stream.read(2) == b"\x1f\x8b"
        text, is_whole = self._read_head()
        declared = layout.declared_separator(text)
        self.separator = self._given_separator() or declared or layout.find_separator(text)
        records = self._head_records(text, is_whole)[bool(declared) :]
        start = self._header_index(records)
        self._header_line, headers = records[start]
        rows = [cells for _, cells in records[start + 1 :] if len(cells) == len(headers)]
        self.columns = [
            StoredColumn(trimmed(header), raw(f"cell {at + 1}", Type.TEXT), Storage.TEXT, [row[at] for row in rows])
            for at, header in enumerate(headers)
        ]
        self.reader = self._reader(path, self.separator, self._gzipped, header=True)
        if self._header_line > 1 or codecs.lookup(self._encoding).name not in ("utf-8", "utf-8-sig", "ascii"):
            self._rewrite()

    def locate(self, position: int, values: Collection[str]) -> tuple[str, str] | None:
        found = ((line, cells[position]) for line, cells in self._rows() if trimmed(cells[position]) in values)
        return next(((f"{self.name}:{line}", trimmed(value)) for line, value in found), None)

    def repair(self) -> bool:
        if self._rewritten:
            return False
        if self._head_is_ascii:  # then the head could not show the encoding
            with self._bytes() as stream:
                if accented := b"".join(islice((line for line in stream if not line.isascii()), SAMPLE_ROWS)):
                    self._encoding = self._source.settings.encoding or decode(accented)[1]
        self._rewrite()
        return True

    def _read_head(self) -> tuple[str, bool]:
        with self._bytes() as stream:
            head = stream.read(HEAD_BYTES)
        is_whole = len(head) < HEAD_BYTES
        if not is_whole:  # end after a whole character, whether those are one byte wide or two
            head = head[: max(head.rfind(b"\n"), head.rfind(b"\r"), 2)]
            head = head[: len(head) // 2 * 2] if b"\0" in head else head
        self._head_is_ascii = head.isascii()
        if encoding := self._source.settings.encoding:
            try:
                text, self._encoding = head.decode(encoding), encoding
            except (LookupError, ValueError):
                fix = 'name the encoding in which it was saved, such as "utf-8" or "windows-1252"'
                raise error(f"{self.name} cannot be read as {shown(encoding)}", fix, self._source.span) from None
        else:
            text, self._encoding = decode(head)
        if "\0" in text:
            fix = "save it as CSV or Parquet; if it is text, give its `encoding`"
            raise error(f"{self.name} is not in a format that auditlang reads", fix, self._source.span)
        return text.removeprefix("\ufeff"), is_whole

    def _given_separator(self) -> str | None:
        given = self._source.settings.separator
        separator = "\t" if given in ("\\t", "tab") else given
        if separator is not None and (len(separator) != 1 or separator in '"\r\n'):
            fix = 'give one character, such as `separator: ";"`, or `separator: "tab"`'
            raise error(f"{shown(given)} cannot separate cells", fix, self._source.span)
        return separator

    def _head_records(self, text: str, is_whole: bool) -> list[Record]:
        records: list[Record] = []
        with suppress(AuditError):  # the head may end inside quotes; a real fault is met again on loading
            records.extend(islice(self._records(io.StringIO(text, newline="")), SAMPLE_ROWS))
        if not records and is_whole:
            records.extend(self._records(io.StringIO(text, newline="")))
        return records

    def _header_index(self, records: list[Record]) -> int:
        if not any(trimmed(cell) for _, cells in records for cell in cells):
            raise error(f"{self.name} has no header and no rows", "export the data again", self._source.span)
        line = self._source.settings.header
        if line is None:
            return layout.find_header([cells for _, cells in records])
        index = next((index for index, (start, cells) in enumerate(records) if start == line and cells), None)
        if index is None:
            raise error(f"line {line} of {self.name} holds no header", "correct `header`", self._source.span)
        return index

    def _reader(self, path: Path, separator: str, gzipped: bool, header: bool) -> FileReader:
        """Text is read as text: the engine's guesses about types, comments and folder names are often wrong."""
        options = {
            "auto_detect": False,
            "header": header,
            "columns": {column.cell.detail: "VARCHAR" for column in self.columns},
            "delim": separator,
            "quote": '"',
            "escape": '"',
            "comment": "",
            "compression": "gzip" if gzipped else "none",
            "hive_partitioning": False,
            "strict_mode": True,
        }
        return FileReader("read_csv", glob.escape(str(path)), options)

    def _rewrite(self) -> None:
        with self._scratch.open("w", encoding="utf-8", newline="") as stream:
            csv.writer(stream).writerows(cells for _, cells in self._rows())
        self.reader = self._reader(self._scratch, ",", gzipped=False, header=False)
        self._rewritten = True

    @contextmanager
    def _bytes(self) -> Iterator[BinaryIO]:
        try:
            with gzip.open(self.path) if self._gzipped else self.path.open("rb") as stream:
                yield cast(BinaryIO, stream)
        except (EOFError, gzip.BadGzipFile, zlib.error):
            raise error("the compressed file is cut short or damaged", "copy it again", place=self.name) from None

    def _rows(self) -> Iterator[Record]:
        """The rows under the header, each as wide as it."""
        width = len(self.columns)
        with self._bytes() as stream:
            for line, cells in self._records(io.TextIOWrapper(stream, self._encoding, newline="")):
                if line <= self._header_line or not cells:
                    continue
                if len(cells) != width:
                    cells = self._fitted(line, cells)
                yield line, cells

    def _fitted(self, line: int, cells: list[str]) -> list[str]:
        """A row of another width is sound only if it differs in nothing but empty, unnamed cells."""
        width = len(self.columns)
        named = max(position for position, column in enumerate(self.columns) if column.header) + 1
        if not any(map(trimmed, cells)) or (len(cells) >= named and not any(map(trimmed, cells[width:]))):
            return [*cells, *[""] * width][:width]
        if len(cells) > width:
            fix = f"put double quotes around any cell that holds {shown(self.separator)}, or remove the extra cell"
        else:
            fix = "complete or remove the line; if it is the last, the file may have been cut short"
        cause = f"this row has {len(cells)} cells, and the header has {width}; it ends with {shown(cells[-1])}"
        raise error(cause, fix, place=f"{self.name}:{line}")

    def _records(self, lines: Iterable[str]) -> Iterator[Record]:
        reader = csv.reader(lines, delimiter=str(self.separator), strict=True, skipinitialspace=self.separator != " ")
        line = 1
        try:
            for cells in reader:
                yield line, cells
                line = reader.line_num + 1
        except csv.Error as problem:
            fix = 'close the double quote that this row opens, and write a quote inside a cell as ""'
            raise error(f"this row cannot be split into cells ({problem})", fix, place=f"{self.name}:{line}") from None
        except UnicodeError:
            cause = f"at or after this line, the text is not {self._encoding} as it is before"
            raise error(
                cause, "save the whole file as UTF-8, or give its `encoding`", place=f"{self.name}:{line}"
            ) from None
