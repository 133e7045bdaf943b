"""One outcome's gains: each rule's, their differences, their projections and their checks."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import combinations
from typing import TYPE_CHECKING

import numpy as np

from auditlang.aggregates.samples import CellSample
from auditlang.analyses.policies.contenders import Contender
from auditlang.analyses.policies.evidence import Evidence
from auditlang.estimators.estimates import Estimates
from auditlang.estimators.evidence import Variation, rows_left_out
from auditlang.estimators.rule_learning.gains import Deployed, Evaluation
from auditlang.estimators.trials import Trial
from auditlang.expressions import Expr
from auditlang.findings.changes import Change, Changes
from auditlang.language.model import Outcome, Policy
from auditlang.results.figures import Estimate, Figure
from auditlang.results.keys import Counts, Disclosure, Key, Measure, Prefix
from auditlang.stats.intervals import Band
from auditlang.stats.multiplicity import Levels

if TYPE_CHECKING:
    from auditlang.analyses.policies.settings import Policies

SHARE_UNTESTED = Measure("share_untested", "share")
_NO_ROWS = "no row has all the values that it needs"


@dataclass(frozen=True)
class Ranking:
    settings: "Policies"
    levels: Levels
    trial: Trial
    outcome: Outcome
    contenders: Sequence[Contender]
    evidence: Evidence
    conditions: Sequence[Expr]
    deployed: Mapping[str, Deployed]

    @property
    def sign(self) -> int:
        return -1 if self.outcome.better == "lower" else 1

    def key(self, index: int, measure: Measure) -> Key:
        return Key(Prefix(self.settings.name) / self.contenders[index].tested.name, measure, of=self.outcome.name)

    def gain_key(self, index: int, name: str) -> Key:
        discloses = Disclosure(Counts.GROUP_CELLS, only_as_finding=True)
        return self.key(index, Measure(name, "points" if self.outcome.is_binary else "number", discloses))

    def cost(self, contender: Contender) -> float:
        """A cost is in the unit of one outcome: the one that a rule was learned for, or else the first."""
        charged = contender.learned_for or self.settings.outcome[0].name
        cost = self.settings.cost if contender.tested.cost is None else contender.tested.cost
        return (cost or 0) * (charged == self.outcome.name)

    @cached_property
    def changes(self) -> Changes:
        changes = [
            Change(
                self.gain_key(index, "gain"),
                f"Gain in {self.outcome.label}: {own.tested.label}",
                f"the rule “{own.tested.label}”",
                "treating nobody",
                ", net of cost," * bool(self.cost(own)),
            )
            for index, own in enumerate(self.contenders)
        ]
        drawn = self.evidence.holdout
        clustered, too_few = bool(drawn and drawn.clusters), bool(drawn and drawn.has_too_few_clusters)
        gains = self._joined([self._gain(own, self._rows(own), own.tested) for own in self.contenders])
        return Changes(
            self.outcome,
            self.trial,
            changes,
            gains,
            self.levels,
            self.settings.tolerance,
            list(self._variations(gains)),
            clustered,
            too_few,
            is_hypothetical=True,
        )

    @cached_property
    def on_holdout(self) -> Estimates:
        return self._joined([self._gain(own, self.evidence.holdout, own.tested) for own in self.contenders])

    @cached_property
    def order(self) -> list[int]:
        """The best first, by the gains on the rows that all rules share."""
        return np.argsort(np.nan_to_num(-self.sign * self.on_holdout.estimate, nan=np.inf), kind="stable").tolist()

    @cached_property
    def pair_levels(self) -> Levels:
        """Which rule is best is chosen by the data, so a lead is tested as one of all pairs."""
        return replace(self.levels, comparisons=max(len(list(combinations(self.contenders, 2))), 1))

    def difference(self, first: int, second: int) -> Estimates:
        if self.evidence.holdout is None:
            return Estimates.undefined([first], _NO_ROWS)
        evaluation = Evaluation(self.evidence.holdout, self.trial.arms)
        one, other = (
            evaluation.gain(own.tested, -self.sign * self.cost(own))
            for own in (self.contenders[first], self.contenders[second])
        )
        return evaluation.estimates([one - other])

    def is_apart(self, first: int, second: int) -> bool:
        found = self.difference(first, second).intervals(self.pair_levels)
        return (
            bool(Band.of_gaps(0).excludes(found.adjusted_low, found.adjusted_high)[0])
            and not self.changes.has_too_few_clusters
        )

    @cached_property
    def projections(self) -> list[tuple[Estimates, float | None]]:
        found: list[tuple[Estimates, float | None]] = []
        for own in self.contenders if self.deployed else ():
            drawn, deployed = self._rows(own), self.deployed[own.tested.name]
            if drawn is None or not deployed.weight.any():
                found.append((Estimates.undefined([own], _NO_ROWS), None))
                continue
            evaluation = Evaluation(drawn, self.trial.arms)
            gain, unmatched = evaluation.projection(own.tested, -self.sign * self.cost(own), self.conditions, deployed)
            found.append((evaluation.estimates([gain]), unmatched))
        return found

    def figures(self) -> Iterator[Figure]:
        yield from self.changes.findings
        for index, own in enumerate(self.contenders):
            yield self._figure(self.difference(index, self.order[0]), self.gain_key(index, "against_best"))
            if self.evidence.holdout is not self.evidence.everyone:
                yield self._figure(self.on_holdout.at(np.array([index])), self.gain_key(index, "holdout_gain"))
            if own.fairer_than is not None:
                yield self._figure(
                    self.difference(index, own.fairer_than), self.gain_key(index, "against_unconstrained")
                )
        for index, (projection, unmatched) in enumerate(self.projections):
            yield self._figure(projection, self.gain_key(index, "projected_gain"))
            yield Figure.of(self.key(index, SHARE_UNTESTED), unmatched, _NO_ROWS)

    def _figure(self, estimates: Estimates, key: Key) -> Estimate:
        return estimates.figure(key, 0, self.levels)

    def _rows(self, contender: Contender) -> CellSample | None:
        return self.evidence.holdout if contender.is_learned else self.evidence.everyone

    def _gain(self, contender: Contender, drawn: CellSample | None, policy: Policy, column: int = 0) -> Estimates:
        if drawn is None:
            return Estimates.undefined([policy], _NO_ROWS)
        evaluation = Evaluation(drawn, self.trial.arms)
        return evaluation.estimates([evaluation.gain(policy, -self.sign * self.cost(contender), column)])

    @staticmethod
    def _joined(parts: list[Estimates]) -> Estimates:
        estimate, se, df, spread = (
            np.concatenate([getattr(part, name) for part in parts]) for name in ("estimate", "se", "df", "spread")
        )
        return Estimates(estimate, se, df, [part.reasons[0] for part in parts], parts[0].method, spread)

    def _variations(self, gains: Estimates) -> Iterator[Variation]:
        contenders, evidence = self.contenders, self.evidence
        as_found = [gains.at(np.array([index])) for index in range(len(contenders))]
        yield from rows_left_out(self.trial.share_lost)
        if evidence.numbers.limits:
            winsorized = self._joined([self._gain(own, self._rows(own), own.tested, column=1) for own in contenders])
            yield Variation("winsorizing", [winsorized.intervals(self.levels)])
        variants = [
            self._joined(
                [
                    self._gain(own, drawn, own.other_splits[split]) if own.other_splits else same
                    for own, same in zip(contenders, as_found, strict=True)
                ]
            )
            for split, drawn in enumerate(evidence.other_splits)
        ]
        applies = [bool(own.other_splits) for own in contenders]
        yield Variation(
            "learning on other halves", [variant.intervals(self.levels) for variant in variants], applies=applies
        )
        coarser = self._joined(
            [
                self._gain(own, evidence.holdout, own.coarser) if own.coarser else same
                for own, same in zip(contenders, as_found, strict=True)
            ]
        )
        yield Variation(
            "learning with coarser cuts",
            [coarser.intervals(self.levels)],
            applies=[bool(own.coarser) for own in contenders],
        )
