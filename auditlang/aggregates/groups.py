"""The groups that an attribute has in the data: their names, sizes and reference."""

import math
import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import product
from typing import Any

import numpy as np

from auditlang.aggregates.subsets import Subset
from auditlang.aggregates.unknown_labels import LabelKind, label_kinds
from auditlang.diagnostics import Diagnostic, closest, error, shown, some_of
from auditlang.expressions import FLAG_WORDS, Type, walk, within_row
from auditlang.language.model import Attribute, Facet, Label, Reference, label_text
from auditlang.lookalikes import comparable
from auditlang.query.asking import Ask
from auditlang.query.requests import Table
from auditlang.results.keys import Key, Measure, Prefix, group_id
from auditlang.stats.arrays import Codes, Flags, Floats, sum_by
from auditlang.text import phrases, wording

MAX_GROUPS = 500
MAX_COMPARED_GROUPS = 50  # where every pair is estimated
_MOST_SPELLINGS = 20 * MAX_GROUPS


@dataclass(frozen=True)
class Level:
    """One value of one facet."""

    key: Any
    label: str  # for ids
    name: str  # for sentences
    spellings: tuple[str, ...]
    gathers: tuple[str, ...] = ()  # the labels of its `group` line, if it has one
    label_kind: LabelKind = LabelKind.GROUP

    def answers_to(self, written: Label) -> bool:
        text = comparable(label_text(written))
        if isinstance(self.key, bool) and text in FLAG_WORDS:
            return self.key is FLAG_WORDS[text]
        return text in map(comparable, (self.label, *self.spellings, *self.gathers))


@dataclass(frozen=True)
class Group:
    id: str
    levels: tuple[Level, ...]
    size: float

    @property
    def key(self) -> tuple[Any, ...]:
        return tuple(level.key for level in self.levels)

    @property
    def label(self) -> str:
        return " & ".join(level.label for level in self.levels)

    @property
    def name(self) -> str:
        return " & ".join(level.name for level in self.levels)

    @property
    def label_kind(self) -> LabelKind:
        return max(level.label_kind for level in self.levels)


@dataclass(frozen=True)
class Groups:
    attribute: Attribute
    members: Sequence[Group]
    unknown: float
    units: str = "records"
    are_complete: bool = False  # and not a sample

    def __len__(self) -> int:
        return len(self.members)

    def __getitem__(self, index: Any) -> Group:
        return self.members[int(index)]

    @property
    def total(self) -> float:
        return self.unknown + sum(group.size for group in self.members)

    @property
    def say_unknown(self) -> Flags:
        """For each group, and last for those who have none: whether their group is in truth not known."""
        kinds = [group.label_kind if group.levels else LabelKind.GROUP for group in self.members]
        if LabelKind.CODE in kinds and (named := self.attribute.reference):
            # To name a code as the reference is to say that it is a group.
            at = self.named(replace(named, span=None), "reference")
            if at is not None and kinds[at] is LabelKind.CODE:
                kinds[at] = LabelKind.GROUP
        return np.array([*(kind >= LabelKind.CODE for kind in kinds), True])

    @property
    def labeled_unknown(self) -> list[Group]:
        return [group for group, says in zip(self.members, self.say_unknown, strict=False) if says]

    def key_of(self, prefix: Prefix, measure: Measure, index: Any) -> Key:
        return Key(prefix, measure, attribute=self.attribute.name, group=self[index].id)

    def phrase(self, index: Any) -> str:
        """A group as one thing, such as "the Black group"."""
        return phrases.group(self[index].name, bool(self.attribute.areas))

    def people(self, index: Any) -> str:
        """Its members, such as "Black applicants"."""
        return phrases.people(self.traits(index), self.units, bool(self.attribute.areas))

    def traits(self, index: Any) -> list[phrases.Trait]:
        return [
            phrases.Trait(
                facet.label,
                level.key if isinstance(level.key, bool) else level.label,
                level.name,
                is_plain=not (facet.width or facet.tiles),
            )
            for facet, level in zip(self.attribute.facets, self[index].levels, strict=False)
        ]

    def of_cells(self, table: Table) -> Codes:
        """Each cell's group, or -1 where it has none."""
        codes = table.codes(self.attribute.keys)
        first_cells = np.unique(codes, return_index=True)[1]
        sample = Table(len(first_cells), {key: table.keys[key][first_cells] for key in self.attribute.keys}, {})
        index = {group.key: position for position, group in enumerate(self.members)}
        return np.array([index.get(key, -1) for key in sample.tuples(self.attribute.keys)], dtype=np.intp)[codes]

    def sums(self, group_of_cell: Codes, values: Floats) -> Floats:
        """One for each group, and last one for the cells that have none."""
        return sum_by(np.where(group_of_cell < 0, len(self), group_of_cell), values, len(self) + 1)

    def reference(self, sizes: Sequence[float] | None = None) -> int:
        """The declared one or else the largest that is surely a group, by `sizes` where only some rows are used."""
        declared = self.declared_reference
        sizes = [group.size for group in self.members] if sizes is None else sizes
        if declared is not None:
            return declared
        return max(range(len(self)), key=lambda at: (sizes[at] > 0, -self[at].label_kind, sizes[at]), default=0)

    @property
    def declared_reference(self) -> int | None:
        return self.named(self.attribute.reference, "reference") if self.attribute.reference else None

    def named(self, reference: Reference, role: str) -> int | None:
        spelled = " & ".join(map(label_text, reference.labels))  # of the codes 007 and 7, the one that is written
        for index, group in sorted(enumerate(self.members), key=lambda member: member[1].label != spelled):
            if len(reference.labels) == len(group.levels):
                if all(map(Level.answers_to, group.levels, reference.labels)):
                    return index
            elif comparable(group.label) == comparable(label_text(reference.labels[0])):
                return index
        if reference.span is None:
            return None
        written, labels = (
            label_text(reference.labels[0]),
            {group.label.casefold(): group.label for group in self.members},
        )
        similar = closest(written, labels)
        cause = f"the {role} {shown(written)} is not among this population's groups of `{self.attribute.name}`"
        fix = f"it holds {some_of(map(shown, labels.values())) or 'no values'}"
        raise error(cause, f"did you mean {shown(labels[similar])}? {fix}" if similar else fix, reference.span)


