"""Spec text to declarations, with every syntax error that it holds."""

from collections import deque
from dataclasses import replace
from functools import cache
from importlib.resources import files
from importlib.util import cache_from_source
from itertools import accumulate, pairwise

from lark import Lark, Token, UnexpectedToken

from auditlang.diagnostics import AuditError, Diagnostic, Span, error
from auditlang.syntax.building import TreeBuilder, name_of, span_of
from auditlang.syntax.lines import BRACES, LogicalLines, starts_declaration, starts_setting
from auditlang.syntax.mistakes import describe_mistake, refuse_thousands_marks
from auditlang.syntax.tree import Declaration, Setting, descendants

MAX_NESTING = 50
MAX_ERRORS = 30
MAX_TOKENS = 100_000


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
        if piece[0].type != "NAME" or starts_setting(piece):
            return None
        name = name_of(piece[1]) if len(piece) > 1 and piece[1].type in ("NAME", "QUOTED_NAME") else None
        return Declaration(name_of(piece[0]), name, settings=settings, broken=True)

    def _block(self) -> tuple[Setting, ...]:
        opening = self.pieces.popleft()[0]
        closed = next((piece[0].type for piece in self.pieces if piece[0].type in BRACES), None) == "CLOSE_BLOCK"
        if not closed:
            self.diagnostics.append(
                Diagnostic("this block is never closed", "add `}` after its last setting", span_of(opening))
            )
        settings = []
        while self.pieces and self.pieces[0][0].type not in BRACES:
            if not closed and (starts_declaration(self.pieces[0]) or len(self.pieces[0]) == 1):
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
        if len(self.diagnostics) >= MAX_ERRORS:
            return None
        try:
            return _parse_piece(tokens, rule)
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
    accepted: set[str] = parser.accepts()
    return accepted
