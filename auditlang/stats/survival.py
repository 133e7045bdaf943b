"""Runs in a series with gaps, and the Kaplan-Meier estimate of how long they last."""

from dataclasses import dataclass

import numpy as np

from auditlang.stats.arrays import Codes, Flags, Floats, level_count, ratio, recode
from auditlang.stats.distributions import critical_value, two_sided_p

_BATCH_ELEMENTS = 1_000_000


@dataclass(frozen=True)
class Runs:
    """Those whose start was seen."""

    first: Codes
    last: Codes
    ended: Flags  # whether the observation after the last was seen
    unseen_starts: int


def find_runs(active: Flags, follows: Flags) -> Runs:
    """`follows` is whether an observation comes straight after the one before it, so the first is false."""
    continues = active & follows & np.roll(active, 1)
    first, last = np.flatnonzero(active & ~continues), np.flatnonzero(active & ~np.roll(continues, -1))
    seen = follows[first]
    return Runs(first[seen], last[seen], np.roll(follows, -1)[last[seen]], int((~seen).sum()))


@dataclass(frozen=True)
class Lifetimes:
    """Counts by cluster and length."""

    lengths: Floats
    ended: Floats
    leaving: Floats  # ended or censored

    @classmethod
    def of(cls, length: Floats, ended: Flags, cluster: Codes) -> "Lifetimes":
        lengths, column = np.unique(length, return_inverse=True)
        row = recode(cluster)
        counts = np.zeros((2, level_count(row), len(lengths)))
        np.add.at(counts[0], (row, column), ended)
        np.add.at(counts[1], (row, column), 1)
        return cls(lengths, counts[0], counts[1])

    @property
    def clusters(self) -> int:
        return len(self.ended)

    @property
    def survival(self) -> Floats:
        """The share that outlast each length."""
        return self._curves(np.ones((1, self.clusters)))[0]

    @property
    def median(self) -> float:
        """Infinite if the curve never falls to a half."""
        return float(self._medians(np.ones((1, self.clusters)))[0])

    def resampled_medians(self, draws: int, seed: int) -> Floats:
        even = np.full(self.clusters, 1 / self.clusters)
        weights = np.random.default_rng(seed).multinomial(self.clusters, even, draws).astype(float)
        batches = np.array_split(weights, min(draws, 1 + draws * len(self.lengths) // _BATCH_ELEMENTS))
        return np.concatenate([self._medians(batch) for batch in batches])

    def _curves(self, weights: Floats) -> Floats:
        at_risk = np.cumsum((weights @ self.leaving)[:, ::-1], axis=1)[:, ::-1]
        return np.cumprod(1 - np.nan_to_num(ratio(weights @ self.ended, at_risk)), axis=1)

    def _medians(self, weights: Floats) -> Floats:
        return np.append(self.lengths, np.inf)[(self._curves(weights) > 0.5 + 1e-12).sum(axis=1)]


def expanded_percentiles(draws: Floats, clusters: float, tail: float) -> tuple[float, float]:
    """A percentile interval, widened as a t interval would be for this few clusters (Hesterberg)."""
    reach = critical_value(tail, clusters - 1) * np.sqrt(clusters / (clusters - 1))
    beyond = int(float(two_sided_p(reach)) / 2 * len(draws))
    in_order = np.sort(draws)
    return float(in_order[beyond]), float(in_order[-1 - beyond])
