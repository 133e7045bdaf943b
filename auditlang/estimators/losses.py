"""Whether a verdict survives the rows that were lost: those that can be put back, and those with a blank outcome."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from auditlang.aggregates.groups import Group, Groups
from auditlang.aggregates.lost_rows import LostRows
from auditlang.aggregates.pairs import Pairs
from auditlang.estimators.estimates import Estimates
from auditlang.estimators.evidence import DecidingCheck, Evidence, Parts
from auditlang.expressions import Expr, all_of, any_of, choose
from auditlang.language.model import Attribute, Facet, Reference
from auditlang.results.figures import Objection
from auditlang.stats.arrays import Codes, Flags, Floats, ratio
from auditlang.stats.distributions import critical_value
from auditlang.stats.intervals import Band, Intervals
from auditlang.stats.losses import OutcomeSums, equal_shares_p, excess_move, shift_variance
from auditlang.stats.proportions import Contrasts
from auditlang.text import losses as words

UNEVEN_P = 0.01  # shared among a question's pairs
# The lowest and the highest of each comparison, when these shares of its two groups' blanks are filled in.
Extremes = Callable[[Floats, Floats], Sequence[Intervals]]


def restoring_check(intervals: Intervals, shift_se: Floats) -> DecidingCheck:
    return DecidingCheck(words.RESTORED, Objection.LOST_ROWS, intervals, shift_se, is_more_credible=True)


def _filling_checks(
    extremes: Sequence[Intervals], is_uneven: bool, blanks: Floats, names: Sequence[str] = words.EXTREMES
) -> list[DecidingCheck]:
    """`extremes` are the lowest and the highest that the blanks allow."""
    return [
        DecidingCheck(name, Objection.BLANK_OUTCOMES, intervals, only_by_failing=not is_uneven, blanks=blanks)
        for name, intervals in zip(names, extremes, strict=True)
    ]


@dataclass(frozen=True)
class Losses:
    """Arrays have one entry for each group. `pairs` has one for each comparison."""

    pairs: Pairs
    used: OutcomeSums
    everyone: OutcomeSums  # with an outcome, whether used or not
    blank: Floats  # people without one
    moves: tuple[Floats, ...] = ()  # of the mean, if all of those had the lowest value, and if the highest
    p: float | None = None  # that they are spread evenly, where the counts alone cannot tell

    @classmethod
    def of(cls, rows: LostRows, group: Codes, groups: int, pairs: Pairs) -> "Losses":
        """`group` is each cell's, or -1."""
        used, everyone, blank = rows.by_group(group, groups)
        return cls.of_sums(pairs, used, everyone, blank, rows.extremes)

    @classmethod
    def of_sums(
        cls,
        pairs: Pairs,
        used: OutcomeSums,
        everyone: OutcomeSums,
        blank: OutcomeSums,
        extremes: tuple[float, float] = (0, 1),
    ) -> "Losses":
        share = ratio(blank.weight, blank.weight + everyone.weight)
        low, high = (np.nan_to_num(share * (end - everyone.mean)) for end in extremes)
        return cls(pairs, used, everyone, blank.people, (np.minimum(low, 0), np.maximum(high, 0)))

    def sides(self, values: Floats) -> tuple[Floats, Floats]:
        return values[self.pairs.first], values[self.pairs.second]

    @cached_property
    def shift(self) -> Floats:
        """Of each group's mean, when the rows that have an outcome are put back."""
        return np.where(self.left_out > 0, np.nan_to_num(self.everyone.mean - self.used.mean), 0)

    @cached_property
    def left_out(self) -> Floats:
        """The share of those with an outcome. Rows of negligible weight are used, but their weight is not."""
        used = np.fmin(ratio(self.used.people, self.everyone.people), ratio(self.used.weight, self.everyone.weight))
        return np.nan_to_num(1 - used).round(9)

    def shift_error(self, means: Floats | float = 1) -> Floats:
        """For each pair: of its gap's shift or, given the `means`, of the shift in their ratio's logarithm."""
        return np.sqrt(np.add(*self.sides(np.nan_to_num(ratio(shift_variance(self.used, self.everyone), means**2)))))

    @property
    def can_restore(self) -> Flags:
        return np.add(*self.sides(self.left_out)) > 0

    @property
    def has_blanks(self) -> Flags:
        return np.add(*self.sides(self.blank)) > 0

    @cached_property
    def is_uneven(self) -> Flags:
        if self.p is not None:
            return np.full(len(self.pairs), self.p < UNEVEN_P)
        p = equal_shares_p(self.blank, self.blank + self.everyone.people, self.pairs.first, self.pairs.second)
        return p < UNEVEN_P / max(len(self.pairs), 1)

    def restoring(self, intervals: Intervals, shift_se: Floats) -> list[DecidingCheck]:
        """`intervals` are with the rows put back."""
        if not self.can_restore.any():
            return []
        note = words.put_back(self.left_out[self._compared])
        return [replace(restoring_check(intervals, shift_se), applies=self.can_restore, note=note)]

    def filling(self, extremes: Extremes, at_extremes: Sequence[Intervals] = ()) -> list[DecidingCheck]:
        """Blanks that groups have in like shares take no fail away, but the excess of one over the other can.

        `at_extremes` have every blank filled in, where an estimator has a closer way to those than `extremes`.
        """
        shares, whole = ratio(self.blank, self.blank + self.everyone.people), np.ones(len(self.pairs))
        if not self.has_blanks.any():
            return []
        (share, other_share), blanks = self.sides(shares), self.sides(self.blank)
        at_extremes = at_extremes or extremes(whole, whole)
        common = np.minimum(share, other_share)
        in_part = self.is_uneven & (common > 0)
        checks = [
            replace(check, applies=applies, spares_a_fail=in_part, note=words.blank(shares[self._compared], is_uneven))
            for is_uneven in (True, False)
            if (applies := self.has_blanks & (self.is_uneven == is_uneven)).any()
            for check in _filling_checks(at_extremes, is_uneven, np.add(*blanks))
        ]
        if in_part.any():
            excess = [np.nan_to_num(1 - ratio(common, side)) for side in (share, other_share)]
            found = _filling_checks(
                extremes(*excess), True, np.multiply(excess, blanks).sum(axis=0), words.EXCESS_EXTREMES
            )
            checks += [replace(check, applies=in_part, note=checks[0].note) for check in found]
        return checks

    @property
    def _compared(self) -> Codes:
        groups = np.union1d(self.pairs.first, self.pairs.second)
        return groups[(self.blank + self.everyone.people)[groups] > 0]

    def of_gaps(
        self, headline: Intervals, scale: Floats | float = 1, refit: tuple[Floats, Floats] | None = None
    ) -> list[DecidingCheck]:
        """Each gap moves as its groups' means do, times `scale`, or by a `refit`'s shift with its standard error."""
        shift, error = scale * np.subtract(*self.sides(self.shift)), scale * self.shift_error()
        if refit:
            shift, error = np.where(np.isnan(refit).any(axis=0), (shift, error), refit)

        def moved(first: Floats | float, second: Floats | float) -> Intervals:
            return headline.mapped((shift + scale * (first - second)).__add__)

        return [*self.restoring(moved(0, 0), error), *self.filling(self.moving(moved))]

    def of_ratios(self, headline: Intervals, center: float) -> list[DecidingCheck]:
        """Of two means, from which `center` was taken."""
        (mean, other_mean), (shift, other_shift) = self.sides(self.used.mean + center), self.sides(self.shift)

        def moved(first: Floats | float, second: Floats | float) -> Intervals:
            return moved_by(headline, shift + first, other_shift + second, (mean, other_mean))

        restoring = self.restoring(moved(0, 0), self.shift_error(self.everyone.mean + center))
        return [*restoring, *self.filling(self.moving(moved))]

    def moving(self, moved: Callable[[Floats, Floats], Intervals]) -> Extremes:
        """`moved` gives the comparisons when their two groups' means move by so much."""
        (down, other_down), (up, other_up) = map(self.sides, self.moves)
        return lambda part, other: [moved(part * down, other * other_up), moved(part * up, other * other_down)]


