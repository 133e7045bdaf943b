"""Accounts of rates, and of the gaps and ratios between them. Each is recomputed, to be sure of what it counts."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from auditlang.estimators.rates.measures import (
    OUTCOME_RATES,
    SELECTION,
    SPARING,
    TO_MOST_SELECTED,
    Event,
    Metric,
    Rate,
)
from auditlang.estimators.rates.measures import selection_ratios as ratios_of
from auditlang.language.model import Policy
from auditlang.public.accounts import Account, Bounds, agrees
from auditlang.public.crossing import Crossing
from auditlang.public.identities import STAGE, WHOLE_FUNNEL, Identity, Member, beside
from auditlang.public.parts import Parts, is_sampled
from auditlang.results.layout import Stored
from auditlang.stats.arrays import Floats

COUNTS = ("assessed", "selected")  # which a standard gives beside a selection rate
FOUR_FIFTHS = "four_fifths_ratio"
# These follow from the four counts of that ratio.
TESTS = ("under_four_fifths", "standard_deviations", "fisher_p", "shortfall", "one_person_reverses")
_RATES = {rate.name: rate for rate in (SELECTION, *OUTCOME_RATES)}


@dataclass(frozen=True)
class RateAccounts:
    crossing: Crossing
    parts: Parts
    members: Sequence[Member]  # of one attribute
    figures: Mapping[str, Stored]
    names: tuple[str, ...]  # of the decision, as its ids have them
    policy: Policy
    selection: Floats
    reached: Floats | float = 1.0

    @classmethod
    def of(
        cls, crossing: Crossing, parts: Parts, members: Sequence[Member], figures: Mapping[str, Stored], about: Identity
    ) -> Self | None:
        """None unless it is about one attribute, and a decision, a stage of a funnel or a whole funnel."""
        policies, names = [policy for policy in parts.policies if not policy.inputs], about.names
        if not policies or len({id(member.groups) for member in about.members}) != 1:
            return None
        peers = [member for member in members if member.groups is about.members[0].groups]
        selections = [crossing.values(policy.selection) for policy in policies]
        passed = np.array(
            [1 - own if policy.is_harm else own for policy, own in zip(policies, selections, strict=True)]
        )
        if names == (WHOLE_FUNNEL,):
            whole = np.where((passed == 0).any(axis=0), 0, passed.prod(axis=0))
            return cls(crossing, parts, peers, figures, names, replace(policies[0], is_harm=False), whole)
        for at, policy in enumerate(policies):
            if names in ((policy.name,), (policy.name, STAGE)):
                reached = 1.0 * (passed[:at] == 1).all(axis=0) if names[1:] else 1.0
                return cls(crossing, parts, peers, figures, names, policy, selections[at], reached)
        return None

    def account(self, figure: Stored, identity: Identity) -> Account | None:
        name, member = identity.measure, identity.members[0]
        if name in TESTS:
            ratio = self.figures.get(beside(figure["id"], identity, FOUR_FIFTHS))
            found_for = ratio and self.account(ratio, replace(identity, measure=FOUR_FIFTHS))
            return Account(self.crossing, found_for.counts, identity, members=found_for.members) if found_for else None
        ratios = [*ratios_of(self.policy), replace(ratios_of(self.policy)[0], name=FOUR_FIFTHS), TO_MOST_SELECTED]
        gaps = (Metric.of(rate, on_ratio) for rate in _RATES.values() for on_ratio in (False, True))
        measure = next((own for own in (*ratios, *gaps) if own.name == name), None)
        if name == "share_of_selected":
            return self._share_of_selected(figure, identity)
        if name in _RATES and (found := self._rate(_RATES[name], member)):
            title = "Scoring rate" if self.policy.is_score_alone and name == SELECTION.name else None
            bounds = _rate_bounds if self._is_unweighted else None
            return Account(self.crossing, found[1], identity, bounds=bounds, title=title)
        if name in COUNTS:
            return self._count(figure, identity)
        if (measure or name.startswith("adjusted_")) and "se" not in figure:  # the reference
            return self._reference(identity, measure or ratios[0]) if figure["estimate"] in (0, 1, None) else None
        return self._contrast(figure, identity, measure) if measure else None

    @property
    def _is_unweighted(self) -> bool:
        return self.members[0].census.population.weight is None

    def _figure(self, measure: str, member: Member) -> Stored | None:
        return self.figures.get("/".join([self.parts.question.name, *self.names, measure, member.group.id]))

    def _sides(self, rate: Rate, group: int | None) -> tuple[Floats, Floats]:
        """The cells in which the event happened, and those in which it did not. No group means any known one."""
        population, groups = self.members[0].census.population, self.members[0].groups
        own = self.crossing.group_of(groups)
        sampled = self.crossing.kept(population) & self.crossing.holds(is_sampled(population, groups.attribute))
        among = sampled * self.reached * (own >= 0 if group is None else own == group) * self._extent(rate.given)
        opposite = Event(rate.event.of, not rate.event.happened, "")
        return among * self._extent(rate.event), among * self._extent(opposite)

    def _extent(self, event: Event | None) -> Floats:
        if event is None:
            return np.ones(self.crossing.table.size)
        values = self.selection if event.of == "decision" else self.crossing.values(self.parts.outcomes[0].value)
        return np.nan_to_num(values if event.happened else 1 - values)

    def _rate(self, rate: Rate, member: Member) -> tuple[float, list[int]] | None:
        """With the counts for, against and in all, if the record has this very rate."""
        figure = self._figure((SELECTION if rate is SPARING else rate).name, member)
        has_outcome = [outcome.is_binary for outcome in self.parts.outcomes] == [True]
        if figure is None or (rate in OUTCOME_RATES and not has_outcome):
            return None
        yes, no = self._sides(rate, member.index)
        value = self.crossing.share(member.census.population, yes, yes + no)
        is_same = figure["estimate"] is None or agrees(figure["estimate"], 1 - value if rate is SPARING else value)
        if not (is_same and agrees(figure.get("among"), self.crossing.count(yes + no))):
            return None
        for cells in self._sides(rate, -1):  # those of unknown group are what a total leaves over
            self.crossing.watch_result(cells)
        return value, [self.crossing.watch_result(cells) for cells in (yes, no, yes + no)]

    def _reference(self, identity: Identity, measure: Metric) -> Account:
        """Against itself, it is undefined where its rate is, and for a ratio also where that is zero."""
        found = self._rate(measure.rate, identity.members[0])
        needed = [found[1][0 if measure.on_ratio else 2]] if found else []
        return Account(self.crossing, [], identity, defined_by=needed)

    def _contrast(self, figure: Stored, identity: Identity, measure: Metric) -> Account | None:
        stored = ((own, self._figure(measure.name, own)) for own in self.members)
        # Even against an undefined reference it has an account, or its absence would tell of the zero.
        is_undefined = {own: found["estimate"] is None for own, found in stored if found and "se" not in found}
        reference = min(is_undefined, key=is_undefined.__getitem__, default=None)
        other = identity.members[1] if identity.members[1:] else reference
        first, second = (own and self._rate(measure.rate, own) for own in (identity.members[0], other))
        if not (first and second and other):
            return None
        compare = np.divide if measure.on_ratio else np.subtract
        if not agrees(figure["estimate"], compare(first[0], second[0])):
            return None

        def bounds(counts: Sequence[Bounds]) -> Bounds:
            low, high = compare(_rate_bounds(counts[:3]), _rate_bounds(counts[3:])[::-1])
            return low, high

        counts, rates = first[1] + second[1], (first[0], second[0])
        return Account(
            self.crossing,
            counts,
            identity,
            members=[other],
            bounds=bounds if self._is_unweighted else None,
            rates=rates,
        )

    def _count(self, figure: Stored, identity: Identity) -> Account | None:
        yes, no = self._sides(SELECTION, identity.members[0].index)
        cells = yes if identity.measure == "selected" else yes + no
        if not agrees(figure["estimate"], self.crossing.count(cells)):
            return None
        title = "Above median" if self.policy.is_score_alone and cells is yes else None
        return Account(
            self.crossing, [self.crossing.watch_result(cells)], identity, bounds=lambda own: own[0], title=title
        )

    def _share_of_selected(self, figure: Stored, identity: Identity) -> Account | None:
        member = identity.members[0]
        own, everyone = (self._sides(SELECTION, group)[0] for group in (member.index, None))
        share = self.crossing.share(member.census.population, own, everyone)
        if figure["estimate"] is not None and not agrees(figure["estimate"], share):
            return None
        return Account(self.crossing, list(map(self.crossing.watch_result, (own, everyone))), identity)


def _rate_bounds(counts: Sequence[Bounds]) -> Bounds:
    yes, no, among = np.array(counts, dtype=float)
    if not among[0]:  # the rate may be undefined
        return np.nan, np.nan
    least = max(yes[0] / (yes[0] + no[1]), yes[0] / among[1], 1 - no[1] / among[0])
    return least, min(yes[1] / (yes[1] + no[0]), yes[1] / among[0], 1 - no[0] / among[1])
