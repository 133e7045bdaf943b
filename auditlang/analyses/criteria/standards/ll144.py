"""The tables and statements that New York City requires an employer to post."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import compress
from typing import TYPE_CHECKING

from auditlang.aggregates.groups import Level
from auditlang.analyses.criteria.additions import Addition
from auditlang.analyses.criteria.gathering import Gathered
from auditlang.analyses.criteria.profiles import NYC_LL144
from auditlang.analyses.criteria.standards import eeo
from auditlang.analyses.criteria.standards.left_out import unknown_among
from auditlang.analyses.criteria.standards.ratios import ratio_table
from auditlang.estimators.rates.measures import TO_MOST_SELECTED, selection_ratios
from auditlang.estimators.rates.tally import Tally
from auditlang.findings.rates.assessment import Assessment
from auditlang.language.labels import declared_groups, declared_unknown
from auditlang.language.outline import Outline
from auditlang.results.blocks import Paragraph
from auditlang.results.figures import Figure
from auditlang.results.keys import Counts, Disclosure, Measure
from auditlang.text import wording
from auditlang.text.wording import percent

if TYPE_CHECKING:
    from auditlang.analyses.criteria.settings import Criteria

LEFT_OUT_UNKNOWN = Measure("unknown_left_out", discloses=Disclosure(Counts.UNKNOWN_LEFT_OUT))
HARM_TITLES = {TO_MOST_SELECTED.name: "Impact ratio, by the rule", "impact_ratio": "Ratio of shares spared"}
_ABOUT_CHANCE = (
    "In small categories, ratios far below 1 arise by chance even if a tool treats everyone alike. The interval shows "
    "how far each ratio can be trusted."
)
_ABOUT_A_HARM = (
    "The decision is a harm. The rule’s impact ratio is a category’s rate over that of the most selected category, so "
    "a lower ratio means that the category was harmed less often. The other ratio is of the share who were spared, "
    "over the highest such share."
)


def _small(settings: "Criteria") -> str:
    return f"under {percent(settings.exclude_below)} of the data"


def statements(settings: "Criteria", outline: Outline, gathered: Sequence[Gathered]) -> Iterator[Paragraph]:
    """Whatever names a group has a paragraph to itself, since a public version may have to drop it."""
    population = settings.population
    tables = {population.table, *(join.table for join in population.joins)}
    sources = [
        _sentence(own.reason)
        for own in outline.declarations
        if own.kind.key == "data" and own.name and own.name.key in tables and own.reason
    ]
    labels = _unsettled_labels(settings, gathered)
    if lacking := list(_lacking(settings, outline, bool(sources), bool(labels))):
        yield Paragraph(" ".join(lacking), "Not yet ready to post")
    if labels:
        yield Paragraph(f"Still to be settled: {wording.listed((f'“{label}”' for label in labels), 30)}.")
    dates = {
        "Date of this audit": outline.settings.date,
        "Date on which the tool was first used (its distribution date)": settings.distribution_date,
    }
    stated = (f"{name}: {wording.long_date(date) if date else 'not stated'}." for name, date in dates.items())
    yield Paragraph(" ".join(stated), "Dates")
    period = " to ".join(map(wording.long_date, outline.settings.period))
    sentences = [*(sources or ["The source is not stated."]), f"The data cover {period}." * bool(period)]
    if settings.data_used:
        kind = "historical data, from the tool’s use" if settings.data_used == "historical" else "test data"
        sentences += [f"They are {kind}.", _reason(settings, "data_used")]
    sentences += [
        f"Only rows where {keep.text} are used. {_sentence(keep.reason)}".strip() for keep in population.keeps
    ]
    yield Paragraph(" ".join(filter(None, sentences)), "Source and explanation of the data")
    yield from map(Paragraph, _about_labels(settings, outline))
    if settings.exclude_below:
        text = f"Any category {_small(settings)} is left out of the impact ratios. The auditor’s reason: "
        yield Paragraph(text + _reason(settings, "exclude_below"), "Small categories")
    yield Paragraph(_ABOUT_CHANCE, "Results")
    if any(policy.is_harm for policy in settings.policy):
        yield Paragraph(_ABOUT_A_HARM)


def fixed_phrases(settings: "Criteria", outline: Outline) -> list[str]:
    """What follows from the spec and the rule alone, so that no number in it is of the data."""
    texts = (paragraph.text for paragraph in statements(settings, outline, ()))
    return [NYC_LL144.source, f"text of {NYC_LL144.date}", "EEO-1 report", *texts]


def _reason(settings: "Criteria", key: str) -> str:
    line = settings.declaration.setting(key)
    return _sentence(line.reason if line else None)


def _sentence(reason: str | None) -> str:
    """A reason that is written with no full stop would run into the next statement."""
    text = (reason or "").strip()
    return f"{text}." if text[-1:].isalnum() else text


def _about_labels(settings: "Criteria", outline: Outline) -> Iterator[str]:
    """What the spec merges or counts as unknown changes every ratio, so a reader must be told."""
    for declaration in outline.declarations:
        for attribute in settings.by[:2]:
            if (
                declaration.kind.key == "protected"
                and declaration.name
                and declaration.name.key == attribute.name.casefold()
            ):
                for name, *others in declared_groups(declaration):
                    if others:
                        yield f"For {attribute.label}, “{name}” includes any record labeled {_any_of(others)}."
                if unknown := declared_unknown(declaration):
                    yield f"For {attribute.label}, any record labeled {_any_of(unknown)} is counted as unknown."


def _any_of(labels: Sequence[str]) -> str:
    return wording.listed((f"“{label}”" for label in labels), len(labels), "or")


def _lacking(settings: "Criteria", outline: Outline, has_source: bool, has_odd_labels: bool) -> Iterator[str]:
    if not outline.settings.date:
        yield "The rule asks for the date of the audit: give `date` in the `audit` block."
    if not settings.distribution_date:
        yield "It must be said when the tool was first used: give `distribution_date` in the `criteria` block."
    if not has_source:
        yield "The source of the data must be stated: give a `because` on the `data` line."
    if not settings.data_used:
        yield (
            "The data must be historical, or else the summary must say why not, and how the test data were generated "
            "and obtained: give `data_used: historical`, or `data_used: test` with a `because`."
        )
    if has_odd_labels:
        yield (
            "Some labels are not categories of the EEO-1 report, or repeat one: in the `protected` block, put each on "
            "a `group` line, or under `unknown`. Until then, ratios may not be against the highest rate."
        )


def _unsettled_labels(settings: "Criteria", gathered: Sequence[Gathered]) -> list[str]:
    levels: dict[str, dict[Level, None]] = {attribute.name: {} for attribute in settings.by[:2]}
    for found in gathered:
        if isinstance(found.counted, Tally) and found.attribute.name in levels:
            groups = [*found.counted.groups.members, *(found.left_out.for_group.members if found.left_out else ())]
            levels[found.attribute.name] |= dict.fromkeys(group.levels[0] for group in groups)
    return list(dict.fromkeys(level.label for held in levels.values() for level in eeo.unsettled(held)))


def table(assessment: Assessment, settings: "Criteria", found: Gathered) -> Addition:
    tally, measures = assessment.tally, selection_ratios(assessment.tally.policy)[:1]
    titles, note, added = ["Selected", "Selection rate", "Impact ratio"], "", Addition()
    if found.median is not None:
        titles[:2] = ["Above median", "Scoring rate"]
        median = wording.brief(found.median, 10)
        note = f"The scoring rate is the share strictly above everyone’s median score, {median}. "
    ruled = assessment
    if tally.policy.is_harm:
        ruled = replace(assessment, tally=replace(tally, policy=replace(tally.policy, is_harm=False)))
        measures = [TO_MOST_SELECTED, *measures]
        titles[2:] = [HARM_TITLES[measure.name] for measure in measures]
        if ruled.can_compare:
            added.figures += [*ruled.unjudged(TO_MOST_SELECTED).figures, *ruled.uncompared(TO_MOST_SELECTED)]
    note += f"The impact ratio is a category’s rate over the highest rate.{ruled.about_passed_over}"
    if small := [own.name for own in compress(tally.groups.members, ~assessment.included & ~assessment.unstated)]:
        note += f" Left out of the ratios, as {_small(settings)}: {wording.listed(small, 30)}."
    unknown = 0.0
    if found.left_out:
        unknown, elsewhere = map(unknown_among, (found.left_out.for_group, found.left_out.otherwise))
        if others := found.left_out.for_group.total - unknown:
            note += f" The rules on sex or race leave out {wording.count(others)} who are not counted as unknown here."
        if elsewhere:
            note += f" Among those whom other rules leave out, {wording.count(elsewhere)} are unknown."
        added.figures += [Figure(assessment.key(LEFT_OUT_UNKNOWN), estimate=unknown)] if unknown else []
    caption = tally.say("Impact ratios for “{decision}”, by {attribute}")
    added.add(ratio_table(assessment, measures, caption, titles, note, unknown))
    return added
