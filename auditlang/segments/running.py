"""An analysis with `each`, run on every segment and across them all in shared scans."""

from collections.abc import Sequence
from dataclasses import fields, is_dataclass, replace
from typing import Any

from auditlang.analyses.base import Analysis, Conclusion
from auditlang.analyses.study import Study
from auditlang.diagnostics import AuditError
from auditlang.language.model import Attribute, Population, Quoted
from auditlang.query.asking import Ask, answered_by, both, together
from auditlang.query.segmenting import SharedScans
from auditlang.results.figures import Objection, Verdict
from auditlang.segments.blanks import Blanks
from auditlang.segments.conclusion import concluded
from auditlang.segments.dividing import Segments, find_segments
from auditlang.segments.results import SegmentResult
from auditlang.segments.statistics import Statistics


def run_in_segments(question: Analysis, by: Attribute, study: Study) -> Ask[Conclusion]:
    """The test across all segments has half the error rate, and they share the rest."""
    segments = yield from find_segments(by, question.population)
    count, held = len(segments.members), question.across_segments(segments.has_blanks)
    withheld = (study.withheld_in_segments.get(segment.id, {}) for segment in segments.members)
    each = together(
        _attempt(_in_segment(question, number), replace(study, shares=2 * count, withheld_rates=ranges))
        for number, ranges in enumerate(withheld)
    )
    across = [held or question, *filter(None, [question.across_segments(False)] * segments.has_blanks)]
    (overall, *without_blanks), found = yield from both(
        together(one.run(replace(study, shares=2)) for one in across), SharedScans(count, segments.number).serve(each)
    )
    overall = next(filter(_depends_on_lost_rows, without_blanks), overall)
    references = _declared_references(question, overall)
    results = [SegmentResult.of(*pair, references) for pair in zip(segments.members, found, strict=True)]
    fails = any(one.verdict is Verdict.FAIL for each in results for one in each.answers.values())
    if fails and any(segment.is_unknown for segment in segments.members):
        results = yield from _with_blanks_tested(question, segments, study, results, found, without_blanks or [overall])
        if any(getattr(one, "objection", None) is Objection.BLANK_ATTRIBUTE for one in results[-1].figures.values()):
            overall = next(iter(without_blanks), overall)
    return concluded(question, study, segments, overall, results, is_held_equal=held is not None)


def _with_blanks_tested(
    question: Analysis,
    segments: Segments,
    study: Study,
    results: list[SegmentResult],
    found: Sequence[Conclusion | str],
    held_equal: Sequence[Conclusion],
) -> Ask[list[SegmentResult]]:
    whole, by = question.population, segments.attribute
    known = replace(whole, keeps=(*whole.keeps, Quoted(~segments.unknown, by.label, by.span)))
    pooled = yield from together(
        _attempt(each, study) for each in (replace(question, **_moved(question, whole, known)), question)
    )
    if len(conclusions := [each for each in pooled if isinstance(each, Conclusion)]) < 2:
        return results
    blanks = Blanks(conclusions, next(iter(held_equal), None))
    return list(map(blanks.tested, results, found, (segment.is_unknown for segment in segments.members)))


def _depends_on_lost_rows(conclusion: Conclusion) -> bool:
    """Blanks that are held equal as a segment of their own would then absorb the gap, or make one."""
    return any(getattr(figure, "objection", None) is Objection.LOST_ROWS for figure in conclusion.section.figures)


def _attempt(question: Analysis, study: Study) -> Ask[Conclusion | str]:
    """Or why nothing can be estimated. A fault of the spec still stops the run, in the test across all segments."""
    try:
        return (yield from answered_by(question.run(study), Statistics(question.population).answer))
    except AuditError as refusal:
        return refusal.diagnostics[0].cause.replace("`", "")


def _in_segment(question: Analysis, number: int) -> Analysis:
    whole = question.population
    changes = _moved(question, whole, replace(whole, segment=number))
    if by := vars(question).get("by"):
        changes["by"] = tuple(map(_tolerant, by)) if isinstance(by, tuple) else _tolerant(by)
    return replace(question, **changes)


def _tolerant(by: object) -> object:
    """A segment need not hold the declared reference. Its other groups, and other attributes, are still compared."""
    return replace(by, reference=replace(by.reference, span=None)) if isinstance(by, Attribute) and by.reference else by


def _declared_references(question: Analysis, overall: Conclusion) -> dict[str | None, str | None]:
    """By attribute, the groups against which a usual id is understood to be."""
    declared = {by.name for _, by in question.splits if by.reference and not question.privacy.overrides_reference}
    keys = (figure.key for figure in overall.section.figures if not figure.key.names_reference)
    return {key.attribute: key.reference for key in keys if key.reference and key.attribute in declared}


def _moved(holder: Any, whole: Population, part: Population) -> dict[str, Any]:
    """The fields that name the population, or hold something that does."""
    changes: dict[str, Any] = {}
    for name, value in ((held.name, getattr(holder, held.name)) for held in fields(holder)):
        if value is whole:
            changes[name] = part
        elif is_dataclass(value) and getattr(value, "population", None) is whole:
            changes[name] = replace(value, population=part)  # type: ignore[type-var]
    return changes
