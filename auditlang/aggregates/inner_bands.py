"""Bands of the number from which an attribute's groups were cut, as `age >= 40` is from age."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from auditlang.aggregates.bins import bin_of, find_cuts
from auditlang.aggregates.samples import CellSample
from auditlang.aggregates.subsets import Subset
from auditlang.expressions import Expr, Type, apply, coalesce, row_columns, walk, within_row
from auditlang.language.model import Attribute, Facet, Variable
from auditlang.query.asking import Ask, together
from auditlang.query.requests import MAX_CELLS, Table
from auditlang.stats.arrays import Codes, Flags, Floats
from auditlang.text.wording import brief

FEWEST_IN_A_BAND = 10
QUANTILES = (0, 0.01, 0.025, 0.05, *(tenth / 10 for tenth in range(1, 10)), 0.95, 0.975, 0.99, 1)
_SECONDS_A_YEAR = 365.2425 * 86_400
_ORDERINGS = ("<", "<=", ">", ">=")


@dataclass(frozen=True)
class InnerBands:
    label: str
    number: Expr
    cuts: tuple[float, ...]

    @property
    def key(self) -> Expr:
        return bin_of(self.number, self.cuts).only_if(self.number.is_known())

    def of_cells(self, table: Table, key: Expr | None = None) -> Codes:
        return np.ma.filled(table.keys[key or self.key].astype(float), -1).astype(np.intp)

    def runs(self, band: Codes, people: Floats) -> Iterator[tuple[str, Flags]]:
        """Each band and each tail of one group, in words and as cells. `people` is zero in other groups' cells."""
        held = np.unique(band[(people > 0) & (band >= 0)]).tolist()
        for start, stop in bands_and_tails(len(held)):
            inside = (band >= held[start]) & (band <= held[stop - 1])
            if people @ inside >= FEWEST_IN_A_BAND:
                low = self.cuts[held[start] - 1] if start else None
                high = self.cuts[held[stop - 1]] if stop < len(held) else None
                yield range_words(self.label, low, high), inside


def bands_and_tails(count: int, widest: int = 2) -> list[tuple[int, int]]:
    """Where each starts and stops, among that many bands. Neighbors are joined too, since a dip heeds no edges."""
    inner = {(at, min(at + width, count)) for at in range(count) for width in range(1, widest + 1)}
    return sorted({*inner, *(run for at in range(count) for run in ((0, at + 1), (at, count)))} - {(0, count)})


def range_words(label: str, low: float | None, high: float | None) -> str:
    ends = [f"{word} {brief(end, 4)}" for word, end in (("from", low), ("under", high)) if end is not None]
    return f"{label} {' to '.join(ends)}"


def numbers_behind(attribute: Attribute) -> list[Attribute]:
    found = {number: facet for facet in attribute.facets for number in _cut_from(facet)}
    return [
        Attribute(facet.name, name_of_number(number, facet.label), attribute.span, number=number)
        for number, facet in found.items()
    ]


def held_in_bands(held: Sequence[Variable], attribute: Attribute) -> list[Expr]:
    """The numbers that are held equal only by `bin` or `ntile`. Groups may still differ in them within a band."""
    facets = (facet for each in held for facet in each.facets if facet.width or facet.tiles)
    numbers, own = (
        dict.fromkeys(number for facet in facets for number in _cut_from(facet)),
        set(row_columns(*attribute.values)),
    )
    return [coalesce(number, 0) for number in numbers if own.isdisjoint(row_columns(number))]


def _cut_from(facet: Facet) -> list[Expr]:
    """What is set against a constant or, for `bin`, the columns that it reads. A date counts in years."""
    nodes = walk([facet.key], within_row)
    if facet.width:
        return [node for node in nodes if node.op == "column" and node.type is Type.NUMBER]
    varying = ([side for side in node.args if row_columns(side)] for node in nodes if node.op in _ORDERINGS)
    lone = [sides[0] for sides in varying if len(sides) == 1 and sides[0].type in (Type.NUMBER, Type.DATE)]
    return [side if side.type is Type.NUMBER else _in_years(side) for side in lone]


def _in_years(date: Expr) -> Expr:
    return apply("epoch", date) / _SECONDS_A_YEAR + 1970


def name_of_number(number: Expr, within: str) -> str:
    dates = [node for node in walk([number], within_row) if node.type is Type.DATE and row_columns(node)]
    if any(_in_years(date) is number for date in dates):
        return f"the year of {row_columns(number)[0].name}"
    return str(number.detail.name) if number.op == "column" else f"the number behind “{within}”"


def find_inner_bands(
    attribute: Attribute, rows: Subset, cells: int, numbers: Sequence[Attribute] = ()
) -> Ask[list[InnerBands]]:
    """None if they could split an analysis's `cells` into too many. `numbers` replace those behind the attribute."""
    numbers = (numbers or numbers_behind(attribute)) if cells * len(QUANTILES) <= MAX_CELLS else []
    cuts = yield from together(find_cuts(number, rows, QUANTILES) for number in numbers)
    return [InnerBands(number.label, number.values[0], at) for number, at in zip(numbers, cuts, strict=True) if at]


def banded_samples(
    attribute: Attribute,
    rows: Subset,
    cells: int,
    draw: Callable[[Expr], Ask[CellSample | None]],
    numbers: Sequence[Attribute] = (),
) -> Ask[list[tuple[InnerBands, CellSample]]]:
    """`draw` takes an analysis's sample again, with one more key."""
    found = yield from find_inner_bands(attribute, rows, cells, numbers)
    samples = yield from together(draw(bands.key) for bands in found)
    return [(bands, drawn) for bands, drawn in zip(found, samples, strict=True) if drawn]
