"""The methods behind a ranking of policies, as the report's appendix states them."""

from auditlang.results.blocks import Method

GAINS = Method(
    "Gains from a rule",
    "Among those whom a rule gives an arm, the gain is that arm’s mean less the control’s; it is weighted by their "
    "share, and any cost is then taken off. This is the augmented inverse-probability estimate with the rule’s own "
    "cells as the outcome model, and it assumes that everyone had the same chance of each arm. Standard errors come "
    "from each row’s influence, so differences between rules are paired. Gains are adjusted for the number of rules, "
    "and a lead for the number of pairs (Bonferroni). The best of several estimates is still likely to be too high.",
    ["Dudík, M., Langford, J. and Li, L. (2011). Doubly robust policy evaluation and learning. ICML 28, 1097–1104."],
)
PROJECTION = Method(
    "Projected gains",
    "Both populations are divided into cells by the conditions that the rules are made of, and each cell’s tested "
    "effect is weighted by its share of the deployed population. A cell that the test cannot speak for takes the "
    "effect among all whom the rule gives the same arm. The interval allows only for the noise in the test.",
)
LEARNING = Method(
    "Learned rules",
    "A random half of the rows, or of the clusters, is used for learning and the other half for judging. Numbers are "
    "cut at up to 15 quantiles. Trees of two levels are searched in full, and deeper ones are grown from the best of "
    "those; a leaf holds at least 40 rows and 1% of them, and each split must earn a tenth of a standard error. A "
    "budget or a tolerance is held on all the tested rows, and a tolerance only among groups of 30 or more. The "
    "checks learn the rule again on four other halves, and with half the cuts.",
    ["Athey, S. and Wager, S. (2021). Policy learning with observational data. Econometrica 89, 133–161."],
)
