"""Finding the column that a name means."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence

from auditlang.diagnostics import AuditError, error, shown, some_of, suggest
from auditlang.expressions import ColumnId
from auditlang.language.model import Column
from auditlang.syntax.tree import Name, normal_name

Schema = Sequence[Column]


class Columns:
    """The columns of a population's tables. A table whose file could not be opened has no schema."""

    def __init__(self, tables: Mapping[str, Schema | None], joined_keys: Iterable[tuple[ColumnId, ColumnId]] = ()):
        self.tables = dict(tables)
        self.joined_keys = tuple(joined_keys)
        self._by_name: dict[str, list[Column]] = defaultdict(list)
        self._by_id = {column.id: column for schema in tables.values() for column in schema or ()}
        for column in self._by_id.values():
            self._by_name[normal_name(column.header) or column.header].append(column)

    def __getitem__(self, identity: ColumnId) -> Column:
        return self._by_id[identity]

    def named(self, name: Name) -> list[Column]:
        return [column for column in self._by_name.get(name.key, []) if name.table in (None, column.id.table)]

    def find(self, name: Name, declared: Iterable[str] = ()) -> Column:
        if name.table is not None and name.table not in self.tables:
            fix = suggest(name.table, self.tables, "join it, or use one of")
            raise error(f"`{name.table}` is not a table of this population", fix, name.span)
        matches = self.named(name)
        exact = [column for column in matches if column.header == name.text]
        if name.quoted and exact:
            matches = exact
        # The two sides of a join are one key, so they need no telling apart.
        identities = {column.id for column in matches}
        repeats = {right for left, right in self.joined_keys if left in identities}
        keys = [column for column in matches if column.id in repeats]
        dropped = [column for column in matches for key in keys if column is key or _are_duplicates(key, column)]
        matches = [column for column in matches if column not in dropped]
        if matches and all(_are_duplicates(matches[0], other) for other in matches[1:]):
            return matches[0]
        raise _ambiguous(name, matches) if matches else self._absent(name, declared)

    def _absent(self, name: Name, declared: Iterable[str]) -> AuditError:
        searched = [table for table in self.tables if name.table in (None, table)]
        if not searched or any(self.tables[table] is None for table in searched):
            return AuditError()
        headers = [normal_name(column.header) for column in self._by_id.values() if column.id.table in searched]
        choices = dict.fromkeys(key for key in [*headers, *declared] if key and key != name.key)
        cause = f"there is no column `{name.text}` in {' or '.join(f'`{table}`' for table in searched)}"
        otherwise = "put text in double quotes, or set the data's `header` or `columns` if these are not its names:"
        fix = suggest(name.key, choices, otherwise)
        if name.key == "action" and not name.quoted:
            fix = "a frontier's decision is `action` only in its `loss:` line, so move this expression there"
        return error(cause, fix, name.span)


def _are_duplicates(column: Column, other: Column) -> bool:
    return column.id.table == other.id.table and other.id.position in column.duplicates


def _ambiguous(name: Name, matches: list[Column]) -> AuditError:
    tables = list(dict.fromkeys(column.id.table for column in matches))
    if len(tables) > 1:
        fix = "write " + " or ".join(f"`{table}.{name.key}`" for table in tables)
        return error(f"`{name.text}` is a column of more than one table", fix, name.span)
    headers = some_of(f"{shown(column.header)} (column {column.id.position + 1})" for column in matches)
    fix = "rename one in the file or, if they are spelled differently, give the exact header in backticks"
    cause = f"`{name.text}` matches more than one header of `{tables[0]}`, and their values differ: {headers}"
    return error(cause, fix, name.span)
