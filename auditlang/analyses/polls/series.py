"""Polls in order of point and time, the blocks of time that they fall in, and what their analysis's parts share."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta
from functools import cached_property

import numpy as np

from auditlang.aggregates.subsets import FEWEST_CLUSTERS
from auditlang.estimators.estimates import Estimates
from auditlang.estimators.evidence import Variation
from auditlang.findings.robustness import Checked
from auditlang.results.figures import Check, Estimate
from auditlang.results.keys import Key, Measure, Prefix
from auditlang.stats.arrays import Codes, Flags, Floats, level_count, recode
from auditlang.stats.jackknife import effective_count
from auditlang.stats.multiplicity import Levels
from auditlang.text import wording
from auditlang.text.wording import Format

DAY = 86_400
LONGEST_GAP = 1.5  # polling intervals
_STRETCHES = 8
_FEWEST_ROUNDS = 10  # in a stretch
TOO_SHORT = f"the polls cover fewer than five days and fewer than {_STRETCHES * _FEWEST_ROUNDS} polling intervals"


@dataclass(frozen=True)
class Blocks:
    """Spans of time that are taken to be independent of each other. A series too short to divide is one block."""

    of_poll: Codes
    are_days: bool

    @property
    def count(self) -> int:
        return level_count(self.of_poll)

    @property
    def words(self) -> str:
        return wording.counted(self.count, *(("day", "days") if self.are_days else ("stretch", "stretches")))

    @property
    def doubled(self) -> "Blocks":
        return Blocks(self.of_poll // 2, are_days=False)

    @property
    def checks(self) -> list[Check]:
        detail = "the polls cover fewer than five full days, so the interval leaves out how days differ"
        return [] if self.are_days else [Check("other days", "could not run", detail)]


@dataclass(frozen=True)
class Series:
    names: Sequence[str]  # of the points
    point: Codes
    seconds: Floats  # since 1970
    multiplier: Floats
    supply: Floats  # NaN where it is unknown

    def __len__(self) -> int:
        return len(self.point)

    @cached_property
    def surging(self) -> Flags:
        return self.multiplier > 1

    @cached_property
    def _gaps(self) -> Floats:
        """Since the point's last poll, and infinite at its first."""
        return np.where(np.diff(self.point, prepend=-1) == 0, np.diff(self.seconds, prepend=0), np.inf)

    @cached_property
    def interval(self) -> float:
        """In seconds. NaN if no point was polled twice."""
        gaps = self._gaps[np.isfinite(self._gaps)]
        return round(float(np.median(gaps)), 6) if len(gaps) else np.nan

    def follows(self, longest: float = LONGEST_GAP) -> Flags:
        """Whether each poll comes straight after the one before it."""
        return self._gaps <= longest * self.interval + 1e-6

    @property
    def breaks(self) -> int:
        return int((~self.follows()).sum()) - len(self.names)

    @cached_property
    def elapsed(self) -> Floats:
        return self.seconds - self.seconds.min()

    @cached_property
    def rounds(self) -> Codes:
        """Bursts of polls where there are such, since a clock's grid would drift through them. Otherwise that grid."""
        interval = self.interval if self.interval > 0 else DAY
        times, time_of_poll = np.unique(self.elapsed, return_inverse=True)
        starts = np.diff(times, prepend=-np.inf) > interval / 2
        burst = np.cumsum(starts) - 1
        if (times - times[starts][burst]).max() < interval:
            return burst[time_of_poll]
        return recode(np.rint(self.elapsed / interval).astype(np.intp))

    @cached_property
    def blocks(self) -> Blocks:
        days = recode((self.elapsed // DAY).astype(np.intp))
        if effective_count(np.bincount(days).astype(float)) > FEWEST_CLUSTERS - 0.25:  # days are never quite equal
            return Blocks(days, are_days=True)
        rounds = level_count(self.rounds)
        stretches = _STRETCHES if rounds >= _STRETCHES * _FEWEST_ROUNDS else 1
        return Blocks(self.rounds * stretches // rounds, are_days=False)


def moment(seconds: float) -> datetime:
    return datetime(1970, 1, 1) + timedelta(seconds=float(seconds))


def duration(seconds: float) -> str:
    size, unit = (seconds, "second") if seconds < 60 else (seconds / 60, "minute")
    text = wording.brief(size, 3)
    return f"{text} {unit}" if text == "1" else f"{text} {unit}s"


@dataclass(frozen=True)
class Context:
    prefix: Prefix
    series: Series
    levels: Levels
    seed: int

    def key(self, measure: Measure) -> Key:
        return Key(self.prefix, measure)


@dataclass(frozen=True)
class Description:
    """A figure that is set against no tolerance."""

    figure: Estimate
    number: Format
    checked: Checked | None = None


def variation(name: str, variants: list[Estimates], chosen: Codes, levels: Levels) -> Variation:
    """A variant with no interval confirms nothing, so it counts as undefined."""
    measured = (variant.without(np.isnan(variant.se), "it has no standard error") for variant in variants)
    return Variation(name, [variant.at(chosen).intervals(levels) for variant in measured])
