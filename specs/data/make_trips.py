"""Writes synthetic trips and tracts beside this file, laid out as Chicago's data portal exports its trips.

No row describes a real trip or place. The fare is a base fee plus distance and time, and never reads the
neighborhood. Trips are shorter where fewer residents are minorities, and the tract is hidden more often elsewhere.
"""

import csv
from datetime import datetime, timedelta
from pathlib import Path

import numpy as np

TRIPS, COMMUNITIES, TRACTS_EACH = 2500, 77, 2
MAJORITY_WHITE = [3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 17, 22, 24, 32, 33, 72, 74, 76, 77]


def trips(community, minority, geoid, random):
    busyness = np.where(minority < 50, 4.0, 1.0)
    pickup = random.choice(len(geoid), TRIPS, p=busyness / busyness.sum())
    dropoff = random.choice(len(geoid), TRIPS, p=busyness / busyness.sum())
    miles = (0.5 + random.gamma(2, 1.4 + minority[pickup] / 100)).round(1)
    seconds = (120 + miles * random.uniform(120, 260, TRIPS)).round().astype(int)
    shown = random.rand(TRIPS) > np.where(minority[pickup] < 50, 0.15, 0.38)
    starts = [datetime(2026, 5, 11) + timedelta(minutes=15 * int(slot)) for slot in random.randint(0, 672, TRIPS)]
    return {
        "Trip Start Timestamp": [
            start.strftime("%m/%d/%Y %I:%M:%S ") + "AP"[start.hour > 11] + "M" for start in starts
        ],
        "Trip Seconds": seconds,
        "Trip Miles": miles,
        "Pickup Census Tract": np.where(shown, geoid[pickup].astype(str), ""),
        "Dropoff Census Tract": np.where(shown, geoid[dropoff].astype(str), ""),
        "Pickup Community Area": community[pickup],
        "Fare": ((2.5 + 0.95 * miles + 0.003 * seconds) * random.uniform(0.9, 1.3, TRIPS) / 2.5).round() * 2.5,
        "Shared Trip Authorized": np.where(random.rand(TRIPS) < 0.2, "true", "false"),
    }


def write(folder):
    random = np.random.RandomState(2027)  # this generator's stream is frozen across numpy's releases
    community = np.repeat(np.arange(1, COMMUNITIES + 1), TRACTS_EACH)
    share = random.uniform(5, 45, len(community)).round(1)
    minority, geoid = (
        np.where(np.isin(community, MAJORITY_WHITE), share, 100 - share),
        99000000100 + np.arange(len(share)),
    )
    files = {
        "synthetic_tracts.csv": {"geoid": geoid, "pct_minority": minority.round(1)},
        "synthetic_trips.csv": trips(community, minority, geoid, random),
    }
    for name, columns in files.items():
        with (folder / name).open("w", newline="") as stream:
            values = zip(*(np.asarray(column).tolist() for column in columns.values()), strict=True)
            csv.writer(stream, lineterminator="\n").writerows([columns, *values])


if __name__ == "__main__":
    write(Path(__file__).parent)
