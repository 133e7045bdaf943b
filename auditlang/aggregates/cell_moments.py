"""Sums of numbers and of their products, by cell, and the first look at the rows that those need."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import chain

import numpy as np

from auditlang.aggregates.missing_codes import CODES, columns_behind, refuse_codes
from auditlang.aggregates.subsets import Subset
from auditlang.aggregates.unclustered import Unclustered
from auditlang.diagnostics import Diagnostic, Span, error
from auditlang.expressions import Expr, apply, implies
from auditlang.language.model import Cluster, Outcome
from auditlang.query.asking import Ask, ask, together
from auditlang.query.requests import Measure, Table, highest, lowest, total
from auditlang.stats.arrays import Floats, ratio
from auditlang.stats.moments import Moments

MAX_TERMS = 500
MAX_SUMS = 60_000_000  # in all the cells. A cell has one for each product of two numbers.
_MOST_SUMS_AT_ONCE = 400  # a wider statement spills to disk in DuckDB, and PostgreSQL refuses a much wider one
WINSOR_SHARE = 0.01
_WINSOR_SLACK = 0.0025
_LARGEST_VALUE = 1e70  # its fourth power must still be a number


@dataclass(frozen=True)
class Cells:
    """A request's cells, and how to ask for more sums over the same ones."""

    subset: Subset
    by: tuple[Expr, ...]
    fine: tuple[Expr, ...]
    varying: tuple[Expr, ...]
    unclustered: Unclustered | None = None

    def sums(self, measures: Sequence[Measure]) -> Ask[Table]:
        """In one order, whichever order the engine returns them in."""
        wanted = list(dict.fromkeys(measures))
        starts = range(0, len(wanted) or 1, _MOST_SUMS_AT_ONCE)
        parts = (self._some_sums(wanted[at : at + _MOST_SUMS_AT_ONCE], len(wanted)) for at in starts)
        first, *others = yield from together(parts)
        return replace(first, measures={key: sums for each in (first, *others) for key, sums in each.measures.items()})

    def _some_sums(self, measures: Sequence[Measure], among: int) -> Ask[Table]:
        request = self.subset.request([self.subset.people, *measures], self.by, self.fine)
        if among * request.limit > MAX_SUMS:
            request = replace(
                request, limit=MAX_SUMS // among, too_many=too_many_sums(among, self.subset.population.span)
            )
        if self.unclustered:
            return (yield from self.unclustered.ask(request))
        return (yield from ask(request)).in_order()

    def clustered_sums(self, measures: Sequence[Measure], clusters: Sequence[Cluster]) -> Ask[tuple["Cells", Table]]:
        """The clusters' keys are among the cells'. Where some are blank, these cells give way to finer ones."""
        table = yield from self.sums(measures)
        if unclustered := Unclustered.found_in(table, self.subset, clusters, self.varying):
            cells = replace(self, unclustered=unclustered)
            return cells, (yield from cells.sums(measures))
        return self, table

    def first_order(self, weight: Expr) -> list[Measure]:
        return [total(weight), *(total(weight * value) for value in self.varying)]

    def second_order(self, weight: Expr) -> list[Measure]:
        values = self.varying
        return [
            total(weight * values[row] * values[column])
            for row, column in zip(*np.triu_indices(len(values)), strict=True)
        ]

    @property
    def fourth_order(self) -> Measure:
        """Of the first number."""
        square = self.varying[0] * self.varying[0]
        return total(self.subset.mass * square * square)

    @property
    def powers(self) -> list[Measure]:
        """The first four, of the first number."""
        value = self.varying[0]
        first = self.subset.mass * value
        return [total(first), total(first * value), total(first * value * value), self.fourth_order]

    def moments(self, table: Table, weight: Expr, constants: Floats) -> Moments:
        mass, *columns = (table[measure] for measure in self.first_order(weight))
        sums, products = np.reshape(columns, (len(columns), table.size)), self.second_order(weight)
        mean = np.nan_to_num(ratio(sums, mass), posinf=0, neginf=0)
        within = np.empty((len(products), table.size))
        for place, (row, column) in enumerate(zip(*np.triu_indices(len(sums)), strict=True)):
            within[place] = table[products[place]] - sums[row] * mean[column]
        return Moments(mass, np.hstack([mean.T, constants]), within.T)


def too_many_sums(in_each: int, span: Span) -> Diagnostic:
    cause = f"this needs {in_each:,} sums in each of over {MAX_SUMS // in_each:,} cells; the limit is {MAX_SUMS:,}"
    return Diagnostic(cause, "use fewer numeric controls, or fewer or coarser clusters and fixed effects", span)


def find_centers(subset: Subset, spans: Mapping[Expr, Span]) -> Ask[dict[Expr, float]]:
    """Each number's mean. It is subtracted inside the query, or a timestamp's variance would vanish in rounding."""

    def known_mass(value: Expr) -> Expr:
        return subset.mass if implies(subset.where, value.is_known()) else subset.mass.only_if(value.is_known())

    measures = {
        value: (total(subset.mass * value), total(known_mass(value)), lowest(value), highest(value)) for value in spans
    }
    ends = {held: [end(held.as_number()) for end in (lowest, highest)] for held in chain(*map(columns_behind, spans))}
    table = yield from ask(subset.request([subset.people, *chain(*measures.values(), *ends.values())]))
    yield from together(
        refuse_codes(subset.within(value.is_known()), held, span)
        for value, span in spans.items()
        for held in columns_behind(value)
        if any(table[end][0] in CODES for end in ends[held])
    )
    centers = {}
    for value, summary in measures.items():
        amount, mass, low, high = (float(table[measure][0]) for measure in summary)
        if mass > 0 and not max(-low, high) < _LARGEST_VALUE:
            raise error(f"this reaches {max(low, high, key=abs):g}, too large to analyze", "rescale it", spans[value])
        # Rounded, so that analyses whose sums differ in the last digit go on to share their products.
        centers[value] = float(np.clip(float(f"{amount / mass:.11g}"), low, high)) if mass > 0 else 0.0
    return centers


def usual_range(subset: Subset, outcome: Outcome) -> Ask[tuple[float, float] | None]:
    """The limits at which an outcome is winsorized, unless it is a yes or no or they are equal."""
    if outcome.is_binary:
        return None
    cuts = yield from subset.values(outcome.value).quantiles([WINSOR_SHARE, 1 - WINSOR_SHARE], _WINSOR_SLACK)
    return (cuts[0], cuts[1]) if cuts and cuts[0] < cuts[1] else None


def clamped(value: Expr, low: float, high: float) -> Expr:
    return apply("least", apply("greatest", value, low), high)
