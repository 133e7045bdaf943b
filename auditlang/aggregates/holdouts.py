"""Random halves of a subset: one to learn from, and one held out. Neither depends on the order of the rows."""

from dataclasses import dataclass, replace
from itertools import groupby

from auditlang.aggregates.subsets import Subset
from auditlang.expressions import Expr, Type, all_known, apply, choose
from auditlang.language.model import Cluster
from auditlang.query.random_draws import binomial, uniform
from auditlang.query.requests import COPIES

SPLITS = 5  # ways of halving the rows: the first decides, and the others are a check
_PREFERRED = (Type.FLAG, Type.WHOLE, Type.NUMBER, Type.DATE, Type.TEXT)


@dataclass(frozen=True)
class SampleSplit:
    """A cluster goes whole to one half. Without one, people who are alike in all the `columns` are split at random."""

    whole: Subset
    columns: tuple[Expr, ...]
    cluster: Cluster | None
    seed: int
    share: float = 1  # of the rows, if rules are learned from a sample
    has_blank_clusters: bool = False

    @property
    def subset(self) -> Subset:
        """The whole or its sample, as rows from which the halves can be asked for too."""
        rows = self._rows
        return rows if self.share == 1 else rows.part(rows.count * self._sampled)

    def training_count(self, split: int = 0) -> Expr:
        count = self._rows.count - self._held(split)
        return count if self.share == 1 else count * self._sampled

    def training(self, split: int = 0) -> Subset:
        return self._rows.part(self.training_count(split))

    def holdout(self, split: int = 0) -> Subset:
        return self._rows.part(self._held(split))

    @property
    def _rows(self) -> Subset:
        is_by_cluster_alone = self.cluster and not self.has_blank_clusters and self.share == 1
        return self.whole if is_by_cluster_alone else replace(self.whole, merged_by=self.columns)

    @property
    def _content(self) -> list[Expr]:
        """Rows that are not merged must differ in these, or they would toss the same coins.

        Only text can tell apart what another reading of its column cannot, so the others count once.
        """
        readings = sorted(
            self.columns, key=lambda column: (column.detail.name, column.detail, _PREFERRED.index(column.type))
        )
        return [next(alike) for _, alike in groupby(readings, lambda column: (column.detail, column.type is Type.TEXT))]

    @property
    def _sampled(self) -> Expr:
        return apply("floor", COPIES * self.share + uniform(self._content, self.seed, -1)) / COPIES

    def _held(self, split: int) -> Expr:
        one_by_one = binomial(self._rows.count, self._content, self.seed, split)
        if self.cluster is None:
            return one_by_one
        together = self._rows.count * (uniform(self.cluster.keys, self.seed, split) < 0.5).as_number()
        return choose([(all_known(self.cluster.keys), together)], one_by_one) if self.has_blank_clusters else together
