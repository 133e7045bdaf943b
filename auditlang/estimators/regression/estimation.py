"""One outcome and one attribute, from rows to judged gaps. Every pass over the rows happens here."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from auditlang.aggregates.complete_cases import CompleteCases
from auditlang.aggregates.groups import MAX_COMPARED_GROUPS, Groups, find_groups
from auditlang.aggregates.pairs import Pairs
from auditlang.aggregates.quantiles import Buckets
from auditlang.aggregates.subsets import FEWEST_CLUSTERS, Subset
from auditlang.estimators.estimates import Estimates
from auditlang.estimators.regression.decomposition import Decomposition, decompose
from auditlang.estimators.regression.design import OUTCOME, Design
from auditlang.estimators.regression.design_building import build_design
from auditlang.estimators.regression.interactions import Interactions, find_interactions
from auditlang.estimators.regression.linear import linear_gaps, scaled, weighted_part
from auditlang.estimators.regression.logistic import logistic_gaps
from auditlang.estimators.regression.marginal_effects import at_values, column_means
from auditlang.estimators.regression.model import Model
from auditlang.estimators.regression.profile import Profile, quoted_range, take_profile
from auditlang.estimators.regression.small_samples import Safeguards
from auditlang.estimators.regression.standard_errors import chosen_kind, usual_kind
from auditlang.findings import judging
from auditlang.language.declarations import AuditSettings
from auditlang.query.asking import Ask, both, together
from auditlang.results.figures import DECIDED, Verdict
from auditlang.stats.arrays import Flags, Floats, level_count, ratio, sum_by
from auditlang.stats.intervals import Band, Intervals
from auditlang.stats.multiplicity import Levels
from auditlang.stats.power import TwoRates


@dataclass(frozen=True)
class Estimation:
    """Gaps are between every pair of groups, or are the one slope of a numeric attribute."""

    model: Model
    cases: CompleteCases
    groups: Groups | None
    pairs: Pairs
    levels: Levels
    profile: Profile
    design: Design | None
    total: Estimates
    log_odds: Estimates | None = None
    over_range: Estimates | None = None
    second_opinion: Estimates | None = None  # with another kind of standard error
    mediation: Decomposition | None = None

    @cached_property
    def attribute_range(self) -> list[float] | None:
        number, design = self.model.attribute.number, self.design
        if design is None or number is None or not self.model.attribute.areas:
            return self.profile.attribute_range
        values = np.asarray(design.table.keys[number])
        buckets = Buckets.of_values(values, design.raw.weight, design.people)
        return quoted_range([buckets.quantile(level) for level in (0, 0.1, 0.9, 1)])

    @property
    def width(self) -> float:
        """Members and others lie at the two ends of a probability."""
        ends = None if self.model.is_inferred else self.attribute_range
        return (ends[1] - ends[0] or 1) if ends else 1

    @property
    def _logit_factor(self) -> float | None:
        """A logit's slope does not hold over the range."""
        bent = float(ratio(self.over_range.estimate, self.total.estimate)[0]) if self.over_range else np.nan
        return bent if bent > 0 and self.model.is_logistic else None

    @property
    def factor(self) -> float:
        """What turns an estimate into the gap that is judged."""
        return self._logit_factor or self.width

    @property
    def along_curve(self) -> Estimates | None:
        """The fitted change over the range, per unit, where interactions make it differ from the gap that is judged."""
        if self.over_range is None or self._logit_factor or not self.model.interactions:
            return None
        return scaled(self.over_range, 1 / self.width)

    @cached_property
    def curve_disagrees(self) -> bool:
        if (curve := self.along_curve) is None:
            return False
        (verdict,), (other,) = (
            judging.verdicts(each, self.band) for each in (self.intervals, self.intervals_of(curve))
        )
        is_reversed = verdict is Verdict.FAIL and curve.estimate[0] * self.total.estimate[0] < 0
        return verdict in DECIDED and (verdict is not other or bool(is_reversed))

    @property
    def band(self) -> Band:
        return Band.of_gaps((self.model.tolerance or 0) / self.factor)

    @property
    def kind(self) -> str | None:
        return chosen_kind(self.design) if self.design else None

    def intervals_of(self, gaps: Estimates) -> Intervals:
        return self.as_declared(gaps).intervals(self.levels)

    def as_declared(self, gaps: Estimates) -> Estimates:
        return gaps.conditional if self.model.errors else gaps

    @cached_property
    def _guarded(self) -> Intervals:
        if self.design is None or np.isnan(self.total.estimate).all():
            return self.intervals_of(self.total)
        gaps = (
            replace(self.total, se=np.maximum(self.total.se, self.over_range.se / self.factor))
            if self.over_range and not self.along_curve
            else self.total
        )
        intervals = Safeguards(self.design, self.pairs, gaps, str(self.kind), self.levels).intervals()
        # A gap between two rates cannot pass 100 points, though a straight line's can.
        is_bounded = self.model.outcome.is_binary and (self.groups is not None or self.model.is_logistic)
        return intervals.clipped(np.fmax(1 / self.factor, np.abs(intervals.estimate))) if is_bounded else intervals

    @cached_property
    def intervals(self) -> Intervals:
        """A declared kind of error gets its textbook interval, so that it can be checked against other software."""
        return self._guarded if self.model.errors is None else self.intervals_of(self.total)

    @cached_property
    def too_few_clusters(self) -> bool:
        codes = self.design.cluster_codes if self.design else []
        return self.too_few_units or (bool(codes) and level_count(codes[0]) < FEWEST_CLUSTERS)

    @property
    def too_few_units(self) -> bool:
        return self.profile.units is not None and self.profile.units.identifying < FEWEST_CLUSTERS

    @cached_property
    def overruled(self) -> Flags:
        """Verdicts that the declared errors would give, and the safeguarded interval would not."""
        declared, guarded = (judging.verdicts(own, self.band) for own in (self.intervals, self._guarded))
        return np.array(
            [first in DECIDED and first is not second for first, second in zip(declared, guarded, strict=True)],
            dtype=bool,
        )

    @cached_property
    def weighted_part(self) -> float | None:
        """For a probability: the weighted estimator over the linear one."""
        if not self.model.is_inferred:
            return None
        return weighted_part(self.design, self.profile.centers[self.model.attribute.values[0]]) if self.design else 1

    @property
    def weighted_intervals(self) -> Intervals:
        return Intervals(*(values * (self.weighted_part or 1) for values in vars(self._guarded).values()))

    @cached_property
    def estimators_disagree(self) -> bool:
        linear, weighted = (judging.verdicts(own, self.band) for own in (self._guarded, self.weighted_intervals))
        return linear != weighted

    @cached_property
    def verdicts(self) -> list[Verdict]:
        withheld = self.overruled | self.too_few_clusters | self.estimators_disagree | self.curve_disagrees
        return judging.verdicts(self.intervals, self.band, withheld)

    def group_means(self, design: Design) -> Floats:
        slots, raw = design.slots.shape[1], design.raw
        sums = sum_by(design.group, raw.mean[:, OUTCOME] * raw.weight, slots)
        return ratio(sums, sum_by(design.group, raw.weight, slots)) + design.center

    def rates_behind(self, first: int, second: int) -> TwoRates | None:
        design = self.design
        if design is None or design.absorbed or not (self.groups and self.model.outcome.is_binary):
            return None
        return TwoRates.of(
            design.raw.mean[:, OUTCOME] + design.center,
            design.table[design.cells.subset.people],
            design.group == first,
            design.group == second,
        )


