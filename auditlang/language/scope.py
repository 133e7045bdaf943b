"""Expressions as they read in one population: names resolved, types checked."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from auditlang.diagnostics import AuditError, Span, error, suggest
from auditlang.expressions import Expr, Type, literal, row_columns, walk
from auditlang.language import constants, labels, operators, scores, units
from auditlang.language.columns import Columns, Schema
from auditlang.language.functions import FUNCTIONS, Arguments, Universe
from auditlang.language.model import Attribute, Column, Dependence, ExpectedText, Facet, Join, Population, Quoted
from auditlang.language.outline import Definition, Outline
from auditlang.language.settings import each
from auditlang.language.values import Grouping, Located, Value
from auditlang.syntax.formatting import on_one_line
from auditlang.syntax.tree import Call, Chain, Literal, Name, Node, Operation, names_in

MAX_DEPTH = 500


@dataclass
class Scope:
    outline: Outline
    columns: Columns
    universe: Universe | None = None
    joins: tuple[Join, ...] = ()
    dependence: Dependence = field(default_factory=Dependence)
    schemas: Mapping[str, Schema] = field(default_factory=dict)  # of all the audit's data
    census: Mapping[Any, Any] = field(default_factory=dict)  # an inferred attribute's factors, by its tables
    # Shared by the scopes of one population:
    expected_texts: list[ExpectedText] = field(default_factory=list)
    cut_codes: list[Quoted] = field(default_factory=list)  # whose first digits are used
    protected: dict[str, Attribute] = field(default_factory=dict)
    logged: dict[str, Facet] = field(default_factory=dict)
    scored: dict[Expr, Span] = field(default_factory=dict)  # the numbers by which policies rank or cut
    populations: dict[str, tuple[Population, "Scope"]] = field(default_factory=dict)  # all of the audit's
    _values: dict[str, Value | AuditError] = field(default_factory=dict, init=False)
    _scales: dict[int, units.Scale] = field(default_factory=dict, init=False)  # by the id of a node

    def apart(self) -> "Scope":
        """A scope for trying something that must leave no trace."""
        return replace(self, expected_texts=[], cut_codes=[], protected={}, logged={}, scored={})

    def value(self, node: Node, within: Definition | None = None) -> Located:
        value = self._resolve(node, within) if isinstance(node, Name) else self._build(node, within)
        if isinstance(value, Expr) and value.depth > MAX_DEPTH:
            cause = f"this takes more than {MAX_DEPTH} steps, one upon another, to work out"
            raise error(cause, "simplify it, or add it to the data as a column", node.span)
        self._scales[id(node)] = scale = self._scale(node, value)
        return Located(value, node.span, scale)

    def quoted(self, node: Node, wanted: Type) -> Quoted:
        return Quoted(self.value(node).to(wanted), self.outline.spec.excerpt(node.span), node.span)

    def definition(self, node: Node) -> Definition | None:
        return self.outline.definitions.get(node.key) if isinstance(node, Name) and node.table is None else None

    def declared(self, node: Node, kind: str, example: str) -> Definition:
        """The definition that a setting names, which must be of one kind."""
        definition = self.definition(node)
        if definition is None or definition.kind != kind:
            name = constants.name(node)
            others = [key for key, other in self.outline.definitions.items() if other.kind == kind]
            declare = f"declare it: `{kind} {name.key} {{ {example} }}`"
            fix = suggest(name.key, others, f"{declare}; or use") if others else declare
            raise error(f"`{name.text}` is not a declared {kind}", fix, node.span)
        if definition.broken:
            raise AuditError()
        return definition

    def words_for(self, node: Node) -> tuple[str, str]:
        """The name that ids use for a value, and the label that sentences use."""
        if definition := self.definition(node):
            return definition.name.key, definition.label
        if isinstance(node, Name):
            return node.key, node.text.replace("_", " ")
        text = on_one_line(self.outline.spec.text[node.span.start : node.span.end])
        return text, text

    def facets(self, node: Node, value: Located) -> tuple[Facet, ...]:
        """A value as groups. A declaration gives its own name to the one facet that it defines."""
        name, label = self.words_for(node)
        facets = value.facets(name, label)
        return (replace(facets[0], name=name, label=label),) if len(facets) == 1 and self.definition(node) else facets

    def score(self, policy: Definition) -> Expr:
        return self.value(policy.settings.score, policy).to(Type.NUMBER)

    def is_score_alone(self, definition: Definition) -> bool:
        """A policy's namesake column holds its logged decision, unless that column is the score."""
        settings, name = definition.settings, definition.name
        if definition.kind != "policy" or not settings.score or settings.budget or definition.declaration.expression:
            return False
        return not self.columns.named(name) or any(used.key == name.key for used in names_in(settings.score))

    def _scale(self, node: Node, value: Value) -> units.Scale:
        """Its operands, or its definition, have been read by now."""
        if isinstance(node, Literal):
            return units.of_literal(node)
        if not isinstance(node, Name):
            return units.of_result(node, [self._scales.get(id(operand)) for operand in node.operands])
        if isinstance(value, Column):
            return units.of_column(value)
        definition = self.definition(node)
        if definition and definition.declaration.expression:
            return self._scales.get(id(definition.declaration.expression))
        is_number = isinstance(value, Expr) and value.type is Type.NUMBER  # a column, less its `unknown` values
        return units.of_column(self.columns.find(node)) if is_number else None

    def _resolve(self, name: Name, within: Definition | None) -> Value:
        definition = self.definition(name)
        if definition is None or definition is within:
            return self.columns.find(name, self.outline.definitions)
        # What it depends on comes first, from a list: a long chain of definitions would exhaust the call stack.
        pending = [definition]
        while pending:
            current = pending[-1]
            needed = [] if current.broken else filter(None, map(self.definition, current.mentions))
            if waiting := [other for other in needed if other.name.key not in self._values]:
                pending += waiting
            elif pending.pop().name.key not in self._values:
                try:
                    defined = Located(self._define(current), current.name.span)
                    self._values[current.name.key] = labels.relabeled(defined, current.declaration)
                except AuditError as problem:
                    self._values[current.name.key] = problem
        value = self._values[name.key]
        if isinstance(value, AuditError):
            raise AuditError(*value.diagnostics)
        return value

    def _define(self, definition: Definition) -> Value:
        name, expression = definition.name, definition.declaration.expression
        if definition.broken:
            raise AuditError()
        if definition.is_learned:
            cause = f"`{name.text}` is learned when the audit runs, so no expression can use it"
            raise error(cause, "list it in `policy` or `policies`, or copy the rule that the report prints", name.span)
        if definition.has_several_probabilities:
            cause = f"nobody's `{name.text}` is known, only probabilities, so it cannot be used as a value"
            raise error(cause, f"write `by: {name.key}` in a `criteria` block or a regression", name.span)
        value: Value
        if expression is not None:
            value = self.value(expression, definition).value
        elif definition.is_top_of_score:
            value = scores.top_decision(self.score(definition), definition, self.universe)
        elif self.is_score_alone(definition) and not self.columns.named(name):
            cause = f"`{name.text}` has only a `score`, so it has no yes or no for an expression to use"
            raise error(cause, "add a `budget`, or use the score itself", name.span)
        else:
            return self.columns.find(name)
        namesakes = {column.id for column in self.columns.named(name)}
        if namesakes and not namesakes & _columns_behind(value):
            cause = f"`{name.text}` is already a column, and this definition does not recode it"
            raise error(cause, "give the definition another name", name.span)
        return value

    def _build(self, node: Literal | Call | Operation | Chain, within: Definition | None) -> Value:
        if isinstance(node, Literal):
            return literal(node.value.strip() if isinstance(node.value, str) else node.value)
        if isinstance(node, Call):
            return self._call(node, within)
        operands = each(node.operands, lambda operand: self.value(operand, within))
        if isinstance(node, Operation):
            result = operators.operation(node.operator, operands)
            is_match = node.operator == "in"
        else:
            result = operators.chain(node.operators, operands)
            is_match = node.operators[0] in ("==", "!=")
        if is_match:
            self._expect(operands)
        return result

    def _call(self, call: Call, within: Definition | None) -> Value:
        name = call.function
        function = FUNCTIONS.get(name.key)
        if function is None:
            raise error(f"there is no function `{name.text}`", suggest(name.key, FUNCTIONS, "there are"), name.span)
        if not function.fewest <= len(call.operands) <= (function.most or len(call.operands)):
            raise error(f"`{name.key}` has the wrong number of values", f"write `{function.usage}`", call.span)
        values = each(call.operands, lambda operand: self.value(operand, within))
        first = values[0]
        is_digits = isinstance(first.value, Column) and first.is_whole_column and not first.value.is_code
        if is_digits and name.key in ("left", "starts_with"):
            self.cut_codes.append(Quoted(first.characters(), self.outline.spec.excerpt(first.span), first.span))
        return function.build(
            Arguments(call, values, lambda index: self.facets(call.operands[index], values[index]), self.universe)
        )

    def _expect(self, operands: Sequence[Located]) -> None:
        """Notes the texts that a value is matched against, for checking once the data is read."""
        literals: list[Located] = []
        holders: list[Located] = []
        for item in operands:
            (literals if isinstance(item.value, Expr) and item.value.op == "literal" else holders).append(item)
        for item in literals:
            if item.natural_type is Type.MISSING:
                raise error("nothing equals `missing`", "write `is missing` or `is not missing`", item.span)
        texts = [item for item in literals if item.natural_type is Type.TEXT]
        if len(holders) == 1 and texts:
            holder = Quoted(holders[0].to(Type.TEXT), self.outline.spec.excerpt(holders[0].span), holders[0].span)
            constant = (node for node in walk([holder.value]) if node.op == "literal")
            written_in = {node.folded() for node in constant if node.type is Type.TEXT}
            if isinstance(grouping := holders[0].value, Grouping) and grouping.facets[0].groups:
                written_in = {literal(name).folded() for name, *_ in grouping.facets[0].groups}
            self.expected_texts += [
                ExpectedText(holder, text.natural().detail, text.span)
                for text in texts
                if text.natural().folded() not in written_in
            ]


def _columns_behind(value: Value) -> set[object]:
    if isinstance(value, Column):
        return {value.id}
    return set(row_columns(*([facet.key for facet in value.facets] if isinstance(value, Grouping) else [value])))
