import dataclasses
from itertools import pairwise
from pathlib import Path
from random import Random

import pytest
from hypothesis import assume, example, given, settings
from hypothesis import strategies as st

from auditlang.diagnostics import AuditError
from auditlang.syntax.formatting import WIDTH, formatted, on_one_line
from auditlang.syntax.highlighting import highlighted
from auditlang.syntax.parser import parse

ATOMS = ["a", "Trip_Miles", "`Odd # name`", "t . b", "1", "80 %", ".5", "2026-03-01", "TRUE", "missing"]
ATOMS += ['"x # {y}"', "“curly”", '“a"b”', r'"q\"r"', "a_name_that_is_long_enough_to_need_a_break"]
FORMS = ["( @ )", "( - @ )", "( NOT @ )", "LOG ( @ )", "max ( @ , @ , @ )", "( @ + @ - @ )", "( @ * @ ^ - @ )"]
FORMS += ["( @ And @ or @ )", "( @ not in ( @ , @ ) )", "( @ between @ and @ )", "( if @ then @ else @ )"]
FORMS += ["( @ is not missing )", "( @ <= @ )"]
GAPS = [" ", " ", "   ", "\t", "\n", " # note\n", "\n\n#\n\n\n  #> “odd” `{` \x0c\u2028x\n"]
ENDS = ["\n", "\n\n\n", " # end \n", "\n\n# above\n", "\n# apart\n\n\n# again\n\n"]


def expression(random, depth):
    if depth == 0 or random.random() < 0.3:
        return [part for atom in [random.choice(ATOMS)] for part in (atom.split() if atom == "t . b" else [atom])]
    parts = random.choice(FORMS).split()
    return [word for part in parts for word in (expression(random, depth - 1) if part == "@" else [part])]


def line(random, words, gaps):
    text, depth = words[0], 0
    for before, word in pairwise(words):
        depth += (before == "(") - (before == ")")
        text += random.choice(gaps if depth or before in ",+=" or word == "because" else gaps[:3]) + word
    return text


def spec(content, layout, gaps=GAPS, ends=ENDS):
    text = layout.choice(ends)
    for _ in range(content.randint(0, 3)):
        reason = content.choice([[], ["because", '"' + "why " * content.randint(1, 25) + '"']])
        value = content.choice([[], ["=", *expression(content, 2)], ["=", *expression(content, 2), "+", "b"]])
        text += line(layout, [content.choice(["let", "POLICY"]), "x", *value, *reason], gaps)
        if content.random() < 0.7:
            text += layout.choice(gaps) + "{"
            for at in range(content.randint(0, 3)):
                words = ["Key", ":", *expression(content, 2), *content.choice([[], [",", "b"]]), *reason]
                text += layout.choice(ends if at else gaps) + line(layout, words, gaps)
            text += layout.choice(gaps) + "}"
        text += layout.choice(ends)
    return text


def meaning(node):
    if isinstance(node, list | tuple):
        return list(map(meaning, node))
    if hasattr(node, "quoted"):
        return node.key, node.table, node.quoted
    if dataclasses.is_dataclass(node):
        return {name: meaning(value) for name, value in vars(node).items() if name != "span"}
    return node


def comments(text):
    return [run.strip() for runs in highlighted(text) for role, run in runs if role == "comment"]


@settings(max_examples=300)
@given(st.randoms(use_true_random=True))
def test_formatting_keeps_meaning_and_comments_and_is_idempotent(random):
    text = spec(random, random)
    declarations, mistakes = parse(text)
    assume(not mistakes)
    once = formatted(text)
    assert meaning(parse(once)) == meaning((declarations, []))
    assert comments(once) == comments(text)
    assert formatted(once) == once


@given(st.integers(0), st.randoms(use_true_random=True))
def test_every_layout_of_a_spec_gives_the_same_one(seed, layout):
    one, other = (spec(Random(seed), layout, GAPS[:5], ENDS[:2]) for _ in range(2))
    assume(not parse(one)[1] and not parse(other)[1])
    assert formatted(one) == formatted(other)


def test_the_layout():
    text = """# top

    AUDIT “Title”{}
    let a=-x^2*( b+1 )   # why
    let b{label:"B"}
    criteria c
    {

      # first
      By:sex,cross (a,t . b)

      independence:ratio>=80 %}"""
    assert formatted(text).split("\n") == [
        *["# top", "", 'audit "Title"', "", "let a = -x ^ 2 * (b + 1)  # why", 'let b { label: "B" }', ""],
        *["criteria c {", "  # first", "  by: sex, cross(a, t.b)", "  independence: ratio >= 80%", "}", ""],
    ]


def test_long_lines_break_at_clauses_and_lists_fill():
    names = ", ".join(f"column_{number}" for number in range(40))
    lines = formatted(f'let a = if b in ({names}) then 1 else if c then 2 else 3 because "Why."').splitlines()
    assert max(map(len, lines)) <= WIDTH
    assert lines[-4:] == ["  then 1", "  else if c then 2", "  else 3", '  because "Why."']
    assert len(lines) < 12


def test_a_spec_with_a_mistake_is_refused():
    with pytest.raises(AuditError, match="never closed"):
        formatted("population {\n from: a")


def test_an_expression_has_one_spelling():
    assert on_one_line("age>=40 # or so\n AND -x<LOG( y )") == "age >= 40 and -x < log(y)"


@given(st.text(' \n\r#"`“”{}():,.aif1%é'))
@example(Path("specs/chicago.audit").read_text(encoding="utf-8"))
def test_highlighting_loses_nothing(text):
    assert ["".join(run for _, run in runs) for runs in highlighted(text)] == text.split("\n")


def test_roles():
    (runs,) = highlighted('let `#a` = not log(b) { label: "#", 5% } # c')
    assert [run for run in runs if run[0] != "plain"] == [
        *[("kind", "let"), ("keyword", "not"), ("function", "log"), ("key", "label"), ("text", '"#"')],
        *[("number", "5%"), ("comment", "# c")],
    ]
