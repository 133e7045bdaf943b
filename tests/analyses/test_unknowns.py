"""Groups, levels and scores that only say "not known", and may follow from the result."""

import numpy as np
import pandas as pd
import pytest

import auditlang
from auditlang.aggregates.unknown_labels import LabelKind, label_kinds
from tests.validation import broken_polls

HEAD = 'audit "t"\ndata rows = "rows"\npopulation { from: rows }\nprotected sex\n'
RATIO = "independence: ratio >= 80%"
RATES = f"policy y {{ effect: benefit }}\ncriteria c {{\npolicy: y\nby: sex\n{RATIO}\n}}"
GAP = "outcome y {{ better: higher }}\ncomparison c {{\ndesign: {}\noutcome: y\nby: sex\ntolerance: 5%\n}}".format
SCORED = "policy p = s > 0.5 { score: s\neffect: benefit }\n"
BODIES = {
    "rates": RATES,
    "regression": GAP("cross_section"),
    "pairs": GAP("paired\npair: pair"),
    "equal scores": SCORED + GAP("equal_score\npolicies: p"),
    "calibration": SCORED + "criteria c {\npolicy: p\nby: sex\noutcome: y\ncalibration: gap <= 5%\n}",
}
HELD = {"strata": RATES.replace("by: sex", "by: sex\nstrata: team"), "control": GAP("cross_section\ncontrols: team")}
WOMEN_HIRED, MEN_REFUSED = "sex == 'Women' and y == 1", "sex == 'Men' and y == 0"


