"""What the report says of polls."""

import math
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import ClassVar

from auditlang.aggregates.groups import Groups
from auditlang.analyses.polls import measures, prevalence
from auditlang.analyses.polls.areas import AGREEMENT, RARELY, Areas
from auditlang.analyses.polls.gaps import SurgeGaps
from auditlang.analyses.polls.prevalence import FEWEST_ENDED, Episodes, median_length
from auditlang.analyses.polls.reading import Polled
from auditlang.analyses.polls.series import LONGEST_GAP, TOO_SHORT, Context, Description, duration, moment
from auditlang.analyses.polls.settings import Polls
from auditlang.analyses.polls.supply import SupplyResponse
from auditlang.findings import narration
from auditlang.findings.answers import Asked
from auditlang.findings.group_gaps import GapNarrator
from auditlang.findings.judge import Ruling
from auditlang.results.blocks import (
    Answer,
    Method,
)
from auditlang.results.figures import Estimate, Figure, Finding, Objection, Power, Robustness, Verdict
from auditlang.results.tolerances import Tolerance
from auditlang.text import catalog, sources
from auditlang.text.catalog import Subject
from auditlang.text.phrases import directed
from auditlang.text.wording import Format, brief, count, counted, is_defined, listed, long_date, percent

POLLS = Method(
    "Polls",
    "A poll is surging if its multiplier exceeds 1. Repeats of a poll count once, with the mean of their supply. The "
    "polling interval is the median time between a point’s polls. Polls close in time are not independent, so standard "
    "errors come from leaving out one block of time at all points together (a jackknife), with t intervals. Blocks "
    "are days, counted from the first poll. With fewer than five full days they are eight equal stretches of at least "
    "ten polling intervals, and with less than that no interval is given. A share’s interval is that of a rate, at the "
    "sample size that its standard error implies. The mean multiplier’s upper limit is taken on the logarithm of its "
    "excess over 1. A descriptive figure holds under a check if it stays inside its interval, or if its standard "
    "error grows by no more than half.",
)
EPISODES = Method(
    "Surge episodes",
    "An episode runs from its first surging poll to the next poll without surge. A gap of more than 1.5 polling "
    "intervals, or the end of polling, censors it half an interval after its last poll. A run whose start was not "
    "seen is left out and counted. The median is the first length at which the Kaplan-Meier curve is at or below a "
    "half, which assumes that polls are lost for reasons unrelated to surge. Its interval is from 1,999 resamples of "
    "whole blocks of time, with the percentiles widened for the number of blocks.",
    [sources.KAPLAN_1958],
)
AREAS = Method(
    "Surge areas",
    "A surging poll at one point matches another point if that shows the same multiplier at the same moment or, if it "
    "was not polled then, at the poll just before or after. The point with the most surging polls founds an area, and "
    "takes every point with which at least 90% of the surging polls of both match; the rest are grouped in the same "
    "way. A point is not compared in full if it plainly differs at 24 of the founder’s polls. Position plays no part "
    "in the grouping. An area’s width is the greatest distance between its points.",
)
SUPPLY = Method(
    "Supply after surge",
    "The change in supply from one poll to the next is regressed on the multiplier at the first of them and at the "
    "two polls before, with effects for each point and each round of polls. With a single surge area, hours of the day "
    "take the place of rounds. A second regression adds the next two multipliers as placebo leads. That check fails "
    "if either differs from zero, and holds only if both are shown to be smaller than the response.",
)
DISPARITY = Method(
    "Surge by area",
    "Groups of points are compared on their mean multiplier, each poll counting once; a numeric attribute is split at "
    "its median over the points, or at the next value down if none is above that. "
    "Points that share a surge area, a neighborhood or a declared cluster of points are "
    "one area, as are all points that could not be assigned or told apart. For this, multipliers less than 0.04 "
    "apart also match. The variance is the sum of a jackknife over areas and one over blocks of time, which errs "
    "on the wide side. Degrees of freedom follow the group with fewer areas.",
)

