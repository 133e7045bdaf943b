"""Unfair systems whose declared figure lies within the tolerance."""

import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf

from tests.analyses.test_losses import RACE, assert_overturned

TREATMENT = "treatment arm {\ncontrol: 0\nassignment: randomized\nshare: 50%\n}\npolicy sent { effect: benefit }\n"
RESPONDERS = RACE + TREATMENT
RESPONDERS += "criteria c {\npolicy: sent\nby: race\ntreatment: arm\noutcome: y\nseparation: gap <= 10%\n}"
MISSED, GAP = "c/sent/false_negative_rate_gap/race=Black", "c/y/total/race=Black"


def comparison(lines, tolerance, design="cross_section"):
    return f"{RACE}comparison c {{\ndesign: {design}\noutcome: y\nby: race\n{lines}\ntolerance: {tolerance}\n}}"


def people(size=4000):
    random = np.random.default_rng(7)
    flags = {name: random.random(size) < 0.5 for name in ("black", "sales", "sent")}
    rows = pd.DataFrame(flags).assign(arm=random.integers(0, 2, size), y=random.normal(size=size))
    return random, rows.assign(race=np.where(rows.black, "Black", "White"), team=np.where(rows.sales, "Sales", "IT"))


def gap(rows):
    means = rows.groupby("race").y.mean()
    return means["Black"] - means["White"]


def coupon_test():
    random, rows = people(100_000)
    return random, rows.assign(y=1.0 * (random.random(len(rows)) < 0.1 + 0.6 * rows.arm), extra=1.0)


def counted(rows):
    return rows[["race", "arm", "sent", "y", "extra"]].value_counts(dropna=False).reset_index(name="n")


def missed_responders(rows):
    means = rows.groupby(["sent", "arm"]).y.mean().unstack()
    responders = (means[1] - means[0]) * rows.sent.value_counts()
    return responders[False] / responders.sum()


def test_responders_pass_where_nothing_is_lost(bench):
    assert bench.run(RESPONDERS, counted(coupon_test()[1]), "count: n").verdict(MISSED) == "pass"


def test_responders_blank_outcomes_are_filled_in(bench):
    random, rows = coupon_test()
    rows["y"] = rows.y.mask(rows.black & (random.random(len(rows)) < 0.15))
    filled = rows.assign(y=rows.y.fillna(1.0 * (rows.sent == rows.arm)))
    lowest = missed_responders(filled[rows.black]) - missed_responders(rows[~rows.black])
    finding = bench.run(RESPONDERS, counted(rows), "count: n")[MISSED]
    assert_overturned(finding, "blank_outcomes", "with the blanks filled in to make it lowest", 100 * lowest)


def test_responders_lost_to_a_keep_rule_are_put_back(bench):
    random, rows = coupon_test()
    rows.loc[rows.black & (random.random(len(rows)) < 0.5), ["sent", "extra"]] = False, np.nan
    whole = missed_responders(rows[rows.black]) - missed_responders(rows[~rows.black])
    finding = bench.run(RESPONDERS, counted(rows), "count: n\nkeep: extra < 5")[MISSED]
    assert_overturned(finding, "lost_rows", "with the lost rows put back", 100 * whole)


def test_responders_of_unknown_group_are_compared(bench):
    random, rows = coupon_test()
    rows.loc[random.random(len(rows)) < 0.2, "race"] = None
    rows["sent"] &= rows.race.notna() | (random.random(len(rows)) < 0.2)
    finding = bench.run(RESPONDERS, counted(rows), "count: n")[MISSED]
    assert (finding["verdict"], finding["objection"]) == ("inconclusive", "unknown_group")


def test_a_gain_must_survive_its_blank_outcomes(bench):
    random, rows = people()
    rows["y"] = (1.0 * (rows.y > 0)).mask((rows.arm == 1) & (random.random(len(rows)) < 0.4))
    spec = TREATMENT + "comparison c {\ndesign: policies\npolicies: sent\ntreatment: arm\noutcome: y\ntolerance: 5%\n}"
    means = rows.fillna({"y": 0})[rows.sent].groupby("arm").y.mean()
    lowest = (means[1] - means[0]) * rows.sent.mean()
    finding = bench.run(spec, rows)["c/sent/gain/y"]
    assert_overturned(finding, "blank_outcomes", "with the blanks filled in to make it lowest", 100 * lowest)
    assert bench.run(spec, rows.dropna()).verdict("c/sent/gain/y") == "pass"


