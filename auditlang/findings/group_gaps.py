"""The standard way from gaps between pairs of groups, however they were estimated, to a topic of the report.

    gaps = GroupGaps(key=key, outcome=outcome, groups=groups, pairs=pairs, levels=levels, estimates=estimates)
    GapNarrator(Judged(gaps, outcome_tolerance(outcome, limit))).add_to(section)

Subclass `GroupGaps` to add checks and objections, and `GapNarrator` to change words or blocks.
"""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TypeVar

import numpy as np

from auditlang.aggregates.groups import Groups
from auditlang.aggregates.pairs import Pairs
from auditlang.aggregates.samples import CellSample
from auditlang.estimators.estimates import Estimates
from auditlang.estimators.evidence import DecidingCheck, Evidence
from auditlang.findings.answers import Asked, chart_rows
from auditlang.findings.judge import Ruling
from auditlang.findings.narration import Narrator
from auditlang.findings.outcomes import compared, words_for
from auditlang.findings.tolerances import gap_panel
from auditlang.language.model import Outcome
from auditlang.results.blocks import Block, Cell, DotChart, Grid, Section, Topic
from auditlang.results.figures import Estimate, Figure, Judgment, Objection, Verdict
from auditlang.results.keys import Key, Measure
from auditlang.stats.arrays import Flags, Floats
from auditlang.stats.multiplicity import Levels
from auditlang.text.catalog import Subject, chart_key
from auditlang.text.gaps import GapWords, between
from auditlang.text.methods import ROBUSTNESS_METHOD, VERDICT_METHOD
from auditlang.text.outcomes import worse_for
from auditlang.text.wording import Format

VERDICT = Measure("verdict")


@dataclass(frozen=True, kw_only=True)
class GroupGaps(Evidence):
    """Every index is a position in `pairs`."""

    key: Key  # of each gap, less its attribute and groups
    outcome: Outcome
    groups: Groups
    pairs: Pairs
    levels: Levels
    estimates: Estimates
    samples: Sequence[CellSample | None] = (None,)  # for their clusters: one for all the pairs, or one for each
    loss_checks: Sequence[DecidingCheck] = ()

    @property
    def estimate(self) -> Floats:
        return self.estimates.estimate

    def interval(self, tail: float) -> tuple[Floats, Floats]:
        return self.estimates.interval(tail)

    def key_of(self, index: int, measure: Measure | None = None) -> Key:
        """Of the gap, or of another figure for the same two groups."""
        key = self.pairs.key_of(self.key.prefix, measure or self.key.measure, index, self.groups)
        return replace(key, of=self.key.of)

    def figure(self, index: int) -> Estimate:
        return self.estimates.figure(self.key_of(index), index, self.levels)

    @property
    def is_complete(self) -> bool:
        return self.groups.are_complete

    @property
    def is_clustered(self) -> bool:
        return any(sample and sample.clusters for sample in self.samples)

    @cached_property
    def has_too_few_clusters(self) -> Flags:
        flags = np.array([sample and sample.has_too_few_clusters for sample in self.samples], dtype=bool)
        return np.broadcast_to(flags, len(self.pairs))

    @property
    def objections(self) -> Mapping[Objection, Flags | bool]:
        return {
            Objection.TOO_FEW_CLUSTERS: self.has_too_few_clusters,
            Objection.NO_NOISE: np.isnan(self.intervals.low),
            Objection.UNKNOWN_LABEL: self.pairs.hold_unknown(self.groups),
        }

    @property
    def deciding_checks(self) -> Sequence[DecidingCheck]:
        return self.loss_checks


AnyGaps = TypeVar("AnyGaps", bound=GroupGaps, covariant=True)


