"""The section of the report on a benchmark."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from auditlang.aggregates.pairs import Pairs
from auditlang.analyses.base import Conclusion
from auditlang.analyses.benchmark import sentences
from auditlang.analyses.benchmark.counts import Counts, count, overlap
from auditlang.analyses.benchmark.ratios import BenchmarkRatios, why_unmatched
from auditlang.analyses.benchmark.sentences import RatioNarrator
from auditlang.analyses.benchmark.settings import Benchmark
from auditlang.analyses.study import Study
from auditlang.estimators.evidence import shared_levels
from auditlang.findings.answers import Asked, chart_key, chart_rows
from auditlang.findings.judge import Judged
from auditlang.query.asking import Ask, both, together
from auditlang.results.blocks import Answer, Block, Cell, DotChart, Grid, Panel, Paragraph, Section, Topic
from auditlang.results.figures import Figure, Judgment
from auditlang.results.keys import CELLS, Key, Measure, Prefix
from auditlang.stats.arrays import ratio
from auditlang.text import wording
from auditlang.text.methods import ROBUSTNESS_METHOD, VERDICT_METHOD

PICKED, SHORTFALL = Measure("picked"), Measure("shortfall", "number")
SHARE, BENCHMARK_SHARE = Measure("share", "share"), Measure("benchmark_share", "share")
_COLUMNS = {"Picked": PICKED, "Share": SHARE, "Benchmark share": BENCHMARK_SHARE, "Shortfall": SHORTFALL}


def conclude(block: Benchmark, study: Study) -> Ask[Conclusion]:
    counted, shared = yield from both(together(count(block, at) for at in range(len(block.by))), overlap(block))
    section = Section(
        block.name,
        "Who was picked, against a benchmark",
        framing=[Paragraph(sentences.framing(block, shared))],
        does_not_show=[sentences.RIGHT_POOL, sentences.NO_RATES],
        methods=[sentences.METHOD, VERDICT_METHOD, ROBUSTNESS_METHOD],
    )
    for counts in counted:
        narrator = RatioNarrator(Judged(_evidence(block, counts, study), block.tolerance), block)
        label = counts.groups.attribute.label
        section.figures += _figures(narrator)
        section.topics.append(Topic(f"Selection by {label}", list(_blocks(narrator))))
        section.shows.append(f"How the groups’ shares of those picked compare with the benchmark’s, by {label}.")
    return Conclusion(section, [cases for counts in counted for cases in counts.cases])


def _evidence(block: Benchmark, counts: Counts, study: Study) -> BenchmarkRatios:
    picked, pool = counts.sizes
    reference = counts.groups.reference((pool * (picked > 0)).tolist())
    pairs = Pairs.every(len(counts.groups), reference) if len(counts.groups) else Pairs.every(1, 0)
    # A ratio to a group of which nobody was picked is infinite, so it is taken the other way.
    turned = (picked[pairs.second] == 0) & (picked[pairs.first] > 0) & ~counts.is_unmatched[pairs.second]
    pairs = replace(
        pairs, first=np.where(turned, pairs.second, pairs.first), second=np.where(turned, pairs.first, pairs.second)
    )
    heads = counts.used[0].heads[:-1].sum(axis=1)
    people = np.fmax(heads, counts.shares[1] * heads.sum())
    levels = shared_levels(study.settings, pairs.fewer(people), study.sharing_error_rate(block))
    # The public version counts the cells of strata only among the picked.
    measure = Measure("selection_ratio", "ratio", None if block.strata or block.picked.each else CELLS)
    is_borrowed = block.population.segment is not None and len(block.benchmark.each) < len(block.each)
    return BenchmarkRatios(Prefix(block.name), measure, counts, pairs, levels, block.census, is_borrowed)


def _figures(narrator: RatioNarrator) -> Iterator[Figure | Judgment]:
    evidence, judged = narrator.evidence, narrator.judged
    counts, prefix, groups = evidence.counts, evidence.prefix, evidence.counts.groups
    yield from narrator.findings.values()
    verdict = Key(prefix, Measure("independence", "number"), attribute=groups.attribute.name)
    yield Judgment(verdict, verdict=judged.verdict, can_pass=judged.band.can_pass)
    values = np.array([counts.sizes[0], *counts.shares, counts.shortfalls])
    values[:3] = np.where(counts.is_unmatched & (values[:3] == 0), np.nan, values[:3])
    compared = evidence.pairs.first[evidence.pairs.against_reference]
    for group in range(len(groups)):
        why = why_unmatched(counts, group) if counts.is_unmatched[group] else "one side has nobody to compare"
        for measure, value in zip(_COLUMNS.values(), values[:, group], strict=True):
            yield Figure.of(groups.key_of(prefix, measure, group), value, why)
        if group not in compared:
            size = counts.sizes[:, evidence.pairs.reference].prod()
            key = replace(groups.key_of(prefix, evidence.measure, group), reference=groups[evidence.pairs.reference].id)
            yield Figure.of(key, float(ratio(size, size)), "one side has nobody in the reference group")


def _blocks(narrator: RatioNarrator) -> Iterator[Block]:
    evidence, judged = narrator.evidence, narrator.judged
    groups, pairs, tolerance = evidence.counts.groups, evidence.pairs, judged.tolerance
    asked = Asked(f"Selection by {groups.attribute.label}", narrator.question, [tolerance])
    if not len(pairs):
        yield asked.without_groups(groups)
        return
    findings = narrator.findings
    lead = findings[judged.lead_among(narrator.reported)]
    for block in asked.blocks([lead], list(findings.values()), narrator.comparisons):
        yield replace(block, caveat=narrator.caveat) if isinstance(block, Answer) else block
    shown, others = chart_rows(narrator.reported, judged.nearness)
    if not np.isnan(evidence.estimate[shown]).all():
        band = (judged.band.low, judged.band.high) if tolerance.can_pass else None
        yield DotChart(
            f"Selection ratios by {groups.attribute.label}, against {groups.phrase(pairs.reference)}",
            [pairs.row_name(index, groups) for index in shown],
            [Panel("Selection ratio", [evidence.key(index).id for index in shown], 1.0, band)],
            chart_key(evidence.levels.confidence, tolerance.can_pass, parity=1) + others,
        )
    columns = _COLUMNS | {"Selection ratio": evidence.measure}
    rows: list[list[str | Cell]] = [
        [
            groups[group].name,
            *(Cell(groups.key_of(evidence.prefix, one, group).id, "stacked") for one in columns.values()),
        ]
        for group in range(len(groups))
    ]
    note = (
        "Shares are of those whose group is known. The shortfall is how many more would have been picked at the "
        f"benchmark’s shares{narrator.held}; a negative one is an excess."
    )
    picked, pool = evidence.counts.used
    if unplaced := picked.heads[:-1, :-1].sum(axis=0) @ (pool.totals[:-1, :-1].sum(axis=0) == 0):
        note += (
            f" {wording.count(unplaced)} of the picked are in strata that the benchmark lacks, and are not compared."
        )
    header = [wording.capitalized(groups.attribute.label), *columns]
    yield Grid(f"Those picked and the benchmark, by {groups.attribute.label}", header, rows, note)
