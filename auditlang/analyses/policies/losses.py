"""The rows that a gain lost: those to put back, those with a blank outcome, and those with no decision."""

from collections.abc import Sequence

import numpy as np

from auditlang.aggregates.complete_cases import ROWS, complete_cases
from auditlang.aggregates.groups import Groups
from auditlang.aggregates.lost_rows import LostRows, find_lost_rows
from auditlang.aggregates.pairs import Pairs
from auditlang.aggregates.restoring import restored
from auditlang.aggregates.samples import Summands
from auditlang.aggregates.subsets import Need, Subset
from auditlang.estimators.evidence import DecidingCheck
from auditlang.estimators.losses import Losses
from auditlang.estimators.rule_learning.gains import arms_given, shares_given, value_of
from auditlang.expressions import all_known
from auditlang.language.model import Attribute, Outcome, Policy, Population
from auditlang.query.asking import Ask
from auditlang.results.figures import Objection
from auditlang.results.keys import Key, Prefix
from auditlang.stats.intervals import Intervals
from auditlang.stats.losses import OutcomeSums


def put_back(kept: Subset, arms: Attribute, outcome: Outcome) -> Ask[list[Subset]]:
    """One, if rows were lost to a blank weight or an undecided `keep`."""
    widened = yield from restored(kept, arms)
    return [widened.within(arms.known, outcome.value.is_known()).having(widened.sampling_needs)] if widened else []


def without_outcomes(
    population: Population, arms: Attribute, outcome: Outcome, numbers: Summands, rules: Sequence[Policy]
) -> Ask[LostRows | None]:
    """By arm, and by what each rule gives."""
    values = list(map(value_of, rules))
    rows = Subset.kept(population).within(all_known(values))
    needs = [*rows.sampling_needs, (outcome.label, outcome.value.is_known())]
    cases = yield from complete_cases(Key(Prefix(arms.name), ROWS), "", arms, rows, needs)
    return (yield from find_lost_rows(cases, outcome, numbers.limits, (*arms.keys, *values)))


def filling_checks(lost: LostRows, arms: Groups, rules: Sequence[Policy], gains: Intervals) -> list[DecidingCheck]:
    """A gain is the gap between the arms among those whom its rule would treat, times their share."""
    arm, sums, shares = arms.of_cells(lost.table), [], []
    for rule in rules:
        given = arms_given(rule, lost.table, arms)
        sums.append(lost.by_group(np.select([given == 0, arm == given, arm == 0], [-1, 1, 0], -1), 2))
        shares.append(np.average(shares_given(rule, lost.table) * (given > 0), weights=lost.sums.weight))
    (used, everyone, blank), control = map(OutcomeSums.joined, zip(*sums, strict=True)), 2 * np.arange(len(rules))
    losses = Losses.of_sums(Pairs(control + 1, control, 0), used, everyone, blank, lost.extremes)
    return [check for check in losses.of_gaps(gains, np.array(shares)) if check.objection is Objection.BLANK_OUTCOMES]


def without_decisions(
    population: Population, arms: Attribute, outcome: Outcome, numbers: Summands, needs: Sequence[Need]
) -> Ask[LostRows | None]:
    """The last of the `needs` is a decision. None if no row lacks only that."""
    cases = yield from complete_cases(Key(Prefix(arms.name), ROWS), "", arms, Subset.kept(population), needs)
    return (
        (yield from find_lost_rows(cases, outcome, numbers.limits, arms.keys)) if needs[-1][0] in cases.lost else None
    )
