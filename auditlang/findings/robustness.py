"""Whether a pass or a fail holds under its checks, and the label that follows."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from auditlang.estimators.evidence import Evidence, Variation
from auditlang.results.figures import Check, CheckStatus, RobustnessLabel, Verdict
from auditlang.stats.arrays import Codes
from auditlang.stats.intervals import Band, Intervals

FEWEST_ROBUST_DF = 4


@dataclass(frozen=True)
class Rerun:
    """One variation of one comparison."""

    variation: Variation
    status: CheckStatus
    held: int = 0  # of its variants
    is_headline: bool = False  # it only repeats the result, so it could not have overturned it


@dataclass(frozen=True)
class Checked:
    reruns: Sequence[Rerun]
    design_checks: Sequence[Check]
    df: float = np.inf

    @property
    def has_too_few_df(self) -> bool:
        return round(self.df, 1) < FEWEST_ROBUST_DF

    @property
    def is_untested(self) -> bool:
        return not self.design_checks and all(rerun.is_headline for rerun in self.reruns)

    @property
    def label(self) -> RobustnessLabel:
        statuses = {rerun.status for rerun in self.reruns} | {check.status for check in self.design_checks}
        if statuses & {"failed", "reversed"}:
            return "fragile"
        return "qualified" if statuses - {"held"} or self.has_too_few_df or self.is_untested else "robust"


def checked(
    evidence: Evidence, decided: Codes, band: Band, decide: Callable[[Intervals], list[Verdict]]
) -> dict[int, Checked]:
    """By index, for comparisons that pass or fail."""
    variations = list(evidence.variations(decided)) if len(decided) else []

    def result(intervals: Intervals) -> tuple[Verdict, int]:
        return decide(intervals)[0], band.side(intervals.estimate[0])

    def reruns(position: int, headline: tuple[Verdict, int]) -> Iterable[Rerun]:
        applying = (found for found in variations if found.applies is None or found.applies[position])
        singles = [variation.at(np.array([position])) for variation in applying]
        for single in (*singles, *evidence.variations_of(int(decided[position]))):
            declared = evidence.intervals.at([int(decided[position])])
            is_headline = bool(single.variants) and all(map(declared.equals, single.variants))
            yield replace(_rerun(single, headline, list(map(result, single.variants))), is_headline=is_headline)
        yield from deciding(int(decided[position]), headline)

    def deciding(index: int, headline: tuple[Verdict, int]) -> Iterable[Rerun]:
        """None of them overturned the result, so the most that one can do is fail to confirm it."""
        for check in evidence.deciding_checks:
            variants = [check.intervals.at([index])] if check.intervals else []
            is_headline = any(found.equals(evidence.intervals.at([index])) for found in variants)
            if np.broadcast_to(check.applies, len(evidence.estimate))[index] and not is_headline:
                rerun = _rerun(Variation(check.name, variants, check.note), headline, list(map(result, variants)))
                yield replace(rerun, status="weakened") if rerun.status == "reversed" else rerun

    return {
        index: Checked(
            list(reruns(position, result(evidence.intervals.at([index])))),
            evidence.design_checks(index),
            evidence.df(index),
        )
        for position, index in enumerate(decided.tolist())
    }


def _rerun(variation: Variation, headline: tuple[Verdict, int], results: Sequence[tuple[Verdict, int]]) -> Rerun:
    """A result is a verdict, and the side of the band on which the estimate lies."""
    if not results or any(verdict is Verdict.NOT_ESTIMABLE for verdict, _ in results):
        return Rerun(variation, "could not run")
    held = results.count(headline)
    if any(side != headline[1] for _, side in results):
        return Rerun(variation, "reversed", held)
    return Rerun(variation, "held" if held == len(results) else "weakened", held)
