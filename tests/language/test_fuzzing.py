"""Any text gives diagnostics or a plan. The example specs are the seeds, so every kind of analysis is reached."""

import re
from functools import cache
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from auditlang.analyses.registry import ANALYSES
from auditlang.diagnostics import AuditError, SpecFile
from auditlang.language.checker import check
from auditlang.language.outline import read_outline
from auditlang.planner import Plan
from auditlang.runner import open_audit

SPECS = [path for path in sorted(Path("specs").glob("*.audit")) if path.stem != "chicago"]
TOKEN = re.compile(r'"[^"\n]*"|[\w.%-]+|[<>=!]=|\S|\n')
ODD = [
    *["", "0", "-1", "1e308", "1e-320", "0%", "100%", "2026-02-30", "0001-01-01", '""', "``", "missing", "true"],
    *["cross()", "cross(1, 2)", "ntile(1, 0)", "bin(1, 0)", "mean(mean(1))", "quantile(1, 2)", "category(missing)"],
    *["(", ")", "{", "}", ",", ":", "\n", "if", "not", "in ()", "is missing", "because", "a.b.c", "9^9^9^9", "\u202e"],
]


@cache
def seed(path):
    with open_audit(path) as audit:
        text = re.sub(r"(?m)^\s*#.*", "", path.read_text(encoding="utf-8"))
        return TOKEN.findall(text), audit._engine.schemas


def mutated(words, changes):
    """Each change puts an odd word, or another of the spec's own, in place of a word or beside it."""
    pool, words = [*ODD, *dict.fromkeys(words)], list(words)
    for place, choice, keeps in changes:
        words[place % len(words)] = pool[choice % len(pool)] + f" {words[place % len(words)]}" * keeps
    return " ".join(words)


def answer(text, schemas):
    spec = SpecFile("a.audit", text)
    try:
        plan = Plan(check(read_outline(spec, (analysis.kind for analysis in ANALYSES)), schemas, ANALYSES))
        return [step.title for step in plan.steps()]
    except AuditError as problem:
        assert all(diagnostic.cause and diagnostic.fix for diagnostic in problem.diagnostics)
        return [diagnostic.render(spec) for diagnostic in problem.diagnostics]


@pytest.mark.parametrize("path", SPECS, ids=lambda path: path.stem)
@settings(max_examples=25)
@given(st.lists(st.tuples(st.integers(0, 9999), st.integers(0, 9999), st.booleans()), min_size=1, max_size=3))
def test_a_mutated_example_gives_a_plan_or_says_what_is_wrong(path, changes):
    words, schemas = seed(path)
    assert answer(mutated(words, changes), schemas)
