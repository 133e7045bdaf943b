"""Excel and OpenDocument workbooks. A sheet is unpacked to text, so titles, totals and notes are found as there."""

import csv
import json
import re
import subprocess
import sys
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from itertools import islice
from pathlib import Path
from zipfile import BadZipFile, ZipFile, is_zipfile

from auditlang.diagnostics import error, shown, some_of
from auditlang.engines.readers import layout
from auditlang.engines.readers.delimited import DelimitedFile
from auditlang.engines.readers.headers import Record
from auditlang.engines.readers.text import FORMATS, Text
from auditlang.engines.scratch import refuse_if_out_of_room
from auditlang.language.outline import Source
from auditlang.syntax.tree import normal_name

MAX_UNPACKED_BYTES = 500_000_000
_AS_CSV = "save the sheet as CSV, which may have any size"


@dataclass(frozen=True)
class _Sheet:
    name: str
    file: str | None = None  # None if it is hidden, or another was asked for
    cells: int = 0

    def headers(self) -> set[str]:
        with Path(str(self.file)).open(encoding="utf-8", newline="") as stream:
            rows = [row for row in islice(csv.reader(stream), 1000) if any(map(str.strip, row))]
        return set(map(normal_name, rows[layout.find_header(rows)])) - {""} if rows else set()


class WorkbookFile(DelimitedFile):
    def __init__(self, path: Path, name: str, source: Source, scratch: Path) -> None:
        _refuse_too_large(path, name)
        sheets = _unpack(path, name, source, scratch)
        self._sheet = sheet = _chosen(sheets, name, source)
        source = replace(source, settings=replace(source.settings, separator=",", encoding="utf-8", quotes="double"))
        super().__init__(path, name, source, Text(Path(str(sheet.file)), name, source), scratch)
        self.hides_percent_signs = not is_zipfile(path)  # xls, whose number formats the library does not report
        if len(sheets) > 1:
            self.remarks["sheet"] = f"The rows are those of the sheet “{sheet.name}”."

    def _place(self, line: int) -> str:
        return f"{self.name}, sheet {shown(self._sheet.name)}, row {line}"

    def _records(self, lines: Iterable[str]) -> Iterator[Record]:
        """Numbered as the sheet's rows are, though a cell may hold line breaks."""
        return enumerate(csv.reader(lines), 1)


def _refuse_too_large(path: Path, name: str) -> None:
    size = path.stat().st_size
    with path.open("rb") as stream:
        is_zip = stream.read(2) == b"PK"
    if is_zip:
        try:
            with ZipFile(path) as archive:
                parts = archive.infolist()
        except (BadZipFile, ValueError, NotImplementedError):
            raise error("the workbook is cut short or damaged", "copy or save it again", place=name) from None
        if not any(part.filename.startswith(("xl/", "content.xml")) for part in parts):
            raise error("this archive is not a workbook", f"unpack it, and name a file of {FORMATS}", place=name)
        size = sum(part.file_size for part in parts)
    if size > MAX_UNPACKED_BYTES:
        cause = f"the workbook unpacks to {size:,} bytes, and the limit is {MAX_UNPACKED_BYTES:,}"
        raise error(cause, _AS_CSV, place=name)


def _unpack(path: Path, name: str, source: Source, scratch: Path) -> list[_Sheet]:
    task = json.dumps([str(path), str(scratch), source.settings.sheet or "", source.settings.decimal or "."])
    command = [sys.executable, "-P", str(Path(__file__).with_name("sheets_to_csv.py"))]
    done = subprocess.run(command, input=task, capture_output=True, text=True, errors="replace")
    if re.search("memory allocation|MemoryError|Cell limit", done.stderr) or done.returncode < 0:
        cause = "a sheet is past the limit of 1.5 GB in memory, which counts the empty cells between the filled ones"
        raise error(cause, f"delete any stray cell far from the table, or {_AS_CSV}", place=name)
    if done.returncode:
        refuse_if_out_of_room(done.stderr)
        reason = done.stderr.strip().rpartition("\n")[2].partition(": ")[2]
        fix = "open it in a spreadsheet program, and save it again with no password"
        raise error(f"the workbook cannot be read: {reason[:200]}", fix, place=name)
    return [_Sheet(**sheet) for sheet in json.loads(done.stdout)]


def _chosen(sheets: list[_Sheet], name: str, source: Source) -> _Sheet:
    """The sheet that is asked for or named as the data is; else the largest, if no other could be taken for it."""
    unpacked = [sheet for sheet in sheets if sheet.file]
    listed = some_of(shown(sheet.name) for sheet in sheets)
    if not unpacked:
        which = f"sheet {shown(source.settings.sheet)}" if source.settings.sheet else "visible sheet"
        raise error(f"{name} has no {which}", f"set `sheet` to one of {listed}", source.span)
    largest = max(unpacked, key=lambda sheet: (normal_name(sheet.name) == source.name, sheet.cells))
    headers = largest.headers()
    for other in unpacked:
        if other is not largest and len(shared := headers & other.headers()) >= min(2, len(headers)) and shared:
            cause = f"the sheets {shown(largest.name)} and {shown(other.name)} of {name} have columns in common"
            raise error(cause, f"add `{{ sheet: … }}` to `data {source.name}`, with one of {listed}", source.span)
    return largest
