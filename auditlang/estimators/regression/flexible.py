"""The gaps again, with the bends in controls and the products between them that the declared model lacks.

Both models are fitted to the same fine cells, and their difference is added to the headline. So a sample of the cells
adds only the noise of that difference.
"""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, replace

import numpy as np
import scipy

from auditlang.aggregates.inner_bands import name_of_number
from auditlang.aggregates.pairs import Pairs
from auditlang.estimators.estimates import Estimates
from auditlang.estimators.evidence import DecidingCheck
from auditlang.estimators.regression.control_bands import ControlBands
from auditlang.estimators.regression.design import Design, Scenario
from auditlang.estimators.regression.fine_cells import Sampling, banded_numbers
from auditlang.estimators.regression.model import Model
from auditlang.expressions import Expr
from auditlang.query.asking import Ask
from auditlang.query.requests import Table
from auditlang.results.figures import Objection
from auditlang.stats.arrays import Codes, Floats, dummies, is_nested, level_count, ratio, sum_by
from auditlang.stats.cell_regression import CellFit, FineCells
from auditlang.stats.distributions import chi_square_p
from auditlang.stats.intervals import Intervals
from auditlang.stats.moments import NoConvergence
from auditlang.stats.term_search import MOST_LEVELS, Control, with_codes, with_needed_terms

_CHANCE_OF_FALSE_MISFIT = 1e-4
_NOT_ESTIMABLE = "with bends and products in the controls, no comparable rows are left"


@dataclass(frozen=True)
class FlexibleGaps:
    gaps: Estimates
    shift_se: Floats  # of their difference from the headline
    bands: ControlBands | None = None

    def check(self, intervals: Intervals) -> DecidingCheck:
        name = "a flexible model of the controls"
        return DecidingCheck(name, Objection.SHAPE_OF_CONTROLS, intervals, self.shift_se, is_more_credible=True)


def has_shape(model: Model) -> bool:
    """Whether what is held equal could bend or multiply."""
    has_numbers = any(not control.facets for control in model.controls) or bool(banded_numbers(model))
    return has_numbers or len([*model.controls, *model.fixed]) > 1


def flexible_gaps(
    design: Design, sampling: Sampling | None, pairs: Pairs, headline: Estimates
) -> Ask[FlexibleGaps | None]:
    if sampling is None or np.isnan(headline.estimate).all():
        return None
    model = sampling.model
    of_groups = design.columns[model.attribute] if model.attribute.facets else []
    numbers = {column: value for column, value in design.declared.items() if column not in of_groups}
    numbers |= design.remainders.of(design.declared) if design.remainders else {}
    changed = [value for scenario in design.scenarios for value in scenario.values() if value.op != "literal"]
    if found := (yield from sampling.cells(design, [*numbers.values(), *(changed if model.is_logistic else ())])):
        with suppress(NoConvergence):
            return _Refit(design, sampling, *found, pairs).gaps(numbers, headline)
    return FlexibleGaps(Estimates.undefined(pairs, _NOT_ESTIMABLE), np.full(len(pairs), np.nan))


