"""Findings about what a treatment or a policy changes.

A change accuses nobody, so it has a verdict only against a declared tolerance. Without one, the
question is whether the outcome rose or fell.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Protocol

import numpy as np

from auditlang.estimators.estimates import Estimates, power_of
from auditlang.estimators.evidence import Variation
from auditlang.findings import judging
from auditlang.findings.tolerances import OutcomeTolerance
from auditlang.language.model import Outcome
from auditlang.results.blocks import Answer, Panel
from auditlang.results.figures import Check, Finding, Verdict, overall
from auditlang.results.keys import Key
from auditlang.results.stored import gravity
from auditlang.stats.intervals import Band, Intervals
from auditlang.stats.multiplicity import Levels
from auditlang.stats.power import TwoRates
from auditlang.text.wording import Format, capitalized, is_defined


class Evidence(Protocol):
    """What lets a difference be called an effect: a trial, or a formula."""

    @property
    def checks(self) -> Sequence[Check]: ...

    @property
    def doubt(self) -> str | None: ...


@dataclass(frozen=True)
class Change:
    key: Key
    subject: str
    agent: str  # what does the changing, as a sentence's subject
    against: str
    scope: str = ""  # such as " in the Rural group"

    @property
    def id(self) -> str:
        return self.key.id


@dataclass(frozen=True)
class Changes(OutcomeTolerance):
    outcome: Outcome
    evidence: Evidence
    changes: Sequence[Change]
    estimates: Estimates
    levels: Levels
    tolerance: float | None
    variations: Sequence[Variation]
    is_clustered: bool
    has_too_few_clusters: bool
    is_hypothetical: bool = False
    bars_to_passing: Mapping[int, str] = field(default_factory=dict)  # why a change cannot pass, whatever its interval
    rates: Sequence[TwoRates | None] = ()

    @cached_property
    def intervals(self) -> Intervals:
        return self.estimates.intervals(self.levels)

    @cached_property
    def results(self) -> list[Verdict]:
        """With no tolerance, a "fail" here only means that a change is established."""
        found = judging.verdicts(self.intervals, self.band, self.has_too_few_clusters)
        return [
            Verdict.INCONCLUSIVE if own is Verdict.PASS and index in self.bars_to_passing else own
            for index, own in enumerate(found)
        ]

    @cached_property
    def findings(self) -> list[Finding]:
        return [self._finding(index) for index in range(len(self.changes))]

    def number(self, index: int) -> Format:
        return Format.suited_to(
            self.scale, self.estimates.estimate[index], self.estimates.spread[index], self.outcome.unit
        )

    def panel(self, title: str, indices: Sequence[int]) -> Panel:
        return self.panel_of(title, [self.changes[index].id for index in indices])

    def by_interest(self) -> list[int]:
        """The gravest first or, with no verdicts, the clearest."""
        nearness = self.band.nearness_to_failing(self.intervals)
        return sorted(
            range(len(self.changes)), key=lambda index: (gravity(vars(self.findings[index])), -nearness[index])
        )

    def answer(
        self, heading: str, question: str, summary: str, leads: Sequence[int], headline: str, judged: bool = True
    ) -> Answer:
        ids = list(dict.fromkeys(change.id for change in (*(self.changes[index] for index in leads), *self.changes)))
        if judged and self.tolerance is not None:
            return Answer(heading, question, f"changes of up to {self.limit}", overall(self.results), summary, ids)
        is_blank = all(result is Verdict.NOT_ESTIMABLE for result in self.results)
        return Answer(heading, question, None, Verdict.NOT_ESTIMABLE if is_blank else None, summary, ids, headline)

    def _finding(self, index: int) -> Finding:
        change, result, number = self.changes[index], self.results[index], self.number(index)
        figure = self.estimates.figure(change.key, index, self.levels)
        unsettled = result is Verdict.INCONCLUSIVE and not self.has_too_few_clusters
        unsettled &= index not in self.bars_to_passing
        rates = self.rates[index] if self.rates else None
        estimate, df = float(self.estimates.estimate[index]), float(self.estimates.df[index])
        return judging.finding(
            figure,
            self.intervals.at([index]),
            self.levels,
            number,
            verdict=result if self.tolerance is not None or result is Verdict.NOT_ESTIMABLE else None,
            subject=change.subject,
            statement=self._statement(index, number),
            robustness=judging.robustness(
                index, result, estimate, self.band, self.variations, number, df, self.evidence.checks
            ),
            power=power_of(figure, self.band, self.levels, number, "change", unsettled, self.is_clustered, rates),
            interpretation=" ".join(filter(None, [self._meaning(index, number), self._caveat(index)])),
        )

    def is_established(self, index: int) -> bool:
        return (
            bool(Band.of_gaps(0).excludes(self.intervals.adjusted_low, self.intervals.adjusted_high)[index])
            and not self.has_too_few_clusters
        )

    def headline(self, index: int) -> str:
        change = self.changes[index]
        if self.is_established(index) or self.results[index] is Verdict.NOT_ESTIMABLE:
            return self.findings[index].statement
        return f"No change in “{self.outcome.label}” is established for {change.agent}, nor is one ruled out."

    def _statement(self, index: int, number: Format) -> str:
        change, estimate = self.changes[index], float(self.estimates.estimate[index])
        outcome = f"“{self.outcome.label}”"
        if not is_defined(estimate):
            return (
                f"The change in {outcome} under {change.agent}{change.scope} is undefined: "
                f"{self.estimates.reasons[index]}."
            )
        level = f"the rate of {outcome}" if self.outcome.is_binary else f"mean {outcome}"
        if self.evidence.doubt or not self.is_established(index):
            size = f"{number.full(abs(estimate))} {'lower' if estimate < 0 else 'higher'}"
            sentence = f"{capitalized(level)}{change.scope} is {size} under {change.agent} than under {change.against}"
            if self.is_established(index) or not self.estimates.spread[index] > 0:
                return f"{sentence}."
            if self.has_too_few_clusters:
                return f"{sentence}, but the clusters are too few to establish that."
            interval = number.range(self.intervals.adjusted_low[index], self.intervals.adjusted_high[index])
            return f"{sentence}, which chance could explain (interval {interval})."
        verb = (("raised", "lowered"), ("would raise", "would lower"))[self.is_hypothetical][estimate < 0]
        return (
            f"{capitalized(change.agent)} {verb} {level}{change.scope} by {number.full(abs(estimate))}, against "
            f"{change.against}."
        )

    def _meaning(self, index: int, number: Format) -> str:
        result, low, high = self.results[index], self.intervals.low[index], self.intervals.high[index]
        tolerance = f"the declared tolerance of {self.limit}"
        if result is Verdict.NOT_ESTIMABLE:
            return "These data cannot answer the question. That does not show that nothing changed."
        if self.has_too_few_clusters:
            return judging.TOO_FEW_CLUSTERS
        if result is Verdict.INCONCLUSIVE and self.band.can_pass and index in self.bars_to_passing:
            return f"This cannot pass, because {self.bars_to_passing[index]}."
        if low == high:
            return "Nothing varies, so there is no noise to allow for."
        if result is Verdict.PASS:
            return f"The whole interval lies within {tolerance}, so any change is too small to matter by that standard."
        if self.band.can_pass:
            where = "lies outside" if result is Verdict.FAIL else "may lie inside or outside"
            return f"The change {where} {tolerance}. {self._welcome(index)}".strip()
        if result is Verdict.FAIL:
            return f"The {'fall' if high < 0 else 'rise'} is more than chance explains. {self._welcome(index)}".strip()
        ruled_out = [
            f"a {word} of more than {number.full(size)}" for word, size in (("rise", high), ("fall", -low)) if size > 0
        ]
        return (
            "No change is established, which is not the same as none. Taken alone, this finding rules out only "
            f"{' and '.join(ruled_out)}. No tolerance is declared by which a change would be negligible."
        )

    def _welcome(self, index: int) -> str:
        if self.outcome.better is None or not self.is_established(index):
            return ""
        welcome = (self.estimates.estimate[index] > 0) == (self.outcome.better == "higher")
        return (
            f"{capitalized(self.outcome.better)} is declared better, so that is "
            f"{'welcome' if welcome else 'unwelcome'}."
        )

    def _caveat(self, index: int) -> str:
        if self.evidence.doubt is None or np.isnan(self.estimates.estimate[index]):
            return ""
        return f"This is an association, not an effect, because {self.evidence.doubt}."
