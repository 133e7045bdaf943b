"""A model's rows as cells in which every number is finely binned. Where those are too many, a seeded sample of them.

The sample is drawn by what the model holds equal and never by the outcome, so it cannot bias a regression.
"""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from auditlang.aggregates.subsets import cluster_keys, codes_of
from auditlang.estimators.regression.design import Design
from auditlang.expressions import Expr, apply, literal
from auditlang.query.asking import Ask, ask
from auditlang.query.random_draws import rough_uniform, uniform
from auditlang.query.requests import Measure, Table, total
from auditlang.stats.arrays import Codes, Floats, level_count, sum_by
from auditlang.stats.cell_regression import FineCells

SAMPLED_CELLS = 40_000
_CELLS_PER_LEVEL = 20  # of a fixed effect, where it has them, so that each keeps rows to compare
_BINS_PER_E_FOLD = 4096  # of a number's distance from its mean
_DRAW = 18  # sets this use of the audit's seed apart from others


def fine_cells(
    design: Design, numbers: Sequence[Expr], averaged: Sequence[Expr], seed: int
) -> Ask[tuple[Table, FineCells] | None]:
    """`numbers` are centered. The table has the weighted sum of each, and of what is `averaged`."""
    model, subset = design.model, design.cells.subset
    held = [key for variable in (*model.controls, *model.fixed) for key in variable.keys]
    shared = list(dict.fromkeys([*held, *cluster_keys(design.clusters)]))
    outcome, squared = model.outcome.value.as_number() - design.center, subset.mass * subset.weight
    moments = [total(squared), total(squared * outcome), total(squared * outcome * outcome)]
    sums = [total(subset.mass * value) for value in (literal(1), outcome, *numbers, *averaged)]
    keys = dict.fromkeys([*model.attribute.keys, *shared, *map(_bin, numbers)])
    sizes, wanted = sum_by(design.group, design.cell_people), float(SAMPLED_CELLS)
    # An area's number follows from its keys. Without it, rows can be drawn before they are joined to their area.
    of_area = (
        design.declared[design.columns[model.attribute][0]]
        if model.attribute.number and model.attribute.areas
        else None
    )
    content = [value for value in (*shared, *numbers) if value is not of_area]
    while True:
        sampled, chances = _sampled(design, _shares(sizes, wanted), content, seed)
        request = subset.within(*sampled).request([subset.people, *moments, *sums], fine=keys, limit=4 * SAMPLED_CELLS)
        table = yield from ask(replace(request, is_large=bool(sampled), too_many=None))
        if not sampled or table.size >= SAMPLED_CELLS / 4:
            break
        wanted *= SAMPLED_CELLS / (table.size + 10)  # rows repeat, so there is room for more of them
    if not 0 < table.size < request.limit:
        return None
    return (table := table.in_order()), _cells(design, table, sums, moments, chances[groups_of(design, table)])


def groups_of(design: Design, table: Table) -> Codes:
    """The group of each cell of another table, as the design numbers them."""
    keys, (groups, known) = design.model.attribute.keys, _one_cell_each(design)
    place = dict(zip(known.tuples(keys), groups.tolist(), strict=True))
    return np.array([place[values] for values in table.tuples(keys)], dtype=np.intp)


def _one_cell_each(design: Design) -> tuple[Codes, Table]:
    keys = design.model.attribute.keys
    cells = np.unique(design.table.codes(keys), return_index=True)[1]
    return design.group[cells], Table(len(cells), {key: design.table.keys[key][cells] for key in keys}, {})


def _bin(number: Expr) -> Expr:
    return apply("sign", number) * apply("floor", (apply("ln", apply("abs", number) + 1e-300) + 700) * _BINS_PER_E_FOLD)


def _shares(sizes: Floats, wanted: float) -> Floats:
    """Of each group: the large ones are cut to one size, and the small ones stay whole."""
    ordered = np.sort(sizes)
    quota = np.max((wanted - np.cumsum(ordered) + ordered) / np.arange(len(sizes), 0, -1))
    return (
        np.minimum(quota / np.where(sizes > 0, sizes, sizes.max()), 1) if sizes.sum() > wanted else np.ones(len(sizes))
    )


def _sampled(design: Design, shares: Floats, content: Sequence[Expr], seed: int) -> tuple[list[Expr], Floats]:
    """What a sampled row meets, and each group's chance of that. Of very many fixed levels, only some are drawn."""
    levels = design.absorbed.levels if design.absorbed else [level_count(codes) for codes in design.effects]
    conditions = []
    if (of_levels := max(SAMPLED_CELLS / _CELLS_PER_LEVEL / max(levels, default=1), shares.min())) < 1:
        conditions.append(uniform(design.model.fixed[np.argmax(levels)].keys, seed, _DRAW, 1) < of_levels)
    groups, table = _one_cell_each(design)
    if (of_rows := shares[groups] / min(of_levels, 1)).min() < 1:
        conditions.append(rough_uniform(content, seed, _DRAW) < table.per_cell(of_rows[:, None])[0])
    return conditions, np.minimum(shares, of_levels)


def _cells(
    design: Design, table: Table, sums: Sequence[Measure], moments: Sequence[Measure], chance: Floats
) -> FineCells:
    model, mass = design.model, table[sums[0]]
    ones, first, second = (table[measure] for measure in moments)
    shift = design.center if model.is_logistic else 0  # a logit needs the outcome as it is
    return FineCells(
        people=table[design.cells.subset.people],
        mass=mass,
        mean=table[sums[1]] / mass + shift,
        squared=np.column_stack([ones, first + shift * ones, second + 2 * shift * first + shift**2 * ones]),
        chance=chance,
        effects=[table.codes(effect.keys) for effect in model.fixed],
        clusters=[codes_of(table, cluster) for cluster in design.clusters],
        is_logistic=model.is_logistic,
    )
