"""The gap between groups before and after the change, and how far it moves."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

from auditlang.analyses.counterfactual.means import clusters_of
from auditlang.analyses.counterfactual.settings import Counterfactual
from auditlang.estimators.regression.estimation import estimate
from auditlang.estimators.regression.model import Model
from auditlang.expressions import Expr
from auditlang.findings.regression import charts
from auditlang.findings.regression.findings import Reported
from auditlang.language.declarations import AuditSettings
from auditlang.language.model import Attribute, Outcome
from auditlang.query.asking import Ask, together
from auditlang.results.blocks import Block, Card, Cell, Grid
from auditlang.results.figures import Estimate, Finding, Verdict
from auditlang.results.keys import CELLS, GROUP_CELLS, Measure, Prefix
from auditlang.text.wording import capitalized, is_defined, percent

# Each takes the outcome's scale.
_ACTUAL_GAP, _CHANGED_GAP = Measure("actual_gap"), Measure("changed_gap")
_CHANGE, _GAP_CHANGE = Measure("change", discloses=GROUP_CELLS), Measure("gap_change", discloses=CELLS)


@dataclass(frozen=True)
class Gaps:
    outcome: Outcome
    actual: Reported
    changed: Reported
    moved: Reported

    @property
    def _measure(self) -> Measure:
        """A group has a mean change of its own, and a number has only a slope."""
        return _CHANGE if self.moved.estimation.groups is None else _GAP_CHANGE

    @property
    def _shown(self) -> list[int]:
        return [int(index) for index in self.moved.pairs.against_reference]

    def figures(self) -> Iterator[Estimate]:
        for index in self._shown:
            for measure, reported in ((_ACTUAL_GAP, self.actual), (_CHANGED_GAP, self.changed)):
                figure = reported.total_figure(reported.gap_key(measure, index), index)
                yield replace(figure, estimate=0.0, reason=None) if self._is_zero(reported, index) else figure
            yield self._finding(index)

    def _is_zero(self, reported: Reported, index: int) -> bool:
        """A value that is the same on every row has no gap, wherever the other values can have one."""
        design, others = reported.estimation.design, (self.actual, self.changed, self.moved)
        return bool(design and design.is_constant) and any(own.total.reasons[index] is None for own in others)

    def _finding(self, index: int) -> Finding:
        finding = replace(self.moved.findings[index], key=self.moved.gap_key(self._measure, index))
        if self._is_zero(self.moved, index):
            statement, meaning = "The change is the same on every row.", "So it leaves the gap as it is."
            return replace(
                finding, estimate=0.0, reason=None, verdict=None, statement=statement, interpretation=meaning
            )
        meanings = {
            Verdict.FAIL: "By the declared formula, the change moves the gap by more than chance explains.",
            Verdict.INCONCLUSIVE: "No movement of the gap is established, which is not the same as none.",
            Verdict.NOT_ESTIMABLE: "These data cannot show how the gap would move.",
        }
        return replace(
            finding,
            verdict=finding.verdict if finding.verdict is Verdict.NOT_ESTIMABLE else None,
            interpretation=meanings[self.moved.verdicts[index]],
        )

    def summary(self) -> str:
        """For the widest actual gap."""
        index = self.actual.focus
        if index is None:
            return ""
        new = 0.0 if self._is_zero(self.changed, index) else self.changed.total.estimate[index]
        if not is_defined(new):
            return ""
        number = self.actual.number(index)
        before, after = number.full(self.actual.total.estimate[index]), number.full(new)
        groups, attribute = self.actual.estimation.groups, self.actual.estimation.model.attribute
        which = self.actual.pairs.subject(index, groups) if groups else f"high {attribute.label} against low"
        return f"The estimated gap ({which}) would go from {before} to {after}."

    def blocks(self) -> Iterator[Block]:
        estimation = self.moved.estimation
        groups, label = estimation.groups, estimation.model.attribute.label
        if groups is None and self.moved.checks:
            yield Card(self.moved.gap_key(self._measure, 0).id)
            yield charts.scatter(self.moved)
        rows: list[list[str | Cell]] = [
            [
                self.moved.pairs.subject(index, groups)
                if groups
                else f"{capitalized(label)}, 90th percentile against 10th",
                *(
                    Cell(self.moved.gap_key(measure, index).id, "stacked", estimation.factor)
                    for measure in (_ACTUAL_GAP, _CHANGED_GAP, self._measure)
                ),
            ]
            for index in self._shown
        ]
        caption = f"Gaps in {self.outcome.label} by {label}, with {percent(estimation.levels.confidence)} intervals"
        if rows:
            yield Grid(caption, ["Gap", "Actual", "After the change", "Difference"], rows)


def gaps_around(
    settings: Counterfactual, outcome: Outcome, changed: Expr, difference: Outcome, by: Attribute, audit: AuditSettings
) -> Ask[Gaps]:
    """Three regressions on the same rows."""
    versions = [
        replace(outcome, value=value.only_if(difference.value.is_known())) for value in (outcome.value, changed)
    ]
    clusters, prefix = tuple(clusters_of(settings, by)), Prefix(settings.name) / outcome.name
    by = replace(by, mediators=())
    models = (
        Model(prefix, settings.population, own, by, (), (), clusters, None, False, None)
        for own in (*versions, difference)
    )
    estimations = yield from together(estimate(model, audit) for model in models)
    return Gaps(outcome, *(Reported(estimation, audit.seed) for estimation in estimations))
