"""Verifying a PDF, a public version, and a record that quotes an earlier one."""

import io
import json
from pathlib import Path

import pytest
from pypdf import PdfWriter

from auditlang.report import overrides, pages, proofreading
from auditlang.report.attachments import to_attach
from auditlang.report.style import STANDARD
from tests.proofs import first_pages, printed, share_proofs

GAP = "price/rate/total/group=B"


@pytest.fixture(autouse=True)
def short_reports(monkeypatch):
    """Of two pages, since tests/report covers how pages are compared."""
    share_proofs(monkeypatch)
    for user in (pages, proofreading):
        monkeypatch.setattr(user, "render_html", first_pages)


def test_a_pdf_verifies_until_its_pages_or_its_record_are_changed(office):
    record = json.loads(office.run(formats="json,pdf").read_bytes())
    intact = office.command("verify", "out")
    assert intact.exit_code == 0 and "pages say what the attached record says" in intact.stdout
    assert "No changes" in office.command("diff", "out/report.pdf", "out/results.json").stdout

    shortened = PdfWriter(clone_from="out/report.pdf")
    shortened.remove_page(0)
    shortened.write("shortened.pdf")
    result = office.command("verify", "shortened.pdf", "--data", "loans=audits/data/loans.csv")
    assert result.exit_code == 1 and "age" in result.stdout.partition("\n\n")[0]
    assert "figures agree when recomputed" in result.stdout

    # In a folder, the PDF's attachments count as much as they do when it is named.
    whole = Path("out/report.pdf").read_bytes()
    for change, expected in [
        (lambda files: files[1].get_object()["/EF"]["/F"].set_data(b"audit"), "spec that is attached"),
        (lambda files: files.__delitem__(slice(2)), "no longer attached"),
        (lambda files: files.extend(files[2:]), "two attachments"),
    ]:
        writer = PdfWriter(clone_from=io.BytesIO(whole))
        change(writer.root_object["/Names"]["/EmbeddedFiles"]["/Names"])
        writer.write("out/report.pdf")
        result = office.command("verify", "out")
        assert result.exit_code == 1 and expected in result.stdout.partition("\n\n")[0]

    # A forger who sets the pages again from an edited record is caught by recomputing.
    next(figure for figure in record["figures"] if figure["id"] == GAP)["estimate"] = 0.01
    forged = printed(first_pages(record), to_attach(record, office.spec.read_bytes(), STANDARD))
    Path("out/report.pdf").write_bytes(forged)
    result = office.command("verify", "out/report.pdf")
    assert result.exit_code == 1 and f"{GAP}: estimate is 0.01" in result.stdout


def test_templates_in_the_pdf_count_only_if_the_verifier_brings_or_accepts_them(office, monkeypatch):
    monkeypatch.setattr(overrides, "check_overrides", lambda *_: None)  # slow, and it sees nothing in a recolored chart
    for folder, rules in (("forged", "figure { opacity: 0 }"), ("honest", "h1 { font-size: 2em }")):
        Path(folder).mkdir()
        Path(folder, "brand.toml").touch()
        Path(folder, "brand.css").write_text(rules)
    office.run("out", "--brand", "forged", formats="pdf")
    plain, accepted, same, other = (
        office.command("verify", "out/report.pdf", *options)
        for options in ([], ["--accept-templates"], ["--brand", "forged"], ["--brand", "honest"])
    )
    assert [own.exit_code for own in (plain, accepted, same, other)] == [1, 0, 0, 1]
    assert "INCOMPLETE" in plain.stdout and "its own brand.css" in plain.stdout
    assert "pages say what" not in plain.stdout + accepted.stdout
    assert "they differ in brand.css" in other.stdout


def test_a_public_version_verifies_and_its_figures_are_checked(office):
    record = office.run("public", "--public")
    assert office.command("verify", record).exit_code == 0
    office.edit(record, lambda _, figures: figures[GAP].update(estimate=0.01))
    result = office.command("verify", record)
    assert result.exit_code == 1 and GAP in result.stdout


def test_a_public_version_cannot_quote_a_full_record(office):
    result = office.command("run", office.spec, "--public", "--previous", office.run(), "--format", "json")
    assert result.exit_code == 2 and "could reveal" in result.stderr


def test_the_report_says_what_changed_since_the_last_audit(office):
    first = office.run("first")
    office.collect(seed=2, rate_gap=0)
    office.replace(office.spec, ">= 80%", ">= 40%")
    office.replace(office.spec, "separation: gap <= 5%", "")
    second = office.run("second", "--previous", first, formats="json,html")
    page = second.with_name("report.html").read_text(encoding="utf-8")
    for words in ("Since the last audit", "1 question was dropped", "tolerance was loosened", "beyond sampling error"):
        assert words in page
    alone = office.command("verify", second)
    assert alone.exit_code == 0 and "--previous" in alone.stdout
    assert office.command("verify", second, "--previous", first).exit_code == 0
    assert office.command("verify", second, "--previous", second).exit_code == 1
    office.edit(second, lambda record, _: record["since"].update(summary="Nothing changed."))
    result = office.command("verify", second)
    assert result.exit_code == 1 and "since.summary" in result.stdout
