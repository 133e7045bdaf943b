"""How often there is surge, and the mean multiplier."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from auditlang.analyses.polls import findings, measures, methods
from auditlang.analyses.polls.findings import Context, Part
from auditlang.analyses.polls.series import TOO_SHORT, Blocks, Series
from auditlang.estimators.estimates import Estimates
from auditlang.findings import judging
from auditlang.results.blocks import Block, Card
from auditlang.results.figures import Check, Estimate, Finding, Power
from auditlang.results.keys import Key, Measure, Prefix
from auditlang.stats.arrays import Floats, combine, recode, standard_error, sum_by
from auditlang.stats.jackknife import Jackknife, effective_count, means
from auditlang.stats.proportions import Rates
from auditlang.text import wording
from auditlang.text.wording import Format, is_defined

_MOST_GROWTH = 1.5  # of a standard error, when blocks are doubled
_MOST_SKEW = 2  # in e-folds of the surcharge
_BARELY = 1.01  # a multiplier between 1 and this may be rounding error


def prevalence(context: Context, heat_map: Block) -> Part:
    series = context.series
    surging = series.surging.astype(float)
    share = _share(context, _figure(context, measures.SHARE_SURGING, surging))
    mean = _allowing_for_skew(_figure(context, measures.MEAN_MULTIPLIER, series.multiplier))
    polls = wording.counted(len(series), "poll")
    rounding = _without_slight_surge(series, share)
    sentence = f"Prices were surging in {{}} of {polls}"
    found = [
        _finding(context, share, surging, "Share of polls with surge", sentence, rounding),
        _finding(context, mean, series.multiplier, "Mean multiplier", "The mean multiplier was {}"),
    ]
    peak = f"The highest was {wording.brief(series.multiplier.max(), 3)}." * bool(surging.any())
    caution = " The polls cover fewer than five full days, and other days may differ." * (not series.blocks.are_days)
    if any(check.status != "held" for check in rounding):
        caution += (
            f" Many of the surging polls are below {_BARELY}. If that is rounding error, the share surging and the "
            "episodes are wrong."
        )
    answer = findings.answer("Time spent surging", "How often do prices surge?", found, (peak + caution).strip())
    blocks = [answer, heat_map, *(Card(own.id) for own in found)]
    return Part("How often prices surge", found, blocks, [methods.POLLS], [methods.NOT_RIDERS])


def _without_slight_surge(series: Series, share: Estimate) -> list[Check]:
    clear = series.multiplier >= _BARELY
    if (clear == series.surging).all():
        return []
    floor = share.low if is_defined(share.low) else 0.9 * (share.estimate or 0)
    detail = Format.suited_to("share", share.estimate, share.se).full(float(clear.mean()))
    return [Check(f"surge only from {_BARELY}", "held" if clear.mean() >= floor else "weakened", detail)]


def _mean(values: Floats, blocks: Blocks) -> Estimates:
    sums = sum_by(blocks.of_poll, np.column_stack([np.ones(len(values)), values]))[:, None, :]
    found = Jackknife.of(means, sums)
    df = effective_count(sums[..., 0]) - 1
    return Estimates(found.estimate, standard_error(found.variance), df, [None], f"jackknife over {blocks.words}")


def _figure(context: Context, measure: Measure, values: Floats) -> Estimate:
    estimates = _mean(values, context.series.blocks)
    return estimates.figure(Key(Prefix(context.name), measure), 0, context.levels, tests_zero=False)


def _allowing_for_skew(mean: Estimate) -> Estimate:
    """Days with little surge also vary little, so the upper limit is taken on the logarithm of the mean surcharge."""
    if not (is_defined(mean.estimate) and is_defined(mean.high) and mean.estimate > 1):
        return mean
    surcharge = mean.estimate - 1
    growth = np.exp(min((mean.high - mean.estimate) / surcharge, _MOST_SKEW))
    return replace(mean, high=max(mean.high, 1 + surcharge * float(growth)))


def _share(context: Context, figure: Estimate) -> Estimate:
    """With the interval of a rate, at the sample size that the standard error implies."""
    polls, rate = len(context.series), figure.estimate or 0
    if not figure.df:
        return figure
    # Where blocks do not differ there is no standard error, and each block counts as one observation.
    size = min(rate * (1 - rate) / figure.se**2, polls) if is_defined(figure.se) else figure.df + 1
    rates = Rates(*(np.array([value], dtype=float) for value in (rate, polls, polls / size, figure.df)))
    low, high = rates.interval(context.levels.tail)
    return replace(figure, low=float(low[0]), high=float(high[0]), among=polls)


def _finding(
    context: Context, figure: Estimate, values: Floats, subject: str, sentence: str, more: Sequence[Check] = ()
) -> Finding:
    blocks = context.series.blocks
    number = Format.suited_to(figure.scale, figure.estimate, figure.se)
    lack = TOO_SHORT if blocks.count == 1 else f"the figure is the same in all {blocks.words}"
    robustness, power = findings.NOT_LABELED, Power("Power cannot be stated, because there is no interval.")
    if is_defined(figure.low) and is_defined(figure.high):
        robustness = judging.labeled([*_checks(context, figure, values, number), *more], figure.df or np.inf)
        margin = Format("points" if figure.scale == "share" else "number", 0).rough(figure.high - figure.low)
        power = Power(f"Nothing is tested. The interval is {margin} wide; to halve it, poll about four times as long.")
    meaning = (
        "Each poll counts once, so this describes the polled points and times, not the trips that riders took. "
        f"Polls close in time are alike, so the evidence is counted in blocks of time ({blocks.words}), not in polls."
    )
    statement = sentence.format(number.full(figure.estimate or 0)) + findings.with_interval(figure, number) + "."
    precision = findings.precision(figure, number, context.levels, lack)
    return findings.description(figure, subject, statement, precision, robustness, power, meaning)


def _checks(context: Context, figure: Estimate, values: Floats, number: Format) -> list[Check]:
    series = context.series
    point_hours = combine(series.point, recode((series.elapsed // 3600).astype(np.intp)))
    even = float(np.mean(sum_by(point_hours, values) / np.bincount(point_hours)))
    is_inside = (figure.low or 0) <= even <= (figure.high or 0)
    checks = [Check("equal weight for each point-hour", "held" if is_inside else "weakened", number.full(even))]
    if is_defined(figure.se):
        growth = float(np.nan_to_num(_mean(values, series.blocks.doubled).se[0])) / figure.se
        detail = f"the standard error is {wording.fixed(growth, 1)} times as large"
        checks.append(Check("blocks of time twice as long", "held" if growth <= _MOST_GROWTH else "weakened", detail))
    return [*checks, *series.blocks.checks]
