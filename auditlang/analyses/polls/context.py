"""What the parts of a polls analysis share."""

from dataclasses import dataclass

import numpy as np

from auditlang.analyses.polls.series import Series
from auditlang.estimators.estimates import Estimates
from auditlang.estimators.evidence import Variation
from auditlang.findings.robustness import Checked
from auditlang.results.figures import Estimate
from auditlang.results.keys import Key, Measure, Prefix
from auditlang.stats.arrays import Codes
from auditlang.stats.multiplicity import Levels
from auditlang.text.wording import Format


@dataclass(frozen=True)
class Context:
    prefix: Prefix
    series: Series
    levels: Levels
    seed: int

    def key(self, measure: Measure) -> Key:
        return Key(self.prefix, measure)


@dataclass(frozen=True)
class Description:
    """A figure that is set against no tolerance."""

    figure: Estimate
    number: Format
    checked: Checked | None = None


def variation(name: str, variants: list[Estimates], chosen: Codes, levels: Levels) -> Variation:
    """A variant with no interval confirms nothing, so it counts as undefined."""
    measured = (variant.without(np.isnan(variant.se), "it has no standard error") for variant in variants)
    return Variation(name, [variant.at(chosen).intervals(levels) for variant in measured])
