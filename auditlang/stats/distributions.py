"""Quantiles and tail areas. They come from scipy.special, which loads a second sooner than scipy.stats."""

import math

import numpy as np
import scipy  # loads a submodule when it is first used

from auditlang.stats.arrays import Floats

_PRACTICALLY_NORMAL = 1e12


def normal_quantile(probability: float) -> float:
    return float(scipy.special.ndtri(probability))


def critical_value(tail: float, df: Floats | float = np.inf) -> Floats:
    """The value that t exceeds with probability `tail`. With infinite df it is the normal one."""
    return np.asarray(-scipy.special.stdtrit(np.minimum(df, _PRACTICALLY_NORMAL), tail))


def usual_shortfall(df: Floats | float) -> Floats:
    """The true standard error over the median of its estimates. Few clusters usually look quieter than they are."""
    df = np.minimum(df, _PRACTICALLY_NORMAL)
    return np.where(df < 1e4, np.sqrt(df / scipy.special.chdtri(np.minimum(df, 1e4), 0.5)), 1.0)


def two_sided_p(statistic: Floats, df: Floats | float = np.inf) -> Floats:
    return np.asarray(2 * scipy.special.stdtr(np.minimum(df, _PRACTICALLY_NORMAL), -np.abs(statistic)))


def beta_quantile(probability: Floats | float, a: Floats, b: Floats) -> Floats:
    return np.asarray(scipy.special.betaincinv(a, b, probability))


def fisher_p(hits: int, size: int, other_hits: int, other_size: int) -> float:
    """Fisher's two-sided exact test that two rates are equal."""
    all_hits = hits + other_hits
    # By Hoeffding's bound, tables further than this from the middle are too unlikely for a float to hold.
    middle, reach = all_hits * size // max(size + other_size, 1), 20 * math.isqrt(min(size, other_size)) + 21
    if abs(hits - middle) > reach:
        return 0.0
    least, most = max(0, all_hits - other_size, middle - reach), min(size, all_hits, middle + reach)
    possible = np.arange(least, most + 1, dtype=float)
    before = possible[:-1]
    # Each table's probability relative to the last, which stays exact when factorials would not.
    steps = np.log((size - before) * (all_hits - before) / ((before + 1) * (other_size - all_hits + before + 1)))
    logs = np.concatenate([[0.0], np.cumsum(steps)])
    chances = np.exp(logs - logs.max())
    observed = chances[hits - int(possible[0])]
    return float(chances[chances <= observed * (1 + 1e-7)].sum() / chances.sum())


def least_fisher_p(all_hits: Floats, size: Floats, other_size: Floats) -> Floats:
    """The one-sided p of the most lopsided table that has these margins."""

    def log_ways(count: Floats, chosen: Floats) -> Floats:
        return np.asarray(-np.log1p(count) - scipy.special.betaln(chosen + 1, count - chosen + 1))

    ends = np.array([np.maximum(all_hits - other_size, 0), np.minimum(all_hits, size)])
    ways = log_ways(size, ends) + log_ways(other_size, all_hits - ends)
    return np.asarray(np.exp(ways.min(axis=0) - log_ways(size + other_size, all_hits)))


def chi_square_quantile(probability: float, df: Floats) -> Floats:
    return np.asarray(scipy.special.chdtri(df, 1 - probability))


def chi_square_p(statistic: float, df: float) -> float:
    return float(scipy.special.chdtrc(df, max(statistic, 0)))


def binomial_p(hits: float, size: float, chance: float) -> float:
    """Two-sided, as twice the smaller tail."""
    at_most = scipy.special.betainc(size - hits, hits + 1, 1 - chance) if hits < size else 1.0
    at_least = scipy.special.betainc(hits, size - hits + 1, chance) if hits > 0 else 1.0
    return min(1.0, 2 * float(min(at_most, at_least)))
