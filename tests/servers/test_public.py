import pyarrow as pa

import auditlang
from tests.public.test_people import RATES, trips

HEAD = """audit "Synthetic trips"
data rows = "rows.csv"
population {
  from: rows
  cluster: rider
}
"""
SPEC = HEAD + RATES.replace("by: race", "by: race\nstrata: night")


def test_people_and_strata_are_counted_alike_on_a_server(server):
    rows = trips(3)
    table = server.table(pa.Table.from_pandas(rows))
    remote = auditlang.run(SPEC, {"rows": table}, server.engine, public=True)
    local = auditlang.run(SPEC, {"rows": rows}, public=True)
    assert {name: result.withheld for name, result in remote.items()} == {
        name: result.withheld for name, result in local.items()
    }
    assert not any("Quandong" in name for name in remote)
    assert remote.record["data"][0].keys() == {"name", "file"}
