"""Which of several step functions, each observed at its own times, are one and the same."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from auditlang.stats.arrays import Codes, Flags, Floats, level_count, ratio, recode

FEWEST_INFORMATIVE = 3
_SCREEN = 24  # observations on which a plain mismatch is dismissed, without comparing the rest


@dataclass(frozen=True)
class SeriesGroups:
    member_of: Codes  # -1 for a series with too few informative observations
    uncompared: Codes  # sets that were hardly observed alongside some earlier one, and so may be part of it

    @property
    def count(self) -> int:
        return level_count(self.member_of)

    @property
    def told_apart(self) -> Codes:
        """Each series' set, with one code for all those that were not shown to differ from the rest."""
        return recode(np.where(np.isin(self.member_of, self.uncompared), -1, self.member_of))


@dataclass(frozen=True)
class StepSeries:
    """Observations in order of series and then of time."""

    series: Codes
    time: Floats
    value: Floats
    follows: Flags  # whether an observation comes straight after the one before it
    informative: Flags  # off the resting value, which all series share
    slack: float = 1e-6  # values closer than this are the same

    def sets(self, agreement: float) -> SeriesGroups:
        """The most informative series founds a set, and takes all that agree with it. And so on."""
        sizes = np.array([len(observations) for observations in self._informative])
        member_of, waiting = np.full(len(sizes), -1), sizes >= FEWEST_INFORMATIVE
        strangers, founders = np.zeros(len(sizes), dtype=bool), list[int]()
        for founder in np.argsort(-sizes, kind="stable").tolist():
            if not waiting[founder]:
                continue
            waiting[founder] = False
            others = self._plausible(founder, np.flatnonzero(waiting), agreement / 2)
            compared, matched = self._tally(founder, others)
            strangers[others[compared < FEWEST_INFORMATIVE]] = True
            joining = others[(compared >= FEWEST_INFORMATIVE) & (ratio(matched, compared) >= agreement)]
            member_of[[founder, *joining]], waiting[joining] = len(founders), False
            founders.append(founder)
        return SeriesGroups(member_of, np.flatnonzero(strangers[founders]))

    @cached_property
    def _informative(self) -> list[Codes]:
        found = np.flatnonzero(self.informative)
        return np.split(found, np.searchsorted(self.series[found], np.arange(1, level_count(self.series))))

    @cached_property
    def _moment(self) -> Codes:
        return recode(self.time)

    @cached_property
    def _position(self) -> Codes:
        return self.series * len(self.time) + self._moment

    def _plausible(self, founder: int, others: Codes, least: float) -> Codes:
        observations = self._informative[founder]
        spread = observations[np.unique(np.linspace(0, len(observations) - 1, _SCREEN).astype(np.intp))]
        compared, matched = (found.sum(axis=1) for found in self._compare(spread[None, :], others[:, None]))
        return others[(compared < _SCREEN / 2) | (matched >= compared * least)]

    def _tally(self, founder: int, others: Codes) -> Floats:
        """For each other series: how many informative observations of either were compared, and how many matched."""
        if not len(others):
            return np.zeros((2, 0))
        theirs = [self._informative[other] for other in others]
        owner = np.repeat(np.arange(len(others)), [len(observations) for observations in theirs])
        outward = self._compare(self._informative[founder][None, :], others[:, None])
        inward = self._compare(np.concatenate(theirs), np.array([founder]))
        return np.array([out.sum(axis=1) + np.bincount(owner, back) for out, back in zip(outward, inward, strict=True)])

    def _compare(self, observed: Codes, series: Codes) -> tuple[Flags, Flags]:
        """Whether a series was seen at that moment or on both sides of it, and whether it then showed that value."""
        wanted = series * len(self.time) + self._moment[observed]
        after = np.minimum(np.searchsorted(self._position, wanted), len(self.time) - 1)
        at_once = self._position[after] == wanted
        between = (self._position[after] > wanted) & (self.series[after] == series) & self.follows[after]
        later, earlier = (np.abs(self.value[at] - self.value[observed]) < self.slack for at in (after, after - 1))
        return at_once | between, (at_once & later) | (between & (later | earlier))


def connected_components(ways: list[Codes]) -> Codes:
    """The finest division in which items that share a code, in any of these ways, stay together."""
    label = np.arange(len(ways[0]))
    while True:
        before = label
        for codes in ways:
            least = np.full(level_count(codes), len(label))
            np.minimum.at(least, codes, label)
            label = least[codes]
        if (label == before).all():
            return recode(label)
