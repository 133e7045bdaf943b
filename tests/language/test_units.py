import io

import numpy as np
import pandas as pd
import pytest
import xlwt

_RANDOM = np.random.default_rng(3)
_IS_WOMAN = np.arange(200) % 2 == 0
APR, DEBT = (_RANDOM.normal(6, 0.5, 200) + 2 * _IS_WOMAN).round(2), _RANDOM.uniform(20, 65, 200).round(1)
ROWS = pd.DataFrame(
    {
        "sex": np.where(_IS_WOMAN, "F", "M"),
        "apr": [f"{value}%" for value in APR],
        "debt": [f"{value}%" for value in DEBT],
        "prime": "5.5%",
        "plain_debt": DEBT,
        "plain_apr": APR,
        "limit": 43,
        "loan": 1000,
    }
)
GAP = APR[_IS_WOMAN].mean() - APR[~_IS_WOMAN].mean()
LETS = "let most = 43\nlet most_share = 43%\nlet burden = coalesce(debt, 0)\n"


def comparison(tolerance, unit=None, outcome="apr"):
    declared = f'outcome {outcome} {{ unit: "{unit}" }}\n' if unit else ""
    block = f"design: cross_section\noutcome: {outcome}\nby: sex\ntolerance: {tolerance}"
    return f'{declared}protected sex {{ reference: "M" }}\ncomparison c {{\n{block}\n}}'


@pytest.mark.parametrize(
    "condition",
    [
        "debt <= 43%",
        "debt <= 0.43",
        "burden <= most_share",
        "debt between 0 and 0.43 and debt < 1 and apr < 0.36",
        "debt * 100 <= 43",
        "debt * 100 <= limit",
        "1 - debt >= 0.57",
        "loan * debt <= 430",
        "plain_debt / 100 <= 43%",
        "debt / 2 + debt * 0.5 <= 0.43",
        "debt <= 43% and bin(debt, 0.1) > 0 and apr - prime > -5%",
    ],
)
def test_numbers_on_the_columns_scale_are_accepted(bench, condition):
    assert bench.run(LETS, ROWS, f"keep: {condition}").estimate("population/kept") == (DEBT <= 43).sum()


@pytest.mark.parametrize(
    ("condition", "fix"),
    [
        ("debt <= 43", "`43%`"),
        ("36 < debt", "`36%`"),
        ("debt between 20% and 43", "`43%`"),
        ("debt in (43, 44)", "`43%`"),
        ("burden <= most", "`43%`"),
        ("debt <= 40 + 3", "`43%`"),
        ('debt <= (if sex == "F" then 41 else 43)', "`43%`"),
        ("coalesce(debt, 35) < 43%", "`35%`"),
        ("min(debt, 60) < 43%", "`60%`"),
        ("bin(debt, 5) == 40%", "`5%`"),
        ("apr > 1", "`1%`"),
        ("apr + 1.5 > 7%", "`1.5%`"),
        ("apr - prime > 0.5", "`0.5%`"),
        ("apr > median(apr) + 2", "`2%`"),
        ("100 - debt > 50%", "`100%`"),
        ("0.5 * debt + 0.5 * apr > 20", "`20%`"),
        ("loan * apr / 100 > 60", "divided by 100 already"),
        ("round(debt) > 0", "use `bin`"),
        ("debt <= limit", "multiply it by 100"),
        ("plain_apr - prime > 0", "multiply it by 100"),
        ("plain_debt <= 43%", "`43`"),
        ("debt * 100 <= most_share", "`43`"),
    ],
)
def test_numbers_on_another_scale_are_refused(bench, condition, fix):
    assert fix in bench.refusal(LETS, ROWS, f"keep: {condition}")


def test_signs_can_be_ignored(bench):
    results = bench.run("", ROWS, "keep: debt <= limit", "percent_signs: ignore")
    assert results.estimate("population/kept") == (DEBT <= 43).sum()
    assert "`0.25`" in bench.refusal(comparison("0.25%"), ROWS, data="percent_signs: ignore")


@pytest.mark.parametrize(
    ("outcome", "unit", "tolerance", "factor", "verdict"),
    [
        ("apr", None, "0.25%", 0.01, "fail"),
        ("apr", None, "0.0025", 0.01, "fail"),
        ("apr", "percentage points", "0.25", 1, "fail"),
        ("apr", "percentage points", "3", 1, "pass"),
        ("apr", "%", "3%", 1, "pass"),
        ("apr", "basis points", "25", 100, "fail"),
        ("apr", "basis points", "3%", 100, "pass"),
        ("plain_apr", "percentage points", "3%", 1, "pass"),
    ],
)
def test_a_gap_and_its_tolerance_are_in_the_outcomes_unit(bench, outcome, unit, tolerance, factor, verdict):
    results = bench.run(comparison(tolerance, unit, outcome), ROWS)
    assert results.estimate(f"c/{outcome}/total/sex=F") == pytest.approx(GAP * factor)
    assert results.verdict(f"c/{outcome}/verdict/sex") == verdict


@pytest.mark.parametrize(
    ("tolerance", "unit"), [("0.25", None), ("2", None), ("0.02", None), ("0.0025", "percentage points")]
)
def test_a_tolerance_that_may_be_on_either_scale_is_refused(bench, tolerance, unit):
    assert f"`{tolerance}%`" in bench.refusal(comparison(tolerance, unit), ROWS)


def test_cutoffs_are_on_the_scale_of_the_score(bench):
    body = "protected sex\npolicy p = debt > 43% {\neffect: harm\nscore: debt\n}\n"
    assert "`40%`" in bench.refusal(body + "criteria c {\npolicy: p\nby: sex\ncutoffs: 40, 50\n}", ROWS)


@pytest.mark.parametrize("file", ["rows.csv", "rows.parquet"])
@pytest.mark.parametrize(("usual", "late"), [("6.12%", "6.12"), ("6.12", "6.12%")])
def test_a_sign_on_only_some_cells_is_refused_until_it_is_settled(bench, file, usual, late):
    rows = pd.DataFrame({"id": 1, "apr": [usual] * 3000 + ["0", late]})
    message = bench.refusal("", rows, "keep: apr > 0", file=file)
    assert "only some of its numbers" in message
    assert "percent_signs" in message
    assert bench.run("", rows, "keep: apr == 6.12", "percent_signs: ignore", file).estimate("population/kept") == 3001


def test_fractions_beside_percentages_can_be_declared(bench):
    results = bench.run("", "id,apr\n1,6.12%\n2,0.0612\n", "keep: apr == 6.12%", "percent_signs: divide")
    assert results.estimate("population/kept") == 2


def test_points_are_refused_against_the_fractions_of_an_xls_file(bench):
    book, percent = xlwt.Workbook(), xlwt.easyxf(num_format_str="0.00%")
    sheet = book.add_sheet("Data")
    for row, values in enumerate([("sex", "apr", "debt"), *zip(ROWS.sex, APR / 100, DEBT / 100, strict=True)]):
        for column, value in enumerate(values):
            sheet.write(row, column, value, percent)
    book.save(stream := io.BytesIO())
    rows = stream.getvalue()
    assert "`43%`" in bench.refusal("", rows, "keep: debt <= 43")
    assert "`0.25%`" in bench.refusal(comparison("0.25"), rows)
    assert "`0.05%`" in bench.refusal(comparison("0.05", "percentage points"), rows)
    kept = bench.run("", rows, "keep: debt < 43.05% and debt < 0.4305 and apr <= 1").estimate("population/kept")
    assert kept == (DEBT <= 43).sum()
