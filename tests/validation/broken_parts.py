"""Designs in which an average hides a part."""

from functools import partial

import numpy as np
import pandas as pd

from tests.validation.harness import BrokenDesign


def _teams(random, tilt):
    is_woman, team = random.random(6000) < 0.5, random.integers(0, 10, 6000)
    hired = random.random(6000) < 0.4 + np.where(is_woman == (team < 5), tilt, -tilt)
    return pd.DataFrame({"sex": np.where(is_woman, "F", "M"), "team": team, "hired": hired})


SCENARIOS = [
    BrokenDesign(
        "Opposite gaps in the strata",
        'protected sex { reference: "M" }\npolicy hired { effect: benefit }\n'
        "criteria c {\npolicy: hired\nby: sex\nstrata: team\nindependence: ratio >= 80%\n}",
        "c/hired/independence/sex",
        fair=partial(_teams, tilt=0),
        unfair=partial(_teams, tilt=0.15),
    )
]
