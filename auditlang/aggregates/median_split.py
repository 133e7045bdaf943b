"""A numeric attribute as two groups, for figures that compare groups."""

import operator
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from auditlang.aggregates.groups import Group, Groups, Level, find_groups
from auditlang.aggregates.quantiles import Buckets
from auditlang.aggregates.subsets import Subset
from auditlang.language.model import Attribute, Facet, Reference
from auditlang.query.asking import Ask, ask, both
from auditlang.query.requests import Measure, Table, total
from auditlang.text import wording


class _Halves(Groups):
    def phrase(self, index: Any) -> str:
        return f"{'neighborhoods' if self.attribute.areas else 'the group'} with {self[index].name}"


def groups_or_halves(
    attribute: Attribute, subset: Subset, most: int, measures: Sequence[Measure] = ()
) -> Ask[tuple[Groups, Table]]:
    """With cells that hold the people and any other `measures`.

    A number's groups are the rows above its median in the frame, and the rest, which are the reference.
    Where the median is the highest value, the rows that have it are compared with the rest.
    """
    number, wanted = attribute.number, [subset.people, *measures]
    if number is None:
        return (yield from both(find_groups(attribute, subset, most), ask(subset.request(wanted, attribute.keys))))
    if attribute.areas:  # they have few values, so one pass can bring them all
        table = yield from ask(subset.request([*wanted, total(subset.mass)], fine=[number]))
        values, mass = table.keys[number], table[total(subset.mass)]
        counted = ~np.ma.getmaskarray(values) & (mass > 0)
        buckets = Buckets.of_values(values.data[counted], mass[counted], table[subset.people][counted].sum())
        median, highest = (buckets.quantile(level) if counted.any() else 0.0 for level in (0.5, 1))
        compare, words = _cut(median, highest)
        table = replace(table, keys={compare(number, median): compare(values, median)})
    else:
        median, highest = (yield from subset.values(number).quantiles([0.5, 1])) or [0.0, 0.0]
        compare, words = _cut(median, highest)
        table = yield from ask(subset.request(wanted, [compare(number, median)]))

    (is_above,) = table.keys
    lower, upper = (f"{attribute.label} {side} {wording.brief(median, 4)}" for side in words)
    facet = Facet(attribute.name, attribute.label, is_above, is_above)
    halved = replace(attribute, number=None, facets=(facet,), reference=Reference((lower,), None))
    *sizes, unknown = np.bincount(
        np.ma.filled(table.keys[is_above].astype(np.intp), 2), table[subset.people], 3
    ).tolist()
    sides = ((False, f"{attribute.name}=rest", lower), (True, attribute.name, upper))
    members = [
        Group(identity, (Level(key, name, name, ()),), sizes[key]) for key, identity, name in sides if sizes[key]
    ]
    return _Halves(halved, members, unknown), table


def _cut(median: float, highest: float) -> tuple[Callable[[Any, float], Any], tuple[str, str]]:
    return (operator.gt, ("at most", "over")) if median < highest else (operator.ge, ("under", "at least"))
