"""A probability attribute's findings, each by both estimators, and their pages."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from auditlang.aggregates.score_bands import Bands
from auditlang.analyses.criteria import methods
from auditlang.analyses.criteria.additions import Addition
from auditlang.analyses.criteria.inferred.rates import ESTIMATORS, Inferred, Reading
from auditlang.analyses.criteria.scores import sweep
from auditlang.analyses.criteria.sentences import claims
from auditlang.estimators.estimates import detecting, power_of, with_data_needed
from auditlang.estimators.evidence import Variation, rows_left_out
from auditlang.estimators.rates.measures import Metric, usual_measures, usual_rates
from auditlang.findings import judging
from auditlang.findings.answers import Asked, chart_key
from auditlang.findings.judge import band_of
from auditlang.findings.probabilities import ABOUT_ESTIMATORS, ESTIMATORS_DISAGREE, by_both_estimators
from auditlang.findings.rates.criteria import Criterion
from auditlang.findings.rates.sentences import AGAINST_PARITY, interpret
from auditlang.results.blocks import Cell, DotChart, Grid, Panel, Paragraph
from auditlang.results.figures import Figure, Finding, Judgment, Power, Verdict, overall
from auditlang.results.tolerances import Tolerance
from auditlang.stats.intervals import Band
from auditlang.stats.multiplicity import Levels
from auditlang.text.wording import Format, capitalized, is_defined, percent

Declared = Mapping[Criterion, tuple[Tolerance, ...]]


@dataclass(frozen=True)
class Both:
    """One measure, by both estimators, against a tolerance or, with no criterion, against parity."""

    inferred: Inferred
    measure: Metric
    criterion: Criterion | None
    tolerance: Tolerance
    levels: Levels

    @property
    def band(self) -> Band:
        return band_of(self.tolerance)

    @cached_property
    def readings(self) -> dict[str, Reading]:
        return {estimator: self.inferred.compare(self.measure, estimator, self.levels) for estimator in ESTIMATORS}

    @cached_property
    def _each(self) -> set[tuple[Verdict, int]]:
        each = set()
        for own in self.readings.values():
            (verdict,) = judging.verdicts(own.intervals, self.band, own.doubt is not None)
            each.add((verdict, self.band.side(own.intervals.estimate[0]) * (verdict is Verdict.FAIL)))
        return each

    @property
    def verdict(self) -> Verdict:
        return next(iter(self._each))[0] if len(self._each) == 1 else Verdict.INCONCLUSIVE

    def finding(self, estimator: str, share_lost: float) -> Finding:
        own, verdict = self.readings[estimator], self.verdict
        (other,) = (name for name in ESTIMATORS if name != estimator)
        figure, number = own.figure, Format.suited_to(own.figure.scale, own.figure.estimate, own.figure.se)
        checks = [
            Variation(f"the {other} estimator", [self.readings[other].intervals]),
            *rows_left_out(share_lost),
        ]
        estimate = float(own.intervals.estimate[0])
        return judging.finding(
            figure,
            own.intervals.at([0]),
            self.levels,
            number,
            verdict=verdict if self.criterion else None,
            subject=f"{capitalized(self.measure.title)}: members against others, {estimator} estimator",
            statement=self._statement(estimator, other),
            robustness=judging.robustness(0, verdict, estimate, self.band, checks, number, figure.df or np.inf),
            power=self._power(own, number),
            interpretation=self._interpretation(own),
        )

    def _statement(self, *estimators: str) -> str:
        sizes = []
        for estimator in estimators:
            own = self.readings[estimator].figure
            number = Format.suited_to(own.scale, own.estimate, own.se)
            size = number.full(own.estimate) if is_defined(own.estimate) else "undefined"
            sizes.append(f"{size} by the {estimator} estimator")
        reason = self.readings[estimators[0]].figure.reason
        subject = self.inferred.say(f"The {self.measure.title} of members against others")
        subject += self.inferred.say(", with {strata} held equal,") * self.measure.is_adjusted
        return f"{subject} is {' and '.join(sizes)}{f': {reason}' if reason else ''}."

    def _power(self, own: Reading, number: Format) -> Power:
        unsettled = self._each == {(Verdict.INCONCLUSIVE, 0)} and not own.doubt
        figure, clustered = own.figure, bool(self.inferred.drawn.clusters)
        part = min(other.figure.se or np.inf for other in self.readings.values()) / (figure.se or np.inf)
        band, levels = self.band, self.levels
        if not self.measure.on_ratio:
            power = power_of(figure, band, levels, number, "gap", unsettled, clustered)
            return by_both_estimators(power, band, part, levels, number, "gap")
        # A ratio's power is worked out on its logarithm, and stated as a ratio.
        estimate, low, high = np.log(np.array([figure.estimate, figure.low, figure.high], dtype=float)).tolist()
        logged, band = replace(figure, estimate=estimate, low=low, high=high), Band.of_gaps(-np.log(band.low))
        alone = power_of(logged, band, levels, number, "ratio", False, clustered)
        by_both = by_both_estimators(alone, band, part, levels, number, "ratio")
        if by_both.detectable is None:
            return by_both
        least = float(np.exp(np.copysign(by_both.detectable, estimate)))
        found = "fail by both" if self.criterion else "be told from parity"
        size = f"of about {number.rough(least, 3)} or {'higher' if least > 1 else 'lower'}"
        power = detecting(least, f"{size} by this estimator would {found}", levels, number, "ratio")
        return with_data_needed(power, logged, band, levels, clustered) if unsettled and by_both is alone else power

    def _interpretation(self, own: Reading) -> str:
        if own.doubt and self.verdict is not Verdict.NOT_ESTIMABLE:
            return own.doubt
        if self.criterion is None:
            return AGAINST_PARITY[self.verdict]
        if len(self._each) > 1:
            return f"{self._statement(*ESTIMATORS)} {ESTIMATORS_DISAGREE}"
        return interpret(self.verdict, self.criterion, self.tolerance, own.intervals, self.levels)


def _tests(inferred: Inferred, criterion: Criterion, declared: Declared, levels: Levels) -> list[Both]:
    tests = criterion.tests(inferred.policy, declared[criterion])
    levels = replace(levels, comparisons=len(tests))
    return [Both(inferred, inferred.deciding(measure), criterion, limit, levels) for measure, limit in tests]


def assess(inferred: Inferred, declared: Declared, levels: Levels, share_lost: float) -> Addition:
    rates, usual = usual_rates(bool(inferred.outcome)), usual_measures(inferred.policy, bool(inferred.outcome))
    measures = list(dict.fromkeys([*usual, *map(inferred.deciding, usual)]))
    shares = {rate: [own for name in ESTIMATORS for own in inferred.rate_figures(rate, name, levels)] for rate in rates}
    compared = {own: [inferred.compare(own, name, levels).figure for name in ESTIMATORS] for own in measures}
    rows: list[list[str | Cell]] = [
        [f"{capitalized(rate.title)}, {side}", *(Cell(own.id, "stacked") for own in figures[place::2])]
        for rate, figures in shares.items()
        for place, side in enumerate(("members", "others"))
    ]
    rows += [
        [capitalized(own.title), *(Cell(figure.id, "stacked") for figure in pair)] for own, pair in compared.items()
    ]
    caption = inferred.say("Rates by {attribute}") + f", with {percent(levels.confidence)} intervals"
    table = Grid(caption, ["Measure", *map(capitalized, ESTIMATORS)], rows, "Gaps are members minus others, in points.")
    found = Addition([Paragraph(ABOUT_ESTIMATORS), table], methods=[methods.PROBABILITIES])
    found.figures += [figure for figures in (*shares.values(), *compared.values()) for figure in figures]
    tests = {criterion: _tests(inferred, criterion, declared, levels) for criterion in declared}
    if tests:
        found.blocks.append(chart([own for criterion in tests.values() for own in criterion]))
    verdicts = {criterion: overall(own.verdict for own in judged) for criterion, judged in tests.items()}
    for criterion, judged in tests.items():
        findings = [own.finding(name, share_lost) for own in judged for name in ESTIMATORS]
        leads = [finding for finding in findings if finding.verdict is verdicts[criterion]][:1]
        asked = Asked(criterion.heading, inferred.say(criterion.question), declared[criterion])
        comparisons = {finding.subject: own.verdict for finding, own in zip(findings[::2], judged, strict=True)}
        found.blocks += asked.blocks(leads, findings, comparisons)
        found.figures += [*findings, Judgment(inferred.key("linear", criterion.measure), verdict=verdicts[criterion])]
    found.shows += claims(inferred.say, verdicts, " with {strata} held equal" * bool(inferred.strata))
    return found


def chart(tests: Sequence[Both]) -> DotChart:
    panels = [
        Panel(
            f"{capitalized(own.measure.title)}, members against others",
            [reading.figure.id for reading in own.readings.values()],
            own.band.parity,
            (own.band.low, own.band.high) if own.criterion else None,
        )
        for own in tests
    ]
    caption = tests[0].inferred.say("Differences by {attribute} in the decision “{decision}”")
    note = chart_key(tests[0].levels.confidence, has_band=bool(tests[0].criterion))
    return DotChart(caption, [f"{capitalized(name)} estimator" for name in ESTIMATORS], panels, note)


def sweep_cutoffs(inferred: Inferred, bands: Bands, declared: Declared, levels: Levels) -> Addition:
    weight = inferred.drawn.sample.moments.weight
    cuts = sweep.cuts(bands, inferred.band, inferred.answers["decision"], weight)
    if not cuts:
        return Addition()
    measures = list(map(inferred.deciding, sweep.swept_measures(inferred.policy, declared, bool(inferred.outcome))))
    found, rows = Addition(methods=[methods.SWEEP]), []
    estimates: dict[Metric, list[tuple[float, Figure]]] = {measure: [] for measure in measures}
    for cut in cuts:
        answers = {**inferred.answers, "decision": cut.decision}
        there = replace(inferred, prefix=inferred.prefix / cut.id, answers=answers)
        selected = sweep.share_selected(there.key("linear", sweep.SHARE_SELECTED), cut, weight)
        found.figures.append(selected)
        for measure in measures:
            figures = [there.compare(measure, name, levels).figure for name in ESTIMATORS]
            found.figures += figures
            estimates[measure].append((cut.cutoff, figures[0]))
        verdicts = {own: overall(test.verdict for test in _tests(there, own, declared, levels)) for own in declared}
        rows.append(sweep.Row(cut, selected, verdicts))
    subject = "members against others, by the linear estimator"
    found.blocks += sweep.pages(inferred.say, subject, rows, estimates)
    return found
