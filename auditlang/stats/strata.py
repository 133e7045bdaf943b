"""Two rates compared within strata (Mantel and Haenszel), from cells that may be weighted and clustered."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from auditlang.stats.arrays import Codes, Flags, Floats, combine, level_count, ratio, recode, sum_by
from auditlang.stats.distributions import chi_square_p, critical_value
from auditlang.stats.heavy_rows import most_size, sums_by_result
from auditlang.stats.proportions import SMALL_CELL, Contrasts, Interval
from auditlang.stats.sandwich import cluster_terms


@dataclass(frozen=True)
class Side:
    """The cells of one group."""

    stratum: Codes
    hit: Flags
    people: Floats
    weight: Floats
    squared_weight: Floats
    clusters: list[Codes]

    def only(self, cells: Flags) -> "Side":
        arrays = (self.stratum[cells], self.hit[cells], self.people[cells], self.weight[cells])
        return Side(*arrays, self.squared_weight[cells], [codes[cells] for codes in self.clusters])

    def by_result(self, part: Codes, parts: int) -> Floats:
        return sums_by_result(part, parts, self.hit, self.people, self.weight, self.squared_weight)


@dataclass(frozen=True)
class Standardized(Contrasts):
    """Under Mantel and Haenszel's weights, their gap and ratio are those of two standardized rates.

    So they take the form of a plain comparison, whose design effect gives their variance.
    """

    is_sparse: Flags

    @cached_property
    def is_normal(self) -> Flags:
        return np.asarray(~self.is_sparse & ~self.is_small & np.isfinite(self.se))

    def interval(self, tail: float, always_exact: bool = False) -> Interval:
        half, estimate = critical_value(tail, self.df) * self.se, self.estimate
        low, high = (
            (estimate / np.exp(half), estimate * np.exp(half)) if self.on_ratio else (estimate - half, estimate + half)
        )
        normal = self.is_normal & (not always_exact)
        if normal.all():
            return low, high
        cautious = super().interval(tail, always_exact)
        return np.where(normal, low, cautious[0]), np.where(normal, high, cautious[1])


class Tables:
    """The two-by-two tables of the strata that hold both groups. x counts hits, and n everyone."""

    def __init__(self, first: Side, second: Side, is_weighted: bool) -> None:
        shared = np.intersect1d(first.stratum, second.stratum)
        self.sides = [side.only(np.isin(side.stratum, shared)) for side in (first, second)]
        self.strata = len(shared)
        self.is_plain = not (is_weighted or first.clusters)
        self.compared = sum(float(side.people.sum()) for side in self.sides)
        self.lost = float(first.people.sum() + second.people.sum()) - self.compared
        self._codes = [np.searchsorted(shared, side.stratum) for side in self.sides]
        self.n1, self.n0 = self._sums([side.weight for side in self.sides])
        self.x1, self.x0 = self._sums([side.weight * side.hit for side in self.sides])
        self.n = self.n1 + self.n0
        self.pull = self.n1 * self.n0 / self.n
        self.rate, self.other_rate = (
            min(float(ratio(self.pull @ (x / n), self.pull.sum())), 1.0)
            for x, n in ((self.x1, self.n1), (self.x0, self.n0))
        )
        self._favoring = self.x1 * (self.n0 - self.x0) / self.n
        self._opposing = self.x0 * (self.n1 - self.x1) / self.n

    def _sums(self, values: Sequence[Floats]) -> list[Floats]:
        return [sum_by(codes, value, self.strata) for codes, value in zip(self._codes, values, strict=True)]

    @cached_property
    def sizes(self) -> list[float]:
        """The effective size behind each standardized rate."""
        squares = self._sums([side.squared_weight for side in self.sides])
        sums = np.concatenate([side.by_result(np.zeros_like(side.stratum), 1) for side in self.sides], axis=2)
        return [
            float(np.minimum(ratio(self.pull.sum() ** 2, (self.pull / n) ** 2 @ square), most))
            for n, square, most in zip((self.n1, self.n0), squares, most_size(sums), strict=True)
        ]

    @cached_property
    def is_sparse(self) -> bool:
        """Whether either direction rests on fewer than about five people, too few for a normal interval."""
        people_per_weight = ratio(self.compared, self.n.sum())
        return not 2 * min(self._favoring.sum(), self._opposing.sum()) * people_per_weight >= SMALL_CELL

    @cached_property
    def clusters(self) -> list[Codes]:
        """Of the first side's cells and then the second's."""
        return [recode(np.concatenate(square)) for square in zip(*(side.clusters for side in self.sides), strict=True)]

    @property
    def cluster_count(self) -> float:
        return min(map(level_count, self.clusters), default=np.inf)

    @property
    def worst_design_effects(self) -> list[float]:
        """Of each side, if each of its clusters counts as one observation."""
        if not (self.clusters and self.strata):
            return [1, 1]
        return [
            max(size * float(ratio((sum_by(side.clusters[0], side.weight) ** 2).sum(), side.weight.sum() ** 2)), 1)
            for side, size in zip(self.sides, self.sizes, strict=True)
        ]

    def variance(self, on_ratio: bool) -> float:
        """Of the gap, or of the ratio's logarithm."""
        if not self.strata:
            return np.nan
        return self._counted_variance(on_ratio) if self.is_plain else self._linearized_variance(on_ratio)

    def _counted_variance(self, on_ratio: bool) -> float:
        """Greenland and Robins's for the ratio, and Sato's for the gap. Both hold however small the strata."""
        x1, n1, x0, n0, n, total = self.x1, self.n1, self.x0, self.n0, self.n, self.pull.sum()
        if on_ratio:
            spread = ((n1 * n0 * (x1 + x0) - x1 * x0 * n) / n**2).sum()
            return float(ratio(spread, self.rate * self.other_rate * total**2))
        lean = ((n1**2 * x0 - n0**2 * x1 + n1 * n0 * (n0 - n1) / 2) / n**2).sum()
        return float(((self.rate - self.other_rate) * lean + (self._favoring + self._opposing).sum() / 2) / total**2)

    def _linearized_variance(self, on_ratio: bool) -> float:
        influence = self._influence(on_ratio)
        if not self.clusters:
            squares = np.concatenate([side.squared_weight for side in self.sides])
            shares = sum_by(np.concatenate(self._codes), squares) / self.n**2
            return float((influence**2 / (1 - shares)[np.concatenate(self._codes)]) @ squares)
        scores = influence * np.concatenate([side.weight for side in self.sides])
        one_way = [(sum_by(codes, scores * self._inflation(codes)) ** 2).sum() for codes in self.clusters]
        multiway = sum(sign * (sum_by(codes, scores) ** 2).sum() for sign, codes in cluster_terms(self.clusters))
        return float(np.max([*one_way, multiway]))

    def _influence(self, on_ratio: bool) -> Floats:
        """Of a unit of weight in each cell, through its own rate and through its stratum's pull."""
        lever = float(ratio(self.rate, self.other_rate)) if on_ratio else 1.0
        p1, p0 = self.x1 / self.n1, self.x0 / self.n0
        excess = p1 - lever * p0 - (self.rate - lever * self.other_rate)
        parts = [
            (sign * (side.hit - rate[codes]) + (others / self.n * excess)[codes]) * (others / self.n)[codes]
            for side, codes, sign, rate, others in zip(
                self.sides, self._codes, (1.0, -lever), (p1, p0), (self.n0, self.n1), strict=True
            )
        ]
        return ratio(np.concatenate(parts), self.pull.sum() * (self.rate if on_ratio else 1))

    def _inflation(self, clusters: Codes) -> Floats:
        """A cluster hides some of its own noise: in its strata's rates, and in its group's overall rate."""
        strata, weight = np.concatenate(self._codes), np.concatenate([side.weight for side in self.sides])
        side = np.repeat([0, 1], [len(codes) for codes in self._codes])
        in_stratum, in_side = combine(strata, clusters), combine(side, clusters)
        share = (sum_by(in_stratum, weight)[in_stratum] / self.n[strata]) * weight / self.n[strata]
        concentration = sum_by(strata, share)[strata]
        pull = weight * self.pull[strata] / np.where(side, self.n0[strata], self.n1[strata]) / self.pull.sum()
        hidden = (concentration, sum_by(in_side, pull)[in_side])
        return np.asarray(
            (1 - np.maximum(*(np.where(leverage < 1 - 1e-9, leverage, 0) for leverage in hidden))) ** -0.5
        )

    def cluster_scores(self, on_ratio: bool) -> tuple[Codes, Floats]:
        """The clusters of the first way of clustering, and about how far each moves the estimate."""
        weight = np.concatenate([side.weight for side in self.sides])
        names = np.unique(np.concatenate([side.clusters[0] for side in self.sides]))
        return names, sum_by(self.clusters[0], self._influence(on_ratio) * weight)

    @property
    def equality_p(self) -> float:
        """Cochran, Mantel and Haenszel's test, without a continuity correction."""
        if not self.is_plain:
            return chi_square_p(float(ratio((self.rate - self.other_rate) ** 2, self.variance(False))), 1)
        hits = self.x1 + self.x0
        variance = (self.pull * hits * (self.n - hits) / (self.n * (self.n - 1))).sum()
        return chi_square_p(float(ratio((self._favoring - self._opposing).sum() ** 2, variance)), 1)

    @property
    def odds_ratio(self) -> float:
        return float(ratio(self._favoring.sum(), self._opposing.sum()))

    @property
    def log_odds_variance(self) -> float:
        """Robins, Breslow and Greenland's. Weights and clusters scale it as they do the gap's variance."""
        alike = (self.x1 + self.n0 - self.x0) / self.n
        both = ratio(self._favoring, self._favoring.sum()) + ratio(self._opposing, self._opposing.sum())
        variance = ratio(both @ alike, self._favoring.sum()) + ratio(both @ (1 - alike), self._opposing.sum())
        return float(variance / 2 * ratio(self.variance(False), self._counted_variance(False)))

    def breslow_day(self) -> tuple[float, int] | None:
        """The test that the strata share one odds ratio, with its degrees of freedom. None where it does not hold."""
        hits, odds = self.x1 + self.x0, self.odds_ratio
        varied = (hits > 1e-9) & (hits < self.n - 1e-9)
        if not self.is_plain or varied.sum() < 2 or not 0 < odds < np.inf:
            return None
        x1, n1, n0, hits = self.x1[varied], self.n1[varied], self.n0[varied], hits[varied]
        linear = odds * (n1 + hits) + n0 - hits
        expected = 2 * odds * n1 * hits / (linear + np.sqrt(linear**2 - 4 * (odds - 1) * odds * n1 * hits))
        cells = np.array([expected, n1 - expected, hits - expected, n0 - hits + expected])
        if (cells.min(axis=0) < 1).mean() > 0.2:
            return None
        return float(((x1 - expected) ** 2 * (1 / cells).sum(axis=0)).sum()), len(x1) - 1


