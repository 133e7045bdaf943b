import json
from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from scipy.stats import fisher_exact

import auditlang
from tests.validation.subgroups import DESIGNS, shows_a_subgroup

SEARCHED = ["sex", "race", "band", "site"]
WORST = "sex & race & band=F & B & old"
RATIO = f"c/hired/impact_ratio/{WORST}/against/others"


def spec(settings="independence: ratio >= 80%", search="sex, race, band, site", effect="benefit"):
    return (
        f"policy hired {{ effect: {effect} }}\ncriteria c {{\npolicy: hired\nby: sex\n{settings}\nsearch: {search}\n}}"
    )


def applicants(size=6000, worst=0.1, seed=0):
    random = np.random.default_rng(seed)
    values = {"sex": "FM", "race": "ABC", "band": ["old", "young"], "site": "uvw"}
    rows = pd.DataFrame({name: random.choice(list(levels), size) for name, levels in values.items()})
    rows["is_worst"] = (rows.sex == "F") & (rows.race == "B") & (rows.band == "old")
    rows["hired"] = (random.random(size) < np.where(rows.is_worst, worst, 0.5)).astype(float)
    return rows.assign(good=random.integers(2, size=size), w=random.integers(1, 4, size))


def search_answer(record):
    return next(block for block in record["analyses"][0]["topics"][-1]["blocks"] if block["shape"] == "answer")


def every_subgroup(rows):
    for names in (list(names) for size in (1, 2, 3) for names in combinations(SEARCHED, size)):
        for labels, own in rows.fillna(dict.fromkeys(SEARCHED, "(blank)")).groupby(names):
            if 25 <= len(own) <= len(rows) - 25:
                yield f"{' & '.join(names)}={' & '.join(labels)}", own


def excesses(results, rate):
    return {one["key"]["group"]: one for one in results.values() if one["key"]["measure"] == f"{rate}_excess"}


@pytest.mark.parametrize("counted", [False, True])
def test_the_subgroups_found_are_those_of_fishers_test_on_the_rows(bench, counted):
    rows = applicants(900, worst=0.02)
    rows.loc[(rows.site == "u") & (rows.hired == 0) & (rows.w > 1), "site"] = None
    rows.loc[::50, "hired"] = None
    people = (rows.loc[rows.index.repeat(rows.w)] if counted else rows).dropna(subset="hired").reset_index()
    tried, expected = dict(every_subgroup(people)), {}
    for name, own in tried.items():
        rest = people.drop(own.index)
        table = [[side.hired.sum(), len(side) - side.hired.sum()] for side in (own, rest)]
        if min(fisher_exact(table, side).pvalue for side in ("less", "greater")) < 0.025 / len(tried):
            expected[name] = own.hired.mean() - people.hired.mean()
    results = bench.run(spec(), rows, "count: w" * counted)
    found = excesses(results, "selection_rate")
    assert {name: one["estimate"] for name, one in found.items()} == pytest.approx(expected)
    assert {WORST, "site=(blank)"} <= set(found)
    assert all(one["low"] * one["high"] > 0 and one["among"] == len(tried[name]) for name, one in found.items())
    assert results.estimate("c/hired/subgroups_found") == len(expected)
    assert results.estimate("c/hired/subgroups_searched") == len(tried)


def test_error_rates_are_weighted_and_taken_among_those_with_each_outcome(bench):
    rows = applicants()
    results = bench.run(spec("outcome: good\nseparation: gap <= 5%"), rows, "weight: w")
    for rate, good, sign in (("false_positive_rate", 0, 1), ("false_negative_rate", 1, -1)):
        among, found = rows[rows.good == good], excesses(results, rate)
        everyone, tried = np.average(among.hired, weights=among.w), dict(every_subgroup(among))
        assert WORST in found
        for name, one in found.items():
            own = np.average(tried[name].hired, weights=tried[name].w)
            assert one["estimate"] == pytest.approx(sign * (own - everyone))


