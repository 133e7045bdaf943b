"""People whom a join tells apart: the trips of one rider all take their group from that rider's row."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
from scipy import sparse

from auditlang.aggregates.groups import Groups
from auditlang.expressions import row_columns
from auditlang.language.model import Cluster
from auditlang.population.census import Census
from auditlang.public.headcount import Roster
from auditlang.query.requests import Table


@dataclass(frozen=True)
class JoinKey:
    person: Cluster
    groups: Groups  # which the joined table gives

    def is_a_code(self, roster: Roster, table: Table, smallest: int) -> bool:
        """If no group has many keys, the joined table only spells out the groups' codes."""
        in_group = self.groups.of_cells(table) == np.arange(len(self.groups))[:, None]
        return bool((roster.count(sparse.csr_array(1.0 * in_group)) < smallest).all())


def join_keys(censuses: Sequence[Census]) -> Iterator[JoinKey]:
    """A row with a `count` stands for many people whatever it joins, and an area is not a person."""
    for census in (census for census in censuses if not census.population.count):
        for groups in (split.groups for split in census.splits if not split.groups.attribute.areas):
            tables = {column.table for column in row_columns(*groups.attribute.keys)}
            for join in (join for join in census.population.joins if join.table in tables):
                label = " and ".join(column.name for column in row_columns(*join.left))
                yield JoinKey(Cluster(label, join.left), groups)
