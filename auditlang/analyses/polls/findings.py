"""What the parts of a polls analysis share: their context, and findings that describe without judging."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from auditlang.analyses.polls.series import Series
from auditlang.estimators.estimates import Estimates
from auditlang.estimators.evidence import Variation
from auditlang.findings import judging
from auditlang.results.blocks import Answer, Block, Method
from auditlang.results.figures import Estimate, Figure, Finding, Judgment, Power, Robustness, Verdict
from auditlang.stats.intervals import Intervals
from auditlang.stats.multiplicity import Levels
from auditlang.text.wording import Format, is_defined

NOT_LABELED = Robustness(None, "Not labeled: there is no interval to check.")


@dataclass(frozen=True)
class Context:
    name: str
    series: Series
    levels: Levels
    seed: int


@dataclass(frozen=True)
class Part:
    """One topic of the section."""

    title: str
    figures: Sequence[Figure | Judgment]
    blocks: Sequence[Block]
    methods: Sequence[Method] = ()
    does_not_show: Sequence[str] = ()
    shows: Sequence[str] = ()


def variation(name: str, variants: Sequence[Estimates], levels: Levels) -> Variation:
    """A variant with no interval confirms nothing, so it counts as undefined."""
    measured = (own.without(np.isnan(own.se), "it has no standard error") for own in variants)
    return Variation(name, [own.intervals(levels) for own in measured])


def precision(figure: Estimate, number: Format, levels: Levels, lack: str) -> str:
    """`lack` is why there is no interval, if there is none."""
    if figure.low is None or np.isnan(figure.low):
        return f"None can be given, because {figure.reason or lack}."
    limits = (np.array([value], dtype=float) for value in (figure.estimate, *(figure.low, figure.high) * 2))
    return judging.precision(judging.error_words(figure, number), Intervals(*limits), figure.method, levels, number)


def description(
    figure: Estimate, subject: str, statement: str, precision: str, robustness: Robustness, power: Power, meaning: str
) -> Finding:
    """Unlike `judging.finding`, it has no tolerance and no other comparisons, and may have no interval."""
    return Finding(
        **{name: value for name, value in vars(figure).items() if name not in ("id", "scale")},
        subject=subject,
        statement=statement,
        precision=precision,
        robustness=robustness,
        power=power,
        interpretation=meaning,
        verdict=None if is_defined(figure.estimate) else Verdict.NOT_ESTIMABLE,
        adjusted_low=figure.low,
        adjusted_high=figure.high,
        comparisons=1,
    )


def answer(heading: str, question: str, findings: Sequence[Finding], addition: str = "") -> Answer:
    """The first finding leads."""
    lead = findings[0]
    summary = " ".join(filter(None, [*(own.statement for own in findings), addition]))
    return Answer(heading, question, None, lead.verdict, summary, [own.id for own in findings], lead.statement)


def with_interval(figure: Estimate, number: Format) -> str:
    """Such as " (interval 12% to 15%)", or nothing."""
    if not is_defined(figure.low) or figure.high is None or figure.low == figure.high:
        return ""
    if not is_defined(figure.high):
        return f" (interval from {number.bare(figure.low)}, with no upper limit)"
    if number.bare(figure.low) == number.bare(figure.high):
        return ""
    return f" (interval {number.range(figure.low, figure.high)})"
