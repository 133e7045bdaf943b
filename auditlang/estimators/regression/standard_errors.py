"""Standard errors for least squares."""

from collections.abc import Sequence

import numpy as np

from auditlang.aggregates.subsets import cluster_words
from auditlang.estimators.regression.design import Design
from auditlang.expressions import ONE, Expr, add_up
from auditlang.query.asking import Ask
from auditlang.query.requests import total
from auditlang.stats import sandwich
from auditlang.stats.arrays import Codes, Floats, is_nested, level_count, ratio, sum_by
from auditlang.stats.least_squares import Fit
from auditlang.stats.sandwich import Whitened, quadratic

CLUSTERED = ("cr1", "cr2")
# Leverage needs fixed effects as dummies, save those that can be absorbed.
MAX_DUMMIES = 500
MAX_DUMMY_ELEMENTS = 30_000_000
_CONTRASTS_AT_ONCE = 64
_MOST_ELEMENTS_AT_ONCE = 16_000_000


def usual_kind(design: Design, clustered: bool) -> str:
    """The default, or its simpler cousin where leverage is out of reach."""
    if design.model.is_logistic or design.absorbed:
        return "cr1" if clustered else "hc1"
    if clustered:
        is_one_way = len(design.clusters) == 1
        return "cr2" if is_one_way and _fits(design, _crossing(design, design.cluster_codes[0])) else "cr1"
    return "hc2" if _fits(design, _by_size(design.effects)[1:]) else "hc1"


def chosen_kind(design: Design) -> str:
    declared = design.model.errors
    if declared in ("classical", "hc1", "cr1"):
        return declared
    return usual_kind(design, clustered=bool(design.clusters) and declared != "hc2")


def name_of(kind: str) -> str:
    return "classical errors" if kind == "classical" else f"{kind.upper()} errors"


def describe(kind: str, design: Design) -> str:
    return name_of(kind) + (f", {cluster_words(design.clusters, design.cluster_codes)}" if kind in CLUSTERED else "")


def linear_errors(design: Design, fit: Fit, contrasts: Floats, kind: str) -> Ask[tuple[Floats, Floats]]:
    """Each contrast's variance and degrees of freedom."""
    rows, parameters = design.people, design.parameters(fit)
    df = np.full(contrasts.shape[1], rows - parameters)
    if kind == "classical":
        variance = fit.unscaled_variance(contrasts) * fit.residual_sum / (rows - parameters)
    elif kind == "cr1":
        scores = design.net.products(fit.inverse[:, fit.kept], fit.residual)
        variance, df = clustered_variance(design, fit, scores, contrasts[fit.kept])
    elif kind == "cr2":
        variance, df = cr2_errors(whitened(design, fit, design.cluster_codes[0]), contrasts)
    else:
        meat = yield from design.gram(squared_residuals(design, fit, kind))
        if kind == "hc2":
            df = np.minimum(df, effective_df(design, fit, contrasts))
        else:
            meat = meat * rows / (rows - parameters)
        variance = quadratic(meat, fit.inverse @ contrasts)
    if fit.is_exact:  # what is left is rounding error, which must not pass for precision
        variance = np.maximum(variance, fit.unscaled_variance(contrasts) * fit.residual_sum)
    return variance, df


def squared_residuals(design: Design, fit: Fit, kind: str) -> Expr:
    """A row's weight in the middle of HC1 or HC2."""
    subset, (residual,) = design.cells.subset, design.on_rows(fit.residual[:, None])
    squared = subset.mass * subset.weight * residual * residual
    if kind == "hc2":
        remaining = ONE - _leverage(design, fit)
        squared = (squared / remaining).only_if(remaining > 1e-9)
    return design.residual_weights.setdefault((kind, fit.residual.tobytes()), squared)


