"""The answer to "could a rule have done better?", with the rule if there is one."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

from auditlang.analyses.frontier.finding import finding_of
from auditlang.analyses.frontier.placing import Placed
from auditlang.analyses.frontier.rules import Rule
from auditlang.results.blocks import Answer, Block, Card, Cell, Grid, Listing, Paragraph
from auditlang.results.figures import Figure, Finding, Value
from auditlang.text import catalog, wording
from auditlang.text.wording import Format, percent

_LONGEST_PRINTED_RULE = 8000  # characters


@dataclass(frozen=True)
class Alternative:
    placed: Placed

    @cached_property
    def finding(self) -> Finding:
        return finding_of(self.placed)

    @cached_property
    def _rule_text(self) -> str | None:
        rule = self.placed.alternative
        return rule.written(f"{self.placed.policy.name}_alternative") if rule else None

    def figures(self) -> Iterator[Figure | Value]:
        yield from self.placed.figures()
        yield self.finding
        if self._rule_text:
            yield Value(self.placed.rule_key, value=self._rule_text)

    def _answer(self) -> Answer:
        placed, finding = self.placed, self.finding
        inquiry, label = placed.inquiry, placed.policy.label
        question = (
            f"Could a rule have been fairer by {inquiry.groups.attribute.label} than “{label}”, and "
            f"{inquiry.settings.accuracy_words}?"
        )
        summary = "No such rule was proved, which does not show that none exists."
        if placed.alternative:
            summary = f"Yes. {finding.statement}{catalog.caution({finding.robustness.label})}"
        elif finding.power.data_multiple is not None and placed.attempts[0].looks_better:
            needed = catalog.more_data(finding.power.data_multiple, bool(inquiry.evaluator.clusters))
            summary += f" A candidate looks better, but would take {needed} to prove."
        return Answer(f"Could “{label}” have done better?", question, None, finding.verdict, summary, [finding.id])

    def blocks(self) -> Iterator[Block]:
        placed, inquiry, finding = self.placed, self.placed.inquiry, self.finding
        yield self._answer()
        yield Card(finding.id)
        if placed.attempts and not finding.reason and not placed.attempts[0].trial.is_unchanged.all():
            columns = ("held_out_error", "alternative_error", "error_change")
            yield Grid(
                f"{wording.capitalized(inquiry.settings.loss.noun)}s on held-out rows, with "
                f"{percent(inquiry.levels.confidence)} intervals",
                [
                    "Group",
                    f"“{placed.policy.label}”",
                    "Alternative" if placed.alternative else "Candidate",
                    "Change" + " (points)" * inquiry.settings.loss.counts_errors,
                ],
                [
                    [group.name, *(Cell(placed.keys(name)[at].id, "stacked") for name in columns)]
                    for at, group in enumerate(inquiry.groups.members)
                ],
            )
        if placed.alternative:
            yield from self._rule_blocks(placed.alternative)

    def _rule_blocks(self, rule: Rule) -> Iterator[Block]:
        placed = self.placed
        tally, share = placed.inquiry.tally, Format("share", 1).bare
        mass = tally.whole.mass
        text = (
            f"It selects {share(mass @ rule.chances / mass.sum())} of the "
            f"{placed.inquiry.settings.population.unit.many}, where “{placed.policy.label}” selects "
            f"{share(tally.selected[placed.index].sum() / mass.sum())}."
        )
        yield Paragraph(text, "The alternative")
        if self._rule_text and len(self._rule_text) <= _LONGEST_PRINTED_RULE:
            yield Listing(self._rule_text)
        else:
            identity = placed.rule_key.id
            yield Paragraph(f"The rule is too long to print. It stands in results.json as {identity}.")
