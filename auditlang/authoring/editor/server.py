"""The Language Server Protocol, over standard input and output. It opens only the files that a spec names."""

import re
from collections.abc import Iterable
from pathlib import Path

from lsprotocol import types
from pygls.lsp.server import LanguageServer
from pygls.uris import to_fs_path

from auditlang import __version__
from auditlang.authoring.editor.cursor import Cursor, Term, cursor_at, term_at, terms_at
from auditlang.authoring.editor.draft import Draft, Schemas
from auditlang.authoring.review.design import QUICK_CHECK_BYTES, review_with_data
from auditlang.diagnostics import AuditError, Diagnostic, Span
from auditlang.runner import open_audit
from auditlang.syntax.files import decode_spec, read_spec
from auditlang.syntax.formatting import formatted
from auditlang.syntax.highlighting import highlighted

_ICONS = {
    "keyword": types.CompletionItemKind.Keyword,
    "key": types.CompletionItemKind.Property,
    "choice": types.CompletionItemKind.EnumMember,
    "table": types.CompletionItemKind.Module,
    "definition": types.CompletionItemKind.Variable,
    "column": types.CompletionItemKind.Field,
    "function": types.CompletionItemKind.Function,
}
_COLORS = {
    "kind": "type",
    "key": "property",
    "keyword": "keyword",
    "function": "function",
    "text": "string",
    "number": "number",
    "comment": "comment",
}

# Whole texts, because pygls applies partial changes by Python's idea of a line, which is not the protocol's.
server = LanguageServer("auditlang", __version__, types.TextDocumentSyncKind.Full)
_schemas = Schemas()


class _Document:
    def __init__(self, uri: str) -> None:
        self.uri, self.path = uri, Path(to_fs_path(uri) or "untitled.audit")
        self.source = server.workspace.get_text_document(uri).source
        self.draft = Draft(self.source, self.path.parent, _schemas)
        self._lines = self.draft.text.split("\n")

    def is_saved(self) -> bool:
        return self.path.is_file() and decode_spec("", read_spec(self.path)).text == self.draft.text

    def cursor(self, position: types.Position) -> Cursor:
        line = self._lines[min(position.line, len(self._lines) - 1)]
        codec, units, column = server.workspace.position_codec, 0, 0
        while column < len(line) and units < position.character:
            units, column = units + codec.client_num_units(line[column]), column + 1
        return cursor_at(self.draft.text, sum(len(above) + 1 for above in self._lines[: position.line]) + column)

    def range(self, span: Span) -> types.Range:
        return types.Range(self._position(span.start), self._position(span.end))

    def _position(self, offset: int) -> types.Position:
        before = self.draft.text[:offset]
        units = server.workspace.position_codec.client_num_units(before.rpartition("\n")[2])
        return types.Position(before.count("\n"), units)

    def publish(self, errors: Iterable[Diagnostic], warnings: Iterable[Diagnostic]) -> None:
        graded = [(errors, types.DiagnosticSeverity.Error), (warnings, types.DiagnosticSeverity.Warning)]
        found = [
            types.Diagnostic(
                self.range(diagnostic.span or Span(0, 0)),
                f"{diagnostic.place + ': ' if diagnostic.place else ''}{diagnostic.cause}\nfix: {diagnostic.fix}",
                severity,
                source="auditlang",
            )
            for diagnostics, severity in graded
            for diagnostic in diagnostics
        ]
        server.text_document_publish_diagnostics(types.PublishDiagnosticsParams(self.uri, found))


@server.feature(types.TEXT_DOCUMENT_DID_CHANGE)
def check_spec(params: types.DidChangeTextDocumentParams) -> None:
    document = _Document(params.text_document.uri)
    document.publish(document.draft.errors, document.draft.warnings)


