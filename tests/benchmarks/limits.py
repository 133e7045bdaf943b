"""Runs an input at each stated limit, and one just past it, under a cap on memory.

python -m tests.benchmarks.limits --help
"""

import os
import resource
import signal
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

import click

PATIENCE = 60  # CPU seconds
HEAD = 'audit "A limit (synthetic data)"\ndata rows = "{file}"\npolicy approve = y > 0.4 {{ effect: benefit }}\n'
# In another process, or this one's memory would be counted in each run's.
WRITE = """
import sys, duckdb
duckdb.execute("create macro u(i, k) as hash(hash(i) // 2 + k) % 1000000 / 1e6")
duckdb.execute("create macro pick(i, k, n) as 'k' || floor(u(i, k) * n)::int")
duckdb.execute(sys.stdin.read())
"""


@dataclass(frozen=True)
class Input:
    """Rows `i` of an outcome `y`, groups `g`, clusters `c` and numbers `x1`, `x2` and so on."""

    spec: str
    rows: int = 50_000
    groups: int = 2
    clusters: int = 1
    numbers: int = 1
    more: str = ""
    file: str = "rows.parquet"
    options: str = ""

    def write(self, folder):
        numbers = ", ".join(f"u(i, {10 + at}) x{at}" for at in range(1, self.numbers + 1))
        query = (
            f"select i, u(i, 0) + u(i, 11) / 4 y, pick(i, 1, {self.groups}) g, pick(i, 2, {self.clusters}) c, "
            f"{numbers}, {self.more} from range({self.rows}) t(i)"
        )
        folder.mkdir(parents=True, exist_ok=True)
        statement = f"copy ({query}) to '{folder / self.file.partition('/')[0]}' {self.options}"
        subprocess.run([sys.executable, "-c", WRITE], input=statement, text=True, check=True, capture_output=True)
        population = "" if self.spec.startswith("population") else block("population", from_="rows")
        (folder / "limit.audit").write_text(HEAD.format(file=self.file) + population + self.spec)


def listed(count, pattern="x{}", between=", "):
    return between.join(pattern.format(at) for at in range(1, count + 1))


def block(head, **settings):
    return head + " {\n" + "".join(f"{key.rstrip('_')}: {value}\n" for key, value in settings.items()) + "}\n"


def design(name, **settings):
    return block("comparison q", design=name, **{"by": "g", **settings})


def regression(**settings):
    return design("cross_section", **{"outcome": "y", "tolerance": 0.05, **settings})


def criteria(**settings):
    return block("criteria q", **{"policy": "approve", "by": "g", "independence": "ratio >= 80%", **settings})


def keeping(condition):
    return block("population", from_="rows", keep=condition) + criteria()


def nested(depth):
    return "(" * depth + "x1" + " + 1)" * depth


def chained(steps):
    return "let s0 = x1\n" + "".join(f"let s{at + 1} = s{at} + 1\n" for at in range(steps))


def policies(count, more=""):
    return "".join(
        f"policy p{at} = x{at} > 0.5 {{\neffect: benefit\n{more.format(at)}\n}}\n" for at in range(1, count + 1)
    )


def experiment(name="experiment", **settings):
    return design(name, treatment="t", outcome="y", **settings) + block(
        "treatment t", control=0, assignment="randomized"
    )


def polls(points, rounds, groups):
    spec = block(
        "surge q", design="polls", multiplier="if demand > 0.8 then 1.5 else 1", time="polled", cell="point", by="zone"
    )
    more = f"i % {points} point, 'z' || point % {groups} zone, to_timestamp(i // {points} * 60)::timestamp polled"
    more += f", u(i // {points} * {groups} + point % {groups}, 4) demand"  # each zone is one surge area
    return Input(spec, rows=points * rounds, more=more)


def categories(count, levels):
    return ", ".join(f"pick(i, {100 + at}, {levels}) a{at}" for at in range(1, count + 1))


CLUSTERED = block("population", from_="rows", cluster="c")
EACH_ALONE = block("population", from_="rows", cluster="i")
EVERY_CRITERION = criteria(outcome="x1 > 0.5", separation="gap <= 5%", sufficiency="gap <= 5%")
LOGIT = {"outcome": "y > 0.4", "model": "logistic"}
ARMS = "floor(u(i, 3) * {})::int t"
TWO_ARMS = ARMS.format(2)


def text_list(count):
    keep = "name in (" + listed(count, '"k{}"') + ")"
    return Input(
        block("population", from_="rows", keep=keep) + regression(controls="x1"), rows=60_000, more="'k' || i as name"
    )


