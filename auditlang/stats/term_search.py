"""The bends in controls, and products between them, that a regression is shown to lack.

Terms enter in blocks, each only if a score test finds that it helps to predict the outcome or the attribute (double
selection: Belloni, Chernozhukov and Hansen). So a control that is noise adds no terms, and costs the others none.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property, reduce
from itertools import combinations

import numpy as np

from auditlang.stats.arrays import Codes, Flags, Floats, level_count, sum_by
from auditlang.stats.cell_regression import CellFit, gram
from auditlang.stats.distributions import chi_square_p
from auditlang.stats.sandwich import quadratic
from auditlang.stats.splines import ROWS_PER_TERM, knots_of, ramps, segments_for

MOST_TERMS = 400
_CHANCE_OF_NEEDLESS_BLOCK = 0.01  # among those of one order
_SCREENING_SEGMENTS = 4
_MOST_MISSES = 4  # of products, which are tried from the most promising down
_MOST_IN_TRIPLES = 5
MOST_LEVELS = 24
_CHANCE_OF_FALSE_CODES = 1e-3
_UNITS_PER_CODE = 5
_FEWEST_VALUES, _EMPTY_STRETCH = 20, 0.25  # of a number, and as a share of their range, for one value to lie apart

Block = tuple[int, ...]  # the controls that it multiplies


@dataclass(frozen=True)
class Control:
    values: Floats | Codes
    weight: Floats
    is_number: bool

    @cached_property
    def _in_order(self) -> tuple[Floats, Floats]:
        """The distinct values, and each one's share of the weight."""
        values, codes = np.unique(self.values, return_inverse=True)
        return values.astype(float), sum_by(codes, self.weight) / self.weight.sum()

    @property
    def lies_apart(self) -> Flags:
        """Cells at an end value with a long empty stretch beside it, as credit scores of 0 have."""
        values, _ = self._in_order
        if len(values) < _FEWEST_VALUES:
            return np.zeros(len(self.values), dtype=bool)
        is_far = np.diff(values)[[0, -1]] > _EMPTY_STRETCH * (values[-2] - values[1])
        return np.isin(self.values, values[[0, -1]][is_far])

    def basis(self, segments: int) -> Floats:
        """Ramps or, for groups, indicators of the commonest levels after the first."""
        if self.is_number:
            return ramps(np.asarray(self.values, dtype=float), knots_of(*self._in_order, segments))
        commonest = np.argsort(-sum_by(self.values.astype(np.intp), self.weight), kind="stable")
        return np.asarray(self.values == commonest[1 : min(3 * segments, MOST_LEVELS), None], dtype=float).T


