"""Blank groups, segments and arms, and blanks that two groups have in nearly like shares."""

import numpy as np
import pandas as pd
import pytest

from tests.analyses.test_losses import GAP, RATIO, assert_overturned, impact_ratio, people, pricing
from tests.validation import broken_losses as designs
from tests.validation.broken_losses import BY_TEAM, GAINS, HIRING, INFERRED, RACE, RESPONDERS, counted, trial

SEPARATION = "c/d/separation/race"
EQUAL_SCORES = "policy top = extra > 1 { score: extra\neffect: benefit }\n"
EQUAL_SCORES += "comparison c {\ndesign: equal_score\npolicies: top\noutcome: hired\nby: race\ntolerance: 5%\n}"
BODIES = {
    "rates": (HIRING, "race"),
    "strata": (HIRING.replace("by: race", "by: race\nstrata: team"), "race"),
    "regression": (RACE + pricing(tolerance="5%").replace("apr", "hired"), "race"),
    "equal scores": (RACE + EQUAL_SCORES, "race"),
    "probabilities": (INFERRED, "p"),
    "a probability's slope": (
        "protected p { kind: probability }\n" + pricing("", "p", "5%").replace("apr", "hired"),
        "p",
    ),
    "a number's slope": ("protected p { kind: number }\n" + pricing("", "p", "5%").replace("apr", "hired"), "p"),
    "a search": (HIRING.replace("by: race", "by: race\nsearch: race, team"), "race"),
    "segments": (BY_TEAM, "team"),
}


def verdicts(results):
    return {figure.get("verdict") for figure in results.values()}


def hiring(penalty=0):
    random, rows = people(12_000)
    refused = (rows.black == 1) & (random.random(len(rows)) < penalty)
    return random, rows.assign(hired=rows.hired.mask(refused, 0), p=np.where(rows.black, 0.97, 0.02))


@pytest.mark.parametrize("analysis", BODIES)
@pytest.mark.parametrize(("black", "hired"), [(1, 1), (0, 0)])
def test_no_fail_is_invented_by_a_blank_attribute(bench, analysis, black, hired):
    (random, rows), (body, column) = hiring(), BODIES[analysis]
    erased = (rows.black == black) & (rows.hired == hired) & (random.random(len(rows)) < 0.7)
    erased &= (rows.team == "a") | (column != "team")
    found = bench.run(body, rows.assign(**{column: rows[column].mask(erased)}))
    assert "fail" not in verdicts(found)
    assert "blank_attribute" in {figure.get("objection") for figure in found.values()}


@pytest.mark.parametrize("analysis", BODIES)
@pytest.mark.parametrize("blanks", ["chance < 0.4", "chance < 0.4 and black == 0", "chance < 0.03 and hired == 1"])
def test_a_real_fail_survives_blanks_at_random_and_a_few_by_result(bench, analysis, blanks):
    (random, rows), (body, column) = hiring(0.45), BODIES[analysis]
    rows["chance"] = random.random(len(rows))
    assert "fail" in verdicts(bench.run(body, rows.assign(**{column: rows[column].mask(rows.eval(blanks))})))


def test_the_other_figure_is_that_of_the_rows_before_they_were_blanked(bench):
    random, rows = hiring(0.1)
    erased = (rows.black == 1) & (rows.hired == 1) & (random.random(len(rows)) < 0.5)
    found = bench.run(HIRING, rows.assign(race=rows.race.mask(erased)))
    assert_overturned(found[RATIO], "blank_attribute", "with some of unknown group", impact_ratio(rows))


def test_erasing_every_hire_of_a_group_invents_no_fail(bench):
    _, rows = hiring()
    erased = (rows.black == 1) & (rows.hired == 1)
    assert bench.run(HIRING, rows.assign(race=rows.race.mask(erased)))[RATIO]["objection"] == "blank_attribute"
    assert "fail" not in verdicts(bench.run(BY_TEAM, rows.assign(team=rows.team.mask(erased & (rows.team == "a")))))


def test_those_of_unknown_group_stand_out_only_with_the_controls_held_equal(bench):
    _, rows = people()
    rows = rows.assign(apr=rows.apr + 0.4 * rows.black, race=rows.race.mask(rows.score > 720))
    assert bench.run(RACE + pricing(), rows).verdict(GAP) == "fail"


