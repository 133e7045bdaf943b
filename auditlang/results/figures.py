"""Figures, findings and verdicts."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from enum import StrEnum
from typing import Literal

from auditlang.results.keys import Scale


class Verdict(StrEnum):
    """Gravest first."""

    FAIL = "fail"
    NOT_ESTIMABLE = "not_estimable"
    INCONCLUSIVE = "inconclusive"
    PASS = "pass"

    @property
    def verbs(self) -> tuple[str, str]:
        """What one question does, and what several do."""
        return {
            Verdict.FAIL: ("fails", "fail"),
            Verdict.NOT_ESTIMABLE: ("cannot be estimated", "cannot be estimated"),
            Verdict.INCONCLUSIVE: ("is inconclusive", "are inconclusive"),
            Verdict.PASS: ("passes", "pass"),
        }[self]


def overall(verdicts: Iterable[Verdict]) -> Verdict:
    found = set(verdicts)
    return next((verdict for verdict in Verdict if verdict in found), Verdict.NOT_ESTIMABLE)


@dataclass(frozen=True, kw_only=True)
class Figure:
    """A number with no sampling error of its own, such as a count."""

    id: str
    estimate: float | None
    scale: Scale = "count"
    reason: str | None = None  # why it is undefined

    def __post_init__(self) -> None:
        if (self.estimate is None or not math.isfinite(self.estimate)) and not self.reason:
            raise ValueError(f"{self.id} is undefined, and gives no reason")

    @staticmethod
    def of(identity: str, value: float | None, scale: Scale, if_undefined: str | None) -> "Figure":
        if value is None or not math.isfinite(value):
            return Figure(id=identity, estimate=None, scale=scale, reason=if_undefined)
        return Figure(id=identity, estimate=float(value), scale=scale)


@dataclass(frozen=True, kw_only=True)
class Estimate(Figure):
    """Whatever is undefined or infinite is stored as null. A ratio's `se` is that of its logarithm."""

    se: float | None
    low: float | None
    high: float | None
    method: str
    p: float | None = None
    df: float | None = None
    among: float | None = None  # how many people a rate is taken over

    @staticmethod
    def test(
        identity: str,
        method: str,
        statistic: float | None = None,
        p: float | None = None,
        df: float | None = None,
        reason: str | None = None,
    ) -> "Estimate":
        return Estimate(
            id=identity,
            scale="number",
            estimate=statistic,
            se=None,
            low=None,
            high=None,
            method=method,
            p=p,
            df=df,
            reason=reason,
        )


@dataclass(frozen=True)
class Check:
    name: str
    status: Literal["held", "weakened", "reversed", "failed", "could not run"]
    detail: str


@dataclass(frozen=True)
class Robustness:
    label: Literal["robust", "qualified", "fragile"] | None
    summary: str
    checks: Sequence[Check] = ()


@dataclass(frozen=True)
class Power:
    summary: str
    detectable: float | None = None  # the smallest true value that would be found to fail, on the finding's scale
    data_multiple: float | None = None  # of the present data, that would settle an inconclusive finding


@dataclass(frozen=True, kw_only=True)
class Finding(Estimate):
    """The answer to a declared question. It cannot be built without its five parts."""

    subject: str
    statement: str
    precision: str
    robustness: Robustness
    power: Power
    interpretation: str
    verdict: Verdict | None  # an effect accuses nobody, so it has none unless a tolerance is declared
    adjusted_low: float | None
    adjusted_high: float | None
    comparisons: int
    factor: float = 1  # the sentences quote a slope times this

    def __post_init__(self) -> None:
        super().__post_init__()
        if not all((self.statement, self.precision, self.robustness.summary, self.power.summary, self.interpretation)):
            raise ValueError(f"{self.id} lacks one of its five parts")


@dataclass(frozen=True, kw_only=True)
class Judgment:
    """A verdict over several findings."""

    id: str
    verdict: Verdict


@dataclass(frozen=True, kw_only=True)
class Value:
    """A result that is not one number: a class, a yes or no, a rule, or points on a plane."""

    id: str
    value: str | bool | Sequence[Sequence[float]] | None
    reason: str | None = None  # why it is undefined or incomplete
