"""Readers for treatments, and for policies in each of their forms."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace

from auditlang.diagnostics import AuditError, Diagnostic, error
from auditlang.expressions import Expr, Type, choose, column, is_computed_from, literal, row_columns, walk
from auditlang.language import constants, scores, variables
from auditlang.language.model import (
    UNLEARNED,
    Attribute,
    Facet,
    Learner,
    Policy,
    Population,
    Reference,
    Treatment,
    Variable,
)
from auditlang.language.outline import Definition
from auditlang.language.scope import Scope
from auditlang.language.settings import each
from auditlang.language.values import Located
from auditlang.syntax.tree import Node

DEFAULT_DEPTH = 2

_CUTS = ("<", "<=", ">", ">=")


def treatment(node: Node, scope: Scope) -> Treatment:
    definition = scope.declared(node, "treatment", "control: 0")
    control = _control(definition)
    arms = Attribute(
        **vars(variables.named_groups(node, scope)), reference=Reference((constants.label(control),), control.span)
    )
    return Treatment(arms, definition.settings.assignment == "randomized", definition.settings.share)


def policy_or_score(node: Node, scope: Scope) -> Policy:
    definition = scope.declared(node, "policy", "effect: benefit")
    settings = definition.settings
    common = Policy(
        definition.name.key, definition.label, UNLEARNED, settings.effect == "harm", node.span, cost=settings.cost
    )
    common = replace(common, declared_says=definition.says)
    if definition.is_learned:
        return replace(common, inputs=each(settings.inputs, lambda given: rule_input(given, scope)))
    score = scope.score(definition) if settings.score else None
    if score:
        scope.scored.setdefault(score, definition.name.span)
    common = replace(common, attributions=_attributions(definition, scope))
    if score and scope.universe and scope.is_score_alone(definition):
        return replace(common, decision=scores.above_median(score, scope.universe), score=score, is_score_alone=True)
    value = Located(scope.value(node).value, (definition.declaration.expression or definition.name).span)
    decision, arm = _decision(value, definition, scope)
    if decision.op in _CUTS and not settings.budget:
        scope.scored |= {side: value.span for side in decision.args if row_columns(side)}
    if not (arm or settings.budget) and (logged := _logged(decision, scope)):
        scope.logged[common.name] = replace(logged, label=common.label)
    universe = scope.universe
    share = scores.top_share(score, definition, universe) if score and settings.budget and universe else None
    return replace(common, decision=decision, arm=arm, score=score, budget=settings.budget, share=share)


def _attributions(definition: Definition, scope: Scope) -> tuple[Variable, ...]:
    nodes = definition.settings.attributions
    if nodes and not definition.settings.score:
        raise error("attributions are parts of a score", "add `score:`, naming what they add up to", nodes[0].span)
    found = each(nodes, lambda node: Variable(*scope.words_for(node), node.span, scope.value(node).to(Type.NUMBER)))
    for at, given in enumerate(found):
        if any(given.name == earlier.name for earlier in found[:at]):
            raise error(f"`attributions` lists `{given.name}` more than once", "remove one", given.span)
    return found


def _logged(decision: Expr, scope: Scope) -> Facet | None:
    """The column behind a decision that only sorts its few values into yes and no."""
    nodes, behind = walk([decision]), row_columns(decision)
    is_cut = any(node.op in _CUTS and node.args[0].type is not Type.TEXT for node in nodes)
    if is_cut or len(behind) != 1 or not (held := scope.columns[behind[0]]).few_values:
        return None
    value = next(node for node in nodes if node.op == "column")
    if value.type is Type.FLAG and held.few_values <= {"0", "1", "0.0", "1.0"}:
        value = choose([(value, 1), (~value, 0)])  # which spares reading the column again, as text
    elif value.type is Type.FLAG:
        value = column(held.id, held.stored_as or Type.TEXT)
    return Facet(held.header, "", decision, value)


def judged_policy_or_score(node: Node, scope: Scope) -> Policy:
    found, definition = policy_or_score(node, scope), scope.declared(node, "policy", "effect: benefit")
    if definition.settings.effect is None:
        cause = f"the policy `{definition.name.text}` has no `effect`, so nobody can tell which group fares worse"
        raise error(cause, "add `{ effect: benefit }` or `{ effect: harm }`", definition.name.span)
    return found


def policy(node: Node, scope: Scope) -> Policy:
    return _deciding(policy_or_score(node, scope))


def judged_policy(node: Node, scope: Scope) -> Policy:
    return _deciding(judged_policy_or_score(node, scope))


def lacks_decision(found: Policy) -> Diagnostic:
    return Diagnostic(
        f"the policy `{found.name}` has only a `score`, and this needs to know who is selected",
        f"give it a `budget`, such as `budget: 10%`, or a rule, as in `policy {found.name} = score >= 60`; in a "
        "`criteria` block, a `standard` selects those above the median",
        found.span,
    )


def _deciding(found: Policy) -> Policy:
    if found.is_score_alone:
        raise AuditError(lacks_decision(found))
    return found


def rule_input(node: Node, scope: Scope) -> Attribute:
    found = variables.named_variable(node, scope)
    if len(found.facets) > 1:
        raise error("an input is one value", "list the parts of `cross` one by one", node.span)
    if any(key.type is Type.DATE for key in found.keys):
        fix = f"make a number of it, as in `{found.name} - 2026-01-01`, or use its `weekday`"
        raise error("a rule that lists dates could never apply to a later one", fix, node.span)
    return Attribute(**vars(found))


def learner(definition: Definition, populations: Sequence[tuple[Population, Scope]]) -> Learner:
    """A rule is learned on the first population that has its outcome, its treatment and its inputs."""
    settings, name = definition.settings, definition.name
    if definition.broken or not populations:
        raise AuditError()
    if expression := definition.declaration.expression:
        raise error("a learned policy has no `=`", "remove the expression, or `learn`", expression.span)
    if line := definition.declaration.setting("score") or definition.declaration.setting("attributions"):
        raise error(f"a learned policy has no `{line.key.key}`", "remove it, or `learn`", line.key.span)
    for key in (key for key in ("treatment", "inputs") if not getattr(settings, key)):
        raise error(f"a learned policy needs `{key}`", f"add a line `{key}: …` to its block", name.span)
    failures = []
    for population, scope in populations:
        try:
            _learner(definition, population, scope.apart())
        except AuditError as problem:
            failures.append(problem)
        else:
            return _learner(definition, population, scope)
    raise failures[0]


def check(definition: Definition, scope: Scope) -> None:
    """Whether a policy that is not learned makes sense in a population."""
    if definition.broken:
        raise AuditError()
    for line in filter(None, map(definition.declaration.setting, ("inputs", "depth"))):
        fix = "add `learn:` with an outcome, or remove it"
        raise error(f"`{line.key.key}` is only for a learned policy", fix, line.key.span)
    if budget := definition.declaration.setting("budget"):
        if definition.declaration.expression:
            cause = "a policy with a rule selects whom the rule says, so it has no `budget`"
            raise error(cause, "remove the budget or, to select the top of a `score`, the `=`", budget.key.span)
        if not definition.settings.score:
            fix = "add `score:` to select the highest, or `learn:` with an outcome"
            raise error("a `budget` needs a way to rank the rows", fix, budget.key.span)
    _attributions(definition, scope)
    if definition.settings.score:
        scope.score(definition)
    if not scope.is_score_alone(definition):
        scope.value(definition.name)


def hindsight(found: Policy, given: Treatment, outcomes: Sequence[Expr], scope: Scope) -> list[Diagnostic]:
    """A rule must be decided before the treatment is given, so it can read neither that nor any outcome."""
    later = {f"the treatment `{given.arms.name}`": list(given.arms.values), "an outcome": list(outcomes)}
    for definition in scope.outline.definitions.values():
        with suppress(AuditError):  # an outcome of another population
            if definition.kind == "outcome":
                later[f"the outcome `{definition.name.key}`"] = [scope.apart().value(definition.name).natural()]
    reads = [found.arm or found.decision, *(value for feature in found.inputs for value in feature.values)]
    culprits = [
        what
        for what, values in later.items()
        if is_computed_from(reads, values) or set(row_columns(*reads)) & set(row_columns(*values))
    ]
    fix = "a rule may read only what is known before the treatment is given; with hindsight, any gain can be shown"
    return [Diagnostic(f"the policy `{found.name}` reads {what}", fix, found.span) for what in culprits[-1:]]


def _learner(definition: Definition, population: Population, scope: Scope) -> Learner:
    settings = definition.settings
    outcome, given = variables.outcome(settings.learn, scope), treatment(settings.treatment, scope)
    found = policy(definition.name, scope)
    if outcome.better is None:
        fix = f"declare `outcome {outcome.name} {{ better: higher }}`, or `lower`"
        raise error(f"a rule cannot improve `{outcome.name}` without knowing which way is better", fix, outcome.span)
    if faults := hindsight(found, given, [outcome.value], scope):
        raise AuditError(*faults)
    return Learner(found, population, outcome, given, settings.depth or DEFAULT_DEPTH, settings.budget)


def _control(definition: Definition) -> Node:
    name = definition.name
    if definition.settings.control is None:
        fix = 'add `control:`, such as `control: 0` or `control: "No offer"`'
        raise error(f"the treatment `{name.text}` does not say which arm got nothing", fix, name.span)
    return definition.settings.control


def _decision(value: Located, definition: Definition, scope: Scope) -> tuple[Expr, Expr | None]:
    """Whether a row is selected and, if the policy names arms, which it gets."""
    treatments = [other for other in scope.outline.definitions.values() if other.kind == "treatment"]
    if definition.settings.treatment:
        treatments = [scope.declared(definition.settings.treatment, "treatment", "control: 0")]
    is_computed = isinstance(value.plain, Expr)
    if not treatments or not (value.natural_type is Type.TEXT or (is_computed and value.natural_type is Type.NUMBER)):
        return value.to(Type.FLAG), None
    with suppress(AuditError):
        if is_computed:  # `if … then 1 else 0`
            return value.to(Type.FLAG), None
    if len(treatments) > 1:
        raise error("this names an arm, and there are several treatments", "add `treatment:` to the policy", value.span)
    arm, control = value.natural().as_text().folded(), literal(constants.label(_control(treatments[0])))
    return ~arm.equals(control.as_text().folded(arm)), arm
