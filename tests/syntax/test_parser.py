from datetime import date
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from auditlang.diagnostics import AuditError, SpecFile
from auditlang.syntax.parser import grammar, parse
from auditlang.syntax.writing import quoted


def messages(text):
    return [found.render(SpecFile("a.audit", text)) for found in parse(text)[1]]


def test_a_declaration_keeps_all_its_parts():
    (found,), errors = parse('Policy hired = stage == "a \\"b\\"" because "Why." { x: 7%, 2026-03-01 because "So." }')
    assert not errors
    assert (found.kind.key, found.name.key, found.reason) == ("policy", "hired", "Why.")
    assert found.expression.operands[1].value == 'a "b"'
    assert [value.value for value in found.settings[0].values] == [0.07, date(2026, 3, 1)]
    assert found.settings[0].reason == "So."


@given(st.text('a"\\#“”', max_size=6))
def test_a_written_text_reads_back(text):
    (found,), errors = parse(f'let a = b in ({quoted(text)}, "c")')
    assert not errors
    assert [operand.value.strip() for operand in found.expression.operands[1:]] == [text, "c"]


def test_lines_continue_in_brackets_and_after_commas():
    (found,), errors = parse("criteria c\n{\n  by: a, # first\n    cross(b,\n c\n)\n  keep: a\n    and b\n}")
    assert not errors
    assert [len(setting.values) for setting in found.settings] == [2, 1]


def test_names_that_start_with_a_reserved_word_stay_whole():
    (found,), _ = parse("criteria c { by: order, index, notes, iffy, island }")
    assert [name.text for name in found.settings[0].values] == ["order", "index", "notes", "iffy", "island"]


def test_an_error_has_its_place_caret_cause_and_fix():
    assert messages("let a = 1\nlet b = x = 1") == [
        "a.audit:2:11: error: a single `=` does not compare\n  2 | let b = x = 1\n    |           ^\n  fix: write `==`"
    ]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("let a = (1 + 2", "expected `)`"),
        ("let a = 'x'", "double quotes"),
        ('let a = "x', "close the text"),
        ("let a = if b then c", "expected `else`"),
        ("let a = b ** 2", "write a power with `^`"),
        ("let a = 2026-02-30", "not a day of the calendar"),
        ("let a = 1e999", "too large"),
        ("policy p { effect benefit }", "expected `:`"),
        ("policy p { effect: harm score: s }", "two settings stand on one line"),
        ("policy p {\n effect: harm\npolicy q { effect: harm }", "never closed"),
        ("}", "belongs to no declaration"),
        ("let a = " + "-(" * 2000 + "x" + ")" * 2000, "nested more than 50 deep"),
    ],
)
def test_each_slip_gives_one_message(text, expected):
    (message,) = messages(text)
    assert expected in message


def test_one_mistake_hides_no_other():
    assert len(messages("let a = (1 +\nlet b = 2 2\ncriteria c {\n by: a b\n x: ,\n}\nlet d = 1")) == 4


@pytest.mark.parametrize("path", sorted(Path("specs").glob("*.audit")), ids=str)
def test_the_whole_grammar_agrees_with_parsing_line_by_line(path):
    text = path.read_text(encoding="utf-8")
    whole = grammar(("spec",)).parse(text)
    assert len(list(whole.find_data("declaration"))) == len(parse(text)[0])


PIECES = [*'{}(),:=<+-^%."`#\n', " ", "a", "b", "1", "let ", " if ", " then ", " else ", " in ", " not ", " is ", '"t"']


@given(st.one_of(st.text(max_size=80), st.lists(st.sampled_from(PIECES), max_size=40).map("".join)))
def test_any_text_parses_or_gives_diagnostics_inside_it(text):
    try:
        errors = parse(text)[1]
    except AuditError as problem:
        errors = problem.diagnostics
    for found in errors:
        assert 0 <= found.span.start <= len(text)
        assert "fix: " in found.render(SpecFile("a.audit", text))
