"""Expressions to SQL syntax trees. Users' text enters only as literals and quoted identifiers."""

import math
from collections.abc import Callable, Iterable, Mapping
from datetime import date
from functools import lru_cache, reduce
from itertools import groupby

from sqlglot import exp

from auditlang.expressions import ONE, Expr, Type, coalesce
from auditlang.query import dates
from auditlang.query.dialects import DUCKDB, Dialect

Sql = exp.Expr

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
    "ilike": exp.ILike,
    "and": exp.And,
    "or": exp.Or,
    "remainder": exp.Mod,
    "bit and": exp.BitwiseAnd,
    "shift right": exp.BitwiseRightShift,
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


def table_alias(text: str, columns: Iterable[str] = ()) -> exp.TableAlias:
    return exp.TableAlias(this=name(text), columns=[name(column) for column in columns])


def column_name(node: Expr) -> str:
    """What a column is called once it is read as one type."""
    return f"{node.detail.table}.{node.detail.name}_{node.detail.position + 1}_{node.type.name.lower()}"


def cast(value: Sql, to: Type) -> Sql:
    return exp.Cast(this=value, to=exp.DataType(this=_SQL_TYPES[to]))


def constant(value: float | str | bool | date | None, dialect: Dialect) -> Sql:
    if isinstance(value, float):
        if not math.isfinite(value):
            return cast(exp.Literal.string(repr(value).replace("inf", "Infinity")), Type.NUMBER)
        # With an exponent, so that the engine reads a double and not a decimal. PostgreSQL must still be told.
        digits: Sql = exp.Literal(this=repr(abs(value)) + ("" if "e" in repr(value) else "e0"), is_string=False)
        digits = exp.Paren(this=exp.Neg(this=digits)) if value < 0 else digits
        return cast(digits, Type.NUMBER) if dialect.name == "postgres" else digits
    if isinstance(value, date):
        return cast(exp.Literal.string(value.isoformat()), Type.DATE)
    if isinstance(value, str) and not value.isprintable() and dialect is DUCKDB:  # so that it can be shown as it is run
        parts: list[Sql] = []
        for is_printable, run in groupby(value, str.isprintable):
            if is_printable:
                parts.append(exp.convert("".join(run)))
            else:
                parts += (exp.Chr(expressions=[exp.convert(ord(char))]) for char in run)
        return _call("concat", *parts)
    return exp.convert(value)


def count_rows() -> Sql:
    return exp.Count(this=exp.Star())


def aggregate(function: str, of: Expr, value: Sql, dialect: Dialect) -> Sql:
    """`value` is the SQL for `of`."""
    if function == "sum" and of is ONE:
        return count_rows()
    return _operation(Expr(function, of.type, (of,)), [value], dialect)


def translate(node: Expr, ready: Mapping[Expr, Callable[[], Sql]], dialect: Dialect) -> Sql:
    """`ready` holds what has been worked out already."""
    if node in ready:
        return ready[node]()
    if node.op == "literal":
        return constant(node.detail, dialect)
    if node.op == "constants":
        return exp.Var(this=_listed(node, dialect))
    if node.op == "column":
        return field(column_name(node))
    if node.op == "field":
        return field(node.detail)
    if node.op == "cast" and node.args[0].type is Type.MISSING:
        return cast(exp.Null(), node.type)
    if dialect is not DUCKDB:
        if node.op == "try_strptime":
            formats = [argument.detail for argument in node.args[1:]]
            return translate(dates.from_formats(node.args[0], formats), ready, dialect)
        if (node.op, node.type) == ("try cast", Type.DATE):
            return translate(dates.from_iso(node.args[0]), ready, dialect)
        node = _restated(node, dialect)
    return _operation(node, [translate(argument, ready, dialect) for argument in node.args], dialect)


@lru_cache(maxsize=8)
def _listed(constants: Expr, dialect: Dialect) -> str:
    """Written once, since a long list is in every statement."""
    values = exp.Tuple(expressions=[translate(value, {}, dialect) for value in constants.detail])
    return values.sql(dialect=dialect.name, copy=False)[1:-1]


def _restated(node: Expr, dialect: Dialect) -> Expr:
    """With the arguments that another engine needs to give DuckDB's answer."""
    first, *others = node.args
    if node.op == "holds pattern":
        node = Expr("matches", node.type, node.args)
    if node.op in ("matches", "replace"):
        pattern = others[0].detail
        op = "replace letters" if node.op == "replace" and "(?i)" in pattern and not pattern.isascii() else node.op
        written = [dialect.pattern(pattern), *(dialect.replacement(argument.detail) for argument in others[1:])]
        return Expr(op if op in dialect.formulas else node.op, node.type, (first, *written))
    if node.op == "concat":
        return Expr(node.op, node.type, (coalesce(argument.as_text(), "") for argument in node.args))
    return node


def _operation(node: Expr, arguments: list[Sql], dialect: Dialect) -> Sql:
    first = arguments[0]
    if formula := dialect.formula(node):
        return dialect.filled(formula, arguments)
    if infix := _INFIX.get(node.op):
        return exp.Paren(this=reduce(lambda left, right: infix(this=left, expression=right), arguments))
    if part := _DATE_PARTS.get(node.op):
        return cast(exp.Extract(this=exp.var(part), expression=first), Type.NUMBER)
    match node.op:
        case "/":
            divisor = exp.Nullif(this=arguments[1], expression=constant(0.0, dialect))
            return exp.Paren(this=exp.Div(this=first, expression=divisor))
        case "negate":
            return exp.Paren(this=exp.Sub(this=constant(0.0, dialect), expression=first))
        case "not":
            return exp.Paren(this=exp.Not(this=first))
        case "is missing":
            return exp.Paren(this=exp.Is(this=first, expression=exp.Null()))
        case "in":
            return exp.Paren(this=exp.In(this=first, expressions=arguments[1:]))
        case "case":
            pairs = zip(arguments[::2], arguments[1::2], strict=False)
            branches = [exp.If(this=test, true=value) for test, value in pairs]
            return exp.Case(ifs=branches, default=None if isinstance(arguments[-1], exp.Null) else arguments[-1])
        case "cast":
            return cast(first, node.type)
        case "try cast":
            return exp.TryCast(this=first, to=exp.DataType(this=_SQL_TYPES[node.type]))
        case "day":
            return cast(exp.TimestampTrunc(this=first, unit=exp.var("DAY")), Type.DATE)
        case "matches":
            return exp.RegexpLike(this=first, expression=arguments[1])
        case "replace":
            every = exp.Literal.string("g")
            return exp.RegexpReplace(this=first, expression=arguments[1], replacement=arguments[2], modifiers=every)
        case "hash" if dialect is not DUCKDB:  # only tells values apart: each engine has its own
            text = cast(_call("ROW" if dialect.name == "postgres" else "struct", *arguments), Type.TEXT)
            return dialect.filled(dialect.formulas["hash of text"], [text])
        case "try_strptime":
            return _call(node.op, first, exp.Array(expressions=arguments[1:]))
    return _call(node.op, *arguments)


def _call(function: str, *arguments: Sql) -> Sql:
    return exp.Anonymous(this=function, expressions=list(arguments))
