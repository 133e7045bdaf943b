"""The methods that analyses share, as the report's appendix states them."""

from auditlang.results.blocks import Method
from auditlang.text import sources

VERDICT_METHOD = Method(
    "Verdicts",
    "A comparison passes if its interval lies inside the tolerance, and fails if its adjusted interval lies wholly "
    "outside it; otherwise it is inconclusive. Tolerances hold in both directions. A question covers every pair of "
    "groups, so the choice of reference cannot decide it. The adjusted interval divides the error rate by the number "
    "of comparisons in that question (Bonferroni), which can be fewer than were made, since those that rest on very "
    "few people share one part of it or take none. Questions with a tolerance are not adjusted for one another; those "
    "without one share a single error rate, and read “gap found” or “no gap shown”. A pass needs no adjustment, "
    "because every comparison must pass. A question fails if any comparison fails; otherwise it is not estimable if "
    "any is, then inconclusive if any is. A pass or a fail is withdrawn if an equally good estimate does not give it, "
    "and a pass if some part of the data is shown to lie beyond the tolerance. With fewer than five clusters no "
    "verdict is given. Intervals describe the process behind the data, even when the data hold every decision.",
    [sources.BERGER_1996],
)
ROBUSTNESS_METHOD = Method(
    "Robustness labels",
    "The checks are fixed by the kind of analysis, before any result is seen. A verdict is robust if every check that "
    "applies ran and kept it, and one of them could have overturned it; "
    "fragile if some check moves the estimate across the tolerance or the design fails one; "
    "and qualified otherwise. A finding with fewer than four degrees of freedom is at best qualified. The labels are "
    "conventions, not tests.",
)
RATES_METHOD = Method(
    "Rates, gaps and ratios",
    "A rate has Wilson’s interval, or Clopper and Pearson’s where it rests on fewer than five events or non-events. A "
    "gap has Newcombe’s hybrid score interval, and a ratio Koopman’s score interval. Where a two-by-two table has an "
    "expected count below five, the interval is the melded one of Fay, Proschan and Brittain, which agrees with "
    "Fisher’s one-sided tests, and the test of equality is Fisher’s. Pairs too small to be significant take no share "
    "of the error rate (Tarone). Standard errors are the usual binomial ones, on the log scale for a ratio; the "
    "intervals are not built from them.",
    [
        sources.WILSON_1927,
        sources.CLOPPER_1934,
        sources.NEWCOMBE_1998,
        sources.KOOPMAN_1984,
        sources.FAY_2015,
        sources.TARONE_1990,
    ],
)
ERROR_METHODS = {
    "classical": Method("Classical errors", "These assume that rows are independent and equally variable."),
    "hc1": Method(
        "HC1 errors",
        "Sandwich errors, which allow for unequal variances, scaled by N/(N − K).",
        [sources.MACKINNON_1985],
    ),
    "hc2": Method(
        "HC2 errors",
        "Sandwich errors, which allow for unequal variances, with each squared residual divided by one minus its "
        "leverage. The degrees of freedom are the effective number of observations behind the gap, less one. Under 30, "
        "a gap between groups has its interval widened to at least the classical one.",
        [sources.MACKINNON_1985, sources.IMBENS_2016],
    ),
    "cr1": Method(
        "CR1 errors",
        "Cluster-robust errors scaled by G/(G − 1) × (N − 1)/(N − K), with G − 1 degrees of freedom. K leaves out "
        "fixed effects nested in the clusters. With several ways of clustering, their variances are added and their "
        "intersections’ subtracted, G is the smallest count, and negative eigenvalues are set to zero. Where "
        "the subtraction leaves a gap no variance above zero, the largest one-way error is used.",
        [sources.CAMERON_2011],
    ),
    "cr2": Method(
        "CR2 errors",
        "Bias-reduced cluster-robust errors, with Bell and McCaffrey’s degrees of freedom, which stay reliable with "
        "few or unequal clusters.",
        [sources.BELL_2002, sources.PUSTEJOVSKY_2018],
    ),
}
