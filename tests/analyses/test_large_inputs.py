"""Large inputs cost work in proportion to their size, and those past a limit are refused."""

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner

import auditlang
from auditlang.aggregates import cell_moments
from auditlang.cli.main import main
from auditlang.diagnostics import AuditError
from auditlang.runner import open_audit
from auditlang.stats.moments import Moments
from tests.agreement import SPEC

NAMES = [f"{start}{at}" for at in range(300) for start in ("O'Neil ", "0", "É")]
ROWS = pd.DataFrame({"sex": ["F", "M"] * 450, "name": NAMES, "firm": np.arange(900) // 9, "pay": np.arange(900) % 101})
COMPARISON = "comparison c {\ndesign: cross_section\noutcome: pay\nby: sex\n}"


def keeping(names):
    listed = ", ".join(f'"{name}"' for name in names)
    return f"{SPEC}population {{\nfrom: rows\nkeep: name in ({listed})\n}}\n{COMPARISON}"


def test_a_long_list_matches_as_a_short_one_does_in_few_scans():
    written = [name.upper().removeprefix("0") for name in NAMES[:700]]
    with open_audit(keeping(written), {"rows": ROWS}) as audit:
        counts = {figure["id"]: figure.get("estimate") for figure in audit.record()["figures"]}
        assert audit.scans < 10
    assert counts["population/kept"] == 700


@pytest.mark.parametrize("absent", ["Smith", "0777", "É777"])
def test_an_absent_text_is_found_in_a_long_list(absent):
    with pytest.raises(AuditError) as raised:
        auditlang.run(keeping([*NAMES[:700], absent]), data={"rows": ROWS})
    assert [each.cause for each in raised.value.diagnostics] == [f'`name` never holds "{absent}"']


def test_too_many_sums_are_refused(monkeypatch):
    monkeypatch.setattr(cell_moments, "MAX_SUMS", 1000)
    with pytest.raises(AuditError, match="sums in each of over"):
        auditlang.run(f"{SPEC}population {{\nfrom: rows\ncluster: firm\n}}\n{COMPARISON}", data={"rows": ROWS})


def test_running_out_of_memory_is_explained(monkeypatch):
    def exhaust(**_):
        raise MemoryError

    monkeypatch.setattr(main.commands["schema"], "callback", exhaust)
    result = CliRunner().invoke(main, ["schema"])
    assert result.exit_code == 2 and "more memory than the machine allows" in result.output


@pytest.mark.parametrize("combinations", [1, 9])
def test_products_from_triangles_match_the_rows(combinations):
    generator = np.random.default_rng(0)
    rows, left, right = (generator.normal(size=shape) for shape in ((6, 5, 4), (4, combinations), 4))
    centered = rows - rows.mean(axis=1, keepdims=True)
    moments = Moments(np.full(6, 5.0), rows.mean(axis=1), (centered.mT @ centered)[:, *np.triu_indices(4)])
    assert np.allclose(moments.products(left, right), (rows.mT @ rows @ right) @ left)
    assert np.allclose(moments.gram, (rows.mT @ rows).sum(axis=0))
