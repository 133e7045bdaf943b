"""The gap in one outcome at the same score, as evidence."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from auditlang.aggregates.complete_cases import CompleteCases
from auditlang.aggregates.groups import Groups
from auditlang.aggregates.inner_bands import InnerBands
from auditlang.aggregates.pairs import Pairs
from auditlang.aggregates.samples import CellSample, Summands
from auditlang.analyses.equal_score.rankings import FINEST_BINS, Ranking
from auditlang.estimators.estimates import Estimates
from auditlang.estimators.evidence import Parts, Variation, rows_left_out
from auditlang.estimators.losses import unknown_part
from auditlang.estimators.parts import BandedCells, joined, one_part, parts_of
from auditlang.expressions import Expr
from auditlang.findings.group_gaps import GroupGaps
from auditlang.language.model import Policy
from auditlang.results.figures import Estimate, Objection
from auditlang.results.keys import CELLS, Measure, Scale
from auditlang.stats.arrays import Codes, Flags, Floats, level_count, middle_ranks, ratio, standard_error, sum_by
from auditlang.stats.intervals import Band, Intervals
from auditlang.stats.same_score import SameScore, merged_bins
from auditlang.text import catalog, wording

_PEOPLE_PER_BIN = 50
_FEWEST_TO_SHOW_NOISE = 200
_CURVE_POINTS, _FEWEST_PER_POINT = 20, 10
_APART = "the two groups have no rows with similar scores"
PARTS = {"lower_half": (0.0, 0.5), "middle": (0.5, 0.9), "top_tenth": (0.9, 1.0)}  # of the rows, by their score
SELECTION_GAP = Measure("selection_gap", "points")


def need_gap(scale: Scale, part: str | None = None) -> Measure:
    return Measure(f"{part}_need_gap", scale) if part else Measure("need_gap", scale, CELLS)


@dataclass(frozen=True, kw_only=True)
class BinnedRegression:
    """Of the outcome on the group, with a fixed effect for each bin of the score."""

    groups: Groups
    pairs: Pairs
    drawn: CellSample | None
    numbers: Summands
    bin_key: Expr
    cases: CompleteCases

    @cached_property
    def fit(self) -> SameScore | None:
        if self.drawn is None:
            return None
        group = self.groups.of_cells(self.drawn.table)
        return SameScore(self.drawn.sample, group, len(self.groups), self.bins(self.usual_bins), group >= 0)

    @property
    def usual_bins(self) -> float:
        return float(np.clip(self.cases.used // _PEOPLE_PER_BIN, 10, FINEST_BINS / 2))

    def bins(self, count: float) -> Codes:
        assert self.drawn is not None
        return merged_bins(self.drawn.table.codes([self.bin_key]), self.drawn.sample.people, count)

    def gaps(self, fit: SameScore | None, wanted: Iterable[int] | None = None) -> Estimates:
        if fit is None or self.drawn is None:
            return Estimates.undefined(self.pairs, "no row has both a score and the outcome")
        estimate, variance, cautious, df = np.full((4, len(self.pairs)), np.nan)
        for index in range(len(self.pairs)) if wanted is None else wanted:
            if gap := fit.gap(int(self.pairs.first[index]), int(self.pairs.second[index])):
                estimate[index], variance[index], df[index] = gap.influence.estimate, gap.variance, gap.df
                # A small group's own residuals may not yet have shown a long tail or a rare event.
                is_small = gap.fewer * self._share_of_rarer < _FEWEST_TO_SHOW_NOISE
                is_small |= self.drawn.sample.tail.is_unseen_by(gap.fewer)
                cautious[index] = np.maximum(gap.variance, gap.pooled_variance if is_small else 0)
        method = self.drawn.method(f"robust errors, {wording.counted(level_count(fit.bin), 'bin')} of the score")
        found = Estimates(estimate, standard_error(variance), df, [None] * len(df), method, standard_error(cautious))
        return found.without(np.isnan(estimate), _APART)

    @cached_property
    def _share_of_rarer(self) -> float:
        """Of a yes or no, against an even split."""
        assert self.drawn is not None
        moments = self.drawn.sample.moments
        rate = float(np.average(moments.mean[:, 0], weights=moments.weight))
        return 2 * min(rate, 1 - rate) if self.numbers.is_binary else 1

    @cached_property
    def parts(self) -> dict[str, Estimates]:
        """The gap within each part of the score's range."""
        if (fit := self.fit) is None:
            return {}
        ranks = middle_ranks(sum_by(fit.bin, fit.sample.people))[fit.bin]
        return {
            name: self.gaps(replace(fit, used=(ranks >= low) & (ranks < high))) for name, (low, high) in PARTS.items()
        }


