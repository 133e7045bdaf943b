"""Noise, shares and clustering from pilot data.

Outcomes are only ever pooled over the groups. A spread within groups, set beside the whole one, would give the gap.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import starmap

import numpy as np

from auditlang.aggregates.cell_moments import find_centers
from auditlang.aggregates.groups import find_groups
from auditlang.aggregates.pairs import Pairs
from auditlang.aggregates.samples import Summands, cell_sample, find_summands
from auditlang.aggregates.subsets import FEWEST_CLUSTERS, Subset
from auditlang.diagnostics import AuditError
from auditlang.expressions import Expr
from auditlang.language.model import Attribute, Cluster, Variable
from auditlang.planning.layout import MOST_GROUPS, Clustering, Layout
from auditlang.query.asking import Ask, both
from auditlang.stats.arrays import Codes, Floats, combine, level_count, ratio, sum_by
from auditlang.stats.each_stratum import lacks_counterparts
from auditlang.stats.influence import Sample
from auditlang.stats.moments import Moments

FEWEST_ROWS = 20
_ROUNDING = 1e-9
_PLAINLY_WORSE = 1.1
_MIDDLE = 1.5  # standard deviations. A little short of the middle 90%, since a sample's ranges vary.


class CannotPlan(Exception):
    """With the reason."""


@dataclass(frozen=True)
class Pooled:
    layout: Layout
    mean: float
    sd: float  # with any controls held equal
    where_compared: Sequence["Meeting"] = ()  # for each pair of groups, if there are strata

    def as_compared(self, on_ratio: bool) -> "Pooled":
        """With the mean and the noise of the strata in which the hardest pair meets, if those are plainly worse."""

        def cost(met: Meeting) -> float:
            return float(ratio(met.noise, met.mean**2 if on_ratio else 1))

        met = max(self.where_compared, key=lambda each: cost(each) / each.weight, default=None)
        if met is None or not cost(met) > _PLAINLY_WORSE * cost(Meeting(1, self.mean, 1)):
            return self
        return replace(self, mean=met.mean, sd=self.sd * met.noise**0.5)


@dataclass(frozen=True)
class Meeting:
    """The strata, each counted as far as it holds both of two groups. Outcomes are those of all its people."""

    weight: float
    mean: float
    noise: float  # the variance within them, over that within all strata


def pooled(
    rows: Subset, value: Expr, by: Attribute, controls: Sequence[Variable], clusters: Sequence[Cluster]
) -> Ask[Pooled]:
    usable = rows.within(by.known, value.is_known(), *(held.known for held in controls)).having(rows.sampling_needs)
    groups, (centers, numbers) = yield from both(
        find_groups(by, rows), both(find_centers(usable, {value: by.span}), find_summands(usable, None, controls))
    )
    summands = Summands((value - centers[value], *numbers.values), numbers.covariates)
    try:
        drawn = yield from cell_sample(usable, summands, by.keys, clusters)
    except AuditError as problem:  # an audit absorbs more fixed effects than a plan can hold
        raise CannotPlan(problem.diagnostics[0].cause) from None
    require_rows(drawn.people if drawn else 0)
    assert drawn is not None
    present, group = np.unique(groups.of_cells(drawn.table), return_inverse=True)
    if len(present) < len(groups):
        raise CannotPlan("some group has no row with every value that the question needs")
    if not 2 <= len(present) <= MOST_GROUPS:
        raise CannotPlan(f"a plan takes 2 to {MOST_GROUPS} groups, and the pilot has {len(present):,}")
    residual, sd = _residual(drawn.sample)
    layout, grouped = _layout_of(drawn.sample, group, residual), [held for held in controls if held.facets]
    strata = [drawn.table.codes(held.keys) for held in grouped]
    _require_overlap(drawn.sample, group, layout.pairs, strata)
    met = _meetings(drawn.sample, group, layout.pairs, combine(*strata), residual, centers[value]) if strata else []
    return Pooled(layout, centers[value], sd, met)


def _require_overlap(sample: Sample, group: Codes, pairs: Pairs, strata: Sequence[Codes]) -> None:
    """An audit withholds its verdict otherwise. The ranges of numbers are judged from their means and spreads."""
    sides = [sample.moments.only(group == index) for index in range(level_count(group))]
    numbers = slice(1, sample.moments.varying)
    means = [side.weight @ side.mean[:, numbers] / side.weight.sum() for side in sides]
    spreads = [side.absorbing([]).gram[numbers, numbers] / side.weight.sum() for side in sides]
    for pair in zip(pairs.first, pairs.second, strict=True):
        first, second = pair
        gap = means[first] - means[second]
        sums = np.vstack([np.eye(len(gap)), _inverse(spreads[first] + spreads[second])[0] @ gap])
        reach = sum(np.sqrt(((sums @ spreads[side]) * sums).sum(axis=1).clip(0)) for side in pair)
        people = ([sum_by(codes, sample.people * (group == side)) for side in pair] for codes in strata)
        if (np.abs(sums @ gap) > _MIDDLE * reach + _ROUNDING).any() or any(starmap(lacks_counterparts, people)):
            raise CannotPlan(
                "in the pilot, two groups barely overlap in what is held equal, and more rows would not help"
            )


def _meetings(
    sample: Sample, group: Codes, pairs: Pairs, strata: Codes, residual: Floats, center: float
) -> list[Meeting]:
    moments, people = sample.moments, sum_by(strata, sample.people)
    weight = sum_by(strata, moments.weight)
    means = center + sum_by(strata, moments.weight * moments.mean[:, 0]) / weight
    squares = moments.absorbing([strata]).products(residual[:, None], residual)[:, 0]
    variances = sum_by(strata, squares) / weight * people / np.maximum(people - 1, 1)
    usual = ratio(variances @ weight, weight @ (people > 1))
    sides = np.array([sum_by(strata, moments.weight * (group == index)) for index in range(level_count(group))])
    pulls = np.nan_to_num(ratio(sides[pairs.first] * sides[pairs.second], sides[pairs.first] + sides[pairs.second]))
    return [
        Meeting(total, float(pull @ means / total), float(ratio(pull @ variances / total, usual)))
        for pull in pulls
        if (total := float(pull.sum())) > 0
    ]


def require_rows(count: float) -> None:
    if count < FEWEST_ROWS:
        raise CannotPlan(f"the pilot has fewer than {FEWEST_ROWS} usable rows or pairs")


def layout_of_pairs(sample: Sample) -> Layout:
    """From a sample whose first column is the gap within each pair."""
    whole, group = sample.moments, np.zeros(len(sample.people), dtype=np.intp)
    gaps = Moments(whole.weight, whole.mean[:, :1], whole.within[:, :1])
    return _layout_of(replace(sample, moments=gaps), group, np.ones(1))


def _residual(sample: Sample) -> tuple[Floats, float]:
    """The first column net of the others, as a combination of them all, and its standard deviation."""
    gram, people = sample.moments.absorbing([]).gram, sample.people.sum()
    inverse, rank = _inverse(gram[1:, 1:])
    residual, left = np.concatenate([[1], -inverse @ gram[1:, 0]]), people - 1 - rank
    if left < FEWEST_ROWS / 2:
        raise CannotPlan("the pilot has too few rows for its controls")
    if not residual @ gram @ residual > _ROUNDING * gram[0, 0]:
        raise CannotPlan("the outcome does not vary in the pilot" + (", with its controls held equal" if rank else ""))
    return residual, float(np.sqrt(residual @ gram @ residual / sample.moments.weight.sum() * people / left))


def _layout_of(sample: Sample, group: Codes, residual: Floats) -> Layout:
    moments, people = sample.moments.absorbing([]), sum_by(group, sample.people)
    weights, (_, rank) = sum_by(group, moments.weight), _inverse(moments.gram[1:, 1:])
    # A group's adjusted mean gives each row a weight, which follows from groups and controls alone.
    within = sample.moments.absorbing([group])
    inverse_within, rank_within = _inverse(within.gram[1:, 1:])
    if rank_within < rank:
        raise CannotPlan("in the pilot, the controls alone tell the groups apart")
    offsets = sum_by(group, moments.mean[:, 1:] * moments.weight[:, None]) / weights[:, None] if rank else None
    shifts = np.zeros((len(people), len(inverse_within))) if offsets is None else offsets @ inverse_within
    unevenness = sum_by(group, sample.squared.weight) / weights
    covariance = np.diag(unevenness / weights)
    covariance += shifts @ within.gram[1:, 1:] @ shifts.T * sample.squared.weight.sum() / weights.sum()
    if not sample.clusters:
        return _layout(people, covariance, None)

    members = np.eye(len(people))[group] / weights
    cell_weights = (members - within.mean[:, 1:] @ shifts.T) * moments.weight[:, None]
    layouts = []
    for codes in sample.clusters:
        if level_count(codes) < FEWEST_CLUSTERS:
            raise CannotPlan(f"the pilot has fewer than {FEWEST_CLUSTERS} clusters, too few to show how alike they are")
        correlation = _correlation(sample, moments, residual, codes)
        by_cluster = sum_by(codes, cell_weights)
        shares = _effective_clusters(sample, group, codes, correlation) / level_count(codes)
        clustering = Clustering(float(people.sum()) / level_count(codes), correlation, shares)
        both_parts = correlation * by_cluster.T @ by_cluster + (1 - correlation) * covariance
        layouts.append(_layout(people, both_parts, clustering))
    # As the estimators do with two ways: the larger variance, and the fewer clusters.
    effects = np.max([layout.design_effects for layout in layouts], axis=0)
    return replace(layouts[0], design_effects=effects)


def _inverse(gram: Floats) -> tuple[Floats, int]:
    """With its rank, whatever the columns' units."""
    scale = np.sqrt(np.where(np.diag(gram) > 0, np.diag(gram), 1))
    values, vectors = np.linalg.eigh(gram / np.outer(scale, scale))
    kept = values > _ROUNDING
    vectors = vectors[:, kept] / scale[:, None]
    return vectors / values[kept] @ vectors.T, int(kept.sum())


