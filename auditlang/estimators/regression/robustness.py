"""A regression's robustness checks, and its sensitivity to an unmeasured factor (Cinelli and Hazlett).

All of them work from the cells, with no further pass over the rows.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import combinations

import numpy as np

from auditlang.estimators.estimates import Estimates
from auditlang.estimators.evidence import Variation
from auditlang.estimators.regression.design import WINSORIZED, Design
from auditlang.estimators.regression.small_samples import QUICK_DUMMY_ELEMENTS
from auditlang.estimators.regression.standard_errors import whitened
from auditlang.language.model import Variable
from auditlang.stats import bootstrap, sandwich
from auditlang.stats.arrays import Codes, Flags, Floats, level_count, ratio, recode, sum_by
from auditlang.stats.intervals import Intervals
from auditlang.stats.least_squares import Fit, robustness_value
from auditlang.stats.moments import Moments
from auditlang.stats.multiplicity import Levels
from auditlang.text import wording

MOST_CONTROLS_FOR_ALL_SUBSETS = 6
DRAWS_UP_TO_CLUSTERS = {1_000: 9_999, 20_000: 999}
_MOST_WORK = 2_000_000  # of one draw, where clusters are many


@dataclass(frozen=True)
class Refits:
    design: Design
    contrasts: Floats
    headline: Estimates
    levels: Levels
    seed: int

    def variations(self, chosen: Codes, is_winsorized: bool) -> Iterator[Variation]:
        """For the chosen contrasts."""
        design, model = self.design, self.design.model
        if is_winsorized:
            yield Variation("winsorizing", [self.refitted(design.fit(model.controls, WINSORIZED)).at(chosen)])
        if design.clusters and level_count(design.cluster_codes[0]) > 2:
            clustered = whitened(design, design.declared_fit, design.cluster_codes[0], QUICK_DUMMY_ELEMENTS)
            yield self._without_one_cluster(clustered, chosen)
            yield from self._wild_bootstrap(clustered, chosen)

    @cached_property
    def sensitivity(self) -> "Sensitivity":
        return _sensitivity(self.design, self.contrasts)

    @cached_property
    def specifications(self) -> list[Estimates]:
        """With each set of controls, ending with all of them."""
        return [self._gaps(self.design.fit(held)) for held in control_sets(self.design.model.controls)]

    def _quick_se(self, fit: Fit, moments: Moments, clusters: list[Codes]) -> Floats:
        """Up to a constant: CR1 with clusters and classical without."""
        if not clusters:
            return np.sqrt(fit.unscaled_variance(self.contrasts) * fit.residual_sum)
        scores = moments.products(fit.inverse @ self.contrasts, fit.residual)
        return np.sqrt(sandwich.cr1(scores, np.eye(scores.shape[1]), clusters, rows=2, parameters=1))

    @cached_property
    def _calibration(self) -> Floats:
        design = self.design
        return ratio(self.headline.se, self._quick_se(design.declared_fit, design.net, design.cluster_codes))

    def _gaps(self, fit: Fit, moments: Moments | None = None, clusters: list[Codes] | None = None) -> Estimates:
        """A refit's quick standard error is scaled as the headline's must be to match it."""
        se = self._quick_se(fit, moments or self.design.net, clusters or self.design.cluster_codes) * self._calibration
        gaps = Estimates(fit.coefficients @ self.contrasts, se, self.headline.df, [None] * len(se), "approximate")
        if any(self.design.columns[control][0] in fit.kept for control in self.design.model.interactions):
            gaps = replace(gaps, averaging_variance=self.headline.averaging_variance)
        return gaps.without(~fit.identifies(self.contrasts), "the gap is not identified")

    def refitted(self, fit: Fit, moments: Moments | None = None, clusters: list[Codes] | None = None) -> Intervals:
        return self._gaps(fit, moments, clusters).intervals(self.levels).mapped(lambda gaps: gaps + self._to_logit)

    @cached_property
    def _to_logit(self) -> Floats:
        """A linear model only says how far a check moves a logit's gap. Their own difference is no fault in it."""
        linear = self.design.declared_fit.coefficients @ self.contrasts
        return self.headline.estimate - linear if self.design.model.is_logistic else np.zeros(len(linear))

    def _without_one_cluster(self, model: sandwich.Whitened, chosen: Codes) -> Variation:
        changes = bootstrap.changes_without_each_cluster(model, self.contrasts)
        variants = []
        # argmin and argmax pick a NaN first, so a cluster that the figure cannot do without shows.
        for extremes in (changes.argmin(axis=0), changes.argmax(axis=0)):
            refits: dict[int, Intervals] = {}
            for cluster in set(extremes[chosen]):
                moved = chosen[extremes[chosen] == cluster]
                found = self._refitted_without(cluster, moved)
                refits |= {index: found.at([place]) for place, index in enumerate(moved)}
            variants.append(Intervals.joined([refits[index] for index in chosen]))
        return Variation("leaving out one cluster", variants, "the two that move it furthest")

    def _refitted_without(self, cluster: int, chosen: Codes) -> Intervals:
        refits = replace(self, contrasts=self.contrasts[:, chosen], headline=self.headline.at(chosen))
        return refits.among(self.design.cluster_codes[0] != cluster)

    def among(self, cells: Flags) -> Intervals:
        design = self.design
        moments = design.net.counting(cells).absorbing(design.effects)
        clusters = [recode(np.where(cells, codes, codes[cells.argmax()])) for codes in design.cluster_codes]
        return self.refitted(design.fit(design.model.controls, moments=moments), moments, clusters)

    def _wild_bootstrap(self, model: sandwich.Whitened, chosen: Codes) -> Iterator[Variation]:
        clusters, contrasts = level_count(model.clusters), self.contrasts[:, chosen]
        draws = next((draws for most, draws in DRAWS_UP_TO_CLUSTERS.items() if clusters <= most), None)
        work = clusters * model.rank * self.contrasts.shape[1]
        if draws is None or (clusters > min(DRAWS_UP_TO_CLUSTERS) and work > _MOST_WORK):
            return  # it corrects for few clusters
        samples = [bootstrap.wild_bootstrap(model, contrast, draws, self.seed) for contrast in contrasts.T]

        def interval(tail: float) -> tuple[Floats, Floats]:
            low, high = np.array([sample.interval(tail) for sample in samples]).T
            return low, high

        variant = Intervals.from_method(self.design.declared_fit.coefficients @ contrasts, interval, self.levels)
        note = f"{wording.count(draws)} draws by {self.design.clusters[0].label}"
        yield Variation("wild cluster bootstrap", [variant.mapped(lambda gaps: gaps + self._to_logit[chosen])], note)


