"""The files inside a PDF report: putting them in, and taking them out."""

from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass
from typing import Any

from auditlang.diagnostics import Diagnostic, error, shown
from auditlang.report.style import STANDARD, Style
from auditlang.results.reading import DamagedRecord
from auditlang.results.stored import to_json

RECORD_NAME, STYLE_NAME = "results.json", "style.json"
_ASK_AGAIN = "ask for the PDF as `auditlang run` wrote it"


@dataclass(frozen=True)
class Attachment:
    name: str
    content: bytes
    media_type: str
    relationship: str  # to the pages, in PDF/A-3's terms
    description: str


@dataclass(frozen=True)
class Attached:
    record: bytes
    spec_name: str | None
    spec: bytes | None
    style: bytes | None
    others: tuple[str, ...] = ()  # the names of files that no run attaches


def to_attach(record: dict[str, Any], spec: bytes | None, style: Style) -> list[Attachment]:
    spec = "".join(f"{line}\n" for line in record["spec"]["lines"]).encode() if spec is None else spec
    name = record["spec"]["file"]
    name += ".audit" if name in (RECORD_NAME, STYLE_NAME) else ""
    attachments = [
        Attachment(RECORD_NAME, to_json(record).encode(), "application/json", "Data", "The record behind these pages"),
        Attachment(name, spec, "text/plain", "Source", "The spec of this audit"),
    ]
    if style != STANDARD:
        attachments += [Attachment(STYLE_NAME, style.to_bytes(), "application/json", "Supplement", "Paper and brand")]
    return sorted(attachments, key=lambda attachment: attachment.name.encode())  # as a PDF's name tree must be


@contextmanager
def opened(pdf: bytes) -> Iterator[Any]:
    import pypdfium2

    try:
        with closing(pypdfium2.PdfDocument(pdf)) as document:
            yield document
    except pypdfium2.PdfiumError as problem:
        raise error(f"the PDF cannot be read: {problem}", _ASK_AGAIN) from None


def attachments_of(pdf: bytes) -> Attached:
    found: dict[str, bytes] = {}
    with opened(pdf) as document:
        for attachment in map(document.get_attachment, range(document.count_attachments())):
            if (name := attachment.get_name()) in found:
                raise DamagedRecord(Diagnostic(f"the PDF has two attachments named {shown(name)}", _ASK_AGAIN))
            found[name] = bytes(attachment.get_data())
    if RECORD_NAME not in found:
        raise error(f"the PDF has no {RECORD_NAME} attached", f"{_ASK_AGAIN}; printing one drops its attachments")
    record, style = found.pop(RECORD_NAME), found.pop(STYLE_NAME, None)
    spec_name, *others = sorted(found, key=lambda name: not name.endswith(".audit")) or [""]
    return Attached(record, spec_name or None, found.get(spec_name), style, tuple(others))
