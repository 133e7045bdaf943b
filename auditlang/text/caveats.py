"""Limits that more than one analysis states."""

ABOUT_ESTIMATORS = (
    "Nobody’s group is known, only a probability, and nobody is assigned to a group. The linear estimator is right if, "
    "among people of one true group, the probability says nothing more about the result. The weighted one is right if, "
    "at one probability, the true group says nothing more. The data cannot tell which holds, and the truth may lie "
    "outside both. A verdict needs the two to agree. Where the result follows the group itself, the weighted "
    "estimator understates the gap. Where it follows the neighborhood, so that a group’s neighbors fare as it does, "
    "the linear one overstates it. Both tend to understate it if the probabilities are too confident for these "
    "people, or if something held equal itself tells the group."
)
NOBODY_IS_KNOWN = (
    "Groups are inferred, and not recorded. The true gap may be larger or smaller, and the intervals do not allow for "
    "error in the probabilities."
)
ABOUT_TRUE_GROUPS = (
    "The gap between the true groups, beyond two estimators’ assumptions. Membership is inferred, and the intervals do "
    "not allow for error in the probabilities."
)
ABOUT_AREAS = (
    "How any person is treated. An area attribute describes neighborhoods, and a pattern across neighborhoods need "
    "not hold among the people in them. Neighboring areas count as independent unless they share a cluster."
)


def about_a_trial(doubt: str | None) -> str:
    if doubt:
        return f"What the treatment does. Differences between its arms are associations, because {doubt}."
    return (
        "What the treatment would do for other people, at another time, or over a longer period. The test also assumes "
        "that one person’s treatment does not change another’s outcome."
    )
