"""What the value labels of a Stata or SPSS column make of its codes."""

import re
from collections import Counter
from collections.abc import Collection, Mapping
from typing import Any

from auditlang.engines.readers import notation
from auditlang.engines.readers.conversion import tidied
from auditlang.expressions import FLAG_WORDS
from auditlang.lookalikes import comparable

_NO_ANSWER = re.compile(
    r"(?i).*\b(refus|declin|missing|unknown|skip|inap(?!propr)|(don.?t|do not) know|no (answer|response)"
    r"|not (applicable|ascertained|asked|stated|reported|in universe)).*|dk|niu"
)
_TURNED_DOWN = re.compile(r"(?i)\b(refus|declin)\w*\b(?! to\b)")
_SET_ASIDE = re.compile("-.*|9*[7-9]|7+|8+")  # the codes that surveys keep for no answer
_DECISION = re.compile(
    r"(?i)\b(approv|accept|grant|offer|hired|admit|originat|issued|funded|booked|awarded|selected|denied|reject"
    r"|pass(ed)?\b|success|authori[sz]ed|cleared|disbursed|pending|referred|withdrawn|cancel)"
)


def numbers_and_texts(
    codes: Collection[Any], labels: Mapping[Any, str], blanks: tuple[str, ...]
) -> dict[Any, tuple[str | None, str | None]]:
    """What each code is as a number, and as text. A label such as "Refused", "Yes" or "2019" outranks its code."""
    no_answers = _no_answers(labels)
    answers = [label for code, label in labels.items() if code not in no_answers]
    are_values = all(label.lower() in FLAG_WORDS for label in answers) or all(map(notation.is_number, answers))
    texts = {code: tidied(labels.get(code) or written(code), blanks) for code in codes if written(code) not in blanks}
    uses = Counter(comparable(text) for text in texts.values() if text)
    readings: dict[Any, tuple[str | None, str | None]] = dict.fromkeys(codes, (None, None))
    for code, text in texts.items():
        if text is None or are_values or code in no_answers:
            readings[code] = text, text
        else:  # two states may each have a Washington County
            readings[code] = written(code), text if uses[comparable(text)] == 1 else f"{text} ({written(code)})"
    return readings


def written(code: Any) -> str:
    return str(code).removesuffix(".0")


def _no_answers(labels: Mapping[Any, str]) -> set[Any]:
    """Beside "Approved", or as one of a pair of codes, "Declined" is a decision."""
    is_decision = labels.keys() in ({0, 1}, {1, 2}) or any(map(_DECISION.search, labels.values()))
    turned_down = {
        code for code, label in labels.items() if _TURNED_DOWN.search(label) and not _SET_ASIDE.fullmatch(written(code))
    }
    return {code for code, label in labels.items() if _NO_ANSWER.fullmatch(label)} - (
        turned_down if is_decision else set()
    )
