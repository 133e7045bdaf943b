"""How one PDF's pages differ from another's: in number, order, words or anything that is drawn."""

import ctypes
from collections.abc import Iterator
from contextlib import closing
from difflib import SequenceMatcher
from itertools import pairwise
from typing import Any

from PIL import ImageChops
from pypdfium2 import raw

from auditlang.diagnostics import printable

_PIXELS_TO_A_POINT = 1.5
_FAINTEST_CHANGE = 8  # of 255. A chart's tolerance band differs from white by 28.
_MOST_QUOTED, _LONGEST_QUOTE, _CONTEXT_WORDS = 3, 100, 3
_MOST_WORDS_COMPARED = 5000
_PROPERTIES = ("Title", "Author", "Subject", "Keywords")


def page_changes(given: Any, expected: Any) -> list[str]:
    """Sentences. Pages are numbered as they stand in `given`, unless they are missing from it."""
    if len(given) > 2 * len(expected) + 20:
        return [f"The PDF has {len(given):,} pages, and the record gives {len(expected):,}."]
    words, expected_words = ([_words(page) for page in document] for document in (given, expected))
    sources = _sources(words, expected_words)
    changes, last = [], -1
    for index in range(len(given)):
        if (source := sources.get(index)) is None:
            changes.append(f"Page {index + 1} was added: the record gives no such page.")
            continue
        found = [f"is out of order: it is page {source + 1} of the report"] if source < last else []
        found += _rewording(words[index], expected_words[source]) or _redrawing(given[index], expected[source])
        changes += [f"Page {index + 1} {change}." for change in found]
        last = source
    missing = sorted(set(range(len(expected))) - set(sources.values()))
    return changes + [f"Page {index + 1} of the report’s {len(expected)} is missing." for index in missing]


def overlaid_pages(given: Any) -> list[str]:
    numbers = (number for number, page in enumerate(given, 1) if any(_overlays(page)))
    return [f"Page {number} has a comment, stamp or field laid over it." for number in numbers]


def property_changes(given: Any, expected: Any) -> list[str]:
    pairs = {key: [document.get_metadata_value(key).split() for document in (given, expected)] for key in _PROPERTIES}
    return [
        f"The PDF’s {key.lower()} property is {_quoted(said)}, where the record gives {_quoted(wanted)}."
        for key, (said, wanted) in pairs.items()
        if said != wanted
    ]


def _words(page: Any) -> list[str]:
    with closing(page.get_textpage()) as text:
        return text.get_text_range().split()[:_MOST_WORDS_COMPARED]


def _sources(given: list[list[str]], expected: list[list[str]]) -> dict[int, int]:
    """For each given page, the expected page that it is most like, or else the one whose place it takes."""
    ours, theirs = ([set(pairwise(words)) for words in pages] for pages in (given, expected))
    pairs = sorted(
        (-len(bigrams & other) / (len(bigrams | other) or 1), abs(index - source), index, source)
        for index, bigrams in enumerate(ours)
        for source, other in enumerate(theirs)
    )
    sources: dict[int, int] = {}
    for unlikeness, distance, index, source in pairs:
        alike = unlikeness < -0.5 or (distance == 0 and len(given) == len(expected))
        if alike and index not in sources and source not in sources.values():
            sources[index] = source
    return sources


def _rewording(given: list[str], expected: list[str]) -> list[str]:
    changes = []
    for kind, start, end, old_start, old_end in SequenceMatcher(None, given, expected, autojunk=False).get_opcodes():
        new, old = _quoted(given[start:end]), _quoted(expected[old_start:old_end])
        after = f", after {_quoted(given[max(0, start - _CONTEXT_WORDS) : start])}" if start else ""
        if kind != "equal":
            what = {"replace": f"says {new} where the record gives {old}", "delete": f"adds {new}"}
            changes.append(what.get(kind, f"leaves out {old}") + after)
    more = len(changes) - _MOST_QUOTED
    return changes if more <= 1 else [*changes[:_MOST_QUOTED], f"has {more} more changes of wording"]


def _quoted(words: list[str]) -> str:
    text = printable(" ".join(words))
    return f"“{text[:_LONGEST_QUOTE]}{'…' if text[_LONGEST_QUOTE:] else ''}”"


def _redrawing(given: Any, expected: Any) -> list[str]:
    if any(abs(length - other) > 0.01 for length, other in zip(given.get_size(), expected.get_size(), strict=True)):
        return ["was cropped, turned or resized"]
    ours, theirs = (page.render(scale=_PIXELS_TO_A_POINT).to_pil().convert("RGB") for page in (given, expected))
    area = ImageChops.difference(ours, theirs).point(lambda level: 255 * (level >= _FAINTEST_CHANGE)).getbbox()
    if area:
        first, last = (("top", "middle", "bottom")[3 * y // ours.height] for y in (area[1], area[3] - 1))
        where = f"at the {first}" if first == last else f"from {first} to {last}"
        return [f"has the record’s words, but a chart or other drawing differs {where}"]
    # A layer may be hidden on screen, and yet be printed.
    same_objects = raw.FPDFPage_CountObjects(given) == raw.FPDFPage_CountObjects(expected)
    return [] if same_objects else ["holds drawing that the record does not give, though none of it shows on screen"]


def _overlays(page: Any) -> Iterator[bool]:
    """For each annotation, whether it is more than a link or the unseen field of a signature."""
    for index in range(raw.FPDFPage_GetAnnotCount(page)):
        annotation, box = raw.FPDFPage_GetAnnot(page, index), raw.FS_RECTF()
        kind, has_look = raw.FPDFAnnot_GetSubtype(annotation), raw.FPDFAnnot_HasKey(annotation, b"AP")
        raw.FPDFAnnot_GetRect(annotation, ctypes.byref(box))
        raw.FPDFPage_CloseAnnot(annotation)
        is_unseen_field = kind == raw.FPDF_ANNOT_WIDGET and (box.left == box.right or box.top == box.bottom)
        yield not (is_unseen_field or (kind == raw.FPDF_ANNOT_LINK and not has_look))
