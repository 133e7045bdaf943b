"""Cluster-robust variances, from sums by cell."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import combinations

import numpy as np

from auditlang.stats.arrays import Codes, Flags, Floats, combine, dummies, level_count, ratio, sum_by
from auditlang.stats.least_squares import Fit
from auditlang.stats.moments import Moments, demean

_BATCH_ELEMENTS = 2_000_000
_CONTRASTS_AT_ONCE = 16
_FEW_DIRECTIONS = 12
_MOST_KEPT = 60_000_000  # elements, though small clusters need far fewer
_ROUNDING = 1e-12


def cluster_terms(dimensions: Sequence[Codes]) -> Iterator[tuple[int, Codes]]:
    """Each way of clustering and each intersection of them, with its sign in the multiway variance."""
    for size in range(1, len(dimensions) + 1):
        for chosen in combinations(dimensions, size):
            yield (1 if size % 2 else -1), combine(*chosen)


def inflation(leverage: Floats) -> Floats:
    """What restores the noise that a fit hides in a residual. Zero where the residual alone determines the fit."""
    return np.where(leverage < 1 - 1e-9, np.maximum(1 - leverage, 1e-9) ** -0.5, 0.0)


def cr1(scores: Floats, contrasts: Floats, dimensions: Sequence[Codes], rows: float, parameters: int) -> Floats:
    """Each contrast's variance. As in fixest, every term takes the factor of the dimension with the fewest clusters.

    A multiway variance that is not above zero gives way to the largest one-way variance.
    """
    terms = [(sign, (sums := sum_by(codes, scores)).T @ sums) for sign, codes in cluster_terms(dimensions)]
    counts = np.array([level_count(codes) for codes in dimensions])
    factors = ratio(counts * (rows - 1), (counts - 1) * (rows - parameters))
    one_way = np.array([quadratic(products, contrasts) for _, products in terms[: len(dimensions)]])
    largest = np.max(one_way * factors[:, None], axis=0)
    if len(dimensions) == 1:
        return np.asarray(largest)
    covariance = np.sum([sign * products for sign, products in terms], axis=0)
    is_positive = quadratic(covariance, contrasts) > 1e-10 * one_way.max(axis=0)
    values, vectors = np.linalg.eigh(covariance)
    if values.min(initial=0) < 0:
        covariance = (vectors * np.maximum(values, 0)) @ vectors.T
    return np.where(is_positive, quadratic(covariance, contrasts) * factors[counts.argmin()], largest)


def quadratic(matrix: Floats, vectors: Floats) -> Floats:
    return np.asarray(((matrix @ vectors) * vectors).sum(axis=0))


def effects_basis(weight: Floats, absorbed: Sequence[Codes], others: Sequence[Codes]) -> Floats:
    """An orthonormal basis, by cell, for a constant and the `others` fixed effects, net of the `absorbed` ones."""
    indicators = np.hstack([np.ones((len(weight), 1)), *map(dummies, others)])
    indicators /= np.sqrt(weight @ indicators)
    if absorbed:
        indicators = demean(indicators, weight, absorbed)
    values, vectors = np.linalg.eigh(indicators.T @ (indicators * weight[:, None]))
    real = values > 1e-10
    return np.asarray(indicators @ (vectors[:, real] / np.sqrt(values[real])))


@dataclass(frozen=True)
class Whitened:
    """A fit whose regressors are made orthonormal. Fixed effects that cut across clusters are among them."""

    moments: Moments
    fit: Fit
    effects: Floats
    clusters: Codes
    kept: list[tuple[Codes, Floats, Floats]] = field(default_factory=list)  # the leverages, once found

    @property
    def rank(self) -> int:
        return len(self.fit.kept) + int(self.effects.shape[1])

    def directions(self, contrasts: Floats) -> Floats:
        return np.vstack([self.fit.whitening.T @ contrasts, np.zeros((self.effects.shape[1], contrasts.shape[1]))])

    def cluster_products(self, combination: Floats) -> Floats:
        """For each cluster, the sum of each orthonormal regressor times a combination of columns."""
        regressors = self.moments.products(self.fit.whitening, combination)
        effects = self.effects * (self.moments.weight * (self.moments.mean @ combination))[:, None]
        return np.hstack([sum_by(self.clusters, regressors), sum_by(self.clusters, effects)])

    def cluster_leverages(self) -> Iterator[tuple[Codes, Floats, Floats]]:
        """Batches of clusters, with the eigenvalues and eigenvectors of the orthonormal regressors' cross-products.

        Each vector is a row. Those whose values are zero may be left out.
        """
        if not self.kept and level_count(self.clusters) * max(self.rank, 2 * _FEW_DIRECTIONS) ** 2 <= _MOST_KEPT:
            self.kept.extend(list(self._leverages()))
        return iter(self.kept or self._leverages())

    def _leverages(self) -> Iterator[tuple[Codes, Floats, Floats]]:
        moments, whitening = self.moments, self.fit.whitening
        sizes = np.bincount(self.clusters)
        cells_in_order, starts = np.argsort(self.clusters, kind="stable"), np.cumsum(sizes) - sizes
        varying = np.pad(whitening[: moments.varying], ((0, 0), (0, self.effects.shape[1])))
        for size in np.unique(sizes):
            alike = np.flatnonzero(sizes == size)
            width = max(self.rank, moments.columns, 8)
            is_thin = 2 * (size + moments.varying) < self.rank
            elements = width * (size + (moments.varying if is_thin else width))
            for batch in np.array_split(alike, min(len(alike), 1 + len(alike) * elements // _BATCH_ELEMENTS)):
                cells = cells_in_order[starts[batch][:, None] + np.arange(size)]
                rows = np.concatenate([moments.mean[cells] @ whitening, self.effects[cells]], axis=2)
                rows *= np.sqrt(moments.weight[cells])[:, :, None]
                scatter = moments.squared(moments.within[cells].sum(axis=1))
                if is_thin:
                    yield batch, *_thin_eigenpairs(rows, scatter, varying)
                else:
                    for chosen, values, vectors in _eigenpairs(rows.mT @ rows + varying.T @ scatter @ varying):
                        yield batch[chosen], values, vectors


def _thin_eigenpairs(rows: Floats, scatter: Floats, varying: Floats) -> tuple[Floats, Floats]:
    """Where cells and varying columns are far fewer than the regressors, from the products of those few."""
    # In orthonormal terms first, or a column in large units would drown the others.
    basis, triangle = np.linalg.qr(varying.T)
    spreads, axes = np.linalg.eigh(triangle @ scatter @ triangle.T)
    rows = np.concatenate([rows, (axes * np.sqrt(np.maximum(spreads, 0))[:, None]).mT @ basis.T], axis=1)
    values, mixes = np.linalg.eigh(rows @ rows.mT)
    real = values > _ROUNDING * values[:, -1:]
    vectors = (mixes / np.sqrt(np.where(real, values, np.inf))[:, None]).mT @ rows
    return (values * real)[:, real.any(axis=0)], vectors[:, real.any(axis=0)]


def _eigenpairs(grams: Floats) -> Iterator[tuple[Flags, Floats, Floats]]:
    """A large matrix that a few directions span, as a cluster's few rows do, is first reduced to those."""
    left = np.ones(len(grams), dtype=bool)
    if grams.shape[1] > 2 * _FEW_DIRECTIONS:
        span = np.linalg.qr(grams @ np.random.default_rng(0).normal(size=(grams.shape[1], _FEW_DIRECTIONS))).Q
        values, vectors = np.linalg.eigh(span.mT @ grams @ span)
        size = np.trace(grams, axis1=1, axis2=2)
        left = np.abs(values.sum(axis=1) - size) > _ROUNDING * size
        real = (values > _ROUNDING * size[:, None])[~left].any(axis=0)
        yield ~left, values[~left][:, real], (span @ vectors[:, :, real])[~left].mT
    if left.any():
        values, vectors = np.linalg.eigh(grams[left])
        yield left, values, vectors.mT


