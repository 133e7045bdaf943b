import gzip
import json
import socket
import threading
import tracemalloc
import zlib
from contextlib import suppress

import pytest


def test_fields_are_flattened_and_a_late_one_gains_a_column(probe, server):
    server.script = {1: (404, {}, {}), 2: b'{"prices": [{"fare": 10.50}], "status": "ok", "lat": -2, "wait": NaN}'}
    server.answer = {"surge": {"on": True}}
    probe()
    assert [line.split(",", 5)[5] for line in probe.out.read_text().splitlines()] == [
        "status,error,point,lat,prices_0_fare,response_status,response_lat,surge_on",
        "404,HTTP 404,a,1,,,,",
        "200,,b,2,10.50,ok,-2,",
        "200,,c,3,,,,true",
    ]


def test_fields_can_be_chosen(probe, server):
    server.answer = {"prices": [{"fare": 9, "tax": 1}]}
    assert "`wait` is blank in every row" in probe("--field fare=prices[0].fare --field wait")
    assert list(probe.rows()[0].items())[-3:] == [("lat", "1"), ("fare", "9"), ("wait", "")]


def test_parameters_are_encoded_and_join_those_of_the_url(probe, server):
    probe.queries.write_text("address,coupon\nCafé & 5th #2,\n", encoding="utf-8")
    probe(url=f"{server.url}?city=nyc")
    assert server.received[0].parameters == {"city": "nyc", "address": "Café & 5th #2"}


def test_a_json_body_has_numbers_but_keeps_leading_zeros(probe, server):
    probe.queries.write_text("lat,zip,shared\n-41.5,02134,true\n")
    probe("--post-json")
    assert json.loads(server.received[0].body) == {"lat": -41.5, "zip": "02134", "shared": True}


@pytest.mark.parametrize(
    ("answer", "failure", "attempts"),
    [
        ((500, {}, {"multiplier": 0}), "HTTP 500", 3),
        (None, "broken response", 3),
        ((200, {"Content-Length": 99}, b"{}"), "broken response", 3),
        ((302, {"Location": "/elsewhere"}, {}), "redirect not followed", 1),
        (b"<html>", "response is not JSON", 1),
        (b"[" * 50_000, "response is not JSON", 1),
        (b" " * 1_000_001, "response over 1 MB", 1),
        ((200, {"Content-Encoding": "gzip"}, b"{}"), "broken response", 3),
        ((200, {"Content-Encoding": "br"}, b"{}"), "response compressed in a way not asked for", 1),
        ((200, {"Content-Encoding": "gzip, zstd"}, b"{}"), "response compressed in a way not asked for", 1),
        ((200, {"Content-Encoding": "gzip," * 9}, b"{}"), "response compressed in a way not asked for", 1),
        ({}, "no field found", 1),
        (list(range(201)), "over 200 fields", 1),
    ],
    ids=lambda value: str(value)[:20],
)
def test_a_failure_is_a_row_with_blank_values(probe, server, answer, failure, attempts):
    server.script = dict.fromkeys(range(1, attempts + 1), answer)
    probe()
    assert server.asked() == "1" * attempts + "23"
    assert [(row["error"], row["multiplier"]) for row in probe.rows()] == [(failure, "")] * attempts + [("", "1.5")] * 2


def test_a_silent_server_times_out(probe, server):
    released = threading.Event()
    server.answer = lambda _: released.wait() and None
    try:
        assert "timed out" in probe.refusal("--timeout 0.01s --count 1")
    finally:
        released.set()


PACKINGS = {
    "gzip": gzip.compress,
    "Deflate": zlib.compress,
    "deflate, gzip": lambda body: gzip.compress(zlib.compress(body)),
}


