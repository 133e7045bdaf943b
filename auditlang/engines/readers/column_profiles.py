"""Whether a row is like the rows under it. That tells a person from a header or a row of labels."""

import re
from collections import Counter
from collections.abc import Callable, Collection, Sequence
from functools import cached_property
from itertools import pairwise
from string import ascii_lowercase

from auditlang.engines.readers.conversion import trimmed
from auditlang.engines.readers.notation import BLANKS_AMONG_NUMBERS, is_number

Row = Sequence[str]
_ROWS_COMPARED = 500
_UNITS = frozenset("$€£¥%")
_CENSUS_LABELS = {("geo_id", "geography"), ("geo_id", "id"), ("geo.id", "id")}


class ColumnProfiles:
    def __init__(self, rows: Sequence[Row], width: int, blanks: Collection[str]) -> None:
        rows, blanks = rows[:_ROWS_COMPARED], {"", *blanks, *BLANKS_AMONG_NUMBERS}
        self._columns = [_Column(rows, position, blanks) for position in range(width)]

    def is_data(self, headers: Row) -> bool:
        """Of what was taken for a header. Years, ascending numbers and A, B, C name the columns of many a table."""
        numbers = [int(header) for header in headers if re.fullmatch("[0-9]{1,9}", header)]
        steps = [later - earlier for earlier, later in pairwise(numbers)]
        are_names = steps == [1] or (len(steps) > 1 and min(steps) > 0) or all(1900 <= n < 2100 for n in numbers)
        letters = [header for header in headers if re.fullmatch("[A-Za-z]", header)]
        lettered = letters if len(letters) > 1 and ascii_lowercase.startswith("".join(letters).lower()) else []
        votes: Counter[bool | None] = Counter()
        for column, header in zip(self._columns, headers, strict=True):
            is_like = None if (are_names and header.isdigit()) or header in lettered else column.is_like(header)
            if is_like is False and column.has_digits:
                return False
            votes[is_like] += 1
        return votes[True] >= min(2, len(headers)) and votes[True] > votes[False]

    def are_labels(self, row: Row) -> bool:
        """No cell is like its column, and two are unlike theirs. A gap in a full column may be one of those."""
        unlike = gaps = 0
        for column, cell in zip(self._columns, row, strict=True):
            if is_like := column.is_like(cell):
                return False
            unlike += is_like is False
            gaps += not trimmed(cell) and column.is_full
        return unlike > 0 and unlike + gaps > 1

    def could_be_row(self, cells: Row, ignored: Collection[int]) -> bool:
        if len(cells) != len(self._columns):
            return False
        votes = Counter(self._columns[at].is_like(cell) for at, cell in enumerate(cells) if at not in ignored)
        return not votes[False] or votes[True] > votes[False]


def known_label_rows(headers: Row, rows: Sequence[Row]) -> int:
    """How many rows under the header are marked beyond doubt as labels, as by Qualtrics or the Census Bureau.

    A database's console underlines the header with dashes.
    """
    for count, row in enumerate(rows[:2], 1):
        if any(row) and all(cell.startswith('{"ImportId"') for cell in row if cell):
            return count
    if rows and all(re.fullmatch("-+|=+", trimmed(cell)) for cell in rows[0]) and max(map(len, rows[0])) > 2:
        return 1
    pairs = zip(map(str.lower, headers), map(str.lower, rows[0] if rows else ()), strict=False)
    return int(not _CENSUS_LABELS.isdisjoint(pairs))


def likely_label_rows(rows: Sequence[Row], blanks: Collection[str]) -> int:
    count = 0
    while count < min(3, len(rows)) and ColumnProfiles(rows[count + 1 :], len(rows[0]), blanks).are_labels(rows[count]):
        count += 1
    return count


class _Column:
    def __init__(self, rows: Sequence[Row], position: int, blanks: Collection[str]) -> None:
        self._rows, self._position, self._blanks = rows, position, blanks

    def is_like(self, cell: str) -> bool | None:
        """None if the column does not tell, as one of names does not."""
        value, values = trimmed(cell).lower(), self._values
        if value in self._blanks or values.total() < 2:
            return None
        if value in values:  # a survey's tick box holds its own label, or nothing
            return True if len(values) > 1 or self.is_full else None
        is_worded = any(map(str.isalpha, value)) or value.strip("()[]") in _UNITS
        if self._holds_numbers:
            return True if is_number(value) else False if is_worded else None
        if self.has_digits:
            if _shape(value) in self._shapes:
                return True
            is_wordier = len(value.split()) > 1 + max(len(shape.split()) for shape in self._shapes)
            return False if is_worded and (is_wordier or not _has_digit(value)) else None
        return False if 4 * len(values) <= values.total() else None

    @property
    def is_full(self) -> bool:
        return self._values.total() >= max(2, len(self._rows) - 1)

    @cached_property
    def has_digits(self) -> bool:
        """As numbers, dates and ids have."""
        return self._mostly(_has_digit)

    @cached_property
    def _holds_numbers(self) -> bool:
        return self.has_digits and self._mostly(is_number)

    @cached_property
    def _values(self) -> Counter[str]:
        cells = (trimmed(row[self._position]).lower() for row in self._rows)
        return Counter(cell for cell in cells if cell not in self._blanks)

    @cached_property
    def _shapes(self) -> set[str]:
        return {_shape(value) for value in self._values if _has_digit(value)}

    def _mostly(self, test: Callable[[str], bool]) -> bool:
        """One exception may be a second row of labels."""
        passing = sum(times for value, times in self._values.items() if test(value))
        return passing >= max(2, min(self._values.total() - 1, 0.9 * self._values.total()))


def _has_digit(value: str) -> bool:
    return any(map(str.isdigit, value))


def _shape(value: str) -> str:
    return re.sub(r"\d+", "0", value)
