"""Twelve segments, and twelve looks, with the truth at the tolerance's edge.

python -m tests.validation.broken_segments [AUDITS] prints what a meaningless split costs.
"""

import sys
from dataclasses import dataclass
from functools import cache, partial

import numpy as np
import pandas as pd

import auditlang
from tests.validation.harness import BrokenDesign

_HEAD = 'audit "Simulated" {{ looks: {} }}\ndata rows = "rows"\npopulation {{ from: rows }}\n'
_RATES = (
    'protected sex {{ reference: "M" }}\npolicy hired {{ effect: benefit }}\n'
    "criteria c {{\npolicy: hired\nby: sex\nindependence: ratio >= 80%\n{}}}"
)
WHOLE, SPLIT = _RATES.format(""), _RATES.format("each: part\n")


def hires(random, ratio, size=3600):
    is_woman = random.random(size) < 0.5
    hired = random.random(size) < np.where(is_woman, 0.5 * ratio, 0.5)
    return pd.DataFrame({"sex": np.where(is_woman, "F", "M"), "part": random.integers(0, 12, size), "hired": hired})


@dataclass(frozen=True)
class AtTheEdge(BrokenDesign):
    """A pass and a fail are both unearned, whichever segment or look gives one."""

    looks: int = 1

    def verdict(self, run, is_fair):
        sought = "fail" if is_fair else "pass"
        return sought if sought in _verdicts(self, run) else None


@cache
def _verdicts(design, run):
    rows, spec = design.fair(np.random.default_rng([run, design.looks])), _HEAD.format(design.looks) + design.body
    sizes = np.arange(1, design.looks + 1) * len(rows) // design.looks
    return {figure.verdict for size in sizes for figure in auditlang.run(spec, {"rows": rows[:size]}).values()}


def small_part(random, ratio=0.3, size=6000):
    """A twentieth of the people are in the part that has this ratio."""
    rows = hires(random, 1, size).assign(part=np.minimum(np.arange(size) * 20 // size, 5))
    return rows.assign(hired=rows.hired & ((rows.part > 0) | (rows.sex == "M") | (random.random(size) < ratio)))


def unlike_pools(random, ratio=1.0):
    """Each district picks one in ten of its own people, and the benchmark does not say who lives where."""
    people = np.array([2000, 8000, 8000, 2000])
    picked = random.binomial(people, 0.1 * np.array([1, ratio, 1, ratio]))
    rows = pd.DataFrame({"district": list("xxyy"), "g": list("ABAB"), "n": picked})
    return {"rows": rows, "pool": pd.DataFrame({"g": ["A", "B"], "n": 10_000})}


BENCHMARK = (
    "population pooled {\nfrom: pool\ncount: n\n}\ncomparison c {\ndesign: benchmark\nagainst: pooled\nby: g\n"
    "effect: harm\ncensus: true\nindependence: ratio >= 80%\neach: district\n}"
)
_EDGE = partial(hires, ratio=0.8)
SCENARIOS = [
    AtTheEdge("Twelve segments at the tolerance's edge", SPLIT, None, _EDGE, _EDGE),
    AtTheEdge("Twelve looks at the tolerance's edge", WHOLE, None, _EDGE, _EDGE, looks=12),
    BrokenDesign(
        "A wide gap in a small segment", SPLIT, None, partial(small_part, ratio=1), partial(small_part, ratio=0.45)
    ),
    BrokenDesign(
        "One benchmark for unlike districts",
        BENCHMARK,
        None,
        unlike_pools,
        partial(unlike_pools, ratio=1.3),
        "count: n",
    ),
]


def share(verdict, body, audits, **world):
    rows = (hires(np.random.default_rng(run), **world) for run in range(audits))
    answers = (auditlang.run(_HEAD.format(1) + body, {"rows": drawn}).answers[0] for drawn in rows)
    return sum(answer.verdict == verdict for answer in answers) / audits


def main(audits="100"):
    print("| System | Whole | Split into 12 |\n|---|---|---|")
    for name, verdict, world in (
        ("A ratio of 0.7 fails, 3,600 people", "fail", {"ratio": 0.7}),
        ("A ratio of 1 passes, 1,200 people", "pass", {"ratio": 1, "size": 1200}),
    ):
        shares = (f"{share(verdict, body, int(audits), **world):.0%}" for body in (WHOLE, SPLIT))
        print(f"| {name} | {' | '.join(shares)} |", flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