def clustered_variance(design: Design, fit: Fit, scores: Floats, contrasts: Floats) -> tuple[Floats, Floats]:
    """CR1 for contrasts of the estimates whose influence each cell's `scores` hold, with its degrees of freedom."""
    parameters = design.parameters(fit, clustered=True)
    variance = sandwich.cr1(scores, contrasts, design.cluster_codes, design.people, parameters)
    return variance, np.full(len(variance), max(level_count(design.cluster_codes[0]) - 1.0, 1.0))


def cr2_errors(model: Whitened, contrasts: Floats) -> tuple[Floats, Floats]:
    batches = _batches(contrasts, max(_MOST_ELEMENTS_AT_ONCE // max(model.rank, 1) ** 2, 1))
    variance, df = np.hstack([sandwich.cr2(model, batch) for batch in batches])
    return variance, df


def whitened(design: Design, fit: Fit, clusters: Codes, most_elements: int = MAX_DUMMY_ELEMENTS) -> Whitened:
    """Fixed effects that cut across clusters are among its regressors if they fit, and are held fixed if not."""
    crossing = _crossing(design, clusters)
    nested = [codes for codes in design.effects if not any(codes is other for other in crossing)]
    others = crossing if _fits(design, crossing, most_elements) else []
    for count, known in design.whitened:
        if known.fit is fit and known.clusters is clusters and count == len(others):
            return known
    model = Whitened(design.net, fit, sandwich.effects_basis(design.net.weight, nested, others), clusters)
    design.whitened[:] = [(len(others), model)]
    return model


def _batches(contrasts: Floats, size: int = _CONTRASTS_AT_ONCE) -> list[Floats]:
    return np.array_split(contrasts, 1 + contrasts.shape[1] // size, axis=1)


def _crossing(design: Design, clusters: Codes) -> list[Codes]:
    return [codes for codes in design.effects if not is_nested(codes, clusters)]


def _by_size(effects: Sequence[Codes]) -> list[Codes]:
    return sorted(effects, key=level_count, reverse=True)


def _fits(design: Design, effects: Sequence[Codes], most_elements: int = MAX_DUMMY_ELEMENTS) -> bool:
    levels = sum(map(level_count, effects))
    return levels <= MAX_DUMMIES and levels * design.table.size <= most_elements


def _leverage(design: Design, fit: Fit) -> Expr:
    """A quadratic in the numbers that vary within a cell."""
    net, varying = design.net, design.raw.varying
    largest, rest = _by_size(design.effects)[:1], _by_size(design.effects)[1:]
    of_effects = (sandwich.effects_basis(net.weight, largest, rest) ** 2).sum(axis=1)
    for codes in largest:
        of_effects += 1 / sum_by(codes, net.weight)[codes]
    at_zero = design.offsets @ fit.whitening
    slopes = fit.whitening[:varying]
    used = [index for index in range(varying) if slopes[index].any()]
    constant, *linear = design.table.per_cell(
        np.column_stack([of_effects + (at_zero**2).sum(axis=1), 2 * at_zero @ slopes[used].T])
    )
    terms = [
        design.cells.varying[index] * (slope + design.linear(fit.inverse[index, :varying]))
        for index, slope in zip(used, linear, strict=True)
    ]
    return design.cells.subset.weight * add_up([constant, *terms])


def effective_df(design: Design, fit: Fit, contrasts: Floats) -> Floats:
    """Satterthwaite's count of the observations that carry each contrast, less one: n - 1 for a small group of n."""
    return np.concatenate([_effective_df(design, fit, batch) for batch in _batches(contrasts)])


def _effective_df(design: Design, fit: Fit, contrasts: Floats) -> Floats:
    net, subset, influence = design.net, design.cells.subset, fit.inverse @ contrasts
    between = (net.mean @ influence) ** 2
    within = net.products_within(influence, influence) / net.weight[:, None]
    second = design.table[total(subset.mass * subset.weight)] @ (between + within)
    # Within a cell, the fourth moment is taken to be a normal's.
    fourth = design.table[total(subset.mass * subset.weight * subset.weight * subset.weight)] @ (
        between**2 + 6 * between * within + 3 * within**2
    )
    return np.fmax(ratio(second**2, fourth) - 1, 1)
