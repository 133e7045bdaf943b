"""Blank results that would cost an audit its pass, however large the sample."""

from dataclasses import dataclass

import numpy as np

from auditlang.aggregates.groups import find_groups
from auditlang.aggregates.pairs import Pairs
from auditlang.aggregates.subsets import Subset
from auditlang.estimators.losses import UNEVEN_P
from auditlang.expressions import Expr
from auditlang.findings.judge import band_of
from auditlang.language.model import Attribute
from auditlang.planning.outcomes import Assumed, Rate
from auditlang.planning.pilot import CannotPlan
from auditlang.query.asking import Ask, ask, both
from auditlang.query.requests import total
from auditlang.stats.arrays import Flags, Floats, ratio
from auditlang.stats.losses import equal_shares_p

_ROOM_FOR_UNEVEN = 0.1  # of the tolerance. A pass must survive them, so more would take a much larger sample.


@dataclass(frozen=True)
class Blanks:
    """For each pair of groups, in both orders."""

    share: Floats
    other_share: Floats
    is_uneven: Flags

    def require_few(self, fair: Assumed, extremes: tuple[float, float] | None = (0, 1), scale: float = 1) -> None:
        """One group's are filled in at the lowest value and the other's at the highest, as an audit would."""
        if extremes is None:
            return
        room, width = scale / np.where(self.is_uneven, _ROOM_FOR_UNEVEN, 1), extremes[1] - extremes[0]
        down, up = (np.minimum(share * room, 1) for share in (self.share, self.other_share))
        for index, tolerance in enumerate(fair.tolerances):
            rate = fair.rate if isinstance(fair, Rate) else 0.5
            if isinstance(fair, Rate) and fair.is_of_absence(index):
                rate = 1 - rate
            low, high = rate * (1 - down), rate + (1 - rate) * up
            gap = ratio(low, high) if tolerance.on_ratio else (low - high) * width
            if tolerance.can_pass and band_of(tolerance).excludes(gap, gap).any():
                raise CannotPlan(
                    "the pilot’s blank results could hide a gap that would bar a pass, and more rows would not help; "
                    "fill them in, or leave them out with `keep` if they do not belong"
                )


def find_blanks(rows: Subset, is_known: Expr, by: Attribute) -> Ask[Blanks]:
    counted = rows.within(by.known)
    sums = counted.people, total(counted.mass)
    groups, table = yield from both(find_groups(by, rows), ask(counted.request(sums, (*by.keys, is_known))))
    group, is_blank = groups.of_cells(table), ~np.asarray(table.keys[is_known], dtype=bool)
    (lost, people), (lost_weight, weight) = (
        [groups.sums(group, table[measure] * cells)[:-1] for cells in (is_blank, 1)] for measure in sums
    )
    pairs, shares = Pairs.every(len(groups) or 1, 0), np.nan_to_num(ratio(lost_weight, weight))
    first, second = np.concatenate([pairs.first, pairs.second]), np.concatenate([pairs.second, pairs.first])
    is_uneven = equal_shares_p(lost, people, first, second) < UNEVEN_P / max(len(pairs), 1)
    return Blanks(shares[first], shares[second], is_uneven)
