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


JOBS = "job,pay\n007,1\n007,1\n007,1\n7,2\n7,2\n8,3\n"


@pytest.mark.parametrize("file", ["rows.csv", "rows.parquet"])
@pytest.mark.parametrize("others", [[], ["A1"]])
def test_codes_that_differ_only_in_zeros_are_refused_however_late(bench, file, others):
    rows = pd.DataFrame({"job": [*others, *["7", "8"] * 1500, "007"], "pay": 1})
    message = bench.refusal("", rows, "cluster: job\nkeep: pay > 0", file=file)
    assert 'both "007" and "7"' in message
    assert "codes: job" in message


def test_declared_codes_keep_their_zeros(bench):
    body = (
        'protected job { reference: "7" }\npolicy p = pay > 1 { effect: benefit }\ncriteria c {\npolicy: p\nby: job\n}'
    )
    results = bench.run(body, JOBS, data="codes: job")
    assert [results.estimate(f"population/size/job={job}") for job in ("007", "7", "8")] == [3, 2, 1]
    assert results.estimate("c/p/impact_ratio/job=007") == 0
    assert bench.run("", JOBS, 'keep: job == "007"', "codes: job").estimate("population/kept") == 3
    assert "did you mean" in bench.refusal("", JOBS, data="codes: jobs")


def test_rounding_makes_one_code_of_two_spellings(bench):
    assert bench.run("protected job = category(round(job))", JOBS).estimate("population/size/job=7") == 5


def test_padded_codes_that_are_all_different_are_accepted(bench):
    results = bench.run("protected job { kind: groups }", "job,pay\n007,1\n8,1\n8.0,1\n70,1\n")
    assert [results.estimate(f"population/size/job={job}") for job in ("007", "8", "70")] == [1, 2, 1]


def test_a_join_settles_two_spellings_of_its_key(bench):
    results = bench.run("", JOBS, "join: job == jobs.job\nkeep: senior", jobs="job,senior\n7,yes\n8,no\n")
    assert results.estimate("population/kept") == 5


def test_trailing_zeros_tell_codes_apart(bench):
    results = bench.run("protected job { kind: groups }", "job,pay\n1.1,1\n1.10,1\n1.10,1\n")
    assert [results.estimate(f"population/size/job={job}") for job in ("1.1", "1.10")] == [1, 2]


@pytest.mark.parametrize("file", ["rows.csv", "rows.parquet"])
def test_the_start_of_a_code_that_may_have_lost_a_zero_is_refused(bench, file):
    rows = pd.DataFrame({"zip": [2134.0, 21340.0, 21341.0]})
    assert "right(zip, 5)" in bench.refusal("", rows, 'keep: starts_with(zip, "213")', file=file)
    assert bench.run("", rows, 'keep: left(right(zip, 5), 3) == "213"', file=file).estimate("population/kept") == 2
    assert bench.run("", rows, 'keep: left(zip, 3) == "213"', "codes: zip", file).estimate("population/kept") == 3