def test_a_subgroup_beyond_the_tolerance_leads_alone_and_blocks_a_pass(bench):
    rows = applicants(30_000, worst=0.25)
    results = bench.run(spec(), rows)
    worst, answer = results[RATIO], search_answer(results.record)
    assert worst["estimate"] == pytest.approx(rows[rows.is_worst].hired.mean() / rows[~rows.is_worst].hired.mean())
    assert (worst["low"], worst["high"]) == (worst["adjusted_low"], worst["adjusted_high"])
    assert (answer["verdict"], answer["findings"]) == ("fail", [RATIO])
    assert answer["worse_off"] == "those with sex “F”, race “B” and band “old”"
    assert [name for name in results if name.endswith("/against/others")] == [RATIO]
    assert results.verdict("c/hired/independence/sex") == "inconclusive"
    assert results["c/hired/impact_ratio/sex=F"]["objection"] == "fails_in_subgroup"


@pytest.mark.parametrize(("worst", "found"), [(0.5, False), (0.45, True)])
def test_a_search_that_finds_nothing_beyond_the_tolerance_gives_no_verdict(bench, worst, found):
    results = bench.run(spec(), applicants(60_000, worst))
    assert bool(results.estimate("c/hired/subgroups_found")) == found
    assert search_answer(results.record)["verdict"] is None
    assert not any(figure.get("verdict") for name, figure in results.items() if name.endswith("/against/others"))
    assert results.verdict("c/hired/independence/sex") == "pass"


def test_a_harm_is_judged_by_its_own_ratio_too(bench):
    rows = applicants(30_000)
    rows["hired"] = np.random.default_rng(1).random(len(rows)) < np.where(rows.is_worst, 0.1, 0.02)
    answer = search_answer(bench.run(spec(effect="harm"), rows).record)
    assert (answer["verdict"], answer["findings"]) == ("fail", [f"c/hired/harm_ratio/{WORST}/against/others"])
    assert "race “B”" in answer["worse_off"]


def test_a_number_is_cut_into_bands_that_mean_what_they_say(bench):
    rows = applicants(4000, 0.5).assign(year=lambda rows: 20_000.5 + np.arange(len(rows)) % 8)
    rows.loc[rows.year > 20_006, "hired"] = 0
    found = excesses(bench.run(spec(search="year"), rows), "selection_rate")
    (name,) = (name for name in found if name.endswith(" or over"))
    own = rows[rows.year >= float(name.removeprefix("year=").split()[0])]
    assert (found[name]["among"], found[name]["estimate"]) == pytest.approx(
        (len(own), own.hired.mean() - rows.hired.mean())
    )


@pytest.mark.parametrize("population", ["cluster: person", ""])
def test_copies_of_a_person_are_no_evidence(bench, population):
    people = applicants(400, 0.5).rename_axis("person").reset_index()
    results = bench.run(spec(), people.loc[people.index.repeat(30)], population)
    assert results.estimate("c/hired/subgroups_found") == 0


def test_an_attribute_that_is_joined_from_few_places_is_clustered_by_them(bench):
    random, rows = np.random.default_rng(3), applicants(20_000)
    rows["office"] = random.integers(20, size=len(rows))
    rows["hired"] = random.random(len(rows)) < random.uniform(0.2, 0.8, 20)[rows.office]
    offices = pd.DataFrame({"place": range(20), "kind": list("ab") * 10})
    joined = bench.run(spec(search="kind"), rows, "join: office == offices.place", offices=offices)
    assert joined.estimate("c/hired/subgroups_found") == 0


@pytest.mark.parametrize(("blank", "objection"), [("hired", "blank_outcomes"), ("w", "lost_rows")])
def test_a_gap_that_blanks_made_does_not_fail(bench, blank, objection):
    rows = applicants(20_000, 0.5)
    rows.loc[rows.is_worst & (rows.hired == 1) & (rows.index % 5 > 0), blank] = None
    results = bench.run(spec(), rows, "weight: w")
    assert results[RATIO]["objection"] == objection
    assert search_answer(results.record)["verdict"] == "inconclusive"


