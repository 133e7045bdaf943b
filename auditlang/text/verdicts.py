"""What pages call a verdict. With no tolerance nothing is accused, so they say only whether a gap was found."""

from collections.abc import Mapping
from typing import Any

from auditlang.results.figures import Verdict
from auditlang.results.tolerances import Tolerance

NAMES_WITHOUT_TOLERANCE = {Verdict.FAIL: "gap found", Verdict.INCONCLUSIVE: "no gap shown"}
_VERBS_WITHOUT_TOLERANCE = {
    Verdict.FAIL: ("finds a gap", "find a gap"),
    Verdict.INCONCLUSIVE: ("does not establish a gap", "do not establish a gap"),
}
NAMES_OF_A_SEARCH = {Verdict.FAIL: "fairer rule found", Verdict.INCONCLUSIVE: "none proved"}
_VERBS_OF_A_SEARCH = {
    Verdict.FAIL: ("finds a fairer rule", "find a fairer rule"),
    Verdict.INCONCLUSIVE: ("does not prove a fairer rule", "do not prove a fairer rule"),
}


def can_pass(judged: Mapping[str, Any]) -> bool:
    """Of a stored answer or finding. One that is refused a verdict is not said to show no gap."""
    if judged.get("objection") and judged.get("verdict") == Verdict.INCONCLUSIVE:
        return True
    if tolerances := judged.get("tolerances"):
        return any(Tolerance.read(tolerance).can_pass for tolerance in tolerances)
    return bool(judged.get("can_pass", True))


def tolerated(answer: Mapping[str, Any]) -> str:
    """An auditor who sets no tolerance has not declared that none is allowed."""
    return (answer["tolerance"] or "") if can_pass(answer) else ""


def as_judged(answer: Mapping[str, Any], figures: Mapping[str, Mapping[str, Any]]) -> Mapping[str, Any]:
    """A stored answer, such that its verdict has the same name as that of the finding that it rests on."""
    lead = figures.get(next(iter(answer["findings"]), ""))
    if lead is None or lead.get("verdict") != answer["verdict"] or answer.get("is_search"):
        return answer
    return {"verdict": answer["verdict"], "can_pass": can_pass(answer) or can_pass(lead)}


def verdict_name(judged: Mapping[str, Any], otherwise: str = "estimated") -> str:
    if not (verdict := judged.get("verdict")):
        return otherwise
    if judged.get("is_search") and verdict in NAMES_OF_A_SEARCH:
        return NAMES_OF_A_SEARCH[verdict]
    return (not can_pass(judged) and NAMES_WITHOUT_TOLERANCE.get(verdict)) or str(verdict).replace("_", " ")


def verbs_of(judged: Mapping[str, Any]) -> tuple[str, str]:
    verdict = Verdict(judged["verdict"])
    return (judged.get("is_search") and _VERBS_OF_A_SEARCH.get(verdict)) or verbs(verdict, can_pass(judged))


def verbs(verdict: Verdict, has_tolerance: bool) -> tuple[str, str]:
    return verdict.verbs if has_tolerance else _VERBS_WITHOUT_TOLERANCE.get(verdict, verdict.verbs)
