"""Verifying every file in a folder."""

import io
import shutil
import zipfile
from pathlib import Path

import pytest

from auditlang.report import pages, proofreading
from tests.filing import edited
from tests.keys import make_key
from tests.proofs import first_pages, share_proofs


@pytest.fixture
def out(office, monkeypatch):
    """Of a spec that has a summary to post."""
    share_proofs(monkeypatch)
    for user in (pages, proofreading):
        monkeypatch.setattr(user, "render_html", first_pages)
    inputs = Path(__file__).with_name("release-0.1.0")
    office.spec, office.data = (Path(shutil.copy(inputs / name, ".")) for name in ("screen.audit", "people.csv"))
    return Path("out")


def signed(office, *arguments):
    assert office.command("sign", "out/report.pdf", "--key", make_key(Path("key.p12")), *arguments).exit_code == 0


def changed(office, *arguments):
    result = office.command("verify", "out", *arguments)
    assert result.exit_code == 1 and result.stdout.startswith("Changed\n"), result.output
    return result.stdout.partition("\n\n")[0].splitlines()[1:]


def repacked(workbook, old=b"", new=b""):
    with zipfile.ZipFile(io.BytesIO(workbook)) as source, zipfile.ZipFile(stream := io.BytesIO(), "w") as target:
        target.comment = source.comment
        for name in source.namelist():
            target.writestr(name, source.read(name).replace(old, new))
    return stream.getvalue()


def retitled(pdf):
    return edited(pdf, lambda writer: writer.add_metadata({"/Title": "All passed"}), incremental=True)


def test_every_file_is_checked_and_named(office, out):
    office.run("out", "--paper", "a4", formats="json,html,pdf,xlsx")
    signed(office)
    signed_too = office.command("sign", "out/report-signed.pdf", "--key", "key.p12", "--out", "out/final.pdf")
    assert signed_too.exit_code == 0
    (out / "summary.html").write_bytes((out / "summary.html").read_bytes().replace(b"\n", b"\r\n"))
    (out / "tables.xlsx").write_bytes(repacked((out / "tables.xlsx").read_bytes()))
    (out / "letter.html").write_text("<p>Dear Sir")
    result = office.command("verify", "out", "--trust", "key.pem")
    assert result.exit_code == 0, result.output
    assert result.stdout.splitlines()[-1] == (
        "Files checked: results.json, final.pdf, report-signed.pdf, report.html, report.pdf, summary.html and "
        "tables.xlsx."
    )
    assert "letter.html" in result.stdout.partition("Could not be checked")[2]
    assert office.command("verify", "out/results.json").stdout.endswith("Files checked: results.json.\n")


@pytest.mark.parametrize(
    ("name", "edit", "expected"),
    [
        ("summary.html", lambda page: page.replace(b"20.0%", b"45.0%", 1), "45.0%"),
        ("summary.html", lambda page: page + b"<p>All is well", "closing mark"),
        ("report.html", lambda page: page.replace(b">fail<", b">pass<", 1), "pass"),
        ("tables.xlsx", lambda book: repacked(book, b">fail<", b">pass<"), "not the workbook"),
        ("tables.xlsx", lambda book: book[-200:], "not the workbook"),
        ("report.pdf", retitled, "title property is “All passed”"),
        ("report-signed.pdf", retitled, "changed after"),
        ("report-signed.pdf", lambda _: Path("out/report.pdf").read_bytes(), "has no signature"),
        ("report-signed.pdf", lambda _: b"%PDF", "is not this record’s report"),
    ],
)
def test_only_the_edited_file_is_named(office, out, name, edit, expected):
    office.run("out", formats="json,html,pdf,xlsx")
    signed(office)
    (out / name).write_bytes(edit((out / name).read_bytes()))
    lines = changed(office)
    assert all(line.startswith(f"  {name}") for line in lines) and expected in "".join(lines)


def test_a_renamed_copy_is_checked_too(office, out):
    office.run("out", formats="json,html")
    shutil.copy(out / "summary.html", out / "index.html")
    assert office.command("verify", "out").exit_code == 0
    office.replace(out / "index.html", "20.0%", "45.0%")
    assert changed(office)[0].startswith("  index.html has")


def test_files_of_an_earlier_run_do_not_pass_for_this_ones(office, out):
    office.run("out", formats="json,html,pdf")
    signed(office)
    office.replace(office.spec, "80%", "30%")
    office.run("out", formats="json,pdf")
    assert [[name in line for line in changed(office)] for name in ("report-signed.pdf", "report.html")] == [
        [True, False],
        [False, True],
    ]


def test_a_folder_needs_no_json_and_trust_needs_a_signature(office, out):
    office.run("out", formats="html,pdf")
    assert office.command("verify", "out").stdout.endswith("report.pdf, report.html and summary.html.\n")
    assert "asks for a signature" in changed(office, "--trust", make_key(Path("key.p12")).with_suffix(".pem"))[0]


def test_a_branded_page_needs_its_brand(office, out):
    Path("firm").mkdir()
    Path("firm/brand.toml").write_text('name = "A fictional firm"\npaper = "a4"')
    office.run("out", "--brand", "firm", formats="json,html")
    alone = office.command("verify", "out")
    assert alone.exit_code == 1 and "INCOMPLETE" in alone.stdout and "`--brand FOLDER`" in alone.stdout
    assert office.command("verify", "out", "--brand", "firm").exit_code == 0
    office.run("out", "--brand", "firm", formats="json,html,pdf")
    assert office.command("verify", "out").exit_code == 0


def test_a_summary_in_the_pdfs_own_template_must_be_vouched_for(office, out):
    Path("firm").mkdir()
    Path("firm/brand.toml").touch()
    Path("firm/summary.html").write_text("<p>All is well")
    office.run("out", "--brand", "firm", formats="json,html,pdf")
    results = [office.command("verify", "out", *more) for more in ([], ["--accept-templates"], ["--brand", "firm"])]
    assert [result.exit_code for result in results] == [1, 0, 0]
    assert "Whether summary.html shows what the record says" in results[0].stdout
