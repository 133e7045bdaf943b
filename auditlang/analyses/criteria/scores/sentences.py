"""What the report says of a score: its calibration, and the decision at other cutoffs."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass

from auditlang.analyses.criteria.scores.calibration import Calibration
from auditlang.estimators.rates import measures
from auditlang.findings.answers import chart_key
from auditlang.findings.judge import Ruling
from auditlang.findings.rates.sentences import CriterionNarrator
from auditlang.results.blocks import Cell, DotChart, Grid, Method, Panel, Paragraph, PlaneChart, Series
from auditlang.results.figures import Objection
from auditlang.text import catalog, phrases
from auditlang.text.wording import Format, brief, capitalized, counted, is_defined

CALIBRATION_METHOD = Method(
    "Calibration",
    "The score is cut near its deciles, among all groups together. In each bin, the gap is the difference between two "
    "groups in the mean of the outcome minus the score, so a group that lies higher within a bin shows no false gap. "
    "The score is first scaled by the outcome’s slope on it within the bin. A gap beyond the tolerance on either "
    "side of the decision bars a pass. The interval is that of the gap in the outcome’s rate, "
    "shifted by the gap in scores. The average gap weights the bins as Mantel and Haenszel do. Every bin that holds "
    "both groups must pass, and any bin or the average can fail. The test of no gap adds the bins’ squared statistics "
    "or, with clusters, takes the largest. A verdict is withheld if finer bands within the bins do not give it, and "
    "differ by more than chance. The other checks halve and double the bins.",
)
SWEEP_METHOD = Method(
    "Other cutoffs",
    "Unless the spec names them, the cutoffs are near the score’s deciles. Each selects the end of the score that the "
    "audited decision favors. The pair shown is the one whose selection rates most clearly differ from the reference’s "
    "under the audited decision. Intervals are not adjusted for the number of cutoffs.",
)
NO_SCORE = "Nobody has a score. That is not a pass."
ALL_SCORES = "all scores"
_OBJECTIONS = {
    Objection.MOSTLY_UNMATCHED: "This cannot pass: most of one group have scores at which there is nobody of the other "
    "to compare with.",
    Objection.SHAPE_OF_CONTROLS: "No verdict is given: the result depends on how finely the scores are compared.",
}
TOO_FINE = "Other cutoffs were not tried, because the clusters or strata are too many."
SWEEP_CAPTION = "The decision “{decision}” at other cutoffs, by {attribute}"
VERDICTS_CAPTION = "The verdicts by {attribute} that each cutoff would get, over every pair of groups"
_SHORT_NAMES = {
    measures.FALSE_POSITIVE: "FPR",
    measures.FALSE_NEGATIVE: "FNR",
    measures.POSITIVE_PREDICTIVE: "PPV",
    measures.NEGATIVE_PREDICTIVE: "NPV",
}


@dataclass(frozen=True)
class CalibrationNarrator(CriterionNarrator[Calibration]):
    shown: Sequence[int]  # pairs

    @property
    def reported(self) -> list[int]:
        return [index for pair in self.shown for index in self.evidence.of_pair(pair)]

    def score_range(self, index: int) -> str | None:
        (place, _), cuts = self.evidence.position(index), [brief(cut, 10) for cut in self.evidence.cuts]
        if place == self.evidence.average or not cuts:
            return None
        if place == 0:
            return f"under {cuts[0]}"
        return f"from {cuts[-1]}" if place == len(cuts) else f"from {cuts[place - 1]} to under {cuts[place]}"

    def _scores(self, index: int) -> str:
        return f"scores {within}" if (within := self.score_range(index)) else ALL_SCORES

    def subject(self, index: int) -> catalog.Subject:
        sides = self.evidence.pairs.subject(self.evidence.position(index)[1], self.evidence.tally.groups)
        return catalog.Subject("Calibration gap", f"{sides}, at {self._scores(index)}")

    def statement(self, ruling: Ruling, number: Format) -> str:
        if not is_defined(ruling.figure.estimate):
            return f"The calibration gap is undefined: {ruling.figure.reason}."
        (place, pair), tally, pairs = self.evidence.position(ruling.index), self.evidence.tally, self.evidence.pairs
        rates, share = self.evidence.compared[place].contrasts, Format("share", 1).bare
        where = "similar scores" if place == self.evidence.average else self._scores(ruling.index)
        where += tally.say(", with {strata} held equal") if tally.strata else ""
        first, second = (tally.groups.people(side[pair]) for side in (pairs.first, pairs.second))
        figure = ruling.figure
        assert figure.estimate is not None
        gap = phrases.directed(figure.estimate, figure.low, figure.high, number)
        return (
            f"At {where}, {share(rates.rate[pair])} of {first} {tally.say(measures.POSITIVE.words)}, against "
            f"{share(rates.other_rate[pair])} of {second}. At exactly the same score, the first rate is {gap}."
        )

    def worse_off(self, ruling: Ruling) -> str | None:
        """The group that deserves better than its scores say."""
        tally, pairs, gap = self.evidence.tally, self.evidence.pairs, float(ruling.intervals.estimate[0])
        if not gap or tally.policy.is_score_alone:
            return None
        side = pairs.first if (gap > 0) == tally.deserves else pairs.second
        return tally.groups[side[self.evidence.position(ruling.index)[1]]].name

    def objection(self, objection: Objection) -> str:
        return _OBJECTIONS.get(objection) or super().objection(objection)

    def table(self, rows: Sequence[Sequence[str | Cell]]) -> Grid:
        tally, bins = self.evidence.tally, counted(len(self.evidence.cuts) + 1, "bin")
        return Grid(
            tally.say("Gaps in “{outcome}” at the same score, by {attribute}, in points"),
            ["Group", "Average gap", "Scores that decide", "Gap there", "Test of no gap, p", "Verdict"],
            rows,
            f"Gaps are against {tally.groups[self.evidence.pairs.reference].name}. The tolerance applies in each of "
            f"{bins} of the score that holds both groups, so that opposite errors cannot cancel.",
        )

    def chart(self, pair: int) -> DotChart:
        tally, band, shown = self.evidence.tally, self.judged.band, self.evidence.of_pair(pair)
        title = f"Calibration gap, {self.evidence.pairs.subject(pair, tally.groups)}"
        return DotChart(
            tally.say("The gap in “{outcome}” along the score for “{decision}”, by {attribute}"),
            [capitalized(self._scores(index)) for index in shown],
            [Panel(title, [self.findings[index].id for index in shown], 0, (band.low, band.high))],
            chart_key(self.evidence.levels.confidence, has_band=True),
        )


def scores_selected(cutoff: float, selects_high: bool) -> str:
    return f"{brief(cutoff, 10)} or more" if selects_high else f"Under {brief(cutoff, 10)}"


def column_title(metric: measures.Metric) -> str:
    return f"{_SHORT_NAMES[metric.rate]} {metric.noun}" if metric.rate in _SHORT_NAMES else capitalized(metric.title)


def about_the_sweep(say: Callable[[str], str], subject: str, metrics: Collection[measures.Metric]) -> Paragraph:
    held = say(", with {strata} held equal") if any(metric.is_adjusted for metric in metrics) else ""
    return Paragraph(
        f"{say('Here the decision “{decision}” is replaced by a cutoff on its score')}{held}. The figures are for "
        f"{subject}. No verdict rests on them: a cutoff chosen from these data would need new data to confirm it.",
        "If the score were cut elsewhere",
    )


def sweep_note(metrics: Collection[measures.Metric], has_verdicts: bool) -> str:
    note = "" if all(metric.on_ratio for metric in metrics) else "Gaps are in points. "
    if any(metric.rate.given for metric in metrics):
        note += "FPR and FNR are the false positive and negative rates; PPV and NPV are the predictive values."
    if has_verdicts:
        note += " A verdict is what the cutoff would get, over every pair of groups."
    return note.strip()


def sweep_chart(say: Callable[[str], str], subject: str, series: Sequence[Series], on_ratio: bool) -> PlaneChart:
    caption = say("How the differences by {attribute} move with the cutoff for “{decision}”")
    kind, axis = ("ratios", "Ratio") if on_ratio else ("gaps", "Gap, in points")
    note = "The table gives the intervals."
    return PlaneChart(f"{caption}: {kind}", "Cutoff", f"{axis}, {subject}", series, note, float(on_ratio))
