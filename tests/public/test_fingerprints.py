"""A public version must not confirm a guess at the data."""

import hashlib
import json
import re

import openpyxl
import pytest

import auditlang
from tests.cli.commands import invoke

SPEC = """audit "Synthetic hiring"
data rows = "rows.csv"
population {
  from: rows
  count: n
}
protected sex
policy hired { effect: benefit }
criteria c {
  policy: hired
  by: sex
  independence: ratio >= 80%
}
"""


def table(few_hired, few_refused, men_hired=200):
    counts = f"F,1,150\nF,0,350\nM,1,{men_hired}\nM,0,300\nX,1,{few_hired}\nX,0,{few_refused}\n"
    return f"sex,hired,n\n{counts}".encode()


def publish(folder, rows, *options):
    folder.mkdir(exist_ok=True)
    (folder / "a.audit").write_text(SPEC, encoding="utf-8")
    (folder / "rows.csv").write_bytes(rows)
    assert invoke("run", folder / "a.audit", "--public", "--out", folder / "posted", *options).exit_code == 0
    return folder / "posted"


def verify(posted):
    return invoke("verify", posted, "--spec", posted.parent / "a.audit")


def test_no_file_tells_the_true_table_from_a_guess(tmp_path):
    true, guess = (
        publish(tmp_path / name, table(*few), "--format", "json,html,xlsx,pdf")
        for name, few in (("true", (2, 5)), ("guess", (1, 6)))
    )
    digests = {hashlib.sha256(table(hired, refused)).hexdigest() for hired in range(10) for refused in range(10)}
    texts = [(true / name).read_text(encoding="utf-8") for name in ("results.json", "report.html")]
    texts.append(str([list(sheet.values) for sheet in openpyxl.load_workbook(true / "tables.xlsx")]))
    assert not digests & set(re.findall("[0-9a-f]{64}", " ".join(texts)))
    for path in true.iterdir():
        assert path.read_bytes() == (guess / path.name).read_bytes(), path.name


def test_it_is_verified_by_its_figures(tmp_path):
    posted = publish(tmp_path, table(2, 5), "--format", "json")
    verified = verify(posted)
    assert verified.exit_code == 0
    assert "not by a fingerprint" in " ".join(verified.output.split())
    (tmp_path / "rows.csv").write_bytes(table(2, 5, men_hired=260))
    assert verify(posted).exit_code == 1


@pytest.fixture
def with_fingerprint(tmp_path):
    """As the first release stored a public version."""
    posted = publish(tmp_path / "old", table(2, 5), "--format", "json")
    record = json.loads((posted / "results.json").read_bytes())
    record["data"][0]["sha256"] = hashlib.sha256(table(2, 5)).hexdigest()
    (posted / "results.json").write_text(json.dumps(record), encoding="utf-8")
    return posted


def test_a_stored_fingerprint_is_still_checked(with_fingerprint):
    assert auditlang.load(with_fingerprint).record["data"][0]["sha256"]
    assert verify(with_fingerprint).exit_code == 0
    (with_fingerprint.parent / "rows.csv").write_bytes(table(1, 6))
    assert verify(with_fingerprint).exit_code == 1


def test_a_stored_fingerprint_is_not_quoted(with_fingerprint, tmp_path):
    plain = publish(tmp_path / "plain", table(1, 6), "--format", "json")
    first, second = (
        publish(tmp_path / name, table(2, 5, men_hired=260), "--format", "json", "--previous", previous)
        for name, previous in (("first", with_fingerprint), ("second", plain))
    )
    assert (first / "results.json").read_bytes() == (second / "results.json").read_bytes()
    assert invoke("verify", first, "--spec", first.parent / "a.audit", "--previous", with_fingerprint).exit_code == 0


def test_a_comparison_does_not_say_that_the_data_are_the_same(tmp_path):
    old, new = (publish(tmp_path / str(men), table(2, 5, men), "--format", "json") for men in (200, 260))
    said = " ".join(invoke("diff", old, new).output.split())
    assert "no fingerprint of the data" in said
    assert "same data" not in said
    assert "edited" not in said


def test_a_full_record_still_needs_its_fingerprints(tmp_path):
    path = publish(tmp_path, table(2, 5), "--format", "json") / "results.json"
    record = json.loads(path.read_bytes())
    del record["public"]
    path.write_text(json.dumps(record), encoding="utf-8")
    with pytest.raises(auditlang.AuditError, match="has no `sha256`"):
        auditlang.load(path)
