import json
import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import auditlang
from auditlang.authoring.starter.drafting import draft
from auditlang.authoring.starter.examples import EXAMPLES
from auditlang.authoring.starter.templates import TEMPLATES

RANDOM = np.random.default_rng(0)


def pick(*values):
    return RANDOM.choice(values, 600)


def amounts():
    return RANDOM.gamma(9, 5, 600).round(2)


FILES = {
    "hiring": (
        {"Gender": pick("F", "M"), "Age": pick(25, 41, 58), "Final Stage": pick("Hired", "Rejected"), "Pay": amounts()},
        ["protected gender", "= age >= 40", 'final_stage in ("Hired")', "outcome pay"],
    ),
    "lending": (
        {"raceCode": pick(1, 2, 5), "denied": pick("Y", "N"), "APR": amounts(), "defaulted": pick(0, 1)},
        ["protected racecode {\n  kind: groups", "policy denied { effect: harm }", "outcome defaulted", "outcome apr"],
    ),
    "risk-score": (
        {"grp": pick("Male", "Female"), "risk": amounts(), "rearrested": pick(0, 1)},
        ["protected grp", "risk > median(risk)", "outcome rearrested { better: lower }"],
    ),
    "experiment": (
        {"cell": pick("Email", "Control"), "female": pick(0, 1), "bought": pick(0, 1), "revenue": amounts()},
        ['control: "Control"', "assignment: observed", "outcome: bought, revenue", "by: female"],
    ),
    "pricing": (
        {"pct_white": amounts(), "pct_minority": amounts(), "price": amounts(), "multiplier": pick(1, 1.5, 2.5)},
        ["protected pct_minority {\n  kind: area", "outcome price", "design: caps"],
    ),
    "pay": (
        {
            "Employee No.": range(600),
            "Gender": pick("F", "M", "Prefer not to say"),
            "Status": pick("Active", "Terminated"),
            "Department": pick("Controlling", "Sales"),
            "Pay Grade": pick(3, 4, 5),
            "Weekly Hours": pick(20, 37.5),
            "Annual Salary (£)": ["-£90.00", *(f"£{1000 * amount:,.2f}" for amount in amounts()[1:])],
            "Bonus": pick("", "£1,500.00"),
            "Bonus Target %": pick(5, 10),
        },
        [
            'unknown: "Prefer not to say"',
            *['group: "Women", "F"', "base: annual_salary", "= coalesce(bonus, 0)\n", "= weekly_hours * 52\n"],
            *["controls: category(pay_grade), department", "employee: employee_no", "keep: coalesce(annual_salary"],
        ],
    ),
}


def read(path="audit.audit"):
    return Path(path).read_text(encoding="utf-8")


@pytest.mark.parametrize("template", TEMPLATES)
def test_each_kind_of_file_is_recognized_and_runs(command, template):
    columns, expected = FILES[template]
    pd.DataFrame(columns).to_csv("file.csv", index=False)
    assert f"the {template} template suits" in command("init", "file.csv").stdout
    assert [part for part in expected if part not in read()] == []
    for paragraph in read().split("\n\n"):
        assert "# GUESS" in paragraph or not re.search("^(protected|policy|outcome|treatment) ", paragraph, re.M)
    assert command("fmt", "--check", "audit.audit").exit_code == 0
    assert command("run", "audit.audit", "--format", "json").exit_code == 0
    assert json.loads(read("results.json"))["analyses"]


@pytest.mark.parametrize("template", ["hiring", "Lending", "risk score", "experiment", "pricing", "pay"])
def test_any_template_passes_check_on_a_file_that_it_does_not_suit(command, template):
    pd.DataFrame({"if": pick("a", "b"), "2019": amounts(), "x": pick(0, 1)}).to_parquet('an "odd" [1].parquet')
    assert command("init", 'an "odd" [1].parquet', "--template", template, "--out", "deep/a.audit").exit_code == 0
    assert command("check", "deep/a.audit").exit_code == 0


