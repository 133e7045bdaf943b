"""Recognizing credentials in text, however a server has encoded them."""

import base64
import html
import re
from collections.abc import Iterable, Iterator
from urllib.parse import unquote, unquote_plus

REDACTED = "[redacted]"
_FRAGMENT_LENGTH = 12
_SHORTEST_SOUGHT_WITHIN_TEXT = 4
_CREDENTIAL_NAME = re.compile(r"(token|secret|passw(or)?d|authorization|(api|access)[\W_]?key)$", re.IGNORECASE)


def names_a_credential(name: str) -> bool:
    return bool(_CREDENTIAL_NAME.search(name))


class Redactor:
    def __init__(self, secrets: Iterable[str]) -> None:
        self._secrets = set(filter(None, secrets))
        sought = [secret for secret in self._secrets if len(secret) >= _SHORTEST_SOUGHT_WITHIN_TEXT]
        self._fragments = {
            form[start : start + _FRAGMENT_LENGTH].lower()
            for secret in sought
            for form in _encodings(secret)
            for start in range(max(1, len(form) - _FRAGMENT_LENGTH + 1))
        }
        self._lengths = set(map(len, self._fragments))

    def clean(self, text: str) -> str:
        """The text, or a mark in place of all of it if it holds a secret or a long part of one."""
        reveals = self._fragments and any(
            view[start : start + length] in self._fragments
            for view in _decodings(text)
            for length in self._lengths
            for start in range(len(view) - length + 1)
        )
        return REDACTED if reveals or text in self._secrets else text


def _encodings(secret: str) -> Iterator[str]:
    raw = secret.encode(errors="replace")
    yield secret
    yield raw.hex()
    # Base64 depends on how many bytes come before. The characters at each end depend on which they are.
    for offset, shared_characters in enumerate((0, 2, 3)):
        for encode in (base64.b64encode, base64.urlsafe_b64encode):
            yield encode(bytes(offset) + raw).decode()[shared_characters : (offset + len(raw)) * 4 // 3]


def _decodings(text: str) -> set[str]:
    views = {text, unquote(text), unquote_plus(text), unquote(unquote(text)), html.unescape(text)}
    if "\\" in text:
        views.add(re.sub(r"\\u([0-9a-fA-F]{4})", lambda code: chr(int(code[1], 16)), text).replace("\\", ""))
    return {view.lower() for view in views}
