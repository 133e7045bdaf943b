"""How people write numbers, dates and blanks, and what a column's values show about its own notation.

These functions see only a sample. Every row is then read by the engine, and values that do not
fit join the sample, so a late surprise changes the reading or stops the run.
"""

import re
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from datetime import datetime
from itertools import chain

from auditlang.expressions import FLAG_WORDS, Type
from auditlang.language.model import Sizes
from auditlang.language.outline import Source
from auditlang.syntax.tree import normal_name

BLANKS = ("na", "n/a", "null", "nan", "-nan", "#n/a", r"\n")  # the last is the \N of database exports
BLANKS_AMONG_NUMBERS = (*BLANKS, "none", "<na>", "nat", ".")
DAY_FIRST, MONTH_FIRST = "day_first", "month_first"

# These patterns are run by both Python and the engine, so they keep to what the two have in common.
DRESSING = "^[(+\\-−$€£¥ \u00a0]+|[)%$€£¥ \u00a0]+$"
_SIGN, _MONEY = "[+\\-−]?", "[$€£¥ \u00a0]*"
ISO_TIME = r"[0-9]{4}[-/][0-9]{1,2}[-/][0-9]{1,2}(?:[ T][0-9]{1,2}:[0-9:.]+(?:Z| UTC|[+-][0-9:]{2,5})?)?"
PLAIN_NUMBER = r"[+-]?(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][+-]?[0-9]+)?"
PERCENTAGE = r".*%\)?"
EITHER_MARK = r"[^0-9$£]*[1-9][0-9]{0,2}[.,][0-9]{3}[^0-9]*"
EITHER_ORDER = r"(?:0?[1-9]|1[0-2])[./-](?:0?[1-9]|1[0-2])[./-].*"
CLOCK = "[0-9]{1,2}(?:(?::[0-9]{2}){1,2}(?:[.][0-9]+)?(?:Z|[+-][0-9:]{2,5})?|(?::[0-9]{2}){0,2} ?[AaPp][.]?[Mm][.]?)"

# Patterns and their replacements, which make whole dates of times of day, and of months and quarters.
_ON_ONE_DAY = (
    ("(?i) ?([ap])[.]?m[.]?$", r" \1m"),
    ("^([0-9]+) ", r"\1:00 "),
    ("^([0-9])", r"2000-01-01 \1"),
)
_FIRST_DAYS = (
    ("^([12][0-9]{3})[-/mM]([0-9]{1,2})$", r"\1-\2-01"),
    ("^([0-9]{1,2})[-/]([12][0-9]{3})$", r"\2-\1-01"),
    ("^([A-Za-z]{3,9})[ ,./-]*([12][0-9]{3})$", r"1 \1 \2"),
    ("^([12][0-9]{3})[ -]?([A-Za-z]{3,9})$", r"1 \2 \1"),
    *((f"^([12][0-9]{{3}})[ -]?[Qq]{quarter}$", rf"\1-{3 * quarter - 2}-01") for quarter in range(1, 5)),
    *((f"^[Qq]{quarter}[ -]?([12][0-9]{{3}})$", rf"\1-{3 * quarter - 2}-01") for quarter in range(1, 5)),
)
_WHOLE = re.compile(r"[+-]?[0-9]{1,15}(?:\.00?)?")
_CLOCKS = ("", " %H:%M", " %H:%M:%S", " %H:%M:%S.%f", " %I:%M %p", " %I:%M:%S %p")
_NAMED_MONTHS = [
    form.replace("%b", month)
    for form in ("%d-%b-%y", "%d-%b-%Y", "%d %b %Y", "%b %d, %Y", "%d%b%Y")
    for month in ("%b", "%B")
]
_CALENDARS = {
    None: ["%Y-%m-%d", "%Y/%m/%d", "%Y.%m.%d", *_NAMED_MONTHS],
    DAY_FIRST: [f"%d{mark}%m{mark}{year}" for mark in "/.-" for year in ("%y", "%Y")],
    MONTH_FIRST: [f"%m{mark}%d{mark}{year}" for mark in "/.-" for year in ("%y", "%Y")],
}
_MAY_BE_DATE = re.compile(
    r"[0-9]{1,4}([./-])[0-9]{1,2}\1[0-9]{1,4}.{0,20}|(?:[0-9]{1,2}[ -]?)?[A-Za-z]{3,9}[ -]?[0-9].{1,30}"
)
NA = "na"


