import gzip

import pytest

from auditlang.authoring.review.design import review_with_data
from auditlang.diagnostics import AuditError
from auditlang.engines import sources
from auditlang.runner import open_audit
from auditlang.syntax import parser

PEOPLE = "id,g,y\n" + "".join(f"p{row},{'ab'[row % 2]},{row % 3 % 2}\n" for row in range(600))


@pytest.mark.parametrize("settings", ["controls: id", "fixed: id\nmodel: logistic"])
def test_checking_finds_a_model_that_is_too_large(bench, settings):
    spec = bench.write(
        f"protected g\ncomparison c {{\ndesign: cross_section\noutcome: y\nby: g\n{settings}\n}}", PEOPLE
    )
    with pytest.raises(AuditError, match="500 terms"), open_audit(spec) as audit:
        review_with_data(audit)


def test_too_many_columns_or_files_are_refused(bench, monkeypatch):
    assert "20,000 columns" in bench.refusal("", "a," * 20_001 + "\n" + "1," * 20_001)
    monkeypatch.setattr(sources, "MAX_FILES", 1)
    assert "narrow it" in bench.refusal("", None, file="*.csv", other="a\n1\n")


@pytest.mark.parametrize(
    ("body", "expected"),
    [("let a = " + "(" * 51 + "1" + ")" * 51, "nested more than 50"), ("let a = y" + "+y" * 200, "words and symbols")],
    ids=["brackets", "length"],
)
def test_a_spec_past_its_limits_is_refused(bench, monkeypatch, body, expected):
    monkeypatch.setattr(parser, "MAX_TOKENS", 300)
    assert expected in bench.refusal(body, PEOPLE)


@pytest.mark.parametrize("saved", [bytes, gzip.compress])
def test_a_file_that_ends_in_a_vast_line_is_refused(bench, saved):
    assert "rows.csv:602" in bench.refusal("", saved(PEOPLE.encode() + b"x" * 40_000_000))
