"""Rates and their comparisons where a group is known only by a probability."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from auditlang.aggregates.samples import CellSample, Numbers, draw
from auditlang.aggregates.score_bands import Bands
from auditlang.aggregates.subsets import FEWEST_CLUSTERS, Subset, clusters_for
from auditlang.estimators.rates.measures import Event, Metric, Rate
from auditlang.estimators.rates.tally import (
    as_numbers,
    is_selective,
    questions,
    strata_keys,
    strata_words,
    stratum_codes,
)
from auditlang.findings import judging
from auditlang.language.model import Attribute, Outcome, Policy, Population, Variable
from auditlang.query.asking import Ask
from auditlang.results.figures import Estimate
from auditlang.results.keys import CELLS_OF_A_FINDING, Key, Measure, Prefix
from auditlang.stats.arrays import Codes, Flags, Floats, ratio, standard_error
from auditlang.stats.distributions import two_sided_p
from auditlang.stats.influence import Influence, logarithm, quotient
from auditlang.stats.intervals import Intervals
from auditlang.stats.membership import Membership
from auditlang.stats.multiplicity import Levels
from auditlang.stats.proportions import SMALL_CELL

ESTIMATORS = {"linear": "", "weighted": "weighted_"}  # each with the start of its ids
_TOO_FEW = (
    "No verdict is given: with probabilities this uncertain, the rarer result rests on fewer than five people’s worth "
    "of information."
)


@dataclass(frozen=True)
class Reading:
    """One estimator's figure."""

    figure: Estimate
    intervals: Intervals
    doubt: str | None  # why it can bear no verdict


