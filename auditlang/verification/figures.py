"""Where a stored record differs from the one that its spec and data give now."""

import json
import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from auditlang.results.layout import Stored
from auditlang.results.reading import path_text
from auditlang.results.stored import figures_by_id
from auditlang.text import wording

# Of a number or of its figure's standard error. Another machine or engine rounds differently in the last digits.
TOLERANCE = 1e-8
_MOST_LISTED, _EXCERPT = 12, 70
_LOCATIONS = ("estimate", "low", "high", "adjusted_low", "adjusted_high")
_ABSENT = object()


@dataclass(frozen=True)
class Difference:
    path: tuple[str | int, ...]
    stored: Any
    fresh: Any

    def words(self) -> str:
        skipped = 0
        if isinstance(self.stored, str) and isinstance(self.fresh, str):
            skipped = max(0, first_difference(self.stored, self.fresh) - _EXCERPT // 2)
        place = path_text(self.path)
        return (
            f"{place} is {_quoted(self.stored, skipped)} in the record, and {_quoted(self.fresh, skipped)} recomputed"
        )


def figure_changes(stored: Stored, fresh: Stored) -> list[str]:
    """Changed verdicts come first, then the estimates of findings, and then the rest."""
    before, after = figures_by_id(stored), figures_by_id(fresh)
    ranked = []
    for name in sorted({*before, *after}):
        if name not in before or name not in after:
            fate = "is missing from the record" if name in after else "is in the record, but is not computed"
            ranked.append(((1, False), f"The figure {name} {fate}."))
        elif found := sorted(differences(before[name], after[name]), key=_rank):
            parts = [difference.words() for difference in found[:2]]
            parts += [wording.counted(len(found) - 2, "more part differs", "more parts differ")] if found[2:] else []
            rank = (_rank(found[0]), "subject" not in after[name])
            ranked.append((rank, f"The figure {name}: {'; '.join(parts)}."))
    return _some([line for _, line in sorted(ranked, key=lambda entry: entry[0])], "figure")


def text_changes(stored: Stored, fresh: Stored) -> list[str]:
    """In everything but the figures: verdicts on page one, sentences, tables and charts."""
    found = differences(stored | {"figures": None}, fresh | {"figures": None})
    return _some([f"The report’s content: {passage.words()}." for passage in sorted(found, key=_rank)], "passage")


def differences(stored: Any, fresh: Any, path: tuple[str | int, ...] = (), scale: float = 0) -> Iterator[Difference]:
    """`scale` is the size against which a number near zero is judged."""
    if isinstance(stored, dict) and isinstance(fresh, dict):
        se = fresh.get("se") or 0
        for key in sorted({*stored, *fresh}):
            if key in stored or fresh[key] not in (None, []):  # a later release may add keys that say nothing
                size = se if key in _LOCATIONS else 1e-4 if key == "p" else 0
                yield from differences(stored.get(key, _ABSENT), fresh.get(key, _ABSENT), (*path, key), size)
    elif isinstance(stored, list) and isinstance(fresh, list):
        if len(stored) != len(fresh):
            at = first_difference(stored, fresh)
            yield Difference((*path, at), *(side[at] if at < len(side) else _ABSENT for side in (stored, fresh)))
            return
        scale = max((abs(item) for item in fresh if type(item) is float), default=0) * 1e-4
        for at, pair in enumerate(zip(stored, fresh, strict=True)):
            yield from differences(*pair, (*path, at), scale)
    elif not _agree(stored, fresh, scale):
        yield Difference(path, stored, fresh)


def _agree(stored: Any, fresh: Any, scale: float) -> bool:
    kinds = {type(stored), type(fresh)}
    if float in kinds and kinds <= {int, float}:
        return math.isclose(stored, fresh, rel_tol=TOLERANCE, abs_tol=TOLERANCE * scale)
    if kinds == {int}:  # counts agree exactly, but a large estimate is whole once it is rounded
        return abs(stored - fresh) <= (TOLERANCE * abs(fresh) if scale else 0)
    return len(kinds) == 1 and stored == fresh


def first_difference(one: Sequence[Any], other: Sequence[Any]) -> int:
    shared = min(len(one), len(other))
    return next((at for at in range(shared) if one[at] != other[at]), shared)


def _rank(difference: Difference) -> int:
    return {"verdict": 0, "estimate": 1, "value": 1}.get(str(difference.path[-1]), 2)


def _some(lines: list[str], noun: str) -> list[str]:
    rest = len(lines) - _MOST_LISTED
    return [*lines[:_MOST_LISTED], f"And {wording.counted(rest, f'more {noun}')}."] if rest > 0 else lines


def _quoted(value: Any, skipped: int) -> str:
    if value is _ABSENT:
        return "absent"
    text = (
        ("…" if skipped else "") + value[skipped:] if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
    )
    text = " ".join(text[:_EXCERPT].splitlines()) + ("…" if len(text) > _EXCERPT else "")
    return f"“{text}”" if isinstance(value, str) else text
