"""One attribute's price ratios under every cap."""

from dataclasses import dataclass, replace

import numpy as np

from auditlang.aggregates.complete_cases import ROWS, CompleteCases, complete_cases
from auditlang.aggregates.groups import MAX_COMPARED_GROUPS, Groups
from auditlang.aggregates.median_split import groups_or_halves
from auditlang.aggregates.samples import draw, find_numbers
from auditlang.aggregates.subsets import Subset, clusters_for
from auditlang.analyses.caps.curve import Curve, trace
from auditlang.analyses.caps.ratios import Ratios
from auditlang.analyses.caps.settings import Caps
from auditlang.language.declarations import AuditSettings
from auditlang.language.model import Attribute
from auditlang.query.asking import Ask, both, together
from auditlang.results.keys import Key, Prefix
from auditlang.stats.arrays import ratio
from auditlang.stats.multiplicity import Levels


@dataclass(frozen=True)
class Disparity:
    cases: CompleteCases
    groups: Groups
    ratios: list[Ratios]  # for each option, or none without two groups
    curve: Curve

    @property
    def focus(self) -> int:
        """Among the groups other than the reference, the one whose actual prices differ most clearly."""
        actual = self.ratios[0].findings
        clarity = [abs(np.log(own.estimate or np.nan)) / np.fmax(own.se or 0, 1e-12) for own in actual]
        return int(np.argmax(np.nan_to_num(clarity, nan=-1)))

    def ratio_at(self, cap: float) -> float:
        group, first = self.groups.of_cells(self.curve.table), self.ratios[0]
        top, bottom = (self.curve.mean_price(cap, group == own) for own in (first.others[self.focus], first.reference))
        return float(ratio(top, bottom))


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
        together(draw(subset, own, keys, clusters) for own in numbers),
    )
    shown = {key: curve.table.keys[key.only_if(subset.where)] for key in keys}
    curve = replace(curve, table=replace(curve.table, keys={**curve.table.keys, **shown}))
    if len(groups) < 2:
        return Disparity(cases, groups, [], curve)
    reference = groups.reference()
    levels = Levels(audit.confidence, audit.power, len(groups) - 1)
    ratios = [
        Ratios(settings, cap, groups, reference, own, drawn, levels)
        for cap, own, drawn in zip(settings.options, numbers, samples, strict=True)
    ]
    return Disparity(cases, groups, ratios, curve)