@dataclass(frozen=True)
class _Refit:
    design: Design
    sampling: Sampling
    table: Table
    cells: FineCells
    pairs: Pairs

    def gaps(self, numbers: Mapping[int, Expr], headline: Estimates) -> FlexibleGaps:
        cells, columns, controls = self.cells, self._declared(numbers), self._controls()
        declared = CellFit.of(cells, columns)
        contrasts = self.design.contrasts(self.pairs)
        usable = declared.identifies(contrasts) & ~np.isnan(headline.estimate)
        flexible = with_needed_terms(declared, controls, contrasts[:, usable]) if usable.any() else declared
        usable &= flexible.identifies(contrasts)
        bands = self._bands(flexible)  # before a value gets its own gap, which would hide that part
        if usable.any():
            attribute = columns[:, self.design.columns[self.design.model.attribute]]
            flexible = with_codes(flexible, controls, contrasts[:, usable], attribute)
        if flexible is declared:
            same = replace(headline, method="the declared model, in which no bend or product was found lacking")
            return FlexibleGaps(same.without(~usable, _NOT_ESTIMABLE), np.zeros(len(self.pairs)), bands)
        (before, old), (after, new) = self._gaps_of(declared), self._gaps_of(flexible)
        terms = len(flexible.linear.kept) - len(declared.linear.kept)
        unseen = cells.people.sum() / (cells.people.sum() - terms)  # the noise that the added terms take for signal
        of_rows, of_sampling = cells.variances([new, -old], [flexible.fitted, declared.fitted])
        of_rows, of_sampling = (variance * unseen * self._unseen_in_effects for variance in (of_rows, of_sampling))
        widening = unseen * ratio(
            np.add(*cells.variances([new], [flexible.fitted])), np.add(*cells.variances([old], [declared.fitted]))
        )

        def widened(se: Floats) -> Floats:
            return np.sqrt(se**2 * widening + of_sampling)

        method = f"{headline.method}, with {terms} more terms for bends and products"
        gaps = replace(
            headline,
            estimate=headline.estimate + after - before,
            se=widened(headline.se),
            cautious_se=None if headline.cautious_se is None else widened(headline.cautious_se),
            method=method + (", whose effect is measured on a sample" if (cells.chance < 1).any() else ""),
        )
        # Where the declared model is known to be wrong, the sample's own noise is no reason to trust it.
        is_unseen = (of_sampling > of_rows) & self._fits_better(flexible, declared, terms)
        shift_se = np.where(is_unseen, 0, np.sqrt(of_rows + of_sampling))
        return FlexibleGaps(gaps.without(~usable, _NOT_ESTIMABLE), shift_se, bands)

    def _fits_better(self, flexible: CellFit, declared: CellFit, terms: int) -> bool:
        """Terms may also have entered because they predict only the attribute."""
        cells = self.cells
        noise = cells.noise(cells.mean - flexible.fitted, True).sum() / cells.weight.sum()
        gain = ratio(cells.weight @ (flexible.fitted - declared.fitted) ** 2, noise + 1e-300)
        return chi_square_p(float(gain), max(terms, 1)) < _CHANCE_OF_FALSE_MISFIT

    def _bands(self, fit: CellFit) -> ControlBands | None:
        model = self.sampling.model
        held = [each for each in model.controls if not each.facets and each not in model.interactions]
        numbers = {
            name_of_number(value, each.label) if each.number is None else each.label: _without_rounding(
                self._centered(value)
            )
            + self.sampling.centers[value]
            for each in held
            for value in each.values
        }
        group = self.sampling.group_of(self.table) if model.attribute.facets else None
        return ControlBands.of(self.design, fit, numbers, group) if numbers else None

    @property
    def _unseen_in_effects(self) -> float:
        cells, people = self.cells, float(self.cells.people.sum())
        crossing = (codes for codes in cells.effects if not any(is_nested(codes, outer) for outer in cells.clusters))
        return people / max(people - sum(map(level_count, crossing)), 1)

    def _mean(self, value: Expr) -> Floats:
        if value.op == "literal":
            return np.full(self.table.size, value.detail)
        return self.table[self.sampling.sum_of(value)] / self.cells.mass

    def _centered(self, value: Expr) -> Floats:
        return self._mean(value - self.sampling.centers[value])

    def _declared(self, numbers: Mapping[int, Expr]) -> Floats:
        """The design's columns in their places, with zeros for the outcomes, and then what a logit cannot absorb."""
        design, model, table = self.design, self.sampling.model, self.table
        columns = np.zeros((table.size, len(design.slots)))
        for column, value in numbers.items():
            columns[:, column] = self._mean(value)
        if model.attribute.facets:
            places = design.columns[model.attribute]
            columns[:, places] = design.slots[places].T[self.sampling.group_of(table)]
        for control in (control for control in model.controls if control.facets):
            present = dummies(table.codes(control.keys))  # a sample may lack some levels
            columns[:, design.columns[control][: present.shape[1]]] = present
        if not model.is_logistic:
            return columns
        return np.hstack([columns, np.ones((table.size, 1)), *map(dummies, self.cells.effects)])

    def _controls(self) -> list[Control]:
        model, weight = self.sampling.model, self.cells.weight
        held = [control for control in model.controls if control not in model.interactions]
        values = dict.fromkeys(value for control in held if not control.facets for value in control.values)
        numbers = [*map(self._centered, values), *filter(self._is_held_equal, map(self._mean, self.sampling.factors))]
        numbers += map(self._mean, banded_numbers(model))
        groups = [*(self.table.codes(control.keys) for control in held if control.facets), *self.cells.effects]
        numbers += [self._mix(codes) for codes in groups if level_count(codes) > MOST_LEVELS]
        return [
            *(Control(_without_rounding(number), weight, True) for number in numbers),
            *(Control(codes, weight, False) for codes in groups if level_count(codes) <= MOST_LEVELS),
        ]

    def _is_held_equal(self, factor: Floats) -> bool:
        """As a number is by a slope on it for each group."""
        slopes = [self._centered(control.values[0]) for control in self.sampling.model.interactions]
        columns = np.column_stack([np.ones(len(factor)), *slopes])
        return bool(np.std(factor - columns @ np.linalg.lstsq(columns, factor)[0]) < 1e-6 * np.std(factor))

    def _mix(self, codes: Codes) -> Floats:
        """The attribute's mean in each cell's level, which stands in for levels that are too many to have a term each.

        Slopes that differ between levels move a gap mostly where they go with who is there.
        """
        attribute, weight = self.sampling.model.attribute, self.cells.weight
        is_reference = self.sampling.group_of(self.table) == self.pairs.reference
        mix = is_reference if attribute.facets else sum(map(self._centered, attribute.values))
        return (sum_by(codes, weight * mix) / sum_by(codes, weight))[codes]

    def _gaps_of(self, fit: CellFit) -> tuple[Floats, Floats]:
        """With how a residual in each cell moves them."""
        design, pairs = self.design, self.pairs
        if not design.model.is_logistic:
            contrasts = fit.padded(design.contrasts(pairs))
            return fit.coefficients @ contrasts, fit.loadings(contrasts)
        average = self._mean_chance if design.model.attribute.facets else self._mean_slope
        means, gradients = map(np.array, zip(*(average(fit, scenario) for scenario in design.scenarios), strict=True))
        loadings = fit.loadings((gradients[pairs.first] - gradients[pairs.second]).T)
        return means[pairs.first] - means[pairs.second], loadings

    def _mean_chance(self, fit: CellFit, scenario: Scenario) -> tuple[float, Floats]:
        """And its gradient."""
        places, share = list(scenario), self.cells.weight / self.cells.weight.sum()
        change = np.column_stack([self._mean(value) for value in scenario.values()]) - fit.columns[:, places]
        chance = scipy.special.expit(fit.columns @ fit.coefficients + change @ fit.coefficients[places])
        density = share * chance * (1 - chance)
        gradient = density @ fit.columns
        gradient[places] += density @ change
        return float(share @ chance), gradient

    def _mean_slope(self, fit: CellFit, scenario: Scenario) -> tuple[float, Floats]:
        places, density = list(scenario), self.cells.weight / self.cells.weight.sum() * fit.slope
        slopes = np.column_stack([self._mean(value) for value in scenario.values()])
        slope = slopes @ fit.coefficients[places]
        gradient = (density * (1 - 2 * fit.fitted) * slope) @ fit.columns
        gradient[places] += density @ slopes
        return float(density @ slope), gradient


def _without_rounding(means: Floats) -> Floats:
    """Cells of one value have means that differ in the last digit, and a knot must not fall between those."""
    return means.astype(np.float32).astype(float)
