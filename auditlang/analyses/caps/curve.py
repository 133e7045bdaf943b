"""Revenue and mean prices at any cap and elasticity, from sums by ranges of the multiplier.

The figures are exact for a cap that cuts no range in two. The ranges are drawn so that no declared cap does.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from auditlang.aggregates.subsets import Subset
from auditlang.analyses.caps.settings import MAX_CAPS, Caps
from auditlang.expressions import Expr, add_up, apply
from auditlang.query.asking import Ask, ask
from auditlang.query.requests import Measure, Table, highest, total
from auditlang.stats.arrays import Flags, ratio

SCENARIOS = (0.0, 0.5, 1.0, 1.5)
_RANGES_PER_E_FOLD = 40


@dataclass(frozen=True)
class Curve:
    settings: Caps
    subset: Subset
    table: Table

    @property
    def stops(self) -> list[float]:
        """Caps at which the curve is exact, from the tightest."""
        tops, ranges = self.table[highest(self.settings.multiplier.value)], self.table.codes([_range(self.settings)])
        ends = np.zeros(ranges.max(initial=-1) + 1)
        np.maximum.at(ends, ranges, tops)
        tightest = min(1.0, *self.settings.caps)
        return sorted({tightest, *self.settings.caps, *ends[ends > tightest].tolist()})

    def _bound(self, cap: float) -> Flags:
        return self.table[highest(self.settings.multiplier.value)] > cap

    def share_capped(self, cap: float) -> float:
        mass = self.table[total(self.subset.mass)]
        return float(ratio(mass @ self._bound(cap), mass.sum()))

    def revenue_change(self, cap: float, elasticity: float) -> float:
        actual, at_one = (self.table[_revenue(self.settings, self.subset, value)] for value in (1, elasticity))
        capped = np.where(self._bound(cap), at_one * cap ** (1 - elasticity), actual)
        return float(ratio(capped.sum(), actual.sum()) - 1) if actual.sum() > 0 else np.nan

    def mean_price(self, cap: float, cells: Flags) -> float:
        actual, base = (self.table[measure] for measure in _prices(self.settings, self.subset))
        capped = np.where(self._bound(cap), base * cap, actual)
        return float(ratio(capped @ cells, self.table[total(self.subset.mass)] @ cells))


def elasticities(settings: Caps) -> list[float]:
    return sorted({*SCENARIOS, settings.elasticity})


def trace(settings: Caps, subset: Subset, by: Sequence[Expr]) -> Ask[Curve]:
    measures = [
        total(subset.mass),
        highest(settings.multiplier.value),
        *_prices(settings, subset),
        *(_revenue(settings, subset, elasticity) for elasticity in elasticities(settings)),
    ]
    return Curve(settings, subset, (yield from ask(subset.request(measures, by, [_range(settings)]))))


def _range(settings: Caps) -> Expr:
    multiplier = settings.multiplier.value
    step = apply("floor", apply("ln", multiplier.only_if(multiplier > 0)) * _RANGES_PER_E_FOLD)
    return step * (MAX_CAPS + 2) + add_up((multiplier > cap).as_number() for cap in (1, *settings.caps))


def _prices(settings: Caps, subset: Subset) -> tuple[Measure, Measure]:
    """As charged, and at a multiplier of one."""
    charged = subset.mass * settings.outcome.value
    return total(charged), total(charged / settings.multiplier.value)


def _revenue(settings: Caps, subset: Subset, elasticity: float) -> Measure:
    """At a multiplier of one. At an elasticity of one, that is the actual revenue."""
    actual = subset.mass * settings.revenue(None)
    multiplier = settings.multiplier.value
    root = apply("sqrt", multiplier.only_if(multiplier > 0))  # far quicker than a power
    usual = {0: actual / multiplier, 0.5: actual / root, 1: actual, 1.5: actual * root}
    return total(usual.get(elasticity) or actual * apply("power", multiplier, elasticity - 1))