def thousands_marks(decimal: str) -> str:
    return f"[{',' if decimal == '.' else '.'} '’\u00a0\u202f]"


def number_pattern(decimal: str) -> str:
    """A number as written with this decimal mark: `$1,234.50`, `12%`, `(45.00)`."""
    whole = f"[0-9]+|[1-9][0-9]{{0,2}}(?:{thousands_marks(decimal)}[0-9]{{3}})+"
    digits = f"(?:(?:{whole})(?:[{decimal}][0-9]*)?|[{decimal}][0-9]+)(?:[eE][+-]?[0-9]+)?"
    return f"(?:{_SIGN}{_MONEY}|{_MONEY}{_SIGN}){digits}{_MONEY}%?|{_MONEY}\\({_MONEY}{digits}{_MONEY}%?\\)"


_NUMBERS = {mark: re.compile(number_pattern(mark)) for mark in ".,"}


def is_number(text: str) -> bool:
    return any(pattern.fullmatch(text) for pattern in _NUMBERS.values())


def decimal_marks(values: Iterable[str]) -> list[str]:
    """The decimal marks that some value can only be read with, the better attested first."""
    votes = dict.fromkeys(_NUMBERS, 0)
    for value in values:
        fitting = [mark for mark, pattern in _NUMBERS.items() if pattern.fullmatch(value)]
        if len(fitting) == 2 and re.search("[$£].*,", value):
            fitting = ["."]
        if len(fitting) == 1:
            votes[fitting[0]] += 1
    return sorted((mark for mark in votes if votes[mark]), key=lambda mark: -votes[mark])


def has_leading_zero(value: str) -> bool:
    return "00" <= value < "0:"


def has_percent_signs(values: Iterable[str]) -> bool:
    """Whether most of a column's numbers have one, apart from zero."""
    signs = ["%" in value for value in values if re.search("[1-9]", value) and is_number(value)]
    return 2 * sum(signs) > len(signs)


