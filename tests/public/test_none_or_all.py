"""That none or all of a group were selected is each member's outcome."""

import numpy as np
import pandas as pd
import pytest

import auditlang
from auditlang.public import suppression
from auditlang.results.stored import answers
from tests.public import recovery
from tests.public.recovery import Reader

HEAD = """audit "Synthetic decisions" { date: 2027-01-04 }
data rows = "rows.csv" because "Every office."
population everyone { from: rows }
protected race { reference: "Ash" }
protected sex
outcome good
outcome won = hired == 1
policy called { effect: benefit }
policy hired { effect: benefit }
"""


def criteria(*settings):
    return "\n".join(["criteria c {", "by: race", *settings, "}"])


RATES = criteria("policy: hired", "independence: ratio >= 80%")
QUESTIONS = {
    "rates": RATES,
    "errors": criteria("policy: hired", "outcome: good", "separation: gap <= 10%", "sufficiency: gap <= 10%"),
    "strata": criteria("policy: hired", "strata: team", "independence: ratio >= 80%"),
    "law": criteria("policy: hired", "standard: nyc_ll144").replace("by: race", "by: sex, race"),
    "funnel": criteria("policy: called, hired", "standard: four_fifths"),
    "lending": criteria("policy: hired", "standard: fair_lending"),
    "model": "comparison c {\ndesign: cross_section\noutcome: won\nby: race\n}",
}


def candidates(exceptions, is_all=False, size=305):
    """In the third group, none were hired, or all were, but for so many exceptions."""
    race = np.repeat(["Ash", "Beech", "Cedar"], [900, 600, size])
    at = np.arange(len(race))
    rows = pd.DataFrame({"race": race, "good": at % 2, "team": np.resize(["x", "y", "z"], len(race))})
    rows["sex"] = np.resize(["Female", "Female", "Male", "Male"], len(race))
    rows["called"], rows["hired"] = 1 * (at % 5 < 4), 1 * (at % 5 < np.where(race == "Ash", 3, 2))
    rows.loc[race == "Cedar", ["called", "hired"]] = 1 * ((np.arange(size) < exceptions) != is_all)[:, None] * [1, 1]
    return rows


def published(question, rows):
    return auditlang.run(HEAD + question, {"rows": rows}, public=True)


@pytest.mark.parametrize("is_all", [False, True])
@pytest.mark.parametrize("size", [10, 50, 305])
def test_a_reader_cannot_tell_that_there_was_no_exception(is_all, size):
    rows = candidates(0, is_all, size)
    known = rows[["race", "sex", "hired"]].assign(everyone=1)
    possible = pd.concat([known.assign(hired=0), known.assign(hired=1)])
    reader = Reader(known, published(RATES, rows).record, {"c": "everyone"}, possible)
    least, most = reader.range_of(reader.where("everyone", "race=Cedar", "hired", (1 - is_all, None)))
    assert least < 0.01
    assert most > 8.99


def test_a_bound_is_published_in_its_place():
    public = published(QUESTIONS["funnel"], candidates(0, size=50))
    bounds = {"selected": "0 to 9", "selection_rate": "0% to 18%", "four_fifths_ratio": "0.00 to 0.30"}
    for measure, bound in bounds.items():
        figure = public[f"c/hired/{measure}/race=Cedar"]
        assert figure.estimate is None
        assert figure.reason.endswith(f"it lies from {bound}")
    assert published(RATES, candidates(0, True, 50))["c/hired/selection_rate/race=Cedar"].reason.endswith("82% to 100%")
    assert public["c/hired/selection_rate/race=Beech"].estimate == 0.4


@pytest.mark.parametrize("is_all", [False, True])
@pytest.mark.parametrize("name", ["errors", "law", "funnel"])
def test_nor_do_error_rates_or_the_counts_of_a_standard_tell_it(name, is_all):
    rows = candidates(0, is_all)
    record = published(QUESTIONS[name], rows).record
    counted = ("assessed", "selected", "share_of_selected", *recovery.RATES)
    starts = ("everyone/", *(f"c/hired/{measure}/" for measure in counted))
    record["figures"] = [own for own in record["figures"] if own["id"].startswith(starts)]
    known = rows[["race", "sex", "good", "hired"]].assign(everyone=1)
    reader = Reader(known, record, {"c": "everyone"}, pd.concat([known.assign(hired=0), known.assign(hired=1)]))
    least, most = reader.range_of(reader.where("everyone", "race=Cedar", "hired", (1 - is_all, None)))
    assert least < 0.01
    assert most > 8.99
    assert "undefined" not in str(record["analyses"])


