"""Comparing a record of another release, which may have worded, stored or computed things differently."""

from collections.abc import Iterator

from auditlang.results.layout import Stored
from auditlang.results.stored import answers, figures_by_id
from auditlang.text import wording
from auditlang.verification.figures import differences, figure_changes, text_changes
from auditlang.verification.outcome import Outcome

_UNCERTAINTY = ("se", "low", "high")
_RESULTS = ("id", "estimate", "value", "scale", *_UNCERTAINTY, "adjusted_low", "adjusted_high", "p", "verdict")


def compare_across_releases(stored: Stored, fresh: Stored, outcome: Outcome) -> None:
    """For records that differ."""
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