def sizes(values: Collection[str], decimal: str | None, percent_signs: str | None) -> Sizes | None:
    numbers = [value for value in values if is_number(value)]
    mark = decimal or next(iter(decimal_marks(numbers)), ".")
    divisor = 1 if percent_signs == "ignore" else 100
    found = sorted(
        size / (divisor if "%" in value else 1)
        for value in numbers
        if _NUMBERS[mark].fullmatch(value)
        and (size := float(re.sub(f"{DRESSING}|{thousands_marks(mark)}", "", value).replace(",", ".")))
    )
    had_signs = any("%" in value for value in numbers) if percent_signs else has_percent_signs(numbers)
    return Sizes(found[0], found[len(found) // 2], found[-1], had_signs, had_signs and divisor > 1) if found else None


@dataclass(frozen=True)
class DateForms:
    """The formats that a column's dates need beyond ISO's, and the order of day and month if a value settles it."""

    formats: dict[str | None, list[str]]
    order: str | None
    unread: int


def are_times_of_day(values: Iterable[str]) -> bool:
    """Whether they are, apart from any words among them."""
    with_digits = (value for value in values if re.search("[0-9]", value))
    first = next(with_digits, "")
    return all(re.fullmatch(CLOCK, value) for value in chain([first], with_digits))


def completions(values: Collection[str]) -> Sequence[tuple[str, str]]:
    """The replacements that a column of times or of months needs. Among whole dates, either would be a fault."""
    if are_times_of_day(values):
        return _ON_ONE_DAY
    not_months = (value for value in values if not any(re.fullmatch(pattern, value) for pattern, _ in _FIRST_DAYS))
    if any(re.fullmatch(ISO_TIME, value) or _fitting_formats(value) for value in not_months):
        return ()
    return [rule for rule in _FIRST_DAYS if any(re.fullmatch(rule[0], value) for value in values)]


def date_forms(values: Iterable[str]) -> DateForms:
    formats: dict[str | None, list[str]] = {order: [] for order in _CALENDARS}
    votes = {DAY_FIRST: 0, MONTH_FIRST: 0}
    unread = 0
    shapes: dict[str, dict[str | None, str]] = {}
    for value in values:
        if re.fullmatch(ISO_TIME, value):
            continue
        # Trying every format is slow, and values that differ only in their digits mostly need the same ones.
        shape = re.sub("[0-9]", "0", value)
        fitting = {order: form for order, form in shapes.get(shape, {}).items() if _parses(value, form)}
        if not fitting or (len(fitting) == 1 and re.fullmatch(EITHER_ORDER, value)):
            fitting = shapes[shape] = _fitting_formats(value)
        for order, form in fitting.items():
            formats[order].append(form)
            if order is not None and len(fitting) == 1:
                votes[order] += 1
        unread += not fitting
    settled = max(votes, key=lambda order: votes[order]) if any(votes.values()) else None
    # Two-digit years first: the engine's %Y would take 26 for the year 26.
    ordered = {order: sorted(set(forms), key=lambda form: ("%y" not in form, form)) for order, forms in formats.items()}
    return DateForms(ordered, settled, unread)


def _fitting_formats(value: str) -> dict[str | None, str]:
    if not _MAY_BE_DATE.fullmatch(value):
        return {}
    clocks = [clock for clock in _CLOCKS if clock.count(":") == value.count(":")]
    forms = ((order, day + clock) for order, days in _CALENDARS.items() for day in days for clock in clocks)
    return {order: form for order, form in forms if _parses(value, form)}


def _parses(value: str, form: str) -> bool:
    try:
        datetime.strptime(value, form)
    except ValueError:
        return False
    return True


def numbers_only(values: Collection[str]) -> list[str]:
    """The values, less those that mean "missing" among numbers, if all the others are numbers."""
    others = [value for value in values if value.lower() not in BLANKS_AMONG_NUMBERS]
    return others if all(map(is_number, others)) else []


def unfit_types(values: Collection[str], looks: Type) -> frozenset[Type]:
    """What a column plainly is not. Using it so is then the spec's mistake, and not one cell's."""
    is_blank = all(value.lower() in BLANKS_AMONG_NUMBERS for value in values)
    if is_blank or looks not in (Type.TEXT, Type.DATE) or any(map(is_number, values)):
        return frozenset()
    holds_flags = sum(value.lower() in FLAG_WORDS for value in values) > len(values) / 2
    return frozenset([Type.NUMBER] if holds_flags else [Type.NUMBER, Type.FLAG])


def blanks_of(declared: Iterable[str] | None) -> tuple[str, ...]:
    """The texts, in lower case, that mean "missing" in any column."""
    added = []
    for blank in (blank.strip().lower() for blank in declared or ()):
        # A program that holds -99 as a real number writes it as -99.0.
        added += [blank, *(blank + zeros for zeros in (".0", ".00", ",0", ",00") if re.fullmatch("-?[0-9]+", blank))]
    return tuple(dict.fromkeys([*BLANKS, *filter(None, added)]))


def apparent_type(values: Collection[str]) -> Type:
    """The type that a column's distinct, non-blank values suggest."""
    values = numbers_only(values) or values
    words = {value.lower() for value in values}
    if not words:
        return Type.TEXT
    if words <= FLAG_WORDS.keys() and not (words & {"t", "f"} and words & {"y", "n"}):
        return Type.FLAG
    if all(_WHOLE.fullmatch(value) for value in values):
        return Type.WHOLE
    others = [value for value in values if not is_number(value)]
    # A few words among many different numbers are faults in a column of numbers, not that many groups.
    if not others or (len(others) <= 3 and len(values) > 20 + len(others)):
        return Type.NUMBER
    if not date_forms(others[:5]).unread and not date_forms(values).unread:
        return Type.DATE
    return Type.TEXT


def blanks_in(source: Source, header: str, sample: Collection[str]) -> tuple[str, ...]:
    """`NA` is also a code for people and places. One in doubt is kept, so that the run can find it and refuse."""
    kept = {label for column, label in source.grouped if column == normal_name(header) and label in BLANKS}
    kept |= {NA} if doubts_na(source, header, sample) else set()
    return tuple(blank for blank in blanks_of(source.settings.blanks) if blank not in kept)


def doubts_na(source: Source, header: str, sample: Collection[str]) -> bool:
    """Whether the column holds short codes, and the spec does not say what `NA` would mean among them."""
    declared = (blank.strip().lower() for blank in source.settings.blanks or ())
    if NA in declared or (normal_name(header), NA) in (*source.grouped, *source.unknown):
        return False
    values = {value.strip() for value in sample if value and value.strip().lower() not in ("", *BLANKS)}
    codes = [value for value in values if re.fullmatch("[A-Z]{2}|[a-z]{2}", value)]
    are_races = {"W", "B"} <= {value.upper() for value in values}  # beside which Native American needs two letters
    return (are_races or 3 * len(codes) > len(values)) and apparent_type(values) is Type.TEXT
