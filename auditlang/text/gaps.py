"""The sentences on a gap in one outcome between groups."""

from dataclasses import dataclass

from auditlang.results.figures import Verdict
from auditlang.text.wording import Format, capitalized, percent


@dataclass(frozen=True)
class GapWords:
    """The last three say what is held equal, if anything is."""

    outcome: str
    attribute: str
    is_binary: bool
    held: str = ""  # "within pairs"
    held_in_full: str = ""  # "within pairs matched by job"
    opening: str = ""  # of a sentence: "within matched pairs"

    @property
    def topic(self) -> str:
        return f"{capitalized(self.outcome)} by {self.attribute}"

    @property
    def heading(self) -> str:
        return _joined("Gap", self.held)

    @property
    def measure(self) -> str:
        return _joined(f"Gap in {self.outcome}", self.held)

    def question(self, has_tolerance: bool) -> str:
        alike = "similar" if has_tolerance else "the same"
        return self._opened(f"is “{self.outcome}” {alike} regardless of {self.attribute}?")

    def size(self, estimate: float, number: Format) -> str:
        """Such as "3 points more common"."""
        if self.is_binary:
            return f"{number.full(abs(estimate))} {'less' if estimate < 0 else 'more'} common"
        return f"on average {number.full(abs(estimate))} {'lower' if estimate < 0 else 'higher'}"

    def statement(self, estimate: float, number: Format, first: str, second: str) -> str:
        return self._opened(f"“{self.outcome}” is {self.size(estimate, number)} in {first} than in {second}.")

    def undefined(self, reason: str | None, first: str, second: str) -> str:
        return f"The gap in “{self.outcome}” between {first} and {second} is undefined: {reason}."

    def claims(self, verdict: Verdict, has_tolerance: bool) -> list[str]:
        gap = _joined(f"gap in “{self.outcome}” by {self.attribute}", self.held_in_full)
        size = "beyond the declared tolerance" if has_tolerance else "more than chance explains"
        return {
            Verdict.FAIL: [f"A {gap} that is {size}."],
            Verdict.PASS: [f"That any {gap} is within the declared tolerance."],
        }.get(verdict, [])

    def chart_caption(self, reference: str) -> str:
        return f"{self.measure}, against {reference}"

    def table_caption(self, unit: str | None, confidence: float) -> str:
        unit = "points" if self.is_binary else unit
        return f"{self.measure}{f' ({unit})' if unit else ''}, with {percent(confidence)} intervals"

    def _opened(self, sentence: str) -> str:
        return capitalized(f"{self.opening}, {sentence}" if self.opening else sentence)


def _joined(*parts: str) -> str:
    return " ".join(filter(None, parts))
