"""A model's rows as cells in which every number is finely binned. Where those are too many, a seeded sample of them.

The sample is drawn by what the model holds equal and never by the outcome, so it cannot bias a regression.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from auditlang.aggregates.groups import Groups
from auditlang.aggregates.inner_bands import held_in_bands
from auditlang.aggregates.subsets import Subset, cluster_keys, codes_of
from auditlang.estimators.regression.curves import terms_of
from auditlang.estimators.regression.design import Design
from auditlang.estimators.regression.model import Model
from auditlang.expressions import ONE, Expr, Type, apply, row_columns, walk, within_row
from auditlang.language.model import Curve
from auditlang.query.asking import Ask, ask
from auditlang.query.random_draws import rough_uniform, uniform
from auditlang.query.requests import Measure, Table, total
from auditlang.stats.arrays import Codes, Floats, level_count, sum_by
from auditlang.stats.cell_regression import FineCells
from auditlang.stats.multiplicity import MOST_SEGMENTS_IN_FULL

SAMPLED_CELLS = 40_000
_CELLS_PER_LEVEL = 20  # of a fixed effect, where it has them, so that each keeps rows to compare
_BINS_PER_E_FOLD = 4096  # of a number's distance from its mean
_DRAW = 18  # sets this use of the audit's seed apart from others


def sample_size(shares: int) -> int:
    """Many segments divide one allowance of cells, so that memory does not grow with their number."""
    return min(SAMPLED_CELLS, max(SAMPLED_CELLS * 2 * MOST_SEGMENTS_IN_FULL // shares, SAMPLED_CELLS // 8))


def banded_numbers(model: Model) -> list[Expr]:
    return held_in_bands((*model.controls, *model.fixed), model.attribute)


def count_people(model: Model) -> Ask[Table]:
    """In each group, by how it is spelled, so that no row's text need be folded to find its chance of being drawn."""
    subset, keys = model.subset, model.attribute.keys
    return ask(subset.request([subset.people], (*keys, *(key.unfolded() for key in keys))))


