"""Rows that belong together although the spec does not say so: those of one id, or of one row of a joined table."""

import re
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import compress

import numpy as np

from auditlang.aggregates.subsets import FEWEST_CLUSTERS, Subset
from auditlang.expressions import ONE, ColumnId, Expr, Type, all_known, apply, column, literal, row_columns, whole
from auditlang.language.columns import Schema
from auditlang.language.model import Attribute, Cluster, Dependence, Population
from auditlang.language.probabilities import Probability
from auditlang.population.census_tables import spans_places
from auditlang.query.asking import Ask, ask, both, together
from auditlang.query.random_draws import uniform
from auditlang.query.requests import Measure, Request, Table, lowest, pooled, total
from auditlang.stats.arrays import ratio, sum_by
from auditlang.syntax.tree import normal_name

_ID_NAME = r"(^|_)(id|uuid|guid|identifier|key|number|num|nr|no|mrn|badge|ref|reference)$|^id_|^[ceprsu]id$"
_CODE, _QUANTITY = r"[\w-]*[0-9]{3}[\w-]*", "year|yr|birth|dob|yob|date|month|period"
_PERSONAL = (
    r"^(full_?|legal_)?name$"
    r"|(^|_)(e_?mail(_?address)?|(tele|cell_?)?phone(_?(number|no))?|mobile|ssn|passport|login|user_?name)$"
)
_NAME_PARTS = ("(first|given)_?name|forename", "(last|family)_?name|surname")
_PEOPLE = (
    "person|user|emp|employee|worker|customer|client|member|patient|student|applicant|household"
    "|rider|driver|borrower|candidate|tenant|defendant|respondent|participant"
    "|account|acct|subject|staff|individual|claimant|policyholder|subscriber|pupil|child|family|case|loan|visitor|guest"
    "|empl|ee|pers?|personnel|cust|cand|appl|mbr|cookie|device"
)
_PLACE = (
    r"(^|_)(tract|geoid|fips|zip|zip_?code|zcta|post(al_?)?code|county|block_?group|neighbou?rhood|community_area"
    r"|precinct|store|branch|school)$"
)
FEWEST_IDS, _FEWEST_PEOPLE = 30, 10
_LEAST_MEAN_SIZE = 1.05  # of the cluster that a row lies in
_MOST_VARIANCE_WITHIN = 0.25  # a few recoded or mistyped rows must not hide that people repeat
_ROWS_LOOKED_AT = 500_000
_FEWEST_SAMPLED_KEYS = 1_000
_FEWEST_TO_CLEAR, _CLEARING_VARIANCE_WITHIN = 20, 0.9  # so few keys suffice where each is as mixed as the whole
_MOST_KEYS, _POOLS = 4_000, 2_000  # in data that is too large to have a cell for each row
_ROWS = total(ONE)


def named_keys(schema: Schema) -> dict[str, Expr]:
    return {
        normal_name(re.sub("(?<=[a-z])(?=[A-Z])", "_", held.header)): _as_key(
            column(held.id, held.stored_as or Type.TEXT)
        )
        for held in schema
        if held.stored_as not in (Type.FLAG, Type.DATE)
    }


def id_columns(schema: Schema, unit: str) -> list[Cluster]:
    """The columns that are named as ids, for the person or for a place, each as the cluster that it would make."""
    person, keys = f"({_PEOPLE}|{re.escape(normal_name(unit))})", named_keys(schema)
    found = []
    for name, key in keys.items():
        is_personal = bool(re.search(f"{_PERSONAL}|^{person}_?(full_?)?(name|email)$", name))
        if is_personal or re.search(f"{_ID_NAME}|{person}id$|^{person}(_?code|no|nr|num)?$|_(account|acct)$", name):
            found.append(Cluster(name.replace("_", " "), (key,), is_implied=True, is_personal=is_personal))
        elif re.search(_PLACE, name):
            found.append(Cluster(name.replace("_", " "), (key,), is_implied=True, is_place=True))
    parts = [
        [key for name, key in keys.items() if re.fullmatch(f"({person}_?)?({part})", name)] for part in _NAME_PARTS
    ]
    if all(parts):
        found.append(
            Cluster("first and last name", tuple(part[0] for part in parts), is_implied=True, is_personal=True)
        )
    return found


