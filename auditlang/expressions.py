"""Typed expressions over a row: what the checker makes, analyses extend and queries compute.

Equal expressions are one object, so `==` is identity and a chain of definitions that reuse
each other stays a small graph. Missing values spread through every operation, as in SQL.
"""

import re
from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from datetime import date
from enum import Enum
from functools import reduce
from typing import Any, ClassVar, Self, TypeAlias
from weakref import WeakValueDictionary

import numpy as np
from numpy.typing import NDArray

from auditlang import lookalikes

FLAG_WORDS = {
    **dict.fromkeys(["1", "1.0", "1.00", "1,0", "1,00", "true", "yes", "y", "t"], True),
    **dict.fromkeys(["0", "0.0", "0.00", "0,0", "0,00", "false", "no", "n", "f"], False),
}
_MOST_SEPARATE_CHOICES = 100


class Type(Enum):
    NUMBER = "a number"
    WHOLE = "a whole number"  # only as a key: it tells rows apart and takes no part in arithmetic
    FLAG = "a yes or no"
    TEXT = "text"
    DATE = "a date"
    MISSING = "missing"


@dataclass(frozen=True, order=True)
class ColumnId:
    table: str
    position: int
    name: str
    is_code: bool = False  # as the data's `codes` declares: its zeros count


@dataclass(frozen=True, eq=False)
class Lookup:
    """A small table that goes to the engine with a query."""

    keys: Sequence[NDArray[Any]]
    values: NDArray[np.floating[Any]]

    def has_keys_of(self, other: "Lookup") -> bool:
        return other is self or all(map(np.array_equal, self.keys, other.keys))

    @property
    def columns(self) -> dict[str, NDArray[Any]]:
        keys = {f"key_{index}": key for index, key in enumerate(self.keys)}
        return keys | {f"value_{index}": np.ascontiguousarray(value) for index, value in enumerate(self.values.T)}


Operand: TypeAlias = "Expr | float | str | bool | date | None"


