"""What a mean gap within pairs may hide: a few pairs that are far apart, a cluster, or a band of a number."""

from collections.abc import Iterator

import numpy as np

from auditlang.aggregates.inner_bands import InnerBands, find_inner_bands
from auditlang.aggregates.subsets import codes_of
from auditlang.analyses.paired.differences import GAP, Differences
from auditlang.analyses.paired.gaps import PairedGaps
from auditlang.analyses.paired.matching import Matching
from auditlang.estimators.estimates import Estimates
from auditlang.estimators.evidence import Parts
from auditlang.estimators.parts import FAR_BEYOND, MOST_LEVELS, joined, parts_of, typical_gap
from auditlang.language.model import Outcome
from auditlang.query.asking import Ask, together
from auditlang.stats.arrays import Flags, Floats, level_count
from auditlang.stats.each_stratum import FEWEST_IN_A_PART
from auditlang.stats.multiplicity import Levels
from auditlang.stats.part_means import Residuals
from auditlang.text.wording import count


def edges_for(outcome: Outcome, limit: float | None) -> list[float]:
    """Equally far on the two sides of each end of the tolerance."""
    if outcome.is_binary or not limit:
        return []
    return sorted({sign * limit * edge for times in FAR_BEYOND for edge in (times, times - 2) for sign in (-1, 1)})


def find_parts(gaps: PairedGaps, matching: Matching) -> Ask[list[Parts]]:
    passing = np.flatnonzero(gaps.band.passes(gaps.intervals)).tolist()
    if not passing:
        return []
    cells = max(gaps.defined(index).drawn.table.size for index in passing)
    found = yield from find_inner_bands(gaps.groups.attribute, matching.usable, cells)
    banded = yield from together(
        _in_bands(gaps, matching, bands, index, int(side[index]))
        for bands in found
        for index in np.intersect1d(passing, gaps.pairs.against_reference).tolist()
        for side in (gaps.pairs.first, gaps.pairs.second)
    )
    far = [part for index in passing for part in _far_apart(gaps.defined(index), matching, gaps.band.high, index)]
    clustered = [both for index in passing for both in _in_clusters(gaps.defined(index), index)]
    each, typical = [each for each, _ in clustered], [part for _, parts in clustered for part in parts]
    return [*joined(far), *joined([part for runs in banded for part in runs]), *joined(each), *joined(typical)]


def _in_clusters(found: Differences, index: int) -> Iterator[tuple[Parts, list[Parts]]]:
    """Each cluster that a pair's members share, as they do an employer, and the typical one. A tester is noise."""
    if not found.clusters or level_count(found.sample.clusters[0]) > MOST_LEVELS:
        return
    table, moments, whole = found.drawn.table, found.sample.moments, found.gap
    ways, residual = [codes_of(table, way) for way in found.clusters], moments.mean[:, GAP] - whole.estimate[0]
    squares = moments.scatter[:, GAP, GAP] + moments.weight * residual**2
    cells = Residuals(found.sample.people, moments.weight, residual, squares, ways)
    for first, second, codes in zip(found.clusters[::2], found.clusters[1::2], ways[::2], strict=True):
        is_shared = np.ma.allequal(table.keys[first.keys[0]], table.keys[second.keys[0]])
        if level_count(codes) > MOST_LEVELS or not is_shared:
            continue
        pairs, shift, variance, df = (values[0] for values in cells.means(codes))
        se = np.sqrt(variance + np.nan_to_num(whole.spread[0]) ** 2)
        gaps, told = Estimates(whole.estimate[0] + shift, se, df, [None] * len(df), ""), df >= 1
        sizable = np.flatnonzero(told & (pairs >= FEWEST_IN_A_PART))
        names = [f"for one {first.label}"] * len(sizable)
        typical = typical_gap(gaps.estimate[told], se[told] ** 2, pairs[told], index, first.label)
        yield parts_of(gaps.at(sizable), names, np.full(len(sizable), index)), typical


def _far_apart(found: Differences, matching: Matching, limit: float, index: int) -> Iterator[Parts]:
    """A pair's gap holds noise, unlike a formula's change. But noise lies alike on both sides of the true gap, so the
    pairs that are far from an end of the tolerance, on either side, do not average beyond it by noise alone.
    """
    if found.span is None:
        return
    span, weight = np.asarray(found.drawn.table.keys[found.span], dtype=np.intp), found.sample.moments.weight
    low, high = np.array([-np.inf, *matching.edges])[span], np.array([*matching.edges, np.inf])[span]
    for times, share in FAR_BEYOND.items():
        for sign, near, far in ((1, low, high), (-1, -high, -low)):
            is_beyond = near >= times * limit
            cells = is_beyond | (far <= (2 - times) * limit)
            people, is_common = found.sample.people[cells].sum(), weight @ is_beyond >= share * weight.sum()
            if is_common and people >= FEWEST_IN_A_PART and sign * found.mean(GAP, cells).estimate > 0:
                yield _among(found, cells, f"in the {count(people)} pairs that are furthest apart", index)


def _in_bands(gaps: PairedGaps, matching: Matching, bands: InnerBands, index: int, group: int) -> Ask[list[Parts]]:
    key = matching.of_member(bands.key, group)
    found = yield from matching.pairs_of(int(gaps.pairs.first[index]), int(gaps.pairs.second[index]), key)
    assert found is not None
    runs = bands.runs(bands.of_cells(found.drawn.table, key), found.sample.people)
    return [_among(found, cells, f"for {words} in {gaps.groups.phrase(group)}", index) for words, cells in runs]


def _among(found: Differences, cells: Flags, name: str, index: int) -> Parts:
    def interval(tail: float) -> tuple[Floats, Floats]:
        return found.intervals(Levels(1 - 2 * tail, 0.5), cells).plain[1:]

    return Parts([name], np.array([index]), np.array([found.mean(GAP, cells).estimate]), interval)
