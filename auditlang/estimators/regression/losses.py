"""A regression with the rows that it lost, and with the people whose group is unknown."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from auditlang.aggregates.lost_rows import LostRows
from auditlang.aggregates.pairs import Pairs
from auditlang.aggregates.subsets import Subset
from auditlang.diagnostics import AuditError
from auditlang.estimators.evidence import DecidingCheck
from auditlang.estimators.losses import Losses, lacks_group, unknown_against, unknown_checks, with_unknown_last
from auditlang.estimators.regression.estimation import estimate
from auditlang.estimators.regression.evidence import RegressionEvidence
from auditlang.estimators.regression.lost_sums import plain_slopes, sides_of, sum_lost_rows
from auditlang.estimators.regression.model import Model
from auditlang.estimators.unknown_levels import as_blank, cells_at, has_one_result, unknown_levels
from auditlang.expressions import Expr
from auditlang.language.declarations import AuditSettings
from auditlang.language.model import Facet, Variable
from auditlang.query.asking import Ask, ask, both, together
from auditlang.query.requests import total
from auditlang.results.figures import Objection
from auditlang.stats.arrays import Floats, ratio, sum_by
from auditlang.stats.intervals import Band
from auditlang.stats.losses import OutcomeSums

_MOST = 0.5
_BETWEEN_HALVES = 0.62  # of a normal number's range from its 10th to its 90th percentile


def with_losses(evidence: RegressionEvidence, audit: AuditSettings, band: Band) -> Ask[RegressionEvidence]:
    if not (band.passes(evidence.intervals) | band.at_parity.fails(evidence.intervals)).any():
        return evidence
    (checks, on_levels), unknown = yield from both(
        both(_checks(evidence, band, audit), _without_unknown_levels(evidence, band, audit)), _unknown(evidence, audit)
    )
    return replace(evidence, loss_checks=[*checks, *_with_unknown(evidence, unknown), *on_levels], unknown=unknown)


def _without_unknown_levels(evidence: RegressionEvidence, band: Band, audit: AuditSettings) -> Ask[list[DecidingCheck]]:
    model, design = evidence.model, evidence.design
    if design is None or not (levels := unknown_levels(design.table, (*model.controls, *model.fixed))):
        return []
    cells = cells_at(design.table, levels)
    rate, usual = design.outcome_means(cells * 1, 2)[1], design.outcome_means(cells * 0, 1)[0]
    is_alike = model.outcome.is_binary and has_one_result(float(design.cell_people @ cells), rate, usual)
    if not (is_alike or band.at_parity.fails(evidence.intervals).any()):
        return []

    def blanked(variables: tuple[Variable, ...]) -> tuple[Variable, ...]:
        def facet(old: Facet) -> Facet:
            return replace(old, key=old.key.only_if(~old.key.is_in(levels[old.key]))) if old.key in levels else old

        return tuple(replace(variable, facets=tuple(map(facet, variable.facets))) for variable in variables)

    short = _without(model, [each for each in (*model.controls, *model.fixed) if levels.keys() & each.keys])
    controls, fixed, interactions = map(blanked, (model.controls, model.fixed, model.interactions))
    model = replace(model, attribute=short.attribute, controls=controls, fixed=fixed, interactions=interactions)
    refit = yield from _attempt(model, evidence, audit)
    if refit is None or refit.design is None or np.isnan(refit.estimate).all():
        # The level may be the result itself, which leaves no gap to estimate among the rest.
        whole = (yield from _attempt(short, evidence, audit)) if is_alike else None
        shift = _aligned(whole, evidence)[0] - evidence.estimate if whole else None
        return [] if shift is None else [as_blank(evidence.intervals.mapped(shift.__add__), None, is_alike)]
    found = []
    for check in (yield from _checks(refit, band, audit)):
        if check.objection is Objection.LOST_ROWS and check.intervals and check.shift_se is not None:
            moved = replace(refit.total, estimate=check.intervals.estimate, se=check.shift_se)
            gaps, errors = _aligned(replace(refit, total=moved), evidence)
            intervals = evidence.intervals.mapped((gaps - evidence.estimate).__add__)
            # Fewer rows hold the controls equal, which adds noise of its own.
            errors = np.sqrt(errors**2 + np.fmax(_aligned(refit, evidence)[1] ** 2 - evidence.total.se**2, 0))
            found.append(as_blank(intervals, errors, is_alike))
    return found


def _with_unknown(evidence: RegressionEvidence, unknown: RegressionEvidence | None) -> list[DecidingCheck]:
    design, pairs, gaps = evidence.design, evidence.pairs, evidence.intervals
    if unknown is None or unknown.groups is None or design is None or unknown.design is None:
        return []
    is_unknown = unknown.design.group == unknown.pairs.first[0]
    count = unknown.design.cell_people @ is_unknown
    weight = design.raw.weight * ratio(count, unknown.design.raw.weight @ is_unknown)
    if evidence.groups:
        sizes = with_unknown_last(evidence.groups, sum_by(design.group, weight, len(evidence.groups)), count)
        return unknown_checks(gaps, pairs, unknown, sizes)
    # A slope is the gap between two halves, a probability's between members and others. `unknown` is against them all.
    model, apart = evidence.model, 1 if evidence.model.is_inferred else evidence.width * _BETWEEN_HALVES
    shares = np.array([evidence.profile.centers.get(each, 0.5) for each in model.attribute.values])
    shares = np.append(1 - shares.sum(), shares) if model.is_inferred else np.full(2, 0.5)
    means = np.append(0, gaps.estimate[: len(shares) - 1]) * apart
    sizes = np.append(shares * weight.sum(), count)
    checks = unknown_checks(gaps.mapped(lambda each: each * apart), pairs, unknown, sizes, means=means - shares @ means)
    return [replace(one, intervals=one.intervals and one.intervals.mapped(lambda each: each / apart)) for one in checks]


def _checks(evidence: RegressionEvidence, band: Band, audit: AuditSettings) -> Ask[list[DecidingCheck]]:
    model, rows = evidence.model, evidence.lost_rows or (yield from sum_lost_rows(evidence))
    if rows is None:
        return []
    scale: Floats | float
    if evidence.groups is None:
        losses, scale = _of_halves(rows, sides_of(evidence), plain_slopes(evidence))
    else:
        losses, scale = Losses.of(rows, evidence.groups.of_cells(rows.table), len(evidence.groups), evidence.pairs), 1
    is_adjusted = bool(model.controls or model.fixed)
    if not (is_adjusted and _could_overturn(evidence, band, losses, rows, scale)):
        return losses.of_gaps(evidence.intervals, scale)
    return losses.of_gaps(evidence.intervals, scale, (yield from _refit(evidence, losses, audit)))


def _of_halves(rows: LostRows, keys: Sequence[Expr], slopes: Floats) -> tuple[Losses, Floats]:
    """A slope moves as the gap between its two halves does, over the distance between them."""
    halves, distances = [np.asarray(rows.table.keys[key], dtype=np.intp) for key in keys], []
    for half, slope in zip(halves, slopes, strict=True):
        distances += np.diff(ratio(sum_by(half, rows.along @ slope, 2), sum_by(half, rows.sums.weight, 2))).tolist()
    used, everyone, blank = map(OutcomeSums.joined, zip(*(rows.by_group(half, 2) for half in halves), strict=True))
    lower = 2 * np.arange(len(keys))
    return Losses.of_sums(Pairs(lower + 1, lower, 0), used, everyone, blank, rows.extremes), ratio(
        1, np.array(distances)
    )


def _could_overturn(
    evidence: RegressionEvidence, band: Band, losses: Losses, rows: LostRows, scale: Floats | float
) -> bool:
    """If the rows that can be put back lay a whole range of the outcome away from where they seem to."""
    each = np.abs(losses.shift) + losses.left_out * (rows.extremes[1] - rows.extremes[0])
    reach, headline = scale * np.add(*losses.sides(each)), evidence.intervals
    ends = [headline.mapped(move.__add__) for move in (-reach, reach)]
    tests = (band.passes, band.fails, band.at_parity.fails)
    return any((test(headline) & ~test(end)).any() for test in tests for end in ends)


def _refit(evidence: RegressionEvidence, losses: Losses, audit: AuditSettings) -> Ask[tuple[Floats, Floats] | None]:
    """How far the gaps move when the rows are put back, holding equal only what all of those rows have.

    To fill a control in would weaken it, and so move the gaps even where rows are lost at random.
    """
    model, rows = evidence.model, evidence.cases.everyone
    held = [*model.controls, *model.fixed]
    shares = yield from _shares_lacking(model, rows.within(model.attribute.known, model.outcome.value.is_known()))
    blank = [variable for variable in held if shares[variable]]
    if blank == held:
        return None
    short = _without(model, blank)
    used = replace(short, outcome=replace(model.outcome, value=model.outcome.value.only_if(model.subset.where)))
    whole, *complete = yield from together(
        _attempt(each, evidence, audit)
        for each in [replace(short, population=rows.population), *([used] * bool(blank))]
    )
    before = complete[0] if complete else evidence
    if whole is None or before is None:
        return None
    (new, _), (old, error) = _aligned(whole, evidence), _aligned(before, evidence)
    return new - old, error * np.sqrt(np.maximum(*losses.sides(losses.left_out)))


def _shares_lacking(model: Model, rows: Subset) -> Ask[dict[Variable, float]]:
    lacking = {variable: total(rows.count.only_if(~variable.known)) for variable in (*model.controls, *model.fixed)}
    if not lacking:
        return {}
    table = yield from ask(rows.request([rows.people, *lacking.values()]))
    return {variable: table.sum(measure) / (table.sum(rows.people) or 1) for variable, measure in lacking.items()}


def _without(model: Model, blank: list[Variable]) -> Model:
    def rest(variables: tuple[Variable, ...]) -> tuple[Variable, ...]:
        return tuple(variable for variable in variables if variable not in blank)

    return replace(
        model,
        attribute=replace(model.attribute, mediators=()),
        controls=rest(model.controls),
        fixed=rest(model.fixed),
        interactions=rest(model.interactions),
        is_within=model.is_within and model.fixed[0] not in blank,
    )


def _aligned(refit: RegressionEvidence, evidence: RegressionEvidence) -> tuple[Floats, Floats]:
    """A refit's gaps and their standard errors, for the pairs of groups of the headline."""

    def sides(each: RegressionEvidence) -> list[tuple[object, object]]:
        names = [group.key for group in each.named.members] if each.named else [(0,), (1,)]
        return [
            (names[first], names[second]) for first, second in zip(each.pairs.first, each.pairs.second, strict=True)
        ]

    found = {}
    for (first, second), gap, error in zip(sides(refit), refit.estimate, refit.total.se, strict=True):
        found[first, second], found[second, first] = (gap, error), (-gap, error)
    gaps, errors = np.transpose([found.get(pair, (np.nan, np.nan)) for pair in sides(evidence)])
    return gaps, errors


