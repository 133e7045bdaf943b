"""The differences between texts that a reader does not see, or sees past. Python and the engines run the same steps."""

import re
import unicodedata

WHOLE_NUMBER_CODE = r"^0*([0-9]+)(?:\.0*)?$"
Step = tuple[str, str]  # a pattern and its replacement

_WIDE = {chr(code + 0xFEE0): chr(code) for code in range(ord("!"), ord("~") + 1)}
PLAIN_FORMS = {
    **_WIDE,
    **dict.fromkeys("\u2010\u2011\u2012\u2013\u2014\u2015\u2212\ufe58\ufe63", "-"),
    **dict.fromkeys("\u00b4\u02bb\u02bc\u2018\u2019\u201b\u2032", "'"),
    **dict.fromkeys("\u201c\u201d\u201e", '"'),
    "\u3002": ".",
}
_INVISIBLE = "\\x00\u00ad\u061c\u200b-\u200f\u202a-\u202e\u2060-\u2069\ufe00-\ufe0f\ufeff"
_SPACES = "\t-\r\u00a0\u2000-\u200a\u2028\u2029\u202f\u205f\u3000"
SPACING: tuple[Step, ...] = ((f"[{_INVISIBLE}]", ""), (f"[ {_SPACES}]+", " "), ("^ ", ""), (" $", ""))
# A full stop goes only where it ends a word, so 1.5 is never 15.
PUNCTUATION: tuple[Step, ...] = ((" ?([/-]) ?", r"\1"), ("([^. ])[.] ", r"\1 "), ("([^. ])[.]$", r"\1"))
# Whatever a step could change, and a little more. Most texts need only this one look.
MAY_CHANGE = (
    "[\\x00\t-\r\u00a0\u00ad\u00b4\u02bb\u02bc\u061c\u2000-\u2069\u2212\u3000\u3002\ufe00-\uff5e]| [ /-]|[./-] |[.]$"
)


def plain_form(text: str, steps: tuple[Step, ...] = SPACING + PUNCTUATION) -> str:
    text = unicodedata.normalize("NFC", text).translate(str.maketrans(PLAIN_FORMS))
    for pattern, replacement in steps:
        text = re.sub(pattern, replacement, text)
    return text


def comparable(text: str) -> str:
    return re.sub(WHOLE_NUMBER_CODE, r"\1", plain_form(text).casefold())
