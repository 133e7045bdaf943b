"""Simulated polls whose truth is known."""

import numpy as np
import pandas as pd

from auditlang.analyses.polls.series import Context, Series
from auditlang.results.keys import Prefix
from auditlang.stats.multiplicity import Levels

START = pd.Timestamp("2026-05-04")
STARTING, ENDING = 0.06, 0.2
TRUE_SHARE = STARTING / (STARTING + ENDING)
TRUE_MEAN = 1 + 0.6 * TRUE_SHARE
TRUE_MEDIAN_POLLS = 4  # 0.8 cubed is above a half, and its fourth power below
TRUE_RESPONSE = 2


def simulate(seed, areas=6, points=2, polls=576, minutes=15, lost=0.05, jitter=0, spread=0.0):
    """Each area is a Markov chain, whose chance of starting varies by `spread`. Sides have no true gap."""
    random = np.random.default_rng(seed)
    starting = STARTING * random.uniform(1 - spread, 1 + spread, areas)
    power_quantile, surging = random.random((polls, areas)), np.empty((polls, areas), dtype=bool)
    surging[0] = power_quantile[0] < TRUE_SHARE
    for poll in range(1, polls):
        surging[poll] = power_quantile[poll] < np.where(surging[poll - 1], 1 - ENDING, starting)
    multiplier = np.where(surging, random.integers(12, 21, surging.shape) / 10, 1).repeat(points, axis=1)
    citywide = random.normal(0, 2, (polls, 1))
    drivers = 10 + TRUE_RESPONSE * np.roll(multiplier, 1, axis=0) + citywide + random.normal(0, 1, multiplier.shape)
    poll, point = (index.ravel() for index in np.indices(multiplier.shape))
    seconds = poll * minutes * 60 + random.integers(-jitter, jitter + 1, poll.size)
    rows = pd.DataFrame(
        {
            "point": point,
            "area": point // points,
            "side": np.where(point // points % 2, "East", "West"),
            "poll": poll,
            "polled_at": START + pd.to_timedelta(seconds, "s"),
            "multiplier": multiplier.ravel(),
            "drivers": drivers.ravel().round(3),
        }
    )
    return rows[random.random(len(rows)) >= lost].sort_values(["point", "poll"], ignore_index=True)


def context_of(rows):
    """What the engine would hand over, for simulations that have no time to go through it."""
    seconds = (rows.polled_at - START).dt.total_seconds()
    columns = (column.to_numpy() for column in (rows.point, seconds, rows.multiplier, rows.drivers))
    series = Series([str(point) for point in rows.point.unique()], *columns)
    return Context(Prefix("s"), series, Levels(0.95, 0.8), 0)
