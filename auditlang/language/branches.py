"""The rows on which a column is read at all. In an `if`, only those that reach a branch must fit it."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import TypeAlias

from auditlang.expressions import Expr, all_of, any_of, walk, within_row

# The conditions that lead to a value, each with whether it must be true.
_Path: TypeAlias = tuple[tuple[Expr, bool], ...]
_MOST_PATHS = 16
_LARGEST_CONDITION = 2000  # in operations, once it is written out


def reaching(values: Iterable[Expr]) -> dict[Expr, Expr]:
    """For each column that is read only in branches: what holds on every row that reaches one.

    A table is checked as it is read, so conditions on other tables or on the population's statistics count as met.
    """
    paths: dict[Expr, list[_Path]] = defaultdict(list, {value: [()] for value in values})
    nodes = walk(paths)
    for node in reversed(nodes):
        paths[node] = _simplified(paths[node])
        for argument, steps in zip(node.args, _steps_to_arguments(node), strict=False):
            paths[argument] += [(*path, *steps) for path in paths[node]] if within_row(node) else [()]
    tables = _tables_read(nodes)

    def followed(path: _Path, column: Expr) -> Expr:
        steps = ((condition.is_true(), is_met) for condition, is_met in path if tables[condition] <= tables[column])
        return all_of(condition if is_met else ~condition for condition, is_met in steps)

    return {
        node: any_of(followed(path, node) for path in paths[node])
        for node in nodes
        if node.op == "column" and paths[node] != [()]
    }


def _steps_to_arguments(node: Expr) -> Iterator[_Path]:
    passed: _Path = ()
    if node.op == "case":
        for condition in node.args[:-1:2]:
            yield from (passed, (*passed, (condition, True)))
            passed += ((condition, False),)
    while True:
        yield passed


def _simplified(paths: list[_Path]) -> list[_Path]:
    """Without those that only narrow another. Too many are replaced by the steps that they share."""
    kept: list[_Path] = []
    for path in sorted(dict.fromkeys(paths), key=len):
        if len(kept) == _MOST_PATHS:
            shared = set(path).intersection(*paths)
            return [tuple(step for step in path if step in shared)]
        if not any(set(path).issuperset(other) for other in kept):
            kept.append(tuple(dict.fromkeys(path)))
    return kept


def _tables_read(nodes: list[Expr]) -> dict[Expr, set[str | None]]:
    """None stands for whatever cannot be worked out while a table is read."""
    tables: dict[Expr, set[str | None]] = {}
    sizes: dict[Expr, int] = {}
    for node in nodes:
        sizes[node] = min(1 + sum(sizes[argument] for argument in node.args), _LARGEST_CONDITION)
        if node.op == "column":
            tables[node] = {node.detail.table}
        elif sizes[node] == _LARGEST_CONDITION or not within_row(node) or not (node.args or node.op == "literal"):
            tables[node] = {None}
        else:
            tables[node] = set().union(*(tables[argument] for argument in node.args))
    return tables
