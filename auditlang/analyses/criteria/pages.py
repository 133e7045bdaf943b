"""An assessment as the report lays it out: one table and one chart, then prose for what decides each criterion."""

from collections.abc import Callable, Iterator, Mapping, Sequence

import numpy as np

from auditlang.aggregates.intersections import empty_intersections
from auditlang.estimators.rates.comparisons import PairComparison
from auditlang.estimators.rates.measures import SELECTION, selection_ratios
from auditlang.findings.answers import Asked, chart_key, chart_rows
from auditlang.findings.rates.assessment import Assessment, JudgedCriterion
from auditlang.findings.rates.criteria import CALIBRATION, Criterion, tolerance_words
from auditlang.findings.rates.sentences import PairNarrator
from auditlang.language.model import Policy
from auditlang.results.blocks import Block, Cell, DotChart, Grid, Panel, Paragraph
from auditlang.results.figures import Verdict
from auditlang.text import wording
from auditlang.text.wording import capitalized, percent


def claims(say: Callable[[str], str], verdicts: Mapping[Criterion, Verdict], held_equal: str = "") -> Iterator[str]:
    place = "the score for" if CALIBRATION in verdicts else "the decision"
    subject = say("by {attribute} in " + place + " “{decision}”" + held_equal)
    for verdict, claim in (
        (Verdict.FAIL, "A disparity {}, beyond"),
        (Verdict.PASS, "That any differences {} are within"),
    ):
        if names := [criterion.name for criterion, own in verdicts.items() if own is verdict]:
            yield f"{claim.format(subject)} the declared tolerance for {wording.listed(names)}."


def rates(assessment: Assessment) -> Iterator[Block]:
    if assessment.can_compare:
        yield Paragraph(_references(assessment))
    if len(assessment.tally.groups):
        yield table(assessment)


def rulings(assessment: Assessment, found: Sequence[JudgedCriterion], among: str = "") -> Iterator[Block]:
    if judged := [narrator for ruling in found for narrator in ruling.narrators]:
        yield _chart(assessment, judged, among)
        yield from _other_pairs(assessment, judged)
    for ruling in found:
        criterion = ruling.criterion
        heading = f"{criterion.heading} {among}".strip()
        question = assessment.tally.say(criterion.responder_question if among else criterion.question)
        if assessment.tally.strata:
            question = assessment.tally.say("With {strata} held equal, ") + question[0].lower() + question[1:]
        asked = Asked(heading, question, ruling.tolerances, tolerance_words(ruling.tolerances))
        yield from (
            asked.blocks(ruling.leads, ruling.findings, ruling.comparisons)
            if ruling.narrators
            else [asked.without_groups(assessment.tally.groups)]
        )


def _references(assessment: Assessment) -> str:
    groups = assessment.tally.groups
    for_ratios, for_gaps = (groups.phrase(assessment.reference(on_ratio)) for on_ratio in (True, False))
    if assessment.against_highest:
        text = f"Ratios are taken against the most favored ({for_ratios}), and gaps against {for_gaps}."
    elif groups.declared_reference is not None:
        text = f"Gaps and ratios are taken against {for_gaps}, the declared reference."
    else:
        text = (
            f"No reference is declared, so ratios are taken against the most favored ({for_ratios}) and gaps against "
            f"the largest known group ({for_gaps})."
        )
    if assessment.against_highest or groups.declared_reference is None:
        text += assessment.about_passed_over
    if len(groups) > 2 and assessment.declared:
        text += " Each verdict covers every pair of groups, so that choice does not affect it."
    if clusters := assessment.tally.clusters:
        text += f" Intervals allow for dependence within each {wording.listed(cluster.label for cluster in clusters)}."
    return text


