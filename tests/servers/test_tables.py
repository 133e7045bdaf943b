"""A table means what a file means, on either server."""

import json
from datetime import UTC, date, datetime
from decimal import Decimal

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest

import auditlang
from auditlang.engines import remote
from tests.agreement import SPEC, differences, figures, refusal

COUNTING = SPEC + "population { from: rows }\nprotected sex\n"
HIRING = (
    COUNTING + "policy hired { effect: benefit }\ncriteria c {\npolicy: hired\nby: sex\nindependence: ratio >= 80%\n}"
)
LONG = "a header so long that PostgreSQL could not hold it with a suffix"[:60]


def test_values_mean_what_they_do_in_a_file(server, tmp_path):
    rows = pa.table(
        {
            "Sex": ["Female", " FEMALE ", "male", "N/A", "", "Rene\u0301", "René", None],
            "hired": ["Yes", "no", "1", "FALSE", "y", "", "t", "no"],
            "score": pa.array([0.7, 0.7, float("nan"), 0.2, None, 0.9, 0.1, 0.7], pa.float32()),
            "tract": [17031010100.0, 17031010100.0, 6037.0, 6037.0, None, 1.0, 1.0, 1.0],
            "code": [Decimal(f"1234567890123456789{at % 2}") for at in range(8)],
            "pay": ["$1,200.50", "900", "NA", "(5.00)", "1e3", " 7 ", ".", "0"],
            "day": [date(2026, 3, at + 1) for at in range(8)],
            "seen": [datetime(2026, 3, 1, 3 * at, tzinfo=UTC) for at in range(8)],
            LONG: [True, False, None, True] * 2,
        }
    )
    spec = f"""{COUNTING}
        protected hired_or_not = hired and true
        protected high = score >= 0.7
        protected area = category(tract)
        protected id = category(code)
        protected paid = pay > 899
        protected weekend = weekday(day) > 5
        protected late = hour(seen) >= 15
        protected long = category(`{LONG}`)
    """
    rows.to_pandas().to_csv(tmp_path / "rows.csv", index=False)
    from_file = figures(spec.replace('"rows.csv"', f'"{tmp_path}/rows.csv"'))
    declared = spec.replace('= "rows.csv"', f'{{ table: "{server.table(rows).removeprefix("table:")}" }}')
    from_table = figures(declared, engine=server.engine)
    assert (
        differences(
            *({id.lower(): figure["estimate"] for id, figure in side.items()} for side in (from_table, from_file))
        )
        == []
    )
    sizes = sorted(figure["estimate"] for id, figure in from_table.items() if "/size/" in id and "12345" in id)
    assert sizes == [4, 4] and from_table["population/unknown/sex"]["estimate"] == 3


def test_labels_are_gathered_as_in_a_file(server):
    labels = ["WH", "BL", "bl.", "\uff22\uff2c", "NA", "ZZ", "HI"]
    rows = {"rows": server.table(pa.table({"sex": labels}))}
    assert "may be a code" in refusal(COUNTING, rows, server.engine)
    lines = 'protected sex {\ngroup: "Black", "BL"\ngroup: "Native", "NA"\nunknown: "ZZ"\n}'
    found = figures(COUNTING.replace("protected sex", lines), rows, server.engine)
    sizes = {id.partition("=")[2]: figure["estimate"] for id, figure in found.items() if "/size/" in id}
    assert sizes == {"Black": 3, "HI": 1, "Native": 1, "WH": 1}


def test_a_late_bad_value_is_refused(server):
    table = server.table(pa.table({"sex": ["F", "M"] * 1500, "hired": ["yes", "no"] * 1499 + ["yes", "maybe"]}))
    message = refusal(HIRING, {"rows": table}, server.engine)
    assert '"maybe" in column 2 ("hired")' in message and table in message


def test_the_checksum_ignores_order_and_nothing_else(server):
    def entry(*rows):
        table = server.table(pa.table(dict(zip(("sex", "a", "b"), map(list, zip(*rows, strict=True)), strict=True))))
        (found,) = auditlang.run(COUNTING, {"rows": table}, server.engine).record["data"]
        assert (found["file"], found["rows"]) == (table, len(rows))
        return found["sha256"]

    one, other = ("F", "x", None), ("M", "", "y")
    assert entry(one, other) == entry(other, one) != entry(("F", None, "x"), other)
    assert entry(one, other, one, one) != entry(one, other, other, other)


def test_a_missing_table_is_named(server):
    message = refusal(COUNTING.replace('= "rows.csv"', '{ table: "audits.absent" }'), engine=server.engine)
    assert 'has no table "audits.absent"' in message and "spec.audit:2" in message


def test_a_tables_name_is_never_run(server):
    assert "has no table" in refusal(COUNTING, {"rows": "table:audits.x; SELECT 'a"}, server.engine)


