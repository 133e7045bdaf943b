"""Polls of a multiplier to their section of the record."""

from typing import TYPE_CHECKING

from auditlang.analyses.base import Conclusion
from auditlang.analyses.polls import measures
from auditlang.analyses.polls.areas import Areas, surge_areas
from auditlang.analyses.polls.disparity import Disparity
from auditlang.analyses.polls.episodes import episodes
from auditlang.analyses.polls.findings import Context, Part
from auditlang.analyses.polls.grouping import group_points
from auditlang.analyses.polls.heat import heat_map
from auditlang.analyses.polls.prevalence import prevalence
from auditlang.analyses.polls.reading import Polled, read_polls
from auditlang.analyses.polls.series import duration, moment
from auditlang.analyses.polls.supply import supply_response
from auditlang.analyses.study import Study
from auditlang.query.asking import Ask, together
from auditlang.results.blocks import Answer, Paragraph, Section, Topic
from auditlang.results.figures import Figure, Verdict
from auditlang.results.keys import Key, Measure, Prefix
from auditlang.stats.multiplicity import Levels
from auditlang.text import wording
from auditlang.text.methods import ROBUSTNESS_METHOD

if TYPE_CHECKING:
    from auditlang.analyses.polls.settings import Polls


def conclude(settings: "Polls", study: Study) -> Ask[Conclusion]:
    polled, audit = (yield from read_polls(settings)), study.settings
    name, series = settings.name, polled.series
    section = Section(name, f"Surge in polls of “{settings.multiplier.label}”")
    if not len(series):
        return Conclusion(_with(section, [_nothing(name)]), [polled.cases])
    groupings = yield from together(group_points(name, attribute, polled) for attribute in settings.by)
    context = Context(name, series, Levels(audit.confidence, audit.power), audit.seed)
    areas = Areas.of(series)
    parts = [prevalence(context, heat_map(series, areas.sets)), episodes(context)]
    about_areas = surge_areas(context, areas, polled.positions if settings.position else None)
    if len(series.names) > 1:
        parts.append(about_areas)
    else:
        section.figures += about_areas.figures
    if settings.supply:
        parts.append(supply_response(context, settings.supply.label, areas.sets.count))
    parts += [Disparity(context, grouping, areas, settings.tolerance).part() for grouping in groupings]
    reason = None if series.interval > 0 else "no point was polled twice"
    section.figures += [
        Figure(Key(Prefix(name), measures.POINTS), estimate=len(series.names)),
        Figure(Key(Prefix(name), measures.INTERVAL_MINUTES), estimate=series.interval / 60, reason=reason),
    ]
    section.framing.append(Paragraph(_framing(settings, polled)))
    section.methods.append(ROBUSTNESS_METHOD)
    return Conclusion(_with(section, parts), [polled.cases, *(grouping.cases for grouping in groupings)])


def _with(section: Section, parts: list[Part]) -> Section:
    section.topics += [Topic(part.title, part.blocks) for part in parts]
    section.figures += [figure for part in parts for figure in part.figures]
    section.methods[:0] = [method for part in parts for method in part.methods]
    section.shows += [claim for part in parts for claim in part.shows]
    section.does_not_show += [limit for part in parts for limit in part.does_not_show]
    return section


def _nothing(name: str) -> Part:
    reason = "no poll has a point, a time and a multiplier"
    summary = f"That cannot be estimated: {reason}."
    answer = Answer("Time spent surging", "How often do prices surge?", None, Verdict.NOT_ESTIMABLE, summary, [])
    figures = [
        Figure(Key(Prefix(name), Measure(measure.name)), estimate=None, reason=reason) for measure in measures.MAIN
    ]
    return Part("How often prices surge", figures, [answer])


def _framing(settings: "Polls", polled: Polled) -> str:
    series = polled.series
    start, end = (f"{moment(seconds):%Y-%m-%d %H:%M}" for seconds in (series.seconds.min(), series.seconds.max()))
    pace = f", typically every {duration(series.interval)}" if series.interval > 0 else ", once each"
    return (
        f"The audit asks how often “{settings.multiplier.label}” rises above 1, and for how long. It was polled at "
        f"{wording.counted(len(series.names), 'point')} from {start} to {end}{pace}. "
        f"{polled.cases.sentence(settings.population.unit)}"
    )
