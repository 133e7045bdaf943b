"""A first try at a large text file, in which the engine parses plain numbers as it splits the rows.

It accepts only what the careful reading would read alike, and gives up at the first row that is anything else.
"""

import re
from collections.abc import Collection, Sequence
from dataclasses import replace

from auditlang.engines.readers import notation
from auditlang.engines.readers.conversion import Conventions
from auditlang.engines.readers.files import DataFile
from auditlang.expressions import Expr, Type, choose
from auditlang.query.loading import FileReader

WORTH_TRYING_BYTES = 4_000_000


def plain_numbers(files: Sequence[DataFile], columns: Collection[Expr], conventions: Conventions) -> set[int]:
    """The columns that the spec uses only as numbers, and that show nothing but digits, points and usual blanks.

    A key is none of them, since parsing would hide its leading zeros.
    """
    first = files[0]
    if (
        not all(isinstance(file.reader, FileReader) and file.reader.function == "read_csv" for file in files)
        or sum(file.size for file in files) < WORTH_TRYING_BYTES
        or conventions.blanks != notation.BLANKS
        or "," in (conventions.decimal, conventions.usual_decimal)
        or conventions.point_is_doubtful
    ):
        return set()
    used = {column.detail.position for column in columns}
    otherwise = {column.detail.position for column in columns if column.type is not Type.NUMBER}
    plain = set()
    for position in used - otherwise:
        header, sample = first.columns[position].header, set(first.columns[position].sample)
        values = [value for value in sample if value and value.lower() not in notation.BLANKS]
        if (
            values
            and not notation.is_number(header)
            and header.lower() not in ("", "inf", *notation.BLANKS)
            and all(re.fullmatch(notation.PLAIN_NUMBER, value) for value in values)
        ):
            plain.add(position)
    return plain


def parsing(file: DataFile, positions: Collection[int]) -> FileReader:
    assert isinstance(file.reader, FileReader)
    types = {column.cell.detail: "DOUBLE" if at in positions else "VARCHAR" for at, column in enumerate(file.columns)}
    blanks = {value for at in positions for value in file.columns[at].sample if value.lower() in notation.BLANKS}
    return replace(file.reader, options={**file.reader.options, "columns": types, "nullstr": ["", *sorted(blanks)]})


def giving_up(value: Expr, condition: Expr) -> Expr:
    return choose([(condition, Expr("error", value.type, ("a row needs the careful reading",)))], value)