@pytest.mark.parametrize(("is_aimed", "verdict"), [(True, "inconclusive"), (False, None)])
def test_blank_decisions_cannot_hide_a_subgroup(bench, is_aimed, verdict):
    rows = applicants(20_000, 0.2 if is_aimed else 0.5)
    is_blank = rows.is_worst & (rows.hired == 0) & (rows.index % 4 > 0) if is_aimed else rows.index % 10 == 0
    rows.loc[is_blank, "hired"] = None
    answer = search_answer(bench.run(spec(), rows).record)
    assert answer["verdict"] == verdict
    share = rows[rows.is_worst].hired.isna().mean()
    assert (f"blank for {share:.0%} of those with sex “F”, race “B” and band “old”" in answer["summary"]) == is_aimed
    text = f'audit "A"\ndata rows = "rows"\npopulation {{ from: rows }}\n{spec()}'
    assert "“old”" not in json.dumps(auditlang.run(text, {"rows": rows}, public=True).record, ensure_ascii=False)


@pytest.mark.parametrize(("worst", "verdict"), [(0.5, "inconclusive"), (0.1, "fail")])
def test_an_attribute_that_is_erased_for_the_refused_fails_nobody(bench, worst, verdict):
    rows = applicants(30_000, worst)
    rows.loc[(rows.hired == 0) & (rows.index % 5 < 3), "site"] = None
    results = bench.run(spec(), rows)
    assert search_answer(results.record)["verdict"] == verdict
    assert not any(figure.get("verdict") == "fail" for name, figure in results.items() if "(blank)" in name)


@pytest.mark.parametrize("population", ["", 'keep: sex == "F" and sex == "M"'])
def test_too_few_people_is_not_a_count_of_zero(bench, population):
    results = bench.run(spec(), applicants(40), population)
    assert results.estimate("c/hired/subgroups_found") is None
    assert search_answer(results.record)["verdict"] == "not_estimable"


@pytest.mark.parametrize("design", DESIGNS)
def test_simulated_searches_seldom_accuse_the_fair_and_find_what_was_planted(design):
    shown = sum(shows_a_subgroup(design, run) for run in range(20))
    assert shown <= 3 if design.startswith("Fair") else shown >= 12


def test_the_public_version_has_the_verdict_and_nothing_of_any_subgroup():
    rows = applicants().replace({"old": "elderly"})
    text = f'audit "A"\ndata rows = "rows"\npopulation {{ from: rows }}\n{spec()}'
    record = auditlang.run(text, {"rows": rows}, public=True).record
    assert search_answer(record)["verdict"] == "fail"
    assert not any(word in json.dumps(record) for word in ("elderly", "_excess", "subgroups_found", "/against/others"))
    assert any(one["id"] == "c/hired/selection_rate/sex=F" and one["estimate"] for one in record["figures"])


@pytest.mark.parametrize(
    ("body", "words"),
    [
        (spec("independence: ratio >= 80%\nstrata: site"), "cannot be used with `strata`"),
        (spec("independence: ratio >= 80%\neach: site"), "cannot be used with `each`"),
        (spec(""), "needs a criterion"),
        (spec(search="race, hired"), "differ by definition"),
        (spec(search="race, race"), "race"),
        (spec(search="cross(race, band)"), "one by one"),
        (spec(search="serial"), "more than 50 groups"),
        ("protected p = w / 4 { kind: probability }\n" + spec(search="p"), "only a probability"),
    ],
)
def test_what_cannot_be_searched_is_refused(bench, body, words):
    assert words in bench.refusal(body, applicants(200).assign(serial=lambda rows: "n" + rows.index.astype(str)))


@pytest.mark.parametrize(("shift", "words"), [(0, "with eth 2 "), (0.5, "with eth 2.5 to under 3.5 ")])
def test_a_band_of_one_whole_number_is_named_by_it(bench, shift, words):
    random = np.random.default_rng(0)
    eth = random.choice([1, 2, 3, 4], 4000, p=[0.2, 0.2, 0.3, 0.3])
    rows = applicants(4000).assign(eth=eth + shift, hired=1 * (random.random(4000) < np.where(eth == 2, 0.1, 0.5)))
    assert words in search_answer(bench.run(spec(search="eth"), rows).record)["summary"]


def test_a_search_that_is_switched_on_is_told_to_list_its_attributes(bench):
    assert "list the attributes to combine" in bench.refusal(spec(search="true"), applicants(100))
