"""What a rule should do for any number of groups, and the best rule over cells, by linear programming."""

from dataclasses import dataclass
from itertools import permutations

import numpy as np
import scipy

from auditlang.stats.arrays import Floats, combine, level_count, recode, sum_by

_TIE_BREAK = 1e-5
_PENALTY = 1e4  # for each unit by which a demand is missed
_SOLVED = 1e-10


@dataclass(frozen=True)
class Goal:
    """Each of the groups' errors times a row should stay under its limit.

    A rule's merit is its least room, each in units of its scale. A row whose scale is 0 is a demand.
    Ties go to the rule with the lower loss over the population.
    """

    rows: Floats
    limits: Floats
    scales: Floats
    shares: Floats

    @classmethod
    def lowest(cls, rows: Floats, shares: Floats) -> "Goal":
        """To make the greatest of these combinations small."""
        rows = np.atleast_2d(rows)
        return cls(rows, np.zeros(len(rows)), np.ones(len(rows)), shares)

    def demanding(self, rows: Floats, limits: Floats | float) -> "Goal":
        zeros = np.zeros(len(rows))
        return Goal(
            np.vstack([self.rows, rows]),
            np.append(self.limits, limits + zeros),
            np.append(self.scales, zeros),
            self.shares,
        )

    def merit(self, errors: Floats) -> Floats:
        """For errors along the last axis."""
        room, soft = self.limits - errors @ self.rows.T, self.scales > 0
        least = (room[..., soft] / self.scales[soft]).min(axis=-1) * self.scales.max()
        return least + _PENALTY * room[..., ~soft].min(axis=-1, initial=0) - _TIE_BREAK * errors @ self.shares

    def best_chances(self, base: Floats, steps: Floats) -> Floats:
        """Each cell's chance of selection.

        Cells are solved for in bundles. A bundle is split when its cells pull both ways at the solution's prices,
        so the program stays small for any number of cells, and its last solution is the exact one.
        """
        size = float(np.abs(steps).sum(axis=0).max()) or 1.0
        steps, limits, scales = steps / size, (self.limits - self.rows @ base) / size, self.scales / self.scales.max()
        bundles = recode((steps @ self.shares < 0).astype(np.intp))
        while True:
            sums = sum_by(bundles, steps)
            solution = scipy.optimize.linprog(
                np.append(_TIE_BREAK * sums @ self.shares, [-1, _PENALTY]),
                np.column_stack([self.rows @ sums.T, scales, -1.0 * (scales == 0)]),
                limits,
                bounds=[*[(0, 1)] * len(sums), (None, None), (0, None)],
                options={"dual_feasibility_tolerance": _SOLVED, "primal_feasibility_tolerance": _SOLVED},
            )
            prices = _TIE_BREAK * self.shares - solution.ineqlin.marginals @ self.rows
            costs = steps @ prices
            finer = combine(bundles, (costs < 0).astype(np.intp))
            left_to_gain = np.minimum(sums @ prices, 0).sum() - np.minimum(costs, 0).sum()
            if left_to_gain < _SOLVED / 100 or level_count(finer) == len(sums):
                return np.clip(solution.x[bundles], 0, 1)
            bundles = finer


def gaps(groups: int) -> Floats:
    """A row for each group's error less each other's."""
    unit = np.eye(groups)
    return np.array([unit[first] - unit[second] for first, second in permutations(range(groups), 2)])
