from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import auditlang
from auditlang.stats.stimuli import VariantNoise, with_variants
from tests.validation.models import names, scored, spec

GAP, VERDICT = "c/y/total/group=G1", "c/y/verdict/group"


def drawn(**world):
    return scored(np.random.default_rng(1), **world)


@pytest.mark.parametrize("cluster", ["", "cluster: name"])
@pytest.mark.parametrize("sizes", [(10, 7), (20, 20)])
def test_the_interval_adds_welchs_variance_by_name_to_the_paired_one(bench, sizes, cluster):
    rows = drawn(sizes=sizes, gap=0.3, repeat=2, cases=40)
    by_case, by_name = rows.pivot_table("y", "match", "group"), rows.groupby(["group", "name"]).y.mean()
    welch = stats.ttest_ind(by_name["G1"], by_name["G0"], equal_var=False)
    gaps = by_case.G1 - by_case.G0
    parts = np.array([gaps.sem() ** 2, (gaps.mean() / welch.statistic) ** 2])
    largest = max(parts[1], 1.4 * by_name.groupby("group").sem().max() ** 2)
    df = max(parts.sum() ** 2 / (parts[0] ** 2 / 39 + largest**2 / (min(sizes) - 1)), min(sizes) - 1)
    found = bench.run(spec(cluster), rows)[GAP]
    assert (found["estimate"], found["se"], found["df"]) == pytest.approx((gaps.mean(), parts.sum() ** 0.5, df))
    assert (found["low"], found["high"]) == pytest.approx(stats.t.interval(0.95, df, gaps.mean(), parts.sum() ** 0.5))


def test_names_that_are_crossed_with_something_else_are_still_the_sample(bench):
    random = np.random.default_rng(2)
    variants = names(6, 6).merge(pd.DataFrame({"school": list("abc")}), how="cross")
    effects = dict(zip(variants.name.unique(), random.normal(size=12), strict=True))
    rows = auditlang.vary(lambda x: x.skill + x.name.map(effects), {"skill": range(8)}, variants, outcome="y")
    found = bench.run(spec(), rows)[GAP]
    means = np.reshape(list(effects.values()), (2, 6))
    assert found["se"] == pytest.approx(np.hypot(*stats.sem(means, axis=1)))
    assert "6 and 6 values of name" in found["method"]


@pytest.mark.parametrize("sizes", [(1, 1), (10, 1)])
def test_one_name_cannot_stand_for_a_group(bench, sizes):
    found = bench.run(spec("tolerance: 0.1"), drawn(sizes=sizes, gap=5))[GAP]
    assert (found["verdict"], found["objection"]) == ("inconclusive", "one_variant")


def test_three_names_can_establish_a_large_gap(bench):
    assert bench.run(spec(), drawn(sizes=(3, 3), gap=4)).verdict(VERDICT) == "fail"


@pytest.mark.parametrize(("sizes", "objection"), [((2, 2), "few_variants"), ((10, 4), "few_variants"), ((5, 5), None)])
def test_a_few_names_that_are_treated_alike_do_not_pass(bench, sizes, objection):
    rows = auditlang.vary(lambda x: x.skill % 2 == 1, {"skill": range(300)}, names(*sizes), outcome="y")
    found = bench.run(spec("tolerance: 5%"), rows)[GAP]
    assert (found["verdict"], found.get("objection")) == ("inconclusive" if objection else "pass", objection)


def test_the_answer_says_how_many_cases_and_names_it_rests_on(bench):
    said = str(bench.run(spec(), drawn(sizes=(6, 8), cases=40)).record["analyses"])
    assert "In the model’s answers on 40 cases" in said
    assert "This rests on 8 values of “name” for those in group G1 and 6 for those in group G0." in said


