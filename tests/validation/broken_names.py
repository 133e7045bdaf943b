"""A model that is fair between groups, but not between names; and one that refuses unevenly."""

from functools import partial

from tests.validation.harness import BrokenDesign
from tests.validation.models import scored, spec

VERDICT = "c/y/verdict/group"


def refusing(random):
    """The answers that are given favor nobody."""
    rows = scored(random, spreads=(0, 0), is_decision=True, cases=300)
    return rows.assign(y=rows.y.astype("boolean").mask((rows.group == "G1") & (random.random(len(rows)) < 0.03)))


def fair(name, **world):
    return BrokenDesign(f"A noisy model, {name}", spec(), VERDICT, partial(scored, **world))


SCENARIOS = [
    fair("10 names to a group", is_decision=True),
    fair("3 names to a group", is_decision=True, sizes=(3, 3)),
    fair("1 name to a group", is_decision=True, sizes=(1, 1)),
    fair("3 unlike names against 10 alike", sizes=(10, 3), spreads=(0.1, 1)),
    fair("decisions on 3 unlike names against 10 alike", is_decision=True, sizes=(10, 3), spreads=(0.1, 1)),
    BrokenDesign("A model that refuses one group", spec("tolerance: 10%"), VERDICT, unfair=refusing),
]