def with_needed_terms(fit: CellFit, controls: Sequence[Control], gradients: Floats) -> CellFit:
    """`gradients` are those of the gaps in the coefficients. The same fit comes back if it lacks nothing."""
    search = _Search(fit, controls, gradients)
    search.add_bends()
    search.add_products(search.promising_pairs(), len(controls) * (len(controls) - 1) // 2)
    latest_first = dict.fromkeys(index for block in sorted(search.added, key=len, reverse=True) for index in block)
    triples = list(combinations(sorted(list(latest_first)[:_MOST_IN_TRIPLES]), 3))
    search.add_products(triples, len(triples))
    return search.fit


def with_codes(fit: CellFit, controls: Sequence[Control], gradients: Floats, attribute: Floats) -> CellFit:
    """With terms for numbers that turn out to be codes, if the gaps remain identified.

    A value that lies apart may mean "unknown". Nothing is then held equal there, so it gets gaps of its own. And where
    each value has its own effect, as a job's code has, the attribute's mean at each value does the work of a term for
    each (Mundlak).
    """
    numbers = [control for control in controls if control.is_number]
    residuals, people = _residuals(fit, gradients), fit.cells.people
    units = min([people.sum(), *map(level_count, fit.cells.clusters)])
    for control in numbers:
        codes, weight = np.unique(control.values, return_inverse=True)[1], fit.cells.weight
        blocks = []
        if ROWS_PER_TERM <= people @ (apart := control.lies_apart) <= people.sum() / 2:
            blocks.append([apart[:, None] * 1.0, apart[:, None] * attribute])
        if 2 < level_count(codes) <= units / _UNITS_PER_CODE:
            mix = (sum_by(codes, residuals[1][0]) / sum_by(codes, weight))[codes, None]
            blocks.append([mix] if weight @ mix**2 > 1e-8 * (residuals[1][0] ** 2 / weight).sum() else [])
        for block in filter(None, blocks):
            if _p(fit, block[-1], residuals[:1]) < _CHANCE_OF_FALSE_CODES / len(numbers):
                wider = fit.with_columns(np.hstack(block))
                if wider.identifies(gradients).all():
                    fit, residuals = wider, _residuals(wider, gradients)
    return fit


class _Search:
    def __init__(self, fit: CellFit, controls: Sequence[Control], gradients: Floats) -> None:
        self.fit, self.controls, self.gradients = fit, controls, gradients
        self.rows, self.residuals = float(fit.cells.people.sum()), _residuals(fit, gradients)
        self.room = min(int(self.rows / ROWS_PER_TERM), MOST_TERMS)  # for more terms
        self.added: list[Block] = []

    def add_bends(self) -> None:
        """They share half the room if products may need the rest."""
        numbers = [index for index, control in enumerate(self.controls) if control.is_number]
        level = _CHANCE_OF_NEEDLESS_BLOCK / max(len(numbers), 1)
        finest = segments_for(self.rows)
        tested = {_SCREENING_SEGMENTS, min(finest, max(MOST_TERMS // max(len(numbers), 1), _SCREENING_SEGMENTS))}

        def p(index: int) -> float:
            return min(self._p(self.controls[index].basis(segments)) for segments in tested)

        bent = sorted((found, index) for index in numbers if (found := p(index)) < level)
        share = self.room // (min(len(self.controls), 2) * len(bent) or 1)
        for place, (_, index) in enumerate(bent):
            columns = self.controls[index].basis(min(max(share, 3), finest))
            # A control may only have seemed bent because it goes with one that is.
            if columns.shape[1] <= self.room and (place == 0 or p(index) < level):
                self._add((index,), columns)

    def promising_pairs(self) -> list[Block]:
        """In order of a rough score test, which takes all the pairs at once."""
        pairs: list[Block] = list(combinations(range(len(self.controls)), 2))
        if len(pairs) <= _MOST_MISSES:
            return pairs
        root = np.sqrt(self.fit.cells.weight)[:, None]
        bases = [
            np.linalg.qr(root * np.hstack([np.ones_like(root), control.basis(_SCREENING_SEGMENTS)])).Q[:, 1:] / root
            for control in self.controls
        ]
        owner = np.repeat(np.arange(len(bases)), [basis.shape[1] for basis in bases])
        columns, promise = np.hstack(bases), np.zeros((len(bases), len(bases)))
        for residual, noise in self.residuals:
            squares = (columns.T @ (columns * residual[:, None])) ** 2 / (gram(columns**2, noise) + 1e-300)
            promise += sum_by(owner, sum_by(owner, squares - 1, len(bases)).T, len(bases))
        return sorted(pairs, key=lambda pair: -promise[pair])

    def add_products(self, blocks: Iterable[Block], among: int) -> None:
        misses, level = 0, _CHANCE_OF_NEEDLESS_BLOCK / max(among, 1)
        for block in blocks:
            sizes = range(segments_for(self.rows, len(block)), 1, -1)
            # Half the room is kept for later blocks, unless even the least of this one needs it.
            columns = self._product(
                block, next((size for size in sizes if self._terms(block, size) <= self.room / 2), 1)
            )
            if columns.shape[1] <= self.room and (self._p(self._product(block, 2)) < level or self._p(columns) < level):
                self._add(block, columns)
            elif (misses := misses + 1) == _MOST_MISSES:
                return

    def _terms(self, block: Block, segments: int) -> int:
        return int(np.prod([self.controls[index].basis(segments).shape[1] for index in block]))

    def _product(self, block: Block, segments: int) -> Floats:
        """With each number's own ramps, without which the product would depend on which end is called zero."""

        def times(left: Floats, right: Floats) -> Floats:
            return (left.T[:, None] * right.T).reshape(-1, len(left)).T

        bases = {index: self.controls[index].basis(segments) for index in block}
        lower = (part for size in range(1, len(block)) for part in combinations(block, size) if part not in self.added)
        parts = [block, *(part for part in lower if len(part) > 1 or self.controls[part[0]].is_number)]
        return np.hstack([reduce(times, [bases[index] for index in part]) for part in parts])

    def _add(self, block: Block, columns: Floats) -> None:
        self.fit = self.fit.with_columns(columns)
        self.residuals = _residuals(self.fit, self.gradients)
        self.room -= columns.shape[1]
        self.added.append(block)

    def _p(self, columns: Floats) -> float:
        return _p(self.fit, columns, self.residuals)


def _p(fit: CellFit, columns: Floats, residuals: Sequence[tuple[Floats, Floats]]) -> float:
    """That a block would seem to help this much by chance."""
    weight, left = fit.cells.weight, fit.unexplained(columns)
    scale = 1 / np.sqrt(np.einsum("c,cj,cj->j", weight, columns, columns) + 1e-300)
    sizes, axes = np.linalg.eigh(gram(left, weight) * np.outer(scale, scale))
    whitening = scale[:, None] * axes[:, sizes > 1e-8] / np.sqrt(sizes[sizes > 1e-8])
    found = [1.0]
    for residual, noise in residuals:
        variances, axes = np.linalg.eigh(whitening.T @ gram(left, noise) @ whitening)
        if (real := variances > 1e-7 * variances.max(initial=0)).any():
            statistic = ((residual @ left @ whitening @ axes[:, real]) ** 2 / variances[real]).sum()
            found.append(chi_square_p(float(statistic), int(real.sum())))
    return min(found)


def _residuals(fit: CellFit, gradients: Floats) -> list[tuple[Floats, Floats]]:
    """Of the outcome, and of the attribute in the clearest gap: each cell's weighted one, and its variance."""
    cells, gradients = fit.cells, fit.padded(gradients)
    clarity = (fit.coefficients @ gradients) ** 2 / (quadratic(fit.inverse, gradients) + 1e-300)
    attribute, outcome = fit.loadings(gradients[:, [np.argmax(clarity)]])[:, 0] * fit.slope, cells.mean - fit.fitted
    return [
        (cells.weight * outcome, cells.noise(outcome, True)),
        (cells.weight * attribute, cells.noise(attribute, False)),
    ]
