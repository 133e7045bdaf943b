"""The declarations that nothing uses."""

from collections.abc import Iterator, Sequence

from auditlang.analyses.base import Analysis
from auditlang.diagnostics import Diagnostic
from auditlang.language.outline import Outline
from auditlang.syntax.tree import Declaration


def unused(outline: Outline, analyses: Sequence[Analysis]) -> Iterator[Diagnostic]:
    """A protected attribute or a population is still counted, so a `because` on it says that this is its purpose."""
    populations, questions = list(outline.populations.values()), list(outline.questions.values())
    tables = {name.table or name.key for population in populations for name in population.names("from", "join")}
    for declaration in outline.declarations:
        if declaration.kind.key == "data" and declaration.name and declaration.name.key not in tables:
            cause = f"no population reads the data `{declaration.name.text}`"
            yield Diagnostic(cause, "name it in a population's `from` or `join`, or remove it", declaration.span)

    protected = [
        definition.declaration for definition in outline.definitions.values() if definition.kind == "protected"
    ]
    asked, counted = _reached(outline, [*populations, *questions]), _reached(outline, protected)
    for key, definition in outline.definitions.items():
        name = definition.name
        if definition.kind != "protected" and key not in asked | counted:
            fix = "use it in an analysis, or remove it"
            yield Diagnostic(f"the {definition.kind} `{name.text}` is never used", fix, name.span)
        elif definition.kind == "protected" and key not in asked and questions and not definition.declaration.reason:
            cause = f"the protected attribute `{name.text}` is never used by an analysis, so it is only counted"
            yield Diagnostic(cause, 'add it to a `by`, or say why not with `because "…"`', name.span)

    analyzed = {name.key for analysis in analyses for name in analysis.declaration.names(*analysis.population_keys)}
    for key, declaration in list(outline.populations.items())[1:] if questions else ():
        if key not in analyzed and not declaration.reason:
            cause = f"the population `{key}` is never used by an analysis, so it is only counted"
            fix = f'add `population: {key}` to an analysis, or say why not with `because "…"`'
            yield Diagnostic(cause, fix, declaration.span)


def _reached(outline: Outline, roots: list[Declaration]) -> set[str]:
    reached: set[str] = set()
    pending = roots.copy()
    while pending:
        for name in pending.pop().names():
            if name.table is None and name.key in outline.definitions and name.key not in reached:
                reached.add(name.key)
                pending.append(outline.definitions[name.key].declaration)
    return reached
