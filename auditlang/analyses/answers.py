"""A question's answer on the page: its verdict, the findings that decide it, and a count of the rest."""

from collections import Counter
from collections.abc import Iterator, Sequence

from auditlang import wording
from auditlang.results import Answer, Block, Card, Finding, Paragraph, Verdict
from auditlang.stats.arrays import Floats

MOST_CHART_ROWS = 16
_COUNTED_AS = {
    Verdict.FAIL: ("fails", "fail"),
    Verdict.PASS: ("passes", "pass"),
    Verdict.INCONCLUSIVE: ("is inconclusive", "are inconclusive"),
    Verdict.NOT_ESTIMABLE: ("cannot be estimated", "cannot be estimated"),
}


def answer_blocks(
    heading: str,
    question: str,
    tolerance: str,
    leads: Sequence[Finding],
    findings: Sequence[Finding],
    verdicts: Sequence[Verdict],
) -> Iterator[Block]:
    """`leads` are shown in full, the deciding one first. `verdicts` are those of every pair, reported or not."""
    in_full = list(dict.fromkeys(finding.id for finding in leads))
    ids = list(dict.fromkeys([*in_full, *(finding.id for finding in findings)]))
    yield Answer(heading, question, tolerance, leads[0].verdict, _summary(leads[0], findings, verdicts), ids)
    yield from map(Card, in_full)
    if len(verdicts) > len(in_full):
        counts = Counter(verdicts)
        tally = wording.listed(
            wording.counted(counts[verdict], *words) for verdict, words in _COUNTED_AS.items() if counts[verdict]
        )
        others = [
            finding.subject for finding in findings if finding.verdict is Verdict.FAIL and finding.id not in in_full
        ]
        also = (
            f" Against the reference, these also fail. {'. '.join(others[:8])}{'; and more' * (len(others) > 8)}."
            if others
            else ""
        )
        yield Paragraph(f"Of the {wording.count(len(verdicts))} comparisons behind this verdict, {tally}.{also}")


def _summary(lead: Finding, findings: Sequence[Finding], verdicts: Sequence[Verdict]) -> str:
    if lead.verdict is Verdict.NOT_ESTIMABLE:
        return f"{lead.statement} That is not a pass."
    if lead.verdict is Verdict.INCONCLUSIVE:
        return f"Neither a pass nor a fail is established. {lead.statement}"
    if lead.verdict is Verdict.FAIL:
        return lead.statement + _caution({lead.robustness.label})
    every = "Every comparison is" if len(verdicts) > 1 else "The difference is"
    return f"{every} shown to be within the tolerance." + _caution({finding.robustness.label for finding in findings})


def _caution(labels: set[str | None]) -> str:
    label = next((label for label in ("fragile", "qualified") if label in labels), None)
    return f" The robustness checks leave this verdict {label}." if label else ""


def chart_rows(groups: list[int], nearness: Floats) -> tuple[list[int], str]:
    """The groups that a chart has room for, and a sentence about any others."""
    if len(groups) <= MOST_CHART_ROWS:
        return groups, ""
    nearest = sorted(groups, key=lambda group: -nearness[group])[:MOST_CHART_ROWS]
    return sorted(
        nearest
    ), f" Of {len(groups)} groups, the {MOST_CHART_ROWS} with the most evidence of failing are shown."


def chart_key(confidence: float, has_band: bool) -> str:
    band = " The shaded band is the tolerance." if has_band else ""
    return (
        f"Thick lines are {wording.percent(confidence)} intervals. Thin lines widen them for the number of comparisons, "
        f"and must clear {'the band' if has_band else 'zero'} for a fail.{band}"
    )
