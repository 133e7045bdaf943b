"""Times whole runs on synthetic data, each beside one hand-written query over the same columns.

python tests/benchmarks/speed.py [ROWS] [NAME ...]
"""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

DATA = """
select 'Group ' || floor(6 * u(i, 1) ^ 2)::int race, if(u(i, 2) < 0.02, null, if(u(i, 2) < 0.5, 'Female', 'Male')) sex,
    round(u(i, 3), 3) score, (u(i, 4) < u(i, 3))::int repaid, floor(600 * u(i, 5) ^ 2)::int tract,
    round(u(tract::bigint, 6), 4) minority, floor(24 * u(i, 7))::int as hour, round(1 + 9 * u(i, 8), 1) miles,
    round(3 + miles * (1.5 + minority / 3 + u(i, 9)), 2) fare,
    (u(i, 10) < 0.5)::int coupon, if(u(i, 11) < 0.1 + 0.05 * coupon * score, round(20 + 90 * u(i, 12), 2), 0) revenue,
    floor({rows} / 10 * u(i, 13))::int rider
from range({rows}) t(i)
"""
HEAD = 'audit "A benchmark (synthetic data)"\ndata rows = "{path}"\npopulation {{ from: rows }}\n'
TREATMENT = "outcome revenue { better: higher }\ntreatment coupon {\ncontrol: 0\nassignment: randomized\n}\n"
WORK = {
    "criteria": (
        """policy approve = score >= 0.5 { effect: benefit }
        criteria c {
          policy: approve
          outcome: repaid
          by: race, sex, cross(race, sex)
          independence: ratio >= 80%
          separation: gap <= 5%
          sufficiency: gap <= 5%
        }""",
        "select race, sex, score >= 0.5, repaid, count(*) from rows group by all",
    ),
    "regression-hc2": (
        """comparison c {
          design: cross_section
          outcome: fare
          by: race
          controls: miles, score, sex
        }""",
        "select race, sex, count(*), sum(fare), sum(miles), sum(score), sum(fare * miles), sum(fare * score), "
        "sum(miles * miles), sum(miles * score), sum(score * score) from rows group by all",
    ),
    "regression-cr2": (
        """protected minority { kind: area }
        comparison c {
          design: cross_section
          outcome: fare
          by: minority
          controls: miles
          fixed: hour
        }""",
        "select minority, hour, count(*), sum(fare), sum(miles), sum(fare * miles), sum(miles * miles) "
        "from rows group by all",
    ),
    "within": (
        """protected minority { kind: area }
        comparison c {
          design: within
          outcome: fare
          by: minority
          controls: miles
          fixed: rider, hour
        }""",
        "select rider, count(*), sum(minority), sum(fare), sum(miles) from rows group by all",
    ),
    "counterfactual": (
        """protected minority { kind: area }
        outcome price = miles * max(1, 0.5 + minority + score)
        comparison c {
          design: counterfactual
          outcome: price
          by: minority
          change: score
          to: 0.5
        }""",
        "select minority, count(*), sum(miles * greatest(1, 0.5 + minority + score)), "
        "sum(miles * greatest(1, 1 + minority)) from rows group by all",
    ),
    "caps": (
        """protected minority { kind: area }
        surge s {
          design: caps
          outcome: fare
          multiplier: max(1, 0.5 + minority + score)
          by: minority
          caps: 1.5, 1
        }""",
        "select minority, count(*), sum(fare), sum(fare / greatest(1, 0.5 + minority + score)), "
        "sum(fare * least(1, 1.5 / greatest(1, 0.5 + minority + score))) from rows group by all",
    ),
    "experiment": (
        TREATMENT
        + """policy everyone = true
        policy high = score >= 0.5
        policy top = score >= 0.9
        policy far = miles > 6
        policy both = score >= 0.5 and hour < 12
        comparison e {
          design: experiment
          treatment: coupon
          outcome: revenue
          by: race, sex
        }
        comparison p {
          design: policies
          policies: everyone, high, top, far, both
          treatment: coupon
          outcome: revenue
          by: race, sex
        }""",
        "select coupon, race, sex, score >= 0.5, score >= 0.9, miles > 6, hour < 12, count(*), sum(revenue), "
        "sum(revenue * revenue) from rows group by all",
    ),
    "learned-rule": (
        TREATMENT
        + """policy best {
          learn: revenue
          treatment: coupon
          inputs: score, miles, hour
        }
        comparison p {
          design: policies
          policies: best
          treatment: coupon
          outcome: revenue
          by: sex
        }""",
        "select coupon, sex, floor(score * 16), floor(miles * 1.7), hour, count(*), sum(revenue) from rows group by "
        "all",
    ),
    "logit": (
        """comparison c {
          design: cross_section
          outcome: repaid
          by: race
          controls: score
          model: logistic
        }""",
        "select race, count(*), sum(repaid), sum(score), sum(repaid * score), sum(score * score) from rows group by "
        "all",
    ),
}


def measure(*command):
    """The quickest of three runs, in seconds, and the most memory, in megabytes."""
    runs = []
    for _ in range(3):
        started = time.perf_counter()
        process = subprocess.Popen([sys.executable, *command], stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
        _, status, usage = os.wait4(process.pid, 0)
        if status:
            sys.exit(f"failed: {command}")
        runs.append((time.perf_counter() - started, usage.ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10)))
    return min(seconds for seconds, _ in runs), max(memory for _, memory in runs)


def in_duckdb(sql):
    return "-c", f"import duckdb; duckdb.execute({sql!r}).fetchall()"


def main(rows="1e7", *names):
    print(f"{'work':<16}{'file':<9}{'seconds':>8}{'MB':>6}{'query':>7}{'ratio':>7}")
    with tempfile.TemporaryDirectory() as folder:
        for suffix in ("parquet", "csv"):
            path, spec = Path(folder, f"rows.{suffix}"), Path(folder, "work.audit")
            macro = "create macro u(i, k) as (hash(i * 32 + k) % 1000003) / 1000003.0"
            # In another process, or this one's memory would be counted in each run's.
            subprocess.run(
                [sys.executable, *in_duckdb(f"{macro}; copy ({DATA.format(rows=int(float(rows)))}) to '{path}'")],
                check=True,
                stdout=subprocess.DEVNULL,
            )
            for name in names or WORK:
                body, query = WORK[name]
                spec.write_text(HEAD.format(path=path.name) + body)
                seconds, memory = measure("-m", "auditlang", "run", spec, "--format", "json", "--out", folder)
                floor, _ = measure(*in_duckdb(query.replace("from rows", f"from '{path}'")))
                print(
                    f"{name:<16}{suffix:<9}{seconds:>8.2f}{memory:>6.0f}{floor:>7.2f}{seconds / floor:>7.1f}",
                    flush=True,
                )


if __name__ == "__main__":
    main(*sys.argv[1:])