@pytest.mark.parametrize(
    ("columns", "expected"),
    [
        ({"BasePay": amounts(), "FTE": pick("60%", "100%"), "OvertimePay": amounts()}, ["hours: fte", "(overtimepay"]),
        ({"Monthly wage": amounts(), "Activity rate": pick(60, 100)}, ["= activity_rate / 100"]),
        ({"Monthly pay": amounts(), "Annual bonus": pick("£90.00", "-")}, ['blanks: "-"', "(annual_bonus, 0) / 12"]),
        ({"Gross pay": amounts(), "Hours per week": pick(20, 40)}, ["full_time_share = hours_per_week / 40"]),
        ({"Gross pay": amounts(), "Frequency": pick("Monthly", "Monthly", "Weekly")}, ['frequency == "Monthly"']),
        ({"Pay rate": amounts(), "Type": pick("Hourly", "Salary")}, ['"Hourly" then pay_rate * 2080 else pay_rate']),
        ({"Jahresgehalt": amounts(), "Wochenstunden": pick(20, 39), "Prämie": amounts()}, ["* 52\n", "(prämie, 0)"]),
        ({"Hourly rate": amounts(), "Job title": pick("A", "B")}, ["hours: 1\n", "category: job_title"]),
        (
            {"Pay": amounts(), "Job": pick("A", "B"), "Status": pick("Active", "Terminated")},
            ['#   keep: status != "Terminated"'],
        ),
        ({"Salary": amounts(), "Exit date": pick("2026-03-01", "")}, ["#   keep: exit_date is missing"]),
        ({"FTE salary": amounts(), "FTE": pick(0.5, 1), "Year": pick(2025, 2026)}, ["# hours:", "each: year"]),
        ({"Total pay": amounts(), "Bonus": amounts(), "Currency": pick("EUR", "EUR", "SEK")}, ['currency == "EUR"']),
    ],
)
def test_a_payroll_is_read_as_it_was_exported(tmp_path, columns, expected):
    pd.DataFrame({"Sex": pick("Male", "Female"), **columns}).to_csv(tmp_path / "f.csv", index=False)
    starter = draft(tmp_path / "f.csv", tmp_path / "a.audit", None)
    assert starter.fault is None
    assert [part for part in ["design: pay", *expected] if part not in starter.text] == []


@pytest.mark.parametrize(
    ("header", "woman", "man"), [("Sexo", "M", "H"), ("Sexe", "F", "H"), ("Geschlecht", "w", "m"), ("Sex", 2, 1)]
)
def test_women_are_told_from_men_however_they_are_coded(tmp_path, header, woman, man):
    pd.DataFrame({header: [woman, man] * 20, "Salary": [80, 100] * 20}).to_csv(tmp_path / "f.csv", index=False)
    results = auditlang.run(draft(tmp_path / "f.csv", tmp_path / "a.audit", None).text, data={"f": tmp_path / "f.csv"})
    assert results[f"pay_gap/mean_gap/total/{header.lower()}=Women"].estimate == pytest.approx(0.2)


HEADERS = [
    "salary",
    "sex",
    "Sex ",
    "race`",
    'hired "#"',
    "hired",
    "score",
    "age",
    "arm",
    "price",
    "count",
    "not",
    "high_score",
    "é",
]
CELLS = [["0", "1"], ["Male", 'Fe"male\\', "a\nb"], ["control", "x"], ["17", "45.5", "-3"], [""], ["Hired", "{", "#"]]


@settings(max_examples=10)
@given(st.dictionaries(st.sampled_from(HEADERS), st.sampled_from(CELLS), min_size=2), st.sampled_from(list(TEMPLATES)))
def test_whatever_the_columns_the_starter_passes(tmp_path, columns, template):
    frame = pd.DataFrame({"id": range(12)} | {header: (cells * 12)[:12] for header, cells in columns.items()})
    frame.to_csv(tmp_path / "f.csv", index=False)
    assert draft(tmp_path / "f.csv", tmp_path / "a.audit", template).fault is None


def test_a_faulty_column_is_left_out_aloud_and_a_faulty_file_is_an_error(command):
    frame = pd.DataFrame({"sex": pick("F", "M"), "hired": pick(0, 1), "pay": [*amounts()[1:], "pending"]})
    frame.to_csv("file.csv", index=False)
    assert '"pending"' in command("init", "file.csv").stdout and "# pay is left out" in read()
    assert command("check", "audit.audit").exit_code == 0
    Path("ragged.csv").write_text("sex,hired\nF,1\nM,0\nF,1\nM,0,extra\n")
    for name, said in (("ragged.csv", "ragged.csv:5"), ("absent.csv", "no file")):
        result = command("init", name, "--out", f"{name}.audit")
        assert result.exit_code == 2 and said in result.stderr
    assert not Path("absent.csv.audit").exists()


@pytest.mark.parametrize("template", TEMPLATES)
def test_each_worked_example_passes_check(command, template):
    assert EXAMPLES.keys() == TEMPLATES.keys()
    assert command("init", "--template", template).exit_code == 0
    assert command("check", "audit.audit").exit_code == 0
    assert command("fmt", "--check", "audit.audit").exit_code == 0


@pytest.mark.parametrize("taken", ["audit.audit", "data/synthetic_survey.csv"])
def test_nothing_is_overwritten_or_half_written(command, taken):
    Path("data").mkdir()
    Path(taken).write_text("mine")
    assert command("init").exit_code == 2
    assert [(str(path), path.read_text()) for path in Path().rglob("*.*")] == [(taken, "mine")]
