"""One decision and one attribute, counted."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial

import numpy as np

from auditlang.aggregates.bins import Binned, bin_of, find_cuts
from auditlang.aggregates.groups import Group, Groups, find_groups
from auditlang.aggregates.inner_bands import InnerBands, find_inner_bands, held_in_bands
from auditlang.aggregates.pairs import Pairs
from auditlang.aggregates.restoring import restored
from auditlang.aggregates.score_bands import Bands
from auditlang.aggregates.subsets import Need, Subset, cluster_codes, cluster_keys, clusters_for
from auditlang.aggregates.unclustered import Unclustered
from auditlang.estimators.parts import BandedCells, where
from auditlang.estimators.rates.measures import Event, Rate
from auditlang.estimators.unknown_levels import cells_at, unknown_levels
from auditlang.expressions import Expr, Type, all_known
from auditlang.language.model import Attribute, Cluster, Facet, Outcome, Policy, Population, Variable
from auditlang.query.asking import Ask, ask, both, together
from auditlang.query.requests import MAX_CELLS, Table, total
from auditlang.results.layout import SMALLEST_CELL
from auditlang.stats.arrays import Codes, Flags, Floats, ratio, sum_by
from auditlang.stats.group_rates import GroupRates
from auditlang.stats.losses import OutcomeSums
from auditlang.stats.strata import Side
from auditlang.text import wording

NO_DECISION = "no decision"
_MOST_LEVELS_IN_MARGINS = 12
_LEAST_SHARE_COPIED = 0.9

_MOST_NARROWER_BANDS, _MOST_NARROWER_STRATA = 50, 400  # of one number, and of all within each declared stratum


@dataclass(frozen=True)
class Tally:
    population: Population
    policy: Policy
    outcome: Outcome | None
    groups: Groups
    clusters: list[Cluster]
    cluster_codes: list[Codes]
    group: Codes  # this and what follows have one entry for each cell
    answers: dict[str, Floats]  # the decision and the outcome: 1, 0 or NaN
    people: Floats
    weight: Floats
    squared_weight: Floats
    stratum: Codes  # -1 where it is unknown
    band: Codes  # of the score; -1 where there is none
    score_sums: Floats  # by weight, of the score and of its square
    strata: Sequence[Variable] = ()
    name_stratum: Callable[[int], str] = str
    margins: Callable[[], Iterable[tuple[str, Codes]]] = tuple  # each level of one of several variables: its strata
    unknown_strata: Callable[[], Codes] | None = None  # those with a level such as "Unknown"
    restored: "Tally | None" = None  # with the rows that a blank weight or an undecided `keep` leaves out
    banded_cells: BandedCells | None = None
    finer: Sequence["Tally"] = ()  # with `banded_cells`, for each number from which the groups were cut
    refined: "Tally | None" = None  # in narrower strata, where some are bands of a number
    levels_of: Callable[[Binned], Codes] | None = None  # each cell's, of an attribute that is searched
    _rates: dict[Rate, GroupRates] = field(default_factory=dict, init=False)

    def only(self, cells: Flags | Codes) -> "Tally":
        arrays = ("group", "people", "weight", "squared_weight", "stratum", "band", "score_sums")
        return replace(
            self,
            restored=None,
            finer=(),
            refined=None,
            levels_of=None,
            cluster_codes=[codes[cells] for codes in self.cluster_codes],
            answers={name: values[cells] for name, values in self.answers.items()},
            **{name: getattr(self, name)[cells] for name in arrays},
        )

    def narrowed(self, pairs: Pairs, passing: Codes) -> Iterator[tuple[str, int, "Tally"]]:
        """As `BandedCells.narrowed`."""
        for finer in self.finer:
            assert finer.banded_cells is not None
            yield from (
                (name, at, finer.only(cells)) for name, at, cells in finer.banded_cells.narrowed(pairs, passing)
            )

    def side(self, cells: Flags, hits: Flags) -> Side:
        everyone = Side(self.stratum, hits, self.people, self.weight, self.squared_weight, self.cluster_codes)
        return everyone.only(cells & (self.stratum >= 0))

    def counts(self, event: Event | None = None) -> Floats:
        """People with a decision, in each group and last of unknown group."""
        return self.groups.sums(self.group, self.people * self.holds(event) * ~np.isnan(self.answers["decision"]))

    def sums(self, rate: Rate, cells: Flags) -> OutcomeSums:
        hits = self.weight * self.holds(rate.event)
        by_cell = OutcomeSums(self.people, self.weight, self.squared_weight, hits, hits)
        return by_cell.by_group(self.group, len(self.groups), cells)

    def with_unknown_as_group(self) -> "Tally":
        """They come last, and include those whose label says so."""
        groups = replace(self.groups, members=[*self.groups.members, Group("", (), self.groups.unknown)])
        group = np.where(self.groups.say_unknown[self.group], len(self.groups), self.group)
        return replace(self, groups=groups, group=group, restored=None)

    def without_copies(self) -> "Tally | None":
        """With each id counted once, if nearly all that repeat do so with the same group, decision and outcome."""
        for cluster, codes in zip(self.clusters, self.cluster_codes, strict=True):
            rows, cells = sum_by(codes, self.people), np.bincount(codes)
            is_copied = (cells == 1) & (rows > 1)
            is_person = cluster.is_implied and not cluster.is_place and not self.population.count
            if is_person and is_copied.sum() > _LEAST_SHARE_COPIED * (rows > 1).sum():
                copies = np.where(is_copied, rows, 1)[codes]
                sums = {name: getattr(self, name) / copies for name in ("people", "weight", "squared_weight")}
                return replace(self, **sums)
        return None

    def holds_share(self, share: float) -> Flags:
        """For each group: whether it has at least that share of the people."""
        counts = self.counts()
        return np.asarray(counts[:-1] >= round(share * counts.sum(), 6))

    def say(self, template: str) -> str:
        words = words_for(self.population, self.policy, self.outcome, self.strata)
        return template.format(attribute=self.groups.attribute.label, **words)

    @property
    def deserves(self) -> bool:
        """The outcome of those to whom the decision tends to be favorable."""
        if self.outcome is None:
            return not self.policy.is_harm
        (both, only_selected), (only_positive, neither) = (
            [
                self.weight[(self.answers["decision"] == chosen) & (self.answers["outcome"] == had)].sum()
                for had in (1, 0)
            ]
            for chosen in (1, 0)
        )
        return bool(both * neither >= only_selected * only_positive) != self.policy.is_harm

    def more_is_worse(self, rate: Rate) -> bool:
        return rate.event.happened == (self.policy.is_harm if rate.event.of == "decision" else self.deserves)

    def holds(self, event: Event | None) -> Flags:
        return np.ones(len(self.group), dtype=bool) if event is None else self.answers[event.of] == event.happened

    def is_unknown(self, event: Event | None) -> Flags:
        return np.zeros(len(self.group), dtype=bool) if event is None else np.isnan(self.answers[event.of])

    def counts_toward(self, rate: Rate) -> Flags:
        return self.holds(rate.given) & ~self.is_unknown(rate.event) & ~self.hides(rate)[self.group]

    def hides(self, rate: Rate) -> Flags:
        """For each group, and last for the unknown: whether the outcome is seen mostly after one of the two decisions.

        So it is with refused loans. Error rates would then be near 0% or 100% in every group, and pass.
        """
        if rate.given is None or rate.given.of != "outcome":
            return np.zeros(len(self.groups) + 1, dtype=bool)
        return is_selective(self.answers, self.people, lambda values: self.groups.sums(self.group, values))

    def lacks_errors(self, rate: Rate, is_public: bool) -> bool:
        """Whether the rate is 0 or 1 throughout because all who had one decision have the same outcome.

        A public verdict must not tell none from a few, so there a few count as none.
        """
        if rate.given is None or not (counted := self.counts_toward(rate) & (self.group >= 0)).any():
            return False
        hit = self.holds(rate.event)
        for side in (hit, ~hit & ~self.is_unknown(rate.event)):
            people = self.people @ (counted & side)
            is_made = self.people @ (side if rate.event.of == "decision" else counted) > 0
            if people < SMALLEST_CELL if is_public else is_made and not people:
                return True
        return False

    def rates(self, rate: Rate) -> GroupRates:
        if rate not in self._rates:
            cells = self.counts_toward(rate) & (self.group >= 0)
            self._rates[rate] = GroupRates(
                len(self.groups),
                self.group[cells],
                self.holds(rate.event)[cells],
                self.people[cells],
                self.weight[cells],
                self.squared_weight[cells],
                [codes[cells] for codes in self.cluster_codes] if cells.any() else [],
                is_weighted=self.population.weight is not None,
            )
        return self._rates[rate]

    def why_undefined(self, rate: Rate, group: int) -> str:
        if self.hides(rate)[group]:
            return (
                f"in {self.groups.phrase(group)}, the outcome is recorded over twice as often after one decision as "
                "after the other"
            )
        lacks = self.say(rate.given.words) if rate.given else None
        cells = self.group == group
        if lacks and not (cells & (self.is_unknown(rate.given) | self.is_unknown(rate.event))).any() and cells.any():
            return f"no {self.population.unit.many} in {self.groups.phrase(group)} {lacks}"
        return f"no {self.population.unit.one} in {self.groups.phrase(group)} has the values that this rate needs"


def is_selective(answers: Mapping[str, Floats], people: Floats, add_up: Callable[[Floats], Floats]) -> Flags:
    """Whether the outcome is recorded over twice as often after one decision as after the other."""
    sides = (people * np.nan_to_num(share) for share in (answers["decision"], 1 - answers["decision"]))
    seen = [ratio(add_up(side * ~np.isnan(answers["outcome"])), add_up(side)) for side in sides]
    return np.minimum(*seen) < np.maximum(*seen) / 2


def words_for(
    population: Population, policy: Policy, outcome: Outcome | None, strata: Sequence[Variable]
) -> dict[str, str]:
    """What fills the braces in a sentence about rates."""
    units = population.unit.many
    words = {"decision": policy.label, "selected": policy.says(), "not_selected": policy.says(False)}
    words |= {"outcome": outcome.label, "positive": outcome.says(), "negative": outcome.says(False)} if outcome else {}
    words["who_selected"] = policy.says.which(units)
    asking = policy.says.at_similar_rates(units)
    return {"outcome": "", "people": units, "strata": strata_words(strata), "at_similar_rates": asking} | words


def strata_words(strata: Sequence[Variable]) -> str:
    return wording.listed(variable.label for variable in strata)


def strata_keys(strata: Sequence[Variable]) -> list[Expr]:
    return [key for variable in strata for key in variable.keys]


def stratum_codes(table: Table, strata: Sequence[Variable]) -> Codes:
    keys = strata_keys(strata)
    unknown = np.any([np.ma.getmaskarray(table.keys[key]) for key in keys], axis=0)
    return np.where(unknown, -1, table.codes(keys))


def _margins(table: Table, strata: Sequence[Variable], stratum: Codes) -> Iterator[tuple[str, Codes]]:
    for variable in strata if len(strata) > 1 else ():
        codes = table.codes(variable.keys)
        levels = np.unique(codes[stratum >= 0]).tolist()
        for level in levels if 1 < len(levels) <= _MOST_LEVELS_IN_MARGINS else ():
            yield where(table, [variable], codes, level), np.unique(stratum[codes == level])


def strata_need(strata: Sequence[Variable]) -> Need:
    return f"no {strata_words(strata)}", all_known(strata_keys(strata))


def tally_needs(subset: Subset, policy: Policy) -> list[Need]:
    sampling = subset.sampling_needs
    return [*sampling, ("no score" if policy.is_score_alone else NO_DECISION, policy.selection.is_known())]


def questions(policy: Policy, outcome: Outcome | None) -> dict[str, Expr]:
    return {"decision": policy.selection} | ({"outcome": outcome.value} if outcome else {})


def take_tally(
    rows: Subset,
    policy: Policy,
    outcome: Outcome | None,
    attribute: Attribute,
    strata: Sequence[Variable] = (),
    bands: Bands | None = None,
    searched: Sequence[Binned] = (),
) -> Ask[Tally]:
    count = partial(
        _count, policy=policy, outcome=outcome, attribute=attribute, strata=strata, bands=bands, searched=searched
    )
    tally, widened = yield from both(count(rows), restored(rows, attribute))
    if widened is None:
        return tally
    whole = yield from count(widened)
    # A group that was lost altogether joins those of unknown group, who can still bar a pass.
    index = {group.key: position for position, group in enumerate(tally.groups.members)}
    known_as = np.array([*(index.get(group.key, -1) for group in whole.groups.members), -1])
    return replace(tally, restored=replace(whole, groups=tally.groups, group=known_as[whole.group]))


def with_inner_bands(tally: Tally, rows: Subset, bands: Bands | None) -> Ask[Tally]:
    attribute = tally.groups.attribute
    found = yield from find_inner_bands(attribute, rows, len(tally.group))
    asked = rows, tally.policy, tally.outcome, attribute, tally.strata, bands
    return replace(tally, finer=(yield from together(_count(*asked, inner) for inner in found)))


def with_narrower_strata(tally: Tally, rows: Subset) -> Ask[Tally]:
    attribute = tally.groups.attribute
    numbers = held_in_bands(tally.strata, attribute)
    room = min(_MOST_NARROWER_STRATA, MAX_CELLS / 2 / max(len(tally.group), 1))
    if not numbers or (count := min(int(room ** (1 / len(numbers))), _MOST_NARROWER_BANDS)) < 2:
        return tally
    whole = Attribute(attribute.name, attribute.label, attribute.span)
    levels = np.linspace(0, 1, count + 1).tolist()
    cuts = yield from together(find_cuts(replace(whole, number=number), rows, levels) for number in numbers)
    facets = tuple(
        Facet("band", "band", key, key)
        for key in (bin_of(*each) for each in zip(numbers, cuts, strict=True) if each[1])
    )
    if not facets:
        return tally
    strata = [*tally.strata, Variable("band", "band", attribute.span, facets=facets)]
    return replace(tally, refined=(yield from _count(rows, tally.policy, tally.outcome, attribute, strata, None)))


def _count(
    rows: Subset,
    policy: Policy,
    outcome: Outcome | None,
    attribute: Attribute,
    strata: Sequence[Variable],
    bands: Bands | None,
    inner: InnerBands | None = None,
    searched: Sequence[Binned] = (),
) -> Ask[Tally]:
    population = rows.population
    kept, declared = Subset.kept(population), clusters_for(attribute, population.clusters)
    subset, asked = rows.having(rows.sampling_needs), questions(policy, outcome)
    sums = (subset.people, total(subset.mass), total(subset.mass * subset.weight))
    score_sums = [total(subset.mass * value) for value in (bands.powers if bands else ())]
    keys = (*attribute.keys, *asked.values(), *(split.key for split in (bands, inner, *searched) if split))
    spellings = [
        facet.value for variable in strata for facet in variable.facets if facet.key.type is Type.TEXT or facet.period
    ]
    request = subset.request((*sums, *score_sums), keys, (*cluster_keys(declared), *strata_keys(strata), *spellings))
    groups, table = yield from both(find_groups(attribute, kept), ask(request))
    if unclustered := Unclustered.found_in(table, subset, declared, bands.powers if bands else ()):
        table = yield from unclustered.ask(request)
    answers = {name: as_numbers(table, value) for name, value in asked.items()}
    clusters, codes = cluster_codes(table, declared)
    # A tie at the edge of a budget is selected in part, so its cell becomes two.
    selected = answers["decision"]
    shared = np.flatnonzero((selected > 0) & (selected < 1))
    cells = np.concatenate([np.arange(table.size), shared])
    part = np.concatenate([np.where((selected > 0) & (selected < 1), selected, 1), 1 - selected[shared]])
    answers = {name: values[cells] for name, values in answers.items()}
    answers["decision"] = np.concatenate([np.ceil(selected), np.zeros(len(shared))])
    people, weight, squared_weight = (table[measure][cells] * part for measure in sums)
    stratum, group = stratum_codes(table, strata), groups.of_cells(table)[cells]
    return Tally(
        population,
        policy,
        outcome,
        groups,
        clusters,
        [way[cells] for way in codes],
        group,
        answers,
        people,
        weight,
        squared_weight,
        stratum[cells],
        bands.of_cells(table)[cells] if bands else np.full(len(cells), -1),
        np.reshape([table[measure][cells] * part for measure in score_sums], (len(score_sums), len(cells))).T,
        strata,
        partial(where, table, strata, stratum),
        partial(_margins, table, strata, stratum),
        lambda: stratum[cells_at(table, unknown_levels(table, strata)) & (stratum >= 0)],
        banded_cells=BandedCells(inner, groups, inner.of_cells(table)[cells], group, people) if inner else None,
        levels_of=(lambda binned: binned.levels(table)[cells]) if searched else None,
    )


def as_numbers(table: Table, flag: Expr) -> Floats:
    return np.ma.filled(table.keys[flag].astype(float), np.nan)
