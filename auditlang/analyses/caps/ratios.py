"""Each group's mean price over the reference's, under every cap."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial

import numpy as np

from auditlang.aggregates.complete_cases import ROWS, CompleteCases, complete_cases
from auditlang.aggregates.groups import MAX_COMPARED_GROUPS, Groups, find_groups
from auditlang.aggregates.lost_rows import find_lost_rows
from auditlang.aggregates.median_split import groups_or_halves
from auditlang.aggregates.pairs import Pairs
from auditlang.aggregates.samples import CellSample, Summands, cell_sample, find_summands
from auditlang.aggregates.subsets import Subset, clusters_for
from auditlang.analyses.caps.revenue import NO_ROWS, Curve, trace
from auditlang.analyses.caps.settings import Caps
from auditlang.estimators import influence_checks
from auditlang.estimators.differences import Differences
from auditlang.estimators.estimates import Estimates
from auditlang.estimators.evidence import DecidingCheck, shared_levels
from auditlang.estimators.losses import Losses, unknown_against, unknown_checks, with_unknown_last
from auditlang.expressions import all_of
from auditlang.language.declarations import AuditSettings
from auditlang.language.model import Attribute
from auditlang.query.asking import Ask, both, together
from auditlang.results.figures import Objection
from auditlang.results.keys import CELLS, Key, Measure, Prefix
from auditlang.stats.arrays import Codes, Flags, Floats, ratio
from auditlang.stats.influence import Influence, logarithm
from auditlang.stats.intervals import Band, Intervals
from auditlang.stats.multiplicity import Levels
from auditlang.stats.power import PowerCurves, StudentPower

_ROUNDING = 1e-9  # prices that a cap makes equal differ by less than this share
_NEARLY_LINEAR = 0.1  # the largest standard error of a ratio's logarithm at which the delta method is trusted
_UNDEFINED = "a group has fewer than two usable rows or clusters, or a mean price that is not above zero"
PRICE_RATIO = Measure("price_ratio", "ratio", CELLS)


class _PowerAgainstParity(StudentPower):
    def detectable(self, _band: Band, levels: Levels) -> Floats:
        return np.exp(np.minimum(super().detectable(Band.of_gaps(0), levels), 50))


class PriceRatios(Differences):
    states_data_needed = False
    are_logarithms = True

    def has_power(self, index: int) -> bool:
        low, high = self.estimates.interval(self.levels.tail)
        return bool(0 < high[index] - low[index] < np.inf)

    def power_curves(self, chosen: Codes) -> PowerCurves:
        logs = self.estimates.at(chosen)
        return _PowerAgainstParity.of_intervals(logs.intervals(self.levels), logs.df, self.levels)


def _price_ratios(
    keys: Sequence[Key], groups: Groups, pairs: Pairs, numbers: Summands, drawn: CellSample | None, levels: Levels
) -> PriceRatios:
    if drawn is None:
        return PriceRatios(keys=keys, estimates=Estimates.undefined(keys, NO_ROWS), levels=levels, drawn=None)
    sample, group = drawn.sample, groups.of_cells(drawn.table)

    def means(index: int, cells: Flags, column: int) -> list[Influence]:
        sides = (pairs.first[index], pairs.reference)
        return [sample.mean(cells & (group == side), drawn.column(column)).plus(numbers.center) for side in sides]

    def linear_ratio(index: int) -> Influence:
        """One huge price carries a mean and its noise alike, which the logarithm of their ratio hides."""
        first, second = means(index, sample.everyone, 0)
        return ((first - second) * float(ratio(1, second.estimate))).plus(1)

    def log_ratio(index: int, cells: Flags, column: int) -> Influence:
        first, second = means(index, cells, column)
        if min(first.estimate, second.estimate) <= _ROUNDING * abs(numbers.center):
            return sample.constant(np.nan)
        return logarithm(first) - logarithm(second)

    def estimated(influences: list[Influence]) -> Estimates:
        logs = Estimates.of(sample, influences, group, drawn.method("delta method"), _UNDEFINED)
        is_exact = ~(logs.spread > _ROUNDING)
        return replace(
            logs,
            estimate=np.where(np.abs(logs.estimate) < _ROUNDING, 0, logs.estimate),
            se=np.where(is_exact, np.nan, logs.se),
            cautious_se=np.where(is_exact, 0, logs.spread),
        )

    def rework(index: int, cells: Flags, column: int) -> Intervals:
        return estimated([log_ratio(index, cells, column)]).intervals(levels).mapped(np.exp)

    found = [log_ratio(index, sample.everyone, 0) for index in range(len(keys))]
    rerun = partial(influence_checks.variations, drawn, found, rework, is_winsorized=numbers.limits is not None)
    logs = estimated(found)
    linear = Estimates.of(sample, [*map(linear_ratio, range(len(keys)))], group, "", _UNDEFINED).intervals(levels)
    check = DecidingCheck(
        "the difference in means",
        Objection.ESTIMATORS_DISAGREE,
        linear.mapped(lambda values: np.maximum(values, 0)),
        applies=logs.spread > _NEARLY_LINEAR,
    )
    return PriceRatios(
        keys=keys,
        estimates=logs,
        levels=levels,
        drawn=drawn,
        rerun=rerun,
        loss_checks=[check],
        further_objections={Objection.UNKNOWN_LABEL: pairs.hold_unknown(groups)},
    )


@dataclass(frozen=True)
class Disparity:
    cases: CompleteCases
    groups: Groups
    pairs: Pairs  # each of the other groups against the reference
    ratios: dict[float | None, PriceRatios]  # by cap, or none without two groups
    curve: Curve

    @cached_property
    def focus(self) -> int:
        """The pair whose actual prices differ most clearly."""
        logs = self.ratios[None].estimates
        clarity = np.nan_to_num(np.abs(logs.estimate) / np.fmax(logs.se, 1e-12), nan=-1)
        return int(np.argmax(np.where(self.pairs.hold_unknown(self.groups), np.minimum(clarity, -0.5), clarity)))

    def points(self, caps: Iterable[float | None]) -> dict[float | None, list[float]]:
        """That pair's ratio, and revenue as a percent of the actual, at each cap where both are defined."""
        curve, group = self.curve, self.groups.of_cells(self.curve.table)
        sides = (self.pairs.first[self.focus], self.pairs.reference)

        def point(cap: float) -> list[float]:
            top, bottom = (curve.mean_price(cap, group == side) for side in sides)
            return [float(ratio(top, bottom)), 100 * (1 + curve.revenue_change(cap, curve.settings.elasticity))]

        points = {cap: point(cap or curve.stops[-1]) for cap in caps}
        return {cap: values for cap, values in points.items() if np.isfinite(values).all()}


