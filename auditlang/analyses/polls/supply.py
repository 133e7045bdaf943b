"""Whether a higher multiplier is followed by more drivers."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from auditlang.analyses.polls import findings, measures, methods
from auditlang.analyses.polls.findings import Context, Part
from auditlang.analyses.polls.series import DAY, TOO_SHORT, Blocks, Series
from auditlang.estimators.estimates import Estimates, power_of
from auditlang.findings import judging
from auditlang.results.blocks import Block, Card, DotChart, Panel, Paragraph
from auditlang.results.figures import Check, Figure, Finding, Verdict
from auditlang.results.keys import Key, Prefix
from auditlang.stats import least_squares
from auditlang.stats.arrays import Codes, Floats, recode, standard_error, sum_by
from auditlang.stats.intervals import Band
from auditlang.stats.jackknife import Jackknife, effective_count
from auditlang.stats.moments import NoConvergence, demean
from auditlang.stats.multiplicity import Levels
from auditlang.text import wording
from auditlang.text.wording import Format, is_defined

# Polls, counted from the one at which the change in supply begins.
LAGS, LEADS = (-1, -2), (1, 2)
_FEWEST_CHANGES = 30
_ZERO = Band.of_gaps(0)


@dataclass(frozen=True)
class Regression:
    series: Series
    period: Codes  # each poll's time effect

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
        try:
            net = demean(columns, np.ones(len(polls)), [recode(series.point[polls]), recode(self.period[polls])])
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


def supply_response(context: Context, label: str, areas: int) -> Part:
    series, name = context.series, context.name
    # Within one surge area, an effect for each round would absorb the multiplier.
    hours = (series.seconds % DAY // 3600).astype(np.intp)
    period, period_words = (series.rounds, "round of polls") if areas > 1 else (hours, "hour of the day")
    regression = Regression(series, period)
    leads = regression.slopes((*LEADS, 0, *LAGS), series.blocks).at(np.arange(len(LEADS)))
    response = _finding(context, regression, leads, label, period_words)
    placebos = [
        leads.figure(Key(Prefix(name), measures.SUPPLY_PLACEBO, detail=f"lead={lead}"), index, context.levels)
        for index, lead in enumerate(LEADS)
    ]
    used = len(regression.usable((0, *LAGS)))
    failed = any(check.status == "failed" for check in response.robustness.checks)
    warning = "A placebo test fails: later surge also predicts the change." * failed
    blocks: list[Block] = [
        findings.answer("Supply after surge", "Does supply rise after a surge?", [response], warning),
        Card(response.id),
        Paragraph(
            f"The regression uses {wording.counted(used, 'poll')}. It leaves out {wording.count(len(series) - used)} "
            f"that lack “{label}” then or at the next poll, or have a gap among the two polls before and the one after."
        ),
    ]
    if is_defined(response.low):
        rows = ["Multiplier before the change", *(f"Placebo: {wording.counted(own, 'poll')} later" for own in LEADS)]
        panel = Panel(f"Change in “{label}” for each 1.0 of multiplier", [own.id for own in (response, *placebos)], 0.0)
        note = (
            f"Lines are {wording.percent(context.levels.confidence)} intervals. A later multiplier cannot cause an "
            "earlier change, so a placebo away from zero shows that something else links the two."
        )
        blocks.append(DotChart("Supply and the multiplier, with placebo leads", rows, [panel], note))
    figures = [response, *placebos, Figure(Key(Prefix(name), measures.SUPPLY_CHANGES), estimate=used)]
    return Part("Supply", figures, blocks, [methods.SUPPLY], [methods.NOT_CAUSE])


def _finding(context: Context, regression: Regression, leads: Estimates, label: str, period: str) -> Finding:
    levels, blocks = context.levels, context.series.blocks
    slopes = regression.slopes((0, *LAGS), blocks)
    figure = slopes.figure(Key(Prefix(context.name), measures.SUPPLY_RESPONSE), 0, levels)
    estimate, df = float(slopes.estimate[0]), float(slopes.df[0])
    number = Format.suited_to("number", estimate, figure.se)
    result = judging.verdicts(slopes.intervals(levels), _ZERO)[0]
    others = {"no lags": ((0,), blocks), "blocks of time twice as long": ((0, *LAGS), blocks.doubled)}
    variations = [findings.variation(name, [regression.slopes(*own)], levels) for name, own in others.items()]
    checks = [_placebo(leads, estimate, levels, number), *blocks.checks]
    statement = f"The change in “{label}” after surge is undefined: {figure.reason}."
    meaning = "These polls cannot answer the question. That does not show that supply ignores surge."
    if is_defined(estimate):
        doubt = ", which chance could explain" if is_defined(figure.low) else ", with no measure of its precision"
        statement = (
            f"For each 1.0 more of multiplier, the change in “{label}” by the next poll was {number.full(estimate)}"
            f"{findings.with_interval(figure, number)}{doubt * (result is not Verdict.FAIL)}. "
            "This is an association, not an effect."
        )
        meaning = (
            f"It allows for each point, each {period} and the two multipliers before. A shortage sets off surge and "
            "may end by itself, and drivers who arrive may only have left a point nearby."
        )
        meaning += " No link is established, which is not the same as none." * (result is not Verdict.FAIL)
    return findings.description(
        figure,
        f"Next change in “{label}”, for each 1.0 of multiplier",
        statement,
        findings.precision(figure, number, levels, TOO_SHORT if blocks.count == 1 else "its noise cannot be measured"),
        judging.robustness(0, result, estimate, _ZERO, variations, number, df, checks),
        power_of(figure, _ZERO, levels, number, "association", result is Verdict.INCONCLUSIVE, clustered=True),
        meaning,
    )


def _placebo(leads: Estimates, response: float, levels: Levels, number: Format) -> Check:
    """It holds only if the leads are shown to be smaller than the response, not merely if they are unclear."""
    name, found = "placebo leads", leads.intervals(Levels(levels.confidence, levels.power, len(LEADS)))
    if np.isnan(found.low).any():
        return Check(name, "could not run", "a lead or its variance is undefined")
    detail = "; ".join(
        f"lead {lead}: {number.full(estimate)}, adjusted interval {number.range(low, high)}"
        for lead, estimate, low, high in zip(
            LEADS, found.estimate, found.adjusted_low, found.adjusted_high, strict=True
        )
    )
    if _ZERO.excludes(found.adjusted_low, found.adjusted_high).any():
        return Check(name, "failed", detail)
    return Check(
        name, "held" if Band.of_gaps(abs(response)).contains(found.low, found.high).all() else "weakened", detail
    )
