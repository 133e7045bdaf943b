"""Selection ratios between pairs of groups, with all that can take their verdicts away."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from auditlang.aggregates.pairs import Pairs
from auditlang.aggregates.subsets import FEWEST_CLUSTERS
from auditlang.analyses.benchmark.counts import Cells, Counts
from auditlang.estimators.evidence import TOLERABLE_SHARE_LOST, DecidingCheck, Evidence, Parts, Variation
from auditlang.estimators.losses import unknown_part
from auditlang.estimators.parts import Names, joined, parts_of, typical_gap
from auditlang.results.figures import Estimate, Objection
from auditlang.results.keys import Key, Measure, Prefix
from auditlang.stats.arrays import Codes, Flags, Floats, combine, is_nested, ratio, sum_by
from auditlang.stats.each_stratum import FEWEST_IN_A_PART
from auditlang.stats.intervals import Intervals
from auditlang.stats.multiplicity import Levels
from auditlang.stats.power import StudentPower
from auditlang.stats.selection_ratios import MantelHaenszel, RatioPower, SelectionRatios


@dataclass(frozen=True)
class BenchmarkRatios(Evidence):
    prefix: Prefix
    measure: Measure
    counts: Counts
    pairs: Pairs
    levels: Levels
    is_census: bool
    is_borrowed: bool  # the picked are one segment, and the benchmark is that of them all

    @cached_property
    def ratios(self) -> SelectionRatios:
        return self._fitted(self.counts.used)

    @property
    def estimate(self) -> Floats:
        return self.ratios.estimate

    def interval(self, tail: float) -> tuple[Floats, Floats]:
        return self.ratios.interval(tail)

    def _pair(self, index: int) -> list[int]:
        return [int(self.pairs.first[index]), int(self.pairs.second[index])]

    def _table(self, sides: Sequence[Cells], index: int) -> Floats:
        return np.vstack([cells.totals[self._pair(index), :-1] / cells.mean_weight for cells in sides])

    def _fitted(self, sides: Sequence[Cells]) -> SelectionRatios:
        found, is_unmatched = np.full((7, len(self.pairs)), np.nan), np.append(self.counts.is_unmatched, False)
        found[-1] = np.inf
        for index in range(len(self.pairs)):
            fit = MantelHaenszel(self._table(sides, index), self.is_census)
            if not (is_unmatched[self._pair(index)].any() or np.isnan(fit.estimate)):
                table, offset = fit.as_one_table()
                effect, df = _design_effect(fit, sides[:1] if self.is_census else sides, self._pair(index))
                found[:, index] = [fit.estimate, *table / effect, offset, df]
        return SelectionRatios(found[0], found[1:5], found[5], found[6], self.is_census)

    def _intervals(self, ratios: SelectionRatios, always_exact: bool = False) -> Intervals:
        return Intervals.from_method(ratios.estimate, lambda tail: ratios.interval(tail, always_exact), self.levels)

    @property
    def is_clustered(self) -> bool:
        return any(cells.clusters for cells in self.counts.used)

    @property
    def is_complete(self) -> bool:
        return self.is_census and self.counts.groups.are_complete

    @property
    def is_stratified(self) -> bool:
        return self.counts.used[0].shape[1] > 2

    @property
    def objections(self) -> Mapping[Objection, Flags | bool]:
        sides = self.counts.used[: 1 if self.is_census else 2]
        indices = range(len(self.pairs))
        few = [any(_has_too_few_clusters(cells, self._pair(index)) for cells in sides) for index in indices]
        return {
            Objection.SHARED_BENCHMARK: self.is_borrowed,
            Objection.UNKNOWN_LABEL: self.pairs.hold_unknown(self.counts.groups),
            Objection.TOO_FEW_CLUSTERS: np.array(few, dtype=bool),
            Objection.TOO_LITTLE_COMPARED: np.array(list(map(self._compares_too_little, indices)), dtype=bool),
        }

    def _compares_too_little(self, index: int) -> bool:
        fit = MantelHaenszel(self._table(self.counts.used, index), self.is_census)
        pool = fit.counts[2:] * (fit.counts[:2].sum(axis=0) > 0)
        smaller = 2 + int(np.argmin(fit.counts[2:].sum(axis=1)))
        has_no_counterpart = fit.table[smaller] < pool[smaller - 2].sum() / 2
        return bool(has_no_counterpart or (fit.table[:2] < fit.counts[:2].sum(axis=1) / 2).any())

    @property
    def _unknown_shares(self) -> Floats:
        return ratio(self.counts.unknown, np.array([cells.totals.sum() for cells in self.counts.used]))

    def _assigning_unknown(self, parts: Floats) -> list[SelectionRatios]:
        """So much of each side's unknown, all in one group of each pair and then all in the other."""
        picked, pool = parts * self.counts.unknown
        sizes = np.array([side[group] for side in self.counts.sizes for group in (self.pairs.first, self.pairs.second)])
        found = []
        for added in ([picked, 0, 0, pool], [0, picked, pool, 0]):
            growth = 1 + np.nan_to_num(ratio(np.array(added)[:, None], sizes))
            table = np.where(sizes > 0, self.ratios.table * growth, np.array(added)[:, None])
            crude = SelectionRatios.of_tables(table, self.is_census).estimate
            found.append(replace(self.ratios, table=table, estimate=crude * self.ratios.offset))
        return found

    @cached_property
    def deciding_checks(self) -> Sequence[DecidingCheck]:
        checks = []
        if self.counts.restored:
            again = self._fitted(self.counts.restored)
            shift = np.sqrt(np.nan_to_num(np.abs(self.ratios.se**2 - again.se**2)))
            checks.append(DecidingCheck("the lost rows put back", Objection.LOST_ROWS, self._intervals(again), shift))
        shares = self._unknown_shares
        if self._unknown_differ:
            excess = np.nan_to_num(ratio(shares - shares.min(), shares))
            name = "one side’s excess of people of unknown group all counted in one group"
            extremes = map(self._intervals, self._assigning_unknown(excess))
            # A small excess can still be half of a small group.
            is_small = bool(np.ptp(shares) <= TOLERABLE_SHARE_LOST)
            objection = Objection.BLANK_ATTRIBUTE if is_small else Objection.LOST_ROWS
            checks += [DecidingCheck(name, objection, intervals, spares_a_pass=is_small) for intervals in extremes]
        return checks

    @property
    def _unknown_differ(self) -> bool:
        """Whether chance does not explain that one side has more of them."""
        shares, people = self._unknown_shares, np.array([cells.people.sum() for cells in self.counts.used])
        variances = (shares * (1 - shares) / people)[: 1 if self.is_census else 2]
        return bool(np.ptp(shares) > 2 * np.sqrt(variances.sum()))

    def parts(self, passing: Codes) -> Iterator[Parts]:
        if self.counts.used[1].totals[-1].any():
            reference = self.pairs.reference
            unknown = Pairs(np.array([len(self.counts.groups)]), np.array([reference]), reference)
            yield unknown_part(replace(self, pairs=unknown), self.pairs, passing)
        if self.is_stratified:
            yield from joined([self._each_stratum(index) for index in passing.tolist()])
            yield from joined([parts for index in passing.tolist() for parts in self._typical_stratum(index)])

    def _typical_stratum(self, index: int) -> list[Parts]:
        """A group's share of the picked less its share of the benchmark is, but for a factor, a gap in two rates."""
        pair = self._pair(index)
        a, c, b, d = self._table(self.counts.used, index)
        picked = _independent(self.counts.used[0], pair)
        pool = np.full(len(a), np.inf) if self.is_census else _independent(self.counts.used[1], pair)
        share, due = ratio(a, a + c), ratio(b, b + d)
        used = np.flatnonzero((np.minimum(picked, pool) > 1.5) & ~np.isnan(due))
        share, due, picked, pool = share[used], due[used], picked[used], pool[used]
        size = 1 / (1 / picked + 1 / pool)
        pooled = (share / pool + due / picked) * size
        spread = pooled * (1 - pooled)
        noise = share * (1 - share) / (picked - 1) + due * (1 - due) / (pool - 1)
        gaps, errors, rates = ratio(np.array([share - due, np.sqrt(noise), (share + due) / 2 - share * due]), spread)[
            :, spread > 0
        ]
        return typical_gap(gaps, errors**2, (size * spread)[spread > 0], index, "stratum", rates)

    def _each_stratum(self, index: int) -> Parts:
        """Each at the whole comparison's design effect."""
        sides, pair = self.counts.used[: 1 if self.is_census else 2], self._pair(index)
        table = self._table(self.counts.used, index)
        effect, df = _design_effect(MantelHaenszel(table, self.is_census), sides, pair)
        is_sizable = np.all([cells.heads[pair, :-1].sum(axis=0) >= FEWEST_IN_A_PART for cells in sides], axis=0)
        strata = np.flatnonzero(is_sizable)
        table = table[:, strata] / effect
        table[1] = np.maximum(table[1], 1e-9)  # a stratum that picks none of the reference is as telling as any
        ratios = replace(SelectionRatios.of_tables(table, self.is_census), df=np.full(len(strata), df))
        return parts_of(ratios, Names(strata, self.counts.name_stratum), np.full(len(strata), index))

    def variations(self, chosen: Codes) -> Iterator[Variation]:
        yield Variation("exact interval", [self._intervals(self.ratios.at(chosen), always_exact=True)])
        if self._unknown_shares.any():
            variants = [self._intervals(ratios.at(chosen)) for ratios in self._assigning_unknown(np.ones(2))]
            yield Variation("unknown groups assigned both ways", variants)

    def has_power(self, index: int) -> bool:
        return super().has_power(index) and self.estimate[index] > 0

    def power_curves(self, chosen: Codes) -> RatioPower:
        logarithms = self.intervals.at(chosen).mapped(np.log)
        return RatioPower(StudentPower.of_intervals(logarithms, self.ratios.df[chosen], self.levels))

    def key(self, index: int) -> Key:
        return self.pairs.key_of(self.prefix, self.measure, index, self.counts.groups)

    def figure(self, index: int) -> Estimate:
        ratios = self.ratios.at(np.array([index]))
        exact = "Clopper-Pearson" if self.is_census else "melded"
        method = ["Mantel-Haenszel"] * self.is_stratified + [exact if ratios.is_small[0] else "normal, in logarithms"]
        return Estimate(
            self.key(index),
            estimate=float(ratios.estimate[0]),
            se=float(ratios.se[0]),
            low=float(self.intervals.low[index]),
            high=float(self.intervals.high[index]),
            p=float(ratios.p[0]),
            df=float(ratios.df[0]),
            method=", ".join(method + ["clustered"] * self.is_clustered),
            reason=self._why_undefined(index) if np.isnan(ratios.estimate[0]) else None,
        )

    def _why_undefined(self, index: int) -> str:
        for group in self._pair(index):
            if self.counts.is_unmatched[group]:
                return why_unmatched(self.counts, group)
        if not self.counts.sizes[0, self.pairs.second[index]]:
            return "nobody in either group was picked"
        return "the picked and the benchmark share no stratum in which the two groups can be compared"


