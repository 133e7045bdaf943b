"""Other ways to measure a gap, with nothing held equal. They ask other questions, so take no part in the verdict."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from auditlang.aggregates.cell_moments import Cells
from auditlang.aggregates.groups import Groups
from auditlang.aggregates.median_split import Cut
from auditlang.aggregates.pairs import Pairs
from auditlang.analyses.comparison import sentences
from auditlang.estimators.estimates import Estimates
from auditlang.estimators.regression import measures
from auditlang.estimators.regression.design import OUTCOME, Design
from auditlang.estimators.regression.evidence import RegressionEvidence
from auditlang.estimators.regression.profile import BINS
from auditlang.expressions import Expr
from auditlang.language.amounts import amount_of
from auditlang.query.requests import Table
from auditlang.results.blocks import Cell, Grid
from auditlang.results.figures import Estimate, Figure
from auditlang.results.keys import Measure
from auditlang.stats.arrays import Codes, Floats, combine, ratio, sum_by
from auditlang.stats.influence import Sample, quotient
from auditlang.stats.multiplicity import Levels
from auditlang.text.wording import Format, count

View = tuple[Sequence[Figure], Grid]
_NO_MEAN = "a group has fewer than two rows or clusters, or the reference’s mean is not above zero"
_NO_SUM = "a group has fewer than two rows or clusters, or its denominators do not add up to more than zero"
_NO_SPREAD = "a side has fewer than two areas, or their means do not vary"


def unadjusted_views(evidence: RegressionEvidence) -> Iterator[View]:
    model, design, usual = evidence.model, evidence.design, evidence.profile.usual_range
    if design is None or design.is_constant or model.is_inferred or (grouped := _grouped(evidence, design)) is None:
        return
    # A ratio means little if the outcome can be negative, or if only differences within units are asked for.
    is_amount = usual is not None and amount_of(model.outcome.value, model.outcome.unit, usual[0]) is not None
    if model.fraction:
        yield grouped.ratios_of_sums()
    elif is_amount and evidence.groups and not (model.is_within or design.absorbed):
        yield grouped.ratios_of_means()
    if model.attribute.areas:
        yield grouped.effect_sizes()


@dataclass(frozen=True)
class _Grouped:
    design: Design
    groups: Groups
    group: Codes  # of each cell
    pairs: Pairs  # against the reference
    levels: Levels

    def ratios_of_means(self) -> View:
        """Of an amount, such as a credit limit."""
        design, model, reference = self.design, self.design.model, self.pairs.reference
        sample, group = self._sample(model.unlogged or design.cells.varying[:1])
        center = 0 if model.unlogged else design.center
        means = [sample.mean(group == index, np.ones(1)).plus(center) for index in range(len(self.groups))]
        ratios = [quotient(means[index], means[reference]) for index in self.pairs.first]
        found = Estimates.of(sample, ratios, group, "delta method", _NO_MEAN)
        figures = self._figures(measures.RATIO_OF_MEANS, found, tests_zero=False)
        rows = [(self.groups[index].name, Cell(figure.id, "stacked")) for index, figure in figures.items()]
        return [*figures.values()], _grid(
            sentences.ratios_of_means(model, self.groups[reference].name, self.levels), rows
        )

    def ratios_of_sums(self) -> View:
        """For fare per mile, the mean of ratios weights rows, so that a base fee makes short trips look dear."""
        model, groups = self.design.model, self.groups
        (sample, group), (top, bottom) = self._sample(model.fraction), np.eye(2)
        members = (group == index for index in range(len(groups)))
        ratios = [quotient(sample.mean(cells, top), sample.mean(cells, bottom)) for cells in members]
        gaps = [ratios[index] - ratios[self.pairs.reference] for index in self.pairs.first]
        found = Estimates.of(sample, gaps, group, "delta method", _NO_SUM)
        figures = self._figures(measures.RATIO_OF_SUMS_GAP, found)
        averages = {
            measures.MEAN_OF_RATIOS: self.design.outcome_means(self.group, len(groups)),
            measures.RATIO_OF_SUMS: np.array([of_sums.estimate for of_sums in ratios]),
        }
        plain = [
            Figure.of(groups.key_of(model.prefix, measure, index), value, _NO_SUM)
            for measure, values in averages.items()
            for index, value in enumerate(values)
        ]
        number = Format.suited_to("number", found.estimate[0], float(np.fmin.reduce(found.se)))
        cells = {index: Cell(figure.id, "stacked") for index, figure in figures.items()}
        rows = [
            (groups[index].name, *(sentences.cell(value, number) for value in both), cells.get(index, "reference"))
            for index, both in enumerate(zip(*averages.values(), strict=True))
        ]
        return [*plain, *figures.values()], _grid(sentences.ratios_of_sums(model), rows)

    def effect_sizes(self) -> View:
        """Cohen's d across areas: each area's mean counts once, however many rows it has."""
        raw, areas = self.design.raw, combine(self.design.area_codes, self.group)
        means = sum_by(areas, raw.mean[:, OUTCOME] * raw.weight) / sum_by(areas, raw.weight)
        group = self.group[np.unique(areas, return_index=True)[1]]
        reference = means[group == self.pairs.reference]
        d, se, df = np.array([_cohens_d(means[group == index], reference) for index in self.pairs.first]).T
        found = Estimates(d, se, df, [None] * len(d), "Cohen’s d across areas").without(~np.isfinite(d), _NO_SPREAD)
        figures = self._figures(measures.EFFECT_SIZE, found)
        rows = [
            (self.groups[index].name, count((group == index).sum()), Cell(figure.id), Cell(figure.id, "interval"))
            for index, figure in figures.items()
        ]
        against = self.groups[self.pairs.reference].name
        return [*figures.values()], _grid(sentences.effect_sizes(len(reference), against, self.levels), rows)

    def _figures(self, measure: Measure, found: Estimates, tests_zero: bool = True) -> dict[int, Estimate]:
        """By group."""
        prefix, pairs = self.design.model.prefix, self.pairs
        return {
            group: found.figure(pairs.key_of(prefix, measure, index, self.groups), index, self.levels, tests_zero)
            for index, group in enumerate(pairs.first.tolist())
        }

    def _sample(self, values: tuple[Expr, ...]) -> tuple[Sample, Codes]:
        """With one cell for each group in each cluster, and each cell's group."""
        design, subset = self.design, self.design.cells.subset
        merged = combine(self.group, *design.cluster_codes)
        first = np.unique(merged, return_index=True)[1]
        parts, nothing = Cells(subset, (), (), values), np.empty((len(first), 0))
        weights = (subset.mass, subset.mass * subset.weight)
        terms = (term for weight in weights for term in (*parts.first_order(weight), *parts.second_order(weight)))
        wanted = [subset.people, *terms]
        # Clustered variances need no products, so the design has not asked for them.
        sums = {term: sum_by(merged, design.table.measures.get(term, np.zeros(len(merged)))) for term in wanted}
        table = Table(len(first), {}, {term: values.astype(np.float64) for term, values in sums.items()})
        moments, squared = (parts.moments(table, weight, nothing) for weight in weights)
        clusters = [codes[first] for codes in design.cluster_codes]
        if clusters:
            moments = squared = replace(moments, within=np.zeros_like(moments.within))
        return Sample(moments, squared, table[subset.people], clusters, False), self.group[first]


