"""A numeric attribute as two groups, for figures that compare groups."""

from dataclasses import replace
from typing import Any

from auditlang import wording
from auditlang.analyses.frames import Frame
from auditlang.analyses.groups import Group, Groups, Level, find_groups
from auditlang.language.model import Attribute, Facet, Reference
from auditlang.query.asking import Ask, ask


class _Halves(Groups):
    def phrase(self, index: Any) -> str:
        return f"{'neighborhoods' if self.attribute.areas else 'the group'} with {self[index].name}"


def groups_or_halves(attribute: Attribute, frame: Frame, most: int) -> Ask[Groups]:
    """A number's groups are the rows above its median in the frame, and the rest, which are the reference.

    Where the median is the highest value, the rows that have it are compared with the rest.
    """
    number = attribute.number
    if number is None:
        return (yield from find_groups(attribute, frame, most))
    median, highest = (yield from frame.values(number).quantiles([0.5, 1])) or [0.0, 0.0]
    is_above, words = (
        (number > median, ("at most", "over")) if median < highest else (number >= median, ("under", "at least"))
    )
    lower, upper = (f"{attribute.label} {side} {wording.brief(median, 4)}" for side in words)
    facet = Facet(attribute.name, attribute.label, is_above, is_above)
    halved = replace(attribute, number=None, facets=(facet,), reference=Reference((lower,), None))
    table = yield from ask(frame.request([frame.people], [is_above]))
    sizes = dict(zip(table.keys[is_above].tolist(), table[frame.people].tolist(), strict=True))
    sides = ((False, f"{attribute.name}=rest", lower), (True, attribute.name, upper))
    members = [
        Group(identity, (Level(key, name, name, ()),), sizes[key]) for key, identity, name in sides if key in sizes
    ]
    return _Halves(halved, members, sizes.get(None, 0.0))
