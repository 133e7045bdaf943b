"""The methods that analyses share, as the report's appendix states them."""

from auditlang.results.blocks import Method

VERDICT_METHOD = Method(
    "Verdicts",
    "A comparison passes if its interval lies inside the tolerance, and fails if its adjusted interval lies wholly "
    "outside it; otherwise it is inconclusive. Tolerances hold in both directions. A question covers every pair of "
    "groups, so the choice of reference cannot decide it. The adjusted interval divides the error rate by the number "
    "of comparisons in that question (Bonferroni); no adjustment is made across questions. A pass needs none, because "
    "every comparison must pass. A question fails if any comparison fails; otherwise it is not estimable if any is, "
    "then inconclusive if any is. With fewer than five clusters no verdict is given. Intervals describe the process "
    "behind the data, even when the data hold every decision.",
    [
        "Berger, R. L. and Hsu, J. C. (1996). Bioequivalence trials, intersection-union tests and equivalence "
        "confidence sets. Statistical Science 11, 283–319.",
    ],
)
ROBUSTNESS_METHOD = Method(
    "Robustness labels",
    "The checks are fixed by the kind of analysis, before any result is seen. A verdict is robust if every check that "
    "applies ran and kept it, fragile if some check moves the estimate across the tolerance or the design fails one, "
    "and qualified otherwise. A finding with fewer than four degrees of freedom is at best qualified. The labels are "
    "conventions, not tests.",
)
