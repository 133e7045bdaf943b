import io

import pytest
from click.testing import CliRunner
from pyhanko.pdf_utils import generic
from pyhanko.pdf_utils.incremental_writer import IncrementalPdfFileWriter
from pyhanko.sign import signers
from pypdf.annotations import FreeText

from auditlang.cli.main import main
from auditlang.report.proofreading import proofread
from auditlang.report.signatures import check_signatures, open_key, sign
from tests.filing import assert_conform, edited, small_pdf, small_record
from tests.keys import make_key
from tests.proofs import opening


def short_pdf():
    return opening(small_record())


@pytest.fixture
def signed(tmp_path):
    return sign(short_pdf(), open_key(make_key(tmp_path / "key.p12"), None))


@pytest.fixture
def command(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "report.pdf").write_bytes(small_pdf())
    make_key(tmp_path / "key.p12", "pässword".encode())
    return lambda *arguments, key="key.p12", password=None: CliRunner().invoke(
        main, ["sign", "report.pdf", "--key", key, *arguments], env={"AUDITLANG_KEY_PASSWORD": password}
    )


def test_two_signatures_keep_each_other(signed, tmp_path):
    twice = sign(signed, open_key(make_key(tmp_path / "second.p12"), None), "Reviewed")
    checked = check_signatures(twice, [tmp_path / "key.pem", tmp_path / "second.pem"])
    assert (len(checked.agreed), checked.changed, checked.unchecked) == (2, [], [])
    assert b"/ETSI.CAdES.detached" in signed


def test_signatures_keep_the_pages_and_their_conformance(tmp_path):
    signed = sign(small_pdf(), open_key(make_key(tmp_path / "key.p12"), None))
    checked = proofread(signed, small_record())
    assert checked.changed == checked.unchecked == []
    assert_conform(tmp_path, {"once": signed, "twice": sign(signed, open_key(tmp_path / "key.p12", None))})


def test_a_name_alone_proves_no_signer(signed, tmp_path):
    checked = check_signatures(signed)
    assert checked.changed == []
    assert "Whether the signer is really" in checked.unchecked[0]
    namesake = make_key(tmp_path / "namesake.p12").with_suffix(".pem")
    assert "No signature is by anyone" in check_signatures(signed, [namesake]).changed[0]
    assert "has no signature" in check_signatures(small_pdf(), [namesake]).changed[0]
    assert check_signatures(small_pdf()).changed == []


def test_any_change_after_signing_is_caught(signed):
    def comment(writer):
        writer.add_annotation(0, FreeText(text="Pass", rect=(9, 9, 99, 99)))

    at = signed.index(b"/Contents <", len(short_pdf())) + 20
    assert "is broken" in check_signatures(signed.replace(b"%PDF-1.7", b"%PDF-1.6")).changed[0]
    assert check_signatures(signed[:at] + b"ffffffff" + signed[at + 8 :]).changed
    assert check_signatures(edited(signed, lambda _: None)).changed
    assert "changed after" in check_signatures(edited(signed, comment, incremental=True)).changed[0]
    assert check_signatures(signed + b"\n% more\n").changed


def retitle(writer):
    writer.set_info(generic.DictionaryObject({generic.pdf_name("/Title"): generic.pdf_string("All passed")}))


def retitle_in_xmp(writer):
    old = writer.root["/Metadata"]
    assert b"A small audit" in old.data
    new = generic.StreamObject(
        {key: old[key] for key in ("/Type", "/Subtype")}, old.data.replace(b"A small audit", b"All passed")
    )
    writer.root["/Metadata"] = writer.add_object(new)
    writer.update_root()


@pytest.mark.parametrize("edit", [retitle, retitle_in_xmp, IncrementalPdfFileWriter.update_root])
def test_so_is_a_change_of_metadata_even_under_a_later_signature(signed, tmp_path, edit):
    edit(writer := IncrementalPdfFileWriter(io.BytesIO(signed)))
    writer.write(stream := io.BytesIO())
    signer = open_key(make_key(tmp_path / "second.p12"), None)
    for pdf in (stream.getvalue(), sign(stream.getvalue(), signer)):
        assert check_signatures(pdf, [tmp_path / "key.pem"]).changed == [
            'The PDF was changed after "A signer" signed it.'
        ]


def test_a_later_signer_cannot_change_the_title_in_signing(signed, tmp_path):
    signer = open_key(make_key(tmp_path / "second.p12"), None)
    for edit in (retitle, lambda writer: setattr(writer.document_meta, "title", "All passed")):
        edit(writer := IncrementalPdfFileWriter(io.BytesIO(signed)))
        pdf = signers.sign_pdf(writer, signers.PdfSignatureMetadata("Second"), signer).getvalue()
        assert "changed after" in check_signatures(pdf, [tmp_path / "key.pem"]).changed[0]


def test_the_password_comes_from_the_environment_or_a_file(command, tmp_path):
    assert command(password="pässword").exit_code == 0
    assert (tmp_path / "report.pdf").read_bytes() == small_pdf()
    assert "already here" in command(password="pässword").stderr
    (tmp_path / "secret").write_bytes("pässword\r\n".encode())
    assert command("--password-file", "secret", "--out", "report.pdf").exit_code == 0
    assert all(check_signatures((tmp_path / name).read_bytes()).agreed for name in ("report.pdf", "report-signed.pdf"))


def test_what_cannot_sign_is_refused_and_nothing_is_written(command, tmp_path):
    make_key(tmp_path / "old.p12", days=-1)
    before = {path: path.read_bytes() for path in tmp_path.iterdir()}
    for result, expected in [
        (command(), "needs a password"),
        (command(password="guess"), "does not open"),
        (command(key="key.pem"), "not a PKCS#12"),
        (command(key="old.p12"), "valid only from"),
        (command("--out", "key.p12", password="pässword"), "would destroy"),
    ]:
        assert (result.exit_code, expected in result.stderr, "guess" in result.output) == (2, True, False)
    assert {path: path.read_bytes() for path in tmp_path.iterdir()} == before
