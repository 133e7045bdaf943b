"""The picked and the benchmark, counted by group, stratum and cluster, and matched by their labels."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial

import numpy as np

from auditlang.aggregates.complete_cases import ROWS, CompleteCases, complete_cases
from auditlang.aggregates.groups import MAX_COMPARED_GROUPS, Group, Groups, find_groups
from auditlang.aggregates.restoring import keeping_undecided
from auditlang.aggregates.subsets import Subset, cluster_codes, cluster_keys, clusters_for, has_blank
from auditlang.analyses.benchmark.settings import Benchmark, Side
from auditlang.estimators.parts import where
from auditlang.expressions import walk, within_row
from auditlang.language.model import Attribute, Variable, label_text
from auditlang.lookalikes import comparable
from auditlang.query import requests
from auditlang.query.asking import Ask, ask, both, together
from auditlang.query.requests import Table, total
from auditlang.results.keys import Key, Measure, Prefix
from auditlang.stats.arrays import Codes, Flags, Floats, ratio, sum_by

Labels = tuple[str, ...]


@dataclass(frozen=True)
class Cells:
    """Of one side. Those of unknown group, or with no stratum, have the code after the last."""

    group: Codes
    stratum: Codes
    people: Floats
    weight: Floats
    squared_weight: Floats
    clusters: Sequence[Codes]  # -1 where each person is their own
    shape: tuple[int, int]

    def summed(self, values: Floats) -> Floats:
        """By group and stratum."""
        groups, strata = self.shape
        return sum_by(self.group * strata + self.stratum, values, groups * strata).reshape(self.shape)

    @cached_property
    def totals(self) -> Floats:
        return self.summed(self.weight)

    @cached_property
    def heads(self) -> Floats:
        return self.summed(self.people)

    @cached_property
    def mean_weight(self) -> float:
        return float(np.nan_to_num(ratio(self.weight.sum(), self.people.sum()), nan=1))

    @cached_property
    def of_group(self) -> list[Codes]:
        return [np.flatnonzero(self.group == group) for group in range(self.shape[0])]

    def spread(self) -> "Cells":
        """With those who lack a stratum shared among the strata as the rest of their group are."""
        growth = np.nan_to_num(ratio(self.totals.sum(axis=1), self.totals[:, :-1].sum(axis=1)), nan=1)[self.group]
        growth = growth * (self.stratum < self.shape[1] - 1)
        return replace(self, **{name: getattr(self, name) * growth for name in ("people", "weight", "squared_weight")})


@dataclass(frozen=True)
class Counts:
    """Each pair holds the picked's and then the benchmark's."""

    groups: Groups  # of either side
    used: tuple[Cells, Cells]
    restored: tuple[Cells, Cells] | None
    name_stratum: Callable[[int], str]  # of one that holds some of the picked
    cases: tuple[CompleteCases, CompleteCases]
    has_one_table: bool

    @property
    def sizes(self) -> Floats:
        """By side and known group."""
        return np.array([cells.totals[:-1].sum(axis=1) for cells in self.used])

    @property
    def unknown(self) -> Floats:
        """By side, those whose group is blank or is labeled as unknown."""
        return np.array([cells.totals[self.groups.say_unknown].sum() for cells in self.used])

    @property
    def shares(self) -> Floats:
        return ratio(self.sizes, self.sizes.sum(axis=1, keepdims=True))

    @cached_property
    def is_unmatched(self) -> Flags:
        """A group that nobody picked is in has a true zero, unless its people may stand under another label."""
        lacks_picked, lacks_benchmark = self.sizes == 0
        may_be_misnamed = not self.has_one_table and (lacks_benchmark & ~lacks_picked).any()
        return np.asarray(lacks_benchmark | (lacks_picked & may_be_misnamed))

    @property
    def shortfalls(self) -> Floats:
        """Expected less picked, among the groups and strata that both sides have."""
        picked, pool = (cells.totals[:-1, :-1] * ~self.is_unmatched[:, None] for cells in self.used)
        by_stratum = picked.sum(axis=0) * ratio(pool, pool.sum(axis=0)) - picked
        is_defined = ~self.is_unmatched & (picked * pool.sum(axis=0)).any()
        return np.where(is_defined, np.nansum(by_stratum, axis=1), np.nan)


@dataclass(frozen=True)
class _Fetched:
    side: Side
    attribute: Attribute
    groups: Groups
    cases: CompleteCases
    tables: Sequence[tuple[Subset, Table]]  # as declared and then, if any were lost, with those rows put back


def count(block: Benchmark, position: int) -> Ask[Counts]:
    """For the attribute at this position in `by`."""
    picked, pool = yield from both(
        _fetch(block.name, block.picked, position, ROWS, "the picked", is_census=False),
        _fetch(block.name, block.benchmark, position, Measure("benchmark_rows"), "the benchmark", block.census),
    )
    members = {_labels(group): group for found in (pool, picked) for group in found.groups.members}
    groups = replace(picked.groups, members=list(members.values()))
    strata: dict[Labels, int] = {}
    for found in (picked, pool):
        for labels in _levels(found.tables[-1][1], _held(found.side))[1]:
            if labels is not None:
                strata.setdefault(labels, len(strata))
    segments = None
    if block.population.segment is not None and picked.side.each:
        segments = set(_levels(picked.tables[-1][1], picked.side.each)[1])

    def cells(at: int) -> tuple[Cells, Cells]:
        return _cells(picked, at, list(members), strata, None), _cells(pool, at, list(members), strata, segments)

    used = cells(0)
    has_losses = any(len(found.tables) > 1 for found in (picked, pool)) or any(
        one.totals[:-1, -1].any() for one in used
    )
    first, second = cells(-1) if has_losses else used
    restored = (first.spread(), second.spread()) if has_losses else None
    name_stratum = partial(where, picked.tables[0][1], _held(picked.side), used[0].stratum)
    has_one_table = block.population.table == block.against.table
    in_segment = {
        group.key: float(heads[:-1].sum()) for group, heads in zip(groups.members, used[1].heads, strict=False)
    }
    in_benchmark = pool.cases if segments is None else replace(pool.cases, by_group=in_segment)
    return Counts(groups, used, restored, name_stratum, (picked.cases, in_benchmark), has_one_table)


def _fetch(name: str, side: Side, position: int, rows: Measure, title: str, is_census: bool) -> Ask[_Fetched]:
    attribute, kept = side.by[position], Subset.kept(side.population)
    is_in_shares = is_census and side.population.weight is not None
    kept = kept.within(~kept.weight.equals(0).is_true()) if is_in_shares else kept
    needs = [*kept.sampling_needs, *((f"no {held.label}", held.known) for held in _held(side))]
    cases = yield from complete_cases(Key(Prefix(name), rows, attribute=attribute.name), title, attribute, kept, needs)
    restored = cases.restored
    if is_in_shares and needs[0][0] not in cases.lost:  # a tiny share is no lost weight
        restored = Subset.kept(keeping_undecided(side.population)) if side.population.keeps else None
    subsets = [subset.having(subset.sampling_needs) for subset in (kept, restored) if subset]
    keys = (*attribute.keys, *(key for held in _held(side) for key in held.keys))
    fine = () if is_census else cluster_keys(clusters_for(attribute, side.population.clusters))
    groups, tables = yield from both(
        find_groups(attribute, subsets[-1], MAX_COMPARED_GROUPS),
        together(ask(subset.request(_sums(subset), keys, fine)) for subset in subsets),
    )
    return _Fetched(side, attribute, groups, cases, list(zip(subsets, tables, strict=True)))


def _sums(subset: Subset) -> list[requests.Measure]:
    return [subset.people, total(subset.mass), total(subset.mass * subset.weight)]


def _held(side: Side) -> list[Variable]:
    return list({variable.name: variable for variable in (*side.strata, *side.each)}.values())


def _labels(group: Group) -> Labels:
    return tuple(comparable(level.label) for level in group.levels)


def _levels(table: Table, variables: Sequence[Variable]) -> tuple[Codes, list[Labels | None]]:
    """Each cell's code, and each code's labels, or None where one is blank."""
    keys = [key for variable in variables for key in variable.keys]
    _, first, codes = np.unique(table.codes(keys), return_index=True, return_inverse=True)
    values = Table(len(first), {key: table.keys[key][first] for key in keys}, {}).tuples(keys)
    return codes, [None if None in row else tuple(comparable(label_text(one)) for one in row) for row in values]


def _cells(
    found: _Fetched, at: int, groups: list[Labels], strata: dict[Labels, int], segments: set[Labels | None] | None
) -> Cells:
    (subset, table), side = found.tables[at], found.side
    group = np.array([*(groups.index(_labels(member)) for member in found.groups.members), len(groups)], dtype=np.intp)
    codes, levels = _levels(table, _held(side))
    stratum = np.array([len(strata) if labels is None else strata[labels] for labels in levels], dtype=np.intp)[codes]
    codes, levels = _levels(table, side.each)
    is_in = np.array([segments is None or labels in segments for labels in levels], dtype=bool)[codes]
    declared = clusters_for(found.attribute, side.population.clusters)
    ways = zip(*cluster_codes(table, [way for way in declared if set(way.keys) <= table.keys.keys()]), strict=True)
    clusters = [np.where(has_blank(table, way.keys), -1, of_cell) for way, of_cell in ways]
    people, weight, squared = (table[measure] * is_in for measure in _sums(subset))
    shape = (len(groups) + 1, len(strata) + 1)
    return Cells(group[found.groups.of_cells(table)], stratum, people, weight, squared, clusters, shape)


def overlap(block: Benchmark) -> Ask[float]:
    """How many of the picked are in the benchmark too, where one table shows that."""
    picked, pool = Subset.kept(block.population), Subset.kept(block.against)
    cuts = walk([pool.where], within_row)
    if picked.rows.as_read != pool.rows.as_read or not all(map(within_row, cuts)):
        return 0.0
    return (yield from ask(picked.within(pool.where).request([picked.people]))).sum(picked.people)
