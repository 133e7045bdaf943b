"""Telling which run wrote a file, so that another audit's is not replaced, nor a full version by a public one."""

import hashlib
import json
import re
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Self

from auditlang.diagnostics import AuditError
from auditlang.report.style import STANDARD, Style

_MARK = re.compile(rb"<!-- auditlang ([0-9a-f]{16}) (full|public) -->\r?\n\Z")
_BRAND_MARK = re.compile(rb"\n<!-- brand [0-9a-f]{16} -->(?=\n<!-- auditlang [^\n]*\n\Z)")


@dataclass(frozen=True)
class Origin:
    spec: str  # stands for its file name
    is_public: bool

    @classmethod
    def of_run(cls, spec_name: str, is_public: bool) -> Self:
        return cls(hashlib.sha256(spec_name.encode(errors="replace")).hexdigest()[:16], is_public)

    @classmethod
    def of_record(cls, record: dict[str, Any]) -> Self:
        return cls.of_run(record["spec"]["file"], "public" in record)

    @classmethod
    def of_file(cls, path: Path) -> Self | None:
        try:
            content = path.read_bytes()
            if path.suffix == ".pdf":
                from auditlang.report.attachments import attachments_of

                content = attachments_of(content).record
            if path.suffix in (".pdf", ".json"):
                return cls.of_record(json.loads(content))
        except (AuditError, OSError, ValueError, LookupError, TypeError, AttributeError, RecursionError):
            return None
        mark = _MARK.search(content[-60:])
        return cls(mark[1].decode(), mark[2] == b"public") if mark else None

    def marked(self, file_name: str, content: bytes, style: Style) -> bytes:
        """A record and its PDF say where they came from already."""
        mark = f"\n<!-- auditlang {self.spec} {'public' if self.is_public else 'full'} -->\n".encode()
        if file_name.endswith(".xlsx"):  # a ZIP file ends with the length of its comment
            return content[:-2] + len(mark).to_bytes(2, "little") + mark
        return content + brand_mark(style) + mark if file_name.endswith(".html") else content


def brand_mark(style: Style) -> bytes:
    """It tells `verify` which brand an HTML page needs, without publishing the firm's templates."""
    brand = replace(style, paper=STANDARD.paper)
    digest = hashlib.sha256(brand.to_bytes()).hexdigest()[:16]
    return b"" if brand == STANDARD else f"\n<!-- brand {digest} -->".encode()


def split_brand_mark(page: bytes) -> tuple[bytes, bytes]:
    mark = _BRAND_MARK.search(page)
    return _BRAND_MARK.sub(b"", page), mark[0] if mark else b""
