from decimal import Decimal

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

from auditlang.diagnostics import AuditError
from auditlang.runner import open_audit

BODY = """
protected sex
protected band { kind: groups }
policy hired { effect: benefit }
criteria c {
  policy: hired
  by: sex, band
}
let clock = hour(start)
let days = end - start
comparison g {
  design: cross_section
  outcome: pay, clock, days
  by: sex
}
"""
random = np.random.default_rng(2)
START = pd.Timestamp("2026-03-06", tz="America/Chicago") + pd.to_timedelta(random.integers(0, 90, 80), "h")
FRAME = pd.DataFrame(
    {
        "Sex": random.choice(["Female", "FEMALE ", "Male", "Male", "NA", None], 80),
        "band": random.integers(1, 4, 80),
        "hired": pd.array(random.choice([True, False, None], 80), "boolean"),
        "pay": np.where(random.random(80) < 0.1, np.nan, random.normal(900, 90, 80)),
        "start": START,
        "end": START + pd.to_timedelta(random.integers(1, 50, 80), "h"),
    }
)
FORMS = {
    "pandas": lambda: FRAME,
    "categoricals": lambda: FRAME.astype({"Sex": pd.CategoricalDtype(["Unused", *FRAME.Sex.dropna().unique()[::-1]])}),
    "categories of numbers": lambda: FRAME.astype({"band": "category"}),
    "nullable": lambda: FRAME.convert_dtypes(),
    "objects": lambda: FRAME.astype({"Sex": object, "hired": object, "band": "int8"}),
    "polars": lambda: pl.from_pandas(FRAME, nan_to_null=False),
    "lazy polars": lambda: pl.from_pandas(FRAME).with_columns(pl.col("Sex").cast(pl.Categorical)).lazy(),
    "arrow in pieces": lambda: pa.concat_tables([pa.table(FRAME).slice(0, 33), pa.table(FRAME).slice(33)]),
}


def record(bench, frame, body=BODY, **options):
    with open_audit(bench.write(body, None, **options), {"rows": frame}) as audit:
        return audit.record()


def estimates(record):
    return {figure["id"]: figure.get("estimate") for figure in record["figures"]}


def kept(bench, frame, keep):
    return estimates(record(bench, frame, "", population=f"keep: {keep}"))["population/kept"]


@pytest.mark.parametrize("form", FORMS)
def test_a_frame_means_what_its_csv_does_and_has_one_checksum(bench, form):
    found = record(bench, FORMS[form]())
    assert found["data"] == record(bench, FRAME)["data"]
    assert estimates(found) == pytest.approx(estimates(bench.run(BODY, FRAME).record))


def test_parquet_keeps_the_local_clock_and_the_time_that_passed(bench):
    found = bench.run(BODY, FRAME, file="rows.parquet")
    sex = FRAME.Sex.str.strip().str.lower()
    for name, values in {"clock": FRAME.start.dt.hour, "days": (FRAME.end - FRAME.start) / pd.Timedelta("1D")}.items():
        (gap,) = (figure["estimate"] for identity, figure in found.items() if identity.startswith(f"g/{name}/total/"))
        assert abs(gap) == pytest.approx(abs(values[sex == "female"].mean() - values[sex == "male"].mean()))


def test_any_change_to_a_frame_changes_its_checksum(bench):
    base = {"a": ["x", "yz", None], "b": [1.0, 0.0, None], "c": [Decimal(1)] * 3}
    changes = [{}, {"a": ["xy", "z", None]}, {"a": ["x", "yz", ""]}, {"b": [1.0, None, 0.0]}, {"c": [Decimal(2)] * 3}]
    assert len({record(bench, pa.table(base | change), "")["data"][0]["sha256"] for change in changes}) == len(changes)


def test_durations_are_days(bench):
    frame = pd.DataFrame({"wait": pd.to_timedelta([36, 1, None], "h")})
    assert kept(bench, frame, "wait == 1.5") == 1
    assert bench.run("", frame, file="r.parquet", population="keep: wait == 1.5").estimate("population/kept") == 1


def test_what_only_pandas_holds_is_read_as_it_prints(bench):
    frame = pd.DataFrame(
        {"age": pd.cut([25, 45], [20, 40, 60]), "mixed": [7, "x"], 2026: [1, 2], "share": np.float16([0.5, 1])},
        index=pd.Index(["a", "b"], name="id"),
    ).assign(at=pd.to_datetime(["2026-01-01T23:00+05:30"] * 2), nothing=None, lists=[[1], []])
    keep = 'age == "(20, 40]" and mixed == "7" and `2026` == 1 and id == "a" and share == 0.5 and hour(at) == 23'
    assert kept(bench, frame, keep) == 1


@pytest.mark.parametrize(
    ("frame", "expected"),
    [
        (pd.DataFrame({"x": [1, np.inf]}), "rows (in memory), row 2"),
        (pd.DataFrame({"x": [1, 2, "pending"]}), "rows (in memory), row 3"),
        (pd.DataFrame([[1, 2]], columns=["x", "x"]), "more than one header"),
        (pd.DataFrame({"x": []}), "no rows"),
        (pd.DataFrame(), "no columns"),
        (7, "cannot be read as a table"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_faulty_frame_is_refused(bench, frame, expected):
    with pytest.raises(AuditError) as raised:
        kept(bench, frame, "x > 0")
    assert expected in str(raised.value)
