"""A population, or part of one, as something to ask about."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from auditlang.aggregates.quantiles import Values
from auditlang.diagnostics import Diagnostic
from auditlang.expressions import ONE, TRUE, Expr, all_of
from auditlang.language.model import Attribute, Cluster, Population, Unit
from auditlang.query.requests import COPIES, MAX_CELLS, Link, Measure, Request, Rows, Table, total
from auditlang.stats.arrays import Codes, Flags, Floats, level_count, outermost, recode
from auditlang.text import wording

Need = tuple[str, Expr]  # what a row may lack, in words, and the condition that it has it


@dataclass(frozen=True)
class Subset:
    population: Population
    where: Expr
    sampled: Expr | None = None  # how many of each row's count belong, if not all
    merged_by: tuple[Expr, ...] = ()  # as in `Rows`

    @classmethod
    def read(cls, population: Population) -> "Subset":
        """Every row that stands for somebody."""
        return cls(population, (population.count.value > 0).is_true() if population.count else TRUE)

    @classmethod
    def kept(cls, population: Population) -> "Subset":
        return cls.read(population).within(all_of(keep.value for keep in population.keeps).is_true())

    @property
    def rows(self) -> Rows:
        links = tuple(Link(join.table, join.left, join.right) for join in self.population.joins)
        return Rows(self.population.table, links, merged_by=self.merged_by, segment=self.population.segment)

    @property
    def count(self) -> Expr:
        declared = self.population.count.value if self.population.count else ONE
        return self.sampled or (declared * COPIES if self.merged_by else declared)

    @property
    def weight(self) -> Expr:
        """The sampling weight of each person on a row."""
        return self.population.weight.value if self.population.weight else ONE

    @property
    def mass(self) -> Expr:
        return self.count * self.weight

    @property
    def people(self) -> Measure:
        return total(self.count)

    def values(self, value: Expr) -> Values:
        return Values(self.rows, value, self.where, self.count, self.weight)

    def within(self, *conditions: Expr) -> "Subset":
        return replace(self, where=all_of([self.where, *conditions]))

    def part(self, count: Expr) -> "Subset":
        return replace(self.within(count > 0), sampled=count)

    def having(self, needs: Iterable[Need]) -> "Subset":
        return self.within(*(condition for _, condition in needs))

    @property
    def sampling_needs(self) -> list[Need]:
        return [("no weight above zero", (self.weight > 0).is_true())] if self.population.weight else []

    def request(
        self,
        measures: Iterable[Measure],
        by: Iterable[Expr] = (),
        fine: Iterable[Expr] = (),
        limit: int = MAX_CELLS,
        too_many: Diagnostic | None = None,
    ) -> Request:
        too_many = too_many or Diagnostic(
            f"an analysis of this population splits it into more than {limit:,} cells",
            "use fewer or coarser clusters, fixed effects and grouped controls",
            self.population.span,
        )
        wanted = tuple(dict.fromkeys(measures))
        return Request(self.rows, wanted, tuple(by), tuple(fine), where=self.where, limit=limit, too_many=too_many)


def clusters_for(attribute: Attribute, declared: Sequence[Cluster]) -> list[Cluster]:
    """An area attribute's areas, and the keys that joined any other to its rows, are clusters whatever is declared."""
    return list({cluster.keys: cluster for cluster in (*attribute.areas, *attribute.joined_by, *declared)}.values())


def cluster_words(clusters: Sequence[Cluster], codes: Sequence[Codes]) -> str:
    """Such as "30 clusters by neighborhood"."""
    ways = zip(clusters, map(level_count, codes), strict=True)
    return wording.listed(dict.fromkeys(f"{count:,} clusters by {cluster.label}" for cluster, count in ways))


def cluster_keys(clusters: Sequence[Cluster]) -> list[Expr]:
    return [key for cluster in clusters for key in cluster.keys]


def has_blank(table: Table, keys: Sequence[Expr]) -> Flags:
    return np.any([np.zeros(table.size, dtype=bool), *(np.ma.getmaskarray(table.keys[key]) for key in keys)], axis=0)


def codes_of(table: Table, cluster: Cluster) -> Codes:
    """Each cell's cluster. One whose cluster is blank is its own."""
    codes, is_blank = table.codes(cluster.keys), has_blank(table, cluster.keys)
    return recode(np.where(is_blank, table.size + np.arange(table.size), codes)) if is_blank.any() else codes


def cluster_codes(table: Table, clusters: Sequence[Cluster]) -> tuple[list[Cluster], list[Codes]]:
    """The ways of clustering that matter in this data, fewest clusters first, and each cell's cluster in each."""
    codes = [codes_of(table, cluster) for cluster in clusters]
    chosen = outermost(codes)
    return [clusters[index] for index in chosen], [codes[index] for index in chosen]


def are_places(unit: Unit, sizes: Floats) -> bool:
    """A row that is alone in its area may be drawn only if the row is the area, and not someone who lives there."""
    return bool(sizes.max() == 1 and re.search(rf"\b({_PLACES})$", unit.one.casefold()))


_PLACES = "area|block|block group|city|county|district|neighbou?rhood|postcode|region|town|tract|ward|zip code|zone"
FEWEST_DRAWN = 5  # so that no mark on a chart is one person's row
FEWEST_CLUSTERS = 5