def why_unmatched(counts: Counts, group: int) -> str:
    if not counts.sizes[1, group]:
        return f"the benchmark has nobody in {counts.groups.phrase(group)}"
    return f"none of the picked is in {counts.groups.phrase(group)}, but some have a label that the benchmark lacks"


def _cells_of(cells: Cells, pair: list[int]) -> Codes:
    chosen = np.concatenate([cells.of_group[group] for group in pair])
    return chosen[(cells.stratum[chosen] < cells.shape[1] - 1) & (cells.people[chosen] > 0)]


def _independent(cells: Cells, pair: list[int]) -> Floats:
    """In each stratum, the effective count of two groups. A cluster counts once, unless clusters hold whole strata."""
    chosen, strata = _cells_of(cells, pair), cells.shape[1] - 1
    stratum, weight, own = cells.stratum[chosen], cells.weight[chosen], cells.squared_weight[chosen]
    squares = sum_by(stratum, own, strata)
    for clusters in (way[chosen] for way in cells.clusters if not is_nested(stratum, way[chosen])):
        unit = combine(stratum, clusters + 1)
        squares = np.maximum(
            squares, sum_by(stratum, np.where(clusters < 0, own, sum_by(unit, weight)[unit] * weight), strata)
        )
    return ratio(sum_by(stratum, weight, strata) ** 2, squares)


