"""PostgreSQL: one read-only transaction, so every pass sees the same rows and nothing is created."""

import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import cached_property
from typing import Any

import numpy as np
import psycopg
from numpy.typing import NDArray
from psycopg import errors
from psycopg.adapt import PyFormat, Transformer
from psycopg.conninfo import conninfo_to_dict

from auditlang.diagnostics import AuditError, closest, error, shown
from auditlang.engines.server import Columns, FoundTable, Server
from auditlang.expressions import Type
from auditlang.language.outline import Source
from auditlang.query.dialects import POSTGRES, POSTGRES_WITHOUT_ENCODING, Dialect, with_guarded_arithmetic
from auditlang.query.statements import Statement, table_on_server, unnested

_CONNECTION = {"connect_timeout": 15, "keepalives_idle": 30, "keepalives_interval": 10, "application_name": "auditlang"}
_CELLS_AT_A_TIME = 50_000  # as Python objects, they take many times the room
_SETTINGS = {
    "TimeZone": "UTC",
    "DateStyle": "ISO, YMD",
    "IntervalStyle": "postgres",
    "extra_float_digits": "3",
    "standard_conforming_strings": "on",
    "row_security": "off",  # a statement fails if a policy would hide rows from it, also beneath a view
    "jit": "off",  # compiling a wide scan takes longer than running it
    "enable_nestloop": "off",  # the planner cannot judge computed keys, and a wrong guess takes hours
}
_STORED_AS = {
    **dict.fromkeys(["int2", "int4", "int8"], "BIGINT"),
    "bool": "BOOLEAN",
    "float4": "FLOAT",
    "float8": "DOUBLE",
    "numeric": "DECIMAL",
    "interval": "INTERVAL",
    "date": "DATE",
    "timestamp": "TIMESTAMP",
    "timestamptz": "TIMESTAMP",
}
_ARRAY_TYPES = {"BIGINT": "int64", "DOUBLE": "float64", "BOOLEAN": "bool", "TIMESTAMP": "datetime64[us]"}
_SENT_AS = {"f": Type.NUMBER, "i": Type.WHOLE, "u": Type.WHOLE, "b": Type.FLAG, "M": Type.DATE}
_TABLES = """SELECT nspname, relname FROM pg_catalog.pg_class c JOIN pg_catalog.pg_namespace n ON n.oid = relnamespace
    WHERE relkind IN ('r', 'p', 'v', 'm', 'f') AND """
_URL_FIX = "write postgresql://USER@HOST:PORT/DATABASE, and put the password in PGPASSWORD or percent-encode it"
# A driver's own words may quote any part of a mistyped URL, so none of them is passed on.
_REFUSALS = {
    "password|authentication": (
        "it did not accept the user and password",
        "check both; PGPASSWORD can hold the password",
    ),
    "database .* does not exist": ("it has no such database", "check the name at the end of the URL"),
    "role .* does not exist|not permitted|permission denied": ("that user may not log in", "check the user's name"),
    "pg_hba": ("it admits no such connection from this machine", "ask its administrator, or add ?sslmode=require"),
    "SSL|certificate": ("no secure connection could be agreed", "check `sslmode` and the certificates"),
    "resolve|translate host": ("its host's name is not known", "check the host in the URL"),
    "too many|slots": ("it has no connection to spare", "try again later"),
    "": ("nothing answered", "check the host and port in the URL, and that the server is running"),
}


