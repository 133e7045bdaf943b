"""How many episodes of surge began, and how long they last."""

from dataclasses import dataclass, replace

import numpy as np

from auditlang.aggregates.subsets import FEWEST_CLUSTERS
from auditlang.analyses.polls import findings, measures, methods
from auditlang.analyses.polls.findings import Context, Part
from auditlang.analyses.polls.series import LONGEST_GAP, Series, duration
from auditlang.findings import judging
from auditlang.results.blocks import Block, Card, Cell, Grid, PlaneChart
from auditlang.results.blocks import Series as Line
from auditlang.results.figures import Check, Estimate, Figure, Finding, Power
from auditlang.results.keys import Key, Prefix
from auditlang.stats.arrays import standard_error
from auditlang.stats.jackknife import effective_count
from auditlang.stats.survival import Lifetimes, Runs, expanded_percentiles, find_runs
from auditlang.text import wording
from auditlang.text.wording import Format, is_defined

DRAWS = 1999
FEWEST_ENDED = 20
_MOST_STEPS = 300
_TOO_FEW = f"that takes {FEWEST_ENDED} episodes seen to end, over at least five blocks of time"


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


def episodes(context: Context) -> Part:
    found = Episodes.of(context.series, LONGEST_GAP)
    runs, median = found.runs, _finding(context, found)
    counts = {
        measures.EPISODES: ("Episodes whose start was seen", len(runs.first)),
        measures.EPISODES_CENSORED: ("Of those, cut short by a gap or by the end of polling", int((~runs.ended).sum())),
        measures.UNSEEN_STARTS: ("Runs of surge left out, because their start was not seen", runs.unseen_starts),
        measures.POLLING_GAPS: (f"Gaps of more than {LONGEST_GAP} polling intervals", context.series.breaks),
    }
    figures = [Figure(Key(Prefix(context.name), name), estimate=size) for name, (_, size) in counts.items()]
    rows: list[list[str | Cell]] = [
        [words, Cell(Key(Prefix(context.name), name).id)] for name, (words, _) in counts.items()
    ]
    note = "Each point counts for itself, so an episode that covers several points is counted at each of them."
    blocks: list[Block] = [
        findings.answer("Length of episodes", "How long does a surge last?", [median]),
        Card(median.id),
        Grid("Episodes and gaps", ["", "Count"], rows, note * (len(context.series.names) > 1)),
        *([_curve(found.minutes)] if runs.ended.any() else []),
    ]
    return Part("How long surges last", [median, *figures], blocks, [methods.EPISODES], [methods.NOT_BETWEEN_POLLS])


def _median(context: Context, found: Episodes) -> Estimate:
    minutes = found.minutes
    reason = None if is_defined(minutes.median) else _why_undefined(context.series, found.runs)
    figure = Estimate.test(
        Key(Prefix(context.name), measures.MEDIAN_MINUTES), "Kaplan-Meier", minutes.median, reason=reason
    )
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


def _finding(context: Context, found: Episodes) -> Finding:
    series, figure = context.series, _median(context, found)
    decimals = max(0, 1 - int(np.floor(np.log10(series.interval / 60)))) if series.interval > 0 else 0
    number = Format("number", decimals, "minutes")
    robustness, power = findings.NOT_LABELED, Power("Power cannot be stated, because the figure is undefined.")
    statement = f"The median length of a surge is undefined: {figure.reason}."
    meaning = "These polls cannot say how long a surge lasts. That does not show that surges are short."
    if is_defined(figure.estimate):
        seen = wording.counted(len(found.runs.first), "episode") + " counted point by point" * (len(series.names) > 1)
        if unseen := found.runs.unseen_starts:
            seen += f", leaving out {wording.counted(unseen, 'run')} whose start was not seen"
        interval = (
            findings.with_interval(figure, number) if is_defined(figure.low) else " (too few polls for an interval)"
        )
        statement = (
            f"The median surge lasted {number.full(figure.estimate)}{interval}, from "
            f"{seen}. Polls came about {duration(series.interval)} apart, so shorter surges can be missed."
        )
        power = Power(
            f"Nothing is tested. Each length is known only to within one polling interval ({duration(series.interval)})"
            ", however narrow the interval above."
        )
        meaning = (
            "By this estimate, half or more of the episodes that polls can see are over by then. A surge or a lull "
            "that falls between two polls is missed, and either makes episodes look longer than they are."
        )
        if is_defined(figure.low):
            checks = [_with_longer_gaps(series, figure, number), *series.blocks.checks]
            robustness = judging.labeled(checks, figure.df or np.inf)
    precision = findings.precision(figure, number, context.levels, _TOO_FEW)
    return findings.description(figure, "Median length of an episode", statement, precision, robustness, power, meaning)


def _with_longer_gaps(series: Series, figure: Estimate, number: Format) -> Check:
    name, other = "gap threshold doubled", Episodes.of(series, 2 * LONGEST_GAP)
    median, slack = other.minutes.median, series.interval / 600  # for jitter
    if not is_defined(median):
        return Check(name, "could not run", "the figure is then undefined")
    holds = (figure.low or 0) - slack <= median <= (figure.high or 0) + slack
    detail = f"{number.full(median)}, from {wording.counted(len(other.runs.first), 'episode')}"
    return Check(name, "held" if holds else "weakened", detail)


def _curve(minutes: Lifetimes) -> PlaneChart:
    survival = minutes.survival * 100
    drawn = np.diff(np.ceil(survival * _MOST_STEPS / 100), prepend=_MOST_STEPS) < 0
    drawn[-1] = True
    corners = [[0.0, 100.0]]
    for length, share in zip(minutes.lengths[drawn].tolist(), survival[drawn].tolist(), strict=True):
        corners += [[length, corners[-1][1]], [length, share]]
    return PlaneChart(
        "How long episodes last",
        "Minutes since the first surging poll",
        "Episodes still surging (%)",
        [Line("line", corners)],
        "A Kaplan-Meier curve, which allows for episodes whose end was not seen. It meets the 50% line at the median.",
        level=50,
    )
