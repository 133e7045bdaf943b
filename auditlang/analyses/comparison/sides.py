"""A design's cells in groups, for figures that need no model. A numeric attribute is cut in two."""

from dataclasses import dataclass

import numpy as np

from auditlang.estimators.regression.design import Design
from auditlang.estimators.regression.estimation import Estimation
from auditlang.estimators.regression.profile import BINS
from auditlang.stats.arrays import Codes
from auditlang.text import wording


@dataclass(frozen=True)
class Sides:
    of_cell: Codes
    ids: list[str]
    names: list[str]
    reference: int

    @property
    def others(self) -> list[int]:
        return [index for index in range(len(self.ids)) if index != self.reference]


def find_sides(estimation: Estimation, design: Design) -> Sides | None:
    """Areas are cut at the median area, and any other number midway through its quoted range."""
    attribute, groups, table = estimation.model.attribute, estimation.groups, design.table
    if groups:
        ids, names = ([getattr(group, part) for group in groups.members] for part in ("id", "name"))
        return Sides(design.group, ids, names, estimation.pairs.reference)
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
    return Sides(is_above.astype(np.intp), [f"{attribute.name}=rest", attribute.name], names, 0)
