"""The calibration criterion, as the report lays it out."""

from auditlang.aggregates.score_bands import Bands
from auditlang.analyses.criteria.additions import Addition
from auditlang.analyses.criteria.scores import sentences
from auditlang.analyses.criteria.scores.calibration import Calibration
from auditlang.analyses.criteria.sentences import HELD_EQUAL, claims, question
from auditlang.findings.judge import Judged, band_of, worth_reporting
from auditlang.findings.rates.assessment import Assessment
from auditlang.findings.rates.criteria import CALIBRATION
from auditlang.findings.rates.sentences import question_on_rates
from auditlang.results.blocks import Cell
from auditlang.results.figures import Judgment, Verdict
from auditlang.results.tolerances import Tolerance
from auditlang.text.wording import p_cell


def calibrate(assessment: Assessment, bands: Bands | None, tolerance: Tolerance) -> Addition:
    tally, key = assessment.tally, assessment.key(CALIBRATION.measure)
    asked = question_on_rates(CALIBRATION.heading, question(tally.say, bool(tally.strata), CALIBRATION), [tolerance])
    if bands is None or not assessment.can_compare:
        answer = (
            asked.without_groups(tally.groups) if bands else asked.answer(Verdict.NOT_ESTIMABLE, sentences.NO_SCORE, [])
        )
        return Addition([answer], [Judgment(key, verdict=Verdict.NOT_ESTIMABLE)])
    calibration = Calibration(assessment, bands, band_of(tolerance))
    judged, pairs = Judged(calibration, tolerance), calibration.pairs
    leads = [judged.lead_among(calibration.of_pair(pair)) for pair in range(len(pairs))]
    verdicts = [judged.verdicts[index] for index in leads]
    tests = {pair: calibration.joint_test(pair) for pair in worth_reporting(pairs, verdicts, judged.nearness[leads])}
    narrator = sentences.CalibrationNarrator(judged, CALIBRATION, shown=list(tests))
    findings, lead = list(narrator.findings.values()), judged.lead_among([leads[pair] for pair in tests])
    rows: list[list[str | Cell]] = [
        [
            pairs.row_name(pair, tally.groups),
            Cell(calibration.key(calibration.of_pair(pair)[-1]).id, "stacked"),
            narrator.score_range(leads[pair]) or sentences.ALL_SCORES,
            Cell(calibration.key(leads[pair]).id, "stacked"),
            p_cell(test.p),
            verdicts[pair].replace("_", " "),
        ]
        for pair, test in tests.items()
    ]
    by_group = [
        Judgment(assessment.key(CALIBRATION.measure, int(pairs.first[pair])), verdict=verdicts[pair])
        for pair in pairs.against_reference
    ]
    answer_blocks = asked.blocks([narrator.findings[lead]], findings, narrator.comparisons)
    return Addition(
        [*answer_blocks, narrator.chart(calibration.position(lead)[1]), narrator.table(rows)],
        [*findings, *tests.values(), Judgment(key, verdict=judged.verdict), *by_group],
        [sentences.CALIBRATION_METHOD],
        list(claims(tally.say, {CALIBRATION: judged.verdict}, HELD_EQUAL if tally.strata else "")),
    )
