"""The methods behind the criteria, as the report's appendix states them."""

from auditlang.results.blocks import Method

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
STRATA = Method(
    "Rates within strata",
    "Adjusted gaps, ratios and odds ratios are Mantel and Haenszel’s, over the strata that hold both groups. The rates "
    "quoted with them are standardized by the same weights. Variances are Sato’s for a gap, Greenland and Robins’s for "
    "a ratio, and Robins, Breslow and Greenland’s for an odds ratio; with weights or clusters they are found by "
    "linearization. Intervals are normal, on the log scale for ratios. Where few people carry a comparison, it takes "
    "the interval of a single table of the same effective size. A reversal is declared only where the crude and the "
    "adjusted intervals lie on opposite sides of parity.",
    [
        "Mantel, N. and Haenszel, W. (1959). Statistical aspects of the analysis of data from retrospective studies of "
        "disease. Journal of the National Cancer Institute 22, 719–748.",
        "Greenland, S. and Robins, J. M. (1985). Estimation of a common effect parameter from sparse follow-up data. "
        "Biometrics 41, 55–68.",
        "Breslow, N. E. and Day, N. E. (1980). Statistical Methods in Cancer Research, volume 1. IARC.",
    ],
)
PROBABILITIES = Method(
    "Groups known by a probability",
    "The linear gap is the slope of the result on the probability. The weighted gap counts each person toward members "
    "by the probability, and toward others by the rest; it is the linear gap shrunk by the share of the variance in "
    "membership that the probability explains. With strata, both pool the covariances within strata. A rate among "
    "those with an outcome or a decision is the quotient of two such rates among everyone. Standard errors are robust "
    "ones, by linearization, and take the probabilities as given. Both estimators assume that the probabilities are "
    "calibrated for this population.",
    [
        "Chen, J., Kallus, N., Mao, X., Svacha, G. and Udell, M. (2019). Fairness under unawareness: assessing "
        "disparity when protected class is unobserved. Conference on Fairness, Accountability, and Transparency, "
        "339–348.",
    ],
)
CALIBRATION = Method(
    "Calibration",
    "The score is cut near its deciles, among all groups together. In each bin, the gap is the difference between two "
    "groups in the mean of the outcome minus the score, so a group that lies higher within a bin shows no false gap. "
    "A score that is not from 0 to 1 is first scaled by the outcome’s slope on it within the bin, and one whose "
    "overall slope is not from 0.5 to 1.5 by that slope. The interval is that of the gap in the outcome’s rate, "
    "shifted by the gap in scores. The average gap weights the bins as Mantel and Haenszel do. Every bin that holds "
    "both groups must pass, and any bin or the average can fail. The test of no gap adds the bins’ squared statistics "
    "or, with clusters, takes the largest. The checks halve and double the bins.",
)
SWEEP = Method(
    "Other cutoffs",
    "Unless the spec names them, the cutoffs are near the score’s deciles. Each selects the end of the score that the "
    "audited decision favors. The pair shown is the one whose selection rates most clearly differ from the reference’s "
    "under the audited decision. Intervals are not adjusted for the number of cutoffs.",
)
