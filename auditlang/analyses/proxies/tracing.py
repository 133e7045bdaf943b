"""Which of a rule's inputs carries its gap: what is left when two groups are given the same spread of that input."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from auditlang.aggregates.bins import Binned
from auditlang.aggregates.groups import Groups
from auditlang.aggregates.samples import CellSample
from auditlang.estimators.estimates import Estimates
from auditlang.estimators.rule_learning.gains import conditions_in
from auditlang.expressions import Expr, row_columns
from auditlang.findings.clues import Clue, Stage, Weight
from auditlang.language.model import Policy
from auditlang.results.blocks import Block, Cell, Grid, Paragraph
from auditlang.results.figures import Estimate
from auditlang.results.keys import Key, Measure, Prefix
from auditlang.stats.arrays import Codes, Floats
from auditlang.stats.influence import Influence, stratified_difference
from auditlang.stats.intervals import Band
from auditlang.stats.multiplicity import Levels
from auditlang.text import wording
from auditlang.text.wording import Format, percent

WHOLE_GAP, THROUGH = Measure("selection_rate_gap", "points"), Measure("through", "points")
_TOO_FEW = "the two groups have too few rows alike in this input"


def strata_keys(policy: Policy, binned: Binned) -> list[Expr]:
    """An input's levels, cut again by the rule's own conditions on it, so that none straddles a threshold."""
    columns = set(row_columns(*binned.input.values))
    own = (test for test in conditions_in([replace(policy, arm=None)]) if set(row_columns(test)) <= columns)
    return [binned.key, *own]


@dataclass(frozen=True)
class Trace:
    prefix: Prefix
    policy: Policy
    groups: Groups
    inputs: Sequence[Binned]
    drawn: CellSample
    confidence: float

    @cached_property
    def reference(self) -> int:
        return self.groups.reference()

    @cached_property
    def parts(self) -> dict[int, Estimates]:
        """For each group: its whole gap, and then the part that goes with each input."""
        group, sample = self.groups.of_cells(self.drawn.table), self.drawn.sample
        levels = [self.drawn.table.codes(strata_keys(self.policy, own)) for own in self.inputs]
        parts = {}
        for index in (index for index in range(len(self.groups)) if index != self.reference):
            whole = self._gap(group, index, np.zeros_like(group))
            parts_of_it = (
                whole if self._decides_alone(own) else whole - self._gap(group, index, strata)
                for own, strata in zip(self.inputs, levels, strict=True)
            )
            found = [whole, *parts_of_it]
            parts[index] = Estimates.of(sample, found, group, self.drawn.method("delta method"), _TOO_FEW)
        return parts

    def _decides_alone(self, binned: Binned) -> bool:
        return set(row_columns(self.policy.decision)) <= set(row_columns(*binned.input.values))

    @property
    def levels(self) -> Levels:
        return Levels(self.confidence, 0.5, max(len(self.parts), 1) * (len(self.inputs) + 1))

    def _gap(self, group: Codes, index: int, strata: Codes) -> Influence:
        sample, decision = self.drawn.sample, self.drawn.column(0)
        first, second = group == index, group == self.reference
        shared = ~np.isnan(sample.means(first, strata, decision) - sample.means(second, strata, decision))[strata]
        if not shared.any():
            return sample.constant(np.nan)
        return stratified_difference(
            sample, strata, first & shared, second & shared, (first | second) & shared, decision
        )

    def _keys(self, group: int) -> list[Key]:
        whole = replace(self.groups.key_of(self.prefix, WHOLE_GAP, group), reference=self.groups[self.reference].id)
        return [whole, *(replace(whole, measure=THROUGH, detail=binned.input.name) for binned in self.inputs)]

    def figures(self) -> Iterator[Estimate]:
        for group, parts in self.parts.items():
            yield from (parts.figure(key, index, self.levels) for index, key in enumerate(self._keys(group)))

    def blocks(self) -> Iterator[Block]:
        if not self.parts:
            return
        yield Paragraph(self._sentence(), f"Which input carries the gap in “{self.policy.label}”")
        rows: list[list[str | Cell]] = [
            [self.groups[group].name, *(Cell(key.id, "stacked") for key in self._keys(group))] for group in self.parts
        ]
        caption = (
            f"Selection rate gaps against {self.groups[self.reference].name} (points), with {percent(self.confidence)} "
            "intervals"
        )
        note = (
            "An input’s part is how much of the gap goes when both groups are given the same spread of that input. "
            "Parts may overlap, and need not add up."
        )
        yield Grid(caption, ["Group", "Whole gap", *(f"Through {own.input.label}" for own in self.inputs)], rows, note)

    @cached_property
    def _clearest(self) -> tuple[int, Floats] | None:
        """The group whose gap is best established, and each input's part in it where that too is established."""
        band = Band.of_gaps(0)
        clarity = {group: band.nearness_to_failing(parts.intervals(self.levels)) for group, parts in self.parts.items()}
        group = max(clarity, key=lambda group: clarity[group][0], default=None)
        if group is None or clarity[group][0] <= 1 or self.drawn.has_too_few_clusters:
            return None
        estimate = self.parts[group].estimate
        return group, np.where(clarity[group][1:] > 1, estimate[1:] * np.sign(estimate[0]), 0)

    def clues(self) -> Iterator[Clue]:
        if self._clearest is None or not (self._clearest[1] > 0).any():
            return
        best = self.inputs[int(np.argmax(self._clearest[1]))]
        if self._decides_alone(best) and self.policy.score:  # a score that carries its own rule's gap explains nothing
            return
        text = f"Take the rule “{self.policy.label}”. {self._sentence()}"
        columns = frozenset(row_columns(*best.input.values))
        yield Clue(self.groups.attribute.name, Stage.DATA, Weight.SUGGESTED, text, carrying=columns)

    def _sentence(self) -> str:
        if self._clearest is None:
            return (
                f"No gap in this rule’s selection rate by {self.groups.attribute.label} is established, so there is "
                "none to trace."
            )
        group, carried = self._clearest
        parts = self.parts[group]
        number = Format.suited_to("points", parts.estimate[0], parts.se[0])
        gap = (
            f"The selection rate of {self.groups.phrase(group)} differs from that of "
            f"{self.groups.phrase(self.reference)} by {number.full(parts.estimate[0])}."
        )
        apart = [own.input.label for own, reason in zip(self.inputs, parts.reasons[1:], strict=True) if reason]
        gap += f" The groups share too few values of {wording.listed(apart)} for its part to be measured." * bool(apart)
        if not (carried > 0).any():
            return f"{gap} No {'other' if apart else 'single'} input is shown to carry it."
        best = int(np.argmax(carried))
        return (
            f"{gap} The input that carries most is {self.inputs[best].input.label}, with "
            f"{number.full(parts.estimate[best + 1])}. This is accounting, not a finding of intent."
        )
