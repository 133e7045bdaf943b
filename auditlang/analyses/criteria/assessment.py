"""One decision and one attribute, assessed: every rate, every comparison and each criterion's verdict."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import product

import numpy as np

from auditlang.analyses import judging
from auditlang.analyses.criteria.compared import Compared
from auditlang.analyses.criteria.findings import Judged, judge
from auditlang.analyses.criteria.measures import (
    SELECTION,
    SPARING,
    Criterion,
    Measure,
    Rate,
    usual_measures,
    usual_rates,
)
from auditlang.analyses.criteria.standards.unstated import is_unstated
from auditlang.analyses.criteria.tally import Tally
from auditlang.analyses.intersections import empty_intersections
from auditlang.analyses.pairs import Pairs
from auditlang.language.declarations import AuditSettings
from auditlang.language.model import Tolerance
from auditlang.results import Estimate, Figure, Finding, Judgment, Scale, Verdict, overall
from auditlang.stats.arrays import Flags, ratio
from auditlang.stats.verdicts import Levels
from auditlang.wording import is_defined, percent


@dataclass(frozen=True)
class Ruling:
    criterion: Criterion
    tolerances: tuple[Tolerance, ...]
    measures: list[Judged]

    @property
    def comparisons(self) -> dict[str, Verdict]:
        return {subject: verdict for judged in self.measures for subject, verdict in judged.comparisons.items()}

    @property
    def verdict(self) -> Verdict:
        return overall(self.comparisons.values())

    @property
    def findings(self) -> list[Finding]:
        return [finding for judged in self.measures for finding in judged.findings]

    @property
    def leads(self) -> list[Finding]:
        """The finding that decides the verdict and, if that is a fail, each other measure's clearest fail."""
        leads = []
        for judged in self.measures:
            index = judging.leading(judged.verdicts, judged.nearness)
            if judged.findings[index].verdict is self.verdict:
                # A harm's own rate is easier to read than the rate of being spared it.
                rank = (self.verdict is Verdict.FAIL and judged.measure.rate is SPARING, -judged.nearness[index])
                leads.append((rank, judged.findings[index]))
        ranked = [finding for _, finding in sorted(leads, key=lambda lead: lead[0])]
        return ranked if self.verdict is Verdict.FAIL else ranked[:1]

    def by_group(self) -> dict[int, Verdict]:
        """Each group's verdict against the reference."""
        found: dict[int, list[Verdict]] = {}
        for judged in self.measures:
            for index in judged.pairs.against_reference:
                found.setdefault(int(judged.pairs.first[index]), []).append(judged.verdicts[index])
        return {group: overall(verdicts) for group, verdicts in found.items()}