NOT_RIDERS = (
    "What riders paid. A poll is a quote at a chosen point and time, and counts the same whether or not anyone rode."
)
NOT_BETWEEN_POLLS = "What the multiplier did between polls, or while polls were lost."
NOT_BORDERS = "Where the borders of surge areas run, or how many areas lie away from the polled points."
NOT_CAUSE = "That surge brings drivers out. Surge was not assigned at random, and itself follows the supply of drivers."
NOT_WHY = (
    "Why surge differs between places, or how any person is treated. Demand and supply are not allowed for, and "
    "different surge areas are treated as independent apart from the times that they share."
)

_NOT_LABELED = Robustness(None, "There is no interval for the checks to test.")
HOW_OFTEN, HOW_LONG, SURGE_AREAS, SUPPLY_TITLE = (
    "How often prices surge",
    "How long surges last",
    "Surge areas",
    "Supply",
)
_TIME_SURGING = Asked("Time spent surging", "How often do prices surge?")
EPISODE_COUNTS = {
    measures.EPISODES: "Episodes whose start was seen",
    measures.EPISODES_CENSORED: "Of those, cut short by a gap or by the end of polling",
    measures.UNSEEN_STARTS: "Runs of surge left out, because their start was not seen",
    measures.POLLING_GAPS: f"Gaps of more than {LONGEST_GAP} polling intervals",
}
EACH_POINT_COUNTS = "Each point counts for itself, so an episode that covers several points is counted at each of them."
EPISODE_AXES = "Minutes since the first surging poll", "Episodes still surging (%)"
ABOUT_THE_CURVE = "The curve allows for episodes whose end was not seen (Kaplan-Meier). It meets 50% at the median."


def framing(settings: Polls, polled: Polled) -> str:
    series = polled.series
    start, end = (moment(seconds) for seconds in (series.seconds.min(), series.seconds.max()))
    first, last = (f"{time:%H:%M} on {long_date(time.date().isoformat())}" for time in (start, end))
    pace = f", typically every {duration(series.interval)}" if series.interval > 0 else ", once each"
    return (
        "The audit asks how often the price multiplier rises above 1, and for how long. It was polled at "
        f"{counted(len(series.names), 'point')} from {first} to {last}{pace}."
    ) + (f" {polled.cases.sentence(settings.population.unit, 'The audit')}" if polled.cases.lost else "")


def without_polls(reason: str) -> Answer:
    return _TIME_SURGING.answer(Verdict.NOT_ESTIMABLE, f"That cannot be estimated: {reason}.", [])


def how_often(context: Context) -> tuple[Answer, list[Finding]]:
    series, share, mean = context.series, prevalence.share_surging(context), prevalence.mean_multiplier(context)
    surging = f"Prices were surging in {_value(share)} of {counted(len(series), 'poll')}"
    found = [
        _over_all_polls(context, share, "Share of polls with surge", surging),
        _over_all_polls(context, mean, "Mean multiplier", f"The mean multiplier was {_value(mean)}"),
    ]
    more = [f"The highest was {brief(series.multiplier.max(), 3)}."] if series.surging.any() else []
    if not series.blocks.are_days:
        more.append("The polls cover fewer than five full days, and other days may differ.")
    if any(check.status != "held" for check in prevalence.without_slight_surge(series, share.figure)):
        more.append(
            f"Many of the surging polls are below {prevalence.BARELY}. If that is rounding error, the share surging "
            "and the episodes are wrong."
        )
    return _answer(_TIME_SURGING, found, *more), found


def _over_all_polls(context: Context, found: Description, subject: str, statement: str) -> Finding:
    figure, blocks, power = found.figure, context.series.blocks, "Power cannot be stated, because there is no interval."
    if is_defined(figure.low) and is_defined(figure.high):
        margin = Format("points" if figure.scale == "share" else "number", 0).rough(figure.high - figure.low)
        power = f"Nothing is tested. The interval is {margin} wide; to halve it, poll about four times as long."
    lack = TOO_SHORT if blocks.count == 1 else f"the figure is the same in all {blocks.words}"
    return _finding(
        found,
        subject=subject,
        statement=f"{statement}{_interval(figure, found.number)}.",
        precision=_precision(figure, found.number, context.levels.confidence, lack),
        power=power,
        meaning="Each poll counts once, so this describes the polled points and times, not the trips that riders took. "
        f"Polls close in time are alike, so the evidence is counted in blocks of time ({blocks.words}), not in polls.",
    )


