"""The language's operators, on operands whose names are already resolved."""

import operator
import re
from collections.abc import Sequence
from itertools import pairwise

from auditlang.diagnostics import error
from auditlang.expressions import Expr, Type, all_of, any_of, apply, choose, literal, walk
from auditlang.language.values import Located, unify

_ARITHMETIC = {"+": operator.add, "-": operator.sub, "*": operator.mul, "/": operator.truediv}
_CLOCK = re.compile("([01]?[0-9]|2[0-4]):([0-5][0-9])(?::([0-5][0-9]))?")
_ROUNDING_ERROR = 1e-13
_ORDERINGS = ("<", "<=", ">", ">=")


def chain(operators: Sequence[str], operands: Sequence[Located]) -> Expr:
    if operators[0] in ("and", "or"):
        return (all_of if operators[0] == "and" else any_of)(operand.to(Type.FLAG) for operand in operands)
    if operators[0] == "^":
        return apply("power", *(operand.to(Type.NUMBER) for operand in operands)).finite()
    if operators[0] in _ARITHMETIC:
        result = operands[0]
        for symbol, operand in zip(operators, operands[1:], strict=True):
            result = Located(_arithmetic(symbol, result, operand), result.span.to(operand.span))
        return result.to(Type.NUMBER)
    return all_of(_compare(symbol, pair) for symbol, pair in zip(operators, pairwise(operands), strict=True))


def operation(symbol: str, operands: Sequence[Located]) -> Expr:
    match symbol:
        case "not":
            return ~operands[0].to(Type.FLAG)
        case "-":
            return -operands[0].to(Type.NUMBER)
        case "+":
            return operands[0].to(Type.NUMBER)
        case "is missing":
            return operands[0].natural().is_missing()
        case "in":
            value, *choices = _comparable(unify(operands))
            return value.is_in(choices)
    return _conditional(operands)


def _arithmetic(symbol: str, left: Located, right: Located) -> Expr:
    if symbol == "-" and left.is_time_of_day and right.is_time_of_day:
        return (apply("epoch", left.moment()) - apply("epoch", right.moment())) / 86400
    if symbol == "-" and Type.DATE in (left.natural_type, right.natural_type):
        are_instants = left.has_offsets and right.has_offsets
        later, earlier = (side.instant() if are_instants else side.to(Type.DATE) for side in (left, right))
        return (apply("epoch", later) - apply("epoch", earlier)) / 86400
    result: Expr = _ARITHMETIC[symbol](left.to(Type.NUMBER), right.to(Type.NUMBER))
    return result


def _compare(symbol: str, pair: Sequence[Located]) -> Expr:
    if symbol in _ORDERINGS and any(side.is_time_of_day for side in pair):
        return Expr(symbol, Type.FLAG, map(_seconds_since_midnight, pair))
    left, right = _comparable(unify(pair, ordered=symbol in _ORDERINGS))
    if not {left.op, right.op} & _ARITHMETIC.keys():
        return Expr(symbol, Type.FLAG, (left, right))
    # As in a spreadsheet, 0.3 - 0.1 is 0.2, though in binary it falls just short.
    slack = apply("abs", right) * _ROUNDING_ERROR
    if symbol in _ORDERINGS:
        return Expr(symbol, Type.FLAG, (left, right - slack if symbol in ("<", ">=") else right + slack))
    return Expr("<=" if symbol == "==" else ">", Type.FLAG, (apply("abs", left - right), slack))


def _seconds_since_midnight(side: Located) -> Expr:
    if side.is_time_of_day:
        return apply("epoch", side.moment()) - apply("epoch", Expr("day", Type.DATE, (side.moment(),)))
    written = side.value.detail if isinstance(side.value, Expr) and side.value.op == "literal" else ""
    if not (clock := _CLOCK.fullmatch(str(written))):
        raise error("expected a time of day here", 'write one as "18:30", or compare the `hour`', side.span)
    hours, minutes, seconds = map(int, clock.groups("0"))
    return literal(3600 * hours + 60 * minutes + seconds)


def _comparable(values: list[Expr]) -> list[Expr]:
    if values[0].type is Type.TEXT:
        columns = [value for value in values if value.op != "literal"]
        return [value.folded(*columns) for value in values]
    if values[0].type is Type.DATE and any(map(_is_written_date, values)):
        # A written date means the whole day, so `<= 2026-03-15` includes that afternoon.
        return [value if value.op == "literal" else Expr("day", Type.DATE, (value,)) for value in values]
    return values


def _is_written_date(value: Expr) -> bool:
    nodes = walk([value], lambda node: node.type is Type.DATE)
    return not any(node.op == "column" and node.type is Type.DATE for node in nodes)


def _conditional(operands: Sequence[Located]) -> Expr:
    """A missing condition gives a missing value. SQL would fall through to `else`, and so invent a group."""
    *values, otherwise = unify([*operands[1::2], operands[-1]])
    branches: list[tuple[Expr, Expr | None]] = []
    for operand, value in zip(operands[:-1:2], values, strict=True):
        condition = operand.to(Type.FLAG)
        branches += [(condition, value), (condition.is_missing(), None)]
    return choose(branches, otherwise)