def _unknown(evidence: RegressionEvidence, audit: AuditSettings) -> Ask[RegressionEvidence | None]:
    """The same model, comparing them with the reference. What most of them lack cannot be held equal.

    It is linear, since a logit has no gap just where they fare worst: when none of them has the outcome.
    """
    model, cases, groups = evidence.model, evidence.cases, evidence.groups
    labeled = groups.labeled_unknown if groups else []
    if not (labeled or (yield from cases.has_unknown())):
        return None
    attribute = unknown_against(model.attribute, groups[evidence.pairs.reference] if groups else None, labeled)
    rows = cases.everyone.within(lacks_group(model.attribute, labeled), model.outcome.value.is_known())
    blank = [variable for variable, share in (yield from _shares_lacking(model, rows)).items() if share > _MOST]
    model = _without(model, blank) if blank else model
    model = replace(model, population=cases.everyone.population, interactions=(), errors=None, is_logistic=False)
    found = yield from _attempt(replace(model, attribute=attribute), evidence, audit)
    return found if found and len(found.pairs) and not any(map(np.any, found.objections.values())) else None


def _attempt(model: Model, evidence: RegressionEvidence, audit: AuditSettings) -> Ask[RegressionEvidence | None]:
    """A model that the spec did not ask for must not stop the audit."""
    try:
        return (yield from estimate(model, evidence.tolerance, audit))
    except AuditError:
        return None
