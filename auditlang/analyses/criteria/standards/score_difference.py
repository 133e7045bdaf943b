"""The standardized mean difference of a score, which needs no cutoff."""

from dataclasses import dataclass

import numpy as np

from auditlang.aggregates.samples import CellSample, Numbers, draw
from auditlang.aggregates.score_bands import Bands
from auditlang.aggregates.subsets import Subset, clusters_for
from auditlang.analyses.criteria.additions import Addition
from auditlang.analyses.criteria.inferred.rates import ESTIMATORS, Inferred
from auditlang.estimators.estimates import Estimates
from auditlang.findings.rates.assessment import Assessment
from auditlang.language.model import Attribute
from auditlang.query.asking import Ask
from auditlang.results.blocks import Cell, Grid
from auditlang.results.keys import Key, Measure
from auditlang.stats.arrays import Codes
from auditlang.stats.influence import Influence
from auditlang.stats.membership import amount_gaps
from auditlang.stats.multiplicity import Levels
from auditlang.text.wording import capitalized, percent

SCORE_DIFFERENCE = Measure("standardized_score_difference", "number")
_UNDEFINED = "the score or the probability does not vary, or a group has fewer than two rows or clusters with a score"


def draw_scores(rows: Subset, bands: Bands, attribute: Attribute) -> Ask["Scores | None"]:
    score, clusters = bands.score - bands.center, clusters_for(attribute, rows.population.clusters)
    inferred = [term for p in attribute.values if not attribute.facets for term in (p, p * score, p * p)]
    subset = rows.within(attribute.known, bands.score.is_known()).having(rows.sampling_needs(clusters))
    drawn = yield from draw(subset, Numbers((score, *inferred)), attribute.keys, clusters)
    return Scores(drawn) if drawn else None


@dataclass(frozen=True)
class Scores:
    drawn: CellSample

    def for_groups(self, assessment: Assessment, levels: Levels) -> Addition:
        if not assessment.can_compare:
            return Addition()
        groups, reference = assessment.tally.groups, assessment.reference(on_ratio=False)
        group = groups.of_cells(self.drawn.table)
        means = [self.drawn.sample.mean(group == index, self.drawn.column(0)) for index in range(len(groups))]
        gaps = {
            (groups[index].name, assessment.key(SCORE_DIFFERENCE, index, reference)): mean - means[reference]
            for index, mean in enumerate(means)
            if index != reference
        }
        return self._table(gaps, group, "Group", f"against {groups[reference].name}", levels)

    def for_probability(self, inferred: Inferred, levels: Levels) -> Addition:
        rows = [(capitalized(estimator), inferred.key(estimator, SCORE_DIFFERENCE)) for estimator in ESTIMATORS]
        gaps = dict(zip(rows, amount_gaps(self.drawn.sample), strict=True))
        whole = np.zeros(self.drawn.table.size, dtype=np.intp)
        return self._table(gaps, whole, "Estimator", "members against others", levels)

    def _table(
        self, gaps: dict[tuple[str, Key], Influence], parts: Codes, first: str, against: str, levels: Levels
    ) -> Addition:
        """`gaps` are by the row's name and the figure's key."""
        moments = self.drawn.sample.moments
        deviation = float(np.sqrt(max(moments.absorbing([]).gram[0, 0], 0) / moments.weight.sum())) or np.nan
        standardized = [gap * (1 / deviation) for gap in gaps.values()]
        found = Estimates.of(self.drawn.sample, standardized, parts, self.drawn.method("delta method"), _UNDEFINED)
        table = Grid(
            f"The score before any cutoff, {against}, with {percent(levels.confidence)} intervals",
            [first, "Standardized mean difference"],
            [[name, Cell(key.id, "stacked")] for name, key in gaps],
            "The difference in mean scores, in standard deviations of the score. Nothing is held equal.",
        )
        return Addition([table], [found.figure(key, at, levels) for at, (_, key) in enumerate(gaps)])
