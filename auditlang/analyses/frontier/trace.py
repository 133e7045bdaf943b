"""For more than two groups: the best overall accuracy at each limit on the largest gap."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from auditlang.analyses.frontier.inputs import CodedInput
from auditlang.analyses.frontier.inquiry import Inquiry
from auditlang.analyses.frontier.points import goal_of, titles
from auditlang.results.blocks import Answer
from auditlang.results.figures import Figure, Value
from auditlang.stats.arrays import Floats
from auditlang.stats.goals import Goal, gaps

_LIMITS = 9


def best_errors(inquiry: Inquiry, goal: Goal, without: CodedInput | None = None) -> Floats:
    whole = inquiry.tally.whole
    steps = whole.steps(inquiry.family(without=without).cells)
    return (whole.base + goal.best_chances(whole.base, steps) @ steps).round(11)


@dataclass(frozen=True)
class Trace:
    inquiry: Inquiry

    @cached_property
    def points(self) -> dict[str, Floats]:
        return {
            name: best_errors(self.inquiry, goal_of(name, self.inquiry.tally.whole.shares))
            for name in titles(self.inquiry)
        }

    @cached_property
    def curve(self) -> Floats:
        """Pairs of the largest gap and the overall error, the fairest first."""
        shares, ends = self.inquiry.tally.whole.shares, [self.points["F"], self.points["utilitarian"]]
        limits = np.linspace(np.ptp(ends[0]), np.ptp(ends[1]), _LIMITS)[1:-1]
        between = [
            best_errors(self.inquiry, goal_of("utilitarian", shares).demanding(gaps(len(shares)), own))
            for own in limits
        ]
        errors = np.array([ends[0], *between, ends[1]])
        return np.unique(np.column_stack([np.ptp(errors, axis=1), errors @ shares]).round(10), axis=0)

    def figures(self) -> Iterator[Figure | Value]:
        for name, errors in self.points.items():
            yield from self.inquiry.point(name, errors)
        yield Value(self.inquiry.key("trace"), value=self.curve.tolist())

    def answer(self) -> Answer:
        inquiry, noun = self.inquiry, self.inquiry.settings.loss.noun
        (least, costly), (most, best) = self.curve[0], self.curve[-1]
        summary = (
            f"The most accurate rule has an overall {noun} of {inquiry.number.full(best)}, with a largest gap of "
            f"{inquiry.gap_number.full(most)}. The fairest has {inquiry.number.full(costly)}, with a gap of "
            f"{inquiry.gap_number.full(least)}. {inquiry.caution}"
        )
        question = (
            f"With {inquiry.input_words}, what does fairness by {inquiry.groups.attribute.label} cost in accuracy?"
        )
        return Answer("Accuracy against the largest gap", question, None, None, summary, [])
