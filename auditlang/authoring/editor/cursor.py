"""Where in a spec the cursor stands. This works from tokens, since the line being typed seldom parses."""

import re
from dataclasses import dataclass

from auditlang.authoring.vocabulary import Block, KeyHelp, blocks
from auditlang.diagnostics import Span
from auditlang.syntax.building import span_of
from auditlang.syntax.highlighting import highlighted, with_roles
from auditlang.syntax.lines import BRACES
from auditlang.syntax.tree import normal_name


@dataclass(frozen=True)
class Cursor:
    span: Span  # of the word that it touches, which may be empty
    word: str
    role: str  # kind, title, key, value, function, or prose for a text or a comment
    kind: str | None
    key: str | None
    table: str | None  # if the word follows `table.`
    settings: dict[str, str]  # the block's other keys, each with its first word

    @property
    def keys(self) -> dict[str, KeyHelp]:
        return {name: key for block in reversed(self._blocks) for name, key in block.keys.items()}

    @property
    def _blocks(self) -> list[Block]:
        """One, or every design of the kind until one is chosen."""
        of_kind = [block for block in blocks() if block.kind == self.kind]
        return [block for block in of_kind if block.design == self.settings.get("design")] or of_kind


def cursor_at(text: str, offset: int) -> Cursor:
    line_start = text.rfind("\n", 0, offset) + 1
    line = text[line_start:].partition("\n")[0]
    words = (Span(line_start + at.start(), line_start + at.end()) for at in re.finditer(r"`[^`]*`|\w+", line))
    span = next((place for place in words if place.start <= offset <= place.end), Span(offset, offset))
    # A stand-in for the word, so that there is a token even where nothing has been typed yet.
    marked = f"{text[: span.start]}x{text[span.end :]}"
    tokens = [token for token, _ in with_roles(marked)]
    here = next((at for at, token in enumerate(tokens) if span_of(token) == Span(span.start, span.start + 1)), None)
    word = text[span.start : span.end]
    if here is None or _in_open_text(marked[line_start : span.start]):
        return Cursor(span, word, "prose", None, None, None, {})

    kinds = [token.type for token in tokens]
    start = _last(kinds, here, "NEWLINE", *BRACES) + 1
    brace = _last(kinds, here, *BRACES)
    table = normal_name(tokens[here - 2]) if here > 1 and kinds[here - 1] == "_DOT" else None
    value = "function" if kinds[here + 1] == "_OPEN" else "value"
    if brace < 0 or kinds[brace] == "CLOSE_BLOCK":
        role = "kind" if start == here else value if "_IS_DEFINED" in kinds[start:here] else "title"
        return Cursor(span, word, role, tokens[start].lower(), None, table, {})
    end = next((at for at in range(here, len(kinds)) if kinds[at] in BRACES), len(kinds))
    settings = {
        tokens[at - 1].lower(): tokens[at + 1].lower()
        for at in range(brace + 1, end)
        if kinds[at] == "_COLON" and at - 1 != here
    }
    kind = tokens[_last(kinds, brace, "NEWLINE", "CLOSE_BLOCK") + 1].lower()
    if start == here:
        return Cursor(span, word, "key", kind, word.lower(), None, settings)
    return Cursor(span, word, value, kind, tokens[start].lower(), table, settings)


def _last(kinds: list[str], before: int, *wanted: str) -> int:
    return next((at for at in range(before - 1, -1, -1) if kinds[at] in wanted), -1)


def _in_open_text(line: str) -> bool:
    return any(role == "plain" and '"' in run for role, run in highlighted(line)[0])
