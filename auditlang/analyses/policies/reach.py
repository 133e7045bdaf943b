"""Whom each rule reaches, and how that stands against its gain."""

from collections.abc import Iterator, Sequence

import numpy as np

from auditlang.aggregates.groups import Groups
from auditlang.aggregates.subsets import Subset
from auditlang.analyses.policies.ranking import Ranking
from auditlang.estimators.rates.measures import SELECTION
from auditlang.estimators.rule_learning.gains import Deployed, arms_given, shares_given, value_of
from auditlang.expressions import Expr
from auditlang.findings.rates.assessment import Assessment
from auditlang.language.model import Policy, Population
from auditlang.query.asking import Ask, ask
from auditlang.query.requests import Table, total
from auditlang.results.figures import Figure, Judgment
from auditlang.results.keys import Counts, Disclosure, Key, Measure, Prefix
from auditlang.stats.arrays import ratio

SELECTION_RATE = Measure("selection_rate", "share", Disclosure(Counts.RATE, "selection_rate"))
SHARE_OF_POPULATION = Measure("share_of_population", "share")
LOWEST_TO_HIGHEST = Measure("lowest_to_highest", "ratio")
_NOBODY = "nobody has a decision"
_NOBODY_KNOWN = "the rule reaches nobody of known group"


def count_cells(population: Population, policy: Policy, conditions: Sequence[Expr]) -> Ask[Table]:
    kept = Subset.kept(population)
    subset = kept.within(value_of(policy).is_known()).having(kept.sampling_needs)
    return ask(subset.request([total(subset.mass)], (value_of(policy), *conditions)))


def deployed(policy: Policy, cells: Table, conditions: Sequence[Expr], arms: Groups) -> Deployed:
    (weight,) = cells.measures.values()
    return Deployed(cells.tuples(conditions), arms_given(policy, cells, arms), weight, shares_given(policy, cells))


def share_treated(analysis: str, policy: str, counted: Deployed) -> Figure:
    return Figure.of(Key(Prefix(analysis) / policy, SELECTION_RATE), counted.share_treated, _NOBODY)


def figures(analysis: str, assessments: Sequence[Assessment]) -> Iterator[Figure | Judgment]:
    """Of every rule, by one attribute."""
    tally = assessments[0].tally
    sizes = tally.groups.sums(tally.group, tally.weight)[:-1]
    for group, share in enumerate(ratio(sizes, float(sizes.sum())).tolist()):
        yield Figure.of(tally.groups.key_of(Prefix(analysis), SHARE_OF_POPULATION, group), share, _NOBODY)
    for assessment in assessments:
        yield from assessment.figures()
        yield Figure.of(assessment.key(LOWEST_TO_HIGHEST), evenness(assessment), _NOBODY_KNOWN)


def evenness(assessment: Assessment) -> float:
    rates = assessment.tally.rates(SELECTION).rate
    return float(ratio(np.fmin.reduce(rates, initial=np.nan), np.fmax.reduce(rates, initial=np.nan)))


def representation(assessment: Assessment, group: int) -> tuple[float, float]:
    """A group's share of those reached, and its share of the population."""
    rates = assessment.tally.rates(SELECTION)
    selected = np.nan_to_num(rates.rate) * rates.total
    return selected[group] / selected.sum(), rates.total[group] / rates.total.sum()


def trade_offs(ranking: Ranking, assessments: Sequence[Assessment]) -> tuple[list[list[float]], list[str]]:
    """Each rule's evenness and its gain with that gain's limits, where all are defined, and those rules' labels."""
    points, labels, factor = [], [], 100 if ranking.outcome.is_binary else 1
    for index, assessment in enumerate(assessments):
        gain = ranking.projections[index][0] if ranking.deployed else ranking.gains.estimates.at(np.array([index]))
        point = [evenness(assessment), *(float(values[0]) * factor for values in gain.intervals(ranking.levels).plain)]
        if np.isfinite(point).all():
            points.append(point)
            labels.append(assessment.tally.policy.label)
    return points, labels
