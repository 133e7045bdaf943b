"""Text that runs from the right. WeasyPrint sets SVG a letter at a time, which leaves Arabic unjoined and backward."""

import math
import re
from typing import Any

from weasyprint import svg
from weasyprint.css.properties import INITIAL_VALUES
from weasyprint.draw.text import draw_emojis, draw_first_line
from weasyprint.matrix import Matrix
from weasyprint.svg.text import Style, TextBox
from weasyprint.text.line_break import split_first_line

_TAG = "whole-text"
_PLAIN_ATTRIBUTE = r' (?:[xy]="[-.\d]+"|(?:fill|text-anchor|transform|font-[a-z]+)="[^"]*")'
_PLAIN_LABEL = re.compile(f"<text((?:{_PLAIN_ATTRIBUTE})*)>([^<]+)</text>")
_SHARE_BEFORE_ANCHOR = {"middle": 0.5, "end": 1}
_FROM_THE_RIGHT = "\u0590-\u08ff\ufb1d-\ufdff\ufe70-\ufefc"
_PHRASE = re.compile(
    f"[{_FROM_THE_RIGHT}](?:[{_FROM_THE_RIGHT}\u200c\u200d0-9 -]*[{_FROM_THE_RIGHT}])?(?: ?[0-9]+(?=”))?"
)
_LEFT_TO_RIGHT_MARK = "\u200e"


def set_whole(html: str) -> str:
    """Gives each plain label a tag of our own, which `_draw` sets as one line."""
    svg.TAGS[_TAG] = _draw
    return _PLAIN_LABEL.sub(rf"<{_TAG}\1>\2</{_TAG}>", html)


def _draw(image: Any, node: Any, size: float) -> None:
    weight = str(node.get("font-weight", ""))
    style = Style(
        INITIAL_VALUES,
        font_family=[family.strip("\"' ") for family in node.get("font-family", "sans-serif").split(",")],
        font_style=node.get("font-style", "normal"),
        font_weight=int(weight) if weight.isdecimal() else 700 if weight == "bold" else 400,
        font_size=size,
    )
    style.font_config = image.font_config
    layout, _, _, width, _, baseline = split_first_line(" ".join(node.text.split()), style, image.context, math.inf, 0)
    x, y = image.point(node.get("x"), node.get("y"), size)
    x -= width * _SHARE_BEFORE_ANCHOR.get(node.get("text-anchor"), 0)
    image.stream.push_state()
    fill, stroke = image.set_graphical_state(node, size)
    image.stream.begin_text()
    layout.reactivate(style)
    image.fill_stroke(fill, stroke, text=True)
    box = TextBox(layout, style)
    box.baseline = baseline
    emojis = draw_first_line(image.stream, box, "none", "none", Matrix(d=-1, e=x, f=y))
    image.stream.end_text()
    image.stream.pop_state()
    draw_emojis(image.stream, style, x, y, emojis)


def left_to_right(html: str) -> str:
    """Marks off each Arabic or Hebrew phrase in an English sentence, which would otherwise reorder the numbers."""

    def marked(between_tags: re.Match[str]) -> str:
        words = between_tags[0]
        in_english = re.search("[A-Za-z]", words)
        return _PHRASE.sub(rf"{_LEFT_TO_RIGHT_MARK}\g<0>{_LEFT_TO_RIGHT_MARK}", words) if in_english else words

    head, tag, body = html.rpartition("<body>")
    return head + tag + re.sub(">[^<>]+<", marked, body) if _PHRASE.search(body) else html
