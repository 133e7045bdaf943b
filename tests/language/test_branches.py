import pandas as pd
import pytest

ROWS = pd.DataFrame(
    {
        "debt": ["<20%", "36", ">60%", "44", "Exempt", None],
        "kind": ["band", "exact", "band", "exact", None, "exact"],
        "start": ["2026-03-01", "TBD", "2025-01-01", "2026-05-01", "TBD", "TBD"],
        "hired": ["yes", "pending", "no", "pending", "pending", "yes"],
    }
)


@pytest.mark.parametrize("file", ["rows.csv", "rows.parquet"])
@pytest.mark.parametrize(
    ("value", "condition", "count"),
    [
        ('if debt == "<20%" then 15 else if debt in (">60%", "Exempt") then 65 else debt', "x <= 43", 2),
        ('if kind == "exact" then debt else missing', "x <= 43", 1),
        ('if kind == "band" then 0 else log(debt * 2)', "x > 0", 2),
        ('if contains(debt, "%") then missing else if debt == "Exempt" then missing else debt', "x + 1 == 45", 1),
        ('if start == "TBD" then missing else start', "year(x) == 2026", 2),
        ('if hired == "pending" then missing else hired', "x", 2),
    ],
)
def test_only_the_rows_that_reach_a_branch_must_fit_it(bench, file, value, condition, count):
    assert bench.run(f"let x = {value}", ROWS, f"keep: {condition}", file=file).estimate("population/kept") == count


@pytest.mark.parametrize(
    ("condition", "value"),
    [
        ('(if debt in ("<20%", "Exempt") then 15 else debt) > 0', '">60%"'),
        ('(if kind == "exact" then debt else 0) > 0 and debt > 0', '"<20%"'),
        ('(if kind == "exact" then mean(debt) else 0) > 0', '"<20%"'),
    ],
)
def test_a_row_that_is_read_as_a_number_anywhere_must_be_one(bench, condition, value):
    assert f'{value} in column 1 ("debt") is not a number' in bench.refusal("", ROWS, f"keep: {condition}")
