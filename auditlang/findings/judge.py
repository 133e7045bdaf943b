"""The one rule that takes evidence to verdicts. It writes no English."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import Generic, TypeVar

import numpy as np

from auditlang.aggregates.pairs import Pairs
from auditlang.estimators.evidence import Evidence
from auditlang.findings.challenges import Challenge, failing_parts, overturned
from auditlang.findings.power import PowerFigures, power_figures
from auditlang.findings.robustness import Checked, Rerun, checked
from auditlang.results.figures import DECIDED, Estimate, Objection, Verdict, overall
from auditlang.results.tolerances import Tolerance
from auditlang.stats.arrays import Flags, Floats
from auditlang.stats.intervals import Band, Intervals
from auditlang.stats.multiplicity import Levels

AnyEvidence = TypeVar("AnyEvidence", bound=Evidence, covariant=True)


def band_of(tolerance: Tolerance, factor: float = 1) -> Band:
    return Band.of_ratios(tolerance.limit) if tolerance.on_ratio else Band.of_gaps(tolerance.limit / factor)


def verdicts_of(intervals: Intervals, band: Band) -> list[Verdict]:
    """What the intervals alone would decide."""
    choices = [Verdict.NOT_ESTIMABLE, Verdict.FAIL, Verdict.PASS, Verdict.INCONCLUSIVE]
    conditions = [np.isnan(intervals.estimate), band.fails(intervals), band.passes(intervals)]
    return [choices[index] for index in np.select(conditions, [0, 1, 2], 3)]


def leading(verdicts: Sequence[Verdict], nearness: Floats) -> int:
    """The comparison that decides a question: of those with its verdict, the nearest to failing."""
    gravest = overall(verdicts)
    return max((index for index, verdict in enumerate(verdicts) if verdict is gravest), key=lambda at: nearness[at])


def worth_reporting(pairs: Pairs, verdicts: Sequence[Verdict], nearness: Floats) -> list[int]:
    """Those against the reference and, if another pair is what decides the question, that one too."""
    usual = pairs.against_reference.tolist()
    # A pass is only as safe as the pair that comes nearest to failing.
    is_decided = overall(verdicts[index] for index in usual) is overall(verdicts) is not Verdict.PASS
    return usual if is_decided else sorted({*usual, leading(verdicts, nearness)})


@dataclass(frozen=True, kw_only=True)
class Ruling:
    """All that is decided about one comparison."""

    index: int
    figure: Estimate
    intervals: Intervals  # this comparison's alone
    levels: Levels  # as they are stated for it
    verdict: Verdict
    objection: Objection | None  # that leaves it inconclusive
    challenge: Challenge | None  # the figure behind the objection, if it has one
    differs: bool | None  # from parity, by its interval adjusted within its question; None if it has no interval
    is_established: bool  # it differs, and neither an objection nor another estimate disputes that
    robustness: Checked | None  # of a pass or a fail
    power: PowerFigures | None
    reruns: Sequence[Rerun] = ()  # of the inconclusive comparison that is nearest to failing, which gets no label
    is_in_full: bool = True  # with its robustness and power

    @property
    def is_negligible(self) -> bool:
        """It passes and may be chance, so nobody is said to be worse off."""
        by_search = self.objection in (Objection.FAILS_IN_SUBGROUP, Objection.SUBGROUP_IN_DOUBT)
        return (self.verdict is Verdict.PASS or by_search) and not self.differs


@dataclass(frozen=True)
class Judged(Generic[AnyEvidence]):
    """Evidence against a tolerance. Checks and power are costly, so they are worked out only for `rulings`."""

    evidence: AnyEvidence
    tolerance: Tolerance
    is_descriptive: bool = False  # it accuses nobody: a "fail" only means that a difference is established
    bar_to_passing: Objection | None = None  # from outside this evidence

    @cached_property
    def band(self) -> Band:
        return band_of(self.tolerance, self.evidence.factor)

    def _intervals(self, levels: Levels) -> Intervals:
        return self.evidence.intervals if levels == self.evidence.levels else self.evidence.intervals_at(levels)

    @cached_property
    def differs(self) -> Flags:
        return self.band.at_parity.fails(self._intervals(replace(self.evidence.levels, questions=1)))

    @cached_property
    def _differs_as_stated(self) -> Flags:
        """A fail is the full audit's, even where a public version states stricter levels."""
        stated = self._intervals(replace(self.evidence.levels.as_stated, questions=1))
        return np.where(
            [verdict is Verdict.FAIL for verdict in self.verdicts], self.differs, self.band.at_parity.fails(stated)
        )

    @cached_property
    def _disputed_gaps(self) -> dict[int, Challenge]:
        """Where a gap of unsettled size differs from parity, but not under a deciding check."""
        intervals = self.evidence.intervals
        unsettled = self.differs & ~self.band.fails(intervals) & ~self.band.passes(intervals)
        found = list(overturned(self.evidence, self.band.at_parity, is_adjusted=False)) if unsettled.any() else []
        return {index: challenge for index, challenge in reversed(found) if unsettled[index]}

    def _is_established(self, index: int) -> bool:
        second = self.evidence.second_estimator
        is_confirmed = second is None or self.band.at_parity.fails(second.intervals.unadjusted)[index]
        return bool(
            self.differs[index] and is_confirmed and not self.objection(index) and index not in self._disputed_gaps
        )

    @cached_property
    def _challenges(self) -> dict[int, Challenge]:
        evidence, band = self.evidence, self.band
        disputed = self._disputed_gaps.items()
        found = {index: other for index, other in disputed if other.check and other.check.is_more_credible}
        for index, challenge in overturned(evidence, band):
            found.setdefault(index, challenge)
        if len(passing := np.setdiff1d(np.flatnonzero(band.passes(evidence.intervals)), list(found))):
            for index, challenge in failing_parts(evidence, passing, band):
                found.setdefault(index, challenge)
        return found

    def challenge(self, index: int) -> Challenge | None:
        found = self._challenges.get(index)
        return found if found and found.objection is self.objection(index) else None

    @cached_property
    def _outcomes(self) -> list[tuple[Verdict, Objection | None]]:
        plain, levels = verdicts_of(self.evidence.intervals, self.band), self.evidence.levels
        if levels.shares > 1 and Verdict.PASS in plain:
            for index in np.flatnonzero(~self.band.contains(*self.evidence.interval(levels.passing_tail))).tolist():
                plain[index] = Verdict.INCONCLUSIVE if plain[index] is Verdict.PASS else plain[index]
        outcomes: list[tuple[Verdict, Objection | None]] = [(verdict, None) for verdict in plain]
        if second := self.evidence.second_estimator:
            for index in self._disagreements(second.intervals):
                plain[index] = Verdict.INCONCLUSIVE
                outcomes[index] = Verdict.INCONCLUSIVE, Objection.ESTIMATORS_DISAGREE
        for index, challenge in self._challenges.items():
            outcomes[index] = Verdict.INCONCLUSIVE, challenge.objection
        for objection, applies in reversed(list(self.evidence.objections.items())):
            for index in np.flatnonzero(np.broadcast_to(applies, len(plain))).tolist():
                if objection.bars(plain[index]):
                    outcomes[index] = Verdict.INCONCLUSIVE, objection
        if barred := self.bar_to_passing:
            return [(Verdict.INCONCLUSIVE, barred) if found[0] is Verdict.PASS else found for found in outcomes]
        return outcomes

    def _disagreements(self, other: Intervals) -> Iterator[int]:
        """The comparisons to which other intervals give another verdict, or which they fail on the other side."""
        both = (self.evidence.intervals, other)
        for index, verdicts in enumerate(zip(*(verdicts_of(found, self.band) for found in both), strict=True)):
            sides = {self.band.side(found.estimate[index]) for found in both}
            if len(set(verdicts)) > 1 or (Verdict.FAIL in verdicts and len(sides) > 1):
                yield index

    @cached_property
    def verdicts(self) -> list[Verdict]:
        return [verdict for verdict, _ in self._outcomes]

    def objection(self, index: int) -> Objection | None:
        return self._outcomes[index][1]

    @property
    def verdict(self) -> Verdict:
        return overall(self.verdicts)

    @cached_property
    def nearness(self) -> Floats:
        """A comparison whose verdict was taken away is at the edge, and so leads those that only lack data."""
        nearness, challenged = self.band.nearness_to_failing(self.evidence.intervals), list(self._challenges)
        nearness[challenged] = np.maximum(nearness[challenged], 1)
        return nearness

    @cached_property
    def lead(self) -> int:
        return leading(self.verdicts, self.nearness)

    def lead_among(self, indices: Sequence[int]) -> int:
        return indices[leading([self.verdicts[index] for index in indices], self.nearness[list(indices)])]

    def rulings(self, reported: Iterable[int]) -> list[Ruling]:
        evidence, indices = self.evidence, list(reported)
        is_brief = evidence.levels.is_one_of_many
        in_full = [index for index in indices if not is_brief or self.verdicts[index] is Verdict.FAIL]
        decided = np.array([index for index in in_full if self.verdicts[index] in DECIDED], dtype=np.intp)
        unsettled = [index for index in in_full if self._outcomes[index] == (Verdict.INCONCLUSIVE, None)]
        decide = partial(verdicts_of, band=self.band)
        robustness = checked(evidence, decided, self.band, decide)
        nearest = sorted(filter(evidence.has_power, unsettled), key=lambda index: -self.nearness[index])[:1]
        unlabeled = checked(evidence, np.array(nearest, dtype=np.intp), self.band, decide)
        detectable = [index for index in in_full if not ((why := self.objection(index)) and why.is_lack_of_clusters)]
        levels = evidence.levels.as_stated
        intervals = self._intervals(levels)
        power: dict[int, PowerFigures] = {}
        for shared in {levels.of(index) for index in detectable}:
            chosen = [index for index in detectable if levels.of(index) == shared]
            power |= power_figures(evidence, shared, chosen, unsettled, self.band)
        return [
            Ruling(
                index=index,
                figure=evidence.figure(index),
                intervals=intervals.at([index]),
                levels=levels.of(index),
                verdict=self.verdicts[index],
                objection=self.objection(index),
                challenge=self.challenge(index),
                differs=None if np.isnan(evidence.intervals.low[index]) else bool(self._differs_as_stated[index]),
                is_established=self._is_established(index),
                robustness=robustness.get(index),
                power=power.get(index),
                reruns=unlabeled[index].reruns if index in unlabeled else (),
                is_in_full=index in in_full,
            )
            for index in indices
        ]