def moved_by(
    headline: Intervals, first: Floats | float, second: Floats | float, rates: tuple[Floats, Floats] | None
) -> Intervals:
    """When the two sides of each gap move by so much, or those of each ratio of these `rates`."""
    if rates is None:
        return headline.mapped(lambda values: values + first - second)
    times, is_zero = ratio(1 + ratio(first, rates[0]), 1 + ratio(second, rates[1])), rates[0] == 0
    return headline.mapped(lambda values: np.where(is_zero, values + ratio(first, rates[1]), values * times))


def gap_checks(rows: LostRows | None, groups: Groups, pairs: Pairs, headline: Intervals) -> list[DecidingCheck]:
    return Losses.of(rows, groups.of_cells(rows.table), len(groups), pairs).of_gaps(headline) if rows else []


def lacks_group(attribute: Attribute, labeled: Sequence[Group]) -> Expr:
    """Whether a row's group is blank, or is one of those that are `labeled` as unknown."""
    return any_of([~attribute.known, *(all_of(map(Expr.equals, attribute.keys, group.key)) for group in labeled)])


def unknown_against(attribute: Attribute, reference: Group | None, labeled: Sequence[Group] = ()) -> Attribute:
    """Two groups: the reference, or with none all whose value is known, and then those whose value is not."""
    keys = zip(attribute.keys, reference.key, strict=True) if reference else ()
    is_reference = all_of(key.equals(value) for key, value in keys)
    is_unknown = choose([(lacks_group(attribute, labeled), True), (is_reference, False)])
    facet = Facet(attribute.name, attribute.label, is_unknown, is_unknown)
    return Attribute(
        attribute.name, attribute.label, attribute.span, facets=(facet,), reference=Reference((False,), None)
    )


