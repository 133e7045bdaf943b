import gzip
from decimal import Decimal

import numpy as np
import pandas as pd
import pytest

from auditlang.authoring.starter.builder import look_at

BODY = """
protected sex { reference: "Male" }
protected origin
policy hired { effect: benefit }
criteria c {
  policy: hired
  by: sex, origin
}
comparison g {
  design: cross_section
  outcome: pay
  by: sex
}
"""
POPULATION = "join: county == counties.fips\nkeep: applied >= 2026-03-01"
COUNTIES = "fips,region\n06037,West\n17031,Midwest\n"
random = np.random.default_rng(5)
FRAME = pd.DataFrame(
    {
        "id": [f"P{number}" for number in range(60)],
        "sex": random.choice(["Female", "Male"], 60),
        "origin": random.choice(["Métis", "None", "Other"], 60),
        "hired": random.integers(0, 2, 60),
        "pay": random.normal(900, 900, 60).round(2),
        "applied": pd.Timestamp("2026-01-01") + pd.to_timedelta(random.integers(0, 300, 60), "D"),
        "county": random.choice(["06037", "17031"], 60),
    }
)


def csv(frame=FRAME, **options):
    return frame.to_csv(index=False, lineterminator="\n", **options)


def money(value):
    return f"${value:,.2f}" if value >= 0 else f"(${-value:,.2f})"


CLEAN = csv()
JSON = FRAME.astype({"hired": bool}).to_json(orient="records", lines=True, date_format="iso")
VARIANTS = {
    "byte order mark and CRLF": ("\ufeff" + CLEAN.replace("\n", "\r\n")).encode(),
    "mixed line ends": CLEAN.replace("\n", "\r\n", 7),
    "UTF-16 and tabs": csv(sep="\t").encode("utf-16"),
    "Windows-1252": CLEAN.encode("cp1252"),
    "gzip": gzip.compress(CLEAN.encode()),
    "gzip in two parts": gzip.compress(CLEAN[:500].encode()) + gzip.compress(CLEAN[500:].encode()),
    "semicolons and decimal commas": csv(sep=";", decimal=","),
    "sep line": "sep=;\n" + csv(sep=";"),
    "title rows": "Applicants,,,,,,\nExported:,today,,,,,\n\n" + CLEAN,
    "empty rows and columns": CLEAN.replace("\n", ",,\n") + ",,,,,,,,\n\n",
    "headers in capitals": csv(FRAME.rename(columns=lambda name: f" {name.upper()} ")),
    "other spellings": CLEAN.replace("Female", "FEMALE ", 3),
    "decomposed accents": CLEAN.replace("é", "e\u0301", 3),
    "yes and no": csv(FRAME.assign(hired=FRAME.hired.map({0: "No", 1: "YES"}))),
    "ones as decimals": csv(FRAME.astype({"hired": float})),
    "money": csv(FRAME.assign(pay=FRAME.pay.map(money))),
    "percentages": csv(FRAME.assign(pay=FRAME.pay.map(lambda value: f"{value * 100:.0f}%"))),
    "keys without zeros": csv(FRAME.astype({"county": float})),
    "US dates": csv(date_format="%m/%d/%Y 11:45:00 PM"),
    "day-first dates with short years": csv(date_format="%d.%m.%y"),
    "named months": csv(date_format="%d-%b-%Y"),
    "a title with line breaks, in UTF-16": ('"Applicants\nof 2026"\n\n' + CLEAN).encode("utf-16"),
    "wrapped headers": CLEAN.replace("\n", "\r\n").replace("id,", '"applicant\nid",', 1),
    "footnotes": CLEAN + "\nSource: HR system\nIncludes interns\n",
    "a padded footnote": CLEAN + "Pay is before tax,,,,,,\nExported:,today,,,,,\n",
    "R's row names": csv(FRAME[:0], sep=" ", quoting=1) + FRAME.to_csv(sep=" ", quoting=2, header=False),
    "JSON Lines": JSON,
    "JSON Lines from Windows": JSON.replace('"sex"', '"Sex"', 9).replace("\n", "\r\n\r\n").encode("utf-16"),
    "gzipped JSON Lines": gzip.compress(("\ufeff" + JSON).encode()),
    "a JSON array": FRAME.to_json(orient="records", date_format="iso", indent=2),
    "rows that start with a hash": CLEAN.replace("\nP", "\n#P"),
    "line breaks in cells": csv(FRAME.assign(notes='said "maybe",\nthen left')),
}


def figures(bench, rows, **options):
    results = bench.run(BODY, rows, population=POPULATION, counties=COUNTIES, **options)
    return {identity: figure.get("estimate") for identity, figure in results.items()}


