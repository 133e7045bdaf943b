"""What the report says of a `criteria` block. Names in braces are filled in by `Tally.say`."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace

from auditlang.analyses.criteria.profiles import LENDING, Profile
from auditlang.analyses.criteria.settings import Criteria
from auditlang.estimators.rates.measures import (
    BASE,
    FALSE_NEGATIVE,
    FALSE_POSITIVE,
    POSITIVE_PREDICTIVE,
    SELECTION,
    Rate,
)
from auditlang.estimators.rates.tally import Tally, strata_words
from auditlang.findings.rates.assessment import Assessment
from auditlang.findings.rates.criteria import CALIBRATION, Criterion
from auditlang.language.model import Attribute, Policy
from auditlang.language.probabilities import Probability
from auditlang.results.blocks import Method, Paragraph
from auditlang.results.figures import Verdict
from auditlang.text import sources, wording
from auditlang.text.caveats import ABOUT_AREAS, ABOUT_TRUE_GROUPS
from auditlang.text.wording import Format, capitalized, percent

WEIGHTS_METHOD = Method(
    "Weighted rates",
    "A rate is a ratio of weighted sums, and its variance is found by linearization. Intervals use the effective "
    "sample size that gives this variance.",
    [sources.KORN_1998],
)
CLUSTERS_METHOD = Method(
    "Clustered rates",
    "Variances are bias-reduced cluster-robust ones (CR2). Their degrees of freedom are Imbens and Kolesár’s, which "
    "fall as far as the estimated correlation within clusters lets large clusters dominate. With several ways of "
    "clustering, a figure takes the largest of each way’s variance and the multiway one. Intervals use the effective "
    "sample size that gives this variance, reduced for the degrees of freedom and limited to four times the actual "
    "size. Where nothing varies, each cluster counts as one observation.",
    [
        sources.BELL_2002,
        sources.IMBENS_2016,
        sources.KORN_1998,
    ],
)
POWER_METHOD = Method(
    "Power and checks for rates",
    "The detectable gap or ratio is the nearest true value, on the side of the estimate, at which a sample unlucky by "
    "the margin that the declared power allows would still fail; the second group’s rate is held as observed. The data "
    "needed is found in the same way. The checks are: the exact interval; those of unknown group added to one group "
    "and then to the other; missing decisions and outcomes filled in at both extremes; and each cluster left out in "
    "turn. Each runs where it applies.",
)
STRATA_METHOD = Method(
    "Rates within strata",
    "Adjusted gaps, ratios and odds ratios are Mantel and Haenszel’s, over the strata that hold both groups. The rates "
    "quoted with them are standardized by the same weights. Variances are Sato’s for a gap, Greenland and Robins’s for "
    "a ratio, and Robins, Breslow and Greenland’s for an odds ratio; with weights or clusters they are found by "
    "linearization. Intervals are normal, on the log scale for ratios. Where few people carry a comparison, it takes "
    "the interval of a single table of the same effective size. A reversal is declared only where the crude and the "
    "adjusted intervals lie on opposite sides of parity. Whether the odds ratio varies among the strata is Breslow "
    "and Day’s test.",
    [
        sources.MANTEL_1959,
        sources.SATO_1989,
        sources.GREENLAND_1985,
        sources.ROBINS_1986,
        sources.BRESLOW_1980,
    ],
)
CONFLICT_METHOD = Method(
    "Conflict between the criteria",
    "In each group, with base rate b, the false positive rate equals b/(1 − b) × (1 − PPV)/PPV × (1 − FNR), where PPV "
    "is the positive predictive value and FNR the false negative rate. The report applies this identity only where "
    "two base rates differ after adjusting for the number of pairs, and the decision is neither perfect nor constant.",
    [
        sources.CHOULDECHOVA_2017,
        sources.BAROCAS_2023,
    ],
)
_IDENTITY = (
    "For any decision, a group’s base rate (b), positive predictive value (PPV) and false negative rate (FNR) fix its "
    "false positive rate, at " + "b/(1 − b) × (1 − PPV)/PPV × (1 − FNR).".replace(" ", "\u00a0")
)
CONFLICT_CAUTION = (
    "Equal selection rates together with equal predictive values would make the base rates equal, so independence and "
    "sufficiency conflict too. All this concerns exact equality, and the outcome as it was recorded. It does not show "
    "that the declared tolerances cannot be met, excuse any gap, or say which criterion should give way."
)
ABOUT_OBSERVED = Paragraph(
    "These rates take the truth to be the outcome as it was observed in the treated arm. That includes those who would "
    "have had it anyway, so they do not show whom the treatment moves, and no verdict rests on them.",
    "By the outcome as observed, not by response",
    is_in_appendix=True,
)
RATES_EXPLAINED = (
    "The base rate is the share who {positive}. The false negative rate is the share of them who {not_selected}, "
    "and the false positive rate the share of the others who {selected}. The positive predictive value is the share "
    "who {positive} among those who {selected}, and the negative one the share of the rest who {negative}."
)
STRATA_EXPLAINED = (
    "Ratios are of the favorable result. Adjusted ones compare {people} within each {strata} (Mantel-Haenszel). A "
    "small Breslow-Day p says that the odds ratio varies by {strata}; a dash, that the test does not apply. The last "
    "column counts {people} of either group whose {strata} holds nobody of the other, and who are left out."
)
RATIO_COLUMNS = ("Crude impact ratio", "Adjusted impact ratio", "Adjusted odds ratio")
STRATA_HEADER = ("Group", *RATIO_COLUMNS, "Breslow-Day p", "Without a counterpart")
HELD_EQUAL = " with {strata} held equal"
CHART_CAPTION = "Differences by {attribute}: {who_selected}"
OTHER_PAIR = "A pair that fails, though no group does against the reference"
SEARCH = "The search for a fairer alternative"


def _policies(settings: Criteria) -> str:
    return wording.listed((f"“{policy.label}”" for policy in settings.policy), 4)


def title(settings: Criteria) -> str:
    first, *others = settings.policy
    if not others and settings.decides(first) and not settings.treatment:
        return capitalized(first.says.which(settings.population.unit.many))
    noun = "decisions" if others else "decision"
    return f"The {noun} {_policies(settings)}{', among responders' if settings.treatment else ''}"


def topic_title(settings: Criteria, policy: Policy, attribute: Attribute) -> str:
    by = f"{capitalized(policy.label)}, by" if len(settings.policy) > 1 else "By"
    return f"{by} {attribute.label}" if attribute.facets else f"{by} inferred {attribute.label}"


def framing(settings: Criteria) -> str:
    """The tolerances are left to the questions, beside which they stand."""
    units = settings.population.unit.many
    attributes = wording.listed(f"by {'' if by.facets else 'inferred '}{by.label}" for by in settings.attributes)
    decided = [policy for policy in settings.policy if settings.decides(policy)]
    events = wording.listed(f"how many {policy.says()}" for policy in decided)
    effects = wording.listed(dict.fromkeys("a harm" if policy.is_harm else "a benefit" for policy in decided), 2, "or")
    if len({policy.is_harm for policy in decided}) > 1:
        effects = wording.listed(f"a {'harm' if one.is_harm else 'benefit'} for “{one.label}”" for one in decided)
    text = f"The audit compares {units} {attributes}"
    text += f", and counts {events}. That is taken to be {effects}." if decided else "."
    if settings.treatment and settings.outcome:
        text += f" A decision is judged by whether {settings.treatment.arms.label} would bring about "
        text += f"“{settings.outcome.label}”."
    elif settings.outcome:
        text += (
            f" It checks {'the decision' if decided else 'the score'} against whether they {settings.outcome.says()}."
        )
    if searched := wording.listed((attribute.label for attribute in settings.search), 10):
        text += f" It also searches the subgroups by {searched}."
    if settings.strata:
        return f"{text} Rates are compared within each {strata_words(settings.strata)}, and also overall."
    held = "Only the score" if settings.calibration and not settings.declared else "Nothing else"
    return f"{text} {held} is held equal."


def limits(settings: Criteria) -> Iterator[str]:
    yield ("Why any rates differ. The groups may differ in ways that these counts do not hold equal.")
    if settings.outcome:
        yield (
            f"Whether “{settings.outcome.label}” is recorded alike for all groups, or is itself changed by "
            "the decision. Error rates and predictive values inherit any such bias."
        )
    if any(attribute.areas for attribute in settings.by):
        yield ABOUT_AREAS
    if settings.strata:
        yield (
            f"Whether {strata_words(settings.strata)} is a fair thing to hold equal. Any gap that arises in who ends "
            "up where is left out of the adjusted figures."
        )
    if any(isinstance(attribute, Probability) for attribute in settings.by):
        yield ABOUT_TRUE_GROUPS
    if settings.declaration.setting("strata") and settings.searches:
        yield "Whether a fairer rule exists within the strata. The search does not hold them equal."
    if settings.standard in LENDING and not settings.searches:
        yield "Whether a fairer rule exists. No search for one was made."


def about_standard(profile: Profile) -> str:
    follows = f" It follows {profile.source}, in the text of {profile.date}." if profile.source else ""
    return f"This audit gives {profile.measures}.{follows} {profile.status} Nothing here is a finding of compliance."


def no_funnel(reason: str) -> str:
    return f"The decisions are not read as stages of one funnel, in the order listed, because {reason}."


def question(say: Callable[[str], str], has_strata: bool, criterion: Criterion, of_responders: bool = False) -> str:
    text = criterion.responder_question if of_responders else criterion.question
    return capitalized(say("with {strata} held equal, " + text if has_strata else text))


def claims(say: Callable[[str], str], verdicts: Mapping[Criterion, Verdict], held_equal: str = "") -> Iterator[str]:
    place = "for the score behind “{decision}”" if CALIBRATION in verdicts else "in deciding {who_selected}"
    for verdict, claim in (
        (Verdict.FAIL, "differ by {attribute} beyond"),
        (Verdict.PASS, "differ by {attribute} by no more than"),
    ):
        if names := [criterion.compares for criterion, found in verdicts.items() if found is verdict]:
            yield say(f"That {place}{held_equal}, {wording.listed(names)} {claim} the tolerance.")


def references(assessment: Assessment) -> str:
    groups = assessment.tally.groups
    for_ratios, for_gaps = (groups.phrase(assessment.reference(on_ratio)) for on_ratio in (True, False))
    if assessment.against_highest:
        text = f"Ratios are taken against the most favored ({for_ratios}), and gaps against {for_gaps}."
    elif groups.declared_reference is not None:
        text = f"Gaps and ratios are taken against {for_gaps}."
    else:
        text = f"Ratios are taken against the most favored ({for_ratios}), and gaps against the largest ({for_gaps})."
    if assessment.against_highest or groups.declared_reference is None:
        text += about_passed_over(assessment)
    if len(groups) > 2 and assessment.declared:
        text += " Each verdict covers every pair of groups."
    if clusters := assessment.tally.clusters:
        text += f" Intervals allow for dependence within each {wording.listed(cluster.label for cluster in clusters)}."
    return text


def about_passed_over(assessment: Assessment) -> str:
    clauses = [
        f"{wording.listed((assessment.tally.groups[group].name for group in groups), 12)} ({reason})"
        for reason, groups in assessment.passed_over().items()
    ]
    return f" Not taken as the highest: {'; '.join(clauses)}." if clauses else ""


def worded_under(policy: Policy, standard: Profile | None) -> Policy:
    """The standards for employment speak of selection, even for a harm."""
    harm = "denied" if standard in LENDING else None if standard else policy.says.harm
    return replace(policy, harm=harm if policy.is_harm else None)


def rates_note(tally: Tally) -> str:
    others = tally.say(RATES_EXPLAINED) if tally.outcome else ratios_explained(tally.policy)
    return f"The {tally.policy.rate_name} is the share who {tally.policy.says()}. {others}"


def ratios_explained(policy: Policy) -> str:
    if policy.is_harm:
        return (
            f"The harm ratio is a group’s share who {policy.says()} over the reference’s; the impact ratio is the same "
            f"for the share who {policy.says(False)}."
        )
    return "The impact ratio is a group’s selection rate over the reference’s."


def strata_caption(subject: str, assessment: Assessment, reference: int) -> str:
    tally, confidence = assessment.tally, percent(assessment.audit.confidence)
    held = tally.say("by {attribute}: before and after holding {strata} equal")
    return f"{subject}, {held}, against {tally.groups[reference].name}, with {confidence} intervals"


def reversal(tally: Tally, pair: str, crude: float, adjusted: float) -> str:
    number = Format("ratio", 2).bare
    return (
        f"A reversal (Simpson’s paradox) in the share who {tally.policy.says()}: the impact ratio of {pair} is "
        f"{number(crude)} overall, but {number(adjusted)}{tally.say(HELD_EQUAL)}."
    )


def reversal_warning(tally: Tally, reversals: Sequence[str]) -> Paragraph:
    advice = tally.say(
        "The groups are spread differently by {strata}. The adjusted figure is the fair one only if {strata} is a "
        "legitimate ground for the decision, and is not itself shaped by {attribute}."
    )
    return Paragraph(" ".join([*reversals, advice]), "Warning: Simpson’s reversal")


def uneven_odds(tally: Tally, groups: Sequence[int]) -> str:
    return f"For {wording.listed(map(tally.groups.phrase, groups))}, " + tally.say(
        "the odds ratio varies by {strata} more than chance explains. The adjusted figure is an average, and may hide "
        "a larger gap in some."
    )


def conflict(
    first: str, second: str, rates: Mapping[Rate, float], model: Mapping[Rate, float], had: str, explained: bool
) -> Paragraph:
    """`rates` are those that the first group would have if it took some of `model`, which are the second's."""
    share = Format("share", 1).bare
    given, taken = ({rate: share(value) for rate, value in of.items()} for of in (rates, model))
    needed = f"{given[FALSE_POSITIVE]}, not {taken[FALSE_POSITIVE]}"
    parts = [
        f"The base rates differ by more than chance explains: {given[BASE]} of {first} and {taken[BASE]} of {second} "
        f"{had}.",
        *([] if explained else [_IDENTITY]),
        f"Give {first} the positive predictive value ({taken[POSITIVE_PREDICTIVE]}) and the false negative rate "
        f"({taken[FALSE_NEGATIVE]}) of {second}, and its false positive rate would have to be "
        f"{needed if rates[FALSE_POSITIVE] <= 1 else 'over 100%, which is impossible'}: separation and sufficiency "
        "conflict.",
    ]
    if given[SELECTION] != taken[SELECTION]:
        parts.append(
            f"Give it both error rates of {second}, and its selection rate would be {given[SELECTION]}, not "
            f"{taken[SELECTION]}: separation and independence conflict."
        )
    return Paragraph(" ".join(parts), "Why the three criteria cannot all hold exactly", is_in_appendix=True)
