"""Gaps at the same score, and the shares of those selected, as the report lays them out."""

from collections.abc import Iterator, Sequence

import numpy as np

from auditlang.analyses.equal_score.need import PARTS, NeedGaps
from auditlang.analyses.equal_score.selection import Selection
from auditlang.findings.answers import MOST_CHART_ROWS
from auditlang.language.model import Outcome, Policy, Unit
from auditlang.results.blocks import Answer, Block, Cell, DotChart, Grid, Panel, Paragraph, PlaneChart, Series, Style
from auditlang.stats.arrays import Floats, middle_ranks, ratio, sum_by
from auditlang.stats.intervals import Band
from auditlang.text import wording
from auditlang.text.wording import Format, capitalized, is_defined, percent

_POINTS = 20
_FEWEST_PER_POINT = 10
_GROUPS_PER_TABLE = 5
_share = Format("share", 1).bare


def need_blocks(gaps: NeedGaps, unit: Unit, is_first: bool) -> Iterator[Block]:
    alike = "similar" if gaps.band.can_pass else "the same"
    question = (
        f"At the same “{gaps.policy.label}” score, is “{gaps.outcome.label}” {alike} regardless of "
        f"{gaps.groups.attribute.label}?"
    )
    yield Paragraph(gaps.cases.sentence(unit))
    yield from gaps.answer("Gap at the same score", question)
    if np.isnan(gaps.estimates.estimate).all():
        return
    if is_first:
        yield from _curves(gaps, unit)
    if len(gaps.groups) > 2:
        yield from gaps.chart()
    rows: list[list[str | Cell]] = [
        [
            gaps.pairs.subject(index, gaps.groups),
            *(Cell(own, "stacked") for own in (gaps.id(index), *(gaps.part_id(part, index) for part in PARTS))),
            Cell(gaps.id(index), "verdict"),
        ]
        for index in gaps.findings
    ]
    measured_in = "points" if gaps.outcome.is_binary else gaps.outcome.unit
    caption = (
        f"{gaps.title}{f' ({measured_in})' if measured_in else ''}, with {percent(gaps.levels.confidence)} intervals"
    )
    yield Grid(caption, ["Comparison", "All scores", "Lowest 50%", "Next 40%", "Highest 10%", "Verdict"], rows)


