"""Columns that share a name and their values, as a joined export has them. Either one will do for that name."""

from collections import defaultdict
from collections.abc import Sequence

from auditlang.engines.readers.conversion import trim, trimmed
from auditlang.engines.readers.files import StoredColumn
from auditlang.expressions import Expr, any_of, coalesce
from auditlang.syntax.tree import normal_name


def apparent_duplicates(columns: Sequence[StoredColumn]) -> dict[int, list[int]]:
    """For each such column, the positions of it and its duplicates, as far as the sample shows."""
    namesakes: dict[str, list[int]] = defaultdict(list)
    for position, column in enumerate(columns):
        namesakes[normal_name(column.header) or column.header].append(position)
    alike: dict[object, list[int]] = defaultdict(list)
    for name, positions in namesakes.items():
        for position in positions if name and len(positions) > 1 else ():
            column = columns[position]
            alike[name, tuple(map(trimmed, column.sample)), tuple(column.labels)].append(position)
    return {position: duplicates for duplicates in alike.values() if len(duplicates) > 1 for position in duplicates}


def differ(duplicates: Sequence[StoredColumn]) -> Expr:
    """In a code, or in its label."""
    first, *others = (
        [coalesce(trim(text), "") for text in (duplicate.cell.as_text(), duplicate.as_text())]
        for duplicate in duplicates
    )
    return any_of(~ours.equals(theirs) for other in others for ours, theirs in zip(first, other, strict=True))
