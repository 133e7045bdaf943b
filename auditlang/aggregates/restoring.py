"""Putting back the rows that a blank weight, or a blank value in a `keep` rule, leaves out."""

from dataclasses import replace

import numpy as np

from auditlang.aggregates.subsets import Subset
from auditlang.expressions import TRUE, all_of, coalesce, substitute
from auditlang.language.model import Attribute, Population
from auditlang.query.asking import Ask, ask
from auditlang.query.requests import total
from auditlang.stats.arrays import ratio


def keeping_undecided(population: Population) -> Population:
    """With the rows that no `keep` rule refuses, though a missing value leaves one undecided."""
    keeps = tuple(replace(keep, value=coalesce(keep.value, True)) for keep in population.keeps)
    return replace(population, keeps=keeps)


def restored(rows: Subset, attribute: Attribute) -> Ask[Subset | None]:
    """None if no row was lost in those ways. A blank weight becomes the mean weight of the row's group."""
    population, weight = keeping_undecided(rows.population), rows.weight
    if not (population.keeps or population.weight):
        return None
    before, after = (all_of(keep.value for keep in each.keeps).is_true() for each in (rows.population, population))
    where = rows.where if before is TRUE else substitute(rows.where, {before: after})
    widened = replace(rows, population=population, where=where)
    is_used = before & weight.is_known()
    lost, weighted = total(rows.count.only_if(~is_used)), total(rows.count.only_if(weight > 0))
    mass = total(rows.mass.only_if(weight > 0))
    table = yield from ask(widened.request([lost, weighted, mass] if population.weight else [lost], attribute.keys))
    if not table.sum(lost):
        return None
    if population.weight is None or not table.sum(weighted):
        return widened
    overall = table.sum(mass) / table.sum(weighted)
    (mean,) = table.per_cell(np.nan_to_num(ratio(table[mass], table[weighted]), nan=overall)[:, None])
    filled = replace(population.weight, value=coalesce(weight, mean, overall))
    return replace(widened, population=replace(population, weight=filled))