def estimate(model: Model, audit: AuditSettings) -> Ask[Estimation]:
    model, interactions = yield from find_interactions(model)
    attribute, kept = model.attribute, Subset.kept(model.population)
    (cases, profile), found = yield from both(
        both(model.cases(), take_profile(model)),
        together([find_groups(attribute, kept, MAX_COMPARED_GROUPS)] if attribute.facets else []),
    )
    groups = found[0] if found else None
    reference = 0 if groups is None else groups.reference([cases.by_group.get(own.key, 0) for own in groups.members])
    pairs = Pairs.every(2 if groups is None else max(len(groups), 1), reference)
    levels = Levels(audit.confidence, audit.power, max(len(pairs), 1))
    nothing = Estimates.undefined(pairs, "no row has all the values that the model needs")
    estimation = Estimation(
        model, cases, groups, pairs, levels, profile, None, nothing, nothing if model.is_logistic else None
    )
    if not len(pairs):
        return estimation

    versions = [(), attribute.mediators] if attribute.mediators else [()]
    design, *mediated = yield from together(
        build_design(model, profile, groups, reference, interactions, held) for held in versions
    )
    against_reference = pairs.at(pairs.against_reference)
    estimation, mediation = yield from both(
        _with_gaps(replace(estimation, design=design), interactions),
        together(decompose(own, attribute.mediators, against_reference) for own in mediated),
    )
    return replace(estimation, mediation=mediation[0] if mediation else None)


def _with_gaps(estimation: Estimation, interactions: Interactions) -> Ask[Estimation]:
    design, model, pairs = estimation.design, estimation.model, estimation.pairs
    if design is None:
        return estimation
    kind, usual = chosen_kind(design), usual_kind(design, bool(design.clusters))
    # Clustered errors get their second opinion from the bootstrap.
    kinds = [kind] if kind.startswith("cr") else [kind, "classical" if kind == usual else usual]
    is_curved = model.is_logistic or (estimation.groups is None and interactions.is_curved)
    values = estimation.attribute_range if is_curved else None
    ends = at_values(design, interactions, values or [], estimation.profile.centers)
    if ends and model.interactions:
        slots = yield from column_means(design, ends)
        if not model.is_logistic:
            over_range = yield from linear_gaps(
                replace(design, slots=slots, scenarios=ends), model.controls, pairs, kind
            )
            estimation = replace(estimation, over_range=over_range)
    if model.is_logistic:
        found, *others = yield from logistic_gaps(design, model.controls, pairs, kinds, ends)
        return replace(estimation, **vars(found), second_opinion=others[0].total if others else None)
    total, *rest = yield from together(linear_gaps(design, model.controls, pairs, own) for own in kinds)
    return replace(estimation, total=total, second_opinion=rest[0] if rest else None)
