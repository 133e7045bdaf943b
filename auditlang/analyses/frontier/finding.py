"""The finding on whether a rule could have done better than a policy."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from auditlang.analyses.frontier.placing import Placed
from auditlang.analyses.frontier.power import power_of
from auditlang.analyses.frontier.search import Attempt
from auditlang.estimators.evidence import rows_left_out
from auditlang.findings import judging
from auditlang.results.figures import Check, Estimate, Finding, Power, Verdict
from auditlang.stats.goals import gaps
from auditlang.stats.intervals import Band
from auditlang.text import wording
from auditlang.text.wording import Format, percent

_NOT_NONE = "That does not show that none exists: other inputs, finer rules or more data may yield one."


def finding_of(placed: Placed) -> Finding:
    loss = placed.inquiry.settings.loss
    verdict = Verdict.FAIL if placed.alternative else Verdict.INCONCLUSIVE
    old, new = placed.compared
    if placed.attempts:
        figure = _narrowing(placed, placed.attempts[0])
        number = Format.suited_to(loss.gap_scale, figure.estimate, placed.attempts[0].noise)
        precision, power = _precision(placed, figure, number), power_of(placed, number)
        checks, df = _checks(placed), figure.df or np.inf
    else:
        figure = Estimate(
            placed.key,
            estimate=float(np.ptp(old) - np.ptp(new)),
            se=None,
            low=None,
            high=None,
            method="exact",
        )
        number, df = placed.inquiry.gap_number, np.inf
        if placed.alternative:  # a slight narrowing must not read as none
            fine = Format.suited_to(loss.gap_scale, figure.estimate, abs(figure.estimate or 0) / 2)
            number = max(number, fine, key=lambda own: own.decimals)
        precision = "None: the spec declares that the counts are the distribution itself."
        power = Power("Power does not apply: with exact counts, every rule that reads these inputs was considered.")
        checks = [Check("exact counts", "held", "the rule’s errors were recomputed from the counts")]
    variations = rows_left_out(placed.share_lost)
    return Finding(
        **{name: value for name, value in vars(figure).items() if name not in ("id", "scale")},
        subject=f"An alternative to “{placed.policy.label}”: how much it narrows the gap",
        statement=_statement(placed, figure, number),
        precision=precision,
        robustness=judging.robustness(
            0, verdict, 1, Band.of_gaps(0), variations, number, df, [*checks, *_direction(placed)]
        ),
        power=power,
        interpretation=_interpretation(placed),
        verdict=verdict,
        adjusted_low=figure.low,
        adjusted_high=figure.high,
        comparisons=1,
    )


def _narrowing(placed: Placed, attempt: Attempt) -> Estimate:
    """The old gap less the largest new one. Each limit is the least over the pairs of groups."""
    inquiry, pairs = placed.inquiry, gaps(len(placed.inquiry.groups))
    seen = attempt.trial.combined(pairs[np.argmax(pairs @ placed.compared[0])] - pairs, -pairs)
    least = seen.figure(
        placed.key,
        int(np.argmin(seen.estimate)),
        inquiry.levels,
    )
    # The lower limit takes the old gap between the groups that training chose, as the tests do.
    low = attempt.gains.intervals(inquiry.levels).low[len(inquiry.groups) :].min()
    high = seen.intervals(inquiry.levels).high.min()
    if inquiry.settings.loss.counts_errors:
        low, high = np.clip([low, high], -1, 1)
    return replace(least, low=float(low), high=float(high), p=attempt.p)


def _statement(placed: Placed, figure: Estimate, number: Format) -> str:
    inquiry, (old, new), noun = placed.inquiry, placed.compared, placed.inquiry.settings.loss.noun
    own = f"The {noun} of “{placed.policy.label}” is {inquiry.errors_in_words(old)}"
    if figure.reason:
        smallest = inquiry.groups.phrase(int(np.argmin([group.size for group in inquiry.groups.members])))
        return (
            f"No candidate could be tested, because {figure.reason} once the data are halved. The smallest is "
            f"{smallest}."
        )
    own += " on held-out rows." if placed.attempts else "."
    if not placed.alternative and (not placed.attempts or placed.attempts[0].trial.is_unchanged.all()):
        return f"{own} The search found no rule that is fairer and {inquiry.settings.accuracy_words}."
    gap = "gap" if len(inquiry.groups) == 2 else "largest gap"
    rule = "A rule that reads the declared inputs" if placed.alternative else "The best candidate found"
    return (
        f"{own} {rule} has {inquiry.errors_in_words(new)}, so the {gap} goes from "
        f"{number.bare(float(np.ptp(old)))} to {number.full(float(np.ptp(new)))}."
    )


def _precision(placed: Placed, figure: Estimate, number: Format) -> str:
    if figure.reason or figure.low is None or figure.high is None:
        return "None can be given, because no candidate could be tested."
    attempt, levels = placed.attempts[0], placed.inquiry.levels
    return (
        f"{judging.error_words(figure, number) or 'Not defined'} for the narrowing of the gap; "
        f"{percent(levels.confidence)} interval {number.range(figure.low, figure.high)} ({figure.method}). An "
        f"alternative must pass {attempt.is_tested.sum()} one-sided tests, each at {percent(levels.tail)}; the "
        f"weakest has {wording.p_value(attempt.p)}."
    )


def _checks(placed: Placed) -> list[Check]:
    splits = len(placed.inquiry.holdouts)
    return [
        _replicated(name, attempts)
        for name, attempts in (
            ("other halves", placed.attempts[1:splits]),
            ("coarser ranges", placed.attempts[splits:]),
        )
        if attempts
    ]


def _direction(placed: Placed) -> list[Check]:
    """A policy that loses to its own opposite is likelier to be paired with the wrong loss than to be that bad."""
    whole = placed.inquiry.tally.whole
    if 2 * whole.policy_steps[placed.index].sum() <= whole.step.sum():
        return []
    return [
        Check("direction of the loss", "failed", "the opposite of every decision would score better than the policy")
    ]


def _interpretation(placed: Placed) -> str:
    inquiry, label = placed.inquiry, placed.policy.label
    if not placed.alternative:
        few = placed.attempts and placed.attempts[0].trial.has_too_few_clusters
        return f"{judging.TOO_FEW_CLUSTERS if few else 'No better rule was shown to exist.'} {_NOT_NONE}"
    margin = inquiry.settings.margin
    accuracy = f"adds under {inquiry.gap_number.declared(margin)} to any group’s {inquiry.settings.loss.noun}"
    told = [own.attribute.label for own in inquiry.revealing_among(placed.alternative.reads)]
    return " ".join(
        [
            f"A rule exists that is fairer than “{label}” and "
            f"{accuracy if margin else 'no less accurate for any group'}, by the loss "
            f"“{inquiry.settings.loss.text}”.",
            *[f"It reads {wording.listed(told)}, from which the group can be told."] * bool(told),
            *["That holds only among the rows that have every value."] * bool(rows_left_out(placed.share_lost)),
            "Whether it is practical, or serves every aim of the policy, is not tested.",
        ]
    )


def _replicated(name: str, attempts: Sequence[Attempt]) -> Check:
    proved, better = (sum(own) for own in zip(*((own.is_proved, own.looks_better) for own in attempts), strict=True))
    detail = f"searched and tested afresh: proved in {proved} of {len(attempts)}, and better as estimated in {better}"
    return Check(
        name, "held" if proved == len(attempts) else "weakened" if better == len(attempts) else "reversed", detail
    )
