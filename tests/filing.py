"""A small report, and ways to alter a PDF."""

import io
import json
import shutil
import subprocess
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory

import pytest
from pypdf import PdfReader, PdfWriter

import auditlang
from auditlang.report.attachments import to_attach
from auditlang.report.pages import render_html
from auditlang.report.pdf import render_pdf
from auditlang.report.style import STANDARD
from auditlang.results.stored import to_json

EXAMPLES = sorted(Path("specs").glob("*.audit"))
SPEC = """audit "A small audit" { auditor: "An auditor" }
data rows = "rows.csv"
population { from: rows }
policy hired { effect: benefit }
criteria c {
  policy: hired
  by: group
  independence: ratio >= 80%
}
"""


@cache
def _stored(labels):
    with TemporaryDirectory() as folder:
        rows = "".join(f'"{label}",{int(row < 20 + 30 * i)}\n' for i, label in enumerate(labels) for row in range(200))
        Path(folder, "rows.csv").write_text("group,hired\n" + rows, encoding="utf-8")
        Path(folder, "small.audit").write_text(SPEC)
        return json.dumps(auditlang.run(Path(folder, "small.audit")).record)


@cache
def example_record(spec):
    return json.loads(to_json(auditlang.run(spec).record))


def small_record(labels=("North", "South")):
    return json.loads(_stored(tuple(labels)))


def pdf_of(record, style=STANDARD, html=None):
    return render_pdf(html or render_html(record, style), to_attach(record, None, style))


@cache
def small_pdf():
    return pdf_of(small_record())


def pages_of(pdf):
    return PdfReader(io.BytesIO(pdf)).pages


def edited(pdf, edit, **options):
    writer = PdfWriter(io.BytesIO(pdf), **options)
    edit(writer)
    writer.write(stream := io.BytesIO())
    return stream.getvalue()


def assert_conform(folder, pdfs):
    if not shutil.which("verapdf"):
        pytest.skip("veraPDF is not on the PATH, so PDF/A and PDF/UA conformance went unchecked")
    paths = [folder / f"conform-{name}.pdf" for name in pdfs]
    for path, pdf in zip(paths, pdfs.values(), strict=True):
        path.write_bytes(pdf)
    output = subprocess.run(["verapdf", "--format", "json", *paths], capture_output=True, check=False).stdout
    broken = {
        (Path(job["itemDetails"]["name"]).name, result["profileName"].split()[0]): [
            rule["description"] for rule in result["details"]["ruleSummaries"]
        ]
        for job in json.loads(output)["report"]["jobs"]
        for result in job["validationResult"]
    }
    assert broken == {(path.name, profile): [] for path in paths for profile in ("PDF/A-3a", "PDF/UA-1")}
