"""One outcome's gains: the rows behind them, each rule's, their differences, their projections and their checks."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from itertools import chain
from math import comb

import numpy as np

from auditlang.aggregates.groups import Groups, find_groups
from auditlang.aggregates.inner_bands import InnerBands, find_inner_bands
from auditlang.aggregates.lost_rows import LostRows
from auditlang.aggregates.pairs import Pairs
from auditlang.aggregates.samples import CellSample, Summands, cell_sample, find_summands
from auditlang.aggregates.subsets import FEWEST_CLUSTERS, Need, Subset
from auditlang.analyses.policies.contenders import Contender
from auditlang.analyses.policies.losses import filling_checks, put_back, without_decisions, without_outcomes
from auditlang.analyses.policies.settings import Policies
from auditlang.analyses.study import Study
from auditlang.estimators.differences import NO_ROWS, Differences
from auditlang.estimators.estimates import Estimates
from auditlang.estimators.evidence import DecidingCheck, Parts, Variation, rows_left_out
from auditlang.estimators.losses import Losses, restoring_check
from auditlang.estimators.parts import parts_of
from auditlang.estimators.rule_learning.gains import Deployed, Evaluation, value_of
from auditlang.estimators.trials import Trial, examine_losses, find_arms
from auditlang.estimators.unassigned import unassigned_parts
from auditlang.expressions import Expr, all_known
from auditlang.findings.changes import established
from auditlang.language.model import Outcome, Policy
from auditlang.query.asking import Ask, both, together
from auditlang.results.figures import Figure, Objection
from auditlang.results.keys import GROUP_CELLS, Key, Measure, Prefix
from auditlang.stats.arrays import Flags
from auditlang.stats.intervals import Intervals
from auditlang.stats.multiplicity import Levels
from auditlang.text.losses import of_unknown

# For an outcome that is a yes or no, a number here is in points.
GAIN = Measure("gain", "number", GROUP_CELLS)
HOLDOUT_GAIN = Measure("holdout_gain", "number")
PROJECTED_GAIN = Measure("projected_gain", "number")
AGAINST_BEST = Measure("against_best", "number")
AGAINST_UNCONSTRAINED = Measure("against_unconstrained", "number")
SHARE_UNTESTED = Measure("share_untested", "share")
_UNDEFINED = Estimates.undefined(range(1), NO_ROWS)


@dataclass(frozen=True)
class Samples:
    numbers: Summands
    everyone: CellSample | None
    holdout: CellSample | None  # the same, unless a rule is learned
    other_splits: list[CellSample | None]
    with_losses: Callable[[Trial], Trial]
    restored: Sequence["Samples"] = ()  # one, if rows were lost to a blank weight or an undecided `keep`
    blank: LostRows | None = None  # where outcomes may be
    by_group: Sequence[tuple[Groups, "Samples"]] = ()  # with cells divided by each attribute
    by_band: Sequence[tuple[InnerBands, "Samples"]] = ()  # and by each number from which its groups were cut
    undecided: LostRows | None = None  # by arm, where some rule gives some rows no decision
    unassigned: Sequence[Parts] = ()


def needs(settings: Policies, contenders: Sequence[Contender], outcome: Outcome) -> list[Need]:
    """Every rule is judged on the same rows."""
    return [
        *Subset.kept(settings.population).sampling_needs,
        (f"no {outcome.label}", outcome.value.is_known()),
        ("no decision from some rule", all_known(value_of(rule.tested) for rule in contenders)),
    ]


def gather(
    settings: Policies, study: Study, contenders: Sequence[Contender], conditions: Sequence[Expr], outcome: Outcome
) -> Ask[Samples]:
    arms, clusters = settings.treatment.arms, settings.population.clusters
    subset = Subset.kept(settings.population).within(arms.known).having(needs(settings, contenders, outcome))
    usable = all_known([outcome.value, *(value_of(rule.tested) for rule in contenders)])
    numbers, with_losses = yield from both(
        find_summands(subset, outcome), examine_losses(settings.treatment, settings.population, usable)
    )
    settings.require_unit_tolerance(outcome, numbers.limits)
    tested = [rule.tested for rule in contenders]

    def drawing(
        rows: Subset, policies: Sequence[Policy], extra: Sequence[Expr] = (), numbers: Summands = numbers
    ) -> Ask[CellSample | None]:
        values = list(map(value_of, policies))
        return cell_sample(rows.within(all_known(values)), numbers, (*arms.keys, *values, *extra), clusters)

    asks = [drawing(subset, tested, conditions)]
    if any(rule.learner for rule in contenders):
        coarser = [rule.coarser for rule in contenders if rule.coarser]
        asks.append(drawing(study.unseen_by(settings.policies, subset), [*tested, *coarser], conditions))
        relearned = zip(*(rule.other_splits for rule in contenders if rule.other_splits), strict=True)
        for split, again in enumerate(relearned, 1):
            asks.append(drawing(study.unseen_by(settings.policies, subset, split), again))
    everyone, *holdouts = yield from together(asks)
    samples = Samples(numbers, everyone, holdouts[0] if holdouts else everyone, holdouts[1:], with_losses)
    if settings.tolerance is None or everyone is None:
        return samples

    def redrawn(rows: Subset, summands: Summands, keys: Sequence[Expr] = ()) -> Ask[Samples]:
        parts = [rows, study.unseen_by(settings.policies, rows)] if holdouts else [rows]
        drawn = yield from together(drawing(part, tested, keys, summands) for part in parts)
        return replace(samples, everyone=drawn[0], holdout=drawn[-1])

    widened, blank = yield from both(
        put_back(Subset.kept(settings.population), arms, outcome),
        without_outcomes(settings.population, arms, outcome, numbers, tested),
    )
    restored = yield from together(redrawn(rows, numbers) for rows in widened)
    by_group = yield from together(
        both(find_groups(by, subset), redrawn(subset, numbers, by.keys))
        for by in settings.tested_by
        if not (by.areas or by.joined_by)  # which would need their own clusters
    )
    banded = (by for by in settings.tested_by if not (by.areas or by.joined_by))
    bands = list(chain(*(yield from together(find_inner_bands(by, subset, everyone.table.size) for by in banded))))
    by_band = yield from together(redrawn(subset, numbers, [each.key]) for each in bands)
    found = yield from find_arms(settings.treatment, settings.population)
    undecided, unassigned = yield from both(
        without_decisions(settings.population, arms, outcome, numbers, needs(settings, contenders, outcome)),
        unassigned_parts(settings.population, found, outcome, len(contenders)),
    )
    samples = replace(samples, restored=restored, blank=blank, undecided=undecided, unassigned=unassigned)
    return replace(samples, by_group=by_group, by_band=list(zip(bands, by_band, strict=True)))


@dataclass(frozen=True, kw_only=True)
class Ranking:
    settings: Policies
    levels: Levels
    trial: Trial
    outcome: Outcome
    contenders: Sequence[Contender]
    samples: Samples
    conditions: Sequence[Expr]
    deployed: Mapping[str, Deployed]

    @property
    def sign(self) -> int:
        return -1 if self.outcome.better == "lower" else 1

    @property
    def has_holdout(self) -> bool:
        return self.samples.holdout is not self.samples.everyone

    def key(self, index: int, measure: Measure) -> Key:
        if measure.scale == "number" and self.outcome.is_binary:
            measure = replace(measure, scale="points")
        return Key(Prefix(self.settings.name) / self.contenders[index].tested.name, measure, of=self.outcome.name)

    def cost(self, contender: Contender) -> float:
        outcome, cost = contender.cost(self.settings)
        return cost if outcome == self.outcome.name else 0

    @cached_property
    def gains(self) -> Differences:
        return Differences(
            keys=[self.key(index, GAIN) for index in range(len(self.contenders))],
            estimates=self._estimates,
            levels=self.levels,
            drawn=self.samples.holdout,
            rerun=self._variations,
            trial=self.trial,
            loss_checks=list(self._loss_checks()),
            divisions=[
                *(parts for by, each in self.samples.by_group for parts in self._as_parts(partial(_groups, by), each)),
                *(parts for by, each in self.samples.by_band for parts in self._as_parts(partial(_bands, by), each)),
                *self.samples.unassigned,
            ],
        )

    def _as_parts(
        self, divide: Callable[[CellSample], Iterator[tuple[str, Flags]]], samples: Samples
    ) -> Iterator[Parts]:
        """Each rule's gain within each part."""
        found, names, rules = [], [], []
        for index, rule in enumerate(self.contenders):
            if (drawn := samples.holdout if rule.learner else samples.everyone) is None:
                continue
            for name, among in divide(drawn):
                if any(len(np.unique(codes[among])) < FEWEST_CLUSTERS for codes in drawn.sample.clusters):
                    continue
                evaluation = Evaluation(drawn, self.trial.arms, among)
                found.append(evaluation.estimates([evaluation.gain(rule.tested, self._charge(rule))]))
                names.append(name)
                rules.append(index)
        if found:
            yield parts_of(_joined(found), names, np.array(rules, dtype=np.intp))

    @cached_property
    def _estimates(self) -> Estimates:
        return _joined([self._gain(rule, self._rows(rule), rule.tested) for rule in self.contenders])

    def _loss_checks(self) -> Iterator[DecidingCheck]:
        def gains(samples: Samples) -> Intervals:
            return replace(self, samples=samples)._estimates.intervals(self.levels)

        for samples in self.samples.restored:
            yield restoring_check(gains(samples), self._estimates.se * np.sqrt(self.trial.share_lost))
        if lost := self.samples.undecided:
            # If the rules treated those rows, a gain would move as the gap between the arms does.
            arms, control = self.trial.arms, np.zeros(len(self.contenders), dtype=np.intp)
            for arm in range(1, len(arms)):
                losses = Losses.of(lost, arms.of_cells(lost.table), len(arms), Pairs(control + arm, control, 0))
                checks = losses.of_gaps(self._estimates.intervals(self.levels))
                yield from (check for check in checks if check.objection is Objection.LOST_ROWS)
        if blank := self.samples.blank:
            rules = [rule.tested for rule in self.contenders]
            yield from filling_checks(blank, self.trial.arms, rules, self._estimates.intervals(self.levels))

    @cached_property
    def on_holdout(self) -> Estimates:
        return _joined([self._gain(rule, self.samples.holdout, rule.tested) for rule in self.contenders])

    @cached_property
    def order(self) -> list[int]:
        """The best first, by the gains on the rows that all rules share."""
        return np.argsort(np.nan_to_num(-self.sign * self.on_holdout.estimate, nan=np.inf), kind="stable").tolist()

    def difference(self, first: int, second: int) -> Estimates:
        if self.samples.holdout is None:
            return _UNDEFINED
        evaluation = Evaluation(self.samples.holdout, self.trial.arms)
        rules = (self.contenders[first], self.contenders[second])
        one, other = (evaluation.gain(rule.tested, self._charge(rule)) for rule in rules)
        return evaluation.estimates([one - other])

    def trails_the_best(self, index: int) -> bool:
        """Which rule is best is chosen by the data, so a lead is tested as one of all pairs."""
        levels = replace(self.levels, comparisons=max(comb(len(self.contenders), 2), 1))
        keys, lag = [self.key(index, AGAINST_BEST)], self.difference(index, self.order[0])
        differences = Differences(keys=keys, estimates=lag, levels=levels, drawn=self.samples.holdout)
        return established(differences, self.outcome)[0]

    @cached_property
    def projections(self) -> list[tuple[Estimates, float | None]]:
        """Each with the share of the deployed population for which the test cannot speak."""
        return list(map(self._projection, self.contenders)) if self.deployed else []

    def figures(self) -> Iterator[Figure]:
        """All but the gains, which are findings."""
        for index, rule in enumerate(self.contenders):
            yield self.difference(index, self.order[0]).figure(self.key(index, AGAINST_BEST), 0, self.levels)
            if self.has_holdout:
                yield self.on_holdout.figure(self.key(index, HOLDOUT_GAIN), index, self.levels)
            if rule.fairer_than is not None:
                key = self.key(index, AGAINST_UNCONSTRAINED)
                yield self.difference(index, rule.fairer_than).figure(key, 0, self.levels)
        for index, (projection, untested) in enumerate(self.projections):
            yield projection.figure(self.key(index, PROJECTED_GAIN), 0, self.levels)
            yield Figure.of(self.key(index, SHARE_UNTESTED), untested, NO_ROWS)

    def _rows(self, rule: Contender) -> CellSample | None:
        return self.samples.holdout if rule.learner else self.samples.everyone

    def _charge(self, rule: Contender) -> float:
        return -self.sign * self.cost(rule)

    def _gain(self, rule: Contender, drawn: CellSample | None, version: Policy | None, column: int = 0) -> Estimates:
        if drawn is None or version is None:
            return _UNDEFINED
        evaluation = Evaluation(drawn, self.trial.arms)
        return evaluation.estimates([evaluation.gain(version, self._charge(rule), column)])

    def _projection(self, rule: Contender) -> tuple[Estimates, float | None]:
        drawn, deployed = self._rows(rule), self.deployed[rule.tested.name]
        if drawn is None or not deployed.weight.any():
            return _UNDEFINED, None
        evaluation = Evaluation(drawn, self.trial.arms)
        gain, untested = evaluation.projection(rule.tested, self._charge(rule), self.conditions, deployed)
        return evaluation.estimates([gain]), untested

    def _variations(self) -> Iterator[Variation]:
        rules, samples = self.contenders, self.samples

        def variant(gains: Iterable[Estimates]) -> Intervals:
            return Intervals.joined([gain.intervals(self.levels) for gain in gains])

        yield from rows_left_out(self.trial.share_lost)
        if samples.numbers.limits:
            winsorized = variant(self._gain(rule, self._rows(rule), rule.tested, column=1) for rule in rules)
            yield Variation("winsorizing", [winsorized])
        relearned = [
            variant(self._gain(rule, drawn, rule.other_splits[split] if rule.other_splits else None) for rule in rules)
            for split, drawn in enumerate(samples.other_splits)
        ]
        yield Variation("learning on other halves", relearned, applies=[bool(rule.other_splits) for rule in rules])
        coarser = variant(self._gain(rule, samples.holdout, rule.coarser) for rule in rules)
        yield Variation("learning with coarser cuts", [coarser], applies=[bool(rule.coarser) for rule in rules])


def _groups(groups: Groups, drawn: CellSample) -> Iterator[tuple[str, Flags]]:
    of_cell = groups.of_cells(drawn.table)
    for group in np.unique(of_cell).tolist():
        yield of_unknown(groups.attribute.label) if group < 0 else f"in {groups.phrase(group)}", of_cell == group


def _bands(bands: InnerBands, drawn: CellSample) -> Iterator[tuple[str, Flags]]:
    return ((f"for {words}", among) for words, among in bands.runs(bands.of_cells(drawn.table), drawn.sample.people))


def _joined(parts: Sequence[Estimates]) -> Estimates:
    spread = np.concatenate([part.spread for part in parts])
    return replace(Estimates.joined(parts, parts[0].method), cautious_se=spread)
