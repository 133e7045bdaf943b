"""Accounts of estimates that no table of counts can recompute. Each is taken to reveal every cell beneath it."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import product

import numpy as np

from auditlang.expressions import TRUE, Expr
from auditlang.language.model import Outcome, Policy
from auditlang.public.accounts import Account
from auditlang.public.crossing import Crossing
from auditlang.public.identities import WHOLE_FUNNEL, Identity, Member, beside
from auditlang.public.parts import Parts, outcome_key
from auditlang.public.strata import HeldEqual
from auditlang.public.vocabulary import mentions
from auditlang.results.layout import Stored
from auditlang.stats.arrays import Flags, Floats

# Besides the findings, which answer the declared questions.
_WORTH_PUBLISHING = {
    *("auc", "direct", "error", "log_odds", "mean", "weighted_total"),
    *("adjusted_impact_ratio", "adjusted_odds_ratio", "adjusted_selection_rate_gap"),
    *("denial_odds_ratio", "marginal_effect", "standardized_mean_difference"),
    *("balanced_gap", "choice_rate", "partner_mean", "ratio_of_means"),
}
_OF_ONE_GROUP = {"change", "effect", "error", "gain", "mean"}  # or, if the id names no group, of everyone together
_ONE_SIDE_OF_PAIRS = {"mean", "partner_mean"}


@dataclass(frozen=True)
class ModelAccounts:
    crossing: Crossing
    parts: Parts
    members: Sequence[Member]  # that the analysis compares
    figures: Mapping[str, Stored]
    held_equal: HeldEqual
    smallest: int

    def account(self, figure: Stored, identity: Identity) -> Account | None:
        if "power" not in figure and not ("se" in figure and identity.measure in _WORTH_PUBLISHING):
            return None
        policies = self._policies(identity)
        if any(policy.inputs for policy in policies):
            return Account(self.crossing, [], identity, is_exact=False)  # the cells of a learned rule are not counted
        outcomes = [outcome for outcome in self.parts.outcomes if outcome.name in identity.names] or self.parts.outcomes
        beneath = self._groups_beneath(figure, identity)
        among = self._among(identity, outcomes)
        sides = [self._results(side, identity, policies, outcomes) for side in self._sides(among, beneath)]
        strata = [*self.held_equal.always, *self.held_equal.mediators * (identity.measure == "direct")]
        if any(own is None for own in strata):
            return Account(self.crossing, [], identity, is_exact=False)
        overlaps = [own.overlap(sides, identity.names, self.smallest) for own in strata if own and sides]
        results = [*(own.selection for own in policies), *(own.value for own in outcomes if own.is_binary)]
        uncrossed = [
            *filter(None, self._pair_counts(figure, identity)),
            *self._members_by_chance(among, identity, results),
            *(overlap.fewest for overlap in overlaps),
        ]
        return Account(
            self.crossing,
            [self.crossing.watch_result(cells) for side in sides for cells in side],
            identity,
            is_exact=False,
            members=beneath,
            fewest=min(uncrossed, default=math.inf),
            blurred_for=min((overlap.blurred_for for overlap in overlaps), default=math.inf),
            unit=outcomes[0].unit if len(outcomes) == 1 and outcomes[0].name in identity.names else None,
        )

    def _policies(self, identity: Identity) -> list[Policy]:
        every = self.parts.policies
        named = [at for at, policy in enumerate(every) if policy.name in identity.names]
        if WHOLE_FUNNEL in identity.names:
            return every
        if named and self.parts.question.kind == "criteria":  # they may be the stages of a funnel
            return every[: named[0] + 1]
        return [every[at] for at in named]

    def _among(self, identity: Identity, outcomes: Sequence[Outcome]) -> Flags:
        crossing, question = self.crossing, self.parts.question
        among = crossing.kept(question.population) & crossing.holds(self.parts.is_complete)
        for outcome in outcomes:
            values = crossing.values(outcome_key(outcome))
            among &= ~np.isnan(values) if outcome.is_binary else values == 1
        for population, attribute in question.splits:
            if population is question.population and attribute.name in identity.names:
                among &= crossing.holds(attribute.known)
        return among

    def _sides(self, among: Flags, beneath: Sequence[Member]) -> list[Floats]:
        """Those whom it compares: each group in each arm."""
        groups = [1.0 * among * (self.crossing.group_of(own.groups) == own.index) for own in beneath] or [1.0 * among]
        return self._split(groups, [key for arms in self.parts.arms for key in arms.keys])

    def _chances(self, identity: Identity) -> list[Floats]:
        chances = (own for name, own in self.parts.chances.items() if name in identity.names)
        return [self.crossing.mean(self.parts.question.population, chance) for chance in chances]

    def _results(
        self, side: Floats, identity: Identity, policies: Sequence[Policy], outcomes: Sequence[Outcome]
    ) -> list[Floats]:
        """A row may be a member in part, and selected in part."""
        layers = [side]
        for share in (*self._chances(identity), *(self.crossing.values(policy.selection) for policy in policies)):
            ways = (np.nan_to_num(share), np.nan_to_num(1 - share), np.isnan(share))
            layers = [part for layer in layers for way in ways if (part := layer * way).any()]
        return self._split(layers, [outcome.value for outcome in outcomes if outcome.is_binary])

    def _split(self, layers: Sequence[Floats], keys: Sequence[Expr]) -> list[Floats]:
        codes = self.crossing.table.codes([key for key in keys if key is not TRUE])
        return [layer * (codes == code) for layer in layers for code in np.unique(codes[layer > 0])]

    def _members_by_chance(self, among: Flags, identity: Identity, keys: Sequence[Expr]) -> Iterator[float]:
        """With each result, and without it. They are no group, so no vacant cell stands for a result that they lack."""
        for chance, result in product(self._chances(identity), map(self.crossing.values, keys)):
            for membership, way in product((chance, 1 - chance), (result, 1 - result)):
                yield self.crossing.count(among * membership * np.nan_to_num(way))

    def _pair_counts(self, figure: Stored, identity: Identity) -> list[float]:
        """A gap within pairs and its standard error tell how many pairs differ in each direction."""
        differing = () if identity.measure in _ONE_SIDE_OF_PAIRS else ("only_group", "only_partner")
        names = (beside(figure["id"], identity, count) for count in ("pairs", *differing) if identity.members)
        return [self.figures[name]["estimate"] for name in names if name in self.figures]

    def _groups_beneath(self, figure: Stored, identity: Identity) -> list[Member]:
        """Arms aside, for every cell is split by arm."""
        arms, question = {own.name for own in self.parts.arms}, self.parts.question
        members = [
            member
            for member in self.members
            if member.census.population is question.population and member.groups.attribute.name not in arms
        ]
        named = [member for member in identity.members if member in members]
        if not named:
            of_attribute = [member for member in members if member.groups.attribute.name in identity.names]
            is_pooled = identity.measure in _OF_ONE_GROUP or any(
                own.name in identity.names for _, own in question.splits
            )
            return of_attribute or ([] if is_pooled else members)
        peers = [member for member in members if member.groups is named[0].groups]
        found = [own for own in peers if own in named or mentions(figure.get("subject", ""), own.group.name)]
        if len(found) == 1 and identity.measure not in _OF_ONE_GROUP:
            found += self._references(figure, named[0], peers)
        return list(dict.fromkeys([*named, *found]))

    def _references(self, figure: Stored, member: Member, peers: Sequence[Member]) -> list[Member]:
        """It may be whichever group has the highest rate. That one has a bare figure for this measure, or none."""
        before, _, after = figure["id"].partition(f"/{member.group.id}")
        same = {own: self.figures.get(f"{before}/{own.group.id}{after}") for own in peers}
        bare = [own for own, found in same.items() if found and "se" not in found and found.get("estimate") in (0, 1)]
        lacking = [own for own, found in same.items() if not found]
        usual = member.groups.reference([own.size for own in peers])
        return bare or [own for own in lacking if own.index == usual] or lacking or list(peers)