def people(penalty=0, size=8000):
    random = np.random.default_rng(0)
    rows = pd.DataFrame({"pair": np.arange(size) // 2, "sex": np.tile(["Men", "Women"], size // 2)})
    rows["s"], rows["team"] = random.uniform(0.3, 0.7, size), random.choice(["Sales", "Stores", "Works"], size)
    return rows.assign(y=1 * (random.random(size) < rows.s - penalty * (rows.sex == "Women")), luck=random.random(size))


def hidden(rows, where, share, label=None, column="sex"):
    return rows.assign(**{column: rows[column].mask(rows.eval(where) & (rows.luck < share), label)})


def answer(body, rows, head=HEAD, **more):
    return auditlang.run(head + body, {"rows": rows, **more}).answers[0]


@pytest.mark.parametrize("analysis", BODIES)
@pytest.mark.parametrize("label", [None, "Unknown", "-99"])
def test_a_group_that_is_hidden_by_result_makes_no_fail(analysis, label):
    assert answer(BODIES[analysis], hidden(people(), WOMEN_HIRED, 0.5, label)).verdict == "inconclusive"
    assert answer(BODIES[analysis], hidden(people(0.25), "y >= 0", 0.2, label)).verdict == "fail"


def test_the_hidden_members_of_the_reference_are_set_against_their_partners():
    head = HEAD.replace("protected sex", 'protected sex { reference: "Men" }')
    assert answer(BODIES["pairs"], hidden(people(), MEN_REFUSED, 0.5), head).verdict == "inconclusive"


@pytest.mark.parametrize("label", [None, "Unknown"])
@pytest.mark.parametrize(("extra", "where", "share"), [(0, "east and y", 0.9), (0.5, "luck >= 0", 0.2)])
def test_polls_fail_only_on_a_gap_that_hidden_groups_did_not_make(label, extra, where, share):
    random = np.random.default_rng(0)
    rows = broken_polls.city(random, 80, 6)
    rows["y"], rows["luck"] = (random.random(80) < 0.5)[rows.point], random.random(80)[rows.point]
    rows = broken_polls.raised(random, rows, rows.y * 0.6 + rows.east * extra, 1)
    rows = hidden(rows.assign(sex=np.where(rows.east, "Women", "Men")), where, share, label)
    assert answer(broken_polls.BODY.replace("east", "sex"), rows).verdict == ("fail" if extra else "inconclusive")


@pytest.mark.parametrize("label", [None, "Unknown"])
@pytest.mark.parametrize(("penalty", "where"), [(0, WOMEN_HIRED), (0.25, "y >= 0")])
def test_caps_establish_only_a_gap_that_hidden_groups_did_not_make(label, penalty, where):
    rows = hidden(people(penalty), where, 0.5, label).eval("m = 1 + y").eval("fare = 10 * m * s").assign(q=1)
    body = "outcome fare { better: lower }\nsurge c {\ndesign: caps\noutcome: fare\nmultiplier: m\nquantity: q\n"
    summary = answer(body + "by: sex\ncaps: 1.5\n}", rows).summary
    assert ("No difference is established" in summary) == (not penalty)


@pytest.mark.parametrize(
    ("picked", "verdict"), [((9200, 440, 360), "inconclusive"), ((9500, 400, 100), "fail"), ((8832, 768, 400), "pass")]
)
def test_a_few_of_unknown_group_may_be_half_of_a_small_one(picked, verdict):
    body = 'data pool = "pool"\npopulation everyone { from: pool }\ncomparison c {\ndesign: benchmark\n'
    body += f"against: everyone\nby: sex\neffect: benefit\n{RATIO}\n}}"
    rows, pool = (pd.DataFrame({"sex": np.repeat(["Men", "Women", None], n)}) for n in (picked, (18400, 1600, 0)))
    assert answer(body, rows, pool=pool).verdict == verdict


@pytest.mark.parametrize("label", ["U", "?", "0", "-99", "-1", "999", "-"])
def test_a_code_beside_words_says_that_the_group_is_unknown(label):
    for others in (["F", "M"], ["Tamil", "Hindi"]):
        assert label_kinds([*others, label])[-1] is LabelKind.CODE
    assert answer(RATES, hidden(people(), "y == 0", 0.2, label)).verdict == "inconclusive"


@pytest.mark.parametrize(
    "labels",
    [
        "0 1",
        "0 1 2",
        "0 1 Unknown",
        "-1 1",
        "-1 0 1",
        "0 1-2 3+",
        "0 Low High",
        "-25 25to40 40plus",
        "+ -",
        "R S U",
        "0 A B",
        "0 Yes",
    ],
)
def test_a_real_group_is_no_code(labels):
    assert LabelKind.CODE not in label_kinds(labels.split())


@pytest.mark.parametrize("line", ['group: "U"', 'reference: "U"'])
def test_a_code_that_the_spec_names_can_fail(line):
    head = HEAD.replace("protected sex", f"protected sex {{ {line} }}")
    assert answer(RATES, hidden(people(), "y == 0", 0.2, "U"), head).verdict == "fail"


@pytest.mark.parametrize("analysis", HELD)
@pytest.mark.parametrize(
    ("penalty", "where", "share", "verdict"),
    [
        (0, WOMEN_HIRED, 0.5, "inconclusive"),
        (0.2, "y == 0", 1, "inconclusive"),
        (0.2, "sex == 'Women' and y == 0", 0.55, "inconclusive"),
        (0, "y == 0", 0.9, "pass"),
        (0, "y >= 0", 0.2, "pass"),
        (0.2, "y >= 0", 0.2, "fail"),
    ],
)
def test_an_unknown_level_neither_makes_nor_hides_a_gap(analysis, penalty, where, share, verdict):
    assert answer(HELD[analysis], hidden(people(penalty), where, share, "Unknown", "team")).verdict == verdict


@pytest.mark.parametrize("analysis", HELD)
def test_an_unknown_level_that_explains_a_gap_keeps_its_pass(analysis):
    rows = people(size=20_000)
    is_new = rows.luck < np.where(rows.sex == "Women", 0.6, 0.1)
    rows = rows.assign(team=rows.team.mask(is_new, "Unknown"), y=rows.y.mask(is_new & (rows.s > 0.55), 0))
    assert answer(HELD[analysis], rows).verdict == "pass"


@pytest.mark.parametrize("policy", ["= s > 0.5 {", "{ score: s\nbudget: 30%\n", "= s >= 0.5 { score: s\n"])
@pytest.mark.parametrize("code", [-999, 9999])
def test_a_code_in_a_score_is_refused(policy, code):
    body, rows = RATES.replace("y {", f"y {policy}", 1), hidden(people(), "sex == 'Women'", 0.4, code, "s")
    with pytest.raises(auditlang.AuditError, match=f"`s` holds {code},"):
        answer(body, rows.drop(columns="y"))


def test_a_top_score_of_999_is_a_score():
    rows = people().drop(columns="y")
    rows["s"] = (rows.s * 1500).round().clip(upper=999)
    assert answer(RATES.replace("y {", "y = s > 700 {", 1), rows).verdict == "pass"


def test_those_who_never_reached_a_stage_lack_nothing():
    rows = people().eval("seen = s > 0.5")
    rows["y"] = rows.y.where(rows.seen & (rows.index > 99))
    body = "policy seen { effect: benefit }\n" + RATES.replace("policy: y", "policy: seen, y")
    said = str(auditlang.run(HEAD + body.replace(RATIO, "standard: four_fifths"), {"rows": rows}).record["populations"])
    assert f": {rows.seen[:100].sum()} with no decision." in said
    assert f"{(~rows.seen).sum():,} with no decision because they did not reach" in said


@pytest.mark.parametrize("label", [None, "Unknown", "?"])
def test_a_segment_that_is_hidden_by_result_makes_no_fail(label):
    body = RATES.replace("by: sex", "by: sex\neach: team")
    assert answer(body, hidden(people(), WOMEN_HIRED, 0.5, label, "team")).verdict != "fail"
    assert answer(body, hidden(people(0.25), "y >= 0", 0.2, label, "team")).verdict == "fail"
