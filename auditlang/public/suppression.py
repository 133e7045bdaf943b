"""Choosing which counts to hide, so that the others do not give a small one away.

For each small count a linear program finds two other tables that the spec allows, in which it is as low and as high as
a small count can be. Whatever differs in any of them is hidden. So all of them agree with what is published.
"""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy import sparse
from scipy.optimize import linprog

from auditlang.diagnostics import error
from auditlang.public.headcount import Headcount
from auditlang.stats.arrays import Flags, Floats

_NEGLIGIBLE = 1e-6
_LEAST_COST = 1e-3  # of moving anything, so that the other tables stay near the true one
MOST_WORK = 4_000_000  # small counts, times the entries of each program: about half a minute


@dataclass(frozen=True)
class Counts:
    cells: Headcount
    sums: sparse.csr_array  # each row adds up some of the cells
    is_result: Flags  # of a decision or an outcome, so that zero is small too
    smallest: int

    @cached_property
    def values(self) -> Floats:
        return self.sums @ self.cells.rows

    @cached_property
    def people(self) -> Floats:
        return self.cells.of(self.sums)

    @cached_property
    def is_small(self) -> Flags:
        could_hold_some = self.is_result & (np.diff(self.sums.indptr) > 0)
        return (could_hold_some | (self.values > _NEGLIGIBLE)) & (self.people < self.smallest - _NEGLIGIBLE)

    @cached_property
    def is_many_rows_of_few(self) -> Flags:
        return self.is_small & (self.values >= self.smallest - _NEGLIGIBLE)

    @cached_property
    def limits(self) -> tuple[Floats, Floats]:
        """A reader can tell a small count from a large one, so each stays what it is."""
        each = np.where(self.is_many_rows_of_few, self.values / np.maximum(self.people, 1), 1)
        floor = np.minimum(self.values, np.where(self.is_small, each * ~self.is_result, self.smallest))
        return floor, np.where(self.is_small, np.maximum(self.values, each * (self.smallest - 1)), np.inf)


@dataclass(frozen=True)
class Protection:
    """For each count, the least and the most that it is in any of the tables."""

    counts: Counts
    low: Floats
    high: Floats

    @cached_property
    def is_hidden(self) -> Flags:
        return self.counts.is_small | (self.high - self.low > _NEGLIGIBLE)

    def bounds(self, index: int) -> tuple[float, float]:
        """What may be said of a count. Every one of the tables agrees with it."""
        low, high, step = self.low[index], self.high[index], self.counts.smallest
        if self.counts.is_many_rows_of_few[index]:
            return 0, np.inf
        if self.counts.is_small[index]:
            floor, ceiling = (limit[index] for limit in self.counts.limits)
            return np.floor(floor), np.ceil(ceiling - _NEGLIGIBLE)
        if high - low <= _NEGLIGIBLE:
            return self.counts.values[index], self.counts.values[index]
        return (low + _NEGLIGIBLE) // step * step, -((_NEGLIGIBLE - high) // step) * step


def protect(counts: Counts, costs: Floats, fixed: Floats) -> Protection:
    """`costs` says what hiding each count would lose. Each row of `fixed` weighs the cells to a sum that is known."""
    counts = _with_small_differences(counts)
    sums, values, small, rows = counts.sums, counts.values, counts.is_small, counts.cells.rows
    if small.sum() * (sums.nnz + np.count_nonzero(fixed)) > MOST_WORK:
        return _without_search(counts, fixed)
    floor, ceiling = counts.limits
    identity, known = sparse.eye_array(len(values)), sparse.csr_array(fixed)
    balance = sparse.block_array([[sums, -sums, -identity, identity], [known, -known, None, None]], format="csc")
    costs = np.where(small, 0, np.pad(costs, (0, len(values) - len(costs))))
    low, high, has_no_range = values.copy(), values.copy(), np.zeros(len(values), dtype=bool)
    for target in sorted(np.flatnonzero(small).tolist(), key=lambda index: -values[index]):
        # A reader may know that some vacant cell must stay empty, so no count but a zero relies on one.
        may_grow = (rows > 0) | ((values[target] == 0) & (sums[[target]].toarray()[0] > 0))
        room = np.concatenate([np.where(may_grow, np.inf, 0), rows, ceiling - values, values - floor])
        for is_upward in (True, False):
            if (ceiling[target] - high[target] if is_upward else low[target] - floor[target]) > _NEGLIGIBLE:
                moved = _cheapest_move(balance, room, costs, target, is_upward)
                low, high = np.minimum(low, values + moved), np.maximum(high, values + moved)
                costs[np.abs(moved) > _NEGLIGIBLE] = 0
                # Its ends would tell how many rows those few people have.
                has_no_range |= (np.abs(moved) > _NEGLIGIBLE) & counts.is_many_rows_of_few[target]
    return Protection(counts, low, np.where(has_no_range, np.inf, high))


