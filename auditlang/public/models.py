"""Accounts of estimates that no table of counts can recompute. Each is taken to reveal every cell beneath it."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import product

import numpy as np

from auditlang.expressions import TRUE, Expr
from auditlang.language.model import Outcome, Policy
from auditlang.public.accounts import Account
from auditlang.public.crossing import Crossing
from auditlang.public.members import About, Member
from auditlang.public.parts import Parts, outcome_key
from auditlang.public.strata import HeldEqual
from auditlang.results.keys import WHOLE_FUNNEL, Counts
from auditlang.results.layout import Stored
from auditlang.stats.arrays import Flags, Floats

_OF_MODELS = (Counts.CELLS, Counts.GROUP_CELLS, Counts.MEDIATED_CELLS, Counts.ADJUSTED_RATES)


@dataclass(frozen=True)
class ModelAccounts:
    crossing: Crossing
    parts: Parts
    members: Sequence[Member]  # that the analysis compares
    figures: Mapping[str, Stored]
    held_equal: HeldEqual
    smallest: int

    def account(self, figure: Stored, about: About) -> Account | None:
        """A finding answers a declared question, so it is taken for a model's wherever it cannot be recomputed."""
        discloses = about.key.measure.discloses
        is_of_a_model = discloses and discloses.counts in _OF_MODELS and not discloses.only_as_finding
        if "power" not in figure and not ("se" in figure and is_of_a_model):
            return None
        policies = self._policies(about)
        if any(policy.inputs for policy in policies):
            return Account(self.crossing, [], about, is_exact=False)  # the cells of a learned rule are not counted
        outcomes = [outcome for outcome in self.parts.outcomes if outcome.name in about.names] or self.parts.outcomes
        beneath = self._groups_beneath(about)
        among = self._among(about, outcomes)
        sides = [self._results(side, about, policies, outcomes) for side in self._sides(among, beneath)]
        strata = [
            *self.held_equal.always,
            *(self.held_equal.mediators if about.counts is Counts.MEDIATED_CELLS else ()),
        ]
        if None in strata:
            return Account(self.crossing, [], about, is_exact=False)
        overlaps = [held.overlap(sides, about.names, self.smallest) for held in strata if held and sides]
        results = [policy.selection for policy in policies]
        results += [outcome.value for outcome in outcomes if outcome.is_binary]
        uncrossed = [
            *filter(None, self._recorded_counts(about)),
            *self._members_by_chance(among, about, results),
            *(overlap.fewest for overlap in overlaps),
        ]
        return Account(
            self.crossing,
            [self.crossing.watch_result(cells) for side in sides for cells in side],
            about,
            is_exact=False,
            members=beneath,
            fewest=min(uncrossed, default=math.inf),
            blurred_for=min((overlap.blurred_for for overlap in overlaps), default=math.inf),
            unit=outcomes[0].unit if len(outcomes) == 1 and outcomes[0].name in about.names else None,
        )

    def _policies(self, about: About) -> list[Policy]:
        every = self.parts.policies
        named = [at for at, policy in enumerate(every) if policy.name in about.names]
        if WHOLE_FUNNEL in about.names:
            return every
        if named and self.parts.privacy.is_funnel:
            return every[: named[0] + 1]
        return [every[at] for at in named]

    def _among(self, about: About, outcomes: Sequence[Outcome]) -> Flags:
        crossing, question = self.crossing, self.parts.question
        among = crossing.kept(question.population) & crossing.holds(self.parts.is_complete)
        for outcome in outcomes:
            values = crossing.values(outcome_key(outcome))
            among &= ~np.isnan(values) if outcome.is_binary else values == 1
        for population, attribute in question.splits:
            if population is question.population and attribute.name in about.names:
                among &= crossing.holds(attribute.known)
        return among

    def _sides(self, among: Flags, beneath: Sequence[Member]) -> list[Floats]:
        """Those whom it compares: each group in each arm."""
        groups = [1.0 * among * (self.crossing.group_of(member.groups) == member.index) for member in beneath]
        return self._split(groups or [1.0 * among], [key for arms in self.parts.arms for key in arms.keys])

    def _chances(self, about: About) -> list[Floats]:
        chances = (chance for name, chance in self.parts.chances.items() if name in about.names)
        return [self.crossing.mean(self.parts.question.population, chance) for chance in chances]

    def _results(
        self, side: Floats, about: About, policies: Sequence[Policy], outcomes: Sequence[Outcome]
    ) -> list[Floats]:
        """A row may be a member in part, and selected in part."""
        layers = [side]
        for share in (*self._chances(about), *(self.crossing.values(policy.selection) for policy in policies)):
            ways = (np.nan_to_num(share), np.nan_to_num(1 - share), np.isnan(share))
            layers = [part for layer in layers for way in ways if (part := layer * way).any()]
        return self._split(layers, [outcome.value for outcome in outcomes if outcome.is_binary])

    def _split(self, layers: Sequence[Floats], keys: Sequence[Expr]) -> list[Floats]:
        codes = self.crossing.table.codes([key for key in keys if key is not TRUE])
        return [layer * (codes == code) for layer in layers for code in np.unique(codes[layer > 0])]

    def _members_by_chance(self, among: Flags, about: About, keys: Sequence[Expr]) -> Iterator[float]:
        """With each result, and without it. They are no group, so no vacant cell stands for a result that they lack."""
        for chance, result in product(self._chances(about), map(self.crossing.values, keys)):
            for membership, way in product((chance, 1 - chance), (result, 1 - result)):
                yield self.crossing.count(among * membership * np.nan_to_num(way))

    def _recorded_counts(self, about: About) -> list[float]:
        names = (replace(about.key, measure=count).id for count in about.key.measure.rests_on)
        return [self.figures[name]["estimate"] for name in names if name in self.figures]

    def _groups_beneath(self, about: About) -> list[Member]:
        """Arms aside, for every cell is split by arm. A comparison with no reference may rest on any group."""
        arms, question = {arms.name for arms in self.parts.arms}, self.parts.question
        members = [
            member
            for member in self.members
            if member.census.population is question.population and member.groups.attribute.name not in arms
        ]
        named = [member for member in about.members if member in members]
        is_pooled = about.counts is Counts.GROUP_CELLS
        if not named:
            is_pooled |= any(attribute.name in about.names for _, attribute in question.splits)
            of_attribute = [member for member in members if member.groups.attribute.name in about.names]
            return of_attribute or ([] if is_pooled else members)
        peers = [member for member in members if member.groups is named[0].groups]
        others = [about.reference] if about.reference in peers else [] if is_pooled else peers
        return list(dict.fromkeys([*named, *filter(None, others)]))
