"""Who is missing from a regression: the share of each protected group that it could not use."""

from collections.abc import Sequence
from dataclasses import replace

from auditlang.aggregates.groups import MAX_GROUPS, Groups
from auditlang.aggregates.median_split import groups_or_halves
from auditlang.aggregates.subsets import Subset
from auditlang.estimators.regression import measures
from auditlang.estimators.regression.model import Model
from auditlang.language.model import Attribute
from auditlang.query.asking import Ask, together
from auditlang.query.requests import total
from auditlang.results.blocks import Cell, Grid
from auditlang.results.figures import Figure
from auditlang.stats.arrays import Floats
from auditlang.text import wording

_SHARE_WORTH_SHOWING = 0.01
_MOST_ROWS = 24


def who_is_left_out(model: Model, attributes: Sequence[Attribute]) -> Ask[tuple[list[Figure], list[Grid]]]:
    """Where the attribute itself is hidden, a coarser one can still show whose rows those are."""
    if (yield from model.cases()).share_lost < _SHARE_WORTH_SHOWING:
        return [], []
    found = yield from together(_losses(model, attribute) for attribute in attributes)
    figures: list[Figure] = []
    rows: list[list[str | Cell]] = []
    for groups, sizes, lost in found:
        own = [
            Figure(
                replace(groups.key_of(model.prefix, measures.LEFT_OUT, index), of=model.attribute.name), estimate=share
            )
            for index, share in enumerate(lost[:-1] / sizes[:-1])
        ]
        figures += own
        if lost[:-1].any():
            names = [group.name for group in groups.members]
            label = "" if all(groups.attribute.label in name for name in names) else f"{groups.attribute.label}: "
            rows += [
                [wording.capitalized(label + name), wording.count(size), wording.count(part), Cell(figure.id)]
                for name, size, part, figure in zip(names, sizes, lost, own, strict=False)
            ]
    note = "Where these shares differ, the rows that remain may not speak for the rest."
    note += f" The record holds {len(rows) - _MOST_ROWS:,} more groups." if len(rows) > _MOST_ROWS else ""
    header = ["Group", "In the population", "Left out", "Share"]
    return figures, [Grid("Who is left out of this comparison", header, rows[:_MOST_ROWS], note)] if rows else []


def _losses(model: Model, attribute: Attribute) -> Ask[tuple[Groups, Floats, Floats]]:
    kept = Subset.kept(model.population)
    lost = total(kept.count.only_if(~model.subset.where.is_true()))
    groups, table = yield from groups_or_halves(attribute, kept, MAX_GROUPS, [lost])
    group = groups.of_cells(table)
    return groups, groups.sums(group, table[kept.people]), groups.sums(group, table[lost])
