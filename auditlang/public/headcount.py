"""How many different people are in a count, where the spec or a join says which rows belong together."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np
from scipy import sparse

from auditlang.aggregates.groups import Groups
from auditlang.aggregates.subsets import Subset
from auditlang.expressions import ONE, Expr, Type, row_columns
from auditlang.language.model import Cluster
from auditlang.population.census import Census
from auditlang.query.asking import Ask, ask, together
from auditlang.query.requests import Request, Table, lowest, pooled, total
from auditlang.stats.arrays import Codes, Flags, Floats

Person = tuple[Expr, ...]  # the keys that one person's rows share


@dataclass(frozen=True)
class Roster:
    """Who is in each cell that holds few people, by one way of telling them apart."""

    is_crowded: Flags  # it holds enough people by itself, and they are not listed
    listed: sparse.csr_array  # cells by people

    @classmethod
    def of(cls, is_crowded: Flags, cells: Codes, people: Codes) -> "Roster":
        shape = len(is_crowded), int(people.max(initial=0)) + 1
        return cls(is_crowded, sparse.csr_array((np.ones(len(cells)), (cells, people)), shape=shape))

    def count(self, sums: sparse.csr_array) -> Floats:
        holds = (sums > 0).astype(float)
        found = np.full(sums.shape[0], np.inf)
        few = np.flatnonzero(holds @ self.is_crowded == 0)
        found[few] = np.diff((holds[few] @ self.listed).indptr)
        return found

    def has_repeats(self, rows: Floats) -> bool:
        """Whether those listed have more than a row each."""
        return bool(rows[~self.is_crowded].sum() > len(np.unique(self.listed.indices)))

    def extended(self, size: int) -> "Roster":
        listed = self.listed.copy()
        listed.resize(size, listed.shape[1])
        return Roster(np.pad(self.is_crowded, (0, size - len(self.is_crowded))), listed)


@dataclass(frozen=True)
class Headcount:
    rows: Floats  # in each cell, or what `count` says that they stand for
    rosters: Sequence[Roster] = ()

    def of(self, sums: sparse.csr_array) -> Floats:
        """The people in each sum of cells. Where they are many, this may be their rows."""
        return np.min([sums @ self.rows, *(roster.count(sums) for roster in self.rosters)], axis=0)

    def within(self, cells: Flags | Floats) -> float:
        return float(self.of(sparse.csr_array(1.0 * cells[None]))[0])

    @property
    def is_crowded(self) -> Flags:
        return np.all([self.rows > 0, *(roster.is_crowded for roster in self.rosters)], axis=0)

    def extended(self, size: int) -> "Headcount":
        """With empty cells at the end."""
        rows = np.pad(self.rows, (0, size - len(self.rows)))
        return Headcount(rows, [roster.extended(size) for roster in self.rosters])


def cell_id(keys: Sequence[Expr]) -> Expr:
    """One key in place of many, which is never missing and so can be looked up."""
    return Expr("hash", Type.WHOLE, keys).as_number()


def positions(table: Table, other: Table, key: Expr) -> Codes:
    """For each cell of `other`, the cell of `table` that has the same `cell_id`."""
    ids = table.keys[key].data
    order = np.argsort(ids)
    return order[np.searchsorted(ids, other.keys[key].data, sorter=order)]


def count_heads(
    request: Request, table: Table, key: Expr, read: Subset, persons: Sequence[Person], smallest: int
) -> Ask[Headcount]:
    """`table` answers `request`, and `key` is its `cell_id`."""
    rosters = yield from together(_roster(request, table, key, person, smallest) for person in persons)
    return Headcount(table[read.people], rosters)


def _roster(request: Request, table: Table, key: Expr, person: Person, smallest: int) -> Ask[Roster]:
    """Rows that do not say whose they are may all be one person's."""
    if set(person) <= table.keys.keys():
        return Roster.of(np.zeros(table.size, dtype=bool), np.arange(table.size), table.codes(person))
    used = key.only_if(request.where)
    cell, each_once = pooled(lowest(used)), replace(request.rows, pooled_by=(used, *person))
    heads = yield from ask(Request(each_once, (total(ONE),), fine=(cell,), where=cell.is_known()))
    few = np.sort(heads.keys[cell].data[heads[total(ONE)] < smallest])
    is_crowded = ~np.isin(table.keys[key].data, few)
    if not len(few):
        return Roster.of(is_crowded, np.zeros(0, dtype=np.intp), np.zeros(0, dtype=np.intp))
    (mark,) = Table(len(few), {key: np.ma.asarray(few)}, {}).per_cell(np.ones((len(few), 1)))
    where = request.where & mark.is_known()
    listed = yield from ask(
        Request(request.rows, (total(ONE),), fine=(key, *person), where=where, limit=len(few) * smallest)
    )
    return Roster.of(is_crowded, positions(table, listed, key), listed.codes(person))


@dataclass(frozen=True)
class JoinKey:
    """It tells people apart: the trips of one rider all take their group from that rider's row."""

    person: Cluster
    groups: Groups  # which the joined table gives

    def is_a_code(self, roster: Roster, table: Table, smallest: int) -> bool:
        """If no group has many keys, the joined table only spells out the groups' codes."""
        in_group = self.groups.of_cells(table) == np.arange(len(self.groups))[:, None]
        return bool((roster.count(sparse.csr_array(1.0 * in_group)) < smallest).all())


def join_keys(censuses: Sequence[Census]) -> Iterator[JoinKey]:
    """A row with a `count` stands for many people whatever it joins, and an area is not a person."""
    for census in (census for census in censuses if not census.population.count):
        for groups in (split.groups for split in census.splits if not split.groups.attribute.areas):
            tables = {column.table for column in row_columns(*groups.attribute.keys)}
            for join in (join for join in census.population.joins if join.table in tables):
                label = " and ".join(column.name for column in row_columns(*join.left))
                yield JoinKey(Cluster(label, join.left), groups)
