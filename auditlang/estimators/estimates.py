"""Estimates whose intervals come from a standard error and a t distribution."""

from collections.abc import Sequence, Sized
from dataclasses import dataclass, replace

import numpy as np

from auditlang.findings import judging
from auditlang.results.figures import Estimate, Power
from auditlang.results.keys import Key
from auditlang.stats.arrays import Codes, Flags, Floats, ratio, standard_error
from auditlang.stats.distributions import critical_value, two_sided_p, usual_shortfall
from auditlang.stats.influence import Influence, Sample
from auditlang.stats.intervals import MULTIPLES, Band, Intervals
from auditlang.stats.multiplicity import Levels
from auditlang.stats.power import TwoRates
from auditlang.text.wording import Format, is_defined, percent

_ROUNDS = 5  # in which a detectable gap and its own noise settle


@dataclass(frozen=True)
class Estimates:
    estimate: Floats
    se: Floats
    df: Floats
    reasons: Sequence[str | None]  # why an estimate is undefined
    method: str
    cautious_se: Floats | None = None  # for the intervals, where rows are too few for `se` to be believed
    averaging_variance: Floats | None = None  # for the intervals, of a mean over rows that each have their own gap

    @classmethod
    def undefined(cls, each: Sized, reason: str) -> "Estimates":
        blank = np.full(len(each), np.nan)
        return cls(blank, blank, blank, [reason] * len(each), "none")

    @classmethod
    def of(cls, sample: Sample, found: Sequence[Influence], parts: Codes, method: str, reason: str) -> "Estimates":
        """`parts` divides the cells for the degrees of freedom. `reason` is given for any that is undefined."""
        estimate = np.array([influence.estimate for influence in found])
        usual, cautious = (np.array([sample.variance(each, careful) for each in found]) for careful in (False, True))
        df = np.array([sample.df(influence, parts) for influence in found])
        estimates = cls(estimate, standard_error(usual), df, [None] * len(found), method, np.sqrt(cautious))
        return estimates.without(np.isnan(estimate), reason)

    @classmethod
    def joined(cls, parts: Sequence["Estimates"], method: str) -> "Estimates":
        """Of one estimate each, with their usual standard errors alone."""
        estimate, se, df = np.reshape([(part.estimate, part.se, part.df) for part in parts], (-1, 3)).T
        return cls(estimate, se, df, [part.reasons[0] for part in parts], method)

    @property
    def spread(self) -> Floats:
        se = self.se if self.cautious_se is None else self.cautious_se
        return se if self.averaging_variance is None else np.hypot(se, np.sqrt(self.averaging_variance))

    @property
    def conditional(self) -> "Estimates":
        """With the rows that were averaged over taken as given."""
        return replace(self, averaging_variance=None)

    def without(self, faulty: Flags, reason: str) -> "Estimates":
        reasons = [old or (reason if is_faulty else None) for old, is_faulty in zip(self.reasons, faulty, strict=True)]
        estimate, se, df = (np.where(faulty, np.nan, values) for values in (self.estimate, self.se, self.df))
        return replace(self, estimate=estimate, se=se, df=df, reasons=reasons)

    def at(self, chosen: Codes) -> "Estimates":
        reasons = [self.reasons[index] for index in chosen]
        optional = (
            None if values is None else values[chosen] for values in (self.cautious_se, self.averaging_variance)
        )
        return Estimates(self.estimate[chosen], self.se[chosen], self.df[chosen], reasons, self.method, *optional)

    def interval(self, tail: float) -> tuple[Floats, Floats]:
        half = critical_value(tail, self.df) * self.spread
        return self.estimate - half, self.estimate + half

    def intervals(self, levels: Levels) -> Intervals:
        return Intervals.from_method(self.estimate, self.interval, levels)

    def figure(self, key: Key, index: int, levels: Levels, tests_zero: bool = True) -> Estimate:
        single = self.at(np.array([index]))
        low, high = single.interval(levels.tail)
        if key.measure.scale == "share":
            low, high = np.clip([low, high], 0, 1)
        return Estimate(
            key,
            estimate=float(single.estimate[0]),
            se=float(single.se[0]),
            low=float(low[0]),
            high=float(high[0]),
            p=float(two_sided_p(ratio(single.estimate, single.spread), single.df)[0]) if tests_zero else None,
            df=float(single.df[0]),
            method=self.method,
            reason=single.reasons[0],
        )


def power_of(
    figure: Estimate,
    band: Band,
    levels: Levels,
    number: Format,
    noun: str,
    unsettled: bool,
    clustered: bool,
    rates: TwoRates | None = None,
) -> Power:
    """What a figure could have shown and, if it is `unsettled`, how much data it needs."""
    if (
        not (is_defined(figure.estimate) and is_defined(figure.low) and is_defined(figure.high))
        or figure.low == figure.high
    ):
        return Power("Power cannot be stated, because the figure is undefined or has no measurable noise.")
    df = figure.df or np.inf
    errors = critical_value(levels.adjusted_tail, df) + critical_value(1 - levels.power, df)
    beyond = at_present_rates = float(errors * usual_shortfall(df)) * _implied_se(figure, levels)
    for _ in range(_ROUNDS):
        beyond = at_present_rates * (rates.growth(band.high + beyond) if rates else 1)
    size = f"about {number.rough(beyond)} beyond the tolerance" if band.can_pass else f"of about {number.rough(beyond)}"
    power = detecting(band.high + beyond, f"{size} would be found", levels, number, noun)
    return with_data_needed(power, figure, band, levels, clustered) if unsettled else power


def detecting(least: float, claim: str, levels: Levels, number: Format, noun: str) -> Power:
    """No two rates are over 100 points apart, so a larger detectable size means that there is none."""
    often = f"{percent(levels.power)} of the time"
    if number.scale == "points" and least * number.factor > 1:
        return Power(f"These data are too few to name any {noun} that would be found {often}.")
    return Power(f"With these data, a true {noun} {claim} {often}.", least)


def with_data_needed(power: Power, figure: Estimate, band: Band, levels: Levels, clustered: bool) -> Power:
    estimate, df, se = figure.estimate or 0, figure.df or np.inf, _implied_se(figure, levels)

    def multiple(tail: float, power_quantile: float, distance: float) -> float:
        reach = (critical_value(tail, df * MULTIPLES) + power_quantile) * se / np.sqrt(MULTIPLES)
        return float(np.min(MULTIPLES[reach <= abs(distance)], initial=np.inf))

    tail = levels.adjusted_tail if band.side(estimate) else levels.tail
    to_settle = multiple(tail, levels.power_quantile, abs(estimate) - band.high)
    to_pass = multiple(levels.tail, levels.two_sided_power_quantile, band.high) if band.can_pass else None
    needed = judging.settling(to_settle, to_pass, levels, clustered)
    return Power(f"{power.summary} {needed}", power.detectable, to_settle)


def _implied_se(figure: Estimate, levels: Levels) -> float:
    """From the interval, so that any widening counts."""
    return float(((figure.high or 0) - (figure.low or 0)) / 2 / critical_value(levels.tail, figure.df or np.inf))
