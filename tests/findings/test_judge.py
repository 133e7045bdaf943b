from dataclasses import astuple, dataclass, field

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from auditlang.estimators.estimates import Estimates
from auditlang.estimators.evidence import DecidingCheck, Evidence, Parts, SecondEstimator, Variation
from auditlang.findings.judge import Judged
from auditlang.findings.narration import Narrator, robustness
from auditlang.results.figures import Check, Objection, Verdict
from auditlang.results.keys import Key, Measure, Prefix
from auditlang.results.tolerances import Tolerance
from auditlang.stats.multiplicity import Levels
from auditlang.text.catalog import Subject
from auditlang.text.wording import Format

FAIL, PASS, OPEN, UNDEFINED = Verdict.FAIL, Verdict.PASS, Verdict.INCONCLUSIVE, Verdict.NOT_ESTIMABLE
FEW, APART = Objection.TOO_FEW_CLUSTERS, Objection.MOSTLY_UNMATCHED


def estimates(gaps, df=np.inf):
    """From pairs of a gap and its standard error."""
    estimate, se = np.array(gaps, dtype=float).T
    return Estimates(
        estimate, se, np.full(len(se), df), ["no rows" if np.isnan(gap) else None for gap in estimate], "t"
    )


@dataclass
class Gaps(Evidence):
    found: Estimates
    levels: Levels
    raised: dict = field(default_factory=dict)
    reruns: list = field(default_factory=list)
    design: list = field(default_factory=list)
    second_estimator: SecondEstimator | None = None
    deciding_checks: tuple = ()
    divisions: tuple = ()

    @property
    def estimate(self):
        return self.found.estimate

    @property
    def objections(self):
        return self.raised

    def parts(self, passing):
        return self.divisions

    def interval(self, tail):
        return self.found.interval(tail)

    def figure(self, index):
        return self.found.figure(Key(Prefix("test"), Measure("gap", "number")), index, self.levels)

    def variations(self, chosen):
        variants = ([estimates([gap]).intervals(self.levels) for gap in gaps] for gaps in self.reruns)
        return [Variation("rerun", found).at(chosen) for found in variants]

    def design_checks(self, index):
        return self.design


def judged(*gaps, limit=1, df=np.inf, objections=None, **checks):
    evidence = Gaps(estimates(gaps, df), Levels(0.95, 0.8, len(gaps)), objections or {}, **checks)
    return Judged(evidence, Tolerance("number", limit))


@pytest.mark.parametrize(
    ("gap", "limit", "objections", "verdict", "objection"),
    [
        ((0, 0.1), 1, {}, PASS, None),
        ((2, 0.1), 1, {}, FAIL, None),
        ((-2, 0.1), 1, {}, FAIL, None),
        ((0.9, 0.1), 1, {}, OPEN, None),
        ((0, 5), 1, {}, OPEN, None),
        ((0, 0), 0, {}, OPEN, None),
        ((0.3, 0.1), 0, {}, FAIL, None),
        ((0, np.nan), 1, {}, OPEN, None),
        ((np.nan, np.nan), 1, {FEW: True}, UNDEFINED, None),
        ((2, 0.1), 1, {FEW: True}, OPEN, FEW),
        ((0, 0.1), 1, {FEW: True}, OPEN, FEW),
        ((2, 0.1), 1, {FEW: False}, FAIL, None),
        ((0, 0.1), 1, {APART: True}, OPEN, APART),
        ((2, 0.1), 1, {APART: True}, FAIL, None),
        ((0, 0.1), 1, {FEW: True, APART: True}, OPEN, FEW),
        ((2, 0.1), 1, {APART: True, FEW: True}, OPEN, FEW),
    ],
)
def test_verdict_of_one_comparison(gap, limit, objections, verdict, objection):
    (ruling,) = judged(gap, limit=limit, objections=objections).rulings([0])
    assert (ruling.verdict, ruling.objection) == (verdict, objection)
    assert (ruling.robustness is not None) == (verdict in (PASS, FAIL))


