"""What the report says of the checks on lost rows."""

import math
from collections.abc import Sequence

from auditlang.stats.arrays import Floats
from auditlang.text.wording import Format, count, listed

RESTORED = "the lost rows put back"
EXTREMES = ("the blanks filled in to make it lowest", "the blanks filled in to make it highest")
EXCESS_EXTREMES = tuple(name.replace("the blanks", "one group’s excess of blanks") for name in EXTREMES)
OUTLYING = "some of unknown group assigned so as to narrow it"
STAND_OUT = "people of unknown group fare better than both groups or worse than both, which chance does not explain"
UNKNOWN_LEVEL = "the level that only says “not known” treated as a blank"
BLANK_SEGMENTS_DIFFER = "The rows that have no segment differ from the rest by more than chance explains."
BLANK_SEGMENTS_MIX = "Pooling the other segments makes a gap too, and these rows may be a mix of them."
BLANK_ARMS = "the share whose arm is blank differs by group, decision or outcome, which chance does not explain"
AMONG_UNKNOWN = "if those of unknown group are compared instead"
AMONG_UNASSIGNED = "if those whose arm is blank are compared with the control instead"
UNKNOWN_ROW = "Group unknown"  # of a chart, where those people take a pass away
_SHARE = Format("share", 1)


def _of_each_group(shares: Floats) -> str:
    low, high = _SHARE.bare(shares.min()), _SHARE.bare(shares.max())
    return f"{low} of each group" if low == high else f"from {low} of one group to {high} of another"


def put_back(shares: Floats) -> str:
    return f"those rows are {_of_each_group(shares)}"


def blank(shares: Floats, is_uneven: bool) -> str:
    return f"the blanks are {_of_each_group(shares)}{', which chance does not explain' if is_uneven else ''}"


def tipping_point(noun: str, has_tolerance: bool, is_low: bool, blanks: float, share: float) -> str:
    found = "a gap beyond the tolerance" if has_tolerance else "a gap"
    lead = f"Among the recorded results, {found} is established. Only the blanks stand in the way of a verdict"
    way = f"the way that {'raises' if is_low else 'lowers'} the {noun}"
    if share > 1:
        return f"{lead}: if all {count(blanks)} went {way}, the gap would remain, but within reach of chance."
    needed = f"about {count(math.ceil(share * blanks))} of {count(blanks)}"
    return f"{lead}: to remove it, {needed} would have to go {way}, and the rest be like the recorded ones."


def with_blank_segments(size: str) -> str:
    return f"{BLANK_SEGMENTS_DIFFER} If those that stand out belong to this one, its figure would be about {size}."


def among_unknown(rate: float) -> str:
    return f"{AMONG_UNKNOWN}, whose rate is {_SHARE.bare(rate)}"


def found_clusters(labels: Sequence[str]) -> str:
    return f"Rows that share their {listed(labels)} are not independent, and the intervals allow for that."


def of_unknown(attribute: str) -> str:
    return f"among those whose {attribute} is unknown"
