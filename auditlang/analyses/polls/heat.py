"""The multiplier by place and time, as a map of at most a few thousand cells."""

import numpy as np

from auditlang import wording
from auditlang.analyses.polls.series import DAY, Series, duration, moment
from auditlang.results import HeatMap
from auditlang.stats.arrays import Codes, Floats, level_count, ratio, recode, sum_by
from auditlang.stats.lockstep import Sets

MOST_ROWS, MOST_COLUMNS = 32, 168
_TICKS = 4


def heat_map(series: Series, sets: Sets) -> HeatMap:
    days = (series.seconds // DAY).astype(np.intp)
    days -= days.min()
    if len(series.names) == 1 and 2 < level_count(days) <= MOST_ROWS:
        labels = [f"{moment(series.seconds.min() + day * DAY):%Y-%m-%d}" for day in range(level_count(days))]
        column, width = _columns(series.seconds % DAY, DAY, series.interval)
        ticks = [(hour / 24, f"{hour:02}:00") for hour in range(0, 24, 6)]
        return _map("day and time of day", series, labels, days, column, round(DAY / width), width, ticks, "")
    interval = series.interval if series.interval > 0 else 60
    span = series.elapsed.max() + interval
    column, width = _columns(series.elapsed + interval / 2, span, interval)
    pattern = "%Y-%m-%d %H:%M" + ":%S" * bool(span < 600)
    shares = [tick / _TICKS for tick in range(_TICKS)]
    ticks = [(share, f"{moment(series.seconds.min() + share * span):{pattern}}") for share in shares]
    labels, row, note = _rows(series, sets)
    return _map("place and time", series, labels, row[series.point], column, round(span / width), width, ticks, note)


def _columns(seconds: Floats, span: float, interval: float) -> tuple[Codes, float]:
    """None is narrower than the polling interval, or it would look like a gap."""
    count = int(np.clip(span // interval, 1, MOST_COLUMNS))
    return np.minimum(seconds / span * count, count - 1).astype(np.intp), span / count


def _rows(series: Series, sets: Sets) -> tuple[list[str], Codes, str]:
    """The labels, each point's row, and a note on them."""
    area = np.where(sets.member_of < 0, sets.count, sets.member_of)
    names = [*(f"Area {number + 1}" for number in range(sets.count)), "No area"]
    if len(area) == 1:
        return [series.names[0] or "Polled point"], recode(area), ""
    if len(area) <= MOST_ROWS:
        order = np.argsort(area, kind="stable")
        return [f"{names[area[point]]}: {series.names[point]}" for point in order], np.argsort(order), ""
    note = " Each row pools the points of one surge area."
    if level_count(area) > MOST_ROWS:
        note += f" The first {MOST_ROWS} of {wording.count(sets.count)} areas are shown."
    return names[: min(level_count(area), MOST_ROWS)], area, note


def _map(
    axes: str,
    series: Series,
    labels: list[str],
    row: Codes,
    column: Codes,
    columns: int,
    width: float,
    ticks: list[tuple[float, str]],
    note: str,
) -> HeatMap:
    cell, size = row * columns + column, level_count(row) * columns
    means = ratio(sum_by(cell, series.multiplier, size), sum_by(cell, np.ones(len(cell)), size))
    values = np.round(means.reshape(-1, columns)[: len(labels)], 3).tolist()
    note = f"Each cell is the mean of the polls in {duration(width)}. Times that have a zone are shown in UTC.{note}"
    return HeatMap(f"The multiplier by {axes}", labels, values, ticks, 1, "no poll", note)
