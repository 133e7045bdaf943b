"""Which polled points move together as one surge area, and how large those areas are."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from auditlang.analyses.polls import measures
from auditlang.analyses.polls.context import Context, Description
from auditlang.analyses.polls.series import Series
from auditlang.findings.robustness import Checked
from auditlang.results.figures import Check, Estimate, Figure
from auditlang.results.keys import Key, Prefix
from auditlang.stats.arrays import Codes, Floats
from auditlang.stats.step_matching import FEWEST_INFORMATIVE, SeriesGroups, StepSeries
from auditlang.text.wording import Format, counted, percent

AGREEMENT, OTHER_AGREEMENTS = 0.9, (0.8, 0.98)
NEARLY = 0.04  # under the usual steps of a multiplier, 0.05 and 0.1
EARTH_RADIUS_KM = 6371.0088
RARELY = f"surged never or in fewer than {FEWEST_INFORMATIVE} polls"
_NO_WIDTH = "the area has fewer than two points with a position"


@dataclass(frozen=True)
class Areas:
    sets: SeriesGroups
    others: dict[str, SeriesGroups]  # by the name of the check that draws them in another way
    nearly: SeriesGroups  # taking nearly equal multipliers to match, so that noise does not split an area

    @classmethod
    def of(cls, series: Series) -> "Areas":
        steps = StepSeries(series.point, series.seconds, series.multiplier, series.follows(), series.surging)
        others = {f"requiring {percent(share)} agreement": steps.sets(share) for share in OTHER_AGREEMENTS}
        others["going by the timing of surge alone"] = replace(steps, value=series.surging * 1.0).sets(AGREEMENT)
        nearly = others[f"matching multipliers less than {NEARLY} apart"] = replace(steps, slack=NEARLY).sets(AGREEMENT)
        return cls(steps.sets(AGREEMENT), others, nearly)

    @cached_property
    def members(self) -> list[Codes]:
        return [np.flatnonzero(self.sets.member_of == area) for area in range(self.sets.count)]

    @property
    def unassigned(self) -> int:
        return int((self.sets.member_of < 0).sum())

    @property
    def lack_of_overlap(self) -> str:
        uncompared = counted(len(self.sets.uncompared), "area")
        return f"{uncompared} had too few polls alongside another to be told apart from it"

    def count(self, context: Context) -> Description:
        key, count = context.key(measures.SURGE_AREAS), self.sets.count
        method = f"agreement in {percent(AGREEMENT)} of surging polls"
        figure = Estimate.test(key, method, count or None, reason=None if count else f"every point {RARELY}")
        return Description(figure, Format("count", 0), Checked([], list(self._checks())) if count else None)

    def sizes(self, prefix: Prefix, positions: Floats | None) -> Iterator[list[Figure]]:
        """For each area, its points and, with positions, its width."""
        for area, points in enumerate(self.members, 1):
            key = Key(prefix / f"area={area}", measures.POINTS)
            sizes = [Figure(key, estimate=len(points))]
            if positions is not None:
                key = replace(key, measure=measures.KM_ACROSS)
                sizes.append(Figure.of(key, _km_across(positions[points]), _NO_WIDTH))
            yield sizes

    def _checks(self) -> Iterator[Check]:
        for name, other in self.others.items():
            is_same = (other.member_of == self.sets.member_of).all()
            detail = "the same areas" if is_same else f"{counted(other.count, 'area')}, with other members"
            yield Check(name, "held" if is_same else "weakened", detail)
        if len(self.sets.uncompared):
            yield Check("overlap in time", "could not run", self.lack_of_overlap)


def _km_across(positions: Floats) -> float:
    """The great-circle distance between the two points that are farthest apart."""
    latitude, longitude = np.radians(positions[~np.isnan(positions).any(axis=1)]).T
    if len(latitude) < 2:
        return np.nan
    on_sphere = np.column_stack(
        [np.cos(latitude) * np.cos(longitude), np.cos(latitude) * np.sin(longitude), np.sin(latitude)]
    )
    chord = max(np.linalg.norm(on_sphere - one, axis=1).max() for one in on_sphere)
    return float(2 * EARTH_RADIUS_KM * np.arcsin(min(chord / 2, 1)))
