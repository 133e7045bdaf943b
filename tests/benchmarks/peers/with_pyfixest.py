"""The "price" work in pyfixest. It reads only the columns that it needs."""

import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pyfixest

path = Path(sys.argv[1])
rows = pd.read_parquet(path, columns=["tract", "hour", "miles", "score", "fare"])
rows = rows.merge(pd.read_csv(path.with_name(f"{path.stem}_tracts.csv")))
rows = rows.assign(per_mile=rows.fare / rows.miles, log_miles=np.log(rows.miles), tract=pd.factorize(rows.tract)[0])
options = {"lean": True, "copy_data": False, "store_data": False}
print(pyfixest.feols("per_mile ~ share + log_miles + score | hour", rows, vcov={"CRV1": "tract"}, **options).tidy())
