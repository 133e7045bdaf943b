"""Limits that more than one analysis states."""

ABOUT_AREAS = (
    "How any person is treated. An area attribute describes neighborhoods, and a pattern across neighborhoods need "
    "not hold among the people in them. Neighboring areas are treated as independent of each other."
)
