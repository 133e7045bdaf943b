"""Whether a score means the same in every group: the outcome's rate, net of the score, bin by bin."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial

import numpy as np

from auditlang.aggregates.pairs import Pairs
from auditlang.aggregates.score_bands import Bands
from auditlang.estimators.evidence import DecidingCheck, Evidence, Parts, Variation, rows_left_out, shared_levels
from auditlang.estimators.losses import Losses, unknown_checks
from auditlang.estimators.parts import joined, one_part
from auditlang.estimators.rates.comparisons import RateComparison
from auditlang.estimators.rates.measures import BASE, Metric
from auditlang.estimators.rates.tally import Tally
from auditlang.findings.rates.assessment import Assessment
from auditlang.results.figures import Estimate, Objection
from auditlang.results.keys import CELLS, Key, Measure
from auditlang.stats.arrays import Codes, Flags, Floats, level_count, ratio, recode, sum_by
from auditlang.stats.distributions import chi_square_p, critical_value, two_sided_p
from auditlang.stats.each_stratum import FEWEST_IN_A_PART, lacks_counterparts
from auditlang.stats.intervals import Band, Intervals
from auditlang.stats.multiplicity import Levels
from auditlang.text.losses import AMONG_UNKNOWN
from auditlang.text.wording import is_defined

GAP, TEST = Measure("calibration_gap", "points", CELLS), Measure("calibration_test", "number")
_REBINNINGS = {"half as many bins": 5, "twice as many bins": 20}
_MOST_UNMATCHED = 0.5
_MOST_STRATA = 200  # that are tested alone
_GAP = Metric.of(BASE, on_ratio=False)


@dataclass(frozen=True)
class Calibration(Evidence):
    """A comparison is of one pair of groups at one place: a bin that holds both or, last, the average over bins."""

    assessment: Assessment  # of a tally with bands
    bands: Bands
    tolerated: Band  # a check with other bins is held to the one that is nearest to failing
    bins: int | None = 10  # or else every band is one
    among: Tally | None = None  # the only people who are compared
    unknown_as: int | None = None  # a group whose place is taken by those of unknown group

    @cached_property
    def cuts(self) -> list[float]:
        return self.bands.quantile_cuts(self.bins) if self.bins else self.bands.cuts

    @property
    def average(self) -> int:
        """Its place."""
        return len(self.cuts) + 1

    @cached_property
    def edges(self) -> list[float]:
        return [-np.inf, *self.cuts, np.inf]

    @cached_property
    def tally(self) -> Tally:
        """Of those with a score, an outcome and a group. Its strata are layers: each declared stratum in each bin."""
        whole = self.among or self.assessment.tally
        if self.unknown_as is not None:
            others = np.where(whole.group == self.pairs.reference, whole.group, -1)
            whole = replace(whole, group=np.where(whole.groups.say_unknown[whole.group], self.unknown_as, others))
        is_placed = (whole.band >= 0) & (whole.stratum >= 0) & (whole.group >= 0)
        usable = whole.only(is_placed & ~np.isnan(whole.answers["outcome"]))
        layers = usable.stratum * self.average + self.bands.merged(usable.band, self.cuts)
        return replace(usable, stratum=recode(layers))

    @cached_property
    def _bin(self) -> Codes:
        """Of each layer."""
        bins = np.zeros(level_count(self.tally.stratum), dtype=np.intp)
        bins[self.tally.stratum] = self.bands.merged(self.tally.band, self.cuts)
        return bins

    def _by_bin(self, of_layers: Floats) -> Floats:
        return sum_by(self._bin, np.nan_to_num(of_layers), self.average)

    @cached_property
    def pairs(self) -> Pairs:
        return self.assessment.every_pair(_GAP).pairs

    def _sums(self, values: Floats) -> Floats:
        """Layers by groups."""
        tally, layers, groups = self.tally, len(self._bin), len(self.tally.groups)
        return sum_by(tally.stratum * groups + tally.group, values, layers * groups).reshape(layers, groups)

    @cached_property
    def people(self) -> Floats:
        return self._sums(self.tally.people)

    @cached_property
    def weight(self) -> Floats:
        return self._sums(self.tally.weight)

    @cached_property
    def _centered_score(self) -> Floats:
        return ratio(self._sums(self.tally.score_sums[:, 0]), self.weight)

    @cached_property
    def rate(self) -> Floats:
        return ratio(self._sums(self.tally.weight * self.tally.answers["outcome"]), self.weight)

    @cached_property
    def _spread(self) -> Floats:
        """Of the score within the groups, in each bin. NaN where it does not vary."""
        squares = self._sums(self.tally.score_sums[:, 1])
        spread = self._by_bin(squares - self.weight * self._centered_score**2).sum(axis=1)
        return np.where(spread > 1e-9 * self._by_bin(squares).sum(axis=1), spread, np.nan)

    @cached_property
    def _slopes(self) -> Floats:
        """Of the outcome on the score, in each bin. One where no group's score varies takes the slope over all bins."""
        deviation = self._centered_score - ratio(np.nansum(self.weight * self._centered_score), self.weight.sum())
        overall = ratio(np.nansum(self.weight * deviation * self.rate), np.nansum(self.weight * deviation**2))
        products = self._sums(self.tally.score_sums[:, 0] * self.tally.answers["outcome"])
        shared = self._by_bin(products - self.weight * self._centered_score * self.rate).sum(axis=1)
        return np.where(np.isnan(self._spread), overall if np.isfinite(overall) else 0, shared / self._spread)

    @cached_property
    def _layer_pull(self) -> Floats:
        first, second = self.weight[:, self.pairs.first], self.weight[:, self.pairs.second]
        return np.nan_to_num(ratio(first * second, first + second))

    @cached_property
    def _pull(self) -> Floats:
        """Bins by pairs: each one's weight in the average, which is also the precision of its gap."""
        return self._by_bin(self._layer_pull)

    @cached_property
    def _score_gaps(self) -> Floats:
        gaps = self._centered_score[:, self.pairs.first] - self._centered_score[:, self.pairs.second]
        return ratio(self._by_bin(self._layer_pull * gaps), self._pull)

    @cached_property
    def _explained(self) -> Floats:
        """Places by pairs: the part of the gap in the outcome that the groups' scores explain."""
        explained = self._slopes[:, None] * self._score_gaps
        return np.vstack([explained, ratio(np.nansum(self._pull * explained, axis=0), self._pull.sum(axis=0))])

    @cached_property
    def _explained_se(self) -> Floats:
        """From the noise in the slopes, which counts where groups lie apart within a bin."""
        squared, weight = self._sums(self.tally.squared_weight), self._by_bin(self.weight).sum(axis=1)
        noise = ratio(self._by_bin(squared * self.rate * (1 - self.rate)).sum(axis=1), weight)
        variance = np.nan_to_num((noise / self._spread)[:, None] * self._score_gaps**2)
        return np.sqrt(np.vstack([variance, (ratio(self._pull, self._pull.sum(axis=0)) ** 2 * variance).sum(axis=0)]))

    def _net_interval(self, place: int, compared: RateComparison, tail: float) -> tuple[Floats, Floats]:
        gap, (low, high) = compared.estimate, compared.interval(tail)
        net, further = gap - self._explained[place], critical_value(tail, np.inf) * self._explained_se[place]
        return net - np.hypot(gap - low, further), net + np.hypot(high - gap, further)

    @cached_property
    def _over_bins(self) -> RateComparison:
        return RateComparison(self.assessment.prefix, self.tally, _GAP.adjusted, self.pairs, self.levels)

    @cached_property
    def compared(self) -> list[RateComparison]:
        """The outcome's rates, at each place."""
        tally, average = self.tally, self._over_bins
        binned = (tally.only(self._bin[tally.stratum] == place) for place in range(self.average))
        metric = _GAP.adjusted if tally.strata else _GAP
        return [*(replace(average, tally=part, metric=metric) for part in binned), average]

    @cached_property
    def _is_shared(self) -> Flags:
        """Layers by pairs: whether both groups are there."""
        return (self.people[:, self.pairs.first] > 0) & (self.people[:, self.pairs.second] > 0)

    @cached_property
    def positions(self) -> tuple[Codes, Codes]:
        """Each comparison's place and pair."""
        pairs, places = np.nonzero(np.vstack([self._by_bin(self._is_shared * 1.0), np.ones(len(self.pairs))]).T)
        return places, pairs

    def position(self, index: int) -> tuple[int, int]:
        return int(self.positions[0][index]), int(self.positions[1][index])

    def of_pair(self, pair: int) -> list[int]:
        return [*np.flatnonzero(self.positions[1] == pair).tolist()]

    @cached_property
    def levels(self) -> Levels:  # type: ignore[override]
        people = np.vstack([self._by_bin(self.people), self.people.sum(axis=0)])
        return shared_levels(self.assessment.audit, self.pairs.fewer(people.T).T[self.positions])

    @cached_property
    def estimate(self) -> Floats:
        return np.asarray(
            (np.array([compared.estimate for compared in self.compared]) - self._explained)[self.positions]
        )

    def interval(self, tail: float) -> tuple[Floats, Floats]:
        ends = np.array([self._net_interval(place, compared, tail) for place, compared in enumerate(self.compared)])
        return ends[:, 0][self.positions], ends[:, 1][self.positions]

    @property
    def is_complete(self) -> bool:
        return self.tally.population.is_complete

    @property
    def is_clustered(self) -> bool:
        return bool(self.tally.clusters)

    @cached_property
    def objections(self) -> dict[Objection, Flags]:
        (places, pairs), sides = self.positions, (self.people[:, self.pairs.first], self.people[:, self.pairs.second])
        apart = ~(self._pull > 0)[self._bin]
        unmatched = np.maximum(*(ratio((side * apart).sum(axis=0), side.sum(axis=0)) for side in sides))
        too_little = np.array([lacks_counterparts(*both) for both in zip(sides[0].T, sides[1].T, strict=True)], bool)
        return {
            Objection.TOO_FEW_CLUSTERS: np.array([compared.has_too_few_clusters for compared in self.compared])[
                places, pairs
            ],
            Objection.UNKNOWN_LABEL: self.pairs.hold_unknown(self.tally.groups)[pairs],
            Objection.MOSTLY_UNMATCHED: (places == self.average) & (unmatched[pairs] > _MOST_UNMATCHED),
            Objection.TOO_LITTLE_COMPARED: (places == self.average) & too_little[pairs] & bool(self.tally.strata),
        }

    @cached_property
    def deciding_checks(self) -> Sequence[DecidingCheck]:
        """For lost rows, each bin and their average move as the groups' rates do when those are counted."""
        whole = self.assessment.tally.restored or self.assessment.tally
        pairs, is_blank = self.positions[1], whole.is_unknown(BASE.event)
        everyone, blank = whole.sums(BASE, ~is_blank), whole.sums(BASE, is_blank)
        losses = Losses.of_sums(self.pairs.at(pairs), self.tally.sums(BASE, self.tally.group >= 0), everyone, blank)
        # The average speaks for a pass, since a bin's wide interval would lose one to any blanks.
        decides = (self.positions[0] == self.average) | (self.intervals.adjusted_low * self.intervals.adjusted_high > 0)
        return [
            self._with_bends(),
            *(replace(each, applies=each.applies & decides) for each in losses.of_gaps(self.intervals)),
            *self._with_unknown(),
        ]

    @property
    def _has_unknown(self) -> bool:
        is_unknown = self.tally.groups.say_unknown
        return bool(is_unknown[self.assessment.tally.group].any() and not is_unknown[self.pairs.reference])

    def _with_unknown(self) -> Iterator[DecidingCheck]:
        """Within each bin, and in their average."""
        if not self._has_unknown:
            return
        (places, positions), against = self.positions, self.pairs.against_reference[:1]
        pairs, group = self.pairs.at(positions), int(self.pairs.first[against[0]])
        unknown = replace(self, unknown_as=group)
        people = np.column_stack([self.people * ~self.tally.groups.say_unknown[:-1], unknown.people[:, group]])
        for place, sizes in enumerate([*people, people.sum(axis=0)]):
            compared, means = unknown.compared[place], np.full(len(sizes) - 1, np.nan)
            usual = (places == place) & (pairs.second == pairs.reference)
            means[pairs.first[usual]], means[pairs.reference] = self.estimate[usual], 0
            gaps = compared.estimate - unknown._explained[place]
            theirs = Parts([], against, gaps, partial(unknown._net_interval, place, compared))
            for check in unknown_checks(self.intervals, pairs, theirs, sizes, means=means):
                yield replace(check, applies=check.applies & (places == place))

    def parts(self, passing: Codes) -> Iterator[Parts]:
        yield from self._unknown_group(passing)
        whole, averages = self.assessment.tally, np.flatnonzero(self.positions[0] == self.average)
        for decision, name in ((1, "among those selected"), (0, "among those not selected")):
            if (self.tally.answers["decision"] == decision).any():
                yield replace(self, among=whole.only(whole.answers["decision"] == decision))._as_parts(name, averages)
        yield from joined(
            [
                one_part(replace(self, among=tally)._as_parts(name, averages), name, averages[pair], pair)
                for name, pair, tally in whole.narrowed(self.pairs, np.flatnonzero(np.isin(averages, passing)))
            ]
        )
        for division in (whole.margins(), self._largest_strata()) if whole.strata else ():
            each = ((name, whole.only(np.isin(whole.stratum, strata))) for name, strata in division)
            yield from joined([replace(self, among=among)._as_parts(name, averages) for name, among in each])

    def _largest_strata(self) -> Iterator[tuple[str, Codes]]:
        whole = self.assessment.tally
        people = sum_by(whole.stratum + 1, whole.people)[1:]
        for stratum in np.argsort(-people, kind="stable")[:_MOST_STRATA]:
            if people[stratum] >= 2 * FEWEST_IN_A_PART:
                yield whole.name_stratum(stratum), np.array([stratum])

    def _unknown_group(self, passing: Codes) -> Iterator[Parts]:
        """Their average gap from the reference, as a part of each group's."""
        if not self._has_unknown:
            return
        averages, against = np.flatnonzero(self.positions[0] == self.average), self.pairs.against_reference
        unknown = replace(self, unknown_as=int(self.pairs.first[against[0]]))._as_parts(AMONG_UNKNOWN, averages)
        chosen = np.intersect1d(passing, averages[against])
        each = np.full(len(chosen), against[0])

        def interval(tail: float) -> tuple[Floats, Floats]:
            low, high = unknown.interval(tail)
            return low[each], high[each]

        yield Parts([AMONG_UNKNOWN] * len(chosen), chosen, unknown.estimate[each], interval, Objection.UNKNOWN_GROUP)

    def _as_parts(self, name: str, averages: Codes) -> Parts:
        compared = self._over_bins
        estimate = np.where(compared.has_too_few_clusters, np.nan, compared.estimate - self._explained[-1])
        return Parts([name] * len(averages), averages, estimate, partial(self._net_interval, -1, compared))

    def _with_bends(self) -> DecidingCheck:
        """One line across a bin invents or hides a gap if the outcome bends there. So each band gets its own."""
        tally, everyone = self.among or self.assessment.tally, np.arange(len(self.pairs))
        bins = self.bands.merged(tally.band, self.cuts)
        places = [*(tally.only(bins == place) for place in range(self.average)), tally]
        finer = [replace(self, bins=None, among=among) for among in places]
        each = [banded._as_parts("", everyone) for banded in finer]

        def interval(tail: float) -> tuple[Floats, Floats]:
            ends = np.array([parts.interval(tail) for parts in each])
            return ends[:, 0][self.positions], ends[:, 1][self.positions]

        estimate = np.array([parts.estimate for parts in each])[self.positions]
        intervals = Intervals.from_method(estimate, interval, self.levels)
        precision = np.vstack([self._pull, self._pull.sum(axis=0)])
        added_variance = ratio(precision, np.array([banded._pull.sum(axis=0) for banded in finer]))[self.positions] - 1
        se = (self.intervals.high - self.intervals.low) / (2 * critical_value(self.levels.tail, np.inf))
        shift_se, differs = se * np.sqrt(np.maximum(added_variance, 0)), np.abs(estimate - self.estimate) > 1e-9
        name = "finer bands of the score"
        return DecidingCheck(name, Objection.SHAPE_OF_CONTROLS, intervals, shift_se, True, applies=differs)

    def key(self, index: int) -> Key:
        place, pair = self.position(index)
        return replace(
            self.compared[place].key(pair, GAP), detail=None if place == self.average else f"bin={place + 1}"
        )

    def _statistic(self, index: int) -> float | None:
        """The score statistic, which stays finite when one group has no events. None where counts are too small."""
        place, pair = self.position(index)
        rates = self.compared[place].contrasts
        variance = rates.pooled_rate * (1 - rates.pooled_rate) * (ratio(1, rates.size) + ratio(1, rates.other_size))
        errors = np.hypot(np.sqrt(variance * np.maximum(rates.design_effect, 1)), self._explained_se[place])
        return None if rates.is_small[pair] else float(ratio(self.estimate[index], errors[pair]))

    def df(self, index: int) -> float:
        place, pair = self.position(index)
        return self.compared[place].df(pair)

    def figure(self, index: int) -> Estimate:
        (place, pair), statistic = self.position(index), self._statistic(index)
        estimate, low, high = (float(values[index]) for values in self.intervals.plain)
        return Estimate(
            self.key(index),
            estimate=estimate,
            se=float(np.hypot(self.compared[place].contrasts.se, self._explained_se[place])[pair]),
            low=low,
            high=high,
            p=None if statistic is None else float(two_sided_p(np.array(statistic), self.df(index))),
            df=self.df(index),
            method=self.compared[place].method(pair),
            reason=None if is_defined(estimate) else "the two groups have no range of scores, with outcomes, in common",
        )

    @cached_property
    def _rebinned(self) -> dict[str, "Calibration"]:
        return {name: replace(self, bins=bins) for name, bins in _REBINNINGS.items()}

    def _overlapping(self, other: "Calibration", index: int) -> list[int]:
        """Another binning's comparisons, over the scores of one of this one's."""
        place, pair = self.position(index)
        *binned, average = other.of_pair(pair)
        if place == self.average:
            return [average]
        (low, high), bins = self.edges[place : place + 2], other.positions[0]
        return [at for at in binned if other.edges[bins[at]] < high and low < other.edges[bins[at] + 1]]

    def variations_of(self, index: int) -> Iterator[Variation]:
        for name, other in self._rebinned.items():
            if overlapping := self._overlapping(other, index):
                nearness = self.tolerated.nearness_to_failing(other.intervals.at(overlapping))
                yield Variation(name, [other.intervals.at([overlapping[nearness.argmax()]])])
            else:
                yield Variation(name, [], "no such bin holds both groups at these scores")
        (_, pair), whole = self.position(index), self.assessment.tally
        groups = [self.pairs.first[pair], self.pairs.second[pair]]
        used, everyone = self.people[self._is_shared[:, pair]].sum(axis=0), whole.groups.sums(whole.group, whole.people)
        yield from rows_left_out(float(np.max(1 - ratio(used[groups], everyone[groups]))))

    def joint_test(self, pair: int) -> Estimate:
        """That no bin has a gap. Clusters tie bins together, so then it is Bonferroni's."""
        key, withheld = self.compared[-1].key(pair, TEST), self.objections[Objection.TOO_FEW_CLUSTERS]
        method = "Bonferroni over bins" if self.is_clustered else "chi-square over bins"
        usable = [
            index for index in self.of_pair(pair)[:-1] if is_defined(self._statistic(index)) and not withheld[index]
        ]
        if not usable:
            return Estimate.test(key, method, reason="no bin has enough of both groups")
        each, bins = np.array(list(map(self._statistic, usable))), len(usable)
        if self.is_clustered:
            least = float(two_sided_p(each, np.array(list(map(self.df, usable)))).min())
            return Estimate.test(key, method, float(np.abs(each).max()), min(1.0, least * bins), bins)
        return Estimate.test(key, method, float(each @ each), chi_square_p(float(each @ each), bins), bins)
