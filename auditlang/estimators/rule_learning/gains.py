"""What a rule gains over treating nobody, from an experiment's rows.

Among those whom a rule gives an arm, the gain is that arm's mean less the control's. That is the
augmented inverse-probability estimate with the rule's own cells as its outcome model.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from auditlang.aggregates.groups import Groups
from auditlang.aggregates.samples import CellSample
from auditlang.diagnostics import error, shown, some_of
from auditlang.estimators.estimates import Estimates
from auditlang.expressions import Expr, Type, walk, within_row
from auditlang.language.model import Policy
from auditlang.query.requests import Table
from auditlang.stats.arrays import Codes, Flags, Floats, combine, level_count, ratio, sum_by
from auditlang.stats.influence import Influence, stratified_difference

TOO_FEW = "among those whom the rule would treat, an arm has fewer than two usable rows or clusters"
MOST_CONDITIONS = 10


def value_of(policy: Policy) -> Expr:
    return policy.arm or policy.selection


def conditions_in(policies: Sequence[Policy]) -> list[Expr]:
    """The tests of a row that the rules are made of, such as `cart` and `visits >= 3`."""
    values = [value_of(policy) for policy in policies]
    # What follows from other conditions and constants alone, however indirectly, is no test of its own.
    reads_row: dict[Expr, bool] = {}
    for node in walk(values, within_row):
        inputs = (argument for argument in node.args if within_row(node) and argument.type is not Type.FLAG)
        reads_row[node] = node.op == "column" or any(reads_row[argument] for argument in inputs)
    tests = walk(values, lambda node: within_row(node) and not (node.type is Type.FLAG and reads_row[node]))
    return [node for node in tests if node.type is Type.FLAG and reads_row[node]]


def arms_given(policy: Policy, table: Table, arms: Groups) -> Codes:
    """The arm that a policy gives each cell."""
    values = np.asarray(table.keys[value_of(policy)])
    if policy.arm is None:
        if len(arms) > 2 and values.any():
            fix = f"make its value an arm's name, as in `if … then {shown(arms[1].label)} else {shown(arms[0].label)}`"
            raise error(f"`{policy.name}` is a yes or no, and there are several treated arms", fix, policy.span)
        return (values > 0).astype(np.intp)
    names, codes = np.unique(values, return_inverse=True)
    found = [
        next((index for index, arm in enumerate(arms.members) if arm.levels[0].answers_to(name)), None)
        for name in names
    ]
    if None in found:
        cause = f"`{policy.name}` assigns {shown(names[found.index(None)])}, an arm with no rows"
        raise error(cause, f"the arms are {some_of(shown(arm.label) for arm in arms.members)}", policy.span)
    return np.array(found, dtype=np.intp)[codes]


def shares_given(policy: Policy, table: Table) -> Floats:
    """How much of each cell gets its arm: less than all where a budget ends among equal scores."""
    return np.ones(table.size) if policy.share is None else np.asarray(table.keys[policy.share], dtype=float)


@dataclass(frozen=True)
class Deployed:
    """A second population, counted by the same conditions."""

    conditions: list[tuple[object, ...]]
    given: Codes
    weight: Floats
    share: Floats

    @property
    def share_treated(self) -> float:
        return float(ratio(self.weight @ (self.share * (self.given > 0)), self.weight.sum()))


@dataclass(frozen=True)
class Evaluation:
    drawn: CellSample
    arms: Groups
    among: Flags | None = None  # the cells whose gain is wanted, if not all

    @cached_property
    def arm(self) -> Codes:
        return self.arms.of_cells(self.drawn.table)

    def estimates(self, influences: Sequence[Influence]) -> Estimates:
        return Estimates.of(self.drawn.sample, influences, self.arm, self.drawn.method("Welch"), TOO_FEW)

    def gain(self, policy: Policy, charge: float, column: int = 0) -> Influence:
        """`charge` is what treating one adds to the outcome: a cost, with the sign that makes it unwelcome."""
        given, share = arms_given(policy, self.drawn.table, self.arms), shares_given(policy, self.drawn.table)
        with_ties, tied = self._gain(given, charge, column), float(share.min(where=share > 0, initial=1))
        if tied == 1:
            return with_ties
        return with_ties * tied + self._gain(given * (share == 1), charge, column) * (1 - tied)

    def _gain(self, given: Codes, charge: float, column: int) -> Influence:
        sample = self.drawn.sample
        among = sample.everyone if self.among is None else self.among
        treated = among & (given > 0)
        if not set(given[treated].tolist()) <= set(given[among & (self.arm == given)].tolist()):
            return sample.constant(np.nan)
        effect = stratified_difference(
            sample,
            given,
            treated & (self.arm == given),
            treated & (self.arm == 0),
            among,
            self.drawn.column(column),
        )
        return effect + sample.average(treated, among) * charge

    def projection(
        self, policy: Policy, charge: float, conditions: Sequence[Expr], deployed: Deployed
    ) -> tuple[Influence, float]:
        """The gain if each cell's effect carries over, and the share whose cell the test cannot speak for.

        Those take the effect among all whom the rule gives the same arm.
        """
        sample, table, outcome = self.drawn.sample, self.drawn.table, self.drawn.column(0)
        given = arms_given(policy, table, self.arms)
        strata = combine(table.codes(conditions), given)
        first, second = (given > 0) & (self.arm == given), (given > 0) & (self.arm == 0)
        usable = ~np.isnan(sample.means(first, strata, outcome) - sample.means(second, strata, outcome))
        index = {
            (*cell, arm): stratum
            for cell, arm, stratum in zip(table.tuples(conditions), given, strata, strict=True)
            if usable[stratum]
        }
        found = np.array(
            [index.get((*cell, arm), -1) for cell, arm in zip(deployed.conditions, deployed.given, strict=True)]
        )
        shares = deployed.weight / deployed.weight.sum() * deployed.share * (deployed.given > 0)
        matched = sum_by(found[found >= 0], shares[found >= 0], level_count(strata))
        unmatched = sum_by(deployed.given[found < 0], shares[found < 0], len(self.arms))
        if unmatched[level_count(given) :].any():
            return sample.constant(np.nan), float(unmatched.sum())
        gain = sample.constant(charge * float(shares.sum()))
        for codes, weights in ((strata, matched), (given, unmatched[: level_count(given)])):
            gain += sample.blend(first, codes, weights, outcome) - sample.blend(second, codes, weights, outcome)
        return gain, float(unmatched.sum())
