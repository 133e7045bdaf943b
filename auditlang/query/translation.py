"""Expressions to SQL syntax trees. Users' text enters only as literals and quoted identifiers."""

from collections.abc import Callable, Mapping
from datetime import date
from functools import reduce

from sqlglot import exp

from auditlang.expressions import Expr, Type

Sql = exp.Expr
DIALECT = "duckdb"

_SQL_TYPES = {
    Type.NUMBER: exp.DType.DOUBLE,
    Type.WHOLE: exp.DType.BIGINT,
    Type.FLAG: exp.DType.BOOLEAN,
    Type.TEXT: exp.DType.TEXT,
    Type.DATE: exp.DType.TIMESTAMP,
    Type.MISSING: exp.DType.DOUBLE,
}
_INFIX: dict[str, type[exp.Binary]] = {
    "+": exp.Add,
    "-": exp.Sub,
    "*": exp.Mul,
    "==": exp.EQ,
    "!=": exp.NEQ,
    "<": exp.LT,
    "<=": exp.LTE,
    ">": exp.GT,
    ">=": exp.GTE,
    "and": exp.And,
    "or": exp.Or,
}
_DATE_PARTS = {"year": "YEAR", "month": "MONTH", "weekday": "ISODOW", "hour": "HOUR", "epoch": "EPOCH"}


def name(text: str) -> exp.Identifier:
    return exp.Identifier(this=text, quoted=True)


def field(text: str, table: str | None = None) -> Sql:
    return exp.Column(this=name(text), table=name(table) if table else None)


def named(value: Sql, alias: str) -> Sql:
    return exp.Alias(this=value, alias=name(alias))


def table(text: str) -> exp.Table:
    return exp.Table(this=name(text))


def column_name(node: Expr) -> str:
    """What a column is called once it is read as one type."""
    return f"{node.detail.table}.{node.detail.name}_{node.detail.position + 1}_{node.type.name.lower()}"


def cast(value: Sql, to: Type) -> Sql:
    return exp.Cast(this=value, to=exp.DataType(this=_SQL_TYPES[to]))


def constant(value: float | str | bool | date | None) -> Sql:
    if isinstance(value, float):
        # With an exponent, so that the engine reads a double and not a decimal.
        digits = exp.Literal(this=repr(abs(value)) + ("" if "e" in repr(value) else "e0"), is_string=False)
        return exp.Paren(this=exp.Neg(this=digits)) if value < 0 else digits
    if isinstance(value, date):
        return cast(exp.Literal.string(value.isoformat()), Type.DATE)
    if isinstance(value, str) and not value.isprintable():  # so that the SQL can be shown just as it is run
        parts = [
            exp.convert(char) if char.isprintable() else exp.Chr(expressions=[exp.convert(ord(char))]) for char in value
        ]
        return exp.Anonymous(this="concat", expressions=parts)
    return exp.convert(value)


def translate(node: Expr, ready: Mapping[Expr, Callable[[], Sql]]) -> Sql:
    """`ready` holds what has been worked out already."""
    if node in ready:
        return ready[node]()
    if node.op == "literal":
        return constant(node.detail)
    if node.op == "column":
        return field(column_name(node))
    if node.op == "field":
        return field(node.detail)
    return _operation(node, [translate(argument, ready) for argument in node.args])


def _operation(node: Expr, arguments: list[Sql]) -> Sql:
    first = arguments[0]
    if infix := _INFIX.get(node.op):
        return exp.Paren(this=reduce(lambda left, right: infix(this=left, expression=right), arguments))
    if part := _DATE_PARTS.get(node.op):
        return cast(exp.Extract(this=exp.var(part), expression=first), Type.NUMBER)
    match node.op:
        case "/":
            return exp.Paren(
                this=exp.Div(this=first, expression=exp.Nullif(this=arguments[1], expression=constant(0.0)))
            )
        case "negate":
            return exp.Paren(this=exp.Sub(this=constant(0.0), expression=first))
        case "not":
            return exp.Paren(this=exp.Not(this=first))
        case "is missing":
            return exp.Paren(this=exp.Is(this=first, expression=exp.Null()))
        case "in":
            return exp.Paren(this=exp.In(this=first, expressions=arguments[1:]))
        case "case":
            branches = [
                exp.If(this=test, true=value) for test, value in zip(arguments[::2], arguments[1::2], strict=False)
            ]
            return exp.Case(ifs=branches, default=None if isinstance(arguments[-1], exp.Null) else arguments[-1])
        case "cast":
            return cast(first, node.type)
        case "try cast":
            return exp.TryCast(this=first, to=exp.DataType(this=_SQL_TYPES[node.type]))
        case "from epoch":
            return exp.Anonymous(this="make_timestamp", expressions=[cast(first * constant(1e6), Type.WHOLE)])
        case "day":
            return cast(exp.TimestampTrunc(this=first, unit=exp.var("DAY")), Type.DATE)
        case "matches":
            return exp.RegexpLike(this=first, expression=arguments[1])
        case "replace":
            every = exp.Literal.string("g")
            return exp.RegexpReplace(this=first, expression=arguments[1], replacement=arguments[2], modifiers=every)
        case "copy number":
            return exp.Window(this=exp.RowNumber(), partition_by=arguments)
        case "try_strptime":
            return exp.Anonymous(this=node.op, expressions=[first, exp.Array(expressions=arguments[1:])])
    return exp.Anonymous(this=node.op, expressions=arguments)
