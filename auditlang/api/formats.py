"""The files that a record can become."""

from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

from auditlang.api.origins import Origin
from auditlang.diagnostics import AuditError, Diagnostic, error, shown
from auditlang.report.style import Style
from auditlang.results.stored import posted_topics, to_json

FILE_NAMES = {"json": "results.json", "html": "report.html", "pdf": "report.pdf", "xlsx": "tables.xlsx"}
SUMMARY_NAME = "summary.html"  # written whatever the formats, if a standard requires one to be posted
ALL_FILE_NAMES = (*FILE_NAMES.values(), SUMMARY_NAME)
DEFAULT_FORMATS = ("json", "html", "pdf")


class PdfNotWritten(AuditError):
    """This machine cannot print the report. `written` lists the other files, which were written."""

    def __init__(self, why: Diagnostic, written: Sequence[Path] = ()) -> None:
        super().__init__(why)
        self.written = list(written)


def choose_formats(formats: str | Iterable[str]) -> list[str]:
    asked = formats if isinstance(formats, Iterable) and not isinstance(formats, str) else str(formats).split(",")
    chosen = list(dict.fromkeys(str(kind).strip().lower() for kind in asked)) or [""]
    for kind in chosen:
        if kind not in FILE_NAMES:
            raise error(f"{shown(kind)} is not a format", f"choose among {', '.join(FILE_NAMES)}, separated by commas")
    return chosen


def render(
    record: dict[str, Any], formats: Sequence[str], spec: bytes | None, style: Style
) -> tuple[dict[str, bytes], Diagnostic | None]:
    """The bytes by file name and, if the PDF is missing among them, why."""
    contents, no_pdf = {}, None
    if "json" in formats:
        contents["json"] = to_json(record).encode()
    if "xlsx" in formats:
        from auditlang.report.workbook import render_workbook

        contents["xlsx"] = render_workbook(record)
    if {"html", "pdf"} & set(formats):
        from auditlang.report.pages import render_html

        html = render_html(record, style)
        if "html" in formats:
            contents["html"] = html.encode()
        if "pdf" in formats:
            from auditlang.report.attachments import to_attach
            from auditlang.report.pdf import PangoMissing, render_pdf

            try:
                contents["pdf"] = render_pdf(html, to_attach(record, spec, style))
            except PangoMissing as problem:
                no_pdf = Diagnostic("Pango cannot be loaded", f"Install it: {problem.fix}")
            except AuditError as problem:
                no_pdf = problem.diagnostics[0]
    named = {FILE_NAMES[kind]: content for kind, content in contents.items()}
    if posted_names(record):
        from auditlang.report.pages import render_summary

        named[SUMMARY_NAME] = render_summary(record, style).encode()
    return {name: Origin.of_record(record).marked(name, content, style) for name, content in named.items()}, no_pdf


def posted_names(record: dict[str, Any]) -> list[str]:
    return [SUMMARY_NAME] if posted_topics(record) else []
