"""Verdicts as the public record gives them."""

from collections.abc import Collection, Mapping

from auditlang.public.members import About
from auditlang.results.figures import Verdict
from auditlang.results.layout import Stored


def public_verdict(verdict: Verdict, findings: Collection[str], published: Mapping[str, Stored]) -> Verdict:
    """That a hidden figure is undefined would tell that some count is zero, such as the selected of a group."""
    shown = [published[name] for name in findings if name in published and "withheld" not in published[name]]
    if verdict != Verdict.NOT_ESTIMABLE or any(finding["verdict"] == verdict for finding in shown):
        return verdict
    return Verdict.INCONCLUSIVE if len(shown) < len(findings) else verdict


def judgments(
    figures: Mapping[str, Stored],
    subjects: Mapping[str, About],
    published: Mapping[str, Stored],
    smallest: int,
) -> dict[str, Stored]:
    """An attribute's verdict always. A group's, unless one of that group's findings may not show its own."""
    findings = {name: about for name, about in subjects.items() if "power" in figures[name]}
    silent = {
        (about.names, member)
        for name, about in findings.items()
        if figures[name].get("verdict") and not published.get(name, {}).get("verdict")
        for member in about.members
    }

    def judged(name: str) -> Verdict:
        verdict: Verdict = figures[name]["verdict"]
        if verdict != Verdict.NOT_ESTIMABLE:
            return verdict
        covered = [finding for finding, about in findings.items() if _covers(subjects[name], about)]
        return public_verdict(verdict, covered, published)

    return {
        name: {"id": name, "key": about.public_key, "verdict": judged(name), "can_pass": figures[name]["can_pass"]}
        for name, about in subjects.items()
        if "verdict" in figures[name]
        and name not in findings
        and all(member.people >= smallest and (about.names, member) not in silent for member in about.members)
    }


def _covers(judgment: About, finding: About) -> bool:
    return _names(judgment) <= _names(finding) and set(judgment.members) <= set(finding.members)


def _names(about: About) -> set[str]:
    return {*about.names, *(member.groups.attribute.name for member in about.members)}
