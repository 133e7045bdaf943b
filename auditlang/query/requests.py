"""What an analysis may ask of the rows, and what it gets back: counts and sums by group."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray

from auditlang.diagnostics import Diagnostic
from auditlang.expressions import TRUE, Expr, Lookup, Type, literal
from auditlang.stats.arrays import recode

MAX_CELLS = 5_000_000
_MOST_CELLS_SORTED = 200_000
COPIES = Expr("field", Type.NUMBER, detail="copies")  # how many rows a merged one stands for


@dataclass(frozen=True)
class Link:
    """A left join, many rows to one."""

    table: str
    left: tuple[Expr, ...]
    right: tuple[Expr, ...]


@dataclass(frozen=True)
class Rows:
    table: str
    links: tuple[Link, ...] = ()
    pooled_by: tuple[Expr, ...] = ()  # rows that share these become one, of which only `pooled` values can be read
    pooled_where: Expr = TRUE  # other rows join no pool, and so cost little
    merged_by: tuple[Expr, ...] = ()  # the table's columns, if rows that are alike in them all become one with `COPIES`
    first: int | None = None  # how many are read, if any few will do. Which they are may differ from run to run
    segment: int | None = None  # by its number, if only that one's rows are meant. `segmenting.py` takes these

    @property
    def as_read(self) -> "Rows":
        return Rows(self.table, self.links, segment=self.segment)


@dataclass(frozen=True)
class Measure:
    """Only what can be rolled up from finer cells, so that requests can share a scan."""

    function: str
    of: Expr

    @property
    def of_nothing(self) -> float:
        return 0.0 if self.function == "sum" else np.nan


def total(of: Expr) -> Measure:
    return Measure("sum", of)


def lowest(of: Expr) -> Measure:
    return Measure("min", of)


def highest(of: Expr) -> Measure:
    return Measure("max", of)


def pooled(measure: Measure) -> Expr:
    """A measure over the rows that `Rows.pooled_by` makes into one, such as the two of a pair."""
    return Expr("pooled", measure.of.type, (measure.of,), measure.function)


@dataclass(frozen=True)
class Request:
    rows: Rows
    measures: tuple[Measure, ...]
    by: tuple[Expr, ...] = ()
    fine: tuple[Expr, ...] = ()  # more keys, which may have very many values: clusters, fixed effects
    is_large: bool = False  # known to have very many cells, each of which a shared scan would make wider
    where: Expr = TRUE
    above_one: Measure | None = None  # keep only the cells where this exceeds one
    limit: int = MAX_CELLS
    too_many: Diagnostic | None = field(default=None, compare=False)  # without it, cells past the limit are cut

    @property
    def keys(self) -> tuple[Expr, ...]:
        return tuple(dict.fromkeys((*self.by, *self.fine)))

    @property
    def expressions(self) -> list[Expr]:
        pooling = (*self.rows.pooled_by, self.rows.pooled_where)
        return [*pooling, *self.keys, self.where, *(measure.of for measure in self.measures)]


@dataclass(frozen=True)
class Table:
    """The answer to a request: one cell for each combination of its keys, in no particular order."""

    size: int
    keys: Mapping[Expr, "np.ma.MaskedArray[Any, Any]"]
    measures: Mapping[Measure, NDArray[np.float64]]  # a sum of nothing is 0; a lowest or highest of nothing is NaN

    @staticmethod
    def of_cells(
        size: int, keys: Mapping[Expr, "np.ma.MaskedArray[Any, Any]"], measures: Mapping[Measure, NDArray[np.float64]]
    ) -> "Table":
        """From those that an engine gave."""
        if not (size or keys):  # a total of nothing is still one cell
            return Table(1, {}, {measure: np.array([measure.of_nothing]) for measure in measures})
        table = Table(size, keys, measures)
        # Sums over cells differ in their last digits with the order, which the engine does not promise.
        return table.in_order() if size <= _MOST_CELLS_SORTED else table

    def renamed(self, sent: Request, meant: Request) -> "Table":
        """As the answer to a request that has the same values, in the same places, under other expressions."""
        keys = zip((*meant.by, *meant.fine), (*sent.by, *sent.fine), strict=True)
        measures = zip(meant.measures, sent.measures, strict=True)
        return Table(self.size, {new: self.keys[old] for new, old in keys}, {new: self[old] for new, old in measures})

    def __getitem__(self, measure: Measure) -> NDArray[np.float64]:
        return self.measures[measure]

    def sum(self, measure: Measure) -> float:
        return float(self.measures[measure].sum())

    def tuples(self, keys: Sequence[Expr]) -> list[tuple[Any, ...]]:
        """Each cell's values of some keys, with None for missing."""
        return list(zip(*(self.keys[key].tolist() for key in keys), strict=True)) if keys else [()] * self.size

    def codes(self, keys: Sequence[Expr]) -> NDArray[np.intp]:
        """Numbers the combinations of some keys from 0, in an order that does not depend on the order of rows."""
        combined = np.zeros(self.size, dtype=np.intp)
        for position, key in enumerate(keys):
            values = self.keys[key]
            known = ~np.ma.getmaskarray(values)
            inverse = _ranks(values.data[known])
            combined *= int(inverse.max(initial=-1)) + 2
            combined[known] += inverse + (not known.all())
            if position:
                combined = recode(combined)
        return combined

    def in_order(self) -> "Table":
        order = np.argsort(self.codes(list(self.keys)))
        if (order[1:] > order[:-1]).all():
            return self
        keys = {key: values[order] for key, values in self.keys.items()}
        return Table(self.size, keys, {measure: values[order] for measure, values in self.measures.items()})

    def per_cell(self, values: NDArray[np.floating[Any]]) -> list[Expr]:
        """For a later request: each column of `values` as an expression that gives a row the value of its cell."""
        if not self.keys:
            return [literal(value) for value in values[0]]
        known = ~np.any([np.ma.getmaskarray(key) for key in self.keys.values()], axis=0)  # a missing key joins no row
        lookup = Lookup([key.data[known] for key in self.keys.values()], values[known])
        return [Expr("lookup", Type.NUMBER, self.keys, (lookup, index)) for index in range(values.shape[1])]


def _ranks(values: NDArray[Any]) -> NDArray[np.intp]:
    """Among the distinct values. numpy is several times slower than Python at sorting Python's strings."""
    if values.dtype != object:
        return recode(values)
    texts = values.tolist()
    rank = {text: index for index, text in enumerate(sorted(set(texts)))}
    return np.array([rank[text] for text in texts], dtype=np.intp)
