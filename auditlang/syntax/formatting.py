"""Spec text to its one canonical layout, with every comment kept beside what it was written at."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field

from auditlang.diagnostics import AuditError
from auditlang.syntax.building import span_of
from auditlang.syntax.highlighting import with_roles
from auditlang.syntax.lines import BRACES
from auditlang.syntax.parser import parse
from auditlang.syntax.wrapping import INDENT, WIDTH, Word, joined, spelled, wrapped


@dataclass
class _Piece:
    """A declaration's head, a setting or a brace."""

    words: list[Word] = field(default_factory=list)
    above: list[str] = field(default_factory=list)  # comments, with "" for a blank line beside one
    beside: str = ""

    @property
    def type(self) -> str:
        return self.words[0].type if self.words else "END"

    @property
    def has_comments(self) -> bool:
        return bool(self.above or self.beside or any(word.comments for word in self.words))


def formatted(text: str) -> str:
    """Refuses a spec with errors of syntax, since its meaning is then a guess."""
    if mistakes := parse(text)[1]:
        raise AuditError(*mistakes)
    *pieces, end = _pieces(text)
    lines: list[str] = []
    run = None  # the kind of the declarations just above, if they take a line each
    for head, *block in _declarations(pieces):
        laid_out = _layout(head, block)
        kind = head.words[0].text if len(laid_out) == 1 else None
        lines += [*(head.above or ([""] if kind is None or kind != run else [])), *laid_out]
        run = kind
    whole = "\n".join([*lines, *end.above]).strip("\n")
    return whole and whole + "\n"


def _pieces(text: str) -> list[_Piece]:
    """The last has no words, and holds the comments that end the file."""
    tokens = list(with_roles(text))
    pieces, done, starts = [_Piece()], 0, True
    for (token, _), word in zip(tokens, spelled(tokens), strict=True):
        if token.type == "NEWLINE":
            starts = True
            continue
        gap, done = text[done : span_of(token).start], span_of(token).end
        if starts or token.type in BRACES:
            _begin_piece(pieces, gap)
        else:
            pieces[-1].words[-1].comments += [comment.rstrip() for comment in re.findall("#.*", gap)]
        pieces[-1].words.append(word)
        starts = token.type in BRACES
    _begin_piece(pieces, text[done:] + "\n")
    return pieces[1:]


def _begin_piece(pieces: list[_Piece], gap: str) -> None:
    lines = [line.strip() for line in gap.split("\n")[:-1]]
    if lines and pieces[-1].words:
        pieces[-1].beside = lines.pop(0)
    above = [line for at, line in enumerate(lines) if line or not at or lines[at - 1]]
    pieces.append(_Piece(above=above if any(above) else []))


def _declarations(pieces: list[_Piece]) -> Iterator[list[_Piece]]:
    current: list[_Piece] = []
    for piece in pieces:
        in_block = len(current) > 1 and current[-1].type != "CLOSE_BLOCK"
        if current and not in_block and piece.type != "OPEN_BLOCK":
            yield current
            current = []
        current.append(piece)
    if current:
        yield current


def _layout(head: _Piece, block: list[_Piece]) -> list[str]:
    lines = wrapped(head.words, "")
    if not block:
        return _noted(lines, head.beside)
    opening, *settings, closing = block
    if not (head.beside or closing.above or any(piece.has_comments for piece in block[:-1])):
        if not settings:
            return _noted(lines, closing.beside)
        whole = f"{lines[0]} {{ {joined(settings[0].words)} }}"
        if len(lines) == len(settings) == 1 and len(whole) <= WIDTH:
            return _noted([whole], closing.beside)
    # A lone name before `{` would be read as the start of another declaration.
    is_lone_name = len(lines) > 1 and lines[-1].strip().isidentifier()
    lines[-1:] = [lines[-1], "{"] if is_lone_name else [lines[-1] + " {"]
    beside, *moved = list(filter(None, [head.beside, *opening.above, opening.beside])) or [""]
    body = [INDENT + comment for comment in moved]
    for piece in settings:
        body += [*_indented(piece.above), *_noted(wrapped(piece.words, INDENT), piece.beside)]
    inside = "\n".join([*body, *_indented(closing.above)]).strip("\n")
    return [*_noted(lines, beside), *filter(None, [inside]), *_noted(["}"], closing.beside)]


def _indented(comments: list[str]) -> list[str]:
    return [comment and INDENT + comment for comment in comments]


def _noted(lines: list[str], comment: str) -> list[str]:
    return [*lines[:-1], f"{lines[-1]}  {comment}"] if comment else lines
