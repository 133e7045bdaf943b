"""The statements with which an engine reads files into typed columns."""

import hashlib
import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

from sqlglot import exp

from auditlang.expressions import TRUE, Expr, Type, apply, choose, coalesce, whole
from auditlang.query.dialects import DUCKDB, Dialect
from auditlang.query.statements import Query, Statement, defining, each_number, fenced, union_all
from auditlang.query.translation import Sql, column_name, field, named, table, table_alias, translate

Outputs = Mapping[str, Expr]


@dataclass(frozen=True)
class FileReader:
    """A table function of the engine."""

    function: str
    path: str
    options: Mapping[str, Any]

    @property
    def name_on_server(self) -> str:
        return f"file {hashlib.sha256(os.fsencode(self.path)).hexdigest()[:16]}"


def stored(column: Expr) -> Expr:
    """A typed column, by the name under which scans look for it."""
    return raw(column_name(column), column.type)


def raw(name: str, type: Type) -> Expr:
    return Expr("field", type, detail=name)


def select(
    source: FileReader | str,
    outputs: Outputs | None = None,
    where: Expr | None = None,
    order: Sequence[str] = (),
    limit: int | None = None,
    distinct: bool = False,
) -> Statement:
    def build(dialect: Dialect) -> Query:
        tree = _select(_source(source, dialect), outputs, dialect)
        tree.set("where", where and exp.Where(this=translate(where, {}, dialect)))
        tree.set("distinct", exp.Distinct() if distinct else None)
        tree.set("order", exp.Order(expressions=[field(key) for key in order]) if order else None)
        tree.set("limit", None if limit is None else exp.Limit(expression=exp.Literal.number(limit)))
        return Query(tree)

    return Statement(build)


def create(
    name: str, files: Sequence[tuple[FileReader | str, Outputs]], steps: Sequence[Outputs], copy: bool
) -> Statement:
    """The files end to end, then each step's columns from those of the step before; a table if `copy`, else a view."""

    def build(dialect: Dialect) -> exp.Query:
        tree = union_all([_select(_source(reader, dialect), outputs, dialect) for reader, outputs in files])
        for outputs in steps:
            tree = _select(_nested(fenced(tree, dialect)), outputs, dialect)
        return tree

    return defining(name, build, copy)


def delete(name: str, where: Expr) -> Statement:
    return Statement(lambda dialect: Query(exp.delete(table(name), translate(where, {}, dialect))))


def export(rows: Statement, path: str) -> Statement:
    """Writes a Parquet file."""
    options = [exp.CopyParameter(this=exp.var("FORMAT"), expression=exp.var("parquet"))]
    copy = partial(exp.Copy, files=[exp.convert(path)], params=options)
    return Statement(lambda dialect: Query(copy(this=exp.Subquery(this=rows.build(dialect).tree))))


def count(source: str, most: int) -> Statement:
    """The number of rows, up to a limit."""
    head = select(source, {"row": TRUE}, limit=most)
    rows = {"rows": apply("count", raw("row", Type.FLAG))}
    return Statement(lambda dialect: Query(_select(_nested(head.build(dialect).tree), rows, dialect)))


def distinct_values(source: str, texts: Sequence[Expr], rows: int) -> Statement:
    """The values that each of some columns takes in the first rows, with nothing to show which stood in one row."""

    def build(dialect: Dialect) -> Query:
        position = raw("position", Type.WHOLE)
        head = select(source, {f"text {at}": text for at, text in enumerate(texts)}, limit=rows).build(dialect).tree
        value = choose((position.equals(at), raw(f"text {at}", Type.TEXT)) for at in range(len(texts)))
        outputs = {"position": position, "value": value}
        tree = _select(_nested(head), outputs, dialect).distinct(copy=False)
        tree.set("joins", [each_number("position", len(texts))])
        return Query(tree)

    return Statement(build)


def checksum(source: str, texts: Sequence[Expr], parts: int) -> Statement:
    """The number of rows, and the exact sums of some 60-bit parts of each row's SHA-256."""
    # Each value follows its length, so that no two rows read alike.
    cells = [coalesce(Expr("length and text", Type.TEXT, (text,)), "-") for text in texts]
    while len(cells) > 1:  # PostgreSQL's functions take at most 100 arguments
        cells = [Expr("concat", Type.TEXT, cells[start : start + 50]) for start in range(0, len(cells), 50)]
    outputs = {"rows": apply("count", raw("digest", Type.TEXT))} | {
        f"sum {part}": Expr("sum of hex", Type.TEXT, (raw("digest", Type.TEXT), whole(15 * part + 1)))
        for part in range(parts)
    }
    digests = {"digest": Expr("sha256", Type.TEXT, cells)}
    return Statement(create("", [(source, digests)], [outputs], copy=False).build)


def _select(source: Sql, outputs: Outputs | None, dialect: Dialect) -> exp.Select:
    values = [named(translate(value, {}, dialect), alias) for alias, value in (outputs or {}).items()]
    return exp.Select(expressions=values or [exp.Star()], from_=exp.From(this=source))


def _nested(query: Sql) -> Sql:
    return exp.Subquery(this=query, alias=table_alias("step"))


def _source(source: FileReader | str, dialect: Dialect) -> Sql:
    if isinstance(source, str):
        return table(source)
    if dialect is not DUCKDB:
        return table(source.name_on_server)
    options = [exp.EQ(this=exp.var(key), expression=_option(value)) for key, value in source.options.items()]
    return exp.Table(this=exp.Anonymous(this=source.function, expressions=[_option(source.path), *options]))


def _option(value: Any) -> Sql:
    if isinstance(value, dict):
        pairs = [exp.PropertyEQ(this=_option(key), expression=_option(item)) for key, item in value.items()]
        return exp.Struct(expressions=pairs)
    return exp.convert(value)
