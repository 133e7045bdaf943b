"""Readers for settings that name attributes, outcomes, policies and other values of a row."""

from dataclasses import replace

from auditlang.diagnostics import error
from auditlang.expressions import Expr, Type, is_computed_from, row_columns
from auditlang.language import constants, units
from auditlang.language.declarations import OutcomeSettings, ProtectedSettings
from auditlang.language.model import AreaMap, Attribute, Cluster, Column, Curve, Outcome, Reference, Variable
from auditlang.language.outline import Definition
from auditlang.language.probabilities import Probability, several_groups
from auditlang.language.scope import Scope
from auditlang.language.settings import each
from auditlang.language.values import Grouping, Located
from auditlang.syntax.tree import Call, Literal, Node

_ONLY_FOR_KIND = {"surname": "inferred", "place": "inferred", "first_name": "inferred", "probability": "probability"}


def groups(node: Node, scope: Scope) -> Variable:
    """A value whose distinct values are groups, even if they are numbers."""
    return _unspelled(named_groups(node, scope))


def variable(node: Node, scope: Scope) -> Variable:
    """A number if it holds numbers, and otherwise groups."""
    return _unspelled(named_variable(node, scope))


def control(node: Node, scope: Scope) -> Variable:
    if not (isinstance(node, Call) and node.function.key == "curve" and len(node.operands) in (1, 2)):
        return variable(node, scope)
    parts = each(node.operands, lambda operand: variable(operand, scope))
    for part in parts:
        if part.number is None:
            fix = "list it as a control by itself, or combine groups with `cross`"
            raise error(f"a curve needs numbers, and `{part.name}` holds groups", fix, part.span)
    label = f"a curve in {' and '.join(part.label for part in parts)}"
    inputs = tuple(dict.fromkeys(part.values[0] for part in parts))
    return Curve(f"curve({', '.join(part.name for part in parts)})", label, node.span, inputs=inputs)


def _unspelled(found: Variable) -> Variable:
    """Only an attribute's groups are ever printed, so no other variable's spellings need be read."""
    return replace(found, facets=tuple(replace(facet, value=facet.key) for facet in found.facets))


def named_groups(node: Node, scope: Scope) -> Variable:
    facets = scope.facets(node, scope.value(node))
    name, label = scope.words_for(node)
    if not scope.definition(node):
        name, label = " & ".join(facet.name for facet in facets), " and ".join(facet.label for facet in facets)
    return _varying(Variable(name, label, node.span, facets=facets))


def named_variable(node: Node, scope: Scope) -> Variable:
    value = scope.value(node)
    if not _holds_numbers(value) or _protected_settings(scope.definition(node)).kind == "groups":
        return named_groups(node, scope)
    return _varying(Variable(*scope.words_for(node), node.span, number=value.to(Type.NUMBER)))


def _varying(found: Variable) -> Variable:
    if not all(map(row_columns, found.values)):
        raise error(
            "this is the same on every row", "name a column without quotes, or put its header in backticks", found.span
        )
    return found


def cluster(node: Node, scope: Scope) -> Cluster:
    grouped = groups(node, scope)
    return Cluster(grouped.label, grouped.keys)


