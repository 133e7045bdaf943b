"""An outline and the data's schemas to a checked audit, or to every error in it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Generic, TypeVar

from auditlang.diagnostics import AuditError, error
from auditlang.language import constants, policies, scaled_settings, variables
from auditlang.language.columns import Schema
from auditlang.language.model import Attribute, Dependence, ExpectedText, Facet, Learner, Population, Question, Quoted
from auditlang.language.outline import Definition, Outline
from auditlang.language.populations import population_named, read_population
from auditlang.language.scope import Scope
from auditlang.language.settings import Problems, is_complete, read_values
from auditlang.syntax.tree import Declaration

Q = TypeVar("Q", bound=Question)


@dataclass(frozen=True)
class CheckedPopulation:
    population: Population
    protected: tuple[Attribute, ...]
    expected_texts: tuple[ExpectedText, ...]
    cut_codes: tuple[Quoted, ...]
    logged: tuple[Facet, ...]  # each has a decision as its key, and as its value what the data hold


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
) -> Audit[Q]:
    """`dependence` is by population, once its rows have been looked at."""
    dependence = {name: Dependence() for name in outline.populations} | dict(dependence or {})
    problems = Problems()
    with problems.caught():
        outline.problems.raise_any()
    populations = {
        name: read_population(name, outline, schemas, problems, dependence[name]) for name in outline.populations
    }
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
    population, scope = _population_of(declaration, populations)
    problems = Problems()
    others = ["population", *(["design"] if settings_class.design else [])]
    values = read_values(settings_class, declaration, scope, problems, others)
    if not is_complete(settings_class, values):
        raise AuditError(*problems.found)
    if not problems.failed:
        with problems.caught():
            values |= scaled_settings.in_outcome_units(declaration, scope)
    values["kinds"] = {other.design or other.kind: other for other in registry}
    question = settings_class.build(scope, name=name, population=population, declaration=declaration, **values)
    problems.add(*question.problems())
    problems.raise_any()
    return question


def _settings_class(declaration: Declaration, registry: Sequence[type[Q]]) -> type[Q]:
    designs = {candidate.design: candidate for candidate in registry if candidate.kind == declaration.kind.key}
    if None in designs:
        return designs[None]
    line = declaration.setting("design")
    if line is None:
        fix = "add " + " or ".join(f"`design: {design}`" for design in designs)
        raise error(f"this `{declaration.kind.key}` lacks `design`", fix, declaration.span)
    if not line.values:
        raise AuditError()
    if len(line.values) > 1:
        raise error("`design` takes one value", "give each design a block of its own", line.values[1].span)
    return designs[constants.one_of(*map(str, designs))(line.values[0], None)]


def _population_of(
    declaration: Declaration, populations: dict[str, tuple[Population, Scope]]
) -> tuple[Population, Scope]:
    line = declaration.setting("population")
    if not populations or (line and not line.values):
        raise AuditError()
    if line is None:
        return next(iter(populations.values()))
    if len(line.values) > 1:
        raise error("`population` takes one value", "give each population a block of its own", line.values[1].span)
    return population_named(line.values[0], next(iter(populations.values()))[1])
