import gc

import pandas as pd
import pytest
from hypothesis import HealthCheck, settings

from auditlang.diagnostics import AuditError
from auditlang.runner import open_audit

gc.set_threshold(200_000, 20, 100)  # as the command does; Python's default slows typesetting
settings.register_profile(
    "seeded", derandomize=True, database=None, deadline=None, max_examples=60, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")


class Results(dict):
    """A record's figures by id."""

    def __init__(self, record, scans):
        super().__init__((figure["id"], figure) for figure in record["figures"])
        self.record, self.scans = record, scans

    def estimate(self, identity):
        return self[identity]["estimate"]

    def verdict(self, identity):
        return self[identity]["verdict"]

    def checks(self, identity):
        return {check["name"]: check for check in self[identity]["robustness"]["checks"]}


class Workbench:
    """Runs a spec's body on data named `rows`. The population is declared too, unless the body declares one."""

    def __init__(self, folder):
        self.folder = folder

    def write(self, body, rows, population="", data="", file="rows.csv", **others):
        declarations = ['audit "A test"']
        for name, content in {"rows": rows, **others}.items():
            path = self.folder / (file if name == "rows" else f"{name}.csv")
            if isinstance(content, pd.DataFrame):
                content.to_parquet(path) if path.suffix == ".parquet" else content.to_csv(path, index=False)
            elif content is not None:
                path.write_bytes(content if isinstance(content, bytes) else content.encode())
            declarations.append(f'data {name} = "{path.name}" {{\n{data if name == "rows" else ""}\n}}')
        if "from:" not in body:
            declarations.append(f"population {{\nfrom: rows\n{population}\n}}")
        spec = self.folder / "test.audit"
        spec.write_text("\n".join([*declarations, body]), encoding="utf-8")
        return spec

    def run(self, *arguments, **options):
        with open_audit(self.write(*arguments, **options)) as audit:
            return Results(audit.record(), audit.scans)

    def refusal(self, *arguments, **options):
        with pytest.raises(AuditError) as raised:
            self.run(*arguments, **options)
        return str(raised.value)


@pytest.fixture
def bench(tmp_path):
    return Workbench(tmp_path)
