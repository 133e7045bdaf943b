"""One question's verdict, from the test across all segments and from each of them. It writes no English."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from auditlang.findings.judge import band_of
from auditlang.results.blocks import Answer
from auditlang.results.figures import DECIDED, Finding, Objection, Verdict
from auditlang.segments.results import Place, SegmentResult
from auditlang.segments.series import ComparisonSeries, Point
from auditlang.stats.intervals import Band
from auditlang.text.wording import is_defined

_BEYOND_IN_A_PART = (Objection.FAILS_IN_PART, Objection.UNKNOWN_GROUP)


def _lacks_clusters(finding: Finding) -> bool:
    return bool(finding.objection and finding.objection.is_lack_of_clusters)


@dataclass(frozen=True)
class Reading:
    """One question in one segment."""

    result: SegmentResult
    answer: Answer | None
    findings: Sequence[Finding]  # with the one that the answer rests on first
    verdict: Verdict | None
    lacks_a_group: bool = False
    seeks_lowest: bool = False  # as a standard does of its ratios

    @property
    def lead(self) -> Finding | None:
        return self.findings[0] if self.findings else None

    @property
    def distance(self) -> float:
        """From parity."""
        lead = self.lead
        if lead is None or not is_defined(lead.estimate):
            return -math.inf
        if lead.scale != "ratio":
            return abs(lead.estimate * lead.factor)
        logarithm = math.log(lead.estimate) if lead.estimate > 0 else -math.inf
        return -logarithm if self.seeks_lowest else abs(logarithm)

    @property
    def gravity(self) -> float:
        """Where a verdict is sought and nothing is shown, it goes by the evidence, or a tiny segment would lead."""
        if self.lead is None or self.verdict in (None, Verdict.FAIL):
            return self.distance
        return -self.lead.p if is_defined(self.lead.p) else -1


@dataclass(frozen=True)
class SegmentedQuestion:
    place: Place
    answer: Answer  # across all segments or, if only some were asked it, in the first of those
    findings: Sequence[Finding]  # across all segments
    results: Sequence[SegmentResult]
    is_held_equal: bool
    ranks_groups: bool  # by their selection rates
    is_asked_overall: bool = True

    @cached_property
    def readings(self) -> list[Reading]:
        return list(map(self._reading, self.results))

    def _reading(self, result: SegmentResult) -> Reading:
        answer = result.answers.get(self.place)
        if answer is None:
            return Reading(result, None, [], self.answer.verdict and Verdict.NOT_ESTIMABLE)
        findings = [found for name in answer.findings if isinstance(found := result.figures.get(name), Finding)]
        compared = {group for one in self.findings for group in (one.key.group, one.key.reference, one.key.arm)}
        lacks_a_group = answer.verdict is Verdict.PASS and not compared <= result.groups
        verdict = Verdict.NOT_ESTIMABLE if lacks_a_group else answer.verdict
        return Reading(result, answer, findings, verdict, lacks_a_group, self.ranks_groups and not verdict)

    @cached_property
    def reported(self) -> list[Finding]:
        """One of each finding that any segment has, for a whole group against its reference."""
        findings = (finding for reading in self.readings for finding in reading.findings)
        return list({one.id: one for one in findings if not (one.key.names_reference or one.key.detail)}.values())

    def having(self, verdict: Verdict) -> list[Reading]:
        return [reading for reading in self.readings if reading.verdict is verdict]

    def band(self, finding: Finding) -> Band | None:
        declared = (limit for limit in self.answer.tolerances if limit.on_ratio == (finding.scale == "ratio"))
        return next((band_of(limit, finding.factor) for limit in declared), None)

    @cached_property
    def barring(self) -> list[Reading]:
        """The segments that stand in the way of a pass."""
        unsettled = self.having(Verdict.INCONCLUSIVE)
        return self._beyond or [reading for reading in unsettled if any(map(self._is_unlike, reading.findings))]

    @property
    def bar(self) -> Objection:
        return Objection.FAILS_IN_PART if self._beyond else Objection.UNLIKE_THE_WHOLE

    @cached_property
    def _beyond(self) -> list[Reading]:
        """Those that are shown to be beyond the tolerance, even if an objection keeps one from failing."""
        return [
            reading
            for reading in self.readings
            if reading.verdict is Verdict.FAIL or (reading.verdict and any(map(self._is_beyond, reading.findings)))
        ]

    @property
    def doubt(self) -> str | None:
        """Why a segment does not fail, where rows that have no segment could account for its gap."""
        leads = (one.lead for one in self.ranked if one.lead and self.verdict is not Verdict.FAIL)
        return next((lead.interpretation for lead in leads if lead.objection is Objection.BLANK_ATTRIBUTE), None)

    def _is_beyond(self, finding: Finding) -> bool:
        if finding.objection in (None, Objection.SHARED_BENCHMARK) or _lacks_clusters(finding):
            return False
        band, limits = self.band(finding), np.array([finding.adjusted_low, finding.adjusted_high], dtype=float)
        return finding.objection in _BEYOND_IN_A_PART or bool(band and band.excludes(*limits))

    def _is_unlike(self, finding: Finding) -> bool:
        """Whether its estimate is beyond the tolerance, and a pass across segments is shown not to speak for it."""
        band, estimate = self.band(finding), finding.estimate
        if self.answer.verdict is not Verdict.PASS or _lacks_clusters(finding) or not (band and is_defined(estimate)):
            return False
        low, high = np.array([finding.adjusted_low, finding.adjusted_high], dtype=float)
        usual = [band.parity, *self._across(finding)]
        return bool((estimate > band.high and low > max(usual)) or (estimate < band.low and high < min(usual)))

    def _across(self, finding: Finding) -> Iterator[float]:
        """The estimates across segments for the same two groups, whichever is the reference there."""
        sides = finding.key.group, finding.key.reference
        for other in self.findings:
            if (other.scale, other.key.arm) == (finding.scale, finding.key.arm) and is_defined(other.estimate):
                if (other.key.group, other.key.reference) == sides:
                    yield other.estimate
                elif (other.key.reference, other.key.group) == sides:
                    yield 1 / other.estimate if other.scale == "ratio" else -other.estimate

    @cached_property
    def standardized(self) -> float | None:
        """Where segments could not be held equal: their estimates' average by size, if it overturns the verdict."""
        if self.is_held_equal or self.answer.verdict not in DECIDED or not self.findings:
            return None
        if any(one.lead and one.lead.objection is Objection.SHARED_BENCHMARK for one in self.readings):
            return None
        lead, band = self.findings[0], self.band(self.findings[0])
        series, crude = ComparisonSeries.of(lead.key, self.results), Point.of(lead)
        if not (band and series.points and crude.se > 0):
            return None
        shares = np.array([segment.size for segment in series.points]) / sum(one.size for one in series.points)
        average, se = shares @ series.values("estimate"), float(np.linalg.norm(shares * series.values("se")))
        # Hausman's error of the difference, with a floor since both errors are estimates.
        if abs(average - crude.estimate) <= 2 * math.sqrt(max(se**2 - crude.se**2, se**2 / 16)):
            return None
        fails, on_ratio = self.answer.verdict is Verdict.FAIL, lead.scale == "ratio"
        limits = np.array([lead.adjusted_low, lead.adjusted_high] if fails else [lead.low, lead.high], dtype=float)
        moved = average + np.append((np.log(limits) if on_ratio else limits) - crude.estimate, 0) * se / crude.se
        low, high, estimate = np.exp(moved) if on_ratio else moved
        is_same_side = band.side(estimate) == band.side(lead.estimate or 0)
        stands = band.excludes(low, high) and is_same_side if fails else band.contains(low, high)
        return None if stands else float(estimate)

    @property
    def overall(self) -> Verdict | None:
        """Of the test across all segments, alone."""
        if not self.is_asked_overall:
            return self.answer.verdict and Verdict.NOT_ESTIMABLE
        return self.answer.verdict if self.standardized is None else Verdict.INCONCLUSIVE

    @cached_property
    def verdict(self) -> Verdict | None:
        """A segment that settles nothing does not bar a pass, or no finely divided system could ever have one."""
        if self.having(Verdict.FAIL):
            return Verdict.FAIL
        return Verdict.INCONCLUSIVE if self.overall is Verdict.PASS and self.barring else self.overall

    @cached_property
    def ranked(self) -> list[Reading]:
        """Those with an estimate, the worst first."""
        barring = set(map(id, self.barring))
        estimated = (one for one in self.readings if one.distance > -math.inf or id(one) in barring)
        return sorted(
            estimated, key=lambda one: (one.verdict is not Verdict.FAIL, id(one) not in barring, -one.gravity)
        )
