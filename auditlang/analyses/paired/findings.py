"""Gaps within pairs as findings."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from auditlang.aggregates.complete_cases import CompleteCases
from auditlang.analyses.paired.twins import Twins
from auditlang.estimators.estimates import Estimates
from auditlang.estimators.evidence import Variation, rows_left_out
from auditlang.findings import judging
from auditlang.findings.group_gaps import GroupGaps
from auditlang.results.figures import Check, Estimate, Figure, Judgment
from auditlang.results.keys import untyped
from auditlang.stats.intervals import Intervals
from auditlang.text import wording
from auditlang.text.wording import Format, capitalized

_NO_PAIR = "no pair holds both groups"
# Where every pair has the same gap, this many rule out a coin toss, and this many rule out over 1% of exceptions.
_FEWEST_ALIKE_TO_FAIL, _FEWEST_ALIKE_TO_PASS = 10, 300
_BLANK = Intervals(*[np.full(1, np.nan)] * 5)


@dataclass(frozen=True)
class PairedGaps(GroupGaps):
    twins: Sequence[Twins | None]
    cases: CompleteCases
    pair_label: str

    def id_of(self, measure: str, index: int) -> str:
        return f"{self.prefix.removesuffix('/total')}/{measure}/{self.pairs.id(index, self.groups)}"

    @cached_property
    def estimates(self) -> Estimates:
        parts = [own.gap if own else Estimates.undefined([own], _NO_PAIR) for own in self.twins]
        estimate, se, df = (np.array([getattr(own, name)[0] for own in parts]) for name in ("estimate", "se", "df"))
        return Estimates(estimate, se, df, [own.reasons[0] for own in parts], "none")

    @cached_property
    def intervals(self) -> Intervals:
        return Intervals.joined([_BLANK.at([]), *(own.intervals if own else _BLANK for own in self.twins)])

    @cached_property
    def variations(self) -> list[Variation]:
        found = [dict(own.variations()) if own and not own.gap.reasons[0] else {} for own in self.twins]
        widths = {name: len(variants) for own in found for name, variants in own.items()}
        variations = [
            Variation(
                name,
                [Intervals.joined([own[name][at] if name in own else _BLANK for own in found]) for at in range(width)],
                "the two that move it furthest" * (width > 1),
                [name in own for own in found],
            )
            for name, width in widths.items()
        ]
        return variations + rows_left_out(self.cases.share_lost)

    def design_checks(self, index: int) -> Sequence[Check]:
        twins = self.twins[index]
        if twins is None or twins.matched.leads is None:
            unknown = Check("order", "could not run", "no `order` is declared, and position can sway a forced choice")
            return [unknown] if twins and twins.is_forced else []
        first, last, _ = twins.by_place
        if not first + last:
            return []
        detail = f"{self.sides(index)[0]} comes first in {wording.count(first)} pairs and last in {wording.count(last)}"
        return [Check("both orders tried", "held" if first and last else "failed", detail)]

    def is_clustered(self, index: int) -> bool:
        twins = self.twins[index]
        return bool(twins and twins.matched.drawn.clusters)

    def withheld(self, index: int) -> str | None:
        twins = self.twins[index]
        if twins and twins.matched.drawn.has_too_few_clusters:
            return judging.TOO_FEW_CLUSTERS
        fewest = _FEWEST_ALIKE_TO_FAIL if self.band.side(self.estimates.estimate[index]) else _FEWEST_ALIKE_TO_PASS
        if twins and not self.outcome.is_binary and np.isnan(self.estimates.se[index]) and twins.count < fewest:
            return (
                "No verdict is given: every pair has the same gap, and they are too few to show that it never varies."
            )
        return None

    def figure(self, index: int) -> Estimate:
        figure, twins = super().figure(index), self.twins[index]
        if twins is None:
            return figure
        low, high = float(self.intervals.low[index]), float(self.intervals.high[index])
        is_widened = high - low > 1.02 * ((figure.high or 0) - (figure.low or 0)) and not twins.is_plain
        method = twins.gap.method + ", widened because few pairs differ" * is_widened
        p = twins.exact_p if twins.is_plain or is_widened else figure.p
        return replace(figure, low=low, high=high, method=method, p=p)

    def statement(self, index: int, number: Format) -> str:
        twins, (first, second) = self.twins[index], self.sides(index)
        assert twins is not None
        lead = f"In {wording.counted(twins.count, 'pair')} matched by {self.pair_label}, “{self.outcome.label}”"
        estimate = float(self.estimates.estimate[index])
        shown = replace(number, scale="share") if self.outcome.is_binary else number
        mine, theirs = map(shown.bare, twins.sides.estimate[:2])
        if twins.is_forced:
            return (
                f"{lead} went to exactly one of the two: to {first} {mine} of the time and to {second} {theirs}, a gap "
                f"of {number.full(abs(estimate))}."
            )
        average = "" if self.outcome.is_binary else "on average "
        return f"{lead} is {average}{self.size(index, number)} for {first} than for {second} ({mine} against {theirs})."

    def consequence(self, index: int) -> str:
        better, (first, second) = self.outcome.better, self.sides(index)
        worse = second if (self.estimates.estimate[index] > 0) == (better == "higher") else first
        who = (
            f"{capitalized(better)} is declared better, so the gap is to the disadvantage of {worse}. "
            if better
            else ""
        )
        if any(check.status == "failed" for check in self.design_checks(index)):
            return f"{who}One group always came first, so the gap may be the work of the order alone."
        return f"{who}What the members of a pair share cannot explain it; anything else in which they differ may."

    def figures(self) -> Iterator[Figure | Judgment]:
        yield from self.findings.values()
        attribute = self.groups.attribute.name
        yield Judgment(untyped(f"{self.prefix.removesuffix('/total')}/verdict/{attribute}"), verdict=self.verdict)
        for index in self.findings:
            twins = self.twins[index]
            yield Figure(untyped(self.id_of("pairs", index)), estimate=twins.count if twins else 0)
            if twins and not twins.gap.reasons[0]:
                yield from self._details(index, twins)

    def _details(self, index: int, twins: Twins) -> Iterator[Figure]:
        sides, is_binary = twins.sides, self.outcome.is_binary
        for at, measure in enumerate(["mean", "partner_mean"]):
            scale = "share" if is_binary else self.scale
            yield sides.figure(untyped(self.id_of(measure, index), scale), at, self.levels, tests_zero=False)
        if twins.has_ratio:
            yield (twins.unlogged or twins).sides.figure(
                untyped(self.id_of("ratio_of_means", index), "number"), 2, self.levels, tests_zero=False
            )
        if twins.is_plain:
            for measure, count in zip(("only_group", "only_partner"), twins.discordant(), strict=True):
                yield Figure(untyped(self.id_of(measure, index)), estimate=count)
        if twins.is_forced:
            gap = self.figure(index)
            estimate, low, high = ((1 + (own or 0)) / 2 for own in (gap.estimate, gap.low, gap.high))
            identity, se = self.id_of("choice_rate", index), gap.se and gap.se / 2
            yield replace(gap, key=untyped(identity, "share"), estimate=estimate, se=se, low=low, high=high)
        if twins.matched.leads is not None:
            for at, measure in enumerate(["balanced_gap", "order_effect"]):
                yield twins.by_order.figure(untyped(self.id_of(measure, index), self.scale), at, self.levels)
