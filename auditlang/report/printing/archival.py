"""Writing laid-out pages as a file that is both PDF/A-3a and PDF/UA-1, and the same on every run."""

import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from datetime import datetime
from functools import partial
from typing import Any

import pydyf
import weasyprint

from auditlang.report.attachments import Attachment

_NO_DATE = datetime(1970, 1, 1)  # an attachment must have a date, and the clock's would change the bytes
# WeasyPrint declares one standard at a time. PDF/A wants the other's property described in an extension schema.
_ALSO_PDF_UA = b"""<rdf:Description rdf:about="" xmlns:pdfuaid="http://www.aiim.org/pdfua/ns/id/" pdfuaid:part="1"/>
<rdf:Description rdf:about="" xmlns:pdfaExtension="http://www.aiim.org/pdfa/ns/extension/"
 xmlns:pdfaSchema="http://www.aiim.org/pdfa/ns/schema#" xmlns:pdfaProperty="http://www.aiim.org/pdfa/ns/property#">
<pdfaExtension:schemas><rdf:Bag><rdf:li rdf:parseType="Resource">
<pdfaSchema:schema>PDF/UA identification</pdfaSchema:schema>
<pdfaSchema:namespaceURI>http://www.aiim.org/pdfua/ns/id/</pdfaSchema:namespaceURI>
<pdfaSchema:prefix>pdfuaid</pdfaSchema:prefix>
<pdfaSchema:property><rdf:Seq><rdf:li rdf:parseType="Resource">
<pdfaProperty:name>part</pdfaProperty:name>
<pdfaProperty:valueType>Integer</pdfaProperty:valueType>
<pdfaProperty:category>internal</pdfaProperty:category>
<pdfaProperty:description>The part of ISO 14289</pdfaProperty:description>
</rdf:li></rdf:Seq></pdfaSchema:property>
</rdf:li></rdf:Bag></pdfaExtension:schemas>
</rdf:Description>
</rdf:RDF>"""


def write(document: Any, attachments: Sequence[Attachment]) -> bytes:
    standard_metadata = document.metadata.generate_rdf_metadata
    document.metadata.generate_rdf_metadata = lambda *given: standard_metadata(*given).replace(
        b"</rdf:RDF>", _ALSO_PDF_UA
    )
    document.metadata.attachments = [
        weasyprint.Attachment(
            string=attachment.content,
            name=attachment.name,
            description=attachment.description,
            created=_NO_DATE,
            modified=_NO_DATE,
        )
        for attachment in attachments
    ]
    with _undated_fonts():
        return document.write_pdf(pdf_variant="pdf/a-3a", finisher=partial(_finish, attachments))


def _finish(attachments: Sequence[Attachment], document: Any, pdf: Any) -> None:
    _describe_links(document)
    if attachments:
        _describe_attachments(attachments, pdf)


def _describe_links(document: Any) -> None:
    """A screen reader says a link's description, and WeasyPrint gives it the anchor's id."""
    for page in document.pages:
        for *_, box in page.links:
            if box.link_annotation and (words := " ".join("".join(box.element.itertext()).split())):
                box.link_annotation["Contents"] = pydyf.String(words)


def _describe_attachments(attachments: Sequence[Attachment], pdf: Any) -> None:
    """WeasyPrint lists each one twice, and guesses its type from the machine's own tables."""
    entries = [entry for entry in pdf.objects if isinstance(entry, dict) and entry.get("Type") == "/Filespec"]
    for entry, attachment in zip(entries[-len(attachments) :], attachments, strict=True):
        entry["AFRelationship"] = f"/{attachment.relationship}"
        stream = pdf.objects[int(entry["EF"]["F"].split()[0])]
        stream.extra["Subtype"] = "/" + attachment.media_type.replace("/", "#2f")
    pdf.catalog["AF"] = pydyf.Array(dict.fromkeys(pdf.catalog["AF"]))


@contextmanager
def _undated_fonts() -> Iterator[None]:
    """fontTools stamps each font that it saves with the time, unless this variable gives one."""
    name = "SOURCE_DATE_EPOCH"
    before, os.environ[name] = os.environ.get(name), "0"
    try:
        yield
    finally:
        if before is None:
            del os.environ[name]
        else:
            os.environ[name] = before
