"""How well cells tell one group from the rest."""

from collections.abc import Sequence

import numpy as np

from auditlang.stats.arrays import Codes, Flags, Floats, combine, middle_ranks, ratio, recode, sum_by
from auditlang.stats.influence import Influence, Sample
from auditlang.stats.moments import demean

_PRIOR_PEOPLE = 20  # how many people the additive model counts as, in each cell


def group_scores(levels: Sequence[Codes], member: Flags, weight: Floats, people: Floats) -> Floats:
    """Each cell's share of members among the training rows, pulled toward an additive model where those are few."""
    cell, share = combine(*levels), member.astype(float)
    overall = float(weight @ share / weight.sum())
    additive = share - demean((share - overall)[:, None], weight, levels)[:, 0]
    observed = np.nan_to_num(ratio(sum_by(cell, weight * share), sum_by(cell, weight)))[cell]
    seen = sum_by(cell, people)[cell]
    return ((observed * seen + additive * _PRIOR_PEOPLE) / (seen + _PRIOR_PEOPLE)).round(9)


def area_under_curve(sample: Sample, scores: Floats, member: Flags) -> Influence:
    """The chance that a member outscores a non-member, with ties as half. Its variance is DeLong's."""
    rank, weight = recode(scores), sample.moments.weight

    def below(cells: Flags) -> Floats:
        return middle_ranks(sum_by(rank, weight * cells))[rank]

    if min(sample.people[member].sum(), sample.people[~member].sum()) < 2:
        return sample.constant(np.nan)
    among_members, among_others = sample.average(below(~member), member), sample.average(1 - below(member), ~member)
    return (among_members + among_others).plus(-among_others.estimate)
