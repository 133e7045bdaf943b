"""Every combination of a few attributes' levels, rolled up from cells, and intervals that hold far into the tails."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import combinations

import numpy as np

from auditlang.stats.arrays import Codes, Flags, Floats, ratio, sum_by
from auditlang.stats.proportions import Contrasts
from auditlang.stats.strata import Side

MOST_CONDITIONS, FEWEST_IN_A_SUBGROUP = 3, 25
ANY = -1  # a subgroup's level of an attribute that it does not name
_EXACT_BELOW = 1000  # expected events. A search reads tails near one in a million, where fewer are far from normal


def roll_up(levels: Codes, values: Floats) -> tuple[Codes, Floats]:
    """Each subgroup's levels, and its sums. Both arguments have a row for each cell, and `values` starts with people.

    A subgroup needs enough people inside and outside it. One with a condition that excludes nobody is no new one.
    """
    found = [(np.empty((0, levels.shape[1]), dtype=np.intp), values[:0]), *_each_combination(levels, values)]
    subgroups, sums = (np.concatenate(parts) for parts in zip(*found, strict=True))
    is_sizable = np.minimum(sums[:, 0], values[:, 0].sum() - sums[:, 0]).round(6) >= FEWEST_IN_A_SUBGROUP
    return subgroups[is_sizable], sums[is_sizable]


def _each_combination(levels: Codes, values: Floats) -> Iterator[tuple[Codes, Floats]]:
    counts, columns, values = levels.max(axis=0, initial=0) + 1, levels.T.copy(), np.asfortranarray(values)
    for conditions in range(1, MOST_CONDITIONS + 1):
        for chosen in map(list, combinations(range(len(counts)), conditions)):
            shape = tuple(counts[chosen].tolist())
            sums = sum_by(np.ravel_multi_index(tuple(columns[chosen]), shape), values, int(np.prod(shape)))
            is_held = is_new = (sums[:, 0] > 0).reshape(shape)
            for axis in range(conditions):
                is_new = is_new & (is_held.sum(axis=axis, keepdims=True) > 1)
            subgroups = np.full((int(is_new.sum()), len(counts)), ANY)
            subgroups[:, chosen] = np.argwhere(is_new)
            yield subgroups, sums[is_new.ravel()]


def members(levels: Codes, subgroup: Codes) -> Flags:
    """Which rows of `levels`, be they cells or other subgroups, lie within it."""
    named = subgroup != ANY
    return np.asarray((levels[:, named] == subgroup[named]).all(axis=1))


@dataclass(frozen=True)
class SearchedContrasts(Contrasts):
    @classmethod
    def of(cls, contrasts: Contrasts) -> "SearchedContrasts":
        """Among so many design effects, the ones that are low by chance would be the ones found."""
        sides = contrasts.rate, contrasts.size, contrasts.other_rate, contrasts.other_size
        return cls(*sides, np.maximum(contrasts.design_effect, 1), contrasts.df, contrasts.on_ratio)

    @classmethod
    def of_sums(cls, inside: Floats, outside: Floats, on_ratio: bool) -> "SearchedContrasts":
        """Each side has columns of people, weight, weight of the hits, and squared weight."""
        rate, other = (np.clip(ratio(side[:, 2], side[:, 1]), 0, 1).round(14) for side in (inside, outside))
        size, other_size = (ratio(side[:, 1] ** 2, side[:, 3]) for side in (inside, outside))
        return cls(rate, size, other, other_size, np.ones(len(rate)), np.full(len(rate), np.inf), on_ratio)

    def clustered_as_the_rest(self, inside: Side, rest: Side) -> "SearchedContrasts":
        """Of one subgroup, if its rows are as alike within a cluster as everyone else's are. Few cannot show that."""
        effects, df, rate = np.ones(2), np.inf, self.other_rate[0]
        for ways in zip(inside.clusters, rest.clusters, strict=True):
            squares = np.array(
                [np.sum(sum_by(way, side.weight) ** 2) for way, side in zip(ways, (inside, rest), strict=True)]
            )
            largest = squares / [inside.squared_weight.sum(), rest.squared_weight.sum()]
            free = max(rest.weight.sum() ** 2 / squares[1] - 1, 1)
            between = float(np.sum(sum_by(ways[1], rest.weight * (rest.hit - rate)) ** 2)) * (1 + 1 / free)
            effect = np.nan_to_num(ratio(between, rate * (1 - rate) * rest.squared_weight.sum()), nan=largest[1])
            correlation = np.clip(np.nan_to_num(ratio(effect - 1, largest[1] - 1), nan=1), 0, 1)
            effects, df = np.maximum(effects, 1 + correlation * (largest - 1)), min(df, free)
        return replace(self, size=self.size / effects[0], other_size=self.other_size / effects[1], df=np.array([df]))

    @property
    def is_exact(self) -> Flags:
        rarer = np.minimum(self.pooled_rate, 1 - self.pooled_rate)
        return np.asarray(rarer * np.minimum(self.size, self.other_size) / self.design_effect < _EXACT_BELOW)

    @property
    def null_se(self) -> Floats:
        """Of the gap, if there were none."""
        spread = self.pooled_rate * (1 - self.pooled_rate) * self.design_effect
        return np.sqrt(spread * (ratio(1, self.size) + ratio(1, self.other_size)))

    @property
    def z(self) -> Floats:
        return np.nan_to_num(ratio(self.rate - self.other_rate, self.null_se))
