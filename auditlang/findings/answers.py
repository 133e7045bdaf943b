"""A question's answer on the page: its verdict, the findings that decide it, and a count of the rest."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

from auditlang.aggregates.groups import Groups
from auditlang.results.blocks import Answer, Block, Card, Paragraph
from auditlang.results.figures import Finding, Verdict
from auditlang.results.tolerances import Tolerance
from auditlang.stats.arrays import Floats
from auditlang.text import catalog, wording
from auditlang.text.catalog import Subject, caution, more_data

MOST_CHART_ROWS = 16


@dataclass(frozen=True)
class Asked:
    heading: str
    question: str
    tolerances: Sequence[Tolerance] = ()
    tolerated: str | None = None  # in other words than the catalog's

    def answer(self, verdict: Verdict | None, summary: str, ids: Sequence[str], headline: str | None = None) -> Answer:
        tolerated = self.tolerated or catalog.tolerated(self.tolerances) or None
        return Answer(self.heading, self.question, tolerated, verdict, summary, ids, headline, self.tolerances)

    def without_groups(self, groups: Groups) -> Answer:
        lack = (
            f"Only one group by {groups.attribute.label} occurs"
            if len(groups)
            else f"Nobody’s {groups.attribute.label} is known"
        )
        lack = lack if len(groups) or groups.unknown else "The population’s rules leave no rows"
        summary = f"{lack}, so there is nothing to compare. That is not a pass."
        return self.answer(Verdict.NOT_ESTIMABLE, summary, [])

    def blocks(
        self,
        leads: Sequence[Finding],
        findings: Sequence[Finding],
        given: Mapping[Subject, Verdict] | Mapping[str, Verdict],
    ) -> Iterator[Block]:
        """`leads` are shown in full, the deciding one first. `comparisons` has every pair, by subject."""
        comparisons = {
            Subject(*subject.split(": ", 1)) if isinstance(subject, str) else subject: verdict
            for subject, verdict in given.items()
        }
        in_full = {finding.id: finding.subject for finding in leads}
        ids = list(dict.fromkeys([*in_full, *(finding.id for finding in findings)]))
        summary = _summary(leads[0], findings, list(comparisons))
        yield self.answer(leads[0].verdict, summary, ids)
        yield from map(Card, in_full)
        if len(comparisons) > len(in_full):
            yield Paragraph(_the_rest(comparisons, set(in_full.values())))


def _the_rest(comparisons: Mapping[Subject, Verdict], shown: set[str]) -> str:
    counts = Counter(comparisons.values())
    if len(counts) == 1:
        tally = f"{'both' if len(comparisons) == 2 else 'all'} {next(iter(counts)).verbs[1]}"
    else:
        tally = wording.listed(
            wording.counted(counts[verdict], *verdict.verbs) for verdict in Verdict if counts[verdict]
        )
    failing: dict[str, list[str]] = {}
    for subject, verdict in comparisons.items():
        if verdict is Verdict.FAIL and str(subject) not in shown:
            failing.setdefault(subject.measure, []).append(subject.sides)
    also = [
        f"The {measure[0].lower()}{measure[1:]} also fails for {wording.listed(pairs, 6)}."
        for measure, pairs in failing.items()
    ]
    return " ".join([f"Of the {wording.count(len(comparisons))} comparisons behind this verdict, {tally}.", *also])


def _summary(lead: Finding, findings: Sequence[Finding], subjects: Sequence[Subject]) -> str:
    if lead.verdict is Verdict.NOT_ESTIMABLE:
        return f"{lead.statement} That is not a pass."
    if lead.verdict is Verdict.FAIL:
        return lead.statement + caution({lead.robustness.label})
    if lead.verdict is Verdict.PASS:
        every = "Every comparison is within the tolerance; this one comes nearest its edge. " * (len(subjects) > 1)
        return every + lead.statement + caution({finding.robustness.label for finding in findings})
    if lead.power.data_multiple is None:
        return lead.interpretation
    # Not the estimate: on its own, a figure this uncertain would be read as a result.
    sides = {str(subject): subject.sides for subject in subjects}
    which = f"The nearest call ({sides[lead.subject]})" if len(subjects) > 1 else "It"
    needed = more_data(lead.power.data_multiple)
    return f"The data are too few to tell. {which} would take {needed} to settle, if its estimate is right."


def chart_rows(groups: list[int], nearness: Floats) -> tuple[list[int], str]:
    """The groups that a chart has room for, and a sentence about any others."""
    if len(groups) <= MOST_CHART_ROWS:
        return groups, ""
    nearest = sorted(groups, key=lambda group: -nearness[group])[:MOST_CHART_ROWS]
    note = f" Of {len(groups)} groups, the {MOST_CHART_ROWS} with the most evidence of failing are shown."
    return sorted(nearest), note


def chart_key(confidence: float, has_band: bool) -> str:
    band = " The shaded band is the tolerance." if has_band else ""
    return (
        f"Thick lines are {wording.percent(confidence)} intervals. Thin lines widen them for the number of "
        f"comparisons, and must clear {'the band' if has_band else 'zero'} to count.{band}"
    )
