"""For routes that do not yet go through the judge."""

from collections.abc import Sequence

import numpy as np

from auditlang.estimators.evidence import Variation
from auditlang.results.figures import DECIDED, Check, Estimate, Finding, Power, Robustness, Verdict
from auditlang.stats.arrays import Flags
from auditlang.stats.intervals import Band, Intervals
from auditlang.stats.multiplicity import Levels
from auditlang.text import wording
from auditlang.text.catalog import more_data
from auditlang.text.wording import Format, is_defined, percent

FEWEST_ROBUST_DF = 4
TOO_FEW_CLUSTERS = (
    "No verdict is given: the data have fewer than five clusters, or one of the groups lies within a single cluster."
)


def verdicts(intervals: Intervals, band: Band, withheld: Flags | bool = False) -> list[Verdict]:
    choices = [Verdict.NOT_ESTIMABLE, Verdict.INCONCLUSIVE, Verdict.FAIL, Verdict.PASS, Verdict.INCONCLUSIVE]
    conditions = [
        np.isnan(intervals.estimate),
        np.broadcast_to(withheld, intervals.estimate.shape),
        band.excludes(intervals.adjusted_low, intervals.adjusted_high),
        band.contains(intervals.low, intervals.high),
    ]
    return [choices[index] for index in np.select(conditions, [0, 1, 2, 3], 4)]


def robustness(
    index: int,
    verdict: Verdict,
    estimate: float,
    band: Band,
    variations: Sequence[Variation],
    number: Format,
    df: float,
    design_checks: Sequence[Check] = (),
) -> Robustness:
    if verdict not in DECIDED:
        return Robustness(None, "Not labeled: the checks ask whether a definite result holds up, and this is not one.")
    checks = [
        _check(index, verdict, band.side(estimate), band, variation, number)
        for variation in variations
        if variation.applies is None or variation.applies[index]
    ]
    return labeled(
        [*checks, *design_checks], df, "the tolerance" if band.can_pass else "parity" if band.parity else "zero"
    )


def labeled(checks: Sequence[Check], df: float = np.inf, edge: str = "zero") -> Robustness:
    """`edge` is what an estimate crosses under a check that reverses it."""
    if round(df, 1) < FEWEST_ROBUST_DF:
        detail = f"only {df:.1f}, so a few observations carry the result"
        checks = [*checks, Check("degrees of freedom", "weakened", detail)]

    def named(*statuses: str) -> str:
        return wording.listed(check.name for check in checks if check.status in statuses)

    if named("failed"):
        return Robustness("fragile", f"Fragile: the design fails a check ({named('failed')}).", checks)
    if named("reversed"):
        return Robustness(
            "fragile", f"Fragile: the estimate crosses {edge} under this check: {named('reversed')}.", checks
        )
    if named("weakened", "could not run"):
        parts = [
            f"{lead}: {named(status)}."
            for status, lead in (
                ("weakened", "Not confirmed by"),
                ("could not run", "Could not be checked for"),
                ("held", "Held under"),
            )
            if named(status)
        ]
        return Robustness("qualified", " ".join(["Qualified.", *parts]), checks)
    every = "the one check that applies" if len(checks) == 1 else "every check"
    return Robustness("robust", f"Robust: the result held in {every} ({named('held')}).", checks)


def _check(index: int, verdict: Verdict, side: int, band: Band, variation: Variation, number: Format) -> Check:
    variants = [variant.at([index]) for variant in variation.variants]
    estimates = [float(variant.estimate[0]) for variant in variants]
    if not variants or np.isnan(estimates).any():
        return Check(
            variation.name, "could not run", variation.note if not variants else "the figure is then undefined"
        )
    held = sum(
        verdicts(variant, band)[0] is verdict and band.side(estimate) == side
        for variant, estimate in zip(variants, estimates, strict=True)
    )
    if len(variants) == 1:
        only = variants[0]
        adjusted = verdict is Verdict.FAIL and only.adjusted_low[0] != only.low[0]
        limits = (only.adjusted_low[0], only.adjusted_high[0]) if adjusted else (only.low[0], only.high[0])
        interval = f"{'adjusted ' * bool(adjusted)}interval {number.range(*limits)}"
        detail = f"{number.full(estimates[0])}, {'with no interval' if np.isnan(limits).any() else interval}"
    else:
        spread = number.with_unit(number.range(min(estimates), max(estimates)))
        detail = f"estimates from {spread}; the result holds in {held} of {len(variants)}"
    detail += f"; {variation.note}" if variation.note else ""
    if any(band.side(estimate) != side for estimate in estimates):
        return Check(variation.name, "reversed", detail)
    return Check(variation.name, "held" if held == len(variants) else "weakened", detail)


def error_words(figure: Estimate, number: Format) -> str | None:
    if not is_defined(figure.se):
        return None
    return (
        f"{wording.brief(figure.se, 2)} for the ratio’s logarithm"
        if figure.scale == "ratio"
        else number.full(figure.se)
    )


def precision(se: str | None, intervals: Intervals, method: str, levels: Levels, number: Format) -> str:
    """The standard error and the intervals, in a sentence."""
    low, high = intervals.low[0], intervals.high[0]
    if np.isnan(low):
        return "None can be given, because the figure or its variance is undefined."
    sentence = f"{se or 'Not defined'}; {percent(levels.confidence)} interval {number.range(low, high)} ({method})."
    if levels.comparisons > 1:
        adjusted = number.range(intervals.adjusted_low[0], intervals.adjusted_high[0])
        sentence += f" Adjusted for {wording.count(levels.comparisons)} comparisons: {adjusted}."
    return sentence


def finding(
    figure: Estimate,
    intervals: Intervals,
    levels: Levels,
    number: Format,
    *,
    verdict: Verdict | None,
    subject: str,
    statement: str,
    robustness: Robustness,
    power: Power,
    interpretation: str,
    factor: float = 1,
) -> Finding:
    """`intervals` holds this figure's alone."""
    return Finding(
        **{name: value for name, value in vars(figure).items() if name not in ("id", "scale")},
        verdict=verdict,
        subject=subject,
        statement=statement,
        precision=precision(error_words(figure, number), intervals, figure.method, levels, number),
        robustness=robustness,
        power=power,
        interpretation=interpretation,
        adjusted_low=float(intervals.adjusted_low[0]),
        adjusted_high=float(intervals.adjusted_high[0]),
        comparisons=levels.comparisons,
        factor=factor,
    )


def settling(to_settle: float | None, to_pass: float | None, levels: Levels, clustered: bool) -> str:
    """What an inconclusive finding needs."""
    sentence = f"If the estimate is right, {more_data(to_settle, clustered)} would be needed to settle the question"
    sentence += f" {percent(levels.power)} of the time."
    if to_pass is not None:
        sentence += f" If there is no true difference, a pass would need {more_data(to_pass, clustered)}."
    return sentence
