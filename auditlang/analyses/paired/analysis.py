"""A paired comparison to its section of the record."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import product

import numpy as np

from auditlang.aggregates.complete_cases import complete_cases
from auditlang.aggregates.groups import find_groups
from auditlang.aggregates.pairs import Pairs
from auditlang.aggregates.samples import find_numbers
from auditlang.aggregates.subsets import Subset
from auditlang.analyses.base import Conclusion
from auditlang.analyses.paired.findings import PairedGaps
from auditlang.analyses.paired.matching import Matched, Matching
from auditlang.analyses.paired.settings import Paired
from auditlang.analyses.paired.twins import Twins
from auditlang.expressions import all_known
from auditlang.language.amounts import amount_of, as_logarithm
from auditlang.language.declarations import AuditSettings
from auditlang.language.model import Attribute, Outcome
from auditlang.query.asking import Ask, both, together
from auditlang.results.blocks import Block, Cell, Grid, Method, Paragraph, Section, Topic
from auditlang.results.keys import untyped
from auditlang.stats.multiplicity import Levels
from auditlang.text import wording
from auditlang.text.caveats import ABOUT_AREAS
from auditlang.text.methods import ROBUSTNESS_METHOD, VERDICT_METHOD
from auditlang.text.wording import capitalized, percent

MAX_PAIRED_GROUPS = 16
METHOD = Method(
    "Matched pairs",
    "The gap is the mean, over the pairs that hold both groups, of one member’s outcome less the other’s. A group "
    "with several rows in a pair enters with their mean. A yes or no in independent pairs has Tango’s score interval, "
    "which for a forced choice is Wilson’s. It is corrected for continuity where fewer than five pairs differ in one "
    "direction, and includes zero unless McNemar’s exact test rejects. Otherwise the interval is the paired t "
    "interval, allowing for any weights and clusters; members that lie in different clusters are clustered both ways. "
    "The checks are giving both orders the same weight, winsorizing 1% of the rows at each end, and leaving out the "
    "pair or cluster that moves the gap furthest in each direction.",
    [
        "Tango, T. (1998). Equivalence test and confidence interval for the difference in proportions for the "
        "paired-sample design. Statistics in Medicine 17, 891–908."
    ],
)
_COLUMNS = {
    "pairs": "Pairs",
    "mean": "This group",
    "partner_mean": "Its partners",
    "total": "Gap",
    "ratio_of_means": "Ratio of means",
    "only_group": "Yes for this group alone",
    "only_partner": "Yes for the partner alone",
}


def conclude(settings: Paired, audit: AuditSettings) -> Ask[Conclusion]:
    found = yield from together(_examine(settings, *asked, audit) for asked in product(settings.outcome, settings.by))
    outcomes = wording.listed((f"“{outcome.label}”" for outcome in settings.outcome), 4)
    section = Section(settings.name, f"Gaps in {outcomes} within pairs")
    section.framing.append(
        Paragraph(
            f"The audit compares {outcomes} between {settings.population.unit.many} with the same "
            f"{settings.pair_label}, {wording.listed(f'by {attribute.label}' for attribute in settings.by)}."
        )
    )
    for gaps in found:
        figures, attribute = list(gaps.figures()), gaps.groups.attribute
        section.figures += figures
        blocks = list(_blocks(settings, gaps, {figure.id for figure in figures}))
        section.topics.append(Topic(f"{capitalized(gaps.outcome.label)} by {attribute.label}", blocks))
        subject = f"gap in “{gaps.outcome.label}” by {attribute.label} within pairs matched by {settings.pair_label}"
        section.shows += gaps.claims(subject)
        if gaps.levels.comparisons < len(gaps.groups) * (len(gaps.groups) - 1) / 2:
            section.does_not_show.append(f"Any gap between groups by {attribute.label} that never share a pair.")
    section.does_not_show += [
        "That the members of a pair differ in nothing but the attribute. The audit takes the pairs as given, and "
        "cannot see how they were made.",
        *([] if settings.order else ["Whether a member’s place in its pair matters: the spec declares no order."]),
        *([ABOUT_AREAS] if any(attribute.areas for attribute in settings.by) else []),
    ]
    section.methods += [METHOD, VERDICT_METHOD, ROBUSTNESS_METHOD]
    return Conclusion(section, [gaps.cases for gaps in found])


def _examine(settings: Paired, outcome: Outcome, attribute: Attribute, audit: AuditSettings) -> Ask[PairedGaps]:
    kept, prefix = Subset.kept(settings.population), f"{settings.name}/{outcome.name}"
    needs = [
        (f"no {outcome.label}", outcome.value.is_known()),
        (f"no {settings.pair_label}", all_known(settings.pair_keys)),
        *kept.sampling_needs(settings.clusters(attribute)),
    ]
    usable = kept.within(attribute.known).having(needs)
    (cases, numbers), groups = yield from both(
        both(
            complete_cases(
                untyped(f"{prefix}/rows/{attribute.name}"), f"“{outcome.label}” in pairs", attribute, kept, needs
            ),
            find_numbers(usable, outcome),
        ),
        find_groups(attribute, kept, MAX_PAIRED_GROUPS),
    )
    settings.require_unit_tolerance(outcome, numbers.limits)
    pairs = Pairs.every(max(len(groups), 1), groups.reference())
    sides = list(zip(pairs.first.tolist(), pairs.second.tolist(), strict=True))
    matching = Matching(settings, usable, outcome, numbers, groups)
    matched, case_counts = yield from both(
        together(matching.pairs_of(*own) for own in sides),
        together(matching.with_partners(cases, *own) for own in sides[:1]),
    )
    amount = amount_of(outcome.value, outcome.unit, numbers.limits[0] if numbers.limits else numbers.center)
    unlogged: list[Matched | None] = [None] * len(sides)
    amounts = numbers
    if amount is not None and amount is not outcome.value:
        before_log = replace(outcome, value=amount)
        amounts = yield from find_numbers(usable, before_log)
        unlogged = yield from together(
            Matching(settings, usable, before_log, amounts, groups).pairs_of(*side) for side in sides
        )
    # Many tests set each group against the reference alone. Groups that were never paired are then no question.
    asked = [index for index, own in enumerate(matched) if own or pairs.second[index] == pairs.reference]
    levels = Levels(audit.confidence, audit.power, max(len(asked), 1))
    is_weighted = settings.population.weight is not None

    def twins(index: int) -> Twins | None:
        found, plain = matched[index], unlogged[index]
        before = Twins(plain, amounts, levels, is_weighted) if plain else None
        return Twins(found, numbers, levels, is_weighted, amount is not None, before) if found else None

    return PairedGaps(
        f"{prefix}/total",
        f"Gap in {outcome.label} within pairs",
        outcome,
        groups,
        pairs.at(np.array(asked, dtype=np.intp)),
        levels,
        settings.tolerance,
        [twins(index) for index in asked],
        case_counts[0] if case_counts else cases,
        settings.pair_label,
    )


def _blocks(settings: Paired, gaps: PairedGaps, ids: set[str]) -> Iterator[Block]:
    alike = "similar" if gaps.band.can_pass else "the same"
    question = f"Within matched pairs, is “{gaps.outcome.label}” {alike} regardless of {gaps.groups.attribute.label}?"
    yield Paragraph(gaps.cases.sentence(settings.population.unit))
    yield from gaps.answer("Gap within pairs", question)
    yield from gaps.chart()
    intervals = f"with {percent(gaps.levels.confidence)} intervals"
    note = "Any ratio is of the means before the logarithm is taken." if as_logarithm(gaps.outcome.value) else ""
    yield from _table(gaps, ids, _COLUMNS, f"{capitalized(gaps.outcome.label)} within pairs, {intervals}", note)
    if settings.order:
        columns = {"balanced_gap": "Gap with both orders weighing the same", "order_effect": "What coming first adds"}
        note = f"A member comes first if its {settings.order.label} is lower, earlier or first in the alphabet."
        yield from _table(gaps, ids, columns, f"The gap and the order within a pair, {intervals}", note)


def _table(gaps: PairedGaps, ids: set[str], columns: dict[str, str], caption: str, note: str = "") -> Iterator[Grid]:
    shown = [measure for measure in columns if any(gaps.id_of(measure, index) in ids for index in gaps.findings)]
    counts = ("pairs", "only_group", "only_partner")

    def cell(measure: str, index: int) -> str | Cell:
        identity = gaps.id_of(measure, index)
        return Cell(identity, "estimate" if measure in counts else "stacked") if identity in ids else "undefined"

    rows: list[list[str | Cell]] = [
        [gaps.pairs.subject(index, gaps.groups), *(cell(measure, index) for measure in shown)]
        for index in gaps.findings
    ]
    if shown:
        yield Grid(caption, ["Comparison", *(columns[measure] for measure in shown)], rows, note)