def how_long(context: Context, episodes: Episodes) -> tuple[Answer, Finding]:
    median = _median(context, episodes)
    return _answer(Asked("Length of episodes", "How long does a surge last?"), [median]), median


def _median(context: Context, episodes: Episodes) -> Finding:
    found, series, runs = median_length(context, episodes), context.series, episodes.runs
    figure, power = found.figure, "Power cannot be stated, because the figure is undefined."
    statement = f"The median length of a surge is undefined: {figure.reason}."
    meaning = "These polls cannot say how long a surge lasts. That does not show that surges are short."
    if is_defined(figure.estimate):
        seen = counted(len(runs.first), "episode") + (" counted point by point" if len(series.names) > 1 else "")
        if runs.unseen_starts:
            seen += f", leaving out {counted(runs.unseen_starts, 'run')} whose start was not seen"
        interval = _interval(figure, found.number) if is_defined(figure.low) else " (too few polls for an interval)"
        statement = (
            f"The median surge lasted {_value(found)}{interval}, from {seen}. Polls came about "
            f"{duration(series.interval)} apart, so shorter surges can be missed."
        )
        power = (
            f"Nothing is tested. Each length is known only to within one polling interval ({duration(series.interval)})"
            ", however narrow the interval above."
        )
        meaning = (
            "By this estimate, half or more of the episodes that polls can see are over by then. A surge or a lull "
            "that falls between two polls is missed, and either makes episodes look longer than they are."
        )
    lack = f"that takes {FEWEST_ENDED} episodes seen to end, over at least five blocks of time"
    subject = "Median length of an episode"
    precision = _precision(figure, found.number, context.levels.confidence, lack)
    return _finding(found, subject=subject, statement=statement, precision=precision, power=power, meaning=meaning)


def which_points(found: Finding, areas: Areas, figures: Sequence[Figure]) -> Answer:
    return _answer(Asked(SURGE_AREAS, "Which points surge together?"), [found], *_largest(areas, figures))


def area_name(area: int, points: Iterable[str]) -> str:
    return f"Area {area + 1}: {listed((f'“{point}”' for point in points), 4)}"


def about_area_sizes(shown: int, areas: int) -> str:
    note = "An area may reach beyond its polled points, so these sizes are lower bounds."
    return f"{note} The first {shown} are shown; the record has the size of each." if areas > shown else note


def _largest(areas: Areas, figures: Sequence[Figure]) -> Iterator[str]:
    widest = max((figure.estimate or 0 for figure in figures if figure.key.measure == measures.KM_ACROSS), default=0)
    across = f", and the widest is at least {brief(math.floor(widest * 100) / 100)} km across" if widest >= 0.01 else ""
    if areas.members:
        yield f"The largest area holds {counted(max(map(len, areas.members)), 'point')}{across}."


def number_of_areas(context: Context, areas: Areas) -> Finding:
    found, assigned = areas.count(context), sum(map(len, areas.members))
    statement = f"The number of surge areas is undefined: {found.figure.reason}."
    if found.checked:
        statement = (
            f"Grouped by whether their multipliers move together, {counted(assigned, 'point falls', 'points fall')} "
            f"into {counted(areas.sets.count, 'surge area')}."
        )
        if areas.unassigned:
            statement += f" {counted(areas.unassigned, 'other point')} {RARELY}, and cannot be assigned."
        if len(areas.sets.uncompared):
            statement += f" There may be fewer areas: {areas.lack_of_overlap}."
        if found.checked.label != "robust":
            statement += " Not every check confirms this grouping."
    return _finding(
        found,
        subject="Number of surge areas",
        statement=statement,
        precision="There is none: this is a count among the polled points, not an estimate for the whole city.",
        power=f"Two areas are told apart only if they differ in more than {percent(1 - AGREEMENT)} of their surging "
        "polls. An area with no polled point is not seen.",
        meaning="Points in one area show the same multiplier at the same time. That is what one pricing zone would "
        "produce, and also what several zones with the same demand could.",
    )