def test_the_clean_file_is_read_as_pandas_reads_it(bench):
    kept, found = FRAME[FRAME.applied >= "2026-03-01"], figures(bench, CLEAN)
    assert found["population/kept"] == len(kept)
    assert found["population/unmatched/counties"] == 0
    assert found["c/hired/selection_rate/origin=None"] == pytest.approx(kept[kept.origin == "None"].hired.mean())
    assert found["g/pay/total/sex=Female"] == pytest.approx(-kept.groupby("sex").pay.mean().diff().iloc[1])


@pytest.mark.parametrize("name", VARIANTS)
def test_a_file_as_people_save_it_gives_the_clean_result(bench, name):
    assert figures(bench, VARIANTS[name]) == pytest.approx(figures(bench, CLEAN))


def test_parquet_and_odd_names_give_the_clean_result(bench):
    assert figures(bench, FRAME, file="a=b [1].parquet") == pytest.approx(figures(bench, CLEAN, file="rows [1].csv"))


def test_a_pattern_reads_files_whose_columns_differ_in_order(bench):
    (bench.folder / "part1.csv").write_text(csv(FRAME[:20]), encoding="utf-8")
    (bench.folder / "part2.csv").write_text(csv(FRAME[20:].iloc[:, ::-1], sep=";"), encoding="utf-8")
    assert figures(bench, None, file="part*.csv") == pytest.approx(figures(bench, CLEAN))


@pytest.mark.parametrize(
    ("rows", "expected"),
    [
        (CLEAN + "P,Male,Other,1,pending,2026-05-20,06037\n", ["rows.csv:62", '"pending"', '"pay"', "not a number"]),
        (CLEAN + "P,Male,Other,1,inf,2020-05-20,06037\n", ["rows.csv:62", '"inf"']),
        (CLEAN + "P,Male,Other,0.6,1,2026-05-20,06037\n", ["rows.csv:62", '"0.6"', "yes or no"]),
        (CLEAN + "P,Male,Other,1,1,2026-02-30,06037\n", ["rows.csv:62", "not a date"]),
        (CLEAN + "P,Male,Other,1,8", ["rows.csv:62", "5 cells"]),
        (CLEAN + "P,Male,Other,1,1,234.5,2026-05-20,06037\n", ["rows.csv:62", "8 cells"]),
        (CLEAN + 'P,"Male,Other,1,1,2026-05-20,06037\n', ["rows.csv:62", "double quote"]),
        (CLEAN + "Total,,,1,5000,,\n", ["rows.csv:62", "totals"]),
        (CLEAN + ",HR total,,1,5000,,\n", ["rows.csv:62", "HR total"]),
        (CLEAN.encode() + b"P,Male,M\xe9tis,1,1,2026-05-20,06037\n", ["rows.csv:62", "not UTF-8"]),
        (CLEAN + "P61", ["rows.csv:62", "1 cells"]),
        (CLEAN + "Total of 60 applicants,,,,,,\n", ["rows.csv:62", "Total of 60"]),
        (CLEAN + "P,#REF!,Other,1,1,2026-05-20,06037\n", ["rows.csv:62", "spreadsheet's error"]),
        (JSON + '{"id": "P", "pay": "pending"}\n', ["rows.csv:61", '"pending"']),
        (JSON.replace("}", ",}"), ["rows.csv:1", "JSON object"]),
        (JSON[:-9], ["rows.csv:60", "JSON object"]),
        (gzip.compress(CLEAN.encode() + b"x" * 9_000_000), ["rows.csv:62", "longer than the limit"]),
        (CLEAN + CLEAN, ["rows.csv:62", "repeats the header"]),
        (csv(FRAME.assign(applied="14/02/55")), ["rows.csv:2", "four digits"]),
        (csv(FRAME.assign(applied="03/04/2026")), ["rows.csv:2", "day_first"]),
        (csv(FRAME.assign(pay="1,234")), ["rows.csv:2", "decimal"]),
        (csv(FRAME.assign(**{"HIRED ": 1})), ["column 4", "column 8"]),
        (csv(FRAME[:0]), ["no rows"]),
        ("", ["no header"]),
        (gzip.compress(CLEAN.encode())[:200], ["cut short"]),
        (b"PAR1 and then nothing", ["cannot be read"]),
    ],
    ids=lambda value: value[-1] if isinstance(value, list) else "",
)
def test_a_faulty_file_is_refused_with_its_place(bench, rows, expected):
    message = bench.refusal(BODY, rows, population=POPULATION, counties=COUNTIES)
    assert all(part in message for part in expected), message


