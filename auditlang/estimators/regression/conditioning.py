"""Controls that others nearly explain, as a year and its square do its cube.

Cross-products cannot tell that from collinearity. So the query subtracts what the others explain, row by row, and
the remainder takes the control's column. The model is the same, and only a remainder that is rounding error is dropped.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from auditlang.expressions import Expr, add_up
from auditlang.stats.arrays import Floats

ROUNDING = 1e-13  # of a value as the query computes it, with a margin of some hundreds


@dataclass(frozen=True)
class Remainders:
    combinations: Floats  # each column, as a combination of the declared ones
    means: Floats  # of those combinations
    sizes: Floats  # each declared column's root mean square, before it was centered

    @property
    def columns(self) -> list[int]:
        return [int(column) for column in np.flatnonzero(np.count_nonzero(self.combinations, axis=0) > 1)]

    @property
    def rounding(self) -> Floats:
        """The mean square of the rounding error in each remainder."""
        squares = (ROUNDING * self.sizes) ** 2 @ self.combinations**2
        return np.where(np.isin(np.arange(len(squares)), self.columns), squares, 0)

    def of(self, declared: Mapping[int, Expr], is_change: bool = False) -> dict[int, Expr]:
        """Each remainder, from values of the declared columns or, if `is_change`, from changes in them."""
        found = {}
        for column in self.columns:
            parts = np.flatnonzero(self.combinations[:, column]).tolist()
            combined = add_up(
                declared[part] * float(self.combinations[part, column]) for part in parts if part in declared
            )
            found[column] = combined if is_change else combined - float(self.means[column])
        return found

    def directions(self, regressors: Sequence[int], spread: Floats) -> Floats | None:
        """For a model without some of what was subtracted: combinations of the columns that span its own controls."""
        used = self.combinations[:, regressors].any(axis=1)
        if used.sum() == len(regressors):
            return None
        varying, scale = (
            [column for column in regressors if spread[column] > 0],
            np.sqrt(np.where(spread > 0, spread, 1)),
        )
        declared = np.linalg.inv(self.combinations)[:, varying] * scale[:, None]
        directions = np.eye(len(scale))
        directions[:, varying] = np.linalg.qr(declared).Q / scale[:, None] * scale[varying]
        return directions