@dataclass(frozen=True)
class SupplyNarrator(narration.Narrator[SupplyResponse]):
    label: str
    noun: ClassVar[str] = "association"

    def subject(self, _index: int) -> Subject:
        return Subject(f"Next change in “{self.label}”, for each 1.0 of multiplier")

    def number(self, index: int) -> Format:
        return _to_its_error(self.evidence.figure(index))

    def statement(self, ruling: Ruling, number: Format) -> str:
        figure = ruling.figure
        if not is_defined(figure.estimate):
            return f"The change in “{self.label}” after surge is undefined: {figure.reason}."
        doubt = ", which chance could explain" if is_defined(figure.low) else ", with no measure of its precision"
        return (
            f"Where the multiplier was higher by 1, the change in {self.label} by the next poll was "
            f"{directed(figure.estimate, figure.low, figure.high, number)}"
            f"{'' if ruling.verdict is Verdict.FAIL else doubt}. This is an association, not an effect."
        )

    def precision(self, ruling: Ruling, number: Format) -> str:
        lack = TOO_SHORT if self.evidence.series.blocks.count == 1 else "its noise cannot be measured"
        return _precision(ruling.figure, number, self.evidence.levels.confidence, lack)

    def interpretation(self, ruling: Ruling, _number: Format) -> str:
        if ruling.verdict is Verdict.NOT_ESTIMABLE:
            return "These polls cannot answer the question. That does not show that supply ignores surge."
        period = "round of polls" if self.evidence.is_by_round else "hour of the day"
        return (
            f"It allows for each point, each {period} and the two multipliers before. A shortage sets off surge and "
            "may end by itself, and drivers who arrive may only have left a point nearby."
        ) + ("" if ruling.verdict is Verdict.FAIL else " No link is established, which is not the same as none.")

    def answer(self) -> Answer:
        failed = any(check.status == "failed" for check in self.findings[0].robustness.checks)
        warning = ["A placebo test fails: later surge also predicts the change."] if failed else []
        return _answer(Asked("Supply after surge", "Does supply rise after a surge?"), [self.findings[0]], *warning)

    def polls_used(self, used: int) -> str:
        unused = count(len(self.evidence.series) - used)
        return (
            f"The regression uses {counted(used, 'poll')}. It leaves out {unused} that "
            f"lack “{self.label}” then or at the next poll, or have a gap among the two polls before and the one after."
        )

    @property
    def about_placebos(self) -> str:
        return (
            f"Lines are {percent(self.evidence.levels.confidence)} intervals. A later multiplier cannot cause an "
            "earlier change, so a placebo away from zero shows that something else links the two."
        )


def by_area(groups: Groups, tolerance: Tolerance) -> Asked:
    tolerated = f"gaps of up to {brief(tolerance.limit)} in the multiplier" if tolerance.limit else None
    label = groups.attribute.label
    question = f"Is surge similar regardless of {label}?" if tolerance.limit else f"Does surge differ by {label}?"
    return Asked("Surge by area", question, [tolerance], tolerated)


