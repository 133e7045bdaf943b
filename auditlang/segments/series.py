"""One comparison as each segment estimates it. A ratio is taken as its logarithm."""

import math
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from auditlang.results.figures import Estimate
from auditlang.results.keys import Key
from auditlang.segments.dividing import Segment
from auditlang.segments.results import SegmentResult, comparison_of
from auditlang.stats.arrays import Floats


@dataclass(frozen=True)
class Point:
    estimate: float
    se: float
    low: float
    high: float
    df: float

    @classmethod
    def of(cls, figure: Estimate) -> "Point":
        values = np.array([figure.estimate, figure.low, figure.high], dtype=float)
        estimate, low, high = (np.log(values) if figure.scale == "ratio" else values).tolist()
        return cls(estimate, figure.se or math.nan, low, high, figure.df or math.inf)

    def __neg__(self) -> "Point":
        return Point(-self.estimate, self.se, -self.high, -self.low, self.df)

    def less(self, other: "Point") -> "Point":
        """Both are against one group, whose noise would cancel, so this overstates the error."""
        estimate = self.estimate - other.estimate
        below = math.hypot(self.estimate - self.low, other.high - other.estimate)
        above = math.hypot(self.high - self.estimate, other.estimate - other.low)
        return Point(
            estimate, math.hypot(self.se, other.se), estimate - below, estimate + above, min(self.df, other.df)
        )


@dataclass(frozen=True)
class ComparisonSeries:
    key: Key
    points: dict[Segment, Point]  # only those that are defined

    @classmethod
    def of(cls, key: Key, results: Sequence[SegmentResult]) -> "ComparisonSeries":
        found = ((result.segment, point_of(key, result.estimates.get(comparison_of(key), []))) for result in results)
        return cls(key, {at: point for at, point in found if point and math.isfinite(point.estimate + point.se)})

    def values(self, name: str) -> Floats:
        return np.array([getattr(point, name) for point in self.points.values()], dtype=float)


def point_of(key: Key, figures: Sequence[Estimate]) -> Point | None:
    """Each segment has its own reference, which may be another."""
    pairs = {(figure.key.group, figure.key.reference): figure for figure in figures}
    if direct := pairs.get((key.group, key.reference)):
        return Point.of(direct)
    if key.reference and (turned := pairs.get((key.reference, key.group))):
        return -Point.of(turned)
    for group, third in pairs:
        if group == key.group and key.reference and (other := pairs.get((key.reference, third))):
            return Point.of(pairs[group, third]).less(Point.of(other))
    return None


def against_usual_reference(keys: Iterable[Key]) -> list[Key]:
    """Of the comparisons that some segment reports, those against the reference that most of them have."""
    usual = [key for key in keys if not (key.names_reference or key.detail)]
    references: dict[Key, Counter[str | None]] = {}
    for key in usual:
        references.setdefault(comparison_of(key), Counter())[key.reference] += 1
    commonest = {comparison: counts.most_common(1)[0][0] for comparison, counts in references.items()}
    turned = (replace(key, reference=commonest[comparison_of(key)]) for key in usual)
    return list(dict.fromkeys(key for key in turned if key.group is None or key.group != key.reference))