def find_disparity(settings: Caps, attribute: Attribute, earning: Subset, audit: AuditSettings) -> Ask[Disparity]:
    kept = Subset.kept(settings.population)
    clusters = clusters_for(attribute, (*settings.cluster, *settings.population.clusters))
    needs = [*settings.needs, *kept.sampling_needs]
    subset = kept.within(attribute.known).having(needs)
    rows = Key(Prefix(settings.name), ROWS, attribute=attribute.name)
    (cases, (groups, _)), numbers = yield from both(
        both(
            complete_cases(rows, f"capped “{settings.outcome.label}”", attribute, kept, needs),
            groups_or_halves(attribute, kept.having(settings.needs), MAX_COMPARED_GROUPS),
        ),
        together(
            find_summands(subset, replace(settings.outcome, value=settings.price(cap))) for cap in settings.options
        ),
    )
    keys = groups.attribute.keys
    curve, samples = yield from both(
        trace(settings, earning, [key.only_if(subset.where) for key in keys]),
        together(cell_sample(subset, replace(prices, is_amount=False), keys, clusters) for prices in numbers),
    )
    shown = {key: curve.table.keys[key.only_if(subset.where)] for key in keys}
    curve = replace(curve, table=replace(curve.table, keys={**curve.table.keys, **shown}))
    if len(groups) < 2:
        return Disparity(cases, groups, Pairs.every(1, 0), {}, curve)
    pairs = Pairs.every(len(groups), groups.reference())
    pairs, ratios = pairs.at(pairs.against_reference), {}
    levels = shared_levels(audit, pairs.fewer(cases.people_in(groups)))
    is_priced = all_of(condition for _, condition in settings.needs)
    losses = yield from together(
        find_lost_rows(
            cases, replace(settings.outcome, value=settings.price(cap).only_if(is_priced)), prices.limits, keys
        )
        for cap, prices in zip(settings.options, numbers, strict=True)
    )
    for cap, prices, drawn, lost in zip(settings.options, numbers, samples, losses, strict=True):
        ratio_keys = [pairs.key_of(settings.prefix(cap), PRICE_RATIO, index, groups) for index in range(len(pairs))]
        ratios[cap] = _price_ratios(ratio_keys, groups, pairs, numbers=prices, drawn=drawn, levels=levels)
        if lost:
            by_group = Losses.of(lost, groups.of_cells(lost.table), len(groups), pairs)
            ratios[cap] = replace(
                ratios[cap],
                loss_checks=[*by_group.of_ratios(ratios[cap].intervals, lost.center), *ratios[cap].loss_checks],
            )
    differs = any(Band.of_ratios(1).fails(each.intervals).any() for each in ratios.values())
    if differs and (groups.labeled_unknown or (yield from cases.has_unknown())):
        split = unknown_against(groups.attribute, groups[pairs.reference], groups.labeled_unknown)
        compared = kept.within(split.known).having(needs)
        two, samples = yield from both(
            find_groups(split, compared),
            together(cell_sample(compared, prices, split.keys, clusters) for prices in numbers),
        )
        for cap, prices, drawn in zip(settings.options, numbers, samples, strict=True) if len(two) == 2 else ():
            unknown = _price_ratios(ratios[cap].keys[:1], two, Pairs.every(2, 0), prices, drawn, levels)
            sizes = with_unknown_last(groups, cases.people_in(groups), two[1].size)
            checks = unknown_checks(ratios[cap].intervals, pairs, unknown, sizes, on_ratio=True)
            ratios[cap] = replace(ratios[cap], loss_checks=[*ratios[cap].loss_checks, *checks])
    return Disparity(cases, groups, pairs, ratios, curve)
