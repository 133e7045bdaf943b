"""Groups too small to pass a tolerance, worked out from their sizes alone.

Each bound is the kindest case for a group that is treated exactly as the others are: the common rate is the one with
the narrowest interval, and the other group is endless. The bounds are in closed form because scipy, which the verdicts'
own intervals need, would take a third of `check`'s time to load.
"""

import math
from collections.abc import Iterator
from statistics import NormalDist

import numpy as np

from auditlang.analyses.base import Analysis
from auditlang.diagnostics import Diagnostic
from auditlang.population.census import Split
from auditlang.results.tolerances import Tolerance
from auditlang.text import wording


def fewest_to_pass(tolerance: Tolerance, confidence: float, both_ratios: bool = False) -> float:
    """`both_ratios` is for a harm, whose rate and whose absence are both judged, so that neither can be near 100%."""
    from auditlang.stats.proportions import SMALL_CELL, wilson  # slow to load

    tail = (1 - confidence) / 2
    lowest = tolerance.limit if tolerance.on_ratio else 1 - tolerance.limit
    if lowest == 1:
        return math.inf
    z = -NormalDist().inv_cdf(tail)
    if both_ratios and tolerance.on_ratio:  # the score interval at a rate of one half
        return math.ceil(z**2 * ((1 - lowest) ** -2 - 1))
    unanimous = math.ceil(math.log(tail) / math.log(lowest))  # the exact interval, when all share one result
    # Under a loose tolerance the score interval does better, at the highest rate for which it is used.
    sizes = np.arange(math.ceil(2 * SMALL_CELL), min(unanimous, 1000), dtype=float)
    rates = 1 - SMALL_CELL / sizes
    low, _ = wilson(rates, sizes, np.asarray(z))
    passes = low >= (rates * tolerance.limit if tolerance.on_ratio else rates - tolerance.limit)
    return float(min(sizes[passes], default=unanimous))


def small_groups(question: Analysis, split: Split, confidence: float) -> Iterator[Diagnostic]:
    attribute, unit = split.groups.attribute, question.population.unit
    present = [(group, size) for group, size in zip(split.groups.members, split.kept, strict=False) if size]
    if len(present) == 1:
        cause = f"the population keeps only one group of `{attribute.name}`, so there is nothing to compare"
        yield Diagnostic(cause, "loosen `keep`, or compare by another attribute", question.declaration.span)
        return
    for demand in question.demands():
        bounds = (fewest_to_pass(tolerance, confidence, demand.both_ratios) for tolerance in demand.tolerances)
        key, fewest = demand.key, max(bounds, default=demand.fewest) * demand.parts
        small = [f"“{group.name}” ({wording.count(size)})" for group, size in present if size < fewest]
        if math.isinf(fewest):
            cause = "this tolerance leaves no room for chance, so it can fail but never pass"
            yield Diagnostic(cause, "state the largest disparity that would not matter", question.span_of(key))
        elif small:
            yield Diagnostic(
                f"by `{attribute.name}`, {wording.listed(small)} {'is' if len(small) == 1 else 'are'} too small to "
                f"pass this tolerance even if treated exactly like the rest. That takes at least "
                f"{wording.counted(fewest, unit.one, unit.many)} in a group, and usually many more",
                "merge small groups with `if`, add data, or expect an inconclusive verdict",
                question.span_of(key),
            )
