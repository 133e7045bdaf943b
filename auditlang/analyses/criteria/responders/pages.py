"""Separation and sufficiency among responders, as figures and as the report lays them out."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property

from auditlang.aggregates.pairs import Pairs
from auditlang.analyses.criteria import impossibility, pages
from auditlang.analyses.criteria.responders.findings import ResponderComparison, estimated, why_no_estimate
from auditlang.analyses.criteria.responders.rates import Responders
from auditlang.estimators.rates.measures import BASE, OUTCOME_RATES, Metric
from auditlang.findings.rates.assessment import Assessment, JudgedCriterion, ruling_figures
from auditlang.findings.rates.criteria import Criterion
from auditlang.language.model import Outcome
from auditlang.results.blocks import Block, Cell, Grid, Method, Paragraph, Show
from auditlang.results.figures import Estimate, Figure, Judgment
from auditlang.results.tolerances import Tolerance
from auditlang.stats.multiplicity import Levels
from auditlang.text import wording
from auditlang.text.wording import capitalized, is_defined, percent

METHOD = Method(
    "Rates among those who would respond",
    "To respond is to have the outcome with the treatment and not without it. If the treatment deters nobody, the "
    "share who respond among the selected, and among the rest, is its effect there. Each rate is then a ratio of two "
    "estimates, and has Fieller’s set, of which the lowest and highest points are printed; the estimate is kept from "
    "0% to 100%, and withheld where the share who respond cannot be told from zero. A gap or ratio combines the "
    "extremes of two sets, each at half the error rate. Without the assumption, the share who respond lies between "
    "the effect and the lesser of the treated rate and one minus the untreated rate. Those bounds decide wherever "
    "some effect is clearly negative. The checks allow 1% and 2% to be deterred.",
    [
        "Kallus, N. and Zhou, A. (2019). Assessing disparate impact of personalized interventions: identifiability and "
        "bounds. Advances in Neural Information Processing Systems 32.",
        "Fieller, E. C. (1954). Some problems in interval estimation. Journal of the Royal Statistical Society B 16, "
        "175–185.",
    ],
)


@dataclass(frozen=True)
class ResponderAssessment:
    selection: Assessment  # of the same decision and groups
    responders: Responders
    outcome: Outcome
    declared: Mapping[Criterion, tuple[Tolerance, ...]]

    def every_pair(self, measure: Metric, measures: int = 1) -> ResponderComparison:
        selection = self.selection
        pairs = Pairs.every(len(selection.tally.groups), selection.reference(measure.on_ratio))
        levels = Levels(selection.audit.confidence, selection.audit.power, len(pairs) * measures)
        return ResponderComparison(selection.prefix, selection.tally, measure, pairs, levels, self.responders)

    @cached_property
    def rulings(self) -> list[JudgedCriterion]:
        rulings = []
        for criterion, tolerances in self.declared.items():
            tests = criterion.tests(self.selection.tally.policy, tolerances) if self.selection.can_compare else []
            judged = [self.every_pair(measure, len(tests)).judged(criterion, limit) for measure, limit in tests]
            rulings.append(JudgedCriterion(criterion, tolerances, judged))
        return rulings

    def figures(self) -> Iterator[Figure | Judgment]:
        yield from self._rate_figures()
        judged = {metric: findings for ruling in self.rulings for metric, findings in ruling.by_metric.items()}
        usual = [Metric.of(rate, on_ratio=False) for rate in OUTCOME_RATES]
        for measure in dict.fromkeys([*usual, *judged]) if self.selection.can_compare else ():
            compared = self.every_pair(measure)
            yield from judged.get(measure) or compared.figures[: len(compared.pairs.against_reference)]
            yield Figure(
                self.selection.key(estimated(measure.measure), compared.pairs.reference, compared.pairs.reference),
                estimate=float(measure.on_ratio),
            )
        yield from ruling_figures(self.selection, self.rulings)

    def _rate_figures(self) -> Iterator[Estimate]:
        responders = self.responders
        for rate in OUTCOME_RATES:
            estimate, se = responders.estimate(rate), responders.quotients[rate].se
            (low, high), bounds = responders.interval(rate, responders.tail), responders.bounds(rate, responders.tail)
            for group in range(len(responders.groups)):
                known = is_defined(estimate[group])
                yield Estimate(
                    self.selection.key(estimated(rate.measure), group),
                    estimate=float(estimate[group]),
                    se=float(se[group]) if known and se[group] else None,
                    low=float(low[group]),
                    high=float(high[group]),
                    method="bounds" if responders.is_refuted else "Fieller",
                    reason=None if known else why_no_estimate(responders, is_defined(low[group])),
                )
                yield Estimate(
                    self.selection.key(estimated(rate.measure, "_bounds"), group),
                    estimate=None,
                    se=None,
                    low=float(bounds[0][group]),
                    high=float(bounds[1][group]),
                    method="bounds",
                    reason="these are only bounds",
                )

    def blocks(self) -> Iterator[Block]:
        selection, responders, treatment = self.selection, self.responders, self.responders.trial.arms.attribute.label
        text = (
            f"To respond is to have the outcome “{self.outcome.label}” with {treatment} and not without it. Nobody "
            "can be seen both ways, so these rates are estimated from the difference between the test’s arms. "
        )
        if responders.trial.doubt:
            text += f"They cannot be relied on, because {responders.trial.doubt}."
        elif responders.is_refuted:
            text += "The treatment clearly lowers the outcome for some, so only bounds can be given."
        else:
            text += "They assume that the treatment deters nobody; the second table drops that assumption."
        yield Paragraph(text, "Among those who would respond")
        confidence = percent(selection.audit.confidence)
        if not responders.is_refuted:
            note = (
                "The base rate is the share who would respond. The false positive rate is the share selected among "
                "those who would not, and the false negative rate the share missed among those who would. The "
                "predictive values are the share who would respond among the selected, and who would not among the "
                "rest. “Unclear” means that only a range can be given."
            )
            yield self._table(f"Rates among responders, with {confidence} intervals", "", "stacked", note)
        yield self._table(
            f"Bounds on those rates if any number are deterred (%), at {confidence} confidence",
            "_bounds",
            "interval",
            "",
        )
        yield from pages.rulings(selection, self.rulings, "among responders")

    def conflict(self, explained: bool) -> tuple[list[Block], list[Figure]]:
        if (
            not self.selection.can_compare
            or (compared := self.every_pair(Metric.of(BASE, on_ratio=False))).why_withheld
        ):
            return [], []
        rates = {rate: self.responders.estimate(rate) for rate in OUTCOME_RATES}
        return impossibility.conflict(
            self.selection, rates, compared.pairs, compared.intervals, "would respond", explained
        )

    def _table(self, caption: str, suffix: str, show: Show, note: str) -> Grid:
        rows: list[list[str | Cell]] = [
            [
                group.name,
                wording.count(self.responders.counted[index]),
                *(Cell(self.selection.key(estimated(rate.measure, suffix), index).id, show) for rate in OUTCOME_RATES),
            ]
            for index, group in enumerate(self.responders.groups.members)
        ]
        return Grid(caption, ["Group", "In the test", *(capitalized(rate.title) for rate in OUTCOME_RATES)], rows, note)
