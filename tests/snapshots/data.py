"""Seeded rows for the snapshots. Each table has plain columns, and awkward ones that reach a guard."""

import numpy as np
import pandas as pd


def people(size=1200):
    rng, row = np.random.default_rng(1), np.arange(size)

    def chance(share):
        return (rng.random(size) < share).astype(int)

    def noise():
        return rng.normal(size=size)

    b, skill, score = row % 2, noise(), rng.random(size)
    p = rng.beta(0.6, 0.6, size)
    member, treated, mail = chance(p), row // 2 % 2, chance(0.5)
    return pd.DataFrame(
        {
            "serial": row,
            "sex": np.where(b, "B", "A"),
            "solo": "A",
            "lone": np.where(row == 5, "B", "A"),
            "race": np.where(row < 6, "Rare", np.where(rng.random(size) < 0.3 + 0.2 * (skill < 0), "Y", "X")),
            "p": p,
            "flat": 0.5,
            "site": row // 2 % 30,
            "few": row // 2 % 3,
            "couple": row // 2,
            "skill": skill,
            "score": score,
            "apart": np.where(row % 10 < 2, score / 5 + 0.4, score * 0.4 + 0.6 * b),
            "split": (score + b) / 2,
            "pay": 50 + 5 * skill - 4 * b - 6 * member + 3 * noise(),
            "even": 50 + noise(),
            "tilted": 50 + 6 * (score - 0.5) * (2 * b - 1) + noise(),
            "lumpy": 50 + 6 * rng.normal(size=60)[row % 60] + noise(),
            "patchy": np.where(chance(0.2), np.nan, 50 - 4 * b + noise()),
            "only_a": np.where(b, np.nan, 50 + noise()),
            "same": 50,
            "stepped": 50 + b,
            "hired": chance(0.6 - 0.25 * b),
            "fair": chance(0.5),
            "favored": chance(0.75 - 0.5 * member),
            "rare": (row % 200 < 2).astype(int),
            "never": 0,
            "good": chance(score),
            "high": (score.round(3) >= 0.5).astype(int),
            "treated": treated,
            "mail": mail,
            "bought": chance(0.1 + 0.6 * treated * mail),
            "deterred": chance(0.6 - 0.4 * treated),
            "spent": 20 + 4 * treated * mail + 2 * noise(),
            "multiplier": 1 + np.round(rng.exponential(0.3 + 0.3 * b), 1),
            "chosen": (np.repeat(rng.random(size // 2) < 0.7, 2) != b).astype(int),
        }
    ).round(3)


def polls(points=12, rounds=288):
    """Every half hour. Two points make an area, and the later areas surge more."""
    rng = np.random.default_rng(2)
    turn, point = np.divmod(np.arange(rounds * points), points)
    area = point // 2
    pressure = rng.normal(size=(rounds // 2 + 1, points))[turn // 2, area]
    multiplier = np.maximum(1, np.round(0.8 + 0.5 * pressure + 0.6 * (area > 2), 1))
    return pd.DataFrame(
        {
            "polled": pd.Timestamp("2026-03-02") + pd.to_timedelta(30 * turn, "min"),
            "turn": turn,
            "point": point,
            "side": np.where(area > 2, "South", "North"),
            "corner": np.where(area > 0, "Rest", "Corner"),
            "solo": "All",
            "multiplier": multiplier,
            "calm": 1,
            "endless": np.where(turn > 3, 2, 1),
            "steady": 1 + (area + 1) / 10 + (area > 2),
            "stepped": 1 + (area > 2) + 0.5 * (turn % 6 == area),
            "drivers": rng.poisson(8, len(turn)),
            "foresight": np.round(8 + 10 * np.roll(multiplier, -points) + rng.normal(size=len(turn))),
        }
    )