@pytest.mark.parametrize("encoding", PACKINGS)
def test_a_packed_reply_is_unpacked_only_up_to_the_limit(probe, server, encoding):
    bodies = b'{"multiplier": 2}'.ljust(1_000_000), b" " * 1_000_001, b" " * 40_000_000
    server.script = {
        number: (200, {"Content-Encoding": encoding}, PACKINGS[encoding](body)) for number, body in enumerate(bodies, 1)
    }
    probe("--count 2")
    tracemalloc.start()
    try:
        probe()
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert probe.column("error") == ["", "response over 1 MB", "response over 1 MB"]
    assert probe.column("multiplier")[0] == "2" and peak < 10_000_000
    assert server.received[0].headers["Accept-Encoding"] == "gzip"


@pytest.mark.parametrize(
    ("opening", "drop"),
    [
        (b"HTTP/1.1 200 OK\r\nX-Slow: ", b"a"),
        (b"", b"HTTP/1.1 102 Processing\r\n\r\n"),
        (b"HTTP/1.1 200 OK\r\n\r\n", b" "),
        (b"HTTP/1.1 200 OK\r\nContent-Encoding: gzip\r\n\r\n\x1f\x8b\x08\x08\0\0\0\0\0\0", b"a"),
    ],
    ids=["header", "interim replies", "body", "packed body"],
)
def test_a_reply_that_drips_is_cut_off(probe, opening, drop):
    def drip():
        with listener.accept()[0] as connection, suppress(ConnectionError):
            connection.sendall(opening)
            while not done.wait(0.01):
                connection.sendall(drop)

    done = threading.Event()
    with socket.create_server(("127.0.0.1", 0)) as listener:
        threading.Thread(target=drip, daemon=True).start()
        try:
            probe.refusal("--timeout 0.3s --count 1", url=f"http://127.0.0.1:{listener.getsockname()[1]}/")
        finally:
            done.set()
    assert probe.column("error") == ["timed out"]


def test_a_closed_port_is_reported(probe):
    with socket.socket() as reserved:
        reserved.bind(("127.0.0.1", 0))
        message = probe.refusal("--count 2", url=f"http://127.0.0.1:{reserved.getsockname()[1]}/")
    assert "no request was answered (the last: could not connect" in message


def test_repeated_failures_stop_the_probe(probe, server):
    server.answer = 500, {}, {}
    assert "10 requests in a row failed (the last: HTTP 500" in probe.refusal("--for 9h")
    assert len(probe.rows()) == len(server.received) == 10


@pytest.mark.parametrize("status", [401, 403])
def test_a_refusal_stops_at_once_and_can_be_resumed(probe, server, status):
    server.script[2] = status, {}, {}
    assert f"refused access with HTTP {status}" in probe.refusal()
    assert server.asked() == "12"
    probe()
    assert server.asked() == "1223"


def test_the_servers_text_stays_text(probe, server):
    server.answer = {"=a\n": " =1+1", "b": "\x1b[2Jx\r\ny\ud800", "c": "-1.5", "d": "@x", "e": "x" * 5000}
    probe()
    row = probe.rows()[0]
    assert [row[name] for name in "abcd"] == ["'=1+1", "\ufffd[2Jx y\ufffd", "-1.5", "'@x"]
    assert (len(row["e"]), probe.out.read_bytes().count(b"\n")) == (1001, 4)


def test_cookies_do_not_link_queries(probe, server):
    server.answer = 200, {"Set-Cookie": "rider=1"}, {"multiplier": 1}
    probe()
    assert [request.headers["Cookie"] for request in server.received] == [None] * 3


def test_a_proxy_in_the_environment_does_not_divert_loopback(probe, server, start_server, monkeypatch):
    proxy = start_server()
    for spelled in (str.lower, str.upper):
        monkeypatch.delenv(spelled("no_proxy"), raising=False)
        for name in ("http_proxy", "https_proxy", "all_proxy"):
            monkeypatch.setenv(spelled(name), proxy.url.removesuffix("/price"))
    probe()
    assert (len(server.received), proxy.received) == (3, [])
