"""How many episodes of surge began, and how long they last."""

from dataclasses import dataclass, replace

import numpy as np

from auditlang.aggregates.subsets import FEWEST_CLUSTERS
from auditlang.analyses.polls import measures
from auditlang.analyses.polls.context import Context, Description
from auditlang.analyses.polls.series import LONGEST_GAP, Series
from auditlang.findings.robustness import Checked
from auditlang.results.figures import Check, Estimate
from auditlang.stats.arrays import standard_error
from auditlang.stats.jackknife import effective_count
from auditlang.stats.survival import Lifetimes, Runs, expanded_percentiles, find_runs
from auditlang.text import catalog, wording
from auditlang.text.wording import Format, is_defined

DRAWS = 1999
FEWEST_ENDED = 20
_MOST_STEPS = 300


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
