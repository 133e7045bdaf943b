import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

ROWS = """id,Net Pay,hours,team,start,ok
1,10,2,Red,2026-01-05 08:00,yes
2,20,0, red ,2026-02-10 23:30,no
3,,4,Blue,2026-03-15 14:00,Y
4,-5,5,Blue,2025-12-31 00:00,FALSE
5,1.005,8,,2026-07-04 12:00,1
6,30,3,Green,,
"""
KEPT_IDS = {
    "-hours ^ 2 < -20": {4, 5},
    "2 ^ 3 ^ 2 == 512 and 2 ^ -1 == 0.5": {1, 2, 3, 4, 5, 6},
    "hours - 2 - 1 > 0": {3, 4, 5},
    "hours / 2 == 1.5": {6},
    "id == 1 or id == 2 and hours > 100": {1},
    "not hours > 3 and id > 1": {2, 6},
    "2 < hours <= 4": {3, 6},
    "hours not between 2 and 5": {2, 5},
    "net_pay / hours is missing": {2, 3},
    "log(`Net Pay`) is missing": {3, 4},
    "sqrt(net_pay) is missing": {3, 4},
    "net_pay ^ 0.5 is missing": {3, 4},
    "exp(net_pay * 100) is missing": {1, 2, 3, 6},
    "not (net_pay > 15)": {1, 4, 5},
    "net_pay > 15 or hours == 4": {2, 3, 6},
    'team == " RED"': {1, 2},
    'team not in ("Red", "green")': {3, 4},
    '(if team == "Red" then 1 else 2) is missing': {5},
    '(if hours > 4 then "a" else if hours > 2 then "b" else missing) == "B"': {3, 6},
    "max(net_pay, hours) is missing": {3},
    "min(net_pay, hours, 2) == 2": {1, 6},
    "coalesce(net_pay, 0) == 0": {3},
    "round(net_pay, 2) == 1.01 and round(2.5) == 3 and floor(-0.5) == -1 and abs(-2) == 2": {5},
    "hours / 100 == 3%": {6},
    "start between 2026-01-05 and 2026-03-15": {1, 2, 3},
    "start <= (if id > 2 then 2026-03-15 else 2020-01-01)": {3, 4},
    "hours / 10 - 0.1 >= 0.2 and hours / 10 - 0.1 == 0.2": {6},
    "start > 2026-03-15": {5},
    "year(start) == 2026 and month(start) == 2 and hour(start) == 23": {2},
    "weekday(start) == 7": {3},
    "date(start) - 2026-01-01 == 4": {1},
    'contains(team, "E") and not starts_with(team, "r")': {3, 4, 6},
    'ends_with(team, "ED")': {1, 2},
    'contains(team, "%") or contains(team, "_") or contains(team, ".")': set(),
    'contains(team, "e") is missing and right(team, 2) is missing': {5},
    'left(team, 2) == "bl" or right(team, 30) == "green"': {3, 4, 6},
    "starts_with(hours * 10, 4)": {3},
    "ok": {1, 3, 5},
    "ok + ok == 2": {1, 3, 5},
    "not coalesce(ok, 0)": {2, 4, 6},
    "hours > median(hours)": {3, 4, 5},
    "hours > mean(hours) + sd(hours)": {5},
    "abs(hours - median(hours)) > median(abs(hours - median(hours)))": {2, 5},
    "bin(hours, 4) == 4": {3, 4},
    "bin(hours / 10, 0.1) == 0.3": {6},
    "ntile(hours, 3) == 3": {4, 5},
}


@pytest.mark.parametrize(("condition", "expected"), KEPT_IDS.items())
def test_what_a_condition_keeps(bench, condition, expected):
    results = bench.run("protected id { kind: groups }", ROWS, population=f"keep: {condition}")
    assert {row for row in range(1, 7) if results.estimate(f"population/size/id={row}")} == expected


def test_a_statistic_in_keep_sees_only_the_rows_that_earlier_lines_leave(bench):
    body = "let long = hours > median(hours)\nprotected long_now = long"
    results = bench.run(body, ROWS, population="keep: hours > 2\nkeep: long")
    assert results.estimate("population/kept") == 2
    assert results.estimate("population/size/long_now=true") == 1


def test_recoding_leaves_unknowns_unknown(bench):
    results = bench.run('protected team = if team in ("Red") then team else "Other"', ROWS)
    assert results.estimate("population/size/team=Other") == 3
    assert results.estimate("population/unknown/team") == 1


def test_a_text_that_never_occurs_is_refused_with_what_does(bench):
    message = bench.refusal("", ROWS, population='keep: team != "Reed"')
    assert 'never holds "Reed"' in message
    assert '"Blue", "Green"' in message


def test_hostile_text_stays_text(bench):
    nasty = "x'); drop table rows; -- \\"
    rows = pd.DataFrame({'a"; --': [nasty, "b"], "other": 1})
    assert (
        bench.run("", rows, file="rows.parquet", population=f'keep: `a"; --` == "{nasty} "').estimate("population/kept")
        == 1
    )


@settings(max_examples=25)
@given(
    st.lists(st.tuples(st.integers(-40, 40), st.integers(0, 4)), min_size=2, max_size=40),
    st.sampled_from([0, 0.1, 0.37, 0.5, 0.9, 1]),
    st.sampled_from([0, 1.7e9]),
)
def test_quantiles_are_numpys_with_counts_expanded(bench, pairs, level, offset):
    rows = pd.DataFrame([(value / 4 + offset, count) for value, count in [*pairs, (3, 1)]], columns=["x", "n"])
    expected = np.quantile(np.repeat(rows.x, rows.n), level)
    keep = f"count: n\nkeep: abs(quantile(x, {level}) - ({float(expected)!r})) < 1e-6"
    assert bench.run("", rows, population=keep).estimate("population/kept") == rows.n.sum()


def test_quantiles_of_many_distinct_values_are_exact(bench):
    values = np.random.default_rng(1).lognormal(size=50_000)
    body = "protected fifth = ntile(x, 5)"
    keep = f"keep: median(x) == {float(np.median(values))!r} and abs(sd(x) - {float(values.std(ddof=1))!r}) < 1e-9"
    results = bench.run(body, pd.DataFrame({"x": values}), population=keep)
    assert [results.estimate(f"population/size/fifth={tile}") for tile in range(1, 6)] == [10_000] * 5
