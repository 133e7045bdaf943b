"""The criteria's rates where the truth is "would respond": has the outcome with the treatment, and not without."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from auditlang.aggregates.groups import Groups
from auditlang.aggregates.pairs import Pairs
from auditlang.aggregates.samples import CellSample
from auditlang.analyses.criteria.responders.losses import Cells, OtherRows
from auditlang.estimators.estimates import Estimates
from auditlang.estimators.parts import BandedCells
from auditlang.estimators.rates import measures
from auditlang.estimators.rates.measures import Rate
from auditlang.estimators.trials import Trial
from auditlang.expressions import Expr
from auditlang.results.figures import Estimate, Objection
from auditlang.results.keys import Key
from auditlang.stats.arrays import Codes, Flags, Floats
from auditlang.stats.distributions import critical_value
from auditlang.stats.influence import Influence, stratified_difference
from auditlang.stats.proportions import Interval
from auditlang.stats.responders import Quotient, part_of, responder_share

ANY_NUMBER_DETERRED = 1.0
UNDEFINED = "a group has too few rows in an arm, among the selected or among the rest"


@dataclass(frozen=True)
class _Side:
    """Those whom a rule selects, or those whom it does not. Each has one entry for each group."""

    share: Estimates
    treated: Estimates
    untreated: Estimates
    effect: Estimates


@dataclass(frozen=True)
class Responders:
    drawn: CellSample
    trial: Trial
    groups: Groups
    decision: Expr
    tail: float
    others: OtherRows = field(default_factory=OtherRows)
    cells: Flags | bool = True  # the only ones that count
    is_treated: Expr | None = None  # where blank arms are filled in

    def _among(self, cells: Cells) -> "Responders":
        groups = cells.groups or self.groups
        return Responders(cells.drawn, self.trial, groups, cells.decision, self.tail, is_treated=cells.is_treated)

    @cached_property
    def restored(self) -> "Responders | None":
        return self._among(self.others.restored) if self.others.restored else None

    @cached_property
    def extremes(self) -> "list[Responders]":
        return list(map(self._among, self.others.extremes or ()))

    @cached_property
    def unknown(self) -> "Responders | None":
        return self._among(self.others.unknown) if self.others.unknown else None

    def narrowed(self, pairs: Pairs, passing: Codes) -> Iterator[tuple[str, int, "Responders"]]:
        """As `BandedCells.narrowed`."""
        for bands, finer in self.others.banded:
            banded = BandedCells.of(bands, self.groups, finer.drawn.table, finer.drawn.sample.people)
            for name, index, cells in banded.narrowed(pairs, passing):
                yield name, index, replace(self._among(finer), cells=cells)

    @cached_property
    def _members(self) -> list[Flags]:
        group = self.groups.of_cells(self.drawn.table)
        return [(group == index) & self.cells for index in range(len(self.groups))]

    @cached_property
    def _selected(self) -> Flags:
        return np.asarray(self.drawn.table.keys[self.decision], dtype=bool)

    @cached_property
    def _treated(self) -> Flags:
        if self.is_treated is not None:
            return np.asarray(self.drawn.table.keys[self.is_treated], dtype=bool)
        return self.trial.arms.of_cells(self.drawn.table) > 0

    @cached_property
    def counted(self) -> Floats:
        return self.groups.sums(self.groups.of_cells(self.drawn.table), self.drawn.sample.people)

    def _estimates(self, influences: list[Influence]) -> Estimates:
        return Estimates.of(self.drawn.sample, influences, self._treated.astype(np.intp), "", "too few")

    @cached_property
    def _sides(self) -> list[_Side]:
        sample, outcome, sides = self.drawn.sample, self.drawn.column(0), []
        for side in (self._selected, ~self._selected):
            shares = [sample.average(side, group) for group in self._members]
            treated, untreated = (
                [sample.mean(group & side & arm, outcome) for group in self._members]
                for arm in (self._treated, ~self._treated)
            )
            effects = [one - other for one, other in zip(treated, untreated, strict=True)]
            sides.append(_Side(*map(self._estimates, (shares, treated, untreated, effects))))
        return sides

    @cached_property
    def df(self) -> Floats:
        return np.nan_to_num(np.fmin(*(side.effect.df for side in self._sides)), nan=1)

    @cached_property
    def quotients(self) -> dict[Rate, Quotient]:
        """If the treatment deters nobody, the share who respond is its effect."""
        sample, outcome, strata = self.drawn.sample, self.drawn.column(0), self._selected.astype(np.intp)
        found: dict[Rate, list[list[float]]] = {rate: [] for rate in measures.OUTCOME_RATES}
        for group in self._members:
            reached, missed = (
                stratified_difference(
                    sample, strata, group & side & self._treated, group & side & ~self._treated, group, outcome
                )
                for side in (self._selected, ~self._selected)
            )
            selected, everyone = sample.average(self._selected, group), sample.constant(1)
            fractions = {
                measures.BASE: (reached + missed, everyone),
                measures.FALSE_POSITIVE: (selected - reached, everyone - reached - missed),
                measures.FALSE_NEGATIVE: (missed, reached + missed),
                measures.POSITIVE_PREDICTIVE: (reached, selected),
                measures.NEGATIVE_PREDICTIVE: (everyone - selected - missed, everyone - selected),
            }
            for rate, (top, bottom) in fractions.items():
                covariance = sample.covariance([top, bottom], cautious=True)
                found[rate].append([top.estimate, bottom.estimate, *np.diag(covariance), covariance[0, 1]])
        return {rate: Quotient(*np.array(rows).reshape(-1, 5).T) for rate, rows in found.items()}

    @cached_property
    def is_refuted(self) -> bool:
        """Whether the treatment clearly lowers the outcome somewhere, so that it must deter some."""
        tail = self.tail / (2 * max(len(self.groups), 1))
        return any((side.effect.interval(tail)[1] < 0).any() for side in self._sides)

    @property
    def objection(self) -> Objection | None:
        if self.trial.doubt:
            return Objection.UNSOUND_TRIAL
        return Objection.TOO_FEW_CLUSTERS if self.drawn.has_too_few_clusters else None

    def figure(self, key: Key, estimate: float, *, se: float, low: float, high: float) -> Estimate:
        method = "bounds" if self.is_refuted else "Fieller"
        if np.isfinite(estimate):
            return Estimate(key, estimate=estimate, se=se or None, low=low, high=high, method=method)
        if not np.isfinite(low):
            reason = UNDEFINED
        elif self.is_refuted:
            reason = "the treatment deters some, so the data give only bounds"
        else:
            reason = "the share who respond cannot be told from zero, so the data give only a range"
        return Estimate(key, estimate=estimate, se=None, low=low, high=high, method=method, reason=reason)

    def is_defined(self, rate: Rate) -> Flags:
        quotient = self.quotients[rate]
        has_base = np.abs(quotient.bottom) + np.sqrt(np.abs(quotient.bottom_variance)) > 1e-12
        return np.isfinite(quotient.top + quotient.bottom) & has_base

    def estimate(self, rate: Rate) -> Floats:
        """NaN where only bounds hold, and where those that it is a share of cannot be told from nobody."""
        quotient = self.quotients[rate]
        # The selected and the rest are counted, not estimated, so a predictive value's base is never in doubt.
        is_counted = rate.given is None or rate.given.of == "decision"
        clear = (quotient.bottom_is_clear(critical_value(self.tail, self.df)) | is_counted) & (not self.is_refuted)
        return np.where(clear & self.is_defined(rate), quotient.estimate, np.nan)

    def interval(self, rate: Rate, tail: float) -> Interval:
        """Fieller's set or, where the data reject its assumption, the bounds."""
        low, high = self.quotients[rate].fieller(critical_value(tail, self.df))
        bounds, rejected = self.bounds(rate, tail), np.isnan(low) | self.is_refuted | ~self.is_defined(rate)
        return np.where(rejected, bounds[0], low), np.where(rejected, bounds[1], high)

    def bounds(self, rate: Rate, tail: float | None, deterred: float = ANY_NUMBER_DETERRED) -> Interval:
        """With no `tail`, they make no allowance for noise. Each end rests on three limits."""

        def limits(estimates: Estimates) -> Interval:
            low, high = (estimates.estimate,) * 2 if tail is None else estimates.interval(tail / 3)
            return np.nan_to_num(low, nan=-1), np.nan_to_num(high, nan=1)

        shares = [np.clip(limits(side.share), 0, 1) for side in self._sides]
        selected, rest = (
            np.array(responder_share(limits(side.treated), limits(side.untreated), limits(side.effect), deterred))
            for side in self._sides
        )
        low, high = {
            measures.BASE: np.minimum(shares[0] * selected + shares[1] * rest, 1),
            measures.FALSE_POSITIVE: part_of(
                tuple(shares[0] * (1 - selected[::-1])), tuple(shares[1] * (1 - rest[::-1]))
            ),
            measures.FALSE_NEGATIVE: part_of(tuple(shares[1] * rest), tuple(shares[0] * selected)),
            measures.POSITIVE_PREDICTIVE: selected,
            measures.NEGATIVE_PREDICTIVE: 1 - rest[::-1],
        }[rate]
        return np.where(self.is_defined(rate), low, np.nan), np.where(self.is_defined(rate), high, np.nan)
