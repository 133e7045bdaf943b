"""Checking a PDF's pages and signatures."""

from collections.abc import Sequence
from pathlib import Path

from auditlang.report.signatures import check_signatures
from auditlang.report.style import load_style
from auditlang.results.layout import Stored
from auditlang.verification.evidence import Evidence
from auditlang.verification.outcome import Outcome


def check_report(
    name: str, pdf: bytes, record: Stored, evidence: Evidence, trusted: Sequence[Path], outcome: Outcome
) -> None:
    from auditlang.report.proofreading import proofread

    templates = load_style(None, evidence.brand).templates if evidence.brand else None
    pages = proofread(pdf, record, templates, evidence.accept_templates)
    for checked in (pages, check_signatures(pdf, trusted)):
        for section, lines in (
            (outcome.agreed, checked.agreed),
            (outcome.changed, checked.changed),
            (outcome.unsettled, checked.unsettled),
            (outcome.lacking, checked.lacking),
            (outcome.notes, checked.unchecked),
        ):
            section.extend(f"{name}: {line}" for line in lines)