def with_unknown_last(groups: Groups, sizes: Floats, unknown: float) -> Floats:
    """For `unknown_checks`. Those who are labeled as unknown count only once, among the `unknown`."""
    return np.append(sizes * ~groups.say_unknown[:-1], unknown)


def unknown_checks(
    headline: Intervals,
    pairs: Pairs,
    unknown: Evidence | Estimates | Parts | Contrasts | None,
    sizes: Floats,
    on_ratio: bool = False,
    means: Floats | None = None,
) -> list[DecidingCheck]:
    """Whether a gap stands if the group was left blank because of the result.

    A mix of the groups cannot fare better or worse than all of them. So if those of unknown group demonstrably do,
    the fewest of them who could hold that excess join the side of each pair on which they narrow its gap.

    `unknown` gives their mean first, on the scale of the groups' `means`, which by default is against the reference.
    `sizes` are the groups', and last the number of those people.
    """
    if unknown is None or not len(pairs):
        return []
    parity, sizes, count = float(on_ratio), sizes[:-1], sizes[-1]
    if means is None:
        means, usual = np.full(len(sizes), np.nan), pairs.against_reference
        means[pairs.first[usual]], means[pairs.reference] = headline.estimate[usual], parity
    pooled = ratio(np.nansum(sizes * means), sizes @ ~np.isnan(means))
    sides = np.array([pairs.first, pairs.second])
    lower, higher = np.where(means[pairs.first] <= means[pairs.second], sides, sides[::-1])
    mean, low, high = (values[0] for values in (unknown.estimate, *unknown.interval(UNEVEN_P / 2)))
    ordinary = np.clip(mean, np.minimum(means[lower], pooled), np.maximum(means[higher], pooled))
    excess, joined = np.abs(mean - ordinary), np.where(mean > ordinary, lower, higher)
    # The groups' means are uncertain too, by about as much as their gap.
    noise = np.fmin(headline.high - headline.estimate, headline.estimate - headline.low)
    by_chance = np.hypot(np.where(mean > ordinary, mean - low, high - mean), noise)
    applies = (excess > by_chance) & Band(parity, parity, parity).fails(headline.unadjusted)
    if not applies.any():
        return []
    spread = (high - low) / (2 * critical_value(UNEVEN_P / 2)) * np.sqrt(count)
    move = excess_move(means[joined], sizes[joined], mean, count, ordinary, spread)
    gap = means[higher] - means[lower]
    first, second = np.clip(move, -gap, gap) * (sides == joined)
    moved = moved_by(headline, first, second, (means[pairs.first], means[pairs.second]) if on_ratio else None)
    return [DecidingCheck(words.OUTLYING, Objection.BLANK_ATTRIBUTE, moved, applies=applies, note=words.STAND_OUT)]


def unknown_part(
    unknown: Evidence | Estimates, pairs: Pairs, passing: Codes, name: str = words.AMONG_UNKNOWN, scale: float = 1
) -> Parts:
    """`unknown` has one comparison: those of unknown group, who may belong to any, against the reference."""
    comparisons = np.intersect1d(passing, pairs.against_reference)

    def for_each(values: Floats) -> Floats:
        return np.repeat(values * scale, len(comparisons))

    def interval(tail: float) -> tuple[Floats, Floats]:
        low, high = unknown.interval(tail)
        return for_each(low), for_each(high)

    return Parts([name] * len(comparisons), comparisons, for_each(unknown.estimate), interval, Objection.UNKNOWN_GROUP)
