import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf

from auditlang.aggregates import unclustered
from auditlang.estimators.regression import profile
from auditlang.population import dependence

GAP = "comparison c {{\ndesign: cross_section\noutcome: {outcome}\nby: race\n{more}\n}}\n"
RACE = 'protected race { reference: "White" }\n'
RATES = "policy hired { effect: benefit }\ncriteria r {\npolicy: hired\nby: race\nindependence: ratio >= 80%\n}\n"
TOTAL = "c/pay/total/race=Black"


def staff(people=60, months=6, seed=0):
    random = np.random.default_rng(seed)
    person = np.repeat(np.arange(people), months)
    pay = (random.normal(50, 5, people)[person] + random.normal(size=len(person))).round(1)
    return pd.DataFrame(
        {
            "person": person,
            "race": np.where(person % 2, "Black", "White"),
            "pay": pay,
            "hired": (pay > 49).astype(int),
            "tenure": random.integers(0, 3, len(person)),
            "site": random.integers(0, 3, len(person)),
        }
    )


def gap(more="", outcome="pay"):
    return RACE + GAP.format(outcome=outcome, more=more)


def clustered_se(rows, groups):
    fit = smf.ols("pay ~ race", rows).fit(cov_type="cluster", cov_kwds={"groups": pd.factorize(groups)[0]})
    return fit.bse.iloc[1]


