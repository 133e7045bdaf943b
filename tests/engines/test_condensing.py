"""Reading each distinct row once changes no figure."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from auditlang.engines import duck
from auditlang.query import merging
from tests.agreement import differences, figures

EXAMPLES = sorted(Path(__file__).parents[2].glob("specs/*.audit"))
LOGIT = "comparison c {\ndesign: cross_section\noutcome: y\nby: g\ncontrols: x\nmodel: logistic\n}"


@pytest.mark.parametrize("spec", EXAMPLES, ids=lambda spec: spec.stem)
def test_an_example_agrees_to_eight_digits(spec, monkeypatch):
    plain = figures(spec)
    monkeypatch.setattr(duck.Condenser, "prepare_for", lambda self, _: self.is_condensed or self.condense())
    assert differences(figures(spec), plain) == []


@pytest.mark.parametrize(("decimals", "is_condensed"), [(1, True), (6, False)])
def test_only_a_repetitive_table_is_condensed(bench, monkeypatch, decimals, is_condensed):
    random = np.random.default_rng(0)
    rows = pd.DataFrame({"g": random.choice(["A", "B"], 3000), "x": random.random(3000).round(decimals)})
    rows["y"] = (random.random(3000) < rows.x).astype(int)
    plain, condensed, condense = bench.run(LOGIT, rows), [], merging.condense
    monkeypatch.setattr(duck, "FEWEST_ROWS", 2000)
    monkeypatch.setattr(duck, "ROWS_LOOKED_AT", 1000)
    monkeypatch.setattr(merging, "condense", lambda *given: condensed.append(given) or condense(*given))
    assert differences(dict(bench.run(LOGIT, rows)), dict(plain)) == []
    assert len(condensed) == is_condensed
