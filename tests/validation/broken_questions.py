"""Many questions without a tolerance."""

import pandas as pd

from tests.validation.harness import BrokenDesign

OUTCOMES, ATTRIBUTES = [f"y{number}" for number in range(5)], [f"a{number}" for number in range(4)]
BODY = "".join(f"protected {name}\n" for name in ATTRIBUTES) + (
    f"comparison c {{\ndesign: cross_section\noutcome: {', '.join(OUTCOMES)}\nby: {', '.join(ATTRIBUTES)}\n}}"
)


def noise(random):
    outcomes = {name: random.normal(size=200) for name in OUTCOMES}
    return pd.DataFrame(outcomes | {name: random.choice(["u", "v"], 200) for name in ATTRIBUTES})


SCENARIOS = [BrokenDesign("Twenty questions without a tolerance", BODY, None, fair=noise)]
