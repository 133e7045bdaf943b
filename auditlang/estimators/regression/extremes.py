"""A verdict that a few extreme values reverse, as salaries of 1 dollar or years of birth among ages may."""

from collections.abc import Iterator

import numpy as np

from auditlang.estimators.evidence import DecidingCheck
from auditlang.estimators.regression.design import WINSORIZED, Design
from auditlang.estimators.regression.evidence import RegressionEvidence
from auditlang.estimators.regression.profile import BINS, TAIL_BINS
from auditlang.estimators.regression.robustness import Refits
from auditlang.language.amounts import is_logarithmic
from auditlang.results.figures import Objection
from auditlang.stats.arrays import Flags
from auditlang.stats.intervals import Band, Intervals

_MOST_NOISE_LEFT = 0.5  # by winsorizing. If more is, the controls explain the extremes, and cutting them misfits.


def without_extremes(evidence: RegressionEvidence, band: Band) -> Iterator[DecidingCheck]:
    """Large amounts that go to a few of one group are a real gap, so a fail is lost only to a logarithm's extremes."""
    design, model = evidence.design, evidence.model
    passes, fails = (
        band.passes(evidence.intervals),
        band.fails(evidence.intervals) & is_logarithmic(model.outcome.value),
    )
    if design is None or design.is_constant or not (passes | fails).any():
        return
    contrasts = design.contrasts(evidence.pairs) * (evidence.width / evidence.factor)
    refits = Refits(design, contrasts, evidence.as_declared(evidence.total), evidence.levels, evidence.seed)

    def check(name: str, other: Intervals, reverses: Flags) -> list[DecidingCheck]:
        return [DecidingCheck(name, Objection.EXTREME_VALUES, other, applies=reverses)] if reverses.any() else []

    if evidence.profile.winsorized is not None:
        fit = design.fit(model.controls, WINSORIZED)
        if fit.residual_sum < _MOST_NOISE_LEFT * design.declared_fit.residual_sum:
            other = refits.refitted(fit)
            yield from check("the outcome winsorized", other, passes & band.fails(other) | fails & band.passes(other))
    if passes.any() and (strays := _strays(evidence, design)).any():
        other = refits.among(~strays)
        # Its interval is scaled as the headline's is, which the strays distort. So only its estimate is trusted.
        is_beyond = (other.estimate < band.low) | (other.estimate > band.high)
        yield from check("the attribute’s extremes left out", other, passes & is_beyond)


def _strays(evidence: RegressionEvidence, design: Design) -> Flags:
    """Cells whose attribute lies several times its quoted range beyond that range."""
    attribute, ends = design.model.attribute, evidence.attribute_range
    key = attribute.number if attribute.areas else evidence.profile.attribute_bin
    if key is None or ends is None or design.absorbed:
        return np.zeros(design.table.size, dtype=bool)
    bins = np.asarray(design.table.keys[key], dtype=float)
    if attribute.areas:
        bins = (bins - ends[0]) / evidence.width * BINS
    return (bins <= -TAIL_BINS) | (bins >= BINS + TAIL_BINS)
