"""Writes the synthetic polls beside this file. No row describes a real place or price.

Sixteen points lie in eight surge areas, and a seventeenth never surges. Surges begin more often in the four areas
with lower incomes, and each 1.0 of multiplier brings two more drivers by the next poll. One poll in fifty is lost.
"""

import csv
from pathlib import Path

import numpy as np

AREAS, POLLS, MINUTES = 8, 6 * 24 * 4, 15
CHANCE_OF_STARTING = {"Lower income": 0.16, "Higher income": 0.04}
CHANCE_OF_ENDING = 0.35
DRIVERS_PER_MULTIPLIER = 2


def multipliers(random, chance):
    values = [1.0]
    for poll in range(1, POLLS):
        is_night = poll * MINUTES // 60 % 24 < 6
        surging = random.rand() < (1 - CHANCE_OF_ENDING if values[-1] > 1 else chance * (0.2 if is_night else 1))
        values.append(round(1.2 + 0.1 * random.randint(11), 1) if surging else 1.0)
    return values


def write(folder):
    random = np.random.RandomState(2027)  # this generator's stream is frozen across numpy's releases
    points, polls = [["point", "latitude", "longitude", "income"]], []
    for area in range(AREAS + 1):
        income = list(CHANCE_OF_STARTING)[area >= AREAS / 2]
        values = multipliers(random, CHANCE_OF_STARTING[income] * (area < AREAS))
        for number in range(1, 3 if area < AREAS else 2):
            name = f"{'ABCDEFGHI'[area]}{number}"
            latitude, longitude = 10 + 0.03 * (area // 3), -30 + 0.03 * (area % 3) + 0.015 * random.rand()
            points.append([name, f"{latitude + 0.01 * number:.4f}", f"{longitude:.4f}", income])
            for poll, multiplier in enumerate(values):
                drivers = random.poisson(4 + DRIVERS_PER_MULTIPLIER * values[max(poll - 1, 0)])
                time = str(np.datetime64("2026-05-04T00:00") + poll * MINUTES).replace("T", " ")
                if random.rand() >= 0.02:
                    polls.append([time, name, f"{multiplier:g}", drivers])
    polls = [["polled_at", "point", "multiplier", "drivers"], *sorted(polls)]
    for name, rows in (("synthetic_points.csv", points), ("synthetic_polls.csv", polls)):
        with (folder / name).open("w", newline="") as stream:
            csv.writer(stream, lineterminator="\n").writerows(rows)


if __name__ == "__main__":
    write(Path(__file__).parent)
