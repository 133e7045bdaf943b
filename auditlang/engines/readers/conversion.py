"""A column as stored to a column of the type that the spec needs."""

import re
import sys
import unicodedata
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from enum import Enum
from itertools import groupby

from auditlang.engines.readers import notation
from auditlang.engines.readers.notation import DAY_FIRST, MONTH_FIRST
from auditlang.expressions import FLAG_WORDS, Expr, Type, all_of, apply, choose, coalesce

_SPACES = " \t\r\n\u00a0\u200b\ufeff"
LARGEST_EXACT_WHOLE = 2.0**53


class Storage(Enum):
    TEXT = "text"
    DICTIONARY = "dictionary"  # text that is stored once for each distinct value, and anything best read as text
    INTEGER = "integer"
    REAL = "real"
    BOOLEAN = "boolean"
    TIME = "time"


@dataclass(frozen=True)
class Conventions:
    """What is declared or known about how a file writes its values."""

    decimal: str | None  # declared
    usual_decimal: str | None  # shown by the file's other columns
    point_is_doubtful: bool  # as in a file that semicolons separate
    dates: str | None
    blanks: Sequence[str]
    percent_signs: str | None = None

    @property
    def has_custom_blanks(self) -> bool:
        return bool(set(self.blanks) - {"", *notation.BLANKS})


@dataclass(frozen=True)
class Reading:
    value: Expr  # missing where the cell is blank, and where it does not fit
    blank: Expr | None  # None where every cell fits
    ambiguity: str | None = None  # a pattern for cells that could be read in two ways, and so are not read
    safe: tuple[float, float] | None = None  # a range within which every stored number fits


def trimmed(value: str) -> str:
    return value.strip(_SPACES)


def tidied(value: str, blanks: Collection[str]) -> str | None:
    """What the engine makes of a cell that it reads as text."""
    text = unicodedata.normalize("NFC", trimmed(value))
    return text if text and text.lower() not in blanks else None


def trim(cell: Expr) -> Expr:
    return Expr("trim", Type.TEXT, (cell, _SPACES))


def starts_with(text: Expr, first: str, last: str | None = None) -> Expr:
    """With an ASCII character from `first` to `last`. The engine compares texts faster than it calls any function."""
    return (text >= first) & (text < chr(ord(last or first) + 1))


def starts_visibly(text: Expr) -> Expr:
    return starts_with(text, "!", "~")


def read(cell: Expr, storage: Storage, wanted: Type, sample: Collection[str], conventions: Conventions) -> Reading:
    is_number = storage in (Storage.INTEGER, Storage.REAL)
    if wanted is Type.TEXT and any("\0" in value for value in sample):  # as pads the fields of some exports
        cell = cell.as_text().replaced(r"\x00", "")
    # A declared blank, such as -99, is matched as text. A stored number's text always has a point for its mark.
    native = None if is_number and conventions.has_custom_blanks else _native(cell, storage, wanted, conventions.blanks)
    as_written = replace(conventions, decimal=".") if is_number else conventions
    reading = native or _from_text(cell.as_text(), wanted, sample, as_written)
    if sample:
        return reading
    # Nothing is known about this column yet, so whatever it holds must first join the sample.
    return Reading(Expr("cast", wanted, (None,)), reading.blank or _is_blank(cell.as_text(), conventions.blanks))


def _native(cell: Expr, storage: Storage, wanted: Type, blanks: Sequence[str]) -> Reading | None:
    converted = Expr("cast", wanted, (cell,))
    absent = cell.is_missing() | Expr("isnan", Type.FLAG, (cell,)) if storage is Storage.REAL else cell.is_missing()
    match storage, wanted:
        case Storage.DICTIONARY, Type.TEXT:  # with no branch in it, the engine works this out once for each value
            return Reading(_tidied(cell, blanks), None)
        case (Storage.INTEGER, Type.NUMBER | Type.WHOLE) | (Storage.BOOLEAN, Type.FLAG) | (Storage.TIME, Type.DATE):
            return Reading(converted, None)
        case Storage.REAL, Type.NUMBER:
            return Reading(converted.finite(), absent, safe=(-sys.float_info.max, sys.float_info.max))
        case Storage.REAL, Type.WHOLE:
            return Reading(_whole(cell), absent)
        case Storage.INTEGER | Storage.REAL, Type.FLAG:
            flag = choose([(cell.equals(1), True), (cell.equals(0), False)])
            return Reading(flag, absent, safe=(0, 1) if storage is Storage.INTEGER else None)
    return None


def _from_text(cell: Expr, wanted: Type, sample: Collection[str], conventions: Conventions) -> Reading:
    if wanted is Type.TEXT:
        return Reading(_text(cell, conventions.blanks), None)
    holds_numbers = wanted is not Type.FLAG or bool(notation.numbers_only(sample))
    blanks = [*conventions.blanks, *(notation.BLANKS_AMONG_NUMBERS if holds_numbers else ())]
    ambiguity = None
    if wanted is Type.NUMBER:
        value, ambiguity = _number(cell, sample, conventions)
    elif wanted is Type.DATE:
        value, ambiguity = _date(trim(cell), sample, conventions)
    elif wanted is Type.WHOLE:
        value = _whole(_try(Type.NUMBER, cell))
        if not any(map(notation.has_leading_zero, sample)):  # a late 007 must join the sample, as 7 may be another code
            value = value.only_if(~cell.has_leading_zero())
    else:
        value = _flag(cell)
    if conventions.has_custom_blanks:
        value = value.only_if(~_is_blank(cell, conventions.blanks))
    return Reading(value, _is_blank(cell, blanks), ambiguity)


