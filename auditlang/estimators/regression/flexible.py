"""The gaps again, with the bends in controls and the products between them that the declared model lacks.

Both models are fitted to the same fine cells, and their difference is added to the headline. So a sample of the cells
adds only the noise of that difference.
"""

from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np
import scipy

from auditlang.aggregates.pairs import Pairs
from auditlang.estimators.estimates import Estimates
from auditlang.estimators.evidence import DecidingCheck
from auditlang.estimators.regression.design import Design, Scenario
from auditlang.estimators.regression.fine_cells import fine_cells, groups_of
from auditlang.expressions import Expr
from auditlang.query.asking import Ask
from auditlang.query.requests import Table, total
from auditlang.results.figures import Objection
from auditlang.stats.arrays import Floats, dummies, is_nested, level_count, ratio
from auditlang.stats.cell_regression import CellFit, FineCells
from auditlang.stats.intervals import Intervals
from auditlang.stats.moments import NoConvergence
from auditlang.stats.term_search import Control, with_needed_terms

_MOST_LEVELS_IN_PRODUCTS = 12  # of a fixed effect
_NOT_ESTIMABLE = "with bends and products in the controls, no comparable rows are left"


@dataclass(frozen=True)
class FlexibleGaps:
    gaps: Estimates
    shift_se: Floats  # of their difference from the headline

    def check(self, intervals: Intervals) -> DecidingCheck:
        name = "a flexible model of the controls"
        return DecidingCheck(name, Objection.SHAPE_OF_CONTROLS, intervals, self.shift_se, is_more_credible=True)


def has_shape(design: Design) -> bool:
    """Whether what is held equal could bend or multiply."""
    model = design.model
    if sum(level_count(codes) <= _MOST_LEVELS_IN_PRODUCTS for codes in design.effects) > 1:
        return True
    controls = [control for control in model.controls if control not in model.interactions]
    return any(not control.facets for control in controls) or (bool(controls) and len([*controls, *model.fixed]) > 1)


def flexible_gaps(
    design: Design, centers: Mapping[Expr, float], pairs: Pairs, headline: Estimates, seed: int
) -> Ask[FlexibleGaps | None]:
    model = design.model
    if not has_shape(design) or np.isnan(headline.estimate).all():
        return None
    failed = FlexibleGaps(Estimates.undefined(pairs, _NOT_ESTIMABLE), np.full(len(pairs), np.nan))
    numbers = [
        value - centers[value]
        for each in (*model.controls, model.attribute)
        if not each.facets
        for value in each.values
    ]
    columns = {**design.declared, **(design.remainders.of(design.declared) if design.remainders else {})}
    changed = [value for scenario in design.scenarios for value in scenario.values() if value.op != "literal"]
    found = yield from fine_cells(design, numbers, [*columns.values(), *(changed if model.is_logistic else ())], seed)
    if found is None:
        return failed
    try:
        return _Refit(design, *found, pairs).gaps(columns, centers, headline)
    except NoConvergence:
        return failed


@dataclass(frozen=True)
class _Refit:
    design: Design
    table: Table
    cells: FineCells
    pairs: Pairs

    def gaps(self, columns: Mapping[int, Expr], centers: Mapping[Expr, float], headline: Estimates) -> FlexibleGaps:
        cells, declared = self.cells, CellFit.of(self.cells, self._declared(columns))
        contrasts = self.design.contrasts(self.pairs)
        usable = declared.linear.identifies(_padded(contrasts, declared)) & ~np.isnan(headline.estimate)
        controls = self._controls(centers)
        flexible = with_needed_terms(declared, controls, contrasts[:, usable]) if usable.any() else declared
        usable &= flexible.linear.identifies(_padded(contrasts, flexible))
        if flexible is declared:
            same = replace(headline, method="the declared model, in which no bend or product was found lacking")
            return FlexibleGaps(same.without(~usable, _NOT_ESTIMABLE), np.zeros(len(self.pairs)))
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
        return FlexibleGaps(gaps.without(~usable, _NOT_ESTIMABLE), np.sqrt(of_rows + of_sampling))

    @property
    def _unseen_in_effects(self) -> float:
        cells, people = self.cells, float(self.cells.people.sum())
        crossing = (codes for codes in cells.effects if not any(is_nested(codes, outer) for outer in cells.clusters))
        return people / max(people - sum(map(level_count, crossing)), 1)

    def _mean(self, value: Expr) -> Floats:
        if value.op == "literal":
            return np.full(self.table.size, value.detail)
        return self.table[total(self.design.cells.subset.mass * value)] / self.cells.mass

    def _declared(self, numbers: Mapping[int, Expr]) -> Floats:
        """The design's columns in their places, with zeros for the outcomes, and then what a logit cannot absorb."""
        design, table = self.design, self.table
        columns = np.zeros((table.size, len(design.slots)))
        for column, value in numbers.items():
            columns[:, column] = self._mean(value)
        if design.model.attribute.facets:
            places, groups = design.columns[design.model.attribute], groups_of(design, table)
            columns[:, places] = design.slots[places].T[groups]
        for control in (control for control in design.model.controls if control.facets):
            present = dummies(table.codes(control.keys))  # a sample may lack some levels
            columns[:, design.columns[control][: present.shape[1]]] = present
        if not design.model.is_logistic:
            return columns
        return np.hstack([columns, np.ones((table.size, 1)), *map(dummies, self.cells.effects)])

    def _controls(self, centers: Mapping[Expr, float]) -> list[Control]:
        model, weight = self.design.model, self.cells.weight
        held = [control for control in model.controls if control not in model.interactions]
        numbers = dict.fromkeys(value for control in held if not control.facets for value in control.values)
        groups = [self.table.codes(control.keys) for control in held if control.facets]
        groups += [codes for codes in self.cells.effects if level_count(codes) <= _MOST_LEVELS_IN_PRODUCTS]
        return [
            *(Control(_without_rounding(self._mean(value - centers[value])), weight, True) for value in numbers),
            *(Control(codes, weight, False) for codes in groups),
        ]

    def _gaps_of(self, fit: CellFit) -> tuple[Floats, Floats]:
        """With how a residual in each cell moves them."""
        design, pairs = self.design, self.pairs
        if not design.model.is_logistic:
            contrasts = _padded(design.contrasts(pairs), fit)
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


def _padded(contrasts: Floats, fit: CellFit) -> Floats:
    return np.pad(contrasts, ((0, len(fit.coefficients) - len(contrasts)), (0, 0)))


def _without_rounding(means: Floats) -> Floats:
    """Cells of one value have means that differ in the last digit, and a knot must not fall between those."""
    return means.astype(np.float32).astype(float)
