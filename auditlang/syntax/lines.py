"""Physical lines to logical ones."""

from collections.abc import Iterator, Sequence
from itertools import groupby

from lark import Token
from lark.lark import PostLex

BRACES = ("OPEN_BLOCK", "CLOSE_BLOCK")
_NEVER_ENDS_A_LINE = {"_COMMA", "_IS_DEFINED", "AND", "OR", "_THEN", "_ELSE", "_BECAUSE", "COMPARE"}
_NEVER_ENDS_A_LINE |= {"PLUS", "MINUS", "TIMES", "DIVIDE", "POWER"}
_NEVER_STARTS_A_LINE = {"AND", "OR", "_THEN", "_ELSE", "_BECAUSE", "OPEN_BLOCK"}


def starts_declaration(tokens: Sequence[Token]) -> bool:
    return len(tokens) > 1 and tokens[0].type == "NAME" and tokens[1].type in ("NAME", "TEXT", "OPEN_BLOCK")


def starts_setting(tokens: Sequence[Token]) -> bool:
    return len(tokens) > 1 and tokens[1].type == "_COLON"


class LogicalLines(PostLex):
    """Leaves one NEWLINE at the end of each logical line, and no other."""

    always_accept = ("STRAY", "NEWLINE", *BRACES)

    def process(self, stream: Iterator[Token]) -> Iterator[Token]:
        last: Token | None = None
        brackets = 0
        for is_break, run in groupby(stream, lambda token: token.type == "NEWLINE"):
            if is_break:
                continue
            line = list(run)
            if last is not None and not _continues(last, brackets, line):
                brackets = 0
                yield Token.new_borrow_pos("NEWLINE", "\n", last)
            brackets += sum((token.type == "_OPEN") - (token.type == "CLOSE") for token in line)
            yield from line
            last = line[-1]
        if last is not None:
            yield Token.new_borrow_pos("NEWLINE", "\n", last)


def _continues(last: Token, brackets: int, line: list[Token]) -> bool:
    # A line that plainly starts afresh does so, or one unclosed bracket would swallow the rest of the file.
    if starts_setting(line) or starts_declaration(line) or line[0].type == "CLOSE_BLOCK":
        return False
    return brackets > 0 or last.type in _NEVER_ENDS_A_LINE or line[0].type in _NEVER_STARTS_A_LINE