def table(assessment: Assessment) -> Grid:
    tally, groups = assessment.tally, assessment.tally.groups
    columns = [rate.name for rate in assessment.rates]
    notes = [f"The selection rate is the share who {tally.say(SELECTION.event.words)}."]
    if tally.outcome:
        notes.append(
            tally.say(
                "The base rate is the share who had the outcome “{outcome}”. The false positive rate is the share "
                "selected among those without it, and the false negative rate the share not selected among those with "
                "it. The positive predictive value is the share with it among the selected, and the negative "
                "predictive value the share without it among the rest."
            )
        )
    else:
        columns.append("share_of_selected")
        columns += [metric.name for metric in selection_ratios(tally.policy) if assessment.can_compare]
        notes.append(_ratios_explained(tally.policy))
    counted = tally.rates(SELECTION).counted
    rows: list[list[str | Cell]] = [
        [group.name, wording.count(counted[index]), *(Cell(assessment.id(name, index), "stacked") for name in columns)]
        for index, group in enumerate(groups.members)
    ]
    rows += [[group.name, "0", *["–"] * len(columns)] for group in empty_intersections(groups)]
    if unknown := tally.counts()[-1]:
        rows.append(["Unknown", wording.count(unknown), *["–"] * len(columns)])
    header = [
        "Group",
        capitalized(tally.population.unit.many),
        *(capitalized(name.replace("_", " ")) for name in columns),
    ]
    caption = f"Rates by {groups.attribute.label}, with {percent(assessment.audit.confidence)} intervals"
    return Grid(caption, header, rows, " ".join(notes))


def _chart(assessment: Assessment, narrators: Sequence[PairNarrator[PairComparison]], among: str) -> DotChart:
    groups = assessment.tally.groups
    nearness = np.full(len(groups), -np.inf)
    for narrator in narrators:
        reported = narrator.reported
        np.maximum.at(nearness, narrator.evidence.pairs.first[reported], narrator.judged.nearness[reported])
    measures = [narrator.judged for narrator in narrators]
    references = {judged.evidence.pairs.reference for judged in measures}
    included = np.flatnonzero(assessment.included).tolist()
    shown, omitted = chart_rows([group for group in included if {group} != references], nearness)
    panels = [
        Panel(
            f"{capitalized(judged.evidence.metric.title)}, against {groups[judged.evidence.pairs.reference].name}",
            [assessment.id(judged.evidence.metric.name, group) for group in shown],
            judged.band.parity,
            (judged.band.low, judged.band.high),
        )
        for judged in measures
    ]
    caption = (
        f"Differences by {groups.attribute.label} in the decision “{assessment.tally.policy.label}” {among}".strip()
    )
    note = chart_key(assessment.audit.confidence, has_band=True) + omitted
    if any(judged.evidence.metric.name.endswith("impact_ratio") for judged in measures):
        note += f" {_ratios_explained(assessment.tally.policy)}"
    return DotChart(caption, [groups[group].name for group in shown], panels, note)


def _other_pairs(assessment: Assessment, narrators: Sequence[PairNarrator[PairComparison]]) -> Iterator[DotChart]:
    """A failing pair that leaves out the reference has no place in the main chart."""
    for narrator in narrators:
        judged, index = narrator.judged, narrator.reported[-1]
        last, band = narrator.findings[index], judged.band
        if judged.evidence.pairs.second[index] != judged.evidence.pairs.reference and last.verdict is Verdict.FAIL:
            panel = Panel(capitalized(judged.evidence.metric.title), [last.id], band.parity, (band.low, band.high))
            name = judged.evidence.pairs.subject(index, assessment.tally.groups)
            note = chart_key(assessment.audit.confidence, has_band=True)
            yield DotChart("A pair that fails, though no group does against the reference", [name], [panel], note)


def _ratios_explained(policy: Policy) -> str:
    if policy.is_harm:
        return (
            "The harm ratio is a group’s selection rate over the reference’s; the impact ratio is the same for the "
            "share not selected."
        )
    return "The impact ratio is a group’s selection rate over the reference’s."
