"""Each group's mean and median of one measure of pay, and the gaps in them, with nothing held equal."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from auditlang.aggregates.samples import CellSample, Summands, cell_sample
from auditlang.aggregates.subsets import Subset
from auditlang.analyses.pay import measures
from auditlang.analyses.pay.settings import VARIABLE, Component, Pay
from auditlang.analyses.pay.sides import Sides
from auditlang.estimators.estimates import Estimates
from auditlang.expressions import Expr
from auditlang.query.asking import Ask, ask, together
from auditlang.query.requests import total
from auditlang.results.figures import Estimate, Figure
from auditlang.results.keys import Key, Prefix
from auditlang.stats.arrays import Codes, Floats, combine, ratio, sum_by
from auditlang.stats.distributions import normal_quantile
from auditlang.stats.influence import logarithm
from auditlang.stats.multiplicity import Levels

NOBODY = "nobody in the group has such pay"
NO_GAP = "one of the two groups has nobody with such pay, or the reference’s is zero"


def gap_between(pay: Floats | float, reference: Floats | float) -> Floats:
    """As the statutes have it, so positive where the group is paid less."""
    return np.where(np.asarray(reference) > 0, 1 - ratio(pay, reference), np.nan)


def averaged_rows(settings: Pay, component: Component) -> Subset:
    rows = settings.rows(component)
    is_of_recipients = component.name == VARIABLE and settings.variable_among == "recipients"
    return rows.within(component.value > 0) if is_of_recipients else rows


@dataclass(frozen=True)
class PlainGaps:
    """Each array has an entry for each group."""

    component: Component
    sides: Sides
    people: Floats
    paid: Floats  # how many independent people with any such pay there are at least
    means: Floats
    medians: Floats  # groups by the lower limit, the median and the upper limit
    log_ratios: Estimates  # of the means, to the reference's

    @property
    def mean_gaps(self) -> Floats:
        return gap_between(self.means, self.means[self.sides.reference])

    @property
    def median_gaps(self) -> Floats:
        return gap_between(self.medians[:, 1], self.medians[self.sides.reference, 1])

    def smaller_side(self, group: int) -> float:
        return float(self.paid[[group, self.sides.reference]].min())

    def figures(self, prefix: Prefix, levels: Levels) -> Iterator[Figure]:
        sides, name = self.sides, self.component.name
        for measure, values in (
            (measures.PEOPLE, self.people),
            (measures.MEAN, self.means),
            (measures.MEDIAN, self.medians[:, 1]),
        ):
            yield from (Figure.of(sides.key(prefix, measure, at, name), one, NOBODY) for at, one in enumerate(values))
        for group in sides.others:
            yield Figure(sides.gap_key(prefix, measures.SMALLER_SIDE, group, name), estimate=self.smaller_side(group))
            yield self._mean_gap(sides.gap_key(prefix, measures.MEAN_GAP, group, name), group, levels)
            yield self._median_gap(sides.gap_key(prefix, measures.MEDIAN_GAP, group, name), group, levels)

    def _mean_gap(self, key: Key, group: int, levels: Levels) -> Estimate:
        gap, found = float(self.mean_gaps[group]), in_percent(self.log_ratios.figure(key, group, levels))
        return replace(found, estimate=gap, reason=NO_GAP if math.isnan(gap) else None)

    def _median_gap(self, key: Key, group: int, levels: Levels) -> Estimate:
        """The two medians' intervals are combined on the scale of logarithms, each arm with the other's opposite."""
        gap = float(self.median_gaps[group])
        with np.errstate(divide="ignore", invalid="ignore"):
            arms, reference = np.diff(np.log(self.medians[[group, self.sides.reference]]))
            down, up = np.hypot(arms, reference[::-1])
            low, high = 1 - (1 - gap) * np.exp([up, -down])
        if not np.isfinite([low, high]).all():
            low = high = np.nan
        se = float(high - low) / 2 / normal_quantile(1 - levels.tail)
        method, reason = "order statistics of the two groups", NO_GAP if math.isnan(gap) else None
        return Estimate(key, estimate=gap, se=se, low=float(low), high=float(high), method=method, reason=reason)


def from_logarithm(difference: Floats) -> Floats:
    return -np.expm1(np.minimum(difference, 700))


def in_percent(figure: Estimate) -> Estimate:
    """From a difference in logarithms to the share by which the group's pay falls short."""
    gap, high, low = from_logarithm(np.array([figure.estimate, figure.low, figure.high], dtype=float)).tolist()
    return replace(figure, estimate=gap, low=low, high=high, se=None if figure.se is None else figure.se * (1 - gap))


