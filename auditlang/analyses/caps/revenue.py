"""Revenue under each cap, and its change from no cap."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import product

import numpy as np

from auditlang.aggregates.samples import CellSample, Summands, cell_sample
from auditlang.aggregates.subsets import Subset
from auditlang.analyses.caps.curve import Curve, elasticities
from auditlang.analyses.caps.ratios import NO_ROWS
from auditlang.analyses.caps.settings import Caps
from auditlang.estimators.estimates import Estimates
from auditlang.language.model import Cluster
from auditlang.query.asking import Ask, together
from auditlang.results.figures import Estimate, Figure
from auditlang.results.keys import Key, Measure
from auditlang.stats.influence import quotient
from auditlang.stats.multiplicity import Levels

REVENUE = Measure("revenue", "number")
REVENUE_CHANGE = Measure("revenue_change", "points")
_UNDEFINED = "there are fewer than two usable rows or clusters, or no revenue"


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
    for cap, elasticity in product(settings.caps, elasticities(settings)):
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
