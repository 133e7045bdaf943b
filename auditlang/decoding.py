"""Bytes to text."""

from bs4.dammit import UnicodeDammit


def decode(raw: bytes) -> tuple[str, str]:
    """The text and the name of its encoding: the one that a byte order mark names, else UTF-8, else Windows-1252."""
    decoded = UnicodeDammit(raw or b"\n", user_encodings=["utf-8", "windows-1252", "latin-1"])
    return decoded.unicode_markup or "", decoded.original_encoding or "utf-8"
