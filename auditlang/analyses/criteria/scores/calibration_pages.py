"""The calibration criterion as findings, and as the report lays them out."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from auditlang.aggregates.score_bands import Bands
from auditlang.analyses.criteria import methods
from auditlang.analyses.criteria.additions import Addition
from auditlang.analyses.criteria.scores.calibration import FEWER_BINS, MORE_BINS, Calibration
from auditlang.analyses.criteria.sentences import claims
from auditlang.estimators.estimates import power_of
from auditlang.estimators.evidence import Variation, rows_left_out
from auditlang.estimators.rates.measures import BASE
from auditlang.findings import judging
from auditlang.findings.answers import Asked, chart_key
from auditlang.findings.judge import leading, worth_reporting
from auditlang.findings.rates.assessment import Assessment
from auditlang.findings.rates.criteria import CALIBRATION
from auditlang.findings.rates.sentences import interpret
from auditlang.results.blocks import Answer, Cell, DotChart, Grid, Panel
from auditlang.results.figures import DECIDED, Estimate, Finding, Judgment, Verdict, overall
from auditlang.results.keys import CELLS, Key, Measure
from auditlang.results.tolerances import Tolerance
from auditlang.stats.arrays import Floats
from auditlang.stats.distributions import two_sided_p
from auditlang.stats.intervals import Band
from auditlang.text import wording
from auditlang.text.wording import Format, is_defined

GAP, TEST = Measure("calibration_gap", "points", CELLS), Measure("calibration_test", "number")
_share = Format("share", 1).bare
_MOST_UNMATCHED = 0.5
_MOSTLY_APART = "This cannot pass: most of one group have scores at which there is nobody of the other to compare with."


def calibrate(assessment: Assessment, bands: Bands | None, tolerance: Tolerance) -> Addition:
    tally = assessment.tally
    asked = Asked(CALIBRATION.heading, tally.say(CALIBRATION.question), [tolerance])
    key = assessment.key(CALIBRATION.measure)
    if bands is None or not assessment.can_compare:
        answer: Answer = asked.without_groups(tally.groups)
        answer = answer if bands else replace(answer, summary="Nobody has a score. That is not a pass.")
        return Addition([answer], [Judgment(key, verdict=Verdict.NOT_ESTIMABLE)])
    calibration = Calibration(assessment, bands)
    writer, pairs = _Writer(calibration, tolerance), calibration.pairs
    deciding = [writer.deciding(pair) for pair in range(len(pairs))]
    verdicts = [writer.verdicts[place][pair] for pair, place in enumerate(deciding)]
    nearness = np.array([writer.nearness[place][pair] for pair, place in enumerate(deciding)])
    reported, pair = worth_reporting(pairs, verdicts, nearness), leading(verdicts, nearness)
    pair = pair if pair in reported else reported[leading([verdicts[own] for own in reported], nearness[reported])]
    findings = {(place, own): writer.finding(place, own) for own in reported for place in calibration.places(own)}
    comparisons = {
        writer.subject(place, own): writer.verdicts[place][own]
        for own in range(len(pairs))
        for place in calibration.places(own)
    }
    found = Addition(methods=[methods.CALIBRATION], shows=list(claims(tally.say, {CALIBRATION: overall(verdicts)})))
    tests = {own: writer.joint_test(own) for own in reported}
    found.figures += [*findings.values(), *tests.values(), Judgment(key, verdict=overall(verdicts))]
    found.figures += [
        Judgment(assessment.key(CALIBRATION.measure, int(pairs.first[own])), verdict=verdicts[own])
        for own in pairs.against_reference.tolist()
    ]
    found.blocks += [writer.table(tests, deciding, verdicts), writer.chart(pair)]
    found.blocks += asked.blocks([findings[deciding[pair], pair]], list(findings.values()), comparisons)
    return found


@dataclass(frozen=True)
class _Writer:
    calibration: Calibration
    tolerance: Tolerance

    @property
    def band(self) -> Band:
        return Band.of_gaps(self.tolerance.limit)

    @cached_property
    def verdicts(self) -> list[list[Verdict]]:
        *bins, average = (
            judging.verdicts(own.intervals, self.band, own.compared.withheld) for own in self.calibration.gaps
        )
        average = [
            Verdict.INCONCLUSIVE if verdict is Verdict.PASS and self._are_mostly_apart(pair) else verdict
            for pair, verdict in enumerate(average)
        ]
        return [*bins, average]

    def _are_mostly_apart(self, pair: int) -> bool:
        return self.calibration.share_unmatched(pair) > _MOST_UNMATCHED

    def _withheld(self, place: int, pair: int) -> str | None:
        gaps, verdict = self.calibration.gaps[place], self.verdicts[place][pair]
        if gaps.compared.withheld[pair] and verdict is not Verdict.NOT_ESTIMABLE:
            return judging.TOO_FEW_CLUSTERS
        is_open = self.calibration.is_average(place) and verdict is Verdict.INCONCLUSIVE
        return _MOSTLY_APART if is_open and self._are_mostly_apart(pair) else None

    @cached_property
    def nearness(self) -> Floats:
        return np.array([self.band.nearness_to_failing(own.intervals) for own in self.calibration.gaps])

    @cached_property
    def _rebinned(self) -> dict[str, Calibration]:
        names = {"half as many bins": FEWER_BINS, "twice as many bins": MORE_BINS}
        return {name: replace(self.calibration, parts=parts) for name, parts in names.items()}

    def deciding(self, pair: int) -> int:
        places = self.calibration.places(pair)
        return places[leading([self.verdicts[place][pair] for place in places], self.nearness[places, pair])]

    def _key(self, place: int, pair: int, measure: Measure = GAP) -> Key:
        own = self.calibration
        key = own.pairs.key_of(own.assessment.prefix, measure, pair, own.tally.groups)
        return key if own.is_average(place) else replace(key, detail=f"bin={place + 1}")

    def subject(self, place: int, pair: int) -> str:
        own = self.calibration
        return f"Calibration gap: {own.pairs.subject(pair, own.tally.groups)}, at {own.scores_in(place)}"

    def joint_test(self, pair: int) -> Estimate:
        key = self._key(len(self.calibration.gaps) - 1, pair, TEST)
        method = "Bonferroni over bins" if self.calibration.tally.clusters else "chi-square over bins"
        if test := self.calibration.joint_test(pair):
            return Estimate.test(key, method, *test)
        return Estimate.test(key, method, reason="no bin has enough of both groups")

    def finding(self, place: int, pair: int) -> Finding:
        calibration, verdict = self.calibration, self.verdicts[place][pair]
        gaps, levels = calibration.gaps[place], calibration.levels
        intervals, compared = gaps.intervals.at([pair]), gaps.compared
        estimate, df = float(intervals.estimate[0]), float(compared.contrasts.df[pair])
        is_small = compared.contrasts.is_small[pair]
        figure = Estimate(
            self._key(place, pair),
            estimate=estimate,
            se=float(compared.contrasts.se[pair]),
            low=float(intervals.low[0]),
            high=float(intervals.high[0]),
            p=None if is_small else float(two_sided_p(gaps.statistic[pair], df)),
            df=df,
            method=compared.method(pair),
            reason=None if is_defined(estimate) else "the two groups have no range of scores, with outcomes, in common",
        )
        number = Format.suited_to("points", estimate, figure.se)
        variations = list(self._variations(place, pair)) if verdict in DECIDED else []
        withheld = self._withheld(place, pair)
        unsettled = verdict is Verdict.INCONCLUSIVE and not withheld
        return judging.finding(
            figure,
            intervals.at([0]),
            levels,
            number,
            verdict=verdict,
            subject=self.subject(place, pair),
            statement=self._statement(place, pair, figure, number),
            robustness=judging.robustness(0, verdict, estimate, self.band, variations, number, df),
            power=power_of(figure, self.band, levels, number, "gap", unsettled, bool(calibration.tally.clusters)),
            interpretation=withheld or interpret(verdict, CALIBRATION, self.tolerance, intervals, levels),
        )

    def _variations(self, place: int, pair: int) -> Iterator[Variation]:
        for name, other in self._rebinned.items():
            gaps = list(other.overlapping(self.calibration, place, pair))
            if gaps:
                yield Variation(name, [max(gaps, key=lambda own: float(self.band.nearness_to_failing(own)[0]))])
            else:
                yield Variation(name, [], "no such bin holds both groups at these scores")
        yield from rows_left_out(self.calibration.share_left_out(pair))

    def _statement(self, place: int, pair: int, figure: Estimate, number: Format) -> str:
        if not is_defined(figure.estimate):
            return f"The calibration gap is undefined: {figure.reason}."
        own = self.calibration
        tally, contrasts = own.tally, own.gaps[place].compared.contrasts
        first, second = (tally.groups.phrase(side[pair]) for side in (own.pairs.first, own.pairs.second))
        where = "At like scores" if own.is_average(place) else f"At {own.scores_in(place)}"
        return (
            f"{where}, {_share(contrasts.rate[pair])} of {tally.population.unit.many} in {first} and "
            f"{_share(contrasts.other_rate[pair])} in {second} {tally.say(BASE.event.words)}. Net of their scores, "
            f"that is a gap of {number.full(figure.estimate)}."
        )

    def table(self, tests: dict[int, Estimate], deciding: list[int], verdicts: list[Verdict]) -> Grid:
        own = self.calibration
        rows: list[list[str | Cell]] = [
            [
                own.pairs.row_name(pair, own.tally.groups),
                Cell(self._key(len(own.gaps) - 1, pair).id, "stacked"),
                own.scores_in(deciding[pair]).removeprefix("scores "),
                Cell(self._key(deciding[pair], pair).id, "stacked"),
                wording.p_cell(test.p),
                verdicts[pair].replace("_", " "),
            ]
            for pair, test in tests.items()
        ]
        header = ["Group", "Average gap", "Scores that decide", "Gap there", "Test of no gap, p", "Verdict"]
        caption = own.tally.say("Gaps in “{outcome}” at the same score, by {attribute}, in points")
        note = (
            f"Gaps are against {own.tally.groups[own.pairs.reference].name}. The tolerance applies in each of "
            f"{wording.counted(len(own.cuts) + 1, 'bin')} of the score that holds both groups, so that opposite errors "
            "cannot cancel."
        )
        return Grid(caption, header, rows, note)

    def chart(self, pair: int) -> DotChart:
        own, band = self.calibration, self.band
        places = own.places(pair)
        title = f"Calibration gap, {own.pairs.subject(pair, own.tally.groups)}"
        panel = Panel(title, [self._key(place, pair).id for place in places], 0, (band.low, band.high))
        caption = own.tally.say("The gap in “{outcome}” along the score for “{decision}”, by {attribute}")
        rows = [wording.capitalized(own.scores_in(place)) for place in places]
        return DotChart(caption, rows, [panel], chart_key(own.levels.confidence, has_band=True))