@pytest.mark.parametrize(
    ("gaps", "verdict", "lead"),
    [
        ([(0, 0.1), (0.5, 0.1)], PASS, 1),
        ([(0, 0.1), (0, 5)], OPEN, 1),
        ([(np.nan, np.nan), (0, 5)], UNDEFINED, 0),
        ([(np.nan, np.nan), (3, 0.5), (-2, 0.1)], FAIL, 2),
        ([(1.21, 0.1)], FAIL, 0),
        ([(1.21, 0.1), (0, 0.1)], OPEN, 0),  # a fail must survive the adjustment
        ([(0.79, 0.1), (0, 0.1)], PASS, 0),  # and a pass needs none
    ],
)
def test_verdict_of_a_question(gaps, verdict, lead):
    question = judged(*gaps)
    assert (question.verdict, question.lead) == (verdict, lead)


@pytest.mark.parametrize(
    ("checks", "statuses", "label"),
    [
        ({"reruns": [[(2.1, 0.1)]]}, ["held"], "robust"),
        ({"reruns": [[(2.1, 0.1), (1.1, 0.1)]]}, ["weakened"], "qualified"),
        ({"reruns": [[(2.1, 0.1)], [(0.9, 0.1)]]}, ["held", "reversed"], "fragile"),
        ({"reruns": [[(-2, 0.1)]]}, ["reversed"], "fragile"),
        ({"reruns": [[(np.nan, np.nan)]]}, ["could not run"], "qualified"),
        ({"reruns": [[]]}, ["could not run"], "qualified"),
        ({"reruns": [[(2.1, 0.1)]], "df": 3}, ["held"], "qualified"),
        ({"design": [Check("balance", "failed", "")]}, [], "fragile"),
    ],
)
def test_robustness_of_a_fail(checks, statuses, label):
    (ruling,) = judged((2, 0.1), **checks).rulings([0])
    assert [rerun.status for rerun in ruling.robustness.reruns] == statuses
    assert ruling.robustness.label == label


def test_a_check_with_no_interval_says_so_and_confirms_nothing():
    (ruling,) = judged((2, 0.1), reruns=[[(2, np.nan)]]).rulings([0])
    (check,) = robustness(ruling.robustness, Format("number", 1), ruling.verdict).checks
    assert (check.status, check.detail) == ("weakened", "2.0, with no interval")


@pytest.mark.parametrize(
    ("gap", "limit", "objections", "stated"),
    [
        ((2, 0.1), 1, {}, [True, False, False]),
        ((0.9, 0.1), 1, {}, [True, True, True]),
        ((0.1, 0.1), 0, {}, [True, True, False]),
        ((0.9, 0.1), 1, {APART: True}, [True, False, False]),
        ((0.9, np.nan), 1, {}, None),
        ((0.9, 0), 1, {}, None),
    ],
)
def test_more_data_is_asked_for_only_where_it_would_help(gap, limit, objections, stated):
    (ruling,) = judged(gap, limit=limit, objections=objections).rulings([0])
    assert (ruling.power and [number is not None for number in astuple(ruling.power)[:3]]) == stated


def test_power_is_that_of_the_normal_test():
    (ruling,) = judged((0.5, 0.5)).rulings([0])
    errors = stats.norm.ppf(0.975) + stats.norm.ppf(0.8)
    assert ruling.power.detectable == pytest.approx(1 + errors * 0.5)
    assert ruling.power.to_settle == pytest.approx(errors**2, rel=0.05)


def by_two_estimators(gap, other, objections=None):
    second = SecondEstimator(estimates([other]).intervals(Levels(0.95, 0.8)), np.array([other[1] / gap[1]]))
    return judged(gap, objections=objections, second_estimator=second).rulings([0])[0]


