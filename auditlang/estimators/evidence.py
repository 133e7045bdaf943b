"""What an estimator hands to the judge."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import ClassVar

import numpy as np

from auditlang.language.declarations import AuditSettings
from auditlang.results.figures import Check, Estimate, Objection
from auditlang.stats.arrays import Codes, Flags, Floats
from auditlang.stats.intervals import Intervals
from auditlang.stats.multiplicity import Levels
from auditlang.stats.power import PowerCurves, StudentPower, TwoRates
from auditlang.text import catalog

TOLERABLE_SHARE_LOST = 0.05


@dataclass(frozen=True)
class Variation:
    """Comparisons worked out in other ways. With no variants, the check applies but could not run."""

    name: str
    variants: Sequence[Intervals]
    note: str = ""
    applies: Sequence[bool] | None = None  # to each comparison, if not to all

    def at(self, chosen: Codes) -> "Variation":
        applies = None if self.applies is None else [self.applies[index] for index in chosen]
        return replace(self, variants=[variant.at(chosen) for variant in self.variants], applies=applies)


@dataclass(frozen=True)
class SecondEstimator:
    """The same comparisons under other assumptions. A verdict needs the two estimators to agree."""

    intervals: Intervals
    part: Floats  # of each comparison's size and noise, that this estimator sees


@dataclass(frozen=True)
class DecidingCheck:
    """As good an answer to the question as the headline, so a pass or a fail stands only if this gives it too.

    Its arrays hold every comparison. One whose estimate is NaN was not tested, and is not overturned.
    """

    name: str  # follows "with", as "a flexible model of the controls" does; it quotes nothing from the data
    objection: Objection
    intervals: Intervals | None  # None if it could not be estimated at all
    shift_se: Floats | None = None  # of a refit's distance from the headline; for a ratio, in logarithms
    is_more_credible: bool = False  # than the headline
    only_by_failing: bool = False  # it overturns only a pass, and only by a fail of its own
    spares_a_fail: Flags | bool = False
    spares_a_pass: bool = False
    applies: Flags | bool = True
    blanks: Floats | None = None  # how many it fills in, if that is what it does
    note: str = ""  # a clause for the full report, such as how many rows were lost or why it could not run


@dataclass(frozen=True)
class Parts:
    """One way to divide comparisons, such as by stratum. Each array holds one value for each part."""

    names: Sequence[str]  # each follows "the gap is 5 points", as "where team is Sales" does
    comparison: Codes  # the index of the one that it is a part of
    estimate: Floats  # on the comparison's scale
    interval: Callable[[float], tuple[Floats, Floats]]  # as `Evidence.interval`
    objection: Objection = Objection.FAILS_IN_PART


def all_counted(audit: AuditSettings, comparisons: int, questions: int = 1) -> Levels:
    count = max(comparisons, 1)
    return replace(audit.levels(count, questions), public_count=count if audit.is_public else None)


def shared_levels(audit: AuditSettings, people: Floats, questions: int = 1) -> Levels:
    """For comparisons that have these numbers of people on their smaller sides."""
    return all_counted(audit, len(people), questions).among_sizable(people)


def rows_left_out(share: float) -> list[Variation]:
    return (
        [Variation("what the missing values were", [], catalog.share_lacking(share))]
        if share > TOLERABLE_SHARE_LOST
        else []
    )


class Evidence(ABC):
    """The comparisons that answer one question. An index is a comparison's position among them."""

    levels: Levels
    states_data_needed: ClassVar[bool] = True  # to settle an inconclusive comparison

    @property
    @abstractmethod
    def estimate(self) -> Floats: ...

    @abstractmethod
    def interval(self, tail: float) -> tuple[Floats, Floats]:
        """Limits that each miss with this chance."""

    @abstractmethod
    def figure(self, index: int) -> Estimate: ...

    @cached_property
    def intervals(self) -> Intervals:
        return self.intervals_at(self.levels)

    def intervals_at(self, levels: Levels) -> Intervals:
        found = Intervals.from_method(self.estimate, self.interval, levels)
        if not levels.tiny:
            return found
        is_tiny = np.isin(np.arange(len(self.estimate)), levels.tiny)
        return found.widened_to(self.intervals_at(levels.of_tiny), is_tiny)

    @property
    def objections(self) -> Mapping[Objection, Flags | bool]:
        """Each with the comparisons to which it applies. Where several do, the first is the one reported."""
        return {}

    @property
    def deciding_checks(self) -> Sequence[DecidingCheck]:
        """Read only if something would pass or fail. Where several overturn it, the first is the one reported."""
        return ()

    def parts(self, passing: Codes) -> Iterable[Parts]:
        """Asked for only if some comparisons would pass. Parts of any others are ignored."""
        return ()

    @property
    def second_estimator(self) -> SecondEstimator | None:
        return None

    @property
    def is_clustered(self) -> bool:
        """Whether the sampling unit is a cluster, so that more data means more of those."""
        return False

    @property
    def is_complete(self) -> bool:
        """Whether the data are all the cases that there are, so that no more can be asked for."""
        return False

    @property
    def factor(self) -> float:
        """What turns an estimate into the gap that is judged, as a range does for a slope."""
        return 1

    def variations(self, chosen: Codes) -> Iterable[Variation]:
        """The robustness checks, with one interval for each chosen comparison. Few are chosen."""
        return ()

    def variations_of(self, index: int) -> Iterable[Variation]:
        """The checks that are worked out for one comparison at a time."""
        return ()

    def design_checks(self, index: int) -> Sequence[Check]:
        return ()

    def df(self, index: int) -> float:
        return self.figure(index).df or np.inf

    def rates_behind(self, index: int) -> TwoRates | None:
        return None

    def has_power(self, index: int) -> bool:
        """Whether there is a figure, with noise that can be measured."""
        estimate, low, high = (float(values[index]) for values in self.intervals.plain)
        return bool(np.isfinite([estimate, low, high]).all()) and low != high

    def power_curves(self, chosen: Codes) -> PowerCurves:
        """For comparisons that have power. Their noise is read from the intervals, so that any widening counts."""
        df = np.array([self.df(index) for index in chosen])
        rates = [self.rates_behind(index) for index in chosen]
        largest = 1 / self.factor if self.figure(chosen[0]).scale == "points" else np.inf
        return StudentPower.of_intervals(self.intervals.at(chosen), df, self.levels, rates, largest)
