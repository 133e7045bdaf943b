"""Rows that belong together although the spec does not say so: those of one id, or of one row of a joined table."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from auditlang.aggregates.subsets import FEWEST_CLUSTERS, Subset
from auditlang.expressions import ONE, Expr, Type, all_known, apply, column, row_columns, whole
from auditlang.language.columns import Schema
from auditlang.language.model import Attribute, Cluster, Dependence, Population
from auditlang.query.asking import Ask, ask, both, together
from auditlang.query.random_draws import uniform
from auditlang.query.requests import Table, total
from auditlang.stats.arrays import Codes, Floats, level_count, ratio, sum_by
from auditlang.syntax.tree import normal_name

_ID_NAME = r"(^|_)(id|uuid|guid|identifier|key|number|num|nr|no|ssn|mrn)$|^id_"
_PEOPLE = (
    "person|user|emp|employee|worker|customer|client|member|patient|student|applicant|household"
    "|rider|driver|borrower|candidate|tenant|defendant|respondent|participant"
)
FEWEST_IDS = 30
_LEAST_MEAN_SIZE = 1.05  # of the cluster that a row lies in
_LEAST_SHARE_CONSTANT = 0.8  # a few recoded or mistyped rows must not hide that people repeat
_ROWS_LOOKED_AT = 500_000
_FEWEST_SAMPLED_KEYS = 1_000
_MOST_KEYS, _POOLS = 4_000, 2_000  # in data that is too large to have a cell for each row
_ROWS = total(ONE)


def id_columns(schema: Schema, unit: str) -> list[Cluster]:
    """The columns that are named as ids or for the person, each as the cluster that it would make."""
    person = f"({_PEOPLE}|{re.escape(normal_name(unit))})"
    id_name = re.compile(f"{_ID_NAME}|{person}id$|^{person}(_?(name|email|code))?$")
    named = ((held, normal_name(re.sub("(?<=[a-z])(?=[A-Z])", "_", held.header))) for held in schema)
    return [
        Cluster(name.replace("_", " "), (_as_key(column(held.id, held.stored_as or Type.TEXT)),), is_implied=True)
        for held, name in named
        if id_name.search(name) and held.stored_as not in (Type.FLAG, Type.DATE)
    ]


def _as_key(value: Expr) -> Expr:
    return value.folded() if value.type is Type.TEXT else value


@dataclass(frozen=True)
class Suspects:
    """What a population's rows might share. An area attribute is clustered already, and so raises no suspicion."""

    population: Population
    attributes: Sequence[Attribute]  # that its analyses compare by
    unclustered: Sequence[Attribute]  # those of them for which the spec gives no clusters
    ids: Sequence[Cluster]
    clustered: Sequence[tuple[Attribute, Cluster]] = ()  # those for which it gives one, which may miss the people

    @property
    def pairs(self) -> list[tuple[Attribute, Cluster, bool]]:
        """Each attribute with what may hold it constant, and whether that is a join's key."""
        found = []
        for attribute in {each.values: each for each in self.attributes if not each.areas}.values():
            read = set(row_columns(*attribute.values))
            for join in (join for join in self.population.joins if any(held.table == join.table for held in read)):
                names = (normal_name(held.name).replace("_", " ") for held in row_columns(*join.left))
                found.append((attribute, Cluster(" and ".join(names), join.left, is_implied=True), True))
            if self.lacks_clusters(attribute) or self.declared(attribute):
                found += [(attribute, key, False) for key in self.ids if read.isdisjoint(row_columns(*key.keys))]
        return found

    def lacks_clusters(self, attribute: Attribute) -> bool:
        return any(other.values == attribute.values for other in self.unclustered)

    def declared(self, attribute: Attribute) -> list[Cluster]:
        return list({each.keys: each for other, each in self.clustered if other.values == attribute.values}.values())

    @property
    def columns(self) -> list[Expr]:
        return [key.unfolded() for _, cluster, is_join in self.pairs if not is_join for key in cluster.keys]


def find_dependence(suspects: Suspects) -> Ask[Dependence]:
    population, pairs = suspects.population, suspects.pairs
    kept = Subset.kept(population)
    if not (pairs or population.clusters):
        return Dependence()
    blanks = {
        cluster.keys: total((~all_known(cluster.keys)).as_number())
        for cluster in (*population.clusters, *(cluster for _, cluster, _ in pairs))
    }
    counted = yield from ask(kept.request([_ROWS, *blanks.values()]))
    rows = counted.sum(_ROWS)
    found = yield from together(_shared(kept, rows, *pair) for pair in pairs)
    joined: dict[tuple[Expr, ...], tuple[Cluster, ...]] = {}
    repeating: list[tuple[float, Cluster]] = []
    crossing: dict[tuple[Expr, ...], list[tuple[float, Cluster]]] = {}
    has_blanks = {keys for keys, measure in blanks.items() if counted.sum(measure)}
    for (attribute, cluster, is_join), keys in zip(pairs, found, strict=True):
        if keys:
            used = _pooled(cluster) if rows > _ROWS_LOOKED_AT and keys > _MOST_KEYS else cluster
            has_blanks |= {used.keys} if cluster.keys in has_blanks else set()
            if is_join:
                joined[attribute.values] = (*joined.get(attribute.values, ()), used)
            elif suspects.lacks_clusters(attribute):
                repeating.append((keys, used))
            else:
                asks = (_is_unrelated(kept, rows, attribute, cluster, each) for each in suspects.declared(attribute))
                if all((yield from together(asks))):
                    crossing.setdefault(attribute.values, []).append((keys, used))
    for values, candidates in crossing.items():
        joined.setdefault(values, (_widest(candidates),))
    return Dependence(_widest(repeating) if repeating else None, joined, frozenset(has_blanks))


