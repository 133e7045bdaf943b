"""A model's rows as moments by cell, and the way back to the rows for what moments cannot give.

Cells are the combinations of everything that has groups: the attribute, grouped controls, fixed
effects and clusters. So dummies never reach the query, and only numbers are multiplied there.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from auditlang.analyses.cells import Cells
from auditlang.analyses.comparison.model import Model
from auditlang.analyses.comparison.profile import Profile
from auditlang.analyses.frames import cluster_codes, cluster_keys
from auditlang.analyses.groups import Groups
from auditlang.analyses.pairs import Pairs
from auditlang.diagnostics import error
from auditlang.expressions import Expr, add_up
from auditlang.language.model import Cluster, Variable
from auditlang.query.asking import Ask
from auditlang.query.requests import Table, total
from auditlang.stats import least_squares
from auditlang.stats.arrays import Codes, Floats, dummies, is_nested, level_count
from auditlang.stats.least_squares import Fit
from auditlang.stats.moments import Moments, NoConvergence

MAX_TERMS = 500
MAX_ELEMENTS = 100_000_000  # cells times terms
OUTCOME, WINSORIZED = 0, 1  # their columns


@dataclass(frozen=True)
class Design:
    model: Model
    cells: Cells
    table: Table
    raw: Moments
    net: Moments  # of the fixed effects
    columns: dict[Variable, list[int]]
    centers: list[float]  # of the varying columns
    slots: Floats  # for each group, its coefficient as a combination; a number has two "groups", 0 and 1
    group: Codes
    effects: list[Codes]
    clusters: list[Cluster]
    cluster_codes: list[Codes]

    @property
    def people(self) -> float:
        return self.table.sum(self.cells.frame.people)

    @property
    def shares_clusters(self) -> bool:
        """Whether any cluster holds more than one."""
        return bool(self.clusters) and level_count(self.cluster_codes[0]) < self.people

    @cached_property
    def spread(self) -> Floats:
        return np.diag(self.raw.gram)

    def contrasts(self, pairs: Pairs) -> Floats:
        return self.slots[:, pairs.first] - self.slots[:, pairs.second]

    def regressors(self, held: Sequence[Variable]) -> list[int]:
        """The attribute comes last, so that it is what gets dropped if the rest explain it."""
        return [column for variable in (*held, self.model.attribute) for column in self.columns[variable]]

    def fit(self, held: Sequence[Variable], outcome: int = OUTCOME, moments: Moments | None = None) -> Fit:
        return least_squares.fit((moments or self.net).gram, self.spread, self.regressors(held), outcome)

    def parameters(self, fit: Fit, clustered: bool = False) -> int:
        """As fixest counts them: with clustered errors, fixed effects nested in the clusters are left out."""
        clusters = self.cluster_codes if clustered else []
        counted = [codes for codes in self.effects if not any(is_nested(codes, outer) for outer in clusters)]
        return len(fit.kept) + 1 + sum(level_count(codes) - 1 for codes in counted)

    def on_rows(self, combinations: Floats) -> list[Expr]:
        """Each combination of the net columns as an expression."""
        slopes = combinations[: self.raw.varying]
        offsets = self.table.per_cell(self.net.mean @ combinations - self.raw.mean[:, : self.raw.varying] @ slopes)
        return [offset + self.linear(own) for offset, own in zip(offsets, slopes.T, strict=True)]

    def linear(self, slopes: Floats) -> Expr:
        return add_up(value * float(slope) for value, slope in zip(self.cells.varying, slopes, strict=True) if slope)

    def totals(self, weight: Expr) -> Ask[Floats]:
        """For each cell, the sum of each net column under another weight."""
        measures = self.cells.first_order(weight)
        table = yield from self.cells.sums(measures)
        totals = table[measures[0]][:, None] * self.offsets
        totals[:, : self.raw.varying] += np.column_stack([table[measure] for measure in measures[1:]])
        return totals

    def gram(self, weight: Expr) -> Ask[Floats]:
        """The cross-products of the net columns under another weight."""
        table = yield from self.cells.sums([*self.cells.first_order(weight), *self.cells.second_order(weight)])
        moments = self.cells.moments(table, weight, np.zeros((table.size, self.net.columns - self.raw.varying)))
        return replace(moments, mean=moments.mean + self.offsets).gram

    @cached_property
    def offsets(self) -> Floats:
        """Each cell's net columns at a row whose varying numbers are all zero."""
        offsets = self.net.mean.copy()
        offsets[:, : self.raw.varying] -= self.raw.mean[:, : self.raw.varying]
        return offsets


