"""One rate in each of several groups, from cells that may be weighted and clustered."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from auditlang.stats.arrays import Codes, Flags, Floats, level_count, ratio, spans_clusters, sum_by
from auditlang.stats.proportions import Contrasts, Rates
from auditlang.stats.sandwich import cluster_terms


@dataclass(frozen=True)
class Spread:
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
    def size(self) -> Floats:
        """Kish's effective size, which without weights is the count."""
        return np.nan_to_num(ratio(self.total**2, self._sum(self.squared_weight))) if self.is_weighted else self.total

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
        design_effect = ratio(np.diag(self._spread.covariance), ratio(self.rate * (1 - self.rate), self.size))
        usable = np.isfinite(design_effect) & self.is_replicated
        design_effect = np.where(usable, design_effect, self._worst_design_effect)
        return Rates(self.rate, self.size, design_effect, np.diag(self._spread.df))

    def contrasts(self, first: Codes, second: Codes, on_ratio: bool) -> Contrasts:
        ones = np.ones(len(first))
        plain = Contrasts(
            self.rate[first], self.size[first], self.rate[second], self.size[second], ones, ones * np.inf, on_ratio
        )
        if self.is_plain:
            return plain
        covariance = self._spread.covariance
        if on_ratio:
            covariance = ratio(covariance, np.outer(self.rate, self.rate))
        variance = covariance[first, first] + covariance[second, second] - 2 * covariance[first, second]
        design_effect = ratio(np.maximum(variance, 0), np.add(*plain.variances))
        if on_ratio:  # with no events in one group, the gap still has a design effect to borrow
            design_effect = np.where(
                np.isfinite(design_effect), design_effect, self.contrasts(first, second, False).design_effect
            )
        worst = np.maximum(self._worst_design_effect[first], self._worst_design_effect[second])
        usable = np.isfinite(design_effect) & self.is_replicated[first] & self.is_replicated[second]
        design_effect = np.where(usable, design_effect, worst)
        return replace(plain, design_effect=design_effect, df=self._spread.df[first, second])

    def without_each_cluster(self, group: int) -> tuple[Floats, Floats]:
        """A group's rate, and the share of it that remains, with each cluster left out in turn."""
        own, clusters = self.group == group, self.clusters[0]
        size = level_count(clusters)
        weights = sum_by(clusters[own], self.weight[own], size)
        hits = sum_by(clusters[own], (self.weight * self.hit)[own], size)
        remaining = weights.sum() - weights
        return np.clip(ratio(hits.sum() - hits, remaining), 0, 1), ratio(remaining, weights.sum())

    @cached_property
    def _worst_design_effect(self) -> Floats:
        """Where no variation shows how alike a cluster's members are, each cluster counts as one observation."""
        if not self.clusters:
            return np.ones(self.groups)
        return np.maximum(self.size * np.asarray((self._shares**2).sum(axis=0)), 1)

    def _by_cluster(self, clusters: Codes, values: Floats) -> Any:
        """A sparse matrix of clusters by groups, of sums over the group's total weight."""
        from scipy.sparse import csr_array

        return csr_array(
            (values / self.total[self.group], (clusters, self.group)), (level_count(clusters), self.groups)
        )

    @cached_property
    def _shares(self) -> Any:
        return self._by_cluster(self.clusters[0], self.weight)

    @cached_property
    def _spread(self) -> Spread:
        residual = self.hit - self.rate[self.group]
        if len(self.clusters) == 1:
            return self._cr2(self._by_cluster(self.clusters[0], self.weight * residual))
        if self.clusters:
            units = float(self.cluster_count)
            scores = [
                (sign, self._by_cluster(codes, self.weight * residual)) for sign, codes in cluster_terms(self.clusters)
            ]
            values, vectors = np.linalg.eigh(sum(sign * (score.T @ score).toarray() for sign, score in scores))
            covariance = (vectors * np.maximum(values, 0)) @ vectors.T
        else:
            units = float(self.people.sum())
            covariance = np.diag(np.nan_to_num(ratio(self._sum(self.squared_weight * residual**2), self.total**2)))
        df = max(units - 1, 1)
        return Spread(covariance * units / df, np.full((self.groups, self.groups), df))

    def _cr2(self, scores: Any) -> Spread:
        """For group means, CR2 and its Bell-McCaffrey degrees of freedom need no matrix roots."""
        shares = self._shares
        inflation = shares.copy()
        inflation.data = np.where(shares.data < 1 - 1e-9, np.maximum(1 - shares.data, 1e-9) ** -0.5, 0.0)
        adjusted = scores * inflation
        per_person = np.nan_to_num(ratio(1, self.size), posinf=0)
        # The variance matrix of the adjusted scores is, for each group, diag(own + shared**2) - shared shared'.
        own = shares * (inflation > 0) * per_person
        shared = shares * inflation * np.sqrt(per_person)
        squares = (own.T @ own).toarray() + (shared.T @ shared).toarray() ** 2 - ((shared**2).T @ shared**2).toarray()
        traces, alone = np.asarray(own.sum(axis=0)), np.diag(squares)
        df = ratio(np.add.outer(traces, traces) ** 2, np.add.outer(alone, alone) + 2 * squares)
        return Spread((adjusted.T @ adjusted).toarray(), np.fmax(df, 1))
