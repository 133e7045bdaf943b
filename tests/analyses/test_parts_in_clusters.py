import json

import numpy as np
import pandas as pd
import pytest

import auditlang
from tests.validation.broken_parts import BENCHMARK, PAIRED, SEARCH, WITHIN, callbacks, offices, regions

ACROSS = WITHIN.replace("design: within", "design: cross_section\ncluster: employer")


def audited(body, rows, population="", public=False):
    tables = rows if isinstance(rows, dict) else {"rows": rows}
    sources = "".join(f'data {name} = "{name}"\n' for name in tables)
    return auditlang.run(
        f'audit "A"\n{sources}population {{\nfrom: rows\n{population}\n}}\n{body}', tables, public=public
    )


@pytest.fixture
def random():
    return np.random.default_rng(0)


@pytest.mark.parametrize("shut", [1, 2])
def test_a_subgroup_in_few_clusters_bars_a_pass_and_fails_nothing(random, shut):
    rows = offices(random, shut)
    rows.loc[rows.index % 25 == 0, "hired"] = True
    by_sex, search = audited(SEARCH, rows, "cluster: office").answers
    assert (by_sex.verdict, search.verdict) == ("inconclusive", "inconclusive")
    assert "race “Native”" in search.summary
    assert "No subgroup" not in search.summary
    assert "too few clusters" in by_sex.summary
    public = audited(SEARCH, rows, "cluster: office", public=True)
    assert [answer.verdict for answer in public.answers] == ["inconclusive", "inconclusive"]
    assert "Native" not in json.dumps(public.record)


def test_a_cluster_that_strays_as_others_do_bars_nothing_but_is_not_called_alike(random):
    results = audited(SEARCH.replace("sex, race", "category(office)"), offices(random, spread=0.15), "cluster: office")
    assert results.passed
    assert "too few clusters" in results.answers[1].summary


@pytest.mark.parametrize("body", [WITHIN, PAIRED, ACROSS], ids=["within", "paired", "across"])
def test_a_cluster_is_judged_by_its_own_rows(random, body):
    assert audited(body, callbacks(random)).passed
    rows = callbacks(random, shut=3)
    (answer,) = audited(body, rows).answers
    assert answer.verdict == "inconclusive"
    assert "employer" in answer.summary.partition("This cannot pass")[2]
    assert "employer" not in audited(body, rows, public=True).answers[0].summary.partition("This cannot pass")[2]


@pytest.mark.parametrize("body", [WITHIN, PAIRED], ids=["within", "paired"])
def test_opposite_gaps_in_clusters_do_not_pass(random, body):
    rows = callbacks(random, tilt=0.05)
    assert "typical size for one employer" in audited(body, rows).answers[0].summary


def test_opposite_slopes_in_clusters_do_not_pass(random):
    rows = pd.DataFrame({"employer": np.arange(8000) % 200, "age": random.uniform(20, 60, 8000)})
    rows["y"] = random.normal(size=8000) + (rows.age - 40) / 10 * (rows.employer % 2 - 0.5)
    body = "comparison c {\ndesign: within\nfixed: employer\noutcome: y\nby: age\ntolerance: 0.5\n}"
    assert "typical size" in audited(body, rows).answers[0].summary


@pytest.mark.parametrize(
    ("body", "person"),
    [(WITHIN, "applicant_id"), (ACROSS, "who"), (WITHIN.replace("fixed:", "cluster: employer, who\nfixed:"), "who")],
    ids=["found", "unseen", "declared"],
)
def test_people_who_repeat_within_a_cluster_are_no_evidence_against_it(random, body, person):
    rows = callbacks(random).rename_axis(person).reset_index()
    assert audited(body, rows.loc[rows.index.repeat(4)]).passed


def test_a_tester_who_fares_badly_is_no_part(random):
    rows = callbacks(random).drop(columns="employer")
    rows["tester"] = 2 * random.integers(100, size=len(rows)) + (rows.sex == "F")
    rows.loc[rows.tester < 2, "called"] = False
    assert audited(PAIRED.replace("employer", "tester"), rows).passed


@pytest.mark.parametrize("census", ["true", "false"])
def test_opposite_gaps_in_many_strata_do_not_pass_a_benchmark(random, census):
    body = BENCHMARK.replace("true", census)
    assert audited(body, regions(random)).passed
    assert "typical size for one stratum" in audited(body, regions(random, tilt=0.1)).answers[0].summary


def test_copies_among_the_picked_make_no_typical_gap(random):
    tables = regions(random)
    picked = tables["rows"].rename_axis("who").reset_index()
    assert audited(BENCHMARK, tables | {"rows": picked.loc[picked.index.repeat(5)]}, "cluster: who").passed
