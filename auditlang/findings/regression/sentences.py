"""One gap of a regression in words: what it is, what could have been found, and what it means."""

from dataclasses import dataclass
from typing import cast

from auditlang.estimators.estimates import power_of
from auditlang.estimators.regression.estimation import Estimation
from auditlang.findings import judging
from auditlang.findings.probabilities import ESTIMATORS_DISAGREE, by_both_estimators
from auditlang.results.figures import Estimate, Objection, Power, Verdict
from auditlang.results.keys import Scale
from auditlang.results.tolerances import Tolerance
from auditlang.text import catalog
from auditlang.text.wording import Format, capitalized, is_defined


@dataclass(frozen=True)
class Sentences:
    estimation: Estimation
    index: int  # among all the estimation's pairs
    number: Format

    @property
    def _pair(self) -> tuple[int, int]:
        return int(self.estimation.pairs.first[self.index]), int(self.estimation.pairs.second[self.index])

    def _sides(self) -> tuple[str, str]:
        """Where the outcome is measured, and what it is compared with."""
        estimation, attribute = self.estimation, self.estimation.model.attribute
        if estimation.groups:
            first, second = map(estimation.groups.phrase, self._pair)
            return first, second
        if estimation.model.is_inferred:
            return f"inferred members (“{attribute.label}”)", "others"
        who = "neighborhoods" if attribute.areas else estimation.model.population.unit.many
        return f"{who} with higher {attribute.label}", f"those with lower {attribute.label}"

    def statement(self) -> str:
        estimation, model = self.estimation, self.estimation.model
        estimate = float(estimation.total.estimate[self.index])
        first, second = self._sides()
        if not is_defined(estimate):
            return (
                f"The gap in “{model.outcome.label}” between {first} and {second} is undefined: "
                f"{estimation.total.reasons[self.index]}."
            )
        words = ("more common", "less common") if model.outcome.is_binary else ("higher", "lower")
        size = f"{self.number.full(abs(estimate))} {words[estimate < 0]}"
        where = f"in {first} than in {second}"
        if estimation.weighted_part:
            weighted = self.number.full(abs(estimate) * estimation.weighted_part)
            where = f"for {first} than for {second} by the linear estimator, and {weighted} by the weighted one"
        elif estimation.attribute_range:
            width = estimation.attribute_range[1] - estimation.attribute_range[0]
            marks = Format.suited_to("number", None, width, model.attribute.unit)
            low, high = map(marks.full, estimation.attribute_range)
            who = "in neighborhoods where" if model.attribute.areas else f"for {model.population.unit.many} whose"
            where = f"{who} {model.attribute.label} is {high} than where it is {low}"
        held = f", {model.held_equal}" if model.held_equal else ""
        if curve := estimation.along_curve:
            change = float(curve.estimate[0])
            fitted = f"{self.number.full(abs(change))} {words[change < 0]}" if is_defined(change) else "undefined"
            return (
                f"At its average slope, the outcome “{model.outcome.label}” would be {size} {where}{held}. Along the "
                f"fitted curve, it is {fitted}."
            )
        return f"On average, the outcome “{model.outcome.label}” is {size} {where}{held}."

    def power(self, figure: Estimate) -> Power:
        estimation = self.estimation
        if estimation.too_few_clusters:
            return Power("No gap can be established without more clusters.")
        unsettled = estimation.verdicts[self.index] is Verdict.INCONCLUSIVE and not estimation.overruled[self.index]
        unsettled &= not (estimation.estimators_disagree or estimation.curve_disagrees)
        is_clustered = str(estimation.kind).startswith("cr")
        rates = estimation.rates_behind(*self._pair)
        power = power_of(figure, estimation.band, estimation.levels, self.number, "gap", unsettled, is_clustered, rates)
        return by_both_estimators(
            power, estimation.band, estimation.weighted_part or 1, estimation.levels, self.number, "gap"
        )

    def interpretation(self) -> str:
        estimation, verdict, band = self.estimation, self.estimation.verdicts[self.index], self.estimation.band
        meaning = catalog.meaning(
            verdict, Tolerance(cast(Scale, self.number.scale), band.high * self.number.factor, self.number.unit)
        )
        if verdict is Verdict.NOT_ESTIMABLE:
            return meaning
        if estimation.too_few_units:
            return (
                f"No verdict is given: {estimation.model.attribute.label} varies for fewer than five of the units "
                "compared."
            )
        if estimation.too_few_clusters:
            return judging.TOO_FEW_CLUSTERS
        if not is_defined(estimation.intervals.low[self.index]):
            return catalog.OBJECTIONS[Objection.NO_NOISE]
        if estimation.overruled[self.index]:
            averaging = ", for the rows that it is averaged over" if estimation.model.interactions else ""
            return (
                "No verdict is given: the declared standard errors would support one, but an interval that allows for "
                f"the clusters{averaging}, and for how few observations carry the gap, would not."
            )
        if estimation.estimators_disagree:
            return f"{self.statement()} {ESTIMATORS_DISAGREE}"
        if estimation.curve_disagrees:
            return (
                "No verdict is given: the average slope would support one, but the change along the fitted curve would "
                f"not. Compare bands of {estimation.model.attribute.label} instead."
            )
        if verdict is not Verdict.FAIL:
            return meaning
        places = " It concerns neighborhoods, not the people in them." if estimation.model.attribute.areas else ""
        return f"{meaning}{self._who_fares_worse()} This shows a disparity, not its cause.{places}"

    def _who_fares_worse(self) -> str:
        better = self.estimation.model.outcome.better
        if better is None:
            return ""
        first, second = self._sides()
        worse = second if (self.estimation.total.estimate[self.index] > 0) == (better == "higher") else first
        return f" {capitalized(better)} is declared better, so the gap is to the disadvantage of {worse}."
