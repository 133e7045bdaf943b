"""How strong an unmeasured factor would have to be to explain a gap away (Cinelli and Hazlett)."""

from dataclasses import dataclass

import numpy as np

from auditlang.estimators.regression.design import Design
from auditlang.stats.arrays import Floats, ratio, sum_by
from auditlang.stats.least_squares import robustness_value
from auditlang.stats.moments import Moments


@dataclass(frozen=True)
class Sensitivity:
    """Shares of remaining variance, one for each contrast."""

    value: Floats
    benchmarks: dict[str, tuple[Floats, Floats]]  # what each control explains of the attribute, and of the outcome


def sensitivity(design: Design, contrasts: Floats) -> Sensitivity:
    controls = design.model.controls
    moments = _area_means(design) if design.model.attribute.areas else design.net
    fit = design.fit(controls, moments=moments)
    df = (
        len(moments.weight) - len(fit.kept) - 1
        if design.model.attribute.areas
        else design.people - design.parameters(fit)
    )
    variance = fit.unscaled_variance(contrasts)
    usable = fit.identifies(contrasts) & (df > 0) & (fit.residual_sum > 0)
    usable &= (fit.coefficients @ contrasts) * (design.fit(controls).coefficients @ contrasts) > 0
    t = np.where(usable, ratio(fit.coefficients @ contrasts, np.sqrt(variance * fit.residual_sum / max(df, 1))), np.nan)
    benchmarks = {}
    for control in (control for control in controls if control not in design.model.interactions):
        without = design.fit([other for other in controls if other is not control], moments=moments)
        of_outcome = np.full(len(t), 1 - ratio(fit.residual_sum, without.residual_sum))
        benchmarks[control.label] = (1 - ratio(without.unscaled_variance(contrasts), variance), of_outcome)
    return Sensitivity(robustness_value(t, max(df, 1)), benchmarks)


def _area_means(design: Design) -> Moments:
    """One equally weighted row for each area, since a confounder of an area attribute acts on areas."""
    net, areas = design.net, design.table.codes(design.model.attribute.areas[0].keys)
    means = sum_by(areas, net.mean * net.weight[:, None]) / sum_by(areas, net.weight)[:, None]
    weight = np.full(len(means), net.weight.sum() / len(means))
    return Moments(weight, means, np.zeros((len(means), 0, 0))).absorbing([])
