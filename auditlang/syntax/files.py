"""A spec's file to its text."""

from pathlib import Path

from auditlang.decoding import decode
from auditlang.diagnostics import SpecFile, error

MAX_SPEC_BYTES = 1_000_000


def read_spec(path: Path) -> bytes:
    try:
        with path.open("rb") as stream:
            return stream.read(MAX_SPEC_BYTES + 1)
    except OSError as problem:
        raise error(f"the spec cannot be read: {problem.strerror}", "check its path", place=str(path)) from None


def decode_spec(name: str, raw: bytes) -> SpecFile:
    text = decode(raw)[0].replace("\r\n", "\n").replace("\r", "\n")
    if len(raw) > MAX_SPEC_BYTES or "\0" in text:
        cause = f"a spec is plain text of at most {MAX_SPEC_BYTES:,} bytes, and this is not"
        raise error(cause, "name the .audit file, not its data", place=name)
    return SpecFile(name, text)
