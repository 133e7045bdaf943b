"""A regression's slope in each part of its rows, from what the whole fit leaves."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from auditlang.stats.arrays import Codes, Floats, combine, ratio, spans_clusters, sum_by

_ROUNDING = 1e-9
_FEWEST_DF = 4


@dataclass(frozen=True)
class Leftovers:
    """By cell. The three columns are the attribute net of the controls, what the controls predict, and the residual."""

    people: Floats
    weight: Floats
    sums: Floats  # cells by columns, weighted
    products: Floats  # cells by columns by columns, weighted
    noise: Floats  # the variance of the cell's weighted residuals' sum
    clusters: Sequence[Codes]

    def slopes(
        self, part: Codes, least_spread: float = 0, within_clusters: bool = False
    ) -> tuple[Floats, Floats, Floats]:
        """Of the residual on the attribute, with each part's own level and its own slope on the prediction.

        Also the largest of its pooled, robust and clustered errors, and its degrees of freedom. It is undefined where
        few rows carry it, or the attribute's standard deviation is under `least_spread` of the overall one. With
        `within_clusters`, a part that lies in one cluster is judged by the noise inside it.
        """
        weight = sum_by(part, self.weight)
        mean = np.nan_to_num(ratio(sum_by(part, self.sums), weight[:, None]))[part]

        def about_means(one: int, other: int) -> Floats:
            centered = self.sums[:, other] - self.weight * mean[:, other]
            return self.products[:, one, other] - self.sums[:, one] * mean[:, other] - mean[:, one] * centered

        squares, shared = about_means(1, 1), about_means(0, 1)
        spread = sum_by(part, squares)
        spread = np.where(spread > _ROUNDING * sum_by(part, self.products[:, 1, 1]), spread, np.inf)
        along, explained = ((sum_by(part, each) / spread)[part] for each in (shared, about_means(1, 2)))
        pull = np.maximum(about_means(0, 0) - 2 * along * shared + along**2 * squares, 0)
        score = about_means(0, 2) - along * about_means(1, 2) - explained * (shared - along * squares)
        information = sum_by(part, pull)
        slope = ratio(sum_by(part, score), information)
        pooled = information * self.noise.sum() / self.weight.sum()
        variance = np.fmax(sum_by(part, np.nan_to_num(ratio(pull * self.noise, self.weight))), pooled)
        df = ratio(information**2, sum_by(part, pull**2 / self.people)) - 1
        for clusters in self.clusters:
            unit, left = combine(part, clusters), score - np.nan_to_num(slope)[part] * pull
            units = ratio(information**2, sum_by(part, sum_by(unit, pull)[unit] * pull))
            if within_clusters:
                units = np.where(spans_clusters(part, len(units), [clusters]), units, np.nan)
            clustered = ratio(sum_by(part, sum_by(unit, left)[unit] * left) * units, units - 1)
            variance, df = np.fmax(variance, clustered), np.fmin(df, units - 1)
        overall = self.products[:, 0, 0].sum() / self.weight.sum()
        is_told = (df >= _FEWEST_DF) & (information > max(least_spread**2, _ROUNDING) * overall * weight)
        return np.where(is_told, slope, np.nan), ratio(np.sqrt(variance), information), np.where(is_told, df, 1)
