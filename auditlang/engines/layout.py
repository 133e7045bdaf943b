"""Where the table lies in a text file: its separator and its header."""

import csv
import io
import re
from collections import Counter
from collections.abc import Sequence
from itertools import islice

from auditlang.engines.notation import is_number
from auditlang.engines.readings import trimmed

SEPARATORS = (",", "\t", ";", "|")
_LOOKAHEAD = 200
_MOST_TITLE_ROWS = 30


def declared_separator(text: str) -> str | None:
    """From the `sep=;` line that Excel understands."""
    declared = re.match(r'"?sep=(.)"?[,;\t]*[\r\n]', text, re.IGNORECASE)
    return declared[1] if declared else None


def find_separator(text: str) -> str:
    """The one that cuts the most rows into the same number of cells."""

    def merit(separator: str) -> tuple[int, int]:
        try:
            rows = islice(csv.reader(io.StringIO(text, newline=""), delimiter=separator), _LOOKAHEAD)
            widths = Counter(len(row) for row in rows if len(row) > 1)
        except csv.Error:
            return 0, 0
        return max(((count, width) for width, count in widths.items()), default=(0, 0))

    return max(SEPARATORS, key=merit)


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
