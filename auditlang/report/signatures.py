"""PAdES signatures on a report: adding one, and checking those that it has."""

import io
import logging
import warnings
from collections.abc import Sequence
from datetime import UTC, datetime
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from auditlang.diagnostics import error, shown
from auditlang.report.attachments import opened
from auditlang.report.pdf_check import PdfCheck

INSTALL_PYHANKO = 'add the extra auditlang[sign] with `pip install ".[sign]"` in a checkout'
_SET_BY_SIGNING = ("Producer", "ModDate", "ModifyDate", "MetadataDate")


class WrongPassword(Exception):
    pass


def open_key(path: Path, password: bytes | None) -> Any:
    """A signer from a PKCS#12 file."""
    if not _load_pyhanko():
        raise error("signing needs pyHanko, which is not installed", INSTALL_PYHANKO)
    from asn1crypto.pkcs12 import Pfx
    from cryptography.hazmat.primitives.serialization.pkcs12 import load_key_and_certificates
    from pyhanko.sign.signers import SimpleSigner

    content = _read(path)
    try:
        Pfx.load(content)["auth_safe"]["content_type"]
    except (ValueError, TypeError):
        raise error("this is not a PKCS#12 file", "name a .p12 or .pfx file", place=str(path)) from None
    try:
        key, certificate, _ = load_key_and_certificates(content, password)
    except ValueError:
        raise WrongPassword from None
    if key is None or certificate is None:
        raise error("this lacks a private key or its certificate", "export both to one file", place=str(path))
    start, end = certificate.not_valid_before_utc, certificate.not_valid_after_utc
    if not start <= datetime.now(UTC) <= end:
        cause = f"its certificate is valid only from {start:%Y-%m-%d} to {end:%Y-%m-%d}"
        raise error(cause, "sign with a current one", place=str(path))
    return SimpleSigner.load_pkcs12_data(content, other_certs=(), passphrase=password)


def sign(pdf: bytes, signer: Any, reason: str | None = None) -> bytes:
    """The signature is appended and draws nothing, so the pages, their conformance and earlier signatures stand."""
    from pyhanko.pdf_utils.incremental_writer import IncrementalPdfFileWriter
    from pyhanko.pdf_utils.misc import PdfError
    from pyhanko.sign import fields, general, signers

    try:
        writer = IncrementalPdfFileWriter(io.BytesIO(pdf))
        name = f"Signature {len(writer.prev.embedded_signatures) + 1}"
        details = signers.PdfSignatureMetadata(name, reason=reason, subfilter=fields.SigSeedSubFilter.PADES)
        field = fields.SigFieldSpec(name, readable_field_name=f"Signature of {_name(signer.signing_cert)}")
        return signers.sign_pdf(writer, details, signer, new_field_spec=field).getvalue()
    except (PdfError, general.SigningError) as problem:
        raise error(f"the PDF cannot be signed: {problem}", "sign it as `auditlang run` wrote it") from None


def is_signed(pdf: bytes) -> bool:
    from pypdfium2 import raw

    with opened(pdf) as document:
        return raw.FPDF_GetSignatureCount(document) > 0 or b"/ByteRange" in pdf


def check_signatures(pdf: bytes, trusted: Sequence[Path] = ()) -> PdfCheck:
    """Only the certificates in `trusted` vouch for a signer. Nothing is fetched, so revocation goes unchecked."""
    if not is_signed(pdf):
        return PdfCheck(changed=["The PDF has no signature, and `--trust` asks for one."] if trusted else [])
    if not _load_pyhanko():
        if trusted:
            raise error("checking a signature needs pyHanko, which is not installed", INSTALL_PYHANKO)
        return PdfCheck(lacking=[f"The signature, because pyHanko is not installed: {INSTALL_PYHANKO}"])
    from pyhanko.pdf_utils.reader import PdfFileReader

    roots, checked = [root for path in trusted for root in _certificates(path)], PdfCheck()
    try:
        signatures = PdfFileReader(io.BytesIO(pdf), strict=False).embedded_regular_signatures
        vouched = [_check(signature, roots, checked) for signature in signatures]
    except Exception:  # a damaged file fails in pyHanko and its parsers with errors of many kinds
        vouched = []
    if not vouched:
        checked.changed.append("The PDF was signed, but its signature is damaged or was taken out.")
    elif trusted and not any(vouched) and not checked.changed:
        checked.changed.append("No signature is by anyone whom the trusted certificates vouch for today.")
    return checked


