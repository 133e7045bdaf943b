"""Where a file's rows start and end, and what makes one row."""

import gzip
import io
import re
from zipfile import ZipFile

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import xlsxwriter

import auditlang
from tests.agreement import SPEC, figures, refusal
from tests.engines.test_formats import kept, written, xls, xlsx

PEOPLE = [[f"R_{n}", "FM"[n % 2], "Yes" if n % 3 else "No", "Clerk"] for n in range(60)]
HEADER = ["id", "sex", "hired", "title"]
QUESTIONS = ["Response ID", "What is your sex?", "Did you get an offer?", "Your job"]
HIRED_WOMEN = 'sex == "F" and hired'  # 20 of the 60


def text(*rows, separator=",", end="\n"):
    return "".join(separator.join(row) + end for row in rows)


def with_titles(titles, people=PEOPLE):
    return [[*row[:3], titles.get(at, row[3])] for at, row in enumerate(people)]


@pytest.mark.parametrize(("first", "last"), [(0, 59), (10, 11), (2500, 2600)])
@pytest.mark.parametrize(
    "saved",
    [str.encode, lambda rows: gzip.compress(rows.encode()), lambda rows: rows.replace("\n", "\r").encode("utf-16")],
    ids=["plain", "gzip", "UTF-16 and CR"],
)
def test_stray_quotes_in_an_unused_column_swallow_no_rows(bench, saved, first, last):
    rows = saved(text(HEADER, *with_titles({first: '"Acting lead', last: 'Pipes to 12"'}, PEOPLE * 50), separator="\t"))
    message = bench.refusal("", rows, population=f"keep: {HIRED_WOMEN}")
    assert f"rows.csv:{first + 2}:" in message and f"line {last + 2}" in message and "quotes: none" in message
    assert kept(bench, rows, HIRED_WOMEN, data="quotes: none") == 1000
    assert bench.run("", rows, data="quotes: double").estimate("population/rows") == 3000 - (last - first)


def test_stray_quotes_are_found_in_a_header_and_in_one_file_of_a_pattern(bench):
    assert "rows.csv:1:" in bench.refusal("", text([*HEADER[:3], '"title'], *with_titles({9: '12"'})))
    (bench.folder / "part1.csv").write_text(text(HEADER, *PEOPLE))
    (bench.folder / "part2.csv").write_text(text(HEADER, *with_titles({3: '"', 4: '"'})))
    assert "part2.csv:5:" in bench.refusal("", None, file="part*.csv")


@pytest.mark.parametrize("cell", ["a\nb", "1 Main St\nFlat 2, Springfield, IL, 62701", "a, b, c, d\n" * 9])
def test_cells_that_really_span_lines_are_read(bench, cell):
    assert kept(bench, text(HEADER, *with_titles(dict.fromkeys(range(0, 60, 7), f'"{cell}"'))), HIRED_WOMEN) == 20


def test_backslashes_escape_as_databases_write_them(bench):
    titles = {0: r'"a \"b\", c"', 1: r"\N", 2: r'"C:\\New"', 3: r"x\,y", 4: "two\\\nlines", 5: r"a\tb", 6: r"\\No"}
    rows = text(HEADER, *with_titles(titles))
    assert "quotes: backslash" in bench.refusal("", rows)
    (bench.folder / "rows.csv").write_text(rows)
    plain = {0: 'a "b", c', 1: "", 2: "C:\\New", 3: "x,y", 4: "two\nlines", 5: "a\tb", 6: "\\No"}
    found, clean = (
        {name: figure["estimate"] for name, figure in bench.run("protected title", content, data=data).items()}
        for content, data in ((rows, "quotes: backslash"), (pd.DataFrame(with_titles(plain), columns=HEADER), ""))
    )
    assert found == clean and found["population/unknown/title"] == 1


