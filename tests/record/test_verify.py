import json
import shutil
from pathlib import Path

import pytest

GAP = "price/rate/total/group=B"


def changed(office, *arguments):
    """What a failed verification lists as changed."""
    result = office.command("verify", *arguments)
    assert result.exit_code == 1
    assert result.stdout.startswith("Changed\n")
    return result.stdout.partition("\n\n")[0]


def verified(office, *arguments):
    result = office.command("verify", *arguments)
    assert result.exit_code == 0, result.output
    return result.stdout


def test_an_untouched_record_verifies_and_nothing_is_written(office):
    record = office.run()
    before = {path: path.stat().st_mtime_ns for path in office.folder.rglob("*")}
    assert "agree when recomputed" in verified(office, record)
    assert before == {path: path.stat().st_mtime_ns for path in office.folder.rglob("*")}


def test_a_changed_spec_is_named_with_its_change(office):
    record = office.run()
    shutil.copy(office.spec, office.data.parent)  # an intact copy further off must not hide it
    office.replace(office.spec, ">= 80%", ">= 50%")
    found = changed(office, record)
    assert "loans.audit has changed" in found
    assert "`independence: ratio >= 80%` became `independence: ratio >= 50%`" in found
    assert "loans.csv" not in found and "figure" not in found


def test_one_changed_cell_is_named_with_the_figures_that_it_moves(office):
    record = office.run()
    lines = office.data.read_text().splitlines()
    lines[1] = ",".join([*lines[1].split(",")[:2], "9.99", lines[1][-1]])
    office.data.write_text("\n".join(lines) + "\n")
    found = changed(office, record)
    assert "data/loans.csv has changed" in found and GAP in found
    assert "loans.audit" not in found


def test_changed_data_on_which_the_audit_cannot_run_is_named(office):
    record = office.run()
    office.replace(office.data, "score", "points")
    assert "loans.csv has changed" in changed(office, record)


@pytest.mark.parametrize(
    ("tamper", "expected"),
    [
        (lambda _, figures: figures[GAP].update(estimate=figures[GAP]["estimate"] * 1.000001), f"{GAP}: estimate"),
        (lambda _, figures: figures[GAP].update(verdict="pass"), f"{GAP}: verdict is “pass”"),
        (lambda _, figures: figures[GAP].update(interpretation="All is well."), "All is well."),
        (lambda _, figures: figures[GAP].pop("p"), "p is absent"),
        (lambda _, figures: figures["population/rows"].update(estimate=1501), "population/rows"),
        (lambda record, figures: record["figures"].remove(figures[GAP]), GAP),
        (lambda record, figures: record["figures"].append(figures[GAP] | {"id": "extra"}), "extra is in the record"),
        (lambda record, _: record["analyses"].pop(), "] is absent in the record"),
        (lambda record, _: record["does_not_show"].pop(0), "does_not_show[0]"),
        (lambda record, _: record["audit"].update(auditor="Someone else"), "audit.auditor"),
        (lambda record, _: record["spec"]["lines"].pop(-2), "record’s copy of the spec was altered"),
        (lambda record, _: record["data"][0].update(rows=9), "count of the rows"),
        (lambda record, _: record["data"].clear(), "loans.csv was added"),
        (lambda record, _: record.update(shows=[], versions=record["versions"] | {"numpy": "1.0"}), "numpy 1.0"),
    ],
)
def test_an_edited_record_is_caught(office, tamper, expected, monkeypatch):
    record = office.run()
    honest = record.read_bytes()
    monkeypatch.setattr("auditlang.runner.Run.record", lambda *_: json.loads(honest))  # a rerun's, without its time
    office.edit(record, tamper)
    assert expected in changed(office, record)


def test_another_machines_last_digit_and_versions_are_accepted(office):
    def elsewhere(record, figures):
        figures[GAP]["se"] *= 1 + 1e-9
        record["versions"]["numpy"] = "2.0.0"

    office.edit(record := office.run(), elsewhere)
    assert "numpy went from 2.0.0" in verified(office, record)


