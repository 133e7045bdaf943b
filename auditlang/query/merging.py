"""Rows that are alike, merged into one that counts its copies."""

from collections.abc import Sequence

from sqlglot import exp

from auditlang.expressions import ONE, Expr, Type, apply
from auditlang.query.dialects import Dialect
from auditlang.query.requests import COPIES, Rows
from auditlang.query.statements import Query, Statement, defining, grouped, select_from, with_steps
from auditlang.query.translation import aggregate, cast, column_name, count_rows, field, named, translate


def source_of(rows: Rows, is_condensed: bool) -> str:
    if rows.merged_by:
        return f"merged {rows.table}"
    return f"condensed {rows.table}" if is_condensed else rows.table


def condense(table: str, columns: Sequence[Expr]) -> Statement:
    """Merges only what is identical, so that any scan gives the same answer if it weights its sums by the copies."""
    keys = {column: column for column in columns}
    return _merged(source_of(Rows(table), is_condensed=True), table, keys, is_condensed=False)


def merge_alike(rows: Rows, is_condensed: bool) -> Statement:
    """Texts that compare as equal are alike, however they are spelled."""
    keys = {column: column.folded() if column.type is Type.TEXT else column for column in rows.merged_by}
    return _merged(source_of(rows, is_condensed), source_of(Rows(rows.table), is_condensed), keys, is_condensed)


def _merged(name: str, source: str, keys: dict[Expr, Expr], is_condensed: bool) -> Statement:
    def build(dialect: Dialect) -> exp.Query:
        values = [named(translate(key, {}, dialect), column_name(column)) for column, key in keys.items()]
        copies = aggregate("sum", COPIES if is_condensed else ONE, translate(COPIES, {}, dialect), dialect)
        return grouped(select_from(source, [*values, named(cast(copies, Type.NUMBER), COPIES.detail)]), len(values))

    return defining(name, build, copy=True)


def count_alone(table: str, columns: Sequence[Expr], rows: int) -> Statement:
    """How many of the first rows have no duplicate among them."""

    def build(dialect: Dialect) -> Query:
        head = select_from(table, [named(translate(apply("hash", *columns), {}, dialect), "content")]).limit(rows)
        kinds = grouped(select_from("first rows", [field("content"), named(count_rows(), COPIES.detail)]), 1)
        alone = select_from("their kinds", [named(count_rows(), "alone")], translate(COPIES.equals(1), {}, dialect))
        return Query(with_steps(alone, {"first rows": head, "their kinds": kinds}))

    return Statement(build)
