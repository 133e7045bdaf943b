"""What the report says across segments."""

from collections import Counter
from collections.abc import Iterable, Sequence

from auditlang.results.blocks import Method
from auditlang.results.figures import Estimate, Finding, Objection, Verdict
from auditlang.segments.dividing import Segment
from auditlang.text import catalog, phrases
from auditlang.text.verdicts import verbs
from auditlang.text.wording import Format, count, counted, is_defined, listed, p_value, percent

LACKS_A_GROUP = "one of the groups is absent"
BY_CHANCE = "Among this many segments, chance could explain that."
NOTHING_TO_COMPARE = "there is nothing to compare"
ONLY_IN_SEGMENTS = "This could be asked only within segments."
NO_POWER = "Power does not apply to a figure that is undefined."
VARIOUS = "The comparison that each answer rests on"
MIXED = catalog.OBJECTIONS[Objection.MIX_OF_SEGMENTS]
METHOD = Method(
    "Segments",
    "Each segment is analyzed as if it were the whole population, with its own medians, cutoffs, groups and reference. "
    "The question is also tested once across all segments, with the whole population’s medians and cutoffs. That test "
    "has half the error rate, and the segments share the rest, for passes as for fails. The question fails if that "
    "test or any segment does. It passes if that test passes, unless a segment’s estimate is beyond the tolerance "
    "and differs by more than chance both from parity and from the estimate across segments. Where "
    "an analysis cannot hold the segments equal, a verdict across them must also hold for the average of their "
    "estimates, weighted by their sizes.",
)
TREND_METHOD = Method(
    "Trends",
    "A trend is the slope of the periods’ estimates over time, weighted by their precision, and for a ratio in "
    "logarithms. It finds a steady drift, and may miss a rise and fall. Where rows are clustered, so that the same "
    "people or places may recur, its error is the largest that any positive correlation between periods could give. "
    "Otherwise the periods are taken as independent samples.",
)


def of(segment: Segment, sentence: str) -> str:
    return f"For {segment.phrase}: {sentence}"


def titled(title: str, segment: Segment) -> str:
    return f"{title}, for {segment.phrase}"


def all_segments(label: str, is_held_equal: bool) -> str:
    return f"All, with {label} held equal" if is_held_equal else "All together"


def across(label: str, is_held_equal: bool) -> str:
    return f"With {label} held equal" if is_held_equal else f"Over every {label} together"


def figure(found: Estimate, unit: str | None = None, factor: float = 1) -> str:
    number = Format.suited_to(found.scale, found.estimate, found.se, unit, factor)
    return phrases.ranged(found.estimate, found.low, found.high, number) if is_defined(found.estimate) else "undefined"


def noun(found: Estimate, is_gap: bool) -> str:
    return "ratio" if found.scale == "ratio" else "gap" if is_gap else "estimate"


def figure_for(finding: Finding) -> str:
    return f"figure for “{finding.subject}”"


def one_is_enough(label: str) -> str:
    return f"One {label} is enough for this verdict."


def also_worse_off(named: Sequence[str]) -> str:
    return f"Others are worse off too: {listed(named, 4)}."


def largest(segment: Segment, named: str, size: str) -> str:
    return f"The {named} is largest for {segment.phrase}: {size}."


def worst(segment: Segment, named: str, size: str, fails: bool) -> str:
    start = "The worst result is" if fails else "The evidence of a difference is strongest"
    return f"{start} for {segment.phrase}, where the {named} is {size}."


def tally(label: str, verdicts: Iterable[Verdict | None], has_tolerance: bool) -> str:
    counts = Counter(verdicts)
    found = (counted(counts[verdict], *verbs(verdict, has_tolerance)) for verdict in Verdict if counts[verdict])
    every = "all " if len(counts) == 1 and counts.total() > 2 else ""
    return f"Taking each {label} alone, {every}{listed(found)}."


def also_differing(named: Sequence[str]) -> str:
    return f"Other ratios that chance does not explain: {listed(named, 4)}."


def failing(segments: Sequence[Segment], has_tolerance: bool) -> str:
    return f"{'It fails' if has_tolerance else 'A gap is found'} for {listed(one.phrase for one in segments)}."


def with_average(size: str) -> str:
    return f"{MIXED} Within segments, the average is {size}."


def not_estimable(reason: str, segments: Sequence[Segment]) -> str:
    return f"No verdict can be reached for {listed((one.phrase for one in segments), 6)}: {reason}."


def no_figures(segment: Segment, reason: str) -> str:
    return f"Nothing can be estimated for {segment.phrase}: {reason}."


def unsettled_limit(label: str) -> str:
    return (
        f"That every {label} is within the tolerance. A question passes if it does so across them all and none is "
        "shown to be beyond it. Each has its own verdict in the table."
    )


def framing(label: str, segments: int | None) -> str:
    """A public version does not count them, for some may be too small to name."""
    in_all = "" if segments is None else f" ({count(segments)} in all)"
    return f"Each question is asked separately for each {label}{in_all}, and once across them all."


def table_note(confidence: float, is_judged: bool, has_comparisons: bool) -> str:
    which = "Each row shows the comparison that its answer rests on. " if has_comparisons else ""
    adjusted = " Verdicts use wider ones, since the question is asked several times." if is_judged else ""
    return f"{which}Intervals are at {percent(confidence)}.{adjusted}"


def trend(period: str, subject: str, found: Estimate, size: str, has_moved: bool, tested: int) -> str:
    change = f"by a factor of {size}" if found.scale == "ratio" else f"by {size}"
    evidence = p_value(found.p or 0) + (f", in the clearest of {count(tested)} comparisons" if tested > 1 else "")
    verdict = (
        f"That is more than chance explains ({evidence})."
        if has_moved
        else f"Chance could explain that ({evidence}), which does not show that nothing changed."
    )
    return f"{subject}. From one {period} to the next, this changes on average {change}. {verdict}"


def moved(found: Estimate, named: str) -> str:
    has_risen = (found.estimate or 0) > (found.scale == "ratio")
    return f"The {named} has {'risen' if has_risen else 'fallen'} over time, by more than chance."


def trend_note(confidence: float, has_band: bool, left_out: int) -> str:
    band = " Dashed lines mark the tolerance." if has_band else ""
    lacking = f" It cannot be estimated in {counted(left_out, 'period')}." if left_out else ""
    return f"Each period’s estimate, with its {percent(confidence)} interval.{band}{lacking}"


def worst_shown(shown: int, segments: int) -> str:
    return f" The {count(shown)} worst of {count(segments)} are shown."


def undefined(reason: str) -> str:
    return f"This cannot be estimated: {reason}."


def posted_title(segment: Segment) -> str:
    return f"Results for {segment.phrase}"
