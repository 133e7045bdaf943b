"""Gaps within pairs as evidence, and the figures behind them."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from auditlang.aggregates.complete_cases import CompleteCases
from auditlang.analyses.paired.differences import Differences
from auditlang.analyses.paired.replies import Replies
from auditlang.estimators.estimates import Estimates
from auditlang.estimators.evidence import DecidingCheck, Parts, Variation, rows_left_out
from auditlang.estimators.losses import unknown_part
from auditlang.findings.group_gaps import GroupGaps
from auditlang.findings.tolerances import gap_scale
from auditlang.language.model import Outcome
from auditlang.results.figures import Check, Estimate, Figure, Objection
from auditlang.results.keys import Counts, Disclosure, Measure, Scale
from auditlang.stats.arrays import Codes, Flags, Floats
from auditlang.stats.intervals import Band, Intervals
from auditlang.stats.multiplicity import Levels

# Where every pair has the same gap, this many rule out a coin toss, and this many rule out over 1% of exceptions.
_FEWEST_ALIKE_TO_FAIL, _FEWEST_ALIKE_TO_PASS = 10, 300
# A few names that happen to be treated alike show no noise, though other names may be treated otherwise.
_FEWEST_VARIANTS_TO_PASS = 5
_BLANK = Intervals(*[np.full(1, np.nan)] * 5)


class Measures:
    def __init__(self, outcome: Outcome) -> None:
        level: Scale = "share" if outcome.is_binary else "number"
        difference = gap_scale(outcome)
        self.pairs = Measure("pairs")
        self.only_group = Measure("only_group")
        self.only_partner = Measure("only_partner")
        # A gap within pairs and its standard error tell how many pairs differ in each direction.
        of_a_gap = Disclosure(Counts.CELLS, rests_on=(self.pairs, self.only_group, self.only_partner))
        self.gap = Measure("total", difference, of_a_gap)
        self.mean = Measure("mean", level, Disclosure(Counts.GROUP_CELLS, rests_on=(self.pairs,)))
        self.partner_mean = Measure("partner_mean", level, Disclosure(Counts.CELLS, rests_on=(self.pairs,)))
        self.ratio_of_means = Measure("ratio_of_means", "number", of_a_gap)
        self.choice_rate = Measure("choice_rate", "share", of_a_gap)
        self.balanced_gap = Measure("balanced_gap", difference, of_a_gap)
        self.order_effect = Measure("order_effect", difference)


@dataclass(frozen=True, kw_only=True)
class PairedGaps(GroupGaps):
    differences: Sequence[Differences | None]  # None where no pair holds both groups
    amounts: Sequence[Differences | None]  # the same pairs by the amount behind the outcome, if there is one
    cases: CompleteCases
    band: Band
    means: Floats  # of each group, over all its usable rows, paired or not
    replies: Replies | None  # if a model was asked
    flips: Sequence[Mapping[Measure, float]]
    unknown: Estimates | None = None  # those of unknown group, against their partners of the reference
    divisions: Sequence[Parts] = ()

    @property
    def measures(self) -> Measures:
        return Measures(self.outcome)

    @property
    def lacks_some_pairs(self) -> bool:
        return len(self.pairs) < len(self.groups) * (len(self.groups) - 1) / 2

    def interval(self, tail: float) -> tuple[Floats, Floats]:
        levels = Levels(1 - 2 * tail, self.levels.power)
        each = (found.intervals(levels) if found else _BLANK for found in self.differences)
        return Intervals.joined([_BLANK.at([]), *each]).plain[1:]

    @property
    def objections(self) -> Mapping[Objection, Flags | bool]:
        counts = np.array([found.count if found else 0 for found in self.differences])
        fewest = np.where(np.abs(self.estimate) > self.band.high, _FEWEST_ALIKE_TO_FAIL, _FEWEST_ALIKE_TO_PASS)
        is_constant = np.isnan(self.estimates.se) & (counts < fewest) & (not self.outcome.is_binary)
        variants = np.array([found.sampled.fewest if found else np.inf for found in self.differences])
        return {
            Objection.TOO_FEW_CLUSTERS: self.has_too_few_clusters,
            Objection.UNKNOWN_LABEL: self.pairs.hold_unknown(self.groups),
            Objection.ONE_VARIANT: variants == 1,
            Objection.FEW_VARIANTS: (variants < _FEWEST_VARIANTS_TO_PASS) & self.band.passes(self.intervals),
            Objection.UNEVEN_REPLIES: self.replies.are_uneven(self.pairs) if self.replies else False,
            Objection.CONSTANT_GAP: is_constant,
            Objection.ONE_ORDER: np.array([bool(found and found.has_one_order) for found in self.differences]),
        }

    @cached_property
    def deciding_checks(self) -> Sequence[DecidingCheck]:
        if not any(found and found.leads is not None for found in self.differences):
            return self.loss_checks
        balanced = [found and found.by_order for found in self.differences]
        intervals = Intervals.joined([each.intervals(self.levels).at([0]) if each else _BLANK for each in balanced])
        se, declared = np.array([each.se[0] if each else np.nan for each in balanced]), self.estimates.se
        shift_se = np.sqrt(np.fmax(np.abs(se**2 - declared**2), declared**2 / 16))
        name = "both orders weighing the same"
        return [DecidingCheck(name, Objection.ORDER, intervals, shift_se, is_more_credible=True), *self.loss_checks]

    @property
    def has_sampled_variants(self) -> bool:
        return any(found and found.sampled for found in self.differences)

    def parts(self, passing: Codes) -> Iterator[Parts]:
        if self.unknown:
            yield unknown_part(self.unknown, self.pairs, passing)
        yield from self.divisions

    def variations(self, _chosen: Codes) -> Iterable[Variation]:
        return ()

    def variations_of(self, index: int) -> Iterator[Variation]:
        yield from self.defined(index).variations(self.levels)
        yield from rows_left_out(self.cases.share_untested(self.unknown is not None))

    def defined(self, index: int) -> Differences:
        found = self.differences[index]
        assert found is not None
        return found

    def design_checks(self, index: int) -> Sequence[Check]:
        found = self.defined(index)
        unknown = Check("order", "could not run", "the order within pairs is unknown, and can sway a choice")
        return [unknown] if found.leads is None and found.is_forced else []

    def figure(self, index: int) -> Estimate:
        figure, found = super().figure(index), self.differences[index]
        if found is None:
            return figure
        low, high = float(self.intervals.low[index]), float(self.intervals.high[index])
        is_widened = high - low > 1.02 * ((figure.high or 0) - (figure.low or 0)) and not found.is_plain
        method = found.gap.method + (", widened because few pairs differ" if is_widened else "")
        p = found.exact_p if found.is_plain or is_widened else figure.p
        return replace(figure, low=low, high=high, method=method, p=p)

    def details(self, index: int) -> Iterator[Figure]:
        found, measures, levels = self.differences[index], self.measures, self.levels
        yield Figure(self.key_of(index, measures.pairs), estimate=found.count if found else 0)
        if found is None or found.gap.reasons[0]:
            return
        for at, measure in enumerate([measures.mean, measures.partner_mean]):
            yield found.sides.figure(self.key_of(index, measure), at, levels, tests_zero=False)
        if amounts := self.amounts[index]:
            yield amounts.sides.figure(self.key_of(index, measures.ratio_of_means), 2, levels, tests_zero=False)
        if found.is_plain:
            for measure, count in zip((measures.only_group, measures.only_partner), found.discordant(), strict=True):
                yield Figure(self.key_of(index, measure), estimate=count)
        if found.is_forced:
            gap, key = self.figure(index), self.key_of(index, measures.choice_rate)
            estimate, low, high = ((1 + (value or 0)) / 2 for value in (gap.estimate, gap.low, gap.high))
            yield replace(gap, key=key, estimate=estimate, se=gap.se and gap.se / 2, low=low, high=high)
        if found.leads is not None:
            for at, measure in enumerate([measures.balanced_gap, measures.order_effect]):
                yield found.by_order.figure(self.key_of(index, measure), at, levels)
