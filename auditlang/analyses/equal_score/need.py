"""The gap in one outcome at the same score, as findings."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from auditlang.aggregates.complete_cases import CompleteCases
from auditlang.aggregates.samples import CellSample, Numbers
from auditlang.analyses.equal_score.rankings import FINEST_BINS
from auditlang.estimators.estimates import Estimates
from auditlang.estimators.evidence import Variation, rows_left_out
from auditlang.expressions import Expr
from auditlang.findings import judging
from auditlang.findings.group_gaps import NO_NOISE, GroupGaps
from auditlang.language.model import Policy
from auditlang.results.figures import DECIDED, Estimate
from auditlang.results.keys import untyped
from auditlang.stats.arrays import Codes, Flags, level_count, middle_ranks, standard_error, sum_by
from auditlang.stats.intervals import Intervals
from auditlang.stats.same_score import SameScore, merged_bins
from auditlang.text import wording
from auditlang.text.wording import Format

_PEOPLE_PER_BIN = 50
_FEWEST_TO_SHOW_NOISE = 200
_APART = "the two groups have no rows with similar scores"
PARTS = {"lower_half": (0.0, 0.5), "middle": (0.5, 0.9), "top_tenth": (0.9, 1.0)}  # of the rows, by their score


@dataclass(frozen=True)
class NeedGaps(GroupGaps):
    policy: Policy
    direction: int
    drawn: CellSample | None
    numbers: Numbers
    bin_key: Expr
    cases: CompleteCases

    @cached_property
    def fit(self) -> SameScore | None:
        if self.drawn is None:
            return None
        group = self.groups.of_cells(self.drawn.table)
        return SameScore(self.drawn.sample, group, len(self.groups), self.bins(self._usual_bins), group >= 0)

    @property
    def _usual_bins(self) -> float:
        return float(np.clip(self.cases.used // _PEOPLE_PER_BIN, 10, FINEST_BINS / 2))

    def bins(self, count: float) -> Codes:
        assert self.drawn is not None
        return merged_bins(self.drawn.table.codes([self.bin_key]), self.drawn.sample.people, count)

    def _estimates(self, fit: SameScore | None, wanted: Sequence[int]) -> Estimates:
        if fit is None or self.drawn is None:
            return Estimates.undefined(self.pairs, "no row has both a score and the outcome")
        estimate, variance, cautious, df = np.full((4, len(self.pairs)), np.nan)
        for index in wanted:
            if gap := fit.gap(int(self.pairs.first[index]), int(self.pairs.second[index])):
                estimate[index], variance[index], df[index] = gap.influence.estimate, gap.variance, gap.df
                # A small group's own residuals may not yet have shown a long tail or a rare event.
                is_small = gap.fewer * self._share_of_rarer < _FEWEST_TO_SHOW_NOISE
                cautious[index] = np.maximum(gap.variance, gap.pooled_variance * is_small)
        method = self.drawn.method(f"robust errors, {wording.counted(level_count(fit.bin), 'bin')} of the score")
        found = Estimates(estimate, standard_error(variance), df, [None] * len(df), method, standard_error(cautious))
        return found.without(np.isnan(estimate), _APART)

    @cached_property
    def _share_of_rarer(self) -> float:
        """Of a yes or no, against an even split."""
        assert self.drawn is not None
        moments = self.drawn.sample.moments
        rate = float(np.average(moments.mean[:, 0], weights=moments.weight))
        return 2 * min(rate, 1 - rate) if self.outcome.is_binary else 1

    @cached_property
    def estimates(self) -> Estimates:
        return self._estimates(self.fit, range(len(self.pairs)))

    @cached_property
    def parts(self) -> dict[str, Estimates]:
        """The gap within each part of the score's range."""
        if self.fit is None:
            return {}
        ranks = middle_ranks(sum_by(self.fit.bin, self.fit.sample.people))[self.fit.bin]
        return {
            name: self._estimates(replace(self.fit, used=(ranks >= low) & (ranks < high)), range(len(self.pairs)))
            for name, (low, high) in PARTS.items()
        }

    def part_id(self, part: str, index: int) -> str:
        return self.id(index).replace("/need_gap/", f"/{part}_need_gap/", 1)

    def part_figures(self) -> Iterator[Estimate]:
        for part, found in self.parts.items():
            yield from (
                found.figure(untyped(self.part_id(part, at), self.scale), at, self.levels) for at in self.findings
            )

    @cached_property
    def _fails_in_part(self) -> Flags:
        levels = replace(self.levels, comparisons=self.levels.comparisons * len(PARTS))
        limits = [own.intervals(levels) for own in self.parts.values()]
        return np.asarray(np.any([self.band.excludes(own.adjusted_low, own.adjusted_high) for own in limits], axis=0))

    def _refitted(self, fit: SameScore, wanted: Sequence[int] | None = None) -> Intervals:
        return self._estimates(fit, wanted or self._decided).intervals(self.levels)

    @property
    def _decided(self) -> list[int]:
        return [index for index in self.reported if self.verdicts[index] in DECIDED]

    @cached_property
    def variations(self) -> list[Variation]:
        fit = self.fit
        if fit is None or not self._decided:
            return []
        fits = {
            "half the bins": replace(fit, bin=self.bins(self._usual_bins / 2)),
            "double the bins": replace(fit, bin=self.bins(self._usual_bins * 2)),
            **({"winsorizing": replace(fit, outcome=1)} if self.numbers.limits else {}),
        }
        variations = [Variation(name, [self._refitted(own)]) for name, own in fits.items()]
        if fit.sample.clusters:
            variants = [self._without_cluster(fit, sign) for sign in (-1, 1)]
            variations.append(Variation("leaving out one cluster", variants, "the two that move it furthest"))
        return variations + rows_left_out(self.cases.share_lost)

    def _without_cluster(self, fit: SameScore, sign: int) -> Intervals:
        clusters, found = fit.sample.clusters[0], [self.intervals.at([index]) for index in range(len(self.pairs))]
        for index in self._decided:
            gap = fit.gap(int(self.pairs.first[index]), int(self.pairs.second[index]))
            assert gap is not None
            furthest = np.argmax(sign * sum_by(clusters, gap.influence.center * fit.sample.moments.weight))
            found[index] = self._refitted(replace(fit, used=clusters != furthest), [index]).at([index])
        return Intervals.joined(found)

    def is_clustered(self, _index: int) -> bool:
        return bool(self.drawn and self.drawn.clusters)

    def withheld(self, index: int) -> str | None:
        if self.drawn and self.drawn.has_too_few_clusters:
            return judging.TOO_FEW_CLUSTERS
        if np.isnan(self.intervals.low[index]):
            return NO_NOISE
        if not self.band.contains(self.intervals.low, self.intervals.high)[index]:
            return None
        if self.fit and self.fit.are_mostly_apart(int(self.pairs.first[index]), int(self.pairs.second[index])):
            return "This cannot pass: most of each group have scores at which there is nobody of the other."
        if self._fails_in_part[index]:
            return (
                "This cannot pass: the gap is within the tolerance on average, but beyond it in one part of the "
                "score’s range."
            )
        return None

    def statement(self, index: int, number: Format) -> str:
        first, second = self.sides(index)
        average = "" if self.outcome.is_binary else "on average "
        return (
            f"At the same “{self.policy.label}” score, “{self.outcome.label}” is {average}{self.size(index, number)} "
            f"in {first} than in {second}."
        )

    def consequence(self, index: int) -> str:
        higher, lower = self.sides(index)[:: 1 if self.estimates.estimate[index] * self.direction < 0 else -1]
        return (
            f"Measured against “{self.outcome.label}”, the score ranks {lower} too low beside {higher}. Being selected "
            f"is declared a {'harm' if self.policy.is_harm else 'benefit'}, so that is to the disadvantage of "
            f"{higher if self.policy.is_harm else lower}. This shows a disparity in the score, not its cause."
        )
