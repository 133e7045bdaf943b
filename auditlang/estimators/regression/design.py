"""A model's rows as moments by cell, and the way back to the rows for what moments cannot give.

Cells are the combinations of everything that has groups: the attribute, grouped controls, fixed
effects and clusters. So dummies never reach the query, and only numbers are multiplied there.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from auditlang.aggregates.cell_moments import MAX_TERMS, Cells
from auditlang.aggregates.pairs import Pairs
from auditlang.diagnostics import error
from auditlang.estimators.regression.model import Model
from auditlang.expressions import Expr, add_up
from auditlang.language.model import Cluster, Curve, Variable
from auditlang.query.asking import Ask
from auditlang.query.requests import Table
from auditlang.stats import least_squares
from auditlang.stats.arrays import Codes, Floats, is_nested, level_count, ratio, sum_by
from auditlang.stats.least_squares import COLLINEAR, Fit
from auditlang.stats.moments import Moments
from auditlang.stats.sandwich import Whitened

ROUNDING = 1e-13  # of a value as the query computes it, with a margin of some hundreds
_OUTCOME_ROUNDING = 1e-11
MAX_ELEMENTS = 40_000_000  # cells times terms. A fit holds about six arrays of that size.
OUTCOME, WINSORIZED = 0, 1  # their columns

Scenario = Mapping[int, Expr]  # a row's value in each column that changes with the attribute


@dataclass(frozen=True)
class InEngine:
    """What is known of fixed effects that the engine took out before the cells were summed."""

    spread: Floats  # each column's sum of squares with them still in
    levels: list[int]
    is_nested: list[bool]  # in the clusters
    groups: Mapping[Variable, Table]  # of each grouped variable, which the cells no longer tell apart


@dataclass(frozen=True)
class Remainders:
    """What is left of nearly collinear controls once the query has subtracted what the others explain."""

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
        varying = [column for column in regressors if spread[column] > 0]
        scale = np.sqrt(np.where(spread > 0, spread, 1))
        declared = np.linalg.inv(self.combinations)[:, varying] * scale[:, None]
        directions = np.eye(len(scale))
        directions[:, varying] = np.linalg.qr(declared).Q / scale[:, None] * scale[varying]
        return directions


@dataclass(frozen=True)
class Design:
    model: Model
    cells: Cells
    table: Table
    raw: Moments
    net: Moments  # of the fixed effects
    columns: dict[Variable, list[int]]
    outcomes: int  # how many of the first columns
    center: float  # of the outcome
    slots: Floats  # for each group, its coefficient as a combination; a number has two "groups", 0 and 1
    group: Codes
    effects: list[Codes]
    clusters: list[Cluster]
    cluster_codes: list[Codes]
    absorbed: InEngine | None = None
    remainders: Remainders | None = None
    # With interactions. One for each slot: every row in that group or, for a number, nothing and then the slopes.
    scenarios: Sequence[Scenario] = ()
    declared: Mapping[int, Expr] = field(default_factory=dict)  # the attribute's columns and the numbers, centered

    @property
    def people(self) -> float:
        return self.table.sum(self.cells.subset.people)

    @property
    def shares_clusters(self) -> bool:
        """Whether any cluster holds more than one."""
        return bool(self.clusters) and level_count(self.cluster_codes[0]) < self.people

    @cached_property
    def spread(self) -> Floats:
        spread = (self.absorbed.spread if self.absorbed else np.diag(self.raw.gram)).copy()
        # A fare over its miles at one flat rate varies in its last digit, and that must not pass for a gap.
        spread[OUTCOME] *= spread[OUTCOME] > (_OUTCOME_ROUNDING * self.center) ** 2 * self.raw.weight.sum()
        if self.remainders:  # so that what is left of one counts only if it exceeds its rounding error
            least = self.remainders.rounding * self.raw.weight.sum() / COLLINEAR
            spread[: len(least)] = np.maximum(spread[: len(least)], least)
        return spread

    @property
    def is_constant(self) -> bool:
        """Whether the outcome is the same on every row."""
        return bool(self.spread[OUTCOME] == 0)

    @property
    def summed(self) -> Moments:
        """Of the numbers as the query had them."""
        return self.net if self.absorbed else self.raw

    @cached_property
    def declared_fit(self) -> Fit:
        return self.fit(self.model.controls)

    @cached_property
    def residual_weights(self) -> dict[tuple[str, bytes], Expr]:
        """Those made so far. Requests share a sum only if they hold the very same table of values by cell."""
        return {}

    @cached_property
    def whitened(self) -> list[tuple[int, Whitened]]:
        """The last one made, after its count of crossing effects. Its leverages are slow to find, and often needed."""
        return []

    @property
    def dropped_controls(self) -> list[Variable]:
        dropped = set(self.declared_fit.dropped)
        return [
            control
            for control in self.model.controls
            if (all if isinstance(control, Curve) else any)(column in dropped for column in self.columns[control])
        ]

    @property
    def cell_people(self) -> Floats:
        return self.table[self.cells.subset.people]

    @property
    def area_codes(self) -> Codes:
        return self.table.codes(self.model.attribute.areas[0].keys)

    def outcome_means(self, codes: Codes, count: int) -> Floats:
        """With nothing held equal, for each code that the cells are given."""
        sums = sum_by(codes, self.raw.mean[:, OUTCOME] * self.raw.weight, count)
        return ratio(sums, sum_by(codes, self.raw.weight, count)) + self.center

    def contrasts(self, pairs: Pairs) -> Floats:
        return self.slots[:, pairs.first] - self.slots[:, pairs.second]

    def regressors(self, held: Sequence[Variable]) -> list[int]:
        """The attribute follows all that is held equal, so that it is what gets dropped if they explain it."""
        equal = [variable for variable in held if variable not in self.model.interactions]
        ordered = dict.fromkeys((*equal, self.model.attribute, *held))
        return [column for variable in ordered for column in self.columns[variable]]

    def fit(self, held: Sequence[Variable], outcome: int = OUTCOME, moments: Moments | None = None) -> Fit:
        regressors = self.regressors(held)
        directions = self.remainders.directions(regressors, self.spread) if self.remainders else None
        return least_squares.fit((moments or self.net).gram, self.spread, regressors, outcome, directions)

    def parameters(self, fit: Fit, clustered: bool = False) -> int:
        """As fixest counts them: with clustered errors, fixed effects nested in the clusters are left out."""
        clusters = self.cluster_codes if clustered else []
        effects = [(level_count(codes), any(is_nested(codes, outer) for outer in clusters)) for codes in self.effects]
        if self.absorbed:
            effects = list(zip(self.absorbed.levels, self.absorbed.is_nested, strict=True))
        return len(fit.kept) + 1 + sum(levels - 1 for levels, nested in effects if not (clustered and nested))

    def on_rows(self, combinations: Floats) -> list[Expr]:
        """Each combination of the net columns as an expression."""
        slopes = combinations[: self.raw.varying]
        offsets = self.table.per_cell(self.net.mean @ combinations - self.summed.mean[:, : self.raw.varying] @ slopes)
        return [offset + self.linear(slope) for offset, slope in zip(offsets, slopes.T, strict=True)]

    def linear(self, slopes: Floats) -> Expr:
        return add_up(value * float(slope) for value, slope in zip(self.cells.varying, slopes, strict=True) if slope)

    def totals(self, weight: Expr) -> Ask[Floats]:
        """For each cell, the sum of each net regressor under another weight. An outcome's column holds zeros."""
        measures = self._regressor_cells.first_order(weight)
        table = yield from self._regressor_cells.sums(measures)
        totals = table[measures[0]][:, None] * self.offsets
        totals[:, : self.outcomes] = 0
        for column, measure in enumerate(measures[1:], self.outcomes):
            totals[:, column] += table[measure]
        return totals

    def gram(self, weight: Expr) -> Ask[Floats]:
        """The cross-products of the net regressors under another weight, with zeros for the outcomes."""
        cells = self._regressor_cells
        table = yield from cells.sums([*cells.first_order(weight), *cells.second_order(weight)])
        moments = cells.moments(table, weight, np.zeros((table.size, self.net.columns - self.raw.varying)))
        return np.pad(replace(moments, mean=moments.mean + self.offsets[:, self.outcomes :]).gram, (self.outcomes, 0))

    @property
    def _regressor_cells(self) -> Cells:
        return replace(self.cells, varying=self.cells.varying[self.outcomes :])

    @cached_property
    def offsets(self) -> Floats:
        """Each cell's net columns at a row whose varying numbers are all zero."""
        offsets = self.net.mean.copy()
        offsets[:, : self.raw.varying] -= self.summed.mean[:, : self.raw.varying]
        return offsets


def require_room(model: Model, cells: int, terms: int) -> None:
    if terms > MAX_TERMS or cells * terms > MAX_ELEMENTS:
        cause = (
            f"this model has {terms:,} terms over {cells:,} cells; the limits are {MAX_TERMS} terms and "
            f"{MAX_ELEMENTS:,} in their product"
        )
        fix = "check that no control is an id; in a linear model, move a control with many groups to `fixed`"
        raise error(cause, fix, model.outcome.span)
