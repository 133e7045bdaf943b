"""How often intervals hold the truth, through the whole pipeline.

python -m tests.benchmarks.coverage [AUDITS] [coupons | trips]
"""

import sys
import tempfile
from pathlib import Path

import pandas as pd

from tests import coupons, trips
from tests.conftest import Workbench

WORLDS = {
    "coupons": lambda bench, seed: coupons.covered(
        bench.run(coupons.DEFINITIONS + coupons.RANKING + coupons.RESPONDERS, coupons.a_test(5000, seed))
    ),
    "trips": lambda bench, seed: trips.covered(bench.run(trips.EVERY_DESIGN, trips.trips(seed=seed))),
}


def main(audits="1000", *names):
    for name in names or WORLDS:
        with tempfile.TemporaryDirectory() as folder:
            runs = [WORLDS[name](Workbench(Path(folder)), seed) for seed in range(1, int(audits) + 1)]
        print(pd.DataFrame(runs).mean().to_string(float_format="{:.1%}".format))


if __name__ == "__main__":
    main(*sys.argv[1:])
