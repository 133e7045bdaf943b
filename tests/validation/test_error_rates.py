import pytest

from tests.validation.harness import Rates, false_verdicts, measure
from tests.validation.scenarios import BROKEN_DESIGNS, SCENARIOS


@pytest.mark.parametrize("scenario", SCENARIOS, ids=lambda scenario: scenario.name)
def test_a_few_audits_show_no_gross_error_rate(scenario):
    rates = measure(scenario, 8)
    assert rates.coverage or rates.false_fail
    assert not rates.faults


@pytest.mark.parametrize("design", BROKEN_DESIGNS, ids=lambda design: design.name)
def test_a_broken_assumption_seldom_gives_a_false_verdict(design):
    rates = false_verdicts(design, 6)
    assert rates.false_fail or rates.false_pass
    assert not rates.faults


def test_only_a_rate_beyond_simulation_error_is_a_fault():
    assert not Rates((367, 400), (25, 400), None, None).faults
    assert Rates((350, 400), (40, 400), (0, 400), None).faults == ["coverage", "false_fail"]
