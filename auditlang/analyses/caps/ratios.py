"""Each group's mean price over the reference's, under one cap."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from auditlang.aggregates.groups import Groups
from auditlang.aggregates.pairs import Pairs
from auditlang.aggregates.samples import CellSample, Numbers
from auditlang.estimators import influence_checks
from auditlang.estimators.differences import Differences
from auditlang.estimators.estimates import Estimates
from auditlang.results.figures import Estimate
from auditlang.results.keys import Key
from auditlang.stats.arrays import Codes, Flags, Floats
from auditlang.stats.influence import Influence, logarithm
from auditlang.stats.intervals import Band, Intervals
from auditlang.stats.multiplicity import Levels
from auditlang.stats.power import PowerCurves, StudentPower

NO_ROWS = "no row has all the values that are needed"
_ROUNDING = 1e-9  # prices that a cap makes equal differ by less than this share
_UNDEFINED = "a group has fewer than two usable rows or clusters, or a mean price that is not above zero"


class _PowerAgainstParity(StudentPower):
    def detectable(self, _band: Band, levels: Levels) -> Floats:
        return np.exp(np.minimum(super().detectable(Band.of_gaps(0), levels), 50))


class PriceRatios(Differences):
    """The `estimates` are of their logarithms."""

    states_data_needed = False

    @property
    def estimate(self) -> Floats:
        return np.exp(self.estimates.estimate)

    def interval(self, tail: float) -> tuple[Floats, Floats]:
        low, high = self.estimates.interval(tail)
        return np.exp(low), np.exp(high)

    def figure(self, index: int) -> Estimate:
        estimate, low, high = (float(values[index]) for values in self.intervals.plain)
        return replace(super().figure(index), estimate=estimate, low=low, high=high)

    def has_power(self, index: int) -> bool:
        low, high = self.estimates.interval(self.levels.tail)
        return bool(0 < high[index] - low[index] < np.inf)

    def power_curves(self, chosen: Codes) -> PowerCurves:
        logs = self.estimates.at(chosen)
        return _PowerAgainstParity.of_intervals(logs.intervals(self.levels), logs.df, self.levels)


def price_ratios(
    keys: Sequence[Key], groups: Groups, pairs: Pairs, numbers: Numbers, drawn: CellSample | None, levels: Levels
) -> PriceRatios:
    if drawn is None:
        return PriceRatios(keys=keys, estimates=Estimates.undefined(keys, NO_ROWS), levels=levels, drawn=None)
    sample, group = drawn.sample, groups.of_cells(drawn.table)

    def log_ratio(index: int, cells: Flags, column: int) -> Influence:
        first, second = (
            sample.mean(cells & (group == side), drawn.column(column)).plus(numbers.center)
            for side in (pairs.first[index], pairs.reference)
        )
        if min(first.estimate, second.estimate) <= _ROUNDING * abs(numbers.center):
            return sample.constant(np.nan)
        return logarithm(first) - logarithm(second)

    def estimated(influences: list[Influence]) -> Estimates:
        logs = Estimates.of(sample, influences, group, drawn.method("delta method"), _UNDEFINED)
        is_exact = ~(logs.spread > _ROUNDING)
        return replace(
            logs,
            estimate=np.where(np.abs(logs.estimate) < _ROUNDING, 0, logs.estimate),
            se=np.where(is_exact, np.nan, logs.se),
            cautious_se=np.where(is_exact, 0, logs.spread),
        )

    def rework(index: int, cells: Flags, column: int) -> Intervals:
        return estimated([log_ratio(index, cells, column)]).intervals(levels).mapped(np.exp)

    found = [log_ratio(index, sample.everyone, 0) for index in range(len(keys))]
    rerun = partial(influence_checks.variations, drawn, found, rework, is_winsorized=numbers.limits is not None)
    return PriceRatios(keys=keys, estimates=estimated(found), levels=levels, drawn=drawn, rerun=rerun)
