"""Bands of a number: what a flat slope on it may hide, or a small gap between groups that were cut from it."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from auditlang.aggregates.groups import Groups
from auditlang.aggregates.inner_bands import FEWEST_IN_A_BAND, banded_samples, bands_and_tails, range_words
from auditlang.aggregates.pairs import Pairs
from auditlang.aggregates.samples import CellSample, Summands, cell_sample
from auditlang.estimators.estimates import Estimates
from auditlang.estimators.evidence import Parts
from auditlang.estimators.parts import BandedCells, joined, one_part, parts_of
from auditlang.estimators.regression.design import OUTCOME, Design
from auditlang.estimators.regression.profile import BINS, TAIL_BINS, Profile
from auditlang.expressions import Expr
from auditlang.query.asking import Ask
from auditlang.query.requests import total
from auditlang.stats import least_squares
from auditlang.stats.arrays import Codes, Flags, Floats, level_count, ratio, sum_by
from auditlang.stats.influence import Sample
from auditlang.stats.least_squares import Fit
from auditlang.stats.moments import Moments, demean

_MOST_REFITS = 4  # among the bands near the rest, and again among those far from it
_FEWEST_DF = 2
_MOST_AREAS_APART = 200  # more are binned. Among fewer, one area from outside a dip adds much to a band's noise.
_BEYOND_THE_RANGE = ", less what the straight line adds beyond the quoted range"


def bands_within_groups(
    design: Design, groups: Groups, pairs: Pairs, total: Estimates, passing: Codes
) -> Ask[list[Parts]]:
    """A band's gap is the overall one, plus the gap in mean residuals between it and the other group."""
    model, rows, found = design.model, design.cells.subset, []

    def draw(key: Expr) -> Ask[CellSample | None]:
        residual = Summands(tuple(design.on_rows(design.declared_fit.residual[:, None])))
        return cell_sample(rows, residual, (*model.attribute.keys, key), model.clusters)

    for bands, drawn in (yield from banded_samples(model.attribute, rows, design.table.size, draw)):
        banded = BandedCells.of(bands, groups, drawn.table, drawn.sample.people)
        for name, index, cells in banded.narrowed(pairs, passing):
            sides = [cells & (banded.group == side[index]) for side in (pairs.first, pairs.second)]
            found.append(one_part(_moved(total.at(np.array([index])), drawn.sample, sides), name, index))
    return joined(found)


def _moved(gap: Estimates, sample: Sample, sides: list[Flags]) -> Estimates:
    """With no less noise than the residuals have overall, since a small band may not have shown its own."""
    first, second = (sample.mean(side, np.ones(1)) for side in sides)
    shift, weight = Estimates.of(sample, [first - second], sides[0].astype(np.intp), "", ""), sample.moments.weight
    shares = sum(ratio(sample.squared.weight @ side, (weight @ side) ** 2) for side in sides)
    variance = np.fmax(shift.spread**2, shares * sample.moments.gram[0, 0] / weight.sum())
    se = np.sqrt(variance + np.nan_to_num(gap.spread) ** 2)
    return Estimates(gap.estimate + shift.estimate, se, shift.df, [None], "")


