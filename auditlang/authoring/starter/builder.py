"""A starter spec as it is built up: its declarations, and the columns that have yet to be given a role."""

import textwrap
from collections.abc import Callable, Sequence

from auditlang.authoring.starter.columns import SampledColumn
from auditlang.diagnostics import printable
from auditlang.syntax.tree import normal_name
from auditlang.syntax.wrapping import WIDTH

Test = Callable[[SampledColumn], object]


class SpecBuilder:
    def __init__(self, columns: Sequence[SampledColumn], barred: Sequence[SampledColumn]) -> None:
        self._names = {normal_name(column.header) for column in columns}
        self.free = [column for column in columns if column.values and column not in barred]
        self.used: list[SampledColumn] = []
        self.guesses: list[str] = []
        self.paragraphs: list[str] = []

    def take(self, *tests: Test) -> SampledColumn | None:
        """The first free column to meet the first test that any meets."""
        found = next((column for test in tests for column in self.free if test(column)), None)
        if found:
            self.free.remove(found)
            self.used.append(found)
        return found

    def new_name(self, wanted: str) -> str:
        """One that no column has, since a definition may reuse a column's name only to recode it."""
        while wanted in self._names:
            wanted += "_here"
        self._names.add(wanted)
        return wanted

    def guess(self, claim: str, advice: str, head: str, *settings: str) -> None:
        self.guesses.append(claim)
        self.declare(f"GUESS: {claim}. {advice}", head, *settings)

    def declare(self, note: str, head: str, *settings: str) -> None:
        self.paragraphs.append("\n".join(filter(None, [comment(note), block(head, *settings)])))

    def suggest(self, note: str, head: str, *settings: str) -> None:
        """A declaration to be filled in, as a comment."""
        self.paragraphs.append(f"{comment(note)}\n{textwrap.indent(block(head, *settings), '#   ')}")


def block(head: str, *settings: str) -> str:
    lines = textwrap.indent("\n".join(filter(None, settings)), "  ")
    return f"{head} {{\n{lines}\n}}" if lines else head


def comment(text: str) -> str:
    return "\n".join(f"# {line}" for line in textwrap.wrap(printable(text), WIDTH - 4, break_on_hyphens=False))
