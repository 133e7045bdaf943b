"""The reference page. `python -m auditlang.authoring.reference > docs/reference.md` rewrites it."""

import sys
from collections.abc import Iterator

from auditlang.authoring.vocabulary import FUNCTION_MEANINGS, Block, blocks
from auditlang.language.functions import FUNCTIONS
from auditlang.syntax.highlighting import CONSTANTS, KEYWORDS
from auditlang.text.wording import capitalized

_OPENING = """# Language reference

Every block, key and function. [The language](language.md) explains syntax and expressions, and the \
[tutorial](tutorial.md) shows them in use. Any declaration or setting may end with `because "reason"`.

This page is made from the settings classes by `python -m auditlang.authoring.reference > docs/reference.md`.
"""


def reference_page() -> str:
    functions = [f"| `{function.usage}` | {FUNCTION_MEANINGS[name]} |" for name, function in FUNCTIONS.items()]
    return "\n".join(
        [
            _OPENING,
            *(line for block in blocks() for line in _section(block)),
            *["## Functions", "", "| Function | Gives |", "|---|---|", *functions, ""],
            *["## Reserved words", "", f"`{' '.join([*KEYWORDS, *CONSTANTS])}`", ""],
        ]
    )


def _section(block: Block) -> Iterator[str]:
    design = f" with `design: {block.design}`" if block.design else ""
    yield from [f"## `{block.head}`{design}", "", block.purpose, "", "| Key | Meaning | Takes | Default |"]
    yield "|---|---|---|---|"
    for name, key in block.keys.items():
        if name != "design":
            yield f"| `{name}` | {capitalized(key.meaning)} | {key.takes} | {key.default} |"
    yield ""


if __name__ == "__main__":
    sys.stdout.buffer.write(reference_page().encode())
