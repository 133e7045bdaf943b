import re
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from auditlang.diagnostics import AuditError, SpecFile
from auditlang.language.outline import read_outline
from auditlang.report.pages import render_html
from auditlang.runner import open_audit

ROWS = "sex,hired,pay,age,supply,office\n" + "".join(
    f"{'FM'[i % 2]},{i % 3 % 2},{100 + i * 7 % 31},{20 + i},{i * i % 17},{i % 6}\n" for i in range(40)
)
POLICY = "protected sex\npolicy hired { effect: benefit }\n"


def criteria(*lines):
    return POLICY + "criteria c {\npolicy: hired\n" + "\n".join(lines) + "\n}"


def comparison(*lines, mediators="supply"):
    block = "comparison c {\ndesign: cross_section\noutcome: pay\nby: sex\n" + "\n".join(lines) + "\n}"
    return f"protected sex {{ mediators: {mediators} }}\n{block}"


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        ("let a = agee + 1", "did you mean `age`?"),
        ("let a = lgo(age)", "did you mean `log`?"),
        ("let a = min(age)", "write `min(a, b, …)`"),
        ("protcted sex", "did you mean `protected`?"),
        ('protected sex { referance: "F" }', "did you mean `reference`?"),
        ('protected sex { reference: "W" }', 'it holds "F", "M"'),
        ("protected age", "needs a `kind`"),
        ("let a = b\nlet b = c + 1\nlet c = a", "a → b → c → a"),
        ("let a = 1\nlet A = 2", "declared twice"),
        ("let pay = age * 2", "does not recode it"),
        ('let a = "x" + 1', "expected a number here, but this is text"),
        ('let a = sex < "M"', "text has no order"),
        ("let a = age == missing", "write `is missing`"),
        ("let a = if action then pay else 0", "only in its `loss:` line"),
        ("let a = other.age", "not a table of this population"),
        (criteria("by: age", "independence: ratio >= 80%"), "ntile(age, 4)"),
        (criteria("by: sex", "independence: ratio >= 80"), "up to 100%"),
        (criteria("by: sex", "independence: 80%"), "not a tolerance"),
        (criteria("by: sex", "separation: gap <= 5%"), "needs an outcome"),
        (criteria("by: sex", "by: sex"), "set twice"),
        (criteria("by: sex, sex"), "more than once"),
        (criteria("by: sex", "population: nobody"), "no population `nobody`"),
        (criteria(), "lacks `by`"),
        (criteria("by: sex").replace(" { effect: benefit }", ""), "no `effect`"),
        (comparison("controls: supply"), "declared mediator"),
        (comparison("fixed: bin(supply, 5)"), "declared mediator"),
        ("let slack = log(supply) - age\n" + comparison("controls: slack"), "computed from `supply`"),
        ("let m = log(supply)\n" + comparison("controls: supply", mediators="m"), "declared mediator"),
        (comparison("controls: log(pay)"), "computed from it"),
        (comparison('controls: "age"'), "same on every row"),
        (comparison("tolerance: 5%"), "outcome's own unit"),
        ("let a = pay in (50,000)", "without commas"),
        ("let a = sex + 1", 'holds values such as "F"'),
        (comparison("errors: cr2"), "need clusters"),
        (comparison("errors: hc1", "cluster: office"), "would ignore `cluster`"),
        (comparison("model: logistic"), "needs a yes or no"),
        (comparison().replace("cross_section", "cros_section"), "did you mean `cross_section`?"),
    ],
)
def test_a_mistake_gives_one_error_with_a_place_and_a_fix(bench, body, expected):
    message = bench.refusal(body, ROWS)
    assert expected in message
    assert len(re.findall(r"test\.audit:\d+:\d+: error: ", message)) == 1
    assert "^" in message


def test_syntax_names_settings_and_files_are_all_reported_at_once(bench):
    body = 'data lost = "lost.csv"\nlet a = 1 +\nlet b = agee\n' + criteria("by: sx", "independance: ratio >= 80%")
    assert bench.refusal(body, ROWS).count(": error: ") == 5


