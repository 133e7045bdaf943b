import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from auditlang.diagnostics import AuditError
from auditlang.engines.readers import first_try
from auditlang.engines.tables import SourceTable

BODY = "protected g\ncomparison c {\ndesign: cross_section\noutcome: x\nby: g\ncluster: k\n}"
ROWS = "g,k,x\n" + "".join(f"{'ab'[row % 2]},{row % 25},{row * 37 % 11 or 'NA'}\n" for row in range(2100))
CELLS = ["", " ", "NA", "null", "nan", "inf", "1e999", "0.6", " 7 ", '"1,5"', "5%", "0x10", "1_0", "1e17", "Total", "x"]


def outcome(bench, monkeypatch, rows, least):
    monkeypatch.setattr(first_try, "WORTH_TRYING_BYTES", least)
    try:
        return pytest.approx({name: own.get("estimate") for name, own in bench.run(BODY, rows).items()})
    except AuditError as problem:
        return str(problem)


@settings(max_examples=12)
@given(st.tuples(st.sampled_from(["a", "", "Total", "Source: HR"]), *[st.sampled_from(["3", *CELLS])] * 2))
def test_a_late_row_has_the_same_result_as_in_the_careful_reading(bench, monkeypatch, row):
    rows = ROWS + ",".join(row) + "\n"
    hurried, careful = (outcome(bench, monkeypatch, rows, least) for least in (0, 1e9))
    assert getattr(hurried, "expected", hurried) == careful


def test_a_clean_file_needs_no_second_reading(bench, monkeypatch):
    careful = outcome(bench, monkeypatch, ROWS, 1e9)
    monkeypatch.setattr(SourceTable, "_faulty_values", lambda _, faults: pytest.fail("read again") if faults else {})
    assert outcome(bench, monkeypatch, ROWS, 0).expected == careful
