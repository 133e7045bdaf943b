"""How well inputs reveal one attribute, on rows that played no part in learning how."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from auditlang.aggregates.bins import Binned
from auditlang.aggregates.cell_moments import Cells
from auditlang.aggregates.groups import Groups
from auditlang.aggregates.samples import CellSample, Summands, cell_sample
from auditlang.aggregates.subsets import Subset
from auditlang.analyses.study import Study
from auditlang.estimators.estimates import Estimates
from auditlang.language.model import Attribute, Cluster
from auditlang.query.asking import Ask, both
from auditlang.query.requests import Table, total
from auditlang.results.figures import Estimate
from auditlang.results.keys import CELLS, Key, Measure, Prefix
from auditlang.stats.arrays import Codes, Floats, ratio, standard_error
from auditlang.stats.auc import area_under_curve, group_scores
from auditlang.stats.influence import Sample
from auditlang.stats.intervals import Intervals
from auditlang.stats.moments import Moments
from auditlang.stats.multiplicity import Levels

AUC = Measure("auc", "number", CELLS)
TOO_FEW = "half of the rows hold too few of this group, or of the others"


@dataclass(frozen=True)
class Strength:
    prefix: Prefix
    groups: Groups
    binned: Sequence[Binned]
    training: Table
    holdout: CellSample | None
    confidence: float

    @cached_property
    def sets(self) -> dict[str, tuple[str, list[int]]]:
        """By the name in ids: the words for a set of inputs, and which they are."""
        inputs, every = [given.input for given in self.binned], list(range(len(self.binned)))
        sets = {given.name: (given.label, [index]) for index, given in enumerate(inputs)}
        sets["all"] = "all together", every
        for index, given in enumerate(inputs if len(inputs) > 2 else []):
            sets[f"all but {given.name}"] = (f"all but {given.label}", [other for other in every if other != index])
        return sets

    @property
    def levels(self) -> Levels:
        return Levels(self.confidence, 0.5, max(len(self.sets) * len(self.shown), 1))

    @property
    def shown(self) -> list[int]:
        """With two groups, each is revealed exactly as well as the other."""
        if len(self.groups) != 2:
            return list(range(len(self.groups)))
        reference = self.groups.declared_reference
        return [int(self.groups[1].size <= self.groups[0].size) if reference is None else 1 - reference]

    def key(self, inputs: str, group: int) -> Key:
        return self.groups.key_of(self.prefix / inputs, AUC, group)

    @cached_property
    def areas(self) -> list[Estimates]:
        return [self._areas(group) for group in range(len(self.groups))]

    def figures(self) -> Iterator[Estimate]:
        for group, areas in enumerate(self.areas):
            for index, inputs in enumerate(self.sets):
                figure = areas.figure(self.key(inputs, group), index, self.levels, tests_zero=False)
                low, high = np.clip(np.array([figure.low, figure.high]), 0, 1).tolist()
                yield replace(figure, low=low, high=high)

    def _areas(self, group: int) -> Estimates:
        if self.holdout is None or not self.training.size:
            return Estimates.undefined(self.sets, TOO_FEW)
        tables, sample = (self.training, self.holdout.table), self.holdout.sample
        levels = [np.concatenate([given.levels(table) for table in tables]) for given in self.binned]
        member = np.concatenate([self.groups.of_cells(table) for table in tables]) == group
        # Holdout cells come last and weigh nothing, so they are scored without being learned from.
        learned_from = list(self.training.measures.values())
        people, weight = (np.pad(values, (0, tables[1].size)) for values in (learned_from[0], learned_from[-1]))
        start = self.training.size
        scores = (group_scores([levels[at] for at in used], member, weight, people) for _, used in self.sets.values())
        areas = [area_under_curve(sample, score[start:], member[start:]) for score in scores]
        found = Estimates.of(sample, areas, member[start:].astype(np.intp), self.holdout.method("DeLong"), TOO_FEW)
        # A few members who all score alike show no variance, so the interval allows for one who does not.
        fewer = min(sample.people[member[start:]].sum(), sample.people[~member[start:]].sum())
        return replace(found, cautious_se=np.fmax(found.se, standard_error(ratio(0.25, np.asarray(fewer**2)))))

    @cached_property
    def intervals(self) -> dict[int, Intervals]:
        return {group: self.areas[group].intervals(self.levels) for group in self.shown}

    @property
    def together(self) -> int:
        """The index of the set of all inputs, which follows each one alone."""
        return len(self.binned)

    def reveals(self, group: int, inputs: int) -> bool:
        return bool(self.intervals[group].adjusted_low[inputs] > 0.5)

    def revealing_alone(self, group: int) -> list[int]:
        """The strongest first."""
        ranked = np.argsort(-self.intervals[group].estimate[: self.together], kind="stable").tolist()
        return [index for index in ranked if self.reveals(group, index)]

    @property
    def proxies(self) -> list[Attribute]:
        """The inputs that reveal some group alone."""
        revealing = {index for group in self.shown for index in self.revealing_alone(group)}
        return [self.binned[index].input for index in sorted(revealing)]

    @cached_property
    def clearest(self) -> int | None:
        """The group that the inputs together most surely reveal, if any can be estimated."""
        defined = (group for group in self.shown if not self.areas[group].reasons[self.together])
        return max(defined, key=lambda group: self.intervals[group].adjusted_low[self.together], default=None)


def measure(
    prefix: Prefix, groups: Groups, binned: Sequence[Binned], subset: Subset, clusters: Sequence[Cluster], study: Study
) -> Ask[Strength]:
    keys, fine = groups.attribute.keys, tuple(given.key for given in binned)
    if clusters or subset.population.weight:
        sample_split = study.sample_split(subset, clusters)
        training = sample_split.training()
        table, drawn = yield from both(
            Cells(training, keys, fine, ()).sums([total(training.mass)]),
            cell_sample(sample_split.holdout(), Summands(()), keys, clusters, fine),
        )
    else:
        table, drawn = _halves((yield from Cells(subset, keys, fine, ()).sums([])), study.settings.seed)
    return Strength(prefix, groups, binned, table, drawn, study.settings.confidence)


def _halves(table: Table, seed: int) -> tuple[Table, CellSample | None]:
    """The rows of a cell are all alike, so halving its count does what halving them would, at less cost."""
    ((people, counts),) = table.measures.items()
    held = np.random.default_rng(seed).binomial(counts.round().astype(np.int64), 0.5)

    def occupied(half: Floats | Codes) -> Table:
        keys = {key: values[half > 0] for key, values in table.keys.items()}
        return Table(int((half > 0).sum()), keys, {people: half[half > 0].astype(float)})

    training, holdout = occupied(counts - held), occupied(held)
    moments = Moments(holdout[people], np.empty((holdout.size, 0)), np.empty((holdout.size, 0)))
    drawn = CellSample(holdout, Sample(moments, moments, holdout[people], [], False), [], {})
    return training, drawn if holdout.size else None
