"""A design's cells in groups, for figures that need no model. A numeric attribute is cut in two."""

from dataclasses import dataclass, replace

import numpy as np

from auditlang.estimators.regression.design import Design
from auditlang.estimators.regression.estimation import Estimation
from auditlang.estimators.regression.model import Model
from auditlang.estimators.regression.profile import BINS
from auditlang.results.keys import Key, Measure
from auditlang.stats.arrays import Codes
from auditlang.text import wording


@dataclass(frozen=True)
class Sides:
    model: Model
    of_cell: Codes
    ids: list[str]
    names: list[str]
    reference: int

    @property
    def others(self) -> list[int]:
        return [index for index in range(len(self.ids)) if index != self.reference]

    def key(self, measure: Measure, index: int) -> Key:
        return replace(self.model.key(measure), group=self.ids[index])

    def contrast_key(self, measure: Measure, index: int) -> Key:
        return replace(self.key(measure, index), reference=self.ids[self.reference])


def find_sides(estimation: Estimation, design: Design) -> Sides | None:
    """Areas are cut at the median area, and any other number midway through its quoted range."""
    attribute, groups, table = estimation.model.attribute, estimation.groups, design.table
    if groups:
        ids, names = ([getattr(group, part) for group in groups.members] for part in ("id", "name"))
        return Sides(design.model, design.group, ids, names, estimation.pairs.reference)
    if attribute.areas:
        values, areas = np.asarray(table.keys[attribute.values[0]]), table.codes(attribute.areas[0].keys)
        cut = float(np.median(values[np.unique(areas, return_index=True)[1]]))
        is_above, words = values > cut, ("at most", "over")
    elif estimation.profile.attribute_bin and estimation.attribute_range:
        cut = float(np.mean(estimation.attribute_range))
        is_above, words = np.asarray(table.keys[estimation.profile.attribute_bin]) >= BINS / 2, ("under", "at least")
    else:
        return None
    names = [f"{attribute.label} {side} {wording.brief(cut, 4)}" for side in words]
    return Sides(design.model, is_above.astype(np.intp), [f"{attribute.name}=rest", attribute.name], names, 0)
