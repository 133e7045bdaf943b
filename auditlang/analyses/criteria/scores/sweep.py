"""How each criterion would move if the score were cut elsewhere."""

from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import cycle

import numpy as np

from auditlang.aggregates.score_bands import Bands
from auditlang.analyses.criteria import methods
from auditlang.analyses.criteria.additions import Addition
from auditlang.estimators.rates.measures import SELECTION, Metric, selection_ratios
from auditlang.estimators.rates.tally import Tally
from auditlang.findings import judging
from auditlang.findings.judge import band_of
from auditlang.findings.rates.assessment import Assessment
from auditlang.findings.rates.criteria import CRITERIA, Criterion
from auditlang.language.model import Policy
from auditlang.results.blocks import Block, Cell, Grid, Paragraph, PlaneChart, Series, Style
from auditlang.results.figures import Figure, Verdict, overall
from auditlang.results.keys import Key, Measure
from auditlang.results.tolerances import Tolerance
from auditlang.stats.arrays import Codes, Floats, ratio
from auditlang.stats.intervals import Band
from auditlang.text import wording
from auditlang.text.wording import capitalized, is_defined

TOO_FINE = (
    "No sweep of cutoffs is shown, because the clusters or strata are too many. Name some in `cutoffs` to get one."
)
SHARE_SELECTED = Measure("selected", "share")
Point = tuple[float, float]
_MOST_COLUMNS = 7
_STYLES: tuple[Style, ...] = ("line", "dashed", "dotted")
_SHORT_NAMES = {
    "false_positive_rate": "FPR",
    "false_negative_rate": "FNR",
    "positive_predictive_value": "PPV",
    "negative_predictive_value": "NPV",
}


@dataclass(frozen=True)
class Cut:
    cutoff: float
    selects_high: bool
    decision: Floats  # for each cell

    @property
    def id(self) -> str:
        return f"cutoff={self.cutoff:.15g}"

    @property
    def words(self) -> str:
        return (
            f"{wording.brief(self.cutoff, 10)} or more"
            if self.selects_high
            else f"Under {wording.brief(self.cutoff, 10)}"
        )


@dataclass(frozen=True)
class Row:
    cut: Cut
    selected: Figure
    verdicts: Mapping[Criterion, Verdict]


def share_selected(key: Key, cut: Cut, weight: Floats) -> Figure:
    share = float(ratio(np.nansum(weight * cut.decision), weight[~np.isnan(cut.decision)].sum()))
    return Figure.of(key, share, "nobody has a score")


def cuts(bands: Bands, band: Codes, audited: Floats, weight: Floats) -> list[Cut]:
    """Each selects the end of the score that the audited decision favors."""
    known = (band >= 0) & ~np.isnan(audited)
    mean = ratio(weight[known] @ band[known], weight[known].sum())
    selects_high = not (weight * audited * (band - mean))[known].sum() < -1e-9 * weight.sum()
    return [
        Cut(cutoff, selects_high, np.where(band < 0, np.nan, (band > bands.cuts.index(cutoff)) == selects_high))
        for cutoff in bands.cutoffs
    ]


def swept_measures(
    policy: Policy, declared: Mapping[Criterion, Sequence[Tolerance]], has_outcome: bool
) -> list[Metric]:
    """For each criterion, the measures of its first tolerance or, with none, the usual ones."""
    measures = []
    for criterion in (own for own in CRITERIA if has_outcome or not own.needs_outcome):
        tolerances = declared.get(criterion) or [Tolerance("points" if criterion.needs_outcome else "ratio", 1)]
        measures += [measure for measure, _ in criterion.tests(policy, tolerances[:1])]
    return measures


def column_title(measure: Metric) -> str:
    short = _SHORT_NAMES.get(measure.rate.name)
    return f"{short} {measure.noun}" if short else capitalized(measure.title)


def sweep(assessment: Assessment, banded: Tally, bands: Bands) -> Addition:
    found = cuts(bands, banded.band, banded.answers["decision"], banded.weight)
    if not (found and assessment.can_compare):
        return Addition()
    measures = list(map(assessment.deciding, swept_measures(banded.policy, assessment.declared, bool(banded.outcome))))
    audited = assessment.every_pair(assessment.deciding(selection_ratios(banded.policy)[0]))
    evidence = Band.of_ratios(1).nearness_to_failing(audited.intervals)
    usual = audited.pairs.against_reference
    pairs, shown = audited.pairs.at(usual), int(np.argmax(evidence[usual]))
    added, rows = Addition(methods=[methods.SWEEP]), []
    estimates: dict[Metric, list[tuple[float, Figure]]] = {measure: [] for measure in measures}
    for cut in found:
        tally = replace(banded, answers={**banded.answers, "decision": cut.decision})
        there = replace(assessment, prefix=assessment.prefix / cut.id, tally=tally)
        selected = share_selected(there.key(SHARE_SELECTED), cut, tally.weight)
        added.figures += [selected, *there.rate_figures(SELECTION)]
        for measure in measures:
            figures = replace(there.unjudged(measure), pairs=pairs).figures
            added.figures += figures
            estimates[measure].append((cut.cutoff, figures[shown]))
        rows.append(Row(cut, selected, _verdicts(there)))
    subject = pairs.subject(shown, banded.groups)
    added.blocks += pages(banded.say, subject, rows, estimates)
    return added