class Postgres(Server):
    name = "PostgreSQL"
    dialect = POSTGRES
    has_snapshot = True

    def __init__(self, url: str) -> None:
        super().__init__()
        self._options: dict[str, Any] = _CONNECTION | _parsed(url) | {"client_encoding": "UTF8"}
        self._parameters: list[str] = []

    @cached_property
    def _connection(self) -> psycopg.Connection[Any]:
        try:
            connection = psycopg.connect(cursor_factory=psycopg.RawCursor, prepare_threshold=None, **self._options)
        except (psycopg.Error, UnicodeError) as problem:
            why, fix = next(words for sign, words in _REFUSALS.items() if re.search(sign, str(problem)))
            raise error(f"PostgreSQL could not be reached: {why}", fix) from None
        connection.read_only, connection.isolation_level = True, psycopg.IsolationLevel.REPEATABLE_READ
        encoding = connection.info.parameter_status("server_encoding")
        if connection.info.server_version < 140000 or encoding not in ("UTF8", "SQL_ASCII"):
            connection.close()
            raise error("this needs PostgreSQL 14 or later, and a database in UTF8", "export the table as a file")
        self.dialect = POSTGRES if encoding == "UTF8" else POSTGRES_WITHOUT_ENCODING
        with _explained(connection):
            for setting in _SETTINGS.items():
                connection.execute("SELECT set_config($1, $2, true)", setting)
        return connection

    def close(self) -> None:
        if "_connection" in vars(self):
            self._connection.close()

    def find(self, source: Source, origin: object) -> FoundTable | None:
        if source.table is None:
            return None
        with _explained(self._connection, source):
            try:
                with self._connection.transaction():
                    found = self._connection.execute(_TABLES + "c.oid = to_regclass($1)", [source.table]).fetchone()
            except (errors.InvalidName, errors.SyntaxError, errors.FeatureNotSupported):
                found = None
            if not found:
                raise self._missing(source.table, source)
            rows = table_on_server(*found)
            described = self._connection.execute(rows.sql(dialect=self.dialect) + " LIMIT 0").description or []
        return FoundTable(rows, {column.name: self._stored_as(column.type_code) for column in described})

    def send(self, columns: Columns) -> Statement:
        dumper = Transformer(self._connection).get_dumper([""], PyFormat.TEXT)
        arrays = {}
        for name, values in columns.items():
            texts = [None if value is None else str(value) for value in values.tolist()]
            arrays[name] = bytes(dumper.dump(texts) or b"").decode()

        def parameter(column: str) -> int:
            self._parameters.append(arrays[column])
            return len(self._parameters)

        types = {name: _SENT_AS.get(values.dtype.kind, Type.TEXT) for name, values in columns.items()}
        return unnested(types, parameter)

    def run(self, statement: Statement) -> dict[str, NDArray[Any]]:
        with _explained(self._connection):
            try:
                return self._run(statement, self.dialect)
            except errors.NumericValueOutOfRange:
                return self._run(statement, with_guarded_arithmetic(self.dialect))

    def _run(self, statement: Statement, dialect: Dialect) -> dict[str, NDArray[Any]]:
        self._parameters = []
        sql = self.sql(statement, dialect)
        with self._connection.transaction():  # a savepoint, so that an error does not end the snapshot
            cursor = self._connection.execute(sql, self._parameters)
        kinds = {column.name: self._stored_as(column.type_code) for column in cursor.description or []}
        parts = {name: [_array([], kind)] for name, kind in kinds.items()}
        while rows := cursor.fetchmany(_CELLS_AT_A_TIME):
            for (name, kind), values in zip(kinds.items(), zip(*rows, strict=True), strict=True):
                parts[name].append(_array(values, kind))
        whole = {name: map(np.concatenate, zip(*batches, strict=True)) for name, batches in parts.items()}
        return {name: np.ma.masked_array(values, missing) for name, (values, missing) in whole.items()}

    def _stored_as(self, oid: int) -> str:
        kind = self._connection.adapters.types.get(oid)  # an array's number also finds the type of its elements
        return _STORED_AS.get(kind.name, "VARCHAR") if kind and kind.oid == oid else "VARCHAR"

    def _missing(self, table: str, source: Source) -> AuditError:
        readable = self._connection.execute(
            _TABLES + "nspname NOT IN ('pg_catalog', 'information_schema') AND has_table_privilege(c.oid, 'SELECT')"
        )
        names = {".".join(parts).casefold(): ".".join(map(_as_written, parts)) for parts in readable}
        in_schemas = (listed for listed in names if listed.endswith(f".{table.casefold()}"))
        fix = "write it as SCHEMA.TABLE, and check the URL's database"
        if similar := closest(table, names) or next(in_schemas, None):
            fix = f"did you mean `{names[similar]}`?"
        return error(f"PostgreSQL has no table {shown(table)}", fix, source.span)


def _parsed(url: str) -> dict[str, Any]:
    # A bare @ or / in a password would make part of it a host's name, and send that to a name server.
    place, _, path = url.partition("//")[2].partition("/")
    try:
        if place.count("@") < 2 and "@" not in path.partition("?")[0]:
            return conninfo_to_dict(url)
    except (psycopg.Error, UnicodeError):
        pass
    raise error("the engine's URL cannot be understood", _URL_FIX)


@contextmanager
def _explained(connection: psycopg.Connection[Any], source: Source | None = None) -> Iterator[None]:
    try:
        yield
    except psycopg.Error as problem:
        said = problem.diag.message_primary or str(problem).partition("\n")[0]
        cause, fix = f"PostgreSQL stopped the audit: {said}", "correct that, or export the table and audit the file"
        if connection.closed:
            cause, fix = "the connection to PostgreSQL was lost", "run the audit again once the server is back"
        elif problem.diag.source_function == "check_enable_rls":  # its words depend on the server's language
            cause = f"row-level security may hide rows from this user, so the audit could be of only a part: {said}"
            fix = "connect as a role with BYPASSRLS, or audit a view that such a role owns (without security_invoker)"
        elif isinstance(problem, errors.InsufficientPrivilege):
            fix = "ask for USAGE on the schema and SELECT on the whole table, or on a view of it"
        elif isinstance(problem, errors.QueryCanceled):
            fix = "allow longer statements: add ?options=-c%20statement_timeout%3D0 to the URL"
        elif "normalization" in said:
            cause = "the audit uses text that is not ASCII, and the database has no encoding (SQL_ASCII)"
            fix = "load the table into a database in UTF8"
        raise error(cause, fix, source.span if source else None) from None


def _as_written(name: str) -> str:
    return name if re.fullmatch("[a-z_][a-z0-9_]*", name) else '"' + name.replace('"', '""') + '"'


def _array(values: Sequence[Any], stored_as: str) -> tuple[NDArray[Any], NDArray[np.bool_]]:
    """The values, and which of them are missing."""
    missing = np.array([value is None for value in values], dtype=bool)
    data = np.zeros(len(values), _ARRAY_TYPES.get(stored_as, object))
    data[~missing] = [value for value in values if value is not None]
    return data, missing
