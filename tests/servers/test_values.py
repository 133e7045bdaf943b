"""Codes, branches, times and percent signs are read on a server as they are in a file."""

import pyarrow as pa
import pytest

import auditlang
from auditlang.diagnostics import AuditError

ROWS = pa.table(
    {
        "job": ["007", "7", "7", "8"],
        "zip": [2134, 21340, 21341, 60601],
        "debt": ["<20%", "36", "44", ">60%"],
        "apr": ["6.5%", "7%", "8.25%", None],
        "at": ["8:05", "18:05", "6:30 PM", None],
        "site": ["x0", "\\N", "X0.", "N"],
        "hired": [1.0, float("nan"), 1.0, 0.0],
    }
)


def test_values_are_read_as_in_a_file(server):
    table = server.table(ROWS)

    def run(body, settings=""):
        spec = f'audit "A test"\ndata rows = "rows.csv" {{ {settings} }}\npopulation {{ from: rows }}\n{body}'
        return auditlang.run(spec, data={"rows": table}, engine=server.engine)

    conditions = {
        'job == "007"': 1,
        'left(right(zip, 5), 3) == "213"': 2,
        '(if contains(debt, "%") then missing else debt) <= 43': 1,
        "apr > 6.75%": 2,
        'hour(at) == 18 and at < "18:30"': 1,
        "hired is missing": 1,
        "site is missing": 1,
        'site == "x0"': 2,
    }
    results = run("\n".join(f"protected p{at} = {text}" for at, text in enumerate(conditions)), "codes: job")
    counts = [results[f"population/size/p{at}=true"].estimate for at in range(len(conditions))]
    assert counts == list(conditions.values())
    with pytest.raises(AuditError, match='both "007" and "7"'):
        run("protected job { kind: groups }")
