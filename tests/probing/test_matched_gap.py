import random

import pytest

AUDIT = """
protected phone { reference: "android" }
outcome fare { better: lower }
comparison gap {
  design: paired
  pair: match
  order: pair_order
  outcome: fare
  by: phone
}
"""


def test_matched_queries_recover_a_known_gap(probe, server, bench):
    noise = random.Random(0)

    def price(request):
        fare = 2 * int(request.parameters["miles"]) + 5 * (request.at // 300 % 2) + noise.gauss(0, 0.1)
        return {"fare": fare + 0.75 * (request.parameters["phone"] == "iphone")}

    server.answer, server.script = price, {7: (429, {"Retry-After": 5}, {}), 20: (404, {}, {})}
    rows = [f"t{miles},{miles},{phone}" for miles in range(1, 16) for phone in ("android", "iphone")]
    probe.queries.write_text("\n".join(["trip,miles,phone", *rows]))
    probe("--pair trip --every 5m --rounds 4")
    gap = bench.run(AUDIT, probe.out.read_bytes())["gap/fare/total/phone=iphone"]
    assert gap["low"] < 0.75 < gap["high"]
    assert gap["estimate"] == pytest.approx(0.75, abs=0.05)
