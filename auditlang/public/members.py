"""Whom a figure is about: the groups that its key names, as they were counted."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

from auditlang.aggregates.groups import Group, Groups
from auditlang.population.census import Census
from auditlang.public.crossing import Crossing
from auditlang.public.parts import Parts
from auditlang.results.keys import Counts, Key


@dataclass(frozen=True, eq=False)
class Member:
    """A group of a population."""

    census: Census
    groups: Groups
    index: int
    people: float  # fewer than its rows, if the same few have many

    @property
    def group(self) -> Group:
        return self.groups[self.index]


@dataclass(frozen=True)
class About:
    key: Key
    members: tuple[Member, ...] = ()  # those that its id names
    reference: Member | None = None

    @property
    def names(self) -> tuple[str, ...]:
        """From the spec: policies, outcomes, attributes."""
        key = self.key
        return tuple(filter(None, (*key.prefix.scope, key.of, None if key.group else key.attribute, key.detail)))

    @property
    def public_key(self) -> Key:
        """No more than the id says. A reference may be a small group, or tell whose withheld rate is the highest."""
        return self.key if self.key.names_reference else replace(self.key, reference=None)

    @property
    def counts(self) -> Counts | None:
        return self.key.measure.discloses.counts if self.key.measure.discloses else None


def members_of(census: Census, crossing: Crossing) -> Iterator[Member]:
    kept = crossing.kept(census.population)
    for groups in (split.groups for split in census.splits):
        for index in range(len(groups)):
            yield Member(census, groups, index, crossing.heads.within(kept & (crossing.group_of(groups) == index)))


def understood(keys: Mapping[str, Key], members: Sequence[Member], parts: Parts) -> Iterator[tuple[str, About]]:
    """An analysis's figures, but for those with a part that is no name of the spec's and no counted group.

    Such a part, a bin of a score for one, may stand for a small cell.
    """
    by_id = {member.group.id: member for member in members}
    declared = {*parts.privacy.scopes, *(named.name for named in parts.named)}
    for name, given in sorted(keys.items()):
        # The upper half of a number goes by the number's name, and is no counted group.
        key = replace(given, group=None) if given.group == given.attribute else given
        groups = list(filter(None, (key.arm, key.group, key.reference if key.names_reference else None)))
        if key.prefix.analysis == parts.question.name and all(group in by_id for group in groups):
            about = About(key, tuple(by_id[group] for group in groups), by_id.get(key.reference or ""))
            if declared.issuperset(about.names):
                yield name, about