def _has_too_few_clusters(cells: Cells, pair: list[int]) -> bool:
    """The two groups together are in too few, or one of them is all in one."""

    def held(clusters: Codes, groups: list[int]) -> float:
        chosen = _cells_of(cells, groups)
        is_alone = clusters[chosen] < 0
        return len(np.unique(clusters[chosen][~is_alone])) + float(cells.people[chosen][is_alone].sum())

    return any(
        held(clusters, pair) < FEWEST_CLUSTERS or any(held(clusters, [group]) == 1 for group in pair)
        for clusters in cells.clusters
    )


def _design_effect(fit: MantelHaenszel, sides: Sequence[Cells], pair: list[int]) -> tuple[float, float]:
    """How far weights and clusters raise the variance, and its degrees of freedom. The sides are independent.

    Where the ratio is zero, each cluster counts as one observation.
    """
    plain, actual, df = 0.0, 0.0, np.inf
    for at, cells in enumerate(sides):
        chosen = _cells_of(cells, pair)
        is_second = cells.group[chosen] == pair[1]
        influence = fit.influence[2 * at + is_second, cells.stratum[chosen]] if fit.estimate > 0 else np.ones(1)
        scores = influence * cells.weight[chosen] / cells.mean_weight
        squares = influence**2 * cells.squared_weight[chosen] / cells.mean_weight**2
        variance = float(squares.sum())
        for clusters in (way[chosen] for way in cells.clusters):
            has = clusters >= 0
            # A group's effective number of clusters, from their sizes.
            counts = [
                np.sum(cells.weight[chosen][members]) ** 2
                / (
                    np.sum(sum_by(clusters[has & members], cells.weight[chosen][has & members]) ** 2)
                    + np.sum(cells.squared_weight[chosen][~has & members])
                )
                for members in (is_second, ~is_second)
                if members.any()
            ]
            df = min(df, max(min(counts, default=np.inf) - 1, 1))
            clustered = np.sum(sum_by(clusters[has], scores[has]) ** 2) + squares[~has].sum()
            variance = max(variance, float(clustered) * (1 + 1 / df))
        plain, actual = plain + float(np.sum(influence * scores)), actual + variance
    return actual / plain if plain else 1.0, df
