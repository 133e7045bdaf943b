"""Numbers and lists as the report words them."""

import math
from collections.abc import Iterable
from dataclasses import dataclass, replace
from datetime import date
from typing import TypeGuard

_MONTHS = "January February March April May June July August September October November December"


def is_defined(value: float | None) -> TypeGuard[float]:
    return value is not None and math.isfinite(value)


def fixed(value: float, decimals: int) -> str:
    rounded = round(float(value), decimals)
    return f"{abs(rounded) if rounded == 0 else rounded:,.{max(decimals, 0)}f}".replace("-", "−")


def count(value: float) -> str:
    return fixed(value, 0)


def brief(value: float, digits: int = 6) -> str:
    """With no trailing zeros: for declared values, labels and rough sizes."""
    if value == 0 or not math.isfinite(value):
        return f"{abs(value):g}"
    text = fixed(value, digits - 1 - math.floor(math.log10(abs(value))))
    return text.rstrip("0").rstrip(".") if "." in text else text


def round_step(at_least: float) -> float:
    """1, 2 or 5 times a power of ten."""
    power = 10.0 ** math.floor(math.log10(at_least))
    return next(power * multiple for multiple in (1, 2, 5, 10) if power * multiple >= at_least)


def percent(share: float) -> str:
    """A declared level or tolerance."""
    return f"{brief(share * 100)}%"


def relative(logarithm: float) -> float:
    """The share by which an amount differs, where its logarithm differs by so much."""
    return math.inf if logarithm > 700 else math.expm1(logarithm)


def p_value(p: float) -> str:
    return "p < 0.001" if p < 0.001 else f"p = {p:.3f}" if p < 0.1 else f"p = {p:.2f}"


def p_cell(p: float | None) -> str:
    return "–" if not is_defined(p) else "<0.001" if p < 0.001 else f"{p:.3f}"


def long_date(text: str) -> str:
    try:
        day = date.fromisoformat(text)
    except ValueError:
        return text
    return f"{_MONTHS.split()[day.month - 1]} {day.day}, {day.year}"


def listed(items: Iterable[str], most: int = 8, conjunction: str = "and") -> str:
    words = list(items)
    if len(words) > most:
        words[most - 1 :] = [f"{len(words) - most + 1:,} more"]
    return f" {conjunction} ".join(filter(None, [", ".join(words[:-1]), *words[-1:]]))


def counted(number: float, one: str, many: str | None = None) -> str:
    return f"{count(number)} {one if number == 1 else many or one + 's'}"


def capitalized(text: str) -> str:
    return text[:1].upper() + text[1:]


@dataclass(frozen=True)
class Format:
    """Numbers on one scale, rounded to what a standard error supports."""

    scale: str
    decimals: int
    unit: str | None = None
    factor: float = 1  # a slope is quoted over a range

    @classmethod
    def suited_to(
        cls, scale: str, estimate: float | None, se: float | None, unit: str | None = None, factor: float = 1
    ) -> "Format":
        if scale == "count":
            return cls(scale, 0, unit)
        if scale == "ratio" and is_defined(se) and is_defined(estimate):
            se *= estimate
        if not is_defined(se) or se <= 0:
            se = abs(estimate) / 10 if scale == "number" and is_defined(estimate) and estimate else 0.05
        decimals = 1 - math.floor(math.log10(se * factor))  # two digits of the standard error
        if scale in ("share", "points", "log", "percent"):
            decimals = 0 if se * factor >= 0.1 and scale != "percent" else max(decimals - 3, 1)
        elif scale == "ratio":
            decimals = max(decimals - 1, 2)
        elif decimals > 2 and is_defined(estimate) and abs(estimate * factor) >= 10.0 ** (3 - decimals):
            decimals -= 1  # the estimate still has three digits, and the one that goes is noise
        return cls(scale, min(decimals, 12), unit, factor)

    def for_error(self, se: float) -> "Format":
        """With two digits of a standard error, of which the estimate may show one."""
        if self.scale != "number" or not 0 < se * self.factor < 0.1:
            return self
        return replace(self, decimals=min(max(self.decimals, 1 - math.floor(math.log10(se * self.factor))), 12))

    def bare(self, value: float) -> str:
        value *= self.factor
        if self.scale == "log" and math.isfinite(value := relative(value)):
            return f"{fixed(value * 100, self.decimals)}%"
        if math.isinf(value):
            return "infinity" if value > 0 else "−infinity"
        if self.scale not in ("share", "points", "percent"):
            return fixed(value, self.decimals)
        decimals = self.decimals
        # A share that is neither none nor all must not print as 0% or 100%.
        while self.scale == "share" and 0 < value < 1 and round(value * 100, decimals) in (0, 100) and decimals < 8:
            decimals += 1
        return fixed(value * 100, decimals) + ("" if self.scale == "points" else "%")

    def magnitude(self, value: float) -> float:
        """What prints as this value does, without its sign. A fall of 20% is not a rise of 20% undone."""
        if self.scale == "log" and value < 0:
            return math.log1p(-relative(value * self.factor)) / self.factor
        return abs(value)

    def full(self, value: float) -> str:
        return self.with_unit(self.bare(value))

    def rough(self, value: float, digits: int = 2) -> str:
        if self.scale == "log":
            return f"{brief(relative(value * self.factor) * 100, digits)}%"
        if self.scale == "percent":
            return f"{brief(value * self.factor * 100, digits)}%"
        return self.with_unit(brief(value * self.factor * (100 if self.scale == "points" else 1), digits))

    def declared(self, value: float) -> str:
        if self.scale == "log":
            return f"{brief(value)} in the logarithm ({self.rough(-value, 3)} to +{self.rough(value, 3)})"
        return self.rough(value, 6)

    def with_unit(self, number: str) -> str:
        unit = ("point" if number == "1" else "points") if self.scale == "points" else self.unit
        return f"{number} {unit}" if unit and self.scale != "log" else number

    def range(self, low: float, high: float) -> str:
        return f"{self.bare(low)} to {self.bare(high)}"