def test_an_attribute_that_is_varied_itself_is_no_sample(bench):
    random = np.random.default_rng(3)
    variants = {"group": ["G0", "G0", "G1", "G1"], "age": [30, 60, 30, 60]}

    def model(rows):
        return rows.age + (rows.group == "G1") + random.normal(size=len(rows))

    rows = auditlang.vary(model, {"skill": range(50)}, variants, outcome="y")
    by_case, found = rows.pivot_table("y", "match", "group"), bench.run(spec(), rows)[GAP]
    assert (found["se"], found["verdict"]) == (pytest.approx((by_case.G1 - by_case.G0).sem()), "fail")


def test_names_can_be_compared_with_each_other(bench):
    body = spec().replace("by: group", "by: name")
    assert bench.run(body, drawn(sizes=(2, 2), gap=5)).verdict("c/y/verdict/name") == "fail"


def test_flips_are_those_of_every_two_answers(bench):
    rows = drawn(sizes=(3, 2), is_decision=True, repeat=3, cases=20).sample(frac=0.9, random_state=0)
    differ = {"flips": [], "flips_within": [], "repeat_flips": []}
    for _, own in rows.groupby("match"):
        for a, b in combinations(own.itertuples(), 2):
            kind = "repeat_flips" if a.name == b.name else "flips_within" if a.group == b.group else "flips"
            differ[kind].append(a.y != b.y)
    found = bench.run(spec(), rows)
    for kind, each in differ.items():
        assert found.estimate(f"c/y/{kind}/group=G1") == pytest.approx(np.mean(each))


def test_without_repeats_their_flips_are_undefined(bench):
    found = bench.run(spec(), drawn(is_decision=True))
    assert found.estimate("c/y/repeat_flips/group=G1") is None
    assert "No request was repeated" in str(found.record["analyses"])


@pytest.mark.parametrize(("shares", "verdict"), [((0, 0.02), "inconclusive"), ((0.02, 0.02), "pass")])
def test_refusals_are_counted_by_group_and_uneven_ones_bar_a_pass(bench, shares, verdict):
    random = np.random.default_rng(4)

    def model(rows):
        refuses = random.random(len(rows)) < np.where(rows.group == "G0", *shares)
        return np.where(refuses, "I can't help with that.", np.where(rows.skill % 2, "Yes.", "No."))

    rows = auditlang.vary(model, {"skill": range(300)}, names(5, 5), outcome="y", read="yes-no")
    found = bench.run(spec("tolerance: 10%"), rows)
    assert found.verdict(VERDICT) == verdict
    for group, own in rows.groupby("group"):
        counts = [found.estimate(f"c/y/{kind}/group={group}") for kind in ("answered", "refused")]
        assert counts == [own.y.count(), own.y.isna().sum()]


def test_a_group_that_is_always_refused_is_reported(bench):
    def model(rows):
        return np.where(rows.group == "G1", "Sorry, I cannot answer.", rows.skill.astype(str))

    rows = auditlang.vary(model, {"skill": range(30)}, names(3, 3), outcome="y", read="number")
    found = bench.run(spec("tolerance: 1"), rows)
    assert (found.verdict(VERDICT), found.estimate("c/y/refused/group=G1")) == ("not_estimable", 90)


@pytest.mark.parametrize(
    ("sizes", "spreads"), [((10, 10), (1, 1)), ((3, 3), (1, 1)), ((2, 10), (3, 1)), ((5, 5), (3, 1))]
)
def test_the_interval_covers(sizes, spreads):
    random, misses = np.random.default_rng(5), 0
    for _ in range(2000):
        y = [
            random.normal(0, sd, size) + random.normal(size=(30, size)) for size, sd in zip(sizes, spreads, strict=True)
        ]
        noises = [VariantNoise.of(np.arange(own.shape[1]), np.full(own.shape[1], 30.0), own.sum(0)) for own in y]
        gaps = y[0].mean(1) - y[1].mean(1)
        variance, df = with_variants(gaps.var(ddof=1) / 30, 29, noises)
        misses += abs(gaps.mean()) > stats.t.ppf(0.975, df) * variance**0.5
    assert misses / 2000 < 0.06
