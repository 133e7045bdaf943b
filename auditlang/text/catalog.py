"""The sentences on verdicts, precision, robustness and power that analyses share. Nothing here decides anything."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from auditlang.results.figures import Check, Estimate, Objection, Robustness, RobustnessLabel, Verdict
from auditlang.results.tolerances import Tolerance
from auditlang.text.verdicts import verbs
from auditlang.text.wording import Format, brief, count, counted, is_defined, listed, percent

MOST_MULTIPLE = 10_000
NOT_A_CAUSE = "This shows a disparity, not its cause."
NOT_A_PASS = "That is not a pass."
ALL_PASS = "That is within the tolerance, and so is every other comparison."
NOT_BY_CHANCE = "Chance does not explain the difference."
FURTHEST = "the two that move it furthest"
ONE_OF_MANY = "Among this many segments, it is worked out only where a gap is found."
NO_PRECISION = "None can be given, because the figure or its variance is undefined."
NOT_LABELED = "There is no definite result for the checks to test."
UNDEFINED_UNDER_CHECK = "the figure is then undefined"
UNTESTED = Check("other methods", "could not run", "no check that applies could have overturned the result")
SIGNIFICANT_ALONE = (
    "Taken alone, this gap is more than chance explains. But the audit’s questions without a tolerance share one error "
    "rate, and among them all, chance could produce it."
)
DISPUTED_GAP = f"This estimate shows a difference, but another that is as good does not. {NOT_A_PASS}"
DECLARED_ERRORS_TOO_SMALL = (
    "No verdict is given: the declared standard errors would support one, but an interval that allows for the "
    "clusters{also}, and for how few observations carry the gap, would not."
)
OBJECTIONS = {
    Objection.TOO_FEW_CLUSTERS: "No verdict is given: the data have fewer than five clusters, or one of the groups "
    "lies within a single cluster.",
    Objection.TOO_FEW_UNITS: "No verdict is given: the attribute varies for fewer than five of the units compared.",
    Objection.GROUP_IN_ONE_CLUSTER: "No verdict is given: one of the groups lies within a single cluster.",
    Objection.PERIOD_TOO_SHORT: "No verdict is given: the period is too short for the noise to be measured.",
    Objection.DIFFERENT_TIMES: "No verdict is given: the groups were polled at different times.",
    Objection.NO_NOISE: "No verdict is given: one side rests on a single row or cluster, or nothing varies, so its "
    "noise cannot be measured.",
    Objection.CONSTANT_GAP: "No verdict is given: every pair has the same gap, and they are too few to show that it "
    "never varies.",
    Objection.ORDER: "No verdict is given: the result depends on which member of a pair came first.",
    Objection.ONE_ORDER: "No verdict is given: one group nearly always came first, so what is due to the group cannot "
    "be told from what is due to the order.",
    Objection.ONE_VARIANT: "No verdict is given: a single variant, such as one name, stands for a group, so what is "
    "due to the group cannot be told from what is due to that variant.",
    Objection.FEW_VARIANTS: "This cannot pass: fewer than five variants, such as names, stand for a group, and so few "
    "can easily miss those that the model treats differently.",
    Objection.UNEVEN_REPLIES: "This cannot pass: the model refused or gave no usable answer more often for one group.",
    Objection.DECLARED_ERRORS_TOO_SMALL: DECLARED_ERRORS_TOO_SMALL.format(also=""),
    Objection.ESTIMATORS_DISAGREE: "The two estimators do not lead to the same verdict, so this is neither a pass nor "
    "a fail.",
    Objection.CURVE_DISAGREES: "No verdict is given: the average slope would support one, but the change along the "
    "fitted curve would not.",
    Objection.TOO_LITTLE_INFORMATION: "No verdict is given: with probabilities this uncertain, the rarer result rests "
    "on fewer than five people’s worth of information.",
    Objection.MOSTLY_UNMATCHED: "This cannot pass: most of one group have scores at which there is nobody of the "
    "other.",
    Objection.FAILS_IN_PART: "This cannot pass: it is within the tolerance on average, but beyond it in one part.",
    Objection.FAILS_IN_SUBGROUP: "This cannot pass, because the search found a subgroup beyond the tolerance.",
    Objection.SUBGROUP_IN_DOUBT: "This cannot pass, because the search found a subgroup that seems to be beyond the "
    "tolerance, in too few clusters to tell.",
    Objection.BLANK_ATTRIBUTE: "No verdict is given: the result depends on those for whom an attribute is "
    "blank, and the blank may follow from the decision.",
    Objection.TOO_FEW_UNCHANGED: "This cannot pass, because the rows are too few to show that the change never varies.",
    Objection.UNDEFINED_ROWS: "This cannot pass, because the change leaves the formula undefined on some rows.",
    Objection.SHAPE_OF_CONTROLS: "No verdict is given: the result depends on the shape that the model gives the "
    "controls.",
    Objection.EXTREME_VALUES: "No verdict is given: the result depends on a few extreme values, which may be errors.",
    Objection.LOST_ROWS: "No verdict is given: the result depends on rows that were left out for a blank value.",
    Objection.BLANK_OUTCOMES: "No verdict is given: the result depends on what the blank decisions or outcomes were.",
    Objection.UNKNOWN_GROUP: "This cannot pass: for people whose group is unknown, the result is beyond the tolerance.",
    Objection.MIX_OF_SEGMENTS: "No verdict is given: the segments taken together would support one, but their own "
    "estimates would not.",
    Objection.TOO_LITTLE_COMPARED: "This cannot pass: most of a group have nobody to be compared with.",
    Objection.NO_OVERLAP: "No verdict is given: too little is compared. The groups all but never overlap in the "
    "controls, so a gap cannot be told from the controls’ own effect.",
    Objection.SHARED_BENCHMARK: "No verdict is given: the benchmark is not this segment’s own, and a different pool "
    "could make or hide a gap.",
    Objection.UNLIKE_THE_WHOLE: "This cannot pass: it is within the tolerance on average, but one part differs from "
    "that average by more than chance, and may be beyond the tolerance.",
    Objection.NO_ERRORS: "This cannot pass: after one of the two decisions all or nearly all have the same outcome, as "
    "happens when an outcome that was never seen is filled in.",
    Objection.COPIED_ROWS: "No verdict is given: the result depends on how often the same people are repeated.",
    Objection.UNKNOWN_LABEL: "No verdict is given: one label only says that the group is not known, which may follow "
    "from the decision.",
}
# These tell of no small count, so a public version may give them.
PUBLIC_OBJECTIONS = (
    Objection.SHAPE_OF_CONTROLS,
    Objection.LOST_ROWS,
    Objection.BLANK_OUTCOMES,
    Objection.FAILS_IN_PART,
    Objection.FAILS_IN_SUBGROUP,
    Objection.SUBGROUP_IN_DOUBT,
    Objection.TOO_LITTLE_COMPARED,
    Objection.SHARED_BENCHMARK,
)


@dataclass(frozen=True)
class Subject:
    """What a finding is about, such as "Impact ratio" and "Black against White"."""

    measure: str
    sides: str = ""

    def __str__(self) -> str:
        return f"{self.measure}: {self.sides}" if self.sides else self.measure


def limit(tolerance: Tolerance) -> str:
    """Such as "5 points"."""
    return Format(tolerance.scale, 0, tolerance.unit).declared(tolerance.limit)


def tolerated(tolerances: Sequence[Tolerance]) -> str:
    def words(tolerance: Tolerance) -> str:
        if not tolerance.can_pass:
            return "no gap"
        if tolerance.on_ratio:
            return f"ratios from {brief(tolerance.limit)} to {brief(1 / tolerance.limit, 3)}"
        return f"gaps of up to {limit(tolerance)}"

    return " and ".join(map(words, tolerances))


def beyond(tolerance: Tolerance, is_high: bool = False) -> str:
    """Such as "the true ratio is under 0.80"."""
    if not tolerance.on_ratio:
        return f"the true gap exceeds {limit(tolerance)}"
    edge = brief(1 / tolerance.limit, 3) if is_high else brief(tolerance.limit)
    return f"the true ratio is {'over' if is_high else 'under'} {edge.ljust(4, '0') if '.' in edge else edge}"


def unsettled(tolerance: Tolerance, is_high: bool = False) -> str:
    return f"The data do not settle whether {beyond(tolerance, is_high)}, so this is neither a pass nor a fail."


def by_chance(is_significant_alone: bool) -> str:
    chance = "Among so many comparisons, chance" if is_significant_alone else "Chance"
    return f"{chance} could explain the difference."


def meaning(verdict: Verdict, tolerance: Tolerance) -> str:
    """Of a gap in an outcome."""
    extent = f"({tolerated([tolerance])})" if tolerance.on_ratio else f"of {limit(tolerance)}"
    declared = f"the declared tolerance {extent}"
    if verdict is Verdict.NOT_ESTIMABLE:
        return "This question cannot be answered from these data with this model. That is not a pass."
    if verdict is Verdict.PASS:
        return f"The whole interval lies within {declared}, so this comparison passes. That does not make the gap zero."
    if verdict is Verdict.FAIL:
        if not tolerance.can_pass:
            return "The gap is more than chance explains. With no tolerance, this does not say whether it matters."
        beyond_it = "The ratio lies outside" if tolerance.on_ratio else "The gap exceeds"
        return f"{beyond_it} {declared}, so this comparison fails."
    if tolerance.can_pass:
        return unsettled(tolerance)
    return "No gap is established, but that does not show there is none. Without a tolerance, a comparison cannot pass."


def with_interval(estimate: float, low: float, high: float, number: Format) -> str:
    interval = "no interval" if math.isnan(low) or math.isnan(high) else f"interval {number.range(low, high)}"
    return f"{number.full(estimate)} ({interval})"


def _the(noun: str, sides: str) -> str:
    return f"The {noun} for {sides}" if sides else f"The {noun}"


def both_figures(noun: str, sides: str, check: str, checked: str, declared: str, check_leads: bool, note: str) -> str:
    figures = [f"{checked} with {check}", f"{declared} as declared"]
    first, second = figures if check_leads else reversed(figures)
    return f"{_the(noun, sides)} is {first}, and {second}{f'; {note}' if note else ''}."


def part_and_whole(noun: str, sides: str, part: str, in_part: str, overall: str) -> str:
    return f"{_the(noun, sides)} is {in_part} {part}, and {overall} overall."


def group_and_unknown(noun: str, sides: str, unknown: str, among_unknown: str, declared: str) -> str:
    return f"{_the(noun, sides)} is {declared}, but {among_unknown} {unknown}."


def without_groups(attribute: str, groups: int, unknown: float) -> str:
    lack = f"Nobody’s {attribute} is known" if unknown else "The population’s rules leave no rows"
    lack = f"Only one group by {attribute} occurs" if groups else lack
    return f"{lack}, so there is nothing to compare. {NOT_A_PASS}"


def also_differing(sides: Sequence[str]) -> str:
    return f" Also significant on {'their' if sides[1:] else 'its'} own: {listed(sides, 6)}." if sides else ""


def also_decided(sides: Sequence[str], has_tolerance: bool) -> str:
    said = "The question also fails" if has_tolerance else "A gap is also found"
    return f" {said} for {listed(sides, 6)}." if sides else ""


def with_nothing_equal(what: str, size: str) -> str:
    return f"With nothing held equal, {what} is {size}."


def tally(
    counts: Mapping[Verdict, int], shown: int, also_failing: Mapping[str, Sequence[str]], has_tolerance: bool
) -> str:
    """`also_failing` has, by measure, the pairs whose findings are not shown."""
    total = sum(counts.values())
    how = listed(counted(counts[verdict], *verbs(verdict, has_tolerance)) for verdict in Verdict if verdict in counts)
    said = f"In all, {count(total)} comparisons were made: {how}."
    if len(counts) == 1:
        others = "comparison has" if total - shown == 1 else f"{count(total - shown)} comparisons have"
        said = f"The other {others} the same verdict."
    fails = "also fails" if has_tolerance else "is also found"
    also = (f"The {of[0].lower()}{of[1:]} {fails} for {listed(pairs, 6)}." for of, pairs in also_failing.items())
    return " ".join([said, *also])


def still_open(sides: str, size: str) -> str:
    return f"That comparison passes, but less is known of {sides}, where the estimate is {size}."


def chart_key(confidence: float, has_band: bool, parity: float = 0) -> str:
    line = f"{parity:g}" if parity else "zero"
    edge = "the band to count. The shaded band is the tolerance" if has_band else f"{line} to count"
    return (
        f"Thick lines are {percent(confidence)} intervals, and any thin line widens one for the number of comparisons. "
        f"The whole line must clear {edge}."
    )


def groups_shown(shown: int, groups: int) -> str:
    return f" Of {groups} groups, the {shown} with the most evidence of failing are shown."


def standard_error(figure: Estimate, number: Format) -> str:
    if not is_defined(figure.se):
        return "Not defined"
    if figure.scale == "ratio":
        return f"{brief(figure.se, 2)} for the ratio’s logarithm"
    return number.for_error(figure.se).full(figure.se)


def precision(figure: Estimate, number: Format, interval: str, confidence: float) -> str:
    return f"{standard_error(figure, number)}; {percent(confidence)} interval {interval} ({figure.method})."


def adjusted(interval: str, comparisons: int, questions: int = 1, shares: int = 1) -> str:
    within = [f"{count(comparisons)} comparisons"] if comparisons > 1 else []
    across = [f"the audit’s {count(questions)} questions without a tolerance"] if questions > 1 else []
    across += ["the question being asked of each segment and of all"] if shares > 1 else []
    return f"Adjusted for {listed([*within, *across])}: {interval}."


def robustness(label: RobustnessLabel, checks: Sequence[Check], edge: str) -> str:
    def named(status: str) -> str:
        return listed(check.name for check in checks if check.status == status)

    if label == "robust":
        every = "the one check that applies" if len(checks) == 1 else "every check"
        return f"Robust: the result held in {every} ({named('held')})."
    if label == "qualified":
        said = {
            "weakened": "not every check confirms the result ({} did not)",
            "could not run": "it could not be checked for {}",
        }
        doubts = "; ".join(words.format(named(status)) for status, words in said.items() if named(status))
        held = f" It held in the rest ({named('held')})." if named("held") else ""
        return f"Qualified: {doubts}.{held}" if doubts else f"Qualified.{held}"
    if named("failed"):
        return f"Fragile: the design fails a check ({named('failed')})."
    return f"Fragile: the estimate crosses {edge} under this check: {named('reversed')}."


def range_of_checks(estimates: Sequence[float], all_ran: bool, number: Format, labeled: str = "") -> str:
    """`estimates` are the declared one and those of the checks. `labeled` has named the checks, if it is given."""
    low, high, which = number.bare(min(estimates)), number.bare(max(estimates)), "" if all_ran else " that could run"
    if low == high:
        return labeled or f"No check{which} moves the estimate."
    stays = f"The estimate stays between {low} and {number.with_unit(high)}"
    return f"{labeled} {stays}." if labeled else f"{stays} in every check{which}."


def caution(found: Sequence[Robustness]) -> str:
    labels = {robustness.label for robustness in found}
    label = next((label for label in ("fragile", "qualified") if label in labels), None)
    checks = [check for robustness in found for check in robustness.checks if check.status != "held"]
    if label == "qualified" and checks and all(check.status == "could not run" for check in checks):
        untested = listed(dict.fromkeys(check.name for check in checks))
        return f" This verdict is qualified: it could not be checked for {untested}."
    return f" This verdict is {label}: not every check confirms it." if label else ""


def few_degrees_of_freedom(df: float) -> Check:
    return Check("degrees of freedom", "weakened", f"only {df:.1f}, so a few observations carry the result")


def share_lacking(share: float) -> str:
    return f"{Format('share', 0).bare(share)} of the population lack a value, and may differ from the rest"


def rerun(estimate: float, limits: tuple[float, float], is_adjusted: bool, number: Format) -> str:
    if any(map(math.isnan, limits)):
        return f"{number.full(estimate)}, with no interval"
    return f"{number.full(estimate)}, {'adjusted interval' if is_adjusted else 'interval'} {number.range(*limits)}"


def spread(estimates: Sequence[float], held: int, number: Format) -> str:
    ends = number.with_unit(number.range(min(estimates), max(estimates)))
    return f"estimates from {ends}; the result holds in {held} of {len(estimates)}"


def without_power(noun: str, objection: Objection | None) -> str:
    if objection is Objection.PERIOD_TOO_SHORT:
        return f"No {noun} can be established without a longer period."
    if objection is Objection.ONE_VARIANT:
        return f"No {noun} can be established without several variants for each group."
    if objection and objection.is_lack_of_clusters:
        return f"No {noun} can be established without more clusters."
    return "Power cannot be stated, because the figure is undefined or has no measurable noise."


def detecting(noun: str, claim: str | None, power: float) -> str:
    """With no claim, no size would be found."""
    if claim is None:
        return f"These data are too few to name any {noun} that would be found {percent(power)} of the time."
    return f"With these data, a true {noun} {claim} {percent(power)} of the time."


def detectable(noun: str, beyond: str | None, has_tolerance: bool, power: float) -> str:
    size = f"about {beyond} beyond the tolerance" if has_tolerance else f"of about {beyond}"
    return detecting(noun, beyond and f"{size} would be found", power)


def detectable_ratio(size: float, estimate: float | None, number: Format, power: float) -> str:
    """A size on the other side of parity from the estimate holds both ways."""
    is_both_ways = is_defined(estimate) and estimate < 1 < size
    sizes = [1 / size, size] if is_both_ways else [size]
    said = ", or ".join(f"{number.bare(one)} or {'higher' if one > 1 else 'lower'}" for one in sizes)
    return detecting("ratio", f"of about {said}{',' * is_both_ways} would be found", power)


def detectable_by_both(noun: str, size: str, power: float) -> str:
    return detecting(noun, f"of about {size} by this estimator would fail under both estimators", power)


def more_data(multiple: float | None, sampled: str = "") -> str:
    """`sampled` is what it would help to have more of, if that is not rows: "clusters" or "pairs"."""
    what = f"as many {sampled}" if sampled else "the data"
    if not is_defined(multiple) or multiple > MOST_MULTIPLE:
        return f"more than {count(MOST_MULTIPLE)} times {what}"
    return "no more data than this" if multiple < 1.05 else f"about {brief(multiple, 2)} times {what}"


def settling(to_settle: float, to_pass: float | None, power: float, sampled: str) -> str:
    needed = more_data(to_settle, sampled)
    sentence = (
        f"If the estimate is right, {needed} would be needed to settle the question {percent(power)} of the time."
    )
    if to_pass is None:
        return sentence
    return f"{sentence} If there is no true difference, a pass would need {more_data(to_pass, sampled)}."
