import signal
import subprocess
import sys
import threading

import pytest

from auditlang.probing.output import open_journal
from auditlang.probing.table import Table


def interrupt(*_):
    raise KeyboardInterrupt


@pytest.mark.parametrize(("stop", "exit_code"), [(signal.SIGKILL, -signal.SIGKILL), (signal.SIGTERM, 130)])
def test_a_process_stopped_during_a_request_loses_and_repeats_no_answer(probe, server, clock, stop, exit_code):
    arrived, released = threading.Event(), threading.Event()
    server.script[5] = lambda _: arrived.set() or (released.wait() and None)
    options = "--rounds 3 --rate 1000/s"
    command = [sys.executable, "-m", "auditlang", *probe.arguments(options)]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process:
        try:
            assert arrived.wait(60)
            assert "another probe is writing" in probe.refusal(options)
        finally:
            process.send_signal(stop)
            messages = process.communicate()[1]
            released.set()
    assert (process.returncode, "Traceback" in messages) == (exit_code, False)
    probe(options)
    assert "".join(probe.column("lat")) == server.asked() == "1231223123"
    assert probe.column("error") == [""] * 4 + ["interrupted"] + [""] * 5


@pytest.mark.parametrize("lost_bytes", [1, 3, 100, 250, 10_000])
def test_a_torn_file_is_mended_without_asking_again(probe, server, lost_bytes):
    probe()
    whole = probe.out.read_bytes()
    probe.out.write_bytes(whole[:-lost_bytes])
    probe()
    assert (probe.out.read_bytes(), server.asked()) == (whole, "123")


def test_a_crash_before_a_new_column_is_written_loses_nothing(probe, server, monkeypatch):
    rewrite = Table.rewrite
    server.script[2] = lambda _: monkeypatch.setattr(Table, "rewrite", interrupt) or {"wait": 4}
    probe(exits=130)
    monkeypatch.setattr(Table, "rewrite", rewrite)
    probe()
    assert (probe.column("wait"), server.asked()) == (["", "4", ""], "123")


def test_retry_after_outlasts_ctrl_c(probe, server, clock, monkeypatch):
    with monkeypatch.context() as patch:
        server.script[2] = lambda _: patch.setattr(clock, "sleep_until", interrupt) or (429, {"Retry-After": 600}, {})
        assert "Run the same command to resume" in probe(exits=130)
    assert "An earlier wait lasts until 2026-05-04T06:10:01" in probe()
    assert server.times() == [0, 1, 601, 602]


def test_stops_count_from_the_first_start_and_can_be_raised(probe, server):
    for stop in ("--count 2", "--count 2", "--count 4", "--for 61s", "--for 62s"):
        probe(f"--every 1m {stop}")
    assert server.times() == [0, 1, 2, 60, 61]


def test_a_changed_probe_is_refused(probe, server):
    probe("--count 2")
    before = probe.out.read_bytes()
    for option in ("--seed 1", "--field multiplier", "--every 5m", "--label point"):
        assert f"`{option.split()[0]}`" in probe.refusal(f"--count 3 {option}")
    assert "the endpoint changed" in probe.refusal(url=f"{server.url}?city=nyc")
    probe.queries.write_text("point,lat\na,9\n")
    assert "the queries changed" in probe.refusal()
    assert (probe.out.read_bytes(), server.asked()) == (before, "12")


def test_an_edited_file_is_left_alone(probe):
    probe()
    edited = probe.out.read_text().replace("1.5", "2.5")
    probe.out.write_text(edited)
    assert "edited or replaced" in probe.refusal()
    assert probe.out.read_text() == edited


def test_another_file_is_left_alone(probe, server):
    probe.out.write_text("my notes")
    assert "shows that a probe wrote it" in probe.refusal()
    with open_journal(probe.out, "unused"):
        pass
    probe.refusal()
    assert (probe.out.read_text(), server.received) == ("my notes", [])
