"""What the report says of a change that a treatment, a rule or a new input makes."""

from dataclasses import dataclass

from auditlang.results.figures import Verdict
from auditlang.results.tolerances import Tolerance
from auditlang.text.catalog import Subject, limit
from auditlang.text.wording import Format, capitalized

NOT_CONFIRMED = ", but a check does not confirm that"
CANNOT_ANSWER = "These data cannot answer the question. That does not show that nothing changed."
NOTHING_VARIES = "Nothing varies, so there is no noise to allow for."


@dataclass(frozen=True)
class Change:
    subject: Subject
    outcome: str
    agent: str  # what does the changing, as a sentence's subject
    against: str
    scope: str = ""  # such as " in the Rural group"
    is_hypothetical: bool = False

    def undefined(self, reason: str | None) -> str:
        return f"The change in “{self.outcome}” under {self.agent}{self.scope} is undefined: {reason}."

    def not_established(self) -> str:
        return f"No change in “{self.outcome}” is established for {self.agent}, nor is one ruled out."

    def as_effect(self, estimate: float, number: Format) -> str:
        rise, fall = ("would raise", "would lower") if self.is_hypothetical else ("raised", "lowered")
        verb, size = fall if estimate < 0 else rise, number.full(abs(estimate))
        return f"{capitalized(self.agent)} {verb} {self._level(number)} by {size}, against {self.against}."

    def as_difference(self, estimate: float, number: Format, hedge: str = "") -> str:
        level, size = capitalized(self._level(number)), higher_or_lower(estimate, number)
        return f"{level} is {size} under {self.agent} than under {self.against}{hedge}."

    def _level(self, number: Format) -> str:
        return f"{'the rate of' if number.scale == 'points' else 'mean'} “{self.outcome}”{self.scope}"


def higher_or_lower(estimate: float, number: Format) -> str:
    return f"{number.full(abs(estimate))} {'lower' if estimate < 0 else 'higher'}"


def hedge(interval: str, has_too_few_clusters: bool) -> str:
    if has_too_few_clusters:
        return ", but the clusters are too few to establish that"
    return f", which chance could explain (interval {interval})"


def tolerated(tolerance: Tolerance) -> str:
    return f"changes of up to {limit(tolerance)}"


def meaning(verdict: Verdict, tolerance: Tolerance, low: float, high: float, number: Format) -> str:
    declared = f"the declared tolerance of {limit(tolerance)}"
    if verdict is Verdict.PASS:
        return f"The whole interval lies within {declared}, so any change is too small to matter by that standard."
    if tolerance.limit:
        return f"The change {'lies outside' if verdict is Verdict.FAIL else 'may lie inside or outside'} {declared}."
    if verdict is Verdict.FAIL:
        return f"The {'fall' if high < 0 else 'rise'} is more than chance explains."
    sizes = {"rise": high, "fall": -low}
    ruled_out = " and ".join(f"a {word} of more than {number.full(size)}" for word, size in sizes.items() if size > 0)
    return (
        "No change is established, which is not the same as none. Taken alone, this finding rules out only "
        f"{ruled_out}. No tolerance is declared by which a change would be negligible."
    )


def welcome(better: str, is_better: bool) -> str:
    return f"{capitalized(better)} is declared better, so that is {'welcome' if is_better else 'unwelcome'}."


def association(doubt: str | None) -> str:
    """To follow another sentence."""
    return f" This is an association, not an effect, because {doubt}." if doubt else ""
