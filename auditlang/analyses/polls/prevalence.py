"""How often there is surge, and the mean multiplier."""

from dataclasses import replace

import numpy as np

from auditlang.analyses.polls import measures
from auditlang.analyses.polls.context import Context, Description
from auditlang.analyses.polls.series import Blocks, Series
from auditlang.estimators.estimates import Estimates
from auditlang.findings.robustness import Checked
from auditlang.results.figures import Check, Estimate
from auditlang.results.keys import Measure
from auditlang.stats.arrays import Floats, combine, recode, standard_error, sum_by
from auditlang.stats.jackknife import Jackknife, effective_count, means
from auditlang.stats.proportions import Rates
from auditlang.text import wording
from auditlang.text.wording import Format, is_defined

_MOST_GROWTH = 1.5  # of a standard error, when blocks are doubled
_MOST_SKEW = 2  # in e-folds of the surcharge
BARELY = 1.01  # a multiplier between 1 and this may be rounding error


def share_surging(context: Context) -> Description:
    surging = context.series.surging.astype(float)
    share = _as_a_rate(context, _figure(context, measures.SHARE_SURGING, surging))
    return _described(context.series, share, surging, without_slight_surge(context.series, share))


def mean_multiplier(context: Context) -> Description:
    mean = _allowing_for_skew(_figure(context, measures.MEAN_MULTIPLIER, context.series.multiplier))
    return _described(context.series, mean, context.series.multiplier, [])


def without_slight_surge(series: Series, share: Estimate) -> list[Check]:
    clear = series.multiplier >= BARELY
    if (clear == series.surging).all():
        return []
    floor = share.low if is_defined(share.low) else 0.9 * (share.estimate or 0)
    detail = Format.suited_to("share", share.estimate, share.se).full(float(clear.mean()))
    return [Check(f"surge only from {BARELY}", "held" if clear.mean() >= floor else "weakened", detail)]


def _mean(values: Floats, blocks: Blocks) -> Estimates:
    sums = sum_by(blocks.of_poll, np.column_stack([np.ones(len(values)), values]))[:, None, :]
    found = Jackknife.of(means, sums)
    df = effective_count(sums[..., 0]) - 1
    return Estimates(found.estimate, standard_error(found.variance), df, [None], f"jackknife over {blocks.words}")


def _figure(context: Context, measure: Measure, values: Floats) -> Estimate:
    estimates = _mean(values, context.series.blocks)
    return estimates.figure(context.key(measure), 0, context.levels, tests_zero=False)


def _allowing_for_skew(mean: Estimate) -> Estimate:
    """Days with little surge also vary little, so the upper limit is taken on the logarithm of the mean surcharge."""
    if not (is_defined(mean.estimate) and is_defined(mean.high) and mean.estimate > 1):
        return mean
    surcharge = mean.estimate - 1
    growth = np.exp(min((mean.high - mean.estimate) / surcharge, _MOST_SKEW))
    return replace(mean, high=max(mean.high, 1 + surcharge * float(growth)))


def _as_a_rate(context: Context, figure: Estimate) -> Estimate:
    """With the interval of a rate, at the sample size that the standard error implies."""
    polls, rate = len(context.series), figure.estimate or 0
    if not figure.df:
        return figure
    # Where blocks do not differ there is no standard error, and each block counts as one observation.
    size = min(rate * (1 - rate) / figure.se**2, polls) if is_defined(figure.se) else figure.df + 1
    rates = Rates(*(np.array([value], dtype=float) for value in (rate, polls, polls / size, figure.df)))
    low, high = rates.interval(context.levels.tail)
    return replace(figure, low=float(low[0]), high=float(high[0]), among=polls)


def _described(series: Series, figure: Estimate, values: Floats, more: list[Check]) -> Description:
    number = Format.suited_to(figure.scale, figure.estimate, figure.se)
    if not (is_defined(figure.low) and is_defined(figure.high)):
        return Description(figure, number)
    point_hours = combine(series.point, recode((series.elapsed // 3600).astype(np.intp)))
    even = float(np.mean(sum_by(point_hours, values) / np.bincount(point_hours)))
    is_inside = figure.low <= even <= figure.high
    checks = [Check("equal weight for each point-hour", "held" if is_inside else "weakened", number.full(even))]
    if is_defined(figure.se):
        growth = float(np.nan_to_num(_mean(values, series.blocks.doubled).se[0])) / figure.se
        detail = f"the standard error is {wording.fixed(growth, 1)} times as large"
        checks.append(Check("blocks of time twice as long", "held" if growth <= _MOST_GROWTH else "weakened", detail))
    return Description(figure, number, Checked([], [*checks, *series.blocks.checks, *more], figure.df or np.inf))
