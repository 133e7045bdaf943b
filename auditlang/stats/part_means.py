"""The mean of what a whole fit leaves, in each part of its rows."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from auditlang.stats.arrays import Codes, Floats, combine, level_count, ratio, spans_clusters, sum_by


@dataclass(frozen=True)
class Residuals:
    """By cell."""

    people: Floats
    weight: Floats
    mean: Floats
    squares: Floats  # weighted, and about zero
    clusters: Sequence[Codes]

    def means(self, level: Codes, group: Codes | int = 0, groups: int = 1) -> list[Floats]:
        """Groups by levels: the people, their mean, its largest variance of three, and its degrees of freedom.

        What a cluster's rows share is no part of a gap among them, so a level in one is judged by the noise inside it.
        """
        levels = level_count(level)
        part = group * levels + level

        def summed(values: Floats) -> Floats:
            return sum_by(part, values, groups * levels)

        people, weight, each = summed(self.people), summed(self.weight), self.weight / self.people
        mean = ratio(summed(self.weight * self.mean), weight)
        about_mean = self.squares - self.weight * mean[part] * (2 * self.mean - mean[part])
        robust = ratio(summed(each * about_mean) * people, people - 1)
        variance, df = np.fmax(robust, summed(each * self.weight) * self.squares.sum() / self.weight.sum()), people - 1
        for clusters in self.clusters:
            if not (spans := spans_clusters(level, levels, [clusters])).any():
                continue
            unit, scores = combine(part, clusters), self.weight * (self.mean - mean[part])
            units = ratio(weight**2, summed(sum_by(unit, self.weight)[unit] * self.weight))
            units[~np.tile(spans, groups)] = np.nan
            clustered = ratio(summed(sum_by(unit, scores)[unit] * scores) * units, units - 1)
            variance, df = np.fmax(variance, clustered), np.fmin(df, units - 1)
        return [values.reshape(groups, levels) for values in (people, mean, ratio(variance, weight**2), df)]
