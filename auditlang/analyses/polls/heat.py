"""The multiplier by place and time, as a map of at most a few thousand cells."""

import math

import numpy as np

from auditlang.analyses.polls.series import DAY, Series, duration, moment
from auditlang.results.blocks import HeatMap
from auditlang.stats.arrays import Codes, level_count, ratio, recode, sum_by
from auditlang.stats.step_matching import SeriesGroups
from auditlang.text import wording

MOST_ROWS, MOST_COLUMNS = 32, 168
_TICKS = (0, 0.25, 0.5, 0.75)


def heat_map(series: Series, sets: SeriesGroups) -> HeatMap:
    """A lone point gets a row for each day. No column is narrower than the polling interval, or it would look empty."""
    start, interval = series.seconds.min(), series.interval if series.interval > 0 else 60
    days = (series.seconds // DAY - start // DAY).astype(np.intp)
    if len(series.names) == 1 and 2 < level_count(days) <= MOST_ROWS:
        axes, row, note = "day and time of day", days, ""
        labels = [f"{moment(start + day * DAY):%Y-%m-%d}" for day in range(level_count(days))]
        columns = next((count for count in (144, 96, 48, 24, 12, 4) if DAY / count >= interval), 1)
        width, across, start, pattern = DAY / columns, series.seconds % DAY, 0, "%H:%M"
    else:
        labels, row_of_point, note = _rows(series, sets)
        axes, row, across = "place and time", row_of_point[series.point], series.elapsed + interval / 2
        width = interval * math.ceil((across.max() // interval + 1) / MOST_COLUMNS)
        columns = int(across.max() // width) + 1
        pattern = "%Y-%m-%d %H:%M:%S" if across.max() < 600 else "%Y-%m-%d %H:%M"
    cell, cells = row * columns + (across // width).astype(np.intp), level_count(row) * columns
    means = ratio(sum_by(cell, series.multiplier, cells), sum_by(cell, np.ones(len(cell)), cells))
    values = np.round(means.reshape(-1, columns)[: len(labels)], 6).tolist()
    ticks = [(share, f"{moment(start + share * columns * width):{pattern}}") for share in _TICKS]
    zones = "Times that have a zone or offset are shown in UTC."
    note = f"Each cell is the mean of the polls in {duration(width)}. {zones}{note}"
    return HeatMap(f"The multiplier by {axes}", labels, values, ticks, 1, "no poll", note)


def _rows(series: Series, sets: SeriesGroups) -> tuple[list[str], Codes, str]:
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
