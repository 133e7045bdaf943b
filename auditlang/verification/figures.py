"""Where a stored record differs from the one that its spec and data give now."""

import json
import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from auditlang.results.layout import Stored
from auditlang.results.reading import path_text
from auditlang.results.stored import answers, figures_by_id
from auditlang.text import wording
from auditlang.verification.outcome import Outcome

# Of a number or of its figure's standard error. Another machine or engine rounds differently in the last digits.
TOLERANCE = 1e-8
_MOST_LISTED, _EXCERPT = 12, 70
_LOCATIONS = ("estimate", "low", "high", "adjusted_low", "adjusted_high")
_ABSENT = object()
_UNCERTAINTY = ("se", "low", "high")
_RESULTS = ("id", "estimate", "value", "scale", *_UNCERTAINTY, "adjusted_low", "adjusted_high", "p", "verdict")


@dataclass(frozen=True)
class Difference:
    path: tuple[str | int, ...]
    stored: Any
    fresh: Any

    def words(self) -> str:
        skipped = 0
        if isinstance(self.stored, str) and isinstance(self.fresh, str):
            skipped = max(0, first_difference(self.stored, self.fresh) - _EXCERPT // 2)
        stored, fresh = _quoted(self.stored, skipped), _quoted(self.fresh, skipped)
        return f"{path_text(self.path)} is {stored} in the record, and {fresh} recomputed"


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


def compare_across_releases(stored: Stored, fresh: Stored, outcome: Outcome) -> None:
    """For records that differ. Another release may have worded, stored or computed things differently."""
    outcome.changed += _lone_edits(stored, fresh)
    held = figures_by_id(stored)
    results = figure_changes(_results(stored, held), _results(fresh, held))
    outcome.unsettled += results
    if not results:
        outcome.agreed.append(
            f"The numbers and verdicts of all {wording.counted(len(held), 'figure')} agree when recomputed."
        )
    if new := sorted(figures_by_id(fresh).keys() - held.keys()):
        outcome.unsettled.append(f"The record lacks {wording.counted(len(new), 'figure')}: {wording.listed(new, 3)}.")
    if passages := text_changes(stored, fresh) or ([] if results or new else figure_changes(stored, fresh)):
        outcome.unsettled.append(f"Sentences, tables or other fields. The first of them:\n{passages[0]}")


def _results(record: Stored, held: Stored) -> Stored:
    figures = (figure for figure in record["figures"] if figure["id"] in held)
    return {"figures": [{key: figure[key] for key in _RESULTS if key in figure} for figure in figures]}


def _lone_edits(stored: Stored, fresh: Stored) -> Iterator[str]:
    """No release moves an estimate without its interval, or changes a verdict without a word of what explains it."""
    before, after = figures_by_id(stored), figures_by_id(fresh)
    moved = {name: _differing(figure, after.get(name, {})) for name, figure in before.items()}
    for name, keys in moved.items():
        figure = before[name]
        is_measured = all(
            side.get(key) is not None for side in (figure, after.get(name, {})) for key in ("estimate", *_UNCERTAINTY)
        )
        if "estimate" in keys and is_measured and keys.isdisjoint(_UNCERTAINTY) and "public" not in stored:
            yield (
                f"The figure {name} is {figure['estimate']} in the record and {after[name]['estimate']} recomputed, "
                "with the same interval."
            )
        if keys == {"verdict"} and "interpretation" in figure:
            yield _verdict_alone(f"the figure {name}", figure, after[name])
    for answer in answers(stored):
        if answer["findings"] and not any(moved[name] for name in answer["findings"]):
            for twin in answers(fresh):
                if _differing(answer, twin) == {"verdict"}:
                    yield _verdict_alone(f"“{answer['question']}”", answer, twin)


def _differing(stored: Stored, fresh: Stored) -> set[str | int]:
    return {found.path[0] for found in differences(stored, fresh)} & stored.keys()


def _verdict_alone(subject: str, stored: Stored, fresh: Stored) -> str:
    return (
        f"The verdict on {subject} is “{stored['verdict']}” in the record and “{fresh['verdict']}” recomputed, "
        "with the same numbers and sentences."
    )
