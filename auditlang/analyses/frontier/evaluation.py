"""Rules that are already fixed, measured on rows."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from auditlang.aggregates.groups import Groups
from auditlang.aggregates.samples import Summands, cell_sample
from auditlang.aggregates.subsets import Subset
from auditlang.estimators.estimates import Estimates
from auditlang.expressions import Expr
from auditlang.language.losses import Loss
from auditlang.language.model import Cluster
from auditlang.query.asking import Ask
from auditlang.stats.arrays import Flags, Floats, ratio, standard_error, sum_by

TOO_FEW = "a group has too few rows or clusters"
_UNSEEN = 2  # rows in each group that are assumed to differ, so that a handful of lucky ones proves nothing


@dataclass(frozen=True)
class GroupErrors:
    """Each group's error under one rule, then each group's change under another."""

    means: Floats
    covariance: Floats
    padding: Floats  # of each variance, for rows that were not seen
    df: Floats  # for each group
    people: float
    method: str
    has_too_few_clusters: bool = False

    @property
    def groups(self) -> int:
        return len(self.df)

    @property
    def is_unchanged(self) -> Flags:
        return ((self.means == 0) & (np.diag(self.covariance) == 0))[self.groups :]

    def combined(self, errors: Floats, changes: Floats | None = None, plus: Floats | float = 0) -> Estimates:
        """One for each row of coefficients."""
        rows = np.hstack([errors, 0 * errors if changes is None else changes])
        undefined = (rows != 0) @ np.isnan(self.means)
        variance = np.einsum("ri,ij,rj->r", rows, np.nan_to_num(self.covariance), rows).clip(0)
        df = np.where(rows != 0, np.tile(self.df, 2), np.inf).min(axis=1)
        cautious = np.sqrt(variance + rows**2 @ np.nan_to_num(self.padding))
        estimate = rows @ np.nan_to_num(self.means) + plus
        found = Estimates(estimate, standard_error(variance), df, [None] * len(rows), self.method, cautious)
        return found.without(undefined, TOO_FEW)

    def errors(self) -> Estimates:
        return self.combined(np.eye(self.groups))

    def changes(self) -> Estimates:
        return self.combined(np.zeros((self.groups, self.groups)), np.eye(self.groups))


@dataclass(frozen=True)
class Evaluator:
    loss: Loss
    groups: Groups
    clusters: Sequence[Cluster]
    stake: float  # the usual size of what a decision changes

    def evaluate(self, subset: Subset, first: Expr | None, second: Expr | None = None) -> Ask[GroupErrors]:
        """Each is a row's chance of selection. With no `first`, for want of rows to learn it from, all is undefined."""
        count = len(self.groups)
        drawn = None
        if first is not None:
            values = (self.loss.under(first), *([] if second is None else [(second - first) * self.loss.step]))
            drawn = yield from cell_sample(subset, Summands(values), self.groups.attribute.keys, self.clusters)
        blank = np.full(2 * count, np.nan)
        if drawn is None:
            return GroupErrors(blank, np.diag(blank), blank, blank[:count], 0, "none")
        sample, group = drawn.sample, self.groups.of_cells(drawn.table)
        found = [sample.mean(group == index, drawn.column(at)) for at in range(len(values)) for index in range(count)]
        found += [sample.constant(0.0)] * (2 * count - len(found))
        weight = sum_by(group, sample.moments.weight, count)
        effective = ratio(weight**2, sum_by(group, sample.squared.weight, count))
        pull = (replace(sample.constant(0), center=(group == index) * 1.0) for index in range(count))
        return GroupErrors(
            means=np.array([mean.estimate for mean in found]),
            covariance=sample.covariance(found),
            padding=np.tile(_UNSEEN * (self.stake / effective) ** 2, 2),
            df=np.array([sample.df(mean, group) if weight[index] else 1 for index, mean in enumerate(pull)]),
            people=drawn.people,
            method=drawn.method("t"),
            has_too_few_clusters=drawn.has_too_few_clusters,
        )
