"""Rows to pairs. The engine matches them, so only sums over pairs ever leave it."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from auditlang.aggregates.bins import bin_of
from auditlang.aggregates.cell_moments import clamped
from auditlang.aggregates.complete_cases import CompleteCases
from auditlang.aggregates.groups import Groups
from auditlang.aggregates.samples import Summands, cell_sample
from auditlang.aggregates.subsets import Subset, cluster_keys
from auditlang.analyses.paired.differences import Differences
from auditlang.analyses.paired.settings import Paired
from auditlang.analyses.paired.variants import Sampled, Variants
from auditlang.diagnostics import error
from auditlang.expressions import ONE, TRUE, Expr, Type, add_up, all_known, all_of, any_of, apply, choose
from auditlang.language.model import Cluster, Outcome
from auditlang.query.asking import Ask, ask, both, together
from auditlang.query.requests import Rows, highest, lowest, pooled, total


@dataclass(frozen=True)
class _PairFrame(Subset):
    keys: tuple[Expr, ...] = ()
    mean_weight: Expr = ONE

    @property
    def rows(self) -> Rows:
        return replace(super().rows, pooled_by=self.keys)

    @property
    def weight(self) -> Expr:
        return self.mean_weight


@dataclass(frozen=True)
class Matching:
    settings: Paired
    usable: Subset
    outcome: Outcome
    numbers: Summands
    groups: Groups
    variants: Variants | None
    edges: Sequence[float] = ()  # at which the cells are split by the gap

    def pairs_of(self, first: int, second: int, *keys: Expr) -> Ask[Differences | None]:
        """A group with several rows in a pair enters with their mean."""
        value, sides = self.outcome.value.as_number(), (first, second)
        subset = self.frame().within(*(self._size(side).is_known() for side in sides))
        gap = other = self._mean(value, first) - self._mean(value, second)
        if self.outcome.is_binary:
            other = apply("abs", gap)
        elif limits := self.numbers.limits:
            other = self._mean(clamped(value, *limits), first) - self._mean(clamped(value, *limits), second)
        columns = Summands((gap, other, self._mean(value, second) - self.numbers.center))
        leads, clusters = self._leads(first, second), self._clusters(first, second)
        ends = (lowest(gap), highest(gap))
        largest = highest(apply("greatest", *map(self._size, sides)))
        span = bin_of(gap, self.edges) if self.edges else None
        drawn, tables = yield from both(
            cell_sample(subset, columns, [*filter(None, [leads, span]), *keys], clusters),
            together([] if clusters else [ask(subset.request([*ends, largest]))]),
        )
        if drawn is None:
            return None
        extremes = (float(tables[0][ends[0]][0]), float(tables[0][ends[1]][0])) if tables else None
        is_one_each = bool(tables and tables[0][largest][0] == 1)
        is_plain = self.numbers.is_binary and is_one_each and self.settings.population.weight is None
        sampled = self.variants.sampled(first, second) if self.variants else Sampled()
        is_choice = not self.settings.asking.request
        is_plain = is_plain and not sampled
        return Differences(drawn, self.numbers, leads, extremes, is_plain, span, sampled, is_choice, clusters)

    def of_member(self, value: Expr, group: int) -> Expr:
        return pooled(lowest(self._of(value, group)))

    def with_partners(self, cases: CompleteCases, first: int, second: int) -> Ask[CompleteCases]:
        """Less the rows that have no partner. Two groups are named only so as to share their scan."""
        sizes = [self._size(group) for group in range(len(self.groups))]
        has_partner = add_up(size.is_known().as_number() for size in sizes) > 1
        counts = [total(size) for size in sizes]
        reused = [cluster for _, cluster in self.settings.reused]  # which the spec did not ask for, and cannot mend
        clusters = [cluster for cluster in self.settings.clusters(self.groups.attribute) if cluster not in reused]
        straddles = {cluster: total(self._straddles(cluster).as_number()) for cluster in clusters}
        fine = cluster_keys(self._clusters(first, second))
        lines = [pooled(total(self._of(ONE, group))) for group in range(len(self.groups))]
        most = [highest(apply("greatest", *values)) for values in (sizes, lines)]
        subset = self.frame().within(has_partner)
        table = yield from ask(subset.request([*counts, *straddles.values(), *most], fine=fine))
        people, rows = (np.nanmax(table[measure], initial=0) for measure in most)
        if (count := subset.population.count) and rows == 1 and people > 1:
            raise error(
                "each pair has one row for each group, so `count` could mean that many pairs, or repeats within one",
                "give each pair rows of its own, and remove `count`",
                count.span,
            )
        for cluster in (cluster for cluster, measure in straddles.items() if table.sum(measure)):
            raise error(
                f"in some pairs, the rows of one group lie in several clusters by {cluster.label}",
                "cluster by something that they share, or add to `pair` what makes each pair one row of each group",
                self.settings.span_of("pair"),
            )
        by_group = {group.key: table.sum(count) for group, count in zip(self.groups.members, counts, strict=True)}
        return cases.recounted(by_group, "no usable partner")

    def frame(self, *keys: Expr) -> Subset:
        """With a row for each pair, or for each part of one that these keys make."""
        rows, weight = self.usable, ONE
        if rows.population.weight:
            weight = pooled(total(rows.mass.only_if(rows.where))) / pooled(total(rows.count.only_if(rows.where)))
        return _PairFrame(rows.population, TRUE, ONE, keys=(*self.settings.pair_keys, *keys), mean_weight=weight)

    def sum_of(self, value: Expr, group: int) -> Expr:
        return pooled(total(self._of(self.usable.count * value, group)))

    def _of(self, value: Expr, group: int) -> Expr:
        tests = map(Expr.equals, self.groups.attribute.keys, self.groups[group].key)
        return value.only_if(all_of([self.usable.where, *tests]))

    def _size(self, group: int) -> Expr:
        return pooled(total(self._of(self.usable.count, group)))

    def _mean(self, value: Expr, group: int) -> Expr:
        return self.sum_of(value, group) / self._size(group)

    def _leads(self, first: int, second: int) -> Expr | None:
        if self.settings.order is None:
            return None
        (place,) = self.settings.order.values
        place = place.as_number() if place.type is Type.FLAG else place
        mine, theirs = (self.of_member(place, group) for group in (first, second))
        return choose([(mine < theirs, 1), (mine > theirs, -1)], 0)

    def _code(self, cluster: Cluster, group: int) -> Expr:
        return self._of(Expr("hash", Type.WHOLE, cluster.keys).as_number().only_if(all_known(cluster.keys)), group)

    def _clusters(self, first: int, second: int) -> list[Cluster]:
        """Each member brings its own, as two reused images do. Where they share it, the two ways become one."""
        return [
            Cluster(cluster.label, (pooled(lowest(self._code(cluster, group))),))
            for cluster in self.settings.clusters(self.groups.attribute)
            for group in (first, second)
        ]

    def _straddles(self, cluster: Cluster) -> Expr:
        codes = (self._code(cluster, group) for group in range(len(self.groups)))
        return any_of(pooled(lowest(code)) < pooled(highest(code)) for code in codes)
