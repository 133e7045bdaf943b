"""Bands of a numeric attribute, each against everyone else: what a flat slope may hide."""

from dataclasses import replace

import numpy as np

from auditlang.estimators.estimates import Estimates
from auditlang.estimators.evidence import Parts
from auditlang.estimators.parts import parts_of
from auditlang.estimators.regression.design import OUTCOME, Design
from auditlang.estimators.regression.profile import BINS, Profile
from auditlang.query.requests import total
from auditlang.stats import least_squares
from auditlang.stats.arrays import Flags, ratio, sum_by
from auditlang.stats.moments import demean
from auditlang.text.wording import brief

_MOST_REFITS, _FEWEST = 4, 10


def attribute_bands(design: Design, profile: Profile, limit: float, factor: float) -> list[Parts]:
    """Every bin and every tail counts, but only those that come nearest to failing are fitted."""
    model, key, ends = design.model, profile.attribute_bin, profile.attribute_range
    if key is None or ends is None or design.absorbed or design.remainders or model.is_inferred:
        return []
    edges, place = np.unique(np.asarray(design.table.keys[key], dtype=float), return_inverse=True)
    held = [column for each in model.controls if each not in model.interactions for column in design.columns[each]]
    residual = design.net.mean @ least_squares.fit(design.net.gram, design.spread, held, OUTCOME).residual
    count, weight, step = len(edges), design.net.weight, (ends[1] - ends[0]) / BINS or 1
    runs = sorted({run for at in range(count) for run in ((at, at + 1), (0, at + 1), (at, count))})
    inside = np.array([[start <= at < stop for at in range(count)] for start, stop in runs])
    people, mass, sums = (inside @ sum_by(place, values) for values in (design.cell_people, weight, weight * residual))
    usable = np.flatnonzero((people >= _FEWEST) & (people <= design.people / 2))
    rough = ratio(sums, mass * (1 - mass / weight.sum()))[usable]
    estimate, se, df = rough.copy(), np.full(len(usable), np.inf), np.ones(len(usable))
    excess = (np.abs(rough) - limit / 2) * np.sqrt(people[usable])
    for at in np.argsort(-excess)[: min(_MOST_REFITS, int((excess > 0).sum()))]:
        estimate[at], se[at], df[at] = _against_the_rest(design, held, inside[usable[at]][place])

    def name(start: int, stop: int) -> str:
        low = [f"from {brief(ends[0] + edges[start] * step, 4)}"] if start else []
        high = [f"under {brief(ends[0] + (edges[stop - 1] + 1) * step, 4)}"] if stop < count else []
        return f"for {model.attribute.label} {' to '.join(low + high)} against everyone else"

    found = Estimates(estimate / factor, se / factor, df, [None] * len(df), "")
    return [parts_of(found, [name(*runs[at]) for at in usable], np.zeros(len(usable), dtype=np.intp))]


def _against_the_rest(design: Design, held: list[int], band: Flags) -> tuple[float, float, float]:
    """The band's coefficient, the largest of its classical, robust and clustered errors, and its degrees of freedom."""
    weight, column = design.net.weight, design.net.columns
    dummy = demean(band[:, None] * 1.0, weight, design.effects or [np.zeros(len(band), dtype=np.intp)])
    net = replace(design.net, mean=np.hstack([design.net.mean, dummy]))
    fit = least_squares.fit(net.gram, np.append(design.spread, weight @ band), [*held, column], OUTCOME)
    if column not in fit.kept:
        return np.nan, np.nan, 1
    pull = fit.inverse[:, column]
    pulls, squares = (net.products(each[:, None], each)[:, 0] for each in (pull, fit.residual))
    free = max(design.people - design.parameters(fit), 1)
    subset = design.cells.subset
    squared_weight = design.table[total(subset.mass * subset.weight)]
    robust = np.nansum(ratio(pulls * squares * squared_weight, weight**2)) * design.people / free
    variance = max(robust, pull[column] * fit.residual_sum / free)
    df = ratio((weight @ band) ** 2, squared_weight @ band) - 1
    for codes in design.cluster_codes:
        units = pulls.sum() ** 2 / (sum_by(codes, pulls) ** 2).sum()
        scores = sum_by(codes, net.products(pull[:, None], fit.residual)[:, 0])
        variance, df = max(variance, scores @ scores * units / max(units - 1, 1e-9)), min(df, units - 1)
    return float(fit.coefficients[column]), float(np.sqrt(variance)), max(float(df), 1)
