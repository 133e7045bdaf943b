"""The `comparison` block with `design: paired`."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any, Self

from auditlang.aggregates.subsets import cluster_keys, clusters_for
from auditlang.analyses.base import Analysis, Privacy
from auditlang.analyses.paired.asking import Asking
from auditlang.asked import MATCH
from auditlang.diagnostics import Diagnostic
from auditlang.expressions import Expr, walk, within_row
from auditlang.findings import clue_words
from auditlang.findings.clues import Clue, JudgedGap, Stage, Verdicts, Weight
from auditlang.language import constants, variables
from auditlang.language.model import Attribute, Cluster, Outcome, Variable
from auditlang.language.scope import Scope
from auditlang.language.settings import setting
from auditlang.results.figures import Verdict
from auditlang.text import wording


@dataclass(frozen=True, kw_only=True)
class Paired(Analysis):
    kind = "comparison"
    design = "paired"
    implies_a_system = True
    purpose = "Are matched twins treated alike?"

    outcome: tuple[Outcome, ...] = setting(variables.outcome, "the outcomes to compare", most=None)
    by: tuple[Attribute, ...] = setting(variables.group_attribute, "what differs within a pair", most=None)
    pair: tuple[Cluster, ...] = setting(variables.cluster, "what the members of a pair share", most=4)
    tolerance: float | None = setting(constants.amount, "the largest gap that is accepted", default=None)
    cluster: tuple[Cluster, ...] = setting(variables.cluster, "what dependent pairs share", default=(), most=2)
    order: Variable | None = setting(variables.variable, "each member's place in its pair", default=None)
    asking: Asking = field(default_factory=Asking, compare=False)
    reused: tuple[tuple[str, Cluster], ...] = ()  # what the data show to recur in many pairs, by attribute

    @classmethod
    def build(cls, scope: Scope, **values: Any) -> Self:
        found = scope.dependence.across_pairs
        reused = tuple((by, each) for block, by in found if block == values["name"] for each in found[block, by])
        return cls(**values, asking=Asking.shown_by(scope.columns), reused=reused)

    @property
    def pair_keys(self) -> tuple[Expr, ...]:
        return tuple(cluster_keys(self.pair))

    @property
    def pair_label(self) -> str:
        return wording.listed(
            "case" if self.asking.request and part.label == MATCH else part.label for part in self.pair
        )

    @property
    def is_by_case(self) -> bool:
        """Whether each pair is one case that a model was asked about."""
        return bool(self.asking.varied) and [part.label for part in self.pair] == [MATCH]

    @property
    def has_clusters(self) -> bool:
        return True

    def clusters(self, attribute: Attribute) -> list[Cluster]:
        """Pairing already allows for what a pair's members share, and the variants' own noise for what was varied."""
        reused = (cluster for by, cluster in self.reused if by == attribute.name)
        declared = clusters_for(attribute, (*reused, *self.cluster, *self.population.clusters))
        return [each for each in declared if set(each.keys) != set(self.pair_keys) and not self.asking.allows_for(each)]

    def problems(self) -> Iterator[Diagnostic]:
        yield from self.repeats("outcome", "by")
        yield from self.oversized_tolerance(self.outcome, self.tolerance)
        for attribute in (each for each in self.by if set(each.keys) <= set(self.pair_keys)):
            cause = f"the members of a pair would all have the same `{attribute.name}`"
            yield Diagnostic(cause, "name what they share, such as the job or the couple", self.span_of("pair"))
        for outcome in (each for each in self.outcome if each.value in walk(self.pair_keys, within_row)):
            cause = f"pairs made from the outcome `{outcome.name}` would hide any gap in it"
            yield Diagnostic(cause, "use only what is settled before the outcome is", self.span_of("pair"))
        if self.order and len(self.order.values) > 1:
            yield Diagnostic("`order` is one value", "name a column, such as the date sent", self.order.span)

    @property
    def privacy(self) -> Privacy:
        return Privacy(is_paired=True)

    def judged_gaps(self, verdicts: Verdicts) -> list[JudgedGap]:
        return verdicts.gaps(self.outcome, self.by, (self.population.name, self.pair_keys))

    def clues(self, verdicts: Verdicts) -> Iterator[Clue]:
        failing = {gap.attribute for gap in self.judged_gaps(verdicts) if gap.verdict is Verdict.FAIL}
        for attribute in (attribute for attribute in self.by if attribute.name in failing):
            text = clue_words.within_pairs(self.pair_label, attribute.label)
            yield Clue(attribute.name, Stage.DATA, Weight.SUGGESTED, text)

    @property
    def questions_without_tolerance(self) -> int:
        return len(self.outcome) * len(self.by) if self.tolerance is None else 0

    def describe(self) -> list[str]:
        outcomes = wording.listed(f"“{outcome.label}”" for outcome in self.outcome)
        by = wording.listed(f"by {attribute.label}" for attribute in self.by)
        return [
            f"Match rows by {self.pair_label}, and average the difference in {outcomes} within each pair, {by}.",
            *(["Allow for differences between the variants that stand for a group."] if self.asking.varied else []),
            *([f"Check that the gap does not come from {self.order.label}."] if self.order else []),
        ]