def _verdicts(assessment: Assessment) -> dict[Criterion, Verdict]:
    return {
        criterion: overall(
            verdict
            for compared, limit in assessment.tests(criterion)
            for verdict in judging.verdicts(compared.intervals, band_of(limit), compared.withheld)
        )
        for criterion in assessment.declared
    }


def pages(
    say: Callable[[str], str],
    subject: str,
    rows: Sequence[Row],
    estimates: Mapping[Metric, Sequence[tuple[float, Figure]]],
) -> Iterator[Block]:
    is_adjusted = any(measure.is_adjusted for measure in estimates)
    text = say(
        "Here the decision “{decision}” is replaced by a cutoff on its score"
        + ", with {strata} held equal" * is_adjusted
    )
    text += (
        f". The figures are for {subject}. No verdict rests on them: a cutoff chosen from these data would need new "
        "data to confirm it."
    )
    yield Paragraph(text, "If the score were cut elsewhere")
    note = "Gaps are in points. " * any(not measure.on_ratio for measure in estimates)
    if any(measure.rate.given for measure in estimates):
        note += "FPR and FNR are the false positive and negative rates; PPV and NPV are the predictive values."
    header = ["Scores selected", "Share selected", *map(column_title, estimates)]
    cells: list[list[str | Cell]] = [
        [row.cut.words, Cell(row.selected.id), *(Cell(own[index][1].id, "stacked") for own in estimates.values())]
        for index, row in enumerate(rows)
    ]
    names = [capitalized(criterion.name) for criterion in rows[0].verdicts]
    verdicts = [[own.replace("_", " ") for own in row.verdicts.values()] for row in rows]
    if names and (is_merged := len(header) + len(names) <= _MOST_COLUMNS):
        header, cells = header + names, [[*own, *more] for own, more in zip(cells, verdicts, strict=True)]
        note += " A verdict is what the cutoff would get, over every pair of groups."
    yield Grid(say("The decision “{decision}” at other cutoffs, by {attribute}"), header, cells, note.strip())
    if names and not is_merged:
        caption = say("The verdicts by {attribute} that each cutoff would get, over every pair of groups")
        yield Grid(
            caption, [header[0], *names], [[row.cut.words, *own] for row, own in zip(rows, verdicts, strict=True)]
        )
    yield from _chart(
        say("How the differences by {attribute} move with the cutoff for “{decision}”"), subject, estimates
    )


def _chart(
    caption: str, subject: str, estimates: Mapping[Metric, Sequence[tuple[float, Figure]]]
) -> Iterator[PlaneChart]:
    """One for the ratios and one for the gaps."""
    for on_ratio in (True, False):
        factor = 1 if on_ratio else 100
        lines = {
            column_title(measure): [
                (cutoff, own.estimate * factor) for cutoff, own in figures if is_defined(own.estimate)
            ]
            for measure, figures in estimates.items()
            if measure.on_ratio == on_ratio
        }
        if lines := {title: points for title, points in lines.items() if len(points) > 1}:
            series = [Series(style, points) for style, points in zip(cycle(_STYLES), lines.values())]
            series += [Series("dots", [point for points in lines.values() for point in points])]
            series += [Series("labels", [_clearest(points, lines.values()) for points in lines.values()], list(lines))]
            kind, note = "Ratio" if on_ratio else "Gap, in points", "The table gives the intervals."
            yield PlaneChart(
                f"{caption}: {'ratios' if on_ratio else 'gaps'}",
                "Cutoff",
                f"{kind}, {subject}",
                series,
                note,
                float(on_ratio),
            )


def _clearest(line: Sequence[Point], lines: Collection[Sequence[Point]]) -> Point:
    """Where a line is furthest from the others, so that its label cannot be taken for theirs."""
    others = [point for other in lines if other is not line for point in other]
    return max(line, key=lambda own: min((abs(own[1] - y) for x, y in others if x == own[0]), default=np.inf))
