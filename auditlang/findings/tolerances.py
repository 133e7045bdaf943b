"""Differences in one outcome against its tolerance: their band, their scale, and how both are shown."""

from collections.abc import Sequence

from auditlang.language.model import Outcome
from auditlang.results.blocks import Panel
from auditlang.results.tolerances import Tolerance


def outcome_tolerance(outcome: Outcome, limit: float | None) -> Tolerance:
    """With no declared limit, no gap is tolerated."""
    return Tolerance("points", limit or 0) if outcome.is_binary else Tolerance("number", limit or 0, outcome.unit)


def gap_panel(title: str, ids: Sequence[str], tolerance: Tolerance, factor: float = 1) -> Panel:
    band = (-tolerance.limit / factor, tolerance.limit / factor) if tolerance.limit else None
    return Panel(f"{title} ({tolerance.unit})" if tolerance.unit else title, ids, 0.0, band, factor)
