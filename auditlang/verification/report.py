"""Checking a PDF's pages and signature, and that it carries the record beside it."""

from pathlib import Path

from auditlang import wording
from auditlang.api.filed import Filed, open_filed
from auditlang.diagnostics import AuditError
from auditlang.report import standby
from auditlang.verification.evidence import Evidence
from auditlang.verification.outcome import Outcome
from auditlang.verification.spec import is_attached_as_recorded


def check_report(path: Path, filed: Filed, evidence: Evidence, outcome: Outcome) -> None:
    """The PDF that was named or, in a folder that was named, the one beside the record."""
    pdf = filed.pdf
    if path.is_dir() and (beside := path / "report.pdf").exists():
        try:
            report = open_filed(beside)
        except AuditError as problem:
            outcome.changed.append(f"{beside} is not this record’s report: {problem.diagnostics[0].cause}.")
            return
        pdf = report.pdf
        if pdf is None:
            outcome.changed.append(f"{beside} is not a PDF.")
        elif report.record != filed.record:
            outcome.changed.append(f"The record that is attached to {beside} is not the one in results.json.")
            filed = report
        elif report.spec is not None and not is_attached_as_recorded(report.spec, filed.record["spec"]):
            outcome.changed.append(f"The spec that is attached to {beside} has changed since the audit.")
    if path.is_dir() and (others := sorted(own.name for own in path.glob("*") if own.suffix in (".html", ".xlsx"))):
        outcome.notes.append(f"{wording.listed(others)}: only results.json and report.pdf are checked.")
    if pdf is None:
        if evidence.trusted:
            outcome.changed.append("`--trust` asks for a signature, and only a PDF can have one.")
        return
    from auditlang.report.proofreading import proofread
    from auditlang.report.signatures import check_signatures
    from auditlang.report.style import load_style

    templates = load_style(None, evidence.brand).templates if evidence.brand else None
    pages = standby.call(proofread, pdf, filed.record, templates, evidence.accept_templates)
    for checked in (pages, check_signatures(pdf, evidence.trusted)):
        outcome.agreed += checked.agreed
        outcome.changed += checked.changed
        outcome.lacking += checked.lacking
        outcome.notes += checked.unchecked
