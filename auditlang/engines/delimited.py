"""CSV and its relatives, plain or gzipped.

The engine streams the file. Python reads only its head, unless the file must be copied (another encoding,
a title), its rows must be put right (mixed line ends, footnotes), or a fault must be traced to its line.
"""

import csv
import glob
import io
import shutil
from collections.abc import Collection, Iterable, Iterator
from contextlib import suppress
from itertools import islice
from pathlib import Path

from auditlang import wording
from auditlang.diagnostics import AuditError, error, shown
from auditlang.engines import layout
from auditlang.engines.files import MAX_ROW_BYTES, SAMPLE_ROWS, DataFile, StoredColumn, refuse_too_wide
from auditlang.engines.readings import Storage, trimmed
from auditlang.engines.text import Text, bounded_lines
from auditlang.expressions import Type
from auditlang.language.outline import Source
from auditlang.query.loading import FileReader, raw

Record = tuple[int, list[str]]  # the line on which a row starts, and its cells

csv.field_size_limit(MAX_ROW_BYTES)


class DelimitedFile(DataFile):
    is_text = True

    def __init__(self, path: Path, name: str, source: Source, text: Text, scratch: Path) -> None:
        super().__init__(path, name)
        self._source, self._text, self._copy = source, text, scratch / "rows.csv"
        self._is_rewritten = False
        declared = layout.declared_separator(text.head)
        self.separator = self._given_separator() or declared or layout.find_separator(text.head)
        records = self._head_records()[bool(declared) :]
        has_row_names = layout.has_row_names([cells for _, cells in records], text.head, self.separator)
        start = 0 if has_row_names else self._header_index(records)
        self._header_line, headers = records[start]
        headers = [""] * has_row_names + [trimmed(header) for header in headers]
        refuse_too_wide(len(headers), name)
        rows = [cells for _, cells in records[start + 1 :] if len(cells) == len(headers)]
        self.notes = layout.Notes.under(headers, rows)
        rows = [row for row in rows if not (self.notes and self.notes.may_begin(row))]
        self.columns = [
            StoredColumn(header, raw(f"cell {at + 1}", Type.TEXT), Storage.TEXT, [row[at] for row in rows])
            for at, header in enumerate(headers)
        ]
        self.reader = self._reader(text.path, self.separator, text.is_gzipped)
        is_wrapped = any(end in cell for cell in records[start][1] for end in "\r\n")
        self._needs_copy = self._header_line > 1 or has_row_names or is_wrapped or not text.is_utf8

    def prepare(self) -> None:
        if self._text.may_end_in_line_longer_than(MAX_ROW_BYTES // 2):  # the engine passes over a huge one in silence
            self.repair()
        elif self._needs_copy:
            self._copy_rows()

    def locate(self, position: int, values: Collection[str]) -> tuple[str, str] | None:
        found = ((line, cells[position]) for line, cells in self._rows() if trimmed(cells[position]) in values)
        return next(((self._place(line), trimmed(value)) for line, value in found), None)

    def repair(self) -> bool:
        if self._is_rewritten:
            return False
        with self._copy.open("w", encoding="utf-8", errors="replace", newline="") as stream:
            stream.write(self._plain_header(",") + "\r\n")
            csv.writer(stream).writerows(cells for _, cells in self._rows())
        self.reader = self._reader(self._copy, ",", gzipped=False)
        self._is_rewritten = True
        return True

    def _place(self, line: int) -> str:
        return f"{self.name}:{line}"

    def _given_separator(self) -> str | None:
        given = self._source.settings.separator
        separator = "\t" if given in ("\\t", "tab") else given
        if separator is not None and (len(separator) != 1 or separator in '"\r\n'):
            fix = 'give one character, such as `separator: ";"`, or `separator: "tab"`'
            raise error(f"{shown(given)} cannot separate cells", fix, self._source.span)
        return separator

    def _head_records(self) -> list[Record]:
        records: list[Record] = []
        with suppress(AuditError):  # the head may end inside quotes; a real fault is met again on loading
            records.extend(islice(self._records(io.StringIO(self._text.head, newline="")), SAMPLE_ROWS))
        if not records and self._text.is_whole:
            records.extend(self._records(io.StringIO(self._text.head, newline="")))
        return records

    def _header_index(self, records: list[Record]) -> int:
        if not any(trimmed(cell) for _, cells in records for cell in cells):
            raise error(f"{self.name} has no header and no rows", "export the data again", self._source.span)
        line = self._source.settings.header
        if line is None:
            return layout.find_header([cells for _, cells in records])
        index = next((at for at, (start, cells) in enumerate(records) if start == line and any(cells)), None)
        if index is None:
            raise error(f"line {line} of {self.name} holds no header", "correct `header`", self._source.span)
        return index

    def _reader(self, path: Path, separator: str, gzipped: bool) -> FileReader:
        """Text is read as text: the engine's guesses about types, comments and folder names are often wrong."""
        options = {
            "auto_detect": False,
            "header": True,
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

    def _copy_rows(self) -> None:
        """All that follows the header, as UTF-8. This splits no rows, so it runs at the speed of the disk."""
        with self._text.open() as stream, self._copy.open("w", encoding="utf-8", errors="replace", newline="") as copy:
            last = ""
            lines = (last := line for line in bounded_lines(stream, MAX_ROW_BYTES, self.name))
            next(line for line, _ in self._records(lines) if line == self._header_line)
            copy.write(self._plain_header(str(self.separator)) + last[len(last.rstrip("\r\n")) :])
            shutil.copyfileobj(stream, copy, 1 << 20)
        self.reader = self._reader(self._copy, str(self.separator), gzipped=False)

    def _plain_header(self, separator: str) -> str:
        """The engine takes the first line break that it meets for the file's kind, so that must not be in a cell."""
        return separator.join(['"c"'] * len(self.columns))

    def _rows(self) -> Iterator[Record]:
        """The rows between the header and any notes, each as wide as the header."""
        width = len(self.columns)
        held: list[Record] = []  # notes, unless data follows them
        with self._text.open() as stream:
            for line, cells in self._records(bounded_lines(stream, MAX_ROW_BYTES, self.name)):
                if line <= self._header_line or not cells:
                    continue
                if self.notes and (self.notes.may_begin(cells) or (held and self.notes.may_continue(cells))):
                    held.append((line, cells))
                    if len(held) < layout.MOST_NOTES:
                        continue
                    line, cells = held.pop()
                yield from ((at, self._fitted(at, own)) for at, own in held)
                held.clear()
                yield line, cells if len(cells) == width else self._fitted(line, cells)
        if lines := [line for line, cells in held if any(map(trimmed, cells))]:
            notes = wording.counted(len(lines), "line")
            self.remarks["notes"] = f"The file ends with {notes} of notes, from line {lines[0]}, not counted here."

    def _fitted(self, line: int, cells: list[str]) -> list[str]:
        """A row of another width is sound only if it differs in nothing but empty, unnamed cells."""
        width = len(self.columns)
        named = max((position for position, column in enumerate(self.columns) if column.header), default=0) + 1
        if not any(map(trimmed, cells)) or (len(cells) >= named and not any(map(trimmed, cells[width:]))):
            return [*cells, *[""] * width][:width]
        if len(cells) > width:
            fix = f"put double quotes around any cell that holds {shown(self.separator)}, or remove the extra cell"
        else:
            fix = "complete or remove the line; if it is the last, the file may have been cut short"
        cause = f"this row has {len(cells)} cells, and the header has {width}; it ends with {shown(cells[-1])}"
        raise error(cause, fix, place=self._place(line))

    def _records(self, lines: Iterable[str]) -> Iterator[Record]:
        reader = csv.reader(lines, delimiter=str(self.separator), strict=True, skipinitialspace=self.separator != " ")
        line = 1
        try:
            for cells in reader:
                yield line, cells
                line = reader.line_num + 1
        except csv.Error as problem:
            fix = 'close the double quote that this row opens, and write a quote inside a cell as ""'
            raise error(f"this row cannot be split into cells ({problem})", fix, place=self._place(line)) from None
