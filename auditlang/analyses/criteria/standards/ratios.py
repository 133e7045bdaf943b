"""What the standards share: the table of counts and ratios, and the lowest ratio as a finding."""

from collections.abc import Sequence

import numpy as np

from auditlang.aggregates.intersections import empty_intersections
from auditlang.analyses.criteria.additions import Addition
from auditlang.estimators.rates.measures import SELECTED, SELECTION, Metric
from auditlang.findings import judging
from auditlang.findings.answers import chart_rows
from auditlang.findings.rates.assessment import Assessment
from auditlang.findings.rates.sentences import describe
from auditlang.results.blocks import Answer, Card, Cell, DotChart, Grid, Panel
from auditlang.results.figures import Figure, Finding, Verdict
from auditlang.results.keys import Counts, Disclosure, Measure
from auditlang.stats.intervals import Band
from auditlang.text import wording
from auditlang.text.wording import Format, capitalized, is_defined, percent

ASSESSED_COUNT = Measure("assessed", discloses=Disclosure(Counts.ASSESSED))
SELECTED_COUNT = Measure("selected", discloses=Disclosure(Counts.SELECTED))


def _people(count: float) -> str:
    """A tie at the edge of a budget is selected in part."""
    return wording.count(count) if abs(count - round(count)) < 1e-6 else wording.fixed(count, 1)


def ratio_table(
    assessment: Assessment,
    measures: Sequence[Metric],
    caption: str,
    titles: Sequence[str],
    note: str,
    unknown_left_out: float = 0,
) -> Addition:
    """`titles` are for the selected, their rate and each ratio. Empty and unknown groups keep their rows."""
    tally, groups = assessment.tally, assessment.tally.groups
    counts, selected = tally.counts(), tally.counts(SELECTED)
    rows: list[list[str | Cell]] = []
    for group, own in enumerate(groups.members):
        is_small = not (assessment.included[group] or assessment.unstated[group])
        lack = "left out" if is_small else None if assessment.can_compare and assessment.included[group] else "–"
        ratios = [lack or Cell(assessment.key(measure.measure, group).id, "stacked") for measure in measures]
        rate = Cell(assessment.key(SELECTION.measure, group).id)
        rows.append([own.name, wording.count(counts[group]), _people(selected[group]), rate, *ratios])
    dashes = ["–"] * len(measures)
    rows += [[own.name, "0", "0", "–", *dashes] for own in empty_intersections(groups)]
    unknown_rate = Format("share", 1).bare(selected[-1] / counts[-1]) if counts[-1] else "–"
    unknown = "Otherwise unknown" if assessment.unstated.any() else "Unknown"
    if counts[-1] or not unknown_left_out:
        rows.append([unknown, wording.count(counts[-1]), _people(selected[-1]), unknown_rate, *dashes])
    if unknown_left_out:
        rows.append(["Unknown (left out by a rule)", wording.count(unknown_left_out), "–", "–", *dashes])
    notes = [note, f"Beneath each ratio is its {percent(assessment.audit.confidence)} interval."]
    if assessment.unstated.any():
        notes.append("A category that only says that the group is not known has no ratio.")
    if assessment.unstated.any() or (counts[-1] and unknown_left_out):
        size = wording.count(counts[:-1][assessment.unstated].sum() + counts[-1] + unknown_left_out)
        notes.append(f"In all, {size} are unknown.")
    if tally.policy.is_harm and len(measures) == 1:
        notes.append("The decision is a harm, so ratios are of the share who were spared it.")
    if undecided := round(tally.people.sum() - counts.sum()):
        lack = "score" if tally.policy.is_score_alone else "decision"
        notes.append(f"Not in the table: {wording.count(undecided)} with no {lack}.")
    unit = tally.population.unit.many
    header = ["Category", "Applicants" if unit == "records" else capitalized(unit), *titles]
    figures = [
        Figure(assessment.key(measure, group), estimate=float(values[group]))
        for measure, values in ((ASSESSED_COUNT, counts), (SELECTED_COUNT, selected))
        for group in range(len(groups))
    ]
    return Addition([Grid(caption, header, rows, " ".join(notes))], [*figures])


def lowest_ratio(assessment: Assessment, measure: Metric) -> Addition:
    """Page one's line for a standard, where no tolerance gives it one."""
    if not assessment.can_compare:
        return Addition()
    compared, tally, parity = assessment.every_pair(measure), assessment.tally, Band.of_ratios(1)
    ratios, usual = compared.intervals.estimate, compared.pairs.against_reference
    estimates = np.nan_to_num(ratios[usual], nan=np.inf)
    lowest = int(np.argmin(estimates))
    # The lowest rate or the highest is often a tiny group's, which must not hide a gap that is beyond doubt.
    verdicts = judging.verdicts(compared.intervals, parity, compared.withheld)
    by_evidence = np.argsort(-parity.nearness_to_failing(compared.intervals), kind="stable").tolist()
    clear = [index for index in by_evidence if verdicts[index] is Verdict.FAIL and is_defined(ratios[index])]
    clear = [index for index in [own for own in clear if own < len(usual)] or clear if index != lowest]
    findings = [describe(compared, index) for index in (lowest, *clear[:1])]
    others = (f"{compared.pairs.row_name(own, tally.groups)} ({Format('ratio', 2).bare(ratios[own])})" for own in clear)
    beside = f" Other ratios that chance does not explain: {wording.listed(others, 4)}." * bool(clear)
    if tally.strata and not measure.is_adjusted:
        adjusted = assessment.against_reference(measure.adjusted).contrasts.estimate[lowest]
        size = Format("ratio", 2).bare(adjusted) if is_defined(adjusted) else "undefined"
        beside = tally.say(" With {strata} held equal, the ratio is ") + f"{size}.{beside}"
    shown, omitted = chart_rows(list(range(len(estimates))), -estimates)
    groups = compared.pairs.first[shown].tolist()
    title = f"{capitalized(measure.title)}, against {tally.groups[compared.pairs.reference].name}"
    chart = DotChart(
        tally.say("Ratios by {attribute} in the decision “{decision}”"),
        [tally.groups[group].name for group in groups],
        [Panel(title, [compared.key(index).id for index in shown], 1)],
        f"Thick lines are {percent(assessment.audit.confidence)} intervals. The lowest of many ratios is often low by "
        f"chance, so any thin line widens its interval for the number of pairs.{omitted and ' The lowest are shown.'}",
    )
    question = tally.say("What is the lowest impact ratio by {attribute} in the decision “{decision}”?")
    return Addition([chart, answer(question, findings, beside), *(Card(own.id) for own in findings)], [*findings])


def answer(question: str, findings: Sequence[Finding], beside: str = "") -> Answer:
    summary = f"{findings[0].statement} {findings[0].interpretation}{beside}"
    return Answer("The impact ratio", question, None, None, summary, [own.id for own in findings])
