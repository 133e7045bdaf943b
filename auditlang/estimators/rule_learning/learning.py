"""Learning a rule from the training half of an experiment."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from auditlang.aggregates.bins import Binned, bin_inputs
from auditlang.aggregates.cell_moments import Cells, find_centers
from auditlang.aggregates.groups import Groups, find_groups
from auditlang.aggregates.holdouts import SPLITS
from auditlang.aggregates.subsets import Subset
from auditlang.analyses.study import Study
from auditlang.diagnostics import error
from auditlang.estimators.rule_learning.rules import Learned, Rule
from auditlang.estimators.trials import find_arms
from auditlang.language.model import Attribute, Learner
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


def learn(learner: Learner, study: Study) -> Ask[Learned]:
    lesson = yield from _gather(learner, study, SPLITS, ())
    rule, *others = (lesson.best(split) for split in range(SPLITS))
    has_cuts = any(len(own.cuts) > 1 for own in lesson.binned)
    return Learned(learner, rule, others, lesson.best(0, coarse=True) if has_cuts else None)


def learn_within(learner: Learner, study: Study, by: Sequence[Attribute], tolerances: Sequence[Tolerance]) -> Ask[Rule]:
    """The best rule whose selection rates, on the tested population, are within the tolerances."""
    lesson = yield from _gather(learner, study, 1, by)
    return lesson.best(0, tolerances=tolerances)


@dataclass(frozen=True)
class _Lesson:
    learner: Learner
    names: list[str]
    subset: Subset
    table: Table
    binned: list[Binned]
    arms: Groups
    groups: list[Groups]
    training: list[tuple[Measure, Measure]]  # for each split: the weight, and the weighted outcome
    squares: Measure
    taught: tuple[Measure, Measure]  # those with an arm and an outcome, and their weight

    def best(self, split: int, coarse: bool = False, tolerances: Sequence[Tolerance] = ()) -> Rule:
        levels = [own.levels(self.table) for own in self.binned]
        people, mass = self.table[self.taught[0]], self.table[total(self.subset.mass)]
        shares, slices = self._group_shares(mass)
        reach = np.column_stack([people, mass / mass.sum(), *shares])
        figures = np.zeros((self.table.size, len(self.arms), 1 + reach.shape[1]))
        figures[:, 1:, trees.REWARD], figures[:, 1:, trees.SIZE :] = self._rewards(split, levels), reach[:, None]

        def allows(tree: Floats) -> Flags:
            allowed = tree[..., _TREATED_SHARE] <= (self.learner.budget or 1) + 1e-9
            for own in slices:
                for tolerance in tolerances:
                    allowed &= self._is_within(tree[..., own], tolerance)
            return allowed

        features = [
            trees.Feature(level, _splits(own, level, figures, coarse))
            for own, level in zip(self.binned, levels, strict=True)
        ]
        noise = 2 * np.sqrt(self.table.sum(self.squares) / self.table.sum(self.taught[1]) / (people.sum() / 2))
        smallest = max(_SMALLEST_LEAF, _SMALLEST_LEAF_SHARE * people.sum())
        tree = trees.Search(features, figures, allows, smallest, _SPLIT_COST * noise).best(self.learner.depth)
        lacking = [bool((level == own.missing).any()) for own, level in zip(self.binned, levels, strict=True)]
        return Rule(tree, self.binned, self.names, lacking, self.arms)

    def _rewards(self, split: int, levels: list[Codes]) -> Floats:
        """Each cell's part in each arm's gain per head, after taking out what the inputs predict anyway."""
        weight, amount = (self.table[measure] for measure in self.training[split])
        arm = self.arms.of_cells(self.table).clip(0)  # a cell with no arm has no weight
        sizes = sum_by(arm, weight, len(self.arms))
        if not sizes.all():
            cause = f"an arm has too few rows for `{self.learner.policy.name}` to be learned from half of them"
            raise error(cause, "use a larger test, or write the rule yourself", self.learner.policy.span)
        surprise = (
            weight * demean(np.nan_to_num(ratio(amount, weight), posinf=0, neginf=0)[:, None], weight, levels)[:, 0]
        )
        by_arm = surprise[:, None] * (arm[:, None] == np.arange(len(sizes))) / sizes
        sign = 1 if self.learner.outcome.better == "higher" else -1
        return (
            sign * (by_arm[:, 1:] - by_arm[:, :1]) - (self.learner.policy.cost or 0) * (weight / weight.sum())[:, None]
        )

    def _group_shares(self, mass: Floats) -> tuple[list[Floats], list[slice]]:
        """Each cell's share of each group, and where each attribute's groups stand among the figures."""
        shares, slices = list[Floats](), []
        for groups in self.groups:
            group, start = groups.of_cells(self.table), _TREATED_SHARE + 1 + len(shares)
            large = [
                index
                for index in range(len(groups))
                if self.table[self.subset.people][group == index].sum() >= SMALLEST_GROUP
            ]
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
    known = level < binned.missing
    splits = (
        trees.unordered_splits(level[known], binned.missing, figures[known])
        if binned.missing > 1
        else np.zeros((0, binned.missing), dtype=bool)
    )
    return np.pad(splits, ((0, 0), (0, 1)))


def _gather(learner: Learner, study: Study, splits: int, by: Sequence[Attribute]) -> Ask[_Lesson]:
    kept, outcome, arms = Subset.kept(learner.population), learner.outcome.value.as_number(), learner.treatment.arms
    # A rule reaches people whether or not their outcome is known, so its budget and tolerance count them all.
    subset = kept.having(kept.sampling_needs(()))
    tested = subset.within(arms.known, outcome.is_known()).having(kept.sampling_needs(learner.population.clusters))
    (binned, centers), (found_arms, groups) = yield from both(
        both(bin_inputs(learner.policy.inputs, kept), find_centers(tested, {outcome: learner.outcome.span})),
        both(find_arms(learner.treatment, learner.population), together(find_groups(own, kept) for own in by)),
    )
    centered = outcome - centers[outcome]
    sample_split = study.sample_split(subset, learner.population.clusters)
    subset = sample_split.subset
    weights = [(sample_split.training_count(split) * subset.weight).only_if(tested.where) for split in range(splits)]
    training = [(total(weight), total(weight * centered)) for weight in weights]
    squares = total((subset.mass * centered * centered).only_if(tested.where))
    taught = total(subset.count.only_if(tested.where)), total(subset.mass.only_if(tested.where))
    cells = Cells(subset, (*arms.keys, *(key for own in by for key in own.keys)), tuple(own.key for own in binned), ())
    table = yield from cells.sums(
        [total(subset.mass), squares, *taught, *(measure for pair in training for measure in pair)]
    )
    if not table.sum(taught[0]):
        raise error(
            f"no row has all that `{learner.policy.name}` needs to be learned",
            "check the outcome for blanks",
            learner.policy.span,
        )
    names = [bracketed(study.outline.spec.excerpt(own.span)) for own in learner.policy.inputs]
    return _Lesson(learner, names, subset, table, binned, found_arms, groups, training, squares, taught)
