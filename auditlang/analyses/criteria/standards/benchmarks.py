"""Which groups a standard compares, and which it lets set the highest rate."""

from dataclasses import replace

import numpy as np

from auditlang.analyses.criteria.profiles import FOUR_FIFTHS, NYC_LL144, Profile
from auditlang.analyses.criteria.standards import eeo
from auditlang.findings.rates.assessment import Assessment
from auditlang.text.wording import percent

SMALLEST_HIGHEST = 0.02  # of the people, under the four-fifths rule


def under_standard(assessment: Assessment, standard: Profile | None) -> Assessment:
    tally, barred = assessment.tally, {}
    if standard is None:
        return assessment
    if standard is FOUR_FIFTHS:
        barred[f"under {percent(SMALLEST_HIGHEST)} of the data"] = ~tally.holds_share(SMALLEST_HIGHEST)
    if standard is NYC_LL144:
        settled = np.array([all(map(eeo.is_settled, group.levels)) for group in tally.groups.members], dtype=bool)
        barred["no EEO-1 category"] = ~settled & (settled.sum() > 1)
    return replace(
        assessment,
        against_highest=standard is NYC_LL144,
        excludes_unstated=standard.counts_people,
        barred_as_highest=barred,
    )
