"""Whether a score means the same in every group: the outcome's rate, net of the score, band by band."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from auditlang.aggregates.pairs import Pairs
from auditlang.aggregates.score_bands import Bands
from auditlang.estimators.rates.comparisons import Compared
from auditlang.estimators.rates.measures import BASE, Metric
from auditlang.estimators.rates.tally import Tally
from auditlang.findings.rates.assessment import Assessment
from auditlang.stats.arrays import Flags, Floats, ratio, sum_by
from auditlang.stats.distributions import chi_square_p, two_sided_p
from auditlang.stats.intervals import Intervals
from auditlang.stats.multiplicity import Levels
from auditlang.text import wording

BINS, FEWER_BINS, MORE_BINS = 10, 5, 20
_MISSCALED = 0.5
_GAP = Metric.of(BASE, on_ratio=False)


@dataclass(frozen=True)
class Gaps:
    """For each pair of groups, in one bin or on average: the gap in the outcome, less what their scores explain."""

    compared: Compared
    explained: Floats

    @cached_property
    def intervals(self) -> Intervals:
        return self.compared.intervals.mapped(lambda values: values - self.explained)

    @property
    def statistic(self) -> Floats:
        """The score statistic, which stays finite when one group has no events."""
        own = self.compared.contrasts
        variance = own.pooled_rate * (1 - own.pooled_rate) * (ratio(1, own.size) + ratio(1, own.other_size))
        return ratio(self.intervals.estimate, np.sqrt(variance * np.maximum(own.design_effect, 1)))


@dataclass(frozen=True)
class Calibration:
    assessment: Assessment  # of a tally with bands
    bands: Bands
    parts: int = BINS

    @cached_property
    def cuts(self) -> list[float]:
        return self.bands.quantile_cuts(self.parts)

    @cached_property
    def edges(self) -> list[float]:
        return [-np.inf, *self.cuts, np.inf]

    @cached_property
    def tally(self) -> Tally:
        """Of those with a score, an outcome and a group. Its strata are the bins."""
        whole = self.assessment.tally
        usable = whole.only((whole.band >= 0) & (whole.group >= 0) & ~np.isnan(whole.answers["outcome"]))
        return replace(usable, stratum=self.bands.merged(usable.band, self.cuts))

    @cached_property
    def pairs(self) -> Pairs:
        return self.assessment.every_pair(_GAP).pairs

    def _sums(self, values: Floats) -> Floats:
        """Bins by groups."""
        tally, bins, groups = self.tally, len(self.cuts) + 1, len(self.tally.groups)
        return sum_by(tally.stratum * groups + tally.group, values, bins * groups).reshape(bins, groups)

    @cached_property
    def people(self) -> Floats:
        return self._sums(self.tally.people)

    @cached_property
    def weight(self) -> Floats:
        return self._sums(self.tally.weight)

    @cached_property
    def _centered_score(self) -> Floats:
        return ratio(self._sums(self.tally.score_sums[:, 0]), self.weight)

    @property
    def score(self) -> Floats:
        return self._centered_score + self.bands.center

    @cached_property
    def rate(self) -> Floats:
        return ratio(self._sums(self.tally.weight * self.tally.answers["outcome"]), self.weight)

    @cached_property
    def _slopes(self) -> Floats:
        """Of the outcome on the score, in each bin. A score that is no probability does not state its own."""
        if self.bands.is_probability:
            # It may yet be a rank, or the chance of the opposite outcome.
            deviation = self._centered_score - ratio(np.nansum(self.weight * self._centered_score), self.weight.sum())
            slope = ratio(np.nansum(self.weight * deviation * self.rate), np.nansum(self.weight * deviation**2))
            return np.full(len(self.cuts) + 1, slope if np.isfinite(slope) and abs(slope - 1) > _MISSCALED else 1.0)
        (first, second), outcome, mean = self.tally.score_sums.T, self.tally.answers["outcome"], self._centered_score
        spread = np.nansum(self._sums(second) - self.weight * mean**2, axis=1)
        shared = np.nansum(self._sums(first * outcome) - self.weight * mean * self.rate, axis=1)
        return np.where(spread > 1e-9 * self._sums(second).sum(axis=1), ratio(shared, spread), 0)

    @cached_property
    def is_shared(self) -> Flags:
        """Bins by pairs: whether both groups are there."""
        return (self.people[:, self.pairs.first] > 0) & (self.people[:, self.pairs.second] > 0)

    @cached_property
    def levels(self) -> Levels:
        audit = self.assessment.audit
        return Levels(audit.confidence, audit.power, int(self.is_shared.sum()) + len(self.pairs))

    @cached_property
    def gaps(self) -> list[Gaps]:
        """In each bin, and last their average."""
        tally, first, second, prefix = self.tally, self.pairs.first, self.pairs.second, self.assessment.prefix
        explained = self._slopes[:, None] * (self._centered_score[:, first] - self._centered_score[:, second])
        pull = np.nan_to_num(
            ratio(self.weight[:, first] * self.weight[:, second], self.weight[:, first] + self.weight[:, second])
        )
        binned = [
            Gaps(Compared(prefix, tally.only(tally.stratum == place), _GAP, self.pairs, self.levels), own)
            for place, own in enumerate(explained)
        ]
        average = ratio(np.nansum(pull * explained, axis=0), pull.sum(axis=0))
        return [*binned, Gaps(Compared(prefix, tally, _GAP.adjusted, self.pairs, self.levels), average)]

    def places(self, pair: int) -> list[int]:
        """The gaps that count for a pair."""
        return [*np.flatnonzero(self.is_shared[:, pair]).tolist(), len(self.cuts) + 1]

    def is_average(self, place: int) -> bool:
        return place > len(self.cuts)

    def overlapping(self, other: "Calibration", place: int, pair: int) -> Iterator[Intervals]:
        """This binning's gaps over the scores of one of another's."""
        for own in self.places(pair):
            if self.is_average(own) or other.is_average(place):
                overlaps = self.is_average(own) and other.is_average(place)
            else:
                overlaps = self.edges[own] < other.edges[place + 1] and other.edges[place] < self.edges[own + 1]
            if overlaps:
                yield self.gaps[own].intervals.at([pair])

    def share_left_out(self, pair: int) -> float:
        groups, whole = [self.pairs.first[pair], self.pairs.second[pair]], self.assessment.tally
        everyone = whole.groups.sums(whole.group, whole.people)[groups]
        return float(np.max(1 - ratio(self.people[self.is_shared[:, pair]][:, groups].sum(axis=0), everyone)))

    def share_unmatched(self, pair: int) -> float:
        """Of either group, in bins that lack the other."""
        people = self.people[:, [self.pairs.first[pair], self.pairs.second[pair]]]
        return float(np.max(ratio(people[~self.is_shared[:, pair]].sum(axis=0), people.sum(axis=0))))

    def joint_test(self, pair: int) -> tuple[float, float, int] | None:
        """That no bin has a gap: the statistic, p and df. Clusters tie bins together, so then it is Bonferroni's."""
        usable = [own for own in self.gaps[:-1] if np.isfinite(own.statistic[pair])]
        usable = [own for own in usable if not (own.compared.contrasts.is_small[pair] or own.compared.withheld[pair])]
        if not usable:
            return None
        statistics = np.array([own.statistic[pair] for own in usable])
        if self.tally.clusters:
            each = two_sided_p(statistics, np.array([own.compared.contrasts.df[pair] for own in usable]))
            return float(np.abs(statistics).max()), min(1.0, float(each.min()) * len(usable)), len(usable)
        return float(statistics @ statistics), chi_square_p(float(statistics @ statistics), len(usable)), len(usable)

    def scores_in(self, place: int) -> str:
        if self.is_average(place) or not self.cuts:
            return "all scores"
        low, high = (wording.brief(edge, 10) for edge in self.edges[place : place + 2])
        if place == 0:
            return f"scores under {high}"
        return f"scores from {low}" if place == len(self.cuts) else f"scores from {low} to under {high}"
