"""Estimates that carry each row's influence on them, so that any sum, product or difference has its standard error.

Within a cell, a row's influence is linear in its numbers. So the cells' moments give every variance,
with weights and clusters, and two estimates from the same rows are paired without further thought.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from auditlang.stats.arrays import Codes, Flags, Floats, combine, level_count, ratio, spans_clusters, sum_by
from auditlang.stats.heavy_rows import most_size, split_by_result
from auditlang.stats.moments import Moments
from auditlang.stats.proportions import SMALL_CELL
from auditlang.stats.sandwich import cluster_terms

_ROUNDING = 1e-13
_LONG_TAIL = 15  # a kurtosis. Ordinary pay has less, and an amount that one row in 15 has, about as much.
_ENOUGH_RARE_VALUES = 10


@dataclass(frozen=True)
class Influence:
    estimate: float
    center: Floats  # for each cell: the influence of a unit of weight at the cell's mean
    slopes: Floats  # cells by varying columns
    unseen_sd: Floats  # for each cell: noise that its rows are too few to have shown

    def __add__(self, other: "Influence") -> "Influence":
        return Influence(
            *(mine + theirs for mine, theirs in zip(vars(self).values(), vars(other).values(), strict=True))
        )

    def __mul__(self, factor: float) -> "Influence":
        return Influence(*(part * factor for part in vars(self).values()))

    def __sub__(self, other: "Influence") -> "Influence":
        return self + other * -1

    def plus(self, constant: float) -> "Influence":
        return replace(self, estimate=self.estimate + constant)

    @property
    def is_defined(self) -> bool:
        return bool(np.isfinite(self.estimate))


def logarithm(of: Influence) -> Influence:
    return replace(of * (1 / of.estimate), estimate=float(np.log(of.estimate))) if of.estimate > 0 else of * np.nan


def quotient(top: Influence, bottom: Influence) -> Influence:
    """Undefined unless `bottom` is above zero."""
    if not bottom.estimate > 0:
        return top * np.nan
    value = top.estimate / bottom.estimate
    return replace((top - bottom * value) * (1 / bottom.estimate), estimate=value)


@dataclass(frozen=True)
class Tail:
    """Of an amount, among everyone."""

    kurtosis: float = 0  # about one row in so many has the values that make its variance
    is_mostly_zero: bool = False

    @classmethod
    def of(cls, powers: Floats, center: float) -> "Tail":
        """From the means of the first four powers of the amount less `center`."""
        mean, second, third, fourth = powers.tolist()
        variance = second - mean**2
        if not variance > 1e-6 * second:
            return cls()
        kurtosis = ratio(fourth - 4 * mean * third + 6 * mean**2 * second - 3 * mean**4, variance**2)
        return cls(float(kurtosis), variance > 4 * (mean + center) ** 2)

    def is_unseen_by(self, size: float, is_constant: bool = False) -> bool:
        return (self.kurtosis > _LONG_TAIL or is_constant) and size < _ENOUGH_RARE_VALUES * self.kurtosis


@dataclass(frozen=True)
class Sample:
    moments: Moments
    squared: Moments  # under the squares of the sampling weights
    people: Floats
    clusters: list[Codes]
    is_binary: bool  # of the first column
    tail: Tail = Tail()  # likewise

    @property
    def everyone(self) -> Flags:
        return np.ones(len(self.people), dtype=bool)

    def constant(self, value: float) -> Influence:
        cells = len(self.people)
        return Influence(value, np.zeros(cells), np.zeros((cells, self.moments.varying)), np.zeros(cells))

    def average(self, values: Floats | Flags, within: Flags, slopes: Floats | None = None) -> Influence:
        """The mean of a value of each cell. `slopes` says how it moves with the numbers inside a cell."""
        weight = self.moments.weight * within
        if not weight.any():
            return self.constant(np.nan)
        values, scale = np.where(within, values, 0.0), within / weight.sum()
        mean = float(weight @ values / weight.sum())
        found = replace(self.constant(mean), center=(values - mean) * scale)
        return found if slopes is None else replace(found, slopes=np.outer(scale, slopes))

    def means(self, cells: Flags, strata: Codes, combination: Floats) -> Floats:
        """Of a combination of the columns, in each stratum. NaN where too few rows or clusters show its noise."""
        weight, count = self.moments.weight * cells, level_count(strata)
        means = ratio(sum_by(strata, weight * (self.moments.mean @ combination)), sum_by(strata, weight))
        replicated = spans_clusters(strata[cells], count, [codes[cells] for codes in self.clusters])
        return np.where(replicated & (sum_by(strata, self.people * cells) > 1), means, np.nan)

    def mean(self, cells: Flags, combination: Floats, fitted: int = 0) -> Influence:
        """`fitted` counts the coefficients in the combination that were estimated from these same cells."""
        return self.blend(cells, np.zeros(len(cells), dtype=np.intp), np.ones(1), combination, fitted)

    def blend(self, cells: Flags, strata: Codes, shares: Floats, combination: Floats, fitted: int = 0) -> Influence:
        """The strata's means, added up with fixed shares."""
        means, used = self.means(cells, strata, combination), shares != 0
        if np.isnan(means[used]).any():
            return self.constant(np.nan)
        cells, means = cells & used[strata], np.nan_to_num(means)
        weight, people = sum_by(strata, self.moments.weight * cells), sum_by(strata, self.people * cells)
        scale = np.where(cells, ratio(shares, weight)[strata], 0.0)
        if self.clusters:
            stratum_cluster = combine(strata, self.clusters[0])
            leverage = ratio(sum_by(stratum_cluster, self.moments.weight * cells)[stratum_cluster], weight[strata])
        else:
            leverage = ratio(1 + fitted, people)[strata]
        inflated = scale / np.sqrt(1 - np.where(cells, leverage, 0.0))
        deviation = self.moments.mean @ combination - means[strata]
        varying = combination[: self.moments.varying]
        squares = self.moments.scatter @ varying @ varying + self.moments.weight * deviation**2
        # Where every row has the same value, what is left is rounding error, which must not pass for noise.
        inflated *= (sum_by(strata, squares * cells) > _ROUNDING * weight * means**2)[strata]
        slopes = np.outer(inflated, varying)
        unseen_sd = scale * np.sqrt(self._unseen_variance(cells, strata, people))[strata]
        unseen_sd = np.copysign(np.fmax(np.abs(unseen_sd), np.abs(scale) * self._unseen_sd(cells, combination)), scale)
        return Influence(float(shares @ means), inflated * deviation, slopes, unseen_sd)

    def _unseen_variance(self, cells: Flags, strata: Codes, people: Floats) -> Floats:
        """A stratum with few events, or whose rows all happen to agree, would otherwise look certain."""
        weight, first = self.moments.weight, self.moments.mean[:, 0]
        total = sum_by(strata, weight * cells)
        mean = np.nan_to_num(ratio(sum_by(strata, weight * cells * first), total))
        if self.is_binary:
            rate = np.clip(mean, 0, 1)
            padded = (rate * people + 2) / (people + 4)
            return np.where(
                np.minimum(rate, 1 - rate) * people < SMALL_CELL, padded * (1 - padded) - rate * (1 - rate), 0
            ).clip(0)
        within = ratio(
            sum_by(strata, cells * (self.moments.within[:, 0] + weight * (first - mean[strata]) ** 2)), total
        )
        everywhere = self.moments.absorbing([]).gram[0, 0] / weight.sum() if (people < 30).any() else 0.0
        return np.where((people < 30) & ~(within > 1e-9 * everywhere), everywhere, 0.0)

    def _unseen_sd(self, cells: Flags, combination: Floats) -> float:
        """Of cells too few to hold their share of what is rare in everyone."""
        if not (combination[0] and cells.any()):
            return 0
        return float(
            np.sqrt(self._unseen_heavy_rows(cells) if self.is_binary else self._unseen_tail(cells, combination))
        )

    def _unseen_tail(self, cells: Flags, combination: Floats) -> float:
        """What their variance lacks of the pooled one or, for a rare amount, of what two typical values would make."""
        weight = self.moments.weight
        size = float((weight @ cells) ** 2 / (self.squared.weight @ cells))
        if not self.tail.is_unseen_by(size, is_constant=True):
            return 0
        own, rest = (
            float(combination @ self.moments.only(side).absorbing([]).gram @ combination) for side in (cells, ~cells)
        )
        variance, pooled = own / (weight @ cells), (own + rest) / weight.sum()
        is_exact = own + rest < 1e-9 * self.moments.absorbing([]).gram[0, 0]  # each side has one value
        if is_exact or not self.tail.is_unseen_by(size, variance < 1e-9 * pooled):
            return 0
        padding = 2 * self.tail.kurtosis / (size + 4) * self.tail.is_mostly_zero
        return float(max(pooled * max(padding, 1) - variance, 0))

    def _unseen_heavy_rows(self, cells: Flags) -> float:
        moments, squared = self.moments, self.squared
        by_cell = split_by_result(self.people, moments.weight, squared.weight, moments.mean[:, 0], squared.mean[:, 0])
        sums = by_cell @ np.column_stack([cells, ~cells])
        size, (_, weight, squares) = most_size(sums)[0], sums[:, :, 0].sum(axis=1)
        if not size < weight**2 / squares:
            return 0
        padded = (sums[1, 1, 0] / weight * size + 2) / (size + 4)
        return float(padded * (1 - padded) / size * weight**2 / squares)

    def covariance(self, estimates: Sequence[Influence], cautious: bool = False) -> Floats:
        centers = np.column_stack([estimate.center for estimate in estimates])
        if self.clusters:
            scores = centers * self.moments.weight[:, None]
            terms = [(sign, sum_by(codes, scores)) for sign, codes in cluster_terms(self.clusters)]
            one_way = [sums.T @ sums for _, sums in terms[: len(self.clusters)]]
            # The multiway variance alone is too small when clusters are few or unequal.
            multiway = np.sum([sign * (sums.T @ sums) for sign, sums in terms], axis=0)
            covariance = max(one_way if (np.diag(multiway) < 0).any() else [*one_way, multiway], key=np.trace)
        else:
            slopes = np.stack([estimate.slopes for estimate in estimates], axis=2)
            centers = centers + np.einsum("ci,cit->ct", self._shift, slopes)
            within = np.einsum("cis,cit->st", slopes, self.squared.scatter @ slopes)
            covariance = centers.T @ (centers * self.squared.weight[:, None]) + within
        unseen = np.column_stack([estimate.unseen_sd for estimate in estimates]) * cautious
        return covariance + unseen.T @ (unseen * self.squared.weight[:, None])

    def variance(self, estimate: Influence, cautious: bool = False) -> float:
        return float(self.covariance([estimate], cautious)[0, 0])

    def df(self, estimate: Influence, parts: Codes) -> float:
        """Welch's, over parts such as arms. In each, the effective count of rows or clusters, less one."""
        limit = level_count(self.clusters[0]) - 1.0 if self.clusters else np.inf
        pull = np.abs(estimate.slopes).max(axis=1, initial=0)
        variances, counts = [], []
        if not pull.any():  # it varies only between cells
            pull = (estimate.center != 0).astype(float)
        for part in np.unique(parts[pull > 0]):
            inside = parts == part
            variances.append(
                self.variance(
                    Influence(
                        0, estimate.center * inside, estimate.slopes * inside[:, None], estimate.unseen_sd * inside
                    ),
                    True,
                )
            )
            if self.clusters:
                squares = sum_by(self.clusters[0], pull * inside * self.moments.weight) ** 2
                counts.append(squares.sum() ** 2 / (squares**2).sum())
            else:
                squares = (pull * inside) ** 2 * self.squared.weight
                counts.append(squares.sum() ** 2 / (squares**2 / self.people).sum())
        spread = np.array(variances)
        welch = ratio(spread.sum() ** 2, (spread**2 / np.maximum(np.array(counts) - 1, 1)).sum())
        return max(float(np.fmin(welch, limit)), 1.0)

    @cached_property
    def _shift(self) -> Floats:
        varying = self.moments.varying
        return self.squared.mean[:, :varying] - self.moments.mean[:, :varying]


def stratified_difference(
    sample: Sample, strata: Codes, first: Flags, second: Flags, within: Flags, combination: Floats
) -> Influence:
    """The difference between two sets of cells in each stratum, weighted by the stratum's share of `within`.

    A stratum in which neither set has a cell adds nothing.
    """
    involved = sum_by(strata, (first | second).astype(float)) > 0
    weight = sample.moments.weight * within
    shares = ratio(sum_by(strata, weight), weight.sum()) * involved
    difference = sample.blend(first, strata, shares, combination) - sample.blend(second, strata, shares, combination)
    if not difference.is_defined:
        return difference
    each = np.nan_to_num(sample.means(first, strata, combination) - sample.means(second, strata, combination))
    return (difference + sample.average(each[strata], within)).plus(-difference.estimate)
