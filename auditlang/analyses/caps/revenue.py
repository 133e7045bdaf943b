"""Revenue under each cap, and a curve of revenue and mean prices at any cap and elasticity.

The curve comes from sums by ranges of the multiplier, and is exact for a cap that cuts no range in two. The ranges are
drawn so that no declared cap does.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import product

import numpy as np

from auditlang.aggregates.samples import CellSample, Summands, cell_sample
from auditlang.aggregates.subsets import Subset
from auditlang.analyses.caps.settings import MAX_CAPS, Caps
from auditlang.estimators.estimates import Estimates
from auditlang.expressions import Expr, add_up, apply
from auditlang.language.model import Cluster
from auditlang.query import requests
from auditlang.query.asking import Ask, ask, together
from auditlang.query.requests import Table, highest, total
from auditlang.results.figures import Estimate, Figure
from auditlang.results.keys import Key, Measure
from auditlang.stats.arrays import Flags, ratio
from auditlang.stats.influence import quotient
from auditlang.stats.multiplicity import Levels

_RANGES_PER_E_FOLD = 40
REVENUE = Measure("revenue", "number")
REVENUE_CHANGE = Measure("revenue_change", "points")
NO_ROWS = "no row has all the values that are needed"
_UNDEFINED = "there are fewer than two usable rows or clusters, or no revenue"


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


def trace(settings: Caps, subset: Subset, by: Sequence[Expr]) -> Ask[Curve]:
    measures = [
        total(subset.mass),
        highest(settings.multiplier.value),
        *_prices(settings, subset),
        *(_revenue(settings, subset, elasticity) for elasticity in settings.elasticities),
    ]
    return Curve(settings, subset, (yield from ask(subset.request(measures, by, [_range(settings)]))))


def _range(settings: Caps) -> Expr:
    multiplier = settings.multiplier.value
    step = apply("floor", apply("ln", multiplier.only_if(multiplier > 0)) * _RANGES_PER_E_FOLD)
    return step * (MAX_CAPS + 2) + add_up((multiplier > cap).as_number() for cap in (1, *settings.caps))


def _prices(settings: Caps, subset: Subset) -> tuple[requests.Measure, requests.Measure]:
    """As charged, and at a multiplier of one."""
    charged = subset.mass * settings.outcome.value
    return total(charged), total(charged / settings.multiplier.value)


def _revenue(settings: Caps, subset: Subset, elasticity: float) -> requests.Measure:
    """At a multiplier of one. At an elasticity of one, that is the actual revenue."""
    actual = subset.mass * settings.revenue(None)
    multiplier = settings.multiplier.value
    root = apply("sqrt", multiplier.only_if(multiplier > 0))  # far quicker than a power
    usual = {0: actual / multiplier, 0.5: actual / root, 1: actual, 1.5: actual * root}
    return total(usual.get(elasticity) or actual * apply("power", multiplier, elasticity - 1))


def revenues(settings: Caps, subset: Subset, clusters: list[Cluster], levels: Levels) -> Ask[list[Estimate]]:
    """Rows with no cluster, such as trips whose area is hidden, earn revenue too. They count as one cluster."""
    samples = yield from together(
        cell_sample(subset, Summands((settings.revenue(cap), settings.revenue(None))), (), clusters)
        for cap in settings.options
    )
    figures = []
    for cap, drawn in zip(settings.options, samples, strict=True):
        found, prefix = _estimates(drawn), settings.prefix(cap)
        figures.append(found.figure(Key(prefix, REVENUE), 0, levels, tests_zero=False))
        if cap is not None:
            figures.append(found.figure(Key(prefix, REVENUE_CHANGE), 1, levels))
    return figures


def scenarios(settings: Caps, curve: Curve) -> Iterator[Figure]:
    for cap, elasticity in product(settings.caps, settings.elasticities):
        key = Key(settings.prefix(cap), REVENUE_CHANGE, detail=f"elasticity={elasticity:.15g}")
        yield Figure.of(key, curve.revenue_change(cap, elasticity), "there is no revenue")


def _estimates(drawn: CellSample | None) -> Estimates:
    if drawn is None:
        return Estimates.undefined(range(2), NO_ROWS)
    sample = drawn.sample
    capped, actual = (sample.mean(sample.everyone, drawn.column(column)) for column in (0, 1))
    # The two columns are paired, so noise that one of them has not shown says nothing of their ratio.
    change = replace(quotient(capped, actual).plus(-1), unseen_sd=np.zeros_like(capped.unseen_sd))
    found = [capped * float(sample.moments.weight.sum()), change]
    return Estimates.of(sample, found, np.zeros(drawn.table.size, dtype=np.intp), drawn.method("t"), _UNDEFINED)
