"""Which varied columns are samples that stand for the groups, and how much their values differ within a group."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from auditlang.aggregates.groups import Groups
from auditlang.aggregates.samples import Summands
from auditlang.aggregates.subsets import Subset
from auditlang.analyses.paired.settings import Paired
from auditlang.estimators.estimates import Estimates
from auditlang.query.asking import Ask, ask
from auditlang.query.requests import total
from auditlang.stats.arrays import Codes, Flags, Floats, combine, is_nested, level_count, recode, standard_error
from auditlang.stats.stimuli import VariantNoise, with_variants
from auditlang.text.wording import count, listed


@dataclass(frozen=True)
class Sampled:
    """For the two groups of a gap: the noise of each column that stands for them."""

    sides: Mapping[str, tuple[VariantNoise, VariantNoise]] = field(default_factory=dict)

    def __bool__(self) -> bool:
        return bool(self.sides)

    @property
    def fewest(self) -> float:
        """How many variants stand for the group that has fewer, by the column that has most."""
        sides = zip(*self.sides.values(), strict=True)
        return min((max(noise.distinct for noise in side) for side in sides), default=np.inf)

    @property
    def words(self) -> str:
        return listed(
            f"{count(first.distinct)} and {count(second.distinct)} values of {name.replace('_', ' ')}"
            for name, (first, second) in self.sides.items()
        )

    def added_to(self, found: Estimates, slopes: Sequence[tuple[float, float]]) -> Estimates:
        """`slopes` says how each estimate moves with the first group's mean and with the second's."""
        if not self:
            return found
        noises = [
            [noise.times(slope) for sides in self.sides.values() for noise, slope in zip(sides, own, strict=True)]
            for own in slopes
        ]

        def widened(se: Floats) -> tuple[Floats, Floats]:
            each = map(with_variants, np.nan_to_num(se) ** 2, found.df, noises)
            variance, df = np.where(np.isnan(found.estimate), np.nan, np.array(list(each)).T)
            return variance, df

        cautious, df = widened(found.spread)
        return replace(found, se=standard_error(widened(found.se)[0]), df=df, cautious_se=np.sqrt(cautious))


@dataclass(frozen=True)
class Variants:
    """Each array has an entry for each combination of a group and the varied columns."""

    group: Codes
    values: Mapping[str, Codes]
    weight: Floats
    total: Floats
    compared_by: set[str]  # the columns from which the groups are made
    declared: set[str]  # as clusters
    is_binary: bool

    def sampled(self, first: int, second: int) -> Sampled:
        """A column whose values both groups share is held equal. One that follows from another adds nothing to it."""
        sides = [self.group == side for side in (first, second)]
        cells = sides[0] | sides[1]
        units = {
            name: combine(recode(self.group[cells]), recode(values[cells]))
            for name, values in self.values.items()
            if all(map(np.any, sides)) and self._is_a_sample(name, sides)
        }
        finest: list[str] = []
        for name in sorted(units, key=lambda name: -level_count(units[name])):
            if not any(is_nested(units[other], units[name]) for other in finest):
                finest.append(name)
        return Sampled({name: self._noises(name, sides) for name in finest})

    def _is_a_sample(self, name: str, sides: Sequence[Flags]) -> bool:
        mine, theirs = (set(self.values[name][side].tolist()) for side in sides)
        if len(mine) == len(theirs) == 1 and (name in self.compared_by or self._spans_groups(name)):
            return False
        return mine != theirs or (name in self.declared and len(mine) > 1)

    def _spans_groups(self, name: str) -> bool:
        """As race does where the groups are names."""
        values = np.unique([self.values[name], self.group], axis=1)[0]
        return bool(np.bincount(values).min() > 1)

    def _noises(self, name: str, sides: Sequence[Flags]) -> tuple[VariantNoise, VariantNoise]:
        first, second = (VariantNoise.of(self.values[name][at], self.weight[at], self.total[at]) for at in sides)
        return (first.at_rate(second.mean), second.at_rate(first.mean)) if self.is_binary else (first, second)


def find_variants(settings: Paired, usable: Subset, numbers: Summands, groups: Groups) -> Ask[Variants | None]:
    asking, attribute = settings.asking, groups.attribute
    if not asking.varied:
        return None
    weight, amount = total(usable.mass), total(usable.mass * numbers.values[0])
    table = yield from ask(usable.request([weight, amount], attribute.keys, asking.varied.values()))
    if not table.size:
        return None
    declared = [each for each in (*settings.cluster, *settings.population.clusters) if not each.is_implied]
    return Variants(
        groups.of_cells(table),
        {name: table.codes([key]) for name, key in asking.varied.items()},
        table[weight],
        table[amount],
        asking.varied_in(attribute.keys),
        asking.varied_in([key for cluster in declared for key in cluster.keys]),
        numbers.is_binary,
    )
