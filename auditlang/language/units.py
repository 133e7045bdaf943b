"""Percent signs. A cell of 43% is 0.43, so a number that meets it must not be written as 43, or the reverse."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import pairwise, permutations
from typing import TypeAlias

from auditlang.diagnostics import AuditError, Span, error, shown
from auditlang.language.model import Column, Sizes
from auditlang.syntax.tree import Call, Chain, Literal, Node, Operation
from auditlang.text.wording import brief

_POINTS = re.compile(r"(?i)%.*|(per ?cent(age)?|pct)\b.*|p\.?p\.?")
_BASIS_POINTS = re.compile(r"(?i)basis points?|bps?")
_KEEPING_SCALE = ("abs", "mean", "median", "quantile", "category", "bin", "round", "floor")


@dataclass(frozen=True)
class Written:
    """A number in the spec."""

    value: float
    has_sign: bool
    span: Span


@dataclass(frozen=True)
class Measured:
    """A value on the scale of a column."""

    column: Column
    sizes: Sizes | None  # None once it is multiplied by something else
    is_percent: bool
    is_gap: bool = False

    @property
    def typical(self) -> float:
        return self.sizes.typical if self.sizes else 0

    @property
    def is_in_points(self) -> bool:
        """Whether it is too large for a share, as 6.5 is for a rate of interest."""
        return not self.is_percent and self.typical > 1


Scale: TypeAlias = Written | Measured | None


def of_column(column: Column) -> Scale:
    sizes = column.sizes()
    return Measured(column, sizes, sizes.are_percentages) if sizes else None


def of_literal(node: Node) -> Written | None:
    if isinstance(node, Literal) and isinstance(node.value, float):
        return Written(node.value, node.percent, node.span)
    return None


def of_result(node: Call | Operation | Chain, operands: Sequence[Scale]) -> Scale:
    """Refuses operands whose scales are at odds."""
    first = operands[0]
    if isinstance(node, Call):
        return _of_call(node, operands)
    if isinstance(node, Operation):
        if node.operator == "in":
            for choice in operands[1:]:
                require_alike([first, choice], node.span)
            return None
        if node.operator in ("+", "-"):
            return replace(first, value=-first.value) if isinstance(first, Written) and node.operator == "-" else first
        return _either([*operands[1::2], operands[-1]], node.span) if len(operands) > 1 else None
    if node.operators[0] in ("+", "-", "*", "/"):
        for symbol, operand in zip(node.operators, operands[1:], strict=True):
            first = (_sum if symbol in "+-" else _product)(symbol, first, operand, node.span)
        return first
    for pair in pairwise(operands) if node.operators[0] not in ("and", "or", "^") else ():
        require_alike(pair, node.span)
    return None


def require_alike(scales: Sequence[Scale], span: Span) -> None:
    for one, other in permutations(scales, 2):
        if not isinstance(one, Measured) or one.sizes is None:
            continue
        if isinstance(other, Written):
            if one.is_percent and not other.has_sign and not _suits_fractions(abs(other.value), one.sizes, one.is_gap):
                raise _lacks_sign(one, other)
            if one.sizes.may_hide_signs and not other.has_sign and other.value > max(1, 3 * one.sizes.largest):
                raise _lacks_sign(one, other)
            if one.is_in_points and other.has_sign and 0 < 10 * abs(other.value) < one.sizes.typical:
                raise _stray_sign(one, other)
        elif one.is_percent and other and other.is_in_points and other.typical > 10 * one.typical:
            cause = f"{_holding(one)}, and this sets it beside numbers such as {brief(other.typical)}"
            raise error(cause, f"multiply it by 100, or {_ignoring(one)}", span)


def points_of(scale: Scale, unit: str | None) -> float | None:
    """What to multiply a value by to have it in the points that its `unit` names. None if it is not in points."""
    if not (isinstance(scale, Measured) and scale.sizes and (points := _points_in_a_whole(scale, unit))):
        return None
    return points if scale.is_percent else 1 if scale.is_in_points else None


def _points_in_a_whole(scale: Measured, unit: str | None) -> float | None:
    words = (unit or "").strip()
    if scale.is_percent and words.lower() in ("point", "points", "pts"):  # which are otherwise those of a test
        return 100
    return 100 if _POINTS.fullmatch(words) else 10_000 if _BASIS_POINTS.fullmatch(words) else None


def amount(written: Written, scale: Scale, unit: str | None) -> float:
    """A tolerance or a cost, in the unit of its outcome."""
    if not isinstance(scale, Measured) or scale.sizes is None or not written.value:
        return written.value
    points = _points_in_a_whole(scale, unit)
    if written.has_sign:
        if points and points_of(scale, unit):
            return round(written.value * points, 12)
        if scale.sizes.had_signs and not scale.is_percent:
            raise _stray_sign(scale, written)
    elif scale.is_percent:
        is_fraction = _suits_fractions(written.value, scale.sizes, is_gap=True)
        may_be_points = written.value > max(0.01, scale.sizes.typical / 6)  # as 0.02 may, for rates of about 6%
        if is_fraction if points else not is_fraction or may_be_points:
            raise _lacks_sign(scale, written)
    elif scale.sizes.may_hide_signs and (points or written.value > scale.sizes.largest):
        raise _lacks_sign(scale, written)
    return written.value


def _suits_fractions(number: float, sizes: Sizes, is_gap: bool) -> bool:
    """Whether a bare number is plainly meant as 0.43 is, and not as 43 or as half a point."""
    if is_gap:
        return number < 0.1 and number <= sizes.typical / 2
    if number <= sizes.largest:
        return number <= max(1, 3 * sizes.typical)
    return number <= 2 and number / sizes.largest < 100 * sizes.smallest / number


def _of_call(call: Call, operands: Sequence[Scale]) -> Scale:
    name, first, last = call.function.key, operands[0], operands[-1]
    if name in ("min", "max", "coalesce"):
        return _either(operands, call.span)
    if not isinstance(first, Measured):
        return None
    if first.is_percent and first.sizes:
        if name == "bin" and isinstance(last, Written) and not last.has_sign and last.value > first.sizes.largest / 2:
            raise _lacks_sign(first, last)
        if name in ("round", "floor") and not (isinstance(last, Written) and last.value >= 2):
            fix = f"use `bin`, with a width such as `1%`, or {_ignoring(first)}"
            raise error(f"{_holding(first)}, so this would round away whole points", fix, call.span)
    elif name == "bin":
        require_alike([first, last if first.typical > 3 else None], call.span)
    if name == "sd" and first.is_percent:
        return replace(first, is_gap=True)
    return first if name in _KEEPING_SCALE else None


def _either(scales: Sequence[Scale], span: Span) -> Scale:
    """Values that stand in for each other."""
    measured = [scale for scale in scales if isinstance(scale, Measured)]
    for scale in scales if measured else ():
        require_alike([measured[0], scale], span)
    written = [scale for scale in scales if isinstance(scale, Written)]
    return measured[0] if measured else max(written, key=lambda scale: abs(scale.value), default=None)


def _sum(symbol: str, left: Scale, right: Scale, span: Span) -> Scale:
    if isinstance(left, Written) and isinstance(right, Written):
        total = left.value + (right.value if symbol == "+" else -right.value)
        return Written(total, left.has_sign or right.has_sign, span)
    left_leads = isinstance(left, Measured) and (left.is_percent or not _is_percent(right))
    one, other = (left, right) if left_leads else (right, left)
    if not isinstance(one, Measured) or one.sizes is None:
        return None
    if not one.is_percent:
        require_alike([one, other if one.sizes.typical > 3 else None], span)  # a multiplier may well gain 10%
        return None
    if isinstance(other, Written):
        if abs(other.value) != 1:  # as in `1 + rate`
            require_alike([one, other], span)
        size = abs(other.value)
        sizes = replace(one.sizes, typical=max(one.sizes.typical, size), largest=one.sizes.largest + size)
        return replace(one, sizes=sizes)
    require_alike([one, other], span)
    if other is None or other.sizes is None:
        return None
    sizes = replace(one.sizes, typical=one.typical + other.typical, largest=one.sizes.largest + other.sizes.largest)
    return replace(one, is_gap=True) if symbol == "-" else replace(one, sizes=sizes)


def _product(symbol: str, left: Scale, right: Scale, span: Span) -> Scale:
    if symbol == "*" and isinstance(left, Written):
        left, right = right, left
    if not isinstance(right, Written):
        percent = next(filter(_is_percent, (left, right)), None)
        return replace(percent, sizes=None) if symbol == "*" and isinstance(percent, Measured) else None
    if not right.value:
        return None
    factor = right.value if symbol == "*" else 1 / right.value
    if isinstance(left, Written):
        return Written(left.value * factor, left.has_sign or right.has_sign, span)
    if not isinstance(left, Measured) or not left.is_percent:
        return None
    if symbol == "/" and right.value in (100, 1200):
        fix = f"it is divided by 100 already, so leave that out, or {_ignoring(left)}"
        raise error(f"{_holding(left)}, and this divides it by 100 again", fix, right.span)
    old, by = left.sizes, abs(factor)
    sizes = old and replace(old, smallest=old.smallest * by, typical=old.typical * by, largest=old.largest * by)
    return replace(left, sizes=sizes, is_percent=by < 20)


def _is_percent(scale: Scale) -> bool:
    return isinstance(scale, Measured) and scale.is_percent


def _holding(scale: Measured) -> str:
    return f"the column {shown(scale.column.header)} is written with %, and 5% is read as 0.05"


def _ignoring(scale: Measured) -> str:
    return f"add `{{ percent_signs: ignore }}` to `data {scale.column.id.table}` to read 5% as 5"


def _lacks_sign(scale: Measured, number: Written) -> AuditError:
    holding, otherwise = _holding(scale), _ignoring(scale)
    if not scale.is_percent:
        holding = f"the column {shown(scale.column.header)} holds fractions, and in xls a cell that shows 5% is 0.05"
        otherwise = "save the workbook as xlsx"
    small, large = (f"{number.value * factor:.12g}%" for factor in (1, 100))
    fix = f"write `{small}` or `{large}`, whichever you mean; or {otherwise}"
    return error(f"{holding}, so this number would mean {large}", fix, number.span)


def _stray_sign(scale: Measured, number: Written) -> AuditError:
    cause = (
        f"this is {number.value:.12g}, and meets numbers such as {brief(scale.typical)} from the column "
        f"{shown(scale.column.header)}"
    )
    return error(cause, f"write `{number.value * 100:.12g}` or `{number.value:.12g}`, with no %", number.span)