def with_blanks():
    rows = staff()
    rows["team"] = ("T" + (rows.pop("person") // 3).astype(str)).where(rows.index % 3 > 0)
    return rows, rows.assign(team=rows.team.fillna("alone " + rows.index.to_series().astype(str)))


@pytest.mark.parametrize(
    "body",
    [
        gap("controls: tenure"),
        gap("controls: tenure\nfixed: site\nerrors: hc2"),
        gap("controls: tenure\nmodel: logistic", "hired"),
        RACE + RATES,
        RACE + RATES.replace("by: race", "by: race\nstrata: site"),
    ],
)
@pytest.mark.parametrize("weight", ["", "weight: tenure + 1"])
def test_a_blank_cluster_gives_the_figures_of_a_cluster_of_one(bench, body, weight):
    blank, named = (bench.run(body, rows, f"cluster: team\n{weight}") for rows in with_blanks())
    assert blank.keys() == named.keys()
    for identity, figure in named.items():
        for part in ("estimate", "se", "low", "high", "verdict"):
            assert blank[identity].get(part) == pytest.approx(figure.get(part)), identity


def test_blank_clusters_match_statsmodels(bench):
    blank, named = with_blanks()
    found = bench.run(gap("errors: cr1"), blank, "cluster: team")
    assert found[TOTAL]["se"] == pytest.approx(clustered_se(named, named.team))


def test_very_many_blank_clusters_share_cells_and_lose_nobody(bench, monkeypatch):
    blank, named = with_blanks()
    monkeypatch.setattr(unclustered, "MOST_ADDED_CLUSTERS", 40)
    found = bench.run(gap("errors: cr1"), blank, "cluster: team")[TOTAL]
    assert found["estimate"] == pytest.approx(-smf.ols("pay ~ race", named).fit().params.iloc[1])
    assert found["se"] == pytest.approx(clustered_se(named, named.team), rel=0.2)


@pytest.mark.parametrize("header", ["employee_id", "EmployeeID", "Staff No", "employee", "Rider", "badge"])
@pytest.mark.parametrize("file", ["rows.csv", "rows.parquet"])
def test_a_repeating_id_clusters_its_rows(bench, header, file):
    rows = staff()
    rows.loc[0, "race"] = "Black"  # one mistyped row hides nothing
    found = bench.run(gap(), rows.rename(columns={"person": header}), file=file)
    declared = bench.run(gap(), rows, "cluster: person")
    assert found[TOTAL]["se"] == pytest.approx(declared[TOTAL]["se"])
    assert found[TOTAL]["se"] == pytest.approx(clustered_se(rows, rows.person), rel=0.02)
    assert "60 clusters" in found[TOTAL]["method"]


@pytest.mark.parametrize("header", ["name", "E-mail", "Phone Number", "SSN", "login", "Customer Name", "Last Name"])
def test_people_known_by_a_personal_value_are_clustered_and_never_named(bench, header):
    rows = staff()
    named = rows.assign(**{header: "Zq" + rows.person.astype(str)}).drop(columns="person")
    if header == "Last Name":
        named = named.assign(**{header: "Zq" + (rows.person // 7).astype(str), "First Name": rows.person % 7})
    found = bench.run(gap(), named)
    assert found[TOTAL]["se"] == pytest.approx(clustered_se(rows, rows.person), rel=0.08)
    assert "Zq" not in str(found.record)
    assert "are not independent, and the intervals allow" in str(found.record["analyses"])


def test_a_column_named_for_the_unit_clusters_its_rows(bench):
    rows = staff().rename(columns={"person": "nurse"})
    assert "cluster" not in bench.run(gap(), rows)[TOTAL]["method"]
    found = bench.run(gap(), rows, 'unit: "nurse"')[TOTAL]
    assert found["se"] == pytest.approx(clustered_se(rows, rows.nurse), rel=0.02)


@pytest.mark.parametrize(("lines", "population"), [("cluster: month", ""), ("", "cluster: month")])
def test_an_unrelated_cluster_does_not_hide_repeated_people(bench, lines, population):
    rows = staff(60, 12).assign(month=lambda rows: rows.index % 12)
    found = bench.run(gap(lines), rows, population)[TOTAL]
    assert found["se"] == pytest.approx(bench.run(gap("cluster: person, month"), rows)[TOTAL]["se"])
    assert found["se"] == pytest.approx(clustered_se(rows, rows.person), rel=0.1)


def test_a_cluster_that_holds_whole_people_is_used_alone(bench):
    rows = staff().assign(team=lambda rows: rows.person // 4)
    assert "person" not in bench.run(gap("cluster: team"), rows)[TOTAL]["method"]


def test_a_repeating_id_is_found_although_age_rises(bench):
    rows = staff().assign(age=lambda rows: 20 + rows.person % 40 + rows.index % 6 // 3)
    found = bench.run(
        "protected age { kind: number }\n" + GAP.format(outcome="pay", more="").replace("race", "age"), rows
    )
    assert "60 clusters by person" in found["c/pay/total/age"]["method"]


def test_a_repeating_id_clusters_rates(bench):
    identity = "r/hired/impact_ratio/race=Black"
    found = bench.run(RACE + RATES, staff().rename(columns={"person": "person_id"}))
    assert found[identity]["low"] == pytest.approx(bench.run(RACE + RATES, staff(), "cluster: person")[identity]["low"])


@pytest.mark.parametrize(
    "values", [lambda rows: rows.index, lambda rows: rows.index % 37, lambda rows: rows.person % 20]
)
def test_an_id_that_is_unique_or_mixes_groups_or_has_few_values_is_no_cluster(bench, values):
    assert "cluster" not in bench.run(gap(), staff().assign(some_id=values).drop(columns="person"))[TOTAL]["method"]


def test_the_ids_of_large_data_are_sampled_and_pooled(bench, monkeypatch):
    for name, value in {"_ROWS_LOOKED_AT": 1000, "_FEWEST_SAMPLED_KEYS": 50, "_MOST_KEYS": 100, "_POOLS": 150}.items():
        monkeypatch.setattr(dependence, name, value)
    rows = staff(600)
    found = bench.run(gap(), rows.rename(columns={"person": "person_id"}))[TOTAL]
    assert "pooled at random" in found["method"]
    assert found["se"] == pytest.approx(clustered_se(rows, rows.person), rel=0.2)


@pytest.mark.parametrize("is_mixed", [False, True])
def test_a_few_large_keys_are_judged_alike_from_a_sample(bench, monkeypatch, is_mixed):
    monkeypatch.setattr(dependence, "_ROWS_LOOKED_AT", 200)
    rows = staff(60, 80)
    rows["some_id"] = rows.index % 61 if is_mixed else rows.person
    assert ("cluster" in bench.run(gap(), rows.drop(columns="person"))[TOTAL]["method"]) != is_mixed


def test_people_are_found_who_repeat_in_one_group_alone(bench):
    rows = staff()
    rows = rows[(rows.race == "Black") | ~rows.person.duplicated()]
    assert bench.run(gap(), rows)[TOTAL]["se"] == pytest.approx(bench.run(gap(), rows, "cluster: person")[TOTAL]["se"])


def test_a_joined_attribute_is_clustered_by_its_key(bench):
    rows = staff()
    people = rows[["person", "race"]].drop_duplicates()
    found = bench.run(gap(), rows.drop(columns="race"), "join: person == people.person", people=people)
    assert found[TOTAL]["se"] == pytest.approx(bench.run(gap(), rows, "cluster: person")[TOTAL]["se"])


def test_a_table_that_only_names_codes_makes_no_clusters(bench):
    rows = staff().assign(code=lambda rows: rows.person % 4).drop(columns="person")
    names = pd.DataFrame({"code": range(4), "race": ["White", "Black"] * 2})
    found = bench.run(gap(), rows.drop(columns="race"), "join: code == names.code", names=names)
    assert found[TOTAL]["se"] == pytest.approx(bench.run(gap(), rows)[TOTAL]["se"])


def test_a_holdout_does_not_depend_on_other_blocks(bench):
    body, rows = RACE + "comparison p {\ndesign: proxies\nby: race\ninputs: tenure, site\n}\n", staff(300, 2)
    alone, beside = bench.run(body, rows), bench.run(body + GAP.format(outcome="pay", more=""), rows)
    figures = {identity: figure.get("estimate") for identity, figure in alone.items() if identity.startswith("p/")}
    assert figures
    assert figures == pytest.approx({identity: beside[identity].get("estimate") for identity in figures})


def test_a_quiet_group_is_not_judged_by_a_noisy_ones_variance(bench):
    random = np.random.default_rng(0)
    quiet, noisy = random.normal(45, 1, 20), random.normal(50, 30, 2000)
    rows = pd.DataFrame({"race": ["Black"] * 20 + ["White"] * 2000, "pay": [*quiet, *noisy]})
    found = bench.run(gap(), rows)[TOTAL]
    assert found["se"] == pytest.approx(np.sqrt(quiet.var(ddof=1) / 20 + noisy.var(ddof=1) / 2000))
    assert found["high"] < 0
    assert found["high"] - found["low"] < 7 * found["se"]


def same_figures(one, other):
    for part in ("estimate", "se", "low", "high"):
        assert {name: figure.get(part) for name, figure in one.items()} == pytest.approx(
            {name: figure.get(part) for name, figure in other.items()}
        )


TRIAL = (
    "treatment hired { control: 0 }\ncomparison c {\ndesign: experiment\ntreatment: hired\noutcome: pay\nby: race\n}"
)
WITHIN = "comparison c {\ndesign: within\noutcome: pay\nby: race\nfixed: site\n}"


@pytest.mark.parametrize("body", [TRIAL, WITHIN])
@pytest.mark.parametrize("most_in_cells", [0, 10**6])
def test_other_designs_keep_blank_clusters_too(bench, monkeypatch, body, most_in_cells):
    for limit in ("MOST_ROWS_IN_CELLS", "MOST_UNITS_IN_CELLS"):
        monkeypatch.setattr(profile, limit, most_in_cells)
    same_figures(*(bench.run(RACE + body, rows, "cluster: team") for rows in with_blanks()))


def test_a_pair_with_no_cluster_is_its_own(bench):
    rows = staff(120, 1).assign(couple=lambda rows: rows.person // 2)
    rows["team"] = ("T" + (rows.couple // 3).astype(str)).where(rows.couple % 3 > 0)
    named = rows.assign(team=rows.team.fillna("alone " + rows.couple.astype(str)))
    body = RACE + "comparison c {\ndesign: paired\npair: couple\noutcome: pay\nby: race\n}"
    same_figures(*(bench.run(body, each, "cluster: team") for each in (rows, named)))


def test_rows_with_no_cluster_fall_in_both_halves(bench):
    rows = staff(2000, 1).assign(
        team=lambda rows: (rows.person // 2).where(rows.person < 20), clue=lambda rows: rows.person % 2 + rows.site
    )
    found = bench.run(RACE + "comparison p {\ndesign: proxies\nby: race\ninputs: clue\n}", rows, "cluster: team")
    errors = [figure["se"] for name, figure in found.items() if name.startswith("p/") and figure.get("se")]
    assert errors
    assert errors == pytest.approx([0.014] * len(errors), abs=0.003)  # of an area under the curve, from 1,000 rows


def test_ids_that_collide_in_the_first_month_of_a_panel_do_not_clear_it(bench, monkeypatch):
    monkeypatch.setattr(dependence, "_ROWS_LOOKED_AT", 2400)
    rows = staff(600)
    rows = rows.iloc[np.argsort(rows.groupby("person").cumcount().to_numpy(), kind="stable")]
    rows["person_id"] = rows.person.where(rows.person >= 60, rows.person // 2)
    rows["shift_no"] = np.random.default_rng(0).integers(40, size=len(rows))
    assert "by person id" in bench.run(gap(), rows.drop(columns="person"))[TOTAL]["method"]


def test_several_attributes_share_one_look_at_the_first_rows(bench, monkeypatch):
    monkeypatch.setattr(dependence, "_ROWS_LOOKED_AT", 2000)
    rows = staff(600).assign(shift=lambda rows: np.where(rows.person % 2, "day", "night"))
    found = bench.run(gap().replace("by: race", "by: race, shift"), rows.rename(columns={"person": "person_id"}))
    assert "by person id" in found[TOTAL]["method"]
