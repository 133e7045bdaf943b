"""The combinations of an intersection that nobody has."""

import math
from itertools import product

from auditlang.aggregates.groups import MAX_GROUPS, Group, Groups
from auditlang.results.keys import group_id


def empty_intersections(groups: Groups) -> list[Group]:
    """None are listed where the combinations would be more than an attribute may have groups."""
    facets = zip(*(group.levels for group in groups.members), strict=True)
    levels = [list(dict.fromkeys(facet)) for facet in facets]
    if len(levels) < 2 or math.prod(map(len, levels)) > MAX_GROUPS:
        return []
    held, taken = {group.levels for group in groups.members}, {group.id for group in groups.members}
    empty = {
        group_id(groups.attribute.name, (level.label for level in combination)): combination
        for combination in product(*levels)
        if combination not in held
    }
    return [Group(identity, combination, 0.0) for identity, combination in empty.items() if identity not in taken]
