"""An assessment as the report lays it out: what decides each criterion, then one chart and one table."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from auditlang.aggregates.groups import empty_intersections
from auditlang.analyses.criteria import sentences
from auditlang.estimators.rates.comparisons import PairComparison
from auditlang.estimators.rates.measures import SELECTION, SHARE_OF_SELECTED, selection_ratios
from auditlang.findings.answers import chart_key, chart_rows
from auditlang.findings.rates.assessment import Assessment, JudgedCriterion
from auditlang.findings.rates.sentences import PairNarrator, question_on_rates
from auditlang.results.blocks import Block, Cell, DotChart, Grid, Panel
from auditlang.results.figures import Estimate, Verdict
from auditlang.stats.intervals import Band
from auditlang.text import wording
from auditlang.text.losses import UNKNOWN_ROW
from auditlang.text.wording import capitalized, percent


def rates(assessment: Assessment) -> Iterator[Block]:
    if len(assessment.tally.groups):
        found = table(assessment)
        yield (
            replace(found, note=f"{found.note} {sentences.references(assessment)}") if assessment.can_compare else found
        )


def answers(assessment: Assessment, found: Sequence[JudgedCriterion], among: str = "") -> Iterator[Block]:
    for result in found:
        criterion = result.criterion.worded_for(assessment.tally.policy)
        heading = f"{criterion.heading}, {among}" if among else criterion.heading
        question = sentences.question(assessment.tally.say, bool(assessment.tally.strata), criterion, bool(among))
        asked = question_on_rates(heading, question, result.tolerances)
        yield from (
            asked.blocks(result.leads, result.findings, result.comparisons)
            if result.narrators
            else [asked.without_groups(assessment.tally.groups)]
        )
    if narrators := [narrator for result in found for narrator in result.narrators]:
        yield from _charts(assessment, narrators, among, assessment.of_unknown(found))


def table(assessment: Assessment) -> Grid:
    tally, groups = assessment.tally, assessment.tally.groups
    columns = [rate.measure for rate in assessment.rates]
    if not tally.outcome:
        columns.append(SHARE_OF_SELECTED)
        columns += [metric.measure for metric in selection_ratios(tally.policy) if assessment.can_compare]
    counted = tally.rates(SELECTION).counted
    rows: list[list[str | Cell]] = [
        [group.name, wording.count(counted[index]), *(assessment.cell(measure, index) for measure in columns)]
        for index, group in enumerate(groups.members)
    ]
    rows += [[group.name, "0", *["–"] * len(columns)] for group in empty_intersections(groups)]
    if unknown := tally.counts()[-1]:
        rows.append(["Unknown", wording.count(unknown), *["–"] * len(columns)])
    names = {SHARE_OF_SELECTED: f"share of those {tally.policy.harm}"} if tally.policy.harm else {}
    header = [
        "Group",
        tally.population.unit.many,
        tally.policy.rate_name,
        *(names.get(column) or column.name.replace("_", " ") for column in columns[1:]),
    ]
    caption = f"Rates by {groups.attribute.label}, with {percent(assessment.audit.confidence)} intervals"
    return Grid(caption, list(map(capitalized, header)), rows, sentences.rates_note(tally))


def _panel(title: str, ids: Sequence[str], band: Band) -> Panel:
    return Panel(capitalized(title), ids, band.parity, (band.low, band.high))


def _charts(
    assessment: Assessment, narrators: Sequence[PairNarrator[PairComparison]], among: str, unknown: Sequence[Estimate]
) -> Iterator[Block]:
    tally, groups, key = (
        assessment.tally,
        assessment.tally.groups,
        chart_key(assessment.audit.confidence, has_band=True),
    )
    nearness, references = np.full(len(groups), -np.inf), {narrator.evidence.pairs.reference for narrator in narrators}
    for narrator in narrators:
        reported = narrator.reported
        np.maximum.at(nearness, narrator.evidence.pairs.first[reported], narrator.judged.nearness[reported])
    nearness[assessment.is_withheld] = -np.inf
    included = np.flatnonzero(assessment.included).tolist()
    shown, note = chart_rows([group for group in included if {group} != references], nearness)
    panels, others, has_unknown = [], [], len(unknown) == len(narrators)
    for place, narrator in enumerate(narrators):
        metric, pairs, band = narrator.evidence.metric, narrator.evidence.pairs, narrator.judged.band
        ids = [assessment.key(metric.measure, group).id for group in shown]
        ids += [unknown[place].id] if has_unknown else []
        title = metric.title_for(tally.policy)
        panels.append(_panel(f"{title}, against {groups[pairs.reference].name}", ids, band))
        # A failing pair that leaves out the reference has no place in the main chart.
        last = narrator.reported[-1]
        if pairs.second[last] != pairs.reference and narrator.judged.verdicts[last] is Verdict.FAIL:
            panel = _panel(title, [narrator.findings[last].id], band)
            others.append(
                DotChart(sentences.OTHER_PAIR, [pairs.subject(last, groups)], [panel], key, is_in_appendix=True)
            )
    if any(narrator.evidence.metric == assessment.impact_ratio for narrator in narrators):
        note += f" {sentences.ratios_explained(tally.policy)}"
    caption = f"{tally.say(sentences.CHART_CAPTION)} {among}".strip()
    yield DotChart(caption, [groups[group].name for group in shown] + [UNKNOWN_ROW] * has_unknown, panels, key + note)
    yield from others
