import io
from datetime import time

import numpy as np
import openpyxl
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pyreadstat
import pytest

import auditlang

TIMES = [time(0, 5), time(8, 5), time(18, 5), time(23, 59), None]
EVENING = "hour(at) >= 18"


def kept(bench, rows, keep, **options):
    return bench.run("", rows, population=f"keep: {keep}", **options).estimate("population/kept")


def column(*values):
    return pd.DataFrame({"id": range(len(values)), "at": values})


@pytest.mark.parametrize("form", ["%H:%M", "%H:%M:%S", "%H:%M:%S.%f", "%I:%M %p", "%I:%M:%S%p", "%I %p"])
def test_a_written_time_of_day_has_an_hour(bench, form):
    assert kept(bench, column(*(at and at.strftime(form) for at in TIMES)), EVENING) == 2


@pytest.mark.parametrize("kind", [pa.time32("s"), pa.time64("us"), pa.time64("ns")])
def test_a_stored_time_of_day_has_an_hour(bench, kind):
    table = pa.table({"at": pa.array(TIMES, kind)})
    pq.write_table(table, bench.folder / "rows")
    assert kept(bench, None, EVENING, file="rows") == 2
    spec = bench.write("", "at\n", population=f"keep: {EVENING}")
    assert auditlang.run(spec, data={"rows": table})["population/kept"].estimate == 2


def test_a_workbooks_time_of_day_has_an_hour(bench):
    book = openpyxl.Workbook()
    for row in [("id", "at"), *enumerate(TIMES)]:
        book.active.append(row)
    book.save(stream := io.BytesIO())
    assert kept(bench, stream.getvalue(), EVENING) == 2


def test_times_of_day_subtract_and_have_no_date(bench):
    rows = "start,end\n9:00,5:30 PM\n9:00,10:00\n11:00,10:00\n"
    assert kept(bench, rows, "(end - start) * 24 == 8.5") == 1
    assert kept(bench, rows, "start < end") == 2
    assert kept(bench, rows, 'end between "10:00:01" and "17:30"') == 1
    assert "expected a time of day" in bench.refusal("", rows, population="keep: end > 17")
    assert "times of day, with no date" in bench.refusal("", rows, population="keep: weekday(start) == 6")
    assert '"30:00"' in bench.refusal("", column("9:00", "30:00"), population=f"keep: {EVENING}")


@pytest.mark.parametrize(
    "months",
    [
        ("2019-12", "2020-04"),
        ("12/2019", "4/2020"),
        ("Dec 2019", "Apr 2020"),
        ("December 2019", "April 2020"),
        ("DEC2019", "APR2020"),
        ("2019m12", "2020m4"),
        ("2019Q4", "2020-Q2"),
        ("Q4 2019", "Q2 2020"),
    ],
)
def test_a_written_month_is_its_first_day(bench, months):
    assert kept(bench, column(*months), "at == 2020-04-01 and year(at) == 2020") == 1
    assert kept(bench, column(*months), f'at == "{months[0]}"') == 1


@pytest.mark.parametrize("values", [("2020-03-15", "2020-04"), ("2019-12", "2020-21"), ("Mar-20", "Apr-20")])
def test_what_only_looks_like_a_month_is_refused(bench, values):
    assert "is not a date" in bench.refusal("", column(*values), population="keep: year(at) == 2020")


SAS_DAY, SPSS_DAY = 22097, 13812940800  # July 1, 2020


@pytest.mark.parametrize(
    ("kind", "display", "number", "condition"),
    [
        ("dta", "%tm", 726, "at == 2020-07-01"),
        ("dta", "%tmCCYY-NN", -1, "at == 1959-12-01"),
        ("dta", "%tq", 242, "at == 2020-07-01"),
        ("dta", "%th", 121, "at == 2020-07-01"),
        ("dta", "%tw", 3146, "at == 2020-07-01"),
        ("dta", "%ty", 2020, "at == 2020"),
        ("dta", "%tdMon_CCYY", SAS_DAY, "at == 2020-07-01"),
        ("dta", "%tcCCYY-NN-DD_HH:MM", (SAS_DAY + 0.75) * 864e5, "at == 2020-07-01 and hour(at) == 18"),
        ("dta", "%tcHH:MM", 0.75 * 864e5, 'hour(at) == 18 and at == "18:00:00"'),
        ("xport", "MONYY7.", SAS_DAY, "at == 2020-07-01"),
        ("xport", "YYQ6.", SAS_DAY, "at == 2020-07-01"),
        ("xport", "DTMONYY7.", SAS_DAY * 86400, "at == 2020-07-01"),
        ("xport", "TIME8.", 64800, "hour(at) == 18"),
        ("xport", "PERCENT8.2", 0.0654, "at == 6.54%"),
        ("sav", "MOYR8", SPSS_DAY, "at == 2020-07-01"),
        ("sav", "QYR8", SPSS_DAY, "at == 2020-07-01"),
        ("sav", "DATETIME20", SPSS_DAY + 64800, "at == 2020-07-01 and hour(at) == 18"),
        ("sav", "TIME8", 108000, 'at == "30:00:00"'),
    ],
)
def test_a_display_format_gives_a_number_its_meaning(bench, kind, display, number, condition):
    write = getattr(pyreadstat, f"write_{kind}")
    write(column(number, np.nan), bench.folder / "rows", variable_format={"at": display})
    assert kept(bench, None, condition, file="rows") == 1
    assert kept(bench, None, "at is missing", file="rows") == 1
