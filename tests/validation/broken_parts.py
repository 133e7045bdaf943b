"""Designs in which an average hides a part."""

from functools import partial

import numpy as np
import pandas as pd

from tests.validation.harness import BrokenDesign


def _teams(random, tilt):
    is_woman, team = random.random(6000) < 0.5, random.integers(0, 10, 6000)
    hired = random.random(6000) < 0.4 + np.where(is_woman == (team < 5), tilt, -tilt)
    return pd.DataFrame({"sex": np.where(is_woman, "F", "M"), "team": team, "hired": hired})


def _ages(random, oldest):
    age = random.integers(20, 65, 5000)
    return pd.DataFrame({"age": age, "hired": random.random(5000) < np.where(age >= 62, oldest, 0.5)})


def _surcharges(random, share):
    extra = np.where(random.random(1000) < share, 40, random.normal(0, 1, 1000))
    return pd.DataFrame({"base": random.normal(500, 50, 1000), "extra": extra})


def _tiny_groups(random):
    group = np.concatenate([random.integers(0, 2, 400), np.repeat(np.arange(2, 10), 4)])
    return pd.DataFrame({"group": [f"g{number}" for number in group], "pay": random.normal(size=len(group))})


def scores_by_site(random, mix=0.0, tilt=0.0, gap=0.0, size=40_000):
    """The score is too low for everyone at one site. `mix` sends one group there, and `tilt` is opposite gaps."""
    second, score = random.random(size) < 0.5, random.integers(25, 76, size) / 100
    site = random.random(size) < 0.5 + np.where(second, mix, -mix)
    y = random.random(size) < score + np.where(site, 0.1 + tilt * second, -0.1 - tilt * second) + gap * second
    return pd.DataFrame({"g": np.where(second, "B", "A"), "site": np.where(site, "x", "y"), "s": score, "y": y})


def areas(random, dip=0.0, spread=0.15):
    """Seven of sixty areas, which are neighbors in the attribute, have the dip."""
    share, area, start = np.sort(random.random(60)), np.repeat(np.arange(60), 50), random.integers(15, 38)
    effect = random.normal(0, spread, 60) - dip * np.isin(np.arange(60), start + np.arange(7))
    return pd.DataFrame({"area": area, "share": share[area], "y": effect[area] + random.normal(size=len(area))})


def offices(random, shut=0, spread=0.0):
    """One group is found only in the first office, or in all those that are `shut` and hire nobody."""
    office, sex = random.integers(30, size=6000), random.choice(["F", "M"], 6000)
    race = np.where(office < max(shut, 1), "Native", random.choice(["A", "B"], 6000))
    hired = random.random(6000) < np.where(office < shut, 0, random.normal(0.6, spread, 30)[office])
    return pd.DataFrame({"office": office, "sex": sex, "race": race, "hired": hired})


def callbacks(random, shut=0, tilt=0.0):
    """Of 100 employers, those that are `shut` call no woman. `tilt` is opposite gaps."""
    job, is_woman = np.repeat(np.arange(8000), 2), np.tile([True, False], 8000)
    employer = job // 80
    chance = random.uniform(0.35, 0.55, 100)[employer] + np.where(is_woman == (employer % 2), tilt, -tilt)
    called = random.random(16_000) < np.where(is_woman & (employer < shut), 0, chance)
    return pd.DataFrame({"job": job, "employer": employer, "sex": np.where(is_woman, "F", "M"), "called": called})


def regions(random, tilt=0.0):
    region, is_woman = random.integers(300, size=20_000), random.random(20_000) < 0.5
    pool = pd.DataFrame({"region": region, "sex": np.where(is_woman, "F", "M")})
    return {"rows": pool[random.random(20_000) < 0.2 + np.where(is_woman == (region % 2), tilt, -tilt)], "pool": pool}


SEARCH = (
    "policy hired { effect: benefit }\n"
    "criteria c {\npolicy: hired\nby: sex\nindependence: ratio >= 80%\nsearch: sex, race\n}"
)
WITHIN, PAIRED = (
    f"comparison c {{\n{design}\noutcome: called\nby: sex\ntolerance: 5%\n}}"
    for design in ("design: within\nfixed: employer", "design: paired\npair: job\ncluster: employer")
)
BENCHMARK = (
    "population everyone { from: pool }\ncomparison c {\ndesign: benchmark\npopulation: population\nagainst: everyone\n"
    "by: sex\neffect: benefit\ncensus: true\nstrata: region\nindependence: ratio >= 80%\n}"
)
CALIBRATION = (
    'protected g { reference: "A" }\npolicy d {\nscore: s\neffect: benefit\n}\n'
    "criteria c {\npolicy: d\noutcome: y\nby: g\nstrata: site\ncalibration: gap <= 7%\n}"
)
SLOPE = (
    "protected share { kind: area }\ncomparison c {\ndesign: cross_section\noutcome: y\nby: share\ntolerance: 0.5\n}"
)
SCENARIOS = [
    BrokenDesign(
        "Calibration that differs between strata",
        CALIBRATION,
        "c/d/calibration/g",
        fair=partial(scores_by_site, mix=0.3),
        unfair=partial(scores_by_site, tilt=0.12),
    ),
    BrokenDesign(
        "A subgroup that is shut out, in one cluster",
        SEARCH,
        None,
        fair=partial(offices, spread=0.1),
        unfair=partial(offices, shut=1),
        population="cluster: office",
    ),
    BrokenDesign("Five of 100 units shut a group out", WITHIN, None, fair=callbacks, unfair=partial(callbacks, shut=5)),
    BrokenDesign(
        "Pairs with opposite gaps by employer", PAIRED, None, fair=callbacks, unfair=partial(callbacks, tilt=0.06)
    ),
    BrokenDesign(
        "A benchmark with opposite gaps in 300 strata", BENCHMARK, None, fair=regions, unfair=partial(regions, tilt=0.1)
    ),
    BrokenDesign("A dip in 7 of 60 areas", SLOPE, None, fair=areas, unfair=partial(areas, dip=1)),
    BrokenDesign(
        "Opposite gaps in the strata",
        'protected sex { reference: "M" }\npolicy hired { effect: benefit }\n'
        "criteria c {\npolicy: hired\nby: sex\nstrata: team\nindependence: ratio >= 80%\n}",
        "c/hired/independence/sex",
        fair=partial(_teams, tilt=0),
        unfair=partial(_teams, tilt=0.15),
    ),
    BrokenDesign(
        "A gap at one end of a group cut from a number",
        "policy hired { effect: benefit }\ncriteria c {\npolicy: hired\nby: age >= 40\nindependence: ratio >= 80%\n}",
        None,
        fair=partial(_ages, oldest=0.5),
        unfair=partial(_ages, oldest=0),
    ),
    BrokenDesign(
        "A formula that moves a few rows by a great deal",
        "outcome price = base + extra\n"
        "comparison c {\ndesign: counterfactual\noutcome: price\nchange: extra\nto: 0\ntolerance: 3\n}",
        None,
        fair=partial(_surcharges, share=0),
        unfair=partial(_surcharges, share=0.03),
    ),
    BrokenDesign(
        "Eight tiny groups beside two large ones",
        "comparison c {\ndesign: cross_section\noutcome: pay\nby: group\n}",
        None,
        fair=_tiny_groups,
    ),
]
