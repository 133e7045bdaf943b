"""Differences in one outcome against its tolerance: their band, their scale, and how both are shown."""

from collections.abc import Sequence

from auditlang.language.model import Outcome
from auditlang.results.blocks import Panel
from auditlang.results.keys import Scale
from auditlang.results.tolerances import Tolerance
from auditlang.stats.intervals import Band
from auditlang.text.wording import Format


def outcome_tolerance(outcome: Outcome, limit: float | None) -> Tolerance:
    """With no declared limit, no gap is tolerated."""
    return Tolerance("points", limit or 0) if outcome.is_binary else Tolerance("number", limit or 0, outcome.unit)


def gap_panel(title: str, ids: Sequence[str], tolerance: Tolerance, factor: float = 1) -> Panel:
    band = (-tolerance.limit / factor, tolerance.limit / factor) if tolerance.limit else None
    return Panel(f"{title} ({tolerance.unit})" if tolerance.unit else title, ids, 0.0, band, factor)


class OutcomeTolerance:
    """For a dataclass that has these two fields."""

    outcome: Outcome
    tolerance: float | None

    @property
    def band(self) -> Band:
        return Band.of_gaps(self.tolerance or 0)

    @property
    def scale(self) -> Scale:
        return "points" if self.outcome.is_binary else "number"

    @property
    def limit(self) -> str:
        """Such as "5 points"."""
        return Format(self.scale, 0, self.outcome.unit).declared(self.band.high)

    def panel_of(self, title: str, ids: Sequence[str]) -> Panel:
        return gap_panel(title, ids, outcome_tolerance(self.outcome, self.tolerance))
