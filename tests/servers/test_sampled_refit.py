"""A declared curve, and the flexible refit's sample, are the same on every engine."""

import pyarrow as pa

from auditlang.estimators.regression import fine_cells
from tests.agreement import differences, figures
from tests.analyses.test_flexible import applicants, spec, with_cutoff


def test_a_sampled_refit_agrees(bench, server, monkeypatch):
    monkeypatch.setattr(fine_cells, "SAMPLED_CELLS", 1000)
    rows = with_cutoff(applicants(2000)).assign(team=lambda rows: (rows.branch % 3).map(dict(enumerate("abc"))))
    path = bench.write(spec("score, curve(debt), team"), rows)
    table = server.table(pa.Table.from_pandas(rows, preserve_index=False))
    assert differences(figures(path, {"rows": table}, server.engine), figures(path)) == []
