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

from auditlang.diagnostics import AuditError, error, shown
from auditlang.engines.connection import Fetcher
from auditlang.engines.readers import layout
from auditlang.engines.readers.column_profiles import ColumnProfiles
from auditlang.engines.readers.conversion import Storage, trimmed
from auditlang.engines.readers.files import SAMPLE_ROWS, DataFile, StoredColumn
from auditlang.engines.readers.headers import Record, find_header_block
from auditlang.engines.readers.notation import blanks_of
from auditlang.engines.readers.text import MAX_ROW_BYTES, Text, bounded_lines
from auditlang.expressions import TRUE, Type
from auditlang.language.outline import Source
from auditlang.query.loading import FileReader, raw, select
from auditlang.text import wording

csv.field_size_limit(MAX_ROW_BYTES)


class DelimitedFile(DataFile):
    is_text = True

    def __init__(self, path: Path, name: str, source: Source, text: Text, scratch: Path) -> None:
        super().__init__(path, name)
        self._source, self._text, self._copy = source, text, scratch / "rows.csv"
        self._is_rewritten = False
        self._quotes = source.settings.quotes
        self._profiles: ColumnProfiles | None = None  # once the head is read, and only where a quote may be astray
        declared = layout.declared_separator(text.head)
        named = len(source.settings.columns or ())
        self.separator = self._given_separator() or declared or layout.find_separator(text.head, self._quotes, named)
        head = self._head_records()
        records = head[bool(declared) :]
        split = [cells for _, cells in records]
        has_row_names = not source.settings.columns and layout.has_row_names(split, text.head, self.separator)
        headers, length, remark = find_header_block(records, has_row_names, source, name, self._place)
        self._above, body = head[: bool(declared) + length], records[length:]
        self.remarks |= {"labels": remark} if remark else {}
        self._first_line = body[0][0] if body else 1
        rows = [cells for _, cells in body if len(cells) == len(headers)]
        self.notes = layout.Notes.under(headers, rows)
        rows = [row for row in rows if not (self.notes and self.notes.may_begin(row))]
        self.columns = [
            StoredColumn(header, raw(f"cell {at + 1}", Type.TEXT), Storage.TEXT, [row[at] for row in rows])
            for at, header in enumerate(headers)
        ]
        if self._quotes is None:
            self._profiles = ColumnProfiles(rows, len(headers), blanks_of(source.settings.blanks))
        self.reader = self._reader(text.path, self.separator, text.is_gzipped, has_header=bool(self._above))
        is_wrapped = any(end in cell for cell in head[0][1] for end in "\r\n")
        self._needs_copy = len(self._above) > 1 or has_row_names or is_wrapped or not text.is_utf8
        # The engine knows a backslash only before a quote.
        self._needs_rewriting = self._quotes == "backslash" or (is_wrapped and not self._above)

    def prepare(self) -> None:
        """Called once before the engine first reads the rows, for work that a mere check of the spec can do without."""
        if self._needs_rewriting or self._text.summary.has_vast_line:  # which the engine passes over in silence
            self.repair()
        elif self._needs_copy:
            self._copy_rows()

    @property
    def unchecked_lines(self) -> int | None:
        """How many lines hold the rows, if a stray quote may have made one row of several of them."""
        if self._is_rewritten or self._profiles is None or not self._text.summary.has_quote:
            return None
        return self._text.summary.lines - self._first_line + 1

    def refuse_swallowed_rows(self, connection: Fetcher) -> None:
        may_be = layout.may_swallow_rows([column.cell for column in self.columns], str(self.separator))
        if len(connection.fetch(select(self.reader, {"row": TRUE}, may_be, limit=1))["row"]):
            for _ in self._rows():
                pass

    def locate(self, position: int, values: Collection[str]) -> tuple[str, str] | None:
        found = ((line, cells[position]) for line, cells in self._rows() if trimmed(cells[position]) in values)
        return next(((self._place(line), trimmed(value)) for line, value in found), None)

    def repair(self) -> bool:
        if self._is_rewritten:
            return False
        with self._copy.open("w", encoding="utf-8", errors="replace", newline="") as stream:
            stream.write(self._plain_header(",") + "\r\n")
            csv.writer(stream).writerows(cells for _, cells in self._rows())
        self._is_rewritten = True
        self.reader = self._reader(self._copy, ",", gzipped=False)
        return True

    def _place(self, line: int) -> str:
        return f"{self.name}:{line}"

    def _given_separator(self) -> str | None:
        given = self._source.settings.separator
        separator = "\t" if given in ("\\t", "tab") else given
        reserved = '"\r\n' + ("\\" if self._quotes == "backslash" else "")
        if separator is not None and (len(separator) != 1 or separator in reserved):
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

    def _reader(self, path: Path, separator: str, gzipped: bool, has_header: bool = True) -> FileReader:
        """Text is read as text: the engine's guesses about types, comments and folder names are often wrong."""
        quote = "" if self._quotes == "none" and not self._is_rewritten else '"'
        options = {
            "auto_detect": False,
            "header": has_header,
            "columns": {column.cell.detail: "VARCHAR" for column in self.columns},
            "delim": separator,
            "quote": quote,
            "escape": quote,
            "comment": "",
            "compression": "gzip" if gzipped else "none",
            "hive_partitioning": False,
            "strict_mode": True,
        }
        return FileReader("read_csv", glob.escape(str(path)), options)

    def _copy_rows(self) -> None:
        """All that follows the header, as UTF-8. This splits no rows, so it runs at the speed of the disk."""
        with self._text.open() as stream, self._copy.open("w", encoding="utf-8", errors="replace", newline="") as copy:
            if self._above:
                last = ""
                lines = (last := line for line in bounded_lines(stream, self.name))
                next(line for line, _ in self._records(lines) if line == self._above[-1][0])
                copy.write(self._plain_header(str(self.separator)) + last[len(last.rstrip("\r\n")) :])
            shutil.copyfileobj(stream, copy, 1 << 20)
        self.reader = self._reader(self._copy, str(self.separator), gzipped=False, has_header=bool(self._above))

    def _plain_header(self, separator: str) -> str:
        """The engine takes the first line break that it meets for the file's kind, so that must not be in a cell."""
        return separator.join(['"c"'] * len(self.columns))

    def _rows(self) -> Iterator[Record]:
        """The rows between the header and any notes, each as wide as the header."""
        width, above = len(self.columns), self._above[-1][0] if self._above else 0
        held: list[Record] = []  # notes, unless data follows them
        with self._text.open() as stream:
            for line, cells in self._records(bounded_lines(stream, self.name)):
                if line <= above or not cells:
                    continue
                if self.notes and (self.notes.may_begin(cells) or (held and self.notes.may_continue(cells))):
                    held.append((line, cells))
                    if len(held) < layout.MOST_NOTES:
                        continue
                    line, cells = held.pop()
                yield from ((at, self._fitted(at, held_cells)) for at, held_cells in held)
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
        names = "`columns`" if self._source.settings.columns else "the header"
        cause = f"this row has {len(cells)} cells, and {names} has {width}; it ends with {shown(cells[-1])}"
        raise error(cause, fix, place=self._place(line))

    def _records(self, lines: Iterable[str]) -> Iterator[Record]:
        reader = layout.split(lines, str(self.separator), self._quotes, strict=True)
        line = 1
        try:
            for cells in reader:
                if reader.line_num > line:
                    self._refuse_if_swallowing(cells, line, reader.line_num)
                yield line, cells
                line = reader.line_num + 1
        except csv.Error as problem:
            fix = (
                'close the double quote that this row opens, and write a quote inside a cell as ""; or add '
                f'`{{ quotes: backslash }}` to `data {self._source.name}` if the file writes \\", or '
                "`{ quotes: none }` if its quotes are only text"
            )
            raise error(f"this row cannot be split into cells ({problem})", fix, place=self._place(line)) from None

    def _refuse_if_swallowing(self, cells: list[str], first: int, last: int) -> None:
        if self._profiles and layout.swallows_rows(cells, str(self.separator), self._profiles):
            cause = f"a double quote here makes one cell of all up to line {last}, though those lines read as rows"
            fix = (
                f"add `{{ quotes: none }}` to `data {self._source.name}` if the file's quotes are only text, or "
                "correct the two lines; if the cell is meant, add `{ quotes: double }`"
            )
            raise error(cause, fix, place=self._place(first))
