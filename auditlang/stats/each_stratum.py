"""Two groups in each stratum alone: whether they meet there, and how their rates compare."""

import numpy as np

from auditlang.stats.arrays import Codes, Flags, Floats, combine, level_count, ratio, sum_by
from auditlang.stats.heavy_rows import most_size
from auditlang.stats.moments import Moments
from auditlang.stats.proportions import Contrasts, Interval
from auditlang.stats.strata import Side

FEWEST_IN_A_PART = 5  # of each group. With fewer it cannot be shown to fail, and would only dilute the others.
_LEAST_SPREAD = 0.1  # of a number's standard deviation overall
_PLAINLY_CHANCE = 1.5  # standard errors from parity


def lacks_counterparts(first: Floats, second: Floats) -> bool:
    """From the people of two groups in each stratum: whether most of either are where the other has nobody.

    A small group cannot be everywhere, so the larger is held only to the counterparts that chance would give it.
    """
    smaller, larger = sorted((first, second), key=np.sum)
    if not smaller.any():
        return False
    both = smaller + larger
    by_chance = larger @ (1 - (larger.sum() / both.sum()) ** np.maximum(both - 1, 0))
    return bool(smaller @ (larger > 0) < smaller.sum() / 2 or larger @ (smaller > 0) < by_chance / 2)


def hardly_varies(moments: Moments, column: int, strata: Codes) -> bool:
    """Of a number: whether most of those on the rarer side of its mean are in strata that all but fix it."""
    weight, values = (
        moments.weight,
        moments.mean[:, column] - np.average(moments.mean[:, column], weights=moments.weight),
    )
    unit = np.eye(moments.columns)[:, [column]]
    squares = weight * values**2 + moments.products_within(unit, unit)[:, 0]
    within = ratio(
        sum_by(strata, squares) - ratio(sum_by(strata, weight * values) ** 2, sum_by(strata, weight)),
        sum_by(strata, weight),
    )
    is_fixed = (within < _LEAST_SPREAD**2 * squares.sum() / weight.sum())[strata]
    side = min(values > 0, values <= 0, key=weight.__matmul__)
    return bool(weight @ (side & is_fixed) > weight @ side / 2)


def people_by_stratum(first: Side, second: Side) -> list[Floats]:
    strata = max(level_count(side.stratum) for side in (first, second))
    return [sum_by(side.stratum, side.people, strata) for side in (first, second)]


def stratum_contrasts(
    first: Side, second: Side, on_ratio: bool, fewest: int = FEWEST_IN_A_PART
) -> tuple[Codes, Contrasts]:
    """The strata that hold enough of both groups, and the two rates in each."""
    strata = np.flatnonzero(np.minimum(*people_by_stratum(first, second)) >= fewest)
    sides = [side.only(np.isin(side.stratum, strata)) for side in (first, second)]
    count, codes = len(strata), [np.searchsorted(strata, side.stratum) for side in sides]
    sums = np.concatenate([side.by_result(code, count) for side, code in zip(sides, codes, strict=True)], axis=2)
    _, totals, squares = sums.sum(axis=1).reshape(3, 2, count)
    rates = sums[1, 1].reshape(2, count) / totals
    sizes = np.minimum(totals**2 / squares, most_size(sums).reshape(2, count))
    plain = Contrasts(rates[0], sizes[0], rates[1], sizes[1], np.ones(count), np.full(count, np.inf), on_ratio)

    stratum, side = np.concatenate(codes), np.repeat([0, 1], [len(code) for code in codes])
    hit, weight, squared = (
        np.concatenate([getattr(each, name) for each in sides]) for name in ("hit", "weight", "squared_weight")
    )
    influence = (1 - 2 * side) * (hit - rates[side, stratum]) / totals[side, stratum]
    variance, df, worst = sum_by(stratum, influence**2 * squared, count), plain.df, plain.design_effect
    for clusters in map(np.concatenate, zip(*(each.clusters for each in sides), strict=True)):
        shares = weight / totals[side, stratum]
        units = np.array([ratio(1, _sum_of_squares(stratum, clusters, shares * (side == at))) for at in (0, 1)])
        df = np.minimum(df, units.min(axis=0) - 1)
        variance = np.fmax(variance, _sum_of_squares(stratum, clusters, influence * weight) * (1 + ratio(1, df)))
        worst = np.maximum(worst, (sizes / units).max(axis=0))
    effect = ratio(variance, (rates * (1 - rates) / sizes).sum(axis=0))
    # Where nothing varies, each cluster counts as one observation.
    effect = np.where(np.isfinite(effect), np.maximum(effect, 1), worst)
    tested = np.flatnonzero(df >= 1)
    return strata[tested], Contrasts(rates[0], sizes[0], rates[1], sizes[1], effect, df, on_ratio).at(tested)


def _sum_of_squares(stratum: Codes, clusters: Codes, values: Floats) -> Floats:
    """For each stratum, of its clusters' sums."""
    unit = combine(stratum, clusters)
    return sum_by(stratum, sum_by(unit, values)[unit] * values)


def telling_interval(contrasts: Contrasts, tail: float) -> Interval:
    """Unbounded for those that are plainly within chance, since the strata may be very many."""
    pooled = contrasts.pooled_rate
    variance = pooled * (1 - pooled) * (1 / contrasts.size + 1 / contrasts.other_size)
    telling: Flags = np.abs(contrasts.rate - contrasts.other_rate) > _PLAINLY_CHANCE * np.sqrt(variance)
    low, high = np.full(len(pooled), -np.inf), np.full(len(pooled), np.inf)
    if telling.any():
        low[telling], high[telling] = contrasts.at(np.flatnonzero(telling)).interval(tail)
    return low, high