def leading_codes(schema: Schema, read: Collection[ColumnId]) -> list[Cluster]:
    """An export's id comes first or second, whatever it is called. Since it may be personal, it is taken to be."""
    return [
        Cluster(name.replace("_", " "), (key,), is_implied=True, is_personal=True)
        for held in schema[:2]
        if held.id not in read and re.fullmatch(_CODE, held.example or "")
        for name, key in named_keys([held]).items()
        if held.looks is not Type.DATE and not re.search(f"{_QUANTITY}|{_PLACE}", name)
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
    arms: Sequence[Attribute] = ()  # of treatments, whose analyses are clustered as their population is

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
                is_joined = any(held.table != self.population.table for held in read)
                ids = (
                    key for key in self.ids if not key.is_place or (self.lacks_clusters(attribute) and not is_joined)
                )
                found += [(attribute, key, False) for key in ids if read.isdisjoint(row_columns(*key.keys))]
        return found

    def lacks_clusters(self, attribute: Attribute) -> bool:
        return any(other.values == attribute.values for other in self.unclustered)

    def declared(self, attribute: Attribute) -> list[Cluster]:
        return list({each.keys: each for other, each in self.clustered if other.values == attribute.values}.values())

    @property
    def columns(self) -> list[Expr]:
        return [key.unfolded() for _, cluster, is_join in self.pairs if not is_join for key in cluster.keys]


def find_dependence(suspects: Suspects) -> Ask[Dependence]:
    inferences = {by.values: by.inference for by in suspects.attributes if isinstance(by, Probability) and by.inference}
    found, are_spread = yield from both(
        _among_keys(suspects), together(spans_places(each, suspects.population) for each in inferences.values())
    )
    by_place = {
        values: (*found.join_keys.get(values, ()), inference.cluster)
        for (values, inference), is_spread in zip(inferences.items(), are_spread, strict=True)
        if is_spread
    }
    return replace(found, join_keys={**found.join_keys, **by_place})


def _among_keys(suspects: Suspects) -> Ask[Dependence]:
    """Only totals over all of a column's values come back, so no value leaves a server to be looked at."""
    population, pairs = suspects.population, suspects.pairs
    kept = Subset.kept(population)
    if not (pairs or population.clusters):
        return Dependence()
    counted, has_blanks = yield from both(ask(kept.request([_ROWS])), _with_blanks(kept, population.clusters))
    look = _Look(kept, counted.sum(_ROWS), {})
    pairs = list(compress(pairs, (yield from together(look.may_be_shared(*pair) for pair in pairs))))
    attributes = list(dict.fromkeys(attribute for attribute, _, _ in pairs))
    ranks = yield from together(_ranked(kept, each) for each in attributes)
    look = replace(look, ranks=dict(zip(attributes, ranks, strict=True)))
    found = yield from together(look.shared(*pair) for pair in pairs)
    joined: dict[tuple[Expr, ...], tuple[Cluster, ...]] = {}
    repeating: list[tuple[float, Cluster]] = []
    crossing: dict[tuple[Expr, ...], list[tuple[float, Cluster]]] = {}
    has_blanks |= yield from _with_blanks(kept, [cluster for _, cluster, _ in compress(pairs, found)])
    for (attribute, cluster, is_join), keys in zip(pairs, found, strict=True):
        if not keys:
            continue
        are_many = look.rows > _ROWS_LOOKED_AT and keys > _MOST_KEYS
        used = pooled_at_random(cluster, _POOLS) if are_many or cluster.is_personal else cluster
        has_blanks |= {used.keys} if cluster.keys in has_blanks else set()
        is_assigned = suspects.lacks_clusters(attribute) and any(
            attribute.values == each.values for each in suspects.arms
        )
        if cluster.is_place and not is_assigned:
            crossing.setdefault(attribute.values, []).append((keys, used))
        elif is_join and not is_assigned:
            joined[attribute.values] = (*joined.get(attribute.values, ()), used)
        elif suspects.lacks_clusters(attribute):
            repeating.append((keys, used))
        else:
            asks = (look.is_unrelated(attribute, cluster, each) for each in suspects.declared(attribute))
            if all((yield from together(asks))):
                crossing.setdefault(attribute.values, []).append((keys, used))
    for values, candidates in crossing.items():
        joined.setdefault(values, (_widest(candidates),))
    return Dependence(_widest(repeating) if repeating else None, joined, frozenset(has_blanks))


def _with_blanks(kept: Subset, clusters: Sequence[Cluster]) -> Ask[set[tuple[Expr, ...]]]:
    """The keys of those clusters that some row lacks."""
    blanks = {cluster.keys: total((~all_known(cluster.keys)).as_number()) for cluster in clusters}
    tables = yield from together(ask(kept.request([measure])) for measure in blanks.values())
    return {keys for (keys, measure), table in zip(blanks.items(), tables, strict=True) if table.sum(measure)}


def _widest(candidates: Sequence[tuple[float, Cluster]]) -> Cluster:
    """Namesakes make names a little fewer than ids, which is no reason to prefer them."""
    return min(candidates, key=lambda entry: entry[0] * (2 if entry[1].is_personal else 1))[1]


def pooled_at_random(cluster: Cluster, pools: int) -> Cluster:
    """Independent clusters that are pooled at random are clusters still, and a pool's number is nobody's name."""
    pool = apply("floor", uniform(cluster.keys, 0) * pools).only_if(all_known(cluster.keys))
    return replace(cluster, label=f"{cluster.label} (pooled at random)", keys=(pool,))


def _ranked(kept: Subset, attribute: Attribute, first: int | None = None) -> Ask[Expr]:
    """Each row's group, numbered from 0 for the largest. A number has one group."""
    if attribute.number is not None:
        return literal(0).only_if(attribute.known)
    spellings = [key.unfolded() for key in attribute.keys]  # by which a row finds its rank, with no text to fold
    request = kept.within(attribute.known).request([kept.people], [*attribute.keys, *spellings])
    table = yield from ask(replace(request, rows=replace(kept.rows, first=first)))
    if not table.size:
        return literal(0).only_if(attribute.known)
    group = table.codes(attribute.keys)
    rank = np.argsort(np.argsort(-sum_by(group, table[kept.people]), kind="stable"))[group]
    return replace(table, keys={key: table.keys[key] for key in spellings}).per_cell(rank.astype(float)[:, None])[0]


@dataclass(frozen=True)
class _Look:
    kept: Subset
    rows: float
    ranks: Mapping[Attribute, Expr]
    first: int | None = None  # as in `Rows`

    @property
    def _one_in(self) -> int:
        return int(self.rows // _ROWS_LOOKED_AT) + 1

    def _over_keys(
        self, keys: Sequence[Expr], one_in: int, measures: Sequence[Measure], by: Expr, within: Sequence[Expr] = ()
    ) -> Ask[Table]:
        """Of a sample of the keys, each taken as one row, or as one for each value of `within` that it has."""
        hashed = Expr("hash", Type.WHOLE, keys)
        drawn = [Expr("remainder", Type.WHOLE, (hashed, whole(one_in))).equals(0)] if one_in > 1 else []
        used = self.kept.within(all_known(keys), *drawn).where
        rows = replace(self.kept.rows, pooled_by=(hashed, *within), pooled_where=used, first=self.first)
        group = pooled(lowest(by))
        return ask(Request(rows, tuple(measures), (group,), where=group.is_known()))

    def may_be_shared(self, attribute: Attribute, cluster: Cluster, is_join: bool) -> Ask[bool]:
        """Most ids do not repeat, and their own column shows it. The first rows clear most keys that repeat often."""
        if is_join:
            return True
        if self._one_in > 1:
            first = _ROWS_LOOKED_AT // 4
            head = _Look(self.kept, first, {attribute: (yield from _ranked(self.kept, attribute, first))}, first)
            measures = _KeySums.of(attribute, head.ranks[attribute], ONE)
            table = yield from head._over_keys([key.unfolded() for key in cluster.keys], 1, measures.all, ONE)
            if measures.are_mixed(table):
                return False
            if table.sum(measures.rows) > table.sum(measures.keys):
                return True
        if cluster.is_place:
            return True
        size = total(pooled(_ROWS))
        table = yield from self._over_keys([key.unfolded() for key in cluster.keys], self._one_in, [_ROWS, size], ONE)
        return table.sum(size) > table.sum(_ROWS) or (self._one_in > 1 and table.sum(_ROWS) < _FEWEST_SAMPLED_KEYS)

    def is_unrelated(self, attribute: Attribute, found: Cluster, declared: Cluster) -> Ask[bool]:
        """Whether the declared cluster splits the id's rows, as a month does, and is not what has the attribute."""
        if set(row_columns(*found.keys)) <= set(row_columns(*declared.keys)):
            return False
        keys = [key.unfolded() for key in found.keys]
        (ids, pieces), holds_attribute = yield from both(
            together(self._over_keys(keys, self._one_in, [_ROWS], ONE, within) for within in ((), declared.keys)),
            self.shared(attribute, declared, False),
        )
        return not holds_attribute and pieces.sum(_ROWS) > _LEAST_MEAN_SIZE * ids.sum(_ROWS)

    def shared(self, attribute: Attribute, cluster: Cluster, is_join: bool) -> Ask[float]:
        """About how many keys there are, if the rows that share one are dependent. Otherwise zero."""
        keys, rank = [key if is_join else key.unfolded() for key in cluster.keys], self.ranks[attribute]
        sums, one_in = _KeySums.of(attribute, rank, self.kept.count if is_join else ONE), self._one_in
        table = yield from self._over_keys(keys, one_in, sums.all, rank)
        if one_in > 1 and table.sum(_ROWS) < _FEWEST_SAMPLED_KEYS:
            one_in = max(int(one_in * table.sum(_ROWS)) // _FEWEST_SAMPLED_KEYS, 1)
            table = yield from self._over_keys(keys, one_in, sums.all, rank)
        if not table.size or table.sum(sums.squared_sizes) < _LEAST_MEAN_SIZE * table.sum(sums.rows):
            return 0
        # Keys only name the groups if none spans five of them, or the largest has just one.
        spans = table[_ROWS]
        if attribute.facets and (spans.max() < FEWEST_CLUSTERS or spans[table[sums.rows].argmax()] == 1):
            return 0
        fewest = _FEWEST_PEOPLE if re.fullmatch(f"({_PEOPLE}) ?(id|number|no)", cluster.label) else FEWEST_IDS
        is_id = spans.sum() >= fewest and sums.share_within(table) < _MOST_VARIANCE_WITHIN
        return spans.sum() * one_in if is_join or is_id else 0


@dataclass(frozen=True)
class _KeySums:
    """Of an attribute, over keys that are each taken as one row."""

    keys: Measure
    rows: Measure
    squared_sizes: Measure
    first: Measure
    second: Measure
    explained: Measure
    repeating: Measure  # keys
    variances: Measure  # within those

    @classmethod
    def of(cls, attribute: Attribute, rank: Expr, count: Expr) -> "_KeySums":
        weight = count.only_if(attribute.known)
        value = (rank > 0).as_number() if attribute.number is None else attribute.number
        size, first, second = (pooled(total(each)) for each in (weight, weight * value, weight * value * value))
        explained = first * first / size
        return cls(
            *(total(each.only_if(size > 0)) for each in (ONE, size, size * size, first, second, explained)),
            *(total(each.only_if(size > 1)) for each in (ONE, (second - explained) / (size - 1))),
        )

    @property
    def all(self) -> list[Measure]:
        return [_ROWS, *vars(self).values()]

    def share_within(self, table: Table) -> float:
        """Of the attribute's variance, how much lies within keys. A person's age varies a little over a year of rows.

        It is also taken with each key counted once, since a placeholder such as 0 may hold most rows and every group.
        """
        keys, rows, _, first, second, explained, repeating, variances = map(table.sum, vars(self).values())
        within, overall = ratio(second - explained, rows - keys), ratio(second - ratio(first**2, rows), rows - 1)
        within = np.fmin(within, variances / repeating) if repeating >= _FEWEST_PEOPLE else within
        return float(within / overall) if overall > 0 else np.nan

    def are_mixed(self, table: Table) -> bool:
        """Most keys must repeat: in the first month of a panel, only namesakes do."""
        do_repeat = table.sum(self.repeating) >= max(_FEWEST_TO_CLEAR, table.sum(self.keys) / 2)
        return do_repeat and self.share_within(table) > _CLEARING_VARIANCE_WITHIN
