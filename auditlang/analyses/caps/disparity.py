"""One attribute's price ratios under every cap."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from auditlang.aggregates.complete_cases import ROWS, CompleteCases, complete_cases
from auditlang.aggregates.groups import MAX_COMPARED_GROUPS, Groups
from auditlang.aggregates.median_split import groups_or_halves
from auditlang.aggregates.pairs import Pairs
from auditlang.aggregates.samples import draw, find_numbers
from auditlang.aggregates.subsets import Subset, clusters_for
from auditlang.analyses.caps.curve import Curve, trace
from auditlang.analyses.caps.ratios import PriceRatios, price_ratios
from auditlang.analyses.caps.settings import Caps
from auditlang.language.declarations import AuditSettings
from auditlang.language.model import Attribute
from auditlang.query.asking import Ask, both, together
from auditlang.results.keys import CELLS, Key, Measure, Prefix
from auditlang.stats.arrays import ratio
from auditlang.stats.multiplicity import Levels

PRICE_RATIO = Measure("price_ratio", "ratio", CELLS)


@dataclass(frozen=True)
class Disparity:
    cases: CompleteCases
    groups: Groups
    pairs: Pairs  # each of the other groups against the reference
    ratios: dict[float | None, PriceRatios]  # by cap, or none without two groups
    curve: Curve

    @cached_property
    def focus(self) -> int:
        """The pair whose actual prices differ most clearly."""
        logs = self.ratios[None].estimates
        return int(np.argmax(np.nan_to_num(np.abs(logs.estimate) / np.fmax(logs.se, 1e-12), nan=-1)))

    def points(self, caps: Iterable[float | None]) -> dict[float | None, list[float]]:
        """That pair's ratio, and revenue as a percent of the actual, at each cap where both are defined."""
        curve, group = self.curve, self.groups.of_cells(self.curve.table)
        sides = (self.pairs.first[self.focus], self.pairs.reference)

        def point(cap: float) -> list[float]:
            top, bottom = (curve.mean_price(cap, group == side) for side in sides)
            return [float(ratio(top, bottom)), 100 * (1 + curve.revenue_change(cap, curve.settings.elasticity))]

        points = {cap: point(cap or curve.stops[-1]) for cap in caps}
        return {cap: values for cap, values in points.items() if np.isfinite(values).all()}


def find_disparity(settings: Caps, attribute: Attribute, earning: Subset, audit: AuditSettings) -> Ask[Disparity]:
    kept = Subset.kept(settings.population)
    clusters = clusters_for(attribute, (*settings.cluster, *settings.population.clusters))
    needs = [*settings.needs, *kept.sampling_needs(clusters)]
    subset = kept.within(attribute.known).having(needs)
    rows = Key(Prefix(settings.name), ROWS, attribute=attribute.name)
    (cases, (groups, _)), numbers = yield from both(
        both(
            complete_cases(rows, f"capped “{settings.outcome.label}”", attribute, kept, needs),
            groups_or_halves(attribute, kept.having(settings.needs), MAX_COMPARED_GROUPS),
        ),
        together(
            find_numbers(subset, replace(settings.outcome, value=settings.price(cap))) for cap in settings.options
        ),
    )
    keys = groups.attribute.keys
    curve, samples = yield from both(
        trace(settings, earning, [key.only_if(subset.where) for key in keys]),
        together(draw(subset, prices, keys, clusters) for prices in numbers),
    )
    shown = {key: curve.table.keys[key.only_if(subset.where)] for key in keys}
    curve = replace(curve, table=replace(curve.table, keys={**curve.table.keys, **shown}))
    if len(groups) < 2:
        return Disparity(cases, groups, Pairs.every(1, 0), {}, curve)
    pairs = Pairs.every(len(groups), groups.reference())
    pairs, ratios = pairs.at(pairs.against_reference), {}
    levels = Levels(audit.confidence, audit.power, len(pairs))
    for cap, prices, drawn in zip(settings.options, numbers, samples, strict=True):
        ratio_keys = [pairs.key_of(settings.prefix(cap), PRICE_RATIO, index, groups) for index in range(len(pairs))]
        ratios[cap] = price_ratios(ratio_keys, groups, pairs, numbers=prices, drawn=drawn, levels=levels)
    return Disparity(cases, groups, pairs, ratios, curve)