def test_a_broken_definition_is_not_blamed_again_where_it_is_used(bench):
    assert bench.refusal("let a = (\nlet b = a + 1\nlet c = b > a", ROWS).count(": error: ") == 1


def test_a_mediator_is_inherited_by_groups_made_from_its_attribute(bench):
    body = comparison("controls: supply").replace("by: sex", "by: cross(sex, age > 30)")
    assert "declared mediator" in bench.refusal(body, ROWS)


def test_groups_can_be_made_from_a_numeric_attribute(bench):
    results = bench.run("protected age { kind: number }\n" + criteria("by: ntile(age, 4)"), ROWS)
    assert results.estimate("population/size/age=4") == 10


def test_a_definition_need_suit_only_the_populations_that_use_it(bench):
    body = "population a { from: rows }\npopulation b { from: other }\nprotected sex\nprotected town"
    results = bench.run(body, ROWS, other="town\nX\nY\n")
    assert (results.estimate("a/size/sex=F"), results.estimate("b/size/town=X")) == (20, 1)


def test_a_column_in_two_tables_needs_its_table_named(bench):
    options = {"population": "join: rows.office == offices.office", "offices": "office,age\n1,5\n"}
    assert "write `rows.age` or `offices.age`" in bench.refusal("let a = age + 1", ROWS, **options)


def test_a_long_chain_that_reuses_each_name_keeps_the_sql_small(bench):
    chain = "let v0 = age\n" + "".join(f"let v{i + 1} = (v{i} + v{i}) / 2\n" for i in range(100))
    spec = bench.write(chain, ROWS, population="keep: v100 >= 50")
    with open_audit(spec) as audit:
        assert sum(len(sql) for _, sql in audit.first_statements()) < 30_000
        assert audit.record()["populations"][0]["kept"] == 10


def test_a_date_written_as_a_number_keeps_its_digits():
    outline = read_outline(SpecFile("", 'audit "A" { period: 2025, 20260104 }'), [])
    assert outline.settings.period == ("2025", "20260104")


def test_an_engine_is_told_of_every_name_and_no_text():
    text = 'protected Sex\nlet a = grade == “#1” or rows.`Trip Miles` > 1 { label: "b" } # c'
    assert read_outline(SpecFile("", text), []).words == {"sex", "a", "grade", "trip_miles"}


WORDS = re.findall(r'"[^"]*"|\w+%?|\n|[<>=]=|\S', criteria("by: sex", "independence: ratio >= 80%"))
WORDS += re.findall(r"\w+|\n|\S", comparison("controls: age, ntile(office, 2)", "cluster: office").partition("\n")[2])
WORDS[WORDS.index("comparison") + 1] = "d"
SPARE = [*WORDS, "missing", "true", "0", '"F"', "2026-01-01", "mean", "cross", "if", "-", "/", "==", "rows", "."]


@settings(max_examples=150)
@given(st.lists(st.tuples(st.integers(0, len(WORDS) - 1), st.sampled_from([*SPARE, ""])), max_size=2))
def test_a_mutated_spec_gives_a_report_or_diagnostics(bench, changes):
    words = WORDS.copy()
    for position, word in changes:
        words[position] = word
    try:
        assert "</html>" in render_html(bench.run(" ".join(words), ROWS).record)
    except AuditError as problem:
        assert "fix: " in str(problem)


@pytest.mark.parametrize("path", [Path("README.md"), *sorted(Path("docs").glob("*.md"))], ids=str)
def test_whole_specs_in_the_manual_run(path, tmp_path):
    text = path.read_text(encoding="utf-8")
    assert text.startswith("# ")
    for example in re.findall(r"```audit\n(audit .*?)```", text, re.DOTALL):
        spec = tmp_path / "example.audit"
        spec.write_text(example.replace('"data/', f'"{Path("specs/data").absolute().as_posix()}/'), encoding="utf-8")
        with open_audit(spec) as audit:
            assert audit.record()["analyses"]
