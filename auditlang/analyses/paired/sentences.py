"""What the report says of gaps within pairs."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from auditlang.analyses.paired.gaps import PairedGaps
from auditlang.analyses.paired.reply_sentences import ReplyNarrator
from auditlang.analyses.paired.settings import Paired
from auditlang.findings.group_gaps import GapNarrator
from auditlang.findings.judge import Ruling
from auditlang.findings.outcomes import words_for
from auditlang.language.amounts import as_logarithm
from auditlang.results.blocks import Block, Cell, Grid, Method, Paragraph, Section, Show
from auditlang.results.figures import Figure, Judgment
from auditlang.results.keys import Key, Measure
from auditlang.text import sources
from auditlang.text.caveats import ABOUT_AREAS
from auditlang.text.gaps import GapWords, between
from auditlang.text.outcomes import IN_PERCENT, two_rates, with_nothing_equal
from auditlang.text.wording import Format, capitalized, count, counted, is_defined, listed, percent

METHOD = Method(
    "Matched pairs",
    "The gap is the mean, over the pairs that hold both groups, of one member’s outcome less the other’s. A group "
    "with several rows in a pair enters with their mean. A yes or no in independent pairs has Tango’s score interval, "
    "which for a forced choice is Wilson’s. It is corrected for continuity where fewer than five pairs differ in one "
    "direction, and includes zero unless McNemar’s exact test rejects. Otherwise the interval is the paired t "
    "interval, allowing for any weights and clusters; members that lie in different clusters are clustered both ways. "
    "The checks are giving both orders the same weight, winsorizing 1% of the rows at each end, and leaving out the "
    "pair or cluster that moves the gap furthest in each direction.",
    [sources.TANGO_1998],
)


def opening(settings: Paired) -> Section:
    outcomes = [words_for(outcome) for outcome in settings.outcome]
    framing = (
        f"The audit compares {listed((outcome.level for outcome in outcomes), 4)} "
        f"{listed(f'by {attribute.label}' for attribute in settings.by)}, between {settings.population.unit.many} "
        f"matched by {settings.pair_label}."
    )
    framing += f" {IN_PERCENT}" if any(outcome.is_logarithm for outcome in outcomes) else ""
    title = f"Gaps in {listed((outcome.label for outcome in outcomes), 4)} within pairs"
    return Section(settings.name, title, framing=[Paragraph(framing)], methods=[METHOD])


def limits(settings: Paired, found: Sequence[PairedGaps]) -> Iterator[str]:
    for gaps in found:
        if gaps.lacks_some_pairs:
            yield f"Any gap between groups by {gaps.groups.attribute.label} that never share a pair."
    if settings.asking.varied:
        yield "How the model treats cases, variants or wordings unlike those that it was asked about."
    if any(gaps.has_sampled_variants for gaps in found):
        yield "What in a variant the model responds to. A name, for example, can also signal age and class."
    yield (
        "That the members of a pair differ in nothing but the attribute. The audit takes the pairs as given, and "
        "cannot see how they were made."
    )
    if not (settings.order or settings.asking.varied):
        yield "Whether it matters which member of a pair came first."
    if any(attribute.areas for attribute in settings.by):
        yield ABOUT_AREAS


@dataclass(frozen=True)
class PairedNarrator(GapNarrator[PairedGaps]):
    settings: Paired

    @property
    def words(self) -> GapWords:
        settings = self.settings
        in_full = "on the same cases" if settings.is_by_case else f"within pairs matched by {settings.pair_label}"
        return replace(super().words, held="within pairs", held_in_full=in_full)

    @property
    def sampled(self) -> str:
        return (super().sampled or "pairs") + (" and variants" if self.evidence.has_sampled_variants else "")

    def estimated(self, ruling: Ruling, number: Format) -> str:
        found, figure, outcome = self.evidence.defined(ruling.index), ruling.figure, self.words.outcome
        gap = outcome.gap(figure.estimate or 0, figure.low, figure.high, number, between(*self.sides(ruling.index)))
        if self.settings.is_by_case:
            return f"In the model’s answers on {counted(found.count, 'case')}, {gap}."
        return f"In {counted(found.count, 'pair')} matched by {self.settings.pair_label}, {gap}."

    def context(self, index: int, number: Format) -> Iterator[str]:
        gaps, found = self.evidence, self.evidence.defined(index)
        mine, theirs = found.sides.estimate[:2]
        if gaps.outcome.is_binary:
            rates = two_rates(mine, theirs, is_adjusted=False)
            yield f"Exactly one of each pair is chosen. {rates}" if found.is_forced else rates
        elif number.scale != "log":
            yield f"The averages are {number.bare(mine)} and {number.full(theirs)}."
        group, other = self.sides(index)
        for name, (own, others) in found.sampled.sides.items():
            values = f"{counted(own.distinct, 'value')} of “{name.replace('_', ' ')}”"
            yield f"This rests on {values} for {group} and {count(others.distinct)} for {other}."
        raw = gaps.means[gaps.pairs.first[index]] - gaps.means[gaps.pairs.second[index]]
        if not self.settings.is_by_case and is_defined(raw) and number.bare(raw) != number.bare(gaps.estimate[index]):
            yield with_nothing_equal(raw, number, f"for {group}")

    def consequence(self, ruling: Ruling) -> str:
        return "What the members of a pair share cannot explain it; anything else in which they differ may."

    @cached_property
    def _details(self) -> list[Figure]:
        return [figure for index in self.reported for figure in self.evidence.details(index)]

    def figures(self) -> Iterator[Figure | Judgment]:
        yield from super().figures()
        yield from self._details
        yield from self._replies.figures()

    @property
    def _replies(self) -> ReplyNarrator:
        return ReplyNarrator(self.evidence, self.reported, self.subject)

    def blocks(self) -> Iterator[Block]:
        gaps, measures = self.evidence, self.evidence.measures
        yield from self.answer()
        if gaps.cases.lost:
            yield Paragraph(gaps.cases.sentence(self.settings.population.unit, "The comparison"))
        yield from self._replies.replies()
        if self.has_gaps:
            yield self.chart()
            yield from self._replies.flips(self.judged.lead)
        columns = {
            measures.pairs: "Pairs",
            measures.mean: "This group",
            measures.partner_mean: "Its partners",
            measures.gap: "Gap",
            measures.ratio_of_means: "Ratio of means",
            measures.only_group: "Yes for this group alone",
            measures.only_partner: "Yes for the partner alone",
        }
        note = "Any ratio is of the means before the logarithm is taken." if as_logarithm(gaps.outcome.value) else ""
        yield from self._grid(f"{capitalized(gaps.outcome.label)} within pairs", columns, note)
        if order := self.settings.order:
            columns = {
                measures.balanced_gap: "Gap with both orders weighing the same",
                measures.order_effect: "What coming first adds",
            }
            note = f"A member comes first if its {order.label} is lower, earlier or first in the alphabet."
            yield from self._grid("The gap and the order within a pair", columns, note)

    def _grid(self, title: str, columns: Mapping[Measure, str], note: str) -> Iterator[Grid]:
        """With the columns that hold any figure."""
        gaps, keys = self.evidence, {figure.key for figure in (*self.findings.values(), *self._details)}
        shown = {measure: name for measure, name in columns.items() if any(key.measure == measure for key in keys)}

        def cell(key: Key) -> str | Cell:
            show: Show = "estimate" if key.measure.scale == "count" else "stacked"
            return Cell(key.id, show) if key in keys else "undefined"

        rows: list[list[str | Cell]] = [
            [self.subject(index).sides, *(cell(gaps.key_of(index, measure)) for measure in shown)]
            for index in self.reported
        ]
        if shown:
            caption = f"{title}, with {percent(gaps.levels.confidence)} intervals"
            yield Grid(caption, ["Comparison", *shown.values()], rows, note, is_in_appendix=len(rows) == 1)