@dataclass(frozen=True)
class Assessment:
    prefix: str
    tally: Tally
    declared: Mapping[Criterion, tuple[Tolerance, ...]]
    audit: AuditSettings
    against_highest: bool = False  # ratios are, whatever reference is declared
    exclude_below: float = 0  # groups under this share of the people are compared with none
    skips_unstated: bool = False  # and so is a category such as "Declined to state"

    @property
    def rates(self) -> list[Rate]:
        return usual_rates(bool(self.tally.outcome))

    @property
    def can_compare(self) -> bool:
        return int(self.included.sum()) > 1

    @cached_property
    def unstated(self) -> Flags:
        return np.array([self.skips_unstated and is_unstated(own) for own in self.tally.groups.members], dtype=bool)

    @cached_property
    def included(self) -> Flags:
        counts = self.tally.counts()
        return np.asarray(counts[:-1] >= round(self.exclude_below * counts.sum(), 6)) & ~self.unstated

    def deciding(self, measure: Measure) -> Measure:
        return measure.adjusted if self.tally.strata else measure

    def id(self, name: str, group: int) -> str:
        return f"{self.prefix}/{name}/{self.tally.groups[group].id}"

    def reference(self, on_ratio: bool) -> int:
        """The declared group. Otherwise ratios are against the most favored, and gaps against the largest."""
        declared, selection = self.tally.groups.declared_reference, self.tally.rates(SELECTION)
        if declared is not None and self.included[declared] and not (on_ratio and self.against_highest):
            return declared
        favor = np.nan_to_num(-selection.rate if self.tally.policy.is_harm else selection.rate, nan=-2).round(12)
        return max(
            np.flatnonzero(self.included).tolist(),
            key=lambda group: (favor[group] if on_ratio else 0, selection.counted[group]),
        )

    def every_pair(self, measure: Measure, measures: int = 1) -> Compared:
        pairs = Pairs.every(len(self.tally.groups), self.reference(measure.on_ratio))
        pairs = pairs.at(np.flatnonzero(self.included[pairs.first] & self.included[pairs.second]))
        levels = Levels(self.audit.confidence, self.audit.power, len(pairs) * measures)
        return Compared(self.prefix, self.tally, measure, pairs, levels)

    def against_reference(self, measure: Measure) -> Compared:
        """The reference may have been chosen for its rate, so the levels still allow for every pair."""
        compared = self.every_pair(measure)
        return compared.at(compared.pairs.against_reference)

    def tests(self, criterion: Criterion) -> list[tuple[Compared, Tolerance]]:
        tests = criterion.tests(self.tally.policy, self.declared[criterion]) if self.can_compare else []
        return [(self.every_pair(self.deciding(measure), len(tests)), limit) for measure, limit in tests]

    @cached_property
    def rulings(self) -> list[Ruling]:
        return [
            Ruling(criterion, tolerances, [judge(pairs, criterion, limit) for pairs, limit in self.tests(criterion)])
            for criterion, tolerances in self.declared.items()
        ]

    def figures(self) -> Iterator[Figure | Judgment]:
        for rate in self.rates:
            yield from self.rate_figures(rate)
        yield from self._shares_of_selected()
        judged = {judged.measure: judged.findings for ruling in self.rulings for judged in ruling.measures}
        usual = usual_measures(self.tally.policy, bool(self.tally.outcome))
        for measure in dict.fromkeys([*usual, *map(self.deciding, usual), *judged]) if self.can_compare else ():
            yield from judged.get(measure) or self.unjudged(measure).figures
            yield from self.uncompared(measure)
        yield from ruling_figures(self, self.rulings)
        shown: list[tuple[str, Scale]] = [(own.name, "share") for own in self.rates]
        shown += [(own.name, own.scale) for own in usual]
        for group, (name, scale) in product(empty_intersections(self.tally.groups), shown):
            reason = f"no {self.tally.population.unit.one} is in this group"
            yield Figure(id=f"{self.prefix}/{name}/{group.id}", scale=scale, estimate=None, reason=reason)

    def rate_figures(self, rate: Rate) -> Iterator[Estimate]:
        counted = self.tally.rates(rate)
        rates = counted.rates()
        (low, high), errors, small = rates.interval((1 - self.audit.confidence) / 2), rates.se, rates.is_small
        for group, value in enumerate(rates.rate.tolist()):
            yield Estimate(
                id=self.id(rate.name, group),
                scale="share",
                estimate=value,
                se=float(errors[group]),
                low=float(low[group]),
                high=float(high[group]),
                method="Clopper-Pearson" if small[group] else "Wilson",
                among=float(counted.counted[group]),
                reason=None if is_defined(value) else self.tally.why_undefined(rate, group),
            )

    def _shares_of_selected(self) -> Iterator[Figure]:
        selection = self.tally.rates(SELECTION)
        selected = np.nan_to_num(selection.rate) * selection.total
        for group, share in enumerate(ratio(selected, float(selected.sum())).tolist()):
            known = is_defined(share) and selection.total[group] > 0
            reason = (
                None if known else "nobody of known group received the decision, or this group's decisions are missing"
            )
            yield Figure(
                id=self.id("share_of_selected", group), scale="share", estimate=share if known else None, reason=reason
            )

    def unjudged(self, measure: Measure) -> Compared:
        return replace(self.against_reference(measure), levels=Levels(self.audit.confidence, self.audit.power))

    def uncompared(self, measure: Measure) -> Iterator[Figure]:
        """The reference's own figure, and those of the groups that are left out."""
        for group in np.flatnonzero(~self.included).tolist():
            why = f"the group is under {percent(self.exclude_below)} of the data, and the spec leaves it out"
            why = "the category only says that the group is not known" if self.unstated[group] else why
            yield Figure(id=self.id(measure.name, group), scale=measure.scale, estimate=None, reason=why)
        reference = self.reference(measure.on_ratio)
        rate = float(self.tally.rates(measure.rate).rate[reference])
        parity = float(ratio(rate, rate)) if measure.on_ratio else rate - rate
        reason = None if is_defined(parity) else "the reference group's rate is zero or undefined"
        yield Figure(id=self.id(measure.name, reference), scale=measure.scale, estimate=parity, reason=reason)


def ruling_figures(assessment: Assessment, rulings: Sequence[Ruling]) -> Iterator[Judgment]:
    for ruling in rulings:
        name, attribute = ruling.criterion.name, assessment.tally.groups.attribute.name
        yield from (
            Judgment(id=assessment.id(name, group), verdict=verdict) for group, verdict in ruling.by_group().items()
        )
        yield Judgment(id=f"{assessment.prefix}/{name}/{attribute}", verdict=ruling.verdict)
