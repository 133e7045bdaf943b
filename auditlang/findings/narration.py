"""Judged evidence to findings. Every `Finding` is built here, from the catalog and an analysis's own sentences."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import ClassVar, Generic

import numpy as np

from auditlang.findings.challenges import Challenge
from auditlang.findings.judge import AnyEvidence, Judged, Ruling
from auditlang.findings.robustness import Checked, Rerun
from auditlang.results.figures import Check, Estimate, Finding, Objection, Power, Robustness, Verdict
from auditlang.stats.intervals import Intervals
from auditlang.stats.multiplicity import Levels
from auditlang.text import catalog, losses
from auditlang.text.catalog import Subject
from auditlang.text.wording import Format, is_defined


@dataclass(frozen=True)
class Narrator(ABC, Generic[AnyEvidence]):
    """An analysis says what each comparison is. The other parts have the catalog's words unless it overrides them."""

    judged: Judged[AnyEvidence]
    noun: ClassVar[str] = "gap"

    @abstractmethod
    def subject(self, index: int) -> Subject: ...

    @abstractmethod
    def statement(self, ruling: Ruling, number: Format) -> str: ...

    @property
    def evidence(self) -> AnyEvidence:
        return self.judged.evidence

    @property
    def reported(self) -> Iterable[int]:
        """The comparisons that get a finding."""
        return range(len(self.judged.verdicts))

    def number(self, index: int) -> Format:
        """Rounded to the standard error, or to less where the interval is much wider than that implies."""
        figure, (_, low, high) = self.evidence.figure(index), self.evidence.intervals.plain
        noise = np.fmax(np.nan if figure.se is None else figure.se, (high[index] - low[index]) / 8)
        return Format.suited_to(figure.scale, figure.estimate, noise, self.judged.tolerance.unit, self.evidence.factor)

    def precision(self, ruling: Ruling, number: Format) -> str:
        return precision(ruling.figure, ruling.intervals, ruling.levels, number)

    def power(self, ruling: Ruling, number: Format) -> str:
        band, levels, power = self.judged.band, self.evidence.levels, ruling.power
        if power is None:
            return catalog.without_power(self.noun, ruling.objection)
        if power.is_by_both and is_defined(power.detectable):
            return catalog.detectable_by_both(self.noun, number.rough(power.detectable), levels.power)
        if ruling.figure.scale == "ratio" and is_defined(power.detectable):
            found = catalog.detectable_ratio(power.detectable, ruling.figure.estimate, number, levels.power)
            return found + self.data_needed(ruling)
        beyond = number.rough(power.detectable - band.high) if is_defined(power.detectable) else None
        return catalog.detectable(self.noun, beyond, band.can_pass, levels.power) + self.data_needed(ruling)

    def data_needed(self, ruling: Ruling) -> str:
        power, evidence = ruling.power, self.evidence
        if power is None or power.to_settle is None:
            return ""
        return " " + catalog.settling(power.to_settle, power.to_pass, evidence.levels.power, self.sampled)

    @property
    def sampled(self) -> str:
        """What it would help to have more of, if that is not rows."""
        return "clusters" if self.evidence.is_clustered else ""

    def interpretation(self, ruling: Ruling, number: Format) -> str:
        if ruling.objection:
            return self.objection(ruling.objection)
        meaning = catalog.meaning(ruling.verdict, self.judged.tolerance)
        return f"{meaning} {self.consequence(ruling)}" if ruling.verdict is Verdict.FAIL else meaning

    def objection(self, objection: Objection) -> str:
        return catalog.OBJECTIONS[objection]

    def _full_interpretation(self, ruling: Ruling, number: Format) -> str:
        if ruling.challenge:
            return self.challenged(ruling, ruling.challenge, number)
        meaning = self.interpretation(ruling, number)
        if ruling.verdict is not Verdict.INCONCLUSIVE or not ruling.differs or ruling.objection:
            return meaning
        if not ruling.is_established:
            return catalog.DISPUTED_GAP
        return f"{catalog.NOT_BY_CHANCE} {meaning}" if self.judged.band.can_pass else catalog.SIGNIFICANT_ALONE

    def challenged(self, ruling: Ruling, challenge: Challenge, number: Format) -> str:
        """Why a verdict was taken away, with both figures."""
        noun, check = "ratio" if ruling.figure.scale == "ratio" else self.noun, challenge.check
        declared, other = (_quoted(found, number) for found in (ruling.intervals, challenge.intervals))
        sides = self.subject(ruling.index).sides
        if challenge.objection is Objection.UNKNOWN_GROUP:
            figures = catalog.group_and_unknown(noun, sides, challenge.name, other, declared)
        elif check is None:
            figures = catalog.part_and_whole(noun, sides, challenge.name, other, declared)
        else:
            figures = catalog.both_figures(noun, sides, check.name, other, declared, check.is_more_credible, check.note)
        if tipping := challenge.tipping:
            can_pass, is_low = self.judged.band.can_pass, ruling.intervals.estimate[0] < self.judged.band.parity
            return f"{losses.tipping_point(noun, can_pass, is_low, tipping.blanks, tipping.share)} {figures}"
        return f"{self.objection(challenge.objection)} {figures}"

    @property
    def causal(self) -> bool | None:
        """None for anything but an effect."""
        return None

    def consequence(self, ruling: Ruling) -> str:
        """What a fail does and does not mean."""
        return catalog.NOT_A_CAUSE

    def worse_off(self, ruling: Ruling) -> str | None:
        """The name of the group that the estimate disfavors, where that can be told."""
        return None

    @cached_property
    def findings(self) -> dict[int, Finding]:
        return {ruling.index: self.finding(ruling) for ruling in self.judged.rulings(self.reported)}

    @property
    def comparisons(self) -> dict[Subject, Verdict]:
        """All of them, reported or not."""
        return {self.subject(index): verdict for index, verdict in enumerate(self.judged.verdicts)}

    def finding(self, ruling: Ruling) -> Finding:
        judged, number, power = self.judged, self.number(ruling.index), ruling.power
        edge = "the tolerance" if judged.band.can_pass else "parity" if judged.band.parity else "zero"
        checks, reach = Robustness(None, catalog.ONE_OF_MANY), Power(catalog.ONE_OF_MANY)
        if ruling.is_in_full:
            checks = _with_range(robustness(ruling.robustness, number, ruling.verdict, edge), ruling, number)
            reach = Power(self.power(ruling, number), *((power.detectable, power.to_settle) if power else ()))
        return finding(
            ruling.figure,
            subject=self.subject(ruling.index),
            statement=self.statement(ruling, number),
            precision=self.precision(ruling, number),
            robustness=checks,
            power=reach,
            interpretation=self._full_interpretation(ruling, number),
            differs=ruling.differs,
            can_pass=judged.band.can_pass,
            causal=self.causal,
            verdict=None if judged.is_descriptive and ruling.verdict is not Verdict.NOT_ESTIMABLE else ruling.verdict,
            objection=ruling.objection,
            adjusted=(float(ruling.intervals.adjusted_low[0]), float(ruling.intervals.adjusted_high[0])),
            comparisons=ruling.levels.comparisons,
            factor=self.evidence.factor,
            estimate_unit=number.unit,
            worse_off=self.worse_off(ruling) if is_defined(ruling.figure.estimate) else None,
        )


