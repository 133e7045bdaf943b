"""One decision, counted by all the searched attributes at once. Any subgroup is a sum of those cells."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from auditlang.aggregates.bins import MAX_INPUT_GROUPS, Binned, find_cuts
from auditlang.aggregates.groups import Group, Groups, Level, find_groups
from auditlang.aggregates.subsets import Subset
from auditlang.estimators.rates.measures import Rate
from auditlang.estimators.rates.tally import Tally, take_tally
from auditlang.expressions import apply
from auditlang.language.model import BLANK_LABEL, Attribute, Outcome, Policy, label_text
from auditlang.query.asking import Ask, ask, both, together
from auditlang.query.requests import highest
from auditlang.results.keys import group_id
from auditlang.stats.arrays import Codes, Flags, Floats, combine, level_count, recode, sum_by
from auditlang.stats.subgroups import ANY, members
from auditlang.text import phrases
from auditlang.text.phrases import Trait

EVERYONE_ELSE = Group("others", (Level(None, "others", "everyone else", ()),), 0)
_QUARTILES = (0, 0.25, 0.5, 0.75, 1)
_SUMS = ("people", "weight", "squared_weight")


class _Sides(Groups):
    """A subgroup and everyone else, whose names are already phrases."""

    def people(self, index: Any) -> str:
        return self[index].name

    def phrase(self, index: Any) -> str:
        return "the subgroup" if index == 0 else "the rest"


class _Profiles:
    """A profile is a level of every attribute. Its cells differ in their kind: their answers and clusters."""

    def __init__(self, tally: Tally, searched: Sequence[Binned]) -> None:
        assert tally.levels_of
        levels = list(map(tally.levels_of, searched))
        answers = (np.nan_to_num(values, nan=2).astype(np.intp) for values in tally.answers.values())
        self.of_cells, kind = recode(combine(*levels)), recode(combine(*answers, *tally.cluster_codes))
        self.levels = np.column_stack([each[_any_of_each(self.of_cells)] for each in levels])
        self._kinds = tally.only(_any_of_each(kind))
        order, self._sizes = np.argsort(self.of_cells, kind="stable"), np.bincount(self.of_cells)
        self._kind, self._sums = kind[order], np.array([getattr(tally, name)[order] for name in _SUMS])
        self._totals = sum_by(self._kind, self._sums.T)

    def divided(self, groups: Groups, side: Codes, stratum: Codes, kept: Flags | bool = True) -> Tally:
        """Each argument has an entry for each profile. The largest part is what the others leave, which is quick."""
        part, kinds = np.where(kept, 1 + stratum * len(groups) + side, 0), len(self._totals)
        largest = np.bincount(part, self._sizes).argmax()
        sizes = self._sizes * (part != largest)
        cells = np.repeat(np.cumsum(self._sizes) - self._sizes - np.cumsum(sizes) + sizes, sizes)
        cells += np.arange(len(cells))
        place = np.repeat(part * kinds, sizes) + self._kind[cells]
        sums = sum_by(place, self._sums[:, cells].T, level_count(part) * kinds).reshape(-1, kinds, len(_SUMS))
        sums[largest] = self._totals - sums.sum(axis=0)
        part, kind = np.nonzero(sums[1:, :, 0].round(6))
        merged: dict[str, Any] = dict(zip(_SUMS, sums[1 + part, kind].T.clip(0), strict=True))
        alike = self._kinds.only(kind)
        return replace(alike, groups=groups, group=part % len(groups), stratum=part // len(groups), **merged)


def _any_of_each(codes: Codes) -> Codes:
    """For each code, a place at which it stands."""
    places = np.empty(level_count(codes), dtype=np.intp)
    places[codes] = np.arange(len(codes))
    return places


@dataclass(frozen=True)
class Counts:
    """A subgroup is given by its level of each attribute, or `ANY`."""

    searched: Sequence[Binned]
    tally: Tally  # in which everyone is of one group

    @cached_property
    def _profiles(self) -> list[_Profiles]:
        return [_Profiles(tally, self.searched) for tally in (self.tally, self.tally.restored) if tally]

    @property
    def levels(self) -> Codes:
        """Of each profile."""
        return self._profiles[0].levels

    def values(self, rate: Rate) -> Floats:
        return self._for_share(self.tally.holds(rate.event), self.tally.counts_toward(rate))

    def blanks(self, rate: Rate) -> Floats:
        """For the share whose decision or outcome is blank."""
        return self._for_share(self.tally.is_unknown(rate.event), self.tally.holds(rate.given))

    def _for_share(self, hits: Flags, among: Flags) -> Floats:
        """For each profile, as `SearchedContrasts.of_sums` takes them."""
        tally = self.tally
        values = np.array([tally.people, tally.weight, tally.weight * hits, tally.squared_weight]) * among
        return sum_by(self._profiles[0].of_cells, values.T)

    def is_blank(self, levels: Codes) -> Flags:
        """For each attribute, of a subgroup or of each profile."""
        blanks = (np.flatnonzero(each.groups.say_unknown) if each.groups else each.missing for each in self.searched)
        return np.stack([np.isin(levels[..., at], blank) for at, blank in enumerate(blanks)], axis=-1)

    def against_the_recorded(self, subgroup: Codes) -> Tally | None:
        """Without those who have a blank in an attribute that it names. None if nobody has."""
        has_blank = np.asarray(self.is_blank(self.levels)[:, subgroup != ANY].any(axis=1))
        if not self.tally.people[has_blank[self._profiles[0].of_cells]].any():
            return None
        side = 1 - members(self.levels, subgroup)
        return self._profiles[0].divided(self.sides(subgroup), side, np.zeros_like(side), ~has_blank)

    def against_the_rest(self, subgroup: Codes, held_equal: int | None = None) -> Tally:
        """The subgroup is the first of two groups. `held_equal` is the attribute whose levels are the strata."""
        groups = self.sides(subgroup)
        declared, *restored = (
            profiles.divided(
                groups,
                1 - members(profiles.levels, subgroup),
                np.zeros_like(profiles.levels[:, 0]) if held_equal is None else profiles.levels[:, held_equal],
            )
            for profiles in self._profiles
        )
        return replace(declared, restored=next(iter(restored), None))

    def sides(self, subgroup: Codes) -> Groups:
        named = [
            (binned, level) for binned, level in zip(self.searched, subgroup.tolist(), strict=True) if level != ANY
        ]
        labels, traits = zip(*(_condition(*each) for each in named), strict=True)
        name, units = " & ".join(binned.input.name for binned, _ in named), self.tally.population.unit.many
        group = Group(group_id(name, labels), (Level(None, "", phrases.described(traits, units), ()),), 0)
        return _Sides(Attribute(name, "subgroup", named[0][0].input.span), [group, EVERYONE_ELSE], 0, units)


def _condition(binned: Binned, level: int) -> tuple[str, Trait]:
    """Its label for an id, and what it says of people."""
    label = binned.input.label
    if level == binned.missing:
        return BLANK_LABEL, Trait(label, BLANK_LABEL, f"no recorded {label}", is_plain=False)
    if binned.groups is None:
        band = _band(*["", *map(label_text, binned.cuts), ""][level : level + 2])
        said = _whole_band(binned.cuts, level) if binned.is_whole else band
        return band, Trait(label, band, f"{label} {said}", is_plain=False)
    return binned.groups[level].label, binned.groups.traits(level)[0]


def _band(low: str, high: str) -> str:
    if not high:
        return f"{low} or over" if low else "recorded"
    return f"{low} to under {high}" if low else f"under {high}"


def _whole_band(cuts: Sequence[float], level: int) -> str:
    starts = [math.ceil(cut) for cut in cuts]
    if not 0 < level < len(cuts):
        return _band(*["", *map(str, starts), ""][level : level + 2])
    first, last = starts[level - 1], starts[level] - 1
    return f"{first} to {last}" if first < last else str(first)


def _cut(attribute: Attribute, kept: Subset) -> Ask[Binned]:
    if (number := attribute.number) is None:
        return Binned(attribute)
    fraction = highest(number - apply("floor", number))
    cuts, table = yield from both(find_cuts(attribute, kept, _QUARTILES), ask(kept.request([fraction])))
    return Binned(attribute, cuts=cuts, is_whole=not table[fraction].any())


def _named(binned: Binned, kept: Subset) -> Ask[Binned]:
    if not binned.input.facets:
        return binned
    return replace(binned, groups=(yield from find_groups(binned.input, kept, MAX_INPUT_GROUPS)))


def count(
    rows: Subset, policy: Policy, outcome: Outcome | None, by: Attribute, attributes: Sequence[Attribute]
) -> Ask[Counts]:
    """Lost weights are restored within the groups of `by`."""
    kept = Subset.kept(rows.population)
    cut = yield from together(_cut(attribute, kept) for attribute in attributes)
    clusters = tuple(cluster for attribute in attributes for cluster in (*attribute.areas, *attribute.joined_by))
    searched, tally = yield from both(  # in one pass, so that the names cost no grouping of their own
        together(_named(binned, kept) for binned in cut),
        take_tally(rows, policy, outcome, replace(by, areas=(), joined_by=clusters), searched=cut),
    )

    def as_one(whole: Tally) -> Tally:
        return replace(whole, groups=Groups(by, [EVERYONE_ELSE], 0), group=np.zeros_like(whole.group))

    return Counts(searched, replace(as_one(tally), restored=tally.restored and as_one(tally.restored)))