def _check(signature: Any, roots: list[Any], checked: PdfCheck) -> bool:
    """Adds what is found to `checked`, and tells whether the signer is vouched for."""
    from pyhanko.sign.validation import validate_pdf_signature
    from pyhanko.sign.validation.settings import KeyUsageConstraints
    from pyhanko_certvalidator import ValidationContext

    for_signing = KeyUsageConstraints(key_usage={"digital_signature", "non_repudiation"}, match_all_key_usages=False)
    status = validate_pdf_signature(
        signature,
        ValidationContext(trust_roots=roots, allow_fetching=False),
        key_usage_settings=for_signing if signature.signer_cert.key_usage_value else KeyUsageConstraints(),
    )
    signer = shown(_name(status.signing_cert))
    if not (status.intact and status.valid):
        checked.changed.append(f"The signature of {signer} is broken: the PDF is not the one that was signed.")
        return False
    if _is_changed_since(signature, status):
        checked.changed.append(f"The PDF was changed after {signer} signed it.")
        return False
    if status.trusted:
        checked.agreed.append(f"The signature of {signer} is intact, and a trusted certificate vouches for it.")
    else:
        fingerprint = status.signing_cert.sha256.hex()
        checked.agreed.append(f"The signature in the name of {signer} is intact.")
        checked.unchecked.append(
            f"Whether the signer is really {signer}: no certificate given with `--trust` vouches for it. "
            f"Its certificate’s SHA-256 is {fingerprint}."
        )
    return bool(status.trusted)


def _is_changed_since(signature: Any, status: Any) -> bool:
    """Only other signatures may follow one. pyHanko would also let the metadata change."""
    from pyhanko.sign.diff_analysis import ModificationLevel
    from pyhanko.sign.validation.status import SignatureCoverageLevel

    reader = signature.reader
    later = range(signature.signed_revision + 1, reader.xrefs.total_revisions)
    if not later:
        return status.coverage != SignatureCoverageLevel.ENTIRE_FILE
    return (
        not set(later) <= {other.signed_revision for other in reader.embedded_regular_signatures}
        or status.modification_level is None
        or status.modification_level > ModificationLevel.FORM_FILLING
        or _metadata(reader, signature.signed_revision) != _metadata(reader, later[-1])
    )


def _metadata(reader: Any, revision: int) -> dict[str, object]:
    from pyhanko.pdf_utils.metadata.xmp_xml import parse_xmp

    document = reader.get_historical_resolver(revision)
    info = document.trailer_view["/Info"] if "/Info" in document.trailer_view else {}  # noqa: SIM401  (`get` does not resolve)
    packets = parse_xmp(io.BytesIO(document.root["/Metadata"].data)) if "/Metadata" in document.root else []
    fields = {key: info[key] for key in info} | {str(name): value for packet in packets for name, value in packet}
    return {name: value for name, value in fields.items() if name.rpartition("/")[2] not in _SET_BY_SIGNING}


def _load_pyhanko() -> bool:
    if not find_spec("pyhanko"):
        return False
    with warnings.catch_warnings(action="ignore"):  # of its own use of algorithms that are going out of date
        import_module("pyhanko.sign.validation")
    for library in ("pyhanko", "pyhanko_certvalidator"):  # each logs a traceback for an unknown signer
        logging.getLogger(library).addHandler(logging.NullHandler())
    return True


def _name(certificate: Any) -> str:
    return str(certificate.subject.native.get("common_name") or certificate.subject.human_friendly)


def _certificates(path: Path) -> list[Any]:
    from pyhanko.keys import load_certs_from_pemder_data

    try:
        found = [certificate for certificate in load_certs_from_pemder_data(_read(path)) if certificate.subject.native]
    except (ValueError, TypeError):
        found = []
    if not found:
        raise error("this holds no certificate", "name a certificate in PEM or DER form", place=str(path))
    return found


def _read(path: Path) -> bytes:
    try:
        return path.read_bytes()
    except OSError as problem:
        raise error(f"this cannot be read: {problem.strerror}", "check its path", place=str(path)) from None
