"""Many rows may be a few people's, and many people may be compared through a few."""

import json

import numpy as np
import pandas as pd
import pytest

import auditlang
from tests.public.recovery import Reader

RATES = """protected race { reference: "Ash" }
policy served { effect: benefit }
criteria c {
  policy: served
  by: race
  independence: ratio >= 80%
}
"""
WAYS = {
    "the population's cluster": ("cluster: rider", ""),
    "a comparison's cluster": ("", "design: cross_section\nby: race\ncluster: rider"),
    "the unit of within": ("", "design: within\nby: night\nfixed: rider"),
    "pairs": ("", "design: paired\nby: night\npair: rider"),
}


def run(rows, body, population="", public=True):
    head = f'audit "Synthetic trips"\ndata rows = "rows.csv"\npopulation everyone {{\nfrom: rows\n{population}\n}}\n'
    return auditlang.run(head + body, {"rows": rows}, public=public)


def trips(riders):
    """So many riders make all 500 trips of the third group."""
    race = np.repeat(["Ash", "Beech", "Quandong"], [3000, 2000, 500])
    at = np.arange(len(race))
    rider = np.where(race == "Quandong", 9000 + at // 2 % riders, at // 10)
    fare = np.random.default_rng(0).normal(20, 3, len(at))
    night = np.resize(["Day", "Night"], len(at))
    return pd.DataFrame({"race": race, "rider": rider, "night": night, "served": 1 * (at % 7 < 4), "fare": fare})


@pytest.mark.parametrize("way", WAYS)
@pytest.mark.parametrize("riders", [2, 9, 10])
def test_many_trips_by_a_few_riders_are_a_small_group(way, riders):
    population, design = WAYS[way]
    rows = trips(riders)
    public = run(rows, RATES + (design and f"outcome fare\ncomparison d {{\noutcome: fare\n{design}\n}}"), population)
    record = json.loads(json.dumps(public.record))
    assert ("Quandong" in json.dumps(record)) == (riders == 10)
    record["figures"] = [own for own in record["figures"] if "night" not in own["id"] and own["id"][:2] != "d/"]
    reader = Reader(rows[["race", "served"]].assign(everyone=1), record, {"c": "everyone"})
    least, most = reader.range_of(reader.where("everyone", "race=Quandong"))
    assert most - least > 400 if riders < 10 else most - least < 0.01


def test_page_one_says_why_a_few_large_clusters_leave_no_figures(tmp_path):
    rows = trips(25).assign(store=lambda rows: rows.index % 6)
    public = run(rows, RATES, "cluster: store")
    assert public["everyone/kept"].withheld
    public.write(tmp_path, "html")
    page_one = (tmp_path / "report.html").read_text(encoding="utf-8").partition("Is the decision")[0]
    assert "Rows with the same “store” may be one person’s" in page_one
    assert run(rows, RATES).record["public"] == {"smallest_cell": 10}


def run_joined(rows, key):
    head = 'audit "Synthetic trips"\ndata rows = "rows.csv"\ndata more = "more.csv"\n'
    head += f"population everyone {{\nfrom: rows\njoin: {key} == more.{key}\n}}\n"
    data = {"rows": rows.drop(columns="race"), "more": rows[[key, "race"]].drop_duplicates()}
    return auditlang.run(head + RATES, data, public=True)


@pytest.mark.parametrize("riders", [2, 9, 25])
def test_riders_are_told_apart_by_the_join_that_gives_their_group(riders):
    public = run_joined(trips(riders), "rider")
    assert ("Quandong" in json.dumps(public.record)) == (riders == 25)
    assert public["everyone/size/race=Ash"].estimate == 3000
    if riders < 10:
        assert public["everyone/kept"].withheld
        assert "“rider”" in public.record["public"]["note"]


@pytest.mark.parametrize("key", ["code", "trip"])
def test_a_table_of_codes_or_of_single_rows_hides_nothing(key):
    rows = trips(2).assign(code=lambda rows: rows.race.str[0], trip=lambda rows: rows.index)
    public = run_joined(rows.drop(columns="rider"), key)
    assert public["everyone/size/race=Quandong"].estimate == 500
    assert public.record["public"] == {"smallest_cell": 10}


def test_so_are_the_many_refusals_of_one_rider():
    rows = trips(25)
    rows.loc[rows.race == "Quandong", "served"] = 1 * (rows.rider != 9000)
    public = run(rows, RATES, "cluster: rider")
    reader = Reader(rows[["race", "served"]].assign(everyone=1), public.record, {"c": "everyone"})
    least, most = reader.range_of(reader.where("everyone", "race=Quandong", "served", (0, None)))
    assert most - least > 100


def test_and_the_many_trips_of_one_rider_who_is_left_out():
    rows = trips(25)
    public = run(rows, RATES, "cluster: rider\nkeep: rider != 9000")
    assert public["everyone/rows"].withheld or public["everyone/kept"].withheld


def staff(shared, odd_team=0):
    """Two teams of one group each, and a third in which so many of the second group work beside 300 of the first."""
    cells = [
        ("Ash", "x", 600),
        ("Beech", "y", 600),
        ("Ash", "z", 300),
        ("Beech", "z", shared),
        ("Beech", "w", odd_team),
    ]
    rows = pd.DataFrame([(race, team) for race, team, size in cells for _ in range(size)], columns=["race", "team"])
    pay = np.random.default_rng(0).normal(50, 5, len(rows))
    return rows.assign(served=np.arange(len(rows)) % 2, pay=pay)


def model(held):
    declared = 'protected race { reference: "Ash" }\noutcome pay\n'
    return f"{declared}comparison c {{\ndesign: cross_section\noutcome: pay\nby: race\n{held}\n}}"


HELD_EQUAL = {
    "c/served/adjusted_impact_ratio/race=Beech": [RATES.replace("by: race", "by: race\nstrata: team")],
    "c/pay/total/race=Beech": [model("controls: team"), model("fixed: team")],
}


@pytest.mark.parametrize(("name", "body"), [(name, body) for name, bodies in HELD_EQUAL.items() for body in bodies])
def test_an_estimate_that_rests_on_a_few_people_in_one_stratum_is_withheld(name, body):
    assert run(staff(4), body, public=False)[name].estimate is not None
    assert run(staff(4), body)[name].withheld
    assert run(staff(400), body)[name].estimate is not None


@pytest.mark.parametrize(("name", "body"), [(name, body) for name, bodies in HELD_EQUAL.items() for body in bodies])
def test_a_small_stratum_beside_large_ones_is_lost_in_the_rounding(name, body):
    plain, blurred = (run(staff(400, odd_team), body)[name] for odd_team in (0, 3))
    assert blurred.rounded_to >= 5 * plain.rounded_to


def test_a_control_of_zero_and_one_has_cells():
    rows = staff(4).query("team != 'x'").assign(senior=lambda rows: 1 * (rows.team == "z"))
    assert run(rows, model("controls: senior"))["c/pay/total/race=Beech"].withheld


@pytest.mark.parametrize(("movers", "is_withheld"), [(3, True), (300, False)])
def test_a_gap_within_riders_rests_on_those_for_whom_the_attribute_varies(movers, is_withheld):
    rider = np.repeat(np.arange(400), 20)
    share = np.where(rider < movers, np.resize([0.1, 0.9], len(rider)), rider % 2 / 2)
    rows = pd.DataFrame({"rider": rider, "share": share, "pay": np.random.default_rng(0).normal(50, 5, len(rider))})
    body = "protected share { kind: number }\noutcome pay\ncomparison c {\ndesign: within\noutcome: pay\nby: share\n"
    assert run(rows, body + "fixed: rider\n}")["c/pay/total/share"].withheld == is_withheld
