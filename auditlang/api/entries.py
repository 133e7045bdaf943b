"""A record's figures and answers as Python objects."""

from collections.abc import Mapping
from dataclasses import dataclass, field, fields
from typing import Any, Self

from auditlang.results.keys import StoredKey


@dataclass(frozen=True, kw_only=True, repr=False)
class Result:
    """One figure. A part that does not apply, or is undefined, is None; `reason` says why an estimate is undefined."""

    id: str
    key: StoredKey | None = None  # the parts of the id
    estimate: float | None = None
    se: float | None = None
    low: float | None = None
    high: float | None = None
    adjusted_low: float | None = None
    adjusted_high: float | None = None
    p: float | None = None
    verdict: str | None = None
    differs: bool | None = None  # whether a finding's interval, adjusted within its question, excludes parity
    causal: bool | None = None  # whether an effect may be read as one
    value: Any = None  # for what is not one number
    withheld: bool = False  # from a public version
    rounded_to: float | None = None  # in a public version
    scale: str | None = None
    method: str | None = None
    reason: str | None = None
    statement: str | None = None
    interpretation: str | None = None
    robustness: Mapping[str, Any] | None = None
    power: Mapping[str, Any] | None = None

    @classmethod
    def of(cls, figure: Mapping[str, Any]) -> Self:
        parts = {part.name: figure[part.name] for part in fields(cls) if part.name in figure}
        parts["key"] = StoredKey.read(figure["key"]) if "key" in figure else None
        return cls(**parts)

    def __repr__(self) -> str:
        parts = ("id", "estimate", "se", "low", "high", "value", "verdict", "reason")
        given = (f"{part}={value!r}" for part in parts if (value := getattr(self, part)) is not None)
        return f"Result({', '.join(given)})"


@dataclass(frozen=True, kw_only=True)
class Answer:
    """A declared question. It has no verdict if it asks only for an estimate."""

    verdict: str | None
    question: str
    summary: str = field(repr=False)
    tolerance: str | None = field(repr=False)
    findings: tuple[Result, ...] = field(repr=False)  # the one that the summary rests on comes first
