"""The search for a rule that is fairer than a policy and no less accurate for any group, and its test."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import scipy

from auditlang.analyses.frontier.evaluation import GroupErrors
from auditlang.analyses.frontier.inquiry import Inquiry
from auditlang.analyses.frontier.rules import CellRule, Rule, is_lottery
from auditlang.estimators.estimates import Estimates
from auditlang.expressions import Expr
from auditlang.query.asking import Ask, together
from auditlang.stats.arrays import Flags, Floats, ratio
from auditlang.stats.distributions import critical_value, two_sided_p
from auditlang.stats.goals import Goal, gaps
from auditlang.stats.intervals import MULTIPLES

_UNPAIRED = 3  # how much noisier a comparison of different gaps is than one gap's change
_AMPLE, _AMPLE_FOR_CLUSTERS = 3, 6  # in standard errors of a rule that changes every decision
EXACT_SLACK = 1e-7  # of a decision's usual stake


@dataclass(frozen=True)
class Candidate:
    """A rule from one training half, tried on the rest."""

    rule: Rule | None
    old_gap: Floats  # the coefficients of the policy's largest gap, chosen in training
    held_out: GroupErrors
    margin: float
    tail: float
    can_leave_alone: bool  # whether a rule is able to leave a whole group's decisions as they are

    @cached_property
    def gains(self) -> Estimates:
        """All must be above zero: each group's room under its old error, then the old gap less each new one."""
        count = self.held_out.groups
        pairs = gaps(count)
        errors = np.vstack([np.zeros((count, count)), self.old_gap - pairs])
        return self.held_out.combined(
            errors, -np.vstack([np.eye(count), pairs]), np.pad([self.margin] * count, (0, len(pairs)))
        )

    @cached_property
    def is_tested(self) -> Flags:
        left_alone = self.held_out.is_unchanged & self.can_leave_alone
        return np.pad(~left_alone, (0, len(self.gains.estimate) - len(left_alone)), constant_values=True)

    @property
    def is_defined(self) -> bool:
        return not np.isnan(self.gains.estimate).any()

    @property
    def p(self) -> float:
        """The largest of the one-sided tests', since every one must hold."""
        statistic = ratio(self.gains.estimate, self.gains.spread)
        half = two_sided_p(statistic, self.gains.df) / 2
        return float(np.where(statistic > 0, half, 1 - half)[self.is_tested].max())

    @property
    def noise(self) -> float:
        """Of the noisiest test, which for a candidate that is the policy itself is still that of its gap."""
        return float(self.gains.spread.max()) / 2

    @property
    def is_proved(self) -> bool:
        return self.p < self.tail and not self.held_out.has_too_few_clusters

    @property
    def looks_better(self) -> bool:
        return bool((self.gains.estimate > 0)[self.is_tested].all())

    def needed_multiple(self, gains: Floats, power: float) -> float:
        """Of the data, for all the tests to succeed with that chance if these are the true gains."""
        multiples = MULTIPLES[:, None]
        reach = ratio(gains, self.gains.spread) * np.sqrt(multiples) - critical_value(
            self.tail, self.gains.df * multiples
        )
        failing = scipy.special.ndtr(-reach)[:, self.is_tested].sum(axis=1)
        return float(np.min(multiples[failing <= 1 - power], initial=np.inf))


def search(inquiry: Inquiry, policy: int, chance: Expr) -> Ask[Sequence[Candidate]]:
    """The candidate that decides, then one for each other way of halving, and last any with coarser ranges."""

    def attempt(split: int, coarse: bool = False) -> Ask[Candidate]:
        rule, old_gap = None, gaps(len(inquiry.groups))[0]
        if inquiry.can_learn(split):
            rule, old_gap = _choose(inquiry, split, coarse, policy)
        held_out = yield from inquiry.evaluator.evaluate(
            inquiry.holdouts[split], *((chance, rule.value) if rule else (None,))
        )
        can_leave_alone = bool(inquiry.revealing) and inquiry.is_by_cell
        return Candidate(rule, old_gap, held_out, inquiry.settings.margin, inquiry.levels.tail, can_leave_alone)

    coarser = [attempt(0, coarse=True)] if any(coded.is_cut_finely for coded in inquiry.tally.inputs) else []
    return together([*map(attempt, range(len(inquiry.holdouts))), *coarser])


def exact_search(inquiry: Inquiry, policy: int) -> Rule | None:
    """The most accurate rule that goes at least halfway to the least gap. A fixed rule is preferred to a lottery."""
    sums, family, slack = inquiry.tally.whole, inquiry.family(), EXACT_SLACK * inquiry.evaluator.stake
    old, pairs = sums.policy_errors(policy), gaps(sums.groups)
    limits, accurate = old + inquiry.settings.margin, Goal.lowest(sums.shares, sums.shares)

    def is_better(rule: Rule) -> bool:
        new = sums.errors(rule.chances)
        return bool((new <= limits + slack / 10).all() and np.ptp(new) < np.ptp(old) - 10 * slack)

    fairest = family.best(Goal.lowest(pairs, sums.shares).demanding(np.eye(sums.groups), limits))
    if not is_better(fairest):
        return None
    halfway = float(np.ptp(old) + np.ptp(sums.errors(fairest.chances))) / 2
    best = family.best(accurate.demanding(np.eye(sums.groups), limits).demanding(pairs, halfway))
    fixed, rounded = (CellRule(inquiry.tally, inquiry.tally.inputs, best.chances.round(places)) for places in (0, 2))
    return next(filter(is_better, (fixed, family.best(accurate), rounded, best)), fairest)


def _choose(inquiry: Inquiry, split: int, coarse: bool, policy: int) -> tuple[Rule, Floats]:
    """The most accurate rule that should pass every test with ease, or else the one whose weakest test is strongest.

    The second alone would give up accuracy to keep the new gap well clear of changing sides.
    """
    sums, family = inquiry.sums(split), inquiry.family(split, coarse=coarse)
    old, pairs = sums.policy_errors(policy), gaps(sums.groups)
    old_gap = pairs[np.argmax((pairs @ old).round(12))]
    rows = np.vstack([np.eye(sums.groups), pairs])
    limits = np.append(old + inquiry.settings.margin, np.full(len(pairs), old_gap @ old))
    noise = np.sqrt(rows**2 @ (1 / sums.shares))
    unpaired = np.append(np.ones(sums.groups), np.where((pairs == old_gap).all(axis=1), 1, _UNPAIRED))
    surest = family.deployable(Goal(rows, limits, noise * unpaired, sums.shares))

    half_noise = np.sqrt(2 * inquiry.tally.squares.sum()) / inquiry.tally.whole.mass.sum()
    room = (_AMPLE_FOR_CLUSTERS if inquiry.evaluator.clusters else _AMPLE) * half_noise * noise
    shares = sums.shares[None]
    goal = Goal(shares, shares @ limits[: sums.groups], np.ones(1), sums.shares).demanding(rows, limits - room)
    best = family.deployable(goal)
    is_ample = goal.merit(sums.errors(best.chances)) > 0
    return (best if is_ample and is_lottery(best) <= is_lottery(surest) else surest), old_gap
