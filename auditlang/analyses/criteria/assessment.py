"""One decision and one attribute, assessed: every rate, every comparison and each criterion's verdict."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from auditlang.analyses import judging
from auditlang.analyses.criteria.findings import Compared, Judged, judge
from auditlang.analyses.criteria.measures import (
    OUTCOME_RATES,
    SELECTION,
    SPARING,
    Criterion,
    Measure,
    Rate,
    selection_ratios,
)
from auditlang.analyses.criteria.tally import Tally
from auditlang.analyses.pairs import Pairs
from auditlang.language.declarations import AuditSettings
from auditlang.language.model import Tolerance
from auditlang.results import Estimate, Figure, Finding, Judgment, Verdict, overall
from auditlang.stats.arrays import ratio
from auditlang.stats.verdicts import Levels
from auditlang.wording import is_defined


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

    @property
    def rates(self) -> list[Rate]:
        return [SELECTION, *(OUTCOME_RATES if self.tally.outcome else ())]

    @property
    def can_compare(self) -> bool:
        return len(self.tally.groups) > 1

    def id(self, name: str, group: int) -> str:
        return f"{self.prefix}/{name}/{self.tally.groups[group].id}"

    def reference(self, on_ratio: bool) -> int:
        """The declared group. Otherwise ratios are against the most favored, and gaps against the largest."""
        declared, selection = self.tally.groups.declared_reference, self.tally.rates(SELECTION)
        if declared is not None:
            return declared
        favor = np.nan_to_num(-selection.rate if self.tally.policy.is_harm else selection.rate, nan=-np.inf).round(12)
        return max(range(len(favor)), key=lambda group: (favor[group] if on_ratio else 0, selection.counted[group]))

    def every_pair(self, measure: Measure, measures: int = 1) -> Compared:
        pairs = Pairs.every(len(self.tally.groups), self.reference(measure.on_ratio))
        levels = Levels(self.audit.confidence, self.audit.power, len(pairs) * measures)
        return Compared(self.prefix, self.tally, measure, pairs, levels)

    @cached_property
    def rulings(self) -> list[Ruling]:
        rulings = []
        for criterion, tolerances in self.declared.items():
            tests = criterion.tests(self.tally.policy, tolerances) if self.can_compare else []
            judged = [judge(self.every_pair(measure, len(tests)), criterion, limit) for measure, limit in tests]
            rulings.append(Ruling(criterion, tolerances, judged))
        return rulings

    def figures(self) -> Iterator[Figure | Judgment]:
        for rate in self.rates:
            yield from self._rate_figures(rate)
        yield from self._shares_of_selected()
        judged = {judged.measure: judged.findings for ruling in self.rulings for judged in ruling.measures}
        usual = [*selection_ratios(self.tally.policy), *(Measure.of(rate, on_ratio=False) for rate in self.rates)]
        for measure in dict.fromkeys([*usual, *judged]) if self.can_compare else ():
            yield from judged.get(measure) or self._unjudged(measure)
            yield self._reference_figure(measure)
        yield from ruling_figures(self, self.rulings)

    def _rate_figures(self, rate: Rate) -> Iterator[Estimate]:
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

    def _unjudged(self, measure: Measure) -> list[Estimate]:
        pairs = self.every_pair(measure).pairs
        levels = Levels(self.audit.confidence, self.audit.power)
        return Compared(self.prefix, self.tally, measure, pairs.at(pairs.against_reference), levels).figures

    def _reference_figure(self, measure: Measure) -> Figure:
        reference = self.reference(measure.on_ratio)
        rate = float(self.tally.rates(measure.rate).rate[reference])
        parity = float(ratio(rate, rate)) if measure.on_ratio else rate - rate
        reason = None if is_defined(parity) else "the reference group's rate is zero or undefined"
        return Figure(id=self.id(measure.name, reference), scale=measure.scale, estimate=parity, reason=reason)


def ruling_figures(assessment: Assessment, rulings: Sequence[Ruling]) -> Iterator[Judgment]:
    for ruling in rulings:
        name, attribute = ruling.criterion.name, assessment.tally.groups.attribute.name
        yield from (
            Judgment(id=assessment.id(name, group), verdict=verdict) for group, verdict in ruling.by_group().items()
        )
        yield Judgment(id=f"{assessment.prefix}/{name}/{attribute}", verdict=ruling.verdict)
