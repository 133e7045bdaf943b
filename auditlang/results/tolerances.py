"""How large a difference the auditor accepts."""

from dataclasses import dataclass
from typing import Any, Self

from auditlang.results.keys import Scale


@dataclass(frozen=True)
class Tolerance:
    """The lowest ratio or the largest gap that is accepted, in both directions. A gap of 0 accepts none."""

    scale: Scale
    limit: float
    unit: str | None = None  # of a gap on the scale "number"

    @classmethod
    def read(cls, stored: Any) -> Self:
        return cls(stored["scale"], stored["limit"], stored.get("unit"))

    @property
    def on_ratio(self) -> bool:
        return self.scale == "ratio"

    @property
    def can_pass(self) -> bool:
        return self.limit != (1 if self.on_ratio else 0)


PARITY = Tolerance("ratio", 1)