def find_groups(attribute: Attribute, subset: Subset, most: int = MAX_GROUPS) -> Ask[Groups]:
    """The groups that occur in a frame. Names come from all rows, so they are the same in every analysis."""
    too_many = Diagnostic(
        f"`{attribute.name}` has more than {most} groups",
        "check that it is not an id; merge its values with `if`, `bin` or `ntile`",
        attribute.span,
    )
    # Groups that are cut at a segment's own median or quantiles may not occur under everyone's.
    is_cut = not all(map(within_row, walk(attribute.keys, within_row)))
    everyone = Subset.read(subset.population if is_cut else replace(subset.population, segment=None))
    sizes, *spellings = yield [
        subset.request([subset.people], attribute.keys, limit=_MOST_SPELLINGS, too_many=too_many),
        *(
            everyone.request([subset.people], (facet.key, facet.value), limit=_MOST_SPELLINGS, too_many=too_many)
            for facet in attribute.facets
        ),
    ]
    levels = [_levels(facet, table, subset) for facet, table in zip(attribute.facets, spellings, strict=True)]
    members, unknown = [], 0.0
    for key, size in zip(sizes.tuples(attribute.keys), sizes[subset.people].tolist(), strict=True):
        if None in key:
            unknown += size
        else:
            combination = tuple(found[value] for found, value in zip(levels, key, strict=True))
            members.append(Group(group_id(attribute.name, (level.label for level in combination)), combination, size))
    if len(members) > most:
        raise error(too_many.cause, too_many.fix, too_many.span)
    if len({group.id for group in members}) < len(members):
        raise error(f"two groups of `{attribute.name}` would have the same name", "recode one of them", attribute.span)
    members.sort(key=lambda group: tuple(map(_natural_order, group.key)))
    return Groups(attribute, members, unknown, subset.population.unit.many, subset.population.is_complete)


def _levels(facet: Facet, table: Table, subset: Subset) -> dict[Any, Level]:
    written: dict[Any, list[tuple[float, str]]] = defaultdict(list)
    for (key, value), size in zip(table.tuples((facet.key, facet.value)), table[subset.people].tolist(), strict=True):
        if key is not None:
            written[key].append((-size, label_text(key if value is None else value)))
    levels, gathered = {}, {comparable(labels[0]): labels for labels in facet.groups}
    for key, counted in written.items():
        spellings = tuple(spelling for _, spelling in sorted(counted))
        label = spellings[0] if facet.key.type is Type.TEXT else re.sub(r"^(-?[0-9]+)[.,]0+$", r"\1", spellings[0])
        levels[key] = Level(key, label, level_name(facet, key, label), spellings, gathered.get(comparable(label), ()))
    if facet.width or facet.tiles or facet.period:
        return levels
    labels = [level.label for level in levels.values()]
    found = label_kinds(labels, {level.label for level in levels.values() if level.gathers}, facet.name)
    return {
        key: replace(level, label_kind=label_kind)
        for (key, level), label_kind in zip(levels.items(), found, strict=True)
    }


def level_name(facet: Facet, key: Any, label: str) -> str:
    if isinstance(key, bool):
        return facet.label if key else f"not {facet.label}"
    if facet.period:
        return label
    if facet.width:
        return f"{facet.label} {wording.brief(key)} to under {wording.brief(key + facet.width)}"
    if facet.tiles:
        end = {1: " (lowest)", facet.tiles: " (highest)"}.get(key, "")
        return f"{facet.label} band {label} of {facet.tiles}{end}"
    return label if isinstance(key, str) else f"{facet.label} {label}"


def _natural_order(key: Any) -> Any:
    """So that "Team 2" comes before "Team 10"."""
    return (re.sub("[0-9]+", lambda digits: digits[0].zfill(20), key), key) if isinstance(key, str) else key


def empty_intersections(groups: Groups) -> list[Group]:
    """The combinations that nobody has. None are listed if there would be more than an attribute may have groups."""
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
