"""Limits that more than one analysis states."""

ABOUT_AREAS = (
    "How any person is treated. An area attribute describes neighborhoods, and a pattern across neighborhoods need "
    "not hold among the people in them. Neighboring areas are treated as independent of each other."
)


def about_a_trial(doubt: str | None) -> str:
    if doubt:
        return f"What the treatment does. Differences between its arms are associations, because {doubt}."
    return (
        "What the treatment would do for other people, at another time, or over a longer period. The test also assumes "
        "that one person’s treatment does not change another’s outcome."
    )