def test_pairs_and_fixed_effects_agree(server):
    """These pool rows, and send tables of their own to the server."""
    rows = pd.DataFrame({"pair": [at // 2 for at in range(240)], "sex": ["F", "M"] * 120})
    rows = rows.assign(firm="f" + (rows.pair % 30).astype(str), pay=(rows.index * 37 % 101) / 7 + (rows.sex == "M"))
    spec = f"""{COUNTING}
        outcome pay {{ better: higher }}
        comparison twins {{
          design: paired
          outcome: pay
          by: sex
          pair: pair
          cluster: firm
        }}
        comparison within {{
          design: cross_section
          outcome: pay
          by: sex
          fixed: firm
        }}"""
    table = server.table(pa.Table.from_pandas(rows))
    assert differences(figures(spec, {"rows": table}, server.engine), figures(spec, {"rows": rows})) == []


@pytest.mark.parametrize(
    "controls", ['years, if sex == "F" then years else 0', "year, year ^ 2, year ^ 3"], ids=["interaction", "cubic"]
)
def test_interactions_and_powers_agree(server, controls):
    at = pd.RangeIndex(300)
    rows = pd.DataFrame({"sex": ["F", "M", "M"] * 100, "year": 2005 + at * 7 % 19, "years": at * 13 % 41})
    rows["pay"] = (at * 37 % 101) / 7 + (rows.sex == "M") * rows.years + (rows.year - 2012) ** 3 / 100
    spec = f"{COUNTING}comparison c {{\ndesign: cross_section\noutcome: pay\nby: sex\ncontrols: {controls}\n}}"
    table = server.table(pa.Table.from_pandas(rows))
    assert differences(figures(spec, {"rows": table}, server.engine), figures(spec, {"rows": rows})) == []


@pytest.fixture
def fetched(monkeypatch):
    fetched = []
    original = remote.Server.fetch

    def fetch(self, statement):
        result = original(self, statement)
        fetched.append({name: column.tolist() for name, column in result.items()})
        return result

    monkeypatch.setattr(remote.Server, "fetch", fetch)
    return fetched


def test_no_id_leaves_the_server_only_to_be_looked_at(server, fetched):
    ids = {"person_id": [f"Person {at}" for at in range(50)], "staff_no": range(987654300, 987654350)}
    rows = pa.table({**ids, "sex": ["F", "M"] * 25, "hired": [True] * 50})
    figures(HIRING, {"rows": server.table(rows)}, server.engine)
    assert "Person" not in json.dumps(fetched) and "9876543" not in json.dumps(fetched)


def test_repeated_names_are_clustered_and_stay_on_the_server(server, fetched):
    at = pd.RangeIndex(400)
    rows = pd.DataFrame({"name": "Person " + (at // 4).astype(str), "sex": (["F"] * 4 + ["M"] * 4) * 50})
    rows["hired"] = at // 4 % 3 == 0
    found = figures(HIRING, {"rows": server.table(pa.Table.from_pandas(rows))}, server.engine)
    assert "Person" not in json.dumps(fetched) and "clustered" in str(found)
    assert differences(found, figures(HIRING, {"rows": rows})) == []


def test_no_value_of_an_unmentioned_column_leaves_the_server(server, fetched):
    rows = pa.table({"name": [f"Person {at}" for at in range(50)], "sex": ["F", "M"] * 25, "hired": [True] * 50})
    figures(HIRING + "\n# The name is not used.", {"rows": server.table(rows)}, server.engine)
    assert "Person" not in json.dumps(fetched) and '"F"' in json.dumps(fetched)
    assert max(len(column) for result in fetched for column in result.values()) < 50


def test_twin_columns_of_a_table_are_one_only_if_every_row_agrees(postgres):
    same = ["F", "M", None] * 1000
    alike, unlike = (postgres.table(pa.table({"sex": same, "Sex": twin})) for twin in (same, [*same[:-1], "F"]))
    assert figures(COUNTING, {"rows": alike}, postgres.engine)["population/size/sex=F"]["estimate"] == 1000
    assert "their values differ" in refusal(COUNTING, {"rows": unlike}, postgres.engine)


@pytest.mark.parametrize("cluster", ["", "cluster: team"], ids=["repeating id", "blank cluster"])
def test_dependent_rows_agree(server, cluster):
    at = pd.RangeIndex(240)
    rows = pd.DataFrame({"person_id": at // 4, "sex": (["F"] * 4 + ["M"] * 4) * 30, "pay": at // 4 * 37 % 101 + at % 3})
    rows = rows.assign(team=("t" + (rows.person_id % 9).astype(str)).where(at % 5 > 0), high=rows.pay > 50)
    spec = f"{SPEC}population {{\nfrom: rows\n{cluster}\n}}\nprotected sex\n"
    spec += "comparison c {\ndesign: cross_section\noutcome: high\nby: sex\nmodel: logistic\n}"
    found = figures(spec, {"rows": server.table(pa.Table.from_pandas(rows))}, server.engine)
    assert differences(found, figures(spec, {"rows": rows})) == []
    assert "clusters by" in found["c/high/total/sex=M"]["method"]


def test_postgres_takes_the_most_controls(postgres):
    generator, names = np.random.default_rng(0), [f"x{at}" for at in range(60)]
    rows = pd.DataFrame(generator.normal(size=(600, 60)), columns=names)
    rows = rows.assign(sex=["F", "M"] * 300, hired=rows.x0 + generator.normal(size=600) > 0)
    spec = f"{COUNTING}comparison c {{\ndesign: cross_section\noutcome: hired\nby: sex\n"
    spec += f"controls: {', '.join(names)}\n}}"
    table = postgres.table(pa.Table.from_pandas(rows))
    assert differences(figures(spec, {"rows": table}, postgres.engine), figures(spec, {"rows": rows})) == []


def test_long_lists_agree(server):
    names = [f"{start}{at}" for at in range(150) for start in ("O'Neil ", "0", "É", "a\\b")]
    rows = pd.DataFrame({"sex": ["F"] * 257 + ["M"] * 343, "name": names, "pay": np.arange(600) * 37 % 101})
    texts, numbers = ", ".join(f'"{name.upper()}"' for name in names[:431]), [*range(-50, 90)]
    spec = f"{COUNTING}let listed = name in ({texts}) and pay in ({str(numbers)[1:-1]})\n"
    spec += "comparison c {\ndesign: cross_section\noutcome: listed\nby: sex\n}"
    table = server.table(pa.Table.from_pandas(rows))
    assert differences(figures(spec, {"rows": table}, server.engine), figures(spec, {"rows": rows})) == []