@dataclass(frozen=True, kw_only=True)
class NeedGaps(GroupGaps):
    policy: Policy
    direction: int  # 1 if the outcome rises with the score, and -1 if it falls
    regression: BinnedRegression
    band: Band
    ranking: Ranking | None = None
    unknown: Estimates | None = None  # those of unknown group against the reference
    banded: Sequence[tuple[InnerBands, CellSample]] = ()

    def part_figures(self, reported: Sequence[int]) -> Iterator[Estimate]:
        for part, found in self.regression.parts.items():
            measure = need_gap(self.key.measure.scale, part)
            yield from (found.figure(self.key_of(index, measure), index, self.levels) for index in reported)

    def raw_gap(self, index: int) -> float:
        """Among the same rows, whatever their scores."""
        fit = self.regression.fit
        assert fit is not None
        moments, count = fit.sample.moments, len(self.groups)
        sums = (self.groups.sums(fit.group, moments.weight * values)[:count] for values in (moments.mean[:, 0], 1))
        means = ratio(*sums)
        return float(means[self.pairs.first[index]] - means[self.pairs.second[index]])

    def is_clearly_smaller(self, other: "NeedGaps", index: int) -> bool:
        """In size, among the same rows."""
        if (self.pairs.reference, self.regression.cases.used) != (other.pairs.reference, other.regression.cases.used):
            return False
        ends = np.abs(
            [[gaps.intervals.adjusted_low[index], gaps.intervals.adjusted_high[index]] for gaps in (self, other)]
        )
        return bool(ends[0].max() < ends[1].min())

    def curve(self, group: int) -> Floats:
        """The percentile of the score and the group's mean outcome, in the bins that hold enough of it."""
        regression, fit = self.regression, self.regression.fit
        assert fit is not None
        moments, bins = fit.sample.moments, regression.bins(min(_CURVE_POINTS, max(regression.cases.used // 200, 4)))
        ranks, weight = 100 * middle_ranks(sum_by(bins, moments.weight)), moments.weight * (fit.group == group)
        means = ratio(sum_by(bins, weight * moments.mean[:, 0]), sum_by(bins, weight)) + regression.numbers.center
        shown = sum_by(bins, fit.sample.people * (weight > 0)) >= _FEWEST_PER_POINT
        return np.column_stack([ranks, means * (100 if self.outcome.is_binary else 1)])[shown]

    @property
    def objections(self) -> Mapping[Objection, Flags | bool]:
        fit, would_pass = self.regression.fit, self.band.contains(self.intervals.low, self.intervals.high)
        if fit is None or not would_pass.any():
            return super().objections
        sides = zip(self.pairs.first.tolist(), self.pairs.second.tolist(), would_pass, strict=True)
        are_apart = np.array([passes and fit.are_mostly_apart(first, second) for first, second, passes in sides])
        return {
            **super().objections,
            Objection.MOSTLY_UNMATCHED: are_apart,
        }

    def parts(self, passing: Codes) -> Iterator[Parts]:
        if self.unknown:
            yield unknown_part(self.unknown, self.pairs, passing)
        regression, fit, count = self.regression, self.regression.fit, len(self.pairs)
        names = ("in the lowest 50% of scores", "in the next 40% of scores", "in the highest 10% of scores")
        found = dict(zip(names, regression.parts.values(), strict=False))
        if self.ranking and fit and regression.drawn:
            zones = np.ma.filled(regression.drawn.table.keys[self.ranking.zone].astype(float), -1).astype(np.intp)
            share = np.array([*self.ranking.shares, np.nan])[zones]
            for name, side in (("among those selected", share > 0), ("among those not selected", share == 0)):
                if (side & fit.used).any():
                    found[name] = regression.gaps(replace(fit, used=side & fit.used), passing.tolist())
        yield from joined([parts_of(gaps, [name] * count, np.arange(count)) for name, gaps in found.items()])
        yield from joined(list(self._within_groups(passing)))

    def _within_groups(self, passing: Codes) -> Iterator[Parts]:
        for bands, drawn in self.banded:
            finer = replace(self.regression, drawn=drawn)
            assert finer.fit is not None
            banded = BandedCells.of(bands, self.groups, drawn.table, drawn.sample.people)
            for name, index, cells in banded.narrowed(self.pairs, passing):
                gaps = finer.gaps(replace(finer.fit, used=cells & finer.fit.used), [index])
                yield one_part(gaps, name, index, index)

    def variations(self, chosen: Codes) -> Iterator[Variation]:
        regression, fit = self.regression, self.regression.fit
        assert fit is not None
        for name, factor in (("half the bins", 0.5), ("double the bins", 2)):
            bins = regression.bins(regression.usual_bins * factor)
            yield Variation(name, [self._refitted(replace(fit, bin=bins), chosen.tolist())])
        if regression.numbers.limits:
            yield Variation("winsorizing", [self._refitted(replace(fit, outcome=1), chosen.tolist())])
        if fit.sample.clusters:
            ends = [Intervals.joined([self._without_cluster(fit, index, sign) for index in chosen]) for sign in (-1, 1)]
            yield Variation("leaving out one cluster", ends, catalog.FURTHEST)
        yield from rows_left_out(regression.cases.share_untested(self.unknown is not None))

    def _refitted(self, fit: SameScore, chosen: list[int]) -> Intervals:
        return self.regression.gaps(fit, chosen).intervals(self.levels).at(chosen)

    def _without_cluster(self, fit: SameScore, index: int, sign: int) -> Intervals:
        clusters, gap = fit.sample.clusters[0], fit.gap(int(self.pairs.first[index]), int(self.pairs.second[index]))
        assert gap is not None
        furthest = np.argmax(sign * sum_by(clusters, gap.influence.center * fit.sample.moments.weight))
        return self._refitted(replace(fit, used=clusters != furthest), [index])