def test_settings_settle_what_no_row_does(bench):
    rows = 'day,x,group\n03/04/2026,"1,234",A\n03/04/2026,-99,Total\n'
    data = 'dates: day_first\ndecimal: ","\nblanks: "-99"\ntotals: keep'
    results = bench.run("protected group", rows, data=data, population="keep: month(day) == 4 and x == 1.234")
    assert results.estimate("population/size/group=A") == 1


@pytest.mark.parametrize(
    ("early", "late", "keep"),
    [
        ("1", "0.6", "x == 0.6"),
        ("", "7", "x == 7"),
        ("12", '"1,234.5"', "x == 1234.5"),
        ("01/02/2026", "13/02/2026", "x == 2026-02-13"),
        ("plain" * 100, "Métis", 'x == "métis"'),
    ],
    ids=["decimal", "first value", "thousands", "date order", "encoding"],
)
def test_a_value_far_down_the_file_is_read_rightly(bench, early, late, keep):
    rows = ("id,x\n" + f"1,{early}\n" * 5000 + f"2,{late}\n").encode("cp1252")
    assert bench.run("", rows, population=f"keep: {keep}").estimate("population/kept") == 1


def test_long_ids_and_late_words_stay_distinct_groups(bench):
    rows = "x,y\n" + "7,1\n" * 3000 + "9007199254740992,1\n9007199254740993,1\nA7,1\n7.0,1\n"
    results = bench.run("protected x { kind: groups }", rows)
    assert {identity: figure["estimate"] for identity, figure in results.items() if "/size/" in identity} == {
        "population/size/x=7": 3001,
        "population/size/x=9007199254740992": 1,
        "population/size/x=9007199254740993": 1,
        "population/size/x=A7": 1,
    }


@pytest.mark.parametrize(
    ("rows", "file", "data"),
    [
        ("id,x\n1,2\n2,.\n3,None\n", "rows.csv", ""),
        ("id,x\n1,2.5\n2,-99.0\n3,-99\n", "rows.csv", 'blanks: "-99"'),
        (pd.DataFrame({"x": [2, -99, -99]}), "rows.parquet", 'blanks: "-99"'),
    ],
    ids=["words", "declared", "parquet"],
)
def test_blanks_among_numbers_are_missing(bench, rows, file, data):
    assert bench.run("", rows, file=file, data=data, population="keep: x is missing").estimate("population/kept") == 2


def test_parquet_decimals_are_numbers_and_twin_headers_are_refused(bench):
    rows = pd.DataFrame({"x": [Decimal("1.234")], "note": ["1,5"], "Note": ["b"]})
    assert bench.run("", rows, file="rows.parquet", population="keep: x == 1.234").estimate("population/kept") == 1
    assert "more than one header" in bench.refusal("protected note", rows, file="rows.parquet")


def test_parquet_floats_keep_their_written_value_and_nan_is_missing(bench):
    rows = pd.DataFrame({"x": np.array([0.7, 0.1], dtype="float32"), "y": [np.nan, 1.0]})
    results = bench.run("", rows, file="rows.parquet", population="keep: x >= 0.7 and y is missing")
    assert results.estimate("population/kept") == 1
    message = bench.refusal("", rows.assign(y=[1, np.inf]), file="rows.parquet", population="keep: y > 0")
    assert "rows.parquet, row 2" in message


def test_json_keys_may_be_nested_or_first_appear_late(bench):
    rows = '{"id": 1, "who": {"sex": "F"}}\n' * 3000 + '{"id": 2, "who": {"sex": "M"}, "a/b~": 1.5}\n'
    assert bench.run("", rows, population='keep: who_sex == "M" and `a/b~` == 1.5').estimate("population/kept") == 1


def test_a_sparse_row_is_a_person_and_a_footnote_is_reported(bench):
    rows = "name,x,y\n" + "Ann Lee,1,2\n" * 3000 + "Maria de la Cruz,,\nBo Chen,1,2\nAl Ray,,\n* Provisional,,\n"
    results = bench.run("", rows, population="keep: x is missing")
    assert results.estimate("population/kept") == 2
    assert "1 line of notes, from line 3005" in str(results.record)


@pytest.mark.parametrize("path", ["https://example.invalid/rows.csv", "//example.invalid/share/rows.csv"])
def test_a_spec_cannot_name_a_place_on_the_network(bench, path):
    assert "this machine" in bench.refusal(f'data far = "{path}"', CLEAN)


def test_a_large_parquet_file_is_always_judged_by_its_first_rows(tmp_path):
    pd.DataFrame({"code": np.arange(1_000_000).astype(str)}).to_parquet(tmp_path / "f.parquet", row_group_size=20_000)
    assert {look_at(tmp_path / "f.parquet")[0].values[0] for _ in range(12)} == {"0"}
