"""Workbooks, and the files of statistical packages."""

import io
from zipfile import ZIP_DEFLATED, ZipFile

import openpyxl
import pandas as pd
import pyreadstat
import pytest
import xlwt
from odf import opendocument
from odf import table as odf_table

from auditlang.engines.readers import statistical, workbooks
from tests.engines.test_files import BODY, CLEAN, COUNTIES, FRAME, POPULATION, figures

TABLE = [list(FRAME), *FRAME.astype(object).to_numpy().tolist()]
SMALL = [["team", "x"], ["A", 1], ["B", 2]]


def xlsx(change=lambda sheet: None, **sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    change(sheet)
    book.save(stream := io.BytesIO())
    return stream.getvalue()


def xls():
    book = xlwt.Workbook()
    sheet, dates = book.add_sheet("Data"), xlwt.easyxf(num_format_str="DD/MM/YY")
    for row, values in enumerate(TABLE):
        for column, value in enumerate(values):
            sheet.write(row, column, value, *[dates] * isinstance(value, pd.Timestamp))
    book.save(stream := io.BytesIO())
    return stream.getvalue()


def written(write):
    write(stream := io.BytesIO())
    return stream.getvalue()


def kept(bench, rows, keep, **options):
    return bench.run("", rows, population=f"keep: {keep}", **options).estimate("population/kept")


FORMS = {
    "xlsx": lambda: xlsx(Data=TABLE),
    "xlsx with line breaks": lambda: xlsx(Data=[[*row, "two\nlines"] for row in TABLE]),
    "xlsx with a title, a margin, notes and another sheet": lambda: xlsx(
        lambda sheet: sheet.merge_cells("B2:H3"),
        About=[["Prepared by", "HR"], ["Covers", 2026]],
        Data=[[], [None, "Applicants"], [], *([None, *row] for row in TABLE), [], [None, "Source: HR"]],
    ),
    "xls": xls,
    "ods": lambda: written(lambda stream: FRAME.to_excel(stream, engine="odf", index=False)),
    "Stata": lambda: written(lambda stream: FRAME.astype({"sex": "category"}).to_stata(stream, version=118)),
    "old Stata": lambda: written(lambda stream: FRAME.to_stata(stream, convert_dates={"applied": "td"})),
}


@pytest.mark.parametrize("form", FORMS)
def test_each_format_gives_the_result_of_its_csv(bench, form):
    assert figures(bench, FORMS[form](), file="rows") == pytest.approx(figures(bench, CLEAN))


@pytest.mark.parametrize("write", [pyreadstat.write_xport, pyreadstat.write_sav])
def test_sas_and_spss_files_are_read_in_parts(bench, monkeypatch, write):
    monkeypatch.setattr(statistical, "_CELLS_AT_ONCE", 200)
    frame = FRAME.assign(applied=FRAME.applied.where(FRAME.index > 30), pay=FRAME.pay.where(FRAME.index % 9 > 0, 0))
    write(frame, bench.folder / "rows")
    assert figures(bench, None, file="rows") == pytest.approx(figures(bench, frame))
    (bench.folder / "rows").write_bytes((bench.folder / "rows").read_bytes()[:-101])
    assert "rows: error" in bench.refusal(BODY, None, file="rows", population=POPULATION, counties=COUNTIES)


def test_a_label_names_a_group_and_its_code_is_the_number(bench):
    frame = pd.DataFrame({"race": [1, 2, 2, 9], "hired": [0, 1, 1, 0], "vet": [2, 1, 2, 2], "pay": [5, 7, 7, -9]})
    labels = {
        "race": {1: "White", 2: "Black", 9: "Unknown"},
        "hired": {0: "Turned down", 1: "Taken on"},
        "vet": {1: "Yes", 2: "No"},
        "pay": {-9: "Refused"},
    }
    frame = frame.assign(score=pd.Series([0.7] * 4, dtype="float32"))
    rows = written(lambda stream: frame.to_stata(stream, value_labels=labels))
    body = "protected race\npolicy hired { effect: benefit }\ncriteria c {\npolicy: hired\nby: race\n}"
    results = bench.run(body, rows)
    assert results.estimate("population/size/race=Unknown") == 1
    assert results.estimate("c/hired/selection_rate/race=Black") == 1
    assert kept(bench, rows, 'vet and race == "black" and hired == "Taken on" and score >= 0.7') == 1
    assert '"Refused"' in bench.refusal("", rows, population="keep: pay < 6")
    assert kept(bench, rows, "pay < 6 and race == 1", data='blanks: "Refused", "9"') == 1


def test_cells_mean_what_the_sheet_shows(bench):
    def change(sheet):
        sheet.merge_cells("A2:A3")
        sheet["B2"].number_format = sheet["B5"].number_format = "0%"

    rows = xlsx(change, Data=[["team", "x"], ["A", 0.12], [None, "12%"], ["B", "#N/A"], ["B", 1.234]])
    assert kept(bench, rows, 'team == "A" and x == 0.12') == 2
    assert kept(bench, rows, "x is missing or x == 123.4%", data='decimal: ","') == 2
    frame = pd.DataFrame({"team": ["A", "A", "B"], "n": [1, 2, 3], "x": 0}).set_index(["team", "n"])
    assert kept(bench, written(lambda stream: frame.to_excel(stream, engine="odf")), 'team == "A"') == 2


def ods_of_percentages(values):
    book, sheet = opendocument.OpenDocumentSpreadsheet(), odf_table.Table(name="Data")
    header = odf_table.TableCell(valuetype="string", stringvalue="x")
    for cell in [header, *(odf_table.TableCell(valuetype="percentage", value=value) for value in values)]:
        sheet.addElement(row := odf_table.TableRow())
        row.addElement(cell)
    book.spreadsheet.addElement(sheet)
    return written(book.write)


@pytest.mark.parametrize("shown", ["0%", "0.0%;[Red]-0.0%", "ods"])
def test_cells_shown_as_percentages_have_the_sign(bench, shown):
    def change(sheet):
        for row in (2, 3, 4):
            sheet.cell(row, 2).number_format = shown
            sheet.cell(row, 3).number_format = '0.0"%"'

    shares = [0.36125, 0.43, 0.5]
    table = [[None, "x", "y"], *([None, share, 43] for share in shares)]
    rows = ods_of_percentages(shares) if shown == "ods" else xlsx(change, Data=table)
    assert "`43%`" in bench.refusal("", rows, population="keep: x <= 43")
    assert kept(bench, rows, "x <= 43% and x >= 0.36125" + " and y == 43" * (shown != "ods")) == 2
    assert kept(bench, rows, "x <= 43 and x > 36", data="percent_signs: ignore") == 2


def test_sheets_that_are_alike_need_choosing(bench):
    rows = xlsx(First=SMALL, Second=[*SMALL, ["C", 3]])
    assert '"Second" and "First"' in bench.refusal("", rows)
    assert '"First", "Second"' in bench.refusal("", rows, data='sheet: "Third"')
    results = bench.run("", rows, data='sheet: "first"')
    assert results.estimate("population/rows") == 2
    assert "the sheet “First”" in str(results.record)


def far_cell(sheet):
    sheet["XFD1048576"] = 1


@pytest.mark.parametrize(
    ("rows", "expected"),
    [
        (lambda: xlsx(Data=[*SMALL, ["two\nlines", 1], ["C", "#DIV/0!"]]), 'sheet "Data", row 5: error: "#DIV/0!"'),
        (lambda: xlsx(Data=[*SMALL, ["C", "=B2+1"]]), "saved without its result"),
        (lambda: xlsx(Data=[*SMALL, ["Total", "=SUM(B2:B3)"]]), 'row 4: error: "Total"'),
        (lambda: xlsx(Data=[*SMALL, ["C", "1,5"], ["D", "2,5"], ["E", 1.234]]), "not a number"),
        (lambda: xlsx(far_cell, Data=SMALL), "stray cell"),
        (lambda: xlsx(Data=SMALL)[:900], "cut short"),
        (lambda: xlsx(Data=[]), "no header"),
        (lambda: xls()[:3000], "cannot be read"),
        (lambda: FORMS["Stata"]()[:-2500], "cannot be read"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_faulty_workbook_is_refused(bench, rows, expected):
    assert expected in bench.refusal("", rows(), population="keep: x > 0")


def test_a_workbook_is_measured_before_it_is_unpacked(bench, monkeypatch):
    monkeypatch.setattr(workbooks, "MAX_UNPACKED_BYTES", 100_000)
    with ZipFile(stream := io.BytesIO(xlsx(Data=SMALL)), "a", ZIP_DEFLATED) as archive:
        archive.writestr("xl/padding.xml", " " * 100_000)
    assert "the limit is 100,000" in bench.refusal("", stream.getvalue())
