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
from decimal import Decimal
from itertools import chain, product, repeat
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
        spans, unsaved, percentages = ods_marks.get(about.name, ([], set(), set()))
        if archive and "xl/workbook.xml" in archive.namelist():
            part = _part_of(archive, about.name)
            unsaved, percentages = _uncalculated(archive, part), _percentages(archive, part)
        sheet = book.get_sheet_by_name(about.name, load_merged_cells=not is_ods)
        merged = spans if is_ods else sheet.merged_cell_ranges
        copy = folder / f"sheet{number}.csv"
        with copy.open("w", encoding="utf-8", errors="replace", newline="") as output:
            merged_to = {top: last for top, (last, _) in merged if last > top[0]}
            csv.writer(output).writerows(_rows(sheet, merged_to, unsaved, percentages, decimal))
        yield {"name": about.name, "file": str(copy), "cells": sheet.height * sheet.width}
        del sheet


def _rows(
    sheet: Any, merged_to: dict[Place, int], unsaved: set[Place], percentages: set[Place], decimal: str
) -> Iterator[list[str]]:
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
        cells = [""] * (sheet.end[1] + 1 - len(values))
        cells += [
            _text(value, decimal, (number, column) in percentages) for column, value in enumerate(values, len(cells))
        ]
        cells += [""] * (width - len(cells))
        for column in marks.get(number, ()):
            cells[column] = "#UNCALCULATED!"
        carried = {column: merged for column, merged in carried.items() if merged[1] >= number}
        for column, (text, _) in carried.items():
            cells[column] = text
        carried |= {column: (cells[column], last) for column, last in starts.get(number, ()) if column < width}
        yield cells


def _text(value: object, decimal: str, is_percentage: bool) -> str:
    if isinstance(value, str):
        return value
    if isinstance(value, timedelta):
        value = value / timedelta(days=1)
    if isinstance(value, float):
        text = str(int(value)) if value.is_integer() and abs(value) < 1e18 else repr(value)
        text = f"{Decimal(text).scaleb(2):f}" if is_percentage else text
        # A fourth decimal keeps a stored 1.234 from being taken for 1234, whatever the column's typed-in texts show.
        text += "0" if _LIKE_THOUSANDS.fullmatch(text) else ""
        return text.replace(".", decimal) + ("%" if is_percentage else "")
    if isinstance(value, bool):
        return str(value).upper()
    return value.value if isinstance(value, CellError) else str(value)


def _part_of(archive: ZipFile, sheet: str) -> str:
    book = ElementTree.fromstring(archive.read("xl/workbook.xml"))
    links = ElementTree.fromstring(archive.read("xl/_rels/workbook.xml.rels"))
    link = next(element.get(_RELATION) for element in book.iterfind(".//{*}sheet") if element.get("name") == sheet)
    target = next((element.get("Target", "") for element in links if element.get("Id") == link), "")
    return target[1:] if target.startswith("/") else f"xl/{target}"


def _percentages(archive: ZipFile, part: str) -> set[Place]:
    """The cells that show 0.43 as 43%. They keep the sign, so that a threshold of 43 is caught as it is in a CSV."""
    if "xl/styles.xml" not in archive.namelist():
        return set()
    styles = ElementTree.fromstring(archive.read("xl/styles.xml"))
    formats = {"9", "10"} | {  # the first two are built in
        custom.get("numFmtId")
        for custom in styles.iterfind("{*}numFmts/{*}numFmt")
        if "%" in re.sub(r'"[^"]*"|[\\_*].', "", custom.get("formatCode", ""))
    }
    used = [style.get("numFmtId") for style in styles.iterfind("{*}cellXfs/{*}xf")]
    chosen = [b"%d" % at for at, number in enumerate(used) if number in formats]
    if not chosen:
        return set()
    styled = re.compile(rb'<(?:\w+:)?c [^<>]*?\bs="(?:%b)"[^<>/]*>' % b"|".join(chosen))
    return {place for chunk in _chunks(archive, part) for cell in styled.findall(chunk) if (place := _place(cell))}


def _chunks(archive: ZipFile, part: str) -> Iterator[bytes]:
    """They overlap, so that each cell is whole in one."""
    with suppress(KeyError), archive.open(part) as stream:
        tail = b""
        while chunk := stream.read(1 << 22):
            yield tail + chunk
            tail = chunk[-10_000:]


def _place(cell: bytes) -> Place | None:
    name = _CELL_NAME.search(cell)
    return (int(name[2]) - 1, sum((code - 64) * 26**at for at, code in enumerate(name[1][::-1])) - 1) if name else None


def _uncalculated(archive: ZipFile, part: str) -> set[Place]:
    """Formulas that a program wrote for a spreadsheet to work out. The library would read them as empty, or as 0.

    A 0 only stands in for a result if the workbook awaits calculation, and no formula of its column has another.
    """
    book = ElementTree.fromstring(archive.read("xl/workbook.xml"))
    awaits_calculation = any(
        setting.get("fullCalcOnLoad") in ("1", "true")
        or not {setting.get("calcOnSave"), setting.get("calcCompleted")}.isdisjoint({"0", "false"})
        for setting in book.iterfind("{*}calcPr")
    )
    empty, zeros, calculated_columns = set(), set(), set()
    for place, result in _formulas(archive, part):
        if result is None:
            empty.add(place)
        elif result not in (b"0", b"0.0"):
            calculated_columns.add(place[1])
        elif awaits_calculation:
            zeros.add(place)
    return empty | {place for place in zeros if place[1] not in calculated_columns}


def _formulas(archive: ZipFile, part: str) -> Iterator[tuple[Place, bytes | None]]:
    """Each with its stored result. Only a text can be an empty one."""
    for chunk in _chunks(archive, part):
        for cell in _FORMULA.finditer(chunk) if b"<f" in chunk or b":f" in chunk else ():
            if place := _place(cell["about"]):
                result = (cell["result"] or b"").strip()
                has_result = result or (cell["stored"] and b't="str"' in cell["about"])
                yield place, result if has_result else None


def _ods_marks(archive: ZipFile) -> dict[str, tuple[list[tuple[Place, Place]], set[Place], set[Place]]]:
    """Each sheet's merged cells, uncalculated formulas and percentages, which the library does not report."""
    marks = {}
    spans: list[tuple[Place, Place]] = []
    unsaved: set[Place] = set()
    percentages: set[Place] = set()
    row = 0
    with archive.open("content.xml") as stream:
        for _, element in ElementTree.iterparse(stream):
            if element.tag == f"{_ODS}table":
                marks[element.get(f"{_ODS}name", "")] = spans, unsaved, percentages
                spans, unsaved, percentages, row = [], set(), set(), 0
            elif element.tag == f"{_ODS}table-row":
                column, rows = 0, range(row, row + int(element.get(f"{_ODS}number-rows-repeated", 1)))
                for cell in element:
                    if (height := int(cell.get(f"{_ODS}number-rows-spanned", 1))) > 1:
                        spans.append(((row, column), (row + height - 1, column)))
                    if cell.get(f"{_ODS}formula") and _lacks_result(cell):
                        unsaved.add((row, column))
                    columns = range(column, column + int(cell.get(f"{_ODS}number-columns-repeated", 1)))
                    if cell.get(f"{_OFFICE}value-type") == "percentage":
                        percentages.update(product(rows, columns))
                    column = columns.stop
                row = rows.stop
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