def plain_gaps(settings: Pay, component: Component, sides: Sides, levels: Levels) -> Ask[PlainGaps]:
    rows, groups, count = averaged_rows(settings, component), sides.groups, len(sides.groups)
    keys = (*settings.by.keys, is_paid := component.value > 0)
    drawn = yield from cell_sample(rows, Summands((component.value,), is_amount=True), keys, settings.clusters)
    undefined = Estimates.undefined(groups, NO_GAP)
    if drawn is None:
        nobody = np.zeros(count)
        return PlainGaps(component, sides, nobody, nobody, nobody * np.nan, np.full((count, 3), np.nan), undefined)
    sample, group = drawn.sample, groups.of_cells(drawn.table)
    weight = sample.moments.weight
    means = ratio(sum_by(group, weight * sample.moments.mean[:, 0], count), sum_by(group, weight, count))
    logs = [logarithm(sample.mean(group == index, drawn.column(0))) for index in range(count)]
    ratios = [each - logs[sides.reference] for each in logs]
    found = Estimates.of(sample, ratios, group, drawn.method("delta method for the log of the ratio"), NO_GAP)
    medians = yield from together(
        _median(rows.within(sides.holds(index)), component.value, size, levels)
        for index, size in enumerate(_effective_sizes(drawn, group, count))
    )
    paid = fewest_people(
        sample.people * np.asarray(drawn.table.keys[is_paid], dtype=bool), sample.clusters, group, count
    )
    people = sum_by(group, sample.people, count)
    return PlainGaps(
        component, sides, people, paid, means, np.array(medians), undefined if drawn.has_too_few_clusters else found
    )


def _effective_sizes(drawn: CellSample, group: Codes, count: int) -> Floats:
    """Kish's, with a cluster's rows taken to be wholly alike, so that a median's interval errs on the wide side."""
    weight = drawn.sample.moments.weight
    squares = [sum_by(group, drawn.sample.squared.weight, count)]
    for clusters in drawn.sample.clusters:
        unit = combine(group, clusters)
        squares.append(sum_by(group, weight * sum_by(unit, weight)[unit], count))
    return np.nan_to_num(ratio(sum_by(group, weight, count) ** 2, np.max(squares, axis=0)))


def fewest_people(rows: Floats, clusters: Sequence[Codes], part: Codes, parts: int) -> Floats:
    """In each part of the cells. Rows that share a cluster may be one person's."""
    sizes, used = [sum_by(part, rows, parts)], rows > 0
    for codes in clusters:
        first = np.unique(combine(part, codes)[used], return_index=True)[1]
        sizes.append(np.bincount(part[used][first], minlength=parts).astype(float))
    return np.min(sizes, axis=0)


def _median(rows: Subset, value: Expr, size: float, levels: Levels) -> Ask[list[float]]:
    """Between the two values that hold the true median with the declared confidence, whatever the distribution."""
    rank = math.floor((size + 1 - normal_quantile(1 - levels.tail) * math.sqrt(size)) / 2)
    if rank < 1:
        return [np.nan, *((yield from rows.values(value).quantiles([0.5])) or [np.nan]), np.nan]
    level = (rank - 1) / (size - 1)
    return (yield from rows.values(value).quantiles([level, 0.5, 1 - level])) or [np.nan] * 3


def share_receiving(settings: Pay, sides: Sides) -> Ask[Floats | None]:
    """Of each group, who get any variable pay."""
    if not (component := settings.components.get(VARIABLE)):
        return None
    rows = settings.rows(component)
    sums = total(rows.mass.only_if(component.value > 0)), total(rows.mass)
    table = yield from ask(rows.request(sums, settings.by.keys))
    return ratio(*(sides.groups.sums(sides.groups.of_cells(table), table[measure])[:-1] for measure in sums))