def _grid(words: sentences.TableWords, rows: Sequence[Sequence[str | Cell]]) -> Grid:
    return Grid(words.caption, words.header, rows, words.note, is_in_appendix=True)


def _grouped(evidence: RegressionEvidence, design: Design) -> _Grouped | None:
    """Areas are cut at the median area, and any other number midway through its quoted range."""
    attribute, keys, pairs = evidence.model.attribute, design.table.keys, evidence.pairs
    if evidence.groups:
        return _Grouped(design, evidence.groups, design.group, pairs.at(pairs.against_reference), evidence.levels)
    if attribute.areas:
        values = np.asarray(keys[attribute.values[0]])
        cut = Cut(float(np.median(values[np.unique(design.area_codes, return_index=True)[1]])))
        group = cut.is_above(values).astype(np.intp)
    elif evidence.profile.attribute_bin and evidence.attribute_range:
        cut = Cut(float(np.mean(evidence.attribute_range)), is_inclusive=True)
        group = (np.asarray(keys[evidence.profile.attribute_bin]) >= BINS / 2).astype(np.intp)
    else:
        return None
    halves = cut.groups(attribute, sum_by(group, design.cell_people, 2).tolist())
    return _Grouped(design, halves, group, pairs, evidence.levels)


def _cohens_d(first: Floats, second: Floats) -> tuple[float, float, float]:
    """With its standard error, which allows for unequal variances, and its degrees of freedom."""
    if min(len(first), len(second)) < 2:
        return np.nan, np.nan, np.nan
    sizes, variances = np.array([len(first), len(second)]), np.array([first.var(ddof=1), second.var(ddof=1)])
    shares = (sizes - 1) / (sizes.sum() - 2)
    pooled, noise = shares @ variances, variances / sizes
    if not pooled > 1e-20 * (first.mean() - second.mean()) ** 2:
        return np.nan, np.nan, np.nan
    d = (first.mean() - second.mean()) / np.sqrt(pooled)
    variance = noise.sum() / pooled + d**2 * ((shares * variances) ** 2 / (sizes - 1)).sum() / (2 * pooled**2)
    return d, np.sqrt(variance), float(ratio(noise.sum() ** 2, (noise**2 / (sizes - 1)).sum()))
