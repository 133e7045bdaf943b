"""A workbook's sheets to CSV files. It runs as a program of its own, and imports nothing of auditlang.

The library holds a sheet as a full grid and aborts when memory runs out, which two far-apart cells can bring about.
"""

import csv
import json
import re
import sys
from collections.abc import Iterator
from contextlib import suppress
from datetime import timedelta
from itertools import chain, repeat
from pathlib import Path
from typing import Any
from xml.etree import ElementTree
from zipfile import ZipFile, is_zipfile

from python_calamine import CalamineWorkbook, CellError, SheetTypeEnum, SheetVisibleEnum

MEMORY_BYTES = 1_500_000_000
Place = tuple[int, int]  # row and column, from zero
_ODS = "{urn:oasis:names:tc:opendocument:xmlns:table:1.0}"
_RELATION = "{http://schemas.openxmlformats.org/officeDocument/2006/relationships}id"
_FORMULA = re.compile(
    rb"<(?:\w+:)?c (?P<about>[^<>]*)>\s*<(?:\w+:)?f\b[^<]*(?:</(?:\w+:)?f>\s*)?"
    rb"(?P<stored><(?:\w+:)?v\b[^<>]*>(?P<result>[^<]*)(?:</(?:\w+:)?v>)?\s*)?</(?:\w+:)?c>"
)
_CELL_NAME = re.compile(rb'\br="([A-Z]+)([0-9]+)"')
_OFFICE = "{urn:oasis:names:tc:opendocument:xmlns:office:1.0}"
_LIKE_THOUSANDS = re.compile(r"-?[0-9]{1,3}\.[0-9]{3}")


def unpack(path: Path, folder: Path, wanted: str, decimal: str) -> Iterator[dict[str, Any]]:
    """Each sheet's name and, if it is the wanted one or none is, the file with its cells."""
    with path.open("rb") as stream:  # so that the content decides the format, and not the name
        book = CalamineWorkbook.from_filelike(stream)
    archive = ZipFile(path) if is_zipfile(path) else None
    is_ods = archive is not None and "content.xml" in archive.namelist()
    ods_marks = _ods_marks(archive) if archive and is_ods else {}
    for number, about in enumerate(book.sheets_metadata):
        is_shown = about.visible == SheetVisibleEnum.Visible and about.typ == SheetTypeEnum.WorkSheet
        if not (about.name.strip().casefold() == wanted.strip().casefold() if wanted else is_shown):
            yield {"name": about.name}
            continue
        spans, unsaved = ods_marks.get(about.name, ([], set()))
        unsaved |= _uncalculated(archive, about.name) if archive else set()
        sheet = book.get_sheet_by_name(about.name, load_merged_cells=not is_ods)
        merged = spans if is_ods else sheet.merged_cell_ranges
        copy = folder / f"sheet{number}.csv"
        with copy.open("w", encoding="utf-8", errors="replace", newline="") as output:
            rows = _rows(sheet, {top: last for top, (last, _) in merged if last > top[0]}, unsaved, decimal)
            csv.writer(output).writerows(rows)
        yield {"name": about.name, "file": str(copy), "cells": sheet.height * sheet.width}
        del sheet


def _rows(sheet: Any, merged_to: dict[Place, int], unsaved: set[Place], decimal: str) -> Iterator[list[str]]:
    """From the sheet's first row and column. A cell merged down holds for each of its rows."""
    if not sheet.height:
        return
    width = max(column for _, column in (sheet.end, *unsaved)) + 1
    starts: dict[int, list[tuple[int, int]]] = {}
    for (row, column), last in merged_to.items():
        starts.setdefault(row, []).append((column, last))
    marks: dict[int, list[int]] = {}
    for row, column in unsaved:
        marks.setdefault(row, []).append(column)
    carried: dict[int, tuple[str, int]] = {}
    beyond: Iterator[list[Any]] = repeat([], min(max((row for row, _ in unsaved), default=0), 1 << 20) - sheet.end[0])
    for number, values in enumerate(chain(sheet.iter_rows(preserve_errors=True), beyond)):
        cells = [""] * (sheet.end[1] + 1 - len(values)) + [_text(value, decimal) for value in values]
        cells += [""] * (width - len(cells))
        for column in marks.get(number, ()):
            cells[column] = "#UNCALCULATED!"
        carried = {column: own for column, own in carried.items() if own[1] >= number}
        for column, (text, _) in carried.items():
            cells[column] = text
        carried |= {column: (cells[column], last) for column, last in starts.get(number, ()) if column < width}
        yield cells