@dataclass(frozen=True)
class Sampling:
    model: Model  # its controls are all that is held equal, with any mediators
    centers: Mapping[Expr, float]
    groups: Groups | None
    counted: Table  # by `count_people`
    seed: int
    size: int  # about how many cells are drawn
    ahead: Table | None = None

    def drawn_ahead(self) -> Ask["Sampling"]:
        """In the scan that sums the design, which only seldom turns out to need another sample."""
        terms = [term for control in self.model.controls if isinstance(control, Curve) for term in terms_of(control)]
        return replace(self, ahead=(yield from self._draw(terms, self._shares(self.size))))

    def cells(self, design: Design, averaged: Sequence[Expr]) -> Ask[tuple[Table, FineCells] | None]:
        """The table has the weighted sum of each centered number and factor, and of what is `averaged`."""
        levels = design.absorbed.levels if design.absorbed else [level_count(codes) for codes in design.effects]
        table, wanted = self.ahead, float(self.size)
        while True:
            shares = self._shares(wanted)
            of_levels = min(max(self.size / _CELLS_PER_LEVEL / max(levels, default=1), shares.min()), 1)
            if table is None or of_levels < 1 or not table.measures.keys() >= set(map(self.sum_of, averaged)):
                table = yield from self._draw(averaged, shares, of_levels, int(np.argmax(levels or [0])))
            if shares.min() == 1 or table.size >= self.size / 4:
                break
            wanted *= self.size / (table.size + 10)  # rows repeat, so there is room for more of them
            table = None
        if not 0 < table.size < 4 * self.size:
            return None
        return table, self._fine_cells(design, table, np.minimum(shares, of_levels)[self.group_of(table)])

    def sum_of(self, value: Expr) -> Measure:
        return total(self.model.subset.mass * value)

    def group_of(self, table: Table) -> Codes:
        return self.groups.of_cells(table) if self.groups else np.zeros(table.size, dtype=np.intp)

    @property
    def factors(self) -> list[Expr]:
        """The numbers that the interactions are made of, besides the attribute and the other controls."""
        model = self.model
        plain = (value for each in model.controls if each not in model.interactions for value in each.values)
        known = set(row_columns(*model.attribute.values, *plain))

        def is_factor(node: Expr) -> bool:
            return node.type is Type.NUMBER and bool(columns := row_columns(node)) and known.isdisjoint(columns)

        values = (value for control in model.interactions for value in control.values)
        return list(filter(is_factor, walk(values, lambda node: within_row(node) and not is_factor(node))))

    def _shares(self, wanted: float) -> Floats:
        """Of each group: the large ones are cut to one size, and the small ones stay whole."""
        sizes = sum_by(self.group_of(self.counted), self.counted[self.model.subset.people])
        if sizes.sum() <= wanted:
            return np.ones(max(len(sizes), 1))
        ordered = np.sort(sizes)
        quota = np.max((wanted - np.cumsum(ordered) + ordered) / np.arange(len(sizes), 0, -1))
        return quota / np.maximum(sizes, quota)

    def _draw(self, averaged: Sequence[Expr], shares: Floats, of_levels: float = 1, effect: int = 0) -> Ask[Table]:
        """Only a share `of_levels` of that fixed effect's levels are drawn."""
        model, attribute, subset = self.model, self.model.attribute, self.model.subset
        held = [*(key for each in (*model.controls, *model.fixed) for key in each.keys), *cluster_keys(model.clusters)]
        variables = [each for each in (*model.controls, attribute) if not each.facets]
        numbers = {value: value - self.centers[value] for each in variables for value in each.values}
        if of_levels < 1:
            subset = subset.within(uniform(model.fixed[effect].keys, self.seed, _DRAW, 1) < of_levels)
        if shares.min() < of_levels:
            follows_from_keys = attribute.values if attribute.areas else ()
            content = [*dict.fromkeys(held), *(numbers[value] for value in numbers if value not in follows_from_keys)]
            content += banded_numbers(model)
            subset = subset.within(rough_uniform(content, self.seed, _DRAW) < self._by_row(shares / of_levels))
        binned = [*numbers.values(), *self.factors, *banded_numbers(model)]
        measures = [subset.people, *self._moments(subset), *map(self.sum_of, (ONE, self._outcome, *binned, *averaged))]
        # A few huge values drag the mean away from all the others, which would then share a few wide bins.
        keys = dict.fromkeys([*attribute.keys, *held, *map(_bin, [*binned, *numbers])])
        request = replace(subset.request(measures, fine=keys, limit=4 * self.size), too_many=None)
        return (yield from ask(request)).in_order()

    def _by_row(self, of_groups: Floats) -> Expr:
        spellings = {key.unfolded(): self.counted.keys[key.unfolded()] for key in self.model.attribute.keys}
        return Table(self.counted.size, spellings, {}).per_cell(of_groups[self.group_of(self.counted), None])[0]

    @property
    def _outcome(self) -> Expr:
        outcome = self.model.outcome.value.as_number()
        return outcome - self.centers[outcome]

    def _moments(self, subset: Subset) -> list[Measure]:
        squared = subset.mass * subset.weight
        return [total(squared), total(squared * self._outcome), total(squared * self._outcome * self._outcome)]

    def _fine_cells(self, design: Design, table: Table, chance: Floats) -> FineCells:
        model, mass = self.model, table[self.sum_of(ONE)]
        ones, first, second = (table[measure] for measure in self._moments(model.subset))
        shift = design.center if model.is_logistic else 0  # a logit needs the outcome as it is
        return FineCells(
            people=table[model.subset.people],
            mass=mass,
            mean=table[self.sum_of(self._outcome)] / mass + shift,
            squared=np.column_stack([ones, first + shift * ones, second + 2 * shift * first + shift**2 * ones]),
            chance=chance,
            effects=[table.codes(effect.keys) for effect in model.fixed],
            clusters=[codes_of(table, cluster) for cluster in design.clusters],
            is_logistic=model.is_logistic,
        )


def _bin(number: Expr) -> Expr:
    return apply("sign", number) * apply("floor", (apply("ln", apply("abs", number) + 1e-300) + 700) * _BINS_PER_E_FOLD)
