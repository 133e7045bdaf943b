from email.utils import formatdate

import pytest

PAIRS = "trip,lat\nx,1\ny,3\nx,2\ny,4\n"


def test_by_default_each_query_is_sent_once_a_second_apart(probe, server):
    messages = probe("--label point")
    assert "Sending these columns: lat." in messages
    assert "holds 3 requests (0 failed)" in messages
    assert [request.parameters for request in server.received] == [{"lat": "1"}, {"lat": "2"}, {"lat": "3"}]
    assert server.times() == [0, 1, 2]
    assert probe.out.read_text().splitlines()[:2] == [
        "polled_at,round,round_at,query,attempt,status,error,point,lat,multiplier",
        "2026-05-04T06:00:00.000Z,1,2026-05-04T06:00:00.000Z,1,1,200,,a,1,1.5",
    ]


@pytest.mark.parametrize(
    ("options", "times"),
    [
        ("--rate 2/s --count 5", [0, 0.5, 1, 1.5, 2]),
        ("--rate 30/min --for 7s", [0, 2, 4, 6]),
        ("--rate 1/5s --rounds 1", [0, 5, 10]),
        ("--every 5m --for 10m", [0, 1, 2, 300, 301, 302]),
        ("--every 1h --rounds 9 --count 4", [0, 1, 2, 3600]),
    ],
)
def test_the_rate_and_the_stops(probe, server, clock, options, times):
    start = clock.now()
    probe(options)
    assert server.times() == times
    assert clock.now() - start == times[-1]


@pytest.mark.parametrize("form", ["seconds", "date", "date on a slow clock"])
def test_retry_after_is_honored_and_the_query_is_asked_again(probe, server, clock, form):
    now = clock.now() + 1 - 3600 * ("slow" in form)
    headers = {"Retry-After": "90" if form == "seconds" else formatdate(now + 90, usegmt=True)}
    server.script[2] = 429, headers | ({"Date": formatdate(now, usegmt=True)} if "slow" in form else {}), {}
    probe()
    assert (server.times(), server.asked()) == ([0, 1, 91, 92], "1223")
    assert probe.column("multiplier") == ["1.5", "", "1.5", "1.5"]


@pytest.mark.parametrize("value", ["soon", "-5", "nan", ""])
def test_an_unreadable_retry_after_gets_the_usual_backoff(probe, server, value):
    server.script = dict.fromkeys([1, 2, 3], (429, {"Retry-After": value}, {}))
    probe()
    assert server.times()[:4] == [0, 1, 3, 7]


def test_a_wait_beyond_the_time_limit_ends_the_probe(probe, server):
    server.script[2] = 503, {"Retry-After": "9" * 400}, {}
    assert "`--for` leaves no time" in probe("--for 1h")
    assert server.times() == [0, 1]


def test_missed_rounds_are_skipped_and_not_made_up(probe, server):
    server.script[3] = 200, {"Retry-After": "150"}, {"multiplier": 1}
    probe("--every 1m --rounds 3")
    assert server.times() == [0, 1, 2, 180, 181, 182, 240, 241, 242]


def test_pairs_go_back_to_back_in_an_order_that_the_seed_sets(probe, server):
    probe.queries.write_text(PAIRS)
    orders = []
    for seed in (1, 1, 2):
        probe(f"--pair trip --rounds 8 --seed {seed}")
        orders.append(server.asked()[-32:])
        assert probe.column("match")[:5] == ["r1p1", "r1p1", "r1p2", "r1p2", "r2p1"]
        probe.out.unlink()
    assert orders[0] == orders[1] != orders[2]
    assert {orders[0][at : at + 2] for at in range(0, 32, 2)} == {"12", "21", "34", "43"}


@pytest.mark.parametrize("stop", ["--count 3", "--for 3s"])
def test_a_stop_does_not_split_a_pair(probe, server, stop):
    probe.queries.write_text(PAIRS)
    probe(f"--pair trip {stop}")
    assert sorted(server.asked()) == ["1", "2"]


def test_a_pair_that_a_wait_split_shows_its_lag(probe, server):
    probe.queries.write_text(PAIRS)
    server.script[2] = 429, {"Retry-After": "60"}, {}
    probe("--pair trip")
    assert list(map(float, probe.column("pair_lag"))) == [0, 1, 61, 0, 1]
