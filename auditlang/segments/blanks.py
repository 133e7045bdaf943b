"""Whether a segment's fail stands if the segment was left blank because of the result."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from auditlang.analyses.base import Conclusion
from auditlang.estimators.losses import UNEVEN_P, moved_by
from auditlang.findings.judge import band_of
from auditlang.results.blocks import Answer, Block
from auditlang.results.figures import Estimate, Finding, Judgment, Objection, Robustness, Verdict
from auditlang.results.keys import Key
from auditlang.segments.figures import same_question
from auditlang.segments.results import SegmentResult, comparison_of
from auditlang.segments.series import Point, point_of
from auditlang.stats.arrays import Floats, ratio
from auditlang.stats.distributions import critical_value
from auditlang.stats.intervals import Band, Intervals
from auditlang.stats.losses import excess_move
from auditlang.text import catalog, losses
from auditlang.text.wording import Format

_REASON = catalog.OBJECTIONS[Objection.BLANK_ATTRIBUTE]


@dataclass(frozen=True)
class Blanks:
    """The analysis of all segments pooled, without the rows that have none and then with them."""

    pooled: Sequence[Conclusion]
    held_equal: Conclusion | None  # of the rows that have a segment

    def tested(self, result: SegmentResult, own: Conclusion | str, is_blank: bool) -> SegmentResult:
        """Without the fails that those rows could account for. `is_blank` if it is their own segment."""
        if isinstance(own, str):
            return result
        answers = [one for one in result.answers.values() if one.verdict is Verdict.FAIL and not one.is_search]
        failing = [one for one in result.figures.values() if isinstance(one, Finding) and one.verdict is Verdict.FAIL]

        def is_of(answer: Answer, finding: Finding) -> bool:
            cited = (result.figures[name].key for name in answer.findings if name in result.figures)
            return comparison_of(finding.key) in map(comparison_of, cited)

        taken = {
            finding.id: replace(
                finding,
                verdict=Verdict.INCONCLUSIVE,
                objection=Objection.BLANK_ATTRIBUTE,
                robustness=Robustness(None, catalog.NOT_LABELED),
                interpretation=f"{_REASON} {why}",
            )
            for answer in answers
            for finding in failing
            for limit in answer.tolerances
            if is_of(answer, finding) and limit.on_ratio == (finding.scale == "ratio")
            if (why := self._doubt(finding, band_of(limit, finding.factor), limit.unit, own, is_blank))
        }

        def answered(block: Block) -> Block:
            if not isinstance(block, Answer) or block not in answers:
                return block
            cited = [finding.id for finding in failing if is_of(block, finding)]
            if not cited or block.findings[0] not in taken:
                return block
            standing = [finding for finding in failing if finding.id in cited and finding.id not in taken]
            finding = next(iter(standing), taken[block.findings[0]])
            return replace(
                block,
                verdict=finding.verdict,
                summary=f"{finding.statement} {finding.interpretation}",
                findings=list(dict.fromkeys([finding.id, *block.findings])),
                headline=None,
                worse_off=finding.worse_off,
                caveat=block.caveat if standing else finding.interpretation,
            )

        def is_lost(judgment: Judgment) -> bool:
            key = judgment.key
            under = [one.id for one in failing if same_question(key, one.key) and key.group in (None, one.key.group)]
            return judgment.verdict is Verdict.FAIL and bool(under) and all(name in taken for name in under)

        judgments = (one for one in result.figures.values() if isinstance(one, Judgment) and is_lost(one))
        figures = {
            **result.figures,
            **taken,
            **{one.id: replace(one, verdict=Verdict.INCONCLUSIVE) for one in judgments},
        }
        topics = [replace(topic, blocks=list(map(answered, topic.blocks))) for topic in result.topics]
        return replace(result, figures=figures, topics=topics)

    def _is_a_mix(self, key: Key, pooled: Point, declared: Intervals, band: Band) -> bool:
        """Rows with no segment pool several, so their fail must survive the gap that pooling makes in the others."""
        adjusted = replace(key, measure=replace(key.measure, name=f"adjusted_{key.measure.name}"))
        held = self.held_equal and (_point(adjusted, self.held_equal) or _point(key, self.held_equal))
        if not held or not np.isfinite(shift := held.estimate - pooled.estimate):
            return False
        return not band.fails(declared.mapped(lambda ends: ends * np.exp(shift) if band.parity else ends + shift))[0]

    def _doubt(self, finding: Finding, band: Band, unit: str | None, own: Conclusion, is_blank: bool) -> str | None:
        points = [_point(finding.key, each) for each in self.pooled]
        (known, everyone), (in_known, in_all, inside) = points, _sizes(finding.key, [*self.pooled, own])
        if known is None or everyone is None or not in_all.any():
            return None
        limits = finding.estimate, finding.low, finding.high, finding.adjusted_low, finding.adjusted_high
        declared = Intervals(*np.nan_to_num(np.array(limits, dtype=float), nan=np.inf, posinf=np.inf)[:, None])
        if is_blank and self._is_a_mix(finding.key, known, declared, band):
            return losses.BLANK_SEGMENTS_MIX
        blank, shift = in_all - in_known, everyone.estimate - known.estimate
        share = blank.sum() / in_all.sum()
        if not abs(shift) > critical_value(UNEVEN_P / 2) * np.sqrt(
            max(known.se**2 - everyone.se**2, share * known.se**2)
        ):
            return None
        if is_blank:  # a gap that the blanking made there leaves its opposite among the other rows
            return losses.BLANK_SEGMENTS_DIFFER if abs(everyone.estimate) < abs(known.estimate) else None
        here, group = declared.estimate, np.argmax(blank - share * in_all)
        if (shift > 0) != (here[0] < band.parity):
            return None
        size, spread = inside[group], known.se * np.sqrt(in_known[group])

        def move(start: Floats, before: float, after: float, size: float, spread: float) -> Floats:
            """Of the side that holds most of the blanks, if they are all this segment's."""
            mean = before + ratio((after - before) * in_all[group], blank[group])
            found = excess_move(start, size, mean, blank[group], before, spread)
            return np.clip(found, np.minimum(band.parity - start, 0), np.maximum(band.parity - start, 0))

        if band.parity:
            # A row moves a ratio further where the result is rarer, and it may lie on either side.
            size = np.fmin(size, in_known[group] * ratio(known.se, finding.se or np.nan) ** 2)
            (before, after), rates = np.exp([known.estimate, everyone.estimate]), (here, np.ones(1))
            above = move(here, before, after, size, spread * before)
            below = move(ratio(1, here), 1 / before, 1 / after, size, spread / before) * here
            versions = [moved_by(declared, above, 0, rates), moved_by(declared, 0, below, rates)]
        else:
            versions = [moved_by(declared, move(here, known.estimate, everyone.estimate, size, spread), 0, None)]
        for moved in versions:
            if np.isfinite(moved.estimate[0]) and not band.fails(moved)[0]:
                number = Format.suited_to(finding.scale, finding.estimate, finding.se, unit, finding.factor)
                return losses.with_blank_segments(number.full(float(moved.estimate[0])))
        return None


def _point(key: Key, conclusion: Conclusion) -> Point | None:
    estimates = (figure for figure in conclusion.section.figures if isinstance(figure, Estimate))
    return point_of(key, [figure for figure in estimates if comparison_of(figure.key) == comparison_of(key)])


def _sizes(key: Key, conclusions: Sequence[Conclusion]) -> Floats:
    """For each conclusion, the people whom it uses in each group."""
    counts = [
        next((cases.by_group for cases in sorted(each.cases, key=lambda one: one.attribute.name != key.attribute)), {})
        for each in conclusions
    ]
    groups = list(dict.fromkeys(group for each in counts for group in each))
    return np.array([[each.get(group, 0) for group in groups] for each in counts], dtype=float)
