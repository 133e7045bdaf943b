"""A record as it was filed: alone, attached to its PDF, or in a folder."""

from dataclasses import dataclass
from pathlib import Path

from auditlang.results.layout import Stored
from auditlang.results.reading import parse_record, read_bytes, record_file


@dataclass(frozen=True)
class Filed:
    record: Stored
    path: Path
    pdf: bytes | None = None
    spec: bytes | None = None  # the one that is attached


def open_filed(path: Path) -> Filed:
    path = record_file(path)
    raw = read_bytes(path)
    if not raw.startswith(b"%PDF"):
        return Filed(parse_record(raw, str(path)), path)
    from auditlang.report.attachments import attachments_of

    attached = attachments_of(raw)
    return Filed(parse_record(attached.record, f"results.json in {path}"), path, raw, attached.spec)
