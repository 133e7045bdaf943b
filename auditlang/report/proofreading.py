"""Whether a PDF's pages still say what its record says. They are set again from the record, and compared."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import Any

from auditlang.diagnostics import AuditError, printable, shown
from auditlang.report.attachments import attachments_of, opened, to_attach
from auditlang.report.page_changes import overlaid_pages, page_changes, property_changes
from auditlang.report.pages import render_html
from auditlang.report.pdf import PangoMissing, render_pdf
from auditlang.report.pdf_check import PdfCheck
from auditlang.report.style import STANDARD, Style
from auditlang.results.releases import other_release
from auditlang.text import wording

_FAITHFUL = "say what the attached record says"


def proofread(
    pdf: bytes, record: dict[str, Any], templates: Mapping[str, str] | None = None, accept_templates: bool = False
) -> PdfCheck:
    """`templates` is the verifier's own copy of the firm's. Those in the PDF are the auditor's word, and no more."""
    attached, checked = attachments_of(pdf), PdfCheck()
    style = STANDARD if attached.style is None else Style.from_bytes(attached.style)
    is_overridden = False
    try:
        is_overridden = _set_again(pdf, record, attached.spec, style, checked)
    except PangoMissing as problem:
        checked.lacking.append(f"The pages, because Pango cannot be loaded. Install it: {problem.fix}")
    except AuditError as problem:
        if not other_release(record):
            raise
        checked.changed.append(f"They cannot be set again: {problem.diagnostics[0].cause}.")
    if checked.changed and other_release(record):
        checked = PdfCheck(unsettled=[f"The pages. The first difference:\n{checked.changed[0]}"])

    # The rest holds whichever release set the pages.
    with opened(pdf) as given:
        checked.changed += overlaid_pages(given)
    checked.changed += [f"The attachment {shown(name)} is no part of the report." for name in attached.others]
    if attached.spec is None:
        checked.changed.append("The spec is no longer attached to the PDF.")
    if style.logo:
        checked.unchecked.append("The logo on page 1, which is the firm’s own.")
    if templates is not None:
        _compare_templates(style.templates, templates, checked)
    elif is_overridden:
        doubt = (
            f"Whether the pages show what the record says: the PDF brings its own {_names(style.templates)}, "
            "which could cover words or redraw a chart."
        )
        if accept_templates:
            checked.unchecked.append(f"{doubt} You accepted that.")
        else:
            checked.lacking.append(f"{doubt} Pass a copy that you trust as `--brand FOLDER`, or `--accept-templates`.")
    return checked


def _set_again(pdf: bytes, record: dict[str, Any], spec: bytes | None, style: Style, checked: PdfCheck) -> bool:
    """Adds how the PDF differs from this release's, and tells whether a firm's templates shape it."""
    html = render_html(record, style)
    is_overridden = bool(style.templates) and html != render_html(record, replace(style, templates={}))
    proof = render_pdf(html, to_attach(record, spec, style))
    with opened(pdf) as given, opened(proof) as expected:
        checked.changed += [] if pdf == proof else page_changes(given, expected) + property_changes(given, expected)
        if checked.changed:
            checked.unchecked += _other_software(given, expected)
        elif not overlaid_pages(given):
            what = "are what the firm’s templates make of the attached record" if is_overridden else _FAITHFUL
            checked.agreed.append(f"All {len(given)} pages {what}.")
            if pdf != proof and not (pdf.startswith(proof) and b"/ByteRange" in pdf[len(proof) :]):
                checked.unchecked.append("Bookmarks, tags and other metadata, as other software saved this file.")
    if is_overridden:
        from auditlang.report.overrides import check_overrides

        check_overrides(record, style, checked)
    return is_overridden


def _compare_templates(attached: Mapping[str, str], trusted: Mapping[str, str], checked: PdfCheck) -> None:
    if unlike := sorted(name for name in {*attached, *trusted} if attached.get(name) != trusted.get(name)):
        checked.changed.append(f"The PDF’s templates are not those of `--brand`: they differ in {_names(unlike)}.")
    else:
        checked.agreed.append("The PDF’s templates are those of `--brand`.")


def _names(templates: Iterable[str]) -> str:
    return wording.listed(map(printable, templates))


def _other_software(given: Any, expected: Any) -> list[str]:
    """A PDF's word about what made it excuses no difference, for a forger can write that too."""
    then, now = (document.get_metadata_value("Producer").partition(";")[0] for document in (given, expected))
    advice = f"Whether the pages differ only because they were set with {shown(then)}: verify with the same."
    return [advice] if then != now and then.split()[:1] == now.split()[:1] else []
