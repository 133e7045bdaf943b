"""From the mock server's surge map, through the probe, to the audit's figures."""

import pytest

ROUNDS = 40
SURGING_ROUNDS = {"east": {2, 3, 4, 12, 13, 14, 22, 23, 24, 31, 32, 33}, "west": {7, 8, 9, 17, 18, 19, 35, 36, 37}}
AUDIT = """
surge map {
  design: polls
  multiplier: multiplier
  time: round_at
  cell: point
}
"""


def surge_map(request):
    area = "east" if float(request.parameters["lng"]) > 0 else "west"
    return {"multiplier": 1.8 if request.at // 300 in SURGING_ROUNDS[area] else 1.0}


def test_the_audit_recovers_the_servers_surge_map(probe, server, bench):
    probe.queries.write_text("point,lng\n" + "".join(f"p{at},{at - 2.5}\n" for at in range(6)))
    server.answer, server.script = surge_map, {20: (429, {"Retry-After": 30}, {})}
    probe("--label point --every 5m --count 100")
    probe(f"--label point --every 5m --rounds {ROUNDS}")
    results = bench.run(AUDIT, probe.out.read_bytes(), population="keep: status == 200")
    assert results.estimate("map/surge_areas") == 2
    assert results.estimate("map/episodes") == 3 * (4 + 3)
    assert results.estimate("map/median_minutes") == pytest.approx(15)
    assert results.estimate("map/share_surging") == pytest.approx((12 + 9) / 2 / ROUNDS)
