"""Robustness checks for any figure that is worked out from a sample's means."""

from collections.abc import Callable, Iterator, Sequence

import numpy as np

from auditlang.aggregates.samples import CellSample
from auditlang.estimators.evidence import Variation
from auditlang.stats.arrays import Flags, level_count, sum_by
from auditlang.stats.influence import Influence
from auditlang.stats.intervals import Intervals

# One figure's interval, from its position, the cells that may be used and the outcome's column.
Rework = Callable[[int, Flags, int], Intervals]


def variations(
    drawn: CellSample, found: Sequence[Influence], rework: Rework, is_winsorized: bool
) -> Iterator[Variation]:
    sample = drawn.sample
    if is_winsorized:
        yield Variation("winsorizing", [Intervals.joined([rework(at, sample.everyone, 1) for at in range(len(found))])])
    elif not sample.clusters:
        yield Variation("winsorizing", [], "nearly all rows have one value")
    if not sample.clusters or level_count(sample.clusters[0]) < 3:
        return
    clusters = sample.clusters[0]
    pulls = [sum_by(clusters, influence.center * sample.moments.weight) for influence in found]
    variants = [
        Intervals.joined([rework(at, clusters != extreme(pull), 0) for at, pull in enumerate(pulls)])
        for extreme in (np.argmin, np.argmax)
    ]
    yield Variation("leaving out one cluster", variants, "the two that move it furthest")