class Expr:
    __slots__ = ("__weakref__", "args", "depth", "detail", "op", "type")
    _known: ClassVar[WeakValueDictionary[Hashable, Any]] = WeakValueDictionary()

    op: str
    type: Type
    args: tuple["Expr", ...]
    detail: Any  # what the operation needs besides its arguments: a literal's value, a column's id
    depth: int

    def __new__(cls, op: str, type: Type, args: Iterable[Operand] = (), detail: Hashable = None) -> Self:
        arguments = tuple(map(literal, args))
        identity = (op, type, arguments, detail)
        node: Self | None = cls._known.get(identity)
        if node is None:
            node = cls._known[identity] = super().__new__(cls)
            node.op, node.type, node.args, node.detail = identity
            node.depth = 1 + max((argument.depth for argument in arguments), default=0)
        return node

    def __repr__(self) -> str:
        return f"<{self.op} {'' if self.detail is None else self.detail}: {self.type.value}>"

    def __add__(self, other: Operand) -> "Expr":
        return Expr("+", Type.NUMBER, (self, other))

    def __sub__(self, other: Operand) -> "Expr":
        return Expr("-", Type.NUMBER, (self, other))

    def __mul__(self, other: Operand) -> "Expr":
        factor = literal(other)
        if ONE in (self, factor):
            return factor if self is ONE else self
        return Expr("*", Type.NUMBER, (self, factor))

    def __truediv__(self, other: Operand) -> "Expr":
        return Expr("/", Type.NUMBER, (self, other))

    def __neg__(self) -> "Expr":
        return literal(-self.detail) if self.op == "literal" and self.detail else Expr("negate", Type.NUMBER, (self,))

    def __lt__(self, other: Operand) -> "Expr":
        return Expr("<", Type.FLAG, (self, other))

    def __le__(self, other: Operand) -> "Expr":
        return Expr("<=", Type.FLAG, (self, other))

    def __gt__(self, other: Operand) -> "Expr":
        return Expr(">", Type.FLAG, (self, other))

    def __ge__(self, other: Operand) -> "Expr":
        return Expr(">=", Type.FLAG, (self, other))

    def __and__(self, other: "Expr") -> "Expr":
        return all_of([self, other])

    def __or__(self, other: "Expr") -> "Expr":
        return any_of([self, other])

    def __invert__(self) -> "Expr":
        return self.args[0] if self.op == "not" else Expr("not", Type.FLAG, (self,))

    def equals(self, other: Operand) -> "Expr":
        return Expr("==", Type.FLAG, (self, other))

    def is_in(self, choices: Iterable[Operand]) -> "Expr":
        listed = tuple(map(literal, choices))
        if len(listed) > _MOST_SEPARATE_CHOICES and all(node.op in ("literal", "lower") for node in walk(listed)):
            listed = (Expr("constants", self.type, detail=listed),)  # as one, which no walk need go through
        return Expr("in", Type.FLAG, (self, *listed))

    def is_missing(self) -> "Expr":
        # These are slow, and are missing just where their argument is. A logarithm's is never zero or less.
        if self.op == "ln":
            return self.args[0].is_missing()
        if (text := self.unfolded()) is not self:
            return text.is_missing()
        return Expr("is missing", Type.FLAG, (self,))

    def is_known(self) -> "Expr":
        return TRUE if self.op == "literal" and self.detail is not None else ~self.is_missing()

    def is_true(self) -> "Expr":
        """False, not missing, where the condition is missing."""
        return TRUE if self is TRUE else coalesce(self, False)

    def only_if(self, condition: "Expr") -> "Expr":
        return self if condition is TRUE else choose([(condition, self)])

    def as_number(self) -> "Expr":
        return self if self.type is Type.NUMBER else Expr("cast", Type.NUMBER, (self,))

    def as_text(self) -> "Expr":
        return self if self.type is Type.TEXT else Expr("cast", Type.TEXT, (self,))

    def lowered(self) -> "Expr":
        return Expr("lower", Type.TEXT, (self,))

    def plain_form(self, steps: tuple[lookalikes.Step, ...] = lookalikes.SPACING) -> "Expr":
        """With one form of each character and space, for those that look alike."""
        if self.op == "literal" and self.detail is not None:
            return literal(lookalikes.plain_form(self.detail, steps))
        forms = lookalikes.PLAIN_FORMS
        plain = Expr("translate", Type.TEXT, (self, "".join(forms), "".join(forms.values())))
        for step in steps:
            plain = plain.replaced(*step)
        return choose([(Expr("holds pattern", Type.FLAG, (self, lookalikes.MAY_CHANGE)), plain)], self)

    def folded(self, *beside: "Expr") -> "Expr":
        """Text as it is compared: `Female` with `FEMALE.`, and `06037` with `6037` and `6037.0`.

        Zeros count if a declared code is in it, or in a text that it is set `beside`.
        """
        plain = self.plain_form(lookalikes.SPACING + lookalikes.PUNCTUATION)
        is_written = plain.op == "literal" and plain.detail is not None
        lowered = literal(plain.detail.lower()) if is_written and plain.detail.isascii() else plain.lowered()
        if is_written and not re.search(lookalikes.WHOLE_NUMBER_CODE, plain.detail):
            return lowered
        texts = walk([self, *beside], lambda node: node.type is Type.TEXT)
        if any(node.op == "column" and node.type is Type.TEXT and node.detail.is_code for node in texts):
            return lowered
        if is_written:
            return literal(re.sub(lookalikes.WHOLE_NUMBER_CODE, r"\1", plain.detail))
        code = lowered.replaced(lookalikes.WHOLE_NUMBER_CODE, r"\1")
        return choose([(plain < ":", code)], lowered)  # digits sort before ":"

    def unfolded(self) -> "Expr":
        """The text of which this is the folded form, or else itself."""
        lowered = self.args[-1] if self.op == "case" else self
        if lowered.op != "lower" or lowered.args[0].op != "case":
            return self
        text = lowered.args[0].args[-1]
        return text if text.folded() is self else self

    def has_leading_zero(self) -> "Expr":
        return (self >= "00") & (self < "0:")

    def matches(self, pattern: str) -> "Expr":
        return Expr("matches", Type.FLAG, (self, f"^(?:{pattern})$"))

    def replaced(self, pattern: str, replacement: str) -> "Expr":
        return Expr("replace", Type.TEXT, (self, pattern, replacement))

    def finite(self) -> "Expr":
        return self.only_if(Expr("isfinite", Type.FLAG, (self,)))


def literal(value: Operand) -> Expr:
    match value:
        case Expr():
            return value
        case bool():
            return Expr("literal", Type.FLAG, detail=value)
        case str():
            return Expr("literal", Type.TEXT, detail=value)
        case date():
            return Expr("literal", Type.DATE, detail=value)
        case None:
            return Expr("literal", Type.MISSING)
    return Expr("literal", Type.NUMBER, detail=float(value))


ONE, TRUE, FALSE = literal(1), literal(True), literal(False)


