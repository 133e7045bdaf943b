"""A policy's errors, those of the rule that was tried against it, and what that test could have shown."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from auditlang.analyses.frontier.evaluation import GroupErrors
from auditlang.analyses.frontier.inquiry import Inquiry
from auditlang.analyses.frontier.rules import Rule
from auditlang.analyses.frontier.search import Candidate
from auditlang.language.model import Policy
from auditlang.results.figures import CheckStatus, Estimate, Figure, Verdict
from auditlang.results.keys import Key
from auditlang.stats.arrays import Floats
from auditlang.stats.distributions import critical_value
from auditlang.stats.goals import gaps


@dataclass(frozen=True)
class Replication:
    """Searches that check the deciding one."""

    tried: int
    proved: int
    better: int  # as estimated

    @classmethod
    def of(cls, found: Sequence[Candidate]) -> "Replication":
        return cls(len(found), sum(each.is_proved for each in found), sum(each.looks_better for each in found))

    @property
    def status(self) -> CheckStatus:
        return "held" if self.proved == self.tried else "weakened" if self.better == self.tried else "reversed"


@dataclass(frozen=True)
class SearchPower:
    detectable: float  # the narrowing that would be proved
    multiple: float | None = None  # of the data that a proof would take, if there is none yet and there is a gap
    supposed_gain: float | None = None  # for each group, where `multiple` is for a better rule than any found


@dataclass(frozen=True)
class PlacedPolicy:
    """A policy with its errors and, where one was shown to be better, its alternative."""

    inquiry: Inquiry
    index: int
    policy: Policy
    measured: GroupErrors | None  # None where the counts are exact
    candidates: Sequence[Candidate]  # the deciding one first; none where the counts are exact
    alternative: Rule | None
    share_lost: float

    @property
    def verdict(self) -> Verdict:
        """A search that finds nothing is no pass."""
        return Verdict.FAIL if self.alternative else Verdict.INCONCLUSIVE

    @property
    def errors(self) -> Floats:
        exact = self.inquiry.tally.whole.policy_errors(self.index)
        return exact if self.measured is None else self.measured.means[: len(exact)]

    @cached_property
    def compared(self) -> tuple[Floats, Floats]:
        """The policy's errors and the candidate's, on the rows that decide."""
        if self.candidates:
            old, change = np.split(self.candidates[0].held_out.means, 2)
            return old, old + change
        if self.alternative:
            return self.errors, self.inquiry.tally.whole.errors(self.alternative.chances)
        return self.errors, self.errors

    @property
    def largest_gaps(self) -> tuple[float, float]:
        return float(np.ptp(self.compared[0])), float(np.ptp(self.compared[1]))

    @property
    def has_tested_a_change(self) -> bool:
        return bool(self.candidates) and not self.candidates[0].held_out.is_unchanged.all()

    @property
    def loses_to_its_opposite(self) -> bool:
        """Such a policy is likelier to be paired with the wrong loss than to be that bad."""
        whole = self.inquiry.tally.whole
        return bool(2 * whole.policy_steps[self.index].sum() > whole.step.sum())

    def shares_selected(self, rule: Rule) -> tuple[float, float]:
        """By that rule, and by the policy."""
        mass = self.inquiry.tally.whole.mass
        return mass @ rule.chances / mass.sum(), self.inquiry.tally.selected[self.index].sum() / mass.sum()

    @cached_property
    def narrowing(self) -> Estimate:
        """The old gap less the largest new one. Each limit is the least over the pairs of groups."""
        inquiry, pairs, (old, new) = self.inquiry, gaps(len(self.inquiry.groups)), self.largest_gaps
        key = inquiry.key("alternative", inquiry.loss.gap_scale, [self.policy.name])
        if not self.candidates:
            return Estimate(key, estimate=old - new, se=None, low=None, high=None, method="exact")
        candidate = self.candidates[0]
        seen = candidate.held_out.combined(pairs[np.argmax(pairs @ self.compared[0])] - pairs, -pairs)
        least = seen.figure(key, int(np.argmin(seen.estimate)), inquiry.levels)
        # The lower limit takes the old gap between the groups that training chose, as the tests do.
        low = candidate.gains.intervals(inquiry.levels).low[len(inquiry.groups) :].min()
        high = seen.intervals(inquiry.levels).high.min()
        if inquiry.loss.counts_errors:
            low, high = np.clip([low, high], -1, 1)
        return replace(least, low=float(low), high=float(high), p=candidate.p)

    @cached_property
    def power(self) -> SearchPower | None:
        """None unless a candidate could be tested."""
        candidate, levels, count = self.candidates[0], self.inquiry.levels, len(self.inquiry.groups)
        gains, gap = candidate.gains, self.largest_gaps[0]
        if not candidate.is_defined or candidate.held_out.has_too_few_clusters:
            return None
        # The test against a gap that has changed sides is the noisiest, but has twice the room.
        main = count + int(np.argmax(gaps(count) @ candidate.old_gap))
        noise = max(float(gains.spread[main]), 0 if self.has_tested_a_change else candidate.noise)
        detectable = float(critical_value(levels.tail, gains.df[main]) + levels.power_quantile) * noise
        if self.alternative:
            return SearchPower(detectable)
        usual = np.mean([other.gains.estimate for other in self.candidates if other.is_defined], axis=0)
        if (usual > 0)[candidate.is_tested].all():
            return SearchPower(detectable, candidate.needed_multiple(usual, levels.power))
        if gap < 1e-9:
            return SearchPower(detectable)
        halved = np.append(np.full(count, gap / 4 + candidate.margin), gap - gaps(count) @ candidate.old_gap * gap / 4)
        return SearchPower(detectable, candidate.needed_multiple(halved, levels.power), gap / 4)

    def keys(self, name: str) -> list[Key]:
        return self.inquiry.group_keys(name, [self.policy.name], is_change=name == "error_change")

    def figures(self) -> Iterator[Figure]:
        inquiry, scope = self.inquiry, [self.policy.name]
        if self.measured is None:
            yield from inquiry.point("error", self.errors, scope)
            yield from inquiry.point("alternative_error", self.compared[1], scope) if self.alternative else ()
            return
        held_out, unit = self.candidates[0].held_out, np.eye(len(inquiry.groups))
        yield from inquiry.estimated(self.keys("error"), self.measured.errors())
        yield from inquiry.estimated(self.keys("held_out_error"), held_out.errors())
        yield from inquiry.estimated(self.keys("alternative_error"), held_out.combined(unit, unit))
        yield from inquiry.estimated(self.keys("error_change"), held_out.changes(), tests_zero=True)
