"""What to offer, explain and jump to at the cursor."""

from collections.abc import Iterator
from dataclasses import dataclass

from auditlang.authoring.editor.cursor import Cursor
from auditlang.authoring.editor.draft import Draft
from auditlang.authoring.spelling import written_names
from auditlang.authoring.vocabulary import FUNCTION_MEANINGS, KeyHelp, blocks, purposes
from auditlang.diagnostics import Span
from auditlang.language.declarations import VALUE_KINDS
from auditlang.language.functions import FUNCTIONS
from auditlang.language.outline import Outline
from auditlang.syntax.highlighting import CONSTANTS, KEYWORDS
from auditlang.syntax.tree import normal_name
from auditlang.text.wording import capitalized

_NAMES_ONLY = {"policy": "policy", "policies": "policy", "treatment": "treatment"}  # keys, and the kind that each takes


@dataclass(frozen=True)
class Term:
    text: str
    sort: str  # keyword, key, choice, table, definition, column or function
    help: str = ""  # plain text, since it may quote the spec or its data
    declared_at: Span | None = None


def term_at(cursor: Cursor, draft: Draft) -> Term | None:
    terms = [*_declared(draft.outline, cursor.kind)] if cursor.role == "title" else []
    terms += [term for term in terms_at(cursor, draft) if (term.sort == "function") == (cursor.role == "function")]
    named = (term for term in terms if cursor.word and normal_name(term.text) == normal_name(cursor.word))
    return next(named, None)


def terms_at(cursor: Cursor, draft: Draft) -> Iterator[Term]:
    """Everything that may stand at the cursor. Where two share a name, the one that the name means comes first."""
    if cursor.role == "kind":
        yield from (Term(kind, "keyword", purposes()[kind]) for kind in dict.fromkeys(block.kind for block in blocks()))
    elif cursor.role == "key":
        for name, key in cursor.keys.items():
            if name not in cursor.settings or name == cursor.key or key.takes.endswith("repeatable"):
                yield Term(name, "key", _key_help(key))
    elif cursor.role == "title" and cursor.kind in VALUE_KINDS:
        yield from _columns(draft, None)
    elif cursor.role in ("value", "function"):
        yield from _values(cursor, draft)


def _values(cursor: Cursor, draft: Draft) -> Iterator[Term]:
    key, outline = cursor.keys.get(cursor.key or ""), draft.outline
    if cursor.table:
        yield from _columns(draft, cursor.table)
    elif key and key.choices:
        yield from (
            Term(choice, "choice", purposes()[choice] if cursor.key == "design" else "") for choice in key.choices
        )
    elif cursor.key in ("from", "population") or (key and key.names_population):
        yield from _declared(outline, "data" if cursor.key == "from" else "population")
    elif cursor.key in _NAMES_ONLY:
        yield from _declared(outline, _NAMES_ONLY[cursor.key])
    else:
        yield from _declared(outline, *VALUE_KINDS)
        yield from _columns(draft, None)
        yield from _declared(outline, "data")
        for name, function in FUNCTIONS.items():
            yield Term(name, "function", f"{function.usage}\n\n{FUNCTION_MEANINGS[name]}")
        yield from (Term(word, "keyword") for word in (*KEYWORDS, *CONSTANTS))


def _declared(outline: Outline, *kinds: str | None) -> Iterator[Term]:
    for declaration in outline.declarations:
        name, kind, expression = declaration.name, declaration.kind.key, declaration.expression
        if name and kind in kinds:
            written = outline.spec.excerpt(name.span)
            head = f"{kind} {written}" + (f" = {outline.spec.excerpt(expression.span)}" if expression else "")
            sort = "table" if kind in ("data", "population") else "definition"
            yield Term(written, sort, f"{head}\n\n{declaration.reason or purposes()[kind]}", name.span)


def _columns(draft: Draft, only: str | None) -> Iterator[Term]:
    for table, schema in draft.tables.items():
        source = draft.outline.sources[table]
        for name, column in written_names(schema).items() if source and only in (None, table) else ():
            description = f"The column “{column.header}” of {table}. It seems to hold {column.looks.value}."
            yield Term(name, "column", description, source.span if source else None)


def _key_help(key: KeyHelp) -> str:
    default = {"": "", "required": " Required."}.get(key.default, f" By default, {key.default}.")
    return f"{capitalized(key.meaning)}.\n\nTakes {key.takes}.{default}"