def build_design(
    model: Model, profile: Profile, groups: Groups | None, reference: int, mediators: Sequence[Variable] = ()
) -> Ask[Design | None]:
    """None if no row can be used."""
    attribute, held = model.attribute, list(dict.fromkeys([*model.controls, *mediators]))
    frame = model.frame.within(*(mediator.known for mediator in mediators))
    # An area's value is the same throughout a cluster, so as a key it adds no cells and saves its products.
    numeric = [variable for variable in (*held, attribute) if variable.number is not None]
    numeric = numeric[:-1] if attribute.areas and attribute.number is not None else numeric
    outcomes = [model.outcome.value.as_number(), *filter(None, [profile.winsorized])]
    values = [*outcomes, *(variable.values[0] for variable in numeric)]
    by = [key for variable in (attribute, *held) for key in variable.keys]
    fine = [*cluster_keys(model.clusters), *(key for effect in model.fixed for key in effect.keys)]
    fine += filter(None, [attribute.number if attribute.areas else profile.attribute_bin])
    cells = Cells(frame, tuple(by), tuple(fine), tuple(value - profile.centers[value] for value in values))
    weights = [total(frame.mass * frame.weight), total(frame.mass * frame.weight * frame.weight * frame.weight)]
    table = yield from cells.sums(
        [*cells.first_order(frame.mass), *cells.second_order(frame.mass), *weights, cells.fourth_order]
    )
    if not table.sum(frame.people):
        return None

    group = groups.of_cells(table) if groups else np.ones(table.size, dtype=np.intp)
    levels = {variable: table.codes(variable.keys) for variable in held if variable.facets}
    require_room(model, table.size, len(values) + sum(map(level_count, levels.values())) + len(groups or ()))
    blocks = {variable: dummies(codes) for variable, codes in levels.items()}
    others = np.delete(np.arange(len(groups) if groups else 2), reference)
    if groups:
        blocks[attribute] = np.asarray(group[:, None] == others, dtype=float)
    elif attribute not in numeric:
        blocks[attribute] = np.asarray(table.keys[attribute.values[0]])[:, None] - profile.centers[attribute.values[0]]
    columns = {variable: [len(outcomes) + index] for index, variable in enumerate(numeric)}
    width = len(values)
    for variable, block in blocks.items():
        columns[variable] = list(range(width, width := width + block.shape[1]))
    slots = np.zeros((width, len(others) + 1))
    slots[columns[attribute], others] = 1

    raw = cells.moments(table, frame.mass, np.hstack([np.empty((table.size, 0)), *blocks.values()]))
    effects = [table.codes(effect.keys) for effect in model.fixed]
    try:
        net = raw.absorbing(effects)
    except NoConvergence:
        raise error(
            "these fixed effects are too weakly linked to solve", "use fewer of them", model.fixed[0].span
        ) from None
    return Design(
        model,
        cells,
        table,
        raw,
        net,
        columns,
        [profile.centers[value] for value in values],
        slots,
        group,
        effects,
        *cluster_codes(table, model.clusters),
    )


def require_room(model: Model, cells: int, terms: int) -> None:
    if terms > MAX_TERMS or cells * terms > MAX_ELEMENTS:
        cause = (
            f"this model has {terms:,} terms over {cells:,} cells; the limits are {MAX_TERMS} terms and "
            f"{MAX_ELEMENTS:,} in their product"
        )
        fix = "check that no control is an id; in a linear model, move a control with many groups to `fixed`"
        raise error(cause, fix, model.outcome.span)