@server.feature(types.TEXT_DOCUMENT_DID_OPEN)
@server.feature(types.TEXT_DOCUMENT_DID_SAVE)
def check_spec_and_values(params: types.DidOpenTextDocumentParams | types.DidSaveTextDocumentParams) -> None:
    _schemas.forget()
    document = _Document(params.text_document.uri)
    errors, warnings = document.draft.errors, document.draft.warnings
    try:
        if not errors and not document.draft.needs_engine and document.is_saved():
            with open_audit(document.path) as audit:
                warnings = review_with_data(audit) if audit.data_bytes <= QUICK_CHECK_BYTES else warnings
    except AuditError as problem:
        errors = problem.diagnostics
    document.publish(errors, warnings)


@server.feature(types.TEXT_DOCUMENT_DID_CLOSE)
def clear(params: types.DidCloseTextDocumentParams) -> None:
    server.text_document_publish_diagnostics(types.PublishDiagnosticsParams(params.text_document.uri, []))


@server.feature(types.TEXT_DOCUMENT_COMPLETION, types.CompletionOptions(trigger_characters=[".", ":"]))
def complete(params: types.CompletionParams) -> types.CompletionList:
    document = _Document(params.text_document.uri)
    cursor = document.cursor(params.position)
    firsts: dict[str, Term] = {}
    for term in terms_at(cursor, document.draft):
        firsts.setdefault(term.text, term)
    items = [
        types.CompletionItem(
            term.text,
            kind=_ICONS[term.sort],
            documentation=term.help,
            sort_text=f"{order:06}",
            filter_text=term.text.strip("`"),
            text_edit=types.TextEdit(document.range(cursor.span), _insertion(term, cursor, document.draft.text)),
        )
        for order, term in enumerate(firsts.values())
    ]
    return types.CompletionList(False, items)


def _insertion(term: Term, cursor: Cursor, text: str) -> str:
    needs_colon = term.sort == "key" and not re.match(" *:", text[cursor.span.end :])
    space = " " if text.endswith(":", 0, cursor.span.start) else ""
    return space + term.text + (": " if needs_colon else "")


@server.feature(types.TEXT_DOCUMENT_HOVER)
def hover(params: types.HoverParams) -> types.Hover | None:
    document = _Document(params.text_document.uri)
    cursor = document.cursor(params.position)
    term = term_at(cursor, document.draft)
    if not (term and term.help):
        return None
    return types.Hover(types.MarkupContent(types.MarkupKind.PlainText, term.help), document.range(cursor.span))


@server.feature(types.TEXT_DOCUMENT_DEFINITION)
def definition(params: types.DefinitionParams) -> types.Location | None:
    document = _Document(params.text_document.uri)
    term = term_at(document.cursor(params.position), document.draft)
    return types.Location(document.uri, document.range(term.declared_at)) if term and term.declared_at else None


@server.feature(types.TEXT_DOCUMENT_FORMATTING)
def format_document(params: types.DocumentFormattingParams) -> list[types.TextEdit] | None:
    document = _Document(params.text_document.uri)
    text = document.draft.text
    try:
        canonical = formatted(text)
    except AuditError:  # its errors are on the screen already
        return None
    line_end = "\r\n" if "\r\n" in document.source else "\n"
    edit = types.TextEdit(document.range(Span(0, len(text))), canonical.replace("\n", line_end))
    return [] if canonical == text else [edit]


@server.feature(types.TEXT_DOCUMENT_SEMANTIC_TOKENS_FULL, types.SemanticTokensLegend(list(_COLORS.values()), []))
def highlight(params: types.SemanticTokensParams) -> types.SemanticTokens:
    """For editors that read no TextMate grammar. Each run is placed relative to the one before it."""
    encoded, last_line, last_start = [], 0, 0
    for line, runs in enumerate(highlighted(_Document(params.text_document.uri).draft.text)):
        start = 0
        for role, run in runs:
            length = server.workspace.position_codec.client_num_units(run)
            if role in _COLORS:
                step = start - last_start if line == last_line else start
                encoded += [line - last_line, step, length, list(_COLORS).index(role), 0]
                last_line, last_start = line, start
            start += length
    return types.SemanticTokens(encoded)
