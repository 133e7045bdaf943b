"""The first look at a score: its bins, whom it selects, and whom the outcome itself would."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from auditlang.aggregates.bins import bin_of
from auditlang.aggregates.quantiles import Values
from auditlang.aggregates.subsets import Subset
from auditlang.expressions import Expr, add_up, apply, literal
from auditlang.language.model import Outcome, Policy
from auditlang.query.asking import Ask, ask, both, together
from auditlang.query.requests import total

FINEST_BINS = 200
_SLACK = 0.02
_BINS_PER_E_FOLD, _MOST_CUTS_IN_A_BIN = 400, 2


@dataclass(frozen=True)
class Ranking:
    """Who is selected. One key tells both how much of a row is, and whether it is near the cutoff."""

    zone: Expr
    shares: tuple[float, ...] = (0, 1)  # of each zone
    margins: tuple[float, ...] = (0, 0)  # all zero unless the number of places is what is fixed


@dataclass(frozen=True)
class Scored:
    policy: Policy
    score: Expr
    bin: Expr
    ranking: Ranking | None  # None for a score alone
    directions: Sequence[int]  # for each outcome: 1 if it rises with the score, and -1 if it falls
    hindsight: Sequence[Ranking | None]  # for each outcome, the same places filled by it


def look_at(policy: Policy, outcomes: Sequence[Outcome], kept: Subset, is_clustered: bool) -> Ask[Scored]:
    score = policy.score
    assert score is not None
    subset = kept.within(score.is_known())
    values = [outcome.value.as_number() for outcome in outcomes]
    levels = [level / FINEST_BINS for level in range(1, FINEST_BINS)]
    # Most outcomes rise with their score, so those rankings are sought at once and not a pass later.
    (cuts, directions), (tops, places) = yield from both(
        both(
            kept.values(score).quantiles(levels, _SLACK),
            together(_direction(subset, score, value) for value in values),
        ),
        both(
            together(_top(ranked, policy.budget) for ranked in [kept.values(score), *map(subset.values, values)]),
            _places(policy, subset),
        ),
    )
    ranking, *hindsight = tops
    again = [index for index, direction in enumerate(directions) if direction < 0 or not policy.budget]
    found = yield from together(_top(subset.values(values[index] * directions[index]), places) for index in again)
    for index, top in zip(again, found, strict=True):
        hindsight[index] = top
    if not policy.budget and not policy.is_score_alone:
        ranking = Ranking(policy.decision.as_number())
    return Scored(policy, score, _bin_key(score, cuts or [0.0], is_clustered), ranking, directions, hindsight)


def _bin_key(score: Expr, cuts: Sequence[float], is_clustered: bool) -> Expr:
    """A formula is several times quicker than the cuts, but may split the score too coarsely or make too many cells."""
    marks = np.unique(cuts)
    middle, spread = cuts[len(cuts) // 2], cuts[len(cuts) * 3 // 4] - cuts[len(cuts) // 4]
    if spread > 0 and not is_clustered:
        bins = np.floor(np.sign(marks - middle) * np.log1p(np.abs(marks - middle) / spread) * _BINS_PER_E_FOLD)
        if np.unique(bins, return_counts=True)[1].max() <= _MOST_CUTS_IN_A_BIN:
            distance = apply("ln", apply("abs", score - middle) * (1 / spread) + 1)
            return apply("floor", apply("sign", score - middle) * distance * _BINS_PER_E_FOLD)
    return bin_of(score, _distinct(cuts))


def _distinct(cuts: Sequence[float]) -> list[float]:
    """Each quantile ends a bin, and a score that very many share gets a bin to itself."""
    values, counts = np.unique(cuts, return_counts=True)
    return sorted({*np.nextafter(values, np.inf).tolist(), *values[counts > 4].tolist()})


def _direction(subset: Subset, score: Expr, value: Expr) -> Ask[int]:
    rows = subset.within(value.is_known())
    sums = [total(rows.mass * term) for term in (literal(1), score, value, score * value)]
    table = yield from ask(rows.request(sums))
    mass, scores, values, products = map(table.sum, sums)
    return -1 if products * mass < scores * values else 1


def _places(policy: Policy, subset: Subset) -> Ask[float | None]:
    """The share that is selected."""
    if policy.budget or policy.is_score_alone:
        return policy.budget
    rows = subset.within(policy.decision.is_known())
    selected, everyone = total(rows.mass * policy.decision.as_number()), total(rows.mass)
    table = yield from ask(rows.request([selected, everyone]))
    return table.sum(selected) / (table.sum(everyone) or 1)


def _top(values: Values, budget: float | None) -> Ask[Ranking | None]:
    if not budget:
        return None
    window = min(budget, 1 - budget) / 2
    top, ends = yield from both(values.top(budget), values.quantiles([1 - budget - window, 1 - budget + window], 1))
    if top is None or ends is None:
        return None
    value, low, high = values.value, min(ends[0], top.cutoff), max(ends[1], top.cutoff)
    steps = (value >= low, value >= top.cutoff, value > top.cutoff, value > high)
    return Ranking(add_up(step.as_number() for step in steps), (0, 0, top.tied_share, 1, 1), (0, 1, 1, 1, 0))
