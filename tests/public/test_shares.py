"""What the spec fixes is as good as published."""

import numpy as np
import pandas as pd
import pytest

import auditlang
from auditlang.public import suppression
from tests.public.recovery import Reader

SPEC = """audit "Synthetic decisions"
data rows = "rows.csv"
population everyone {{ from: rows }}
protected race
protected sex
{policy}
criteria c {{
  policy: top
  {asked}
}}"""
TOLERANCE = "by: race\nindependence: ratio >= 80%"
LAW = "by: sex, race\nstandard: nyc_ll144"
SCORE_ALONE = "policy top {\nscore: score\neffect: benefit\n}"
BUDGET = "policy top {\nscore: score\nbudget: 10%\neffect: benefit\n}"


def ranked(places, few):
    """The highest `places` of 2,000 scores hold `few` of one large group."""
    sizes, best = {"Ash": 900, "Beech": 800, "Cedar": 300}, [places - few - places // 3, places // 3, few]
    rows = pd.DataFrame({"race": np.repeat(list(sizes), list(sizes.values()))})
    rows["top"] = np.concatenate([np.arange(size) < own for size, own in zip(sizes.values(), best, strict=True)]) * 1
    rows["sex"] = "Female"
    return rows.assign(score=rows.top * 5000 + np.random.default_rng(0).permutation(len(rows)), everyone=1)


def range_of_the_few(policy, asked, share, are_selected=True):
    rows = ranked(round(2000 * share), 4 if are_selected else 296)
    public = auditlang.run(
        SPEC.format(policy=policy, asked=asked), {"rows": rows[["race", "sex", "score"]]}, public=True
    )
    reader = Reader(rows.drop(columns="score"), public.record, {"c": "everyone"})
    reader.knows_share(reader.where("everyone", None, "top", (1, None)), reader.where("everyone"), share)
    return reader.range_of(reader.where("everyone", "race=Cedar", "top", (int(are_selected), None)))


@pytest.mark.parametrize(
    ("policy", "asked", "share"),
    [
        (BUDGET, TOLERANCE, 0.1),
        ("policy top = score > quantile(score, 90%) { effect: benefit }", TOLERANCE, 0.1),
        ("policy top = score - median(score) >= 0 { effect: benefit }", TOLERANCE, 0.5),
        ("policy top = ntile(score, 4) == 4 { effect: benefit }", TOLERANCE, 0.25),
        (SCORE_ALONE, LAW, 0.5),
    ],
)
def test_the_total_that_a_rank_selects_does_not_give_away_a_small_count(policy, asked, share):
    least, most = range_of_the_few(policy, asked, share)
    assert least < 1.01
    assert most > 8.99


def test_nor_does_it_where_there_are_too_many_small_counts_to_search(monkeypatch):
    monkeypatch.setattr(suppression, "MOST_WORK", 0)
    least, most = range_of_the_few(SCORE_ALONE, LAW, 0.5, are_selected=False)
    assert most - least > 7.9


def test_the_equal_sizes_of_bands_do_not_give_away_the_few_who_are_left_out():
    rows = pd.DataFrame({"age": np.arange(403.0), "hired": np.resize([0, 1], 403)})
    rows["sex"] = np.resize(["Female", "Female", "Male", "Male"], 403)
    rows.loc[400:, "age"] = np.nan
    spec = """audit "Synthetic decisions"
data rows = "rows.csv"
population everyone { from: rows }
protected band = ntile(age, 4)
protected sex
policy hired { effect: benefit }
criteria c {
  policy: hired
  by: sex
  independence: ratio >= 80%
}"""
    public = auditlang.run(spec, {"rows": rows}, public=True)
    known = rows.assign(band=(rows.age // 100 + 1).map("{:.0f}".format, na_action="ignore"), everyone=1)
    reader = Reader(known.drop(columns="age"), public.record, {"c": "everyone"})
    unknown = reader.where("everyone", "band=?")
    for band in "1234":
        reader.knows_share(reader.where("everyone", f"band={band}"), 1 - unknown, 0.25)
    least, most = reader.range_of(unknown)
    assert most - least > 7.9


def test_one_side_of_the_pairs_does_not_give_away_the_other():
    sex = [*np.resize(["Female", "Male"], 400), *["Other"] * 3]
    rows = pd.DataFrame({"sex": sex, "couple": np.arange(403) // 2, "pay": np.arange(403) % 7})
    spec = """audit "Synthetic decisions"
data rows = "rows.csv"
population everyone { from: rows }
protected sex { reference: "Male" }
outcome pay
comparison c {
  design: paired
  pair: couple
  outcome: pay
  by: sex
}"""
    record = auditlang.run(spec, {"rows": rows}, public=True).record
    record["figures"] = [figure for figure in record["figures"] if figure["id"].startswith("everyone/")]
    reader = Reader(rows[["sex"]].assign(everyone=1), record, {"c": "everyone"})
    reader.facts.append((reader.where("everyone", "sex=Female") - reader.where("everyone", "sex=Male"), 0, 0))
    least, most = reader.range_of(reader.where("everyone", "sex=Other"))
    assert most - least > 7.9
