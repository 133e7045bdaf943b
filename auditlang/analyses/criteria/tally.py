"""One decision and one attribute, counted."""

from dataclasses import dataclass, field

import numpy as np

from auditlang.analyses.criteria.measures import Event, Rate
from auditlang.analyses.frames import Frame, Need, cluster_codes, cluster_keys, clusters_for
from auditlang.analyses.groups import Groups, find_groups
from auditlang.expressions import Expr
from auditlang.language.model import Attribute, Cluster, Outcome, Policy, Population
from auditlang.query.asking import Ask, ask, both
from auditlang.query.requests import Table, total
from auditlang.stats.arrays import Codes, Flags, Floats, ratio
from auditlang.stats.group_rates import GroupRates


@dataclass(frozen=True)
class Tally:
    population: Population
    policy: Policy
    outcome: Outcome | None
    groups: Groups
    clusters: list[Cluster]
    cluster_codes: list[Codes]
    group: Codes  # this and what follows have one entry for each cell
    answers: dict[str, Floats]  # the decision and the outcome: 1, 0 or NaN
    people: Floats
    weight: Floats
    squared_weight: Floats
    _rates: dict[Rate, GroupRates] = field(default_factory=dict)

    def say(self, template: str) -> str:
        outcome = self.outcome.label if self.outcome else ""
        return template.format(decision=self.policy.label, outcome=outcome, attribute=self.groups.attribute.label)

    def holds(self, event: Event | None) -> Flags:
        return np.ones(len(self.group), dtype=bool) if event is None else self.answers[event.of] == event.happened

    def is_unknown(self, event: Event | None) -> Flags:
        return np.zeros(len(self.group), dtype=bool) if event is None else np.isnan(self.answers[event.of])

    def counts_toward(self, rate: Rate) -> Flags:
        return self.holds(rate.given) & ~self.is_unknown(rate.event) & ~self.hides(rate)[self.group]

    def hides(self, rate: Rate) -> Flags:
        """For each group, and last for the unknown: whether the outcome is seen mostly after one of the two decisions.

        So it is with refused loans. Error rates would then be near 0% or 100% in every group, and pass.
        """
        if rate.given is None or rate.given.of != "outcome":
            return np.zeros(len(self.groups) + 1, dtype=bool)
        sides = (self.people * (self.answers["decision"] == made) for made in (0, 1))
        seen = [
            ratio(self.groups.sums(self.group, own * ~self.is_unknown(rate.given)), self.groups.sums(self.group, own))
            for own in sides
        ]
        return np.minimum(*seen) < np.maximum(*seen) / 2

    def rates(self, rate: Rate) -> GroupRates:
        if rate not in self._rates:
            cells = self.counts_toward(rate) & (self.group >= 0)
            self._rates[rate] = GroupRates(
                len(self.groups),
                self.group[cells],
                self.holds(rate.event)[cells],
                self.people[cells],
                self.weight[cells],
                self.squared_weight[cells],
                [codes[cells] for codes in self.cluster_codes] if cells.any() else [],
                is_weighted=self.population.weight is not None,
            )
        return self._rates[rate]

    def why_undefined(self, rate: Rate, group: int) -> str:
        if self.hides(rate)[group]:
            return (
                f"in {self.groups.phrase(group)}, the outcome is recorded over twice as often after one decision as "
                "after the other"
            )
        lacks = self.say(rate.given.words) if rate.given else None
        cells = self.group == group
        if lacks and not (cells & (self.is_unknown(rate.given) | self.is_unknown(rate.event))).any() and cells.any():
            return f"no {self.population.unit.one} in {self.groups.phrase(group)} {lacks}"
        return f"no {self.population.unit.one} in {self.groups.phrase(group)} has the values that this rate needs"


def tally_needs(frame: Frame, policy: Policy, attribute: Attribute) -> list[Need]:
    sampling = frame.sampling_needs(clusters_for(attribute, frame.population.clusters))
    return [*sampling, ("no decision", policy.decision.is_known())]


def take_tally(rows: Frame, policy: Policy, outcome: Outcome | None, attribute: Attribute) -> Ask[Tally]:
    population = rows.population
    kept, declared = Frame.kept(population), clusters_for(attribute, population.clusters)
    frame = rows.having(rows.sampling_needs(declared))
    asked = {"decision": policy.decision} | ({"outcome": outcome.value} if outcome else {})
    sums = (frame.people, total(frame.mass), total(frame.mass * frame.weight))
    request = frame.request(sums, (*attribute.keys, *asked.values()), cluster_keys(declared))
    groups, table = yield from both(find_groups(attribute, kept), ask(request))
    answers = {name: _as_numbers(table, value) for name, value in asked.items()}
    clusters, codes = cluster_codes(table, declared)
    people, weight, squared_weight = (table[measure] for measure in sums)
    return Tally(
        population,
        policy,
        outcome,
        groups,
        clusters,
        codes,
        groups.of_cells(table),
        answers,
        people,
        weight,
        squared_weight,
    )


def _as_numbers(table: Table, flag: Expr) -> Floats:
    return np.ma.filled(table.keys[flag].astype(float), np.nan)
