"""Values as the language writes them, for rules that a report prints."""

import re


def quoted(text: str) -> str:
    """A last backslash would escape the closing quote, so it gets a space, which comparisons ignore."""
    return '"' + text.replace('"', '\\"') + (" " if text.endswith("\\") else "") + '"'


def number_text(value: float) -> str:
    """With every digit that is needed, so that a pasted cutoff selects the same rows."""
    return repr(float(value) + 0.0).removesuffix(".0")


def bracketed(expression: str) -> str:
    """So that it can stand inside another."""
    is_atom = re.fullmatch(r"[\w.]+|`[^`]*`|\w+\([^()]*\)", expression)
    return expression if is_atom else f"({expression})"