@pytest.mark.parametrize("saved", [str.encode, lambda rows: gzip.compress(rows.encode())], ids=["plain", "gzip"])
def test_a_json_array_is_read_only_if_it_ends(bench, saved):
    rows = '[\n{"x": 1, "y": [2]},\n{"x": 1}\n]\n'
    assert kept(bench, saved(rows), "x == 1") == 2
    for length in range(17, len(rows) - 1, 2):
        assert "rows.csv" in bench.refusal("", saved(rows[:length]))
    assert "cut short" in bench.refusal("", saved(rows[:22]))


@pytest.mark.parametrize(
    "whole",
    [
        lambda: gzip.compress(text(HEADER, *PEOPLE * 2000).encode()),
        lambda: gzip.compress(b'{"x": 1}\n' * 200_000),
        lambda: written(pd.DataFrame(PEOPLE).rename(columns=str).to_parquet),
        xls,
    ],
    ids=["gzip", "gzipped JSON Lines", "Parquet", "xls"],
)
def test_other_files_that_are_cut_short_are_refused(bench, whole):
    rows = whole()
    for length in (len(rows) // 2, len(rows) - 9):
        assert "rows.csv" in bench.refusal("", rows[:length])


@pytest.mark.parametrize(
    "rows",
    [
        text(*PEOPLE, separator=", "),
        "\ufeff" + text(*PEOPLE, end="\r\n"),
        text(*PEOPLE).encode("utf-16"),
        "sep=;\n" + text(*PEOPLE, separator=";"),
        text(*with_titles({0: '"two\nlines"'}), end="\r\n"),
        xlsx(Data=PEOPLE),
    ],
    ids=["spaced", "Windows", "UTF-16", "sep line", "wrapped", "workbook"],
)
def test_a_file_with_no_header_needs_its_columns_named(bench, rows):
    assert "columns:" in bench.refusal("protected F", rows)
    assert kept(bench, rows, 'sex == "F" or id == "R_1"', data='columns: id, sex, hired, "Job title"') == 31


def test_named_columns_must_fit_the_file(bench):
    names = "columns: id, sex, hired, title\n"
    assert "4 cells, and `columns` has 3" in bench.refusal("", text(*PEOPLE), data="columns: id, sex, hired")
    assert "4 cells, and `columns` has 5" in bench.refusal("", text(*PEOPLE), data="columns: a, b, c, d, e")
    for above in (HEADER, ["Applicants of this year", "", "", ""]):
        assert "first_row: 2" in bench.refusal("", text(above, *PEOPLE), data=names)
        for setting in ("first_row: 2", "header: 1"):
            assert bench.run("", text(above, *PEOPLE), data=names + setting).estimate("population/rows") == 60
    for line in (1, 99):
        assert "cannot start" in bench.refusal("", text(HEADER, *PEOPLE), data=f"first_row: {line}")


@pytest.mark.parametrize("header", ["state,2019,2020", "state,0,1", "0,1,2", "age,7,3"])
def test_numbers_may_name_columns(bench, header):
    first = "{}" if header[0] in "0a" else "S{}x"
    rows = header + "\n" + "".join(f"{first.format(n)},{n % 4},{n * 99}\n" for n in range(30))
    assert bench.run("", rows).estimate("population/rows") == 30


@pytest.mark.parametrize("save", [text, lambda *rows: xlsx(Data=rows)], ids=["text", "workbook"])
def test_rows_of_labels_are_not_people(bench, save):
    marks = ['{"ImportId":"QID1"}'] * 4
    results = bench.run("", save(HEADER, QUESTIONS, marks, *PEOPLE))
    assert results.estimate("population/rows") == 60
    assert "2 rows of labels above its data, from line 2" in str(results.record)
    for labels in ([QUESTIONS], [QUESTIONS, ["", "Response", "Response", "Text"]], [["", "Response", "", ""]]):
        rows, setting = save(HEADER, *labels, *PEOPLE), f"first_row: {len(labels) + 2}"
        assert setting in bench.refusal("", rows, data="header: 1")
        assert bench.run("", rows, data=setting).estimate("population/rows") == 60
    assert bench.run("", save(HEADER, QUESTIONS, *PEOPLE), data="first_row: 2").estimate("population/rows") == 61


def test_a_row_of_units_is_no_person_even_in_columns_that_are_not_used(bench):
    assert "first_row: 3" in bench.refusal("protected sex", "sex,pay\n,($)\n" + "F,10\nM,12\n" * 5)


def test_an_unusual_first_person_is_a_person(bench):
    rows = text(HEADER, ["R_99", "Nonbinary", "Withdrew", "Chief of staff"], *PEOPLE)
    assert bench.run("", rows).estimate("population/rows") == 61


def test_a_census_download_is_read_as_it_comes_and_its_labels_are_reported(bench):
    tracts = (
        '"GEO_ID","NAME","B01_001E",\n"Geography","Area Name","Estimate!!Total:",\n"US1","A","7",\n"US2","B","0",\n'
    )
    population = "join: tract == tracts.geo_id\nkeep: b01_001e > 0"
    results = bench.run("", "tract,n\nUS1,1\nUS1,2\nUS2,3\n", population=population, tracts=tracts)
    assert results.estimate("population/kept") == 2
    assert "In “tracts”: The file has 1 row of labels" in str(results.record)


def test_a_frame_that_kept_its_labels_is_refused():
    frame, spec = pd.DataFrame([QUESTIONS, *PEOPLE], columns=HEADER), SPEC + "population { from: rows }"
    assert "may be labels" in refusal(spec, {"rows": frame})
    assert figures(spec, {"rows": frame[1:]})["population/rows"]["estimate"] == 60


def twins(second, names):
    return pa.table([["F", "M"] * 1500, [1, 0, 0] * 1000, second], ["sex", *names])


TWIN_FORMS = {
    "csv": lambda table, path: table.to_pandas().to_csv(path, index=False),
    "parquet": pq.write_table,
    "xlsx": lambda table, path: table.to_pandas().to_excel(path, index=False),
    "dta": lambda table, path: table.to_pandas().to_stata(path, write_index=False),
    "json": lambda table, path: table.to_pandas().to_json(path, orient="records", lines=True),
    "frame": None,
}


@pytest.mark.parametrize("form", TWIN_FORMS)
def test_twin_columns_are_one_only_if_every_row_agrees(tmp_path, form):
    def count(second, name, names=("n", "N")):
        rows = twins(second, names)
        if write := TWIN_FORMS[form]:
            write(rows, rows := tmp_path / f"rows.{form}")
        found = figures(SPEC + f"population {{\nfrom: rows\nkeep: {name} > 0.5\n}}", {"rows": rows})
        return found["population/kept"]["estimate"]

    same = [1, 0, 0] * 1000
    assert count(same, "n", ("n", "N" if form in ("dta", "json") else "n")) == 1000
    assert count([*same[:-1], 1], "`N`") == 1001
    with pytest.raises(auditlang.AuditError, match="their values differ"):
        count([*same[:-1], 1], "n")


def test_twins_may_be_repeated_json_keys_or_move_between_a_patterns_files(bench):
    rows = '{"id": 1, "n": 2, "id": 7, "n": 2}\n' * 3
    assert kept(bench, rows, "n == 2") == 3
    assert "their values differ" in bench.refusal("", rows, population="keep: id == 1")
    (bench.folder / "part1.csv").write_text("n,x,n,y,Y\n1,0,1,3,4\n")
    (bench.folder / "part2.csv").write_text("Y,y,x,n,n\n4,3,0,1,1\n")
    assert kept(bench, None, "n == 1 and `Y` == 4", file="part*.csv") == 2


def formulas(results, change=lambda book: None):
    with xlsxwriter.Workbook(stream := io.BytesIO()) as book:
        sheet = book.add_worksheet()
        sheet.write_row(0, 0, ["n", "x"])
        for row, result in enumerate(results, 1):
            sheet.write(row, 0, row)
            sheet.write_formula(row, 1, f"=A{row + 1}-1", None, result)
        change(book)
    return stream.getvalue()


def edited(workbook, part, pattern, replacement):
    with ZipFile(io.BytesIO(workbook)) as old, ZipFile(stream := io.BytesIO(), "w") as new:
        for name in old.namelist():
            new.writestr(name, re.sub(pattern, replacement, old.read(name)) if part in name else old.read(name))
    return stream.getvalue()


def ods(cell):
    rows = written(lambda stream: pd.DataFrame({"n": [1, 2], "x": [7, 7]}).to_excel(stream, engine="odf", index=False))
    formula = (
        b'<table:table-cell table:formula="of:=1-1" office:value-type="float" office:value="0">%s</table:table-cell>'
    )
    return edited(rows, "content.xml", rb'<table:table-cell[^>]*value="7".*?</table:table-cell>', formula % cell)


@pytest.mark.parametrize(
    "rows",
    [
        lambda: formulas([0, 0]),
        lambda: formulas([0, 0], lambda book: book.set_calc_mode("manual")),
        lambda: formulas([0, 0], lambda book: book.worksheets()[0].write_dynamic_array_formula("B2:B3", "=A2:A3")),
        lambda: edited(formulas([1, 1]), "sheet1", rb"><f>(.*?)</f><v>1</v>", rb' t="str"><f>\1</f>'),
        lambda: ods(b""),
    ],
    ids=["zeros", "manual", "array", "no result", "ods"],
)
def test_a_formula_that_was_never_calculated_is_not_zero(bench, rows):
    assert "row 2: error: the formula in column 2" in bench.refusal("", rows(), population="keep: x == 0")
    assert kept(bench, rows(), "n > 0") == 2


def test_a_calculated_zero_is_zero(bench):
    assert kept(bench, edited(formulas([0, 0]), "workbook.xml", b' fullCalcOnLoad="1"', b""), "x == 0") == 2
    assert kept(bench, formulas([0, 1]), "x == 0") == 1
    assert kept(bench, ods(b"<text:p>0</text:p>"), "x == 0") == 2


@pytest.mark.parametrize("file", ["rows.csv", "rows.parquet"])
def test_a_databases_null_is_missing_with_no_setting(bench, file):
    rows = pd.DataFrame({"sex": ["F", "M", r"\N", "N"], "pay": ["1", r"\N", "3", "4"]})
    assert bench.run("protected sex", rows, file=file).estimate("population/unknown/sex") == 1
    assert kept(bench, rows, "pay > 0", file=file) == 3


@pytest.mark.parametrize(("file", "first"), [("rows.csv", "F"), ("rows.parquet", "F"), ("rows.parquet", "F\0\0")])
def test_a_nul_after_a_label_makes_no_group(bench, file, first):
    rows = pd.DataFrame({"id": range(3004), "sex": [first, "M"] * 1500 + ["F\0"] * 4})
    assert bench.run("protected sex", rows, file=file).estimate("population/size/sex=F") == 1504


def test_a_consoles_dashes_and_count_are_no_people(bench):
    results = bench.run("", text(HEADER, ["-" * len(name) for name in HEADER], *PEOPLE, ["(60 rows)"]))
    assert results.estimate("population/rows") == 60


def test_spaces_separate_the_columns_that_are_named(bench):
    assert kept(bench, text(*PEOPLE, separator=" "), HIRED_WOMEN, data="columns: id, sex, hired, title") == 20


def test_grades_may_name_columns_of_grades(bench):
    rows = [["FM"[n % 2], *("ABC"[(n + at) % 3] for at in range(3))] for n in range(60)]
    assert kept(bench, text(["sex", "A", "B", "C"], *rows), 'b == "A"') == 20
