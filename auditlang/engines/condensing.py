"""Scans on this machine read each distinct row only once, where a large table repeats its rows often."""

from collections.abc import Sequence

from auditlang.engines.connection import Connection
from auditlang.expressions import Expr
from auditlang.query import loading, merging
from auditlang.query.scans import Scan

FEWEST_ROWS = 1_000_000
ROWS_LOOKED_AT = 250_000
_MOST_ALONE = 0.05


class Condenser:
    def __init__(self, connection: Connection, table: str, columns: Sequence[Expr]) -> None:
        self._connection, self._table, self._columns = connection, table, columns
        self._scans = 0
        self._has_looked = self.is_condensed = False

    def prepare_for(self, scan: Scan) -> None:
        """Condensing costs about as much as two scans, so it waits until the audit shows itself to need more."""
        self._scans += 1
        if not self._has_looked and (self._scans > 2 or len(scan.groupings) > 1):
            self._has_looked = True
            if self._is_repetitive():
                self.condense()

    def condense(self) -> None:
        self._connection.fetch(merging.condense(self._table, self._columns))
        self.is_condensed = True

    def _is_repetitive(self) -> bool:
        """The share of rows with no duplicate estimates the chance that a further row is new (Good and Turing)."""
        if (
            not self._columns
            or self._connection.fetch(loading.count(self._table, FEWEST_ROWS))["rows"][0] < FEWEST_ROWS
        ):
            return False
        alone = self._connection.fetch(merging.count_alone(self._table, self._columns, ROWS_LOOKED_AT))["alone"][0]
        return bool(alone <= _MOST_ALONE * ROWS_LOOKED_AT)