def standardized(tables: Sequence[Tables], df: Floats, on_ratio: bool) -> Standardized:
    rate, other_rate, size, other_size, gap_variance, variance, clusters = np.reshape(
        [
            (
                table.rate,
                table.other_rate,
                *table.sizes,
                table.variance(False),
                table.variance(on_ratio),
                table.cluster_count,
            )
            for table in tables
        ],
        (-1, 7),
    ).T
    is_sparse, ones = np.array([table.is_sparse for table in tables], dtype=bool), np.ones(len(tables))
    effect, gap_effect = (
        ratio(observed, np.add(*Contrasts(rate, size, other_rate, other_size, ones, df, scale).variances))
        for observed, scale in ((variance, on_ratio), (gap_variance, False))
    )
    effect = np.where(np.isfinite(effect), effect, gap_effect)
    # Where nothing varies, each cluster counts as one observation.
    worst = np.reshape([table.worst_design_effects for table in tables], (-1, 2)).T
    effect = np.where(np.isfinite(effect), effect, worst.max(axis=0))
    effect = np.where(is_sparse, np.maximum(effect, 1), effect)
    df = np.maximum(np.minimum(df, clusters - 1), 1)
    found = Standardized(rate, size, other_rate, other_size, effect, df, on_ratio, is_sparse)
    return found.within(*np.where(np.isfinite(clusters), worst, np.inf))
