"""Each group's mean price over the reference's, under one cap."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from auditlang.aggregates.groups import Groups
from auditlang.aggregates.samples import CellSample, Numbers
from auditlang.analyses.caps.settings import Caps, named
from auditlang.estimators import influence_checks
from auditlang.estimators.estimates import Estimates, power_of
from auditlang.estimators.evidence import Variation
from auditlang.findings import judging
from auditlang.results.figures import DECIDED, Finding, Power, Verdict
from auditlang.results.keys import CELLS, Measure
from auditlang.stats.arrays import Codes, Flags
from auditlang.stats.influence import Influence, logarithm
from auditlang.stats.intervals import Band, Intervals
from auditlang.stats.multiplicity import Levels
from auditlang.text.wording import Format, capitalized, is_defined, percent

PRICE_RATIO = Measure("price_ratio", "ratio", CELLS)
_PARITY = Band.of_ratios(1)
_ROUNDING = 1e-9  # prices that a cap makes equal differ by less than this share
_UNDEFINED = "a group has fewer than two usable rows or clusters, or a mean price that is not above zero"


@dataclass(frozen=True)
class Ratios:
    """They are estimated as logarithms."""

    settings: Caps
    cap: float | None
    groups: Groups
    reference: int
    numbers: Numbers
    drawn: CellSample | None
    levels: Levels

    @property
    def others(self) -> list[int]:
        return [index for index in range(len(self.groups)) if index != self.reference]

    @cached_property
    def findings(self) -> list[Finding]:
        return [self._finding(position) for position in range(len(self.others))]

    def is_settled(self, position: int) -> bool:
        """Whether a difference is established, or there is no noise to hide one."""
        own = self.findings[position]
        differs = not (own.adjusted_low or 0) <= 1 <= (own.adjusted_high or np.inf)
        return own.low == own.high or (differs and not (self.drawn and self.drawn.has_too_few_clusters))

    @cached_property
    def _group(self) -> Codes:
        assert self.drawn is not None
        return self.groups.of_cells(self.drawn.table)

    def _log_ratio(self, position: int, cells: Flags, column: int) -> Influence:
        assert self.drawn is not None
        sample, prices = self.drawn.sample, self.drawn.column(column)
        first, second = (
            sample.mean(cells & (self._group == index), prices).plus(self.numbers.center)
            for index in (self.others[position], self.reference)
        )
        if min(first.estimate, second.estimate) <= _ROUNDING * abs(self.numbers.center):
            return sample.constant(np.nan)
        return logarithm(first) - logarithm(second)

    def _estimated(self, found: list[Influence]) -> Estimates:
        assert self.drawn is not None
        logs = Estimates.of(self.drawn.sample, found, self._group, self.drawn.method("delta method"), _UNDEFINED)
        is_exact = ~(logs.spread > _ROUNDING)
        return replace(
            logs,
            estimate=np.where(np.abs(logs.estimate) < _ROUNDING, 0, logs.estimate),
            se=np.where(is_exact, np.nan, logs.se),
            cautious_se=np.where(is_exact, 0, logs.spread),
        )

    def _intervals(self, logs: Estimates) -> Intervals:
        return Intervals(*(np.exp(values) for values in vars(logs.intervals(self.levels)).values()))

    @cached_property
    def _influences(self) -> list[Influence]:
        everyone = np.ones(len(self._group), dtype=bool)
        return [self._log_ratio(position, everyone, 0) for position in range(len(self.others))]

    @cached_property
    def _logs(self) -> Estimates:
        if self.drawn is None:
            return Estimates.undefined(self.others, "no row has all the values that are needed")
        return self._estimated(self._influences)

    @cached_property
    def _variations(self) -> list[Variation]:
        def rework(position: int, cells: Flags, column: int) -> Intervals:
            return self._intervals(self._estimated([self._log_ratio(position, cells, column)]))

        assert self.drawn is not None
        return list(influence_checks.variations(self.drawn, self._influences, rework, self.numbers.limits is not None))

    def _finding(self, position: int) -> Finding:
        group, intervals = self.others[position], self._intervals(self._logs)
        too_few = bool(self.drawn and self.drawn.has_too_few_clusters)
        result = judging.verdicts(intervals, _PARITY, too_few)[position]
        key = self.groups.key_of(self.settings.prefix(self.cap), PRICE_RATIO, group)
        log = self._logs.figure(replace(key, reference=self.groups[self.reference].id), position, self.levels)
        estimate, low, high = (float(own[position]) for own in (intervals.estimate, intervals.low, intervals.high))
        figure = replace(log, estimate=estimate, low=low, high=high)
        number = Format("ratio", min(Format.suited_to("ratio", estimate, figure.se).decimals, 4))
        first, second = self.groups.phrase(group), self.groups.phrase(self.reference)
        mean = f"With {named(self.cap)}, mean “{self.settings.outcome.label}” in {first}"
        verb = "is" if self.cap is None else "would be"
        power = power_of(log, Band.of_gaps(0), self.levels, number, "gap", False, False)
        if power.detectable:
            found = float(np.exp(min(power.detectable, 50)))
            summary = f"With these data, a true ratio of about {number.bare(found)} would be told from parity"
            power = Power(f"{summary} {percent(self.levels.power)} of the time.", found)
        checks = self._variations if result in DECIDED else []
        return judging.finding(
            figure,
            intervals.at([position]),
            self.levels,
            number,
            verdict=result if result is Verdict.NOT_ESTIMABLE else None,
            subject=f"Price ratio with {named(self.cap)}: {self.groups[group].name}",
            statement=f"{mean} {verb} {number.bare(estimate)} times that in {second}."
            if is_defined(estimate)
            else f"{mean} cannot be compared with that in {second}: {figure.reason}.",
            robustness=judging.robustness(
                position, result, estimate, _PARITY, checks, number, float(self._logs.df[position])
            ),
            power=power,
            interpretation=self._meaning(result, too_few, low == high),
        )

    def _meaning(self, result: Verdict, too_few_clusters: bool, is_exact: bool) -> str:
        if result is Verdict.NOT_ESTIMABLE:
            return "These data cannot answer the question. That does not show that prices are equal."
        if is_exact:
            return f"With {named(self.cap)}, prices do not vary within either group, so there is no noise to allow for."
        if too_few_clusters:
            return "There are fewer than five clusters, so no difference can be established."
        if result is Verdict.FAIL:
            lead = "the prices differ" if self.cap is None else "the prices would still differ"
            return f"{capitalized(lead)} by more than chance explains. This shows a disparity, not its cause."
        return "No difference is established, which is not the same as none: the interval shows how large one could be."
