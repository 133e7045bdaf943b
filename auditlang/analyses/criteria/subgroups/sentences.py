"""What the report says of a search for subgroups."""

from collections.abc import Sequence

import numpy as np

from auditlang.analyses.criteria.settings import Criteria
from auditlang.analyses.criteria.subgroups.counts import Counts
from auditlang.analyses.criteria.subgroups.search import MOST_LISTED, RateSearch
from auditlang.estimators.rates.measures import SELECTION
from auditlang.findings.judge import Ruling
from auditlang.findings.rates.criteria import Criterion, tolerance_words
from auditlang.findings.rates.sentences import RateNarrator
from auditlang.language.model import Policy
from auditlang.results.blocks import Method
from auditlang.results.figures import Verdict
from auditlang.stats.subgroups import FEWEST_IN_A_SUBGROUP
from auditlang.text import catalog
from auditlang.text.wording import Format, capitalized, count, listed, percent

METHOD = Method(
    "The search for subgroups",
    "A subgroup is the people who share a value of one, two or three of the searched attributes. A number is cut near "
    f"its quartiles, and a blank is a value of its own. Each subgroup with at least {FEWEST_IN_A_SUBGROUP} people in "
    "a rate’s denominator, and as many outside it, is set against everyone else. All of a decision’s subgroups and "
    "measures share one error rate (Bonferroni), so their intervals hold together. These are exact (melded) unless a "
    "thousand events are expected, and weights and clusters can only widen them. Subgroups are ranked by the end of "
    "the interval that is nearer to parity.",
)
LIMIT = (
    "That the search has found every subgroup that is treated worse. It covers only the attributes listed, up to "
    "three at a time, and can miss a gap in a small subgroup or in part of a number’s band."
)
PROVES_NOTHING = "That does not show that all are treated alike."
NONE_FOUND = (
    f"No subgroup of {FEWEST_IN_A_SUBGROUP} or more differs from everyone else by more than chance explains. "
    f"{PROVES_NOTHING}"
)
NONE_SHOWN = (
    "No subgroup is shown to differ from everyone else, but some stand out that have too few clusters or recorded "
    f"outcomes to be tested. {PROVES_NOTHING}"
)
_ALLOWS = "The interval allows for the search."


class SubgroupNarrator(RateNarrator):
    def statement(self, ruling: Ruling, number: Format) -> str:
        return f"{super().statement(ruling, number)} {_ALLOWS}"

    def precision(self, ruling: Ruling, number: Format) -> str:
        interval = number.range(ruling.intervals.low[0], ruling.intervals.high[0])
        said = catalog.precision(ruling.figure, number, interval, ruling.levels.confidence)
        return (
            f"{said} It allows for all {count(ruling.levels.comparisons)} comparisons. The estimate was picked for "
            "being extreme, so the truth may be nearer to parity."
        )

    def interpretation(self, ruling: Ruling, number: Format) -> str:
        if ruling.verdict is Verdict.PASS:
            tolerated = tolerance_words([self.judged.tolerance])
            return (
                f"The difference is more than chance explains, but within the declared tolerance ({tolerated}). That "
                "is no pass: the gap may be wider against a favored subgroup, or for part of this one."
            )
        return super().interpretation(ruling, number)


def title(settings: Criteria, policy: Policy) -> str:
    return f"{capitalized(policy.label)}, in subgroups" if settings.policy[1:] else "In subgroups"


def _compared(counts: Counts, criterion: Criterion) -> str:
    return criterion.worded_for(counts.tally.policy).compares


def rate_name(search: RateSearch) -> str:
    return search.counts.tally.policy.rate_name if search.rate is SELECTION else search.rate.title


def heading(counts: Counts, criterion: Criterion) -> str:
    return f"{capitalized(_compared(counts, criterion))} in subgroups ({criterion.name})"


def question(counts: Counts, criterion: Criterion) -> str:
    attributes = listed((binned.input.label for binned in counts.searched), len(counts.searched))
    deciding = counts.tally.say("In deciding {who_selected}")
    return f"{deciding}, does any subgroup by {attributes} stand apart in its {_compared(counts, criterion)}?"


def too_few(counts: Counts) -> str:
    units = counts.tally.population.unit.many
    return (
        f"No subgroup could be tested. That takes {FEWEST_IN_A_SUBGROUP} {units} inside it and as many outside, for "
        f"whom the rate is defined. {catalog.NOT_A_PASS}"
    )


def obscured(search: RateSearch) -> str:
    if not (found := search.obscured):
        return ""
    return (
        f"The {search.rate.event.of} is blank for {percent(round(found.blank_share, 2))} of "
        f"{search.counts.sides(found.subgroup).people(0)}, against {percent(round(found.others_blank_share, 2))} of "
        "everyone else. That could hide a gap beyond the tolerance."
    )


def suspect(search: RateSearch) -> str:
    if (index := search.suspect) is None:
        return ""
    rate, others = (percent(round(float(rates[index]), 3)) for rates in (search.plain.rate, search.plain.other_rate))
    return (
        f"The {rate_name(search)} is {rate} for {search.counts.sides(search.subgroups[index]).people(0)}, against "
        f"{others} for everyone else. That is beyond the tolerance, but they lie in too few clusters to show that it "
        "is more than chance."
    )


def banded(counts: Counts) -> str:
    numbers = [binned.input.label for binned in counts.searched if binned.cuts]
    return f"The search takes {listed(numbers, len(numbers))} in bands, not value by value." if numbers else ""


def coverage(search: RateSearch) -> str:
    """How many were tried and found and, if none was, how much could have been missed."""
    tried, found, name = len(search.subgroups), len(search.found), rate_name(search)
    if not tried:
        return f"No subgroup could be tested for its {name}."
    said = f"Of {count(tried)} subgroups, {count(found) if found else 'none'} "
    verb = ("differs", "is shown to differ")[search.untestable > 0] if found < 2 else "differ"
    said += f"{verb} from everyone else in the {name} by more than chance explains."
    if found > len(search.listed):
        said += " They overlap, and the record holds them all."
    if search.untestable:
        said += (
            f" Too few clusters or recorded outcomes leave {count(search.untestable)} of the {count(tried)} in doubt."
        )
    if not found and (needed := search.critical * float(np.median(search.plain.null_se))):
        size = Format("points", 1).rough(min(needed, 1))
        said += f" In a subgroup of the median size, a gap under about {size} would not have stood out."
    return said


def caption(search: RateSearch) -> str:
    return f"Subgroups whose {rate_name(search)} stands apart"


def table_note(search: RateSearch) -> str:
    given, tally = search.rate.given, search.counts.tally
    among = tally.say(f"Counts and rates are of those who {given.words}. ") if given else ""
    return (
        f"{among}The {percent(search.levels.confidence)} intervals allow for the search. Up to {MOST_LISTED} are "
        "listed, the clearest first, leaving out any that only repeats another."
    )


def chart_note(search: RateSearch) -> str:
    return (
        f"Lines are {percent(search.levels.confidence)} intervals that allow for the search, and must clear the band "
        "to fail. The shaded band is the tolerance."
    )


def claim(counts: Counts, failed: Sequence[Criterion]) -> str:
    rates = listed(_compared(counts, criterion) for criterion in failed)
    return counts.tally.say(
        f"That in deciding {{who_selected}}, a subgroup’s {rates} differ from everyone else’s beyond the tolerance."
    )
