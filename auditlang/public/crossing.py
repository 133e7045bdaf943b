"""A table's people, counted by everything at once. Any count that a record could reveal is a sum of these cells."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace

import numpy as np
from scipy import sparse

from auditlang.aggregates.groups import Groups
from auditlang.aggregates.subsets import Subset
from auditlang.diagnostics import Diagnostic
from auditlang.expressions import TRUE, Expr
from auditlang.language.model import Cluster, Population
from auditlang.population.census import Census
from auditlang.public.headcount import Headcount, Person, cell_id, count_heads
from auditlang.public.joined import join_keys
from auditlang.public.parts import Parts
from auditlang.public.shares import cuts_in, ranked_among
from auditlang.public.suppression import Counts
from auditlang.public.vacancies import with_vacancies
from auditlang.query.asking import Ask, ask, together
from auditlang.query.requests import Link, Measure, Request, Rows, Table, total
from auditlang.stats.arrays import Codes, Flags, Floats

MOST_CELLS = 100_000


@dataclass(eq=False)
class Crossing:
    censuses: list[Census]
    rows: Rows
    persons: Sequence[Person]
    person_labels: Sequence[str]  # of those that a reader must be told of
    cell_id: Expr
    occupied: Table
    table: Table  # the occupied cells, and then the vacant ones
    heads: Headcount
    _sums: dict[tuple[bytes, bytes], int] = field(default_factory=dict, init=False)
    _results: set[int] = field(default_factory=set, init=False)
    _groups: dict[int, Codes] = field(default_factory=dict, init=False)

    @property
    def people(self) -> Floats:
        return self.heads.rows

    def values(self, key: Expr) -> Floats:
        """Each cell's value of a number or a yes or no, with NaN for missing."""
        return np.ones(self.table.size) if key is TRUE else np.ma.filled(self.table.keys[key].astype(float), np.nan)

    def count(self, members: Flags | Floats) -> float:
        return float(self.people @ members)

    def holds(self, condition: Expr) -> Flags:
        return self.values(condition) == 1

    def kept(self, population: Population) -> Flags:
        return self.holds(Subset.kept(population).where)

    def share(self, population: Population, part: Floats, whole: Floats) -> float:
        mass = self.table[total(Subset.kept(population).mass)]
        return float(mass @ part / (mass @ whole))

    def mean(self, population: Population, value: Expr) -> Floats:
        """In each cell, of a value that was summed for it."""
        return np.nan_to_num(self.table[_summed(population, value)] / self.people)

    def mean_weight(self, weight: Expr) -> Floats:
        """In each cell, as a multiple of everyone's."""
        mass = self.table[_summed(self.censuses[0].population, weight)]
        return np.nan_to_num(mass / self.people * self.people.sum() / mass.sum(), nan=1)

    def group_of(self, groups: Groups) -> Codes:
        if id(groups) not in self._groups:
            self._groups[id(groups)] = groups.of_cells(self.table)
        return self._groups[id(groups)]

    def watch(self, members: Flags | Floats) -> int:
        """Notes a count that must not be small and known, and returns its number."""
        cells = np.flatnonzero(members)
        return self._sums.setdefault((cells.tobytes(), members[cells].astype(float).tobytes()), len(self._sums))

    def watch_result(self, members: Flags | Floats) -> int:
        """As `watch`, for those with some decision or outcome. That there are none would tell what the rest had."""
        self._results.add(number := self.watch(members))
        return number

    def watched(self, smallest: int) -> Counts:
        cells = [np.frombuffer(indices, np.intp) for indices, _ in self._sums]
        shares = np.frombuffer(b"".join(weights for _, weights in self._sums)).copy()
        ends = np.cumsum([0, *map(len, cells)])
        sums = sparse.csr_array((shares, np.concatenate(cells), ends), shape=(len(cells), self.table.size))
        return Counts(self.heads, sums, np.isin(np.arange(len(cells)), list(self._results)), smallest)


def take_crossings(censuses: Sequence[Census], analyses: Sequence[Parts], smallest: int) -> Ask[list[Crossing]]:
    """Populations of the same rows are crossed together, since one can be subtracted from another."""
    families: list[list[Census]] = []
    for census in censuses:
        if family := next((found for found in families if _share_rows([*found, census])), None):
            family.append(census)
        else:
            families.append([census])
    return together(_cross(family, analyses, smallest) for family in families)


def _share_rows(censuses: list[Census]) -> bool:
    links = _links(censuses)
    starts = {(census.population.table, Subset.read(census.population).count) for census in censuses}
    return len(starts) == 1 and len({link.table for link in links}) == len(links)


def _summed(population: Population, value: Expr) -> Measure:
    return total(Subset.read(population).count * value)


def _links(censuses: Iterable[Census]) -> tuple[Link, ...]:
    return tuple(dict.fromkeys(link for census in censuses for link in Subset.read(census.population).rows.links))


def _cross(censuses: list[Census], analyses: Sequence[Parts], smallest: int) -> Ask[Crossing]:
    read = Subset.read(censuses[0].population)
    keys, measures = [], [read.people]
    declared: list[Cluster] = []
    for census in censuses:
        kept = Subset.kept(census.population)
        keys += [kept.where, *(attribute.known for attribute in census.unknown)]
        keys += [key for split in census.splits for key in split.groups.attribute.keys]
        keys += [key for parts in analyses for key in parts.keys(census.population)]
        measures.append(total(kept.mass))
        asked = [parts for parts in analyses if parts.question.population is census.population]
        declared += census.population.clusters
        declared += [person for parts in asked for person in parts.persons]
        measures += [_summed(census.population, chance) for parts in asked for chance in parts.chances.values()]
    for cut, rank in cuts_in(keys).items():
        keys += [cut, ranked_among(rank)]
        measures += [_summed(read.population, weight) for weight in rank.args[3:]]
    by = tuple(key for key in dict.fromkeys(keys) if key is not TRUE)
    identity = cell_id(by or [TRUE])
    too_many = Diagnostic(
        f"this audit's groups and decisions combine in more than {MOST_CELLS:,} ways, which is too many to protect",
        "merge the smallest groups with `if`, or compare by fewer attributes",
        read.population.span,
    )
    rows, wanted = Rows(read.population.table, _links(censuses)), tuple(dict.fromkeys(measures))
    request = Request(rows, wanted, (*by, identity), where=read.where, limit=MOST_CELLS, too_many=too_many)
    found = yield from ask(request)
    order = np.argsort(found.codes(by))  # so that the same cells are hidden on every run
    table = Table(
        found.size,
        {key: values[order] for key, values in found.keys.items()},
        {measure: values[order] for measure, values in found.measures.items()},
    )
    joins = list(join_keys(censuses))
    candidates = list(dict.fromkeys(person.keys for person in (*declared, *(join.person for join in joins))))
    heads = yield from count_heads(request, table, identity, read, candidates, smallest)
    rosters = dict(zip(candidates, heads.rosters, strict=True))
    joined = [join.person for join in joins if not join.is_a_code(rosters[join.person.keys], table, smallest)]
    persons = list(dict.fromkeys(person.keys for person in (*declared, *joined)))
    labels = [person.label for person in declared]
    labels += [person.label for person in joined if rosters[person.keys].has_repeats(heads.rows)]
    heads = replace(heads, rosters=[rosters[person] for person in persons])
    return with_vacancies(Crossing(censuses, rows, persons, labels, identity, table, table, heads), analyses)