def finding(
    figure: Estimate,
    *,
    subject: Subject,
    statement: str,
    precision: str,
    robustness: Robustness,
    power: Power,
    interpretation: str,
    verdict: Verdict | None,
    objection: Objection | None = None,
    differs: bool | None = None,
    can_pass: bool = True,
    causal: bool | None = None,
    adjusted: tuple[float, float] | None = None,
    comparisons: int = 1,
    factor: float = 1,
    estimate_unit: str | None = None,
    worse_off: str | None = None,
) -> Finding:
    """The last step, which a description or a search shares though it has no tolerance to be judged against."""
    adjusted_low, adjusted_high = adjusted or (figure.low, figure.high)
    return Finding(
        **{name: value for name, value in vars(figure).items() if name not in ("id", "scale")},
        subject=str(subject),
        statement=statement,
        precision=precision,
        robustness=robustness,
        power=power,
        interpretation=interpretation,
        verdict=verdict,
        objection=objection,
        differs=differs,
        can_pass=can_pass,
        causal=causal,
        adjusted_low=adjusted_low,
        adjusted_high=adjusted_high,
        comparisons=comparisons,
        factor=factor,
        estimate_unit=estimate_unit,
        worse_off=worse_off,
    )


def precision(figure: Estimate, intervals: Intervals, levels: Levels, number: Format) -> str:
    """`intervals` holds this figure's alone."""
    if np.isnan(intervals.low[0]):
        return catalog.NO_PRECISION
    plain = number.range(intervals.low[0], intervals.high[0])
    sentence = catalog.precision(figure, number, plain, levels.confidence)
    if not levels.is_adjusted:
        return sentence
    adjusted = number.range(intervals.adjusted_low[0], intervals.adjusted_high[0])
    return f"{sentence} {catalog.adjusted(adjusted, levels.comparisons, levels.questions, levels.shares)}"


