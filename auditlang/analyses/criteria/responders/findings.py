"""A responders' rate compared between groups, and held against a tolerance."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from auditlang.analyses.criteria.responders.rates import Responders
from auditlang.estimators.evidence import Variation, rows_left_out
from auditlang.estimators.rates import measures
from auditlang.estimators.rates.comparisons import PairComparison
from auditlang.findings import judging
from auditlang.findings.judge import Judged, Ruling, band_of
from auditlang.findings.rates.criteria import Criterion
from auditlang.findings.rates.sentences import PairNarrator, interpret
from auditlang.results.figures import Estimate, Finding, Objection, Power, Verdict
from auditlang.results.keys import Measure
from auditlang.results.tolerances import Tolerance
from auditlang.stats.arrays import Flags, Floats, ratio
from auditlang.stats.distributions import critical_value
from auditlang.stats.intervals import MULTIPLES, Band, Intervals
from auditlang.stats.proportions import Interval
from auditlang.text import catalog, wording
from auditlang.text.wording import Format, is_defined, percent

DETERRED_SHARES = (0.01, 0.02)
UNDEFINED = "a group has too few rows in an arm, among the selected or among the rest"
_WORDS = {
    measures.BASE: ("", "would respond"),
    measures.FALSE_POSITIVE: (" who would not respond", "are selected by “{decision}”"),
    measures.FALSE_NEGATIVE: (" who would respond", "are missed by “{decision}”"),
    measures.POSITIVE_PREDICTIVE: (" whom “{decision}” selects", "would respond"),
    measures.NEGATIVE_PREDICTIVE: (" whom “{decision}” does not select", "would not respond"),
}


def estimated(measure: Measure, suffix: str = "") -> Measure:
    """Nobody is seen to respond, so a public version cannot recompute it, and has it only as a rounded finding."""
    return Measure(measure.name + suffix, measure.scale, None if suffix else measure.discloses)


def why_no_estimate(responders: Responders, is_bounded: bool) -> str:
    if not is_bounded:
        return UNDEFINED
    if responders.is_refuted:
        return "the treatment deters some, so the data give only bounds"
    return "the share who respond cannot be told from zero, so the data give only a range"


@dataclass(frozen=True)
class ResponderComparison(PairComparison):
    responders: Responders

    def _contrast(self, first: Floats, second: Floats) -> Floats:
        return ratio(first, second) if self.metric.on_ratio else first - second

    def _extremes(self, limits: Interval) -> Interval:
        (low, high), first, second = limits, self.pairs.first, self.pairs.second
        return self._contrast(low[first], high[second]), self._contrast(high[first], low[second])

    def _intervals(self, estimate: Floats, limits: Callable[[float], Interval]) -> Intervals:
        """Each group's range is at half the error rate. Where there is no estimate, one within it stands in."""
        found = Intervals.from_method(estimate, lambda tail: self._extremes(limits(tail / 2)), self.levels)
        parity = float(self.metric.on_ratio)
        return replace(
            found, estimate=np.where(np.isfinite(estimate), estimate, np.clip(parity, found.low, found.high))
        )

    @cached_property
    def estimate(self) -> Floats:
        rates = self.responders.estimate(self.metric.rate)
        return self._contrast(rates[self.pairs.first], rates[self.pairs.second])

    @cached_property
    def intervals(self) -> Intervals:
        return self._intervals(self.estimate, lambda tail: self.responders.interval(self.metric.rate, tail))

    @property
    def withheld(self) -> Flags:
        return np.full(len(self.pairs), bool(self.why_withheld))

    @property
    def why_withheld(self) -> str | None:
        if self.responders.trial.doubt:
            return f"No verdict is given: who would respond cannot be learned, because {self.responders.trial.doubt}."
        return judging.TOO_FEW_CLUSTERS if self.responders.drawn.has_too_few_clusters else None

    @cached_property
    def figures(self) -> list[Estimate]:
        quotient, found = self.responders.quotients[self.metric.rate], self.intervals
        errors = ratio(quotient.se, quotient.estimate) if self.metric.on_ratio else quotient.se
        se = np.where(np.isfinite(self.estimate), np.hypot(errors[self.pairs.first], errors[self.pairs.second]), np.nan)
        return [
            Estimate(
                self.key(index, estimated(self.metric.measure)),
                estimate=float(self.estimate[index]),
                se=float(se[index]) or None,
                low=float(found.low[index]),
                high=float(found.high[index]),
                method="bounds" if self.responders.is_refuted else "Fieller",
                reason=None
                if is_defined(self.estimate[index])
                else why_no_estimate(self.responders, is_defined(found.low[index])),
            )
            for index in range(len(self.pairs))
        ]

    def figure(self, index: int) -> Estimate:
        return self.figures[index]

    def interval(self, tail: float) -> Interval:
        return self._extremes(self.responders.interval(self.metric.rate, tail / 2))

    @property
    def objections(self) -> dict[Objection, Flags]:
        return {Objection.UNSOUND_TRIAL if self.responders.trial.doubt else Objection.TOO_FEW_CLUSTERS: self.withheld}

    def judged(self, criterion: Criterion, tolerance: Tolerance) -> "ResponderNarrator":
        return ResponderNarrator(Judged(self, tolerance), criterion)

    def _finding(self, index: int, verdict: Verdict, criterion: Criterion, tolerance: Tolerance) -> Finding:
        figure, found, band = self.figures[index], self.intervals, band_of(tolerance)
        number = Format.suited_to(figure.scale, figure.estimate, figure.se)
        df = float(self.responders.df[[self.pairs.first[index], self.pairs.second[index]]].min())
        meaning = self.why_withheld or interpret(verdict, criterion, tolerance, found.at([index]), self.levels)
        if not (self.why_withheld or self.responders.is_refuted or verdict is Verdict.NOT_ESTIMABLE):
            meaning += " It assumes that the treatment deters nobody."
        return judging.finding(
            figure,
            found.at([index]),
            self.levels,
            number,
            verdict=verdict,
            subject=f"{wording.capitalized(self.metric.title)}: {self.pairs.subject(index, self.tally.groups)}",
            statement=self._statement(index, number),
            robustness=judging.robustness(
                index, verdict, found.estimate[index], band, self._variations, number, df, self.responders.trial.checks
            ),
            power=self._power(index, verdict, band, number),
            interpretation=meaning,
        )

    @cached_property
    def _variations(self) -> list[Variation]:
        def variants(deterred: float) -> Iterator[Intervals]:
            for end in self._extremes(self.responders.bounds(self.metric.rate, None, deterred)):
                yield self._intervals(end, lambda tail: self.responders.bounds(self.metric.rate, tail, deterred))

        shares = () if self.responders.is_refuted else DETERRED_SHARES
        return [
            Variation(f"up to {percent(share)} deterred", list(variants(share)), "the two ends of the bounds")
            for share in shares
        ] + rows_left_out(self.responders.trial.share_lost)

    def _statement(self, index: int, number: Format) -> str:
        tally, figure, rate = self.tally, self.figures[index], self.metric.rate
        if not is_defined(figure.low):
            return f"The {self.metric.title} is undefined: {UNDEFINED}."
        estimates, (low, high) = self.responders.estimate(rate), self.responders.interval(rate, self.levels.tail)
        pair, shares = [self.pairs.first[index], self.pairs.second[index]], []
        is_clear = np.isfinite(estimates[pair]).all()
        for group in pair:
            share = Format.suited_to("share", None, (high[group] - low[group]) / 4)
            size = share.bare(estimates[group]) if is_clear else f"anywhere from {share.range(low[group], high[group])}"
            shares.append(f"{size} in {tally.groups.phrase(group)}")
        among, event = map(tally.say, _WORDS[rate])
        result = f": a {self.metric.noun} of {number.full(figure.estimate)}" if is_defined(figure.estimate) else ""
        return (
            f"Of {tally.population.unit.many}{among}, {'an estimated ' * bool(is_clear)}{' and '.join(shares)} "
            f"{event}{result}."
        )

    def _power(self, index: int, verdict: Verdict, band: Band, number: Format) -> Power:
        """From the sets that larger tests with the same rates would give, widened by the bad luck that power allows."""
        pair, levels = self.pairs.at(np.array([index])), self.levels
        quotient, both = self.responders.quotients[self.metric.rate], np.concatenate([pair.first, pair.second])
        if verdict is Verdict.NOT_ESTIMABLE or self.why_withheld or self.responders.is_refuted:
            return Power(
                "Power cannot be stated where there is no figure, no sound test, or only bounds that more data would "
                "not close."
            )
        rates, errors = quotient.estimate[both], quotient.se[both]
        if not np.isfinite([*rates, *errors]).all():
            return Power(
                "The test shows no response in one of the groups, so it could find no difference, and the size that "
                "would cannot be worked out."
            )
        luck_share = float(np.nan_to_num(ratio(np.hypot(*errors), errors.sum())))

        def reach(tail: float, power_quantile: float) -> Interval:
            critical = (
                critical_value(tail / 2, self.responders.df[both][:, None] * MULTIPLES) + power_quantile * luck_share
            )
            low, high = quotient.at(both).enlarged(MULTIPLES).fieller(critical)
            return self._contrast(low[0], high[1]), self._contrast(high[0], low[1])

        estimate, failing = (
            float(self._contrast(rates[:1], rates[1:])[0]),
            reach(levels.adjusted_tail, levels.power_quantile),
        )
        inner, edge = (failing[0][0], band.high) if estimate > band.parity else (failing[1][0], band.low)
        detectable = float(ratio(edge * estimate, inner) if self.metric.on_ratio else edge + estimate - inner)
        noun, often = self.metric.noun, f"{percent(levels.power)} of the time"
        if not (is_defined(detectable) and (detectable > 0 if self.metric.on_ratio else abs(detectable) < 1)):
            detectable, summary = np.nan, f"In a test of this size, no {noun} would be found to fail {often}."
        else:
            summary = (
                f"In a test of this size, a true {noun} would have to be near {number.rough(detectable)} to be found "
                f"to fail {often}."
            )
        if verdict is not Verdict.INCONCLUSIVE:
            return Power(summary, detectable)
        settled = band.excludes(*failing) | band.contains(*reach(levels.tail, levels.power_quantile))
        multiple = float(MULTIPLES[settled.argmax()]) if settled.any() else np.nan
        size = (
            f"a test of about {wording.brief(multiple * self.responders.drawn.people, 2)} "
            f"{self.tally.population.unit.many} ({catalog.more_data(multiple, False)})"
        )
        needed = size if is_defined(multiple) else catalog.more_data(multiple, False)
        return Power(
            f"{summary} If the estimates are right, settling the question would take {needed}.", detectable, multiple
        )


@dataclass(frozen=True)
class ResponderNarrator(PairNarrator[ResponderComparison]):
    criterion: Criterion

    def statement(self, ruling: Ruling, number: Format) -> str:
        return self.evidence._statement(ruling.index, number)

    @cached_property
    def findings(self) -> dict[int, Finding]:
        verdicts, tolerance = self.judged.verdicts, self.judged.tolerance
        return {at: self.evidence._finding(at, verdicts[at], self.criterion, tolerance) for at in self.reported}
