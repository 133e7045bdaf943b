"""The steps by which a statement works out its values for each row."""

from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import partial
from itertools import count

import numpy as np
from sqlglot import exp

from auditlang.expressions import Expr, Lookup, Type, walk, within_row
from auditlang.query.dialects import Dialect
from auditlang.query.requests import Link
from auditlang.query.statements import fenced, select_from
from auditlang.query.translation import Sql, cast, constant, field, name, named, table, translate

MAX_INLINE_DEPTH = 20


class Steps:
    """The common table expressions of a statement. Their names hold a space, which no data's name can."""

    def __init__(self, statistics: Mapping[Expr, float | None] | None, dialect: Dialect) -> None:
        self.statistics, self.dialect = statistics, dialect
        self.tables: dict[str, exp.Query] = {}
        self.lookups: dict[str, Lookup] = {}
        self._columns = count(1)

    def add(self, select: exp.Query, title: str = "step") -> str:
        title = f"{title} {len(self.tables) + 1}"
        self.tables[title] = select
        return title

    def new_column(self) -> str:
        return f"shared {next(self._columns)}"

    def statistic(self, node: Expr) -> Sql:
        if self.statistics is None:
            return exp.Placeholder(this=node.detail[0])
        value = self.statistics[node]
        return cast(exp.Null(), Type.NUMBER) if value is None else constant(float(value), self.dialect)


class Relation:
    """Rows that gain a column for each value that is used twice, so the SQL grows only as the spec does."""

    def __init__(self, steps: Steps, source: str) -> None:
        self.steps, self.name = steps, source
        self.ready: dict[Expr, Callable[[], Sql]] = {}

    def compute(self, roots: Sequence[Expr]) -> list[Sql]:
        for layer in self._layers(roots):
            for alike in _by_keys(node for node in layer if node.op == "lookup"):
                self._join_lookups(alike)
            outputs: list[Sql] = [exp.Star()]
            for node in (node for node in layer if node.op != "lookup"):
                title = self.steps.new_column()
                outputs.append(named(translate(node, self.ready, self.steps.dialect), title))
                self.ready[node] = partial(field, title)
            if len(outputs) > 1:
                self.name = self.steps.add(fenced(select_from(self.name, outputs), self.steps.dialect))
        return [translate(root, self.ready, self.steps.dialect) for root in roots]

    def keep(self, condition: Expr) -> None:
        (where,) = self.compute([condition])
        self.name = self.steps.add(select_from(self.name, [exp.Star()], where))

    def share(self) -> str:
        self.name = self.steps.add(select_from(self.name, [exp.Star()]), "shared rows")
        return self.name

    def link(self, links: Iterable[Link]) -> None:
        for link in links:
            other = Relation(self.steps, link.table)
            right = other.compute(link.right)
            self.join(other.name, list(zip(self.compute(link.left), right, strict=True)))

    def join(self, other: str, pairs: list[tuple[Sql, Sql]], outputs: list[Sql] | None = None) -> None:
        select = select_from(self.name, outputs or [exp.Star()])
        on = exp.and_(*(exp.EQ(this=left, expression=right) for left, right in pairs), copy=False)
        select.set("joins", [exp.Join(this=table(other), side="LEFT", on=on)])
        self.name = self.steps.add(select)

    def _join_lookups(self, nodes: Sequence[Expr]) -> None:
        """One join serves all that have the same keys."""
        title, dialect = f"lookup {len(self.steps.lookups) + 1}", self.steps.dialect
        values = np.column_stack([lookup.values[:, index] for lookup, index in (node.detail for node in nodes)])
        self.steps.lookups[title] = Lookup(nodes[0].detail[0].keys, values)
        keys = (translate(key, self.ready, dialect) for key in nodes[0].args)
        pairs = [(key, field(f"key_{index}", title)) for index, key in enumerate(keys)]
        outputs: list[Sql] = [exp.Column(this=exp.Star(), table=name(self.name))]
        for index, node in enumerate(nodes):
            column = self.steps.new_column()
            outputs.append(named(field(f"value_{index}", title), column))
            self.ready[node] = partial(field, column)
        self.join(title, pairs, outputs)

    def _layers(self, roots: Sequence[Expr]) -> list[list[Expr]]:
        """The values that need a column, each after those that it uses."""
        nodes = walk(roots, lambda node: within_row(node) and node not in self.ready)
        self.ready |= {node: partial(self.steps.statistic, node) for node in nodes if not within_row(node)}
        nodes = [node for node in nodes if node.args and node not in self.ready]
        uses = Counter([*roots, *(argument for node in nodes for argument in node.args)])
        uses.update(argument for node in nodes for argument in self.steps.dialect.repeated(node))
        layers: list[list[Expr]] = []
        level: dict[Expr, int] = {}
        depth: dict[Expr, int] = {}
        for node in nodes:
            level[node] = max(level.get(argument, 0) for argument in node.args)
            depth[node] = 1 + max(depth.get(argument, 0) for argument in node.args)
            if uses[node] > 1 or depth[node] > MAX_INLINE_DEPTH or node.op == "lookup":
                if level[node] == len(layers):
                    layers.append([])
                layers[level[node]].append(node)
                level[node], depth[node] = level[node] + 1, 0
        return layers


def _by_keys(lookups: Iterable[Expr]) -> list[list[Expr]]:
    groups: list[list[Expr]] = []
    for node in lookups:
        keyed = (group for group in groups if group[0].args == node.args)
        alike = (group for group in keyed if group[0].detail[0].has_keys_of(node.detail[0]))
        if (group := next(alike, None)) is None:
            groups.append(group := [])
        group.append(node)
    return groups
