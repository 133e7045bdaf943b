import json
from pathlib import Path

import pytest
from jsonschema import Draft202012Validator

import auditlang
from auditlang.diagnostics import AuditError
from auditlang.results.reading import parse_record
from auditlang.results.schema import record_schema
from auditlang.results.stored import FORMAT_VERSION, to_json

RELEASED = Path(__file__).with_name("format-1.json")  # never regenerate it: later releases must open it as it is
PUBLISHED = Path(__file__).parents[2] / "docs/results.schema.json"


def test_the_published_schema_is_that_of_the_types():
    Draft202012Validator.check_schema(record_schema())
    assert json.loads(PUBLISHED.read_bytes()) == record_schema(), "run: auditlang schema > docs/results.schema.json"


def test_examples_open_and_hold_no_key_that_the_schema_lacks(example):
    fits_the_schema_exactly(example[1])


def test_so_does_a_public_version_that_quotes_another(office):
    office.data.write_text(office.data.read_text() + "C,0.9,5.5,1\nC,0.1,6.5,0\n")
    first = office.run("first", "--public")
    text = office.run("second", "--public", "--previous", first).read_text(encoding="utf-8")
    assert '"withheld": true' in text
    fits_the_schema_exactly(json.loads(text))


def fits_the_schema_exactly(record):
    closed = record_schema()
    for part in (closed, *closed["$defs"].values()):
        part["additionalProperties"] = False
    Draft202012Validator(closed).validate(record)
    assert parse_record(to_json(record).encode(), "results.json") == record


def test_a_record_of_the_first_format_opens_whole(office):
    stored = json.loads(RELEASED.read_bytes())
    results = auditlang.load(RELEASED)
    assert results.record == stored
    assert results["fair/approve/impact_ratio/group=B"].verdict == "fail"
    results.write("again", "json,html")
    assert json.loads(Path("again/results.json").read_bytes()) == stored
    page = Path("again/report.html").read_text(encoding="utf-8")
    assert all(answer.question in page for answer in results.answers)
    office.collect(seed=2)
    assert "within sampling error" in office.command("diff", RELEASED, office.run()).output


def without_finding_part(record):
    del next(figure for figure in record["figures"] if "power" in figure)["power"]


@pytest.mark.parametrize(
    ("damage", "expected"),
    [
        (lambda record: record.update(format_version=FORMAT_VERSION + 1, figures={}), "newer than this auditlang"),
        (lambda record: record.update(format_version="1"), "`format_version` cannot be"),
        (lambda record: record.pop("format_version"), "not an audit record"),
        (lambda record: record.pop("spec"), "it has no `spec`"),
        (without_finding_part, "has no `power`"),
        (lambda record: record["figures"].append(record["figures"][0]), "two figures have the id"),
        (lambda record: record["figures"].clear(), "which it does not hold"),
        (lambda record: record["figures"].append(3), "cannot be"),
        (lambda record: record["figures"][0].update(estimate="1"), r"\(fair/.*cannot be"),
        (lambda record: record["figures"][0].update(estimate=float("nan")), "NaN"),
        (lambda record: record["figures"][0].update(estimate=10**400), "not a number that a record stores"),
        (lambda record: record["analyses"][0]["framing"][0].update(shape="script"), "damaged"),
    ],
)
def test_a_newer_or_damaged_record_is_refused(damage, expected):
    record = json.loads(RELEASED.read_bytes())
    damage(record)
    with pytest.raises(AuditError, match=expected):
        parse_record(json.dumps(record).encode(), "results.json")


@pytest.mark.parametrize(
    ("raw", "expected"),
    [
        (b"", "it is empty"),
        (b"a,b\n1,2\n", "not JSON"),
        (b"\xff\x00\x81", "not JSON"),
        (b"[1]", "not an audit record"),
        (b'{"a":' * 100_000, "damaged"),
        (b'{\n"format_version": 1,\n"spec', "results.json:3: .* cut short"),
        (b'{"verdict": "pass", "verdict": "fail"}', "appears twice"),
    ],
    ids=range(7),
)
def test_other_files_are_refused(tmp_path, raw, expected):
    (tmp_path / "results.json").write_bytes(raw)
    with pytest.raises(AuditError, match=expected):
        auditlang.load(tmp_path)