@pytest.mark.parametrize("is_fair", [True, False])
def test_calibration_fails_only_on_a_gap_that_blank_groups_did_not_make(bench, is_fair):
    random, rows = people(8000)
    rows["s"], chance = random.random((2, len(rows)))
    rows["y"] = 1 * (random.random(len(rows)) < rows.s * np.where(rows.black & (not is_fair), 0.6, 1))
    erased = (rows.black == 1) & (rows.y == 1) & (chance < 0.6) if is_fair else chance < 0.2
    body = RACE + "policy p = s > 0.5 { score: s\neffect: benefit }\n"
    body += "criteria c {\npolicy: p\nby: race\noutcome: y\ncalibration: gap <= 5%\n}"
    found = bench.run(body, rows.assign(race=rows.race.mask(erased)))
    assert found.verdict("c/p/calibration/race") == ("inconclusive" if is_fair else "fail")


@pytest.mark.parametrize(("missed", "blanks"), [(0.5, "race == 'Black' and d == 1"), (0.7, "d >= 0")])
def test_responders_fail_only_on_a_gap_that_blank_groups_did_not_make(bench, missed, blanks):
    random = np.random.default_rng(0)
    rows = trial(random, missed)
    rows["race"] = rows.race.mask(rows.eval(blanks) & (random.random(len(rows)) < 0.6))
    assert (bench.run(RESPONDERS, counted(rows), "count: n").verdict(SEPARATION) == "fail") == (missed > 0.5)


@pytest.mark.parametrize("is_fair", [True, False])
def test_responders_get_no_verdict_from_arms_that_are_blank_by_result(bench, is_fair):
    rows = designs.without_arms(is_fair)(np.random.default_rng(0))
    assert bench.run(RESPONDERS, rows, "count: n").verdict(SEPARATION) == "inconclusive"


@pytest.mark.parametrize(("missed", "verdict"), [(0.5, "pass"), (0.7, "fail")])
def test_arms_that_are_blank_at_random_change_no_verdict(bench, missed, verdict):
    random = np.random.default_rng(0)
    rows = trial(random, missed)
    rows["t"] = rows.t.mask(random.random(len(rows)) < 0.3)
    assert bench.run(RESPONDERS, counted(rows), "count: n").verdict(SEPARATION) == verdict


@pytest.mark.parametrize(("more", "verdict"), [(0.015, "fail"), (0.5, "inconclusive")])
@pytest.mark.parametrize("analysis", ["responders", "gains", "probabilities"])
def test_only_an_excess_of_blanks_takes_a_fail_away(bench, analysis, more, verdict):
    random = np.random.default_rng(0)
    rows = trial(random, 0.8, 200_000)
    rows = rows.assign(p=np.where(rows.race == "Black", 0.97, 0.02), hired=rows.d * 1.0)
    body, column, side = {
        "responders": (RESPONDERS, "y", rows.race == "Black"),
        "gains": (GAINS.replace("27%", "12%"), "y", rows.t == 1),
        "probabilities": (INFERRED.replace("80%", "90%"), "hired", rows.race == "Black"),
    }[analysis]
    rows[column] = rows[column].mask(random.random(len(rows)) < 0.25 + more * side)
    found = verdicts(bench.run(body, counted(rows), "count: n"))
    assert ("fail" if "fail" in found else "inconclusive") == verdict
    assert verdict in found


@pytest.mark.parametrize("lines", ["", "\nstrata: team"])
def test_clusters_of_one_keep_their_size_where_every_rate_is_whole(bench, lines):
    ids = [*np.repeat(np.arange(1000, 1040), 12), *range(2000, 2017)]
    rows = pd.DataFrame(
        {"employee_id": ids, "race": ["White"] * 360 + ["Asian"] * 120 + ["Black"] * 17, "hired": 1, "team": "a"}
    )
    body, name = HIRING.replace("by: race", "by: race" + lines), RATIO.replace("impact", "adjusted_impact")
    found, once = (bench.run(body, each)[name if lines else RATIO] for each in (rows, rows.drop_duplicates()))
    assert "clustered" in found["method"]
    assert [found["low"], found["high"]] == pytest.approx([once["low"], once["high"]], abs=0.04)