def _tidied(cell: Expr, blanks: Sequence[str]) -> Expr:
    blank = "|".join(re.escape(blank) for blank in blanks)
    text = Expr("nfc_normalize", Type.TEXT, (trim(cell),))
    return Expr("nullif", Type.TEXT, (text.replaced(f"(?i)^(?:{blank})$", ""), ""))


def _text(cell: Expr, blanks: Sequence[str]) -> Expr:
    # Tidying is slow, so it is skipped for ASCII that has no outer space and cannot be a blank.
    doubtful_starts = sorted({start for blank in blanks for start in (blank[:1] + blank[:1].upper())})
    is_tidy = [
        starts_visibly(cell),
        *(~starts_with(cell, start) for start in doubtful_starts if start.isascii()),
        apply("strlen", cell).equals(apply("length", cell)),
        *(~Expr("suffix", Type.FLAG, (cell, space)) for space in _SPACES if space.isascii()),
    ]
    return choose([(all_of(is_tidy), cell)], _tidied(cell, blanks))


def _is_blank(cell: Expr, blanks: Sequence[str]) -> Expr:
    return cell.is_missing() | trim(cell).lowered().is_in(dict.fromkeys(["", *blanks]))


def _try(wanted: Type, value: Expr) -> Expr:
    return Expr("try cast", wanted, (value,))


def _whole(number: Expr) -> Expr:
    # A plain cast would round 0.6 to 1.
    is_whole = number.equals(apply("floor", number)) & (apply("abs", number) < LARGEST_EXACT_WHOLE)
    return _try(Type.WHOLE, number).only_if(is_whole)


def _flag(cell: Expr) -> Expr:
    word = trim(cell).lowered()
    spelled = [(word.is_in(key for key in FLAG_WORDS if FLAG_WORDS[key] is answer), answer) for answer in (True, False)]
    return choose([(cell.equals("1"), True), (cell.equals("0"), False), *spelled])


def _number(cell: Expr, sample: Collection[str], conventions: Conventions) -> tuple[Expr, str | None]:
    mark = conventions.decimal or next(iter(notation.decimal_marks(sample)), conventions.usual_decimal)
    all_plain = all(re.fullmatch(notation.PLAIN_NUMBER, value) for value in sample if notation.is_number(value))
    if all_plain and (mark == "." or (mark is None and not conventions.point_is_doubtful)):
        return _try(Type.NUMBER, cell).finite(), notation.EITHER_MARK if mark is None else None
    text = trim(cell)
    number = _written_number(text, mark or ".", conventions.percent_signs)
    if conventions.percent_signs is None:  # 6.12 beside 6.12% may be the same, or a hundred times as much
        has_sign = text.matches(notation.PERCENTAGE)
        is_usual = has_sign if notation.has_percent_signs(sample) else ~has_sign
        number = number.only_if(is_usual | ~text.matches(".*[1-9].*"))
    if mark is not None:
        return number, None
    ambiguity = notation.EITHER_MARK if conventions.point_is_doubtful else notation.EITHER_MARK.replace("[.,]", ",")
    return number.only_if(~text.matches(ambiguity)), ambiguity


def _written_number(text: Expr, mark: str, percent_signs: str | None) -> Expr:
    digits = text.replaced(notation.DRESSING, "").replaced(notation.thousands_marks(mark), "").replaced(",", ".")
    # The exponent is added as text, so that 7% is the same number as 0.07.
    percent = _try(Type.NUMBER, Expr("concat", Type.TEXT, (digits, "e-2")))
    divided = [] if percent_signs == "ignore" else [(text.matches(notation.PERCENTAGE), percent)]
    size = choose(divided, _try(Type.NUMBER, digits))
    signed = size * choose([(text.matches("[^0-9]*[(\\-−].*"), -1)], 1)
    return signed.only_if(text.matches(notation.number_pattern(mark))).finite()


def _date(text: Expr, sample: Collection[str], conventions: Conventions) -> tuple[Expr, str | None]:
    if notation.are_times_of_day(sample):
        text = text.only_if(text.matches(notation.CLOCK))
    for pattern, replacement in notation.completions(sample):
        text, sample = text.replaced(pattern, replacement), [re.sub(pattern, replacement, value) for value in sample]
    forms = notation.date_forms(sample)

    def parsed(order: str | None) -> Expr:
        moments = [Expr("cast", Type.DATE, (None,))]
        for is_short, formats in groupby(forms.formats[order], lambda form: "%y" in form):
            moment = Expr("try_strptime", Type.DATE, (text, *formats))
            year = apply("year", moment)
            # Spreadsheets and the engine disagree on the century of the years 30 to 68, so those are not read.
            moments.append(moment.only_if(year < 2030 if is_short else year >= 1000))
        return coalesce(*moments)

    # The engine's own cast is used only for ISO dates: it ignores "PM", and reads 12/08/26 as the year 12.
    unambiguous = coalesce(_try(Type.DATE, text).only_if(text.matches(notation.ISO_TIME)), parsed(None))
    if order := conventions.dates or forms.order:
        return coalesce(unambiguous, parsed(order)), None
    agreed = parsed(DAY_FIRST).only_if(parsed(DAY_FIRST).equals(parsed(MONTH_FIRST)))
    return coalesce(unambiguous, agreed), notation.EITHER_ORDER
