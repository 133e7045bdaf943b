"""What is particular to Spark: files, sessions and Spark Connect."""

import socket
from contextlib import suppress
from pathlib import Path
from threading import Thread
from urllib.parse import urlsplit

import pandas as pd
import pyarrow as pa
import pytest

from auditlang import AuditError
from auditlang.runner import open_audit
from tests.agreement import SPEC, differences, figures, refusal
from tests.servers.conftest import free_port

COUNTING = SPEC + "population { from: rows }\nprotected sex\n"
ROWS = pd.DataFrame({"sex": ["F", "M", "F"]})


@pytest.mark.parametrize(("file", "unit"), [("a [1] {2} 100%.parquet", "us"), ("_hidden.parquet", "ns")])
def test_parquet_means_the_same(spark, tmp_path, file, unit):
    seen = pd.date_range("2026-03-08", periods=3, freq="3h", tz="America/Chicago", unit=unit)
    ROWS.assign(seen=seen, tract=17031010100.0).to_parquet(tmp_path / file)
    spec = COUNTING + "protected at = category(hour(seen))\nprotected area = category(tract)\n"
    spec += "protected late = seen - seen > 1"
    data = {"rows": tmp_path / file}
    assert differences(figures(spec, data, spark.engine), figures(spec, data)) == []


def test_a_frame_is_audited_and_the_session_left_as_it_was(spark):
    session = spark.engine
    before = session.conf.getAll, session.catalog.listTables()
    found = figures(COUNTING, {"rows": session.createDataFrame(ROWS)}, session)
    assert differences(found, figures(COUNTING, {"rows": ROWS})) == []
    assert (session.conf.getAll, session.catalog.listTables()) == before


def test_a_table_that_changes_during_the_audit_is_refused(spark, monkeypatch):
    name = "audits.changing"
    spark.engine.createDataFrame(ROWS).write.saveAsTable(name)
    with pytest.raises(AuditError, match="changed during the audit"):  # noqa: SIM117
        with open_audit(COUNTING, {"rows": f"table:{name}"}, engine=spark.engine) as audit:
            load = audit.load
            monkeypatch.setattr(audit, "load", lambda: (spark.engine.sql(f"INSERT INTO {name} VALUES ('M')"), load()))
            audit.record()


def test_spark_connect_reads_tables_and_addresses_and_is_sent_small_files(spark, tmp_path):
    pytest.importorskip("grpc", reason="Spark Connect needs grpcio")
    city = Path(__file__).parents[2] / "specs/city.audit"
    assert differences(figures(city, engine=spark.connect_url), figures(city)) == []
    ROWS.to_parquet(tmp_path / "part.parquet")
    for source in (spark.table(pa.Table.from_pandas(ROWS)), tmp_path.as_uri()):
        assert figures(COUNTING, {"rows": source}, spark.connect_url)["population/rows"]["estimate"] == 3
    assert "has no table" in refusal(COUNTING, {"rows": "table:absent"}, spark.connect_url)


def test_a_lost_connection_is_explained(spark):
    pytest.importorskip("grpc", reason="Spark Connect needs grpcio")
    with socket.create_server(("127.0.0.1", 0)) as relay:
        ends = [relay]

        def forward(source, target):
            with suppress(OSError):
                while chunk := source.recv(1 << 16):
                    target.sendall(chunk)

        def serve():
            pair = relay.accept()[0], socket.create_connection(("127.0.0.1", urlsplit(spark.connect_url).port))
            ends.extend(pair)
            Thread(target=forward, args=pair, daemon=True).start()
            forward(*reversed(pair))

        Thread(target=serve, daemon=True).start()
        url, table = f"sc://127.0.0.1:{relay.getsockname()[1]}", spark.table(pa.Table.from_pandas(ROWS))
        with pytest.raises(AuditError, match="connection to Spark was lost"):  # noqa: SIM117
            with open_audit(COUNTING, {"rows": table}, engine=url) as audit:
                for end in ends:
                    end.shutdown(socket.SHUT_RDWR)
                audit.record()


def test_no_refusal_by_spark_connect_shows_a_token():
    pytest.importorskip("pyspark.sql.connect.session", reason="the Spark tests need pyspark")
    for url, why in {
        f"sc://127.0.0.1:{free_port()}/;token=s3cret": "could not be reached",
        "sc://127.0.0.1/;s3cret": "cannot be understood",
    }.items():
        message = refusal(COUNTING, {"rows": "table:any"}, url)
        assert why in message and "s3cret" not in message