def _widest(candidates: Sequence[tuple[float, Cluster]]) -> Cluster:
    return min(candidates, key=lambda entry: entry[0])[1]


def _is_unrelated(kept: Subset, rows: float, attribute: Attribute, found: Cluster, declared: Cluster) -> Ask[bool]:
    """Whether the declared cluster splits the id's rows, as a month does, and is not itself what has the attribute."""
    if set(row_columns(*found.keys)) <= set(row_columns(*declared.keys)):
        return False
    hashed = Expr("hash", Type.WHOLE, [key.unfolded() for key in found.keys])
    drawn = Expr("remainder", Type.WHOLE, (hashed, whole(int(rows // _ROWS_LOOKED_AT) + 1))).equals(0)
    subset, keys = kept.within(all_known(found.keys), drawn), [hashed.as_number()]
    table, holds_attribute = yield from both(
        ask(subset.request([_ROWS], (), [*keys, *declared.keys])), _shared(kept, rows, attribute, declared, False)
    )
    return not holds_attribute and table.size > _LEAST_MEAN_SIZE * level_count(table.codes(keys))


def _pooled(cluster: Cluster) -> Cluster:
    """Independent clusters that are pooled at random are clusters still."""
    pool = apply("floor", uniform(cluster.keys, 0) * _POOLS).only_if(all_known(cluster.keys))
    return replace(cluster, label=f"{cluster.label} (pooled at random)", keys=(pool,))


def _shared(kept: Subset, rows: float, attribute: Attribute, cluster: Cluster, is_join: bool) -> Ask[float]:
    """About how many keys there are, if the rows that share one are dependent. Otherwise zero."""
    keys = [key if is_join else key.unfolded() for key in cluster.keys]
    subset, size = kept.within(attribute.known, all_known(keys)), kept.people if is_join else _ROWS
    hashed = Expr("hash", Type.WHOLE, keys)  # so that no id leaves a server only to be looked at
    keys = [hashed.as_number()]

    weight, number = size.of, attribute.number
    powers = [] if number is None else [total(weight * number), total(weight * number * number)]

    def sample(one_in: int) -> Ask[Table]:
        drawn = Expr("remainder", Type.WHOLE, (hashed, whole(one_in))).equals(0)
        return ask((subset.within(drawn) if one_in > 1 else subset).request([size, *powers], attribute.keys, keys))

    one_in = int(rows // _ROWS_LOOKED_AT) + 1
    table = yield from sample(one_in)
    if one_in > 1 and (sampled := level_count(table.codes(keys))) < _FEWEST_SAMPLED_KEYS:
        one_in = max(one_in * sampled // _FEWEST_SAMPLED_KEYS, 1)
        table = yield from sample(one_in)
    key, group, sizes = table.codes(keys), table.codes(attribute.keys), table[size]
    totals = sum_by(key, sizes)
    if not table.size or totals @ totals < _LEAST_MEAN_SIZE * totals.sum():
        return 0
    if attribute.facets and _are_codes(group, sizes):
        return 0
    is_constant = (
        _varies_little(sizes, *(table[power] for power in powers)) if powers else _is_constant(key, group, sizes)
    )
    return len(totals) * one_in if is_join or (is_constant and len(totals) >= FEWEST_IDS) else 0


def _varies_little(sizes: Floats, sums: Floats, squares: Floats) -> bool:
    """Within keys, as a person's age does over a year of rows."""
    within = ratio((squares - sums**2 / sizes).sum(), sizes.sum() - len(sizes))
    overall = ratio(squares.sum() - sums.sum() ** 2 / sizes.sum(), sizes.sum() - 1)
    return bool(within < (1 - _LEAST_SHARE_CONSTANT) * overall)


def _are_codes(group: Codes, sizes: Floats) -> bool:
    """Whether the keys only name the groups: none spans five keys, or the largest has just one."""
    spans = np.bincount(group)
    return bool(spans.max() < FEWEST_CLUSTERS or spans[sum_by(group, sizes).argmax()] == 1)


def _is_constant(key: Codes, value: Codes, sizes: Floats) -> bool:
    """Among keys that repeat. The commonest value is left aside, since it can fill a key by chance."""
    totals = sum_by(key, sizes)[key]
    telling = sizes * (totals > 1) * (value != sum_by(value, sizes).argmax())
    return bool(telling @ (sizes >= _LEAST_SHARE_CONSTANT * totals) > _LEAST_SHARE_CONSTANT * telling.sum())
