"""The methods behind the criteria, as the report's appendix states them."""

from auditlang.results import Method

RATES = Method(
    "Rates, gaps and ratios",
    "A rate has Wilson’s interval, or Clopper and Pearson’s where it rests on fewer than five events or non-events. A "
    "gap has Newcombe’s hybrid score interval, and a ratio Koopman’s score interval. Where a two-by-two table has an "
    "expected count below five, the interval is exact: it combines the extremes of two Clopper-Pearson intervals, each "
    "at half the error rate, and the test of equality is Fisher’s. Standard errors are the usual binomial ones, on the "
    "log scale for a ratio; the intervals are not built from them.",
    [
        "Wilson, E. B. (1927). Probable inference, the law of succession, and statistical inference. Journal of the "
        "American Statistical Association 22, 209–212.",
        "Clopper, C. J. and Pearson, E. S. (1934). The use of confidence or fiducial limits illustrated in the case of "
        "the binomial. Biometrika 26, 404–413.",
        "Newcombe, R. G. (1998). Interval estimation for the difference between independent proportions. Statistics in "
        "Medicine 17, 873–890.",
        "Koopman, P. A. R. (1984). Confidence intervals for the ratio of two binomial proportions. Biometrics 40, "
        "513–517.",
    ],
)
_KORN_GRAUBARD = (
    "Korn, E. L. and Graubard, B. I. (1998). Confidence intervals for proportions with small expected number of "
    "positive counts estimated from survey data. Survey Methodology 24, 193–201."
)
WEIGHTS = Method(
    "Weighted rates",
    "A rate is a ratio of weighted sums, and its variance is found by linearization. Intervals use the effective "
    "sample size that gives this variance.",
    [_KORN_GRAUBARD],
)
CLUSTERS = Method(
    "Clustered rates",
    "Variances are bias-reduced cluster-robust ones (CR2). Their degrees of freedom are Bell and McCaffrey’s, lowered "
    "as far as the estimated correlation within clusters lets large clusters dominate. With several ways of "
    "clustering, a figure takes the largest of each way’s variance and the multiway one. Intervals use the effective "
    "sample size that gives this variance, reduced for the degrees of freedom and limited to four times the actual "
    "size. Where nothing varies, each cluster counts as one observation.",
    [
        "Bell, R. M. and McCaffrey, D. F. (2002). Bias reduction in standard errors for linear regression with "
        "multi-stage samples. Survey Methodology 28, 169–181.",
        _KORN_GRAUBARD,
    ],
)
POWER_AND_CHECKS = Method(
    "Power and checks for rates",
    "The detectable gap or ratio is the nearest true value, on the side of the estimate, at which a sample unlucky by "
    "the margin that the declared power allows would still fail; the second group’s rate is held as observed. The data "
    "needed is found in the same way. The checks are: the exact interval; those of unknown group added to one group "
    "and then to the other; missing decisions and outcomes filled in at both extremes; and each cluster left out in "
    "turn. Each runs where it applies.",
)
