"""Whether a higher multiplier is followed by more drivers."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from auditlang.analyses.polls import measures
from auditlang.analyses.polls.series import DAY, Blocks, Series, variation
from auditlang.estimators.estimates import Estimates
from auditlang.estimators.evidence import Evidence, Variation
from auditlang.results.figures import Check, Estimate
from auditlang.results.keys import Key
from auditlang.stats import least_squares
from auditlang.stats.arrays import Codes, Floats, recode, standard_error, sum_by
from auditlang.stats.intervals import Band
from auditlang.stats.jackknife import Jackknife, effective_count
from auditlang.stats.moments import NoConvergence, demean
from auditlang.stats.multiplicity import Levels
from auditlang.text import catalog
from auditlang.text.wording import Format

# Polls, counted from the one at which the change in supply begins.
LAGS, LEADS = (-1, -2), (1, 2)
_FEWEST_CHANGES = 30


@dataclass(frozen=True)
class SupplyResponse(Evidence):
    """One comparison: the slope of the next change in supply on the multiplier."""

    key: Key
    series: Series
    levels: Levels
    is_by_round: bool  # or by the hour: within one surge area, an effect for each round would absorb the multiplier

    @cached_property
    def _response(self) -> Estimates:
        return self.slopes((0, *LAGS), self.series.blocks).at(np.arange(1))

    @cached_property
    def _leads(self) -> Estimates:
        return self.slopes((*LEADS, 0, *LAGS), self.series.blocks).at(np.arange(len(LEADS)))

    @property
    def estimate(self) -> Floats:
        return self._response.estimate

    def interval(self, tail: float) -> tuple[Floats, Floats]:
        return self._response.interval(tail)

    def figure(self, index: int) -> Estimate:
        return self._response.figure(self.key, index, self.levels)

    @property
    def is_clustered(self) -> bool:
        return True

    def placebos(self) -> list[Estimate]:
        keys = (replace(self.key, measure=measures.SUPPLY_PLACEBO, detail=f"lead={lead}") for lead in LEADS)
        return [self._leads.figure(key, index, self.levels) for index, key in enumerate(keys)]

    def variations(self, chosen: Codes) -> Iterator[Variation]:
        blocks = self.series.blocks
        yield variation("no lags", [self.slopes((0,), blocks)], chosen, self.levels)
        yield variation("blocks of time twice as long", [self.slopes((0, *LAGS), blocks.doubled)], chosen, self.levels)

    def design_checks(self, index: int) -> Sequence[Check]:
        return [_placebo(self._leads, self.figure(index), self.levels), *self.series.blocks.checks]

    def usable(self, offsets: Sequence[int]) -> Codes:
        """Polls with a known change in supply, and no gap within these offsets."""
        series, back, ahead = self.series, -min(offsets), max(1, *offsets)
        unbroken, polls = np.cumsum(~series.follows()), np.arange(back, len(series) - ahead)
        known = ~np.isnan(series.supply[polls + 1] - series.supply[polls])
        return polls[known & (unbroken[polls - back] == unbroken[polls + ahead])]

    def slopes(self, offsets: Sequence[int], blocks: Blocks) -> Estimates:
        series, polls = self.series, self.usable(offsets)
        if len(polls) < _FEWEST_CHANGES:
            return Estimates.undefined(offsets, f"fewer than {_FEWEST_CHANGES} changes in supply have unbroken polls")
        change = series.supply[polls + 1] - series.supply[polls]
        columns = np.column_stack([*(series.multiplier[polls + offset] for offset in offsets), change])
        columns -= columns.mean(axis=0)
        period = series.rounds if self.is_by_round else (series.seconds % DAY // 3600).astype(np.intp)
        try:
            net = demean(columns, np.ones(len(polls)), [recode(series.point[polls]), recode(period[polls])])
        except NoConvergence:
            return Estimates.undefined(offsets, "the effects of point and time could not be separated")
        spread, block = (columns**2).sum(axis=0), recode(blocks.of_poll[polls])
        grams = np.stack([sum_by(block, net * column[:, None]) for column in net.T], axis=1)
        found = Jackknife.of(lambda totals: np.array([_solve(gram, spread) for gram in totals]), grams)
        df = np.full(len(offsets), effective_count(np.bincount(block).astype(float)) - 1)
        se = standard_error(found.variance if len(grams) >= 3 else found.variance * np.nan)
        estimates = Estimates(found.estimate, se, df, [None] * len(offsets), f"jackknife over {blocks.words}")
        return estimates.without(np.isnan(found.estimate), "the multiplier does not vary apart from point and time")


def _solve(gram: Floats, spread: Floats) -> Floats:
    slopes = len(gram) - 1
    fit = least_squares.fit(gram, spread, range(slopes), slopes)
    return np.where(fit.identifies(np.eye(len(gram))), fit.coefficients, np.nan)[:slopes]


def _placebo(leads: Estimates, response: Estimate, levels: Levels) -> Check:
    """It holds only if the leads are shown to be smaller than the response, not merely if they are unclear."""
    name, found = "placebo leads", leads.intervals(replace(levels, comparisons=len(LEADS)))
    if np.isnan(found.low).any():
        return Check(name, "could not run", "a lead or its variance is undefined")
    number = Format.suited_to("number", response.estimate, response.se)
    each = zip(LEADS, found.estimate, found.adjusted_low, found.adjusted_high, strict=True)
    detail = "; ".join(
        f"lead {lead}: {catalog.rerun(slope, (low, high), True, number)}" for lead, slope, low, high in each
    )
    if Band.of_gaps(0).excludes(found.adjusted_low, found.adjusted_high).any():
        return Check(name, "failed", detail)
    are_smaller = Band.of_gaps(abs(response.estimate or 0)).contains(found.low, found.high).all()
    return Check(name, "held" if are_smaller else "weakened", detail)
