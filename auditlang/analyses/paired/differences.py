"""One group against another, from the pairs that hold both."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from auditlang.aggregates.samples import CellSample, Summands
from auditlang.analyses.paired.variants import Sampled
from auditlang.estimators.estimates import Estimates
from auditlang.estimators.evidence import Variation
from auditlang.expressions import Expr
from auditlang.language.model import Cluster
from auditlang.stats.arrays import Codes, Flags, level_count, ratio, sum_by
from auditlang.stats.influence import Influence, Sample, quotient
from auditlang.stats.intervals import Intervals
from auditlang.stats.matched import mcnemar_p, tango
from auditlang.stats.multiplicity import Levels
from auditlang.stats.proportions import SMALL_CELL
from auditlang.text import catalog

# The columns of a pair: first less second; that winsorized or, for a yes or no, its size; and the second's own value.
GAP, OTHER, SECOND = 0, 1, 2
_AS_A_GAP = (1.0, -1.0)
TOO_FEW = "fewer than two pairs or clusters hold both groups"
_ONE_ORDER = "too few pairs come in one of the two orders"


@dataclass(frozen=True)
class Differences:
    drawn: CellSample
    numbers: Summands
    leads: Expr | None  # a key of the cells: 1 where the first group comes first in the order, and -1 where last
    extremes: tuple[float, float] | None  # of the gap in one pair, if there are no clusters
    is_plain: bool  # whether the pairs are independent tosses of two coins each, to which exact methods apply
    span: Expr | None = None  # a key of the cells: between which of some edges the gap lies
    sampled: Sampled = field(default_factory=Sampled)
    may_be_a_choice: bool = True  # between the members, which it is not if each was asked about alone
    clusters: Sequence[Cluster] = ()  # each as the first member has it and then the second, though it lie in another

    @property
    def sample(self) -> Sample:
        return self.drawn.sample

    @property
    def count(self) -> float:
        return self.drawn.people

    def mean(self, column: int, cells: Flags | None = None) -> Influence:
        found = self.sample.mean(self.sample.everyone if cells is None else cells, self.drawn.column(column))
        # Shares that cancel leave rounding error, which would name one group as worse off.
        return replace(found, estimate=0.0) if self.numbers.is_binary and abs(found.estimate) < 1e-14 else found

    def estimates(
        self, *found: Influence, method: str = "paired t", slopes: Sequence[tuple[float, float]] = (_AS_A_GAP,)
    ) -> Estimates:
        parts = np.zeros(len(self.sample.people), dtype=np.intp)
        method = self.drawn.method(method) + (f", allowing for {self.sampled.words}" if self.sampled else "")
        return self.sampled.added_to(Estimates.of(self.sample, found, parts, method, TOO_FEW), slopes)

    def discordant(self, cells: Flags | None = None) -> tuple[float, float]:
        """How many pairs have a yes for the first alone, and for the second alone."""
        count = self.count if cells is None else float(self.sample.people[cells].sum())
        gap, size = (self.mean(column, cells).estimate for column in (GAP, OTHER))
        return max(round((size + gap) / 2 * count, 5), 0), max(round((size - gap) / 2 * count, 5), 0)

    @cached_property
    def is_forced(self) -> bool:
        return self.may_be_a_choice and self.numbers.is_binary and self.mean(OTHER).estimate > 1 - 1e-12

    @property
    def exact_p(self) -> float | None:
        return mcnemar_p(*self.discordant()) if self.is_plain and self.count > 1 else None

    @cached_property
    def gap(self) -> Estimates:
        found = self.estimates(self.mean(GAP))
        if not self.is_plain:
            return found
        se = found.se * np.sqrt((self.count - 1) / self.count)
        return replace(found, se=se, method="Tango’s score interval, with McNemar’s exact test")

    @cached_property
    def sides(self) -> Estimates:
        """The mean of the first group and of the second, and the ratio of the two."""
        second = self.mean(SECOND).plus(self.numbers.center)
        first = second + self.mean(GAP)
        share = quotient(first, second) if first.estimate >= 0 else first * np.nan
        inverse = float(ratio(1, second.estimate))
        slopes = [(1, 0), (0, 1), (inverse, -share.estimate * inverse)]
        found = self.estimates(first, second, share, method="delta method", slopes=slopes)
        reasons = [*found.reasons[:2], found.reasons[0] or (found.reasons[2] and "a mean is not above zero")]
        return replace(found, reasons=reasons)

    @cached_property
    def places(self) -> Codes:
        """For each cell: 0 where the first group comes first, 1 where last, and 2 where that is not known."""
        assert self.leads is not None
        leads = np.asarray(self.drawn.table.keys[self.leads])
        return np.select([leads > 0, leads < 0], [0, 1], 2)

    @property
    def has_one_order(self) -> bool:
        """In most of the pairs, with too few in the other order to tell what coming first adds."""
        if self.leads is None:
            return False
        counts = sum_by(self.places, self.sample.people, 3)[:2]
        return bool(counts.max() > self.count / 2 and counts.min() < 2)

    @cached_property
    def by_order(self) -> Estimates:
        """The gap with both orders weighing the same, and what coming first adds."""
        leading, trailing = (self.mean(GAP, self.places == place) * 0.5 for place in (0, 1))
        found = self.estimates(leading + trailing, leading - trailing, slopes=[_AS_A_GAP, (0, 0)])
        return replace(found, reasons=[reason and _ONE_ORDER for reason in found.reasons])

    def variations(self, levels: Levels) -> Iterator[Variation]:
        if self.numbers.limits:
            yield Variation("winsorizing", [self.estimates(self.mean(OTHER)).intervals(levels)])
        if self.extremes and self.count > 2:
            without = [self._without_pair(extreme, levels) for extreme in self.extremes]
            yield Variation("leaving out one pair", without, catalog.FURTHEST)
        if self.sample.clusters and level_count(self.sample.clusters[0]) > 2:
            pull = self.mean(GAP).center * self.sample.moments.weight
            ways = [(codes, sum_by(codes, pull)) for codes in self.sample.clusters]
            lowest, highest = min(ways, key=lambda way: way[1].min()), max(ways, key=lambda way: way[1].max())
            kept = (lowest[0] != lowest[1].argmin(), highest[0] != highest[1].argmax())
            without = [self.intervals(levels, cells) for cells in kept]
            yield Variation("leaving out one cluster", without, catalog.FURTHEST)

    def intervals(self, levels: Levels, cells: Flags | None = None) -> Intervals:
        cells = self.sample.everyone if cells is None else cells
        usual = self.estimates(self.mean(GAP, cells)).intervals(levels)
        if not self.numbers.is_binary or np.isnan(usual.estimate[0]):
            return usual
        counts, pairs = self.discordant(cells), float(self.sample.people[cells].sum())
        if self.is_plain:
            return _score_intervals(*counts, pairs, levels)
        # A variance that is read from the residuals is too small while one kind of discordant pair is rare.
        effective = float(self.sample.moments.weight[cells].sum() ** 2 / self.sample.squared.weight[cells].sum())
        if self.sample.clusters and usual.low[0] == usual.high[0] != 0:  # the pairs of a cluster may be copies
            effective = min(effective, level_count(self.sample.clusters[0]))
        first_only, second_only = (count * effective / pairs for count in counts)
        is_sparse = np.array([min(first_only, second_only) < 2 * SMALL_CELL])
        score = _score_intervals(first_only, second_only, effective, levels)
        return usual.widened_to(score, is_sparse).clipped(np.ones(1))

    def _without_pair(self, left_out: float, levels: Levels) -> Intervals:
        pairs, gap = self.count, self.gap
        if self.is_plain:
            first_only, second_only = self.discordant()
            return _score_intervals(first_only - (left_out > 0), second_only - (left_out < 0), pairs - 1, levels)
        gap = replace(self, sampled=Sampled()).gap if self.sampled else gap
        deviation = left_out - gap.estimate
        squares = gap.spread**2 * pairs * (pairs - 1) - deviation**2 * pairs / (pairs - 1)
        se = np.sqrt(ratio(np.maximum(squares, 0), (pairs - 1) * (pairs - 2)))
        rest = replace(
            gap, estimate=gap.estimate - deviation / (pairs - 1), cautious_se=se, df=np.maximum(gap.df - 1, 1)
        )
        return self.sampled.added_to(rest, [_AS_A_GAP]).intervals(levels)


def _score_intervals(first_only: float, second_only: float, pairs: float, levels: Levels) -> Intervals:
    plain, adjusted = (tango(first_only, second_only, pairs, tail) for tail in (levels.tail, levels.adjusted_tail))
    return Intervals(*(np.array([value]) for value in ((first_only - second_only) / pairs, *plain, *adjusted)))
