"""Where a regression's usual interval is known to be too narrow, and what it is widened to.

A sandwich variance reads the noise from the residuals that it has. That fails when few clusters or
rows carry the gap, and when the outcome is so rare or so skewed that a group has yet to show it.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from auditlang.aggregates.pairs import Pairs
from auditlang.estimators.estimates import Estimates
from auditlang.estimators.regression.design import OUTCOME, Design
from auditlang.estimators.regression.standard_errors import CLUSTERED, cr2_errors, effective_df, whitened
from auditlang.query.requests import total
from auditlang.stats.arrays import Flags, Floats, level_count, ratio, standard_error
from auditlang.stats.distributions import chi_square_quantile
from auditlang.stats.group_rates import GroupRates
from auditlang.stats.heavy_rows import split_by_result

FEWEST_RELIABLE_DF = 30
_CHANCE_OF_MORE_NOISE = 0.025
_FEWEST_DF_TO_BOUND_NOISE = 8  # with fewer, over 2% of groups would show none of an outcome's rare large values
QUICK_DUMMY_ELEMENTS = 2_000_000
Widening = tuple[Callable[[float], tuple[Floats, Floats]], Flags | bool]  # an interval, and the gaps that must span it


@dataclass(frozen=True)
class Safeguards:
    design: Design
    pairs: Pairs
    gaps: Estimates
    kind: str

    @cached_property
    def _contrasts(self) -> Floats:
        return self.design.contrasts(self.pairs)

    @cached_property
    def _effective_df(self) -> Floats:
        return effective_df(self.design, self.design.declared_fit, self._contrasts)

    def interval(self, tail: float) -> tuple[Floats, Floats]:
        low, high = self.gaps.interval(tail)
        for interval, applies in self._widenings:
            lower, higher = interval(tail)
            low, high = np.where(applies, [np.minimum(low, lower), np.maximum(high, higher)], [low, high])
        return low, high

    @cached_property
    def _widenings(self) -> list[Widening]:
        model = self.design.model
        rare_events = [self._for_rare_events()] if model.outcome.is_binary and model.attribute.facets else []
        return [(self._for_leverage().interval, True), self._for_long_tails(), *rare_events]

    def _for_leverage(self) -> Estimates:
        """CR2 for each way of clustering or, for rows, HC2's degrees of freedom. A logit borrows the linear model's."""
        design, gaps = self.design, self.gaps
        if self.kind == "cr2" or (self.kind == "hc2" and not design.shares_clusters):
            return gaps
        if not design.shares_clusters:
            df = np.minimum(gaps.df, self._effective_df)
            return replace(gaps, se=gaps.se * np.sqrt(1 + 1 / df), df=df)
        ways = [
            cr2_errors(whitened(design, design.declared_fit, codes, QUICK_DUMMY_ELEMENTS), self._contrasts)
            for codes in design.cluster_codes
            if level_count(codes) < design.people
        ]
        variance, df = np.max([variance for variance, _ in ways], axis=0), np.min([df for _, df in ways], axis=0)
        return replace(gaps, se=np.maximum(gaps.se, standard_error(variance)), df=df)

    def _for_long_tails(self) -> Widening:
        """The classical interval, where the rows behind a gap are too few to measure the outcome's variance."""
        design, fit = self.design, self.design.declared_fit
        df = design.people - design.parameters(fit)
        se = np.sqrt(fit.unscaled_variance(self._contrasts) * fit.residual_sum / df)
        kurtosis = ratio(
            design.table.sum(design.cells.fourth_order) * design.raw.weight.sum(),
            design.summed.gram[OUTCOME, OUTCOME] ** 2,
        )
        variance_df = self._effective_df * 2 / max(float(kurtosis) - 1, 2)
        few = variance_df < FEWEST_RELIABLE_DF
        # A clustered error that is somewhat below the classical one is common, and no sign of trouble.
        collapsed = self.gaps.se < se / 2 if self.kind in CLUSTERED else True
        # Where the groups' variances demonstrably differ, the pooled one is another group's noise.
        most = self.gaps.se * np.sqrt(variance_df / chi_square_quantile(_CHANCE_OF_MORE_NOISE, variance_df))
        if self.kind not in CLUSTERED:
            se = np.where(variance_df >= _FEWEST_DF_TO_BOUND_NOISE, np.fmin(se, most), se)
        classical = Estimates(self.gaps.estimate, se, np.full(len(se), df), self.gaps.reasons, "classical errors")
        return classical.interval, few & collapsed

    def _for_rare_events(self) -> Widening:
        """The interval for the raw rates, with their weights and clusters, moved to the estimate."""
        design, subset = self.design, self.design.cells.subset
        rate, group = design.raw.mean[:, OUTCOME] + design.center, np.tile(design.group, 2)
        squared_mass = subset.mass * subset.weight
        sums = [design.table[measure] for measure in (subset.people, total(subset.mass), total(squared_mass))]
        by_square = design.table.measures.get(total(squared_mass * design.cells.varying[OUTCOME]))
        squared_rate = rate if by_square is None else np.nan_to_num(ratio(by_square, sums[2])) + design.center
        people, weight, squared = split_by_result(sums[0], sums[1], sums[2], rate, squared_rate).reshape(3, -1)
        clusters = [np.tile(codes, 2) for codes in design.cluster_codes if design.shares_clusters]
        hit = np.arange(len(group)) >= len(rate)
        rates = GroupRates(
            design.slots.shape[1], group, hit, people, weight, squared, clusters, subset.population.weight is not None
        )
        raw, sparse = rates.contrasts(self.pairs.first, self.pairs.second, on_ratio=False), rates.rates().is_small

        def interval(tail: float) -> tuple[Floats, Floats]:
            low, high = raw.interval(tail)
            return low - raw.estimate + self.gaps.estimate, high - raw.estimate + self.gaps.estimate

        return interval, sparse[self.pairs.first] | sparse[self.pairs.second]
