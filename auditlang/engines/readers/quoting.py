"""The ways in which delimited text protects a separator or a line break inside a cell."""

import csv
import re
from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING

from auditlang.engines.readers.column_profiles import ColumnProfiles
from auditlang.engines.readers.conversion import trimmed
from auditlang.expressions import Expr, Type, any_of, choose

if TYPE_CHECKING:
    from _csv import Reader

_CONTROLS = {"t": "\\\t", "n": "\\\n", "r": "\\\r"}


def split(lines: Iterable[str], separator: str, quotes: str | None, strict: bool = False) -> "Reader":
    return csv.reader(
        _with_plain_escapes(lines, separator) if quotes == "backslash" else lines,
        delimiter=separator,
        quoting=csv.QUOTE_NONE if quotes == "none" else csv.QUOTE_MINIMAL,
        escapechar="\\" if quotes == "backslash" else None,
        strict=strict,
        skipinitialspace=strict and separator != " ",
    )


def _with_plain_escapes(lines: Iterable[str], separator: str) -> Iterable[str]:
    r"""To the library, a backslash only protects what follows. Databases also write `\t`, `\n` and a null, `\N`."""
    edge = rf"[^{re.escape(separator)}\r\n]"
    escape = re.compile(rf"(?<!{edge})\\N(?!{edge})|\\(.)")

    def plain(found: re.Match[str]) -> str:
        return _CONTROLS.get(found[1], found[0]) if found[1] else ""

    return (escape.sub(plain, line) if "\\" in line else line for line in lines)


def swallows_rows(cells: Sequence[str], separator: str, profiles: ColumnProfiles) -> bool:
    """Whether most of the lines that a row spans would be rows themselves, if its quotes were only text."""
    spanning = {at for at, cell in enumerate(cells) if "\n" in cell or "\r" in cell}
    text = separator.join(cell if at in spanning else cell.replace(separator, "_") for at, cell in enumerate(cells))
    lines = [line for line in re.split("[\r\n]+", text) if trimmed(line)]
    rows = sum(profiles.could_be_row(line.split(separator), spanning) for line in lines)
    return rows > max(1, len(lines) / 2)


def may_swallow_rows(cells: Sequence[Expr], separator: str) -> Expr:
    """What the engine can tell of that: the cells hold a line break, and the separators of a whole row."""
    text, code = Expr("concat", Type.TEXT, cells), rf"\x{{{ord(separator):x}}}"
    has_break = any_of(Expr("contains", Type.FLAG, (text, end)) for end in "\r\n")
    return choose([(has_break, text.matches(f"(?s)(?:[^{code}]*{code}){{{min(len(cells) - 1, 100)}}}.*"))], False)
