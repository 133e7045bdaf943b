"""What every analysis says of a group that is known only by a probability."""

from auditlang.estimators.estimates import detecting
from auditlang.results.figures import Power
from auditlang.stats.intervals import Band
from auditlang.stats.multiplicity import Levels
from auditlang.text.wording import Format

ABOUT_ESTIMATORS = (
    "Nobody’s group is known, only a probability, and nobody is assigned to a group. The linear estimator is right if, "
    "among people of one true group, the probability says nothing more about the result. The weighted one is right if, "
    "at one probability, the true group says nothing more. The data cannot tell which holds, and the truth may lie "
    "outside both. A verdict needs the two to agree."
)
ESTIMATORS_DISAGREE = "The two estimators do not lead to the same verdict, so this is neither a pass nor a fail."
ABOUT_TRUE_GROUPS = (
    "The gap between the true groups, beyond two estimators’ assumptions. Membership is inferred, and the intervals do "
    "not allow for error in the probabilities."
)


def by_both_estimators(power: Power, band: Band, part: float, levels: Levels, number: Format, noun: str) -> Power:
    """To fail, the other estimator must clear the tolerance too, and it is only `part` of this one."""
    if not (0 < part < 1 and band.can_pass and power.detectable):
        return power
    least = power.detectable + band.high * (1 / part - 1)
    return detecting(
        least, f"of about {number.rough(least)} by this estimator would fail by both", levels, number, noun
    )
