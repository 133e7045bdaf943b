import numpy as np

from auditlang.findings import judging
from auditlang.results.figures import Verdict
from auditlang.stats.intervals import Band, Intervals
from auditlang.stats.multiplicity import Levels
from auditlang.text.wording import Format


def test_a_check_with_no_interval_says_so_and_confirms_nothing():
    variant = Intervals.from_errors(np.array([2.0]), np.array([np.nan]), 10, Levels(0.95, 0.8))
    checks = [judging.Variation("another way", [variant])]
    (check,) = judging.robustness(0, Verdict.FAIL, 2, Band.of_gaps(1), checks, Format("number", 1), 10).checks
    assert (check.status, check.detail) == ("weakened", "2.0, with no interval")
