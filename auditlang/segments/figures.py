"""The record's figures for an analysis with `each`, with verdicts that agree with its answers."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

from auditlang.results.figures import Figure, Finding, Judgment, Objection, Power, Robustness, Value, Verdict
from auditlang.results.keys import Key, Measure, Prefix
from auditlang.segments import sentences
from auditlang.segments.results import SegmentResult
from auditlang.segments.verdicts import Reading, SegmentedQuestion
from auditlang.text import catalog

Recorded = Figure | Judgment | Value
SIZE = Measure("size")


def same_question(one: Key, other: Key) -> bool:
    """As far as keys tell: they are of one policy or outcome, and one attribute."""
    return (one.prefix, one.attribute) == (other.prefix, other.attribute) and one.of in (None, other.of)


def across_segments(
    figures: Sequence[Recorded], questions: Sequence[SegmentedQuestion], results: Sequence[SegmentResult]
) -> Iterator[Recorded]:
    """A verdict over several findings is the question's. A finding keeps its own, unless that was taken away."""
    taken = {finding.id: finding for question in questions for finding in _without_verdicts(question)}
    for figure in figures:
        if not isinstance(figure, Judgment):
            yield taken.get(figure.id, figure)
        elif any(getattr(result.figures.get(figure.id), "verdict", None) is Verdict.FAIL for result in results):
            yield replace(figure, verdict=Verdict.FAIL)
        elif any(_loses_verdict(figure, question) for question in questions):
            yield replace(figure, verdict=Verdict.INCONCLUSIVE)
        else:
            yield figure


def _without_verdicts(question: SegmentedQuestion) -> Iterator[Finding]:
    barred = {group for one in question.barring if one.lead for group in (one.lead.key.group, one.lead.key.reference)}
    for finding in question.findings:
        lost = replace(finding, verdict=Verdict.INCONCLUSIVE, robustness=Robustness(None, catalog.NOT_LABELED))
        if question.standardized is not None and finding.verdict is question.answer.verdict:
            yield replace(lost, objection=Objection.MIX_OF_SEGMENTS, interpretation=sentences.MIXED, differs=None)
        elif finding.verdict is Verdict.PASS and finding.key.group in barred:
            yield replace(lost, objection=question.bar, interpretation=catalog.OBJECTIONS[question.bar])


def _loses_verdict(judgment: Judgment, question: SegmentedQuestion) -> bool:
    lost = [finding.key for finding in _without_verdicts(question) if same_question(judgment.key, finding.key)]
    if judgment.verdict is not question.answer.verdict or not any(
        judgment.key.group in (None, key.group) for key in lost
    ):
        return False
    within = (getattr(one.result.figures.get(judgment.id), "verdict", None) for one in question.barring)
    return question.standardized is not None or any(verdict is not Verdict.PASS for verdict in within)


def of_segment(
    name: str, number: int, result: SegmentResult, overall: Sequence[Recorded], questions: Sequence[SegmentedQuestion]
) -> Iterable[Recorded]:
    """What other segments have and this one lacks is recorded too, so that its absence cannot be read as a pass."""
    readings = [question.readings[number] for question in questions]
    lacking = [finding for question in questions for finding in _lacking(question, question.readings[number])]
    size = Figure(Key(Prefix(name), SIZE), estimate=result.segment.size)
    judgments = (figure for figure in overall if isinstance(figure, Judgment))
    void = [replace(one, verdict=Verdict.NOT_ESTIMABLE) for one in judgments if _is_void(one.key, result, readings)]
    figures: list[Recorded] = [*lacking, size, *result.figures.values(), *void]
    return {figure.id: figure for figure in map(result.recorded, figures)}.values()


def _is_void(key: Key, result: SegmentResult, readings: Sequence[Reading]) -> bool:
    """Whether a verdict over several findings is missing in a segment, or would be a pass that lacks a group."""
    verdict = getattr(result.figures.get(key.id), "verdict", None)
    if key.group:
        return verdict is not Verdict.FAIL and (key.group not in result.groups or result.lacks_reference(key))
    partial = (reading.lead for reading in readings if reading.lacks_a_group)
    return verdict is None or (verdict is Verdict.PASS and any(one and same_question(key, one.key) for one in partial))


def _lacking(question: SegmentedQuestion, reading: Reading) -> Iterator[Finding]:
    result, reason = reading.result, reading.result.refusal
    reason = reason or (sentences.LACKS_A_GROUP if reading.findings else sentences.NOTHING_TO_COMPARE)
    for other in question.reported:
        if not reading.findings or other.key.group not in result.groups or result.lacks_reference(other.key):
            yield Finding(
                replace(other.key, reference=None),
                estimate=None,
                reason=reason,
                se=None,
                low=None,
                high=None,
                method="none",
                subject=other.subject,
                statement=sentences.undefined(reason),
                precision=catalog.NO_PRECISION,
                robustness=Robustness(None, catalog.NOT_LABELED),
                power=Power(sentences.NO_POWER),
                interpretation=catalog.NOT_A_PASS,
                verdict=other.verdict and Verdict.NOT_ESTIMABLE,
                can_pass=other.can_pass,
                adjusted_low=None,
                adjusted_high=None,
                comparisons=other.comparisons,
            )
