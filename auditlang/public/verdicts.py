"""Verdicts as the public record gives them."""

from collections.abc import Collection, Mapping

from auditlang.public.identities import Identity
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
    identities: Mapping[str, Identity],
    published: Mapping[str, Stored],
    smallest: int,
) -> dict[str, Stored]:
    """An attribute's verdict always. A group's, unless one of that group's findings may not show its own."""
    findings = {name: identity for name, identity in identities.items() if "power" in figures[name]}
    silent = {
        (identity.names, member)
        for name, identity in findings.items()
        if figures[name].get("verdict") and not published.get(name, {}).get("verdict")
        for member in identity.members
    }

    def judged(name: str) -> Verdict:
        verdict: Verdict = figures[name]["verdict"]
        if verdict != Verdict.NOT_ESTIMABLE:
            return verdict
        covered = [finding for finding, identity in findings.items() if _covers(identities[name], identity)]
        return public_verdict(verdict, covered, published)

    return {
        name: {"id": name, "verdict": judged(name)}
        for name, identity in identities.items()
        if figures[name].keys() == {"id", "verdict"}
        and all(member.people >= smallest and (identity.names, member) not in silent for member in identity.members)
    }


def _covers(judgment: Identity, finding: Identity) -> bool:
    return _about(judgment) <= _about(finding) and set(judgment.members) <= set(finding.members)


def _about(identity: Identity) -> set[str]:
    return {*identity.names, *(member.groups.attribute.name for member in identity.members)}