@pytest.mark.parametrize(
    ("gap", "other", "objections", "verdict", "objection"),
    [
        ((4, 0.2), (2, 0.1), {}, FAIL, None),
        ((0.2, 0.2), (0.1, 0.1), {}, PASS, None),
        ((1.6, 0.2), (0.8, 0.1), {}, OPEN, Objection.ESTIMATORS_DISAGREE),
        ((4, 0.2), (-2, 0.1), {}, OPEN, Objection.ESTIMATORS_DISAGREE),
        ((np.nan, np.nan), (2, 0.1), {}, OPEN, Objection.ESTIMATORS_DISAGREE),
        ((np.nan, np.nan), (2, 0.1), {FEW: True}, OPEN, FEW),
        ((np.nan, np.nan), (np.nan, np.nan), {FEW: True}, UNDEFINED, None),
    ],
)
def test_a_verdict_needs_both_estimators(gap, other, objections, verdict, objection):
    ruling = by_two_estimators(gap, other, objections)
    assert (ruling.verdict, ruling.objection) == (verdict, objection)


def test_power_is_that_of_the_estimator_that_sees_less():
    errors = stats.norm.ppf(0.975) + stats.norm.ppf(0.8)
    assert by_two_estimators((4, 0.2), (2, 0.1)).power.detectable == pytest.approx(2 * (1 + errors * 0.1))
    assert by_two_estimators((2, 0.1), (4, 0.2)).power.detectable == pytest.approx(1 + errors * 0.1)


@given(st.floats(-3, 3), st.floats(0.01, 2), st.floats(0, 2), st.sampled_from(Objection))
def test_an_objection_never_makes_a_verdict(gap, se, limit, objection):
    plain, objected = (judged((gap, se), limit=limit, objections={objection: on}).verdict for on in (False, True))
    assert objected in (OPEN, FAIL if plain is FAIL else OPEN)


SHAPE = Objection.SHAPE_OF_CONTROLS


def refit(gap, **options):
    return DecidingCheck("a refit", SHAPE, gap and estimates([gap]).intervals(Levels(0.95, 0.8)), **options)


def division(*gaps):
    found = estimates(gaps)
    names = [f"in team {team}" for team in range(len(gaps))]
    return Parts(names, np.zeros(len(gaps), dtype=int), found.estimate, found.interval)


class Plain(Narrator):
    def subject(self, index):
        return Subject("Gap", "B against A")

    def statement(self, ruling, number):
        return "There is a gap."


@pytest.mark.parametrize(
    ("gap", "check", "verdict", "status"),
    [
        ((2, 0.1), refit((3, 0.1)), FAIL, "held"),
        ((0, 0.1), refit((0.2, 0.1)), PASS, "held"),
        ((2, 0.1), refit((2, 1)), OPEN, None),
        ((2, 0.1), refit((-2, 0.1)), OPEN, None),
        ((0, 0.1), refit((2, 0.1)), OPEN, None),
        ((0, 0.1), refit((np.nan, np.nan)), PASS, "could not run"),
        ((2, 0.1), refit(None), FAIL, "could not run"),
        ((2, 0.1), refit((0, 0.1), applies=False), FAIL, None),
        ((2, 0.1), refit((2, 0.1)), FAIL, None),
        ((2, 0.1), refit((0.9, 1), shift_se=np.array([0.57])), FAIL, "weakened"),
        ((2, 0.1), refit((0.9, 1), shift_se=np.array([0.55])), OPEN, None),
        ((0, 0.1), refit((1, 0.1), only_by_failing=True), PASS, "weakened"),
        ((0, 0.1), refit((2, 0.1), only_by_failing=True), OPEN, None),
        ((2, 0.1), refit((-2, 0.1), only_by_failing=True), FAIL, "weakened"),
    ],
)
def test_a_verdict_stands_only_if_no_deciding_check_overturns_it(gap, check, verdict, status):
    (ruling,) = judged(gap, deciding_checks=[check]).rulings([0])
    assert (ruling.verdict, ruling.objection) == (verdict, SHAPE if verdict is OPEN else None)
    reruns = ruling.robustness.reruns if ruling.robustness else []
    assert [rerun.status for rerun in reruns] == ([status] if status else [])


def test_a_deciding_check_makes_no_verdict_and_yields_to_an_objection():
    assert judged((2, 1), deciding_checks=[refit((2, 0.1))]).verdict is OPEN
    found = judged((2, 0.1), objections={FEW: True}, deciding_checks=[refit((2, 1))])
    assert (found.objection(0), found.challenge(0)) == (FEW, None)


