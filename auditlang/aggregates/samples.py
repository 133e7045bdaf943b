"""A subset's rows as a sample, from which estimates and their influence are worked out."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from auditlang.aggregates.cell_moments import MAX_TERMS, Cells, clamped, find_centers, usual_range
from auditlang.aggregates.subsets import FEWEST_CLUSTERS, Subset, cluster_codes, cluster_keys, cluster_words
from auditlang.diagnostics import error
from auditlang.expressions import Expr
from auditlang.language.model import Cluster, Outcome, Variable
from auditlang.query.asking import Ask, both
from auditlang.query.requests import Table
from auditlang.stats.arrays import Floats, dummies, level_count, ratio
from auditlang.stats.influence import Sample, Tail


@dataclass(frozen=True)
class Summands:
    """What is summed in each cell: the outcome, any winsorized copy of it, and the covariates that are numbers."""

    values: tuple[Expr, ...]
    covariates: tuple[Variable, ...] = ()
    is_binary: bool = False
    center: float = 0  # of the outcome
    limits: tuple[float, float] | None = None  # at which the outcome is winsorized
    is_amount: bool = False  # the first value is an outcome that may have a long tail

    @property
    def outcomes(self) -> int:
        return len(self.values) - sum(covariate.number is not None for covariate in self.covariates)


def find_summands(subset: Subset, outcome: Outcome | None, covariates: Sequence[Variable] = ()) -> Ask[Summands]:
    spans = {covariate.number: covariate.span for covariate in covariates if covariate.number is not None}
    if outcome is None:
        centers = yield from find_centers(subset, spans)
        return Summands(tuple(value - centers[value] for value in spans), tuple(covariates))
    value = outcome.value.as_number()
    centers, limits = yield from both(find_centers(subset, {value: outcome.span} | spans), usual_range(subset, outcome))
    center = 0 if outcome.is_binary else centers[value]
    outcomes = [value - center, *([clamped(value, *limits) - center] if limits else [])]
    return Summands(
        (*outcomes, *(number - centers[number] for number in spans)),
        tuple(covariates),
        outcome.is_binary,
        center,
        limits,
        not outcome.is_binary,
    )


@dataclass(frozen=True)
class CellSample:
    table: Table
    sample: Sample
    clusters: list[Cluster]
    columns: dict[Variable, list[int]]  # of each covariate
    is_complete: bool = False  # its population holds all the cases

    @property
    def people(self) -> float:
        return float(self.sample.people.sum())

    @property
    def has_too_few_clusters(self) -> bool:
        return bool(self.clusters) and level_count(self.sample.clusters[0]) < FEWEST_CLUSTERS

    def column(self, index: int) -> Floats:
        return np.eye(self.sample.moments.columns)[index]

    def method(self, name: str) -> str:
        return ", ".join(filter(None, [name, cluster_words(self.clusters, self.sample.clusters)]))


def cell_sample(
    subset: Subset, numbers: Summands, by: Sequence[Expr], clusters: Sequence[Cluster], fine: Sequence[Expr] = ()
) -> Ask[CellSample | None]:
    """None if the subset has no rows. Covariates that are groups become dummies."""
    grouped = [covariate for covariate in numbers.covariates if covariate.facets]
    keys = (*by, *(key for covariate in grouped for key in covariate.keys))
    cells = Cells(subset, keys, (*cluster_keys(clusters), *fine), numbers.values)
    weights = (subset.mass, subset.mass * subset.weight)
    sums = [measure for weight in weights for measure in (*cells.first_order(weight), *cells.second_order(weight))]
    powers = cells.powers if numbers.is_amount else []
    cells, table = yield from cells.clustered_sums([*sums, *powers], clusters)
    if not table.sum(subset.people):
        return None
    numeric = [covariate for covariate in numbers.covariates if covariate.number is not None]
    columns = {covariate: [numbers.outcomes + index] for index, covariate in enumerate(numeric)}
    blocks: list[Floats] = [np.empty((table.size, 0))]
    width = len(numbers.values)
    for covariate in grouped:
        codes = table.codes(covariate.keys)
        if width + level_count(codes) > MAX_TERMS:
            raise error(
                f"this brings the covariates to more than {MAX_TERMS} terms", "merge its groups", covariate.span
            )
        blocks.append(dummies(codes))
        columns[covariate] = list(range(width, width := width + blocks[-1].shape[1]))
    moments, squared = (cells.moments(table, weight, np.hstack(blocks)) for weight in weights)
    chosen, codes_by_way = cluster_codes(table, clusters)
    means = ratio(np.array([table.sum(power) for power in powers]), moments.weight.sum())
    tail = Tail.of(means, numbers.center) if powers else Tail()
    sample = Sample(moments, squared, table[subset.people], codes_by_way, numbers.is_binary, tail)
    return CellSample(table, sample, chosen, columns, subset.population.is_complete)
