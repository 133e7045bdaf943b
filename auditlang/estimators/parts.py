"""The parts of comparisons, gathered for the judge and named."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Protocol

import numpy as np

from auditlang.aggregates.groups import Groups, level_name
from auditlang.aggregates.inner_bands import InnerBands
from auditlang.aggregates.pairs import Pairs
from auditlang.estimators.evidence import Parts
from auditlang.expressions import Expr, Type
from auditlang.language.model import Variable
from auditlang.query.requests import Table
from auditlang.stats.arrays import Codes, Flags, Floats, ratio
from auditlang.stats.distributions import critical_value
from auditlang.text import wording

Spellings = Mapping[Expr, Mapping[str, str]]  # for a key of folded text, how each value is written
# Multiples of the tolerance, each with the share of the rows past it that is too large to be averaged away.
FAR_BEYOND = {3: 0.01, 10: 0.001}
MOST_LEVELS = 1_000
_FEWEST_TO_AVERAGE = 20


@dataclass(frozen=True)
class Names(Sequence[str]):
    """Worded only when read: the parts may be very many, and one at most is named."""

    codes: Codes
    name: Callable[[int], str]

    def __len__(self) -> int:
        return len(self.codes)

    def __getitem__(self, index: Any) -> Any:
        return self.name(int(self.codes[index]))


def where(
    table: Table, variables: Sequence[Variable], codes: Codes, code: int, spellings: Spellings | None = None
) -> str:
    """The level that has this code, among the codes of the table's cells."""
    cell, levels = int(np.argmax(codes == code)), []
    for facet in (facet for variable in variables for facet in variable.facets):
        is_text = facet.key.type is Type.TEXT
        (key,) = table.keys[facet.value if (is_text or facet.period) and facet.value in table.keys else facet.key][
            [cell]
        ].tolist()
        key = (spellings or {}).get(facet.key, {}).get(key, key)
        levels.append(f"{facet.label} “{key}”" if is_text else level_name(facet, key, str(key).removesuffix(".0")))
    return f"for {wording.listed(levels)}"


class Measured(Protocol):
    @property
    def estimate(self) -> Floats: ...

    def interval(self, tail: float, /) -> tuple[Floats, Floats]: ...


def parts_of(estimates: Measured, names: Sequence[str], comparison: Codes) -> Parts:
    return Parts(names, comparison, estimates.estimate, estimates.interval)


def one_part(found: Measured, name: str, comparison: int, at: int = 0) -> Parts:
    """`at` is its place among those that were found."""

    def interval(tail: float) -> tuple[Floats, Floats]:
        low, high = found.interval(tail)
        return low[[at]], high[[at]]

    return Parts([name], np.array([comparison]), found.estimate[[at]], interval)


def typical_gap(
    gaps: Floats, variances: Floats, weights: Floats, comparison: int, of: str, rates: Floats | None = None
) -> list[Parts]:
    """The root mean square of many independent parts' true gaps, though each be too small to show its own.

    Were every part within the tolerance, this would be too. Given their mean `rates`, it is put as a ratio below one.
    """
    if len(gaps) < _FEWEST_TO_AVERAGE:
        return []
    shares, squares = weights / weights.sum(), gaps**2 - variances
    mean, count = shares @ squares, 1 / (shares @ shares)
    se = np.sqrt(shares**2 @ (squares - mean) ** 2 * ratio(count, count - 1))
    # Parts that happen to agree still have their own noise.
    se = np.fmax(se, np.sqrt(shares**2 @ (4 * max(mean, 0) * variances + 2 * variances**2)))

    def on_scale(square: float) -> Floats:
        size = np.sqrt(np.maximum([square], 0))
        if rates is None:
            return np.asarray(size)
        relative = np.minimum(ratio(size, np.sqrt(shares @ rates**2)), 2)
        return (2 - relative) / (2 + relative)

    def interval(tail: float) -> tuple[Floats, Floats]:
        half = float(critical_value(tail, max(count - 1, 1)) * se)
        low, high = np.sort([on_scale(mean - half), on_scale(mean + half)], axis=0)
        return low, high

    return [
        Parts(
            [f"in its typical size for one {of}, whichever its direction"],
            np.array([comparison]),
            on_scale(mean),
            interval,
        )
    ]


@dataclass(frozen=True)
class BandedCells:
    """Cells that are split by the bands within groups. Each array has one entry for each."""

    bands: InnerBands
    groups: Groups
    band: Codes
    group: Codes
    people: Floats

    @classmethod
    def of(cls, bands: InnerBands, groups: Groups, table: Table, people: Floats) -> "BandedCells":
        return cls(bands, groups, bands.of_cells(table), groups.of_cells(table), people)

    def within(self, group: int) -> Iterator[tuple[str, Flags]]:
        for words, inside in self.bands.runs(self.band, self.people * (self.group == group)):
            yield f"for {words} in {self.groups.phrase(group)}", inside & (self.group == group)

    def narrowed(self, pairs: Pairs, passing: Codes) -> Iterator[tuple[str, int, Flags]]:
        """A part's name, its pair, and the cells that are left when one side is narrowed to a band.

        Each group's bands are set against the reference, and the reference's against the largest other group.
        """
        chosen = np.intersect1d(passing, pairs.against_reference).tolist()
        sides = [(index, int(pairs.first[index])) for index in chosen]
        if chosen:
            sides.append((max(chosen, key=lambda index: self.groups[pairs.first[index]].size), pairs.reference))
        for index, group in sides:
            yield from ((name, index, inside | (self.group != group)) for name, inside in self.within(group))


def joined(each: Sequence[Parts]) -> list[Parts]:
    """Those of several comparisons, as one way to divide them all. Empty if there are none."""
    starts = np.cumsum([0, *(len(parts.estimate) for parts in each)])

    def name(index: int) -> str:
        holder = int(np.searchsorted(starts, index, side="right")) - 1
        return each[holder].names[index - int(starts[holder])]

    def interval(tail: float) -> tuple[Floats, Floats]:
        low, high = np.hstack([parts.interval(tail) for parts in each])
        return low, high

    if not starts[-1]:
        return []
    comparison = np.concatenate([parts.comparison for parts in each])
    estimate = np.concatenate([parts.estimate for parts in each])
    return [Parts(Names(np.arange(starts[-1]), name), comparison, estimate, interval)]
