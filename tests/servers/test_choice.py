"""Naming an engine or a table, which needs no server."""

import pytest

from auditlang.engines import choice
from tests.agreement import SPEC, refusal

POPULATION = "population { from: rows }"


@pytest.mark.parametrize(("engine", "extra"), [("postgresql://a:s3cret@127.0.0.1/b", "postgres"), ("spark", "spark")])
def test_a_missing_extra_is_named(monkeypatch, engine, extra):
    monkeypatch.setattr(choice, "find_spec", lambda _: None)
    message = refusal(SPEC + POPULATION, engine=engine)
    assert f"auditlang[{extra}]" in message and "s3cret" not in message


def test_an_unknown_engine_is_not_repeated():
    message = refusal(SPEC + POPULATION, engine="mysql://a:s3cret@127.0.0.1/b")
    assert "postgresql://" in message and "s3cret" not in message


@pytest.mark.parametrize(
    ("declared", "expected"),
    [
        ('{ table: "a.b" }', "add `--engine postgresql://…`"),
        ('= "a.csv" { table: "a.b" }', "both a file and a table"),
        ('= "file:///data/trips"', "make Spark the engine"),
    ],
)
def test_data_that_needs_a_server_says_so(declared, expected):
    assert expected in refusal(f'audit "A"\ndata rows {declared}\n{POPULATION}')


def test_an_address_with_a_password_is_refused():
    message = refusal(SPEC + POPULATION, {"rows": "file://key:s3cret@127.0.0.1/trips"})
    assert "holds a password" in message and "s3cret" not in message
