"""What the report says of the checks on lost rows."""

from auditlang.stats.arrays import Floats
from auditlang.text.wording import Format

RESTORED = "the lost rows put back"
EXTREMES = ("the blanks filled in to make it lowest", "the blanks filled in to make it highest")
AMONG_UNKNOWN = "if those of unknown group are compared instead"
_SHARE = Format("share", 1)


def _of_each_group(shares: Floats) -> str:
    low, high = _SHARE.bare(shares.min()), _SHARE.bare(shares.max())
    return f"{low} of each group" if low == high else f"from {low} of one group to {high} of another"


def put_back(shares: Floats) -> str:
    return f"those rows are {_of_each_group(shares)}"


def blank(shares: Floats, is_uneven: bool) -> str:
    return f"the blanks are {_of_each_group(shares)}{', which chance does not explain' if is_uneven else ''}"


def among_unknown(rate: float) -> str:
    return f"{AMONG_UNKNOWN}, whose rate is {_SHARE.bare(rate)}"


def of_unknown(attribute: str) -> str:
    return f"among those whose {attribute} is unknown"
