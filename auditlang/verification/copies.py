"""Checking an HTML page or a workbook, by writing it again from the record."""

import io
import zipfile
import zlib
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from auditlang.api.formats import FILE_NAMES, SUMMARY_NAME, render
from auditlang.api.origins import brand_mark, split_brand_mark
from auditlang.diagnostics import AuditError
from auditlang.report.attachments import attachments_of
from auditlang.report.style import PAPERS, STANDARD, Style, load_style
from auditlang.results.layout import Stored
from auditlang.results.reading import read_bytes
from auditlang.verification.evidence import Evidence
from auditlang.verification.figures import first_difference
from auditlang.verification.outcome import Outcome

_PAGES = (FILE_NAMES["html"], SUMMARY_NAME)
_QUOTED_BEFORE, _QUOTED_AFTER = 20, 40


def check_page(file: Path, record: Stored, pdfs: Sequence[bytes], evidence: Evidence, outcome: Outcome) -> None:
    """A page holds only the fingerprint of its brand, so that comes from the verifier or from a PDF beside it."""
    page, mark = _comparable(read_bytes(file))
    trusted = [STANDARD, *([load_style(None, evidence.brand)] if evidence.brand else [])]
    attached = [Style.from_bytes(stored) for pdf in pdfs if (stored := attachments_of(pdf).style)]
    style = next((style for style in (*trusted, *attached) if brand_mark(style) == mark), None)
    if style is None:
        outcome.lacking.append(f"{file.name}, which was set in a firm’s brand. Pass that as `--brand FOLDER`.")
        return
    expected = list(_pages(file.name, record, style))
    if page not in expected:
        nearest = max(expected, key=lambda other: first_difference(page, other), default=None)
        how = _quoted_difference(page, nearest) if nearest else "is not a page that the record gives"
        outcome.add_differences([f"{file.name} {how}."])
    elif not style.templates or page in _pages(file.name, record, replace(style, templates={})):
        outcome.agreed.append(f"{file.name} is what the record gives.")
    elif evidence.accept_templates or any(style.templates == other.templates for other in trusted):
        outcome.agreed.append(f"{file.name} is what the firm’s templates make of the record.")
    else:
        outcome.lacking.append(
            f"Whether {file.name} shows what the record says: it was set in templates that the PDF brings. Pass a "
            "copy that you trust as `--brand FOLDER`, or `--accept-templates`."
        )


def _comparable(page: bytes) -> tuple[bytes, bytes]:
    return split_brand_mark(page.replace(b"\r\n", b"\n"))  # git may convert line endings


def _pages(name: str, record: Stored, style: Style) -> Iterator[bytes]:
    """What a file of this name may hold, on either paper."""
    for paper in PAPERS:
        with suppress(AuditError):  # a firm's templates may not fit this release
            pages, _ = render(record, [] if name == SUMMARY_NAME else ["html"], None, replace(style, paper=paper))
            yield from (
                _comparable(page)[0] for written, page in pages.items() if written == name or name not in _PAGES
            )


def _quoted_difference(page: bytes, expected: bytes) -> str:
    at = first_difference(page, expected)
    start = max(at - _QUOTED_BEFORE, page.rfind(b"\n", 0, at) + 1)
    said, given = (
        " ".join(text[start : at + _QUOTED_AFTER].decode(errors="ignore").split()) for text in (page, expected)
    )
    line = page.count(b"\n", 0, at) + 1
    return f"has “{said}” on line {line}, where the record gives “{given}”"


def check_workbook(file: Path, record: Stored, outcome: Outcome) -> None:
    expected = render(record, ["xlsx"], None, STANDARD)[0][FILE_NAMES["xlsx"]]
    if _have_the_same_parts(read_bytes(file), expected):
        outcome.agreed.append(f"{file.name} is what the record gives.")
    else:
        outcome.add_differences([f"{file.name} is not the workbook that the record gives."])


def _have_the_same_parts(workbook: bytes, expected: bytes) -> bool:
    """Another machine may compress them differently."""
    try:
        with zipfile.ZipFile(io.BytesIO(workbook)) as given, zipfile.ZipFile(io.BytesIO(expected)) as proof:
            sizes = [[(part.filename, part.file_size) for part in book.infolist()] for book in (given, proof)]
            return sizes[0] == sizes[1] and all(
                given.open(name).read(size) == proof.read(name) for name, size in sizes[1]
            )
    except (zipfile.BadZipFile, zlib.error, EOFError, OSError, RuntimeError, ValueError):
        return False