class GapNarrator(Narrator[AnyGaps]):
    @property
    def words(self) -> GapWords:
        gaps, groups = self.evidence, self.evidence.groups
        return GapWords(words_for(gaps.outcome), compared(groups.attribute, groups.units, groups, gaps.pairs.reference))

    @property
    def title(self) -> str:
        return self.words.topic

    @property
    def asked(self) -> Asked:
        return Asked(self.words.heading, self.words.question(self.judged.band.can_pass), [self.judged.tolerance])

    @property
    def claims(self) -> list[str]:
        return self.words.claims(self.judged.verdict, self.judged.band.can_pass)

    @property
    def reported(self) -> list[int]:
        pairs = self.evidence.pairs
        return sorted({*pairs.against_reference.tolist(), self.judged.lead}) if len(pairs) else []

    def sides(self, index: int) -> tuple[str, str]:
        groups, pairs = self.evidence.groups, self.evidence.pairs
        return groups.people(pairs.first[index]), groups.people(pairs.second[index])

    def subject(self, index: int) -> Subject:
        return Subject(self.words.measure, self.evidence.pairs.subject(index, self.evidence.groups))

    def statement(self, ruling: Ruling, number: Format) -> str:
        if ruling.verdict is Verdict.NOT_ESTIMABLE:
            return self.words.undefined(ruling.figure.reason, *self.sides(ruling.index))
        said = [self.estimated(ruling, number)]
        if (worse := self.disfavored(ruling.index)) is not None and not ruling.is_negligible:
            said.append(worse_for(self.evidence.groups.people(worse), bool(ruling.differs) and not ruling.objection))
        return " ".join([*said, *self.context(ruling.index, number)])

    def estimated(self, ruling: Ruling, number: Format) -> str:
        return self.words.statement(ruling.figure, number, between(*self.sides(ruling.index)))

    def context(self, index: int, number: Format) -> Iterable[str]:
        """Figures that belong beside the gap."""
        return ()

    def disfavored(self, index: int) -> int | None:
        """The group for which the estimate is worse."""
        is_worse, pairs = self.words.outcome.is_worse(self.evidence.estimate[index]), self.evidence.pairs
        return None if is_worse is None else int((pairs.first if is_worse else pairs.second)[index])

    def worse_off(self, ruling: Ruling) -> str | None:
        worse = self.disfavored(ruling.index)
        return None if worse is None else self.evidence.groups[worse].name

    def add_to(self, section: Section) -> None:
        section.figures += self.figures()
        section.topics.append(Topic(self.title, list(self.blocks())))
        section.shows += self.claims
        section.methods += [VERDICT_METHOD, ROBUSTNESS_METHOD]

    def figures(self) -> Iterator[Figure | Judgment]:
        yield from self.findings.values()
        yield self.judgment()

    def judgment(self, measure: Measure = VERDICT) -> Judgment:
        key = replace(self.evidence.key, measure=measure, attribute=self.evidence.groups.attribute.name)
        return Judgment(key, verdict=self.judged.verdict, can_pass=self.judged.band.can_pass)

    def blocks(self) -> Iterator[Block]:
        yield from self.answer()
        if self.has_gaps:
            yield self.chart()
            yield self.table({"Gap": self.evidence.key.measure})

    @property
    def has_gaps(self) -> bool:
        return not np.isnan(self.evidence.estimate).all()

    def answer(self) -> Iterable[Block]:
        if not len(self.evidence.pairs):
            return [self.asked.without_groups(self.evidence.groups)]
        return self.asked.blocks([self.findings[self.judged.lead]], list(self.findings.values()), self.comparisons)

    def chart(self) -> DotChart:
        gaps = self.evidence
        shown, others = chart_rows(self.reported, self.judged.nearness)
        return DotChart(
            self.words.chart_caption(gaps.groups[gaps.pairs.reference].name),
            [gaps.pairs.row_name(index, gaps.groups) for index in shown],
            [gap_panel("Gap", [gaps.key_of(index).id for index in shown], self.judged.tolerance)],
            chart_key(gaps.levels.confidence, self.judged.band.can_pass) + others,
        )

    def table(self, columns: Mapping[str, Measure]) -> Grid:
        gaps = self.evidence
        rows: list[Sequence[str | Cell]] = [
            [
                self.subject(index).sides,
                *(Cell(gaps.key_of(index, measure).id, "stacked") for measure in columns.values()),
                Cell(gaps.key_of(index).id, "verdict"),
            ]
            for index in self.reported
        ]
        caption = self.words.table_caption(self.judged.tolerance.unit, gaps.levels.confidence)
        return Grid(caption, ["Comparison", *columns, "Verdict"], rows)