def control_sets(controls: tuple[Variable, ...]) -> Iterator[tuple[Variable, ...]]:
    """All of them or, with many controls: none, each alone, and all but each."""
    count = len(controls)
    for size in range(count + 1) if count <= MOST_CONTROLS_FOR_ALL_SUBSETS else (0, 1, count - 1, count):
        yield from combinations(controls, size)


@dataclass(frozen=True)
class Sensitivity:
    """Shares of remaining variance, one for each contrast."""

    value: Floats
    benchmarks: dict[str, tuple[Floats, Floats]]  # what each control explains of the attribute, and of the outcome

    def strongest_control(self, index: int) -> tuple[str, float, float] | None:
        """Its label, and its benchmarks."""
        shares = [(label, max(one[index], 0), max(other[index], 0)) for label, (one, other) in self.benchmarks.items()]
        finite = (control for control in shares if np.isfinite(control[1:]).all())
        return max(finite, key=lambda control: control[1] * control[2], default=None)


def _sensitivity(design: Design, contrasts: Floats) -> Sensitivity:
    controls, are_areas = design.model.controls, bool(design.model.attribute.areas)
    moments = _area_means(design) if are_areas else design.net
    fit = design.fit(controls, moments=moments)
    df = len(moments.weight) - len(fit.kept) - 1 if are_areas else design.people - design.parameters(fit)
    variance = fit.unscaled_variance(contrasts)
    usable = fit.identifies(contrasts) & (df > 0) & (fit.residual_sum > 0)
    usable &= (fit.coefficients @ contrasts) * (design.declared_fit.coefficients @ contrasts) > 0
    t = np.where(usable, ratio(fit.coefficients @ contrasts, np.sqrt(variance * fit.residual_sum / max(df, 1))), np.nan)
    benchmarks = {}
    for control in (control for control in controls if control not in design.model.interactions):
        without = design.fit([other for other in controls if other is not control], moments=moments)
        of_outcome = np.full(len(t), 1 - ratio(fit.residual_sum, without.residual_sum))
        benchmarks[control.label] = (1 - ratio(without.unscaled_variance(contrasts), variance), of_outcome)
    return Sensitivity(robustness_value(t, max(df, 1)), benchmarks)


def _area_means(design: Design) -> Moments:
    """One equally weighted row for each area, since a confounder of an area attribute acts on areas."""
    net, areas = design.net, design.area_codes
    means = sum_by(areas, net.mean * net.weight[:, None]) / sum_by(areas, net.weight)[:, None]
    weight = np.full(len(means), net.weight.sum() / len(means))
    return Moments(weight, means, np.zeros((len(means), 0))).absorbing([])
