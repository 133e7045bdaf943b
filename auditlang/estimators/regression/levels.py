"""The gaps in each level of a grouped control or a fixed effect: what an average over the levels may hide."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial, reduce

import numpy as np

from auditlang.aggregates.pairs import Pairs
from auditlang.aggregates.subsets import codes_of
from auditlang.estimators.estimates import Estimates
from auditlang.estimators.evidence import Parts
from auditlang.estimators.parts import MOST_LEVELS, Names, Spellings, joined, parts_of, typical_gap, where
from auditlang.estimators.regression.design import OUTCOME, Design
from auditlang.expressions import Expr
from auditlang.language.model import Variable
from auditlang.query.asking import Ask, ask, together
from auditlang.query.requests import total as sum_of
from auditlang.stats import least_squares
from auditlang.stats.arrays import Codes, Flags, Floats, combine, level_count, ratio, spans_clusters, sum_by
from auditlang.stats.each_stratum import FEWEST_IN_A_PART, hardly_varies
from auditlang.stats.local_slopes import Leftovers
from auditlang.stats.part_means import Residuals

NARROWEST_LEVEL = 0.5  # of a numeric attribute's usual spread. A slope over less says little of the quoted range.
_ROUNDING = 1e-9
_MEDIAN_STRAY, _EFFICIENCY_OF_MEDIAN = 0.6745, 0.37  # of normal noise


def held_groups(design: Design) -> list[tuple[Variable, Codes]]:
    """The grouped controls and the fixed effects that the cells keep apart, with each cell's level."""
    model = design.model
    grouped = [] if design.absorbed else [each for each in model.controls if each.facets]
    controls = [(each, design.table.codes(each.keys)) for each in grouped if each not in model.interactions]
    return [*controls, *zip(model.fixed, design.effects, strict=False)]


def find_spellings(design: Design) -> Ask[dict[Expr, dict[str, str]]]:
    """The cells hold text in its folded form. For each such key, the commonest way in which the rows write it."""
    subset, people = design.cells.subset, design.cells.subset.people
    keys = list({key: None for each, _ in _divisions(design) for key in each.keys if key.unfolded() is not key})
    tables = yield from together(ask(subset.request([people], (key, key.unfolded()))) for key in keys)
    return {
        key: dict(both for _, both in sorted(zip(table[people], table.tuples((key, key.unfolded())), strict=True)))
        for key, table in zip(keys, tables, strict=True)
    }


def _divisions(design: Design) -> list[tuple[Variable, Codes]]:
    divided = [*held_groups(design), *((part, design.table.codes(part.keys)) for part in design.model.parts)]
    if len(held := held_groups(design)) > 1:
        crossed = replace(held[0][0], facets=tuple(facet for variable, _ in held for facet in variable.facets))
        divided.append((crossed, reduce(combine, (codes for _, codes in held))))
    return [(variable, codes) for variable, codes in divided if 1 < level_count(codes) <= MOST_LEVELS]


def each_level(design: Design, pairs: Pairs, total: Estimates, passing: Codes, spellings: Spellings) -> Iterator[Parts]:
    """A level's gap is the overall one, plus the gap between the two groups' mean residuals there.

    The controls may matter more in one level than in another, so each level has its own slope on what they predict.
    """
    model = design.model
    controls = [control for control in model.controls if control not in model.interactions]
    if not (divisions := _divisions(design)):
        return
    held = [column for variable in (model.attribute, *controls) for column in design.columns[variable]]
    fit = least_squares.fit(design.net.gram, design.spread, held, OUTCOME)
    predicted = -fit.residual
    predicted[[OUTCOME, *design.columns[model.attribute]]] = 0
    sizes = []
    for variable, codes in divisions:
        along, slope, slope_variance = _slopes(design, codes, predicted, fit.residual)
        ways, is_alone = _clustering(design, codes)
        people, mean, variance, df = _residuals(design, codes, fit.residual, ways)
        found = []
        for index, sides in zip(passing, np.transpose([pairs.first, pairs.second])[passing], strict=True):
            levels = np.flatnonzero(df[sides].min(axis=0) >= 1)
            at = np.ix_(sides, levels)
            apart = np.subtract(*along[at])
            gap = total.estimate[index] + np.subtract(*mean[at]) - slope[levels] * apart
            noise = variance[at].sum(axis=0) + slope_variance[levels] * apart**2
            se = np.sqrt(noise + np.nan_to_num(total.spread[index]) ** 2)
            gaps = Estimates(gap, se, df[at].min(axis=0), [None] * len(levels), "")
            gaps = _allowing_for_repeats(gaps, total.estimate[index], is_alone[levels] & model.may_repeat)
            sizable = np.flatnonzero(is_sizable := people[at].min(axis=0) >= FEWEST_IN_A_PART)
            names = Names(levels[sizable], partial(where, design.table, [variable], codes, spellings=spellings))
            found.append(parts_of(gaps.at(sizable), names, np.full(len(sizable), index)))
            if not model.is_logistic:
                # A tiny level counts too, unless its own slope is most of its noise.
                used, weights = is_sizable | (noise <= 2 * variance[at].sum(axis=0)), 1 / (1 / people[at]).sum(axis=0)
                sizes += typical_gap(gap[used], gaps.se[used] ** 2, weights[used], index, variable.label)
        yield from joined(found)
    yield from joined(sizes)


