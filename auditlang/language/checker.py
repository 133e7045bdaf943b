"""An outline and the data's schemas to a checked audit, or to every error in it."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import MISSING, dataclass
from itertools import product
from typing import Any, Generic, TypeVar

from auditlang.diagnostics import AuditError, Span, error
from auditlang.expressions import Expr
from auditlang.language import constants, policies, units, variables
from auditlang.language.columns import Schema
from auditlang.language.inference.posterior import Factors, Inference, Tables
from auditlang.language.model import Attribute, Dependence, ExpectedText, Facet, Learner, Population, Question, Quoted
from auditlang.language.outline import Definition, Outline
from auditlang.language.populations import population_named, read_population
from auditlang.language.probabilities import Probability
from auditlang.language.scope import Scope
from auditlang.language.settings import Problems, keys_of, read_values
from auditlang.syntax.tree import Declaration, Node

Q = TypeVar("Q", bound=Question)


@dataclass(frozen=True)
class CheckedPopulation:
    population: Population
    protected: tuple[Attribute, ...]
    expected_texts: tuple[ExpectedText, ...]
    cut_codes: tuple[Quoted, ...]
    logged: tuple[Facet, ...]  # each has a decision as its key, and as its value what the data hold
    scored: tuple[tuple[Expr, Span], ...]

    @property
    def inferences(self) -> list[Inference]:
        return [by.inference for by in self.protected if isinstance(by, Probability) and by.inference]


@dataclass(frozen=True)
class Audit(Generic[Q]):
    outline: Outline
    populations: tuple[CheckedPopulation, ...]
    learners: tuple[Learner, ...]
    questions: tuple[Q, ...]
    schemas: Mapping[str, Schema]
    dependence: Mapping[str, Dependence]


def check(
    outline: Outline,
    schemas: Mapping[str, Schema],
    registry: Sequence[type[Q]],
    dependence: Mapping[str, Dependence] | None = None,
    census: Mapping[Tables, Factors] | None = None,
) -> Audit[Q]:
    """`dependence` is by population, once its rows have been looked at. `census` is known once its tables are read."""
    dependence = {name: Dependence() for name in outline.populations} | dict(dependence or {})
    problems = Problems()
    with problems.caught():
        outline.problems.raise_any()
    populations = {
        name: read_population(name, outline, schemas, problems, dependence[name]) for name in outline.populations
    }
    for _, scope in populations.values():
        scope.schemas, scope.census = schemas, census or {}
    scopes = [(scope, scope.apart()) for _, scope in populations.values()]

    for _, scope in populations.values():
        scope.populations |= populations

    learners = []
    for definition in outline.definitions.values():
        with problems.caught():
            if definition.is_learned:
                learners.append(policies.learner(definition, list(populations.values())))
                continue
            suited = _scopes_that_suit(definition, scopes)
            for scope in suited if definition.kind == "protected" else ():
                scope.protected[definition.name.key] = variables.protected(definition, scope)

    questions = []
    for name, declaration in outline.questions.items():
        with problems.caught():
            questions.append(_read_question(name, declaration, registry, populations))

    problems.raise_any()
    checked = tuple(
        CheckedPopulation(
            population,
            tuple(scope.protected.values()),
            tuple(dict.fromkeys(scope.expected_texts)),
            tuple(dict.fromkeys(scope.cut_codes)),
            tuple(scope.logged.values()),
            tuple(scope.scored.items()),
        )
        for population, scope in populations.values()
    )
    return Audit(outline, checked, tuple(learners), tuple(questions), schemas, dependence)


def _scopes_that_suit(definition: Definition, scopes: list[tuple[Scope, Scope]]) -> list[Scope]:
    """Those in which a definition makes sense. It need not suit every population, but it must suit one."""
    suited, failures = [], []
    for scope, trial in scopes:
        try:
            if definition.kind == "policy":
                policies.check(definition, trial)
            elif definition.has_several_probabilities:
                variables.protected(definition, trial)
            else:
                trial.value(definition.name)
            suited.append(scope)
        except AuditError as problem:
            failures.append(problem)
    if failures and not suited:
        raise min(failures, key=lambda failure: bool(failure.diagnostics))
    return suited


def _read_question(
    name: str, declaration: Declaration, registry: Sequence[type[Q]], populations: dict[str, tuple[Population, Scope]]
) -> Q:
    settings_class = _settings_class(declaration, registry)
    if not populations:
        raise AuditError()
    population, scope = next(iter(populations.values()))
    if named := _only_value(declaration, "population"):
        population, scope = population_named(named, scope)
    problems = Problems()
    others = ["population", *(["design"] if settings_class.design else [])]
    values = read_values(settings_class, declaration, scope, problems, others)
    if any(held.default is MISSING and held.name not in values for held in keys_of(settings_class).values()):
        raise AuditError(*problems.found)
    if not problems.failed:
        with problems.caught():
            values |= _in_outcome_units(declaration, scope)
    values["kinds"] = {other.design or other.kind: other for other in registry}
    question = settings_class.build(scope, name=name, population=population, declaration=declaration, **values)
    problems.add(*question.all_problems())
    problems.raise_any()
    return question


def _settings_class(declaration: Declaration, registry: Sequence[type[Q]]) -> type[Q]:
    designs = {candidate.design: candidate for candidate in registry if candidate.kind == declaration.kind.key}
    if None in designs:
        return designs[None]
    design = _only_value(declaration, "design")
    if design is None:
        fix = "add " + " or ".join(f"`design: {known}`" for known in designs)
        raise error(f"this `{declaration.kind.key}` lacks `design`", fix, declaration.span)
    return designs[constants.one_of(*map(str, designs))(design, None)]


def _only_value(declaration: Declaration, key: str) -> Node | None:
    """Of a setting that decides how the others are read."""
    line = declaration.setting(key)
    if line and not line.values:
        raise AuditError()
    if line and len(line.values) > 1:
        raise error(f"`{key}` takes one value", f"give each {key} a block of its own", line.values[1].span)
    return line.values[0] if line else None


def _in_outcome_units(declaration: Declaration, scope: Scope) -> dict[str, Any]:
    """The tolerance and cost of an analysis. Refuses any of its numbers that is at odds with what it is set against."""
    outcomes = _nodes(declaration, "outcome") or _nodes(declaration, "multiplier")
    policies = [*filter(None, map(scope.definition, _nodes(declaration, "policy") + _nodes(declaration, "policies")))]
    scores = [(score, policy) for policy in policies for score in _nodes(policy.declaration, "score")]
    multipliers = [(multiplier, None) for multiplier in _nodes(declaration, "multiplier")]
    for key, measures in (("caps", multipliers), ("cutoffs", scores)):
        for number, measure in product(_numbers(declaration, key), measures):
            units.require_alike([scope.value(*measure).scale, number], number.span)
    for margin in _numbers(declaration, "margin") if outcomes and declaration.setting("loss") else ():
        units.amount(margin, scope.value(outcomes[0]).scale, None)
    for cost in (cost for policy in policies for cost in _numbers(policy.declaration, "cost")):
        if outcomes and (meant := _amount(cost, outcomes[:1], scope)) != cost.value:
            raise error("a policy's cost is in its outcome's unit", f"write `{meant:.12g}`, with no %", cost.span)
    return {
        key: _amount(number, judged, scope)
        for key, judged in (("tolerance", outcomes), ("cost", outcomes[:1]))
        for number in _numbers(declaration, key)
        if judged
    }


def _amount(number: units.Written, outcomes: list[Node], scope: Scope) -> float:
    amounts = {units.amount(number, scope.value(node).scale, variables.unit_of(node, scope)) for node in outcomes}
    if len(amounts) > 1:
        cause = "this is another amount for each outcome, since their units differ"
        raise error(cause, "give each outcome a block of its own", number.span)
    return amounts.pop()


def _nodes(declaration: Declaration, key: str) -> list[Node]:
    line = declaration.setting(key)
    return list(line.values) if line else []


def _numbers(declaration: Declaration, key: str) -> Iterator[units.Written]:
    return filter(None, map(units.of_literal, _nodes(declaration, key)))