def _layout(people: Floats, covariance: Floats, clustering: Clustering | None) -> Layout:
    """What a group's mean shares with the others cancels in a gap."""
    own = np.diag(covariance)
    shared = (covariance.sum(axis=1) - own) / max(len(people) - 1, 1)
    return Layout(people / people.sum(), np.maximum((own - shared) * people, 0.01).round(9), clustering)


def _correlation(sample: Sample, moments: Moments, residual: Floats, codes: Codes) -> float:
    """Of two rows in one cluster, by the analysis of variance."""
    weight, squared = sum_by(codes, moments.weight), sum_by(codes, sample.squared.weight)
    total = residual @ moments.gram @ residual
    between = (sum_by(codes, moments.mean @ residual * moments.weight) ** 2 / weight).sum()
    room = weight.sum() - (squared / weight).sum()
    if room < _ROUNDING * weight.sum():
        return 0
    within = (total - between) / room
    by_chance = within * ((squared / weight).sum() - squared.sum() / weight.sum())
    shared = max((between - by_chance) / (weight.sum() - weight @ weight / weight.sum()), 0)
    return float(min(shared / (shared + within), 1)) if shared else 0


def _effective_clusters(sample: Sample, group: Codes, codes: Codes, correlation: float) -> Floats:
    """In each group. Unequal clusters count as fewer."""
    part = combine(group, codes)
    group_of_part = group[np.unique(part, return_index=True)[1]]
    variances = correlation * sum_by(part, sample.moments.weight) ** 2
    variances += (1 - correlation) * sum_by(part, sample.squared.weight)
    return sum_by(group_of_part, variances) ** 2 / sum_by(group_of_part, variances**2)
