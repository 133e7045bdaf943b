"""Learning a rule from the training half of an experiment."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from auditlang.aggregates.bins import Binned, bin_inputs
from auditlang.aggregates.cell_moments import Cells, find_centers
from auditlang.aggregates.groups import Groups, find_groups
from auditlang.aggregates.holdouts import SPLITS, SampleSplit
from auditlang.aggregates.subsets import Subset
from auditlang.diagnostics import error
from auditlang.estimators.rule_learning.rules import Learned, Rule
from auditlang.estimators.trials import find_arms
from auditlang.language.model import Attribute, Cluster, Learner
from auditlang.language.outline import Outline
from auditlang.query.asking import Ask, both, together
from auditlang.query.requests import Measure, Table, total
from auditlang.results.tolerances import Tolerance
from auditlang.stats import trees
from auditlang.stats.arrays import Codes, Flags, Floats, ratio, sum_by
from auditlang.stats.moments import demean
from auditlang.syntax.writing import bracketed

SMALLEST_GROUP = 30  # that a tolerance is held to while learning
_SMALLEST_LEAF, _SMALLEST_LEAF_SHARE = 40, 0.01
_SPLIT_COST = 0.1  # in standard errors of the gain from treating everyone
_TREATED_SHARE = 2  # among a cell's figures; each group's follow
Splitter = Callable[[Subset, Sequence[Cluster]], SampleSplit]


def learn(learner: Learner, outline: Outline, split_rows: Splitter) -> Ask[Learned]:
    cells = yield from _gather(learner, outline, split_rows, SPLITS, ())
    rule, *others = (cells.best(split) for split in range(SPLITS))
    has_cuts = any(len(binned.cuts) > 1 for binned in cells.binned)
    return Learned(learner, rule, others, cells.best(0, coarse=True) if has_cuts else None)


def learn_within(
    learner: Learner, outline: Outline, split_rows: Splitter, by: Sequence[Attribute], tolerances: Sequence[Tolerance]
) -> Ask[Rule]:
    """The best rule whose selection rates, on the tested population, are within the tolerances."""
    cells = yield from _gather(learner, outline, split_rows, 1, by)
    return cells.best(0, tolerances=tolerances)


@dataclass(frozen=True)
class _TrainingCells:
    learner: Learner
    names: list[str]
    subset: Subset
    table: Table
    binned: list[Binned]
    arms: Groups
    groups: list[Groups]
    training: list[tuple[Measure, Measure]]  # for each split: the weight, and the weighted outcome
    squares: Measure
    usable: tuple[Measure, Measure]  # those with an arm and an outcome, and their weight

    def best(self, split: int, coarse: bool = False, tolerances: Sequence[Tolerance] = ()) -> Rule:
        levels = [binned.levels(self.table) for binned in self.binned]
        people, mass = self.table[self.usable[0]], self.table[total(self.subset.mass)]
        shares, slices = self._group_shares(mass)
        reach = np.column_stack([people, mass / mass.sum(), *shares])
        figures = np.zeros((self.table.size, len(self.arms), 1 + reach.shape[1]))
        figures[:, 1:, trees.REWARD], figures[:, 1:, trees.SIZE :] = self._rewards(split, levels), reach[:, None]

        def allows(tree: Floats) -> Flags:
            allowed = tree[..., _TREATED_SHARE] <= (self.learner.budget or 1) + 1e-9
            for attribute in slices:
                for tolerance in tolerances:
                    allowed &= self._is_within(tree[..., attribute], tolerance)
            return allowed

        features = [
            trees.Feature(level, _splits(binned, level, figures, coarse))
            for binned, level in zip(self.binned, levels, strict=True)
        ]
        noise = 2 * np.sqrt(self.table.sum(self.squares) / self.table.sum(self.usable[1]) / (people.sum() / 2))
        smallest = max(_SMALLEST_LEAF, _SMALLEST_LEAF_SHARE * people.sum())
        tree = trees.Search(features, figures, allows, smallest, _SPLIT_COST * noise).best(self.learner.depth)
        lacking = [bool((level == binned.missing).any()) for binned, level in zip(self.binned, levels, strict=True)]
        return Rule(tree, self.binned, self.names, lacking, self.arms)

    def _rewards(self, split: int, levels: list[Codes]) -> Floats:
        """Each cell's part in each arm's gain per head, after taking out what the inputs predict anyway."""
        weight, amount = (self.table[measure] for measure in self.training[split])
        arm = self.arms.of_cells(self.table).clip(0)  # a cell with no arm has no weight
        sizes = sum_by(arm, weight, len(self.arms))
        if not sizes.all():
            cause = f"an arm has too few rows for `{self.learner.policy.name}` to be learned from half of them"
            raise error(cause, "use a larger test, or write the rule yourself", self.learner.policy.span)
        means = np.nan_to_num(ratio(amount, weight), posinf=0, neginf=0)
        residual = weight * demean(means[:, None], weight, levels)[:, 0]
        by_arm = residual[:, None] * (arm[:, None] == np.arange(len(sizes))) / sizes
        sign = 1 if self.learner.outcome.better == "higher" else -1
        costs = (self.learner.policy.cost or 0) * (weight / weight.sum())[:, None]
        return sign * (by_arm[:, 1:] - by_arm[:, :1]) - costs

    def _group_shares(self, mass: Floats) -> tuple[list[Floats], list[slice]]:
        """Each cell's share of each group, and where each attribute's groups stand among the figures."""
        shares, slices = list[Floats](), []
        for groups in self.groups:
            group, start = groups.of_cells(self.table), _TREATED_SHARE + 1 + len(shares)
            large = np.flatnonzero(groups.sums(group, self.table[self.subset.people])[:-1] >= SMALLEST_GROUP).tolist()
            shares += [mass * (group == index) / mass[group == index].sum() for index in large]
            slices += [slice(start, start + len(large))] if large else []
        return shares, slices

    def _is_within(self, rates: Floats, tolerance: Tolerance) -> Flags:
        low, high = rates.min(axis=-1), rates.max(axis=-1)
        if not tolerance.on_ratio:
            return np.asarray(high - low <= tolerance.limit + 1e-9)
        spared = (1 - high >= tolerance.limit * (1 - low) - 1e-9) | (not self.learner.policy.is_harm)
        return np.asarray((low >= tolerance.limit * high - 1e-9) & spared)


def _splits(binned: Binned, level: Codes, figures: Floats, coarse: bool) -> Flags:
    """No candidate holds the last level, so a missing value never meets a condition."""
    if binned.groups is None:
        return np.pad(trees.ordered_splits(binned.missing)[int(coarse) :: 1 + coarse], ((0, 0), (0, 1)))
    if binned.missing <= 1:
        return np.zeros((0, binned.missing + 1), dtype=bool)
    known = level < binned.missing
    return np.pad(trees.unordered_splits(level[known], binned.missing, figures[known]), ((0, 0), (0, 1)))


def _gather(
    learner: Learner, outline: Outline, split_rows: Splitter, splits: int, by: Sequence[Attribute]
) -> Ask[_TrainingCells]:
    kept, outcome, arms = Subset.kept(learner.population), learner.outcome.value.as_number(), learner.treatment.arms
    # A rule reaches people whether or not their outcome is known, so its budget and tolerance count them all.
    subset = kept.having(kept.sampling_needs)
    tested = subset.within(arms.known, outcome.is_known()).having(kept.sampling_needs)
    (binned, centers), (found_arms, groups) = yield from both(
        both(bin_inputs(learner.policy.inputs, kept), find_centers(tested, {outcome: learner.outcome.span})),
        both(
            find_arms(learner.treatment, learner.population), together(find_groups(attribute, kept) for attribute in by)
        ),
    )
    centered = outcome - centers[outcome]
    sample_split = split_rows(subset, learner.population.clusters)
    subset = sample_split.subset
    weights = [(sample_split.training_count(split) * subset.weight).only_if(tested.where) for split in range(splits)]
    training = [(total(weight), total(weight * centered)) for weight in weights]
    squares = total((subset.mass * centered * centered).only_if(tested.where))
    usable = total(subset.count.only_if(tested.where)), total(subset.mass.only_if(tested.where))
    keys = (*arms.keys, *(key for attribute in by for key in attribute.keys))
    cells = Cells(subset, keys, tuple(feature.key for feature in binned), ())
    table = yield from cells.sums(
        [total(subset.mass), squares, *usable, *(measure for pair in training for measure in pair)]
    )
    if not table.sum(usable[0]):
        cause = f"no row has all that `{learner.policy.name}` needs to be learned"
        raise error(cause, "check the outcome for blanks", learner.policy.span)
    names = [bracketed(outline.spec.excerpt(feature.span)) for feature in learner.policy.inputs]
    return _TrainingCells(learner, names, subset, table, binned, found_arms, groups, training, squares, usable)