def protected(definition: Definition, scope: Scope) -> Attribute:
    """A protected attribute as it is declared, before it inherits from others."""
    name, settings = definition.name, _protected_settings(definition)
    if definition.has_several_probabilities and not definition.broken:
        mediators = each(settings.mediators, lambda node: variable(node, scope))
        return replace(several_groups(definition, scope), mediators=mediators)
    for key, kind in _ONLY_FOR_KIND.items():
        if (line := definition.declaration.setting(key)) and not definition.broken:
            raise error(f"`{key}` is only for `kind: {kind}`", "set that kind, or remove this line", line.key.span)
    value = scope.value(name)
    if settings.kind is None and _holds_numbers(value):
        fix = (
            "add `kind: groups` if they are codes, `kind: number` for a quantity, `kind: area` if they describe a "
            "place, or `kind: probability` for the chance of belonging to a group"
        )
        raise error(f"`{name.text}` holds numbers, so it needs a `kind`", fix, name.span)
    base = named_variable(name, scope)
    if settings.kind in ("number", "probability"):
        base = replace(base, number=value.to(Type.NUMBER), facets=())
    if base.number is not None and settings.kind != "probability":
        base = replace(base, number=base.number * (units.points_of(value.scale, settings.unit) or 1))
    reference = _reference_of_parts(base, definition.declaration.expression, scope)
    if settings.reference is not None:
        if base.number is not None:
            fix = "remove it, or add `kind: groups` if the numbers are codes"
            if settings.kind == "probability":
                fix = "remove it: the group is set against everyone else"
            raise error("a numeric attribute has no reference group", fix, settings.reference.span)
        reference = Reference((constants.label(settings.reference),), settings.reference.span)
    return (Probability if settings.kind == "probability" else Attribute)(
        **vars(base),
        reference=reference,
        unit=settings.unit,
        areas=_areas(base, scope) if settings.kind == "area" else (),
        mediators=each(settings.mediators, lambda node: variable(node, scope)),
        map=_area_map(definition, base, scope),
    )


def _area_map(definition: Definition, base: Variable, scope: Scope) -> AreaMap | None:
    settings, line = _protected_settings(definition), definition.declaration.setting("map")
    if not (line and settings.map is not None):
        if settings.map_key or settings.map_property:
            raise error(f"`{base.name}` has no `map`", 'add `map: "areas.geojson"`', definition.name.span)
        return None
    if settings.kind != "area":
        raise error("only an attribute of places can have a `map`", "add `kind: area`", line.span)
    tables = {identity.table for identity in row_columns(*base.values)}
    joins = [join for join in scope.joins if join.table in tables]
    if settings.map_key:
        keys, theirs = tuple(key for node in settings.map_key for key in groups(node, scope).keys), []
    elif len(joins) == 1:
        keys, theirs = joins[0].left, list(row_columns(*joins[0].right))
    else:
        cause = f"`{base.name}` does not come from one joined table, so nothing says which area a row is in"
        raise error(cause, "name the column that does, as in `map_key: tract`", line.span)
    if len(settings.map_property) not in (0, len(keys)):
        raise error("`map_property` needs one property for each key", f"list {len(keys)}, in order", line.span)
    return AreaMap(settings.map, line.span, keys, tuple(column.name for column in theirs), settings.map_property)


def attribute_or_probability(node: Node, scope: Scope) -> Attribute:
    """What an analysis compares by. It inherits areas and mediators from the protected attributes in it."""
    definition = scope.definition(node)
    if definition and definition.kind == "protected":
        compared = replace(protected(definition, scope), span=node.span, map=None)
    else:
        base = named_variable(node, scope)
        compared = Attribute(**vars(base), reference=_reference_of_parts(base, node, scope))
    columns = set(row_columns(*compared.values))
    parts = [compared, *(other for other in scope.protected.values() if set(row_columns(*other.values)) <= columns)]
    if isinstance(compared, Probability) and compared.names:
        parts = [compared]
    for part in (other for other in scope.protected.values() if isinstance(other, Probability) and compared.facets):
        if (part in parts or part.supplied) and is_computed_from(compared.keys, part.supplied or part.values):
            cause = f"this cuts the probability `{part.name}` into groups, which misplaces people and distorts the gap"
            raise error(
                cause, f"write `by: {part.name}` in a `criteria` block or a regression, to use it whole", node.span
            )
    return replace(
        compared,
        areas=tuple({area.keys: area for part in parts for area in part.areas}.values()),
        joined_by=scope.dependence.join_keys.get(compared.values, ()),
        mediators=tuple({mediator.values: mediator for part in parts for mediator in part.mediators}.values()),
    )


def attribute(node: Node, scope: Scope) -> Attribute:
    found = attribute_or_probability(node, scope)
    if isinstance(found, Probability):
        cause = f"`{found.name}` is only a probability of belonging to a group, and this analysis cannot allow for that"
        fix = "compare by it in a `criteria` block, or with `design: cross_section` or `design: within`"
        raise error(cause, fix, node.span)
    return found


