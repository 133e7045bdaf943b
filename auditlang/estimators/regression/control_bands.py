"""The gaps in bands of each numeric control: what an average over its range may hide."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from functools import cache, cached_property

import numpy as np

from auditlang.aggregates.inner_bands import range_words
from auditlang.aggregates.pairs import Pairs
from auditlang.estimators.estimates import Estimates
from auditlang.estimators.evidence import Parts
from auditlang.estimators.parts import joined, parts_of
from auditlang.estimators.regression.design import Design
from auditlang.estimators.regression.levels import NARROWEST_LEVEL
from auditlang.stats import least_squares
from auditlang.stats.arrays import Codes, Flags, Floats, ratio, sum_by
from auditlang.stats.cell_regression import CellFit, FineCells, gram
from auditlang.stats.each_stratum import lacks_counterparts
from auditlang.stats.local_slopes import Leftovers

_DIVISIONS = ((0.5,), (0.2, 0.4, 0.6, 0.8), (0.05, 0.95))
_FOR_COUNTERPARTS = tuple(tenth / 10 for tenth in range(1, 10))
_MOST_PAIRS = 12
_PEOPLE_PER_CONTROL = 10  # with fewer in a group, some sum of the controls sets it apart by chance
_STRAYS = 0.05  # of a group, at each end of its range. A narrower overlap lies within one ramp of the flexible model.


@dataclass(frozen=True)
class ControlBands:
    """From a linear fit to the fine cells, with the flexible model's terms. A logit's gaps are in points too."""

    cells: FineCells
    numbers: Mapping[str, Floats]  # each control in each cell, by its label
    group: Codes | None  # None for a numeric attribute
    attribute: Floats  # its columns, net of all that is held equal
    slots: Floats  # each group as a combination of those
    effects: Floats  # of each slot
    predicted: Floats
    residual: Floats

    @classmethod
    def of(cls, design: Design, fit: CellFit, numbers: Mapping[str, Floats], group: Codes | None) -> "ControlBands":
        """Interactions are left out of the fit, since the gaps that they describe are what is looked for."""
        model, cells, places = design.model, fit.cells, design.columns[design.model.attribute]
        changing = {*places, *(column for each in model.interactions for column in design.columns[each])}
        held = [column for column in range(len(fit.spread)) if column not in changing]
        short, full = (least_squares.fit(fit.linear.gram, fit.spread, each, 0) for each in (held, [*held, *places]))
        outcome = cells.net(cells.mean[:, None])[:, 0]
        coefficients = full.inverse @ ((cells.weight * outcome) @ fit.columns)
        attribute = fit.columns[:, places] - fit.columns @ (short.inverse @ fit.linear.gram[:, places])
        slots, fitted = design.slots[places].round(), fit.columns @ coefficients
        effects = coefficients[places] @ slots
        predicted = fitted - fit.columns[:, places] @ coefficients[places]
        return cls(cells, numbers, group, attribute, slots, effects, predicted, outcome - fitted)

    def _banded(self, values: Floats, quantiles: tuple[float, ...]) -> tuple[Floats, Codes]:
        cuts = np.unique(np.quantile(values, quantiles, weights=self.cells.weight, method="inverted_cdf"))
        cuts = np.unique([values[values > cut].min(initial=np.inf) if cut == values.min() else cut for cut in cuts])
        cuts = cuts[np.isfinite(cuts)]
        return cuts, np.searchsorted(cuts, values, side="right")

    def parts(self, pairs: Pairs, passing: Codes, scale: float) -> list[Parts]:
        """`scale` takes a straight line's slope to the headline's."""
        chosen = passing if len(pairs) <= _MOST_PAIRS else np.intersect1d(passing, pairs.against_reference)
        of_pair = self._remembered
        return joined([found for at in chosen for found in of_pair(pairs.first[at], pairs.second[at], int(at), scale)])

    @cached_property
    def _remembered(self) -> Callable[[int, int, int, float], list[Parts]]:
        """The judge asks for the same parts several times."""
        banded = [(label, *self._banded(values, at)) for label, values in self.numbers.items() for at in _DIVISIONS]
        return cache(lambda first, second, index, scale: list(self._of_pair(first, second, index, banded, scale)))

    def _of_pair(
        self, first: int, second: int, index: int, banded: list[tuple[str, Floats, Codes]], scale: float
    ) -> Iterator[Parts]:
        cells = self.cells
        used = np.ones(len(cells.weight), dtype=bool) if self.group is None else np.isin(self.group, (first, second))
        if not used.any():
            return
        columns = np.column_stack([self._along(first, second), self.predicted, self.residual])[used]
        sums, noise = columns * cells.weight[used, None], cells.noise(self.residual, True)[used]
        products, clusters = sums[:, :, None] * columns[:, None], [codes[used] for codes in cells.clusters]
        leftovers = Leftovers(cells.people[used], cells.weight[used], sums, products, noise, clusters)
        for label, cuts, band in (each for each in banded if len(each[1])):
            shift, se, df = leftovers.slopes(band[used], NARROWEST_LEVEL * (self.group is None))
            gaps, edges = self.effects[first] - self.effects[second] + shift, [None, *cuts.tolist(), None]
            names = [f"for {range_words(label, *edges[at : at + 2])}" for at in range(len(gaps))]
            found = Estimates(gaps * scale, se * scale, df, [None] * len(df), "")
            yield parts_of(found, names, np.full(len(df), index))

    def _along(self, first: int, second: int) -> Floats:
        """What a gap is the slope on: for groups, among the cells of those two."""
        if self.group is not None:
            members = self.slots - (self.slots.sum(axis=0) == 0)  # the reference is who is left
            return np.asarray(self.attribute @ (members[:, first] - members[:, second]) / 2)
        contrast = self.slots[:, first] - self.slots[:, second]
        pull = np.linalg.pinv(gram(self.attribute, self.cells.weight)) @ contrast
        return self.attribute @ np.nan_to_num(ratio(pull, pull @ contrast))

    def never_meet(self, pairs: Pairs) -> Flags:
        """Whether, but for strays, one group lies wholly above the other in some control, or in a sum of them.

        A gap is then the same thing as a step in that control, and only the model's shape tells them apart.
        """
        apart = np.zeros(len(pairs), dtype=bool)
        for values in () if self.group is None else (*self.numbers.values(), *self._telling_sums):
            ends = np.full((2, len(self.effects)), np.nan)
            for group in (at for at in range(len(self.effects)) if np.any(self.group == at)):
                own, people = (each[self.group == group] for each in (values, self.cells.people))
                ends[:, group] = np.quantile(own, [_STRAYS, 1 - _STRAYS], weights=people, method="inverted_cdf")
            low, high = ends
            apart |= (low[pairs.first] > high[pairs.second]) | (low[pairs.second] > high[pairs.first])
        return apart

    @cached_property
    def _telling_sums(self) -> list[Floats]:
        """Of the controls: the one that best tells each group from the rest, as age less tenure might."""
        people = self.cells.people
        if self.group is None or len(self.numbers) < 2:
            return []
        columns = np.column_stack([values - np.average(values, weights=people) for values in self.numbers.values()])
        columns /= np.abs(columns).max(axis=0) + 1e-300
        sizes, least = sum_by(self.group, people), _PEOPLE_PER_CONTROL * len(self.numbers)
        totals = sum_by(self.group, columns * people[:, None])[np.minimum(sizes, people.sum() - sizes) >= least]
        return list(totals[:_MOST_PAIRS] @ np.linalg.pinv(gram(columns, people)) @ columns.T)

    def are_apart(self, pairs: Pairs) -> Flags:
        """Whether most of a group lie in tenths of some control that lack the other group."""
        apart = np.zeros(len(pairs), dtype=bool)
        for values in () if self.group is None else self.numbers.values():
            band = self._banded(values, _FOR_COUNTERPARTS)[1]
            people = [sum_by(band, self.cells.people * (self.group == at)) for at in range(len(self.effects))]
            sides = zip(pairs.first, pairs.second, strict=True)
            apart |= np.array([lacks_counterparts(people[first], people[second]) for first, second in sides], bool)
        return apart
