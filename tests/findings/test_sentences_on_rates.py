import numpy as np
import pandas as pd
import pytest
from statsmodels.stats.proportion import confint_proportions_2indep

import auditlang
from auditlang.authoring.review.design import review_spec
from auditlang.diagnostics import AuditError
from auditlang.runner import open_audit

SAYS = 'says: "got {a} call", "got no call"'


def counted(cells):
    """Each cell is a race, an outcome, the number selected and the number in all."""
    return pd.concat(
        pd.DataFrame({"race": race, "fit": fit, "call": np.arange(size) < selected})
        for race, fit, selected, size in cells
    )


def spec(asked, policy="effect: benefit", population=""):
    return (
        f'audit "A test"\ndata rows = "rows.csv"\npopulation {{\nfrom: rows\nunit: "applicant"\n{population}\n}}\n'
        f'protected race {{ reference: "White" }}\noutcome fit {{ says: "were fit", "were unfit" }}\n'
        f"policy call {{\n{policy}\n}}\ncriteria c {{\npolicy: call\nby: race\n{asked}\n}}\n"
    )


def answer(text, rows, **options):
    record = auditlang.run(text, data={"rows": rows}, **options).record
    blocks = (block for topic in record["analyses"][0]["topics"] for block in topic["blocks"])
    found = next(block for block in blocks if block["shape"] == "answer")
    return found, next(figure for figure in record["figures"] if figure["id"] == found["findings"][0]), record


UNSETTLED = counted([("Black", True, 157, 2435), ("White", True, 235, 2435)])
ERRING = counted(
    [("Black", True, 600, 1000), ("Black", False, 50, 1000), ("White", True, 800, 1000), ("White", False, 400, 1000)]
)


@pytest.mark.parametrize("public", [False, True])
def test_an_inconclusive_answer_gives_its_estimate_in_the_specs_words(public):
    found, _, _ = answer(spec("independence: ratio >= 80%", f"effect: benefit\n{SAYS}"), UNSETTLED, public=public)
    low, high = confint_proportions_2indep(157, 2435, 235, 2435, method="score", compare="ratio", correction=False)
    assert (found["verdict"], found["worse_off"]) == ("inconclusive", "Black")
    said = f"Black applicants got {{a}} call 0.67 times as often as White applicants ({low:.2f} to {high:.2f}): 6.4%"
    assert found["summary"].startswith(said)
    assert "Chance does not explain" in found["summary"]
    assert "true ratio is under 0.80" in found["summary"]


@pytest.mark.parametrize(
    ("effect", "is_reversed", "measure", "worse_off"),
    [
        ("benefit", False, "false_negative_rate_gap", "Black"),
        ("harm", False, "false_positive_rate_gap", "White"),
        ("benefit", True, "false_positive_rate_gap", "Black"),  # the outcome is what the decision avoids
    ],
)
def test_an_answer_on_errors_leads_with_those_who_were_wronged(effect, is_reversed, measure, worse_off):
    rows = ERRING.assign(fit=ERRING.fit ^ is_reversed)
    found, lead, _ = answer(spec("outcome: fit\nseparation: gap <= 5%", f"effect: {effect}"), rows)
    assert (lead["id"], found["worse_off"]) == (f"c/call/{measure}/race=Black", worse_off)


def test_nothing_more_is_asked_of_a_complete_population():
    sampled, complete = (
        answer(spec("independence: ratio >= 80%", population=line), UNSETTLED)[1] for line in ("", "complete: true")
    )
    assert "times the data" in sampled["power"]["summary"]
    assert "the data" not in complete["power"]["summary"]
    assert (complete["low"], complete["power"]["data_multiple"]) == (sampled["low"], None)