def searched_attribute(node: Node, scope: Scope) -> Attribute:
    if isinstance(node, Literal) and isinstance(node.value, bool):
        raise error("`search` is not a switch", "list the attributes to combine, as in `search: sex, race`", node.span)
    found = attribute_or_probability(node, scope)
    if isinstance(found, Probability):
        cause = f"a search needs known groups, and `{found.name}` is only a probability"
        raise error(cause, "remove it from `search`", node.span)
    if len(found.facets) > 1:
        raise error("a search combines its attributes itself", "list the parts of `cross` one by one", node.span)
    return replace(found, reference=None)


def group_attribute(node: Node, scope: Scope) -> Attribute:
    return _grouped(attribute(node, scope), node)


def groups_or_probability(node: Node, scope: Scope) -> Attribute:
    found = attribute_or_probability(node, scope)
    return found if isinstance(found, Probability) else _grouped(found, node)


def _grouped(found: Attribute, node: Node) -> Attribute:
    if found.number is not None:
        fix = f"make groups of it, such as `ntile({found.name}, 4)`, `bin({found.name}, 10)` or `{found.name} >= 40`"
        raise error(f"`{found.name}` is a number, and this analysis compares groups", fix, node.span)
    return found


def outcome(node: Node, scope: Scope) -> Outcome:
    value = scope.value(node)
    found = _outcome(node, scope, value.to(Type.FLAG if value.natural_type is Type.FLAG else Type.NUMBER))
    definition = scope.definition(node)
    effect = definition.settings.effect if definition and definition.kind == "policy" and found.is_binary else None
    return replace(found, better="lower" if effect == "harm" else "higher") if effect else found


def binary_outcome(node: Node, scope: Scope) -> Outcome:
    return _outcome(node, scope, scope.value(node).to(Type.FLAG))


def _outcome(node: Node, scope: Scope, value: Expr) -> Outcome:
    definition = scope.definition(node)
    settings = definition.settings if definition and definition.kind == "outcome" else OutcomeSettings()
    points = units.points_of(scope.value(node).scale, settings.unit) if value.type is Type.NUMBER else None
    value = value * points if points else value
    says = definition.says if definition else None
    if says and definition and definition.kind == "outcome" and value.type is Type.NUMBER:
        cause = f"`{definition.name.text}` is a number, and `says` gives the words for a yes or no"
        raise error(cause, "remove `says`, and describe it with `label` and `unit`", definition.name.span)
    return Outcome(*scope.words_for(node), node.span, value, settings.unit, settings.better, bool(points), says)


def unit_of(node: Node, scope: Scope) -> str | None:
    definition = scope.definition(node)
    return definition.settings.unit if definition and definition.kind == "outcome" else None


def _protected_settings(definition: Definition | None) -> ProtectedSettings:
    return definition.settings if definition and definition.kind == "protected" else ProtectedSettings()


def _holds_numbers(value: Located) -> bool:
    is_code = isinstance(value.value, Column) and value.value.is_code
    return not (is_code or isinstance(value.value, Grouping)) and value.natural_type is Type.NUMBER


def _reference_of_parts(base: Variable, node: Node | None, scope: Scope) -> Reference | None:
    """For an intersection whose parts all declare a reference: the group that has them all."""
    if not (isinstance(node, Call) and node.function.key == "cross" and len(node.operands) == len(base.facets)):
        return None
    declared = [_protected_settings(scope.definition(part)).reference for part in node.operands]
    return Reference(tuple(constants.label(part) for part in declared if part), None) if all(declared) else None


def _areas(base: Variable, scope: Scope) -> tuple[Cluster, ...]:
    """The join keys that brought an attribute in or, with no join, its distinct values."""
    columns = row_columns(*base.values)
    tables = {identity.table for identity in columns}
    if joins := [join for join in scope.joins if join.table in tables]:
        return tuple(Cluster("neighborhood", join.left) for join in joins)
    if base.number is not None:
        return (Cluster("neighborhood", (base.number,)),)
    # Groups cut from a number, such as "majority minority", still have one area for each value of that number.
    keys = tuple(Located(scope.columns[identity], base.span).facets("", "")[0].key for identity in columns)
    return (Cluster("neighborhood", keys),)
