"""The bends in controls, and products between them, that a regression is shown to lack.

Terms enter in blocks, each only if a score test finds that it helps to predict the outcome or the attribute (double
selection: Belloni, Chernozhukov and Hansen). So a control that is noise adds no terms, and costs the others none.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from functools import reduce
from itertools import combinations

import numpy as np

from auditlang.stats.arrays import Codes, Floats, sum_by
from auditlang.stats.cell_regression import CellFit
from auditlang.stats.distributions import chi_square_p
from auditlang.stats.splines import ROWS_PER_TERM, knots_of, ramps, segments_for

MOST_TERMS = 400
_CHANCE_OF_NEEDLESS_BLOCK = 0.01  # among those of one order
_SCREENING_SEGMENTS = 4
_MOST_MISSES = 4  # of products, which are tried from the most promising down
_MOST_IN_TRIPLES = 5
_MOST_LEVELS = 24

Block = tuple[int, ...]  # the controls that it multiplies


@dataclass(frozen=True)
class Control:
    values: Floats | Codes
    weight: Floats
    is_number: bool
    _knots: dict[int, Floats] = field(default_factory=dict)

    def basis(self, segments: int) -> Floats:
        """Ramps or, for groups, indicators of the commonest levels after the first."""
        if self.is_number:
            values = self.values.astype(float)
            if segments not in self._knots:
                self._knots[segments] = knots_of(values, self.weight, segments)
            return ramps(values, self._knots[segments])
        commonest = np.argsort(-sum_by(self.values.astype(np.intp), self.weight), kind="stable")
        return np.asarray(self.values[:, None] == commonest[1 : min(3 * segments, _MOST_LEVELS)], dtype=float)


def with_needed_terms(fit: CellFit, controls: Sequence[Control], gradients: Floats) -> CellFit:
    """`gradients` are those of the gaps in the coefficients. The same fit comes back if it lacks nothing."""
    search = _Search(fit, controls, gradients, min(int(fit.cells.people.sum() / ROWS_PER_TERM), MOST_TERMS))
    search.add_bends()
    search.add_products(search.promising_pairs(), len(controls) * (len(controls) - 1) // 2)
    latest_first = dict.fromkeys(index for block in sorted(search.added, key=len, reverse=True) for index in block)
    triples = list(combinations(sorted(list(latest_first)[:_MOST_IN_TRIPLES]), 3))
    search.add_products(triples, len(triples))
    return search.fit


@dataclass
class _Search:
    fit: CellFit
    controls: Sequence[Control]
    gradients: Floats
    room: int  # for more terms
    added: list[Block] = field(default_factory=list)

    @property
    def _rows(self) -> float:
        return float(self.fit.cells.people.sum())

    def add_bends(self) -> None:
        """They share half the room if products may need the rest."""
        numbers = [index for index, control in enumerate(self.controls) if control.is_number]
        level = _CHANCE_OF_NEEDLESS_BLOCK / max(len(numbers), 1)
        finest = segments_for(self._rows)

        def p(index: int) -> float:
            return min(self._p(self.controls[index].basis(segments)) for segments in {_SCREENING_SEGMENTS, finest})

        bent = sorted((found, index) for index in numbers if (found := p(index)) < level)
        share = self.room // (min(len(self.controls), 2) * len(bent) or 1)
        for place, (_, index) in enumerate(bent):
            columns = self.controls[index].basis(min(max(share, 3), finest))
            # A control may only have seemed bent because it goes with one that is.
            if columns.shape[1] <= self.room and (place == 0 or p(index) < level):
                self._add((index,), columns)

    def promising_pairs(self) -> list[Block]:
        """In order of a rough score test, which takes all the pairs at once."""
        pairs = list(combinations(range(len(self.controls)), 2))
        if len(pairs) <= _MOST_MISSES:
            return list(pairs)
        root = np.sqrt(self.fit.cells.weight)[:, None]
        bases = [
            np.linalg.qr(root * np.hstack([np.ones_like(root), control.basis(_SCREENING_SEGMENTS)])).Q[:, 1:] / root
            for control in self.controls
        ]
        owner = np.repeat(np.arange(len(bases)), [basis.shape[1] for basis in bases])
        columns, promise = np.hstack(bases), np.zeros((len(bases), len(bases)))
        for residual, noise in self._residuals():
            squares = (columns.T @ (columns * residual[:, None])) ** 2
            squares /= (columns**2).T @ (columns**2 * noise[:, None]) + 1e-300
            promise += sum_by(owner, sum_by(owner, squares - 1, len(bases)).T, len(bases))
        return sorted(pairs, key=lambda pair: -promise[pair])

    def add_products(self, blocks: Iterable[Block], among: int) -> None:
        misses, level = 0, _CHANCE_OF_NEEDLESS_BLOCK / max(among, 1)
        for block in blocks:
            sizes = range(segments_for(self._rows, len(block)), 0, -1)
            # Half the room is kept for later blocks, unless even the least of this one needs it.
            fitting = (
                self._product(block, size) for size in sizes if size == 1 or self._terms(block, size) <= self.room / 2
            )
            columns = next(fitting)
            if columns.shape[1] <= self.room and min(self._p(columns), self._p(self._product(block, 2))) < level:
                self._add(block, columns)
            elif (misses := misses + 1) == _MOST_MISSES:
                return

    def _terms(self, block: Block, segments: int) -> int:
        return int(np.prod([self.controls[index].basis(segments).shape[1] for index in block]))

    def _product(self, block: Block, segments: int) -> Floats:
        """With each number's own ramps, without which the product would depend on which end is called zero."""

        def times(left: Floats, right: Floats) -> Floats:
            return (left[:, :, None] * right[:, None, :]).reshape(len(left), -1)

        bases = {index: self.controls[index].basis(segments) for index in block}
        lower = (part for size in range(1, len(block)) for part in combinations(block, size) if part not in self.added)
        parts = [block, *(part for part in lower if len(part) > 1 or self.controls[part[0]].is_number)]
        return np.hstack([reduce(times, [bases[index] for index in part]) for part in parts])

    def _add(self, block: Block, columns: Floats) -> None:
        self.fit = self.fit.with_columns(columns)
        self.room -= columns.shape[1]
        self.added.append(block)

    def _residuals(self) -> list[tuple[Floats, Floats]]:
        """Of the outcome, and of the attribute in the clearest gap: each cell's weighted one, and its variance."""
        fit, cells = self.fit, self.fit.cells
        gradients = np.pad(self.gradients, ((0, len(fit.coefficients) - len(self.gradients)), (0, 0)))
        clarity = (fit.coefficients @ gradients) ** 2 / ((fit.inverse @ gradients * gradients).sum(axis=0) + 1e-300)
        attribute = fit.loadings(gradients[:, [np.argmax(clarity)]])[:, 0] * fit.slope
        outcome = cells.mean - fit.fitted
        return [
            (cells.weight * outcome, cells.noise(outcome, True)),
            (cells.weight * attribute, cells.noise(attribute, False)),
        ]

    def _p(self, columns: Floats) -> float:
        """That a block would seem to help this much by chance."""
        weight, left = self.fit.cells.weight, self.fit.unexplained(columns)
        left = left / np.sqrt(weight @ columns**2 + 1e-300)
        sizes, axes = np.linalg.eigh(left.T @ (left * weight[:, None]))
        left = left @ (axes[:, sizes > 1e-8] / np.sqrt(sizes[sizes > 1e-8]))
        found = [1.0]
        for residual, noise in self._residuals():
            variances, axes = np.linalg.eigh(left.T @ (left * noise[:, None]))
            if (real := variances > 1e-10 * variances.max(initial=0)).any():
                statistic = ((residual @ left @ axes[:, real]) ** 2 / variances[real]).sum()
                found.append(chi_square_p(float(statistic), int(real.sum())))
        return min(found)