def slope_in_each_level(
    design: Design, pairs: Pairs, passing: Codes, scale: float, spellings: Spellings
) -> Iterator[Parts]:
    """Of a number or a probability. `scale` takes a straight line's slope to the headline's."""
    model, net, places = design.model, design.net, design.columns[design.model.attribute]
    if not (divisions := _divisions(design)):
        return
    held = [column for each in model.controls if each not in model.interactions for column in design.columns[each]]
    fit, subset = least_squares.fit(net.gram, design.spread, [*held, *places], OUTCOME), design.cells.subset
    predicted = -fit.residual
    predicted[[OUTCOME, *places]] = 0
    inflation = design.people / max(design.people - design.parameters(fit), 1)
    found: list[list[Parts]] = [[] for _ in divisions]
    sizes = []
    for index, contrast in zip(passing, design.contrasts(pairs.at(passing))[places].round().T, strict=True):
        pull = fit.inverse[:, places] @ contrast
        columns = np.column_stack([np.nan_to_num(ratio(pull, pull[places] @ contrast)), predicted, fit.residual])
        products = np.stack([net.products(columns, column) for column in columns.T], axis=2)
        noise = products[:, 2, 2] * design.table[sum_of(subset.mass * subset.weight)] / net.weight * inflation
        sums = net.mean @ columns * net.weight[:, None]
        leftovers = Leftovers(design.cell_people, net.weight, sums, products, noise, design.cluster_codes)
        for (variable, codes), parts in zip(divisions, found, strict=True):
            ways, is_alone = _clustering(design, codes)
            shift, se, df = replace(leftovers, clusters=ways).slopes(codes, NARROWEST_LEVEL, within_clusters=True)
            whole = fit.coefficients[places] @ contrast * scale
            slopes = Estimates(whole + shift * scale, se * scale, df, [None] * len(df), "")
            slopes = _allowing_for_repeats(slopes, whole, is_alone & model.may_repeat)
            names = Names(np.arange(len(df)), partial(where, design.table, [variable], codes, spellings=spellings))
            parts.append(parts_of(slopes, names, np.full(len(df), index)))
            if not model.is_logistic:
                told = np.isfinite(slopes.estimate + slopes.se)
                sizes += typical_gap(slopes.estimate[told], slopes.se[told] ** 2, df[told], index, variable.label)
    for parts in (*found, sizes):
        yield from joined(parts)


def varies_in_few_levels(design: Design) -> bool:
    return any(
        hardly_varies(design.raw, column, codes)
        for _, codes in held_groups(design)
        for column in design.columns[design.model.attribute]
    )


def _slopes(design: Design, codes: Codes, predicted: Floats, residual: Floats) -> tuple[Floats, Floats, Floats]:
    """The mean prediction, groups by levels; and each level's slope of the residual on it, with its variance."""
    net, shape = design.net, (len(design.slots.T), level_count(codes))
    part = design.group * shape[1] + codes
    values, residuals = net.mean @ predicted, net.mean @ residual
    means = ratio(*(sum_by(part, each, shape[0] * shape[1]) for each in (net.weight * values, net.weight)))
    squares, products = net.products(np.column_stack([predicted, residual]), predicted).T
    spread = sum_by(codes, squares - net.weight * means[part] * values)
    spread = np.where(spread > _ROUNDING * sum_by(codes, squares), spread, np.inf)
    slope = sum_by(codes, products - net.weight * means[part] * residuals) / spread
    noise = sum_by(codes, net.products(residual[:, None], residual)[:, 0]) / sum_by(codes, design.cell_people)
    return means.reshape(shape), slope, noise / spread


def _residuals(design: Design, codes: Codes, combination: Floats, ways: Sequence[Codes]) -> list[Floats]:
    net = design.net
    residual, squares = net.mean @ combination, net.products(combination[:, None], combination)[:, 0]
    cells = Residuals(design.cell_people, net.weight, residual, squares, ways)
    return cells.means(codes, design.group, len(design.slots.T))


def _clustering(design: Design, codes: Codes) -> tuple[list[Codes], Flags]:
    """The ways of clustering, and the levels that lie in one cluster. Within those, the finer ways matter again."""
    is_alone = ~spans_clusters(codes, level_count(codes), design.cluster_codes)
    finer = (codes_of(design.table, each) for each in design.model.clusters if each not in design.clusters)
    return [*design.cluster_codes, *(finer if is_alone.any() else ())], is_alone


def _allowing_for_repeats(gaps: Estimates, whole: float, is_alone: Flags) -> Estimates:
    """A cluster may hold people who repeat unseen. The middling level then strays too, and sets the scale."""
    strays = ratio(gaps.estimate - whole, gaps.se)[is_alone]
    if not len(strays := np.abs(strays[np.isfinite(strays)])):
        return gaps
    scale, df = max(float(np.median(strays)) / _MEDIAN_STRAY, 1), max(_EFFICIENCY_OF_MEDIAN * len(strays), 1)
    return replace(
        gaps, se=np.where(is_alone, gaps.se * scale, gaps.se), df=np.where(is_alone, np.fmin(gaps.df, df), gaps.df)
    )
