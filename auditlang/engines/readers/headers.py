"""What stands above the rows of a text file or a sheet: titles, the header, and rows of labels."""

from collections.abc import Callable, Sequence

from auditlang.diagnostics import error, shown, some_of
from auditlang.engines.readers import layout
from auditlang.engines.readers.column_profiles import ColumnProfiles, known_label_rows, likely_label_rows
from auditlang.engines.readers.conversion import trimmed
from auditlang.engines.readers.files import DataFile, refuse_too_wide
from auditlang.engines.readers.notation import blanks_of
from auditlang.expressions import Type
from auditlang.language.outline import Source
from auditlang.syntax.tree import normal_name
from auditlang.text import wording

Record = tuple[int, list[str]]  # the line on which a row starts, and its cells


def find_header_block(
    records: Sequence[Record], has_row_names: bool, source: Source, name: str, place: Callable[[int], str]
) -> tuple[list[str], int, str | None]:
    """The headers, how many records stand above the rows, and a remark on any that stand where data would."""
    settings = source.settings
    if not any(trimmed(cell) for _, cells in records for cell in cells):
        raise error(f"{name} has no header and no rows", "export the data again", source.span)
    start = 1 if has_row_names else _past_header(records, source, name)
    headers = [""] if has_row_names else []
    headers += map(trimmed, settings.columns or records[start - 1][1])
    refuse_too_wide(len(headers), name)
    filled = [at for at in range(start, len(records)) if any(map(trimmed, records[at][1]))]
    rows = [[*records[at][1], *[""] * len(headers)][: len(headers)] for at in filled]
    if settings.first_row is None:
        skipped = known_label_rows(headers, rows)
    else:
        skipped = sum(records[at][0] < settings.first_row for at in filled)
        if skipped == len(filled) or (start and settings.first_row <= records[start - 1][0]):
            fix = "give a line under the header, or name the `columns` of a file that has none"
            raise error(f"the rows of {name} cannot start on line {settings.first_row}", fix, source.span)
    lines = [records[at][0] for at in filled]
    if settings.columns and filled[skipped:]:
        _refuse_miscounted_columns([records[at][1] for at in filled[skipped:]], len(headers), place(lines[skipped]))
    if not (settings.columns or settings.header or has_row_names):
        _refuse_data_as_header(headers, rows[skipped:], source, place(records[start - 1][0]))
    if settings.first_row is None and not skipped and rows:
        _refuse_labels_as_data(headers, rows, lines, source, place(lines[0]))
    if not skipped:
        return headers, start, None
    remark = f"The file has {wording.counted(skipped, 'row')} of labels above its data, from line {lines[0]}"
    return headers, filled[skipped - 1] + 1, f"{remark}, not counted here."


def _past_header(records: Sequence[Record], source: Source, name: str) -> int:
    settings = source.settings
    if settings.header is None:
        return 0 if settings.columns else layout.find_header([cells for _, cells in records]) + 1
    for count, (line, cells) in enumerate(records, 1):
        if line == settings.header and any(cells):
            return count
    raise error(f"line {settings.header} of {name} holds no header", "correct `header`", source.span)


def _refuse_miscounted_columns(rows: list[list[str]], named: int, place: str) -> None:
    width = len(rows[0])
    if all(len(row) == width for row in rows) and (width < named or any(map(trimmed, rows[0][named:]))):
        cause = f"the rows have {wording.counted(width, 'cell')}, and `columns` has {named}"
        fix = "name every column, in order; if the cells are not split as they should be, set `separator`"
        raise error(cause, fix, place=place)


def _refuse_data_as_header(headers: list[str], rows: list[list[str]], source: Source, place: str) -> None:
    others = [row for row in rows if list(map(trimmed, row)) != headers]
    if ColumnProfiles(others, len(headers), blanks_of(source.settings.blanks)).is_data(headers):
        cause = f"this line should be the header, and reads as a row of data: {some_of(map(shown, headers), 5)}"
        fix = f"name the columns in order, as in `data {source.name} = … {{ columns: age, sex, hired }}`"
        raise error(cause, f"{fix}; if it is the header, set `header` to its line", place=place)


def _refuse_labels_as_data(
    headers: list[str], rows: list[list[str]], lines: list[int], source: Source, place: str
) -> None:
    count = likely_label_rows(rows, blanks_of(source.settings.blanks))
    if source.settings.columns and not count:  # then nothing else finds a header or a title
        repeated = sum(normal_name(cell) == normal_name(header) for cell, header in zip(rows[0], headers, strict=True))
        notes = layout.Notes.under(headers, rows[1:])
        count = int(2 * repeated > len(headers) or bool(notes and notes.may_begin(rows[0])))
    if 0 < count < len(rows):
        cells = some_of((shown(cell) for cell in rows[0] if cell), 5)
        cause = f"this row is unlike those below it, and may be labels that belong to the header: {cells}"
        fix = f"add `{{ first_row: {lines[count]} }}` to `data {source.name}`"
        raise error(cause, f"{fix} or, if the row is data, `{{ first_row: {lines[0]} }}`", place=place)


def refuse_stored_labels(file: DataFile, source: Source) -> None:
    """A table that was made from such a file keeps the labels as its first row, and so every column as text."""
    is_all_text = all(column.cell.type is Type.TEXT for column in file.columns)
    if is_all_text and len({len(column.sample) for column in file.columns}) == 1:
        rows = list(zip(*(column.sample for column in file.columns), strict=True))
        headers, blanks = [column.header for column in file.columns], blanks_of(source.settings.blanks)
        if source.settings.first_row != 1 and (known_label_rows(headers, rows) or likely_label_rows(rows, blanks)):
            cause = f"the first row may be labels that belong to the header: {some_of(map(shown, rows[0]), 5)}"
            fix = f"remove the labels or, if the row is data, add `{{ first_row: 1 }}` to `data {source.name}`"
            raise error(cause, fix, place=file.name)
