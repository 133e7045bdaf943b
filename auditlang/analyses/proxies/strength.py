"""How well inputs reveal one attribute, on rows that played no part in learning how."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from auditlang.aggregates.bins import Binned
from auditlang.aggregates.cell_moments import Cells
from auditlang.aggregates.groups import Groups
from auditlang.aggregates.samples import CellSample, Numbers, draw
from auditlang.aggregates.subsets import Subset
from auditlang.analyses.study import Study
from auditlang.estimators.estimates import Estimates
from auditlang.expressions import row_columns
from auditlang.findings.answers import MOST_CHART_ROWS
from auditlang.findings.clues import Clue, Stage, Weight
from auditlang.language.model import Cluster
from auditlang.query.asking import Ask, both
from auditlang.query.requests import Table, total
from auditlang.results.blocks import Answer, Block, Cell, DotChart, Grid, Panel
from auditlang.results.figures import Estimate, Verdict
from auditlang.results.keys import CELLS, Key, Measure, Prefix
from auditlang.stats.arrays import ratio, standard_error
from auditlang.stats.auc import area_under_curve, group_scores
from auditlang.stats.influence import Sample
from auditlang.stats.moments import Moments
from auditlang.stats.multiplicity import Levels
from auditlang.text import wording
from auditlang.text.wording import fixed, percent

AUC = Measure("auc", "number", CELLS)
_GROUPS_PER_TABLE = 5
_TOO_FEW = "half of the rows hold too few of this group, or of the others"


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
        inputs, every = [own.input for own in self.binned], list(range(len(self.binned)))
        sets = {own.name: (own.label, [index]) for index, own in enumerate(inputs)} | {"all": ("all together", every)}
        for index, own in enumerate(inputs if len(inputs) > 2 else []):
            sets[f"all but {own.name}"] = (f"all but {own.label}", [other for other in every if other != index])
        return sets

    @property
    def levels(self) -> Levels:
        return Levels(self.confidence, 0.5, max(len(self.sets) * len(self._shown), 1))

    @property
    def _shown(self) -> list[int]:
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
            return Estimates.undefined(self.sets, _TOO_FEW)
        tables, sample = (self.training, self.holdout.table), self.holdout.sample
        levels = [np.concatenate([own.levels(table) for table in tables]) for own in self.binned]
        member = np.concatenate([self.groups.of_cells(table) for table in tables]) == group
        # Holdout cells come last and weigh nothing, so they are scored without being learned from.
        learned_from = list(self.training.measures.values())
        people, weight = (np.pad(values, (0, tables[1].size)) for values in (learned_from[0], learned_from[-1]))
        start = self.training.size
        areas = [
            area_under_curve(
                sample,
                group_scores([levels[index] for index in chosen], member, weight, people)[start:],
                member[start:],
            )
            for _, chosen in self.sets.values()
        ]
        found = Estimates.of(sample, areas, member[start:].astype(np.intp), self.holdout.method("DeLong"), _TOO_FEW)
        # A few members who all score alike show no variance, so the interval allows for one who does not.
        fewer = min(sample.people[member[start:]].sum(), sample.people[~member[start:]].sum())
        return replace(found, cautious_se=np.fmax(found.se, standard_error(ratio(0.25, np.asarray(fewer**2)))))

    def blocks(self) -> Iterator[Block]:
        attribute = self.groups.attribute.label
        question, found = f"Do the inputs reveal {attribute}?", self._summary()
        summary, headline = found or (f"That cannot be estimated: {_TOO_FEW}.", None)
        yield Answer(
            "What the inputs reveal", question, None, None if found else Verdict.NOT_ESTIMABLE, summary, [], headline
        )
        if not found:
            return
        note = (
            "The AUC is the chance that the inputs rank a member of the group above someone outside it: 0.5 is a "
            "coin toss, and 1 is certainty. A cleverer model might reveal more."
        )
        for start in range(0, len(self._shown), _GROUPS_PER_TABLE):
            shown = self._shown[start : start + _GROUPS_PER_TABLE]
            rows: list[list[str | Cell]] = [
                [label, *(Cell(self.key(inputs, group).id, "stacked") for group in shown)]
                for inputs, (label, _) in self.sets.items()
            ]
            yield Grid(
                f"AUC for {attribute} on held-out rows, with {percent(self.confidence)} intervals",
                ["Inputs", *(self.groups[group].name for group in shown)],
                rows,
                note,
            )
        charted = list(self.sets)[: min(len(self.binned) + 1, MOST_CHART_ROWS)]
        largest = sorted(sorted(self._shown, key=lambda group: -self.groups[group].size)[:4])
        panels = [
            Panel(f"AUC for {self.groups[group].name}", [self.key(inputs, group).id for inputs in charted], 0.5)
            for group in largest
        ]
        yield DotChart(
            f"How well each input reveals {attribute}",
            [self.sets[inputs][0] for inputs in charted],
            panels,
            f"Lines are {percent(self.confidence)} intervals. At 0.5, an input reveals nothing.",
        )

    def clues(self) -> Iterator[Clue]:
        attribute, limits = self.groups.attribute, [self.areas[group].intervals(self.levels) for group in self._shown]
        inputs = [
            own.input for at, own in enumerate(self.binned) if any(each.adjusted_low[at] > 0.5 for each in limits)
        ]
        if inputs:
            text = (
                f"These inputs carry information on {attribute.label}: {wording.listed(own.label for own in inputs)}."
            )
            columns = frozenset(row_columns(*(value for own in inputs for value in own.values)))
            yield Clue(attribute.name, Stage.DATA, Weight.SUGGESTED, text, revealing=columns)
        else:
            yield Clue(
                attribute.name, Stage.DATA, Weight.OPEN, f"No single input is shown to reveal {attribute.label}."
            )

    def _summary(self) -> tuple[str, str] | None:
        """In full, and in one line."""
        together = list(self.sets).index("all")
        found = {
            group: self.areas[group].intervals(self.levels)
            for group in self._shown
            if not self.areas[group].reasons[together]
        }
        if not found:
            return None
        group = max(found, key=lambda group: found[group].adjusted_low[together])
        areas, phrase = found[group], self.groups.phrase(group)
        size = (
            f"AUC {fixed(areas.estimate[together], 2)}, interval {fixed(max(areas.low[together], 0), 2)} to "
            f"{fixed(min(areas.high[together], 1), 2)}"
        )
        clear = [
            index for index in np.argsort(-areas.estimate[:together], kind="stable") if areas.adjusted_low[index] > 0.5
        ]
        alone = wording.listed(
            (f"{self.binned[index].input.label} ({fixed(areas.estimate[index], 2)})" for index in clear), 4
        )
        attribute = self.groups.attribute.label
        if areas.adjusted_low[together] <= 0.5 and not clear:
            summary = (
                f"The data do not establish that they do ({size}, for {phrase}). That does not show that they reveal "
                "nothing."
            )
            return summary, f"The inputs are not shown to reveal {attribute}."
        lead = (
            f"Together they tell {phrase} from the rest better than a coin toss ({size})."
            if areas.adjusted_low[together] > 0.5
            else f"Together, for {phrase}: {size}."
        )
        most = f", {self.binned[clear[0]].input.label} most of all" if clear and len(self.binned) > 1 else ""
        return lead + f" Alone, these do: {alone}." * bool(most), f"The inputs carry information on {attribute}{most}."


def measure(
    prefix: Prefix, groups: Groups, binned: Sequence[Binned], subset: Subset, clusters: Sequence[Cluster], study: Study
) -> Ask[Strength]:
    keys, fine = groups.attribute.keys, tuple(own.key for own in binned)
    if clusters or subset.population.weight:
        sample_split = study.sample_split(subset, clusters)
        training = sample_split.training()
        table, drawn = yield from both(
            Cells(training, keys, fine, ()).sums([total(training.mass)]),
            draw(sample_split.holdout(), Numbers(()), keys, clusters, fine),
        )
    else:
        table, drawn = _halves((yield from Cells(subset, keys, fine, ()).sums([])), study.settings.seed)
    return Strength(prefix, groups, binned, table, drawn, study.settings.confidence)


def _halves(table: Table, seed: int) -> tuple[Table, CellSample | None]:
    """The rows of a cell are all alike, so halving its count does what halving them would, at less cost."""
    ((people, counts),) = table.measures.items()
    held = np.random.default_rng(seed).binomial(counts.round().astype(np.int64), 0.5).astype(float)
    training, holdout = (
        Table(
            int((own > 0).sum()), {key: values[own > 0] for key, values in table.keys.items()}, {people: own[own > 0]}
        )
        for own in (counts - held, held)
    )
    moments = Moments(holdout[people], np.empty((holdout.size, 0)), np.empty((holdout.size, 0, 0)))
    drawn = CellSample(holdout, Sample(moments, moments, holdout[people], [], False), [], {})
    return training, drawn if holdout.size else None
