"""One outcome of an experiment, whole or by one attribute, as figures and as the report lays them out."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from auditlang.aggregates.groups import Groups
from auditlang.analyses.experiment.effects import Effects
from auditlang.estimators.trials import Trial
from auditlang.findings.answers import MOST_CHART_ROWS, chart_key
from auditlang.findings.changes import Changes
from auditlang.results.blocks import Block, Card, Cell, DotChart, Grid
from auditlang.results.figures import Estimate, Figure, Verdict
from auditlang.results.keys import GROUP_CELLS, Key, Measure, Prefix
from auditlang.text import wording
from auditlang.text.wording import capitalized, percent

_MOST_CARDS = 3
HETEROGENEITY = Measure("heterogeneity", "number")


@dataclass(frozen=True)
class Part:
    prefix: Prefix
    trial: Trial
    groups: Groups | None
    effects: Effects | None
    changes: Changes

    @property
    def _treated(self) -> range:
        return range(1, len(self.trial.arms))

    def figures(self) -> Iterator[Figure]:
        yield from self.changes.findings
        yield from self._means if self.groups is None else self._tests

    def blocks(self) -> Iterator[Block]:
        return self._overall() if self.groups is None else self._by_group(self.groups)

    @cached_property
    def _means(self) -> list[Estimate]:
        if self.effects is None:
            return []
        means, changes = self.effects.means(), self.changes
        return [
            means.figure(
                Key(
                    self.prefix,
                    Measure("mean", "share" if changes.outcome.is_binary else "number", GROUP_CELLS),
                    arm=arm.id,
                ),
                index,
                changes.levels,
                tests_zero=False,
            )
            for index, arm in enumerate(self.trial.arms.members)
        ]

    @cached_property
    def _tests(self) -> list[Estimate]:
        return [] if self.groups is None else [self._test(arm, self.groups.attribute.name) for arm in self._treated]

    def _test(self, arm: int, attribute: str) -> Estimate:
        key = Key(self.prefix, HETEROGENEITY, arm=self.trial.arms[arm].id, attribute=attribute)
        found = self.effects.heterogeneity(arm) if self.effects and not self.changes.has_too_few_clusters else None
        if found is None:
            return Estimate.test(
                key,
                "Wald",
                reason="fewer than two groups have enough rows or clusters, and noise to measure, in both arms",
            )
        return Estimate.test(key, "Wald", *found)

    def _overall(self) -> Iterator[Block]:
        changes, trial, label = self.changes, self.trial, self.changes.outcome.label
        arms = trial.arms.attribute.label
        question = (
            f"Does “{label}” differ between the arms of {arms}?"
            if trial.doubt
            else f"Did the treatment “{arms}” change “{label}”?"
        )
        if changes.tolerance is not None:
            question = f"Is any difference in “{label}” between the arms of {arms} small enough to ignore?"
        leads = changes.by_interest()[:_MOST_CARDS]
        summary = " ".join(changes.findings[index].statement for index in leads[:2])
        yield changes.answer("Overall", question, summary, leads, changes.headline(leads[0]))
        yield from (Card(changes.changes[index].id) for index in leads)
        if self._means:
            effects: list[str | Cell] = ["control", *(Cell(change.id, "stacked") for change in changes.changes)]
            rows = [
                [arm.name, Cell(mean.id, "stacked"), effect]
                for arm, mean, effect in zip(trial.arms.members, self._means, effects, strict=True)
            ]
            yield Grid(self._caption(f"{capitalized(label)} by arm"), ["Arm", "Mean", "Against the control"], rows)
            panel = changes.panel("Against the control", range(len(changes.changes)))
            yield DotChart(f"The change in {label}", [arm.name for arm in trial.arms.members[1:]], [panel], self._key)

    def _by_group(self, groups: Groups) -> Iterator[Block]:
        changes, trial, attribute = self.changes, self.trial, groups.attribute.label
        what = "arms’ difference in" if trial.doubt else "effect on"
        question = f"Does the {what} “{changes.outcome.label}” vary with {attribute}?"
        verb = "varies" if any(self._varies(test) for test in self._tests) else "is not shown to vary"
        headline = f"The {what} “{changes.outcome.label}” {verb} with {attribute}."
        answer = changes.answer(
            f"By {attribute}", question, self._heterogeneity(), changes.by_interest(), headline, judged=False
        )
        is_untested = all(test.p is None for test in self._tests)
        yield replace(answer, verdict=Verdict.NOT_ESTIMABLE, headline=None) if is_untested else answer
        if self.effects is None:
            return
        per_group = len(self._treated)
        rows: list[list[str | Cell]] = [
            [group.name, *(Cell(changes.changes[index * per_group + arm].id, "stacked") for arm in range(per_group))]
            for index, group in enumerate(groups.members)
        ]
        header = ["Group", *(trial.arms[arm].name for arm in self._treated)]
        clear = [
            changes.changes[index].subject.partition(": ")[2]
            for index in changes.by_interest()
            if changes.is_established(index)
        ]
        note = (
            f"After adjusting for {wording.counted(len(changes.changes), 'comparison')}, a change is established for: "
            f"{'; '.join(clear[:12]) or 'none'}."
        )
        note += " A change that is established in one group and not in another does not show that the groups differ."
        yield Grid(self._caption(f"The change in {changes.outcome.label} by {attribute}"), header, rows, note)
        shown = sorted(np.argsort([-group.size for group in groups.members], kind="stable")[:MOST_CHART_ROWS].tolist())
        panels = [
            changes.panel(trial.arms[arm].name, [index * per_group + arm - 1 for index in shown])
            for arm in self._treated
        ]
        omitted = f" The {len(shown)} largest groups are shown." * (len(shown) < len(groups))
        yield DotChart(
            f"The change in {changes.outcome.label} by {attribute}",
            [groups[index].name for index in shown],
            panels,
            self._key + omitted,
        )

    def _varies(self, test: Estimate) -> bool:
        return test.p is not None and test.p < 2 * self.changes.levels.tail / len(self._treated)

    def _heterogeneity(self) -> str:
        sentences = []
        for arm, test in zip(self._treated, self._tests, strict=True):
            claim = (
                "it varies by more than chance explains"
                if self._varies(test)
                else "the data do not establish that it varies"
            )
            claim = (
                f"this cannot be tested: {test.reason}" if test.p is None else f"{claim} ({wording.p_value(test.p)})"
            )
            sentences.append(capitalized(f"for {self.trial.arm(arm)}, " * (len(self._treated) > 1) + claim + "."))
        unclear = any(test.p is not None and not self._varies(test) for test in self._tests)
        return " ".join(sentences) + " That does not show that it is the same for all." * unclear

    def _caption(self, title: str) -> str:
        outcome = self.changes.outcome
        unit = "changes in points" if outcome.is_binary else outcome.unit
        return f"{title}{f' ({unit})' if unit else ''}, with {percent(self.changes.levels.confidence)} intervals"

    @property
    def _key(self) -> str:
        return chart_key(self.changes.levels.confidence, self.changes.band.can_pass)
