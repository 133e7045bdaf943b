"""A fitted regression, as the judge sees it."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from auditlang.aggregates.complete_cases import CompleteCases
from auditlang.aggregates.groups import Groups
from auditlang.aggregates.lost_rows import LostRows
from auditlang.aggregates.pairs import Pairs
from auditlang.aggregates.subsets import FEWEST_CLUSTERS
from auditlang.estimators.estimates import Estimates
from auditlang.estimators.evidence import DecidingCheck, Evidence, Parts, SecondEstimator, Variation, rows_left_out
from auditlang.estimators.losses import unknown_part
from auditlang.estimators.parts import Spellings
from auditlang.estimators.regression import measures
from auditlang.estimators.regression.bands import attribute_bands
from auditlang.estimators.regression.coefficients import Coefficients
from auditlang.estimators.regression.decomposition import Decomposition
from auditlang.estimators.regression.design import OUTCOME, Design
from auditlang.estimators.regression.flexible import FlexibleGaps
from auditlang.estimators.regression.levels import each_level, held_groups, slope_in_each_level, varies_in_few_levels
from auditlang.estimators.regression.linear import information, scaled, weighted_part
from auditlang.estimators.regression.model import Model
from auditlang.estimators.regression.profile import Profile
from auditlang.estimators.regression.robustness import Refits
from auditlang.estimators.regression.small_samples import Safeguards
from auditlang.estimators.regression.standard_errors import CLUSTERED
from auditlang.results.figures import Estimate, Objection
from auditlang.results.keys import Key, Measure
from auditlang.results.tolerances import Tolerance
from auditlang.stats.arrays import Codes, Flags, Floats, level_count, ratio, sum_by
from auditlang.stats.each_stratum import lacks_counterparts
from auditlang.stats.intervals import Intervals
from auditlang.stats.multiplicity import Levels
from auditlang.stats.power import TwoRates
from auditlang.stats.proportions import SMALL_CELL


@dataclass(frozen=True, kw_only=True)
class RegressionEvidence(Evidence):
    """Gaps are between every pair of groups, those against the reference first, or are a numeric attribute's slope."""

    model: Model
    cases: CompleteCases
    groups: Groups | None
    pairs: Pairs
    levels: Levels
    tolerance: Tolerance
    seed: int
    profile: Profile
    attribute_range: list[float] | None
    total: Estimates
    design: Design | None = None
    kind: str | None = None  # of standard error
    log_odds: Estimates | None = None
    over_range: Estimates | None = None
    coefficients: Coefficients | None = None
    flexible: FlexibleGaps | None = None
    other_errors: Mapping[str, Estimates] = field(default_factory=dict)  # the same gaps, by the errors' name
    decomposition: Decomposition | None = None
    safeguards: Safeguards | None = None
    weighted: Safeguards | None = None  # the weighted estimator's gaps, for the chances of several groups
    lost_rows: LostRows | None = None  # if they were summed along with the design
    loss_checks: Sequence[DecidingCheck] = ()
    unknown: "RegressionEvidence | None" = None  # those of unknown group against the reference
    spellings: Spellings = field(default_factory=dict)  # of the keys of grouped controls
    divisions: Sequence[Parts] = ()  # bands within the groups
    measure: Measure = measures.TOTAL
    reported: Sequence[int] = ()  # the pairs that get a finding; only these are refitted

    @cached_property
    def named(self) -> Groups | None:
        """The groups that are compared, whether they are known or inferred."""
        return self.model.inferred_groups or self.groups

    def key(self, measure: Measure, index: int) -> Key:
        model = self.model
        return self.pairs.key_of(model.prefix, measure, index, self.named) if self.named else model.key(measure)

    def gap_key(self, measure: Measure, index: int, detail: str | None = None) -> Key:
        return replace(self.key(replace(measure, scale=self.tolerance.scale), index), detail=detail)

    @property
    def estimate(self) -> Floats:
        return self.total.estimate

    @property
    def width(self) -> float:
        """Members and others lie at the two ends of a probability."""
        ends = None if self.model.is_inferred else self.attribute_range
        return (ends[1] - ends[0] or 1) if ends else 1

    @property
    def _logit_factor(self) -> float | None:
        """A logit's slope does not hold over the range."""
        bent = float(ratio(self.over_range.estimate, self.estimate)[0]) if self.over_range else np.nan
        return bent if bent > 0 and self.model.is_logistic else None

    @property
    def factor(self) -> float:
        return self._logit_factor or self.width

    @property
    def along_curve(self) -> Estimates | None:
        """The fitted change over the range, per unit, where interactions make it differ from the gap that is judged."""
        if self.over_range is None or self._logit_factor or not self.model.interactions:
            return None
        return scaled(self.over_range, 1 / self.width)

    def as_declared(self, gaps: Estimates) -> Estimates:
        return gaps.conditional if self.model.errors else gaps

    def intervals_of(self, gaps: Estimates) -> Intervals:
        return self.as_declared(gaps).intervals(self.levels)

    def figure_of(self, key: Key, gaps: Estimates, index: int) -> Estimate:
        return self.as_declared(gaps).figure(key, index, self.levels)

    def interval(self, tail: float) -> tuple[Floats, Floats]:
        """A declared kind of error gets its textbook interval, so that it can be checked against other software."""
        return self.total.conditional.interval(tail) if self.model.errors else self._guarded_interval(tail)

    def _guarded_interval(self, tail: float) -> tuple[Floats, Floats]:
        if self.safeguards is None:
            return self.as_declared(self.total).interval(tail)
        # A gap between two rates cannot pass 100 points, though a straight line's can.
        is_bounded = self.model.outcome.is_binary and (self.groups is not None or self.model.is_logistic)
        most = np.fmax(1 / self.factor, np.abs(self.estimate)) if is_bounded else np.inf
        low, high = np.clip(self.safeguards.interval(tail), -most, most)
        return low, high

    @cached_property
    def _guarded(self) -> Intervals:
        return Intervals.from_method(self.estimate, self._guarded_interval, self.levels)

    def figure(self, index: int) -> Estimate:
        figure = self.figure_of(self.gap_key(self.measure, index), self.total, index)
        low, high = float(self.intervals.low[index]), float(self.intervals.high[index])
        is_widened = high - low > 1.02 * ((figure.high or 0) - (figure.low or 0))
        is_averaged = self.model.interactions and not self.model.errors and figure.se is not None
        method = figure.method + (", plus the noise of averaging over a sample" if is_averaged else "")
        method += ", widened because few observations carry the gap" if is_widened else ""
        return replace(figure, low=low, high=high, method=method, p=None if is_widened else figure.p)

    @cached_property
    def objections(self) -> Mapping[Objection, Flags | bool]:
        units, codes = self.profile.units, self.design.cluster_codes if self.design else []
        bands = self.flexible.bands if self.flexible else None
        return {
            Objection.TOO_FEW_UNITS: units is not None and units.identifying < FEWEST_CLUSTERS,
            Objection.TOO_FEW_CLUSTERS: bool(codes) and level_count(codes[0]) < FEWEST_CLUSTERS,
            Objection.UNKNOWN_LABEL: self.pairs.hold_unknown(self.groups) if self.groups else False,
            Objection.NO_NOISE: ~np.isfinite(self.intervals.low),
            Objection.NO_OVERLAP: bands.never_meet(self.pairs) if bands else False,
            Objection.TOO_LITTLE_COMPARED: self._compares_too_little,
            Objection.TOO_LITTLE_INFORMATION: self._lacks_information,
        }

    @property
    def _lacks_information(self) -> Flags | bool:
        """Of a yes or no among inferred groups, too few of the rarer answer may lie behind a gap."""
        design = self.design
        if not (design and self.model.inferred_groups and self.model.outcome.is_binary):
            return False
        rate = design.outcome_means(np.zeros(design.table.size, dtype=np.intp), 1)[0]
        return np.asarray(min(rate, 1 - rate) * information(design, design.declared_fit, self.pairs) < SMALL_CELL)

    @property
    def _compares_too_little(self) -> Flags:
        design, apart = self.design, np.zeros(len(self.pairs), dtype=bool)
        if design is None:
            return apart
        if self.groups is None:
            return apart | varies_in_few_levels(design)
        if self.flexible and self.flexible.bands:
            apart |= self.flexible.bands.are_apart(self.pairs)
        for _, codes in held_groups(design):
            people = [sum_by(codes, design.cell_people * (design.group == at)) for at in range(len(self.groups))]
            pairs = zip(self.pairs.first, self.pairs.second, strict=True)
            apart |= np.array([lacks_counterparts(people[first], people[second]) for first, second in pairs], bool)
        return apart

    @property
    def deciding_checks(self) -> Sequence[DecidingCheck]:
        checks = [DecidingCheck("cautious standard errors", Objection.DECLARED_ERRORS_TOO_SMALL, self._guarded)]
        if self.along_curve:
            curve = self.intervals_of(self.along_curve)
            checks.append(DecidingCheck("the fitted curve", Objection.CURVE_DISAGREES, curve))
        if self.flexible:
            checks.append(self.flexible.check(self.intervals_of(self.flexible.gaps)))
        return [*checks, *self.loss_checks]

    def parts(self, passing: Codes) -> Iterator[Parts]:
        if self.unknown:
            yield unknown_part(self.unknown, self.pairs, passing, scale=1 / self.factor)
        if self.design:
            yield from attribute_bands(
                self.design, self.profile, self.attribute_range, self.tolerance.limit, self.factor
            )
        yield from self.divisions
        if self.design and self.groups:
            yield from each_level(self.design, self.pairs, self.total, passing, self.spellings)
        elif self.design:
            yield from slope_in_each_level(self.design, self.pairs, passing, self.width / self.factor, self.spellings)
        if self.flexible and self.flexible.bands:
            yield from self.flexible.bands.parts(self.pairs, passing, self.width / self.factor)

    @cached_property
    def second_estimator(self) -> SecondEstimator | None:
        """For a probability, the weighted one."""
        if not self.model.is_inferred:
            return None
        if weighted := self.weighted:
            gaps = weighted.gaps
            if np.isnan(gaps.estimate).all():
                return SecondEstimator(self._guarded, np.ones(len(self.pairs)))
            intervals = Intervals.from_method(gaps.estimate, weighted.interval, self.levels)
            return SecondEstimator(intervals, ratio(gaps.se, self.total.se))
        part = weighted_part(self.design, self.profile.centers[self.model.attribute.values[0]]) if self.design else 1
        return SecondEstimator(self._guarded.mapped(lambda values: values * part), np.full(len(self.pairs), part))

    def weighted_figure(self, second: SecondEstimator, index: int) -> Estimate:
        key = self.gap_key(measures.WEIGHTED_TOTAL, index)
        gaps = self.weighted.gaps if self.weighted else scaled(self.as_declared(self.total), second.part[index])
        figure, (_, low, high) = (
            self.figure_of(key, gaps, index),
            (float(ends[index]) for ends in second.intervals.plain),
        )
        return replace(figure, low=low, high=high, p=None if self.figure(index).p is None else figure.p)

    @property
    def is_complete(self) -> bool:
        return self.model.population.is_complete

    @property
    def is_clustered(self) -> bool:
        return self.kind in CLUSTERED

    def raw_gap(self, index: int) -> float | None:
        """On the same rows, with nothing held equal."""
        design = self.design
        if design is None:
            return None
        if self.groups:
            means = design.outcome_means(design.group, len(self.groups))
            return float(means[self.pairs.first[index]] - means[self.pairs.second[index]])
        if self.refits is None or design.absorbed:
            return None
        if self.model.fixed:
            slope = (
                design.fit([], moments=design.raw.absorbing([])).coefficients @ design.contrasts(self.pairs)[:, index]
            )
            return float(slope) * self.width / self.factor
        return float(self.refits.specifications[0].estimate[list(self.reported).index(index)])

    def rates_behind(self, index: int) -> TwoRates | None:
        design = self.design
        if design is None or design.absorbed or not (self.groups and self.model.outcome.is_binary):
            return None
        first, second = design.group == self.pairs.first[index], design.group == self.pairs.second[index]
        return TwoRates.of(design.raw.mean[:, OUTCOME] + design.center, design.cell_people, first, second)

    @cached_property
    def refits(self) -> Refits | None:
        reported = np.array(self.reported, dtype=np.intp)
        if self.design is None or self.design.is_constant or np.isnan(self.estimate[reported]).all():
            return None
        contrasts = self.design.contrasts(self.pairs.at(reported)) * (self.width / self.factor)
        return Refits(self.design, contrasts, self.as_declared(self.total).at(reported), self.levels, self.seed)

    def variations(self, chosen: Codes) -> Iterator[Variation]:
        assert self.refits is not None
        yield from self.refits.variations(np.searchsorted(self.reported, chosen), self.profile.winsorized is not None)
        for name, gaps in self.other_errors.items():
            yield Variation(name, [self.intervals_of(gaps.at(chosen))])
        if self.second_estimator:
            yield Variation("the weighted estimator", [self.second_estimator.intervals.at(chosen)])
        yield from rows_left_out(self.cases.share_untested(self.unknown is not None))

    @cached_property
    def focus(self) -> int | None:
        """The clearest gap against the reference, which the report takes apart."""
        clarity = np.abs(ratio(self.estimate, self.total.se))[self.pairs.against_reference]
        return None if np.isnan(clarity).all() else int(np.nanargmax(clarity))