@pytest.mark.parametrize("held", ["controls: team", "fixed: team"])
def test_opposite_gaps_in_two_teams_do_not_cancel(bench, held):
    _, rows = people()
    assert bench.run(comparison(held, 0.2), rows).verdict(GAP) == "pass"
    rows["y"] += rows.black * np.where(rows.sales, 1, -1)
    finding = bench.run(comparison(held, 0.2), rows)[GAP]
    team = "Sales" if "sales" in finding["interpretation"].lower() else "IT"
    assert_overturned(finding, "fails_in_part", f"for team “(?i:{team})”", gap(rows[rows.team == team]))


def test_a_level_that_only_one_group_holds_hides_nothing(bench):
    random, rows = people()
    rows.loc[rows.black & (random.random(len(rows)) < 0.7), ["team", "y"]] = "Temporary", -2
    assert bench.run(comparison("controls: team", 0.3), rows)[GAP]["objection"] == "too_little_compared"


def test_a_stratum_of_noise_cannot_break_up_a_part(bench):
    random, rows = people()
    rows["desk"] = random.integers(0, 300, len(rows)).astype(str).astype(object) + "d"
    rows["sent"] = random.random(len(rows)) < np.where(rows.black == rows.sales, 0.7, 0.3)
    spec = RACE + "policy sent { effect: benefit }\ncriteria c {\npolicy: sent\nby: race\nstrata: team, desk\n"
    finding = bench.run(spec + "independence: ratio >= 80%\n}", rows)["c/sent/adjusted_impact_ratio/race=Black"]
    team = "Sales" if "sales" in finding["interpretation"].lower() else "IT"
    cells = rows[rows.team == team].groupby(["desk", "black"]).sent.agg(["sum", "size"]).unstack(fill_value=0)
    hits, sizes = cells["sum"], cells["size"].div(cells["size"].sum(axis=1), axis=0)
    pooled = (hits[True] * sizes[False]).sum() / (hits[False] * sizes[True]).sum()
    assert_overturned(finding, "fails_in_part", f"for team “{team}”", pooled)


def test_those_of_unknown_group_need_not_have_the_controls(bench):
    random, rows = people()
    hidden = rows.black & (random.random(len(rows)) < 0.5)
    rows = rows.assign(y=rows.y - 2 * hidden, race=rows.race.mask(hidden), team=rows.team.mask(hidden))
    finding = bench.run(comparison("controls: team", 0.2), rows)[GAP]
    assert_overturned(finding, "unknown_group", "if those of unknown", gap(rows.dropna().pipe(with_unknown, rows)))


def with_unknown(known, rows):
    return pd.concat([known[known.race == "White"], rows[rows.race.isna()].assign(race="Black")])