def attribute_bands(
    design: Design, profile: Profile, ends: list[float] | None, limit: float, factor: float
) -> list[Parts]:
    """Each run of bins and each tail against everyone else. All count, but only those nearest to failing are fitted.

    The tolerance is for the quoted range, so a band further than that from the rest is allowed its straight line.
    """
    model, key = design.model, design.model.attribute.number if design.model.attribute.areas else profile.attribute_bin
    if key is None or ends is None or design.absorbed or design.remainders or model.is_inferred:
        return []
    width, values = ends[1] - ends[0] or 1, np.asarray(design.table.keys[key], dtype=float)
    if not model.attribute.areas:
        values = ends[0] + values * width / BINS
    elif len(np.unique(values)) > _MOST_AREAS_APART:
        values = ends[0] + np.floor((values - ends[0]) / width * BINS).clip(-TAIL_BINS, BINS + TAIL_BINS) * width / BINS
    edges, place = np.unique(values, return_inverse=True)
    held = [column for each in model.controls if each not in model.interactions for column in design.columns[each]]
    if not (runs := bands_and_tails(len(edges), min(len(edges) // 4 + 1, BINS))):
        return []
    (starts, stops), each, weight = np.array(runs).T[..., None], np.arange(len(edges)), design.net.weight
    inside = (starts <= each) & (each < stops)
    people, mass = (inside @ sum_by(place, values) for values in (design.cell_people, weight))
    usable = np.flatnonzero((people >= FEWEST_IN_A_BAND) & (people <= design.people / 2))

    def roughly(column: int) -> Floats:
        residual = design.net.mean @ least_squares.fit(design.net.gram, design.spread, held, column).residual
        return ratio(inside @ sum_by(place, weight * residual), mass * (1 - mass / weight.sum()))[usable]

    def name(start: int, stop: int) -> str:
        low, high = edges[start] if start else None, edges[stop] if stop < len(edges) else None
        return f"for {range_words(model.attribute.label, low, high)} against everyone else"

    estimate, se, df = roughly(OUTCOME), np.full(len(usable), np.inf), np.ones(len(usable))
    names, is_far = [name(*runs[at]) for at in usable], np.abs(roughly(design.columns[model.attribute][0])) > width
    excess = (np.abs(estimate) - limit / 2) * np.sqrt(people[usable])
    ranked = np.argsort(-excess)[: (excess > 0).sum()]
    for at in (*ranked[is_far[ranked]][:_MOST_REFITS], *ranked[~is_far[ranked]][:_MOST_REFITS]):
        band = _Band(design, held, inside[usable[at]][place])
        estimate[at], se[at], df[at] = band.against_the_rest()
        if is_far[at] and (added := band.added_by_the_line(estimate[at], width, limit)):
            estimate[at], names[at] = estimate[at] - added, names[at] + _BEYOND_THE_RANGE
    found = Estimates(estimate / factor, se / factor, df, [None] * len(df), "")
    return [parts_of(found, names, np.zeros(len(usable), dtype=np.intp))]


@dataclass(frozen=True)
class _Band:
    design: Design
    held: list[int]
    cells: Flags

    @cached_property
    def _net(self) -> Moments:
        """With the band's dummy as the last column."""
        net, effects = self.design.net, self.design.effects or [np.zeros(len(self.cells), dtype=np.intp)]
        return replace(net, mean=np.hstack([net.mean, demean(self.cells[:, None] * 1.0, net.weight, effects)]))

    def _fit(self, outcome: int, *further: int) -> Fit:
        spread = np.append(self.design.spread, self._net.weight @ self.cells)
        return least_squares.fit(self._net.gram, spread, [*self.held, self.design.net.columns, *further], outcome)

    def against_the_rest(self) -> tuple[float, float, float]:
        """Its coefficient, the largest of its classical, robust and clustered errors, and its degrees of freedom."""
        design, net, fit, column = self.design, self._net, self._fit(OUTCOME), self.design.net.columns
        if column not in fit.kept:
            return np.nan, np.nan, 1
        pull, subset = fit.inverse[:, column], design.cells.subset
        pulls, squares = (net.products(each[:, None], each)[:, 0] for each in (pull, fit.residual))
        free = max(design.people - design.parameters(fit), 1)
        squared_weight = design.table[total(subset.mass * subset.weight)]
        robust = np.nansum(ratio(pulls * squares * squared_weight, net.weight**2)) * design.people / free
        variance = max(robust, pull[column] * fit.residual_sum / free)
        df = ratio((net.weight @ self.cells) ** 2, squared_weight @ self.cells) - 1
        fewest = df
        for codes in design.cluster_codes:
            units = pulls.sum() ** 2 / (sum_by(codes, pulls) ** 2).sum()
            scores = sum_by(codes, net.products(pull[:, None], fit.residual)[:, 0])
            # A band's few clusters say little of their own noise, so they are given no less than all the clusters show.
            weights, others = sum_by(codes, net.weight), max(level_count(codes) - len(fit.kept) - 1, 1)
            means = sum_by(codes, net.weight * (net.mean @ fit.residual)) / weights
            within = (squares.sum() - weights @ means**2) / max(design.people - len(weights), 1)
            between = max(means @ means / others - within * np.mean(1 / weights), 0)
            loadings = sum_by(codes, net.weight * (net.mean @ pull))
            pooled = between * loadings @ loadings + within * pull[column]
            variance = max(variance, pooled, scores @ scores * units / max(units - 1, 1e-9))
            df, fewest = np.minimum(df, others), min(fewest, units - 1)
        is_one_area = design.model.attribute.areas and fewest < _FEWEST_DF  # areas differ by chance, as people do
        return float(fit.coefficients[column]), np.inf if is_one_area else float(np.sqrt(variance)), max(float(df), 1)

    def added_by_the_line(self, gap: float, width: float, limit: float) -> float:
        """Of the band's gap, past the quoted range: at the steepest tolerable slope that the other rows allow."""
        design, (along, *_) = self.design, self.design.columns[self.design.model.attribute]
        distance, fit = self._fit(along).coefficients[-1], self._fit(OUTCOME, along)
        if along not in fit.kept or np.isnan(gap):
            return 0
        se = np.sqrt(fit.inverse[along, along] * fit.residual_sum / max(design.people - design.parameters(fit), 1))
        slope = np.clip(fit.coefficients[along] * np.sign(gap * distance) + 2 * se, 0, limit / width)
        return float(np.sign(gap) * np.clip(slope * (abs(distance) - width), 0, abs(gap)))