@pytest.mark.parametrize("is_all", [False, True])
@pytest.mark.parametrize("name", ["rates", "strata", "lending", "model"])
def test_no_figure_table_chart_or_sentence_tells_none_from_a_few(name, is_all):
    none, few = (published(QUESTIONS[name], candidates(exceptions, is_all)).record for exceptions in (0, 2))
    assert none == few


def outline(record):
    """Which figures there are, and every verdict."""
    return {own["id"]: own.get("verdict") for own in record["figures"]}, [own["verdict"] for own in answers(record)]


@pytest.mark.parametrize("name", ["errors", "funnel"])
def test_neither_a_verdict_nor_a_missing_figure_tells_none_from_a_few(name):
    none, few = (published(QUESTIONS[name], candidates(exceptions)).record for exceptions in (0, 4))
    assert outline(none) == outline(few)
    assert "not_estimable" not in str(none)


@pytest.mark.parametrize("name", ["rates", "strata", "errors"])
def test_nor_where_nobody_at_all_was_selected(name):
    rows = candidates(0).assign(hired=0)
    few = rows.assign(hired=1 * rows.index.isin([0, 1, 900, 901, 1500, 1501]))
    assert outline(published(QUESTIONS[name], rows).record) == outline(published(QUESTIONS[name], few).record)


def test_a_question_that_a_hidden_zero_leaves_not_estimable_reads_inconclusive():
    question = criteria("policy: hired", "outcome: good", "sufficiency: ratio >= 80%")
    assert (
        auditlang.run(HEAD + question, {"rows": candidates(0)})["c/hired/sufficiency/race"].verdict == "not_estimable"
    )
    public = published(question, candidates(0))
    assert public["c/hired/sufficiency/race"].verdict == "inconclusive"
    assert [own["verdict"] for own in answers(public.record)] == ["inconclusive"]


def test_one_with_nothing_to_compare_is_still_not_estimable():
    public = published(RATES, candidates(0).assign(race="Ash"))
    assert [own["verdict"] for own in answers(public.record)] == ["not_estimable"]


@pytest.mark.parametrize("exceptions", [0, 100])
def test_a_shown_failure_is_not_passed_off_as_the_worst(exceptions):
    (answer,) = answers(published(RATES, candidates(exceptions)).record)
    assert answer["verdict"] == "fail"
    assert ("A comparison that is not shown may be worse." in answer["summary"]) == (exceptions == 0)


def test_a_summary_does_not_tell_which_small_count_is_least():
    rows = candidates(0).assign(hired=lambda rows: 1 * (rows.race == "Ash") * (rows.good))

    def summaries(*hired):
        few = rows.copy()
        few.loc[list(hired), ["called", "hired"]] = 1
        return [own["summary"] for own in answers(published(QUESTIONS["funnel"], few).record)]

    beech_is_least = summaries(900, 1500, 1501, 1502)
    assert any("withheld" in summary for summary in beech_is_least)
    assert beech_is_least == summaries(900, 901, 902, 1500)


def test_the_bound_is_given_where_there_are_too_many_small_counts_to_search(monkeypatch):
    monkeypatch.setattr(suppression, "MOST_WORK", 0)
    public = published(QUESTIONS["funnel"], candidates(0))
    assert public["c/hired/selected/race=Cedar"].reason.endswith("it lies from 0 to 9")
    assert public["c/hired/assessed/race=Cedar"].withheld


@pytest.mark.parametrize("hired", [0, 1])
def test_nor_is_it_said_of_everyone(hired):
    public = published(RATES, candidates(0).assign(hired=hired))
    assert all(own.withheld for own in public.values() if "/selection_rate/" in own.id)
    assert public["c/hired/selection_rate/race=Ash"].reason.endswith("99% to 100%" if hired else "0% to 1%")


def test_nor_of_all_who_reached_a_stage():
    rows = candidates(100)
    public = published(QUESTIONS["funnel"], rows.assign(hired=rows.called))
    assert public["c/hired/stage/selection_rate/race=Ash"].withheld


def test_nor_of_the_members_by_probability():
    rows = candidates(0).assign(p=lambda rows: 1.0 * (rows.race == "Cedar"))
    question = "protected p { kind: probability }\n" + RATES.replace("by: race", "by: p")
    assert published(question, rows)["c/hired/impact_ratio/p"].withheld


def test_a_zero_that_is_nobodys_outcome_is_shown():
    assert published(RATES, candidates(100))["everyone/unknown/race"].estimate == 0