# By name: the largest size, the input of a given size and, unless it is one more, the least size that is refused.
LIMITS = {
    "controls-clusters": (60, lambda n: Input(CLUSTERED + regression(controls=listed(n)), numbers=n, clusters=10_000)),
    "controls-logit": (60, lambda n: Input(regression(controls=listed(n), **LOGIT), numbers=n)),
    "controls-experiment": (40, lambda n: Input(experiment(controls=listed(n)), numbers=n, more=TWO_ARMS)),
    "cells-products": (
        29_700,
        lambda n: Input(EACH_ALONE + regression(controls=listed(60)), rows=n, numbers=60),
        29_800,
    ),
    "cells": (5_000_000, lambda n: Input(EACH_ALONE + criteria(), rows=n)),
    "cells-regression": (3_000_000, lambda n: Input(EACH_ALONE + regression(controls="x1"), rows=n), 5_000_001),
    "cells-terms": (
        87_000,
        lambda n: Input(EACH_ALONE + regression(controls="c"), rows=n, clusters=450),
        89_000,
    ),
    "terms": (496, lambda n: Input(regression(controls="c"), clusters=n), 500),
    "fixed": (10, lambda n: Input(regression(controls="x1", fixed=listed(n, "a{}")), more=categories(n, 5))),
    "groups": (500, lambda n: Input(EVERY_CRITERION, groups=n)),
    "groups-clusters": (50, lambda n: Input(CLUSTERED + regression(controls="x1"), groups=n, clusters=20_000)),
    "criteria-clusters": (500, lambda n: Input(CLUSTERED + EVERY_CRITERION, groups=n, clusters=20_000)),
    "strata": (50, lambda n: Input(criteria(strata=listed(6, "a{}")), groups=n, more=categories(6, 3))),
    "search": (50, lambda n: Input(criteria(search=listed(10, "a{}")), more=categories(10, n))),
    "segments": (200, lambda n: Input(regression(controls="x1", each="c"), clusters=n)),
    "equal-score": (
        30,
        lambda n: Input(
            policies(2, "score: x{}") + design("equal_score", policies=listed(2, "p{}"), outcome="y"),
            groups=n,
            numbers=2,
        ),
    ),
    "proxies": (30, lambda n: Input(design("proxies", inputs=listed(12), policies="approve"), groups=n, numbers=12)),
    "pairs": (
        16,
        lambda n: Input(design("paired", outcome="y", pair=f"floor(i / {n})", by="m"), more=f"'m' || i % {n} m"),
    ),
    "arms": (10, lambda n: Input(experiment(), groups=50, more=ARMS.format(n))),
    "policies": (
        20,
        lambda n: Input(policies(n) + experiment("policies", policies=listed(n, "p{}")), numbers=n, more=TWO_ARMS),
    ),
    "frontier": (
        20,
        lambda n: Input(
            block("frontier q", outcome="y > 0.6", by="g", inputs=listed(20), policies="approve"), groups=n, numbers=20
        ),
    ),
    "pay-categories": (5_000, lambda n: Input(design("pay", base="y + 1", category="m"), more=f"'m' || i % {n} m")),
    "polls": (5_000, lambda n: polls(n, 1_000, 30)),
    "list": (45_000, lambda n: Input(keeping(f"i in ({listed(n, '{}')})")), 50_000),
    "list-of-text": (45_000, text_list, 50_000),
    "nesting": (48, lambda n: Input(keeping(f"{nested(n)} > 0")), 51),
    "steps": (495, lambda n: Input(keeping(f"s{n} > 0") + chained(n)), 501),
    "columns": (20_000, lambda n: Input(criteria(), rows=200, more=listed(n - 5, "1 a{}"), file="rows.csv")),
    "row": (
        1_999_000,
        lambda n: Input(criteria(), more=f"repeat('a', if(i = 30000, {n}, 1)) note", file="rows.csv"),
        2_000_001,
    ),
    "files": (
        2_000,
        lambda n: Input(
            criteria(), more=f"i % {n} part", file="rows/*/*.csv", options="(format csv, partition_by part, overwrite)"
        ),
    ),
}


def run(folder, cap):
    def limit_memory():
        resource.setrlimit(resource.RLIMIT_AS, (cap, cap))
        resource.setrlimit(resource.RLIMIT_CPU, (PATIENCE, PATIENCE))

    command = [sys.executable, "-m", "auditlang", "run", folder / "limit.audit", "--format", "json", "--out", folder]
    started = time.perf_counter()
    with subprocess.Popen(
        command, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True, preexec_fn=limit_memory
    ) as process:
        printed = process.stderr.read()
        _, status, usage = os.wait4(process.pid, 0)
    problem = next((line for line in printed.splitlines() if "error" in line), printed[-200:].strip())
    if os.WIFSIGNALED(status):
        problem = f"stopped by {signal.Signals(os.WTERMSIG(status)).name}"
    cost = (
        f"{time.perf_counter() - started:.1f} | {usage.ru_utime + usage.ru_stime:.1f} | {usage.ru_maxrss / 1024:,.0f}"
    )
    return f"{cost} | {problem.rpartition('error: ')[2][:150] if status else 'ran'}"


@click.command(context_settings={"show_default": True})
@click.argument("names", nargs=-1, type=click.Choice(list(LIMITS)), metavar="[LIMIT]...")
@click.option("--past", is_flag=True, help="Go just past each limit, which should be refused.")
@click.option("--cap", default=4, help="Gigabytes of address space.")
@click.option("--keep", type=click.Path(path_type=Path), help="A folder in which to keep the inputs.")
def main(names, past, cap, keep):
    print("| Limit | Size | Seconds | CPU seconds | MB | Result |\n" + "|---" * 6 + "|")
    with tempfile.TemporaryDirectory() as scratch:
        for name in names or LIMITS:
            most, make, *refused = LIMITS[name]
            size, folder = (
                max([most + 1, *refused]) if past else most,
                (keep or Path(scratch)) / (name + "-past" * past),
            )
            make(size).write(folder)
            print(f"| `{name}` | {size:,} | {run(folder, cap * 2**30)} |", flush=True)


if __name__ == "__main__":
    main()
