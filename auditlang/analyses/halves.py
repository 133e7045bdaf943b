"""A numeric attribute as two groups, for figures that compare groups."""

from dataclasses import replace
from typing import Any

from auditlang import wording
from auditlang.analyses.frames import Frame
from auditlang.analyses.groups import Groups, find_groups
from auditlang.expressions import choose
from auditlang.language.model import Attribute, Facet, Reference
from auditlang.query.asking import Ask


class _Halves(Groups):
    def phrase(self, index: Any) -> str:
        return f"{'neighborhoods' if self.attribute.areas else 'the group'} with {self[index].name}"


def groups_or_halves(attribute: Attribute, frame: Frame, most: int) -> Ask[Groups]:
    """A number's groups are the rows above its median in the frame, and the rest, which are the reference."""
    number = attribute.number
    if number is None:
        return (yield from find_groups(attribute, frame, most))
    (median,) = (yield from frame.values(number).quantiles([0.5])) or [0.0]
    lower, upper = (f"{attribute.label} {side} {wording.brief(median, 4)}" for side in ("at most", "over"))
    half = choose([(number > median, upper), (number <= median, lower)])
    facet = Facet(attribute.name, attribute.label, half, half)
    halved = replace(attribute, number=None, facets=(facet,), reference=Reference((lower,), None))
    groups = yield from find_groups(halved, frame)
    ids = {upper: attribute.name, lower: f"{attribute.name}=rest"}
    return _Halves(halved, [replace(group, id=ids[group.label]) for group in groups.members], groups.unknown)
