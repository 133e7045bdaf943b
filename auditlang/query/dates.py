"""Reading dates from text with patterns alone, for engines whose own parsers stop at a bad value or accept one."""

import re

from auditlang.expressions import Expr, Type, apply, choose, coalesce, literal, whole

_MONTHS = "january february march april may june july august september october november december".split()  # noqa: SIM905
_UP_TO_59 = "[0-5]?[0-9]"
_CODES = {
    "Y": "[0-9]{1,4}",
    "y": "[0-9]{1,2}",
    "m": "0?[1-9]|1[0-2]",
    "b": "|".join(month[:3] for month in _MONTHS),
    "B": "|".join(_MONTHS),
    "d": "0?[1-9]|[12][0-9]|3[01]",
    "H": "[01]?[0-9]|2[0-3]",
    "I": "0?[1-9]|1[0-2]",
    "M": _UP_TO_59,
    "S": _UP_TO_59,
    "f": "[0-9]{1,6}",
    "p": "[ap]m",
}
_ISO = (
    f"({_CODES['Y']})[-/]({_CODES['m']})[-/]({_CODES['d']})"
    f"(?:[ T]({_CODES['H']}|24(?=:00(?::00)?(?![:.0-9]))):({_UP_TO_59})"
    f"(?::(?:({_UP_TO_59})(?:[.]([0-9]{{0,6}})[0-9]*)?)?)?"
    "(?:Z| UTC|[+-][0-9:]{2,5})?)?"
)


def from_iso(text: Expr) -> Expr:
    """The time on the local clock: an offset is passed over."""
    return _parsed(text, _ISO, "YmdHMSf")


def from_formats(text: Expr, formats: list[str]) -> Expr:
    """By the first of some `strptime` formats that fits."""
    moments = []
    for form in formats:
        parts = re.findall("%.|.", form)
        pattern = "".join(
            f"({_CODES[part[1]]})" if part[1:] else " +" if part == " " else f"[{part}]" for part in parts
        )
        moments.append(_parsed(text, pattern, "".join(part[1:] for part in parts)))
    return coalesce(*moments)


def _parsed(text: Expr, pattern: str, codes: str) -> Expr:
    def part(code: str, written: str = "0{}") -> Expr:
        return text.replaced(f"(?i)^{pattern}$", written.format(f"\\{codes.index(code) + 1}"))

    def number(code: str, written: str = "0{}") -> Expr:
        return part(code, written).as_number() if code in codes else literal(0)

    year = number("Y") if "Y" in codes else number("y") + choose([(number("y") < 69, 2000)], 1900)
    month = number("m")
    if "m" not in codes:
        start = Expr("left", Type.TEXT, (part("b" if "b" in codes else "B", "{}").lowered(), whole(3)))
        month = (apply("strpos", _CODES["b"], start).as_number() + 3) / 4
    hour = number("H")
    if "I" in codes:
        hour = coalesce(apply("nullif", number("I"), 12), 0) + choose([(part("p", "{}").matches("(?i)pm"), 12)], 0)
    seconds = hour * 3600 + number("M") * 60 + number("S") + number("f", "0.{}")
    day = number("d")
    # The pattern allows the 31st of any month, which would run over into the next.
    exists = choose([(day <= 28, True)], apply("month", Expr("moment", Type.DATE, (year, month, day, 0))).equals(month))
    moment = Expr("moment", Type.DATE, (year, month, day, seconds))
    return moment.only_if(exists).only_if(year >= 1).only_if(text.matches(f"(?i){pattern}"))