def _curves(gaps: NeedGaps, unit: Unit) -> Iterator[PlaneChart]:
    """For the two groups that decide the question."""
    assert gaps.fit is not None
    sample, bins, series = gaps.fit.sample, gaps.bins(min(_POINTS, max(gaps.cases.used // 200, 4))), []
    ranks, factor = 100 * middle_ranks(sum_by(bins, sample.moments.weight)), 100 if gaps.outcome.is_binary else 1
    compared = (gaps.pairs.first[gaps.lead], gaps.pairs.second[gaps.lead])
    styles: tuple[Style, Style] = ("line", "dashed")
    for group, style in zip(compared, styles, strict=True):
        weight = sample.moments.weight * (gaps.fit.group == group)
        means = ratio(sum_by(bins, weight * sample.moments.mean[:, 0]), sum_by(bins, weight)) + gaps.numbers.center
        shown = sum_by(bins, sample.people * (weight > 0)) >= _FEWEST_PER_POINT
        if shown.sum() < 2:
            return
        series.append(Series(style, np.column_stack([ranks, means * factor])[shown].tolist()))
    solid, dashed = (gaps.groups[group].name for group in compared)
    measured_in = "%" if gaps.outcome.is_binary else gaps.outcome.unit
    yield PlaneChart(
        f"{capitalized(gaps.outcome.label)} against the “{gaps.policy.label}” score",
        "Percentile of the score",
        f"Mean{f' ({measured_in})' if measured_in else ''}: {solid} solid, {dashed} dashed",
        series,
        f"A score that means the same for both gives one line. Bins under ten {unit.many} are not drawn.",
    )


def selection_blocks(selections: Sequence[tuple[Policy, Selection]], outcomes: Sequence[Outcome]) -> Iterator[Block]:
    policy, first = selections[0]
    groups, confidence = first.groups, percent(first.levels.confidence)
    if len(groups) < 2:
        yield Paragraph(f"Fewer than two groups by {groups.attribute.label} occur, so there are no shares to compare.")
        return
    labels = {outcome.name: outcome.label for outcome in outcomes}
    rankings: list[tuple[str, Selection, str | None]] = [
        (capitalized(own.label) + (f", top {percent(own.budget)}" if own.budget else ""), selection, None)
        for own, selection in selections
    ]
    rankings += [(f"Actual {labels[outcome]}, in hindsight", first, outcome) for outcome in first.hindsight]
    focus = _most_moved(rankings, first)
    if sentences := list(_summary(policy, selections, labels, focus)):
        question = f"Who would be selected, by {groups.attribute.label}, under another ranking?"
        ids = [selection.id(focus, outcome) for _, selection, outcome in rankings]
        yield Answer("Who is selected", question, None, None, " ".join(sentences), [], sentences[0])
        yield DotChart(
            f"The share of those selected who are in {groups.phrase(focus)}",
            [name for name, _, _ in rankings][:MOST_CHART_ROWS],
            [Panel("Share of those selected", ids[:MOST_CHART_ROWS])],
            f"Lines are {confidence} intervals.",
        )
    everyone = sum(group.size for group in groups.members)
    for start in range(0, len(groups), _GROUPS_PER_TABLE):
        shown = range(start, min(start + _GROUPS_PER_TABLE, len(groups)))
        rows: list[list[str | Cell]] = [["All, unweighted", *(_share(groups[at].size / everyone) for at in shown)]]
        rows += [[name, *(Cell(own.id(at, outcome), "stacked") for at in shown)] for name, own, outcome in rankings]
        yield Grid(
            f"Shares of those selected, by {groups.attribute.label}, with {confidence} intervals",
            ["Ranking", *(groups[at].name for at in shown)],
            rows,
            f"Shares are of those whose group is known. Hindsight fills the places of “{policy.label}” by the outcome "
            "itself, among those who have one. No score could know it, so this is a benchmark and not a rule.",
        )


def _most_moved(rankings: Sequence[tuple[str, Selection, str | None]], first: Selection) -> int:
    """Of the groups other than the reference."""
    moves: list[Floats] = [np.zeros(len(first.groups))]
    moves += [own.changes[outcome].estimate for _, own, outcome in rankings if outcome in own.changes]
    largest = np.nan_to_num(np.abs(moves)).max(axis=0)
    largest[first.groups.reference()] = -1
    return int(np.argmax(largest))


def _summary(
    policy: Policy, selections: Sequence[tuple[Policy, Selection]], labels: dict[str, str], group: int
) -> Iterator[str]:
    first = selections[0][1]

    def share(selection: Selection, outcome: str | None = None) -> str | None:
        estimate = selection.shares[selection.id(group, outcome)].estimate
        if not is_defined(estimate):
            return None
        if outcome not in selection.changes:
            return _share(estimate)
        change = selection.changes[outcome].intervals(selection.levels)
        is_clear = Band.of_gaps(0).excludes(change.adjusted_low, change.adjusted_high)[group]
        is_clear &= not (selection.drawn and selection.drawn.has_too_few_clusters)
        return _share(estimate) + ("" if is_clear else " (no change is established)")

    if not (now := share(first)):
        return
    text = f"Under “{policy.label}”, {first.groups.phrase(group)} makes up {now} of those selected"
    others = [f"{found} under “{own.label}”" for own, selection in selections[1:] if (found := share(selection))]
    yield f"{text}, against {wording.listed(others)}." if others else f"{text}."
    for outcome in list(first.hindsight)[:1]:
        turnover = first.turnover(outcome).estimate
        if (found := share(first, outcome)) and is_defined(turnover):
            yield (
                f"Filling the same places by actual “{labels[outcome]}”, which is known only in hindsight, would give "
                f"{found}, and replace {_share(turnover)} of those now selected."
            )


def decision_table(gaps: NeedGaps) -> Grid:
    rows: list[list[str | Cell]] = [
        [gaps.pairs.subject(index, gaps.groups), Cell(gaps.id(index)), Cell(gaps.id(index), "interval")]
        for index in gaps.reported
    ]
    return Grid(
        f"Gaps in selection by “{gaps.policy.label}” at the same score (points)",
        ["Comparison", "Gap", f"{percent(gaps.levels.confidence)} interval"],
        rows,
        "The decision rests on more than the score. A gap here arises after the score is given.",
    )
