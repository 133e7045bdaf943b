"""The `comparison` block with `design: cross_section` or `design: within`."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from typing import Any, Self

from auditlang.aggregates.subsets import cluster_keys, clusters_for
from auditlang.analyses.base import Analysis, Demand, Privacy
from auditlang.diagnostics import Diagnostic
from auditlang.estimators.regression.model import Model
from auditlang.estimators.regression.room import require_room_for
from auditlang.expressions import is_computed_from, row_columns, walk, within_row
from auditlang.findings.clues import JudgedGap, Verdicts
from auditlang.language import constants, variables
from auditlang.language.model import Attribute, Cluster, Outcome, Variable
from auditlang.language.scope import Scope
from auditlang.language.settings import setting
from auditlang.population.dependence import id_columns
from auditlang.query.asking import Ask
from auditlang.results.keys import Prefix
from auditlang.results.tolerances import Tolerance
from auditlang.text import wording

MAX_CONTROLS = 60
_errors = constants.one_of("classical", "hc1", "hc2", "cr1", "cr2")


@dataclass(frozen=True, kw_only=True)
class CrossSection(Analysis):
    kind = "comparison"
    design = "cross_section"
    purpose = "Is there a gap across people or places?"

    outcome: tuple[Outcome, ...] = setting(variables.outcome, "the outcomes to compare", most=None)
    by: tuple[Attribute, ...] = setting(variables.attribute_or_probability, "the attributes to compare by", most=None)
    tolerance: float | None = setting(constants.amount, "the largest gap that is accepted", default=None)
    controls: tuple[Variable, ...] = setting(variables.control, "what is held equal", default=(), most=MAX_CONTROLS)
    fixed: tuple[Variable, ...] = setting(
        variables.groups, "fixed effects: controls with many groups", default=(), most=10
    )
    cluster: tuple[Cluster, ...] = setting(variables.cluster, "what dependent rows share", default=(), most=2)
    errors: str | None = setting(_errors, "the kind of standard error", default=None)
    model: str = setting(constants.one_of("linear", "logistic"), "the kind of regression", default="linear")
    protected: tuple[Attribute, ...] = ()  # all of the population's, for showing who is left out

    @classmethod
    def build(cls, scope: Scope, **values: Any) -> Self:
        return cls(**values, protected=tuple(scope.protected.values()))

    def may_repeat(self, _attribute: Attribute) -> bool:
        return True

    def clusters(self, attribute: Attribute) -> list[Cluster]:
        return clusters_for(attribute, (*self.cluster, *self.population.clusters))

    def holding_equal(self, segment: Variable) -> Self:
        is_held = any(held.name == segment.name and held.facets for held in (*self.controls, *self.fixed))
        return self if is_held else replace(self, fixed=(*self.fixed, segment))

    @property
    def models(self) -> list[Model]:
        return [
            Model(
                prefix=Prefix(self.name) / outcome.name,
                population=self.population,
                outcome=outcome,
                attribute=attribute,
                # With `by: race, sex` and `controls: race, sex`, each is held equal while the other is compared.
                controls=tuple(
                    control for control in self.controls if control.values != attribute.values or len(self.by) == 1
                ),
                fixed=self.fixed,
                clusters=tuple(self.clusters(attribute)),
                errors=self.errors,
                is_logistic=self.model == "logistic",
                is_within=isinstance(self, Within),
                may_repeat=self.may_repeat(attribute),
            )
            for outcome in self.outcome
            for attribute in self.by
        ]

    @property
    def regressions(self) -> list[Model]:
        return self.models

    def problems(self) -> Iterator[Diagnostic]:
        yield from self.repeats("outcome", "by", "controls", "fixed")
        yield from self.oversized_tolerance(self.outcome, self.tolerance)
        for model in self.models:
            yield from _bad_controls(model)
            yield from self._bad_errors(model)
            outcome = model.outcome
            if model.is_logistic and model.is_inferred:
                cause = f"`{model.attribute.name}` is a probability, and a rate is a straight line in that"
                yield Diagnostic(cause, "use `model: linear`", self.span_of("model"))
            if model.is_logistic and not outcome.is_binary:
                fix = "compare it with a threshold, or use `model: linear`"
                yield Diagnostic(
                    f"a logistic model needs a yes or no, and `{outcome.name}` holds other values", fix, outcome.span
                )

    def _bad_errors(self, model: Model) -> Iterator[Diagnostic]:
        span = self.span_of("errors")
        if self.errors in ("cr1", "cr2") and not model.clusters and not self.declaration.setting("cluster"):
            yield Diagnostic(f"`{self.errors}` errors need clusters", "add `cluster:`, or use `hc2`", span)
        if self.errors in ("classical", "hc1", "hc2") and self.cluster:
            yield Diagnostic(f"`{self.errors}` errors would ignore `cluster`", "remove one of the two lines", span)
        if self.errors == "cr2" and len(self.cluster) > 1:
            yield Diagnostic("`cr2` errors take one way of clustering", "use `cr1` for two", span)
        if self.errors in ("hc2", "cr2") and model.is_logistic:
            yield Diagnostic(f"`{self.errors}` errors are for least squares", f"use `{self.errors[:2]}1`", span)

    def demands(self) -> Iterator[Demand]:
        if self.tolerance is None:
            return
        if self.tolerance == 0 or any(outcome.is_binary for outcome in self.outcome):
            yield Demand("tolerance", [Tolerance("points", self.tolerance)])
        else:  # what an amount needs depends on its spread, which is an outcome; one row has no spread at all
            yield Demand("tolerance", fewest=2)

    def size_checks(self) -> Iterable[Ask[None]]:
        return map(require_room_for, self.models)

    def judged_gaps(self, verdicts: Verdicts) -> list[JudgedGap]:
        return verdicts.gaps(self.outcome, self.by, (self.population.name, self.controls, self.fixed))

    @property
    def questions_without_tolerance(self) -> int:
        return len(self.outcome) * len(self.by) if self.tolerance is None else 0

    def describe(self) -> list[str]:
        steps = []
        for model in self.models:
            method = "logistic regression" if model.is_logistic else "least squares"
            # Only the rows show which formulas change with the attribute.
            formulas = [control for control in model.controls if _may_interact(control, model.attribute)]
            held = replace(model, interactions=tuple(formulas)).held_equal
            steps.append(
                f"Regress “{model.outcome.label}” on {model.attribute.label} by {method}, {held or 'with no controls'}."
            )
            if formulas:
                names = wording.listed((control.label for control in formulas), 12)
                steps[-1] += (
                    f" Hold {names} equal or, where that changes with {model.attribute.label}, average over it."
                )
            if model.clusters:
                steps[-1] += f" Rows are clustered by {wording.listed(cluster.label for cluster in model.clusters)}."
            if mediators := model.attribute.mediators:
                names = wording.listed(mediator.label for mediator in mediators)
                steps.append(f"Split that gap into a direct part and the part that goes with {names}.")
        limit = (
            "whether any gap exists"
            if self.tolerance is None
            else f"each gap against a tolerance of {wording.brief(self.tolerance)}"
        )
        return [*steps, f"Judge {limit}, and check the robustness of each verdict."]


@dataclass(frozen=True, kw_only=True)
class Within(CrossSection):
    design = "within"
    purpose = "Is there a gap for the same person, or the same kind of case?"
    clusters_by_default = True

    fixed: tuple[Variable, ...] = setting(variables.groups, "what the compared rows share, such as the rider", most=10)
    ids: tuple[Cluster, ...] = ()  # the table's columns that are named as such

    @classmethod
    def build(cls, scope: Scope, **values: Any) -> Self:
        population = values["population"]
        named = id_columns(scope.columns.tables[population.table] or [], population.unit.one)
        return super().build(scope, **values, ids=tuple(each for each in named if not each.is_place))

    def may_repeat(self, attribute: Attribute) -> bool:
        """To see whether an id repeats would take a scan, so any that the model does not use is taken to."""
        keys = (*cluster_keys(self.clusters(attribute)), *(key for each in self.fixed for key in each.keys))
        return not set(row_columns(*cluster_keys(self.ids))) <= set(row_columns(*keys))

    def clusters(self, attribute: Attribute) -> list[Cluster]:
        found = super().clusters(attribute)
        return (
            clusters_for(attribute, (*found, *self.privacy.units)) if all(each.is_implied for each in found) else found
        )

    @property
    def privacy(self) -> Privacy:
        return Privacy(units=[Cluster(self.fixed[0].label, self.fixed[0].keys)])


def _may_interact(control: Variable, attribute: Attribute) -> bool:
    return any(len(row_columns(value)) > 1 for value in control.values) or is_computed_from(
        control.values, attribute.values
    )


def _bad_controls(model: Model) -> Iterator[Diagnostic]:
    attribute, outcome = model.attribute, model.outcome
    for held in (*model.controls, *model.fixed):
        for mediator in (
            mediator for mediator in attribute.mediators if is_computed_from(held.values, mediator.values)
        ):
            relation = "is" if held.name == mediator.name else f"is computed from `{mediator.name}`, which is"
            yield Diagnostic(
                f"`{held.name}` {relation} a declared mediator of `{attribute.name}`. Holding it equal would subtract "
                "the very channel through which the gap arises, and so hide the gap",
                "remove it here: the report gives the total gap, with the direct gap and each mediator's part beside "
                "it",
                held.span,
            )
        if held.values == attribute.values and held in model.controls:
            yield Diagnostic(f"`{held.name}` cannot be both compared and held equal", "remove it here", held.span)
    for other in (attribute, *model.controls, *model.fixed, *attribute.mediators):
        if outcome.value in walk(other.values, within_row):
            cause = f"`{other.name}` is the outcome `{outcome.name}`, or is computed from it"
            yield Diagnostic(cause, "use only what is settled before the outcome is", other.span)