@dataclass(frozen=True)
class Inferred:
    prefix: Prefix
    population: Population
    policy: Policy
    outcome: Outcome | None
    attribute: Attribute
    strata: Sequence[Variable]
    drawn: CellSample
    answers: dict[str, Floats]  # for each cell: the share that has the decision, and the outcome; or NaN
    stratum: Codes
    band: Codes
    _rates: dict[tuple[Rate, bool, str], list[Influence]] = field(default_factory=dict, init=False)

    def say(self, template: str) -> str:
        return template.format(
            decision=self.policy.label,
            outcome=self.outcome.label if self.outcome else "",
            attribute=f"inferred membership (“{self.attribute.label}”)",
            strata=strata_words(self.strata),
            people=self.population.unit.many,
        )

    def key(self, estimator: str, measure: Measure) -> Key:
        """It is a model's. A public version has the weighted estimator's only where that is judged."""
        discloses = CELLS_OF_A_FINDING if ESTIMATORS[estimator] else measure.discloses
        estimated = Measure(ESTIMATORS[estimator] + measure.name, measure.scale, discloses)
        return Key(self.prefix, estimated, attribute=self.attribute.name)

    def deciding(self, measure: Metric) -> Metric:
        return measure.adjusted if self.strata else measure

    def _share(self, event: Event | None) -> Floats:
        if event is None:
            return np.ones(len(self.stratum))
        return self.answers[event.of] if event.happened else 1 - self.answers[event.of]

    def _cells(self, rate: Rate, is_adjusted: bool) -> Flags:
        return np.asarray(
            ~np.isnan(self._share(rate.event) * self._share(rate.given)) & ((self.stratum >= 0) | (not is_adjusted))
        )

    def membership(self, rate: Rate, is_adjusted: bool) -> Membership:
        strata = np.maximum(self.stratum, 0) * is_adjusted
        return Membership(self.drawn.sample, self._cells(rate, is_adjusted), strata)

    def _is_hidden(self, rate: Rate) -> bool:
        reads_outcome = rate.given is not None and rate.given.of == "outcome"
        return reads_outcome and bool(is_selective(self.answers, self.drawn.sample.people, np.sum))

    def rates(self, rate: Rate, is_adjusted: bool, estimator: str) -> list[Influence]:
        """Among members and others."""
        if (key := (rate, is_adjusted, estimator)) not in self._rates:
            self._rates[key] = self._estimated(*key)
        return self._rates[key]

    def _estimated(self, rate: Rate, is_adjusted: bool, estimator: str) -> list[Influence]:
        """The probability holds only among everyone, so a conditional rate is a quotient of two rates among them."""
        membership, given = self.membership(rate, is_adjusted), np.nan_to_num(self._share(rate.given))
        if self._is_hidden(rate):
            return [self.drawn.sample.constant(np.nan)] * 2
        both = membership.rates(np.nan_to_num(self._share(rate.event)) * given, estimator == "weighted")
        return list(map(quotient, both, membership.rates(given, estimator == "weighted")) if rate.given else both)

    def compare(self, measure: Metric, estimator: str, levels: Levels) -> Reading:
        members, others = self.rates(measure.rate, measure.is_adjusted, estimator)
        found = logarithm(members) - logarithm(others) if measure.on_ratio else members - others
        return self.reading(self.key(estimator, measure.measure), found, measure, estimator, levels)

    def rate_figures(self, rate: Rate, estimator: str, levels: Levels) -> Iterator[Estimate]:
        for side, found in zip(("true", "false"), self.rates(rate, False, estimator), strict=True):
            key = replace(self.key(estimator, rate.measure), group=f"{self.attribute.name}={side}")
            found = found if -1e-9 <= found.estimate <= 1 + 1e-9 else found * np.nan
            figure = self.reading(key, found, Metric.of(rate, False), estimator, levels).figure
            low, high = np.clip(np.array([figure.low, figure.high], dtype=float), 0, 1).tolist()
            yield replace(figure, low=low, high=high, p=None)

    def reading(self, key: Key, found: Influence, of: Metric, estimator: str, levels: Levels) -> Reading:
        """A ratio is given as its logarithm."""
        membership = self.membership(of.rate, of.is_adjusted)
        estimate, df = np.array([found.estimate]), membership.df
        variance = self.drawn.sample.variance(found) if found.is_defined else np.nan
        se = standard_error(np.array([variance if variance > 1e-24 else 0]))
        intervals = Intervals.from_errors(estimate, se, df, levels)
        if key.measure.scale == "ratio":
            intervals = intervals.mapped(np.exp)
        figure = Estimate(
            key,
            estimate=float(intervals.estimate[0]),
            se=float(se[0]),
            low=float(intervals.low[0]),
            high=float(intervals.high[0]),
            p=float(two_sided_p(ratio(estimate, se), df)[0]),
            df=df,
            method=self.drawn.method(f"{estimator} estimator"),
            reason=None if np.isfinite(intervals.estimate[0]) else self._why_undefined(of.rate, membership),
        )
        return Reading(figure, intervals, self._doubt(of.rate, membership))

    def _why_undefined(self, rate: Rate, membership: Membership) -> str:
        if self._is_hidden(rate):
            return "the outcome is recorded over twice as often after one decision as after the other"
        if not membership.varies:
            return "the probability does not vary among those who can be compared"
        return "this estimator puts a rate that it needs at or below zero, or above 100%"

    def _doubt(self, rate: Rate, membership: Membership) -> str | None:
        sample = self.drawn.sample
        if any(len(np.unique(codes[membership.cells])) < FEWEST_CLUSTERS for codes in sample.clusters):
            return judging.TOO_FEW_CLUSTERS
        event, given = self._share(rate.event), self._share(rate.given)
        rarer = min(membership.mean(np.nan_to_num(own * given)).estimate for own in (event, 1 - event))
        return None if rarer * membership.information >= SMALL_CELL else _TOO_FEW


def infer(
    prefix: Prefix,
    rows: Subset,
    policy: Policy,
    outcome: Outcome | None,
    attribute: Attribute,
    strata: Sequence[Variable],
    bands: Bands | None,
) -> Ask[Inferred | None]:
    """None if no row has the probability."""
    clusters, asked = clusters_for(attribute, rows.population.clusters), questions(policy, outcome)
    (p,) = attribute.values
    subset = rows.within(attribute.known).having(rows.sampling_needs(clusters))
    keys = (*asked.values(), *([bands.key] if bands else []))
    drawn = yield from draw(subset, Numbers((p, p * p)), keys, clusters, strata_keys(strata))
    if drawn is None:
        return None
    table = drawn.table
    answers = {name: as_numbers(table, value) for name, value in asked.items()}
    band = bands.of_cells(table) if bands else np.full(table.size, -1)
    return Inferred(
        prefix, rows.population, policy, outcome, attribute, strata, drawn, answers, stratum_codes(table, strata), band
    )
