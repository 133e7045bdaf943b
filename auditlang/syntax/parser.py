"""Spec text to declarations, with every syntax error that it holds."""

from collections import deque
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cache
from importlib.resources import files
from importlib.util import cache_from_source
from itertools import accumulate, groupby, pairwise

from lark import Lark, Token, UnexpectedToken
from lark.lark import PostLex

from auditlang.diagnostics import AuditError, Diagnostic, Span, error
from auditlang.syntax.building import TreeBuilder, name_of, span_of
from auditlang.syntax.mistakes import describe_mistake, refuse_thousands_marks
from auditlang.syntax.tree import Declaration, Setting, descendants

BRACES = ("OPEN_BLOCK", "CLOSE_BLOCK")
_NEVER_ENDS_A_LINE = {"_COMMA", "_IS_DEFINED", "AND", "OR", "_THEN", "_ELSE", "_BECAUSE", "COMPARE"}
_NEVER_ENDS_A_LINE |= {"PLUS", "MINUS", "TIMES", "DIVIDE", "POWER"}
_NEVER_STARTS_A_LINE = {"AND", "OR", "_THEN", "_ELSE", "_BECAUSE", "OPEN_BLOCK"}
MAX_NESTING = 50
MAX_ERRORS = 30
MAX_TOKENS = 100_000


def _starts_declaration(tokens: Sequence[Token]) -> bool:
    return len(tokens) > 1 and tokens[0].type == "NAME" and tokens[1].type in ("NAME", "TEXT", "OPEN_BLOCK")


def _starts_setting(tokens: Sequence[Token]) -> bool:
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
    if _starts_setting(line) or _starts_declaration(line) or line[0].type == "CLOSE_BLOCK":
        return False
    return brackets > 0 or last.type in _NEVER_ENDS_A_LINE or line[0].type in _NEVER_STARTS_A_LINE


@cache
def grammar(starts: tuple[str, ...] = ("head", "setting")) -> Lark:
    return Lark(
        (files("auditlang") / "grammars" / "audit.lark").read_text(encoding="utf-8"),
        parser="lalr",
        lexer="basic",  # the contextual lexer would read `order` as `or der`
        start=list(starts),
        postlex=LogicalLines(),
        transformer=TreeBuilder(),
        # The cache is a pickle, so it goes beside the bytecode, which is already trusted, and not in the temp folder.
        cache=f"{cache_from_source(__file__)}.{'-'.join(starts)}.lark",
    )


def parse(text: str) -> tuple[list[Declaration], list[Diagnostic]]:
    """What can be read of a spec, and what is wrong with the rest."""
    reader = _Reader(text)
    declarations = []
    while reader.pieces and len(reader.diagnostics) < MAX_ERRORS:
        if declaration := reader.declaration():
            declarations.append(declaration)
    if reader.pieces:
        raise AuditError(*reader.diagnostics)
    return declarations, reader.diagnostics


class _Reader:
    """Reads pieces, each a brace or a run of tokens up to the next brace or line end."""

    def __init__(self, text: str) -> None:
        self.diagnostics: list[Diagnostic] = []
        pieces: list[list[Token]] = [[]]
        for number, token in enumerate(grammar().lex(text)):
            if number == MAX_TOKENS:
                cause = f"the spec passes the limit of {MAX_TOKENS:,} words and symbols here"
                raise error(cause, "move long lists into a table, and `join` it", span_of(token))
            if token.type == "NEWLINE":
                pieces.append([])
            elif token.type in BRACES:
                pieces += [[token], []]
            else:
                pieces[-1].append(token)
        self.pieces = deque(piece for piece in pieces if piece)

    def declaration(self) -> Declaration | None:
        piece = self.pieces.popleft()
        if piece[0].type in BRACES:
            fix = "remove it, or start the block with a declaration and `{`"
            self.diagnostics.append(Diagnostic(f"this `{piece[0]}` belongs to no declaration", fix, span_of(piece[0])))
            return None
        head = self._parse(piece, "head")
        settings = self._block() if self.pieces and self.pieces[0][0].type == "OPEN_BLOCK" else ()
        if isinstance(head, Declaration):
            return replace(head, settings=settings)
        if piece[0].type != "NAME" or _starts_setting(piece):
            return None
        name = name_of(piece[1]) if len(piece) > 1 and piece[1].type in ("NAME", "QUOTED_NAME") else None
        return Declaration(name_of(piece[0]), name, settings=settings, broken=True)

    def _block(self) -> tuple[Setting, ...]:
        opening = self.pieces.popleft()[0]
        closed = next((piece[0].type for piece in self.pieces if piece[0].type in BRACES), None) == "CLOSE_BLOCK"
        if not closed:
            fix = "add `}` after its last setting"
            self.diagnostics.append(Diagnostic("this block is never closed", fix, span_of(opening)))
        settings = []
        while self.pieces and self.pieces[0][0].type not in BRACES:
            if not closed and (_starts_declaration(self.pieces[0]) or len(self.pieces[0]) == 1):
                break
            piece = self.pieces.popleft()
            parsed = self._parse(piece, "setting")
            if isinstance(parsed, Setting):
                settings.append(parsed)
            else:
                keys = [token for token, following in pairwise(piece) if following == ":"]
                settings += [Setting(name_of(key), ()) for key in keys or piece[:1] if key.type == "NAME"]
        if closed:
            self.pieces.popleft()
        return tuple(settings)

    def _parse(self, tokens: list[Token], rule: str) -> Declaration | Setting | None:
        try:
            return _parse_piece(tokens, rule) if len(self.diagnostics) < MAX_ERRORS else None
        except AuditError as problem:
            self.diagnostics += problem.diagnostics
            return None


def _parse_piece(tokens: list[Token], rule: str) -> Declaration | Setting:
    refuse_thousands_marks(tokens)
    depths = accumulate((token.type == "_OPEN") - (token.type == "CLOSE") for token in tokens)
    if deep := next((token for token, depth in zip(tokens, depths, strict=True) if depth > MAX_NESTING), None):
        raise _too_deep(span_of(deep))
    parser = grammar().parse_interactive(start=rule)
    fed = 0
    try:
        for token in tokens:
            parser.feed_token(token)
            fed += 1
        parsed: Declaration | Setting = parser.feed_eof(tokens[-1])
    except UnexpectedToken:
        raise AuditError(describe_mistake(tokens, fed, _accepted_after(tokens[:fed], rule))) from None
    for root in parsed.values if isinstance(parsed, Setting) else filter(None, [parsed.expression]):
        if any(depth > MAX_NESTING for _, depth in descendants(root)):
            raise _too_deep(root.span)
    return parsed


def _too_deep(span: Span) -> AuditError:
    return error(f"this is nested more than {MAX_NESTING} deep", "name its parts with `let`", span)


def _accepted_after(tokens: list[Token], rule: str) -> set[str]:
    # Replayed, because the failed parser has already made reductions that narrow its choices.
    parser = grammar().parse_interactive(start=rule)
    for token in tokens:
        parser.feed_token(token)
    return parser.accepts()
