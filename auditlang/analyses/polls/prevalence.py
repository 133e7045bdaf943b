"""How much surge there is: how often it occurs, how high it goes, and how long its episodes last."""

from dataclasses import dataclass, replace

import numpy as np

from auditlang.aggregates.subsets import FEWEST_CLUSTERS
from auditlang.analyses.polls import measures
from auditlang.analyses.polls.series import LONGEST_GAP, Blocks, Context, Description, Series
from auditlang.estimators.estimates import Estimates
from auditlang.findings.robustness import Checked
from auditlang.results.figures import Check, Estimate
from auditlang.results.keys import Measure
from auditlang.stats.arrays import Floats, combine, recode, standard_error, sum_by
from auditlang.stats.jackknife import Jackknife, effective_count, means
from auditlang.stats.proportions import Rates
from auditlang.stats.survival import Lifetimes, Runs, expanded_percentiles, find_runs
from auditlang.text import catalog, wording
from auditlang.text.wording import Format, is_defined

_MOST_GROWTH = 1.5  # of a standard error, when blocks are doubled
_MOST_SKEW = 2  # in e-folds of the surcharge
BARELY = 1.01  # a multiplier between 1 and this may be rounding error
DRAWS = 1999
FEWEST_ENDED = 20
_MOST_STEPS = 300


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
    return _mean(values, context.series.blocks).figure(context.key(measure), 0, context.levels, tests_zero=False)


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


@dataclass(frozen=True)
class Episodes:
    runs: Runs
    minutes: Lifetimes

    @classmethod
    def of(cls, series: Series, longest_gap: float) -> "Episodes":
        runs = find_runs(series.surging, series.follows(longest_gap))
        # No end could have been seen before the next poll was due. Half an interval keeps that so under jitter.
        end = series.seconds[runs.last + runs.ended] + np.where(runs.ended, 0, series.interval / 2)
        step = min(1, series.interval / 100)
        minutes = np.rint((end - series.seconds[runs.first]) / step) * step / 60
        return cls(runs, Lifetimes.of(minutes, runs.ended, series.blocks.of_poll[runs.first]))

    @property
    def censored(self) -> int:
        return int((~self.runs.ended).sum())

    def curve(self) -> list[list[float]]:
        """The corners of the Kaplan-Meier curve, in minutes and percent."""
        survival = self.minutes.survival * 100
        drawn = np.diff(np.ceil(survival * _MOST_STEPS / 100), prepend=_MOST_STEPS) < 0
        drawn[-1] = True
        corners = [[0.0, 100.0]]
        for length, share in zip(self.minutes.lengths[drawn].tolist(), survival[drawn].tolist(), strict=True):
            corners += [[length, corners[-1][1]], [length, share]]
        return corners


def median_length(context: Context, found: Episodes) -> Description:
    series, figure = context.series, _median(context, found)
    decimals = max(0, 1 - int(np.floor(np.log10(series.interval / 60)))) if series.interval > 0 else 0
    number = Format("number", decimals, "minutes")
    if not is_defined(figure.low):
        return Description(figure, number)
    checks = [_with_longer_gaps(series, figure, number), *series.blocks.checks]
    return Description(figure, number, Checked([], checks, figure.df or np.inf))


def _median(context: Context, found: Episodes) -> Estimate:
    minutes = found.minutes
    reason = None if is_defined(minutes.median) else _why_undefined(context.series, found.runs)
    figure = Estimate.test(context.key(measures.MEDIAN_MINUTES), "Kaplan-Meier", minutes.median, reason=reason)
    if reason or found.runs.ended.sum() < FEWEST_ENDED or minutes.clusters < FEWEST_CLUSTERS:
        return figure
    draws = minutes.resampled_medians(DRAWS, context.seed)
    clusters = max(float(effective_count(minutes.leaving.sum(axis=1))), 2)
    low, high = expanded_percentiles(draws, clusters, context.levels.tail)
    se = float(standard_error(np.var(draws - minutes.median, ddof=1))) if np.isfinite(draws).all() else np.nan
    method = f"Kaplan-Meier, bootstrap of {context.series.blocks.words}"
    return replace(figure, se=se, low=low, high=high, df=clusters - 1, method=method)


def _why_undefined(series: Series, runs: Runs) -> str:
    if not series.surging.any():
        return "no poll shows surge"
    if not len(runs.first):
        return "no episode was seen to start"
    return "too few episodes were seen to end for the share still surging to fall to a half"


def _with_longer_gaps(series: Series, figure: Estimate, number: Format) -> Check:
    name, other = "gap threshold doubled", Episodes.of(series, 2 * LONGEST_GAP)
    median, slack = other.minutes.median, series.interval / 600  # for jitter
    if not is_defined(median):
        return Check(name, "could not run", catalog.UNDEFINED_UNDER_CHECK)
    holds = (figure.low or 0) - slack <= median <= (figure.high or 0) + slack
    detail = f"{number.full(median)}, from {wording.counted(len(other.runs.first), 'episode')}"
    return Check(name, "held" if holds else "weakened", detail)