def test_moved_files_are_named_with_options(office):
    record = office.run()
    office.spec.rename("renamed.audit")
    office.data.rename("export.csv")
    assert "export.csv" in verified(office, record, "--spec", "renamed.audit", "--data", "loans=export.csv")
    for wrong in (["--data", "loans=nowhere.csv"], ["--data", "lons=export.csv"], ["--spec", "nowhere.audit"]):
        assert office.command("verify", record, *wrong).exit_code == 2


def test_moved_data_needs_no_name(office):
    record = office.run()
    Path("year=2027").mkdir()
    moved = office.data.rename("year=2027/loans.csv").absolute()
    for place in (moved, moved.parent):
        assert "year=2027/loans.csv" in verified(office, record, "--data", place)
    assert office.command("verify", record, "--data", "out").exit_code == 2


def test_files_are_found_beside_the_record_from_any_folder(office, monkeypatch):
    record = office.run()
    office.data.rename(record.with_name("loans.csv"))
    Path("empty").mkdir()
    monkeypatch.chdir("empty")
    assert "audits/loans.audit has the recorded fingerprint" in verified(office, record)


def test_a_record_that_is_cut_short_has_changed(office):
    record = office.run()
    record.write_bytes(record.read_bytes()[:500])
    assert "cut short" in changed(office, record)


def test_data_that_the_run_was_given_is_found_by_its_name(office):
    office.data.rename("march.csv")
    office.collect(seed=1)
    assert "march.csv" in verified(office, office.run("out", "--data", "loans=march.csv"))


def test_a_file_added_to_a_pattern_is_named(office):
    office.replace(office.spec, "loans.csv", "*.csv")
    record = office.run()
    verified(office, record)
    shutil.copy(office.data, office.data.with_name("more.csv"))
    assert "more.csv was added" in changed(office, record)


def test_without_the_data_it_says_what_it_could_not_check(office):
    record = office.run()
    office.data.unlink()
    result = office.command("verify", record)
    assert result.exit_code == 1
    agreed, unchecked, conclusion = result.stdout.split("\n\n")
    assert "loans.audit has the recorded fingerprint" in agreed
    assert "--data loans=PATH" in unchecked and "none was recomputed" in unchecked
    assert conclusion.startswith("INCOMPLETE")
    assert "INCOMPLETE" in verified(office, record, "--without-data")
    office.replace(office.spec, "0.25", "2.5")
    assert "tolerance: 2.5" in changed(office, record, "--without-data")


def test_without_the_spec_file_the_records_own_copy_must_fit_its_fingerprint(office):
    record = office.run()
    office.spec.unlink()
    assert "was not found" in verified(office, record, "--data", f"loans={office.data}")
    office.edit(record, lambda own, _: own["spec"]["lines"].insert(0, "# Approved"))
    result = office.command("verify", record, "--data", f"loans={office.data}")
    assert result.exit_code == 1 and "does not give the recorded fingerprint" in result.stdout


def test_a_newer_record_is_refused_and_not_called_changed(office):
    office.edit(record := office.run(), lambda own, _: own.update(format_version=99))
    result = office.command("verify", record)
    assert result.exit_code == 2 and "newer" in result.stderr
    assert office.command("verify", Path("nothing.json")).exit_code == 2


def test_a_table_needs_its_engine(office):
    office.replace(office.spec, '= "data/loans.csv"', '{ table: "audits.loans" }')
    record = office.run("out", "--data", f"loans={office.data}")
    assert "loans.csv" in verified(office, record, "--data", f"loans={office.data}")
    office.edit(record, lambda own, _: own["data"][0].update(file="table:audits.loans", rows=1500))
    assert "Pass `--engine URL`" in verified(office, record, "--without-data")
