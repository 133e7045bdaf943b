"""Gaps in an outcome between pairs of groups, however they were estimated, as judged findings."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from auditlang.aggregates.groups import Groups
from auditlang.aggregates.pairs import Pairs
from auditlang.estimators.estimates import Estimates, power_of
from auditlang.estimators.evidence import Variation
from auditlang.findings import judging
from auditlang.findings.answers import Asked, chart_key, chart_rows
from auditlang.findings.judge import leading
from auditlang.findings.tolerances import OutcomeTolerance, outcome_tolerance
from auditlang.language.model import Outcome
from auditlang.results.blocks import Block, DotChart
from auditlang.results.figures import Check, Estimate, Finding, Power, Verdict, overall
from auditlang.results.keys import untyped
from auditlang.stats.arrays import Floats
from auditlang.stats.intervals import Band, Intervals
from auditlang.stats.multiplicity import Levels
from auditlang.text.wording import Format, is_defined

NO_NOISE = (
    "No verdict is given: one side rests on a single row or cluster, or nothing varies, so its noise cannot be "
    "measured."
)


def meaning_of(verdict: Verdict, band: Band, number: Format) -> str:
    tolerance = f"the declared tolerance of {number.declared(band.high)}"
    if verdict is Verdict.NOT_ESTIMABLE:
        return "This question cannot be answered from these data with this model. That is not a pass."
    if verdict is Verdict.PASS:
        return (
            f"The whole interval lies within {tolerance}, so this comparison passes. That does not make the gap zero."
        )
    if verdict is Verdict.FAIL:
        lead = f"The gap exceeds {tolerance}" if band.can_pass else "No gap is declared tolerable and one exists"
        return f"{lead}, so this comparison fails."
    if band.can_pass:
        return f"The data fit gaps both inside and outside {tolerance}, so this is neither a pass nor a fail."
    return "No gap is established, but that does not show there is none. Without a tolerance, a comparison cannot pass."


@dataclass(frozen=True)
class GroupGaps(OutcomeTolerance, ABC):
    """Every index is a position in `pairs`."""

    prefix: str  # of each finding's id
    title: str  # such as "Gap in limit"
    outcome: Outcome
    groups: Groups
    pairs: Pairs
    levels: Levels
    tolerance: float | None

    @property
    @abstractmethod
    def estimates(self) -> Estimates: ...

    @property
    @abstractmethod
    def variations(self) -> Sequence[Variation]: ...

    @abstractmethod
    def is_clustered(self, index: int) -> bool: ...

    @abstractmethod
    def withheld(self, index: int) -> str | None:
        """Why no verdict is given, whatever the interval."""

    @abstractmethod
    def statement(self, index: int, number: Format) -> str:
        """Of a gap that is defined."""

    @abstractmethod
    def consequence(self, index: int) -> str:
        """What a gap that fails does and does not mean."""

    def design_checks(self, _index: int) -> Sequence[Check]:
        return ()

    def figure(self, index: int) -> Estimate:
        return self.estimates.figure(untyped(self.id(index), self.scale), index, self.levels)

    @cached_property
    def intervals(self) -> Intervals:
        return self.estimates.intervals(self.levels)

    @cached_property
    def verdicts(self) -> list[Verdict]:
        withheld = np.array([bool(self.withheld(index)) for index in range(len(self.pairs))], dtype=bool)
        return judging.verdicts(self.intervals, self.band, withheld)

    @property
    def verdict(self) -> Verdict:
        return overall(self.verdicts)

    @cached_property
    def nearness(self) -> Floats:
        return self.band.nearness_to_failing(self.intervals)

    @cached_property
    def lead(self) -> int:
        """The comparison that decides the question."""
        return leading(self.verdicts, self.nearness)

    @property
    def reported(self) -> list[int]:
        return sorted({*self.pairs.against_reference.tolist(), self.lead}) if len(self.pairs) else []

    @cached_property
    def findings(self) -> dict[int, Finding]:
        return {index: self._finding(index) for index in self.reported}

    def claims(self, subject: str) -> list[str]:
        """For what the audit shows. `subject` begins "gap in"."""
        size = "beyond the declared tolerance" if self.band.can_pass else "more than chance explains"
        return {
            Verdict.FAIL: [f"A {subject} that is {size}."],
            Verdict.PASS: [f"That any {subject} is within the declared tolerance."],
        }.get(self.verdict, [])

    def id(self, index: int) -> str:
        return f"{self.prefix}/{self.pairs.id(index, self.groups)}"

    def sides(self, index: int) -> tuple[str, str]:
        return self.groups.phrase(self.pairs.first[index]), self.groups.phrase(self.pairs.second[index])

    def number(self, index: int) -> Format:
        noise = np.fmax(self.estimates.se[index], (self.intervals.high[index] - self.intervals.low[index]) / 8)
        return Format.suited_to(self.scale, self.estimates.estimate[index], noise, self.outcome.unit)

    def size(self, index: int, number: Format) -> str:
        """Such as "3 points more common"."""
        estimate = float(self.estimates.estimate[index])
        words = ("more common", "less common") if self.outcome.is_binary else ("higher", "lower")
        return f"{number.full(abs(estimate))} {words[estimate < 0]}"

    def answer(self, heading: str, question: str) -> Iterator[Block]:
        asked = Asked(heading, question, [outcome_tolerance(self.outcome, self.tolerance)])
        if not len(self.pairs):
            yield asked.without_groups(self.groups)
            return
        comparisons = {self._subject(index): verdict for index, verdict in enumerate(self.verdicts)}
        yield from asked.blocks([self.findings[self.lead]], list(self.findings.values()), comparisons)

    def chart(self) -> Iterator[DotChart]:
        if np.isnan(self.estimates.estimate).all():
            return
        shown, others = chart_rows(list(self.findings), self.nearness)
        yield DotChart(
            f"{self.title}, against {self.groups[self.pairs.reference].name}",
            [self.pairs.row_name(index, self.groups) for index in shown],
            [self.panel_of("Gap", [self.id(index) for index in shown])],
            chart_key(self.levels.confidence, self.band.can_pass) + others,
        )

    def _subject(self, index: int) -> str:
        return f"{self.title}: {self.pairs.subject(index, self.groups)}"

    def _finding(self, index: int) -> Finding:
        figure, verdict, number = self.figure(index), self.verdicts[index], self.number(index)
        estimate, df = float(self.estimates.estimate[index]), float(self.estimates.df[index])
        withheld = self.withheld(index) if is_defined(estimate) else None
        first, second = self.sides(index)
        undefined = f"The gap in “{self.outcome.label}” between {first} and {second} is undefined: {figure.reason}."
        unsettled = verdict is Verdict.INCONCLUSIVE and not withheld
        consequence = f" {self.consequence(index)}" if verdict is Verdict.FAIL else ""
        return judging.finding(
            figure,
            self.intervals.at([index]),
            self.levels,
            number,
            verdict=verdict,
            subject=self._subject(index),
            statement=self.statement(index, number) if is_defined(estimate) else undefined,
            robustness=judging.robustness(
                index, verdict, estimate, self.band, self.variations, number, df, self.design_checks(index)
            ),
            power=Power("No gap can be established without more clusters.")
            if withheld == judging.TOO_FEW_CLUSTERS
            else power_of(figure, self.band, self.levels, number, "gap", unsettled, self.is_clustered(index)),
            interpretation=withheld or meaning_of(verdict, self.band, number) + consequence,
        )
