"""Stored figures as text."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

from auditlang.text import wording
from auditlang.text.verdicts import verdict_name
from auditlang.text.wording import Format

Stored = Mapping[str, Any]
NOT_GIVEN = "–"


def limits(figure: Stored, prefix: str = "") -> tuple[float, float] | None:
    """An interval. The record holds an infinite upper limit as null."""
    low, high = figure.get(f"{prefix}low"), figure.get(f"{prefix}high")
    return None if low is None else (low, math.inf if high is None else high)


@dataclass(frozen=True)
class Shown:
    figure: Stored
    factor: float = 1

    @property
    def _format(self) -> Format:
        figure = self.figure
        if "se" not in figure and figure["scale"] in ("share", "percent"):
            return Format(figure["scale"], 1)
        se, interval = figure.get("se"), limits(figure)
        # An interval may have been widened, or have no standard error.
        if interval and figure["scale"] != "ratio" and figure["estimate"] not in (0, 1):
            se = max(se or 0, (interval[1] - interval[0]) / 8)
        return Format.suited_to(figure["scale"], figure["estimate"], se, factor=self.factor)

    def _text(self, value: float | None) -> str:
        return NOT_GIVEN if value is None else self._format.bare(value)

    def _range(self, prefix: str) -> str:
        interval = limits(self.figure, prefix)
        if interval is None:
            return ""
        text = self._format.range(*interval)
        return text.replace("%", "") if self.figure["scale"] == "share" else text

    @property
    def estimate(self) -> str:
        if self.figure.get("withheld"):
            return "withheld"
        if self.figure["estimate"] is None:
            return "undefined" if self.figure.get("high") is None else "unclear"
        return self._text(self.figure["estimate"])

    def with_unit(self, unit: str | None) -> str:
        """The estimate. `unit` is that of a plain number, which a figure does not hold."""
        if self.figure.get("withheld") or self.figure["estimate"] is None:
            return self.estimate
        return replace(self._format, unit=unit if self.figure["scale"] == "number" else None).with_unit(self.estimate)

    @property
    def se(self) -> str:
        se = self.figure.get("se")
        if not se:
            return self._text(se)
        return wording.brief(se, 2) if self.figure["scale"] == "ratio" else self._format.for_error(se).bare(se)

    @property
    def interval(self) -> str:
        return self._range("")

    @property
    def adjusted(self) -> str:
        return self._range("adjusted_")

    @property
    def detectable(self) -> str:
        return self._text(self.figure["power"]["detectable"])

    @property
    def p(self) -> str:
        return wording.p_cell(self.figure.get("p"))

    @property
    def verdict(self) -> str:
        return verdict_name(self.figure, NOT_GIVEN)
