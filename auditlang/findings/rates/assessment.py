"""One decision and one attribute, assessed: every rate, every comparison and each criterion's verdict."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import product

import numpy as np

from auditlang.aggregates.groups import empty_intersections
from auditlang.aggregates.pairs import Pairs
from auditlang.aggregates.unknown_labels import LabelKind
from auditlang.diagnostics import error, shown
from auditlang.estimators.evidence import all_counted
from auditlang.estimators.rates.comparisons import PairComparison, RateComparison
from auditlang.estimators.rates.measures import (
    SELECTION,
    SHARE_OF_SELECTED,
    Metric,
    Rate,
    selection_ratios,
    usual_metrics,
    usual_rates,
)
from auditlang.estimators.rates.tally import Tally
from auditlang.findings.judge import Judged, leading
from auditlang.findings.rates.criteria import Criterion
from auditlang.findings.rates.sentences import PairNarrator, RateNarrator
from auditlang.language.declarations import AuditSettings
from auditlang.results.blocks import Cell
from auditlang.results.figures import Estimate, Figure, Finding, Judgment, Objection, Verdict, overall
from auditlang.results.keys import Key, Measure, Prefix, RateRanges
from auditlang.results.tolerances import Tolerance
from auditlang.stats.arrays import Codes, Flags, Floats, ratio
from auditlang.text.catalog import Subject
from auditlang.text.wording import is_defined, percent

_IN_DOUBT = "the label may mean that the group is not known"


@dataclass(frozen=True)
class JudgedCriterion:
    criterion: Criterion
    tolerances: tuple[Tolerance, ...]
    narrators: Sequence[PairNarrator[PairComparison]]  # one for each metric

    @property
    def comparisons(self) -> dict[Subject, Verdict]:
        return {subject: verdict for narrator in self.narrators for subject, verdict in narrator.comparisons.items()}

    @property
    def verdict(self) -> Verdict:
        return overall(narrator.judged.verdict for narrator in self.narrators)

    @property
    def by_metric(self) -> dict[Metric, list[Finding]]:
        return {narrator.evidence.metric: list(narrator.findings.values()) for narrator in self.narrators}

    @property
    def findings(self) -> list[Finding]:
        return [finding for findings in self.by_metric.values() for finding in findings]

    @property
    def leads(self) -> list[Finding]:
        """One with the question's verdict, on the wronged if possible, and each other metric's clearest fail."""
        leads, fails = [], self.verdict is Verdict.FAIL
        for narrator in self.narrators:
            judged, reported = narrator.judged, narrator.reported
            if judged.verdict is self.verdict:
                index = reported[leading([judged.verdicts[at] for at in reported], judged.nearness[reported])]
                nearness = judged.nearness[index]
                rank = (not (fails or nearness >= 1), not narrator.concerns_the_wronged, -nearness)
                leads.append((rank, narrator.findings[index]))
        ranked = [finding for _, finding in sorted(leads, key=lambda lead: lead[0])]
        return ranked if fails else ranked[:1]


@dataclass(frozen=True)
class Assessment:
    prefix: Prefix
    tally: Tally
    declared: Mapping[Criterion, tuple[Tolerance, ...]]
    audit: AuditSettings
    against_highest: bool = False  # ratios are, whatever reference is declared
    exclude_below: float = 0  # groups under this share of the people are compared with none
    excludes_unstated: bool = False  # and so is a category such as "Declined to state"
    barred_as_highest: Mapping[str, Flags] = field(default_factory=dict)  # groups, by the reason
    withheld_rates: RateRanges = field(default_factory=dict)
    barred_by_subgroups: Mapping[Criterion, Objection] = field(default_factory=dict)

    @property
    def rates(self) -> list[Rate]:
        return usual_rates(bool(self.tally.outcome))

    @property
    def can_compare(self) -> bool:
        return int(self.included.sum()) > 1

    @cached_property
    def unstated(self) -> Flags:
        return (self._label_kinds == LabelKind.UNKNOWN) & self.excludes_unstated

    @cached_property
    def included(self) -> Flags:
        return self.tally.holds_share(self.exclude_below) & ~self.unstated

    @cached_property
    def _label_kinds(self) -> Codes:
        """To name a group as the reference is to say that it is one."""
        groups = self.tally.groups
        label_kind = np.array([group.label_kind for group in groups.members], dtype=np.intp)
        if (declared := groups.declared_reference) is not None and label_kind[declared] < LabelKind.UNKNOWN:
            label_kind[declared] = LabelKind.GROUP
        return label_kind

    @cached_property
    def _favor(self) -> Floats:
        rate = self.tally.rates(SELECTION).rate
        return np.nan_to_num(-rate if self.tally.policy.is_harm else rate, nan=-2).round(12)

    @cached_property
    def _rate_ids(self) -> list[str]:
        return [self.key(SELECTION.measure, group).id for group in range(len(self.tally.groups))]

    @cached_property
    def is_withheld(self) -> Flags:
        return np.array([name in self.withheld_rates for name in self._rate_ids], dtype=bool)

    @cached_property
    def favor_range(self) -> tuple[Floats, Floats]:
        """As far as a reader is told. To single out a group by a withheld rate would tell more of that rate."""
        least, most = self._favor.copy(), self._favor.copy()
        for group in np.flatnonzero(self.is_withheld).tolist():
            low, high = self.withheld_rates[self._rate_ids[group]]
            least[group], most[group] = (-high, -low) if self.tally.policy.is_harm else (low, high)
        return least, most

    @cached_property
    def _benchmarks(self) -> tuple[Flags, dict[str, Flags]]:
        """The groups that others may be set against, and by each reason those that they may not."""
        conditions = {"the label only says that the group is not known": self._label_kinds < LabelKind.UNKNOWN}
        conditions |= {reason: ~groups for reason, groups in self.barred_as_highest.items()}
        conditions[_IN_DOUBT] = self._label_kinds == LabelKind.GROUP
        rated = self.included & (self._favor > -2)
        allowed, barred = rated if rated.any() else self.included, {}
        for reason, holds in conditions.items():
            if (allowed & holds).any():
                allowed, barred[reason] = allowed & holds, allowed & ~holds
        return allowed, barred

    def passed_over(self) -> dict[str, list[int]]:
        """By the reason, groups that fare better than the one that is taken as the most favored."""
        allowed, barred = self._benchmarks
        higher = self._favor > self._favor[allowed].max(initial=-2)
        return {why: found for why, groups in barred.items() if (found := np.flatnonzero(groups & higher).tolist())}

    def refuse_doubtful_highest(self) -> None:
        """Where the highest rate sets every ratio, to guess either way would give a wrong one."""
        groups = self.tally.groups
        for group in self.passed_over().get(_IN_DOUBT, []):
            level, facet = max(
                zip(groups[group].levels, groups.attribute.facets, strict=True), key=lambda pair: pair[0].label_kind
            )
            label = shown(level.label)
            cause = f"{label} would set the highest rate by `{groups.attribute.name}`, and may only mean “not known”"
            fix = f"in `protected {facet.name} {{ … }}`, add `unknown: {label}` or, if it is a group, `group: {label}`"
            raise error(cause, fix, groups.attribute.span)

    def deciding(self, metric: Metric) -> Metric:
        return metric.adjusted if self.tally.strata else metric

    @property
    def impact_ratio(self) -> Metric:
        return self.deciding(selection_ratios(self.tally.policy)[0])

    def key(self, measure: Measure, group: int | None = None, reference: int | None = None) -> Key:
        """Of one group's figure, or with none of the whole attribute's."""
        groups = self.tally.groups
        name, against = (None if index is None else groups[index].id for index in (group, reference))
        return Key(self.prefix, measure, attribute=groups.attribute.name, group=name, reference=against)

    def cell(self, measure: Measure, group: int) -> Cell:
        return Cell(self.key(measure, group).id, "stacked")

    def reference(self, on_ratio: bool) -> int:
        """The declared group. Otherwise ratios are against the most favored, and gaps against the largest."""
        declared, selection = self.tally.groups.declared_reference, self.tally.rates(SELECTION)
        if declared is not None and self.included[declared] and not (on_ratio and self.against_highest):
            return declared
        return max(
            np.flatnonzero(self._benchmarks[0]).tolist(),
            key=lambda group: (self.favor_range[0][group] if on_ratio else 0, selection.counted[group]),
        )

    def every_pair(self, metric: Metric) -> RateComparison:
        pairs = Pairs.every(len(self.tally.groups), self.reference(metric.on_ratio))
        pairs = pairs.at(np.flatnonzero(self.included[pairs.first] & self.included[pairs.second]))
        pairs = pairs.against_lower(self._label_kinds)
        levels = self.audit.levels(len(pairs))
        return RateComparison(self.prefix, self.tally, metric, pairs, levels)

    def against_reference(self, metric: Metric) -> RateComparison:
        """The reference may have been chosen for its rate, so the levels still allow for every pair."""
        compared = self.every_pair(metric)
        return compared.at(compared.pairs.against_reference)

    @cached_property
    def judged(self) -> list[JudgedCriterion]:
        found = []
        for criterion, tolerances in self.declared.items():
            tests = criterion.tests(self.tally.policy, tolerances) if self.can_compare else []
            compared = _sharing_errors([self.every_pair(self.deciding(metric)) for metric, _ in tests], self.audit)
            bar = self.barred_by_subgroups.get(criterion)
            each = (Judged(one, limit, bar_to_passing=bar) for one, (_, limit) in zip(compared, tests, strict=True))
            found.append(JudgedCriterion(criterion, tolerances, [RateNarrator(judged, criterion) for judged in each]))
        return found

    def figures(self) -> Iterator[Figure | Judgment]:
        for rate in self.rates:
            yield from self.rate_figures(rate)
        yield from self._shares_of_selected()
        judged = {metric: findings for result in self.judged for metric, findings in result.by_metric.items()}
        usual = usual_metrics(self.tally.policy, bool(self.tally.outcome))
        for metric in dict.fromkeys([*usual, *map(self.deciding, usual), *judged]) if self.can_compare else ():
            yield from judged.get(metric) or self.unjudged(metric).figures
            yield from self.uncompared(metric)
        yield from criterion_verdicts(self, self.judged)
        yield from {figure.id: figure for figure in self.of_unknown(self.judged)}.values()
        measures = [*(rate.measure for rate in self.rates), *(metric.measure for metric in usual)]
        for group, measure in product(empty_intersections(self.tally.groups), measures):
            reason = f"no {self.tally.population.unit.one} is in this group"
            yield Figure(replace(self.key(measure), group=group.id), estimate=None, reason=reason)

    def of_unknown(self, results: Sequence[JudgedCriterion]) -> list[Estimate]:
        """Each metric's figure for those of unknown group, if they take a pass away."""
        if all(found.objection is not Objection.UNKNOWN_GROUP for result in results for found in result.findings):
            return []
        return [
            replace(unknown.figure(0), key=self.key(Measure(f"unknown_{measure.name}", measure.scale)))
            for result in results
            for narrator in result.narrators
            if (unknown := narrator.evidence.unknown) and (measure := unknown.metric.measure)
        ]

    def rate_figures(self, rate: Rate) -> Iterator[Estimate]:
        counted = self.tally.rates(rate)
        rates = counted.rates()
        (low, high), errors, small = rates.interval((1 - self.audit.confidence) / 2), rates.se, rates.is_small
        for group, value in enumerate(rates.rate.tolist()):
            yield Estimate(
                self.key(rate.measure, group),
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
        shares = np.where(selection.total > 0, ratio(selected, float(selected.sum())), np.nan)
        reason = "nobody of known group received the decision, or this group's decisions are missing"
        return (Figure.of(self.key(SHARE_OF_SELECTED, group), share, reason) for group, share in enumerate(shares))

    def unjudged(self, metric: Metric) -> RateComparison:
        return replace(self.against_reference(metric), levels=self.audit.levels())

    def uncompared(self, metric: Metric) -> Iterator[Figure]:
        """The reference's own figure, and those of the groups that are left out."""
        for group in np.flatnonzero(~self.included).tolist():
            why = f"the group is under {percent(self.exclude_below)} of the data, and the spec leaves it out"
            why = "the category only says that the group is not known" if self.unstated[group] else why
            yield Figure(self.key(metric.measure, group), estimate=None, reason=why)
        reference = self.reference(metric.on_ratio)
        rate = float(self.tally.rates(metric.rate).rate[reference])
        parity = float(ratio(rate, rate)) if metric.on_ratio else rate - rate
        reason = None if is_defined(parity) else "the reference group's rate is zero or undefined"
        yield Figure(self.key(metric.measure, reference, reference), estimate=parity, reason=reason)


def _sharing_errors(compared: Sequence[RateComparison], audit: AuditSettings) -> list[RateComparison]:
    """One criterion has one error rate, of which pairs too small to show any gap take no share."""
    if not compared:
        return []
    least_p = np.concatenate([each.contrasts.least_p for each in compared])
    levels = all_counted(audit, len(least_p)).among_testable(least_p)
    return [each if each.levels == levels else replace(each, levels=levels) for each in compared]


def criterion_verdicts(assessment: Assessment, results: Sequence[JudgedCriterion]) -> Iterator[Judgment]:
    for result in results:
        measure, against_reference = result.criterion.measure, defaultdict(list)
        for narrator in result.narrators:
            pairs = narrator.evidence.pairs
            for index in pairs.against_reference:
                against_reference[int(pairs.first[index])].append(narrator.judged.verdicts[index])
        for group, verdicts in against_reference.items():
            yield Judgment(assessment.key(measure, group), verdict=overall(verdicts))
        yield Judgment(assessment.key(measure), verdict=result.verdict)
