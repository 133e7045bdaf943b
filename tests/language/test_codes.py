import pandas as pd
import pytest

TRACTS = "geo_id,poor\n1400000US06001400016,yes\n1400000US17031010100,no\n"


@pytest.mark.parametrize(
    "tracts", [["06001400016", "17031010100"], [6001400016, 17031010100], [6001400016.0, 17031010100.0]]
)
@pytest.mark.parametrize("file", ["rows.csv", "rows.parquet"])
def test_part_of_a_key_joins_however_the_code_is_stored(bench, tracts, file):
    population = 'join: tract == right(census.geo_id, 11)\nkeep: poor and left(right(tract, 11), 2) == "06"'
    results = bench.run("", pd.DataFrame({"tract": tracts}), population, file=file, census=TRACTS)
    assert results.estimate("population/unmatched/census") == 0
    assert results.estimate("population/kept") == 1


def test_declared_blanks_add_to_the_usual_ones(bench):
    results = bench.run("protected sex", "id,sex\n1,F\n2,NA\n3,Exempt\n4,M\n", data='blanks: "Exempt"')
    assert results.estimate("population/unknown/sex") == 2
