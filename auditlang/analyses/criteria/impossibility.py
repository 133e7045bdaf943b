"""Why the three criteria cannot all hold where base rates differ, in the audit's own numbers."""

from collections.abc import Mapping

import numpy as np

from auditlang.aggregates.pairs import Pairs
from auditlang.estimators.rates.measures import (
    BASE,
    FALSE_NEGATIVE,
    FALSE_POSITIVE,
    OUTCOME_RATES,
    POSITIVE_PREDICTIVE,
    Metric,
    Rate,
)
from auditlang.findings.rates.assessment import Assessment
from auditlang.results.blocks import Block, Method, Paragraph
from auditlang.results.figures import Figure
from auditlang.results.keys import Measure
from auditlang.stats.arrays import Floats
from auditlang.stats.intervals import Band, Intervals
from auditlang.text.wording import Format

FORCED_RATE = Measure("forced_false_positive_rate", "share")
METHOD = Method(
    "Conflict between the criteria",
    "In each group, with base rate b, the false positive rate equals b/(1 − b) × (1 − PPV)/PPV × (1 − FNR), where PPV "
    "is the positive predictive value and FNR the false negative rate. The report applies this identity only where "
    "two base rates differ after adjusting for the number of pairs, and the decision is neither perfect nor constant.",
    [
        "Chouldechova, A. (2017). Fair prediction with disparate impact. Big Data 5, 153–163.",
        "Barocas, S., Hardt, M. and Narayanan, A. (2023). Fairness and Machine Learning, chapter 3. MIT Press.",
    ],
)
_IDENTITY = (
    "For any decision, a group’s base rate (b), positive predictive value (PPV) and false negative rate (FNR) fix its "
    "false positive rate, at " + "b/(1 − b) × (1 − PPV)/PPV × (1 − FNR).".replace(" ", "\u00a0")
)
_CAUTION = (
    "Equal selection rates together with equal predictive values would make the base rates equal, so independence and "
    "sufficiency conflict too. All this concerns exact equality, and the outcome as it was recorded. It does not show "
    "that the declared tolerances cannot be met, excuse any gap, or say which criterion should give way."
)
_share = Format("share", 1).bare


def observed_conflict(assessment: Assessment, explained: bool) -> tuple[list[Block], list[Figure]]:
    if not (assessment.tally.outcome and assessment.can_compare):
        return [], []
    compared = assessment.every_pair(Metric.of(BASE, on_ratio=False))
    rates = {rate: assessment.tally.rates(rate).rate for rate in OUTCOME_RATES}
    usable = np.flatnonzero(~compared.withheld)
    had = assessment.tally.say(BASE.event.words)
    return conflict(assessment, rates, compared.pairs.at(usable), compared.intervals.at(usable), had, explained)


def conflict(
    assessment: Assessment, rates: Mapping[Rate, Floats], pairs: Pairs, base_gaps: Intervals, had: str, explained: bool
) -> tuple[list[Block], list[Figure]]:
    """`had` words the outcome. Once it has been `explained` in a section, only the numbers are given."""
    pair = _clearest_pair(rates, pairs, base_gaps)
    if pair is None:
        return [], []
    tally, (group, model) = assessment.tally, pair
    base, model_base = rates[BASE][[group, model]]
    ppv, fnr, fpr = (rates[rate][model] for rate in (POSITIVE_PREDICTIVE, FALSE_NEGATIVE, FALSE_POSITIVE))
    forced = base / (1 - base) * (1 - ppv) / ppv * (1 - fnr)
    selected, model_selected = (rate * (1 - fnr) + (1 - rate) * fpr for rate in (base, model_base))
    first, second = tally.groups.phrase(group), tally.groups.phrase(model)
    needed = f"{_share(forced)}, not {_share(fpr)}" if forced <= 1 else "over 100%, which is impossible"
    sentences = [
        f"The base rates differ by more than chance explains: {_share(base)} in {first} and {_share(model_base)} in "
        f"{second} {had}.",
        "" if explained else _IDENTITY,
        f"Give {first} the positive predictive value ({_share(ppv)}) and the false negative rate ({_share(fnr)}) of "
        f"{second}, and its false positive rate would have to be {needed}: separation and sufficiency conflict.",
    ]
    if _share(selected) != _share(model_selected):
        sentences.append(
            f"Give it both error rates of {second}, and its selection rate would be {_share(selected)}, not "
            f"{_share(model_selected)}: separation and independence conflict."
        )
    blocks: list[Block] = [
        Paragraph(" ".join(filter(None, sentences)), "Why the three criteria cannot all hold exactly")
    ]
    blocks += [] if explained else [Paragraph(_CAUTION)]
    return blocks, [Figure(assessment.key(FORCED_RATE, group, model), estimate=float(forced))]


def _clearest_pair(rates: Mapping[Rate, Floats], pairs: Pairs, base_gaps: Intervals) -> tuple[int, int] | None:
    """The two groups whose base rates most clearly differ. The second lends its rates to the first."""
    base, ppv, fnr, fpr = (rates[rate] for rate in (BASE, POSITIVE_PREDICTIVE, FALSE_NEGATIVE, FALSE_POSITIVE))
    imperfect = (base > 0) & (base < 1) & (ppv > 0) & (ppv < 1) & (fnr < 1) & (fpr - fnr < 1)
    clarity = Band.of_gaps(0).nearness_to_failing(base_gaps)
    for index in np.argsort(-clarity, kind="stable")[: np.count_nonzero(clarity > 1)]:
        first, second = int(pairs.first[index]), int(pairs.second[index])
        for group, model in ((first, second), (second, first)):
            if imperfect[model] and 0 < base[group] < 1:
                return group, model
    return None
