"""Each group's share of those selected, under one ranking and under others."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from auditlang.aggregates.groups import Groups
from auditlang.aggregates.samples import CellSample
from auditlang.analyses.equal_score.rankings import Ranking
from auditlang.estimators.estimates import Estimates
from auditlang.language.model import Policy
from auditlang.results.figures import Estimate, Figure
from auditlang.results.keys import Counts, Disclosure, Key, Measure, Prefix
from auditlang.stats.arrays import Codes, Floats, level_count, ratio, standard_error
from auditlang.stats.influence import Influence
from auditlang.stats.intervals import Band
from auditlang.stats.multiplicity import Levels
from auditlang.stats.proportions import Rates

_NOBODY = "nobody of known group is selected, or nobody in this group is ranked"
SHARE_OF_SELECTED = Measure("share_of_selected", "share", Disclosure(Counts.SHARE_OF_SELECTED))
SHARE_BY_OUTCOME = Measure("share_by_outcome", "share")
CHANGE_OF_SELECTED = Measure("change_in_share_of_selected", "points")
CHANGE_BY_OUTCOME = Measure("change_in_share_by_outcome", "points")
TURNOVER = Measure("turnover", "share")


@dataclass(frozen=True, kw_only=True)
class Selection:
    prefix: Prefix
    policy: Policy
    groups: Groups
    drawn: CellSample | None
    levels: Levels
    ranking: Ranking
    hindsight: Mapping[str, Ranking]  # by the name of the outcome
    first: Ranking | None  # that of the first policy, for any other

    @cached_property
    def _group(self) -> Codes:
        assert self.drawn is not None
        return self.groups.of_cells(self.drawn.table)

    def _cells(self, ranking: Ranking, of_zones: Sequence[float] | None = None) -> Floats:
        """Each cell's share selected, or another value of its zone. NaN where it is not ranked."""
        assert self.drawn is not None
        zones = np.ma.filled(self.drawn.table.keys[ranking.zone], -1).astype(np.intp)
        return np.array([*(of_zones or ranking.shares), np.nan])[zones]

    def _influence(self, ranking: Ranking, group: int) -> Influence:
        """With a fixed number of places, chance also moves the cutoff, and so lets in or out those near it."""
        assert self.drawn is not None
        sample, selected, member = self.drawn.sample, self._cells(ranking), self._group == group
        ranked = ~np.isnan(selected)
        weight, selected = sample.moments.weight * ranked, np.nan_to_num(selected)
        places = float(weight @ selected)
        if not places or not weight[member].any():
            return sample.constant(np.nan)
        share = float(weight @ (selected * member)) / places
        near = weight * np.nan_to_num(self._cells(ranking, ranking.margins))
        marginal = float(near @ member / near.sum()) if near.any() else share
        center = (selected * (member - marginal) / places - (share - marginal) / weight.sum()) * ranked
        return replace(sample.constant(share), center=center)

    def share(self, group: int, outcome: str | None = None) -> Estimate:
        """Under the policy, or under the outcome itself."""
        key, ranking = self.key_of(group, outcome), self.hindsight[outcome] if outcome else self.ranking
        found = self._influence(ranking, group) if self.drawn else None
        if self.drawn is None or found is None or not found.is_defined:
            return Estimates.undefined([group], _NOBODY).figure(key, 0, self.levels)
        sample, share = self.drawn.sample, np.clip([found.estimate], 0, 1)
        size, variance = sample.people @ np.nan_to_num(self._cells(ranking)), sample.variance(found)
        effect = np.nan_to_num(ratio(variance * size, share * (1 - share)), nan=1, posinf=1)
        df = max(level_count(sample.clusters[0]) - 1.0, 1) if sample.clusters else np.inf
        low, high = Rates(share, np.array([size]), effect, np.array([df])).interval(self.levels.tail)
        return Estimate(
            key,
            estimate=float(share[0]),
            se=float(standard_error(np.array(variance))),
            low=float(low[0]),
            high=float(high[0]),
            method=self.drawn.method("Wilson, or Clopper-Pearson in small cells"),
            among=float(size),
        )

    def key_of(self, group: int, outcome: str | None = None) -> Key:
        key = self.groups.key_of(self.prefix, SHARE_BY_OUTCOME if outcome else SHARE_OF_SELECTED, group)
        return replace(key, of=outcome)

    @cached_property
    def changes(self) -> dict[str | None, Estimates]:
        """In each group's share: from the first policy to this one, and from this one to each outcome."""
        steps: dict[str | None, tuple[Ranking, Ranking]] = {None: (self.first, self.ranking)} if self.first else {}
        steps |= {outcome: (self.ranking, ranking) for outcome, ranking in self.hindsight.items()}
        return {name: self._change(*step) for name, step in steps.items()}

    def _change(self, old: Ranking, new: Ranking) -> Estimates:
        if self.drawn is None:
            return Estimates.undefined(self.groups, _NOBODY)
        found = [self._influence(new, group) - self._influence(old, group) for group in range(len(self.groups))]
        whole, method = np.zeros(len(self._group), dtype=np.intp), self.drawn.method("delta method")
        return Estimates.of(self.drawn.sample, found, whole, method, _NOBODY)

    def is_established(self, group: int, outcome: str | None) -> bool:
        """Of a change. It accuses nobody, so it is only told apart from chance."""
        change = self.changes[outcome].intervals(self.levels)
        is_clear = Band.of_gaps(0).excludes(change.adjusted_low, change.adjusted_high)[group]
        return bool(is_clear) and not (self.drawn and self.drawn.has_too_few_clusters)

    def turnover(self, outcome: str) -> Figure:
        """Of those now selected whose outcome is known, who would lose their place."""
        share = np.nan
        if self.drawn:
            now, then = self._cells(self.ranking), self._cells(self.hindsight[outcome])
            selected = np.nan_to_num(self.drawn.sample.moments.weight * now) * ~np.isnan(then)
            share = 1 - float(ratio(selected @ np.nan_to_num(then), selected.sum()))
        key = Key(self.prefix, TURNOVER, of=outcome, attribute=self.groups.attribute.name)
        return Figure(key, estimate=share, reason=_NOBODY if np.isnan(share) else None)

    def figures(self) -> Iterator[Figure]:
        yield from (self.share(at, outcome) for outcome in (None, *self.hindsight) for at in range(len(self.groups)))
        yield from map(self.turnover, self.hindsight)
        for outcome, changes in self.changes.items():
            for group in range(len(self.groups)):
                key = replace(self.key_of(group, outcome), measure=CHANGE_BY_OUTCOME if outcome else CHANGE_OF_SELECTED)
                yield changes.figure(key, group, self.levels)


def most_moved(selections: Sequence[Selection]) -> int:
    """Of the groups other than the reference, under any of the rankings."""
    first, *others = selections
    changes = [*first.changes.values(), *(selection.changes[None] for selection in others)]
    largest = np.nan_to_num(np.abs([np.zeros(len(first.groups)), *(change.estimate for change in changes)])).max(axis=0)
    largest[first.groups.reference()] = -1
    return int(np.argmax(largest))