def test_an_inconclusive_finding_says_how_far_its_checks_move_it():
    rows = pd.concat([UNSETTLED, counted([(None, True, 20, 40)])])
    _, lead, _ = answer(spec("independence: ratio >= 80%"), rows)
    ends = (157 / 2435) / (255 / 2475), (177 / 2475) / (235 / 2435)
    assert (lead["verdict"], lead["robustness"]["label"]) == ("inconclusive", None)
    assert f"between {ends[0]:.2f} and {ends[1]:.2f} in every check" in lead["robustness"]["summary"]


def test_a_standard_leads_with_the_lowest_ratio_and_its_group():
    found, _, record = answer(spec('standard: four_fifths\nlabel: "calls by race"'), UNSETTLED)
    assert found["headline"].startswith("The lowest impact ratio is 0.67 (")
    assert found["headline"].endswith("for Black applicants.")
    assert record["analyses"][0]["title"] == "Calls by race"


def test_advice_on_the_spec_is_given_by_check_and_not_by_the_report():
    text = spec("standard: fair_lending")
    with open_audit(text, {"rows": ERRING}) as audit:
        assert any("`inputs`" in remark.fix for remark in review_spec(audit.plan))
        assert "`" not in str(audit.record()["analyses"])


def test_a_label_tells_apart_questions_that_read_alike():
    text = spec('independence: ratio >= 80%\nlabel: "In spring"')
    text += 'criteria d {\npolicy: call\nby: race\nindependence: gap <= 5%\nlabel: "In fall"\n}'
    assert answer(text, UNSETTLED)[0]["question"].startswith("In spring: Were applicants selected by")


def test_says_needs_both_of_its_phrases():
    with pytest.raises(AuditError, match="and then its opposite"):
        answer(spec("", 'effect: benefit\nsays: "were called"'), UNSETTLED)


def test_the_raw_gap_stands_beside_the_one_at_the_same_score(bench):
    random = np.random.default_rng(0)
    rows = pd.DataFrame({"group": random.choice(["A", "B"], 2000, p=[0.6, 0.4]), "score": random.normal(size=2000)})
    rows["score"] += rows.group == "B"
    rows["need"] = rows.score - 0.5 * (rows.group == "B") + random.normal(size=2000)
    body = "policy p {\nscore: score\nbudget: 10%\neffect: benefit\n}\n"
    body += "comparison c {\ndesign: equal_score\npolicies: p\noutcome: need\nby: group\n}"
    finding = bench.run(body, rows)["c/p/need_gap/need/group=B"]
    means = rows.groupby("group").need.mean()
    assert f"With nothing held equal, the figure is {means.B - means.A:.3f} higher" in finding["statement"]
    assert finding["worse_off"] == "A"


THREE_GROUPS = counted([("Black", True, 300, 1000), ("Hispanic", True, 350, 1000), ("White", True, 600, 1000)])


def test_a_failing_answer_names_every_group_that_is_worse_off():
    found, _, _ = answer(spec("independence: gap <= 5%"), THREE_GROUPS)
    assert found["worse_off"] == "Black"
    assert found["summary"].endswith("The question also fails for Hispanic against White.")


def test_a_lenders_denials_are_never_called_selections():
    found, lead, record = answer(spec("independence: gap <= 5%\nstandard: fair_lending", "effect: harm"), THREE_GROUPS)
    assert (found["heading"], lead["subject"][:15]) == ("Similar denial rates (independence)", "Denial rate gap")
    assert "selection rate" not in str([record["analyses"][0]["topics"], record["shows"]]).lower()


@pytest.mark.parametrize(("done", "name"), [("denied", "Denial"), ("laid off", "Layoff")])
def test_a_named_harm_is_not_called_a_selection_under_no_standard(done, name):
    policy = f'effect: harm\nsays: "were {done}", "were spared"'
    _, lead, record = answer(spec("independence: gap <= 5%", policy), THREE_GROUPS)
    assert lead["subject"].startswith(f"{name} rate gap")
    assert "selection rate" not in str([record["analyses"][0]["topics"], record["shows"]]).lower()
