"""Whether a verdict survives the rows that were lost: those that can be put back, and those with a blank outcome."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from auditlang.aggregates.groups import Groups
from auditlang.aggregates.lost_rows import LostRows
from auditlang.aggregates.pairs import Pairs
from auditlang.expressions import Expr, choose, all_of
from auditlang.language.model import Attribute, Facet, Reference
from auditlang.stats.arrays import Codes, Flags, Floats, ratio
from auditlang.stats.intervals import Intervals
from auditlang.stats.losses import OutcomeSums, equal_shares_p, shift_variance

UNEVEN_P = 0.01  # shared among a question's pairs


@dataclass(frozen=True)
class Losses:
    """Arrays have one entry for each group. `pairs` has one for each comparison."""

    pairs: Pairs
    used: OutcomeSums
    everyone: OutcomeSums  # with an outcome, whether used or not
    blank: Floats  # people without one
    upward: Floats  # how far those would move the mean, all at the highest value
    downward: Floats

    @classmethod
    def of(cls, rows: LostRows, group: Codes, groups: int, pairs: Pairs) -> "Losses":
        """`group` is each cell's, or -1."""
        used, everyone, blank = (
            rows.sums.by_group(group, groups, cells) for cells in (rows.is_used, ~rows.is_blank, rows.is_blank)
        )
        share = ratio(blank.weight, blank.weight + everyone.weight)
        low, high = (np.nan_to_num(share * (end - everyone.mean)) for end in rows.extremes)
        return cls(pairs, used, everyone, blank.people, np.maximum(high, 0), np.minimum(low, 0))

    def sides(self, values: Floats) -> tuple[Floats, Floats]:
        return values[self.pairs.first], values[self.pairs.second]

    @cached_property
    def shift(self) -> Floats:
        """Of each group's mean, when the rows that have an outcome are put back."""
        return np.where(self.left_out > 0, np.nan_to_num(self.everyone.mean - self.used.mean), 0)

    @cached_property
    def left_out(self) -> Floats:
        """The share of those with an outcome."""
        return np.nan_to_num(1 - ratio(self.used.people, self.everyone.people)).round(12)

    def shift_error(self, on_ratio: bool = False) -> Floats:
        """For each pair: of its gap's shift, or of the shift in its ratio's logarithm."""
        variance = shift_variance(self.used, self.everyone)
        return np.sqrt(np.add(*self.sides(ratio(variance, self.everyone.mean**2) if on_ratio else variance)))

    @property
    def can_restore(self) -> Flags:
        return np.add(*self.sides(self.left_out)) > 0

    @property
    def has_blanks(self) -> Flags:
        return np.add(*self.sides(self.blank)) > 0

    @cached_property
    def is_uneven(self) -> Flags:
        p = equal_shares_p(self.blank, self.blank + self.everyone.people, self.pairs.first, self.pairs.second)
        return p < UNEVEN_P / max(len(self.pairs), 1)

    def extremes(self) -> Iterator[tuple[Floats, Floats]]:
        """The shifts of each pair's two means that make its gap lowest, and then highest."""
        (up, other_up), (down, other_down) = self.sides(self.upward), self.sides(self.downward)
        yield down, other_up
        yield up, other_down
