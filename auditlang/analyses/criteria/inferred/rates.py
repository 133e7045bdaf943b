"""Rates and their comparisons where groups are known only by probabilities."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, partial, reduce
from itertools import product

import numpy as np

from auditlang.aggregates.inferred_groups import TOO_VAGUE, InferredGroups, summed_chances
from auditlang.aggregates.pairs import Pairs
from auditlang.aggregates.samples import CellSample, Summands, cell_sample
from auditlang.aggregates.score_bands import Bands
from auditlang.aggregates.subsets import FEWEST_CLUSTERS, Subset, clusters_for
from auditlang.estimators.differences import Estimated
from auditlang.estimators.estimates import Estimates
from auditlang.estimators.evidence import DecidingCheck, Parts, SecondEstimator, Variation, rows_left_out
from auditlang.estimators.losses import Losses, moved_by, restoring_check, unknown_checks
from auditlang.estimators.parts import joined, where
from auditlang.estimators.rates.comparisons import RateComparison
from auditlang.estimators.rates.measures import Event, Metric, Rate
from auditlang.estimators.rates.tally import (
    Tally,
    as_numbers,
    is_selective,
    questions,
    strata_keys,
    stratum_codes,
    words_for,
)
from auditlang.expressions import Expr
from auditlang.language.model import Outcome, Policy, Population, Variable
from auditlang.language.probabilities import Probability
from auditlang.query.asking import Ask
from auditlang.results.figures import Estimate, Objection
from auditlang.results.keys import CELLS_OF_A_FINDING, Key, Measure, Prefix
from auditlang.stats.arrays import Codes, Flags, Floats, ratio, standard_error
from auditlang.stats.distributions import two_sided_p
from auditlang.stats.each_stratum import hardly_varies
from auditlang.stats.influence import Influence, logarithm, quotient
from auditlang.stats.intervals import Intervals
from auditlang.stats.losses import OutcomeSums
from auditlang.stats.membership import FEWEST_TO_ESTIMATE, Membership, contrast
from auditlang.stats.multiplicity import Levels
from auditlang.stats.power import LogPower, PowerCurves
from auditlang.stats.proportions import SMALL_CELL

ESTIMATORS = {"linear": "", "weighted": "weighted_"}  # each with the start of its ids
_MOST_PARTS = 12  # of one variable; each takes a pass over the cells


@dataclass(frozen=True)
class Inferred:
    prefix: Prefix
    population: Population
    policy: Policy
    outcome: Outcome | None
    attribute: Probability
    strata: Sequence[Variable]
    drawn: CellSample
    answers: dict[str, Floats]  # for each cell: the share that has the decision, and the outcome; or NaN
    stratum: Codes
    band: Codes
    restored: "Inferred | None" = None  # with the rows that a blank weight or an undecided `keep` leaves out
    by_sides: "Inferred | None" = None  # if any answer is blank: in cells on either side of each mean probability
    unknown: Tally | None = None  # of those who have the probability and then, if there are any, those who lack it
    _rates: dict[tuple[Rate, bool, str], list[Influence]] = field(default_factory=dict, init=False)
    _memberships: dict[tuple[Rate, bool], Membership] = field(default_factory=dict, init=False)

    @cached_property
    def groups(self) -> InferredGroups:
        return InferredGroups.of(self.attribute, self.population)

    @property
    def are_named(self) -> bool:
        """The groups, and not just members and others."""
        return bool(self.attribute.names)

    @property
    def pairs(self) -> Pairs:
        return Pairs.every(len(self.groups), 0)

    @property
    def against_reference(self) -> Pairs:
        return self.pairs.at(self.pairs.against_reference)

    def say(self, template: str) -> str:
        words = words_for(self.population, self.policy, self.outcome, self.strata)
        return template.format(attribute=f"inferred {self.attribute.label}", **words)

    def key(self, estimator: str, measure: Measure, pair: Pairs | None = None) -> Key:
        """It is a model's. A public version has the weighted estimator's only where that is judged."""
        discloses = CELLS_OF_A_FINDING if ESTIMATORS[estimator] else measure.discloses
        estimated = Measure(ESTIMATORS[estimator] + measure.name, measure.scale, discloses)
        if pair and self.are_named:
            return pair.key_of(self.prefix, estimated, 0, self.groups)
        return Key(self.prefix, estimated, attribute=self.attribute.name)

    def deciding(self, measure: Metric) -> Metric:
        return measure.adjusted if self.strata else measure

    def share(self, event: Event | None) -> Floats:
        if event is None:
            return np.ones(len(self.stratum))
        return self.answers[event.of] if event.happened else 1 - self.answers[event.of]

    def membership(self, rate: Rate, is_adjusted: bool) -> Membership:
        if (key := (rate, is_adjusted)) not in self._memberships:
            strata = np.maximum(self.stratum, 0) * is_adjusted
            self._memberships[key] = Membership(self.drawn.sample, self._cells(*key), strata, len(self.groups))
        return self._memberships[key]

    def _cells(self, rate: Rate, is_adjusted: bool) -> Flags:
        return ~np.isnan(self.share(rate.event) * self.share(rate.given)) & ((self.stratum >= 0) | (not is_adjusted))

    def blanks(self, rate: Rate) -> Flags:
        return (self.share(rate.given) != 0) & ~self._cells(rate, is_adjusted=False)

    def people(self, rate: Rate) -> Floats:
        """How many of each group are estimated to count toward the rate, and how many might but for a blank."""
        sample = self.drawn.sample
        chances = sample.moments.mean[:, : len(self.groups) - 1]
        counts = np.nan_to_num(self.share(rate.given)) * self._cells(rate, is_adjusted=False), self.blanks(rate)
        everyone = Membership(sample, sample.everyone, np.zeros(len(self.stratum), dtype=np.intp), len(self.groups))
        shares = [[share.estimate for share in everyone.rates(each * 1.0, False)] for each in counts]
        sizes = sample.people @ np.column_stack([1 - chances.sum(axis=1), chances])
        return np.asarray(np.clip(np.nan_to_num(shares), 1e-9, 1) * sizes)

    def blanks_p(self, rate: Rate) -> float | None:
        """That each probability is as high among those who lack a value as among the rest. None if nobody does."""
        sample, can_count = self.drawn.sample, self.share(rate.given) != 0
        is_blank = self.blanks(rate)
        if not is_blank.any():
            return None
        columns = map(self.drawn.column, range(len(self.groups) - 1))
        gaps = [sample.mean(is_blank, column) - sample.mean(can_count & ~is_blank, column) for column in columns]
        t = np.array([ratio(gap.estimate, np.sqrt(sample.variance(gap))) for gap in gaps if gap.is_defined])
        return float(np.fmin.reduce(two_sided_p(t, sample.people[is_blank].sum()) * len(gaps), initial=1))

    def extremes(self, pair: Pairs) -> Iterator["Inferred"]:
        """With the blank decisions, or outcomes, filled in so as to move that pair's gap one way or the other."""
        sample, count = self.drawn.sample, len(self.groups)
        everyone = Membership(sample, sample.everyone, np.zeros(len(self.stratum), dtype=np.intp), count)
        raises_the_gap = everyone.pull(contrast(count, pair.first[0], pair.second[0])) > 0
        for side, (name, answers) in product((raises_the_gap, ~raises_the_gap), self.answers.items()):
            if np.isnan(answers).any():
                yield replace(self, answers={**self.answers, name: np.where(np.isnan(answers), side, answers)})

    def is_hidden(self, rate: Rate) -> bool:
        reads_outcome = rate.given is not None and rate.given.of == "outcome"
        return reads_outcome and bool(is_selective(self.answers, self.drawn.sample.people, np.sum))

    def rates(self, rate: Rate, is_adjusted: bool, estimator: str) -> list[Influence]:
        """In each group."""
        if (key := (rate, is_adjusted, estimator)) not in self._rates:
            self._rates[key] = self._estimated(*key)
        return self._rates[key]

    def _estimated(self, rate: Rate, is_adjusted: bool, estimator: str) -> list[Influence]:
        """The probability holds only among everyone, so a conditional rate is a quotient of two rates among them."""
        membership, given = self.membership(rate, is_adjusted), np.nan_to_num(self.share(rate.given))
        if self.is_hidden(rate):
            return [self.drawn.sample.constant(np.nan)] * len(self.groups)
        both = membership.rates(np.nan_to_num(self.share(rate.event)) * given, estimator == "weighted")
        return list(map(quotient, both, membership.rates(given, estimator == "weighted"))) if rate.given else both

    def compare(
        self, metric: Metric, levels: Levels, share_lost: float = 0, pairs: Pairs | None = None
    ) -> "BothEstimators":
        """Every pair of groups, unless some are given."""
        on_scale = logarithm if metric.on_ratio else None
        found = self.contrasted(metric, metric.measure, on_scale, pairs or self.pairs, levels)
        return replace(found, share_lost=share_lost)

    def contrasted(
        self,
        metric: Metric,
        measure: Measure,
        on_scale: Callable[[Influence], Influence] | None,
        pairs: Pairs,
        levels: Levels,
    ) -> "BothEstimators":
        rates = [self.rates(metric.rate, metric.is_adjusted, estimator) for estimator in ESTIMATORS]
        rates = [list(map(on_scale, each)) for each in rates] if on_scale else rates
        gaps = [each[one] - each[other] for one, other in zip(pairs.first, pairs.second, strict=True) for each in rates]
        return BothEstimators(self, metric, measure, gaps, pairs.at(np.arange(len(gaps)) // 2), levels)

    def judged(self, metric: Metric, levels: Levels, share_lost: float, tests: int = 1) -> "BothEstimators":
        """Pairs of which the probabilities tell too little to fail take no share of the error rate."""
        found = self.compare(self.deciding(metric), levels, share_lost)
        able = max(int((~found.lacks_information).sum()) // 2, 1)
        return replace(found, levels=replace(levels, comparisons=tests * able))

    def rate_figures(self, rate: Rate, group: int, levels: Levels) -> Iterator[Estimate]:
        rates = (self.rates(rate, False, estimator)[group] for estimator in ESTIMATORS)
        possible = [found if -1e-9 <= found.estimate <= 1 + 1e-9 else found * np.nan for found in rates]
        alone = Pairs(np.full(2, group), np.full(2, group), group)
        for figure in BothEstimators(self, Metric.of(rate, False), rate.measure, possible, alone, levels).figures:
            yield replace(figure, key=replace(figure.key, group=self.groups[group].id, reference=None))


def estimator_at(index: int) -> str:
    return list(ESTIMATORS)[index % 2]


@dataclass(frozen=True)
class BothEstimators(Estimated):
    """For each pair of groups in turn, one figure by the linear estimator and then by the weighted one."""

    inferred: Inferred
    metric: Metric  # whose rate it rests on
    measure: Measure
    influences: Sequence[Influence]  # for a ratio, of its logarithm
    pairs: Pairs  # of each figure. A group that is paired with itself has its rate
    levels: Levels
    share_lost: float = 0

    @property
    def _membership(self) -> Membership:
        return self.inferred.membership(self.metric.rate, self.metric.is_adjusted)

    def pair(self, index: int) -> Pairs:
        return self.pairs.at(np.array([index]))

    @property
    def linear(self) -> range:
        return range(0, len(self.pairs), 2)

    @property
    def _contrasts(self) -> Iterator[Floats]:
        count = len(self.inferred.groups)
        for one, other in zip(self.pairs.first[::2], self.pairs.second[::2], strict=True):
            yield contrast(count, one, 0) - self._membership.shares if one == other else contrast(count, one, other)

    @cached_property
    def _information(self) -> Floats:
        return np.repeat([self._membership.information(each) for each in self._contrasts], 2)

    @cached_property
    def estimates(self) -> Estimates:  # type: ignore[override]
        sample = self.inferred.drawn.sample
        variance = np.array([sample.variance(found) if found.is_defined else np.nan for found in self.influences])
        se = standard_error(np.where(variance > 1e-24, variance, 0))
        df = np.repeat([self._membership.df(each) for each in self._contrasts], 2)
        is_vague = (self._information < FEWEST_TO_ESTIMATE) & (self.inferred.are_named and self._membership.varies)
        found = Estimates(np.array([each.estimate for each in self.influences]), se, df, [None] * len(df), "")
        found = found.without(is_vague, TOO_VAGUE)
        reasons = zip(found.reasons, np.isfinite(found.estimate), strict=True)
        return replace(found, reasons=[why or (None if is_known else self._why_undefined) for why, is_known in reasons])

    @property
    def are_logarithms(self) -> bool:
        return self.measure.scale == "ratio"

    def key(self, index: int, measure: Measure) -> Key:
        return self.inferred.key(estimator_at(index), measure, self.pair(index))

    def figure(self, index: int) -> Estimate:
        figure = self.figure_for(self.key(index, self.measure), index, self.measure.scale != "share")
        return replace(figure, method=self.inferred.drawn.method(f"{estimator_at(index)} estimator"))

    @cached_property
    def figures(self) -> list[Estimate]:
        """Against the reference."""
        return list(map(self.figure, self.pairs.against_reference.tolist()))

    @property
    def clearest(self) -> int:
        """The linear figure against the reference that lies the most standard errors from parity."""
        clarity = np.nan_to_num(np.abs(ratio(self.estimates.estimate, self.estimates.se)), nan=-1)
        return int(max(self.pairs.against_reference[::2], key=clarity.__getitem__))

    @property
    def _why_undefined(self) -> str:
        if self.inferred.is_hidden(self.metric.rate):
            return "the outcome is recorded over twice as often after one decision as after the other"
        if not self._membership.varies:
            return "the probability does not vary among those who can be compared"
        return "this estimator puts a rate that it needs at or below zero, or above 100%"

    @property
    def lacks_information(self) -> Flags:
        membership, rate = self._membership, self.metric.rate
        event, given = self.inferred.share(rate.event), self.inferred.share(rate.given)
        rarer = min(membership.mean(np.nan_to_num(result * given)).estimate for result in (event, 1 - event))
        return ~(rarer * self._information >= SMALL_CELL)

    @cached_property
    def objections(self) -> dict[Objection, Flags | bool]:
        clusters = (len(np.unique(codes[self._membership.cells])) for codes in self.inferred.drawn.sample.clusters)
        return {
            Objection.TOO_FEW_CLUSTERS: any(count < FEWEST_CLUSTERS for count in clusters),
            Objection.TOO_LITTLE_INFORMATION: self.lacks_information,
            Objection.TOO_LITTLE_COMPARED: self._compares_too_little,
        }

    @property
    def _compares_too_little(self) -> bool:
        membership = self._membership
        if not (self.metric.is_adjusted and membership.cells.any()):
            return False
        moments, strata = membership.sample.moments.only(membership.cells), membership.strata[membership.cells]
        return any(hardly_varies(moments, column, strata) for column in range(membership.groups - 1))

    def _with_blank_strata(self) -> DecidingCheck:
        """Each gap moves as it does with nothing held equal, when those who have no stratum are counted."""
        inferred = self.inferred
        known, everyone = (
            self._among(replace(inferred, stratum=np.minimum(inferred.stratum, 0) * is_needed)).estimates.estimate
            for is_needed in (1, 0)
        )
        move = np.exp(everyone - known).__mul__ if self.are_logarithms else (everyone - known).__add__
        lost = np.average(inferred.stratum < 0, weights=inferred.drawn.sample.people)
        return restoring_check(self.intervals.mapped(move), self.estimates.se * np.sqrt(lost))

    @cached_property
    def deciding_checks(self) -> Sequence[DecidingCheck]:
        inferred, whole, checks = self.inferred, self.inferred.restored or self.inferred, []
        if inferred.restored:
            lost = max(1 - inferred.drawn.people / inferred.restored.drawn.people, 0)
            intervals = self._among(inferred.restored).intervals
            checks.append(restoring_check(intervals, self.estimates.se * np.sqrt(lost)))
        if self.metric.is_adjusted and (inferred.stratum < 0).any():
            checks.append(self._with_blank_strata())
        p = whole.blanks_p(self.metric.rate)
        if p is not None and inferred.by_sides:
            ends = zip(*(self._extremes(inferred.by_sides, index) for index in self.linear), strict=True)
            people, blank = whole.people(self.metric.rate)
            recorded = OutcomeSums.of_counts(people, np.clip(self._rates, 0, 1))
            losses = replace(Losses.of_sums(self.pairs, recorded, recorded, OutcomeSums.of_counts(blank)), p=p)
            rates = losses.sides(self._rates) if self.metric.on_ratio else None
            extremes = losses.moving(partial(moved_by, self.intervals, rates=rates))
            checks += losses.filling(extremes, list(map(Intervals.joined, ends)))
        if unknown := self._unknown:
            people, on_ratio = inferred.people(self.metric.rate)[0], self.metric.on_ratio
            pooled = ratio(people @ self._rates, people.sum())
            means = ratio(self._rates, pooled) if on_ratio else self._rates - pooled
            sizes = np.append(people, unknown.rates.counted[unknown.pairs.first])
            checks += unknown_checks(self.intervals, self.pairs, unknown, sizes, on_ratio, means)
        return checks

    @cached_property
    def _rates(self) -> Floats:
        """Of each group, by the linear estimator."""
        rates = self.inferred.rates(self.metric.rate, self.metric.is_adjusted, "linear")
        return np.array([rate.estimate for rate in rates])

    @cached_property
    def _unknown(self) -> RateComparison | None:
        """Those who lack the probability, against those who have it."""
        if not (tally := self.inferred.unknown):
            return None
        lacking = [group.key for group in tally.groups.members].index((True,))
        pair = Pairs(np.array([lacking]), np.array([1 - lacking]), 1 - lacking)
        return RateComparison(self.inferred.prefix, tally, self.metric, pair, self.levels)

    def _among(self, rows: Inferred) -> "BothEstimators":
        return rows.compare(self.metric, self.levels, pairs=self.pairs.at(np.array(self.linear)))

    def _extremes(self, by_sides: Inferred, index: int) -> tuple[Intervals, Intervals]:
        pair = self.pair(index)
        filled = [each.compare(self.metric, self.levels, pairs=pair).intervals for each in by_sides.extremes(pair)]
        filled.sort(key=lambda each: np.nan_to_num(each.estimate[0], nan=self.estimate[index]))
        return filled[0], filled[-1]

    def parts(self, passing: Codes) -> Iterator[Parts]:
        if unknown := self._unknown:
            yield from unknown.as_unknown(unknown.pairs.at(np.zeros(len(self.pairs), dtype=np.intp)), passing)
        yield from self._each_level()

    def _each_level(self) -> Iterator[Parts]:
        """Each level of each variable of the strata, with the others held equal."""
        inferred, table = self.inferred, self.inferred.drawn.table
        for variable in inferred.strata if self.metric.is_adjusted else ():
            codes, found = table.codes(variable.keys), []
            levels = np.unique(codes[inferred.stratum >= 0]).tolist()
            for level in levels if 1 < len(levels) <= _MOST_PARTS else ():
                there = replace(inferred, stratum=np.where(codes == level, inferred.stratum, -1))
                part, name = self._among(there), where(table, [variable], codes, level)
                estimate = np.where(reduce(np.logical_or, part.objections.values()), np.nan, part.estimate)
                found.append(Parts([name] * len(estimate), np.arange(len(estimate)), estimate, part.interval))
            yield from joined(found)

    @property
    def second_estimator(self) -> SecondEstimator:
        other = np.arange(len(self.pairs)) ^ 1
        return SecondEstimator(self.intervals.at(other), ratio(self.estimates.se[other], self.estimates.se))

    @property
    def is_complete(self) -> bool:
        return self.inferred.population.is_complete

    @property
    def is_clustered(self) -> bool:
        return bool(self.inferred.drawn.clusters)

    def variations_of(self, index: int) -> list[Variation]:
        other = Variation(f"the {estimator_at(index ^ 1)} estimator", [self.intervals.at([index ^ 1])])
        return [other, *rows_left_out(self.share_lost)]

    def power_curves(self, chosen: Codes) -> PowerCurves:
        found = self.estimates.at(chosen)
        return LogPower(found.estimate, found.se, found.df) if self.metric.on_ratio else super().power_curves(chosen)


def infer(
    prefix: Prefix,
    policy: Policy,
    outcome: Outcome | None,
    attribute: Probability,
    strata: Sequence[Variable],
    bands: Bands | None,
    rows: Subset,
    finer: Sequence[Expr],
) -> Ask[Inferred | None]:
    """None if no row has the probability."""
    clusters, asked = clusters_for(attribute, rows.population.clusters), questions(policy, outcome)
    subset = rows.within(attribute.known).having(rows.sampling_needs)
    chances, alike = summed_chances(attribute, bool(clusters))
    keys = (*asked.values(), *([bands.key] if bands else []), *alike, *finer)
    drawn = yield from cell_sample(subset, Summands(chances), keys, clusters, strata_keys(strata))
    if drawn is None:
        return None
    table = drawn.table
    answers = {name: as_numbers(table, value) for name, value in asked.items()}
    band = bands.of_cells(table) if bands else np.full(table.size, -1)
    return Inferred(
        prefix, rows.population, policy, outcome, attribute, strata, drawn, answers, stratum_codes(table, strata), band
    )
