"""A metric's comparisons under a tolerance, as findings."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import starmap
from typing import TypeVar

import numpy as np

from auditlang.aggregates.pairs import Pairs
from auditlang.estimators.evidence import Variation
from auditlang.estimators.rates.comparisons import Compared, PairComparison
from auditlang.estimators.rates.measures import Criterion, Metric, tolerance_words
from auditlang.findings import judging
from auditlang.findings.judge import band_of, worth_reporting
from auditlang.results.figures import DECIDED, Estimate, Finding, Power, Verdict
from auditlang.results.tolerances import PARITY, Tolerance
from auditlang.stats import rate_power
from auditlang.stats.arrays import Floats
from auditlang.stats.intervals import Band, Intervals
from auditlang.stats.multiplicity import Levels
from auditlang.text import wording
from auditlang.text.wording import Format, capitalized, is_defined, percent

AnyComparison = TypeVar("AnyComparison", bound=PairComparison)
AGAINST_PARITY = {
    Verdict.FAIL: "The rates differ by more than chance explains. This shows a disparity, not its cause.",
    Verdict.INCONCLUSIVE: "Chance could explain this difference. That does not show that the rates are equal.",
    Verdict.NOT_ESTIMABLE: "Nothing can be said of these two groups.",
}


@dataclass(frozen=True)
class JudgedMetric:
    """A metric held against a tolerance, over every pair of groups."""

    metric: Metric
    band: Band
    comparisons: dict[str, Verdict]  # of every pair, by subject
    pairs: Pairs  # this and what follows are of the pairs that are reported
    findings: list[Finding]
    nearness: Floats

    @classmethod
    def of(
        cls,
        every_pair: AnyComparison,
        tolerance: Tolerance,
        write: Callable[[AnyComparison, list[Verdict]], Iterable[Finding]],
    ) -> "JudgedMetric":
        """`write` is given the pairs that are reported, and their verdicts."""
        band = band_of(tolerance)
        verdicts = judging.verdicts(every_pair.intervals, band, every_pair.withheld)
        nearness = band.nearness_to_failing(every_pair.intervals)
        chosen = np.array(worth_reporting(every_pair.pairs, verdicts, nearness), dtype=np.intp)
        reported = every_pair.at(chosen)
        findings = list(write(reported, [verdicts[pair] for pair in chosen]))
        comparisons = {every_pair.subject(index): verdict for index, verdict in enumerate(verdicts)}
        return cls(every_pair.metric, band, comparisons, reported.pairs, findings, nearness[chosen])

    @property
    def verdicts(self) -> list[Verdict]:
        return [self.comparisons[finding.subject] for finding in self.findings]


def judge(every_pair: Compared, criterion: Criterion, tolerance: Tolerance) -> JudgedMetric:
    def write(reported: Compared, verdicts: list[Verdict]) -> Iterable[Finding]:
        return starmap(_Writer(reported, criterion, tolerance).finding, enumerate(verdicts))

    return JudgedMetric.of(every_pair, tolerance, write)


def describe(compared: Compared, index: int) -> Finding:
    """A ratio that a standard asks for. With no tolerance it has no verdict, and is only set against parity."""
    writer = _Writer(compared.at(np.array([index])), None, PARITY)
    (differs,) = judging.verdicts(writer.compared.intervals, writer.band, writer.compared.withheld)
    return replace(writer.finding(0, differs), verdict=None)


@dataclass(frozen=True)
class _Writer:
    compared: Compared
    criterion: Criterion | None
    tolerance: Tolerance

    @property
    def band(self) -> Band:
        return band_of(self.tolerance)

    @cached_property
    def _variations(self) -> list[Variation]:
        return list(self.compared.checks.variations())

    @cached_property
    def _detectable(self) -> Floats:
        return rate_power.detectable(self.compared.contrasts, self.band, self.compared.levels)

    @cached_property
    def _multiples(self) -> tuple[Floats, Floats]:
        arguments = self.compared.contrasts, self.band, self.compared.levels
        return rate_power.multiple_to_settle(*arguments), rate_power.multiple_to_pass(*arguments)

    def finding(self, index: int, verdict: Verdict) -> Finding:
        compared, figure = self.compared, self.compared.figures[index]
        intervals, estimate = compared.intervals, float(compared.intervals.estimate[index])
        number = Format.suited_to(figure.scale, figure.estimate, figure.se)
        variations = self._variations if verdict in DECIDED else []
        return judging.finding(
            figure,
            intervals.at([index]),
            compared.levels,
            number,
            verdict=verdict,
            subject=compared.subject(index),
            statement=self._statement(index, figure, number),
            robustness=judging.robustness(index, verdict, estimate, self.band, variations, number, figure.df or np.inf),
            power=self._power(index, verdict, number),
            interpretation=self._interpretation(index, verdict),
        )

    def _statement(self, index: int, figure: Estimate, number: Format) -> str:
        tally, rate, pairs = self.compared.tally, self.compared.metric.rate, self.compared.pairs
        first, second = int(pairs.first[index]), int(pairs.second[index])
        contrasts, errors = self.compared.contrasts, self.compared.rates.rates().se
        values = {first: contrasts.rate[index], second: contrasts.other_rate[index]}
        if np.isnan(list(values.values())).any():
            return f"The {self.compared.metric.title} is undefined: {figure.reason}."
        one, other = (Format.suited_to("share", None, errors[group]).bare(values[group]) for group in (first, second))
        among, whose = "", f" of {tally.population.unit.many}"
        if rate.given:
            among, whose = f"Of {tally.population.unit.many} who {tally.say(rate.given.words)}, ", ""
        if self.compared.metric.is_adjusted:
            among = f"{among}with" if among else "With"
            among += tally.say(" {strata} held equal, ")
        shares = f"{one}{whose} in {tally.groups.phrase(first)} and {other} in {tally.groups.phrase(second)}"
        size = (
            f"a {self.compared.metric.noun} of {number.full(figure.estimate)}"
            if is_defined(figure.estimate)
            else "the ratio is undefined"
        )
        return f"{among}{shares} {tally.say(rate.event.words)}: {size}."

    def _power(self, index: int, verdict: Verdict, number: Format) -> Power:
        compared, detectable = self.compared, float(self._detectable[index])
        if verdict is Verdict.NOT_ESTIMABLE:
            return Power("Power does not apply to a figure that is undefined.")
        if compared.withheld[index]:
            return Power(f"No {self.compared.metric.noun} can be established without more clusters.")
        found = "found to fail" if self.criterion else "told from parity"
        often = f"{found} {percent(compared.levels.power)} of the time"
        if not is_defined(detectable):
            summary = (
                f"With these group sizes and rates, no {self.compared.metric.noun} in this direction would be {often}."
            )
        elif compared.metric.on_ratio:
            further = "higher" if detectable > 1 else "lower"
            summary = (
                f"With these group sizes, a true ratio of about {number.bare(detectable)} or {further} would be "
                f"{often}."
            )
        else:
            beyond = number.rough(abs(detectable) - self.band.high)
            summary = f"With these group sizes, a true gap about {beyond} beyond the tolerance would be {often}."
        if verdict is not Verdict.INCONCLUSIVE:
            return Power(summary, detectable)
        to_settle, to_pass = (float(multiples[index]) for multiples in self._multiples)
        needed = judging.settling(
            to_settle, to_pass if self.band.can_pass else None, compared.levels, bool(compared.rates.clusters)
        )
        return Power(f"{summary} {needed}", detectable, to_settle)

    def _interpretation(self, index: int, verdict: Verdict) -> str:
        compared = self.compared
        if verdict is not Verdict.NOT_ESTIMABLE and compared.withheld[index]:
            return judging.TOO_FEW_CLUSTERS
        if self.criterion is None:
            return AGAINST_PARITY[verdict]
        return interpret(verdict, self.criterion, self.tolerance, compared.intervals.at([index]), compared.levels)


def interpret(verdict: Verdict, criterion: Criterion, tolerance: Tolerance, found: Intervals, levels: Levels) -> str:
    tolerated = f"the declared tolerance ({tolerance_words([tolerance])})"
    noun = "ratio" if tolerance.on_ratio else "gap"
    if verdict is Verdict.NOT_ESTIMABLE:
        return f"{capitalized(criterion.name)} cannot be judged for these two groups. That is not a pass."
    if verdict is Verdict.FAIL:
        return f"The {noun} lies outside {tolerated}, so {criterion.name} fails. This shows a disparity, not its cause."
    if verdict is Verdict.PASS:
        return (
            f"The whole interval lies within {tolerated}, so this comparison passes. That does not make the rates "
            "equal."
        )
    if band_of(tolerance).excludes(found.low, found.high)[0]:
        return (
            f"Taken alone, the {noun} lies outside {tolerated}. Among {wording.count(levels.comparisons)} comparisons, "
            "chance could produce that, so this is neither a fail nor a pass."
        )
    return f"The data fit {noun}s both inside and outside {tolerated}, so this is neither a pass nor a fail."
