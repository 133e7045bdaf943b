"""How often well-behaved data get the right pass or fail: `python tests/validation/caution.py [AUDITS] [NAME]...`.

It needs only the public API, so `PYTHONPATH` can name another version, which then audits the same draws.
"""

import sys
import zlib

import numpy as np
import pandas as pd

import auditlang

RATES = "policy hired {{ effect: benefit }}\ncriteria q {{\npolicy: hired\nby: g\nindependence: ratio >= 80%\n{}\n}}"
GAP = "comparison q {{\ndesign: {}\noutcome: {}\nby: {}\ntolerance: {}\n{}\n}}"
NOISE = [f"z{at}" for at in range(8)]


def people(size, blanks=0.0, groups=2):
    def draw(random, has_gap):
        group = random.integers(groups, size=size)
        worse, x = has_gap * (group == 1), random.normal(size=size) + 0.5 * (group == 1)
        rows = pd.DataFrame({"applicant_id": range(size), "g": np.array(list("ABCDE"))[group], "x": x})
        rows[NOISE] = random.normal(size=(size, len(NOISE)))
        rows["team"] = np.array(list("PQRSTU"))[random.integers(6, size=size)]
        rows["y"] = x + random.normal(size=size) - 0.37 * worse
        rows["hired"] = 1.0 * (random.random(size) < 0.5 - 0.17 * worse)
        rows["repaid"] = 1.0 * (random.logistic(size=size) < x - 0.8 * worse)
        for name in ("g", "x", "y", "hired"):
            rows[name] = rows[name].mask(random.random(size) < blanks)
        return rows

    return draw


def areas(random, has_gap, count=80, size=2400):
    area, share = random.integers(count, size=size), random.random(count)
    x = random.normal(size=size)
    y = x + random.normal(size=size) + random.normal(0, 0.15, count)[area] + 0.55 * has_gap * share[area]
    return pd.DataFrame({"share": share[area], "x": x, "y": y})


def riders(random, has_gap, count=200, trips=5):
    rider, is_far = np.repeat(np.arange(count), trips), random.random(count * trips) < 0.5
    x = random.normal(size=count * trips)
    y = random.normal(size=count)[rider] + x + random.normal(size=len(x)) + 0.4 * has_gap * is_far
    return pd.DataFrame({"rider": rider, "g": np.where(is_far, "B", "A"), "x": x, "y": y})


def pairs(random, has_gap, count=500):
    job, is_second = np.tile(np.arange(count), 2), np.repeat([0, 1], count)
    y = random.normal(size=count)[job] + random.normal(size=2 * count) - 0.38 * has_gap * is_second
    place = is_second ^ random.integers(2, size=count)[job]
    return pd.DataFrame({"job": job, "g": np.where(is_second, "B", "A"), "place": place, "y": y})


def regression(controls):
    return GAP.format("cross_section", "y", "g", 0.2, f"controls: {controls}")


DESIGNS = {
    "Impact ratio": (RATES.format(""), people(1000)),
    "Impact ratio, four groups": (RATES.format(""), people(3600, groups=4)),
    "Impact ratio in six strata": (RATES.format("strata: team"), people(1000)),
    "Impact ratio, 3% of each column blank": (RATES.format(""), people(1000, 0.03)),
    "Regression": (regression("x, team"), people(1200)),
    "Regression, eight controls of noise": (regression(", ".join(["x", *NOISE])), people(1200)),
    "Regression, 3% of each column blank": (regression("x"), people(1200, 0.03)),
    "Logit": (GAP.format("cross_section", "repaid", "g", "8%", "controls: x\nmodel: logistic"), people(1200)),
    "Slope over 80 areas": (
        "protected share { kind: area }\n" + GAP.format("cross_section", "y", "share", 0.22, "controls: x"),
        areas,
    ),
    "Within 200 riders": (GAP.format("within", "y", "g", 0.22, "controls: x\nfixed: rider"), riders),
    "Pairs": (GAP.format("paired", "y", "g", 0.2, "pair: job\norder: place"), pairs),
}


def share_right(name, has_gap, audits):
    body, draw = DESIGNS[name]
    spec = f'audit "Simulated"\ndata rows = "rows"\npopulation {{ from: rows }}\n{body}'
    random = np.random.default_rng([zlib.crc32(name.encode()), has_gap])
    found = (auditlang.run(spec, data={"rows": draw(random, has_gap)}).answers[0].verdict for _ in range(audits))
    return np.mean([verdict == ("fail" if has_gap else "pass") for verdict in found])


if __name__ == "__main__":
    for name in sys.argv[2:] or DESIGNS:
        shares = (share_right(name, has_gap, int(next(iter(sys.argv[1:]), 100))) for has_gap in (False, True))
        print(f"| {name} | {' | '.join(f'{share:.0%}' for share in shares)} |", flush=True)
