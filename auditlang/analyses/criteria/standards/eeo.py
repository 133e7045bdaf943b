"""The categories of the EEO-1 report, which are those of New York City's rule, as employers write them."""

import re
from collections import Counter
from collections.abc import Collection

from auditlang.aggregates.groups import Level
from auditlang.aggregates.unknown_labels import words_of

_SEXES = {"Male": "m|males?|m[ae]n", "Female": "f|females?|wom[ae]n"}
_RACES = {
    "Hispanic or Latino": "hispanic|(hispanic )?latin[oax]( a)?",
    "White": "white|caucasian|white caucasian",
    "Black or African American": "black|(black )?african american",
    "Native Hawaiian or Other Pacific Islander": "((native )?hawaiian )?(other )?pacific islander",
    "Asian": "asian",
    "American Indian or Alaska Native": "(american indian|native american)( alaskan? native)?",
    "Two or More Races": "(two|2) more( races)?|multi ?racial",
}


def category_of(level: Level) -> str | None:
    words = " ".join(word for word in words_of(level.label) if word not in ("or", "and"))
    words = re.sub(r" ?\b(not|non) hispanic( latino)?\b ?", "", words)
    return next((name for name, pattern in (_SEXES | _RACES).items() if re.fullmatch(pattern, words)), None)


def is_settled(level: Level) -> bool:
    return bool(level.gathers or category_of(level))


def unsettled(levels: Collection[Level]) -> list[Level]:
    """Of one attribute: those that are no category, or that share one, and have no `group` line."""
    uses = Counter(map(category_of, levels))
    return [level for level in levels if not level.gathers and (not is_settled(level) or uses[category_of(level)] > 1)]
