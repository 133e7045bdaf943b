"""The file of queries."""

import csv
import io
import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from auditlang.decoding import decode
from auditlang.diagnostics import error, shown, some_of
from auditlang.engines.readers import layout
from auditlang.engines.readers.column_profiles import ColumnProfiles
from auditlang.engines.readers.conversion import trimmed
from auditlang.engines.readers.layout import swallows_rows
from auditlang.probing.fields import names_a_credential
from auditlang.text.wording import counted

Line = tuple[int, list[str]]  # the line on which a row starts, and its cells


@dataclass(frozen=True)
class Queries:
    rows: list[dict[str, str]]
    sent_columns: list[str]
    pair_column: str | None
    batches: list[list[int]]  # the positions of rows that are sent back to back

    @property
    def columns(self) -> list[str]:
        return list(self.rows[0])

    @property
    def secrets(self) -> list[str]:
        return [row[column] for column in filter(names_a_credential, self.sent_columns) for row in self.rows]

    def parameters(self, position: int) -> dict[str, str]:
        row = self.rows[position]
        return {column: row[column] for column in self.sent_columns if row[column]}


def read_queries(path: Path, labels: Sequence[str] = (), pair: str | None = None) -> Queries:
    lines, separator = _read_lines(path)
    (header_line, header), *body = lines[layout.find_header([cells for _, cells in lines]) :]
    columns = list(filter(None, header))
    if repeated := next((column for column in columns if columns.count(column) > 1), None):
        raise error(f"two columns are named {shown(repeated)}", "rename one", place=f"{path}:{header_line}")
    if not body:
        raise error("there is a header but no query", "add one row for each query", place=str(path))
    rows = {line: _named_cells(header, cells, f"{path}:{line}") for line, cells in body}
    pair_column = _find_column(pair, columns, "--pair", path) if pair else None
    unsent = {pair_column, *(_find_column(label, columns, "--label", path) for label in labels)}
    sent = [column for column in columns if column not in unsent]
    if separator != ",":
        _refuse_decimal_commas(rows, sent, path)
    batches = _matched_batches(rows, pair_column, path) if pair_column else [[at] for at in range(len(rows))]
    return Queries(list(rows.values()), sent, pair_column, batches)


def _read_lines(path: Path) -> tuple[list[Line], str]:
    try:
        text = decode(path.read_bytes())[0].removeprefix("\ufeff")
    except OSError as problem:
        cause = f"the queries cannot be read: {problem.strerror}"
        raise error(cause, "give the path of a CSV file to `--queries`", place=str(path)) from None
    if "\0" in text:
        raise error("this is not a text file", "save the queries as CSV in UTF-8", place=str(path))
    declared = layout.declared_separator(text)
    separator = declared or layout.find_separator(text)
    reader = csv.reader(io.StringIO(text, newline=""), delimiter=separator, strict=True, skipinitialspace=True)
    lines, start = [], 1
    try:
        for cells in reader:
            lines.append((start, list(map(trimmed, cells))))
            start = reader.line_num + 1
    except csv.Error as problem:
        fix = 'close the double quote that this row opens, and write a quote inside a cell as ""'
        raise error(f"this row cannot be split into cells ({problem})", fix, place=f"{path}:{start}") from None
    if filled := [line for line in lines[bool(declared) :] if any(line[1])]:
        _refuse_swallowed_rows(filled, text, separator, path)
        return filled, separator
    raise error("the file is empty", "write a header of parameter names, and one row for each query", place=str(path))


def _refuse_swallowed_rows(lines: list[Line], text: str, separator: str, path: Path) -> None:
    """Two stray quotes make one query of several. A row whose every cell is quoted is meant as it stands."""
    width = len(lines[-1][1])
    profiles = ColumnProfiles([cells for _, cells in lines[1:] if len(cells) == width], width, ())
    written = re.split(r"\r\n?|\n", text)
    for line, cells in lines if width > 1 else ():
        is_quoted = written[line - 1].startswith('"') and f'"{separator}"' in "".join(
            written[line - 1 : line + sum(cell.count("\n") + cell.count("\r") for cell in cells)]
        )
        if not is_quoted and swallows_rows(cells, separator, profiles):
            cause = "a double quote here makes one cell of several lines, though those lines read as queries"
            fix = 'write a quote as "" inside a quoted cell; if the cell is meant, quote every cell of its row'
            raise error(cause, fix, place=f"{path}:{line}")


def _named_cells(header: list[str], cells: list[str], place: str) -> dict[str, str]:
    if any(header[len(cells) :]) or any(cells[len(header) :]):
        cause = f"this row has {counted(len(cells), 'cell')}, and the header has {len(header)}"
        fix = "complete or remove the row, and put double quotes around any cell that holds the separator"
        raise error(cause, fix, place=place)
    named = list(zip(header, cells, strict=False))
    for number, (name, cell) in enumerate(named, 1):
        if cell and not name:
            raise error(f"column {number} has a value but no name", "name it in the header, or remove it", place=place)
    return {name: cell for name, cell in named if name}


def _find_column(name: str, columns: list[str], option: str, path: Path) -> str:
    alike = [column for column in columns if column.casefold() == name.casefold()]
    if name in columns or len(alike) == 1:
        return name if name in columns else alike[0]
    fix = f"choose among {some_of(f'`{column}`' for column in columns)}"
    raise error(f"there is no column `{name}` for `{option}`", fix, place=str(path))


def _refuse_decimal_commas(rows: dict[int, dict[str, str]], sent: list[str], path: Path) -> None:
    for line, row in rows.items():
        for column in sent:
            if re.fullmatch(r"[+-]?[0-9.]+,[0-9]+", row[column]):
                cause = f"{shown(row[column])} in `{column}` seems to have a decimal comma, and would be sent with it"
                fix = "write it with a decimal point; to send the comma, save the file with commas between cells"
                raise error(cause, fix, place=f"{path}:{line}")


def _matched_batches(rows: dict[int, dict[str, str]], column: str, path: Path) -> list[list[int]]:
    batches: dict[str, list[int]] = {}
    for position, row in enumerate(rows.values()):
        batches.setdefault(row[column], []).append(position)
    for value, positions in batches.items():
        if not value or len(positions) == 1:
            cause = f"no other query has {shown(value)} in `{column}`" if value else f"`{column}` is blank"
            fix = f"give matched queries the same `{column}`, or remove the row"
            raise error(cause, fix, place=f"{path}:{list(rows)[positions[0]]}")
    return list(batches.values())
