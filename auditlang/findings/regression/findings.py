"""A regression's gaps as figures and findings."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from auditlang.aggregates.pairs import Pairs
from auditlang.estimators.estimates import Estimates
from auditlang.estimators.evidence import Variation, rows_left_out
from auditlang.estimators.regression import measures
from auditlang.estimators.regression.estimation import Estimation
from auditlang.estimators.regression.linear import scaled
from auditlang.estimators.regression.robustness import RegressionChecks, Sensitivity, sensitivity, subsets
from auditlang.findings import judging
from auditlang.findings.judge import worth_reporting
from auditlang.findings.regression.sentences import Sentences
from auditlang.results.figures import DECIDED, Estimate, Figure, Finding, Judgment, Verdict, overall
from auditlang.results.keys import Key, Measure, Scale
from auditlang.stats.arrays import Codes, Floats, ratio
from auditlang.stats.intervals import Intervals
from auditlang.text.wording import Format


@dataclass(frozen=True)
class Reported:
    """The pairs that get a finding: each group against the reference, and any other pair that decides the question."""

    estimation: Estimation
    seed: int

    @cached_property
    def _all_nearness(self) -> Floats:
        return self.estimation.band.nearness_to_failing(self.estimation.intervals)

    @cached_property
    def chosen(self) -> Codes:
        return np.array(
            worth_reporting(self.estimation.pairs, self.estimation.verdicts, self._all_nearness), dtype=np.intp
        )

    @cached_property
    def pairs(self) -> Pairs:
        return self.estimation.pairs.at(self.chosen)

    @cached_property
    def total(self) -> Estimates:
        return self.estimation.as_declared(self.estimation.total).at(self.chosen)

    @cached_property
    def intervals(self) -> Intervals:
        return self.estimation.intervals.at(self.chosen)

    @cached_property
    def verdicts(self) -> list[Verdict]:
        return [self.estimation.verdicts[index] for index in self.chosen]

    @property
    def nearness(self) -> Floats:
        return self._all_nearness[self.chosen]

    @property
    def scale(self) -> Scale:
        return "points" if self.estimation.model.outcome.is_binary else "number"

    @cached_property
    def checks(self) -> RegressionChecks | None:
        design = self.estimation.design
        if design is None or np.isnan(self.total.estimate).all():
            return None
        wanted = [verdict in DECIDED for verdict in self.verdicts]
        return RegressionChecks(
            design,
            design.contrasts(self.pairs) * (self.estimation.width / self.estimation.factor),
            self.total,
            wanted,
            self.estimation.levels,
            self.seed,
        )

    @cached_property
    def sensitivity(self) -> Sensitivity | None:
        return sensitivity(self.checks.design, self.checks.contrasts) if self.checks else None

    @cached_property
    def focus(self) -> int | None:
        """The clearest gap against the reference, which the report takes apart."""
        clarity = np.abs(ratio(self.total.estimate, self.total.se))[self.pairs.against_reference]
        return None if np.isnan(clarity).all() else int(np.nanargmax(clarity))

    def specification_keys(self, index: int) -> list[Key]:
        controls = self.estimation.model.controls
        names = (", ".join(control.name for control in held) or "nothing" for held in subsets(controls))
        return [self.gap_key(measures.HOLDING, index, name) for name in names]

    def key(self, measure: Measure, index: int) -> Key:
        model, groups = self.estimation.model, self.estimation.groups
        return self.pairs.key_of(model.prefix, measure, index, groups) if groups else model.key(measure)

    def gap_key(self, measure: Measure, index: int, detail: str | None = None) -> Key:
        return replace(self.key(replace(measure, scale=self.scale), index), detail=detail)

    def subject(self, pairs: Pairs, index: int) -> str:
        model, groups = self.estimation.model, self.estimation.groups
        return f"Gap in {model.outcome.label}" + (
            f": {pairs.subject(index, groups)}"
            if groups
            else f", by {model.attribute.label}" + ", linear estimator" * model.is_inferred
        )

    def number(self, index: int) -> Format:
        estimation = self.estimation
        return Format.suited_to(
            self.scale,
            self.total.estimate[index],
            np.fmax(self.total.se[index], (self.intervals.high[index] - self.intervals.low[index]) / 8),
            estimation.model.outcome.unit,
            estimation.factor,
        )

    @cached_property
    def findings(self) -> list[Finding]:
        return [self._finding(index) for index in range(len(self.pairs))]

    def figures(self) -> Iterator[Figure | Judgment]:
        estimation = self.estimation
        yield from self.findings
        yield from self._specification_figures()
        if units := estimation.profile.units:
            yield Figure(estimation.model.key(measures.UNITS), estimate=units.count)
            yield Figure(estimation.model.key(measures.IDENTIFYING_UNITS), estimate=units.identifying)
        yield Judgment(
            estimation.model.key(measures.VERDICT),
            verdict=overall(estimation.verdicts),
        )
        for index in self.pairs.against_reference.tolist():
            value = self.sensitivity.value[index] if self.sensitivity and self.total.reasons[index] is None else np.nan
            reason = self.total.reasons[index] or "the areas’ own means do not show this gap"
            yield Figure.of(self.key(measures.ROBUSTNESS_VALUE, index), value, reason)
            if estimation.weighted_part:
                weighted = scaled(self.total, estimation.weighted_part)
                low, high = estimation.weighted_intervals.low[index], estimation.weighted_intervals.high[index]
                figure = self._estimate(self.gap_key(measures.WEIGHTED_TOTAL, index), weighted, index)
                yield replace(figure, low=float(low), high=float(high), p=self.findings[index].p)
            if estimation.log_odds:
                yield self._estimate(self.key(measures.LOG_ODDS, index), estimation.log_odds, index)
            if estimation.mediation:
                yield self._estimate(self.gap_key(measures.DIRECT, index), estimation.mediation.direct, index)
                for mediator, gaps in estimation.mediation.through.items():
                    yield self._estimate(self.gap_key(measures.THROUGH, index, mediator.name), gaps, index)

    def _specification_figures(self) -> Iterator[Estimate]:
        if self.checks is None or self.focus is None or not self.estimation.model.controls:
            return
        for key, gaps in zip(self.specification_keys(self.focus), self.checks.specifications, strict=True):
            yield self._estimate(key, gaps, self.focus)

    def _estimate(self, key: Key, gaps: Estimates, index: int) -> Estimate:
        return self.estimation.as_declared(gaps).figure(key, index, self.estimation.levels)

    @cached_property
    def _variations(self) -> list[Variation]:
        estimation = self.estimation
        if self.checks is None or not any(self.checks.wanted):
            return []
        variations = list(self.checks.variations(is_winsorized=estimation.profile.winsorized is not None))
        if other := estimation.second_opinion:
            variations.append(
                Variation(other.method.partition(",")[0], [estimation.intervals_of(other.at(self.chosen))])
            )
        if estimation.model.is_inferred:
            variations.append(Variation("the weighted estimator", [estimation.weighted_intervals]))
        return variations + rows_left_out(estimation.cases.share_lost)

    def total_figure(self, key: Key, index: int) -> Estimate:
        figure = self._estimate(key, self.total, index)
        low, high = float(self.intervals.low[index]), float(self.intervals.high[index])
        is_widened = high - low > 1.02 * ((figure.high or 0) - (figure.low or 0))
        is_averaged = self.estimation.model.interactions and not self.estimation.model.errors and figure.se is not None
        method = figure.method + (", plus the noise of averaging over a sample" if is_averaged else "")
        method += ", widened because few observations carry the gap" if is_widened else ""
        return replace(figure, low=low, high=high, method=method, p=None if is_widened else figure.p)

    def _finding(self, index: int) -> Finding:
        estimation, intervals, verdict, number = (
            self.estimation,
            self.intervals,
            self.verdicts[index],
            self.number(index),
        )
        figure = self.total_figure(self.gap_key(measures.TOTAL, index), index)
        df, sentences = float(self.total.df[index]), Sentences(estimation, int(self.chosen[index]), number)
        return judging.finding(
            figure,
            intervals.at([index]),
            estimation.levels,
            number,
            verdict=verdict,
            subject=self.subject(self.pairs, index),
            statement=sentences.statement(),
            robustness=judging.robustness(
                index, verdict, intervals.estimate[index], estimation.band, self._variations, number, df
            ),
            power=sentences.power(figure),
            interpretation=sentences.interpretation(),
            factor=estimation.factor,
        )
