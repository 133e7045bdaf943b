"""Where the table lies in a text file: its separator, its quotes, its header and its notes."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import islice
from typing import TYPE_CHECKING

from auditlang.engines.readers.column_profiles import ColumnProfiles
from auditlang.engines.readers.conversion import trimmed
from auditlang.engines.readers.notation import is_number
from auditlang.expressions import Expr, Type, any_of, choose

if TYPE_CHECKING:
    from _csv import Reader

SEPARATORS = (",", "\t", ";", "|")
_LOOKAHEAD = 200
_MOST_TITLE_ROWS = 30
MOST_NOTES = 200
LOOSE_TOTAL = r"(?i)\s*(?:\w+ )?(?:sub-? ?)?totals?\b.*"
_NOTE = (
    r"(?:[*†‡©]|# |// |[(\[]?[0-9a-z][)\]] |page [0-9]|end of |\([0-9]+ rows?\)"
    r"|(?:(?:foot)?notes?|(?:data )?sources?|confidential"
    r"|copyright|generated|exported|printed|prepared|downloaded|report|applied filters)(?:[ :.]|$)).*"
)
_CONTROLS = {"t": "\\\t", "n": "\\\n", "r": "\\\r"}


def declared_separator(text: str) -> str | None:
    """From the `sep=;` line that Excel understands."""
    declared = re.match(r'"?sep=(.)"?[,;\t]*[\r\n]', text, re.IGNORECASE)
    return declared[1] if declared else None


def find_separator(text: str, quotes: str | None = None, named_columns: int = 0) -> str:
    """The one that cuts the most rows into the same number of cells. A space must give the columns that are named."""
    if re.match(r'"[^"\n]*"(?: "[^"\n]*")+\r?\n', text):  # as R's write.table leaves it
        return " "

    def merit(separator: str) -> tuple[int, int]:
        try:
            rows = islice(split(io.StringIO(text, newline=""), separator, quotes), _LOOKAHEAD)
            widths = Counter(len(row) for row in rows if len(row) > 1)
        except csv.Error:
            return 0, 0
        return max(((count, width) for width, count in widths.items()), default=(0, 0))

    usual = max(SEPARATORS, key=merit)
    return " " if named_columns and merit(" ")[1] == named_columns and not merit(usual)[0] else usual


def find_header(rows: Sequence[Sequence[str]]) -> int:
    """The first row that names every well-filled column. Titles and notes above it fill fewer."""
    filled = [{position for position, cell in enumerate(row) if trimmed(cell)} for row in rows[:_LOOKAHEAD]]
    used = [cells for cells in filled if len(cells) > 1] or [cells for cells in filled if cells]
    counts = Counter(position for cells in used for position in cells)
    columns = {position for position, count in counts.items() if count > len(used) / 2}
    needed = columns - {0} or columns  # a data frame's index is saved under no name
    candidates = [index for index, cells in enumerate(filled) if cells][:_MOST_TITLE_ROWS]
    full = next((index for index in candidates if needed <= filled[index]), candidates[0])
    # A row with a number in it is data, so the header is the row above, which leaves some column unnamed.
    has_number = any(is_number(trimmed(cell)) for cell in rows[full])
    return full - 1 if full and has_number and len(filled[full - 1]) > max(1, len(columns) / 2) else full


def has_row_names(rows: Sequence[Sequence[str]], text: str, separator: str) -> bool:
    """R starts each row with a name of its own, and leaves that column out of the header.

    An unquoted `1,234` also makes a row too long, so with commas the names must be quoted, as R has them.
    """
    header, *body = [row for row in rows[:_LOOKAHEAD] if row] or [[]]
    return (
        len(body) > 1
        and len(header) > 1
        and header is rows[0]
        and all(map(trimmed, header))
        and all(len(row) == len(header) + 1 for row in body)
        and all(trimmed(row[0]) for row in body)
        and len({row[0] for row in body}) == len(body)
        and any(trimmed(row[-1]) for row in body)
        and (separator in "\t " or bool(re.match(r'"[^\n]*\n"', text)))
        and (body[0][0].isdigit() or any(map(is_number, body[0])))  # or else the "header" is a title
    )


@dataclass(frozen=True)
class Notes:
    """What tells a footnote from a row: it stands alone, and starts as notes do or is wordier than its column."""

    position: int
    pattern: str

    @staticmethod
    def under(headers: Sequence[str], rows: Sequence[Sequence[str]]) -> "Notes | None":
        named = [position for position, header in enumerate(headers) if header]
        if len(named) < 2:
            return None
        at = named[0]
        words = max((len(row[at].split()) for row in rows if any(row[at + 1 :])), default=1)
        return Notes(at, rf"(?i)\s*(?:{_NOTE}|(?:\S+\s+){{{min(max(2, words), 100)}}}\S.*)(?:[\r\n].*)*")

    def may_begin(self, cells: Sequence[str]) -> bool:
        if len(cells) > self.position + 2 and cells[self.position + 2]:  # which settles nearly every row quickly
            return False
        filled = [cell for cell in map(trimmed, cells) if cell]
        return bool(filled) and self.may_continue(cells) and bool(re.match(self.pattern, filled[0][:5000]))

    def may_continue(self, cells: Sequence[str]) -> bool:
        """A label such as `Source:` may have its text in the next cell. A total is never passed over as a note."""
        filled = [cell for cell in map(trimmed, cells) if cell]
        stands_alone = len(filled) < 2 or (len(filled) == 2 and filled[0].endswith(":"))
        return stands_alone and not (filled and re.match(LOOSE_TOTAL, filled[0]))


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