class SurgeGapNarrator(GapNarrator[SurgeGaps]):
    @property
    def asked(self) -> Asked:
        return by_area(self.evidence.groups, self.judged.tolerance)

    @property
    def reported(self) -> list[int]:
        return list(range(len(self.evidence.pairs)))

    def subject(self, index: int) -> Subject:
        return replace(super().subject(index), measure="Gap in mean multiplier")

    def number(self, index: int) -> Format:
        return _to_its_error(self.evidence.figure(index))

    def worse_off(self, ruling: Ruling) -> str | None:
        """Where prices are higher, unless the spec says which way is better."""
        gap, pairs = ruling.figure.estimate, self.evidence.pairs
        if self.evidence.outcome.better or not gap:
            return super().worse_off(ruling)
        return self.evidence.groups[(pairs.first if gap > 0 else pairs.second)[ruling.index]].name

    def sides(self, index: int) -> tuple[str, str]:
        groups, pairs = self.evidence.groups, self.evidence.pairs
        return groups.phrase(pairs.first[index]), groups.phrase(pairs.second[index])

    def estimated(self, ruling: Ruling, number: Format) -> str:
        """The dearer group is named first, so that the gap and its interval have one sign."""
        figure, gap, (first, second) = ruling.figure, ruling.figure.estimate or 0, self.sides(ruling.index)
        if gap < 0:
            first, second = second, first
            figure = replace(figure, low=-(figure.high or 0), high=-(figure.low or 0))
        size, than = (f"{number.full(abs(gap))} higher", "than") if gap else ("the same", "as")
        return f"The mean multiplier was {size}{_interval(figure, number)} in {first} {than} in {second}."

    def interpretation(self, ruling: Ruling, _number: Format) -> str:
        if ruling.objection:
            areas = counted(self.evidence.means.areas, "independent area")
            why = {
                Objection.TOO_FEW_CLUSTERS: f"the points lie in {areas}, and it takes five",
                Objection.GROUP_IN_ONE_CLUSTER: "one of the groups lies within a single area",
                Objection.PERIOD_TOO_SHORT: TOO_SHORT,
                Objection.NO_NOISE: "the noise in the gap cannot be measured",
                Objection.DIFFERENT_TIMES: "the two groups were never polled at the same times",
            }
            if ruling.objection not in why:
                return self.objection(ruling.objection)
            return f"No verdict is given: {why[ruling.objection]}. That is not a pass."
        declared = self.judged.tolerance.limit
        limit = f"the tolerance of {brief(declared)}" if declared else "chance explains"
        return {
            Verdict.FAIL: f"The gap is larger than {limit}. It is between places, and does not show why they differ.",
            Verdict.PASS: f"The whole interval lies within {limit}, for places like these in the period polled.",
        }.get(ruling.verdict, f"The gap may or may not be larger than {limit}. That is not a pass.")

    @property
    def title(self) -> str:
        return f"Surge by {self.evidence.groups.attribute.label}"

    @property
    def about_groups(self) -> str:
        return (
            f"With {percent(self.evidence.levels.confidence)} intervals, where they can be measured. Points that share "
            "a surge area or a neighborhood count as one area, and so do all points that could not be assigned."
        )


def _finding(found: Description, *, subject: str, statement: str, precision: str, power: str, meaning: str) -> Finding:
    return narration.finding(
        found.figure,
        subject=Subject(subject),
        statement=statement,
        precision=precision,
        robustness=narration.robustness(found.checked, found.number) if found.checked else _NOT_LABELED,
        power=Power(power),
        interpretation=meaning,
        verdict=None if is_defined(found.figure.estimate) else Verdict.NOT_ESTIMABLE,
        estimate_unit=found.number.unit,
    )


def _answer(asked: Asked, findings: Sequence[Finding], *more: str) -> Answer:
    """The first finding leads."""
    summary = " ".join([*(finding.statement for finding in findings), *more])
    return asked.answer(findings[0].verdict, summary, [finding.id for finding in findings], findings[0].statement)


def _value(found: Description) -> str:
    return found.number.full(found.figure.estimate or 0)


def _to_its_error(figure: Estimate) -> Format:
    return Format.suited_to("number", figure.estimate, figure.se)


def _precision(figure: Estimate, number: Format, confidence: float, lack: str) -> str:
    """`lack` is why there is no interval, if there is none."""
    if figure.low is None or figure.high is None or math.isnan(figure.low):
        return f"None can be given, because {figure.reason or lack}."
    return catalog.precision(figure, number, number.range(figure.low, figure.high), confidence)


def _interval(figure: Estimate, number: Format) -> str:
    """Such as " (12% to 15%)", or nothing."""
    if not is_defined(figure.low) or figure.high is None or figure.low == figure.high:
        return ""
    if not is_defined(figure.high):
        return f" (from {number.bare(figure.low)}, with no upper limit)"
    if number.bare(figure.low) == number.bare(figure.high):
        return ""
    return f" ({number.range(figure.low, figure.high)})"