def robustness(found: Checked | None, number: Format, verdict: Verdict | None = None, edge: str = "zero") -> Robustness:
    """`edge` is what an estimate crosses under a check that reverses it."""
    if found is None:
        return Robustness(None, catalog.NOT_LABELED)
    checks: Sequence[Check] = [
        *(Check(rerun.variation.name, rerun.status, _detail(rerun, verdict, number)) for rerun in found.reruns),
        *found.design_checks,
        *([catalog.UNTESTED] if found.is_untested else []),
        *([catalog.few_degrees_of_freedom(found.df)] if found.has_too_few_df else []),
    ]
    return Robustness(found.label, catalog.robustness(found.label, checks, edge), checks)


def _with_range(labeled: Robustness, ruling: Ruling, number: Format) -> Robustness:
    reruns = ruling.robustness.reruns if ruling.robustness else ruling.reruns
    found = [float(variant.estimate[0]) for rerun in reruns for variant in rerun.variation.variants]
    if not (estimates := list(filter(is_defined, found))) or not is_defined(ruling.figure.estimate):
        return labeled
    all_ran = len(estimates) == len(found) and all(rerun.variation.variants for rerun in reruns)
    said = labeled.summary if labeled.label else ""
    return replace(
        labeled, summary=catalog.range_of_checks([ruling.figure.estimate, *estimates], all_ran, number, said)
    )


def _quoted(intervals: Intervals, number: Format) -> str:
    estimate, low, high = (float(values[0]) for values in intervals.plain)
    return catalog.with_interval(estimate, low, high, number)


def _detail(rerun: Rerun, verdict: Verdict | None, number: Format) -> str:
    variants, note = rerun.variation.variants, rerun.variation.note
    if rerun.status == "could not run":
        return catalog.UNDEFINED_UNDER_CHECK if variants else note
    if len(variants) > 1:
        detail = catalog.spread([float(variant.estimate[0]) for variant in variants], rerun.held, number)
    else:
        estimate, low, high, adjusted_low, adjusted_high = (float(values[0]) for values in vars(variants[0]).values())
        is_adjusted = verdict is Verdict.FAIL and adjusted_low != low
        limits = (adjusted_low, adjusted_high) if is_adjusted else (low, high)
        detail = catalog.rerun(estimate, limits, is_adjusted, number)
    return f"{detail}; {note}" if note else detail
