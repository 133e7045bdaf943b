"""The shallow decision tree with the highest reward, under any constraint on whom it treats.

The first two levels are searched in full. Deeper ones are added one best split at a time.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import permutations
from typing import TypeAlias

import numpy as np

from auditlang.stats.arrays import Codes, Flags, Floats, ratio, sum_by

REWARD, SIZE = 0, 1  # the first two of each cell's figures; what follows is for the constraint


@dataclass(frozen=True)
class Feature:
    level: Codes  # of each cell
    splits: Flags  # candidates by levels: those that meet the condition


@dataclass(frozen=True)
class Branch:
    feature: int
    levels: tuple[int, ...]
    met: "Tree"
    unmet: "Tree"


Tree: TypeAlias = Branch | int  # a leaf is an arm, and 0 is the control


def ordered_splits(levels: int) -> Flags:
    """Every "at or above" of ordered levels."""
    return np.arange(levels) >= np.arange(1, levels)[:, None]


def unordered_splits(level: Codes, levels: int, figures: Floats) -> Flags:
    """Each level alone, and for each arm the levels that gain most from it."""
    sets = [np.eye(levels, dtype=bool)]
    for arm in range(1, figures.shape[1]):
        merit = np.nan_to_num(ratio(*(sum_by(level, figures[:, arm, part], levels) for part in (REWARD, SIZE))))
        sets.append(ordered_splits(levels)[:, np.argsort(np.argsort(merit, kind="stable"))])
    candidates = np.vstack(sets)
    smaller = np.where((candidates.sum(axis=1) > levels / 2)[:, None], ~candidates, candidates)
    return np.unique(smaller[smaller.any(axis=1)], axis=0)[::-1]


@dataclass(frozen=True)
class _Options:
    """Trees of at most one split for some cells, with the figures that each would give."""

    figures: Floats  # first of each arm alone, and then of each of `branches` in turn
    arms: int
    branches: list[tuple[int, Flags, int, int]]  # a feature, its usable splits, and the arms if met and if not

    def tree(self, index: int) -> Tree:
        """Made only when chosen, because there are very many."""
        if index < self.arms:
            return index
        index -= self.arms
        for feature, splits, met, unmet in self.branches:
            if index < len(splits):
                return Branch(feature, _levels(splits[index]), met, unmet)
            index -= len(splits)
        raise IndexError(index)


@dataclass(frozen=True)
class Search:
    features: Sequence[Feature]
    figures: Floats  # cells by arms by figures: what giving that arm to that cell brings. Zero for the control.
    allows: Callable[[Floats], Flags]  # of a whole tree's figures, along the last axis
    smallest_leaf: float
    split_cost: float  # the reward that a split must add to be worth reading

    def best(self, depth: int) -> Tree:
        everyone = np.ones(len(self.figures), dtype=bool)
        shallow = self._options(everyone)
        index = int(np.argmax(np.where(self.allows(shallow.figures), shallow.figures[:, REWARD], -np.inf)))
        tree, figures = shallow.tree(index), shallow.figures[index]
        if depth > 1:
            tree, figures = self._best_of_two_levels(tree, figures)
        while depth > 2 and (deeper := self._deepened(tree, figures, depth)):
            tree, figures = deeper
        return tree

    def _best_of_two_levels(self, tree: Tree, figures: Floats) -> tuple[Tree, Floats]:
        for number, feature in enumerate(self.features):
            tables = [self._by_levels(feature, other) for other in self.features]
            for split in feature.splits:
                met, unmet = (
                    self._from_levels([table[side].sum(axis=0) for table in tables]) for side in (split, ~split)
                )
                if min(side.figures[:, SIZE].max() for side in (met, unmet)) < self.smallest_leaf:
                    continue
                # Only options that could beat the best so far are paired.
                needed = figures[REWARD] + self.split_cost + 1e-9 * abs(figures[REWARD])
                first = np.flatnonzero(met.figures[:, REWARD] + unmet.figures[:, REWARD].max() > needed)
                second = np.flatnonzero(unmet.figures[:, REWARD] + met.figures[:, REWARD].max() > needed)
                joint = met.figures[first, None] + unmet.figures[second]
                rewards = np.where(self.allows(joint), joint[..., REWARD], -np.inf)
                if rewards.size and rewards.max() > needed:
                    row, column = np.unravel_index(np.argmax(rewards), rewards.shape)
                    tree = Branch(number, _levels(split), met.tree(int(first[row])), unmet.tree(int(second[column])))
                    figures = joint[row, column]
                    figures[REWARD] -= self.split_cost
        return tree, figures

    def _deepened(self, tree: Tree, figures: Floats, depth: int) -> tuple[Tree, Floats] | None:
        best = None
        for path, cells, arm in self._leaves(tree, (), np.ones(len(self.figures), dtype=bool)):
            if len(path) < depth:
                options = self._options(cells)
                joint = figures - options.figures[arm] + options.figures
                rewards = np.where(self.allows(joint), joint[:, REWARD], -np.inf)
                index = int(np.argmax(rewards))
                if rewards[index] > (best[1] if best else figures)[REWARD] + 1e-9 * abs(figures[REWARD]) + 1e-12:
                    best = _grafted(tree, path, options.tree(index)), joint[index]
        return best

    def _leaves(
        self, tree: Tree, path: tuple[bool, ...], cells: Flags
    ) -> Iterator[tuple[tuple[bool, ...], Flags, int]]:
        if isinstance(tree, Branch):
            meets = np.isin(self.features[tree.feature].level, tree.levels)
            yield from self._leaves(tree.met, (*path, True), cells & meets)
            yield from self._leaves(tree.unmet, (*path, False), cells & ~meets)
        else:
            yield path, cells, tree

    def _sums(self, codes: Codes, size: int, cells: Flags | slice) -> Floats:
        return sum_by(codes[cells], self.figures[cells].reshape(-1, self.figures[0].size), size).reshape(
            size, *self.figures.shape[1:]
        )

    def _by_levels(self, first: Feature, second: Feature) -> Floats:
        rows, columns = first.splits.shape[1], second.splits.shape[1]
        return self._sums(first.level * columns + second.level, rows * columns, slice(None)).reshape(
            rows, columns, *self.figures.shape[1:]
        )

    def _options(self, cells: Flags) -> _Options:
        return self._from_levels(
            [self._sums(feature.level, feature.splits.shape[1], cells) for feature in self.features]
        )

    def _from_levels(self, tables: list[Floats]) -> _Options:
        """`tables` has, for each feature, levels by arms by figures."""
        whole = tables[0].sum(axis=0)
        figures, branches = [whole], []
        for number, (feature, table) in enumerate(zip(self.features, tables, strict=True)):
            met = (feature.splits @ table.reshape(len(table), -1)).reshape(-1, *whole.shape)
            usable = np.minimum(met[:, 1, SIZE], whole[1, SIZE] - met[:, 1, SIZE]) >= self.smallest_leaf
            met, splits = met[usable], feature.splits[usable]
            for one, other in permutations(range(len(whole)), 2):
                figures.append(met[:, one] + whole[other] - met[:, other])
                branches.append((number, splits, one, other))
        stacked = np.vstack(figures)
        stacked[len(whole) :, REWARD] -= self.split_cost
        return _Options(stacked, len(whole), branches)


def _levels(split: Flags) -> tuple[int, ...]:
    return tuple(np.flatnonzero(split).tolist())


def _grafted(tree: Tree, path: tuple[bool, ...], graft: Tree) -> Tree:
    if not isinstance(tree, Branch):
        return graft
    if path[0]:
        return Branch(tree.feature, tree.levels, _grafted(tree.met, path[1:], graft), tree.unmet)
    return Branch(tree.feature, tree.levels, tree.met, _grafted(tree.unmet, path[1:], graft))