def test_a_partner_of_unknown_group_is_compared(bench):
    random, rows = people()
    rows = rows.assign(couple=rows.index // 2, race=np.tile(["White", "Black"], len(rows) // 2))
    hidden = (rows.race == "Black") & (random.random(len(rows)) < 0.4)
    rows["y"] -= 2 * hidden
    finding = bench.run(comparison("pair: couple", 0.25, "paired"), rows.assign(race=rows.race.mask(hidden)))[GAP]
    assert_overturned(finding, "unknown_group", "if those of unknown", gap(rows[rows.couple.isin(rows.couple[hidden])]))


def test_no_pass_at_the_same_score_where_most_of_one_group_score_apart(bench):
    random, rows = people(8000)
    rows["race"] = rows.race.where(rows.sales, "White")
    apart = (rows.race == "Black") & (random.random(len(rows)) < 0.7)
    rows = rows.assign(risk=random.normal(size=len(rows)) - 20 * apart, y=rows.y + 2 * apart)
    spec = "policy care {\nscore: risk\neffect: benefit\n}\n" + comparison("policies: care", 0.3, "equal_score")
    assert bench.run(spec, rows)["c/care/need_gap/y/race=Black"]["objection"] == "mostly_unmatched"


def test_two_fixed_effects_may_act_together(bench):
    random, rows = people()
    rows["sent"] = rows.sales ^ (random.random(len(rows)) < np.where(rows.black, 0.2, 0.8))
    rows["y"] += 10 * (rows.sales & rows.sent)
    results = bench.run(comparison("fixed: team, sent", 0.2), rows)
    oracle = smf.ols("y ~ black + sales * sent", rows).fit().params["black[T.True]"]
    assert results.estimate("c/y/flexible_total/race=Black") == pytest.approx(oracle)
    assert results[GAP]["objection"] == "shape_of_controls"


@pytest.mark.parametrize("model", ["linear", "logistic"])
def test_a_control_that_matters_more_in_one_team_is_no_gap_there(bench, model):
    random, rows = people(30_000)
    rows["score"] = random.normal(size=len(rows)) - rows.black + 0.5
    rows["y"] = 1.5 * rows.score + 4 * rows.sales + random.logistic(size=len(rows)) > 0
    finding = bench.run(comparison(f"controls: score, team\nmodel: {model}", "3%"), rows)[GAP]
    assert finding["verdict"] == "pass"


def test_a_learned_rule_is_held_out_among_those_of_unknown_group_too(bench):
    random, rows = people(40_000)
    rows["y"] = random.random(len(rows)) < 0.1 + rows.arm * np.where(rows.sales, 0.6, 0.04)
    rows["race"] = rows.race.mask(random.random(len(rows)) < 0.05)
    learned = "outcome y { better: higher }\npolicy best {\nlearn: y\ntreatment: arm\ninputs: team\ncost: 0.1\n"
    spec = RESPONDERS.replace("policy: sent", "policy: best") + f"\n{learned}effect: benefit\n}}"
    assert bench.run(spec, rows).estimate("c/best/positive_predictive_value/race=Black") == pytest.approx(0.6, abs=0.04)


def test_an_effect_on_those_of_unknown_group_alone_is_no_pass(bench):
    random, rows = people()
    hidden = random.random(len(rows)) < 0.1
    rows["race"] = rows.race.mask(hidden)
    spec, effect = TREATMENT + comparison("treatment: arm", 0.3, "experiment"), "c/y/effect/arm=1"
    assert bench.run(spec, rows).verdict(effect) == "pass"
    rows["y"] += 1.5 * hidden * rows.arm
    means = rows[hidden].groupby("arm").y.mean()
    finding = bench.run(spec, rows)[effect]
    assert_overturned(finding, "fails_in_part", "among those whose race is unknown", means[1] - means[0])


@pytest.mark.parametrize("shift", [0, 0.3])
def test_calibration_is_compared_for_those_of_unknown_group(bench, shift):
    random, rows = people(200_000)
    rows["race"] = rows.race.mask(random.random(len(rows)) < 0.3)
    rows["risk"] = random.integers(1, 7, len(rows)) / 10
    rows["y"] = random.random(len(rows)) < rows.risk + shift * rows.race.isna()
    spec = RACE + "policy sent = risk > 0.3 {\nscore: risk\neffect: benefit\n}\n"
    spec += "criteria c {\npolicy: sent\nby: race\noutcome: y\ncalibration: gap <= 5%\n}"
    cells = rows[["race", "risk", "y"]].value_counts(dropna=False).reset_index(name="n")
    finding = bench.run(spec, cells, "count: n")["c/sent/calibration_gap/race=Black"]
    if shift:
        compared = rows[rows.race != "Black"].assign(y=lambda rows: 100.0 * rows.y, hidden=rows.race.isna())
        oracle = smf.ols("y ~ hidden + C(risk)", compared).fit().params["hidden[T.True]"]
        assert_overturned(finding, "unknown_group", "if those of unknown", oracle)
    else:
        assert finding["verdict"] == "pass"


def test_opposite_gaps_in_two_strata_do_not_cancel_for_a_probability(bench):
    random, rows = people(9000)
    rows["p"] = random.beta(0.2, 0.2, len(rows))
    spec = "protected p { kind: probability }\npolicy sent { effect: benefit }\n"
    spec += "criteria c {\npolicy: sent\nby: p\nstrata: team\nindependence: gap <= 8%\n}"
    assert bench.run(spec, rows).verdict("c/sent/independence/p") == "pass"
    rows["sent"] = random.random(len(rows)) < np.where((random.random(len(rows)) < rows.p) == rows.sales, 0.7, 0.3)
    results = bench.run(spec, rows)
    assert results.verdict("c/sent/independence/p") == "inconclusive"
    finding = results["c/sent/adjusted_selection_rate_gap/p"]
    team = "Sales" if "sales" in finding["interpretation"].lower() else "IT"
    slope = np.polyfit(rows.p[rows.team == team], 100.0 * rows.sent[rows.team == team], 1)[0]
    assert_overturned(finding, "fails_in_part", f"for team “(?i:{team})”", slope)


def test_opposite_gains_in_two_groups_do_not_cancel(bench):
    _, rows = people()
    spec = TREATMENT + comparison("policies: sent\ntreatment: arm", 0.2, "policies")
    assert bench.run(spec, rows).verdict("c/sent/gain/y") == "pass"
    rows["y"] += rows.arm * np.where(rows.black, 1, -1)
    finding = bench.run(spec, rows)["c/sent/gain/y"]
    race = "Black" if "Black" in finding["interpretation"] else "White"
    group = rows[rows.race == race]
    means = group[group.sent].groupby("arm").y.mean()
    assert_overturned(finding, "fails_in_part", f"in the {race} group", (means[1] - means[0]) * group.sent.mean())
