import numpy as np
import pytest
import statsmodels.formula.api as smf
from scipy import stats

from tests import oracles
from tests.trips import DECLARED, trips

FORMULA = "let wanted = demand / supply\noutcome price = (2 + miles) * max(1, wanted) { better: lower }\n"


def spec(*lines, change="supply", to="mean(supply)", outcome="price"):
    body = f"design: counterfactual\noutcome: {outcome}\nchange: {change}\nto: {to}\n" + "\n".join(lines)
    return f"{DECLARED}{FORMULA}comparison c {{\n{body}\n}}"


def difference(rows):
    return (2 + rows.miles) * (np.maximum(1, rows.demand / rows.supply.mean()) - rows.surge)


def test_changes_are_paired_means(bench):
    rows = trips()
    results = bench.run(spec("by: tier"), rows)
    for name, own in (("", difference(rows)), ("/tier=Pro", difference(rows)[rows.tier == "Pro"])):
        found, expected = results[f"c/price/change{name}"], stats.ttest_1samp(own, 0).confidence_interval()
        assert (found["low"], found["high"]) == pytest.approx(tuple(expected))
        assert found["verdict"] is None


def test_an_area_attribute_clusters_the_change_and_gives_its_slope(bench):
    rows = trips()
    results = bench.run(spec("by: share"), rows)
    se, _ = oracles.cr2(np.ones((len(rows), 1)), difference(rows), rows.tract, np.ones(1))
    assert results["c/price/change"]["se"] == pytest.approx(se)
    slope = smf.ols("d ~ share", rows.assign(d=difference(rows))).fit().params["share"]
    assert results.estimate("c/price/change/share") == pytest.approx(slope)
    moved = results.estimate("c/price/changed_gap/share") - results.estimate("c/price/actual_gap/share")
    assert moved == pytest.approx(slope)


def test_a_definition_or_a_text_can_be_changed_and_statistics_stay(bench):
    rows = trips()
    results = bench.run(spec(change="wanted", to="1"), rows)
    assert results.estimate("c/price/change") == pytest.approx(((2 + rows.miles) * (1 - rows.surge)).mean())
    body = 'outcome fee = (if tier == "Pro" then 3 else 1) * miles / mean(miles)\n'
    results = bench.run(body + spec(outcome="fee", change="tier", to='"pro"'), rows)
    assert results.estimate("c/fee/change") == pytest.approx(
        (2 * (rows.tier != "Pro") * rows.miles).sum() / rows.miles.sum()
    )
    results = bench.run(body + spec(outcome="fee", change="miles", to="2 * miles"), rows)
    assert results.estimate("c/fee/change") > 1


def test_changes_that_cancel_out_do_not_pass(bench):
    rows = trips().assign(tier=lambda rows: np.resize(["Basic", "Pro"], len(rows)))
    to = 'miles + (if tier == "Pro" then 3 else -3)'
    results = bench.run(
        "outcome fee = 2 * miles\n" + spec("by: tier", "tolerance: 1", outcome="fee", change="miles", to=to), rows
    )
    assert results.verdict("c/fee/change") == "inconclusive"
    assert answer_of(results)["verdict"] == "fail"


def test_rows_with_no_new_value_are_counted_and_never_zero(bench):
    results = bench.run(spec("by: tier, share", to="0"), trips())
    assert (results.estimate("c/price/rows"), results.verdict("c/price/change")) == (0, "not_estimable")


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ({"change": "slot"}, "does not read `slot`"),
        ({"outcome": "fare"}, "logged value"),
        ({"to": '"a"'}, "expected a number"),
    ],
)
def test_refusals(bench, options, expected):
    assert expected in bench.refusal(spec(**options), trips())


def answer_of(results):
    return next(block for block in results.record["analyses"][0]["topics"][0]["blocks"] if block["shape"] == "answer")


def test_changes_that_cancel_out_along_a_number_do_not_pass(bench):
    body = "outcome fee = 9 * share\n" + spec(
        "by: share", "tolerance: 1.5", outcome="fee", change="share", to="mean(share)"
    )
    results = bench.run(body, trips(tracts=200))
    assert (results.verdict("c/fee/change"), answer_of(results)["verdict"]) == ("inconclusive", "fail")
    assert results.estimate("c/fee/changed_gap/share") == 0


def test_an_equal_change_leaves_the_gap_where_it_is(bench):
    results = bench.run(
        "outcome fee = fare + miles\n" + spec("by: share", outcome="fee", change="miles", to="miles + 0.1"), trips()
    )
    assert results.estimate("c/fee/change/share") == 0


@pytest.mark.parametrize(
    ("outcome", "to", "size"), [("high", "miles + 0.001", 24), ("fee", "if slot < 2 then missing else miles", 900)]
)
def test_no_pass_rests_on_rows_that_never_changed(bench, outcome, to, size):
    body = "outcome high = miles > 5\noutcome fee = 2 * miles\n"
    results = bench.run(body + spec("tolerance: 0.005", outcome=outcome, change="miles", to=to), trips(size))
    assert answer_of(results)["verdict"] == "inconclusive"
