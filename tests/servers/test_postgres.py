"""What is particular to PostgreSQL: rights, the snapshot, and passwords."""

import json

import pandas as pd
import pyarrow as pa
import pytest
from click.testing import CliRunner

from auditlang.cli.main import main
from auditlang.engines import remote
from auditlang.runner import open_audit
from tests.agreement import SPEC, figures, refusal
from tests.servers.conftest import free_port

COUNTING = SPEC + "population { from: rows }\nprotected sex\n"
ROWS = pa.table({"sex": ["F", "M", "F"]})


def test_every_pass_sees_one_snapshot(postgres):
    table = postgres.table(ROWS)
    with open_audit(COUNTING, {"rows": table}, engine=postgres.engine) as audit:
        postgres.execute(f"INSERT INTO {table.removeprefix('table:')} VALUES ('M')")
        record = audit.record()
    counts = {figure["id"]: figure["estimate"] for figure in record["figures"]}
    assert record["data"][0]["rows"] == counts["population/rows"] == 3


def test_a_lost_connection_is_explained(postgres):
    with pytest.raises(Exception, match="connection to PostgreSQL was lost") as raised:  # noqa: SIM117
        with open_audit(COUNTING, {"rows": postgres.table(ROWS)}, engine=postgres.engine) as audit:
            postgres.execute("SELECT pg_terminate_backend(pid, 5000) FROM pg_stat_activity WHERE usename = 'auditor'")
            audit.record()
    assert postgres.password not in str(raised.value)


def test_a_table_that_may_not_be_read_is_explained(postgres):
    postgres.execute("CREATE TABLE audits.private (sex text)")
    message = refusal(COUNTING, {"rows": "table:audits.private"}, postgres.engine)
    assert "permission denied" in message and "SELECT" in message


def test_a_name_in_the_wrong_case_gets_a_hint(postgres):
    postgres.execute("""CREATE VIEW audits."Hires" AS SELECT 'F' AS sex; GRANT SELECT ON audits."Hires" TO auditor""")
    assert 'did you mean `audits."Hires"`' in refusal(COUNTING, {"rows": "table:audits.Hires"}, postgres.engine)
    assert figures(COUNTING, {"rows": 'table:audits."Hires"'}, postgres.engine)["population/rows"]["estimate"] == 1


def test_no_refusal_shows_a_password(postgres):
    cases = {
        postgres.url(password="s3cret-wrong"): "user and password",
        postgres.url("absent"): "no such database",
        postgres.engine.replace(str(postgres.port), str(free_port())): "nothing answered",
        **{
            postgres.url(password=password): "cannot be understood"
            for password in ("s3cret%zz", "a@s3cret", "s3cret/a")
        },
    }
    for url, why in cases.items():
        message = refusal(COUNTING, {"rows": "table:audits.any"}, url)
        assert why in message and "s3cret" not in message


def test_the_commands_run_and_verify_a_table_and_keep_no_password(postgres, tmp_path):
    table = postgres.table(ROWS).removeprefix("table:")
    spec = tmp_path / "a.audit"
    spec.write_text(COUNTING.replace('= "rows.csv"', f'{{ table: "{table}" }}'))

    def command(*arguments):
        result = CliRunner().invoke(main, [*map(str, arguments), "--engine", postgres.engine])
        assert "s3cret" not in result.output
        return result.exit_code

    assert command("check", spec) == command("explain", spec, "--sql") == 0
    assert command("run", spec, "--out", tmp_path, "--format", "json,html") == 0
    assert not any("s3cret" in path.read_text() for path in tmp_path.iterdir())
    assert json.loads((tmp_path / "results.json").read_text())["data"][0]["file"] == f"table:{table}"
    assert command("verify", tmp_path / "results.json") == 0
    postgres.execute(f"UPDATE {table} SET sex = 'F'")
    assert command("verify", tmp_path / "results.json") == 1


def test_a_database_with_no_encoding_serves_only_ascii(postgres):
    postgres.execute("CREATE DATABASE bytes ENCODING 'SQL_ASCII' TEMPLATE template0")
    postgres.execute("CREATE TABLE t AS VALUES ('F'), (' f'); ALTER TABLE t RENAME column1 TO sex", "bytes")
    postgres.execute("GRANT SELECT ON t TO auditor", "bytes")
    found = figures(COUNTING, {"rows": "table:t"}, postgres.url("bytes"))
    assert [figure["estimate"] for id, figure in found.items() if "/size/" in id] == [2]
    postgres.execute(r"INSERT INTO t VALUES (E'\xc3\x89')", "bytes")
    assert "SQL_ASCII" in refusal(COUNTING, {"rows": "table:t"}, postgres.url("bytes"))


def test_local_data_past_the_limit_is_not_sent(postgres, monkeypatch):
    monkeypatch.setattr(remote, "MOST_VALUES_SENT", 3)
    rows = pd.DataFrame({"sex": ["F", "M", "F", "M"]})
    assert figures(COUNTING, {"rows": rows[:3]}, postgres.engine)["population/rows"]["estimate"] == 3
    assert "too large to send" in refusal(COUNTING, {"rows": rows}, postgres.engine)


def test_a_local_id_that_does_not_repeat_is_not_sent(postgres, monkeypatch):
    monkeypatch.setattr(remote, "MOST_VALUES_SENT", 80)  # two columns' worth
    rows = pd.DataFrame({"person_id": range(40), "sex": ["F", "M"] * 20, "pay": range(40)})
    spec = COUNTING + "comparison c {\ndesign: cross_section\noutcome: pay\nby: sex\n}"
    assert figures(spec, {"rows": rows}, postgres.engine)["population/rows"]["estimate"] == 40


def test_rows_that_a_policy_hides_are_never_passed_over(postgres):
    table = postgres.table(ROWS).removeprefix("table:")
    postgres.execute(f"""
        ALTER TABLE {table} ENABLE ROW LEVEL SECURITY; CREATE POLICY men ON {table} USING (sex = 'M');
        CREATE ROLE clerk; GRANT SELECT ON {table} TO clerk;
        CREATE VIEW audits.of_clerk AS TABLE {table}; ALTER VIEW audits.of_clerk OWNER TO clerk;
        CREATE VIEW audits.of_caller WITH (security_invoker) AS TABLE {table};
        CREATE VIEW audits.of_owner AS TABLE {table};
        GRANT SELECT ON audits.of_clerk, audits.of_caller, audits.of_owner TO auditor
    """)
    for name in (table, "audits.of_clerk", "audits.of_caller"):
        assert "BYPASSRLS" in refusal(COUNTING, {"rows": f"table:{name}"}, postgres.engine)
    assert figures(COUNTING, {"rows": "table:audits.of_owner"}, postgres.engine)["population/rows"]["estimate"] == 3
