import json
from functools import cache
from itertools import product

import numpy as np
import pandas as pd
import pytest

import auditlang
from tests.public.recovery import Reader

SPEC = """audit "Synthetic decisions"
data rows = "rows.csv"
population everyone { from: rows }
population recent {
  from: rows
  keep: year > 2000
}
protected race
protected sex
outcome good
policy loose = score >= 50 { effect: benefit }
policy tight = score >= 51 { effect: benefit }
criteria one {
  population: everyone
  policy: loose
  outcome: good
  by: race, sex, cross(race, sex)
  independence: ratio >= 80%
  separation: gap <= 10%
}
criteria two {
  population: recent
  policy: loose, tight
  by: sex, race
  independence: ratio >= 80%
}"""
RACES, SEXES = ["Ash", "Beech", "Cedar", "Damson"], ["Female", "Male"]
GROUPS = [
    None,
    *(f"race={race}" for race in [*RACES, "?"]),
    *(f"sex={sex}" for sex in SEXES),
    *(f"race & sex={race} & {sex}" for race, sex in product(RACES, SEXES)),
]


def decisions(seed):
    random = np.random.default_rng(seed)
    sizes = [900, 500, random.choice([8, 40, 300]), random.choice([1, 3, 9, 60]), random.choice([0, 2, 100])]
    race = np.repeat([*RACES, None], sizes)
    rows = pd.DataFrame({"race": race, "sex": random.choice(SEXES, len(race)), "year": 2020})
    rows["score"] = random.choice([20, 80], len(rows))
    rows["good"] = (random.random(len(rows)) < rows.score / 100).astype(int)
    rows.loc[random.choice(len(rows), random.choice([0, 2, 200])), "year"] = 1999
    rows.loc[random.choice(len(rows), random.choice([0, 4, 150])), "score"] = 50
    return rows


def read(rows, record):
    known = rows[["race", "sex", "good"]].assign(
        everyone=1, recent=1 * (rows.year > 2000), loose=1 * (rows.score >= 50), tight=1 * (rows.score >= 51)
    )
    return Reader(known, record, {"one": "everyone", "two": "recent"})


def run(rows, **options):
    return auditlang.run(SPEC, {"rows": rows}, **options)


@cache
def public_version(seed):
    return run(decisions(seed), public=True)


@pytest.mark.parametrize("seed", range(3))
def test_no_small_count_can_be_worked_out(seed):
    rows = decisions(seed)
    public = public_version(seed)
    reader = read(rows, public.record)
    between = reader.where("recent") * (reader.cells.loose != reader.cells.tight).to_numpy()
    differences = {"left out": 1 - reader.where("recent"), "between the thresholds": between}
    small = {cells.tobytes(): (name, cells) for name, cells in reader.small_cells(GROUPS, ["loose"], 10)}
    small |= {name: (name, cells) for name, cells in differences.items() if 0 < cells @ reader.truth < 10}
    assert small
    for name, cells in small.values():
        least, most = reader.range_of(cells)
        assert most - least > 1.9, name
    assert sum(result.estimate is not None for result in public.values()) > 30


def test_the_reader_does_recover_what_is_merely_blanked():
    rows = decisions(0).query("race != 'Damson'")
    rows = pd.concat([rows, rows.head(3).assign(race="Damson")])
    record = run(rows).record
    kept = ("/kept", "/size/", "/unknown/")
    record["figures"] = [
        own for own in record["figures"] if "Damson" not in own["id"] and any(part in own["id"] for part in kept)
    ]
    reader = read(rows, record)
    assert reader.range_of(reader.where("everyone", "race=Damson")) == pytest.approx((3, 3), abs=0.01)


def test_what_is_published_is_true_and_the_order_of_rows_does_not_matter():
    rows = decisions(1)
    full, public = run(rows), public_version(1)
    masked = {"not_estimable": "inconclusive"}
    assert {own.question: own.verdict for own in public.answers} == {
        own.question: masked.get(own.verdict, own.verdict) for own in full.answers
    }
    references = {own.id.rpartition("=")[0]: own.id for own in public.values() if own.estimate == 1 and own.se is None}
    for identity, result in public.items():
        reference = references.get(identity.rpartition("=")[0])
        if result.estimate is not None and reference and full[reference].estimate != 1:
            assert result.estimate == pytest.approx(full[identity].estimate / full[reference].estimate)
        elif result.estimate is not None:
            assert (result.estimate, result.se) == (full[identity].estimate, full[identity].se)
    shuffled = run(rows.sample(frac=1, random_state=0), public=True)
    assert json.dumps(shuffled.record | {"data": 0}) == json.dumps(public.record | {"data": 0})