def protect_alike(counts: Counts, costs: Floats, fixed: Floats, evened: Floats) -> Protection:
    """What to hide is chosen first for `evened` cells, so that the choice does not tell how they really differ."""
    if np.array_equal(evened, counts.cells.rows):
        return protect(counts, costs, fixed)
    first = protect(replace(counts, cells=replace(counts.cells, rows=evened)), costs, fixed)
    chosen = np.flatnonzero(first.is_hidden[: len(costs)])
    found = protect(counts, np.where(first.is_hidden[: len(costs)], 0, costs), fixed)
    low, high = found.low.copy(), found.high.copy()
    low[chosen], high[chosen] = np.minimum(low[chosen], first.low[chosen]), np.maximum(high[chosen], first.high[chosen])
    return Protection(found.counts, low, high)


def _without_search(counts: Counts, fixed: Floats) -> Protection:
    """Nobody who is in a small count is in a published one, nor are enough others to make up each fixed sum."""
    is_hidden, rows = counts.is_small @ abs(counts.sums) > 0, counts.cells.rows
    if len(fixed):
        kinds = np.unique(np.sign(fixed), axis=1, return_inverse=True)[1].ravel()
        order = np.lexsort((np.where(rows < counts.smallest, -rows, rows), rows < counts.smallest))
        is_hidden[order[np.unique(kinds[order], return_index=True)[1]]] = True
    shares_people = counts.sums @ is_hidden > 0
    return Protection(counts, np.where(shares_people, 0, counts.values), np.where(shares_people, np.inf, counts.values))


def _cheapest_move(balance: sparse.csc_array, room: Floats, costs: Floats, target: int, is_upward: bool) -> Floats:
    """The unknowns are how far each finest cell rises, and falls, and then the same for each count."""
    size, (equations, total) = len(costs), balance.shape
    prices = np.concatenate([np.zeros(total - 2 * size), costs, costs]) + _LEAST_COST
    rise, fall = total - 2 * size + target, total - size + target
    bounds = np.column_stack([np.zeros(total), room])
    prices[rise if is_upward else fall] = -1000 * (costs.sum() + 1)
    bounds[fall if is_upward else rise] = 0
    solved = linprog(prices, A_eq=balance, b_eq=np.zeros(equations), bounds=bounds, method="highs-ds")
    if not solved.success:
        raise error(f"the small cells could not be protected: {solved.message}", "merge the smallest groups with `if`")
    return solved.x[-2 * size : -size] - solved.x[-size:]


def _with_small_differences(counts: Counts) -> Counts:
    """The few who are in one count and not in another inside it: left out by a rule, or between two thresholds."""
    sums, values, cells = counts.sums, counts.values, counts.cells
    shared = (sums.multiply(cells.rows) @ sums.T).tocoo()
    outer, inner = shared.coords
    is_inside = (np.abs(shared.data - values[inner]) < _NEGLIGIBLE) & ~counts.is_small[inner]
    gaps, crowded = values[outer] - values[inner], sums @ (cells.rows * cells.is_crowded)
    may_be_few = (gaps < counts.smallest) | (crowded[outer] - crowded[inner] < _NEGLIGIBLE)
    chosen = is_inside & (gaps > _NEGLIGIBLE) & may_be_few
    differences = sums[outer[chosen]] - sums[inner[chosen]]
    few = np.flatnonzero(cells.of(differences) < counts.smallest - _NEGLIGIBLE)
    both = sparse.vstack([sums, differences[few]], format="csr")
    both.eliminate_zeros()
    both.sort_indices()
    first: dict[bytes, int] = {}
    for row, members in enumerate(np.split(both.indices, both.indptr[1:-1])):
        first.setdefault(members.tobytes(), row)
    added = [row for row in first.values() if row >= len(values)]
    sums = both[np.array([*range(len(values)), *added], dtype=np.intp)]
    return replace(counts, sums=sums, is_result=np.pad(counts.is_result, (0, len(added))))