def _text(value: object, decimal: str) -> str:
    if isinstance(value, str):
        return value
    if isinstance(value, timedelta):
        value = value / timedelta(days=1)
    if isinstance(value, float):
        text = str(int(value)) if value.is_integer() and abs(value) < 1e18 else repr(value)
        # A fourth decimal keeps a stored 1.234 from being taken for 1234, whatever the column's typed-in texts show.
        return (text + "0" if _LIKE_THOUSANDS.fullmatch(text) else text).replace(".", decimal)
    if isinstance(value, bool):
        return str(value).upper()
    return value.value if isinstance(value, CellError) else str(value)


def _uncalculated(archive: ZipFile, sheet: str) -> set[Place]:
    """Formulas that a program wrote for a spreadsheet to work out. The library would read them as empty, or as 0.

    A 0 only stands in for a result if the workbook awaits calculation, and no formula of its column has another.
    """
    if "xl/workbook.xml" not in archive.namelist():
        return set()
    book, links = (
        ElementTree.fromstring(archive.read(part)) for part in ("xl/workbook.xml", "xl/_rels/workbook.xml.rels")
    )
    link = next(own.get(_RELATION) for own in book.iterfind(".//{*}sheet") if own.get("name") == sheet)
    target = next((own.get("Target", "") for own in links if own.get("Id") == link), "")
    awaits_calculation = any(
        setting.get("fullCalcOnLoad") in ("1", "true")
        or not {setting.get("calcOnSave"), setting.get("calcCompleted")}.isdisjoint({"0", "false"})
        for setting in book.iterfind("{*}calcPr")
    )
    empty, zeros, calculated_columns = set(), set(), set()
    for place, result in _formulas(archive, target[1:] if target.startswith("/") else f"xl/{target}"):
        if result is None:
            empty.add(place)
        elif result not in (b"0", b"0.0"):
            calculated_columns.add(place[1])
        elif awaits_calculation:
            zeros.add(place)
    return empty | {place for place in zeros if place[1] not in calculated_columns}


def _formulas(archive: ZipFile, part: str) -> Iterator[tuple[Place, bytes | None]]:
    """Each with its stored result. Only a text can be an empty one."""
    with suppress(KeyError), archive.open(part) as stream:
        tail = b""
        while chunk := stream.read(1 << 22):
            chunk = tail + chunk
            for cell in _FORMULA.finditer(chunk) if b"<f" in chunk or b":f" in chunk else ():
                if name := _CELL_NAME.search(cell["about"]):
                    column = sum((code - 64) * 26**at for at, code in enumerate(name[1][::-1])) - 1
                    result = (cell["result"] or b"").strip()
                    has_result = result or (cell["stored"] and b't="str"' in cell["about"])
                    yield (int(name[2]) - 1, column), result if has_result else None
            tail = chunk[-10_000:]


def _ods_marks(archive: ZipFile) -> dict[str, tuple[list[tuple[Place, Place]], set[Place]]]:
    """Each sheet's merged cells and uncalculated formulas, which the library does not report for this format."""
    marks = {}
    spans: list[tuple[Place, Place]] = []
    unsaved: set[Place] = set()
    row = 0
    with archive.open("content.xml") as stream:
        for _, element in ElementTree.iterparse(stream):
            if element.tag == f"{_ODS}table":
                marks[element.get(f"{_ODS}name", "")] = spans, unsaved
                spans, unsaved, row = [], set(), 0
            elif element.tag == f"{_ODS}table-row":
                column = 0
                for cell in element:
                    if (height := int(cell.get(f"{_ODS}number-rows-spanned", 1))) > 1:
                        spans.append(((row, column), (row + height - 1, column)))
                    if cell.get(f"{_ODS}formula") and _lacks_result(cell):
                        unsaved.add((row, column))
                    column += int(cell.get(f"{_ODS}number-columns-repeated", 1))
                row += int(element.get(f"{_ODS}number-rows-repeated", 1))
                element.clear()
    return marks


def _lacks_result(cell: ElementTree.Element) -> bool:
    """A spreadsheet saves the text that a cell shows beside its value."""
    values = {value for key, value in cell.items() if key.startswith(_OFFICE) and key.endswith("value")}
    return not len(cell) and values <= {"0", "0.0"}


if __name__ == "__main__":
    if sys.platform == "linux":
        import resource

        with suppress(ValueError):  # a lower limit is in force already
            resource.setrlimit(resource.RLIMIT_DATA, (MEMORY_BYTES, MEMORY_BYTES))
    workbook, scratch, name, mark = json.load(sys.stdin)
    json.dump(list(unpack(Path(workbook), Path(scratch), name, mark)), sys.stdout)
