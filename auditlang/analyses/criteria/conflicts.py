"""Settings of a criteria block that are sound alone, but lack what they need or do not go together."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

from auditlang.analyses.criteria.standards.profiles import FAIR_LENDING, NYC_LL144
from auditlang.diagnostics import Diagnostic
from auditlang.expressions import is_computed_from
from auditlang.language import policies
from auditlang.language.variables import Probability

if TYPE_CHECKING:
    from auditlang.analyses.criteria.settings import Criteria

_OWN_BLOCK = "move it to a `criteria` block of its own"


def conflicts(settings: "Criteria") -> Iterator[Diagnostic]:
    for check in (_scores, _treatment, _probabilities, _strata, _standard, _search):
        yield from check(settings)


def _given(settings: "Criteria", *keys: str) -> list[str]:
    return [key for key in keys if settings.declaration.setting(key)]


def _scores(settings: "Criteria") -> Iterator[Diagnostic]:
    needs_decision = settings.declared or settings.treatment or not _given(settings, "calibration", "cutoffs")
    for policy in settings.policy:
        if policy.is_score_alone and needs_decision and not _given(settings, "standard"):
            yield policies.lacks_decision(policy)
        for key in _given(settings, "calibration", "cutoffs") if policy.score is None else ():
            fix = f"add `score:` to the policy `{policy.name}`, naming the number behind its decision"
            yield Diagnostic(f"`{key}` needs a score, and `{policy.name}` has none", fix, settings.span_of(key))
    if settings.calibration:
        span = settings.span_of("calibration")
        if settings.calibration.on_ratio:
            yield Diagnostic("calibration is judged by a gap", "write `gap <= 5%`, with your own figure", span)
        if not _given(settings, "outcome"):
            fix = "add `outcome:`, naming the yes or no that the score is meant to predict"
            yield Diagnostic("`calibration` needs an outcome", fix, span)


def _treatment(settings: "Criteria") -> Iterator[Diagnostic]:
    for key in _given(settings, "strata", "calibration", "cutoffs", "standard") if settings.treatment else ():
        yield Diagnostic(f"`{key}` cannot be used with `treatment`", _OWN_BLOCK, settings.span_of(key))


def _probabilities(settings: "Criteria") -> Iterator[Diagnostic]:
    counts_people = settings.standard and settings.standard.counts_people
    for attribute in (own for own in settings.by if isinstance(own, Probability)):
        for key in _given(settings, "treatment", "calibration", *(["standard"] if counts_people else [])):
            what = f"standard: {settings.standard.name}" if key == "standard" and settings.standard else key
            cause = f"`{what}` needs known groups, and `{attribute.name}` is only a probability"
            yield Diagnostic(cause, f"move `{attribute.name}` to a `criteria` block without it", attribute.span)


def _strata(settings: "Criteria") -> Iterator[Diagnostic]:
    for stratum in settings.strata:
        for attribute in settings.by:
            if set(attribute.keys or attribute.values) <= set(stratum.keys) or stratum.name == attribute.name:
                cause = (
                    f"within one `{stratum.name}` there is only one `{attribute.name}`, so nothing could be compared"
                )
                yield Diagnostic(cause, "remove it from `strata` or from `by`", stratum.span)
            for mediator in (own for own in attribute.mediators if is_computed_from(stratum.values, own.values)):
                cause = (
                    f"`{mediator.name}` is a declared mediator of `{attribute.name}`, so holding it equal would hide "
                    "the part of the gap that runs through it"
                )
                yield Diagnostic(cause, "remove it from `strata`", stratum.span)
        for policy in (own for own in settings.policy if stratum.keys == (own.decision,)):
            cause = f"holding the decision `{policy.name}` equal would leave no gap to find"
            yield Diagnostic(cause, "remove it from `strata`", stratum.span)


def _standard(settings: "Criteria") -> Iterator[Diagnostic]:
    standard, span = settings.standard, settings.span_of("standard")
    if _given(settings, "standard") and standard is None:
        return
    owners = dict.fromkeys(("exclude_below", "distribution_date", "data_used"), NYC_LL144) | {"inputs": FAIR_LENDING}
    for key, owner in owners.items():
        if _given(settings, key) and standard is not owner:
            fix = f"add `standard: {owner.name}`, or remove it"
            yield Diagnostic(f"`{key}` is only for the standard `{owner.name}`", fix, settings.span_of(key))
    if standard and standard.counts_people and settings.population.weight:
        fix = "use a population without `weight`; if a row stands for several people, say so with `count`"
        yield Diagnostic(f"`{standard.name}` counts people, and this population has sampling weights", fix, span)
    if standard is NYC_LL144 and (len(settings.by) < 2 or any(len(own.facets) > 1 for own in settings.by[:2])):
        cause = "`nyc_ll144` needs sex and then race or ethnicity, and adds their intersection itself"
        yield Diagnostic(cause, "write `by: sex, race`, with your own names", settings.span_of("by"))
    if (line := settings.declaration.setting("exclude_below")) and not line.reason:
        fix = 'add `because "…"`, which the summary prints'
        yield Diagnostic("the rule requires a reason for leaving a category out", fix, line.span)
    if settings.data_used == "test" and (line := settings.declaration.setting("data_used")) and not line.reason:
        cause = "the rule requires a statement of why historical data were not used, and how the test data were made"
        yield Diagnostic(cause, 'add `because "…"`, which the summary prints', line.span)


def _search(settings: "Criteria") -> Iterator[Diagnostic]:
    if not (settings.inputs and settings.standard is FAIR_LENDING):
        return
    span, outcome = settings.span_of("inputs"), settings.outcome
    if outcome is None or outcome.better is None:
        fix = "add `outcome:`, and declare that outcome with `better: higher` (as for repaid) or `better: lower`"
        yield Diagnostic("the search for an alternative must know which decisions turned out right", fix, span)
    elif not settings.searches:
        fix = "add an attribute with known groups to `by`, or remove `inputs`"
        yield Diagnostic("the search for an alternative needs known groups, not a probability", fix, span)
    elif len({policy.is_harm for policy in settings.policy}) > 1:
        yield Diagnostic("one search cannot cover both a benefit and a harm", "give each policy its own block", span)
    else:
        yield from settings.searches[0].problems()
