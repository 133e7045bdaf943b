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
from auditlang.language.model import Policy
from auditlang.results.figures import Estimate
from auditlang.results.keys import Key, Measure, Prefix
from auditlang.stats.arrays import Codes, Floats
from auditlang.stats.influence import Influence, stratified_difference
from auditlang.stats.intervals import Band
from auditlang.stats.multiplicity import Levels

WHOLE_GAP, THROUGH = Measure("selection_rate_gap", "points"), Measure("through", "points")
_TOO_FEW = "the two groups have too few rows alike in this input"


def strata_keys(policy: Policy, binned: Binned) -> list[Expr]:
    """An input's levels, cut again by the rule's own conditions on it, so that none straddles a threshold."""
    columns = set(row_columns(*binned.input.values))
    tests = (test for test in conditions_in([replace(policy, arm=None)]) if set(row_columns(test)) <= columns)
    return [binned.key, *tests]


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
        levels = [self.drawn.table.codes(strata_keys(self.policy, given)) for given in self.inputs]
        parts = {}
        for index in (index for index in range(len(self.groups)) if index != self.reference):
            whole = self._gap(group, index, np.zeros_like(group))
            found = [whole] + [
                whole if self.decides_alone(given) else whole - self._gap(group, index, strata)
                for given, strata in zip(self.inputs, levels, strict=True)
            ]
            parts[index] = Estimates.of(sample, found, group, self.drawn.method("delta method"), _TOO_FEW)
        return parts

    def decides_alone(self, binned: Binned) -> bool:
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

    def keys(self, group: int) -> list[Key]:
        whole = replace(self.groups.key_of(self.prefix, WHOLE_GAP, group), reference=self.groups[self.reference].id)
        return [whole, *(replace(whole, measure=THROUGH, detail=binned.input.name) for binned in self.inputs)]

    def figures(self) -> Iterator[Estimate]:
        for group, parts in self.parts.items():
            yield from (parts.figure(key, index, self.levels) for index, key in enumerate(self.keys(group)))

    def _clarity(self, group: int) -> Floats:
        """Above 1 for each part that is established."""
        return Band.of_gaps(0).nearness_to_failing(self.parts[group].intervals(self.levels))

    @cached_property
    def clearest(self) -> int | None:
        """The group whose gap is best established, if any is."""
        group = max(self.parts, key=lambda group: self._clarity(group)[0], default=None)
        return None if group is None or self._clarity(group)[0] <= 1 or self.drawn.has_too_few_clusters else group

    @cached_property
    def carrier(self) -> int | None:
        """The input with the largest established part in that gap."""
        if self.clearest is None:
            return None
        estimate = self.parts[self.clearest].estimate
        carried = np.where(self._clarity(self.clearest)[1:] > 1, estimate[1:] * np.sign(estimate[0]), 0)
        return int(np.argmax(carried)) if (carried > 0).any() else None
