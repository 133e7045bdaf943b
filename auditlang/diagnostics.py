"""The one error record: a place, a cause and a fix."""

import difflib
import heapq
import unicodedata
from collections.abc import Iterable
from dataclasses import dataclass, field

EXCERPT_WIDTH = 110
_MOST_COMPARED = 200
_DIRECTION_OVERRIDES = "\u202a\u202b\u202c\u202d\u202e\u2066\u2067\u2068\u2069"


@dataclass(frozen=True, order=True)
class Span:
    """Character offsets into a spec."""

    start: int
    end: int

    def to(self, other: "Span") -> "Span":
        return Span(self.start, other.end)


@dataclass(frozen=True)
class SpecFile:
    name: str
    text: str = field(repr=False)

    def excerpt(self, span: Span) -> str:
        return " ".join(self.text[span.start : span.end].split())


@dataclass(frozen=True)
class Diagnostic:
    cause: str
    fix: str
    span: Span | None = None
    place: str | None = None  # for a fault outside the spec, such as `data.csv:57`

    def render(self, spec: SpecFile | None = None, severity: str = "error") -> str:
        place = self.place
        excerpt: list[str] = []
        if spec and self.span and not place:
            line, column, excerpt = _underline(spec.text, self.span)
            place = f"{spec.name}:{line}:{column}"
        heading = f"{place}: {severity}: {self.cause}" if place else f"{severity}: {self.cause}"
        return "\n".join(map(printable, [heading, *excerpt, f"  fix: {self.fix}"]))


class AuditError(Exception):
    """Something in a spec or its data that its author can put right."""

    def __init__(self, *diagnostics: Diagnostic) -> None:
        super().__init__(*diagnostics)
        self.diagnostics = tuple(in_order(diagnostics))
        self.spec: SpecFile | None = None

    def __str__(self) -> str:
        return "\n\n".join(diagnostic.render(self.spec) for diagnostic in self.diagnostics)


def error(cause: str, fix: str, span: Span | None = None, place: str | None = None) -> AuditError:
    return AuditError(Diagnostic(cause, fix, span, place))


def in_order(diagnostics: Iterable[Diagnostic]) -> list[Diagnostic]:
    """Each once, as they come in the spec."""
    return sorted(dict.fromkeys(diagnostics), key=lambda found: found.span or Span(0, 0))


def closest(word: str, choices: Iterable[str]) -> str | None:
    word = word.casefold()[:100]
    # Among very many names, only those with most letters in common get the slow comparison.
    letters = set(word)
    likely = heapq.nsmallest(_MOST_COMPARED, choices, key=lambda choice: len(letters.symmetric_difference(choice)))
    return next(iter(difflib.get_close_matches(word, likely, n=1)), None)


def suggest(word: str, choices: Iterable[str], otherwise: str) -> str:
    """A fix for a word that is not among the choices."""
    names = list(choices)
    if close := closest(word, names):
        return f"did you mean `{close}`?"
    return f"{otherwise} {some_of(f'`{name}`' for name in names)}" if names else "remove it"


def some_of(items: Iterable[str], most: int = 20) -> str:
    listed = list(items)
    return ", ".join(listed[:most]) + (f" and {len(listed) - most:,} more" if len(listed) > most else "")


def shown(value: object) -> str:
    """A value from a spec or its data, quoted and short enough for a message."""
    text = str(value)
    return f'"{text[:60]}…"' if len(text) > 60 else f'"{text}"'


def printable(text: str) -> str:
    """Users' text with nothing in it that a terminal would obey."""
    return "".join(
        "\ufffd" if unicodedata.category(char) in ("Cc", "Cs") or char in _DIRECTION_OVERRIDES else char
        for char in text.replace("\t", " ")
    )


def _underline(text: str, span: Span) -> tuple[int, int, list[str]]:
    line_start = text.rfind("\n", 0, span.start) + 1
    number, column = text.count("\n", 0, span.start) + 1, span.start - line_start
    skipped = max(0, column - EXCERPT_WIDTH + 30)
    line = text[line_start + skipped : line_start + skipped + EXCERPT_WIDTH].partition("\n")[0]
    before, marked = line[: column - skipped], line[column - skipped : span.end - line_start - skipped]
    carets = " " * _width(before) + "^" * max(1, _width(marked))
    return number, column + 1, [f"  {number} | {line}", f"  {' ' * len(str(number))} | {carets}"]


def _width(text: str) -> int:
    return sum(2 if unicodedata.east_asian_width(char) in "WF" else 1 for char in text)
