"""Why the three criteria cannot all hold where base rates differ, in the audit's own numbers."""

import numpy as np

from auditlang.analyses.criteria.assessment import Assessment
from auditlang.analyses.criteria.measures import BASE, FALSE_NEGATIVE, FALSE_POSITIVE, POSITIVE_PREDICTIVE, Measure
from auditlang.results import Block, Figure, Method, Paragraph
from auditlang.stats.verdicts import Band
from auditlang.wording import Format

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


def conflict(assessment: Assessment, explained: bool) -> tuple[list[Block], list[Figure]]:
    """Once it has been `explained` in a section, only the numbers are given."""
    pair = _clearest_pair(assessment) if assessment.tally.outcome and assessment.can_compare else None
    if pair is None:
        return [], []
    tally, (group, model) = assessment.tally, pair
    base, model_base = tally.rates(BASE).rate[[group, model]]
    ppv, fnr, fpr = (tally.rates(rate).rate[model] for rate in (POSITIVE_PREDICTIVE, FALSE_NEGATIVE, FALSE_POSITIVE))
    forced = base / (1 - base) * (1 - ppv) / ppv * (1 - fnr)
    selected, model_selected = (rate * (1 - fnr) + (1 - rate) * fpr for rate in (base, model_base))
    first, second = tally.groups.phrase(group), tally.groups.phrase(model)
    needed = f"{_share(forced)}, not {_share(fpr)}" if forced <= 1 else "over 100%, which is impossible"
    sentences = [
        f"The base rates differ by more than chance explains: {_share(base)} in {first} and {_share(model_base)} in "
        f"{second} {tally.say(BASE.event.words)}.",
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
    return blocks, [
        Figure(id=assessment.id("forced_false_positive_rate", group), scale="share", estimate=float(forced))
    ]


def _clearest_pair(assessment: Assessment) -> tuple[int, int] | None:
    """The two groups whose base rates most clearly differ. The second lends its rates to the first."""
    tally, compared = assessment.tally, assessment.every_pair(Measure.of(BASE, on_ratio=False))
    base, ppv, fnr = (tally.rates(rate).rate for rate in (BASE, POSITIVE_PREDICTIVE, FALSE_NEGATIVE))
    imperfect = (
        (base > 0) & (base < 1) & (ppv > 0) & (ppv < 1) & (fnr < 1) & (tally.rates(FALSE_POSITIVE).rate + 1 - fnr < 2)
    )
    clarity = np.where(compared.withheld, 0, Band.of_gaps(0).nearness_to_failing(compared.intervals))
    for index in np.argsort(-clarity, kind="stable")[: np.count_nonzero(clarity > 1)]:
        first, second = int(compared.pairs.first[index]), int(compared.pairs.second[index])
        for group, model in ((first, second), (second, first)):
            if imperfect[model] and 0 < base[group] < 1:
                return group, model
    return None