def cr2(model: Whitened, contrasts: Floats) -> tuple[Floats, Floats]:
    """The bias-reduced variance of each contrast, and its Bell-McCaffrey degrees of freedom."""
    scores, directions = model.cluster_products(model.fit.residual), model.directions(contrasts)
    count = contrasts.shape[1]
    variance, trace, squares = np.zeros((3, count))
    shared = np.zeros((count, model.rank, model.rank))
    for batch, leverages, axes in model.cluster_leverages():
        along, inflated = axes @ scores[batch][:, :, None], axes * inflation(leverages)[:, :, None]
        for start in range(0, count, _CONTRASTS_AT_ONCE):
            some = slice(start, start + _CONTRASTS_AT_ONCE)
            adjusted = inflated @ directions[:, some]
            variance[some] += ((along.mT @ adjusted) ** 2).sum(axis=(0, 1))
            reach = leverages[:, :, None] * adjusted
            overlap = (reach**2).sum(axis=1)
            diagonal = (adjusted * reach).sum(axis=1) - overlap
            trace[some] += diagonal.sum(axis=0)
            squares[some] += (diagonal**2 - overlap**2).sum(axis=0)
            by_contrast = (reach.mT @ axes).transpose(1, 0, 2)
            shared[some] += by_contrast.mT @ by_contrast
    # If it would miss much of the noise even among independent rows, one cluster alone determines the contrast.
    variance[trace < 0.8 * (directions**2).sum(axis=0)] = np.nan
    return variance, np.fmax(ratio(trace**2, squares + (shared**2).sum(axis=(1, 2))), 1)
