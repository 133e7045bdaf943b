"""The measures of fair lending practice, for known groups and for a probability."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from auditlang.analyses.criteria.additions import Addition
from auditlang.analyses.criteria.inferred.rates import ESTIMATORS, Inferred
from auditlang.analyses.criteria.stratified import odds_ratio
from auditlang.estimators.rates.measures import SELECTION, SPARING, Metric, Rate, selection_ratios
from auditlang.findings.rates.assessment import Assessment
from auditlang.language.model import Policy
from auditlang.results.blocks import Cell, Grid, Method, Paragraph
from auditlang.results.figures import Estimate
from auditlang.results.keys import CELLS, Key, Measure
from auditlang.stats.influence import logarithm
from auditlang.stats.multiplicity import Levels
from auditlang.text.wording import is_defined, percent

METHOD = Method(
    "Fair lending measures",
    "A denial is the unfavorable result. The adverse impact ratio is a group’s rate of the favorable result over the "
    "reference’s. The denial odds ratio is its odds of denial over the reference’s. The marginal effect is the "
    "difference in the chance of denial. The standardized mean difference is the difference in the favorable result, "
    "in standard deviations of that result among everyone; its interval takes that deviation as fixed. With strata, "
    "all four hold the strata equal. Where the policy has a score, its standardized mean difference is given too, in "
    "standard deviations of the score among those whose group or probability is known, with nothing held equal.",
)
DENIAL_ODDS_RATIO = Measure("denial_odds_ratio", "ratio", CELLS)
STANDARDIZED_MEAN_DIFFERENCE = Measure("standardized_mean_difference", "number", CELLS)
_TITLES = ("Adverse impact ratio", "Denial odds ratio", "Marginal effect", "Standardized mean difference")


def _denial(policy: Policy) -> Rate:
    return SELECTION if policy.is_harm else SPARING


def _in_deviations(effect: Estimate, key: Key, denial_rate: float) -> Estimate:
    values = np.array([effect.estimate, effect.se, effect.high, effect.low], dtype=float) * [-1, 1, -1, -1]
    deviation = np.sqrt(denial_rate * (1 - denial_rate))
    estimate, se, low, high = (values / (deviation if deviation > 1e-9 else np.nan)).tolist()
    reason = None if is_defined(estimate) else effect.reason or "everyone had the same result"
    return replace(effect, key=key, estimate=estimate, se=se, low=low, high=high, reason=reason)


def _table(
    caption: str, first: str, rows: Sequence[tuple[str, str, Sequence[Estimate]]], held: str, levels: Levels
) -> Addition:
    cells: list[list[str | Cell]] = [
        [name, *(Cell(identity, "stacked") for identity in (ratio, *(own.id for own in figures)))]
        for name, ratio, figures in rows
    ]
    note = (
        f"{held}The marginal effect is the added chance of denial, in points. A ratio under 1, an odds ratio over 1, a "
        "positive effect and a negative difference all mean that the group fares worse."
    )
    table = Grid(f"{caption}, with {percent(levels.confidence)} intervals", [first, *_TITLES], cells, note)
    return Addition([table], [figure for _, _, figures in rows for figure in figures], [METHOD])


def for_groups(assessment: Assessment) -> Addition:
    if not assessment.can_compare:
        return Addition()
    tally, ratio = assessment.tally, assessment.deciding(selection_ratios(assessment.tally.policy)[0])
    measure = replace(ratio, name="marginal_effect", rate=_denial(tally.policy), on_ratio=False, discloses=CELLS)
    denials, rates = replace(assessment.unjudged(ratio), metric=measure), tally.rates(measure.rate)
    overall = float(np.nansum(rates.rate * rates.total) / rates.total.sum())
    rows = [
        (
            tally.groups[group].name,
            denials.key(index, ratio.measure).id,
            [
                odds_ratio(DENIAL_ODDS_RATIO, denials, index),
                effect,
                _in_deviations(effect, denials.key(index, STANDARDIZED_MEAN_DIFFERENCE), overall),
            ],
        )
        for index, (group, effect) in enumerate(zip(denials.pairs.first.tolist(), denials.figures, strict=True))
    ]
    caption = (
        f"Fair lending measures by {tally.groups.attribute.label}, against {tally.groups[denials.pairs.reference].name}"
    )
    return _table(caption, "Group", rows, tally.say("All hold {strata} equal. ") * bool(tally.strata), denials.levels)


def for_probability(inferred: Inferred, levels: Levels) -> Addition:
    ratio, denial = inferred.deciding(selection_ratios(inferred.policy)[0]), _denial(inferred.policy)
    measure = Metric("marginal_effect", denial, False, ratio.is_adjusted, CELLS)
    overall = inferred.membership(denial, False).mean(np.nan_to_num(inferred.answers["decision"])).estimate
    rows = []
    for estimator in ESTIMATORS:
        key = partial(inferred.key, estimator)
        members, others = (
            logarithm(own) - logarithm((own * -1).plus(1))
            for own in inferred.rates(denial, ratio.is_adjusted, estimator)
        )
        odds = inferred.reading(key(DENIAL_ODDS_RATIO), members - others, measure, estimator, levels)
        effect = inferred.compare(measure, estimator, levels).figure
        figures = [odds.figure, effect, _in_deviations(effect, key(STANDARDIZED_MEAN_DIFFERENCE), overall)]
        rows.append((estimator.capitalize(), key(ratio.measure).id, figures))
    held = inferred.say("All hold {strata} equal. ") * bool(inferred.strata)
    return _table(
        inferred.say("Fair lending measures by {attribute}, members against others"), "Estimator", rows, held, levels
    )


def without_search(has_groups: bool) -> Paragraph:
    text = "No search was made, so this report does not say whether such a rule exists. "
    if has_groups:
        text += "To make one, add `inputs`, listing what a rule may read, and the `outcome` that it should predict."
    else:
        text += "The search needs known groups, such as self-reported race for some of the applicants, and an outcome."
    return Paragraph(text)
