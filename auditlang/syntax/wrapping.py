"""One logical line in its canonical spelling, broken where it is too long."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

from lark import Token

from auditlang.syntax.highlighting import CONSTANTS, with_roles

WIDTH = 100
INDENT = "  "
_ENDS_A_VALUE = {"NAME", "QUOTED_NAME", "NUMBER", "DATE", "TEXT", "TRUE", "FALSE", "MISSING", "CLOSE"}
# Where a line may break, loosest first.
_BREAKS_BEFORE = {"_BECAUSE": 0, "_ELSE": 3, "_THEN": 4, "OR": 5, "AND": 6}
_BREAKS_AFTER = {"_IS_DEFINED": 1, "_COMMA": 2, "PLUS": 7, "MINUS": 7, "TIMES": 8, "DIVIDE": 8}
_FILLED = (2, 7, 8)  # lists and sums fill their lines; clauses get a line each


@dataclass
class Word:
    type: str
    text: str
    spaced: bool  # from the word before it
    looseness: tuple[int, int] | None  # of a break before it: how deep in brackets, and at what
    comments: list[str] = field(default_factory=list)  # between it and the next word of its line


def spelled(tokens: Iterable[tuple[Token, str]]) -> list[Word]:
    words: list[Word] = []
    before, depth, after_sign, after_function = "NEWLINE", 0, False, False
    for token, role in tokens:
        kind = token.type
        touches = after_sign or after_function or before in ("_OPEN", "_DOT")
        touches = touches or kind in ("CLOSE", "_COMMA", "_COLON", "_DOT")
        rank = None if touches else _BREAKS_BEFORE.get(kind, _BREAKS_AFTER.get(before))
        words.append(Word(kind, _spelling(token, role), not touches, None if rank is None else (depth, rank)))
        depth += (kind == "_OPEN") - (kind == "CLOSE")
        after_sign = kind in ("PLUS", "MINUS") and before not in _ENDS_A_VALUE
        before, after_function = kind, role == "function"
    return words


def _spelling(token: Token, role: str) -> str:
    if token.isascii() and (role in ("kind", "key", "keyword", "function") or token.lower() in CONSTANTS):
        return token.lower()
    if token.type == "NUMBER":
        return token.replace(" ", "")
    return f'"{token[1:-1]}"' if re.fullmatch(r'“[^"\\]*”', token) else str(token)


def joined(words: Sequence[Word]) -> str:
    return "".join(f" {word.text}" if word.spaced else word.text for word in words).lstrip(" ")


def on_one_line(expression: str) -> str:
    """The same for every way to space an expression, so that formatting a spec changes no result's id."""
    return joined(spelled(list(with_roles(f"= {expression}"))[1:-1]))


def wrapped(words: Sequence[Word], indent: str) -> list[str]:
    """A comment ends its line, so a line also breaks wherever one stands."""
    lines: list[str] = []
    start = 0
    for end, word in enumerate(words, 1):
        if word.comments or end == len(words):
            for part in _parts(words[start:end], WIDTH - len(indent) - len(INDENT) * bool(lines)):
                lines.append(indent + INDENT * bool(lines) + joined(part))
            lines[-1] = "  ".join([lines[-1], *word.comments[:1]])
            lines += [indent + INDENT + comment for comment in word.comments[1:]]
            start = end
    return lines


def _parts(words: Sequence[Word], room: int) -> list[Sequence[Word]]:
    loosest = min((word.looseness for word in words[1:] if word.looseness), default=None)
    if loosest is None or len(joined(words)) <= room:
        return [words]
    cuts = [at for at, word in enumerate(words) if at and word.looseness == loosest]
    parts: list[Sequence[Word]] = []
    for start, end in zip([0, *cuts], [*cuts, len(words)], strict=True):
        if parts and loosest[1] in _FILLED and len(joined([*parts[-1], *words[start:end]])) <= room - len(INDENT):
            parts[-1] = [*parts[-1], *words[start:end]]
        else:
            parts += _parts(words[start:end], room - len(INDENT) if parts and room == WIDTH else room)
    return parts
