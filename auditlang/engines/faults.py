"""What can be wrong with a row, and how to say so."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Literal

from auditlang.diagnostics import Diagnostic, shown
from auditlang.engines.readers.conversion import starts_visibly, starts_with, trim
from auditlang.engines.readers.layout import LOOSE_TOTAL, Notes
from auditlang.expressions import FALSE, Expr, Type, all_of, any_of, choose, coalesce

_TOTAL = r"(?i)\s*(?:grand |sub-? ?)?totals?:?\s*"
_SHEET_ERROR = r"#(?:REF!|DIV/0!|VALUE!|NAME\?|NUM!|NULL!|SPILL!|CALC!|UNCALCULATED!)"
_FIXES = {
    Type.NUMBER: "correct the cell or empty it; if the value means “missing”, list it in the data's `blanks`",
    Type.FLAG: "a yes or no is 0/1, true/false, yes/no, y/n or t/f; compare anything else, as in `score >= 0.5`",
    Type.DATE: "write it as 2026-03-01, or as the column's other dates are; the years 30 to 68 need all four digits",
}
_DOUBTS = {
    Type.NUMBER: ("its mark may separate thousands or decimals", '`{ decimal: "." }` or `{ decimal: "," }`'),
    Type.DATE: ("its day may come first or second", "`{ dates: day_first }` or `{ dates: month_first }`"),
}


@dataclass(frozen=True)
class Fault:
    """Something that no row should show."""

    kind: Literal["misfit", "total", "header", "empty", "note", "duplicate"]
    position: int
    shows: Expr
    wanted: Type = Type.TEXT
    ambiguity: str | None = None

    def explain(self, header: str, data: str, value: str, place: str) -> Diagnostic:
        where = f"{shown(value)} in column {self.position + 1} ({shown(header)})"
        if self.kind == "total":
            fix = f"delete the line; if it is real data, add `{{ totals: keep }}` to `data {data}`"
            return Diagnostic(f"{where} marks a row of totals, which must not be counted as data", fix, place=place)
        if self.kind == "header":
            fix = "delete it, or read the parts as a pattern of files"
            return Diagnostic("this line repeats the header", fix, place=place)
        if value == "#UNCALCULATED!":
            cause = f"the formula in column {self.position + 1} ({shown(header)}) was saved without its result"
            fix = "open the workbook in a spreadsheet program, recalculate it (Ctrl+Shift+F9 in LibreOffice), and save"
            return Diagnostic(cause, fix, place=place)
        if is_sheet_error(value):
            fix = "correct the formula; if the value means “missing”, list it in the data's `blanks`"
            return Diagnostic(f"{where} is a spreadsheet's error, not a value", fix, place=place)
        if self.ambiguity and re.fullmatch(self.ambiguity, value):
            why, settings = _DOUBTS[self.wanted]
            cause = f"{where} is ambiguous: {why}, and no row settles it"
            return Diagnostic(cause, f"add {settings} to `data {data}`", place=place)
        fix = _FIXES.get(self.wanted, "correct the cell or empty it")
        if self.wanted is Type.DATE and re.fullmatch("[0-9.]+", value):
            fix = "if the column holds years or other plain numbers, use it with no date function; otherwise " + fix
        return Diagnostic(f"{where} is not {self.wanted.value}, as the spec's use of it requires", fix, place=place)


def mixed_percent_signs(header: str, data: str, value: str, unlike: str, place: str) -> Diagnostic:
    cause = f"the column {shown(header)} has % on only some of its numbers: {shown(value)} beside {shown(unlike)}"
    fix = (
        f"add `{{ percent_signs: ignore }}` to `data {data}` if 5 means 5%, or `{{ percent_signs: divide }}` if "
        "0.05 does"
    )
    return Diagnostic(cause, fix, place=place)


def in_turn(first: Expr, *others: Expr) -> Expr:
    """All of these. Left to itself, the engine would try the slow ones on rows that the first has cleared."""
    return choose([(first, all_of(others))], False) if others else first


def empty_row(cells: Iterable[Expr]) -> Fault:
    return Fault("empty", 0, in_turn(*map(_is_empty, cells)))


def _is_empty(cell: Expr) -> Expr:
    return choose([(starts_visibly(cell), False)], coalesce(trim(cell), "").equals(""))


def total_row(position: int, cell: Expr, row: Iterable[Expr]) -> Fault:
    """The word alone or, on a row with an empty cell, within a label such as `HR total`."""
    has_gap = any_of(other.is_missing() for other in row)
    shows = choose([(has_gap, cell.matches(f"{_TOTAL}|{LOOSE_TOTAL}"))], cell.matches(_TOTAL))
    may_be = Expr("ilike", Type.FLAG, (cell, "%total%"))  # far quicker than the patterns
    return Fault("total", position, in_turn(may_be, shows))


def note_row(notes: Notes, cells: Mapping[int, Expr]) -> Fault:
    """Only the file knows whether such a row is under the data."""
    cell, beside = cells[notes.position], cells.get(notes.position + 1, cells[notes.position])
    alone = all_of(_is_empty(other) for at, other in cells.items() if at > notes.position + 1)
    may_be = beside.is_missing() | Expr("suffix", Type.FLAG, (cell, ":"))
    return Fault("note", notes.position, in_turn(may_be, in_turn(alone, cell.matches(notes.pattern))))


def is_sheet_error(value: str) -> bool:
    return bool(re.fullmatch(_SHEET_ERROR, value))


def sheet_error(position: int, text: Expr) -> Fault:
    return Fault("misfit", position, in_turn(starts_with(text, "#"), text.matches(_SHEET_ERROR)))


def repeated_header(cells: Mapping[int, Expr], headers: Sequence[str]) -> Fault:
    named = {position: cell for position, cell in cells.items() if headers[position]}
    shows = all_of(cell.equals(headers[position]) for position, cell in named.items())
    return Fault("header", min(named, default=0), shows if named else FALSE)
