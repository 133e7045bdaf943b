"""How often the intervals of the coupon example hold the truth, through the whole pipeline.

python -m tests.benchmarks.coverage [TESTS]
"""

import sys
import tempfile
from pathlib import Path

import pandas as pd

from tests import coupons
from tests.conftest import Workbench


def main(tests="1000"):
    with tempfile.TemporaryDirectory() as folder:
        bench, spec = Workbench(Path(folder)), coupons.DEFINITIONS + coupons.RANKING + coupons.RESPONDERS
        runs = [coupons.covered(bench.run(spec, coupons.a_test(5000, seed))) for seed in range(1, int(tests) + 1)]
    print(pd.DataFrame(runs).mean().to_string(float_format="{:.1%}".format))


if __name__ == "__main__":
    main(*sys.argv[1:])
