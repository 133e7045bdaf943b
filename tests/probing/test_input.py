import subprocess
import sys

import pytest

from auditlang.diagnostics import AuditError
from auditlang.probing.queries import read_queries

PLAIN = "point,lat\nCafé,1.5\nb,2\n"


@pytest.mark.parametrize(
    "saved",
    [
        PLAIN.encode("utf-8-sig"),
        PLAIN.encode("windows-1252"),
        PLAIN.replace(",", "\t").encode("utf-16"),
        PLAIN.replace(",", ";").replace("\n", "\r\n").encode(),
        PLAIN.replace("\n", "\r").encode(),
        PLAIN.replace("\n", ",,\n\n,,,\n").encode(),
        PLAIN.replace(",", " , ").encode(),
        f"sep=,\n{PLAIN}".encode(),
        f"Points to poll\n\n{PLAIN}".encode(),
    ],
)
def test_queries_are_read_as_people_save_them(tmp_path, saved):
    (tmp_path / "queries.csv").write_bytes(saved)
    assert read_queries(tmp_path / "queries.csv").rows == [{"point": "Café", "lat": "1.5"}, {"point": "b", "lat": "2"}]


@pytest.mark.parametrize(
    ("queries", "options", "expected"),
    [
        ("\n", "", "the file is empty"),
        ("a,b\n", "", "no query"),
        ("PK\0\0", "", "not a text file"),
        ("a,a\n1,2\n", "", "queries.csv:1: error: two columns"),
        ("a,b\n1,2\n3\n", "", "queries.csv:3: error: this row has 1 cell,"),
        ('a,b\n1,"2\n', "", "queries.csv:2: error: this row cannot be split"),
        (",b\n1,2\n", "", "column 1 has a value but no name"),
        ("a;b\n41,88;2\n", "", "decimal comma"),
        ("a,b\n1,2\n1,3\n2,4\n", "--pair a", 'queries.csv:4: error: no other query has "2"'),
        (PLAIN, "--label pint", "choose among `point`, `lat`"),
        (PLAIN, "--every 5m", "when to stop"),
        (PLAIN, "--every 1s --rounds 2", "a round takes 2 seconds"),
        (PLAIN, "--rate 2", "such as 2/s"),
        (PLAIN, "--rate 0/s", "such as 2/s"),
        (PLAIN, "--for 5", "such as 30s"),
        (PLAIN, "--for 500ms", "such as 30s"),
        (PLAIN, "--field a=", "NAME=PATH"),
        (PLAIN, "--token-header X-Key", "no token to send"),
    ],
)
def test_bad_input_is_refused_before_anything_is_sent(probe, server, queries, options, expected):
    probe.queries.write_text(queries, encoding="utf-8")
    assert expected in probe.refusal(options)
    assert (server.received, probe.out.exists()) == ([], False)


def test_unusable_paths_and_urls_are_refused(probe, server):
    assert "not an HTTP URL" in probe.refusal(url=server.url.removeprefix("http://"))
    assert "both a parameter of the URL and a column" in probe.refusal(url=f"{server.url}?lat=1")
    out, probe.out = probe.out, probe.out.parent
    assert "not a regular file" in probe.refusal()
    probe.out = probe.queries / "polls.csv"
    assert "cannot be written" in probe.refusal()
    probe.out = out
    probe.queries.unlink()
    assert "the queries cannot be read" in probe.refusal()


def test_other_commands_do_not_import_the_http_client():
    code = "import sys, auditlang.cli.main; sys.exit('httpx' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0


def test_stray_quotes_swallow_no_queries(tmp_path):
    path = tmp_path / "queries.csv"
    path.write_text('size,item\n1,"Big pipe\n2,Valve\n3,Pipe 12"\n4,Tap\n5,Hose\n')
    with pytest.raises(AuditError, match="read as queries"):
        read_queries(path)
    path.write_text('size,item\n"1","Parts\n2,Valve\n3,Pipe"\n4,"Dear Sir,\nA tap"\n5,Hose\n')
    assert [row["size"] for row in read_queries(path).rows] == ["1", "4", "5"]
