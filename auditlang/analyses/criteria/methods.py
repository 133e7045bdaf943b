"""The methods behind the criteria, as the report's appendix states them."""

from auditlang.results.blocks import Method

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
