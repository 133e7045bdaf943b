"""Estimates whose intervals come from a standard error and a t distribution."""

from collections.abc import Sequence, Sized
from dataclasses import dataclass, replace

import numpy as np

from auditlang.results.figures import Estimate
from auditlang.results.keys import Key
from auditlang.stats.arrays import Codes, Flags, Floats, ratio, standard_error
from auditlang.stats.distributions import critical_value, two_sided_p
from auditlang.stats.influence import Influence, Sample
from auditlang.stats.intervals import Intervals
from auditlang.stats.multiplicity import Levels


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
