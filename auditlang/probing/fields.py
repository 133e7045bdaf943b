"""A JSON response to cells that hold no credential, and nothing that a spreadsheet or a terminal would obey."""

import json
from collections.abc import Iterator, Mapping

from auditlang.diagnostics import printable
from auditlang.engines.readers.notation import is_number
from auditlang.probing.redaction import REDACTED, Redactor, names_a_credential

MAX_FIELDS = 200
MAX_CELL_CHARACTERS = 1_000


class Unusable(Exception):
    """A response that answers nothing."""


def extract(body: bytes, chosen: Mapping[str, str], redactor: Redactor) -> dict[str, str]:
    """Cells by their chosen names or, if none are chosen, by their paths."""
    try:
        # Numbers keep the digits that they were sent with.
        document = json.loads(body, parse_float=str, parse_int=str, parse_constant=lambda _: None)
        leaves = dict(_leaves(document, ()))
    except (ValueError, RecursionError):
        raise Unusable("response is not JSON") from None
    if chosen:
        cells = {name: _cell(path, leaves[path], redactor) for name, path in chosen.items() if path in leaves}
    elif len(leaves) > MAX_FIELDS:
        raise Unusable(f"over {MAX_FIELDS} fields")
    else:
        cells = {redactor.clean(path[:MAX_CELL_CHARACTERS]): _cell(path, leaves[path], redactor) for path in leaves}
    if not cells:
        raise Unusable("no field found")
    return cells


def _leaves(node: object, path: tuple[str, ...]) -> Iterator[tuple[str, str]]:
    if isinstance(node, dict | list):
        for key, child in node.items() if isinstance(node, dict) else enumerate(node):
            yield from _leaves(child, (*path, str(key)))
    elif node is not None:
        yield ".".join(path) or "value", node if isinstance(node, str) else json.dumps(node)


def _cell(path: str, text: str, redactor: Redactor) -> str:
    if names_a_credential(path):
        return REDACTED
    text = printable(" ".join(redactor.clean(text[: 2 * MAX_CELL_CHARACTERS]).split()))
    if len(text) > MAX_CELL_CHARACTERS:
        text = text[:MAX_CELL_CHARACTERS] + "…"
    return f"'{text}" if text.startswith(("=", "+", "-", "@")) and not is_number(text) else text
