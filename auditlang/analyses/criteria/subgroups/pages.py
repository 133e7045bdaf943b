"""A search as the report lays it out: the worst subgroup in full, then a chart and a table of the distinct ones."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from auditlang.analyses.criteria.additions import Addition
from auditlang.analyses.criteria.subgroups import sentences
from auditlang.analyses.criteria.subgroups.search import RateSearch, Search, gravity
from auditlang.analyses.criteria.subgroups.sentences import SubgroupNarrator
from auditlang.findings.rates.criteria import Criterion
from auditlang.findings.rates.sentences import question_on_rates
from auditlang.results.blocks import Answer, Block, Card, Cell, DotChart, Grid, Panel, Paragraph
from auditlang.results.figures import Estimate, Figure, Finding, Verdict
from auditlang.results.keys import Key, Measure
from auditlang.text import catalog
from auditlang.text.wording import capitalized, count

FOUND, SEARCHED = Measure("subgroups_found"), Measure("subgroups_searched")


def topic(search: Search) -> Addition:
    added = Addition(methods=[sentences.METHOD])
    for criterion, searches in search.by_criterion.items():
        narrators = [[SubgroupNarrator(judged, criterion) for judged in one.listed] for one in searches]
        answer = _answer(search, criterion, [listed[0] for listed in narrators if listed])
        covered = " ".join([*map(sentences.coverage, searches), sentences.banded(search.counts)]).strip()
        added.blocks += [answer, *map(Card, answer.findings), Paragraph(covered)]
        for one, listed in zip(searches, narrators, strict=True):
            added.blocks += _listing(one, listed) if listed else ()
            added.figures += [*map(_finding, listed), *_excesses(one)]
    everything = [one for searches in search.by_criterion.values() for one in searches]
    tried = {tuple(row) for one in everything for row in one.subgroups.tolist()}
    found = {tuple(row) for one in everything for row in one.subgroups[one.found].tolist()}
    added.figures += [
        Figure(Key(search.prefix, SEARCHED), estimate=len(tried)),
        Figure.of(Key(search.prefix, FOUND), len(found) if tried else None, "no subgroup is large enough to test"),
    ]
    added.shows += [sentences.claim(search.counts, search.failed)] if search.failed else []
    return added


def _finding(narrator: SubgroupNarrator) -> Finding:
    """A search can fail a decision, but cannot pass it."""
    found = narrator.findings[0]
    return replace(found, verdict=None) if found.verdict is Verdict.PASS else found


def _answer(search: Search, criterion: Criterion, firsts: Sequence[SubgroupNarrator]) -> Answer:
    question, searches = sentences.question(search.counts, criterion), search.by_criterion[criterion]
    asked = question_on_rates(sentences.heading(search.counts, criterion), question, search.declared[criterion])
    if not any(len(one.subgroups) for one in searches):
        return asked.answer(Verdict.NOT_ESTIMABLE, sentences.too_few(search.counts), [])
    suspects = [] if criterion in search.failed else [*filter(None, map(sentences.suspect, searches))]
    doubt = " ".join(dict.fromkeys([*suspects, *filter(None, map(sentences.obscured, searches))]))
    unsettled = Verdict.INCONCLUSIVE if doubt else None
    if not firsts:
        nothing = sentences.NONE_SHOWN if any(one.untestable for one in searches) else sentences.NONE_FOUND
        return asked.answer(unsettled, doubt if suspects else f"{doubt} {nothing}".strip(), [])
    ranked = sorted(firsts, key=lambda one: (gravity(one.judged), not one.concerns_the_wronged))
    leads = list(map(_finding, ranked))
    lead = leads[0]
    fails, verdict = lead.verdict is Verdict.FAIL, lead.verdict or unsettled
    summary = lead.statement + (catalog.caution([lead.robustness]) if fails else f" {lead.interpretation}")
    answer = asked.answer(verdict, f"{summary} {doubt}".strip(), [found.id for found in leads], lead.statement)
    return replace(answer, worse_off=lead.worse_off, differs=verdict is Verdict.INCONCLUSIVE and not lead.objection)


def _listing(search: RateSearch, listed: Sequence[SubgroupNarrator]) -> Iterator[Block]:
    metric, band = listed[0].evidence.metric, listed[0].judged.band
    names = [capitalized(narrator.evidence.tally.groups[0].name) for narrator in listed]
    ids, title = [narrator.findings[0].id for narrator in listed], capitalized(metric.title)
    panel = Panel(f"{title}, against everyone else", ids, band.parity, (band.low, band.high))
    yield DotChart(sentences.caption(search), names, [panel], sentences.chart_note(search))
    rows: list[list[str | Cell]] = [
        [
            name,
            count(narrator.evidence.rates.counted[0]),
            *(rate for _, rate in narrator.sides(0)),
            Cell(figure, "stacked"),
            Cell(figure, "verdict"),
        ]
        for name, figure, narrator in zip(names, ids, listed, strict=True)
    ]
    units = search.counts.tally.population.unit.many
    header = list(map(capitalized, ["subgroup", units, sentences.rate_name(search), "everyone else", title, "verdict"]))
    yield Grid(f"{sentences.caption(search)}, with their rates", header, rows, sentences.table_note(search))


def _excesses(search: RateSearch) -> Iterator[Estimate]:
    """A subgroup's rate less everyone's is its gap from the rest, times their share."""
    gaps, measure = search.gaps, Measure(f"{search.rate.name}_excess", "points")
    rest = 1 - search.sums[search.found, 1] / search.values[:, 1].sum()
    low, high = gaps.interval(search.levels.adjusted_tail)
    scaled = zip(*((rest * values).tolist() for values in (gaps.estimate, gaps.se, low, high)), strict=True)
    for index, (estimate, se, least, most) in zip(search.found.tolist(), scaled, strict=True):
        key = search.counts.sides(search.subgroups[index]).key_of(search.prefix, measure, 0)
        among = float(search.sums[index, 0])
        yield Estimate(key, estimate=estimate, se=se, low=least, high=most, method="allows for the search", among=among)
