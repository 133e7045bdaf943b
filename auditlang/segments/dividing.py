"""The segments that a population holds, and how a row's segment is told."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from auditlang.aggregates.groups import Group, find_groups
from auditlang.aggregates.subsets import Subset, has_blank
from auditlang.diagnostics import Diagnostic
from auditlang.estimators.losses import lacks_group
from auditlang.expressions import Expr, Type, choose
from auditlang.language.model import BLANK_LABEL, Attribute, Population
from auditlang.query.asking import Ask, ask, both
from auditlang.query.requests import Rows, Table
from auditlang.query.scans import unwritten
from auditlang.results.keys import group_id

MAX_SEGMENTS = 200
_MOST_SPELLINGS = 100_000


@dataclass(frozen=True)
class Segment:
    id: str
    name: str  # in a table
    phrase: str  # after "for"
    size: float
    period: float | None = None  # its place in time
    is_unknown: bool = False  # it is blank, or its label says so


@dataclass(frozen=True)
class Segments:
    attribute: Attribute
    members: Sequence[Segment]  # with last any that holds the rows whose segment is blank
    has_blanks: bool
    unknown: Expr  # whether a row's segment is blank, or has a label that says so
    by_keys: Expr  # each row's place among them
    by_spellings: Expr  # the same, without folding a text on every row

    @property
    def period(self) -> str | None:
        """Such as "quarter", where they follow each other in time."""
        first, *others = self.attribute.facets
        return None if others else first.period

    def number(self, rows: Rows) -> Expr:
        """Merged rows have lost their spellings."""
        return self.by_keys if rows.merged_by else self.by_spellings


def find_segments(attribute: Attribute, population: Population) -> Ask[Segments]:
    everyone, spelled = Subset.read(population), tuple(map(unwritten, attribute.keys))
    cause, fix = f"`{attribute.name}` has too many values to divide by", f"`each` takes at most {MAX_SEGMENTS} segments"
    too_many = Diagnostic(cause, fix, attribute.span)
    spellings = everyone.request([everyone.people], (*attribute.keys, *spelled), (), _MOST_SPELLINGS, too_many)
    groups, table = yield from both(find_groups(attribute, Subset.kept(population), MAX_SEGMENTS), ask(spellings))
    labeled = groups.labeled_unknown
    members = [replace(_segment(attribute, group), is_unknown=group in labeled) for group in groups.members]
    if groups.unknown:
        identity = group_id(attribute.name, [BLANK_LABEL])
        identity = group_id(attribute.name, []) if any(member.id == identity for member in members) else identity
        phrase = f"{population.unit.many} with no {attribute.label}"
        members.append(Segment(identity, "Not stated", phrase, groups.unknown, is_unknown=True))
    place = groups.of_cells(table)

    def number(keys: Sequence[Expr]) -> Expr:
        cells = np.flatnonzero(place >= 0)
        cells = cells[np.unique(table.codes(keys)[cells], return_index=True)[1]]
        (found,) = Table(len(cells), {key: table.keys[key][cells] for key in keys}, {}).per_cell(
            place[cells, None] * 1.0
        )
        return Expr("cast", Type.WHOLE, (choose([(attribute.known, found)], len(groups)) if groups.unknown else found,))

    by_keys = number(attribute.keys)
    names_a_blank = has_blank(table, spelled)[place >= 0].any()
    by_spellings = by_keys if names_a_blank else number(spelled)
    return Segments(attribute, members, bool(groups.unknown), lacks_group(attribute, labeled), by_keys, by_spellings)


def _segment(attribute: Attribute, group: Group) -> Segment:
    (facet, *others), key = attribute.facets, group.key[0]
    if others or facet.key.type is Type.TEXT:
        return Segment(group.id, group.name, f"{attribute.label} “{group.name}”", group.size)
    segment = Segment(group.id, group.name, group.name, group.size)
    return replace(segment, period=key) if facet.period else segment