def whole(value: int) -> Expr:
    return Expr("literal", Type.WHOLE, detail=value)


def column(identity: ColumnId, read_as: Type) -> Expr:
    return Expr("column", read_as, detail=identity)


def apply(function: str, *arguments: Operand) -> Expr:
    """A function whose result is a number."""
    return Expr(function, Type.NUMBER, arguments)


def all_of(conditions: Iterable[Expr]) -> Expr:
    return _connect("and", conditions, TRUE)


def any_of(conditions: Iterable[Expr]) -> Expr:
    return _connect("or", conditions, FALSE)


def _connect(op: str, conditions: Iterable[Expr], neutral: Expr) -> Expr:
    parts = [part for part in dict.fromkeys(conditions) if part is not neutral] or [neutral]
    return parts[0] if len(parts) == 1 else Expr(op, Type.FLAG, parts)


def implies(condition: Expr, part: Expr) -> bool:
    """Whether `part` is one of the conditions that `condition` joins with `and`."""
    return part in walk([condition], lambda node: node.op == "and")


def all_known(values: Iterable[Expr]) -> Expr:
    return all_of(value.is_known() for value in values)


def add_up(terms: Iterable[Expr]) -> Expr:
    listed = list(terms)
    while len(listed) > 2:  # pairwise, to keep a long sum shallow
        listed = [reduce(Expr.__add__, listed[start : start + 2]) for start in range(0, len(listed), 2)]
    return reduce(Expr.__add__, listed) if listed else literal(0)


def choose(branches: Iterable[tuple[Expr, Operand]], otherwise: Operand = None) -> Expr:
    """The value of the first branch whose condition is true."""
    parts = [*(literal(part) for branch in branches for part in branch), literal(otherwise)]
    return parts[0] if len(parts) == 1 else Expr("case", _first_type([*parts[1::2], parts[-1]]), parts)


def coalesce(*values: Operand) -> Expr:
    return Expr("coalesce", _first_type(map(literal, values)), values)


def _first_type(values: Iterable[Expr]) -> Type:
    return next((value.type for value in values if value.type is not Type.MISSING), Type.MISSING)


def statistic(name: str, of: Expr, among: Expr, count: Expr, level: float | None = None) -> Expr:
    """A mean, sd or quantile over the rows where `among` holds. It is worked out before the query that uses it."""
    return Expr("statistic", Type.NUMBER, (of, among, count), (name, level))


def walk(roots: Iterable[Expr], enter: Callable[[Expr], bool] = lambda _: True) -> list[Expr]:
    """Each distinct node once, arguments before what uses them. Arguments are skipped unless `enter` accepts a node."""
    order: list[Expr] = []
    seen: set[Expr] = set()
    stack = [(root, False) for root in reversed(list(roots))]
    while stack:
        node, finished = stack.pop()
        if finished:
            order.append(node)
        elif node not in seen:
            seen.add(node)
            stack.append((node, True))
            if enter(node):
                stack.extend((argument, False) for argument in reversed(node.args))
    return order


def within_row(node: Expr) -> bool:
    """For `walk`: stay with the row itself, and leave out what population statistics read."""
    return node.op != "statistic"


def row_columns(*roots: Expr) -> list[ColumnId]:
    """The columns whose values on a row decide the expressions' values on that row."""
    return list(dict.fromkeys(node.detail for node in walk(roots, within_row) if node.op == "column"))


def is_computed_from(values: Sequence[Expr], sources: Sequence[Expr]) -> bool:
    """Whether values use one of the sources, or the only column behind one, which fixes that source just as well."""
    parts, columns = set(walk(values, within_row)), set(row_columns(*values))
    behind = [row_columns(source) for source in sources]
    return bool(parts & set(sources)) or any(len(own) == 1 and own[0] in columns for own in behind)


def combines_conditions(node: Expr) -> bool:
    """For `walk`: whether a value follows from conditions alone, as `and`, `not` and a choice among constants do."""
    are_conditions = all(argument.type is Type.FLAG or argument.op == "literal" for argument in node.args)
    return bool(node.args) and node.op != "pooled" and are_conditions


def substitute(root: Expr, replacements: Mapping[Expr, Expr]) -> Expr:
    rebuilt = dict(replacements)
    for node in walk([root], lambda node: node not in replacements):
        if node not in rebuilt:
            rebuilt[node] = Expr(node.op, node.type, [rebuilt[argument] for argument in node.args], node.detail)
    return rebuilt[root]