@pytest.mark.parametrize(
    ("gap", "divisions", "verdict", "named"),
    [
        ((0, 0.1), [division((-2, 0.1), (3, 0.1))], OPEN, "in team 1"),
        ((0, 0.1), [division((0, 0.1), (3, 5))], PASS, None),
        ((0, 0.1), [division((1.21, 0.1), (np.nan, np.nan))], OPEN, "in team 0"),
        ((0, 0.1), [division((3.1, 1.05), (0, 0.1))], PASS, None),
        ((0, 0.1), [division((1.21, 0.1), (0, 0.1))], OPEN, "in team 0"),
        ((0, 0.1), [division((1.19, 0.1), (0, 0.1))], PASS, None),
        ((0, 0.1), [division(*[(0, 1)] * 500), division((1.23, 0.1))], OPEN, "in team 0"),
        ((2, 0.1), [division((-2, 0.1), (6, 0.1))], FAIL, None),
    ],
)
def test_a_part_beyond_the_tolerance_blocks_a_pass(gap, divisions, verdict, named):
    found = judged(gap, divisions=divisions)
    assert (found.verdict, found.challenge(0) and found.challenge(0).name) == (verdict, named)


@pytest.mark.parametrize(
    ("gap", "checks", "differs", "opening"),
    [
        ((1, 0.1), [], True, "Chance does not explain the difference. The data do not settle"),
        ((1, 0.6), [], False, "The data do not settle"),
        ((1, np.nan), [], None, "The data do not settle"),
        ((1, 0.1), [refit((0.8, 0.1), is_more_credible=True)], True, "Chance does not explain"),
        ((1, 0.1), [refit((0, 0.1), is_more_credible=True)], True, "No verdict is given: the result depends on"),
        ((1, 0.1), [refit((1, 0.6))], True, "This estimate shows a difference, but another"),
    ],
)
def test_a_gap_of_unsettled_size_is_established_only_if_no_check_disputes_it(gap, checks, differs, opening):
    finding = Plain(judged(gap, deciding_checks=checks)).findings[0]
    assert (finding.verdict, finding.differs) == (OPEN, differs)
    assert finding.interpretation.startswith(opening)


@pytest.mark.parametrize("reruns", [[], [[(2, 0.1)]]])
def test_robust_needs_a_check_that_could_have_overturned_the_result(reruns):
    found = Plain(judged((2, 0.1), reruns=reruns)).findings[0].robustness
    assert (found.label, found.checks[-1].status) == ("qualified", "could not run")


@pytest.mark.parametrize("objection", [found for found in Objection if found.is_lack_of_clusters])
def test_no_size_is_detectable_where_too_few_clusters_allow_no_verdict(objection):
    power = Plain(judged((2, 0.1), objections={objection: True})).findings[0].power
    assert power.detectable is None
    assert power.summary.startswith("No gap can be established without")


def test_a_blocked_pass_leads_comparisons_that_only_lack_data():
    assert judged((0, 0.1), (1, 1), divisions=[division((3, 0.1))]).lead == 0


@pytest.mark.parametrize(
    ("checks", "figures"),
    [
        (
            {"deciding_checks": [refit((2, 0.1), is_more_credible=True)]},
            "2.00 (interval 1.80 to 2.20) with a refit, and 0.50 (interval 0.30 to 0.70) as declared.",
        ),
        (
            {"deciding_checks": [refit((2, 0.1), note="9 were lost")]},
            "0.50 (interval 0.30 to 0.70) as declared, and 2.00 (interval 1.80 to 2.20) with a refit; 9 were lost.",
        ),
        (
            {"divisions": [division((2, 0.1))]},
            "2.00 (interval 1.80 to 2.20) in team 0, and 0.50 (interval 0.30 to 0.70) overall.",
        ),
    ],
)
def test_both_figures_are_given_with_the_more_credible_first(checks, figures):
    finding = Plain(judged((0.5, 0.1), **checks)).findings[0]
    assert finding.interpretation.endswith(f". The gap for B against A is {figures}")
    assert finding.estimate == 0.5
