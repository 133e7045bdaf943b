"""The words that a page prints, after its style sheets have added and hidden what they will."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

from weasyprint.formatting_structure import boxes

from auditlang.report.printing.typesetting import laid_out

_WHOLE = {"p", "li", "pre", "caption", "figcaption", "h1", "h2", "h3", "h4", "h5"}


@dataclass(frozen=True)
class Passage:
    """A paragraph, a heading, a row of a table, or one of a finding's five parts."""

    text: str
    tag: str
    section: str
    page: int  # on which it starts


def passages(html: str) -> list[Passage]:
    found: dict[Any, Passage] = {}
    with laid_out(html) as document:
        for number, page in enumerate(document.pages, 1):
            for text, path in _texts(page._page_box.children[0], ()):
                holder = _holder(path)
                section = next(
                    (ancestor.get("id") or ancestor.tag for ancestor in path if ancestor.tag in ("section", "nav")), ""
                )
                passage = found.get(holder) or Passage("", holder.tag, section, number)
                is_repeated = passage.page < number and any(ancestor.tag == "thead" for ancestor in path)
                if not is_repeated:
                    found[holder] = replace(passage, text=f"{passage.text} {text}")
    return [passage for passage in found.values() if passage.text.strip()]


def _texts(box: Any, path: tuple[Any, ...]) -> Iterator[tuple[str, tuple[Any, ...]]]:
    """Each piece of visible text, with the elements around it."""
    path = path if box.element is None else (*path, box.element)
    if isinstance(box, boxes.TextBox) and box.style["visibility"] == "visible":
        yield box.text, path
    for child in getattr(box, "children", ()):
        yield from _texts(child, path)


def _holder(path: tuple[Any, ...]) -> Any:
    in_finding = any(ancestor.get("class") == "finding" for ancestor in path)
    tags = _WHOLE | ({"td", "th"} if in_finding else {"tr"})
    return next((ancestor for ancestor in path if ancestor.tag in tags), path[-1])
