"""An input as a few levels, and conditions on it in the words of the language."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from auditlang.aggregates.bins import Binned
from auditlang.aggregates.subsets import Subset
from auditlang.expressions import Expr, Type, choose, coalesce
from auditlang.language.model import Attribute
from auditlang.query.asking import Ask, ask
from auditlang.query.requests import Table
from auditlang.stats.arrays import Codes, Floats, sum_by
from auditlang.syntax.writing import number_text, quoted

_MISSING = "MISSING"  # no key has capitals
FEWEST_TO_NAME = 10  # so that a rule never names a person
_FEW_VALUES = 10  # an input with no more is a list of kinds, however rare, and not of people


@dataclass(frozen=True, eq=False)
class CodedInput:
    """The levels are ranges between cuts or else distinct values, and last "missing"."""

    attribute: Attribute
    written: str  # as the spec writes it
    key: Expr  # never missing, so that rules can be looked up by it
    cuts: Floats | None
    labels: Sequence[str]  # of distinct values, as the language writes them
    of_cell: Codes
    stored: Sequence[str] = ()  # what `key` holds for each group
    unpooled: Codes | None = None  # `of_cell` as it was, if the last level before "missing" pools the rare values

    @staticmethod
    def key_for(attribute: Attribute, cuts: Sequence[float] | None) -> Expr:
        if cuts is not None:
            return coalesce(Binned(attribute, cuts=tuple(cuts)).key, len(cuts) + 1)
        if attribute.number is not None:
            return attribute.number
        key = attribute.keys[0]
        key = choose([(key.equals(0), 0)], key) if key.type is Type.NUMBER else key  # or -0 would be a level of its own
        return coalesce(key.as_text(), _MISSING)

    @classmethod
    def read(
        cls, attribute: Attribute, written: str, cuts: Sequence[float] | None, table: Table, names: Mapping[str, str]
    ) -> "CodedInput":
        """Without `cuts`, each value is a level."""
        key = cls.key_for(attribute, cuts)
        held = table.keys[key]
        if cuts is not None:
            return cls(attribute, written, key, np.array(cuts), (), np.asarray(held, dtype=np.intp))
        known = np.flatnonzero(held.data != _MISSING if attribute.number is None else ~np.ma.getmaskarray(held))
        _, first, inverse = np.unique(table.codes([key])[known], return_index=True, return_inverse=True)
        of_cell = np.full(table.size, len(first), dtype=np.intp)
        of_cell[known] = inverse
        values = held.data[known[first]].tolist()
        if attribute.number is not None:
            return cls(attribute, written, key, np.array(values[1:]), [*map(number_text, values)], of_cell)
        return cls(attribute, written, key, None, [names.get(value, value) for value in values], of_cell, values)

    def without_rare_names(self, people: Floats) -> "CodedInput":
        if self.cuts is not None or len(self.labels) <= _FEW_VALUES:
            return self
        named = np.flatnonzero(sum_by(self.of_cell, people, self.missing + 1)[:-1] >= FEWEST_TO_NAME)
        if len(named) == len(self.labels):
            return self
        pooled = np.append(np.full(self.missing, len(named)), len(named) + 1)
        pooled[named] = np.arange(len(named))
        labels, stored = ([texts[level] for level in named.tolist()] for texts in (self.labels, self.stored))
        return replace(self, labels=labels, stored=stored, of_cell=pooled[self.of_cell], unpooled=self.of_cell)

    @property
    def rare(self) -> int | None:
        return None if self.unpooled is None else len(self.labels)

    @property
    def missing(self) -> int:
        if self.cuts is None or self.labels:
            return len(self.labels) + (self.rare is not None)
        return len(self.cuts) + 1

    @cached_property
    def can_be_missing(self) -> bool:
        return bool((self.of_cell == self.missing).any())

    @property
    def is_cut_finely(self) -> bool:
        return self.cuts is not None and len(self.cuts) > 2

    def merged(self, coarse: bool) -> Codes:
        """Each level's own number or, if `coarse`, that of the first in its pair of ranges."""
        levels = np.arange(self.missing + 1)
        return np.where((levels < self.missing) & coarse & self.is_cut_finely, levels // 2 * 2, levels)

    def conditions(self, levels: Sequence[int]) -> list[str]:
        """Any one of these holds just for the given levels, which are in order."""
        known = [level for level in levels if level != self.missing]
        lacking = [f"{self.written} is missing"] if len(known) < len(levels) else []
        if self.cuts is not None:
            runs = np.split(known, np.flatnonzero(np.diff(known) > 1) + 1) if known else []
            return [*(self._range(int(run[0]), int(run[-1])) for run in runs), *lacking]
        if len(known) == 1 and self.attribute.keys[0].type is Type.FLAG:
            return [self.written if self.labels[known[0]] == "true" else f"not {self.written}", *lacking]
        if self.rare in known:
            others = sorted(set(range(len(self.labels))) - set(known))
            return [self._among(others, "!=", "not in") if others else f"{self.written} is not missing", *lacking]
        return [self._among(known, "==", "in"), *lacking] if known else lacking

    def _among(self, levels: Sequence[int], for_one: str, for_more: str) -> str:
        listed = ", ".join(self.labels[level] for level in levels)
        return f"{self.written} {for_one} {listed}" if len(levels) == 1 else f"{self.written} {for_more} ({listed})"

    def _range(self, first: int, last: int) -> str:
        assert self.cuts is not None
        if first == last and self.labels:
            return f"{self.written} == {self.labels[first]}"
        limits = [f"{self.written} >= {number_text(self.cuts[first - 1])}"] if first else []
        limits += [f"{self.written} < {number_text(self.cuts[last])}"] if last < len(self.cuts) else []
        return " and ".join(limits) or f"{self.written} is not missing"


def value_names(attribute: Attribute, subset: Subset) -> Ask[dict[str, str]]:
    """Each key of an input that has groups, to its commonest spelling as the language writes that."""
    if attribute.number is not None or attribute.keys[0].type is Type.FLAG:
        return {}
    key, value = CodedInput.key_for(attribute, None), attribute.facets[0].value
    table = yield from ask(subset.within(attribute.known).request([subset.people], fine=(key, value)))
    write = quoted if value.type is Type.TEXT else number_text
    commonest_last = sorted(zip(table[subset.people].tolist(), table.tuples((key, value)), strict=True))
    return {stored: write(spelling) for _, (stored, spelling) in commonest_last}
