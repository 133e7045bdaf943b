"""The experiment's cells for responders: as declared, with the lost rows, and among people of unknown group."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from auditlang.aggregates.complete_cases import CompleteCases
from auditlang.aggregates.groups import Groups, find_groups
from auditlang.aggregates.inner_bands import InnerBands
from auditlang.aggregates.restoring import restored
from auditlang.aggregates.samples import CellSample, Summands, cell_sample
from auditlang.aggregates.subsets import Subset, clusters_for
from auditlang.estimators.losses import UNEVEN_P, unknown_against
from auditlang.expressions import Expr, coalesce
from auditlang.language.model import Attribute, Treatment
from auditlang.query.asking import Ask, ask, both, together
from auditlang.stats.arrays import sum_by
from auditlang.stats.losses import equal_shares_p


@dataclass(frozen=True)
class Cells:
    drawn: CellSample
    decision: Expr
    groups: Groups | None = None  # if they are not the attribute's
    is_treated: Expr | None = None  # where blank arms are filled in


@dataclass(frozen=True)
class OtherRows:
    restored: Cells | None = None
    extremes: tuple[Cells, Cells] | None = None  # with the blanks filled in for the rule, and against it
    arm_follows_result: bool = False  # where it is blank; the extremes then fill it in too
    unknown: Cells | None = None
    banded: Sequence[tuple[InnerBands, Cells]] = ()


def by_arm(
    rows: Subset,
    attribute: Attribute,
    treatment: Treatment,
    decision: Expr,
    outcome: Expr,
    *further: Expr,
    is_treated: Expr | None = None,
) -> Ask[Cells | None]:
    arms = treatment.arms.keys if is_treated is None else (is_treated,)
    has_arm = treatment.arms.known if is_treated is None else is_treated.is_known()
    usable = rows.within(attribute.known, has_arm, decision.is_known(), outcome.is_known())
    keys, clusters = (*attribute.keys, decision, *arms, *further), clusters_for(attribute, rows.population.clusters)
    numbers = Summands((outcome.as_number(),), is_binary=True)
    drawn = yield from cell_sample(usable.having(rows.sampling_needs), numbers, keys, clusters)
    return Cells(drawn, decision, is_treated=is_treated) if drawn else None


def by_band(
    rows: Subset, attribute: Attribute, treatment: Treatment, decision: Expr, outcome: Expr, bands: Sequence[InnerBands]
) -> Ask[list[tuple[InnerBands, Cells]]]:
    found = yield from together(by_arm(rows, attribute, treatment, decision, outcome, each.key) for each in bands)
    return [(each, cells) for each, cells in zip(bands, found, strict=True) if cells]


def _arm_follows_result(rows: Subset, attribute: Attribute, has_arm: Expr, decision: Expr, outcome: Expr) -> Ask[bool]:
    """Whether the share of blank arms demonstrably differs by group, decision or outcome."""
    splits = (attribute.keys, [decision], [outcome])
    keys = (*attribute.keys, decision, outcome)
    table = yield from ask(rows.within(attribute.known).request([rows.people], (*keys, has_arm)))
    people, is_blank = table[rows.people], ~np.ma.filled(table.keys[has_arm], False).astype(bool)
    cells = [table.codes(each) for each in (*splits, keys)]
    everyone, blank = (np.concatenate([sum_by(each, part) for each in cells]) for part in (people, people * is_blank))
    each = np.arange(len(blank))
    against_the_rest = np.append(blank, people @ is_blank - blank), np.append(everyone, people.sum() - everyone)
    return bool((equal_shares_p(*against_the_rest, each, each + len(each)) < UNEVEN_P / max(len(each), 1)).any())


def other_rows(
    rows: Subset, cases: CompleteCases, treatment: Treatment, is_treated: Expr, decision: Expr, outcome: Expr
) -> Ask[OtherRows]:
    """Every rate is at its best when those who are selected look like responders, and the rest do not."""
    attribute, found = cases.attribute, OtherRows()
    widened = (yield from restored(rows, attribute)) if cases.restored else None
    if widened:
        found = replace(found, restored=(yield from by_arm(widened, attribute, treatment, decision, outcome)))
    if cases.has_losses:
        everyone, has_arm, happened = widened or rows, treatment.arms.known, outcome.as_number() > 0
        # An arm that is blank at random only makes the trial smaller.
        fills_arms = yield from _arm_follows_result(everyone, attribute, has_arm, decision, happened)
        versions = []
        for is_best in (True, False):
            treated = is_treated.only_if(has_arm)
            responds = happened.equals(treated)
            filled = coalesce(decision, responds if is_best else ~responds, True)
            looks_responsive = filled if is_best else ~filled
            if fills_arms:
                treated = coalesce(treated, happened.equals(looks_responsive), True)
            result = coalesce(outcome.as_number(), looks_responsive.equals(treated).as_number())
            versions.append(by_arm(everyone, attribute, treatment, filled, result, is_treated=treated))
        best, worst = yield from together(versions)
        found = replace(found, extremes=(best, worst) if best and worst else None, arm_follows_result=fills_arms)
    if (yield from cases.has_unknown()):
        split, unknown = unknown_against(attribute, None), (widened or rows).within(~attribute.known)
        cells, groups = yield from both(
            by_arm(unknown, split, treatment, decision, outcome),
            find_groups(split, Subset.kept(unknown.population).within(~attribute.known), 2),
        )
        found = replace(found, unknown=replace(cells, groups=groups) if cells else None)
    return found
