"""A text file's characters, whatever its compression and encoding."""

import codecs
import gzip
import io
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import BinaryIO, TextIO, cast

import numpy as np

from auditlang.decoding import decode
from auditlang.diagnostics import error, shown
from auditlang.language.outline import Source

HEAD_BYTES = 1 << 20
MAX_ROW_BYTES = 2_000_000
_VAST_LINE_BYTES = 1_000_000
_MOST_NULS = 400  # exports pad some cells with them; binary files are full of them
FORMATS = "CSV, Parquet, JSON Lines, xlsx, xls, ods, Stata, SAS or SPSS"


@dataclass(frozen=True)
class TextSummary:
    lines: int  # up to the last that is not blank
    has_quote: bool
    has_vast_line: bool  # as a download has that was cut short and left filled with zeros
    last_byte: bytes  # that is not blank


class Text:
    def __init__(self, path: Path, name: str, source: Source) -> None:
        self.path, self._name = path, name
        with path.open("rb") as stream:
            self.is_gzipped = stream.read(2) == b"\x1f\x8b"
        with self._bytes() as stream:
            head = stream.read(HEAD_BYTES)
        self.is_whole = len(head) < HEAD_BYTES
        if not self.is_whole:  # end after a whole character, whether those are one byte wide or two
            head = head[: max(head.rfind(b"\n"), head.rfind(b"\r"), 0) or len(head)]
            head = head[: len(head) // 2 * 2] if b"\0" in head else head
        declared = source.settings.encoding
        self._is_settled = bool(declared) or b"\0" in head[:100]
        try:
            text, self.encoding = (head.decode(declared), declared) if declared else decode(head)
        except (LookupError, ValueError):
            fix = 'name the encoding in which it was saved, such as "utf-8" or "windows-1252"'
            raise error(f"{name} cannot be read as {shown(declared)}", fix, source.span) from None
        if text.count("\0", 0, 4000) > _MOST_NULS or "\0" in text[:4]:
            fix = f"save it as {FORMATS}; if it is text, give its `encoding`"
            raise error(f"{name} is not in a format that auditlang reads", fix, source.span)
        self.head = text.removeprefix("\ufeff")

    @property
    def is_utf8(self) -> bool:
        return codecs.lookup(self.encoding).name in ("utf-8", "utf-8-sig", "ascii")

    @cached_property
    def summary(self) -> TextSummary:
        """One pass over the bytes, at the speed of the disk. It also finds a compressed file that is cut short."""
        breaks = lines = 0
        has_quote, has_vast_line, last_byte = False, False, b""
        with self._bytes() as stream:
            while chunk := stream.read(_VAST_LINE_BYTES):
                breaks += int(np.count_nonzero(np.frombuffer(chunk, np.uint8) == ord("\n")))
                has_quote = has_quote or b'"' in chunk
                if end := len(chunk.rstrip(b" \t\r\n\0")):
                    lines, last_byte = breaks - chunk.count(b"\n", end) + 1, chunk[end - 1 : end]
                has_vast_line |= len(chunk) == _VAST_LINE_BYTES and b"\n" not in chunk and b"\r" not in chunk
        return TextSummary(lines, has_quote, has_vast_line, last_byte)

    @contextmanager
    def open(self) -> Iterator[TextIO]:
        if not self._is_settled:
            self._settle_encoding()
        try:
            with self._bytes() as stream, io.TextIOWrapper(stream, self.encoding, newline="") as text:
                if text.read(1) != "\ufeff":
                    text.seek(0)
                yield text
        except UnicodeError:
            cause = f"further down, the text is not {self.encoding} as it is at the start"
            raise error(cause, "save the whole file as UTF-8, or give its `encoding`", place=self._name) from None

    def _settle_encoding(self) -> None:
        """The head may have no accent. A file that is UTF-8 only in part is refused, or it would be garbled."""
        examples: dict[bool, tuple[int, bytes]] = {}
        line = 1
        with self._bytes() as stream:
            while chunk := stream.read(HEAD_BYTES) + stream.readline(HEAD_BYTES):
                for number, content in enumerate(() if chunk.isascii() else chunk.split(b"\n"), line):
                    if not content.isascii():
                        examples.setdefault(content.decode(errors="ignore").encode() == content, (number, content))
                line += chunk.count(b"\n")
                if len(chunk) == 2 * HEAD_BYTES and b"\n" not in chunk and b"\r" not in chunk:
                    break  # a line this long is about to be refused
        if len(examples) > 1:
            cause = f"this line is not UTF-8, and line {examples[True][0]} is"
            fix = "type its accents and symbols again, and save the whole file as UTF-8; or give the data's `encoding`"
            raise error(cause, fix, place=f"{self._name}:{examples[False][0]}")
        if False in examples:
            self.encoding = decode(examples[False][1])[1]
        self._is_settled = True

    @contextmanager
    def _bytes(self) -> Iterator[BinaryIO]:
        try:
            with gzip.open(self.path) if self.is_gzipped else self.path.open("rb") as stream:
                yield cast(BinaryIO, stream)
        except (EOFError, gzip.BadGzipFile, zlib.error):
            raise error("the compressed file is cut short or damaged", "copy it again", place=self._name) from None


def bounded_lines(stream: TextIO, name: str) -> Iterator[str]:
    """A small compressed file can hold a line that would fill the memory."""
    for number, line in enumerate(iter(lambda: stream.readline(MAX_ROW_BYTES + 1), ""), 1):
        if len(line) > MAX_ROW_BYTES:
            cause = f"this line is longer than the limit of {MAX_ROW_BYTES:,} characters"
            raise error(cause, "export the data again, one row to a line", place=f"{name}:{number}")
        yield line
