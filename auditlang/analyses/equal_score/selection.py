"""Each group's share of those selected, under one ranking and under others."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from auditlang.aggregates.groups import Groups
from auditlang.aggregates.samples import CellSample
from auditlang.analyses.equal_score.rankings import Ranking
from auditlang.estimators.estimates import Estimates
from auditlang.results.figures import Estimate, Figure
from auditlang.results.keys import untyped
from auditlang.stats.arrays import Codes, Floats, level_count, ratio, standard_error
from auditlang.stats.influence import Influence
from auditlang.stats.multiplicity import Levels
from auditlang.stats.proportions import Rates

_NOBODY = "nobody of known group is selected, or nobody in this group is ranked"


@dataclass(frozen=True)
class Selection:
    prefix: str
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

    def _share(self, ranking: Ranking, group: int) -> Influence:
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

    def _figure(self, identity: str, ranking: Ranking, group: int) -> Estimate:
        found = self._share(ranking, group) if self.drawn else None
        if self.drawn is None or found is None or not found.is_defined:
            return Estimates.undefined([group], _NOBODY).figure(untyped(identity, "share"), 0, self.levels)
        sample, share = self.drawn.sample, np.clip([found.estimate], 0, 1)
        size, variance = sample.people @ np.nan_to_num(self._cells(ranking)), sample.variance(found)
        effect = np.nan_to_num(ratio(variance * size, share * (1 - share)), nan=1, posinf=1)
        df = max(level_count(sample.clusters[0]) - 1.0, 1) if sample.clusters else np.inf
        low, high = Rates(share, np.array([size]), effect, np.array([df])).interval(self.levels.tail)
        return Estimate(
            untyped(identity, "share"),
            estimate=float(share[0]),
            se=float(standard_error(np.array(variance))),
            low=float(low[0]),
            high=float(high[0]),
            method=self.drawn.method("Wilson, or Clopper-Pearson in small cells"),
            among=float(size),
        )

    def id(self, group: int, outcome: str | None = None, measure: str = "share") -> str:
        kind = f"{measure}_by_outcome/{outcome}" if outcome else f"{measure}_of_selected"
        return f"{self.prefix}/{kind}/{self.groups[group].id}"

    @cached_property
    def shares(self) -> dict[str, Estimate]:
        rankings: dict[str | None, Ranking] = {None: self.ranking}
        rankings.update(self.hindsight.items())
        return {
            self.id(group, outcome): self._figure(self.id(group, outcome), ranking, group)
            for outcome, ranking in rankings.items()
            for group in range(len(self.groups))
        }

    @cached_property
    def changes(self) -> dict[str | None, Estimates]:
        """In each group's share: from the first policy to this one, and from this one to each outcome."""
        steps: dict[str | None, tuple[Ranking, Ranking]] = {None: (self.first, self.ranking)} if self.first else {}
        steps |= {outcome: (self.ranking, ranking) for outcome, ranking in self.hindsight.items()}
        return {name: self._change(*step) for name, step in steps.items()}

    def _change(self, old: Ranking, new: Ranking) -> Estimates:
        if self.drawn is None:
            return Estimates.undefined(self.groups, _NOBODY)
        found = [self._share(new, group) - self._share(old, group) for group in range(len(self.groups))]
        whole, method = np.zeros(len(self._group), dtype=np.intp), self.drawn.method("delta method")
        return Estimates.of(self.drawn.sample, found, whole, method, _NOBODY)

    def turnover(self, outcome: str) -> Figure:
        """Of those now selected whose outcome is known, who would lose their place."""
        share = np.nan
        if self.drawn:
            now, then = self._cells(self.ranking), self._cells(self.hindsight[outcome])
            selected = np.nan_to_num(self.drawn.sample.moments.weight * now) * ~np.isnan(then)
            share = 1 - float(ratio(selected @ np.nan_to_num(then), selected.sum()))
        identity = f"{self.prefix}/turnover/{outcome}/{self.groups.attribute.name}"
        return Figure(untyped(identity, "share"), estimate=share, reason=_NOBODY if np.isnan(share) else None)

    def figures(self) -> Iterator[Figure]:
        yield from self.shares.values()
        yield from map(self.turnover, self.hindsight)
        for outcome, changes in self.changes.items():
            for group in range(len(self.groups)):
                yield changes.figure(untyped(self.id(group, outcome, "change_in_share"), "points"), group, self.levels)
