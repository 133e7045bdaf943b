"""From a model's rows to its design."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from auditlang.aggregates.cell_moments import Cells
from auditlang.aggregates.groups import Groups
from auditlang.aggregates.subsets import Subset, cluster_codes, cluster_keys
from auditlang.diagnostics import error
from auditlang.estimators.regression.collinearity import further_remainders, require_digits
from auditlang.estimators.regression.curves import terms_of
from auditlang.estimators.regression.design import Design, InEngine, Remainders, require_room
from auditlang.estimators.regression.fixed_effects import absorb
from auditlang.estimators.regression.interactions import Interactions
from auditlang.estimators.regression.marginal_effects import with_scenarios
from auditlang.estimators.regression.model import Model
from auditlang.estimators.regression.profile import Profile
from auditlang.expressions import Expr
from auditlang.language.model import Curve, Variable
from auditlang.query.asking import Ask, together
from auditlang.query.requests import Measure, Table, total
from auditlang.stats.arrays import Codes, Floats, dummies, level_count
from auditlang.stats.moments import Moments, NoConvergence

MAX_ABSORBED_TERMS = 30
_MOST_REFINEMENTS = 6


def build_design(
    model: Model,
    profile: Profile,
    groups: Groups | None,
    reference: int,
    interactions: Interactions,
    mediators: Sequence[Variable] = (),
) -> Ask[Design | None]:
    """None if no row can be used."""
    subset = model.subset.within(*(mediator.known for mediator in mediators))
    builder = _Builder(model, profile, groups, reference, list(dict.fromkeys([*model.controls, *mediators])), subset)
    design = yield from builder.build()
    if design is None:
        return None
    declared = builder.declared(design, interactions.groups)
    for _ in range(_MOST_REFINEMENTS):
        remainders = further_remainders(design, profile.centers)
        if remainders is None:
            break
        design = (
            yield from replace(builder, remainders=remainders, replaced=remainders.of(declared)).build()
        ) or design
    require_digits(design, profile.centers)
    return (yield from with_scenarios(replace(design, declared=declared), interactions, groups, profile.centers))


@dataclass(frozen=True)
class _Builder:
    model: Model
    profile: Profile
    groups: Groups | None
    reference: int
    held: list[Variable]
    subset: Subset
    remainders: Remainders | None = None
    replaced: Mapping[int, Expr] = field(default_factory=dict)  # the remainders on a row, by column

    def build(self) -> Ask[Design | None]:
        try:
            design = yield from self.in_the_engine() if self.profile.absorbs_in_engine else self.from_cells()
        except NoConvergence:
            cause = "these fixed effects are too weakly linked to solve"
            raise error(cause, "use fewer of them", self.model.fixed[0].span) from None
        return design and replace(design, remainders=self.remainders)

    def declared(self, design: Design, groups: Table | None) -> dict[int, Expr]:
        values = self._centered(self._numeric)[design.outcomes :]
        found = dict(zip((column for each in self._numeric for column in design.columns[each]), values, strict=True))
        if groups and self.model.interactions:
            attribute = self.model.attribute
            found |= zip(design.columns[attribute], groups.per_cell(self._dummies(attribute, groups)), strict=True)
        return found

    def from_cells(self) -> Ask[Design | None]:
        model, attribute = self.model, self.model.attribute
        # An area's value is the same throughout a cluster, so as a key it adds no cells and saves its products.
        numeric = [variable for variable in self._numeric if variable is not attribute or not attribute.areas]
        by = [key for variable in (attribute, *self.held) for key in variable.keys]
        fine = (*self._fine, *(key for effect in model.fixed for key in effect.keys))
        cells = Cells(self.subset, tuple(by), fine, tuple(self._centered(numeric)))
        cells, table = yield from cells.clustered_sums(self._measures(cells), model.clusters)
        if not table.sum(self.subset.people):
            return None
        terms = len(cells.varying) + sum(level_count(table.codes(variable.keys)) for variable in self._grouped)
        require_room(model, table.size, terms)
        blocks = {variable: self._dummies(variable, table) for variable in self._grouped}
        if attribute.number is not None and attribute.areas:
            blocks[attribute] = (
                np.asarray(table.keys[attribute.number])[:, None] - self.profile.centers[attribute.number]
            )
        raw = cells.moments(table, self.subset.mass, np.hstack([np.empty((table.size, 0)), *blocks.values()]))
        effects = [table.codes(effect.keys) for effect in model.fixed]
        design = self._design(cells, table, raw, raw.absorbing(effects), numeric, blocks)
        return replace(design, effects=effects)

    def in_the_engine(self) -> Ask[Design | None]:
        """Dummies are numbers of the row here, since taking out a unit's mean makes them vary within a cell."""
        subset, values = self.subset, self._centered(self._numeric)
        tables = yield from together(Cells(subset, variable.keys, (), ()).sums([]) for variable in self._grouped)
        blocks = dict(zip(self._grouped, map(self._dummies, self._grouped, tables), strict=True))
        if len(values) + sum(block.shape[1] for block in blocks.values()) > MAX_ABSORBED_TERMS:
            cause = f"with this many levels of `{self.model.fixed[0].name}`, a model takes {MAX_ABSORBED_TERMS} terms"
            raise error(
                cause, "move grouped controls to `fixed`, merge groups, or use fewer curves", self.model.outcome.span
            )
        if not all(table.size for table in tables):
            return None
        values += [
            dummy for table, block in zip(tables, blocks.values(), strict=True) for dummy in table.per_cell(block)
        ]
        absorbed = yield from absorb(subset, values, self.model.fixed)
        if not absorbed.levels[0]:
            return None
        cells = Cells(subset, self.model.attribute.keys, self._fine, tuple(absorbed.values))
        plain = [total(subset.mass * value) for value in values]
        cells, table = yield from cells.clustered_sums([*self._measures(cells), *plain], self.model.clusters)
        net = cells.moments(table, subset.mass, np.empty((table.size, 0)))
        means = np.column_stack([table[measure] / net.weight for measure in plain])
        design = self._design(cells, table, replace(net, mean=means), net, self._numeric, blocks)
        groups = dict(zip(self._grouped, tables, strict=True))
        return replace(design, absorbed=InEngine(absorbed.spread, absorbed.levels, self._nested, groups))

    @property
    def _nested(self) -> list[bool]:
        units, clusters = self.profile.units, [cluster.keys for cluster in self.model.clusters]
        others = (effect.keys in clusters for effect in self.model.fixed[1:])
        return [bool(units and units.lie_within_clusters), *others]

    @property
    def _numeric(self) -> list[Variable]:
        return [variable for variable in (*self.held, self.model.attribute) if not variable.facets]

    @property
    def _grouped(self) -> list[Variable]:
        return [variable for variable in (*self.held, self.model.attribute) if variable.facets]

    @property
    def _outcomes(self) -> list[Expr]:
        return [self.model.outcome.value.as_number(), *filter(None, [self.profile.winsorized])]

    @property
    def _fine(self) -> tuple[Expr, ...]:
        attribute = self.model.attribute
        along = attribute.number if attribute.areas else self.profile.attribute_bin
        return (
            *cluster_keys(self.model.clusters),
            *filter(None, [along]),
            *(key for part in self.model.parts for key in part.keys),
        )

    def _centered(self, numeric: Sequence[Variable]) -> list[Expr]:
        values = [outcome - self.profile.centers[outcome] for outcome in self._outcomes]
        values += [term for variable in numeric for term in self._terms(variable)]
        return [self.replaced.get(column, value) for column, value in enumerate(values)]

    def _terms(self, variable: Variable) -> list[Expr]:
        if isinstance(variable, Curve):
            return terms_of(variable)
        return [value - self.profile.centers[value] for value in variable.values]

    def _measures(self, cells: Cells) -> list[Measure]:
        mass, weight = self.subset.mass, self.subset.weight
        weights = [total(mass * weight), total(mass * weight * weight * weight)]
        measures = [*cells.first_order(mass), *cells.second_order(mass), *weights, cells.fourth_order]
        fraction = replace(cells, varying=self.model.fraction or self.model.unlogged)
        if self.model.clusters:
            is_split = self.model.outcome.is_binary and self.subset.population.weight is not None
            by_result = [total(mass * weight * cells.varying[0])] if is_split else []
            return [*measures, *fraction.first_order(mass), *by_result]
        return measures + [
            measure
            for part in (fraction, replace(cells, varying=cells.varying[:1]))
            for by in (mass, mass * weight)
            for measure in (*part.first_order(by), *part.second_order(by))
        ]

    @property
    def _others(self) -> Codes:
        return np.delete(np.arange(len(self.groups or self.model.inferred_groups or (0, 1))), self.reference)

    def _dummies(self, variable: Variable, table: Table) -> Floats:
        if self.groups and variable is self.model.attribute:
            return np.asarray(self.groups.of_cells(table)[:, None] == self._others, dtype=float)
        return dummies(table.codes(variable.keys))

    def _design(
        self,
        cells: Cells,
        table: Table,
        raw: Moments,
        net: Moments,
        numeric: list[Variable],
        blocks: dict[Variable, Floats],
    ) -> Design:
        columns, width = {}, len(self._outcomes)
        for variable in numeric:
            columns[variable] = list(range(width, width := width + len(self._terms(variable))))
        for variable, block in blocks.items():
            columns[variable] = list(range(width, width := width + block.shape[1]))
        slots = np.zeros((width, len(self._others) + 1))
        slots[columns[self.model.attribute], self._others] = 1
        clusters, codes = cluster_codes(table, self.model.clusters)
        return Design(
            model=self.model,
            cells=cells,
            table=table,
            raw=raw,
            net=net,
            columns=columns,
            outcomes=len(self._outcomes),
            center=self.profile.centers[self._outcomes[0]],
            slots=slots,
            group=self.groups.of_cells(table) if self.groups else np.ones(table.size, dtype=np.intp),
            effects=[],
            clusters=clusters,
            cluster_codes=codes,
        )
