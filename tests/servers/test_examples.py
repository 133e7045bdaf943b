"""Every example gives the same figures from a server's typed tables as from its files."""

import re
from functools import cache
from pathlib import Path

import pandas as pd
import pyarrow as pa
import pytest

from tests.agreement import differences, figures

EXAMPLES = sorted(Path(__file__).parents[2].glob("specs/*.audit"))
locally = cache(figures)


@pytest.mark.parametrize("spec", EXAMPLES, ids=lambda spec: spec.stem)
def test_an_example_agrees_to_eight_digits(spec, server):
    """The first data becomes a table, with its rows in another order. Any others stay files, and are joined to it."""
    name, path = re.search(r'^data (\w+) = "(.*?)"', spec.read_text(), re.MULTILINE).groups()
    rows = pd.read_csv(spec.parent / path, dtype_backend="pyarrow", engine="pyarrow")
    table = server.table(pa.Table.from_pandas(rows.sample(frac=1, random_state=0), preserve_index=False))
    assert differences(figures(spec, {name: table}, server.engine), locally(spec)) == []
