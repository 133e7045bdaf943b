"""The methods behind a comparison, as the report's appendix states them."""

from auditlang.results.blocks import Method

LEAST_SQUARES = Method(
    "Least squares",
    "The outcome is regressed on the attribute, the controls and any fixed effects, from centered cross-products. "
    "Collinear controls are dropped and named; a gap that would depend on which is dropped is reported as not "
    "identified. The detectable gap is the standard error times the sum of the adjusted critical value and the "
    "quantile for the declared power. Where a yes-or-no outcome has fewer than five events or non-events in a group, "
    "the interval is widened to at least the width of that for the raw rates.",
)
LOGISTIC = Method(
    "Logistic regression",
    "The model is fitted by Newton’s method. The gap is the average marginal effect: for a group, the mean change in "
    "predicted probability when every row is moved from the reference to that group. Its standard error is by the "
    "delta method. Log odds are given too, but they shift with the controls even without confounding. Robustness "
    "checks, the robustness value and mediators’ parts use the linear probability model.",
)
INTERACTIONS = Method(
    "Interactions and powers of the attribute",
    "A control that is computed from the attribute cannot stay the same while the attribute changes. The gap is then "
    "the average marginal effect: the mean change in the prediction when every row is moved from one group to the "
    "other, with such controls worked out again. For a numeric attribute it is the mean of the rows’ slopes. Its "
    "standard error takes the rows’ other values as given. Unless a kind of error is declared, its interval adds the "
    "variance of a mean of the rows’ own gaps, which another sample would change. A verdict always allows for that.",
)
ERRORS = {
    "classical": Method("Classical errors", "These assume that rows are independent and equally variable."),
    "hc1": Method(
        "HC1 errors",
        "Sandwich errors, which allow for unequal variances, scaled by N/(N − K).",
        [
            "MacKinnon, J. G. and White, H. (1985). Some heteroskedasticity-consistent covariance matrix estimators "
            "with improved finite sample properties. Journal of Econometrics 29, 305–325."
        ],
    ),
    "hc2": Method(
        "HC2 errors",
        "Sandwich errors, which allow for unequal variances, with each squared residual divided by one minus its "
        "leverage. The degrees of freedom are the effective number of observations behind the gap, less one. Under 30, "
        "a gap between groups has its interval widened to at least the classical one.",
        [
            "Imbens, G. W. and Kolesár, M. (2016). Robust standard errors in small samples: some practical advice. "
            "Review of Economics and Statistics 98, 701–712."
        ],
    ),
    "cr1": Method(
        "CR1 errors",
        "Cluster-robust errors scaled by G/(G − 1) × (N − 1)/(N − K), with G − 1 degrees of freedom. K leaves out "
        "fixed effects nested in the clusters. With several ways of clustering, their variances are added and their "
        "intersections’ subtracted, G is the smallest count, and negative eigenvalues are set to zero. Where "
        "the subtraction leaves a gap no variance above zero, the largest one-way error is used.",
        [
            "Cameron, A. C., Gelbach, J. B. and Miller, D. L. (2011). Robust inference with multiway clustering. "
            "Journal of Business and Economic Statistics 29, 238–249."
        ],
    ),
    "cr2": Method(
        "CR2 errors",
        "Bias-reduced cluster-robust errors, with Bell and McCaffrey’s degrees of freedom, which stay reliable with "
        "few or unequal clusters.",
        [
            "Pustejovsky, J. E. and Tipton, E. (2018). Small-sample methods for cluster-robust variance estimation and "
            "hypothesis testing in fixed effects models. Journal of Business and Economic Statistics 36, 672–683."
        ],
    ),
}
MEDIATION = Method(
    "Direct and mediated parts",
    "A mediator’s part is its own gap, from the headline’s regression, times its coefficient in the regression that "
    "includes every mediator. On the same rows, the parts and the direct gap add up to the total exactly. A part’s "
    "standard error allows for the noise in both factors.",
    [
        "Gelbach, J. B. (2016). When do covariates matter? And which ones, and how much? Journal of Labor Economics "
        "34, 509–543."
    ],
)
SENSITIVITY = Method(
    "Robustness value",
    "Computed from the classical t statistic, on the areas’ means for an area attribute. It describes the estimate, "
    "and takes no part in the verdict or its label.",
    [
        "Cinelli, C. and Hazlett, C. (2020). Making sense of sensitivity: extending omitted variable bias. Journal of "
        "the Royal Statistical Society B 82, 39–67."
    ],
)
CHECKS = Method(
    "Checks for regressions",
    "Where each applies: another kind of standard error; every subset of the controls (beyond six: none, each alone, "
    "and all but each); the outcome winsorized near its 1st and 99th percentiles; a refit without each of the two "
    "clusters that move it furthest; and the wild cluster bootstrap under the null, with Webb’s weights. A refit’s "
    "standard error is classical, or CR1 with clusters, times the ratio of the headline’s error to the same for the "
    "headline. If more than 5% of the population lack a needed value, the verdict is at best qualified.",
    [
        "Roodman, D., Nielsen, M. Ø., MacKinnon, J. G. and Webb, M. D. (2019). Fast and wild: bootstrap inference in "
        "Stata using boottest. Stata Journal 19, 4–60."
    ],
)
