"""A regression's gaps in words: what each is, and what it means."""

from collections.abc import Iterable
from dataclasses import replace
from typing import Self

from auditlang.estimators.regression.evidence import RegressionEvidence
from auditlang.findings.judge import Judged, Ruling, worth_reporting
from auditlang.findings.narration import Narrator
from auditlang.results.blocks import PlaneChart, Series
from auditlang.results.figures import Objection
from auditlang.text import catalog
from auditlang.text.catalog import Subject
from auditlang.text.wording import Format, capitalized, is_defined


class RegressionNarrator(Narrator[RegressionEvidence]):
    @classmethod
    def of(cls, evidence: RegressionEvidence, is_descriptive: bool = False) -> Self:
        judged = Judged(evidence, evidence.tolerance, is_descriptive)
        reported = worth_reporting(evidence.pairs, judged.verdicts, judged.nearness)
        return cls(replace(judged, evidence=replace(evidence, reported=reported)))

    @property
    def reported(self) -> Iterable[int]:
        return self.evidence.reported

    def subject(self, index: int) -> Subject:
        model, groups = self.evidence.model, self.evidence.groups
        if groups:
            return Subject(f"Gap in {model.outcome.label}", self.evidence.pairs.subject(index, groups))
        estimator = ", linear estimator" if model.is_inferred else ""
        return Subject(f"Gap in {model.outcome.label}, by {model.attribute.label}{estimator}")

    def _sides(self, index: int) -> tuple[str, str]:
        """Where the outcome is measured, and what it is compared with."""
        model, groups, pairs = self.evidence.model, self.evidence.groups, self.evidence.pairs
        if groups:
            return groups.phrase(pairs.first[index]), groups.phrase(pairs.second[index])
        if model.is_inferred:
            return f"inferred members (“{model.attribute.label}”)", "others"
        who = "neighborhoods" if model.attribute.areas else model.population.unit.many
        return f"{who} with higher {model.attribute.label}", f"those with lower {model.attribute.label}"

    def statement(self, ruling: Ruling, number: Format) -> str:
        evidence, model, gap = self.evidence, self.evidence.model, ruling.figure.estimate
        outcome, (first, second) = f"“{model.outcome.label}”", self._sides(ruling.index)
        if not is_defined(gap):
            return f"The gap in {outcome} between {first} and {second} is undefined: {ruling.figure.reason}."

        def size(value: float) -> str:
            more, less = ("more common", "less common") if model.outcome.is_binary else ("higher", "lower")
            return f"{number.full(abs(value))} {less if value < 0 else more}" if is_defined(value) else "undefined"

        where = f"in {first} than in {second}"
        if evidence.second_estimator:
            weighted = number.full(abs(evidence.second_estimator.intervals.estimate[0]))
            where = f"for {first} than for {second} by the linear estimator, and {weighted} by the weighted one"
        elif ends := evidence.attribute_range:
            low, high = map(Format.suited_to("number", None, ends[1] - ends[0], model.attribute.unit).full, ends)
            who = "in neighborhoods where" if model.attribute.areas else f"for {model.population.unit.many} whose"
            where = f"{who} {model.attribute.label} is {high} than where it is {low}"
        held = f", {model.held_equal}" if model.held_equal else ""
        if curve := evidence.along_curve:
            return (
                f"At its average slope, the outcome {outcome} would be {size(gap)} {where}{held}. Along the fitted "
                f"curve, it is {size(curve.estimate[0])}."
            )
        statement = f"On average, the outcome {outcome} is {size(gap)} {where}{held}."
        raw = evidence.raw_gap(ruling.index) if held else None
        return f"{statement} {catalog.with_nothing_equal('it', size(raw))}" if is_defined(raw) else statement

    def interpretation(self, ruling: Ruling, number: Format) -> str:
        meaning = super().interpretation(ruling, number)
        is_disputed = ruling.objection is Objection.ESTIMATORS_DISAGREE
        return f"{self.statement(ruling, number)} {meaning}" if is_disputed else meaning

    def objection(self, objection: Objection) -> str:
        model = self.evidence.model
        match objection:
            case Objection.TOO_FEW_UNITS:
                return f"No verdict is given: {model.attribute.label} varies for fewer than five of the units compared."
            case Objection.DECLARED_ERRORS_TOO_SMALL if model.interactions:
                return catalog.DECLARED_ERRORS_TOO_SMALL.format(also=", for the rows that it is averaged over")
            case Objection.SHAPE_OF_CONTROLS:
                return f"{super().objection(objection)} Declaring that shape, with curve or cross, may settle it."
            case Objection.CURVE_DISAGREES:
                return f"{super().objection(objection)} Compare bands of {model.attribute.label} instead."
        return super().objection(objection)

    def consequence(self, ruling: Ruling) -> str:
        better, (first, second) = self.evidence.model.outcome.better, self._sides(ruling.index)
        worse = second if (self.evidence.estimate[ruling.index] > 0) == (better == "higher") else first
        harm = better and f"{capitalized(better)} is declared better, so the gap is to the disadvantage of {worse}. "
        places = " It concerns neighborhoods, not the people in them." if self.evidence.model.attribute.areas else ""
        return f"{harm or ''}{catalog.NOT_A_CAUSE}{places}"


def with_unit(title: str, unit: str | None) -> str:
    return f"{title} ({unit})" if unit else title


def scatter_chart(evidence: RegressionEvidence, series: list[Series], are_areas: bool) -> PlaneChart:
    model, outcome, attribute = evidence.model, evidence.model.outcome, evidence.model.attribute
    each = "a neighborhood" if are_areas else f"the mean of {model.population.unit.many} with similar {attribute.label}"
    note = f"Each point is {each}{', adjusted for the controls' if model.held_equal else ''}."
    if model.interactions and not model.is_logistic:
        note += " The line has the average slope, and points lie off it by their residuals."
    elif not model.is_logistic:
        note += " The line is the least squares fit."
    unit = "%" if outcome.is_binary else outcome.unit
    up = with_unit(capitalized(outcome.label), unit if unit and unit.split()[-1] != outcome.label else None)
    across = with_unit(capitalized(attribute.label), attribute.unit)
    return PlaneChart(f"{capitalized(outcome.label)} against {attribute.label}", across, up, series, note)
