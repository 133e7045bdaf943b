"""Checking each file that was written from a record: the one that was named, or all of those in a folder."""

import os
import re
from pathlib import Path

from auditlang.api.filed import Filed, open_filed
from auditlang.api.formats import ALL_FILE_NAMES
from auditlang.api.origins import Origin
from auditlang.diagnostics import AuditError
from auditlang.report.signatures import is_signed
from auditlang.text import wording
from auditlang.verification.copies import check_page, check_workbook
from auditlang.verification.evidence import Evidence
from auditlang.verification.outcome import Outcome
from auditlang.verification.report import check_report
from auditlang.verification.spec import is_attached_as_recorded

_SUFFIXES = (".pdf", ".html", ".xlsx")
_SIGNED_NAME = re.compile(r"report(-signed)+\.pdf")


def check_files(path: Path, filed: Filed, evidence: Evidence, outcome: Outcome) -> None:
    origin = Origin.of_record(filed.record)
    found = _written_in(path, origin, outcome) if path.is_dir() else []
    reports = {filed.path: filed.pdf} if filed.pdf else {}
    outcome.files += [file.name for file in found if file != filed.path]
    for file in found:
        if file.suffix == ".pdf" and file != filed.path and (pdf := _report_of(filed, file, outcome)):
            reports[file] = pdf
    signed = [file for file, pdf in reports.items() if is_signed(pdf)]
    if evidence.trusted and not signed:
        outcome.changed.append("`--trust` asks for a signature, and no PDF that was checked has one.")
    for file, pdf in reports.items():
        if file not in signed and _SIGNED_NAME.fullmatch(file.name):
            outcome.changed.append(f"{file.name} has no signature.")
        check_report(file.name, pdf, filed.record, evidence, evidence.trusted if file in signed else (), outcome)
    for file in (file for file in found if file.suffix != ".pdf"):
        if Origin.of_file(file) != origin:
            outcome.changed.append(f"{file.name} is not as a run of this spec wrote it: it lacks the closing mark.")
        elif file.suffix == ".xlsx":
            check_workbook(file, filed.record, outcome)
        else:
            check_page(file, filed.record, list(reports.values()), evidence, outcome)


def _written_in(folder: Path, origin: Origin, outcome: Outcome) -> list[Path]:
    """Known by name or, like a renamed copy or what `sign --out` wrote, by the spec that they came from."""
    files = sorted(file for file in folder.iterdir() if file.suffix in _SUFFIXES and os.path.isfile(file))  # noqa: PTH113
    written = [
        file
        for file in files
        if file.name in ALL_FILE_NAMES
        or _SIGNED_NAME.fullmatch(file.name)
        or ((other := Origin.of_file(file)) and other.spec == origin.spec)
    ]
    if others := [file.name for file in files if file not in written]:
        outcome.notes.append(f"{wording.listed(others)}, as a report: nothing shows that a run of this spec wrote it.")
    return written


def _report_of(filed: Filed, file: Path, outcome: Outcome) -> bytes | None:
    """The PDF, if it carries the record."""
    try:
        report = open_filed(file)
    except AuditError as problem:
        outcome.changed.append(f"{file.name} is not this record’s report: {problem.diagnostics[0].cause}.")
        return None
    if report.pdf is None:
        outcome.changed.append(f"{file.name} is not a PDF.")
    elif report.record != filed.record:
        outcome.changed.append(
            f"The record that is attached to {file.name} is not the one in {filed.path.name}. One was edited, or is "
            "from another run."
        )
        return None
    elif report.spec is not None and not is_attached_as_recorded(report.spec, filed.record["spec"]):
        outcome.changed.append(f"The spec that is attached to {file.name} has changed since the audit.")
    return report.pdf
