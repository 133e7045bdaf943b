import hashlib
import os
import shutil
import subprocess
import sys
from pathlib import Path

import duckdb
import numpy as np
import pandas as pd
import pytest

from auditlang.results.stored import to_json

RUN_ALL = """
import sys
from pathlib import Path
import auditlang
for spec in sys.argv[1:]:
    auditlang.run(Path(spec)).write(Path(spec).stem, "json")
"""
SUMS = """
protected group
outcome fare { better: lower }
treatment arm {
  control: 0
  assignment: randomized
}
policy far = miles > 5 { effect: benefit }
criteria reach {
  policy: far
  by: group
  independence: gap <= 5%
}
comparison gap {
  design: cross_section
  outcome: fare
  by: group
  controls: miles
}
comparison trial {
  design: experiment
  treatment: arm
  outcome: fare
}
"""


@pytest.fixture(scope="module")
def elsewhere(tmp_path_factory, examples):
    """The examples with their rows shuffled, run in another folder, locale, time zone and hash seed."""
    folder = shutil.copytree(Path(__file__).parents[2] / "specs", tmp_path_factory.mktemp("other") / "ein Büro")
    for path in folder.rglob("*.csv"):
        header, *rows = path.read_bytes().splitlines()
        np.random.default_rng(0).shuffle(rows)
        path.write_bytes(b"\n".join([header, *rows, b""]))
    settings = {"TZ": "Pacific/Chatham", "LC_ALL": "tr_TR.UTF-8", "PYTHONHASHSEED": "12345", "PYTHONUTF8": "0"}
    settings["OPENBLAS_NUM_THREADS"] = "1"
    specs = [path.name for path in examples]
    subprocess.run([sys.executable, "-c", RUN_ALL, *specs], cwd=folder, env=os.environ | settings, check=True)
    return folder


def test_an_example_gives_the_same_bytes_elsewhere_with_its_rows_shuffled_but_for_fingerprints(example, elsewhere):
    spec, record = example
    expected = to_json(record)
    for data in record["data"]:
        shuffled = hashlib.sha256((elsewhere / data["file"]).read_bytes()).hexdigest()
        assert shuffled != data["sha256"]
        expected = expected.replace(data["sha256"], shuffled)
    assert (elsewhere / spec.stem / "results.json").read_bytes() == expected.encode()


def trips(size):
    random = np.random.default_rng(0)
    columns = {"miles": random.uniform(1, 9, size), "weight": random.uniform(0.5, 2, size).round(3)}
    columns |= {name: random.integers(0, most, size) for name, most in (("group", 4), ("arm", 2), ("tract", 50))}
    return pd.DataFrame(columns | {"fare": (2 * columns["miles"] + random.gamma(2, 2, size)).round(2)})


def test_sums_of_many_floats_depend_on_neither_threads_nor_order(bench, monkeypatch):
    monkeypatch.setattr("auditlang.results.stored.SIGNIFICANT_DIGITS", 13)  # so that ten digits hold with room to spare
    rows, connect, found = trips(400_000).astype({"group": str}), duckdb.connect, []
    rows["group"] = "Group " + rows["group"]
    for threads in (1, 4):
        monkeypatch.setattr(
            duckdb, "connect", lambda *at, config, n=threads: connect(*at, config=config | {"threads": n})
        )
        rows.sample(frac=1, random_state=threads).to_parquet(bench.folder / "rows.parquet", row_group_size=50_000)
        found.append(bench.run(SUMS, None, "weight: weight\ncluster: tract", file="rows.parquet"))
    assert found[0] == found[1]


def test_a_gap_that_is_exactly_zero_is_stored_as_zero(bench):
    half = trips(500)
    results = bench.run(SUMS, pd.concat([half.assign(group="A"), half.assign(group="B")]), "weight: weight")
    assert results.estimate("gap/fare/total/group=B") == results.estimate("reach/far/selection_rate_gap/group=B") == 0
