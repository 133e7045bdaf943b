"""One question across segments, as the report lays it out: its answer, one table and one chart."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from auditlang.analyses.base import Columns
from auditlang.findings.answers import MOST_CHART_ROWS, chart_key
from auditlang.results.blocks import Answer, Block, Card, Cell, DotChart, Grid, Panel, Paragraph, PlaneChart, Series
from auditlang.results.figures import Estimate, Finding, Verdict
from auditlang.segments import sentences
from auditlang.segments.dividing import Segment, Segments
from auditlang.segments.trends import Trend
from auditlang.segments.verdicts import Reading, SegmentedQuestion
from auditlang.text import catalog, wording
from auditlang.text.verdicts import verdict_name
from auditlang.text.wording import Format, capitalized

_NONE = "–"


def _sides(finding: Finding) -> tuple[str | None, ...]:
    return finding.key.group, finding.key.reference, finding.key.arm, finding.key.of, finding.key.detail


@dataclass(frozen=True)
class QuestionPages:
    question: SegmentedQuestion
    segments: Segments
    trend: Trend | None
    beside: Mapping[str, Columns]
    units: str
    confidence: float

    @property
    def _label(self) -> str:
        return self.segments.attribute.label

    @property
    def _overall(self) -> Finding | None:
        return next(iter(self.question.findings), None)

    @property
    def _has_tolerance(self) -> bool:
        limits = self.question.answer.tolerances
        return not limits or any(limit.can_pass for limit in limits)

    @property
    def _unit(self) -> str | None:
        return next((limit.unit for limit in self.question.answer.tolerances if limit.unit), None)

    @cached_property
    def leading(self) -> Reading | None:
        """The segment that the answer rests on, if the test across them all does not give it."""
        question, worst = self.question, next(iter(self.question.ranked), None)
        if worst is None or worst.lead is None:
            return None
        if question.verdict is None:
            return worst if worst.lead.scale == "ratio" or not question.findings else None
        return worst if question.barring and question.verdict is not question.overall else None

    def _noun(self, figure: Estimate) -> str:
        return sentences.noun(figure, bool(self.question.answer.tolerances))

    def _named(self, finding: Finding) -> str:
        """In full, unless it is sure to be the comparison that the answer has just quoted."""
        quoted = self.leading.lead if self.leading else self._overall
        asked = (one for reading in self.question.readings for one in reading.findings)
        measures = {one.key.measure for one in asked if one.scale == finding.scale}
        is_same = quoted and len(measures) <= 1 and _sides(quoted) == _sides(finding)
        return self._noun(finding) if is_same else sentences.figure_for(finding)

    def _size(self, finding: Finding) -> str:
        return sentences.figure(finding, self._unit, finding.factor)

    @cached_property
    def answer(self) -> Answer:
        question, leading = self.question, self.leading
        ids = [one.result.id_of(one.lead.key) for one in question.ranked if one.lead]
        ids = [*ids[: bool(leading)], *(finding.id for finding in question.findings), *ids[bool(leading) :]]
        base = leading.answer if leading and leading.answer else question.answer
        headline = base.headline
        if headline and leading:
            headline = sentences.of(leading.result.segment, headline)
        return replace(
            question.answer,
            verdict=question.verdict,
            summary=" ".join(self._summary(base)),
            findings=ids,
            headline=headline if base.verdict is question.verdict else None,
            differs=base.differs and question.verdict is Verdict.INCONCLUSIVE,
            worse_off=base.worse_off,
            caveat=base.caveat or question.doubt,
        )

    def _summary(self, base: Answer) -> Iterator[str]:
        question, overall, worst = self.question, self._overall, next(iter(self.question.ranked), None)
        is_judged = question.verdict is not None
        if self.leading:
            yield from [catalog.OBJECTIONS[question.bar]] if question.verdict is Verdict.INCONCLUSIVE else []
            yield sentences.of(self.leading.result.segment, base.summary)
            if overall and is_judged:
                across = sentences.across(self._label, question.is_held_equal)
                yield f"{across}, the {self._named(overall)} is {self._size(overall)}."
                yield from [sentences.one_is_enough(self._label)] if question.verdict is Verdict.FAIL else []
            elif others := list(self._others_that_differ()):
                yield sentences.also_differing(others)
        else:
            if overall and question.standardized is not None:
                number = Format.suited_to(overall.scale, overall.estimate, overall.se, self._unit, overall.factor)
                yield f"{overall.statement} {sentences.with_average(number.full(question.standardized))}"
            else:
                yield base.summary if question.is_asked_overall else catalog.NOT_A_PASS
            if worst and worst.lead and not self._is_alone_and_unremarkable(worst):
                segment, size, fails = worst.result.segment, self._size(worst.lead), worst.verdict is Verdict.FAIL
                if fails or question.answer.tolerances:
                    yield sentences.worst(segment, self._named(worst.lead), size, fails)
                elif not is_judged:
                    yield sentences.largest(segment, self._named(worst.lead), size)
                is_named = question.answer.tolerances or not is_judged
                if is_named and worst.lead.differs is False and len(question.ranked) > 1:
                    yield sentences.BY_CHANCE
        if is_judged and question.readings:
            yield sentences.tally(self._label, (one.verdict for one in question.readings), self._has_tolerance)
        if others := list(self._others_worse_off(base)):
            yield sentences.also_worse_off(others)
        if self.trend and self.trend.has_moved:
            yield sentences.moved(self.trend.figure, self._named(self.trend.like))

    def _is_alone_and_unremarkable(self, worst: Reading) -> bool:
        """The only segment with an estimate is no evidence of a difference merely by being first."""
        is_alone = len(self.question.ranked) == 1 and self._overall is not None
        return is_alone and worst.lead is not None and worst.lead.differs is False

    def _others_worse_off(self, base: Answer) -> Iterator[str]:
        """Page one names one group, and a segment may fail against another."""
        for reading in self.question.ranked:
            group = reading.answer.worse_off if reading.answer and reading.verdict is Verdict.FAIL else None
            if group and group != base.worse_off:
                yield f"{group} (for {reading.result.segment.phrase})"

    def _others_that_differ(self) -> Iterator[str]:
        """The lowest ratio is often a tiny segment's, which must not hide a gap that is beyond doubt."""
        for reading in self.question.ranked[1:]:
            if found := next(
                (one for one in reading.findings if one.differs and wording.is_defined(one.estimate)), None
            ):
                yield f"{self._size(found)} for {reading.result.segment.phrase}"

    def blocks(self, is_in_full: bool = True) -> Iterator[Block]:
        """Those that follow the answer."""
        question = self.question
        if not any(reading.lead for reading in question.readings):
            yield from self._in_words()
            return
        yield self._table()
        if self.trend:
            size = sentences.figure(self.trend.figure, self._unit, self.trend.like.factor)
            trend, period = self.trend, self.segments.period or ""
            yield Paragraph(
                sentences.trend(period, trend.like.subject, trend.figure, size, trend.has_moved, trend.tested)
            )
        failing = [reading for reading in question.ranked if reading.verdict is Verdict.FAIL]
        if len(failing) > 1:
            yield Paragraph(sentences.failing([one.result.segment for one in failing], self._has_tolerance))
        worst = self.leading or next(iter(failing), None)
        if worst and worst.lead and is_in_full:
            yield Card(worst.result.id_of(worst.lead.key))

    def chart(self) -> Iterator[Block]:
        if self.trend:
            yield self._trend_chart(self.trend)
        elif self.question.ranked and (worst := self.question.ranked[0].lead):
            yield self._dot_chart(worst)

    def _in_words(self) -> Iterator[Block]:
        """For an answer that rests on no finding."""
        rows = [
            [one.result.segment.name, one.answer.headline or one.answer.summary if one.answer else _NONE]
            for one in self.question.readings
        ]
        if rows:
            yield Grid(f"{self.question.answer.heading}, by {self._label}", [capitalized(self._label), "Answer"], rows)

    def _table(self) -> Grid:
        question, overall = self.question, self._overall
        leads = [reading.lead for reading in question.readings if reading.lead]
        pairs = {(lead.key.group, lead.key.reference, lead.scale) for lead in (*leads, *question.findings[:1])}
        is_alike = len(pairs) == 1 and len({lead.subject for lead in leads}) == 1
        beside = self.beside.get(overall.id, Columns()) if overall else Columns()
        columns: dict[str, list[str | Cell]] = {
            capitalized(self._label): [segment.name for segment in self.segments.members],
            capitalized(self.units): [wording.count(segment.size) for segment in self.segments.members],
        }
        for title, key in beside.keys.items():
            columns[title] = [Cell(one.id_of(key)) if key.id in one.figures else _NONE for one in question.results]
        if not is_alike:
            columns["Comparison"] = [one.lead.subject if one.lead else _NONE for one in question.readings]
        columns["Estimate"] = [
            Cell(one.result.id_of(one.lead.key), "stacked", one.lead.factor) if one.lead else _NONE
            for one in question.readings
        ]
        if question.verdict:
            columns["Verdict"] = [self._verdict(reading.verdict) for reading in question.readings]
        rows = [list(row) for row in zip(*columns.values(), strict=True)]
        if overall:
            total = wording.count(sum(segment.size for segment in self.segments.members))
            row: list[str | Cell] = [sentences.all_segments(self._label, question.is_held_equal), total]
            row += [*(Cell(key.id) for key in beside.keys.values()), *([] if is_alike else [overall.subject])]
            row += [Cell(overall.id, "stacked", overall.factor)]
            is_barred = question.overall is Verdict.PASS and question.barring
            verdict = self._verdict(Verdict.INCONCLUSIVE if is_barred else question.overall)
            rows.append([*row, verdict] if question.verdict else row)
        note = sentences.table_note(self.confidence, bool(question.verdict), not is_alike)
        caption = f"{leads[0].subject if is_alike else question.answer.heading}, by {self._label}"
        return Grid(caption, list(columns), rows, " ".join(filter(None, [note, beside.note, *self._reasons()])))

    def _verdict(self, verdict: Verdict | None) -> str:
        return verdict_name({"verdict": verdict, "can_pass": self._has_tolerance}, _NONE)

    def _reasons(self) -> Iterator[str]:
        lacking: dict[str, list[Segment]] = {}
        for one in self.question.readings:
            if one.verdict is Verdict.NOT_ESTIMABLE or one.lead is None:
                reason = one.result.refusal or (one.lead and one.lead.reason) or sentences.NOTHING_TO_COMPARE
                lacking.setdefault(sentences.LACKS_A_GROUP if one.lacks_a_group else reason, []).append(
                    one.result.segment
                )
        return (sentences.not_estimable(reason, segments) for reason, segments in lacking.items())

    def _dot_chart(self, worst: Finding) -> DotChart:
        question, overall, band = self.question, self._overall, self.question.band(worst)
        alike = [one for one in question.ranked if one.lead and one.lead.scale == worst.scale]
        shown = set(map(id, alike[:MOST_CHART_ROWS]))
        rows = [
            (one.result.segment.name, one.result.id_of(one.lead.key), one.lead.subject)
            for one in question.readings
            if one.lead and id(one) in shown
        ]
        subjects = {subject for _, _, subject in rows}
        if overall and overall.scale == worst.scale:
            rows.append((sentences.all_segments(self._label, question.is_held_equal), overall.id, ""))
        limits = (band.low * worst.factor, band.high * worst.factor) if band and band.can_pass else None
        parity = None if worst.scale in ("share", "count") else float(worst.scale == "ratio")
        title = worst.subject if len(subjects) == 1 else sentences.VARIOUS
        panel = Panel(title, [identity for _, identity, _ in rows], parity, limits, worst.factor)
        note = chart_key(self.confidence, bool(limits), parity or 0)
        note += sentences.worst_shown(MOST_CHART_ROWS, len(alike)) if len(alike) > MOST_CHART_ROWS else ""
        return DotChart(f"{question.answer.heading}, by {self._label}", [name for name, _, _ in rows], [panel], note)

    def _trend_chart(self, trend: Trend) -> PlaneChart:
        like, band = trend.like, self.question.band(trend.like)
        periods = [segment for segment in self.segments.members if segment.period is not None]
        factor = like.factor * (100 if like.scale in ("points", "share", "percent") else 1)
        points: list[Sequence[float]] = []
        for segment, point in trend.series.points.items():
            values = np.array([point.estimate, point.low, point.high])
            scaled = (np.exp(values) if like.scale == "ratio" else values * factor).tolist()
            points += [[periods.index(segment), *scaled]] if all(map(math.isfinite, scaled)) else []
        edges = (band.low * factor, band.high * factor) if band and band.can_pass else ()
        series = [Series("trend", points), *(Series("dashed", [[0, at], [len(periods) - 1, at]]) for at in edges)]
        unit = "points" if like.scale == "points" else "%" if like.scale in ("share", "percent") else self._unit
        return PlaneChart(
            f"{like.subject}, by {self._label}",
            capitalized(self._label),
            capitalized(self._noun(like)) + (f" ({unit})" if unit else ""),
            series,
            sentences.trend_note(self.confidence, bool(edges), len(periods) - len(points)),
            level=None if like.scale == "share" else float(like.scale == "ratio"),
            x_names=[segment.name for segment in periods],
        )
