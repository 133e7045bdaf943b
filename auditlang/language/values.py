"""What an expression can stand for, and how one type becomes another."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TypeAlias

from auditlang.diagnostics import Span, error, shown
from auditlang.expressions import Expr, Type, apply, coalesce, column, walk
from auditlang.language.model import Column, Facet
from auditlang.language.units import Scale

_OFFSET = r"^.*:[0-9.]+([+-])([0-9]{2}):?([0-9]{2})?$"
_FIXES = {
    Type.FLAG: 'compare it with something, as in `score >= 5` or `stage == "offer"`',
    Type.NUMBER: "put text in double quotes, and write a date as 2026-03-01; one date minus another is a number",
    Type.TEXT: 'use text in double quotes: "like this"',
    Type.DATE: "write a date as 2026-03-01, without quotes, in the spec and if need be in the data",
}


@dataclass(frozen=True)
class Grouping:
    """The result of `category`, `bin`, `ntile` or `cross`."""

    facets: tuple[Facet, ...]


# A bare column has no type until something uses it.
Value: TypeAlias = Expr | Column | Grouping


@dataclass(frozen=True)
class Located:
    value: Value
    span: Span
    scale: Scale = None

    @property
    def plain(self) -> Expr | Column:
        if not isinstance(self.value, Grouping):
            return self.value
        if len(self.value.facets) > 1:
            fix = "use it in `by`, `controls`, `fixed` or `cluster`"
            raise error("`cross` makes groups, not a value", fix, self.span)
        return self.value.facets[0].value

    @property
    def natural_type(self) -> Type:
        plain = self.plain
        if isinstance(plain, Expr):
            return plain.type
        return Type.NUMBER if plain.looks is Type.WHOLE else plain.looks

    @property
    def is_untyped(self) -> bool:
        """Whether its use decides its type."""
        return isinstance(self.plain, Column) or bool(_has_bare_branches(self.plain))

    def natural(self) -> Expr:
        return self.to(self.natural_type)

    def to(self, wanted: Type) -> Expr:
        plain = self.plain
        if isinstance(self.value, Grouping) and self.value.facets[0].key.type is wanted is Type.FLAG:
            return self.value.facets[0].key
        if isinstance(plain, Column):
            if wanted is Type.DATE and plain.is_time_of_day:
                cause = f"the column {shown(plain.header)} holds times of day, with no date"
                raise error(cause, "use its `hour`, or subtract one such column from another", self.span)
            if wanted in plain.unfit:
                cause = (
                    f"{wanted.value} is needed here, and the column {shown(plain.header)} holds values such as "
                    f"{shown(plain.example)}"
                )
                raise error(cause, _FIXES[wanted], self.span)
            counts_as_number = wanted is Type.NUMBER and plain.looks is Type.FLAG
            plain = column(plain.id, Type.FLAG if counts_as_number else wanted)
        if plain.type is wanted:
            return plain
        if _has_bare_branches(plain):
            return _retyped(plain, wanted)
        if plain.type is Type.MISSING or (plain.type, wanted) == (Type.FLAG, Type.NUMBER):
            return Expr("cast", wanted, (plain,))
        if (plain.type, wanted) == (Type.NUMBER, Type.FLAG) and _is_zero_or_one(plain):
            return plain.equals(1)
        raise error(f"expected {wanted.value} here, but this is {plain.type.value}", _FIXES[wanted], self.span)

    @property
    def is_time_of_day(self) -> bool:
        return isinstance(self.value, Column) and self.value.is_time_of_day

    def moment(self) -> Expr:
        """A date or a time of day. Such times all fall on one day, which means nothing."""
        if isinstance(self.value, Column) and self.value.is_time_of_day:
            return column(self.value.id, Type.DATE)
        return self.to(Type.DATE)

    @property
    def is_whole_column(self) -> bool:
        return isinstance(self.value, Column) and self.value.looks is Type.WHOLE

    def characters(self) -> Expr:
        """As text to search or cut. A whole number is its digits, though a program may have stored it as 6037.0."""
        plain = self.plain
        text = self.to(Type.TEXT) if isinstance(plain, Column) or plain.type is not Type.NUMBER else plain.as_text()
        is_number = self.is_whole_column if isinstance(plain, Column) else plain.type is Type.NUMBER
        return text.replaced(r"\.0+$", "") if is_number else text

    @property
    def has_offsets(self) -> bool:
        """Whether it is a column of times such as 09:30-05:00. Its dates are then the times on the local clock."""
        held = self.value
        example = held.example if isinstance(held, Column) and held.stored_as is None else None
        return bool(re.fullmatch(f"{_OFFSET}|.*[0-9]Z", example or ""))

    def instant(self) -> Expr:
        """The date, moved to UTC if it is written with an offset, so that a change of clocks adds no time."""
        local = self.to(Type.DATE)
        if not self.has_offsets:
            return local
        assert isinstance(self.value, Column)
        text = column(self.value.id, Type.TEXT)
        parts = (text.replaced(_OFFSET, part) for part in (r"\1\2", r"\10\3"))
        hours, minutes = (Expr("try cast", Type.NUMBER, (part,)) for part in parts)
        return Expr("from epoch", Type.DATE, (apply("epoch", local) - coalesce(hours * 3600 + minutes * 60, 0),))

    def facets(self, name: str, label: str) -> tuple[Facet, ...]:
        """Its values as groups."""
        if isinstance(self.value, Grouping):
            return self.value.facets
        if isinstance(self.value, Column) and self.value.looks is not Type.DATE:
            spelling = column(self.value.id, self.value.stored_as or Type.TEXT).as_text()
            exact = self.value.looks in (Type.WHOLE, Type.FLAG)
            key = column(self.value.id, self.value.looks) if exact else spelling.folded()
            return (Facet(name, label, key, spelling),)
        value = self.natural()
        if value.type is Type.MISSING:
            raise error("this is missing on every row", "use a column, or an expression of columns", self.span)
        return (Facet(name, label, value.folded() if value.type is Type.TEXT else value, value),)


def unify(operands: Sequence[Located], ordered: bool = False) -> list[Expr]:
    """Values that are compared with or stand in for each other, in one type. Bare columns follow the others."""
    typed = (item.natural_type for item in operands if not item.is_untyped)
    types: list[Type] = [found for found in typed if found is not Type.MISSING]
    bare = [item.natural_type for item in operands if item.is_untyped and not types]
    if ordered:  # a word among a column's numbers must be an error, never an alphabetical order
        types += [found for found in bare if found is not Type.TEXT]
    else:
        types += [Type.TEXT] if Type.TEXT in bare else bare
    wanted = types[0] if types else Type.NUMBER
    if wanted is Type.FLAG and (ordered or Type.NUMBER in types):
        wanted = Type.NUMBER
    if ordered and wanted is Type.TEXT:
        culprit = next(item for item in operands if not item.is_untyped and item.natural_type is wanted)
        fix = "write a number or a date without quotes, or list the texts with `in (…)`"
        raise error("text has no order", fix, culprit.span)
    return [operand.to(wanted) for operand in operands]


def _has_bare_branches(choice: Expr) -> bool:
    """Whether it only picks among bare columns and `missing`, as in `if debt == "Exempt" then missing else debt`."""
    if choice.op != "case" or choice.type is not Type.TEXT:
        return False
    branches = [node for node in walk([choice], _picks_text) if node.type is Type.TEXT and node.op != "case"]
    return all(node.op == "column" or (node.op == "cast" and node.args[0].type is Type.MISSING) for node in branches)


def _retyped(choice: Expr, wanted: Type) -> Expr:
    retyped: dict[Expr, Expr] = {}
    for node in walk([choice], _picks_text):
        if node.type is Type.TEXT:
            retyped[node] = Expr(node.op, wanted, (retyped.get(part, part) for part in node.args), node.detail)
    return retyped[choice]


def _picks_text(node: Expr) -> bool:
    return node.op == "case" and node.type is Type.TEXT


def _is_zero_or_one(number: Expr) -> bool:
    """Whether a number can only be 0, 1 or missing, as in `if … then 1 else 0` or `coalesce(hired, 0)`."""
    pending, seen = [number], set()
    while pending:
        node = pending.pop()
        if node in seen:
            continue
        seen.add(node)
        if node.op in ("case", "coalesce"):
            pending += [*node.args[1::2], node.args[-1]] if node.op == "case" else node.args
        elif node.op != "cast" and not (node.op == "literal" and node.detail in (0, 1, None)):
            return False
    return True
