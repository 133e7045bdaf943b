"""Reading a result's id: which analysis, groups, policy and measure it is about."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from auditlang.aggregates.groups import Group, Groups
from auditlang.population.census import Census
from auditlang.public.crossing import Crossing
from auditlang.public.parts import Parts

STAGE, WHOLE_FUNNEL = "stage", "whole_funnel"
_FILLERS = ("against", "all")


@dataclass(frozen=True, eq=False)
class Member:
    """A group of a population."""

    census: Census
    groups: Groups
    index: int
    size: float
    people: float  # fewer than its size, if the same few have many rows

    @property
    def group(self) -> Group:
        return self.groups[self.index]


@dataclass(frozen=True)
class Identity:
    names: tuple[str, ...]  # declared in the spec: policies, outcomes, attributes
    measure: str
    members: tuple[Member, ...]


def beside(figure_id: str, identity: Identity, measure: str) -> str:
    """The id of another measure of the same groups."""
    start = figure_id.index(f"/{identity.members[0].group.id}")
    before, _, after = figure_id[:start].rpartition(f"/{identity.measure}")
    return f"{before}/{measure}{after}{figure_id[start:]}"


def members_of(census: Census, crossing: Crossing) -> Iterator[Member]:
    kept = crossing.kept(census.population)
    for split in census.splits:
        for index in range(len(split.groups)):
            people = crossing.heads.within(kept & (crossing.group_of(split.groups) == index))
            yield Member(census, split.groups, index, float(split.kept[index]), people)


class IdReader:
    def __init__(self, members: Sequence[Member], parts: Parts) -> None:
        self._members = {member.group.id: member for member in members}
        self._names = {STAGE, WHOLE_FUNNEL, *(own.name for own in parts.named)}
        self._prefix = f"{parts.question.name}/"

    def read(self, identity: str) -> Identity | None:
        """None if any part of it is not understood, for that part may name a small cell."""
        if not identity.startswith(self._prefix):
            return None
        pieces, words, members = identity.removeprefix(self._prefix).split("/"), [], []
        while pieces:
            # A label may itself hold slashes.
            length = next((end for end in range(len(pieces), 0, -1) if "/".join(pieces[:end]) in self._members), 0)
            if length:
                members.append(self._members["/".join(pieces[:length])])
            else:
                words.append(pieces[0])
            del pieces[: length or 1]
        names = tuple(word for word in words if word in self._names or word.startswith("cap="))
        measures = [word for word in words if word not in (*names, *_FILLERS)]
        if len(measures) != 1 or not re.fullmatch("[a-z_]+", measures[0]):
            return None
        return Identity(names, measures[0], tuple(members))
