"""What statements may read on a server. Nothing is created there: each statement defines the names that it uses."""

import hashlib
from collections.abc import Callable, Mapping

from sqlglot import exp

from auditlang.expressions import Type
from auditlang.query.dialects import Dialect
from auditlang.query.statements import Query, Statement
from auditlang.query.translation import Sql, cast, name, table_alias

_LONGEST_NAME = 63  # in bytes. PostgreSQL would cut a longer one short, and so confuse two.


def table_on_server(*parts: str) -> Statement:
    """By its schema and name, or by its name alone."""

    def build(_: Dialect) -> Query:
        source = exp.Table(this=name(parts[-1]), db=name(parts[0]) if parts[1:] else None)
        return Query(exp.Select(expressions=[exp.Star()], from_=exp.From(this=source)))

    return Statement(build)


def unnested(types: Mapping[str, Type], parameter: Callable[[str], int]) -> Statement:
    """Rows from arrays that go with the statement. `parameter` is told of each column, and gives its number."""

    def build(_: Dialect) -> Query:
        arrays = [
            exp.Cast(
                this=exp.Parameter(this=exp.Literal.number(parameter(column))),
                to=exp.DataType(this=exp.DType.ARRAY, expressions=[cast(exp.Null(), kind).args["to"]], nested=True),
            )
            for column, kind in types.items()
        ]
        source = exp.Table(this=exp.Anonymous(this="unnest", expressions=arrays), alias=table_alias("sent", types))
        return Query(exp.Select(expressions=[exp.Star()], from_=exp.From(this=source)))

    return Statement(build)


def self_contained(tree: Sql, known: Mapping[str, Statement], dialect: Dialect) -> Sql:
    """With a definition in front for each known name that it reads."""
    definitions: dict[str, exp.CTE] = {}

    def define_names_in(query: Sql) -> None:
        for used in dict.fromkeys(table.name for table in query.find_all(exp.Table) if not table.db):
            if used in known and used not in definitions:
                body = known[used].build(dialect).tree
                define_names_in(body)
                definitions[used] = exp.CTE(this=body, alias=table_alias(used))

    define_names_in(tree)
    if steps := [*definitions.values(), *(tree.args["with_"].expressions if tree.args.get("with_") else ())]:
        tree.set("with_", exp.With(expressions=steps))
    for identifier in tree.find_all(exp.Identifier):
        if len(written := identifier.name.encode()) > _LONGEST_NAME and dialect.name == "postgres":
            identifier.set("this", hashlib.sha256(written).hexdigest()[:32])
    return tree
