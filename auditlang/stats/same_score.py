"""Gaps between groups at the same score: least squares with a fixed effect and a slope for each bin of the score."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from auditlang.stats.arrays import (
    Codes,
    Flags,
    Floats,
    level_count,
    middle_ranks,
    ratio,
    recode,
    spans_clusters,
    sum_by,
)
from auditlang.stats.influence import Influence, Sample
from auditlang.stats.sandwich import inflation

_FEWEST_FOR_A_SLOPE = 10
_ROUNDING = 1e-11


def merged_bins(fine: Codes, people: Floats, count: float) -> Codes:
    """About so many bins of equal size, from finer ones that are numbered in order."""
    return recode(np.floor(middle_ranks(sum_by(fine, people)) * count))[fine]


def _quotient(top: Floats | float, bottom: Floats) -> Floats:
    return np.where(bottom > 0, ratio(top, bottom), 0.0)


@dataclass(frozen=True)
class SameScore:
    """The sample's last column is the score. Only the cells that are `used` take part."""

    sample: Sample
    group: Codes
    groups: int
    bin: Codes
    used: Flags
    outcome: int = 0

    @cached_property
    def _weight(self) -> Floats:
        return self.sample.moments.weight * self.used

    @cached_property
    def _stratum(self) -> Codes:
        return self.bin * self.groups + self.group

    def _less_means(self, values: Floats, by: Codes) -> Floats:
        return np.asarray(values - _quotient(sum_by(by, self._weight * values), sum_by(by, self._weight))[by])

    def _score_products(self, column: int) -> Floats:
        """For each bin, the sum of the score times a column, both about their group's mean in the bin."""
        moments = self.sample.moments
        score, other = (self._less_means(moments.mean[:, at], self._stratum) for at in (-1, column))
        return sum_by(self.bin, self.used * moments.scatter[:, -1, column] + self._weight * score * other)

    @cached_property
    def _people(self) -> Floats:
        return sum_by(self.bin, self.sample.people * self.used)

    @cached_property
    def _score_spread(self) -> Floats:
        """Zero for a bin that gets no slope."""
        spread = self._score_products(-1)
        size = sum_by(self.bin, self._weight * self.sample.moments.mean[:, -1] ** 2)
        return np.asarray(spread * ((spread > _ROUNDING * size) & (self._people >= _FEWEST_FOR_A_SLOPE)))

    @cached_property
    def _levelled(self) -> Floats:
        """Each cell's combination of the columns that takes out the slope. Without it, wide bins would invent gaps."""
        combination = np.zeros((len(self.bin), self.sample.moments.varying))
        combination[:, self.outcome] = 1
        combination[:, -1] = -_quotient(self._score_products(self.outcome), self._score_spread)[self.bin]
        return combination

    @cached_property
    def _table(self) -> Floats:
        """The weight in each bin of each group."""
        return sum_by(self._stratum, self._weight, level_count(self.bin) * self.groups).reshape(-1, self.groups)

    @cached_property
    def _mix(self) -> Floats:
        return _quotient(self._table, self._table.sum(axis=1, keepdims=True))

    @cached_property
    def _gram(self) -> Floats:
        shared = self._table.T @ self._mix
        np.fill_diagonal(shared, 0)
        return np.diag(shared.sum(axis=1)) - shared

    @cached_property
    def _inverse(self) -> Floats:
        return np.linalg.pinv(self._gram, 1e-12, hermitian=True)

    def _by_cell(self, of_groups: Floats) -> Floats:
        return np.asarray(of_groups[self.group] - (self._mix @ of_groups)[self.bin])

    @cached_property
    def _fit(self) -> tuple[Floats, Floats, Floats]:
        """Each group's level, and each cell's mean residual and sum of squared residuals."""
        moments = self.sample.moments
        values = self._less_means((moments.mean * self._levelled).sum(axis=1), self.bin)
        levels = self._inverse @ sum_by(self.group, self._weight * values, self.groups)
        residual = values - self._by_cell(levels)
        within = np.einsum("ci,cij,cj->c", self._levelled, moments.scatter, self._levelled)
        return levels, residual, self.used * np.maximum(within, 0) + self._weight * residual**2

    @cached_property
    def _leverage(self) -> Floats:
        reach = self._mix @ self._inverse
        quadratic = np.diag(self._inverse)[self.group] - 2 * reach[self.bin, self.group]
        quadratic += ((reach * self._mix).sum(axis=1) + _quotient(1, self._table.sum(axis=1)))[self.bin]
        slope = _quotient(1, self._people) * (self._score_spread > 0)
        return np.asarray(quadratic * self._weight / self.sample.people + slope[self.bin])

    def are_mostly_apart(self, first: int, second: int) -> bool:
        """Whether most of the smaller group lie in bins that lack the other. A small one cannot be everywhere."""
        both = self._table[:, [first, second]]
        sizes = both.sum(axis=0)
        return bool((both[(both > 0).all(axis=1)].sum(axis=0) < sizes / 2)[sizes.argmin()])

    def gap(self, first: int, second: int) -> "Gap | None":
        """None if the two groups' scores do not overlap."""
        sample, contrast = self.sample, np.eye(self.groups)[first] - np.eye(self.groups)[second]
        if not np.allclose(self._gram @ self._inverse @ contrast, contrast, atol=1e-6):
            return None
        levels, residual, squares = self._fit
        pull = self._by_cell(self._inverse @ contrast) * self.used
        pull *= np.abs(pull) > _ROUNDING * np.abs(pull).max()
        leverage = self._leverage
        if sample.clusters:
            part = self._weight * pull**2
            leverage = sum_by(sample.clusters[0], part)[sample.clusters[0]] / part.sum()
        inflated = pull * inflation(leverage)
        influence = replace(
            sample.constant(float(levels @ contrast)),
            center=inflated * residual,
            slopes=inflated[:, None] * self._levelled,
        )
        noise = _quotient(sum_by(self.bin, squares), np.maximum(self._people - 1, 0))
        reach = sum_by(self.bin, self._weight * pull * sample.moments.mean[:, -1])
        from_slopes = float(_quotient(noise * reach**2, self._score_spread).sum())
        mean_square = _quotient(sum_by(self.bin, squares), self._table.sum(axis=1) * (1 - _quotient(1, self._people)))
        pooled = float((sample.squared.weight * pull**2) @ mean_square[self.bin])

        counted = pull != 0
        people = sum_by(self.group, sample.people * counted, self.groups)[[first, second]]
        spans = spans_clusters(self.group[counted], self.groups, [codes[counted] for codes in sample.clusters])
        total = sample.moments.gram[self.outcome, self.outcome]
        has_noise = people.min() > 1 and spans[[first, second]].all() and squares[counted].sum() > _ROUNDING * total
        return Gap(
            influence,
            sample.variance(influence) + from_slopes if has_noise else np.nan,
            pooled + from_slopes if has_noise else np.nan,
            sample.df(influence, np.select([self.group == first, self.group == second], [0, 1], 2)),
            float(people.min()),
        )


@dataclass(frozen=True)
class Gap:
    influence: Influence
    variance: float
    pooled_variance: float  # if the groups are equally noisy within each bin
    df: float
    fewer: float  # the people of the smaller group who have someone to be compared with
