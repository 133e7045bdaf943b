import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pyreadstat
import pytest

import auditlang
from auditlang.engines.readers import statistical


def labeled(bench, codes, labels, write=pyreadstat.write_dta, **options):
    rows = pd.DataFrame({"x": np.array(codes, float)})
    write(rows, bench.folder / "rows", variable_value_labels={"x": labels}, **options)
    return (bench.folder / "rows").read_bytes()


@pytest.mark.parametrize("write", [pyreadstat.write_dta, pyreadstat.write_sav])
def test_codes_that_share_a_label_stay_apart(bench, monkeypatch, write):
    monkeypatch.setattr(statistical, "_CELLS_AT_ONCE", 2)
    rows = labeled(bench, [1, 1, 2, 2, 3], {1: "Lake", 2: "Cook", 3: "LAKE", 4: "Cook"}, write)
    results = bench.run("protected x", rows)
    assert [results.estimate(f"population/size/x={name}") for name in ("Lake (1)", "Cook", "LAKE (3)")] == [2, 2, 1]


@pytest.mark.parametrize(
    "labels",
    [
        {0: "Declined", 1: "Taken on"},
        {1: "Approved", 2: "Declined: missing documents", 3: "Withdrawn"},
        {1: "Pass", 2: "Review", 3: "Declined"},
        {1: "Visa granted", 2: "Refused", 3: "Pending"},
    ],
)
def test_declined_is_a_decision_among_decisions(bench, labels):
    results = bench.run("", labeled(bench, list(labels), labels), "keep: x != 1")
    assert results.estimate("population/kept") == len(labels) - 1


@pytest.mark.parametrize(
    "labels",
    [
        {1: "Poor", 2: "Good", 9: "Declined"},
        {1: "Accepted", 2: "Rejected", 3: "Declined to answer"},
        {1: "Approve", 2: "Disapprove", 9: "Refused"},
    ],
)
def test_declined_is_otherwise_no_answer(bench, labels):
    assert "is not a number" in bench.refusal("", labeled(bench, list(labels), labels), "keep: x > 1")


def test_a_labeled_code_among_dates_is_no_date(bench):
    rows = labeled(bench, [720, -9], {-9: "Refused"}, variable_format={"x": "%tm"})
    assert '"Refused"' in bench.refusal("", rows, "keep: year(x) < 2030")
    assert bench.run("", rows, "keep: year(x) < 2030", 'blanks: "Refused"').estimate("population/kept") == 1


@pytest.mark.parametrize(
    ("write", "options", "cuts"),
    [
        (pyreadstat.write_xport, {"file_format_version": 5}, (1, 80, 160, 720)),
        (pyreadstat.write_xport, {"file_format_version": 8}, (1, 80, 19040 - 1520)),
        (pyreadstat.write_dta, {"variable_value_labels": {"a": {1: "One"}}}, (1, 80, 160, 800)),
        (pyreadstat.write_sav, {"row_compress": True}, (1, 80, 800)),
    ],
)
def test_a_cut_file_is_refused(bench, write, options, cuts):
    write(pd.DataFrame({"a": range(1000), "b": "abc", "c": 1.5}), bench.folder / "rows", **options)
    whole = (bench.folder / "rows").read_bytes()
    assert bench.run("", whole).estimate("population/rows") == 1000
    for cut in cuts:
        assert "fix: copy" in bench.refusal("", whole[:-cut])


@pytest.mark.parametrize("kind", [pa.float64(), pa.float32()])
@pytest.mark.parametrize("known", [[1, 1, 0], [1, 1]])
def test_nan_in_a_flag_is_missing(bench, kind, known):
    table = pa.table({"hired": pa.array(np.array([*known, np.nan, -np.nan]), kind)})
    pq.write_table(table, bench.folder / "rows")
    spec = bench.write("protected hired", None, file="rows")
    for data in ({}, {"rows": table}):
        results = auditlang.run(spec, data=data)
        assert results["population/unknown/hired"].estimate == 2
        assert results["population/size/hired=1"].estimate == 2
