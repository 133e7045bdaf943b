"""Differences between arms, overall or within groups, with Lin's adjustment for covariates."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from auditlang.aggregates.samples import CellSample, Summands
from auditlang.estimators.estimates import Estimates
from auditlang.estimators.evidence import Variation
from auditlang.stats import least_squares
from auditlang.stats.arrays import Codes, Flags
from auditlang.stats.distributions import chi_square_p, critical_value
from auditlang.stats.influence import Influence
from auditlang.stats.multiplicity import Levels
from auditlang.stats.power import TwoRates

FEWEST_PER_COEFFICIENT = 10
TOO_FEW = "an arm has fewer than two usable rows or clusters there"


@dataclass(frozen=True)
class Effects:
    """For each group in turn, each treated arm against the control. The whole population is one group."""

    drawn: CellSample
    numbers: Summands
    arm: Codes
    arms: int
    groups: Sequence[Flags]

    @cached_property
    def influences(self) -> list[Influence]:
        return self._differences(column=0, adjusted=True)

    @cached_property
    def estimates(self) -> Estimates:
        return self._estimates(self.influences)

    def rates(self) -> list[TwoRates | None]:
        """Behind each effect, if the outcome is a yes or no."""
        sample = self.drawn.sample
        return [
            TwoRates.of(sample.moments.mean[:, 0], sample.people, group & (self.arm == arm), group & (self.arm == 0))
            for group in (self.groups if self.numbers.is_binary else ())
            for arm in range(1, self.arms)
        ]

    def means(self) -> Estimates:
        sample = self.drawn.sample
        means = [
            sample.mean(self.arm == arm, self.drawn.column(0)).plus(self.numbers.center) for arm in range(self.arms)
        ]
        return Estimates.of(sample, means, self.arm, self.drawn.method("t"), TOO_FEW)

    def variations(self, levels: Levels) -> Iterator[Variation]:
        if self.numbers.covariates:
            yield Variation("no adjustment", [self._estimates(self._differences(0, adjusted=False)).intervals(levels)])
        if self.numbers.limits:
            yield Variation("winsorizing", [self._estimates(self._differences(1, adjusted=True)).intervals(levels)])

    def wald_test(self, arm: int) -> tuple[float, float, int] | None:
        """Wald's statistic for equal effects in all groups that have one, its p-value and its degrees of freedom."""
        indices = [
            index for index in range(arm - 1, len(self.influences), self.arms - 1) if self.influences[index].is_defined
        ]
        if len(indices) < 2:
            return None
        # A small group's variance is itself uncertain, so it is enlarged as its t interval would be.
        df = self.estimates.df[indices]
        stretch = np.where(df < 100, critical_value(0.025, df) / critical_value(0.025), 1)
        covariance = self.drawn.sample.covariance([self.influences[index] for index in indices], cautious=True)
        contrasts = np.diff(np.eye(len(indices)), axis=0)
        differences = contrasts @ self.estimates.estimate[indices]
        spread = contrasts @ (covariance * np.outer(stretch, stretch)) @ contrasts.T
        if np.linalg.matrix_rank(spread, hermitian=True) < len(differences):
            return None
        statistic = float(differences @ np.linalg.pinv(spread, hermitian=True) @ differences)
        return statistic, chi_square_p(statistic, len(differences)), len(differences)

    def _estimates(self, influences: list[Influence]) -> Estimates:
        name = "Lin’s adjustment" if self.numbers.covariates else "Welch"
        return Estimates.of(self.drawn.sample, influences, self.arm, self.drawn.method(name), TOO_FEW)

    def _differences(self, column: int, adjusted: bool) -> list[Influence]:
        differences = []
        for group in self.groups:
            control, *treated = (self._mean(group, arm, column, adjusted) for arm in range(self.arms))
            differences += [mean - control for mean in treated]
        return differences

    def _mean(self, group: Flags, arm: int, column: int, adjusted: bool) -> Influence:
        """An arm's mean, moved along its own slopes to the covariates' mean over all arms."""
        sample, cells, outcome = self.drawn.sample, group & (self.arm == arm), self.drawn.column(column)
        regressors = [index for columns in self.drawn.columns.values() for index in columns] if adjusted else []
        if not regressors or sample.people[cells].sum() < FEWEST_PER_COEFFICIENT * (len(regressors) + 1):
            return sample.mean(cells, outcome)
        moments = sample.moments.only(cells)
        fit = least_squares.fit(moments.absorbing([]).gram, np.diag(moments.gram), regressors, column)
        slopes = fit.coefficients
        predicted = sample.average(sample.moments.mean @ slopes, group, slopes[: sample.moments.varying])
        return sample.mean(cells, fit.residual, len(fit.kept)) + predicted
