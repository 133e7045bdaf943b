"""What takes a pass or a fail away: a deciding check that disagrees, or a part beyond the tolerance."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from auditlang.estimators.evidence import DecidingCheck, Evidence, Parts
from auditlang.results.figures import Objection
from auditlang.stats.arrays import Codes, Flags, Floats
from auditlang.stats.distributions import critical_value
from auditlang.stats.intervals import Band, Intervals

_SHARE_FOR_UNLIKE = 0.1  # of the error rate, which is what the test costs a fair system at most


@dataclass(frozen=True)
class TippingPoint:
    blanks: float
    share: float  # of them, that would have to be at the extreme for the estimate to reach the band; it may exceed 1


@dataclass(frozen=True)
class Challenge:
    """The other figure, for one comparison."""

    name: str
    objection: Objection
    intervals: Intervals
    check: DecidingCheck | None = None  # None for a part
    tipping: TippingPoint | None = None  # where blanks take a fail away


def overturned(evidence: Evidence, band: Band, is_adjusted: bool = True) -> Iterator[tuple[int, Challenge]]:
    headline = evidence.intervals if is_adjusted else evidence.intervals.unadjusted
    passes, fails = band.passes(headline), band.fails(headline)
    for check in evidence.deciding_checks if (passes | fails).any() else ():
        if check.intervals is None:
            continue
        other = check.intervals if is_adjusted else check.intervals.unadjusted
        if check.only_by_failing:
            disagrees = passes & band.fails(other)
        else:
            is_same_side = (headline.estimate > band.parity) == (other.estimate > band.parity)
            stays_a_fail = (band.fails(other) & is_same_side) | check.spares_a_fail
            disagrees = (passes & ~(band.passes(other) | check.spares_a_pass)) | (fails & ~stays_a_fail)
        disagrees &= check.applies & ~np.isnan(other.estimate)
        if check.shift_se is not None:
            disagrees &= (
                _distance(headline, other, band) > critical_value(evidence.levels.tail, np.inf) * check.shift_se
            )
        for index in np.flatnonzero(disagrees).tolist():
            tipping = None
            if fails[index] and check.blanks is not None:
                start, end = headline.estimate[index], other.estimate[index]
                share = (np.clip(start, band.low, band.high) - start) / (end - start)
                tipping = TippingPoint(float(check.blanks[index]), float(share) if share > 0 else np.inf)
            yield index, Challenge(check.name, check.objection, other.at([index]), check, tipping)


def _distance(one: Intervals, other: Intervals, band: Band) -> Floats:
    with np.errstate(divide="ignore", invalid="ignore"):
        return np.abs(np.log(other.estimate / one.estimate) if band.parity else other.estimate - one.estimate)


def failing_parts(evidence: Evidence, passing: Codes, band: Band) -> Iterator[tuple[int, Challenge]]:
    """The clearest first. Each division has an equal share of the error rate, so a fine one cannot dilute others."""
    tested = [(parts, chosen) for parts in evidence.parts(passing) if (chosen := _tested(parts, passing)).any()]
    suspects = []
    for parts, chosen in tested:
        tail = evidence.levels.adjusted_tail / len(tested) / np.bincount(parts.comparison[chosen]).max()
        intervals = _intervals(parts, tail)
        yield from _clearest_first(parts, chosen & band.fails(intervals), intervals, band, parts.objection)
        is_outside = chosen & band.excludes(parts.estimate, parts.estimate)
        if is_outside.any() and parts.objection is Objection.FAILS_IN_PART:
            suspects.append((parts, is_outside, tail))
    # Among hundreds of parts, few could be shown beyond the tolerance. One can still be shown to be unlike the whole.
    for parts, is_outside, tail in suspects:
        if (is_outside := is_outside & band.excludes(*parts.interval(evidence.levels.tail))).any():
            intervals, whole = _intervals(parts, tail * _SHARE_FOR_UNLIKE), evidence.estimate[parts.comparison]
            is_unlike = (intervals.low > np.fmax(whole, band.parity)) | (intervals.high < np.fmin(whole, band.parity))
            yield from _clearest_first(parts, is_outside & is_unlike, intervals, band, Objection.UNLIKE_THE_WHOLE)


def _intervals(parts: Parts, tail: float) -> Intervals:
    low, high = parts.interval(tail)
    return Intervals(parts.estimate, low, high, low, high)


def _clearest_first(
    parts: Parts, chosen: Flags, intervals: Intervals, band: Band, objection: Objection
) -> Iterator[tuple[int, Challenge]]:
    found = np.flatnonzero(chosen)
    for part in found[np.argsort(-band.nearness_to_failing(intervals)[found], kind="stable")].tolist():
        yield int(parts.comparison[part]), Challenge(parts.names[part], objection, intervals.at([part]))


def _tested(parts: Parts, passing: Codes) -> Flags:
    return np.isin(parts.comparison, passing) & ~np.isnan(parts.estimate)
