"""Controls that seem to be measured after the decision. Holding one equal subtracts part of the decision's effect."""

import re
from collections.abc import Iterator

from auditlang.aggregates.subsets import Subset
from auditlang.analyses.base import Analysis
from auditlang.diagnostics import Diagnostic
from auditlang.expressions import Expr, row_columns
from auditlang.language.model import Outcome, Policy, Variable
from auditlang.language.outline import Outline
from auditlang.query.asking import Ask, ask, together
from auditlang.syntax.tree import Name, Node, names_in, normal_name

_SOUNDS_LATER = re.compile(
    r"(^|_)(post(?!_?(code|office))|after(?!_(tax|hours|dark))|afterwards?|later|subsequent|follow_?up)(_|$)"
)
_FEWEST_TELLING = 20  # rows on each side of a decision, below which a pattern of blanks may be chance


def late_controls(question: Analysis, outline: Outline) -> Iterator[Diagnostic]:
    """Those that the spec itself gives away."""
    for node, control in _controls(question):
        sources = _sources(node, outline)
        declared = (outline.definitions[key] for key in sources if key in outline.definitions)
        if later := next((found for found in declared if found.kind in ("outcome", "policy", "treatment")), None):
            relation = "is" if later.name.key == control.name else f"is computed from `{later.name.key}`, which is"
            yield _warning(control, f"it {relation} a declared {later.kind}")
        elif any(map(_SOUNDS_LATER.search, sources)):
            yield _warning(control, "its name says so")


def controls_that_follow_a_decision(question: Analysis, audited: list[Analysis]) -> Ask[list[Diagnostic]]:
    """Those that are recorded on just one side of a decision, as a salary is only for the hired."""
    decisions = {
        value: name for other in audited if other.population is question.population for name, value in _decisions(other)
    }
    found = yield from together(
        _one_sided(control, name, decision, Subset.kept(question.population))
        for _, control in _controls(question)
        for decision, name in decisions.items()
    )
    return list(filter(None, found))


def _controls(question: Analysis) -> Iterator[tuple[Node, Variable]]:
    """Those whose line does not speak for them by name in its `because`."""
    for line in filter(None, map(question.declaration.setting, question.held_equal_keys)):
        held = getattr(question, line.key.key)
        for node, control in zip(line.values, held if isinstance(held, tuple) else [held], strict=False):
            if f"_{normal_name(control.name)}_" not in f"_{normal_name(line.reason or '')}_":
                yield node, control


def _sources(node: Node, outline: Outline) -> list[str]:
    """The names that a value is computed from, nearest first."""
    names: list[Name] = names_in(node)
    keys: dict[str, None] = {}
    for name in names:
        if name.key not in keys and name.key in outline.definitions:
            names += outline.definitions[name.key].mentions
        keys[name.key] = None
    return list(keys)


def _decisions(question: Analysis) -> Iterator[tuple[str, Expr]]:
    """The policies that it judges or, if it names none, its yes-or-no outcomes."""
    listed = [item for held in vars(question).values() if isinstance(held, tuple) for item in held]
    policies = [item for item in listed if isinstance(item, Policy)]
    yield from ((item.name, item.decision) for item in policies if item.budget is None and row_columns(item.decision))
    if not policies:
        yield from ((item.name, item.value) for item in listed if isinstance(item, Outcome) and item.is_binary)


def _one_sided(control: Variable, name: str, decision: Expr, kept: Subset) -> Ask[Diagnostic | None]:
    keys = (decision, control.known)
    table = yield from ask(kept.request([kept.people], keys))
    sizes = dict(zip(table.tuples(keys), table[kept.people].tolist(), strict=True))
    for side in (True, False):
        recorded, blank = sizes.get((side, True), 0), sizes.get((not side, False), 0)
        if min(recorded, blank) >= _FEWEST_TELLING and (not side, True) not in sizes:
            return _warning(control, f"it is blank on every row on one side of `{name}`")
    return None


def _warning(control: Variable, evidence: str) -> Diagnostic:
    return Diagnostic(
        f"the control `{control.name}` may be measured after the decision: {evidence}. Holding it equal could hide a "
        "gap or invent one",
        "remove it, or list it under the attribute's `mediators`; if it was known before, name it in a `because` on "
        "this line",
        control.span,
    )
