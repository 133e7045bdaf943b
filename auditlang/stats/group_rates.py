"""One rate in each of several groups, from cells that may be weighted and clustered."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from auditlang.stats.arrays import Codes, Flags, Floats, level_count, ratio, spans_clusters, sum_by
from auditlang.stats.heavy_rows import most_size, sums_by_result
from auditlang.stats.proportions import Contrasts, Rates
from auditlang.stats.sandwich import cluster_terms, inflation

_MOST_DENSE_GROUPS = 4  # a sparse matrix is far slower to set up


@dataclass(frozen=True)
class RateCovariance:
    """The covariance of the groups' rates, and the degrees of freedom of each rate (diagonal) and each pair."""

    covariance: Floats
    df: Floats


@dataclass(frozen=True)
class GroupRates:
    groups: int
    group: Codes  # this and the next four have one entry for each cell
    hit: Flags
    people: Floats
    weight: Floats
    squared_weight: Floats
    clusters: list[Codes]  # each way of clustering, fewest clusters first
    is_weighted: bool

    def _sum(self, values: Floats) -> Floats:
        return sum_by(self.group, values, self.groups)

    @property
    def is_plain(self) -> bool:
        return not (self.clusters or self.is_weighted)

    @cached_property
    def counted(self) -> Floats:
        return self._sum(self.people)

    @cached_property
    def total(self) -> Floats:
        return self._sum(self.weight)

    @cached_property
    def rate(self) -> Floats:
        return ratio(self._sum(self.weight * self.hit), self.total)

    @cached_property
    def _kish_size(self) -> Floats:
        return np.nan_to_num(ratio(self.total**2, self._sum(self.squared_weight))) if self.is_weighted else self.total

    @cached_property
    def size(self) -> Floats:
        """The effective size, which without weights is the count."""
        if not self.is_weighted:
            return self.total
        sums = sums_by_result(self.group, self.groups, self.hit, self.people, self.weight, self.squared_weight)
        return np.minimum(self._kish_size, most_size(sums))

    @cached_property
    def is_replicated(self) -> Flags:
        """Whether a group has the two independent observations that a variance needs."""
        return spans_clusters(self.group, self.groups, self.clusters) & (self.counted > 1)

    @cached_property
    def cluster_count(self) -> int:
        return min(len(np.unique(clusters)) for clusters in self.clusters)

    def rates(self) -> Rates:
        if self.is_plain:
            return Rates(self.rate, self.size, np.ones(self.groups), np.full(self.groups, np.inf))
        variance = np.max([np.diag(spread.covariance) for spread in self._spreads], axis=0)
        design_effect = ratio(variance, ratio(self.rate * (1 - self.rate), self.size))
        usable = np.isfinite(design_effect) & self.is_replicated
        design_effect = np.where(usable, design_effect, self._worst_design_effect)
        return Rates(self.rate, self.size, design_effect, np.diag(self._df))

    def contrasts(self, first: Codes, second: Codes, on_ratio: bool) -> Contrasts:
        ones = np.ones(len(first))
        plain = Contrasts(
            self.rate[first], self.size[first], self.rate[second], self.size[second], ones, ones * np.inf, on_ratio
        )
        if self.is_plain:
            return plain
        scale = np.outer(self.rate, self.rate) if on_ratio else 1.0
        covariances = (ratio(spread.covariance, scale) for spread in self._spreads)
        variance = np.max(
            [matrix[first, first] + matrix[second, second] - 2 * matrix[first, second] for matrix in covariances],
            axis=0,
        )
        design_effect = ratio(np.maximum(variance, 0), np.add(*plain.variances))
        if on_ratio:  # with no events in one group, the gap still has a design effect to borrow
            design_effect = np.where(
                np.isfinite(design_effect), design_effect, self.contrasts(first, second, False).design_effect
            )
        worst = np.maximum(self._worst_design_effect[first], self._worst_design_effect[second])
        usable = np.isfinite(design_effect) & self.is_replicated[first] & self.is_replicated[second]
        design_effect = np.where(usable, design_effect, worst)
        found = replace(plain, design_effect=design_effect, df=self._df[first, second])
        return (
            found.within(self._worst_design_effect[first], self._worst_design_effect[second])
            if self.clusters
            else found
        )

    def without_each_cluster(self, group: int) -> tuple[Floats, Floats]:
        """A group's rate, and the share of it that remains, with each cluster left out in turn."""
        inside, clusters = self.group == group, self.clusters[0]
        size = level_count(clusters)
        weights = sum_by(clusters[inside], self.weight[inside], size)
        hits = sum_by(clusters[inside], (self.weight * self.hit)[inside], size)
        remaining = weights.sum() - weights
        return np.clip(ratio(hits.sum() - hits, remaining), 0, 1), ratio(remaining, weights.sum())

    @cached_property
    def _worst_design_effect(self) -> Floats:
        """Where no variation shows how alike a cluster's members are, each cluster counts as one observation."""
        if not self.clusters:
            return np.ones(self.groups)
        return np.maximum(self.size * np.asarray((self._by_cluster(self.clusters[0], self.weight) ** 2).sum(axis=0)), 1)

    def _by_cluster(self, clusters: Codes, values: Floats) -> Any:
        """A matrix of clusters by groups, of sums over the group's total weight."""
        shares, count = values / self.total[self.group], level_count(clusters)
        if self.groups <= _MOST_DENSE_GROUPS:
            return sum_by(clusters * self.groups + self.group, shares, count * self.groups).reshape(count, -1)
        from scipy.sparse import csr_array

        return csr_array((shares, (clusters, self.group)), (count, self.groups))

    @cached_property
    def _residual(self) -> Floats:
        return self.hit - self.rate[self.group]

    @cached_property
    def _per_person(self) -> Floats:
        return np.nan_to_num(ratio(1, self._kish_size), posinf=0)

    @cached_property
    def _spreads(self) -> list[RateCovariance]:
        """Each figure takes the largest variance among these, and the fewest degrees of freedom.

        The multiway variance alone is too small when clusters are few or unequal.
        """
        spreads = [self._cr2(clusters) for clusters in self.clusters]
        if len(spreads) == 1:
            return spreads
        if spreads:
            units, terms = float(self.cluster_count), cluster_terms(self.clusters)
            scores = [(sign, self._by_cluster(codes, self.weight * self._residual)) for sign, codes in terms]
            covariance = np.sum([sign * _gram(score) for sign, score in scores], axis=0)
        else:
            units = float(self.people.sum())
            squares = self._sum(self.squared_weight * self._residual**2)
            covariance = np.diag(np.nan_to_num(ratio(squares, self.total**2)))
        df = max(units - 1, 1)
        return [*spreads, RateCovariance(covariance * units / df, np.full((self.groups, self.groups), df))]

    @cached_property
    def _df(self) -> Floats:
        return np.min([spread.df for spread in self._spreads], axis=0)

    def _cr2(self, clusters: Codes) -> RateCovariance:
        """For group means, CR2 and its Bell-McCaffrey degrees of freedom need no matrix roots."""
        shares = self._by_cluster(clusters, self.weight)
        adjusted = self._by_cluster(clusters, self.weight * self._residual) * _inflation(shares)
        covariance = _gram(adjusted)
        # The more alike a cluster's members are, the more the large clusters carry the variance.
        independent = self.rate * (1 - self.rate) * self._per_person
        most = self.rate * (1 - self.rate) * np.asarray((shares**2).sum(axis=0))
        likeness = np.clip(ratio(np.nansum(np.diag(covariance) - independent), np.nansum(most - independent)), 0, 1)
        likeness = np.nan_to_num(likeness)
        return RateCovariance(
            covariance, _bell_mccaffrey(shares**2 * likeness + shares * self._per_person * (1 - likeness))
        )


def _gram(matrix: Any) -> Floats:
    product = matrix.T @ matrix
    return np.asarray(product if isinstance(product, np.ndarray) else product.toarray())


def _inflation(shares: Any) -> Any:
    if isinstance(shares, np.ndarray):
        return inflation(shares)
    factors = shares.tocsr(copy=True)
    factors.data = inflation(shares.data)
    return factors


def _bell_mccaffrey(variances: Any) -> Floats:
    """Degrees of freedom for each pair of groups, from each cluster's part in the variance of each group's rate."""
    totals = np.asarray(variances.sum(axis=0))
    shares = variances * np.nan_to_num(ratio(1, totals), posinf=0)
    # In each group, the adjusted scores have the variance matrix diag(diagonal + shared**2) - shared shared'.
    diagonal, shared = variances * (_inflation(shares) > 0), shares * _inflation(shares) * np.sqrt(totals)
    squares = _gram(diagonal) + _gram(shared) ** 2 - _gram(shared**2)
    traces, alone = np.asarray(diagonal.sum(axis=0)), np.diag(squares)
    return np.fmax(ratio(np.add.outer(traces, traces) ** 2, np.add.outer(alone, alone) + 2 * squares), 1)
